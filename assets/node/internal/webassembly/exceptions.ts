// Tags and exceptions exist only here. The host rewrites a module's throws and catches into calls of the helpers at the
// end of this file (wasmjs/internal/wasm/exceptions.go).

import { isObject, toUnsigned, typeError } from './arguments.ts';
import { createError, within } from './errors.ts';
import { valueTypes } from './host.ts';

const typesOfTags = new WeakMap<object, number[]>();
const contents = new WeakMap<object, { tag: Tag; values: unknown[] }>();

export class Tag {
  constructor(descriptor: unknown) {
    within('WebAssembly.Tag()', () => {
      if (!isObject(descriptor)) throw typeError('Argument 0 must be a tag type');
      const { parameters } = descriptor;
      if (!isObject(parameters)) throw typeError("Argument 0 must be a tag type with 'parameters'");
      const types = Array.from(parameters as unknown as ArrayLike<keyof typeof valueTypes>, (name, i) => {
        if (Object.hasOwn(valueTypes, name)) return valueTypes[name];
        throw typeError(`Argument 0 parameter type at index #${i} must be a value type`);
      });
      typesOfTags.set(this, types);
    });
  }
}

export function newTag(types: number[]): Tag {
  const tag: Tag = Object.create(Tag.prototype);
  typesOfTags.set(tag, types);
  return tag;
}

/** Whatever is thrown and is no Exception has this tag, and is its one value. */
export const JSTag = newTag([valueTypes.externref]);

/** Returns why a value cannot be imported as a tag of these types, if it cannot. */
export function problemOfTag(value: unknown, types: number[]): string | undefined {
  const actual = typesOfTags.get(value as object);
  if (!actual) return 'tag import requires a WebAssembly.Tag';
  return `${actual}` === `${types}` ? undefined : 'imported tag does not match the expected type';
}

const conversions: Record<number, ((value: never) => unknown) | undefined> = {
  [valueTypes.i32]: (value: number) => value | 0,
  [valueTypes.i64]: (value: bigint) => BigInt.asIntN(64, value),
  [valueTypes.f32]: Math.fround,
  [valueTypes.f64]: (value: number) => +value,
};

/** Returns the values of an exception if it has that tag. */
function valuesOf(exception: unknown, tag: unknown): unknown[] | undefined {
  const content = contents.get(exception as object);
  if (!content) throw typeError('Expected a WebAssembly.Exception');
  if (!typesOfTags.has(tag as object)) throw typeError('Argument 0 must be a WebAssembly.Tag');
  return content.tag === tag ? content.values : undefined;
}

export class Exception {
  constructor(tag: unknown, ...[values, options]: unknown[]) {
    within('WebAssembly.Exception()', () => {
      const types = typesOfTags.get(tag as object);
      if (!types) throw typeError('Argument 0 must be a WebAssembly tag');
      if (tag === JSTag) throw typeError('Argument 0 cannot be WebAssembly.JSTag');
      if (!isObject(values)) throw typeError('Exception values argument must be an object');
      if (values.length !== types.length) throw typeError('Number of exception values does not match signature length');
      const converted = types.map((type, i) => (conversions[type] ? conversions[type](values[i] as never) : values[i]));
      contents.set(this, { tag: tag as Tag, values: converted });
    });
    if (isObject(options) && options.traceStack) {
      Object.defineProperty(this, 'stack', { value: new Error().stack, configurable: true });
    }
  }

  getArg(tag: unknown, index: unknown): unknown {
    return within('WebAssembly.Exception.getArg()', () => {
      const [values, at] = [valuesOf(this, tag), toUnsigned(index, 'Index')];
      if (!values) throw typeError('First argument does not match the exception tag');
      if (at >= values.length) throw createError('RangeError', 'Index out of range');
      return values[at];
    });
  }

  is(tag: unknown): boolean {
    return within('WebAssembly.Exception.is()', () => valuesOf(this, tag) !== undefined);
  }
}

function create(tag: Tag, values: unknown[]): unknown {
  if (tag === JSTag) return values[0];
  const exception: Exception = Object.create(Exception.prototype);
  contents.set(exception, { tag, values });
  return exception;
}

function unpack(exception: unknown): unknown {
  const values = contents.get(exception as object)?.values ?? [exception];
  return values.length === 1 ? values[0] : values;
}

function rethrow(exception: unknown): never {
  throw exception;
}

/** Returns the helper of that name, for an instance with these tags. The host has its own for 'invoke'. */
export function helper(name: string, tags: Tag[]): unknown {
  const [job, index] = name.split(' ');
  const tag = tags[Number(index)];
  if (job === 'create') return (...values: unknown[]) => create(tag, values);
  if (job === 'is') return (exception: unknown) => (contents.get(exception as object)?.tag ?? JSTag) === tag;
  return job === 'unpack' ? unpack : rethrow;
}
