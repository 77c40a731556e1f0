// Starts the code that the program node was given: a file, or a text. Each function returns the promise of an
// ES module's evaluation, and nothing for CommonJS, which has run by then.

import console from '../../console.ts';
import process from '../../process.ts';
import { defineGlobals } from '../define.ts';
import { nodeError } from '../errors.ts';
import { hostSync } from '../host.ts';
import { mainScript } from '../main-script.ts';
import { builtinNames, findBuiltin } from '../modules/builtins.ts';
import { isUnhooked, loaderFor, type Module, moduleAt, requireFor, runMain } from '../modules/commonjs.ts';
import { natives } from '../natives.ts';
import { resolve } from '../path/posix.ts';

/** Tells the host of the main file, and returns whether that is a job's script. */
const enter = hostSync<[file: string], boolean>('process.enter');
const stripTypes = hostSync<[name: string, text: string], string>('process.stripTypes');

type Evaluation = Promise<void> | undefined;

function findEntry(name: string): string {
  const file = resolve(name);
  try {
    return natives.resolve(file, file, false);
  } catch (error) {
    if ((error as { code?: string }).code !== 'MODULE_NOT_FOUND') throw error;
    throw Object.assign(new Error(`Cannot find module '${file}'`), { code: 'MODULE_NOT_FOUND', requireStack: [] });
  }
}

export function runFile(name: string): Evaluation {
  const file = findEntry(name);
  const announce = (main: Module): void => {
    process.mainModule = main;
  };
  mainScript.path = file;
  // A job's script has been prepared to hand over its value, and may use require even as an ES module.
  const isJobScript = enter(file);
  if (isJobScript) defineGlobals({ __jsandboxReturn() {} });
  const loader = loaderFor(file);
  const loaded = isUnhooked(loader) || file.endsWith('.mjs') ? natives.loadCommonJS(file) : undefined;
  if (loaded === 'module') {
    if (isJobScript) defineGlobals({ require: requireFor(moduleAt(file)) });
    return natives.importNow(file);
  }
  runMain(file, typeof loaded === 'function' ? loaded : (_, __, main) => loader(main as Module, file), announce);
  return undefined;
}

/** Code from the command line can name Node's modules without requiring them. */
function exposeBuiltins(): void {
  for (const name of builtinNames().filter((name) => /^[a-z][a-z\d_]*$/.test(name) && !(name in globalThis))) {
    defineGlobals({ [name]: findBuiltin(name) });
  }
}

function syntaxErrorIn(code: string, name: string): unknown {
  try {
    natives.evaluate(0, code, name, -1);
    return undefined;
  } catch (error) {
    return error;
  }
}

function withoutTypes(code: string, name: string): string {
  try {
    return stripTypes(`${name}.ts`, code);
  } catch {
    return code; // Running it as it is gives the syntax error.
  }
}

export interface TextOptions {
  /** It is "[eval]", "[stdin]" or "[worker eval]". */
  name: string;
  inputType?: string;
  print?: boolean;
}

export function runText(given: string, { name, inputType, print }: TextOptions): Evaluation {
  const mayHaveTypes = inputType === undefined ? syntaxErrorIn(given, name) !== undefined : /script$/.test(inputType);
  const code = mayHaveTypes ? withoutTypes(given, name) : given;
  const isModule =
    inputType?.startsWith('module') ??
    (mayHaveTypes && /\b(import|export|await)\b/.test(code) && syntaxErrorIn(code, name) !== undefined);
  mainScript.path = resolve(isModule ? '[eval1]' : name);
  if (name === '[eval]') exposeBuiltins();
  if (isModule) {
    if (print) throw nodeError(Error, 'ERR_EVAL_ESM_CANNOT_PRINT', '--print cannot be used with ESM input');
    return natives.evaluateModule(mainScript.path, code);
  }
  const module = Object.assign(moduleAt(mainScript.path), { id: name });
  const { exports } = module;
  defineGlobals({ module, exports, require: requireFor(module), __filename: name, __dirname: '.' }, true);
  const result = natives.evaluate(0, code, name, 0);
  if (print) process.once('exit', () => console.log(result));
  return undefined;
}

/** Serves --check. It throws the file's syntax error, if it has one. */
export function checkFile(name: string): void {
  const file = findEntry(name);
  if (natives.loadCommonJS(file) === 'module') natives.checkModule(file);
}
