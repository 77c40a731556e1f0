// How an uncaught exception is reported to the host, by the same code on both backends.

export interface Thrown {
  name: string;
  message: string;
  code: string;
  stack: string;
  /** Whether the script itself did not parse. Only the backend can tell. */
  syntax: boolean;
}

/** The host cuts text far below this. The bound only keeps a huge message from being copied whole. */
const keptAtEachEnd = 1 << 20;

function text(value: unknown): string {
  if (typeof value !== 'string') return '';
  return value.length > 2 * keptAtEachEnd ? value.slice(0, keptAtEachEnd) + value.slice(-keptAtEachEnd) : value;
}

function className(error: Error): string {
  const own = error.constructor.name;
  return error.name === 'Error' && own.endsWith('Error') ? own : text(error.name);
}

function withCauses(error: Error, inspect: (value: unknown) => string): string {
  const show = (each: unknown): string =>
    each instanceof Error ? `${className(each)}: ${text(each.message)}` : inspect(each);
  let message = text(error.message);
  // The message of an AggregateError, such as that of Promise.any, names none of its causes.
  if (error instanceof AggregateError && Array.isArray(error.errors)) {
    for (const each of error.errors.slice(0, 10)) message += `\n  [errors]: ${show(each)}`;
  }
  let cause = error.cause;
  for (let depth = 0; cause !== undefined && depth < 4; depth++) {
    message += `\n  [cause]: ${show(cause)}`;
    cause = cause instanceof Error ? cause.cause : undefined;
  }
  return message;
}

export function describeThrown(value: unknown, inspect: (value: unknown) => string, syntax = false): Thrown {
  try {
    if (value instanceof Error || Object.prototype.toString.call(value) === '[object Error]') {
      const error = value as Error & { code?: unknown };
      const message = withCauses(error, inspect);
      return { name: className(error), message, code: text(error.code), stack: text(error.stack), syntax };
    }
    return { name: '', message: text(`Uncaught ${inspect(value)}`), code: '', stack: '', syntax };
  } catch {
    return { name: '', message: 'Uncaught exception that cannot be described', code: '', stack: '', syntax };
  }
}
