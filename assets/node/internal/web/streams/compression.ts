// The CompressionStream and DecompressionStream classes, which wrap the streams of node:zlib.

import { nodeError } from '../../errors.ts';
import { duplexToWeb } from '../../stream/web-adapters.ts';
import { classes, type ZlibClass } from '../../zlib/streams.ts';
import { defineInterface } from '../interface.ts';
import type { ReadableStream } from './readable.ts';
import type { WritableStream } from './writable.ts';

const formats = new Map<string, [compress: ZlibClass, decompress: ZlibClass]>([
  ['deflate', [classes.Deflate, classes.Inflate]],
  ['deflate-raw', [classes.DeflateRaw, classes.InflateRaw]],
  ['gzip', [classes.Gzip, classes.Gunzip]],
  ['brotli', [classes.BrotliCompress, classes.BrotliDecompress]],
]);

/** The standard requires a TypeError for bad data. */
function asTypeError(error: unknown): unknown {
  const { errno, code } = (error ?? {}) as { errno?: number; code?: string };
  return errno === undefined ? error : Object.assign(new TypeError(undefined, { cause: error }), { code });
}

class ZlibPair {
  #pair: { readable: ReadableStream; writable: WritableStream };

  constructor(owner: string, format: string, direction: 0 | 1) {
    const Engine = formats.get(`${format}`)?.[direction];
    if (!Engine) {
      const problem = `1st argument value '${format}' is not a valid enum value of type CompressionFormat.`;
      throw nodeError(TypeError, 'ERR_INVALID_ARG_VALUE', `Failed to construct '${owner}': ${problem}`);
    }
    const engine = new Engine({ rejectGarbageAfterEnd: true });
    const destroy = engine.destroy.bind(engine);
    engine.destroy = (error) => destroy(asTypeError(error));
    this.#pair = duplexToWeb(engine);
  }

  get readable(): ReadableStream {
    return this.#pair.readable;
  }

  get writable(): WritableStream {
    return this.#pair.writable;
  }
}

export class CompressionStream extends ZlibPair {
  constructor(format: string) {
    super('CompressionStream', format, 0);
  }
}

export class DecompressionStream extends ZlibPair {
  constructor(format: string) {
    super('DecompressionStream', format, 1);
  }
}

defineInterface(CompressionStream, ({ readable, writable }) => ({ readable, writable }));
defineInterface(DecompressionStream, ({ readable, writable }) => ({ readable, writable }));
