import { createError } from './errors.ts';
import { kinds, valueTypes } from './host.ts';
import { linkOf } from './objects.ts';

export const isObject = (value: unknown): value is Record<string, unknown> => Object(value) === value;

export const typeError = (message: string): Error => createError('TypeError', message);

export function checkDescriptor(value: unknown, of: string): asserts value is Record<string, unknown> {
  if (!isObject(value)) throw typeError(`Argument 0 must be a ${of} descriptor`);
}

/** This is Web IDL's `[EnforceRange] unsigned long`. */
export function toUnsigned(value: unknown, name: string): number {
  const number = Math.trunc(+(value as number));
  if (!Number.isFinite(number)) throw typeError(`${name} must be convertible to a valid number`);
  if (number < 0) throw typeError(`${name} must be non-negative`);
  if (number > 0xffffffff) throw typeError(`${name} must be in the unsigned long range`);
  return number + 0;
}

function toSize(value: unknown, name: string, least: number, most: number): number {
  const size = toUnsigned(value, `Property '${name}'`);
  if (size >= least && size <= most) return size;
  const bound = size < least ? `below the lower bound ${least}` : `above the upper bound ${most}`;
  throw createError('RangeError', `Property '${name}': value ${size} is ${bound}`);
}

export function readLimits(
  descriptor: Record<string, unknown>,
  mostInitial: number,
  mostMaximum: number,
): [initial: number, maximum: number | undefined] {
  const { initial } = descriptor;
  if (initial === undefined) throw typeError("Property 'initial' is required");
  const size = toSize(initial, 'initial', 0, mostInitial);
  const { maximum } = descriptor;
  return [size, maximum === undefined ? undefined : toSize(maximum, 'maximum', size, mostMaximum)];
}

/** Returns the optional last argument of a function that stores a value of the given type. */
export function valueOrDefault(type: number | undefined, rest: unknown[], problem: string, end = ''): unknown {
  if (type !== valueTypes.anyfunc) return rest[0];
  if (rest.length === 0 || rest[0] === null || linkOf(rest[0])?.kind === kinds.function) return rest[0] ?? null;
  throw typeError(`${problem}function-typed object must be null (if nullable) or a Wasm function object${end}`);
}
