import { invalidArgType } from './internal/errors.ts';
import { natives } from './internal/natives.ts';
import { unsupported, unsupportedFunction } from './internal/unsupported.ts';
import { validateInteger, validateObject, validateString } from './internal/validators.ts';
import { type CodeGeneration, createRealm } from './internal/vm/realm.ts';

interface RunOptions {
  filename?: string;
  lineOffset?: number;
  timeout?: number;
}

interface ContextOptions {
  codeGeneration?: CodeGeneration;
  microtaskMode?: string;
}

/** The number of each context's realm, by its sandbox. */
const realms = new WeakMap<object, number>();
const constants = Object.freeze({
  USE_MAIN_CONTEXT_DEFAULT_LOADER: Symbol('vm_dynamic_import_main_context_default'),
  DONT_CONTEXTIFY: Symbol('vm_context_no_contextify'),
});

function createContext(sandbox: object | symbol = {}, options: ContextOptions = {}): object {
  if (options.microtaskMode !== undefined) unsupported('the option microtaskMode of vm.createContext');
  if (natives.classOf(sandbox) === 'Proxy') unsupported('a proxy as the sandbox of vm.createContext');
  if (sandbox === constants.DONT_CONTEXTIFY) {
    const [realm, global] = createRealm(undefined, options.codeGeneration);
    realms.set(global, realm);
    return global;
  }
  if (!isContext(sandbox)) realms.set(sandbox as object, createRealm(sandbox as object, options.codeGeneration)[0]);
  return sandbox as object;
}

function isContext(sandbox: unknown): boolean {
  if (typeof sandbox !== 'object' || sandbox === null) throw invalidArgType('object', 'of type object', sandbox);
  return realms.has(sandbox);
}

function realmOf(sandbox: object): number {
  validateObject(sandbox, 'contextifiedObject');
  const realm = realms.get(sandbox);
  if (realm === undefined) throw invalidArgType('contextifiedObject', 'an vm.Context', sandbox);
  return realm;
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
    return natives.evaluate(realmOf(sandbox), this.#code, this.#filename, timeoutOf(options));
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
  lineOffset?: number;
  parsingContext?: object;
  contextExtensions?: object[];
}

function compileFunction(code: string, parameters: string[] = [], options: FunctionOptions = {}): unknown {
  validateString(code, 'code');
  const { filename = '', lineOffset, parsingContext, contextExtensions = [] } = options;
  const scopes = contextExtensions.map((_, i) => `with (this[${i}]) `).join('');
  // The code starts on the first line, since test runners report its lines.
  const text = `(function () { ${scopes}return function (${parameters.join(', ')}) {${code}\n} })`;
  const script = new Script(text, { filename, lineOffset });
  const factory = parsingContext === undefined ? script.runInThisContext() : script.runInContext(parsingContext);
  return (factory as () => unknown).call(contextExtensions);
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
