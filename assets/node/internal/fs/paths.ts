// The operations on a path.

import process from '../../process.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { validateBoolean, validateInteger, validateObject } from '../validators.ts';
import { decode, encodeName, isUTF8, toData, toFlags, toMode, toOptions, toPath, toSeconds } from './arguments.ts';
import { constants } from './constants.ts';
import { listFolder } from './folders.ts';
import { type Form, inTurns, type Work } from './forms.ts';
import { fileSystemStats, type Stats, toStats } from './stats.ts';
import * as system from './system.ts';

const { COPYFILE_EXCL, O_CREAT, O_EXCL, O_RDONLY, O_RDWR, O_TRUNC, O_WRONLY } = constants;

export type StatOptions = { bigint?: boolean; throwIfNoEntry?: boolean };

function toModeBits(mode: unknown): number {
  if (mode === undefined || mode === null) return 0;
  if (typeof mode !== 'number')
    throw nodeError(TypeError, 'ERR_INVALID_ARG_TYPE', 'mode must be int32 or null/undefined');
  if (mode >= 0 && mode < 8) return Math.trunc(mode);
  throw nodeError(RangeError, 'ERR_OUT_OF_RANGE', `mode is out of range: >= 0 && <= 7. Received ${mode}`);
}

export function access(given: unknown, mode?: unknown): Work<void> {
  const path = toPath(given);
  const bits = toModeBits(mode);
  return () => system.access(path, bits);
}

const statWith =
  (follow: boolean) =>
  (given: unknown, options?: StatOptions): Work<Stats | undefined> => {
    const path = toPath(given);
    return (form) => {
      const fields = system.stat(path, follow, (follow || form === 'sync') && options?.throwIfNoEntry === false);
      return fields && toStats(fields, options?.bigint);
    };
  };

export const stat = statWith(true);
export const lstat = statWith(false);

export function statfs(given: unknown, options?: StatOptions): Work<object> {
  const path = toPath(given);
  return () => system.as(() => system.stat(path, true), 'statfs', path) && fileSystemStats(options?.bigint);
}

export function realpath(given: unknown, options?: unknown): Work {
  const path = toPath(given);
  const { encoding } = toOptions(options);
  return () => encodeName(system.realpath(path), encoding);
}

export function readlink(given: unknown, options?: unknown): Work {
  const path = toPath(given);
  const { encoding } = toOptions(options);
  return () => encodeName(system.readlink(path), encoding);
}

export function readdir(given: unknown, settings?: unknown): Work<unknown[]> {
  const options = toOptions<{ recursive: boolean; withFileTypes: boolean }>(settings);
  const path = toPath(given);
  validateBoolean(options.recursive ?? false, 'options.recursive');
  return (form) => listFolder(path, options, form === 'promise');
}

export function mkdir(given: unknown, settings?: unknown): Work<string | undefined> {
  const path = toPath(given);
  const options = (typeof settings === 'object' ? (settings ?? {}) : { mode: settings }) as Record<string, unknown>;
  const { recursive = false } = options;
  validateBoolean(recursive, 'options.recursive');
  const mode = toMode(options.mode, 0o777);
  return () => (recursive ? system.mkdirAll(path, mode) : void system.mkdir(path, mode));
}

export function mkdtemp(given: unknown, options?: unknown): Work {
  const { encoding } = toOptions(options);
  const prefix = toPath(given, 'prefix');
  const letters = 'abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789';
  return () => {
    for (let tries = 0; ; tries++) {
      // A script may have replaced Math.random by a constant.
      const pick = (): string => letters[Math.floor(Math.random() * letters.length + tries) % letters.length];
      const path = prefix + Array.from({ length: 6 }, pick).join('');
      try {
        system.as(() => system.mkdir(path, 0o700), 'mkdtemp', `${prefix}XXXXXX`);
        return encodeName(path, encoding);
      } catch (error) {
        if ((error as system.SystemError).code !== 'EEXIST' || tries === 100) throw error;
      }
    }
  };
}

export function unlink(given: unknown): Work<void> {
  const path = toPath(given);
  return () => system.unlink(path);
}

/** The script sees no name, so clearing a folder does not count as a read of the user's files. */
function removeTree(path: string): void {
  try {
    system.rmTree(path);
  } catch (error) {
    if ((error as system.SystemError).code !== 'EBUSY') removeEach(path); // This finds the name that is at fault.
  }
}

function removeEach(path: string): void {
  if (!system.isFolder(system.stat(path, false))) {
    system.unlink(path);
    return;
  }
  for (const name of system.scandir(path)[0]) removeEach(`${path}/${name}`);
  try {
    system.rmdir(path);
  } catch (error) {
    // ./files cannot go, and a script that clears it this way means only to empty it.
    if ((error as system.SystemError).code !== 'EBUSY') throw error;
  }
}

export function rmdir(given: unknown, options?: { recursive?: boolean }): Work<void> {
  const path = toPath(given);
  return () =>
    options?.recursive && system.isFolder(system.stat(path, false)) ? removeTree(path) : system.rmdir(path);
}

export function rm(given: unknown, options: unknown = {}): Work<void> {
  const path = toPath(given);
  validateObject(options, 'options');
  const { recursive = false, force = false } = options as Record<string, unknown>;
  validateBoolean(recursive, 'options.recursive');
  validateBoolean(force, 'options.force');
  return inTurns(3, undefined, () => {
    const fields = system.stat(path, false, force);
    if (fields === undefined) return;
    if (system.isFolder(fields) && !recursive) {
      throw system.refusal('ERR_FS_EISDIR', 'Path is a directory', 'EISDIR', 'is a directory', 'rm', path);
    }
    removeTree(path);
  });
}

const onTwoPaths =
  (call: (first: string, second: string) => void, firstName: string, secondName: string) =>
  (first: unknown, second: unknown): Work<void> => {
    const paths = [toPath(first, firstName), toPath(second, secondName)] as const;
    return () => call(...paths);
  };

export const rename = onTwoPaths(system.rename, 'oldPath', 'newPath');
export const link = onTwoPaths(system.link, 'existingPath', 'newPath');
export const symlink = onTwoPaths(system.symlink, 'target', 'path');

export function copyOneFile(from: string, to: string, mode: number): void {
  const copy = (source: number): void => {
    const fields = system.fstat(source);
    if (system.isFolder(fields)) throw system.systemError('EISDIR', 'illegal operation on a directory', 'copyfile');
    const exclusive = mode & COPYFILE_EXCL ? O_EXCL : 0;
    if (!exclusive && system.stat(to, true, true)?.[2] === fields[2]) {
      system.using(system.open(to, O_WRONLY, 0), () => {}); // Node opens the file before it sees that it is the same.
      return;
    }
    system.using(system.open(to, O_WRONLY | O_CREAT | O_TRUNC | exclusive, fields[0]), (target) => {
      system.copyRest(source, target);
      system.fchmod(target, fields[0]);
    });
  };
  system.as(() => system.using(system.open(from, O_RDONLY, 0), copy), 'copyfile', from, to);
}

export function copyFile(from: unknown, to: unknown, mode?: unknown): Work<void> {
  return onTwoPaths((source, target) => copyOneFile(source, target, toModeBits(mode)), 'src', 'dest')(from, to);
}

export function chmod(given: unknown, mode: unknown): Work<void> {
  const path = toPath(given);
  const bits = toMode(mode);
  return () => system.chmod(path, bits);
}

/** The guest is an ordinary user, who owns everything and may give nothing away. */
export function changeOwner(
  uid: unknown,
  gid: unknown,
  find: () => unknown,
  syscall: string,
  path?: string,
): Work<void> {
  validateInteger(uid, 'uid', -1, 2 ** 32 - 1);
  validateInteger(gid, 'gid', -1, 2 ** 32 - 1);
  return () => {
    system.as(find, syscall, path);
    if ([uid, gid].some((id) => id !== -1 && id !== process.getuid())) {
      throw system.systemError('EPERM', 'operation not permitted', syscall, path);
    }
  };
}

const chownWith =
  (follow: boolean) =>
  (given: unknown, uid: unknown, gid: unknown): Work<void> => {
    const path = toPath(given);
    return changeOwner(uid, gid, () => system.stat(path, follow), follow ? 'chown' : 'lchown', path);
  };

export const chown = chownWith(true);
export const lchown = chownWith(false);

const utimesWith =
  (call: typeof system.utimes) =>
  (given: unknown, atime: unknown, mtime: unknown): Work<void> => {
    const args = [toPath(given), toSeconds(atime), toSeconds(mtime)] as const;
    return () => call(...args);
  };

export const utimes = utimesWith(system.utimes);
export const lutimes = utimesWith(system.lutimes);

export function truncate(given: unknown, length: unknown = 0): Work<void> {
  const path = toPath(given);
  validateInteger(length, 'len');
  const cut = (fd: number): void => system.ftruncate(fd, Math.max(length, 0));
  return inTurns(3, undefined, () => system.using(system.open(path, O_RDWR, 0), cut));
}

export function open(given: unknown, flags?: unknown, mode?: unknown): Work<number> {
  const args = [toPath(given), toFlags(flags), toMode(mode, 0o666)] as const;
  return () => system.open(...args);
}

/** Returns a way to work on a descriptor, or on a path that is open meanwhile. */
function fileOf(file: unknown, flags: unknown, mode?: unknown): <Result>(work: (fd: number) => Result) => Result {
  if (typeof file === 'number' && file >>> 0 === file) return (work) => work(file);
  const opening = open(file, flags, mode);
  return (work) => system.using(opening('sync'), work);
}

export function readFile(file: unknown, settings?: unknown): Work {
  const { encoding, flag, signal } = toOptions(settings);
  const withFile = fileOf(file, flag);
  return inTurns(4, signal, () =>
    decode(
      withFile((fd) => system.readRest(fd, isUTF8(encoding))),
      encoding,
    ),
  );
}

const writeWith =
  (defaultFlag: string) =>
  (file: unknown, content: unknown, settings?: unknown): ((form: Form) => void) => {
    const { encoding, flag, mode, signal, flush } = toOptions<{ flush: unknown }>(settings);
    if (typeof (flush ?? false) !== 'boolean') throw invalidArgType('options.flush', 'of type boolean', flush);
    const data = toData(content, encoding);
    const withFile = fileOf(file, flag || defaultFlag, mode);
    const write = (fd: number): void => {
      system.write(fd, data, -1);
      if (flush) system.fsync(fd);
    };
    return inTurns(3, signal, () => withFile(write));
  };

export const writeFile = writeWith('w');
export const appendFile = writeWith('a');
