function errorClass(name: string): ErrorConstructor {
  // It is not a class, since the language's own error constructors can be called without new.
  function create(...args: unknown[]): Error {
    return Reflect.construct(Error, args, new.target ?? create);
  }
  const hidden = { writable: true, configurable: true };
  Object.setPrototypeOf(create, Error);
  Object.setPrototypeOf(create.prototype, Error.prototype);
  Object.defineProperties(create.prototype, { name: { value: name, ...hidden }, message: { value: '', ...hidden } });
  Object.defineProperties(create, { name: { value: name }, length: { value: 1 }, prototype: { writable: false } });
  return create as unknown as ErrorConstructor;
}

export const CompileError = errorClass('CompileError');
export const LinkError = errorClass('LinkError');
export const RuntimeError = errorClass('RuntimeError');

const classes: Record<string, ErrorConstructor> = { CompileError, LinkError, RuntimeError, RangeError, TypeError };

/** V8 starts each message with the name of the function that failed. */
let prefix = '';

/** Runs a step of the function of that name, such as 'WebAssembly.Table.get()'. */
export function within<Result>(api: string, step: () => Result): Result {
  const outer = prefix;
  prefix = api === '' ? '' : `${api}: `;
  try {
    return step();
  } finally {
    prefix = outer;
  }
}

export const createError = (name: string, message: string): Error => new classes[name](prefix + message);
