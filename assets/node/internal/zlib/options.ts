// From the options that scripts give to the settings that the host's codecs take.

import { invalidArgType, nodeError, outOfRange } from '../errors.ts';
import { bytesOf, isAnyArrayBuffer } from '../types.ts';
import { unsupported } from '../unsupported.ts';
import { validateNumber } from '../validators.ts';
import { constants } from './constants.ts';

export interface ZlibOptions {
  flush?: number;
  finishFlush?: number;
  chunkSize?: number;
  maxOutputLength?: number;
  info?: boolean;
  level?: number;
  memLevel?: number;
  strategy?: number;
  windowBits?: number;
  dictionary?: unknown;
  params?: Record<number, number | boolean>;
  /** Whether input after the end of the data is an error, as it is for DecompressionStream. */
  rejectGarbageAfterEnd?: boolean;
}

export interface Kind {
  format: 'raw' | 'zlib' | 'gzip' | 'detect' | 'brotli' | 'zstd';
  compress: boolean;
}

export interface Settings extends Kind {
  level: number;
  windowBits?: number;
  huffmanOnly?: boolean;
  checksum?: boolean;
  dictionary?: Uint8Array;
}

export function isDeflate({ format }: Kind): boolean {
  return format !== 'brotli' && format !== 'zstd';
}

export function numberIn(value: unknown, name: string, min: number, max: number, fallback: number): number {
  if (value === undefined || Number.isNaN(value)) return fallback;
  validateNumber(value, name);
  if (!Number.isFinite(value)) throw outOfRange(name, 'a finite number', value);
  if (value < min || value > max) {
    throw outOfRange(name, max === Number.POSITIVE_INFINITY ? `>= ${min}` : `>= ${min} and <= ${max}`, value);
  }
  return Math.trunc(value);
}

function deflateSettings(kind: Kind, options: ZlibOptions): Settings {
  // A decoder given no size, or zero, takes the one in the header.
  const fromHeader = !kind.compress && kind.format !== 'raw' && !options.windowBits;
  const smallest = kind.compress && kind.format === 'gzip' ? 9 : 8;
  const windowBits = fromHeader ? 0 : numberIn(options.windowBits, 'options.windowBits', smallest, 15, 15);
  const level = numberIn(options.level, 'options.level', -1, 9, -1);
  numberIn(options.memLevel, 'options.memLevel', 1, 9, 8);
  const huffmanOnly = numberIn(options.strategy, 'options.strategy', 0, 4, 0) === constants.Z_HUFFMAN_ONLY;
  const { dictionary } = options;
  if (dictionary !== undefined && !ArrayBuffer.isView(dictionary) && !isAnyArrayBuffer(dictionary)) {
    throw invalidArgType(
      'options.dictionary',
      'an instance of Buffer, TypedArray, DataView, or ArrayBuffer',
      dictionary,
    );
  }
  return { ...kind, level, windowBits, huffmanOnly, dictionary: dictionary && bytesOf(dictionary) };
}

function checkedParams(options: ZlibOptions, family: 'Brotli' | 'zstd', highest: number): Record<number, number> {
  if (options.dictionary !== undefined) unsupported(`a dictionary for ${family} in zlib`);
  const params: Record<number, number> = {};
  for (const [key, value] of Object.entries(options.params ?? {})) {
    if (!(Number(key) >= 0 && Number(key) <= highest)) {
      throw nodeError(
        RangeError,
        `ERR_${family.toUpperCase()}_INVALID_PARAM`,
        `${key} is not a valid ${family} parameter`,
      );
    }
    if (typeof value !== 'boolean') validateNumber(value, 'options.params[key]');
    params[Number(key)] = Math.trunc(Number(value));
  }
  return params;
}

// The parameters that are passed over only steer the search for matches: any decoder reads the result.
export function settingsOf(kind: Kind, options: ZlibOptions): Settings {
  if (isDeflate(kind)) return deflateSettings(kind, options);
  if (kind.format === 'zstd') {
    const params = checkedParams(options, 'zstd', kind.compress ? constants.ZSTD_c_overlapLog : 100);
    if (!kind.compress && params[constants.ZSTD_d_windowLogMax]) unsupported('ZSTD_d_windowLogMax in zlib');
    const level = params[constants.ZSTD_c_compressionLevel] || constants.ZSTD_CLEVEL_DEFAULT;
    return { ...kind, level, checksum: Boolean(params[constants.ZSTD_c_checksumFlag]) };
  }
  const params = checkedParams(options, 'Brotli', constants.BROTLI_PARAM_NDIRECT);
  const large = kind.compress ? constants.BROTLI_PARAM_LARGE_WINDOW : constants.BROTLI_DECODER_PARAM_LARGE_WINDOW;
  if (params[large]) unsupported('large Brotli windows in zlib');
  const level = Math.min(Math.max(params[constants.BROTLI_PARAM_QUALITY] ?? 11, 0), 11);
  return { ...kind, level, windowBits: params[constants.BROTLI_PARAM_LGWIN] };
}
