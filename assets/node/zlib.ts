import { Buffer } from './internal/buffer/buffer.ts';
import { invalidArgType } from './internal/errors.ts';
import { hostSync } from './internal/host.ts';
import { Semaphore } from './internal/semaphore.ts';
import { bytesOf, isAnyArrayBuffer, isUint8Array } from './internal/types.ts';
import { validateFunction, validateInteger } from './internal/validators.ts';
import { codes, constants } from './internal/zlib/constants.ts';
import type { ZlibOptions } from './internal/zlib/options.ts';
import { classes, processWhole, tooLarge, type ZlibClass, type ZlibStream } from './internal/zlib/streams.ts';

export { classes, constants };

type ResultCallback = (error: unknown, result?: unknown) => void;

const checksum = hostSync<[data: Uint8Array, initial: number], number>('zlib.crc32');

function crc32(data: unknown, value = 0): number {
  if (typeof data !== 'string' && !ArrayBuffer.isView(data)) {
    throw invalidArgType('data', 'of type string or an instance of Buffer, TypedArray, or DataView', data);
  }
  validateInteger(value, 'value', 0, 2 ** 32 - 1);
  return checksum(typeof data === 'string' ? Buffer.from(data) : bytesOf(data), value);
}

function resultOf(engine: ZlibStream, buffer: Buffer): unknown {
  return engine._info ? { buffer, engine } : buffer;
}

function convertNow(engine: ZlibStream, data: unknown): unknown {
  if (typeof data !== 'string' && !ArrayBuffer.isView(data) && !isAnyArrayBuffer(data)) {
    const expected = 'of type string or an instance of Buffer, TypedArray, DataView, or ArrayBuffer';
    throw invalidArgType('buffer', expected, data);
  }
  const input = typeof data === 'string' ? Buffer.from(data) : bytesOf(data);
  return resultOf(engine, processWhole(engine, input, engine._finishFlushFlag));
}

const conversions = new Semaphore(16);

function convertLater(engine: ZlibStream, data: unknown, callback: ResultCallback | undefined): void {
  validateFunction(callback, 'callback');
  const pieces: Buffer[] = [];
  let total = 0;
  let hasPlace = false;
  function leave(): void {
    if (hasPlace) conversions.release();
    hasPlace = false;
  }
  function start(): void {
    engine.end(isAnyArrayBuffer(data) ? bytesOf(data) : data);
  }
  engine.on('data', (piece: Buffer) => {
    pieces.push(piece);
    total += piece.length;
    if (total > engine._maxOutputLength) engine.destroy(tooLarge(engine._maxOutputLength));
  });
  engine.on('error', (error: unknown) => {
    leave();
    callback(error);
  });
  engine.on('end', () => {
    leave();
    engine.close();
    callback(null, resultOf(engine, Buffer.concat(pieces.splice(0), total)));
  });
  // The stream throws at once for what is not input, and so must not wait.
  hasPlace = typeof data === 'string' || isUint8Array(data) || isAnyArrayBuffer(data);
  const turn = hasPlace && conversions.acquire();
  if (turn) turn.then(start).catch((error: unknown) => engine.destroy(error));
  else start();
}

function functionsOf(name: string, Engine: ZlibClass): Record<string, unknown> {
  const verb = name[0].toLowerCase() + name.slice(1);
  return {
    [verb](data: unknown, options?: ZlibOptions | ResultCallback, callback?: ResultCallback): void {
      if (typeof options === 'function') convertLater(new Engine(), data, options);
      else convertLater(new Engine(options), data, callback);
    },
    [`${verb}Sync`]: (data: unknown, options?: ZlibOptions) => convertNow(new Engine(options), data),
    [`create${name}`]: (options?: ZlibOptions) => new Engine(options),
  };
}

const zlib = { crc32, ...classes, constants, codes };
for (const [name, Engine] of Object.entries(classes)) Object.assign(zlib, functionsOf(name, Engine));
// The constants' old home, which packages still use.
for (const [name, value] of Object.entries(constants)) {
  if (!name.startsWith('BROTLI')) Object.defineProperty(zlib, name, { value });
}

export default zlib;
