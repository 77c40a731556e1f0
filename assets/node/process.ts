import { EventEmitter } from './events.ts';
import { invalidArgType, nodeError, outOfRange } from './internal/errors.ts';
import { hostSync } from './internal/host.ts';
import { activeResources, hasHostWork, nextTick as queueTick } from './internal/loop.ts';
import { findBuiltin, lateBuiltin } from './internal/modules/builtins.ts';
import { getSourceMapsSupport, setSourceMapsSupport } from './internal/modules/source-maps.ts';
import { allowedNodeEnvironmentFlags } from './internal/process/allowed-flags.ts';
import { env } from './internal/process/env.ts';
import { report } from './internal/report.ts';
import { followSignalListeners, signalProcess } from './internal/process/signals.ts';
import { stderr, stdin, stdout } from './internal/process/streams.ts';
import { cpuUsage, hrtime, memoryUsage, resourceUsage, uptime } from './internal/process/usage.ts';
import { unsupported, unsupportedFunctions } from './internal/unsupported.ts';
import { validateFunction, validateString } from './internal/validators.ts';

const reallyExit = hostSync<[code: number], never>('process.exit');

const nodeVersion = '24.16.0';
const userId = 1000;
let workingFolder = '/workspace';
let fileMask = 0o022;
let exitCode: number | undefined;

function toExitCode(code: unknown): number | undefined {
  if (code === undefined || code === null) return undefined;
  const number = typeof code === 'string' && code !== '' && !Number.isNaN(Number(code)) ? Number(code) : code;
  if (typeof number !== 'number') throw invalidArgType('code', 'of type number', code);
  if (!Number.isInteger(number)) throw outOfRange('code', 'an integer', number);
  return number;
}

export function announceExit(): void {
  if (process._exiting) return;
  process._exiting = true;
  process.emit('exit', exitCode ?? 0);
}

function exit(code?: number | string | null): never {
  if (code !== undefined) exitCode = toExitCode(code);
  announceExit();
  return reallyExit(exitCode ?? 0);
}

function nextTick<Args extends unknown[]>(callback: (...args: Args) => void, ...args: Args): void {
  validateFunction(callback, 'callback');
  if (!process._exiting) queueTick(callback, ...args);
}

const kill = (pid: number, signal: string | number = 'SIGTERM'): true => signalProcess(process, pid, signal);

interface Files {
  realpathSync(path: string): string;
  readFileSync(path: string, encoding: 'utf8'): string;
  statSync(path: string): { isDirectory(): boolean };
}

/** What system calls go by. Scripts may replace process.cwd, as graceful-fs does with a cache. */
export const currentFolder = (): string => workingFolder;

function chdir(directory: string): void {
  validateString(directory, 'directory');
  const fs = lateBuiltin<Files>('fs');
  try {
    fs.statSync(`${directory}/.`);
    workingFolder = fs.realpathSync(directory[0] === '/' ? directory : `${workingFolder}/${directory}`);
  } catch (error) {
    const failure = error as Error & { errno?: number };
    if (failure.errno === undefined) throw failure;
    failure.message = `${failure.message.split(',')[0]}, chdir '${workingFolder}' -> '${directory}'`;
    throw Object.assign(failure, { syscall: 'chdir', path: workingFolder, dest: directory });
  }
}

function loadEnvFile(path = '.env'): void {
  const text = lateBuiltin<Files>('fs').readFileSync(path, 'utf8');
  const loaded = lateBuiltin<{ parseEnv(text: string): Record<string, string> }>('util').parseEnv(text);
  for (const [name, value] of Object.entries(loaded)) env[name] ??= value;
}

function umask(mask?: number | string): number {
  const previous = fileMask;
  if (mask !== undefined) fileMask = typeof mask === 'string' ? Number.parseInt(mask, 8) : mask;
  return previous;
}

interface Warning extends Error {
  code?: string;
  detail?: string;
}

type WarningOptions = { type?: string; code?: string; detail?: string };

export function emitWarning(given: string | Error, type?: string | WarningOptions, code?: string): void {
  let warning: Warning;
  if (typeof given === 'string') {
    const options = typeof type === 'object' ? type : { type, code };
    warning = Object.assign(new Error(given), {
      name: (typeof options.type === 'string' && options.type) || 'Warning',
    });
    if (typeof options.code === 'string') warning.code = options.code;
    if (options.detail !== undefined) warning.detail = options.detail;
  } else if (given instanceof Error) {
    warning = given;
  } else {
    throw invalidArgType('warning', 'of type string or an instance of Error', given);
  }
  if (warning.name === 'DeprecationWarning' && process.noDeprecation) return;
  queueTick(() => {
    if (warning.name === 'DeprecationWarning' && process.throwDeprecation) throw warning;
    process.emit('warning', warning);
  });
}

let tracingExplained = false;

function printWarning(warning: Warning): void {
  const code = warning.code === undefined ? '' : `[${warning.code}] `;
  let text = `(node:${process.pid}) ${code}${warning.name}: ${warning.message}\n`;
  if (typeof warning.detail === 'string') text += `${warning.detail}\n`;
  if (!tracingExplained) {
    const flag = warning.name === 'DeprecationWarning' ? '--trace-deprecation' : '--trace-warnings';
    text += `(Use \`node ${flag} ...\` to show where the warning was created)\n`;
  }
  tracingExplained = true;
  stderr.write(text);
}

export let captureCallback: ((error: unknown) => void) | null = null;

function setUncaughtExceptionCaptureCallback(callback: typeof captureCallback): void {
  if (callback !== null && captureCallback !== null) {
    const message = '`process.setupUncaughtExceptionCapture()` was called while a capture callback was already active';
    throw nodeError(Error, 'ERR_UNCAUGHT_EXCEPTION_CAPTURE_ALREADY_SET', message);
  }
  captureCallback = callback;
}

/**
 * process.binding is deprecated. These are its parts that only repeat a public module. Old packages read them as they
 * load.
 */
function binding(name: string): object {
  const constantsOf = (module: string): object => lateBuiltin<{ constants: object }>(module).constants;
  switch (name) {
    case 'buffer': {
      const { kMaxLength, kStringMaxLength } = lateBuiltin<Record<string, number>>('buffer');
      return { kMaxLength, kStringMaxLength };
    }
    case 'constants':
      return Object.fromEntries(['os', 'fs', 'crypto', 'zlib'].map((module) => [module, constantsOf(module)]));
    case 'util':
      return lateBuiltin('util/types');
    default:
      return unsupported(`process.binding('${name}')`);
  }
}

const noHostWork = (feature: string): object[] =>
  hasHostWork() ? unsupported(`${feature} while input or output is under way`) : [];

type Machine = Record<'freemem' | 'totalmem', () => number>;
type Referable = { ref?(): unknown; unref?(): unknown } | undefined;

const properties = {
  title: 'node',
  version: `v${nodeVersion}`,
  // Packages read these to learn whether Node has crypto, Intl and the like.
  versions: {
    node: nodeVersion,
    brotli: '1.2.1',
    cldr: '48.0',
    icu: '78.3',
    modules: '137',
    napi: '10',
    openssl: '3.6.5',
    sqlite: '3.54.1',
    unicode: '17.0',
    uv: '1.52.1',
    v8: '13.6.233.17-node.49',
    zlib: '1.3.2',
    zstd: '1.5.7',
  },
  arch: 'x64',
  platform: 'linux',
  release: { name: 'node', lts: 'Krypton' },
  features: {
    inspector: false,
    debug: false,
    uv: true,
    ipv6: true,
    tls: true,
    require_module: true,
    typescript: 'strip',
  },
  config: { target_defaults: {}, variables: {} },
  env,
  argv: ['/usr/local/bin/node'],
  argv0: 'node',
  execArgv: [] as string[],
  execPath: '/usr/local/bin/node',
  pid: 7,
  ppid: 1,
  debugPort: 9229,
  moduleLoadList: [] as string[],
  domain: null,
  _exiting: false,
  stdout,
  stderr,
  stdin,
  openStdin: () => stdin.resume(),
  cwd: (): string => workingFolder,
  chdir,
  umask,
  loadEnvFile,
  exit,
  reallyExit,
  kill,
  nextTick,
  emitWarning,
  hrtime,
  uptime,
  memoryUsage,
  cpuUsage,
  resourceUsage,
  availableMemory: (): number => lateBuiltin<Machine>('os').freemem(),
  constrainedMemory: (): number => lateBuiltin<Machine>('os').totalmem(),
  getuid: (): number => userId,
  geteuid: (): number => userId,
  getgid: (): number => userId,
  getegid: (): number => userId,
  getgroups: (): number[] => [userId],
  ref: (target: Referable): void => void target?.ref?.(),
  unref: (target: Referable): void => void target?.unref?.(),
  getBuiltinModule: findBuiltin,
  binding,
  getActiveResourcesInfo: (): string[] =>
    activeResources() ?? unsupported('process.getActiveResourcesInfo while input or output is under way'),
  _getActiveHandles: (): object[] => noHostWork('process._getActiveHandles'),
  _getActiveRequests: (): object[] => noHostWork('process._getActiveRequests'),
  setSourceMapsEnabled: (enabled: boolean): void =>
    setSourceMapsSupport(enabled, { nodeModules: enabled, generatedCode: enabled }),
  setUncaughtExceptionCaptureCallback,
  hasUncaughtExceptionCaptureCallback: (): boolean => captureCallback !== null,
  ...unsupportedFunctions('process', [
    'abort',
    'dlopen',
    'execve',
    'initgroups',
    'setegid',
    'seteuid',
    'setgid',
    'setgroups',
    'setuid',
    'threadCpuUsage',
  ]),
  allowedNodeEnvironmentFlags,
  // It is no proxy, since test runners copy all of `process`.
  finalization: unsupportedFunctions('process.finalization', ['register', 'registerBeforeExit', 'unregister']),
  report,
};

type Process = EventEmitter &
  typeof properties & { exitCode?: number; noDeprecation?: boolean; throwDeprecation?: boolean; mainModule?: object };

// The constructor is no class, since code that copies `process` calls it without new.
const { prototype } = Object.defineProperty(function () {}, 'name', { value: 'process' });
Object.setPrototypeOf(prototype, EventEmitter.prototype);
const process: Process = Object.assign(Object.setPrototypeOf(new EventEmitter(), prototype), properties);

Object.defineProperties(process, {
  exitCode: {
    get: () => exitCode,
    set(code: unknown) {
      exitCode = toExitCode(code);
    },
    enumerable: true,
  },
  sourceMapsEnabled: { get: () => getSourceMapsSupport().enabled, enumerable: true, configurable: true },
  [Symbol.toStringTag]: { value: 'process', writable: true },
});
followSignalListeners(process);
process.on('warning', printWarning);

export default process;
