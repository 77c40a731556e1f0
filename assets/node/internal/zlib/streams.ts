import { setImmediate } from '../../timers.ts';
import { Buffer } from '../buffer/buffer.ts';
import { nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { nextTick } from '../loop.ts';
import type { Callback } from '../stream/types.ts';
import { initTransform, Transform } from '../stream/duplex.ts';
import { finished } from '../stream/finished.ts';
import { Codec } from './codec.ts';
import { constants } from './constants.ts';
import { isDeflate, type Kind, numberIn, settingsOf, type ZlibOptions } from './options.ts';

/** flush() queues an empty chunk, which is told from others by this table. */
const flushRequests = new WeakMap<object, number>();
/** Work that waits for the readable side to be read. */
const onRead: unique symbol = Symbol('onRead');

export function tooLarge(limit: number): Error {
  return nodeError(RangeError, 'ERR_BUFFER_TOO_LARGE', `Cannot create a Buffer larger than ${limit} bytes`);
}

function openHandle(stream: ZlibStream): Codec {
  if (!stream._handle) throw nodeError(Error, 'ERR_INTERNAL_ASSERTION', 'zlib binding closed');
  return stream._handle;
}

/** Works through one chunk, a buffer of output in each turn of the event loop, and only as fast as it is read. */
function work(stream: ZlibStream, chunk: Uint8Array, flush: number, last: boolean, done: Callback): void {
  let input = chunk;
  const later = () => void setImmediate(turn);
  function turn(): void {
    if (stream.destroyed) {
      done();
      return;
    }
    if (stream._outOffset >= stream._outBuffer.length) {
      stream._outBuffer = Buffer.alloc(stream._chunkSize);
      stream._outOffset = 0;
    }
    const room = stream._outBuffer.subarray(stream._outOffset);
    let consumed: number;
    let produced: number;
    try {
      [consumed, produced] = openHandle(stream).run(input, room, flush, last);
    } catch (error) {
      stream.destroy(error);
      return;
    }
    input = input.subarray(consumed);
    stream.bytesWritten += consumed;
    stream._outOffset += produced;
    const welcome = produced === 0 || stream.push(room.subarray(0, produced));
    if (stream.destroyed) {
      done();
    } else if (produced === room.length) {
      if (welcome) later();
      else stream[onRead] = later;
    } else if (input.length > 0 && stream._rejectGarbageAfterEnd) {
      const message = 'Trailing junk found after the end of the compressed stream';
      done(nodeError(TypeError, 'ERR_TRAILING_JUNK_AFTER_STREAM_END', message));
    } else {
      // Input that is left over lies beyond the end of the data.
      if (input.length > 0) stream.push(null);
      done();
    }
  }
  later();
}

/** All the output of one chunk, at once. */
export function processWhole(stream: ZlibStream, chunk: Uint8Array, flush: number): Buffer {
  const largestPiece = 4 * 1024 * 1024;
  const codec = openHandle(stream);
  const pieces: Buffer[] = [];
  let input = chunk;
  let total = 0;
  try {
    for (let size = stream._chunkSize, full = true; full; size = Math.min(size * 2, largestPiece)) {
      const room = Buffer.alloc(size);
      const [consumed, produced] = codec.run(input, room, flush, flush === stream._finishFlushFlag);
      input = input.subarray(consumed);
      total += produced;
      if (total > stream._maxOutputLength) throw tooLarge(stream._maxOutputLength);
      pieces.push(room.subarray(0, produced));
      full = produced === size;
    }
  } finally {
    codec.close();
    stream._handle = null;
  }
  stream.bytesWritten = chunk.length - input.length;
  return Buffer.concat(pieces, total);
}

// The fields with an underscore are Node's, which packages such as pngjs and minizlib work with.
class ZlibMethods extends Transform {
  declare bytesWritten: number;
  declare _handle: Codec | null;
  declare _writeState: Uint32Array;
  declare _outBuffer: Buffer;
  declare _outOffset: number;
  declare _chunkSize: number;
  declare _defaultFlushFlag: number;
  declare _finishFlushFlag: number;
  declare _defaultFullFlushFlag: number;
  declare _info: boolean | undefined;
  declare _maxOutputLength: number;
  declare _rejectGarbageAfterEnd: boolean;
  declare _level: number;
  declare _strategy: number;
  declare [onRead]: (() => void) | undefined;

  get _closed(): boolean {
    return !this._handle;
  }

  reset(): void {
    openHandle(this).reset();
  }

  flush(kind?: number | Callback, callback?: Callback): void {
    const done = typeof kind === 'function' ? kind : callback;
    const flush = numberIn(typeof kind === 'function' ? undefined : kind, 'kind', 0, 5, this._defaultFullFlushFlag);
    if (this.writableFinished) {
      if (done) nextTick(done);
    } else if (this.writableEnded) {
      if (done) this.once('end', done);
    } else {
      const request = Buffer.alloc(0);
      flushRequests.set(request, flush);
      this.write(request, '', done);
    }
  }

  params(level: number, strategy: number, callback?: Callback): void {
    const wanted = {
      _level: numberIn(level, 'level', -1, 9, this._level),
      _strategy: numberIn(strategy, 'strategy', 0, 4, this._strategy),
    };
    if (wanted._level === this._level && wanted._strategy === this._strategy) {
      if (callback) nextTick(callback);
      return;
    }
    this.flush(constants.Z_SYNC_FLUSH, () => {
      if (this.destroyed) return;
      openHandle(this).params(wanted._level, wanted._strategy === constants.Z_HUFFMAN_ONLY);
      Object.assign(this, wanted);
      callback?.();
    });
  }

  close(callback?: Callback): void {
    if (callback) finished(this, callback);
    this.destroy();
  }

  override _destroy(error: unknown, callback: Callback): void {
    this._handle?.close();
    this._handle = null;
    callback(error);
  }

  override _read(): void {
    const resume = this[onRead];
    this[onRead] = undefined;
    resume?.();
    super._read();
  }

  override _transform(chunk: Uint8Array, _encoding: string, callback: Callback): void {
    const last = this.writableEnded && this.writableLength === chunk.byteLength;
    work(
      this,
      chunk,
      last ? this._finishFlushFlag : (flushRequests.get(chunk) ?? this._defaultFlushFlag),
      last,
      callback,
    );
  }

  override _flush(callback: Callback): void {
    this._transform(Buffer.alloc(0), '', callback);
  }

  // The end of the data is written after 'prefinish', so that 'finish' does not wait for a reader.
  override _final(callback: Callback): void {
    callback();
  }

  _processChunk(chunk: Uint8Array, flush: number, callback?: Callback): Buffer | undefined {
    if (typeof callback !== 'function') return processWhole(this, chunk, flush);
    work(this, chunk, flush, false, callback);
    return undefined;
  }
}

function initZlib(self: ZlibStream, kind: Kind, given: ZlibOptions | undefined): void {
  const options = given ?? {};
  const settings = settingsOf(kind, options);
  const [highestFlush, finish, fullFlush] = isDeflate(kind) ? [5, 4, 3] : [3, 2, 1];
  const chunkSize = numberIn(options.chunkSize, 'options.chunkSize', 64, Number.POSITIVE_INFINITY, 16384);
  const limit = Number.MAX_SAFE_INTEGER;
  const codec = new Codec(settings);
  initTransform(self, {
    autoDestroy: true,
    ...options,
    encoding: null,
    objectMode: false,
    writableObjectMode: false,
  } as object);
  Object.assign(self, {
    bytesWritten: 0,
    _handle: codec,
    _writeState: codec.leftOver,
    _outBuffer: Buffer.alloc(chunkSize),
    _outOffset: 0,
    _chunkSize: chunkSize,
    _defaultFlushFlag: numberIn(options.flush, 'options.flush', 0, highestFlush, 0),
    _finishFlushFlag: numberIn(options.finishFlush, 'options.finishFlush', 0, highestFlush, finish),
    _defaultFullFlushFlag: fullFlush,
    _info: options.info,
    _maxOutputLength: numberIn(options.maxOutputLength, 'options.maxOutputLength', 1, limit, limit),
    _rejectGarbageAfterEnd: options.rejectGarbageAfterEnd === true,
    _level: settings.level,
    _strategy: options.strategy ?? 0,
  });
}

export type ZlibStream = ZlibMethods;
export type ZlibClass = new (options?: ZlibOptions) => ZlibStream;

const ZlibBase = callable('ZlibBase', ZlibMethods, initZlib);

function define(name: string, format: Kind['format'], compress: boolean): ZlibClass {
  return callable(name, class extends ZlibBase {}, (self, options?: ZlibOptions) =>
    initZlib(self, { format, compress }, options),
  );
}

export const classes = {
  Deflate: define('Deflate', 'zlib', true),
  Inflate: define('Inflate', 'zlib', false),
  Gzip: define('Gzip', 'gzip', true),
  Gunzip: define('Gunzip', 'gzip', false),
  DeflateRaw: define('DeflateRaw', 'raw', true),
  InflateRaw: define('InflateRaw', 'raw', false),
  Unzip: define('Unzip', 'detect', false),
  BrotliCompress: define('BrotliCompress', 'brotli', true),
  BrotliDecompress: define('BrotliDecompress', 'brotli', false),
  ZstdCompress: define('ZstdCompress', 'zstd', true),
  ZstdDecompress: define('ZstdDecompress', 'zstd', false),
};
