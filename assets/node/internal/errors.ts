// Node's coded errors. Each module creates its own with nodeError. This file has those that many modules share.

import { inspect } from './inspect/inspect.ts';

export type NodeError = Error & { code: string };

/** An error with a code, whose stack and string form read "TypeError [CODE]: message". */
export function nodeError(Base: new (message: string) => Error, code: string, message: string): NodeError {
  const error = new Base(message) as NodeError;
  const heading = `${error.name} [${code}]: ${message}`;
  const stack = error.stack ?? '';
  error.stack = heading + stack.slice(`${error.name}: ${message}`.length);
  Object.defineProperty(error, 'toString', { value: codedToString, writable: true, configurable: true });
  error.code = code;
  return error;
}

/** An error with a code that shows only as a property, as in those that Node's native code throws. */
export const plainCodedError = (Base: new (message: string) => Error, code: string, message: string): NodeError =>
  Object.assign(new Base(message), { code });

function codedToString(this: NodeError): string {
  return `${this.name} [${this.code}]: ${this.message}`;
}

export function describeReceived(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (typeof value === 'function') return `function ${value.name}`;
  if (typeof value === 'object') {
    const name = (value as { constructor?: { name?: string } }).constructor?.name;
    return name === undefined ? inspect(value, { depth: -1 }) : `an instance of ${name}`;
  }
  const shown = typeof value === 'string' && value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type ${typeof value} (${inspect(shown)})`;
}

function subject(name: string): string {
  if (name.endsWith(' argument')) return name;
  return `"${name}" ${name.includes('.') ? 'property' : 'argument'}`;
}

/** ERR_INVALID_ARG_TYPE. `expected` follows "must be": "of type string or an instance of Buffer". */
export function invalidArgType(name: string, expected: string, value: unknown): NodeError {
  const message = `The ${subject(name)} must be ${expected}. Received ${describeReceived(value)}`;
  return nodeError(TypeError, 'ERR_INVALID_ARG_TYPE', message);
}

export function invalidArgValue(name: string, value: unknown, reason = 'is invalid'): NodeError {
  const shown = inspect(value);
  const received = shown.length > 128 ? `${shown.slice(0, 128)}...` : shown;
  const kind = name.includes('.') ? 'property' : 'argument';
  return nodeError(TypeError, 'ERR_INVALID_ARG_VALUE', `The ${kind} '${name}' ${reason}. Received ${received}`);
}

/** ERR_OUT_OF_RANGE. `range` follows "It must be": ">= 0 && <= 255". */
export function outOfRange(name: string, range: string, value: unknown): NodeError {
  const large = (Number.isInteger(value) || typeof value === 'bigint') && Math.abs(Number(value)) > 2 ** 32;
  const received = inspect(value, { numericSeparator: large });
  const message = `The value of "${name}" is out of range. It must be ${range}. Received ${received}`;
  return nodeError(RangeError, 'ERR_OUT_OF_RANGE', message);
}

/** What Node's own APIs reject with when their signal aborts. */
export class AbortError extends Error {
  code = 'ABORT_ERR';
  override name = 'AbortError';

  constructor(message = 'The operation was aborted', options?: ErrorOptions) {
    super(message, options);
  }
}
