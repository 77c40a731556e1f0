// The system calls: the host's ops, with relative paths, the umask, devices and Node's errors.

import { Buffer } from '../../buffer.ts';
import process, { currentFolder } from '../../process.ts';
import { nodeError } from '../errors.ts';
import { type HostArgument, hostSync } from '../host.ts';
import { errno as errnos } from '../os/constants.ts';
import { readStdinSync, writeOutput } from '../stdio.ts';
import { unsupported } from '../unsupported.ts';
import { constants } from './constants.ts';

export type SystemError = Error & { errno: number; code: string; syscall: string; path?: string; dest?: string };
type Code = keyof typeof errnos;

function describe(start: string, errno: number, syscall: string, path?: string, dest?: string): SystemError {
  const paths = (path === undefined ? '' : ` '${path}'`) + (dest === undefined ? '' : ` -> '${dest}'`);
  const error = Object.assign(new Error(`${start}, ${syscall}${paths}`), { errno, code: start.split(':')[0], syscall });
  return Object.assign(error, path !== undefined && { path }, dest !== undefined && { dest });
}

export function systemError(code: Code, text: string, syscall: string, path?: string): SystemError {
  return describe(`${code}: ${text}`, -errnos[code], syscall, path);
}

/** An error with a message of Node's own, such as ERR_FS_EISDIR. */
export function refusal(
  name: string,
  summary: string,
  code: Code,
  message: string,
  syscall: string,
  path: string,
): Error {
  class SystemError extends Error {}
  Object.defineProperty(SystemError.prototype, 'name', { value: 'SystemError', writable: true, configurable: true });
  const error = nodeError(SystemError, name, `${summary}: ${syscall} returned ${code} (${message}) ${path}`);
  const errno = errnos[code];
  return Object.assign(error, { info: { code, message, path, syscall, errno }, errno, syscall, path });
}

/** Runs work, and reports a failed system call within it as a failure of the named one. */
export function as<Result>(work: () => Result, syscall: string, path?: string, dest?: string): Result {
  try {
    return work();
  } catch (thrown) {
    const { errno, message } = thrown as SystemError;
    throw errno < 0 ? describe(message.split(',')[0], errno, syscall, path, dest) : thrown;
  }
}

export const absolute = (path: string): string =>
  path[0] === '/' || path === '' ? path : `${currentFolder()}/${path}`;
const masked = (mode: number): number => mode & 0o777 & ~process.umask();

function byPath<Args extends HostArgument[], Result>(op: string, syscall: string) {
  const call = hostSync<[string, ...Args], Result>(op);
  return (path: string, ...args: Args): Result => as(() => call(absolute(path), ...args), syscall, path);
}

function byDescriptor<Args extends HostArgument[], Result>(op: string, syscall: string) {
  const call = hostSync<[number, ...Args], Result>(op);
  return (fd: number, ...args: Args): Result => as(() => call(fd, ...args), syscall);
}

/** Mode, links, inode and size, then the times of access, modification, change and birth in seconds and nanoseconds. */
export type StatFields = number[];

const host = {
  stat: hostSync<[path: string, follow: boolean, optional: boolean], StatFields | undefined>('fs.stat'),
  access: byPath<[mode: number], void>('fs.access', 'access'),
  mkdir: byPath<[mode: number], void>('fs.mkdir', 'mkdir'),
  mkdirAll: byPath<[mode: number], string>('fs.mkdirAll', 'mkdir'),
  rename: hostSync<[from: string, to: string], void>('fs.rename'),
  link: hostSync<[from: string, to: string], void>('fs.link'),
  symlink: hostSync<[target: string, path: string], void>('fs.symlink'),
  open: byPath<[flags: number, mode: number], number>('fs.open', 'open'),
  close: byDescriptor<[], void>('fs.close', 'close'),
  read: byDescriptor<[into: Uint8Array, position: number], number>('fs.read', 'read'),
  readRest: byDescriptor<[asText: boolean], string | Uint8Array>('fs.readRest', 'read'),
  write: byDescriptor<[data: string | Uint8Array, position: number], number>('fs.write', 'write'),
  fsync: byDescriptor<[], void>('fs.fsync', 'fsync'),
  fstat: byDescriptor<[], StatFields>('fs.fstat', 'fstat'),
};

/** Each character of types is a file's type bits, shifted down by twelve. */
export const scandir = byPath<[], [names: string[], types: string]>('fs.readdir', 'scandir');
export const realpath = byPath<[], string>('fs.realpath', 'realpath');
export const readlink = byPath<[], string>('fs.readlink', 'readlink');
export const unlink = byPath<[], void>('fs.unlink', 'unlink');
export const rmdir = byPath<[], void>('fs.rmdir', 'rmdir');
export const rmTree = byPath<[], void>('fs.rmTree', 'rm');
export const chmod = byPath<[mode: number], void>('fs.chmod', 'chmod');
export const utimes = byPath<[atime: number, mtime: number], void>('fs.utimes', 'utime');
export const lutimes = byPath<[atime: number, mtime: number], void>('fs.lutimes', 'lutime');
export const ftruncate = byDescriptor<[size: number], void>('fs.ftruncate', 'ftruncate');
export const fchmod = byDescriptor<[mode: number], void>('fs.fchmod', 'fchmod');
export const futimes = byDescriptor<[atime: number, mtime: number], void>('fs.futimes', 'futime');
export const copyRest = byDescriptor<[target: number], void>('fs.copy', 'copyfile');
export const space = hostSync<[], [bytes: number, freeBytes: number, files: number, freeFiles: number]>('fs.space');

/** A device's descriptor is its index here. */
const devices = ['/dev/stdin', '/dev/stdout', '/dev/stderr', '/dev/null'];
const isDevice = (fd: number): boolean => fd < devices.length;
const deviceStat = (fd: number): StatFields => [fd === 3 ? 0o20666 : 0o10600, 1, fd + 1, ...Array(9).fill(0)];

export function stat(path: string, follow: boolean): StatFields;
export function stat(path: string, follow: boolean, optional: boolean): StatFields | undefined;
export function stat(path: string, follow: boolean, optional = false): StatFields | undefined {
  if (devices.includes(path)) return deviceStat(devices.indexOf(path));
  return as(() => host.stat(absolute(path), follow, optional), follow ? 'stat' : 'lstat', path);
}

export const isFolder = (fields: StatFields): boolean => (fields[0] & constants.S_IFMT) === constants.S_IFDIR;
export const isLink = (fields: StatFields): boolean => (fields[0] & constants.S_IFMT) === constants.S_IFLNK;
export const fstat = (fd: number): StatFields => (isDevice(fd) ? deviceStat(fd) : host.fstat(fd));
export const mkdir = (path: string, mode: number): void => host.mkdir(path, masked(mode));

export function access(path: string, mode: number): void {
  if (!devices.includes(path)) host.access(path, mode);
}

/** Returns the start of the path that is the first folder made, if any was. */
export function mkdirAll(path: string, mode: number): string | undefined {
  return host.mkdirAll(path, masked(mode)).slice(absolute(path).length - path.length) || undefined;
}

export const rename = (from: string, to: string): void =>
  as(() => host.rename(absolute(from), absolute(to)), 'rename', from, to);
export const link = (from: string, to: string): void =>
  as(() => host.link(absolute(from), absolute(to)), 'link', from, to);
export const symlink = (target: string, path: string): void =>
  as(() => host.symlink(target, absolute(path)), 'symlink', target, path);

export function open(path: string, flags: number, mode: number): number {
  if (/^\/dev\/(?:u?random|zero|fd\/\d+)$/.test(path)) unsupported(`the device ${path}`);
  return devices.includes(path) ? devices.indexOf(path) : host.open(path, flags, masked(mode));
}

export function close(fd: number): void {
  if (!isDevice(fd)) host.close(fd);
}

export function fsync(fd: number): void {
  if (!isDevice(fd)) host.fsync(fd);
}

/** Closes a file, even if the work with it fails. */
export function using<Result>(fd: number, work: (fd: number) => Result): Result {
  try {
    return work(fd);
  } finally {
    close(fd);
  }
}

let unreadInput: Uint8Array | null = null;

function takeInput(most: number): Uint8Array {
  const input = unreadInput ?? readStdinSync() ?? new Uint8Array();
  unreadInput = input.length > most ? input.subarray(most) : null;
  return input.subarray(0, most);
}

/** A negative position means the file's own. */
export function read(fd: number, into: Uint8Array, position: number): number {
  if (!isDevice(fd)) return host.read(fd, into, position);
  const input = fd === 0 ? takeInput(into.length) : [];
  into.set(input);
  return input.length;
}

/** Reads to the end. It may return a string if asText, which means UTF-8. */
export function readRest(fd: number, asText: boolean): string | Uint8Array {
  if (!isDevice(fd)) return host.readRest(fd, asText);
  const pieces: Uint8Array[] = [];
  while (fd === 0 && pieces.at(-1)?.length !== 0) pieces.push(takeInput(Number.POSITIVE_INFINITY));
  return Buffer.concat(pieces);
}

export function write(fd: number, data: string | Uint8Array, position: number): number {
  if (!isDevice(fd)) return host.write(fd, data, position);
  if (fd === 0) throw systemError('EBADF', 'bad file descriptor', 'write');
  if ((fd === 1 || fd === 2) && !writeOutput(fd, data)) throw systemError('EPIPE', 'broken pipe', 'write');
  return Buffer.byteLength(data);
}
