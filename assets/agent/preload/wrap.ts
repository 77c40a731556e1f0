export type Call = (...args: unknown[]) => unknown;

/**
 * Puts a handler in front of a function. A proxy keeps the function's name, length and properties,
 * so that it prints and promisifies as before.
 */
export function wrap(
  owner: object,
  name: string,
  handle: (original: Call, self: unknown, args: unknown[]) => unknown,
): void {
  const members = owner as Record<string, Call | undefined>;
  const original = members[name];
  if (typeof original === 'function') members[name] = new Proxy(original, { apply: handle });
}

/** The frames of the current stack, innermost first. */
export function callSites(most: number): NodeJS.CallSite[] {
  const { stackTraceLimit, prepareStackTrace } = Error;
  Object.assign(Error, { stackTraceLimit: most, prepareStackTrace: (_: Error, sites: NodeJS.CallSite[]) => sites });
  const sites = new Error().stack as unknown as NodeJS.CallSite[];
  Object.assign(Error, { stackTraceLimit, prepareStackTrace });
  return sites;
}
