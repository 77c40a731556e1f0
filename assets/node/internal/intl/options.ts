// Reads an options bag in the manner of ECMA-402, with V8's messages for errors.

export class Options {
  readonly #bag: Record<string, unknown> | undefined;
  /** The constructor or method that the script called. */
  readonly caller: string;

  /** The older services turn a primitive into an object; the newer ones are strict and reject it. */
  constructor(bag: unknown, caller: string, strict = false) {
    if (strict && bag !== undefined && Object(bag) !== bag) throw new TypeError('invalid_argument');
    if (bag === null) throw new TypeError(`${caller} called on null or undefined`);
    this.#bag = bag as Record<string, unknown> | undefined;
    this.caller = caller;
  }

  raw(name: string): unknown {
    return this.#bag?.[name];
  }

  string(name: string): string | undefined {
    const value = this.#bag?.[name];
    return value === undefined ? undefined : `${value}`;
  }

  boolean(name: string): boolean | undefined {
    const value = this.#bag?.[name];
    return value === undefined ? undefined : Boolean(value);
  }

  choice<const T extends string>(name: string, allowed: readonly T[]): T | undefined {
    const value = this.string(name);
    if (value !== undefined && !allowed.includes(value as T)) throw this.outOfRange(name, value);
    return value as T | undefined;
  }

  integer(name: string, min: number, max: number): number | undefined {
    return integerInRange(name, this.#bag?.[name], min, max);
  }

  /** An option that names a calendar, a collation or a numbering system. */
  identifier(name: string): string | undefined {
    const value = this.string(name);
    if (value !== undefined && !isIdentifier(value)) throw new RangeError(`Invalid ${name} : ${value}`);
    return value?.toLowerCase();
  }

  /** Both matchers give the same result, as in V8, but a wrong value is still an error. */
  checkMatcher(): void {
    this.choice('localeMatcher', ['lookup', 'best fit']);
  }

  outOfRange(name: string, value: string): RangeError {
    return new RangeError(`Value ${value} out of range for ${this.caller} options property ${name}`);
  }
}

export function isIdentifier(text: string): boolean {
  return /^[a-z\d]{3,8}(?:-[a-z\d]{3,8})*$/i.test(text);
}

export function integerInRange(name: string, value: unknown, min: number, max: number): number | undefined {
  if (value === undefined) return undefined;
  const number = +(value as number);
  if (!(number >= min && number <= max)) throw new RangeError(`${name} value is out of range.`);
  return Math.floor(number);
}

/** Leaves out the properties that are undefined, as resolvedOptions does. */
export function definedOnly(values: object): object {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined));
}
