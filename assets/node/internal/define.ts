/** Adds globals as Node does: writable, configurable and, unless asked, not enumerable. */
export function defineGlobals(values: Record<string, unknown>, enumerable = false): void {
  for (const [name, value] of Object.entries(values)) {
    Object.defineProperty(globalThis, name, { value, enumerable, writable: true, configurable: true });
  }
}
