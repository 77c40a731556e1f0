// Carries a thrown value to another thread or process. A clone alone would lose an error's name and its properties.

import { inspect } from '../inspect/inspect.ts';
import { natives } from '../natives.ts';
import { structuredClone } from '../web/clone.ts';

export interface Packed {
  value?: unknown;
  error?: {
    base: string;
    className: string;
    /** Each has its name, whether it is enumerable, and its value. */
    properties: [string, boolean, Packed][];
  };
}

const errorClasses = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const deepest = 8;

export function packThrown(value: unknown, depth = 0): Packed {
  if (depth < deepest && (value instanceof Error || natives.classOf(value) === 'Error')) {
    const error = value as Error & Record<string, unknown>;
    const names = new Set(['name', 'message', 'stack', ...Object.getOwnPropertyNames(error)]);
    const properties = Array.from(names, (name): [string, boolean, Packed] => [
      name,
      Object.prototype.propertyIsEnumerable.call(error, name),
      packThrown(error[name], depth + 1),
    ]);
    const base = (errorClasses.find((type) => error instanceof type) ?? Error).name;
    return { error: { base, className: `${error.constructor?.name}`, properties } };
  }
  try {
    return { value: structuredClone(value) };
  } catch {
    return { value: inspect(value) };
  }
}

export function unpackThrown({ value, error }: Packed): unknown {
  if (error === undefined) return value;
  const Base = errorClasses.find((type) => type.name === error.base) ?? Error;
  const Class = error.className === Base.name ? Base : { [error.className]: class extends Base {} }[error.className];
  const made = new Class();
  for (const [name, enumerable, packed] of error.properties) {
    const value = unpackThrown(packed);
    if (name === 'name' && !enumerable && value === made.name) continue;
    Object.defineProperty(made, name, { value, enumerable, writable: true, configurable: true });
  }
  return made;
}
