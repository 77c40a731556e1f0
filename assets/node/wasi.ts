// WASI's first preview, over the same system calls as node:fs, so that the sandbox's permissions and limits apply.

import { invalidArgType, invalidArgValue, nodeError, plainCodedError } from './internal/errors.ts';
import { constants } from './internal/fs/constants.ts';
import * as system from './internal/fs/system.ts';
import {
  validateBoolean,
  validateFunction,
  validateInteger,
  validateObject,
  validateString,
} from './internal/validators.ts';
import { Descriptors, describeOpen } from './internal/wasi/descriptors.ts';
import { errnoOf } from './internal/wasi/errno.ts';
import { fileCalls } from './internal/wasi/file-calls.ts';
import { ModuleMemory } from './internal/wasi/memory.ts';
import { pathCalls } from './internal/wasi/path-calls.ts';
import { processCalls } from './internal/wasi/process-calls.ts';
import { Memory } from './internal/webassembly/memory.ts';
import process from './process.ts';

type Bag = Record<string, unknown>;
type SystemCall = (...args: (number | bigint)[]) => number;

const importNames: Record<string, string> = { unstable: 'wasi_unstable', preview1: 'wasi_snapshot_preview1' };

/** proc_exit throws this, to unwind the module. */
const exiting = Symbol('kExitCode');

function entriesOf(options: Bag, name: string): [string, unknown][] {
  if (options[name] === undefined) return [];
  validateObject(options[name], `options.${name}`);
  return Object.entries(options[name]);
}

function openDescriptors(options: Bag): Descriptors {
  const open = new Descriptors();
  const preopens = entriesOf(options, 'preopens');
  for (const [standard, name] of ['stdin', 'stdout', 'stderr'].entries()) {
    const fd = options[name] === undefined ? standard : options[name];
    validateInteger(fd, `options.${name}`, 0, 2 ** 31 - 1);
    // The script shares the position of a file that it passes, so the module uses it as a stream.
    open.add({ ...describeOpen(fd, ''), position: -1 });
  }
  for (const [name, given] of preopens) {
    try {
      const path = system.realpath(String(given));
      const fd = system.open(path, constants.O_RDONLY | constants.O_DIRECTORY, 0);
      open.add({ ...describeOpen(fd, path), preopenedAs: name });
    } catch (thrown) {
      const { errno, code } = thrown as system.SystemError;
      if (!(errno < 0)) throw thrown;
      const properties = { errno: errnoOf(thrown), code: `UVWASI_${code}`, syscall: 'uvwasi_init' };
      throw Object.assign(new Error(`UVWASI_${code}, uvwasi_init`), properties);
    }
  }
  return open;
}

function checkExports(instance: unknown): Bag {
  validateObject(instance, 'instance');
  const { exports } = instance as Bag;
  validateObject(exports, 'instance.exports');
  return exports as Bag;
}

function checkAbsent(exports: Bag, name: string): void {
  if (exports[name] !== undefined) throw invalidArgType(`instance.exports.${name}`, 'undefined', exports[name]);
}

class WASI {
  readonly wasiImport: Record<string, SystemCall> = {};
  readonly #importName: string;
  #memory: ModuleMemory | undefined;
  #exitCode = 0;

  constructor(options: Bag = {}) {
    validateObject(options, 'options');
    validateString(options.version, 'options.version');
    if (!Object.hasOwn(importNames, options.version)) {
      throw invalidArgValue('options.version', options.version, 'unsupported WASI version');
    }
    this.#importName = importNames[options.version];
    const { args = [], returnOnExit = true } = options;
    if (!Array.isArray(args)) throw invalidArgType('options.args', 'an instance of Array', args);
    const environment = entriesOf(options, 'env').flatMap(([key, value]) =>
      value === undefined ? [] : `${key}=${value}`,
    );
    const open = openDescriptors(options);
    validateBoolean(returnOnExit, 'options.returnOnExit');

    const memory = () => this.#memory as ModuleMemory;
    const calls = {
      ...processCalls(open, memory, args.map(String), environment),
      ...fileCalls(open, memory),
      ...pathCalls(open, memory),
      proc_exit: (code: number): void => {
        if (!returnOnExit) process.exit(code);
        this.#exitCode = code | 0;
        throw exiting;
      },
    };
    for (const name of Object.keys(calls).sort() as (keyof typeof calls)[]) {
      this.wasiImport[name] = this.#asSystemCall(calls[name] as unknown as SystemCall);
    }
  }

  /** A system call takes unsigned numbers, and returns the number of its error. */
  #asSystemCall(call: SystemCall): SystemCall {
    return (...args) => {
      if (this.#memory === undefined) {
        throw plainCodedError(Error, 'ERR_WASI_NOT_STARTED', 'wasi.start() has not been called');
      }
      try {
        call(...args.map((value) => (typeof value === 'bigint' ? value : value >>> 0)));
        return 0;
      } catch (thrown) {
        const errno = errnoOf(thrown);
        if (errno === 0) throw thrown;
        return errno;
      }
    };
  }

  finalizeBindings(instance: unknown, options: Bag = {}): void {
    if (this.#memory !== undefined) {
      throw nodeError(Error, 'ERR_WASI_ALREADY_STARTED', 'WASI instance has already started');
    }
    const { memory = checkExports(instance).memory } = options;
    if (!(memory instanceof Memory)) {
      const message = '"instance.exports.memory" property must be a WebAssembly.Memory object';
      throw plainCodedError(TypeError, 'ERR_INVALID_ARG_TYPE', message);
    }
    this.#memory = new ModuleMemory(memory);
  }

  start(instance: unknown): number {
    this.finalizeBindings(instance);
    const exports = checkExports(instance);
    validateFunction(exports._start, 'instance.exports._start');
    checkAbsent(exports, '_initialize');
    try {
      exports._start();
    } catch (thrown) {
      if (thrown !== exiting) throw thrown;
    }
    return this.#exitCode;
  }

  initialize(instance: unknown): void {
    this.finalizeBindings(instance);
    const exports = checkExports(instance);
    checkAbsent(exports, '_start');
    if (exports._initialize === undefined) return;
    validateFunction(exports._initialize, 'instance.exports._initialize');
    exports._initialize();
  }

  getImportObject(): Record<string, Record<string, SystemCall>> {
    return { [this.#importName]: this.wasiImport };
  }
}

export default { WASI };
