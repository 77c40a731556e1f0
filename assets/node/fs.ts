import promises from './fs/promises.ts';
import { nodeError } from './internal/errors.ts';
import { toPath, toSeconds } from './internal/fs/arguments.ts';
import { constants } from './internal/fs/constants.ts';
import { cpSync, finishCopy, startCopy } from './internal/fs/copy.ts';
import * as descriptors from './internal/fs/descriptors.ts';
import { Dir } from './internal/fs/folders.ts';
import {
  callbackForm,
  type Done,
  later,
  type Operation,
  promised,
  syncForm,
  takeCallback,
  type Work,
} from './internal/fs/forms.ts';
import { glob } from './internal/fs/glob.ts';
import { appendFile, mkdtemp, open, readFile, realpath, rm, writeFile } from './internal/fs/paths.ts';
import { sharedOperations } from './internal/fs/shared-operations.ts';
import { Dirent, Stats } from './internal/fs/stats.ts';
import { ReadStream, WriteStream } from './internal/fs/streams.ts';
import * as system from './internal/fs/system.ts';
import { watch } from './internal/fs/watch.ts';
import { unwatchFile, watchFile } from './internal/fs/watch-file.ts';
import { nextTick } from './internal/loop.ts';
import { resolve } from './internal/path/posix.ts';
import { unsupportedFunctions } from './internal/unsupported.ts';
import { validateFunction } from './internal/validators.ts';
import { Blob } from './internal/web/blob.ts';

const promisifyCustom = Symbol.for('nodejs.util.promisify.custom');
const { withReadBuffer, ...onDescriptors } = descriptors;
const operations = { ...sharedOperations, ...onDescriptors, appendFile, glob, open, readFile, writeFile };

const forms: Record<string, unknown> = {};
for (const [name, operation] of Object.entries<Operation>(operations)) {
  forms[name] = callbackForm(name, operation);
  forms[`${name}Sync`] = syncForm(`${name}Sync`, operation);
}

/** The callback form of a read or a write, which hands back the buffer after the count. */
function transferForm(name: 'read' | 'readv' | 'write' | 'writev', count: string, buffer: string): unknown {
  const prepare = (fd: unknown, given: unknown[]): [Work<number>, unknown] => {
    const [first, ...rest] = name === 'read' ? withReadBuffer(given) : given;
    return [onDescriptors[name](fd, first, ...(rest as [])), first];
  };
  const form = (fd: unknown, ...args: unknown[]): void => {
    const done = takeCallback(args, 0);
    const [work, data] = prepare(fd, args);
    later(work, 'callback', (error, result) => done(error, result ?? 0, data));
  };
  const promiseForm = async (fd: unknown, ...args: unknown[]): Promise<object> => {
    const [work, data] = prepare(fd, args);
    return { [count]: await promised(work), [buffer]: data };
  };
  return Object.defineProperties(form, { name: { value: name }, [promisifyCustom]: { value: promiseForm } });
}

/** Unlike the native realpath, this one applies ".." before links, and fails at the first name that is missing. */
function lexicalRealpath(given: unknown, options?: unknown): Work {
  const path = resolve(toPath(given));
  const work = realpath(path, options);
  return (form) => {
    try {
      return work(form);
    } catch (error) {
      for (const { index } of path.matchAll(/(?<!^)\/|$/g)) {
        system.stat(path.slice(0, index), false);
        system.stat(path.slice(0, index), true);
      }
      throw error;
    }
  };
}

function existsSync(path: unknown): boolean {
  try {
    return system.stat(toPath(path), true, true) !== undefined;
  } catch {
    return false;
  }
}

function exists(path: unknown, callback: (found: boolean) => void): void {
  validateFunction(callback, 'cb');
  later(
    () => existsSync(path),
    'callback',
    (_, found) => callback(found as boolean),
  );
}
Object.defineProperty(exists, promisifyCustom, { value: (path: unknown) => promised(() => existsSync(path)) });

function throwIfFailed(error: unknown): void {
  if (error) throw error;
}

function close(fd: unknown, callback: Done = throwIfFailed): void {
  validateFunction(callback, 'cb');
  later(descriptors.close(fd), 'callback', callback);
}

function cp(...args: unknown[]): void {
  const done = takeCallback(args, 2);
  finishCopy(startCopy(args[0], args[1], args[2], false)).then(
    () => nextTick(done, null, undefined),
    (error) => nextTick(done, error),
  );
}

function mkdtempDisposableSync(prefix: unknown, options?: unknown): object {
  const path = mkdtemp(prefix, options)('sync');
  const removal = rm(system.absolute(String(path)), { recursive: true, force: true });
  const remove = (): void => removal('sync');
  return { path, remove, [Symbol.dispose]: remove };
}

function openAsBlob(path: unknown, options?: { type?: string }): Promise<Blob> {
  if (!existsSync(path)) throw nodeError(TypeError, 'ERR_INVALID_ARG_VALUE', 'Unable to open file as blob');
  return Promise.resolve(new Blob([readFile(path)('sync')], options));
}

export default {
  ...forms,
  ...unsupportedFunctions('fs', ['Utf8Stream']),
  watch,
  watchFile,
  unwatchFile,
  read: transferForm('read', 'bytesRead', 'buffer'),
  readv: transferForm('readv', 'bytesRead', 'buffers'),
  write: transferForm('write', 'bytesWritten', 'buffer'),
  writev: transferForm('writev', 'bytesWritten', 'buffer'),
  realpath: Object.assign(callbackForm('realpath', lexicalRealpath), { native: forms.realpath }),
  realpathSync: Object.assign(syncForm('realpathSync', lexicalRealpath), { native: forms.realpathSync }),
  close,
  cp,
  cpSync,
  exists,
  existsSync,
  lchmod: undefined,
  lchmodSync: undefined,
  mkdtempDisposableSync,
  openAsBlob,
  createReadStream: (path: unknown, options?: unknown): ReadStream => new ReadStream(path, options),
  createWriteStream: (path: unknown, options?: unknown): WriteStream => new WriteStream(path, options),
  Dir,
  Dirent,
  Stats,
  ReadStream,
  WriteStream,
  FileReadStream: ReadStream,
  FileWriteStream: WriteStream,
  _toUnixTimestamp: toSeconds,
  constants,
  promises,
};
