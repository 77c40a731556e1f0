// A module holds a JavaScript value as a number, its handle. Handle 0 is null.

const values = new Map<number, unknown>();
const handles = new Map<unknown, number>();
/** A Map cannot tell this key from 0. */
const negativeZero = Symbol('-0');
const keyOf = (value: unknown): unknown => (Object.is(value, -0) ? negativeZero : value);
let lastHandle = 0;

export function toExtern(value: unknown): number {
  let handle = handles.get(keyOf(value));
  if (handle === undefined) {
    do lastHandle = (lastHandle % 0x7fffffff) + 1;
    while (values.has(lastHandle));
    handle = lastHandle;
    values.set(handle, value);
    handles.set(keyOf(value), handle);
  }
  return handle;
}

export const fromExtern = (handle: number): unknown => values.get(handle);

export function keepOnlyExterns(live: number[]): void {
  const kept = new Set(live);
  for (const [handle, value] of values) {
    if (kept.has(handle)) continue;
    values.delete(handle);
    handles.delete(keyOf(value));
  }
}
