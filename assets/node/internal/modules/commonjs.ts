// The CommonJS loader: the Module class, its cache and `require`. The host resolves names and compiles files.

import { invalidArgValue, nodeError } from '../errors.ts';
import { hostSync } from '../host.ts';
import { onRejection } from '../loop.ts';
import { mainScript } from '../main-script.ts';
import { type ModuleWrapper, natives } from '../natives.ts';
import { wrappedFiles, wrapperStart } from '../stack.ts';
import { validateString } from '../validators.ts';
import { findBuiltin } from './builtins.ts';

const readModule = hostSync<[file: string], string>('process.readModule');

export const dirnameOf = (file: string): string => file.slice(0, file.lastIndexOf('/')) || '/';

export function searchPaths(folder: string): string[] {
  const paths: string[] = [];
  for (let at = folder; at !== '/' && at !== '.' && at !== ''; at = dirnameOf(at)) {
    if (!at.endsWith('/node_modules')) paths.push(`${at}/node_modules`);
  }
  return [...paths, '/node_modules'];
}

type Loader = (module: Module, filename: string) => void;

let mainModule: Module | undefined;

export class Module {
  static _cache: Record<string, Module | undefined> = Object.create(null);
  static _extensions: Record<string, Loader> = Object.assign(Object.create(null), {
    '.js': loadFile,
    '.json': loadFile,
    '.node': loadFile,
  });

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
    parent?.children.push(this);
  }

  static _resolveFilename(request: string, parent?: Module | null): string {
    if (findBuiltin(request) !== undefined) return request;
    return natives.resolve(request, parent?.filename ?? mainScript.path, false);
  }

  static _load(request: string, parent?: Module | null): unknown {
    const filename = Module._resolveFilename(request, parent);
    const builtin = filename[0] === '/' ? undefined : findBuiltin(filename);
    if (builtin !== undefined) return builtin;
    const cached = Module._cache[filename];
    if (cached !== undefined) return cached.exports;

    const module = new Module(filename, parent);
    Module._cache[filename] = module;
    // This uses finally, because a catch and a rethrow would hide where an uncaught error came from.
    try {
      module.load(filename);
    } finally {
      if (!module.loaded) delete Module._cache[filename];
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
    this.filename = filename;
    this.paths = searchPaths(dirnameOf(filename));
    const ending = filename.slice(filename.lastIndexOf('.'));
    (Module._extensions[ending] ?? Module._extensions['.js'])(this, filename);
    this.loaded = true;
  }

  require(id: string): unknown {
    validateString(id, 'id');
    if (id === '') throw invalidArgValue('id', id, 'must be a non-empty string');
    return Module._load(id, this);
  }

  _compile(code: string, filename: string): void {
    this.filename ??= filename;
    const wrapper = `${wrapperStart}${code.replace(/^#!/, '//')}\n})`;
    runWrapper(this, filename, natives.evaluate(0, wrapper, filename, 0) as ModuleWrapper);
  }
}

export function requireFor(module: Module): (id: string) => unknown {
  function require(id: string): unknown {
    return module.require(id);
  }
  function resolve(request: string, options?: { paths?: string[] }): string {
    validateString(request, 'request');
    const folders = options?.paths ?? [];
    for (const [i, folder] of folders.entries()) {
      try {
        return Module._resolveFilename(request, { filename: `${folder}/index.js` } as Module);
      } catch (error) {
        if (i === folders.length - 1) throw error;
      }
    }
    return Module._resolveFilename(request, module);
  }
  resolve.paths = (request: string): string[] | null => (findBuiltin(request) === undefined ? module.paths : null);
  require.resolve = resolve;
  require.main = mainModule;
  require.extensions = Module._extensions;
  require.cache = Module._cache;
  return require;
}

export function moduleAt(filename: string): Module {
  return Object.assign(new Module(filename, null), { filename, paths: searchPaths(dirnameOf(filename)) });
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
  if (loaded === 'json') module.exports = parseJSONFile(filename);
  else if (loaded === 'module') module.exports = requireModule(filename);
  else runWrapper(module, filename, loaded);
}

function parseJSONFile(filename: string): unknown {
  const text = readModule(filename);
  try {
    return JSON.parse(text);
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
