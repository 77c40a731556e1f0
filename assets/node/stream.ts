import './events.ts';
import { getDefaultHighWaterMark, Stream, setDefaultHighWaterMark, viewToBuffer } from './internal/stream/base.ts';
import { compose } from './internal/stream/compose.ts';
import { Duplex, duplexPair, PassThrough, Transform } from './internal/stream/duplex.ts';
import { addAbortSignal, finished } from './internal/stream/finished.ts';
import { readableFrom } from './internal/stream/from.ts';
import { destroyAny } from './internal/stream/lifecycle.ts';
import { operators } from './internal/stream/operators.ts';
import { pipeline } from './internal/stream/pipeline.ts';
import { Readable, wrapOldStream } from './internal/stream/readable.ts';
import { isDestroyed, isDisturbed, isErrored, isReadable, isWritable } from './internal/stream/status.ts';
import { toDuplex } from './internal/stream/to-duplex.ts';
import * as web from './internal/stream/web-adapters.ts';
import { Writable } from './internal/stream/writable.ts';
import promises from './stream/promises.ts';

export type { Callback } from './internal/stream/types.ts';
export type { DuplexOptions, TransformCallback, TransformOptions } from './internal/stream/duplex.ts';
export type { ReadableOptions } from './internal/stream/readable.ts';
export type { WritableOptions } from './internal/stream/writable.ts';
export { addAbortSignal, Duplex, finished, PassThrough, pipeline, Readable, readableFrom, Stream, Transform, Writable };

for (const [name, value] of Object.entries(operators)) {
  Object.defineProperty(Readable.prototype, name, { value, writable: true, configurable: true });
}

Object.assign(Readable, {
  from: readableFrom,
  fromWeb: web.readableFromWeb,
  toWeb: web.readableToWeb,
  wrap: wrapOldStream,
});
Object.assign(Writable, { fromWeb: web.writableFromWeb, toWeb: web.writableToWeb });
Object.assign(Duplex, { fromWeb: web.duplexFromWeb, toWeb: web.duplexToWeb, from: (body: unknown) => toDuplex(body) });

const promisified = Symbol.for('nodejs.util.promisify.custom');
Object.defineProperty(pipeline, promisified, { value: promises.pipeline, enumerable: true });
Object.defineProperty(finished, promisified, { value: promises.finished, enumerable: true });

export default Object.assign(Stream, {
  isDestroyed,
  isDisturbed,
  isErrored,
  isReadable,
  isWritable,
  Readable,
  Writable,
  Duplex,
  Transform,
  PassThrough,
  duplexPair,
  pipeline,
  addAbortSignal,
  finished,
  destroy: destroyAny,
  compose,
  setDefaultHighWaterMark,
  getDefaultHighWaterMark,
  promises,
  Stream,
  _isArrayBufferView: ArrayBuffer.isView,
  _isUint8Array: (value: unknown) => value instanceof Uint8Array,
  _uint8ArrayToBuffer: viewToBuffer,
});
