// The CommonJS loader: the Module class, its cache and `require`. The host resolves names and compiles files.
// Packages replace the members that start with an underscore, so each step goes through them.

import files from '../../fs.ts';
import { invalidArgValue, nodeError } from '../errors.ts';
import { hostSync } from '../host.ts';
import { onRejection } from '../loop.ts';
import { type ModuleWrapper, natives } from '../natives.ts';
import { wrappedFiles, wrapperStart } from '../stack.ts';
import { unsupported } from '../unsupported.ts';
import { validateString } from '../validators.ts';
import { findBuiltin } from './builtins.ts';
import { type Asker, dirnameOf, findFile, globalFolders, isRelative, lookupPaths, nodeModulePaths } from './search.ts';

const readModule = hostSync<[file: string], string>('process.readModule');

type Loader = (module: Module, filename: string) => void;
type ResolveOptions = { paths?: string[] };

let mainModule: Module | undefined;

const usualWrapper = [`${wrapperStart} `, '\n});'];
const usualWrap = (code: string): string => Module.wrapper[0] + code + Module.wrapper[1];
const wrapsAsUsual = (): boolean =>
  Module.wrap === usualWrap && Module.wrapper[0] === usualWrapper[0] && Module.wrapper[1] === usualWrapper[1];

export class Module {
  static _cache: Record<string, Module | undefined> = Object.create(null);
  static _extensions: Record<string, Loader> = Object.assign(Object.create(null), {
    '.js': loadScript,
    '.json': loadJSON,
    '.node': loadFile,
  });
  static _nodeModulePaths = nodeModulePaths;
  static _findPath = findPath;
  declare static wrapper: string[];
  declare static wrap: (code: string) => string;

  id: string;
  path: string;
  exports: unknown = {};
  filename: string | null = null;
  loaded = false;
  children: Module[] = [];
  paths: string[] = [];
  #parent: Module | null | undefined;

  constructor(id = '', parent?: Module | null) {
    this.id = id;
    this.path = id.includes('/') ? dirnameOf(id) : '.';
    this.#parent = parent;
    parent?.children?.push(this);
  }

  static _resolveLookupPaths(request: string, parent?: Asker | null): string[] | null {
    return findBuiltin(request) === undefined ? lookupPaths(request, parent) : null;
  }

  static _resolveFilename(request: string, parent?: Asker | null, isMain?: boolean, options?: ResolveOptions): string {
    if (findBuiltin(request) !== undefined) return request;
    const folders = foldersFor(request, parent, options?.paths);
    const found =
      Module._findPath !== findPath && Module._findPath(request, folders ?? lookupPaths(request, parent), isMain);
    return found || findFile(request, parent, Object.keys(Module._extensions), folders);
  }

  static _load(request: string, parent?: Module | null, isMain = false): unknown {
    const filename = Module._resolveFilename(request, parent, isMain, undefined);
    const builtin = filename[0] === '/' ? undefined : findBuiltin(filename);
    const cached = Module._cache[filename];
    // Tests put a stand-in for a built-in module into the cache. The prefix "node:" passes it by.
    if (builtin !== undefined) return cached === undefined || filename.startsWith('node:') ? builtin : cached.exports;
    const siblings = parent?.children ?? [];
    if (cached !== undefined) {
      if (!siblings.includes(cached)) siblings.push(cached);
      return cached.exports;
    }

    const module = new Module(filename, parent);
    Module._cache[filename] = module;
    // This uses finally, because a catch and a rethrow would hide where an uncaught error came from.
    try {
      module.load(filename);
    } finally {
      if (!module.loaded) {
        delete Module._cache[filename];
        if (siblings.includes(module)) siblings.splice(siblings.indexOf(module), 1);
      }
    }
    return module.exports;
  }

  get parent(): Module | null | undefined {
    return this.#parent;
  }

  set parent(parent: Module | null | undefined) {
    this.#parent = parent;
  }

  load(filename: string): void {
    place(this, filename);
    loaderFor(filename)(this, filename);
    this.loaded = true;
  }

  require(id: string): unknown {
    validateString(id, 'id');
    if (id === '') throw invalidArgValue('id', id, 'must be a non-empty string');
    return Module._load(id, this, false);
  }

  _compile(code: string, filename: string): void {
    this.filename ??= filename;
    if (wrapsAsUsual() && beingLoaded?.filename === filename && beingLoaded.text === code) loadFile(this, filename);
    else runWrapper(this, filename, compileText(code.replace(/^#!/, '//'), filename));
  }
}

Object.defineProperties(Module, {
  wrapper: { value: [...usualWrapper], writable: true },
  wrap: { value: usualWrap, writable: true },
});

const { _compile: usualCompile } = Module.prototype;
const fs = files as unknown as { readFileSync(file: string, as: 'utf8'): string; existsSync(file: string): boolean };
const { existsSync, readFileSync } = fs;

/** The lists of folders that are as the host would search them, with their lengths. */
const usualPaths = new WeakMap<string[], number>();

function place(module: Module, filename: string): Module {
  module.filename = filename;
  module.paths = Module._nodeModulePaths(dirnameOf(filename));
  if (Module._nodeModulePaths === nodeModulePaths) usualPaths.set(module.paths, module.paths.length);
  return module;
}

export const moduleAt = (filename: string): Module => place(new Module(filename, null), filename);

/** Returns the folders to search, unless they are the usual ones. */
function foldersFor(request: string, parent: Asker | null | undefined, given?: string[]): string[] | undefined {
  if (given !== undefined) {
    if (!Array.isArray(given)) throw invalidArgValue('options.paths', given);
    if (isRelative(request)) return given;
    return given.flatMap((folder) => lookupPaths(request, { paths: Module._nodeModulePaths(folder) }));
  }
  const paths = parent?.paths;
  const isUsual = !paths || (globalFolders.length === 0 && usualPaths.get(paths) === paths.length);
  return isUsual || request[0] === '/' || isRelative(request) ? undefined : lookupPaths(request, parent);
}

function findPath(request: string, folders?: string[], _isMain?: boolean): string | false {
  if (findBuiltin(request) !== undefined) return false;
  try {
    return findFile(request, undefined, Object.keys(Module._extensions), folders ?? []);
  } catch (error) {
    if ((error as { code?: string }).code !== 'MODULE_NOT_FOUND') throw error;
    return false;
  }
}

export function requireFor(module: Module): (id: string) => unknown {
  function require(id: string): unknown {
    return module.require(id);
  }
  function resolve(request: string, options?: ResolveOptions): string {
    validateString(request, 'request');
    return Module._resolveFilename(request, module, false, options);
  }
  resolve.paths = (request: string): string[] | null => Module._resolveLookupPaths(request, module);
  require.resolve = resolve;
  require.main = mainModule;
  require.extensions = Module._extensions;
  require.cache = Module._cache;
  return require;
}

/** The longest ending that has a loader wins, so ".test.js" comes before ".js". */
export function loaderFor(filename: string): Loader {
  const name = filename.slice(filename.lastIndexOf('/') + 1);
  for (let dot = name.indexOf('.', 1); dot > 0; dot = name.indexOf('.', dot + 1)) {
    const loader = Module._extensions[name.slice(dot)];
    if (loader) return loader;
  }
  return Module._extensions['.js'];
}

/** Whether the host may compile a file by itself, since nothing waits to see or change its text. */
export const isUnhooked = (loader: Loader, module = Module.prototype): boolean =>
  loader === loadScript && module._compile === usualCompile && wrapsAsUsual() && fs.readFileSync === readFileSync;

/** The file whose text a hook was last given. If that comes back unchanged, the host's compiled code serves. */
let beingLoaded: { filename: string; text: string } | undefined;

function loadScript(module: Module, filename: string): void {
  if (isUnhooked(loadScript, module)) {
    loadFile(module, filename);
    return;
  }
  const text = fs.readFileSync(filename, 'utf8');
  const isReal = fs.readFileSync === readFileSync || (existsSync(filename) && readFileSync(filename, 'utf8') === text);
  beingLoaded = isReal ? { filename, text } : undefined;
  module._compile(text, filename);
  beingLoaded = undefined;
}

function compileText(code: string, filename: string): ModuleWrapper {
  const wrapped = wrapsAsUsual() ? `${wrapperStart}${code}\n})` : Module.wrap(code);
  try {
    return natives.evaluate(0, wrapped, filename, 0) as ModuleWrapper;
  } catch (error) {
    // Node would go on to try the text as an ES module.
    if (/^(?:import|export)[\s{*]/m.test(code)) unsupported('an ES module that a hook of require has changed');
    throw error;
  }
}

function runWrapper(module: Module, filename: string, wrapper: ModuleWrapper): void {
  wrappedFiles.add(filename);
  wrapper.call(module.exports, module.exports, requireFor(module), module, filename, dirnameOf(filename));
}

export function runMain(filename: string, wrapper: ModuleWrapper, announce: (main: Module) => void): void {
  mainModule = Object.assign(moduleAt(filename), { id: '.' });
  Module._cache[filename] = mainModule;
  announce(mainModule);
  runWrapper(mainModule, filename, wrapper);
  mainModule.loaded = true;
}

function loadFile(module: Module, filename: string): void {
  const loaded = natives.loadCommonJS(filename);
  if (loaded === 'json') loadJSON(module, filename);
  else if (loaded === 'module') module.exports = requireModule(filename);
  else runWrapper(module, filename, loaded);
}

function loadJSON(module: Module, filename: string): void {
  const text = readModule(filename);
  try {
    module.exports = JSON.parse(text);
  } catch (error) {
    (error as Error).message = `${filename}: ${(error as Error).message}`;
    throw error;
  }
}

type Namespace = Record<string, unknown>;

let delivered: Namespace | undefined;

export function deliver(namespace: Namespace): void {
  delivered = namespace;
}

/** Requires an ES module, as Node does where it has no top-level await. */
function requireModule(filename: string): unknown {
  const evaluation = natives.importNow(filename);
  const [state, result] = natives.promiseDetails(evaluation);
  if (state === 2) {
    onRejection(evaluation, result, true);
    throw result;
  }
  if (state === 0) {
    const message =
      'require() cannot be used on an ESM graph with top-level await. Use import() instead. ' +
      'To see where the top-level await comes from, use --experimental-print-required-tla.';
    throw nodeError(Error, 'ERR_REQUIRE_ASYNC_MODULE', message);
  }
  const namespace = delivered as Namespace;
  if ('module.exports' in namespace) return namespace['module.exports'];
  if (!('default' in namespace) || '__esModule' in namespace) return namespace;
  // Compiled code looks for __esModule before it trusts a default export.
  natives.importNow(filename, true);
  return delivered;
}
