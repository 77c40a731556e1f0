// Writes values in V8's format. V8 chooses between some forms by how it happens to store a value, such as an array
// that once had holes. We choose the form that a literal of the value would get. Either reads back the same.

import { Buffer } from '../buffer/buffer.ts';
import { classToClone, isIndex, keyBrands, namedKeys, unbox } from '../types.ts';
import { refuseWebAssembly, uncloneableMessage } from '../web/clone.ts';
import { ByteWriter } from './bytes.ts';
import { errorClasses, errorTags, regExpFlags, tagOf, tags, viewClasses, viewFlags } from './format.ts';

type Fields = Record<string, unknown>;

/** What a Serializer, or a script's subclass of it, decides. */
export interface WriterHost {
  cloneError(message: string): unknown;
  /** Claims further objects for writeHostObject. */
  isHostObject?(value: object): boolean;
  writeHostObject(value: object): void;
}

const isInt32 = (value: unknown): boolean => typeof value === 'number' && Object.is(value, value | 0);
const isHostObject = (value: object): boolean =>
  keyBrands.keyObjects.has(value) || Reflect.get(value, Symbol.toStringTag) === 'MessagePort';

/** Below this length, a loop is quicker than a call of the host. */
const shortText = 24;

export class ValueWriter extends ByteWriter {
  viewsAreHostObjects = false;
  readonly transferred = new Map<object, number>();
  readonly #host: WriterHost;
  readonly #ids = new Map<object, number>();

  constructor(host: WriterHost) {
    super();
    this.#host = host;
  }

  value(value: unknown): void {
    if (typeof value === 'string') this.#string(value);
    else if (typeof value === 'number') this.#number(value);
    else if (typeof value === 'bigint') this.#bigInt(tags.bigInt, value);
    else if (typeof value === 'boolean') this.byte(value ? tags.true : tags.false);
    else if (value === undefined) this.byte(tags.undefined);
    else if (value === null) this.byte(tags.null);
    else if (typeof value === 'object') this.#reference(value);
    else throw this.#host.cloneError(uncloneableMessage(value, ''));
  }

  #tagged(tag: number, integer: number): void {
    this.byte(tag);
    this.varint(integer);
  }

  #double(tag: number, value: number): void {
    this.byte(tag);
    this.double(value);
  }

  #number(value: number): void {
    if (isInt32(value)) this.#tagged(tags.int32, ((value << 1) ^ (value >> 31)) >>> 0);
    else this.#double(tags.double, value);
  }

  #bigInt(tag: number, value: bigint): void {
    const digits = value === 0n ? '' : (value < 0n ? -value : value).toString(16);
    const bytes = Buffer.from(digits.padStart(Math.ceil(digits.length / 16) * 16, '0'), 'hex').reverse();
    this.#tagged(tag, 2 * bytes.length + Number(value < 0n));
    this.raw(bytes);
  }

  #string(text: string): void {
    if (!/[^\0-\xff]/.test(text)) {
      this.#tagged(tags.latin1, text.length);
      if (text.length > shortText) this.raw(Buffer.from(text, 'latin1'));
      else for (let i = 0; i < text.length; i++) this.byte(text.charCodeAt(i));
      return;
    }
    // The code units must start at an even position.
    const size = 2 * text.length;
    const sizeOfSize = Math.ceil((32 - Math.clz32(size)) / 7);
    if ((this.length + 1 + sizeOfSize) % 2 === 1) this.byte(tags.padding);
    this.#tagged(tags.utf16, size);
    this.raw(Buffer.from(text, 'utf16le'));
  }

  #reference(value: object): void {
    const id = this.#ids.get(value);
    if (id !== undefined) {
      this.#tagged(tags.reference, id);
      return;
    }
    const isView = ArrayBuffer.isView(value);
    if (isView && !this.viewsAreHostObjects) this.#reference(value.buffer);
    this.#ids.set(value, this.#ids.size);
    const kind = classToClone(value);
    if (kind === 'Object' && Symbol.toStringTag in value) refuseWebAssembly(value);
    const isForHost = isView ? this.viewsAreHostObjects : kind === 'Object' && isHostObject(value);
    if (isForHost || this.#host.isHostObject?.(value)) {
      this.byte(tags.hostObject);
      this.#host.writeHostObject(value);
    } else if (isView) {
      this.#view(value, kind);
    } else {
      this.#object(value, kind);
    }
  }

  #object(value: object, kind: string): void {
    switch (kind) {
      case 'Object':
      case 'DOMException':
        this.byte(tags.object);
        this.#tagged(tags.objectEnd, this.#properties(value as Fields, Object.keys(value)));
        break;
      case 'Array':
        this.#array(value as unknown[]);
        break;
      case 'Map':
        this.#items(tags.map, [...Map.prototype.entries.call(value)].flat(), tags.mapEnd);
        break;
      case 'Set':
        this.#items(tags.set, [...Set.prototype.values.call(value)], tags.setEnd);
        break;
      case 'Date':
        this.#double(tags.date, Date.prototype.getTime.call(value));
        break;
      case 'RegExp':
        this.#regExp(new RegExp(value as RegExp));
        break;
      case 'Error':
        this.#error(value as Error);
        break;
      case 'ArrayBuffer':
        this.#arrayBuffer(value as ArrayBuffer);
        break;
      case 'Boolean':
        this.byte(unbox(value, kind) ? tags.boxedTrue : tags.boxedFalse);
        break;
      case 'Number':
        this.#double(tags.boxedNumber, unbox(value, kind) as number);
        break;
      case 'BigInt':
        this.#bigInt(tags.boxedBigInt, unbox(value, kind) as bigint);
        break;
      case 'String':
        this.byte(tags.boxedString);
        this.#string(unbox(value, kind) as string);
        break;
      default:
        throw this.#host.cloneError(uncloneableMessage(value, kind));
    }
  }

  /** Returns how many it wrote. A getter may have deleted some. */
  #properties(owner: Fields, keys: string[]): number {
    let count = 0;
    for (const key of keys) {
      if (!Object.hasOwn(owner, key)) continue;
      const value = owner[key];
      if (key[0] <= '9' && isIndex(key)) this.#number(Number(key));
      else this.#string(key);
      this.value(value);
      count++;
    }
    return count;
  }

  #array(array: unknown[]): void {
    const { length } = array;
    const fields = array as unknown as Fields;
    let present = 0;
    while (present < length && present in array) present++;
    if (present < length) {
      this.#tagged(tags.sparseArray, length);
      this.#tagged(tags.sparseArrayEnd, this.#properties(fields, Object.keys(array)));
    } else {
      this.#tagged(tags.denseArray, length);
      const holdsDoubles = array.every((item) => typeof item === 'number') && !array.every(isInt32);
      for (let i = 0; i < length; i++) {
        if (holdsDoubles) this.#double(tags.double, array[i] as number);
        else if (i in array) this.value(array[i]);
        else this.byte(tags.hole);
      }
      const names = namedKeys(array).filter((key) => typeof key === 'string');
      this.#tagged(tags.denseArrayEnd, this.#properties(fields, names));
    }
    this.varint(length);
  }

  #items(start: number, items: unknown[], end: number): void {
    this.byte(start);
    for (const item of items) this.value(item);
    this.#tagged(end, items.length);
  }

  #regExp({ source, flags }: RegExp): void {
    this.byte(tags.regExp);
    this.#string(source);
    this.varint([...flags].reduce((bits, flag) => bits | (1 << regExpFlags.indexOf(flag)), 0));
  }

  #error(error: Error): void {
    const [message, cause] = ['message', 'cause'].map((key) => Object.getOwnPropertyDescriptor(error, key));
    const classTag = tagOf(errorClasses, `${error.name}`);
    this.byte(tags.error);
    if (classTag !== undefined) this.byte(classTag);
    if (message !== undefined && 'value' in message) {
      this.byte(errorTags.message);
      this.#string(`${message.value}`);
    }
    const { stack } = error;
    if (typeof stack === 'string') {
      this.byte(errorTags.stack);
      this.#string(stack);
    }
    if (cause !== undefined && 'value' in cause) {
      this.byte(errorTags.cause);
      this.value(cause.value);
    }
    this.byte(errorTags.end);
  }

  #arrayBuffer(buffer: ArrayBuffer): void {
    const id = this.transferred.get(buffer);
    if (id !== undefined) {
      this.#tagged(tags.transferredArrayBuffer, id);
      return;
    }
    if (buffer.detached) throw this.#host.cloneError('An ArrayBuffer is detached and could not be cloned.');
    this.#tagged(buffer.resizable ? tags.resizableArrayBuffer : tags.arrayBuffer, buffer.byteLength);
    if (buffer.resizable) this.varint(buffer.maxByteLength);
    this.raw(new Uint8Array(buffer));
  }

  #view(view: ArrayBufferView, kind: string): void {
    this.#tagged(tags.view, tagOf(viewClasses, kind) as number);
    this.varint(view.byteOffset);
    const { resizable } = view.buffer as ArrayBuffer;
    const tracks = resizable && tracksLength(view);
    this.varint(tracks ? 0 : view.byteLength);
    this.varint((resizable ? viewFlags.isResizable : 0) | (tracks ? viewFlags.tracksLength : 0));
  }
}

/** The language can tell whether a view follows the length of its buffer only by changing that length for a moment. */
function tracksLength(view: ArrayBufferView): boolean {
  const buffer = view.buffer as ArrayBuffer;
  const { byteLength } = view;
  const step = (view as Uint8Array).BYTES_PER_ELEMENT ?? 1;
  const canGrow = buffer.byteLength + step <= buffer.maxByteLength;
  if (!canGrow && (byteLength <= step || view.byteOffset + byteLength + step <= buffer.byteLength)) return false;
  const size = buffer.byteLength;
  const kept = canGrow ? size : size - step;
  const end = new Uint8Array(buffer, kept).slice();
  buffer.resize(canGrow ? size + step : kept);
  let follows = false;
  try {
    follows = view.byteLength !== byteLength && view.byteLength > 0;
  } catch {
    // A DataView of a fixed length throws while it is out of bounds.
  }
  buffer.resize(size);
  new Uint8Array(buffer).set(end, kept);
  return follows;
}
