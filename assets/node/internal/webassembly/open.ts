// The host sets nothing up for WebAssembly until a script first uses it.

import { createError, within } from './errors.ts';
import { fromExtern, keepOnlyExterns, toExtern } from './externs.ts';
import { type Hooks, host, kinds } from './host.ts';
import { linkOf, objectOf, ownerOf, pin, releaseUnreachable } from './objects.ts';

const traps = new WeakSet<object>();

const hooks: Hooks = {
  createError(name, message) {
    const error = createError(name, message);
    if (name === 'RuntimeError') traps.add(error);
    return error;
  },
  catchAsExtern(exception) {
    if (traps.has(exception as object)) throw exception;
    return toExtern(exception);
  },
  objectOf,
  toExtern,
  fromExtern,
  keepOnlyExterns,
  pin,
  releaseUnreachable,
  toFunctionId(value) {
    const link = linkOf(value);
    if (link?.kind === kinds.function) return link.id;
    throw new TypeError('type incompatibility when transforming from/to JS');
  },
  toNumber: (value) => +(value as number),
  toBigInt(value) {
    if (typeof value === 'number' || value === undefined || value === null) {
      throw new TypeError(`Cannot convert ${value} to a BigInt`);
    }
    return BigInt.asIntN(64, value as bigint);
  },
  toResults(value, count) {
    const results = [...(value as unknown[])];
    if (results.length !== count) throw new TypeError('multi-return length mismatch');
    return results;
  },
  takeBuffer(memory, owner) {
    const { buffers } = ownerOf(owner);
    const buffer = buffers.get(memory);
    buffers.delete(memory);
    return buffer;
  },
};

let isOpen = false;

/** Runs the first step of a function of the interface. */
export function enter<Result>(api: string, step: () => Result): Result {
  if (!isOpen) {
    host.wasmOpen(hooks);
    isOpen = true;
  }
  return within(api, step);
}
