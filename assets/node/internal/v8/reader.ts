// Reads values in V8's format. It throws `malformed` for input that V8 would refuse.

import { asBuffer, Buffer } from '../buffer/buffer.ts';
import { ByteReader, malformed } from './bytes.ts';
import { errorClasses, errorTags, regExpFlags, tags, viewClasses, viewFlags } from './format.ts';

/** What stands in the list of objects for one that has started and cannot be referred to yet. */
const unfinished = Symbol('unfinished');

function check(condition: boolean): asserts condition {
  if (!condition) throw malformed;
}

/** Runs a constructor that checks the input for us. */
function checked<Result>(create: () => Result): Result {
  try {
    return create();
  } catch {
    throw malformed;
  }
}

function define(owner: object, key: PropertyKey, value: unknown, enumerable: boolean): void {
  check(Reflect.defineProperty(owner, key, { value, enumerable, writable: true, configurable: true }));
}

export class ValueReader extends ByteReader {
  version = 0;
  readonly transferred = new Map<number, object>();
  readonly #objects: unknown[] = [];
  readonly #readHostObject: () => object;

  constructor(bytes: Uint8Array, readHostObject: () => object) {
    super(bytes);
    this.#readHostObject = readHostObject;
  }

  value(): unknown {
    const value = this.#tagged(this.#tag());
    // A view follows its buffer, which may also be a reference to an earlier one.
    return value instanceof ArrayBuffer && this.#skipTag(tags.view) ? this.#add(this.#view(value)) : value;
  }

  #tag(): number {
    while (this.peek() === tags.padding) this.position++;
    return this.byte();
  }

  /** Passes over the next tag if it is the given one. */
  #skipTag(tag: number): boolean {
    const { position } = this;
    while (this.peek() === tags.padding) this.position++;
    const isNext = this.peek() === tag;
    this.position = isNext ? this.position + 1 : position;
    return isNext;
  }

  #add<Value>(object: Value): Value {
    this.#objects.push(object);
    return object;
  }

  #tagged(tag: number): unknown {
    switch (tag) {
      case tags.latin1:
        return this.#text('latin1');
      case tags.int32: {
        const zigzag = this.varint();
        return (zigzag >>> 1) ^ -(zigzag & 1);
      }
      case tags.double:
        return this.double();
      case tags.object: {
        const object = this.#add({});
        this.#properties(object, tags.objectEnd);
        return object;
      }
      case tags.denseArray:
      case tags.sparseArray:
        return this.#array(tag === tags.denseArray);
      case tags.undefined:
        return undefined;
      case tags.null:
        return null;
      case tags.true:
      case tags.false:
        return tag === tags.true;
      case tags.uint32:
        return this.varint();
      case tags.bigInt:
        return this.#bigInt();
      case tags.utf8:
        return this.#text('utf8');
      case tags.utf16:
        return this.#text('utf16le');
      case tags.reference: {
        const object = this.#objects[this.varint()];
        check(typeof object === 'object');
        return object;
      }
      case tags.objectCount:
        this.varint();
        return this.value();
      case tags.map:
        return this.#map();
      case tags.set:
        return this.#set();
      case tags.error:
        return this.#error();
      default: {
        const id = this.#objects.push(unfinished) - 1;
        this.#objects[id] = this.#leaf(tag);
        return this.#objects[id];
      }
    }
  }

  /** Reads an object that cannot contain itself. */
  #leaf(tag: number): object {
    switch (tag) {
      case tags.hostObject:
        return this.#readHostObject();
      case tags.date:
        return new Date(this.double());
      case tags.boxedTrue:
      case tags.boxedFalse:
        return Object(tag === tags.boxedTrue);
      case tags.boxedNumber:
        return Object(this.double());
      case tags.boxedBigInt:
        return Object(this.#bigInt());
      case tags.boxedString:
        return Object(this.#string());
      case tags.regExp: {
        const [source, bits] = [this.#string(), this.varint()];
        check(bits < 1 << regExpFlags.length);
        return new RegExp(source, regExpFlags.filter((_, bit) => bits & (1 << bit)).join(''));
      }
      case tags.arrayBuffer:
        return this.raw(this.varint()).slice().buffer;
      case tags.resizableArrayBuffer: {
        const [size, maxByteLength] = [this.varint(), this.varint()];
        const bytes = this.raw(size);
        const buffer = checked(() => new ArrayBuffer(size, { maxByteLength }));
        new Uint8Array(buffer).set(bytes);
        return buffer;
      }
      default: {
        const buffer = tag === tags.transferredArrayBuffer ? this.transferred.get(this.varint()) : undefined;
        check(buffer !== undefined);
        return buffer;
      }
    }
  }

  #text(encoding: string): string {
    const bytes = this.raw(this.varint());
    check(encoding !== 'utf16le' || bytes.length % 2 === 0);
    const isShort = encoding === 'latin1' && bytes.length < 64; // Then a call of the host would cost more.
    return isShort ? Reflect.apply(String.fromCharCode, undefined, bytes) : asBuffer(bytes).toString(encoding);
  }

  #string(): string {
    const text = this.value();
    check(typeof text === 'string');
    return text;
  }

  #bigInt(): bigint {
    const sizeAndSign = this.varint();
    const digits = Buffer.from(this.raw(sizeAndSign >>> 1)).reverse() as Buffer;
    const size = BigInt(`0x0${digits.toString('hex')}`);
    return sizeAndSign & 1 ? -size : size;
  }

  #properties(owner: object, end: number): void {
    let count = 0;
    for (; !this.#skipTag(end); count++) {
      const key = this.value();
      check(typeof key === 'string' || typeof key === 'number');
      const value = this.value();
      // Assignment is quicker, but could reach an inherited setter, such as that of __proto__.
      if (key in owner) define(owner, key, value, true);
      else (owner as Record<PropertyKey, unknown>)[key] = value;
    }
    check(this.varint() === count);
  }

  #array(isDense: boolean): unknown[] {
    const length = this.varint();
    const array = this.#add<unknown[]>([]);
    check(!isDense || length <= this.remaining);
    for (let i = 0; isDense && i < length; i++) if (!this.#skipTag(tags.hole)) array[i] = this.value();
    array.length = length;
    this.#properties(array, isDense ? tags.denseArrayEnd : tags.sparseArrayEnd);
    check(this.varint() === length);
    return array;
  }

  #map(): object {
    const map = this.#add(new Map());
    let count = 0;
    for (; !this.#skipTag(tags.mapEnd); count += 2) map.set(this.value(), this.value());
    check(this.varint() === count);
    return map;
  }

  #set(): object {
    const set = this.#add(new Set());
    let count = 0;
    for (; !this.#skipTag(tags.setEnd); count++) set.add(this.value());
    check(this.varint() === count);
    return set;
  }

  #error(): Error {
    const Class = errorClasses.get(this.peek() as number);
    if (Class !== undefined) this.position++;
    const error = this.#add(new (Class ?? Error)());
    error.stack = undefined;
    for (let part = this.byte(); part !== errorTags.end; part = this.byte()) {
      if (part === errorTags.message) define(error, 'message', this.#string(), false);
      else if (part === errorTags.stack) error.stack = this.#string();
      else if (part === errorTags.cause) define(error, 'cause', this.value(), false);
      else throw malformed;
    }
    return error;
  }

  #view(buffer: ArrayBuffer): object {
    const [View, offset, size] = [viewClasses.get(this.varint()), this.varint(), this.varint()];
    const flags = this.version >= 14 ? this.varint() : 0;
    check(View !== undefined && Boolean(flags & viewFlags.isResizable) === buffer.resizable);
    const length = size / (View.BYTES_PER_ELEMENT ?? 1);
    check(Number.isInteger(length));
    return checked(() => new View(buffer, offset, flags & viewFlags.tracksLength ? undefined : length));
  }
}
