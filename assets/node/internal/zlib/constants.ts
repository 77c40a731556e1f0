/** Names with consecutive values. A dash leaves a gap. */
function numbered(prefix: string, first: number, step: number, names: string): Record<string, number> {
  const entries = names.split(' ').map((name, i) => [prefix + name, first + i * step] as const);
  return Object.fromEntries(entries.filter(([name]) => name !== `${prefix}-`));
}

function prefixed(prefix: string, values: Record<string, number>): Record<string, number> {
  return Object.fromEntries(Object.entries(values).map(([name, value]) => [prefix + name, value]));
}

const results = {
  ...numbered('Z_', 0, 1, 'OK STREAM_END NEED_DICT'),
  ...numbered('Z_', -1, -1, 'ERRNO STREAM_ERROR DATA_ERROR MEM_ERROR BUF_ERROR VERSION_ERROR'),
};

export const codes = Object.freeze({
  ...results,
  ...Object.fromEntries(Object.entries(results).map(([name, value]) => [value, name])),
});

const deflate = {
  ...numbered('Z_', 0, 1, 'NO_FLUSH PARTIAL_FLUSH SYNC_FLUSH FULL_FLUSH FINISH BLOCK'),
  ...results,
  ...prefixed('Z_', { NO_COMPRESSION: 0, BEST_SPEED: 1, BEST_COMPRESSION: 9, DEFAULT_COMPRESSION: -1 }),
  ...prefixed('Z_', { FILTERED: 1, HUFFMAN_ONLY: 2, RLE: 3, FIXED: 4, DEFAULT_STRATEGY: 0 }),
  ZLIB_VERNUM: 4896,
  ...numbered('', 1, 1, 'DEFLATE INFLATE GZIP GUNZIP DEFLATERAW INFLATERAW UNZIP BROTLI_DECODE BROTLI_ENCODE'),
  ZSTD_DECOMPRESS: 11,
  ZSTD_COMPRESS: 10,
  ...prefixed('Z_', { MIN_WINDOWBITS: 8, MAX_WINDOWBITS: 15, DEFAULT_WINDOWBITS: 15 }),
  ...prefixed('Z_', { MIN_CHUNK: 64, MAX_CHUNK: Number.POSITIVE_INFINITY, DEFAULT_CHUNK: 16384 }),
  ...prefixed('Z_', { MIN_MEMLEVEL: 1, MAX_MEMLEVEL: 9, DEFAULT_MEMLEVEL: 8 }),
  ...prefixed('Z_', { MIN_LEVEL: -1, MAX_LEVEL: 9, DEFAULT_LEVEL: -1 }),
};

const brotli = prefixed('BROTLI_', {
  ...numbered('OPERATION_', 0, 1, 'PROCESS FLUSH FINISH EMIT_METADATA'),
  PARAM_MODE: 0,
  ...numbered('MODE_', 0, 1, 'GENERIC TEXT FONT'),
  DEFAULT_MODE: 0,
  PARAM_QUALITY: 1,
  MIN_QUALITY: 0,
  MAX_QUALITY: 11,
  DEFAULT_QUALITY: 11,
  PARAM_LGWIN: 2,
  MIN_WINDOW_BITS: 10,
  MAX_WINDOW_BITS: 24,
  LARGE_MAX_WINDOW_BITS: 30,
  DEFAULT_WINDOW: 22,
  PARAM_LGBLOCK: 3,
  MIN_INPUT_BLOCK_BITS: 16,
  MAX_INPUT_BLOCK_BITS: 24,
  ...numbered('PARAM_', 4, 1, 'DISABLE_LITERAL_CONTEXT_MODELING SIZE_HINT LARGE_WINDOW NPOSTFIX NDIRECT'),
  ...numbered('DECODER_RESULT_', 0, 1, 'ERROR SUCCESS NEEDS_MORE_INPUT NEEDS_MORE_OUTPUT'),
  ...numbered('DECODER_PARAM_', 0, 1, 'DISABLE_RING_BUFFER_REALLOCATION LARGE_WINDOW'),
  ...numbered('DECODER_', 0, 1, 'NO_ERROR SUCCESS NEEDS_MORE_INPUT NEEDS_MORE_OUTPUT'),
  ...numbered(
    'DECODER_ERROR_FORMAT_',
    -1,
    -1,
    'EXUBERANT_NIBBLE RESERVED EXUBERANT_META_NIBBLE SIMPLE_HUFFMAN_ALPHABET SIMPLE_HUFFMAN_SAME CL_SPACE ' +
      'HUFFMAN_SPACE CONTEXT_MAP_REPEAT BLOCK_LENGTH_1 BLOCK_LENGTH_2 TRANSFORM DICTIONARY WINDOW_BITS ' +
      'PADDING_1 PADDING_2 DISTANCE',
  ),
  ...numbered(
    'DECODER_ERROR_',
    -19,
    -1,
    'DICTIONARY_NOT_SET INVALID_ARGUMENTS ALLOC_CONTEXT_MODES ALLOC_TREE_GROUPS - - ALLOC_CONTEXT_MAP ' +
      'ALLOC_RING_BUFFER_1 ALLOC_RING_BUFFER_2 - - ALLOC_BLOCK_TYPE_TREES UNREACHABLE',
  ),
});

const zstd = prefixed('ZSTD_', {
  ...numbered('e_', 0, 1, 'continue flush end'),
  ...numbered('', 1, 1, 'fast dfast greedy lazy lazy2 btlazy2 btopt btultra btultra2'),
  ...numbered('c_', 100, 1, 'compressionLevel windowLog hashLog chainLog searchLog minMatch targetLength strategy'),
  ...numbered('c_', 160, 1, 'enableLongDistanceMatching ldmHashLog ldmMinMatch ldmBucketSizeLog ldmHashRateLog'),
  ...numbered('c_', 200, 1, 'contentSizeFlag checksumFlag dictIDFlag'),
  ...numbered('c_', 400, 1, 'nbWorkers jobSize overlapLog'),
  d_windowLogMax: 100,
  CLEVEL_DEFAULT: 3,
  ...numbered('error_', 0, 1, 'no_error GENERIC'),
  ...numbered(
    'error_',
    10,
    2,
    'prefix_unknown version_unsupported frameParameter_unsupported frameParameter_windowTooLarge - ' +
      'corruption_detected checksum_wrong literals_headerWrong - - dictionary_corrupted dictionary_wrong ' +
      'dictionaryCreation_failed',
  ),
  ...numbered('error_parameter_', 40, 1, 'unsupported combination_unsupported outOfBound'),
  ...numbered(
    'error_',
    44,
    2,
    'tableLog_tooLarge maxSymbolValue_tooLarge maxSymbolValue_tooSmall stabilityCondition_notRespected - - - - ' +
      'stage_wrong init_missing memory_allocation workSpace_tooSmall - dstSize_tooSmall srcSize_wrong ' +
      'dstBuffer_null - - noForwardProgress_destFull noForwardProgress_inputEmpty',
  ),
});

export const constants: Record<string, number> = Object.assign(Object.create(null), deflate, brotli, zstd);
