import { invalidArgValue } from './internal/errors.ts';
import { builtinNames, findBuiltin, lateBuiltin } from './internal/modules/builtins.ts';
import { Module, moduleAt, requireFor, searchPaths } from './internal/modules/commonjs.ts';
import { wrapperStart } from './internal/stack.ts';
import { unsupportedFunctions } from './internal/unsupported.ts';

function createRequire(from: unknown): (id: string) => unknown {
  const isURL = typeof from === 'string' ? from.startsWith('file:') : typeof from === 'object' && from !== null;
  const filename = isURL ? lateBuiltin<{ fileURLToPath(url: unknown): string }>('url').fileURLToPath(from) : from;
  if (typeof filename !== 'string' || filename[0] !== '/') {
    throw invalidArgValue('filename', from, 'must be a file URL object, file URL string, or absolute path string');
  }
  return requireFor(moduleAt(filename.endsWith('/') ? `${filename}noop.js` : filename));
}

const wrapper = [`${wrapperStart} `, '\n});'];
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
  wrapper: { value: wrapper },
  wrap: { value: (code: string): string => wrapper[0] + code + wrapper[1] },
});

export default Object.assign(Module, {
  Module,
  createRequire,
  isBuiltin: (name: unknown): boolean => typeof name === 'string' && findBuiltin(name) !== undefined,
  globalPaths: [] as string[],
  _pathCache: Object.create(null) as object,
  _nodeModulePaths: searchPaths,
  constants: { compileCacheStatus },
  // Node's compile cache is an optimisation that a script cannot otherwise observe.
  enableCompileCache: () => ({ status: compileCacheStatus.DISABLED }),
  getCompileCacheDir: (): undefined => undefined,
  flushCompileCache(): void {},
  ...unsupportedFunctions('module', [
    '_findPath',
    '_initPaths',
    '_preloadModules',
    '_resolveLookupPaths',
    'findPackageJSON',
    'findSourceMap',
    'getSourceMapsSupport',
    'register',
    'registerHooks',
    'runMain',
    'setSourceMapsSupport',
    'SourceMap',
    'stripTypeScriptTypes',
    'syncBuiltinESMExports',
  ]),
});
