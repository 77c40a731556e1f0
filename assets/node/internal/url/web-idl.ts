import { nodeError } from '../errors.ts';

export const inspectCustom = Symbol.for('nodejs.util.inspect.custom');
export type Inspect = (value: unknown, options: object) => string;

export const wellFormed = (value: unknown): string => `${value}`.toWellFormed();

export function requireArguments(given: number, ...names: string[]): void {
  if (given >= names.length) return;
  const subject = `${names.map((name) => `"${name}"`).join(' and ')} argument${names.length > 1 ? 's' : ''}`;
  throw nodeError(TypeError, 'ERR_MISSING_ARGS', `The ${subject} must be specified`);
}

/** Gives a class the looks of a web interface: a tag, and enumerable members. */
export function exposeInterface(prototype: object, tag: string): void {
  for (const name of Object.getOwnPropertyNames(prototype)) {
    if (name !== 'constructor') Object.defineProperty(prototype, name, { enumerable: true });
  }
  Object.defineProperty(prototype, Symbol.toStringTag, { value: tag, configurable: true });
}
