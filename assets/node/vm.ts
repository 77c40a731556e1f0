import { invalidArgType } from './internal/errors.ts';
import { mendRealm, type Realm } from './internal/language/built-ins.ts';
import { natives } from './internal/natives.ts';
import { installStackTraces } from './internal/stack.ts';
import { unsupported, unsupportedFunction } from './internal/unsupported.ts';
import { validateInteger, validateObject, validateString } from './internal/validators.ts';

type Bag = Record<PropertyKey, unknown>;

interface RunOptions {
  filename?: string;
  lineOffset?: number;
  timeout?: number;
}

interface ContextOptions {
  codeGeneration?: { strings?: boolean };
  microtaskMode?: string;
}

/** A realm, whose globals are kept in step with the object that the script holds. */
class Context {
  readonly realm: number;
  readonly global: Bag;
  #sandbox: Bag;
  #builtIn: Map<PropertyKey, unknown>;
  #forwarded = new Set<PropertyKey>();

  constructor(given: Bag | undefined) {
    [this.realm, this.global] = natives.newRealm();
    installStackTraces(this.global);
    for (const name of ['InternalError', 'queueMicrotask', 'performance', 'atob', 'btoa', 'DOMException']) {
      delete this.global[name];
    }
    // V8 gives each context a console that speaks only to a debugger.
    const silent = ['log', 'info', 'warn', 'error', 'debug', 'dir', 'table', 'trace'].map((name) => [name, () => {}]);
    const shared = {
      console: Object.fromEntries(silent),
      Intl: (globalThis as Bag).Intl,
      WebAssembly: (globalThis as Bag).WebAssembly,
    };
    for (const [name, value] of Object.entries(shared)) {
      Object.defineProperty(this.global, name, { value, writable: true, configurable: true });
    }
    this.#shareLocaleMethods();
    mendRealm(this.global as unknown as Realm);
    // This serves what the sandbox inherits, or gains between runs.
    if (given !== undefined) Object.setPrototypeOf(this.global, given);
    this.#sandbox = given ?? this.global;
    this.#builtIn = new Map(Reflect.ownKeys(this.global).map((key) => [key, this.global[key]]));
  }

  #shareLocaleMethods(): void {
    for (const name of ['Number', 'BigInt', 'Date', 'String', 'Array']) {
      const [ours, theirs] = [globalThis as Bag, this.global].map(
        (global) => (global[name] as { prototype: Bag }).prototype,
      );
      for (const key of Object.getOwnPropertyNames(ours)) {
        if (/^toLocale|^localeCompare$/.test(key)) theirs[key] = ours[key];
      }
    }
  }

  run(code: string, filename: string, timeout: number): unknown {
    if (this.#sandbox === this.global) return natives.evaluate(this.realm, code, filename, timeout);
    this.#shareInward();
    try {
      const result = natives.evaluate(this.realm, code, filename, timeout) as Promise<unknown>;
      const goesOn = natives.classOf(result) === 'Promise' && natives.promiseDetails(result)[0] === 0;
      return goesOn ? result.finally(() => this.#shareOutward()) : result;
    } finally {
      this.#shareOutward();
    }
  }

  #shareInward(): void {
    const sandbox = this.#sandbox;
    for (const key of this.#forwarded) {
      if (!(key in sandbox) && Reflect.deleteProperty(this.global, key)) this.#forwarded.delete(key);
    }
    for (const key of Reflect.ownKeys(sandbox)) {
      const get = (): unknown => sandbox[key];
      const set = (value: unknown): boolean => Reflect.set(sandbox, key, value);
      const readOnly = Object.getOwnPropertyDescriptor(sandbox, key)?.writable === false;
      const enumerable = Object.prototype.propertyIsEnumerable.call(sandbox, key);
      // What the context declared with var or function cannot become an accessor, so it is copied.
      if (
        Reflect.defineProperty(this.global, key, {
          get,
          set: readOnly ? undefined : set,
          enumerable,
          configurable: true,
        })
      )
        this.#forwarded.add(key);
      else Reflect.set(this.global, key, sandbox[key]);
    }
  }

  #shareOutward(): void {
    for (const key of this.#forwarded) {
      if (!Object.hasOwn(this.global, key)) Reflect.deleteProperty(this.#sandbox, key);
    }
    for (const key of Reflect.ownKeys(this.global)) {
      const descriptor = Object.getOwnPropertyDescriptor(this.global, key) as PropertyDescriptor;
      const untouched = this.#builtIn.has(key) && Object.is(this.#builtIn.get(key), descriptor.value);
      const unassigned = descriptor.value === undefined && !(key in this.#sandbox);
      if ('value' in descriptor && !untouched && !unassigned) Reflect.set(this.#sandbox, key, descriptor.value);
    }
  }
}

const contexts = new WeakMap<object, Context>();
const constants = Object.freeze({
  USE_MAIN_CONTEXT_DEFAULT_LOADER: Symbol('vm_dynamic_import_main_context_default'),
  DONT_CONTEXTIFY: Symbol('vm_context_no_contextify'),
});

function createContext(sandbox: object | symbol = {}, options: ContextOptions = {}): object {
  if (options.codeGeneration?.strings === false) unsupported('the option codeGeneration of vm.createContext');
  if (options.microtaskMode !== undefined) unsupported('the option microtaskMode of vm.createContext');
  if (natives.classOf(sandbox) === 'Proxy') unsupported('a proxy as the sandbox of vm.createContext');
  if (sandbox === constants.DONT_CONTEXTIFY) {
    const context = new Context(undefined);
    contexts.set(context.global, context);
    return context.global;
  }
  if (!isContext(sandbox)) contexts.set(sandbox as object, new Context(sandbox as Bag));
  return sandbox as object;
}

function isContext(sandbox: unknown): boolean {
  if (typeof sandbox !== 'object' || sandbox === null) throw invalidArgType('object', 'of type object', sandbox);
  return contexts.has(sandbox);
}

function contextOf(sandbox: object): Context {
  validateObject(sandbox, 'contextifiedObject');
  const context = contexts.get(sandbox);
  if (context === undefined) throw invalidArgType('contextifiedObject', 'an vm.Context', sandbox);
  return context;
}

function timeoutOf(options: RunOptions | string | undefined): number {
  const timeout = typeof options === 'object' ? options.timeout : undefined;
  if (timeout !== undefined) validateInteger(timeout, 'options.timeout', 1, 2 ** 32 - 1);
  return timeout ?? 0;
}

class Script {
  sourceURL: undefined;
  sourceMapURL: undefined;
  #code: string;
  #filename: string;

  constructor(code: string, options: RunOptions | string = {}) {
    const lineOffset = typeof options === 'string' ? 0 : (options.lineOffset ?? 0);
    this.#code = `${'\n'.repeat(Math.max(0, lineOffset))}${code}`;
    this.#filename = typeof options === 'string' ? options : (options.filename ?? 'evalmachine.<anonymous>');
    natives.evaluate(0, this.#code, this.#filename, -1);
  }

  runInThisContext(options?: RunOptions | string): unknown {
    return natives.evaluate(0, this.#code, this.#filename, timeoutOf(options));
  }

  runInContext(sandbox: object, options?: RunOptions | string): unknown {
    return contextOf(sandbox).run(this.#code, this.#filename, timeoutOf(options));
  }

  runInNewContext(sandbox?: object, options?: (RunOptions & { contextCodeGeneration?: object }) | string): unknown {
    const codeGeneration = typeof options === 'object' ? options.contextCodeGeneration : undefined;
    return this.runInContext(createContext(sandbox, { codeGeneration }), options);
  }

  createCachedData(): never {
    return unsupported('vm.Script.createCachedData');
  }
}

interface FunctionOptions {
  filename?: string;
  parsingContext?: object;
  contextExtensions?: object[];
}

function compileFunction(code: string, parameters: string[] = [], options: FunctionOptions = {}): unknown {
  validateString(code, 'code');
  const { filename = '', parsingContext, contextExtensions = [] } = options;
  const scopes = contextExtensions.map((_, i) => `with (this[${i}]) `).join('');
  const script = new Script(
    `(function () { ${scopes}return function (${parameters.join(', ')}) {\n${code}\n} })`,
    filename,
  );
  const make = parsingContext === undefined ? script.runInThisContext() : script.runInContext(parsingContext);
  return (make as () => unknown).call(contextExtensions);
}

export default {
  Script,
  createContext,
  createScript: (code: string, options?: RunOptions) => new Script(code, options),
  runInContext: (code: string, sandbox: object, options?: RunOptions) =>
    new Script(code, options).runInContext(sandbox, options),
  runInNewContext: (code: string, sandbox?: object, options?: RunOptions) =>
    new Script(code, options).runInNewContext(sandbox, options),
  runInThisContext: (code: string, options?: RunOptions) => new Script(code, options).runInThisContext(options),
  isContext,
  compileFunction,
  measureMemory: unsupportedFunction('vm.measureMemory'),
  constants,
};
