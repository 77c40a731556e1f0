/** Returns a value that the data must have, so that a gap in a new release of it stops the generator. */
export function required<T>(value: T | undefined, what: string): T {
  if (value === undefined) throw new Error(`${what} is missing`);
  return value;
}
