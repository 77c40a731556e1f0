// This wraps the engine's own DOMException, which lacks only Node's form of the second argument: { name, cause }.

export interface DOMException extends Error {
  readonly code: number;
}

type Constructor = new (message?: string, name?: string | { name?: string; cause?: unknown }) => DOMException;

const builtIn = (globalThis as unknown as { DOMException: Constructor }).DOMException;

function construct(message?: string, options?: string | { name?: string; cause?: unknown }): DOMException {
  const hasOptions = typeof options === 'object' && options !== null;
  const error = Reflect.construct(builtIn, [message, hasOptions ? options.name : options], new.target);
  if (!hasOptions || !('cause' in options)) return error;
  return Object.defineProperty(error, 'cause', { value: options.cause, writable: true, configurable: true });
}

Object.defineProperties(construct, Object.getOwnPropertyDescriptors(builtIn));
builtIn.prototype.constructor = construct;

export const DOMException = construct as unknown as Constructor;
