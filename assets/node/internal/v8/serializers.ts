// The classes and functions with which node:v8 serializes values.

import { asBuffer, Buffer } from '../buffer/buffer.ts';
import { plainCodedError } from '../errors.ts';
import { inspect } from '../inspect/inspect.ts';
import { natives } from '../natives.ts';
import { bytesOf, isAnyArrayBuffer } from '../types.ts';
import { uncloneableMessage } from '../web/clone.ts';
import { malformed } from './bytes.ts';
import { oldestVersion, tags, type ViewClass, version } from './format.ts';
import { ValueReader } from './reader.ts';
import { ValueWriter } from './writer.ts';

const wrongType = (message: string): Error => plainCodedError(TypeError, 'ERR_INVALID_ARG_TYPE', message);

function bytesOfView(view: unknown, name: string): Uint8Array {
  if (!ArrayBuffer.isView(view)) throw wrongType(`${name} must be a TypedArray or a DataView`);
  return bytesOf(view);
}

export class Serializer {
  declare _getDataCloneError: (message: string) => unknown;
  readonly #writer = new ValueWriter({
    cloneError: (message) => this._getDataCloneError(message),
    writeHostObject: (value) => {
      if (typeof this._writeHostObject !== 'function')
        throw this._getDataCloneError(uncloneableMessage(value, 'Object'));
      this._writeHostObject(value);
    },
  });

  _writeHostObject?(value: object): void;

  writeHeader(): void {
    this.#writer.byte(tags.version);
    this.#writer.varint(version);
  }

  writeValue(value: unknown): boolean {
    this.#writer.value(value);
    return true;
  }

  releaseBuffer(): Buffer {
    return asBuffer(this.#writer.release());
  }

  transferArrayBuffer(id: number, arrayBuffer: unknown): void {
    if (natives.classOf(arrayBuffer) !== 'ArrayBuffer') throw wrongType('arrayBuffer must be an ArrayBuffer');
    this.#writer.transferred.set(arrayBuffer as object, id >>> 0);
  }

  writeUint32(value: number): void {
    this.#writer.varint(value >>> 0);
  }

  writeUint64(high: number, low: number): void {
    this.#writer.bigVarint((BigInt(high >>> 0) << 32n) | BigInt(low >>> 0));
  }

  writeDouble(value: number): void {
    this.#writer.double(value);
  }

  writeRawBytes(source: unknown): void {
    this.#writer.raw(bytesOfView(source, 'source'));
  }

  _setTreatArrayBufferViewsAsHostObjects(flag: unknown): void {
    this.#writer.viewsAreHostObjects = Boolean(flag);
  }
}

Serializer.prototype._getDataCloneError = Error;

/** Turns a refusal of the input into an error with the given message. */
function reading<Result>(read: () => Result, message: string): Result {
  try {
    return read();
  } catch (error) {
    throw error === malformed ? new Error(message) : error;
  }
}

export class Deserializer {
  buffer: ArrayBufferView;
  readonly #reader: ValueReader;

  constructor(buffer: ArrayBufferView) {
    this.#reader = new ValueReader(bytesOfView(buffer, 'buffer'), () => {
      if (typeof this._readHostObject !== 'function') throw malformed;
      const value = this._readHostObject();
      if (Object(value) !== value) throw new TypeError('readHostObject must return an object');
      return value;
    });
    this.buffer = buffer;
  }

  _readHostObject?(): object;

  readHeader(): boolean {
    const reader = this.#reader;
    reading(() => {
      reader.version = reader.byte() === tags.version ? reader.varint() : 0;
      if (reader.version < oldestVersion || reader.version > version) throw malformed;
    }, 'Unable to deserialize cloned data due to invalid or unsupported version.');
    return true;
  }

  readValue(): unknown {
    return reading(() => this.#reader.value(), 'Unable to deserialize cloned data.');
  }

  getWireFormatVersion(): number {
    return this.#reader.version;
  }

  transferArrayBuffer(id: number, arrayBuffer: unknown): void {
    if (!isAnyArrayBuffer(arrayBuffer)) throw wrongType('arrayBuffer must be an ArrayBuffer or SharedArrayBuffer');
    this.#reader.transferred.set(id >>> 0, arrayBuffer);
  }

  readUint32(): number {
    return reading(() => this.#reader.varint(), 'ReadUint32() failed');
  }

  readUint64(): [high: number, low: number] {
    const value = reading(() => this.#reader.bigVarint(), 'ReadUint64() failed');
    return [Number(value >> 32n), Number(value & 0xffffffffn)];
  }

  readDouble(): number {
    return reading(() => this.#reader.double(), 'ReadDouble() failed');
  }

  /** Returns the position of the bytes. */
  _readRawBytes(length: number): number {
    return reading(() => this.#reader.skip(Math.trunc(length) || 0), 'ReadRawBytes() failed');
  }

  readRawBytes(length: number): Buffer {
    return Buffer.from(this.buffer.buffer, this.buffer.byteOffset + this._readRawBytes(length), length);
  }
}

/** The default classes write a view as its own bytes only, after its position in this list. */
const hostViews: (ViewClass | typeof Buffer)[] = [
  ...[Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array],
  ...[Float32Array, Float64Array, DataView, Buffer, BigInt64Array, BigUint64Array, Float16Array],
];

export class DefaultSerializer extends Serializer {
  constructor() {
    super();
    this._setTreatArrayBufferViewsAsHostObjects(true);
  }

  override _writeHostObject(value: object): void {
    if (!ArrayBuffer.isView(value)) throw this._getDataCloneError(`Unserializable host object: ${inspect(value)}`);
    const kind = value.constructor === Buffer ? 'Buffer' : natives.classOf(value);
    this.writeUint32(hostViews.findIndex((type) => type.name === kind));
    this.writeUint32(value.byteLength);
    this.writeRawBytes(value);
  }
}

export class DefaultDeserializer extends Deserializer {
  override _readHostObject(): object {
    const View = hostViews[this.readUint32()];
    const bytes = this.readRawBytes(this.readUint32());
    if (View === undefined) throw malformed;
    if (View === Buffer) return bytes;
    // As in Node, the view shares the input's memory, unless its elements would be out of alignment there.
    const size = (View as ViewClass).BYTES_PER_ELEMENT ?? 1;
    const { buffer, byteOffset } = bytes.byteOffset % size === 0 ? bytes : new Uint8Array(bytes);
    return new (View as ViewClass)(buffer, byteOffset, Math.floor(bytes.length / size));
  }
}

export function serialize(value: unknown): Buffer {
  const serializer = new DefaultSerializer();
  serializer.writeHeader();
  serializer.writeValue(value);
  return serializer.releaseBuffer();
}

export function deserialize(buffer: ArrayBufferView): unknown {
  const deserializer = new DefaultDeserializer(buffer);
  deserializer.readHeader();
  return deserializer.readValue();
}
