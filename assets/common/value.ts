// What becomes of the value that a script returns. The host gets it as JSON. In code mode it is
// printed too: as JSON if that loses nothing, and otherwise as Node would show it.

import type { Backend } from './backend.ts';

/** Takes images and other files out of a value, and sends them to the client another way. */
export interface Attacher {
  accepts(value: object): boolean;
  /** Returns the text that stands in the object's place. */
  attach(value: object): string | Promise<string>;
}

interface Survey {
  /** Absent if the value has a cycle, or is nothing that JSON can hold. */
  json?: string;
  /** Whether the JSON says all that there is to see. */
  isPlain: boolean;
  /** Whether the value holds promises or attachments. */
  isUnsettled: boolean;
}

function isTimer(value: unknown): boolean {
  const name = (value as { constructor?: { name?: unknown } } | null)?.constructor?.name;
  return (name === 'Timeout' || name === 'Immediate') && 'hasRef' in (value as object);
}

/** The nearest that JSON comes to an object which it would write as {}. */
function approximate(value: object): unknown {
  if (value instanceof Set) return [...value];
  if (value instanceof Error) return Object.assign({ name: value.name, message: value.message }, value);
  if (!(value instanceof Map)) return value;
  return [...value.keys()].every((key) => typeof key === 'string') ? Object.fromEntries(value) : [...value];
}

function survey(root: unknown, attacher: Attacher | undefined): Survey {
  const found: Survey = { isPlain: true, isUnsettled: false };
  // JSON.stringify finds a cycle only if it meets the same object again.
  const approximations = new Map<object, unknown>();
  function replace(this: Record<string, unknown>, key: string, value: unknown): unknown {
    if (typeof value === 'string' || typeof value === 'boolean' || Number.isFinite(value)) return value;
    const original = this[key]; // as it was before any toJSON
    if (typeof original === 'object' && original !== null) {
      if (original instanceof Promise || attacher?.accepts(original)) {
        found.isUnsettled = true;
        return null;
      }
      const isData = Array.isArray(value) || Object.prototype.toString.call(value) === '[object Object]';
      found.isPlain &&= isData && !ArrayBuffer.isView(original);
      if (isData || typeof value !== 'object' || value === null) return value;
      if (!approximations.has(value)) approximations.set(value, approximate(value));
      return approximations.get(value);
    }
    found.isPlain &&= value === null || (value === undefined && !Array.isArray(this));
    return typeof original === 'bigint' ? original.toString() : value;
  }
  try {
    found.json = JSON.stringify(root, replace);
  } catch {
    found.isPlain = false;
  }
  return found;
}

/** Copies arrays, plain objects, Maps and Sets, with their promises awaited and their attachments sent. */
async function settle(pending: unknown, attacher: Attacher | undefined, seen: Map<object, unknown>): Promise<unknown> {
  const value: unknown = pending instanceof Promise ? await pending : pending;
  if (typeof value !== 'object' || value === null) return value;
  if (seen.has(value)) return seen.get(value);
  const remember = <T>(copy: T): T => {
    seen.set(value, copy);
    return copy;
  };
  if (attacher?.accepts(value)) return remember(await attacher.attach(value));
  if (value instanceof Map) {
    const copy = remember(new Map<unknown, unknown>());
    for (const [key, member] of value) copy.set(key, await settle(member, attacher, seen));
    return copy;
  }
  if (value instanceof Set) {
    const copy = remember(new Set<unknown>());
    for (const member of value) copy.add(await settle(member, attacher, seen));
    return copy;
  }
  if (!Array.isArray(value) && ![Object.prototype, null].includes(Object.getPrototypeOf(value))) return value;
  const copy = remember(Array.isArray(value) ? [...value] : { ...value }) as Record<string, unknown>;
  for (const key of Object.keys(copy)) {
    if (typeof copy[key] === 'object') copy[key] = await settle(copy[key], attacher, seen);
  }
  return copy;
}

/** Prints a value as console.log would. */
export function show(value: unknown, backend: Backend): void {
  if (value === undefined || isTimer(value)) return;
  backend.print(`${typeof value === 'string' ? value : backend.inspect(value)}\n`);
}

/** Node's limits on depth and length suit a terminal. Here the limit on output does their job. */
const inFull = { depth: 100, maxArrayLength: null, maxStringLength: null };

export async function deliver(
  returned: unknown,
  print: boolean,
  backend: Backend,
  attacher: Attacher | undefined,
): Promise<void> {
  if (returned === undefined || isTimer(returned)) return;
  let value: unknown = returned;
  let found = survey(value, attacher);
  if (found.isUnsettled) {
    value = await settle(value, attacher, new Map());
    found = survey(value, undefined);
  }
  backend.sendValue(found.json ?? JSON.stringify(backend.inspect(value)));
  if (!print) return;
  if (typeof value === 'string') backend.print(`${value}\n`);
  else backend.print(`${found.isPlain ? JSON.stringify(value, null, 2) : backend.inspect(value, inFull)}\n`);
}
