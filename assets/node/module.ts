import { invalidArgValue } from './internal/errors.ts';
import { builtinNames, findBuiltin, lateBuiltin } from './internal/modules/builtins.ts';
import { Module, moduleAt, requireFor } from './internal/modules/commonjs.ts';
import { syncBuiltinESMExports } from './internal/modules/interop.ts';
import { globalFolders, readNodePath } from './internal/modules/search.ts';
import { findSourceMap, getSourceMapsSupport, setSourceMapsSupport } from './internal/modules/source-maps.ts';
import { resolve } from './internal/path/posix.ts';
import { unsupportedFunctions } from './internal/unsupported.ts';

function createRequire(from: unknown): (id: string) => unknown {
  const isURL = typeof from === 'string' ? from.startsWith('file:') : typeof from === 'object' && from !== null;
  const filename = isURL ? lateBuiltin<{ fileURLToPath(url: unknown): string }>('url').fileURLToPath(from) : from;
  if (typeof filename !== 'string' || filename[0] !== '/') {
    throw invalidArgValue('filename', from, 'must be a file URL object, file URL string, or absolute path string');
  }
  return requireFor(moduleAt(filename.endsWith('/') ? `${filename}noop.js` : filename));
}

function preloadModules(requests?: string[]): void {
  for (const request of requests ?? []) moduleAt(resolve('[preload]')).require(request);
}

const compileCacheStatus = { FAILED: 0, ENABLED: 1, ALREADY_ENABLED: 2, DISABLED: 3 };

Object.defineProperties(Module, {
  // The names are not known yet as this loads. Jest assigns to the property, in a subclass.
  builtinModules: {
    get: builtinNames,
    set(value: unknown) {
      Object.defineProperty(this, 'builtinModules', { value, writable: true, enumerable: true, configurable: true });
    },
    enumerable: true,
    configurable: true,
  },
});

export default Object.assign(Module, {
  Module,
  createRequire,
  isBuiltin: (name: unknown): boolean => typeof name === 'string' && findBuiltin(name) !== undefined,
  globalPaths: globalFolders,
  _pathCache: Object.create(null) as object,
  _initPaths: readNodePath,
  _preloadModules: preloadModules,
  findSourceMap,
  getSourceMapsSupport,
  setSourceMapsSupport,
  syncBuiltinESMExports,
  constants: { compileCacheStatus },
  // Node's compile cache is an optimisation that a script cannot otherwise observe.
  enableCompileCache: () => ({ status: compileCacheStatus.DISABLED }),
  getCompileCacheDir: (): undefined => undefined,
  flushCompileCache(): void {},
  ...unsupportedFunctions('module', [
    'findPackageJSON',
    'register',
    'registerHooks',
    'runMain',
    'SourceMap',
    'stripTypeScriptTypes',
  ]),
});
