// These are the system calls on paths, each of which is relative to an open folder and may not lead out of it.

import { Buffer } from '../../buffer.ts';
import { constants } from '../fs/constants.ts';
import * as system from '../fs/system.ts';
import { type Descriptor, type Descriptors, describeOpen, fileTypes, rights } from './descriptors.ts';
import { fail } from './errno.ts';
import { newTimes, writeStat } from './file-calls.ts';
import type { ModuleMemory } from './memory.ts';

const followFlag = 1;
const mostLinks = 32;

/** Follows the links in a path itself, so that none of them can lead out of the folder. */
function resolve(folder: Descriptor, path: string, followLast: boolean): string {
  if (path.includes('\0')) fail('EINVAL');
  if (path.startsWith('/')) fail('ENOTCAPABLE');
  const root = folder.path === '/' ? '' : folder.path;
  const walked: string[] = [];
  const pending = path.split('/').reverse();
  for (let links = 0; pending.length > 0; ) {
    const name = pending.pop() as string;
    if (name === '' || name === '.') continue;
    if (name === '..') {
      if (walked.pop() === undefined) fail('ENOTCAPABLE');
      continue;
    }
    const full = [root, ...walked, name].join('/');
    const stat = pending.length > 0 || followLast ? system.stat(full, false, true) : undefined;
    if (stat === undefined || !system.isLink(stat)) {
      walked.push(name);
      continue;
    }
    if (++links > mostLinks) fail('ELOOP');
    let target = system.readlink(full);
    if (target.startsWith('/')) {
      if (!`${target}/`.startsWith(`${root}/`)) fail('ENOTCAPABLE');
      target = target.slice(root.length);
      walked.length = 0;
    }
    pending.push(...target.split('/').reverse());
  }
  return [root, ...walked].join('/') + (path.endsWith('/') || root + walked.join('') === '' ? '/' : '');
}

function openFlags(how: number, wanted: number): number {
  const { O_CREAT, O_DIRECTORY, O_EXCL, O_TRUNC, O_NOFOLLOW, O_RDONLY, O_RDWR, O_WRONLY } = constants;
  const reads = wanted & (rights.read | rights.readdir);
  const writes = wanted & (rights.datasync | rights.write | rights.allocate | rights.setSize);
  const access = writes ? (reads ? O_RDWR : O_WRONLY) : O_RDONLY;
  const chosen = [O_CREAT, O_DIRECTORY, O_EXCL, O_TRUNC].filter((_, bit) => how & (1 << bit));
  return chosen.reduce((all, flag) => all | flag, access | O_NOFOLLOW);
}

export function pathCalls(open: Descriptors, memory: () => ModuleMemory) {
  const at = (fd: number, right: number, address: number, length: number, lookup = 0): string =>
    resolve(open.get(fd, right), memory().text(address, length), (lookup & followFlag) !== 0);
  return {
    path_create_directory(fd: number, path: number, length: number): void {
      system.mkdir(at(fd, rights.createDirectory, path, length), 0o777);
    },
    path_filestat_get(fd: number, lookup: number, path: number, length: number, result: number): void {
      writeStat(memory(), result, system.stat(at(fd, rights.pathStat, path, length, lookup), false));
    },
    path_filestat_set_times(
      fd: number,
      lookup: number,
      path: number,
      length: number,
      accessed: bigint,
      modified: bigint,
      flags: number,
    ): void {
      const file = at(fd, rights.pathSetTimes, path, length, lookup);
      system.lutimes(file, ...newTimes(system.stat(file, false), [accessed, modified], flags));
    },
    path_link(fd: number, lookup: number, path: number, length: number, toFd: number, to: number, toLength: number) {
      system.link(at(fd, rights.linkSource, path, length, lookup), at(toFd, rights.linkTarget, to, toLength));
    },
    path_open(
      fd: number,
      lookup: number,
      path: number,
      length: number,
      how: number,
      base: bigint,
      inherited: bigint,
      flags: number,
      result: number,
    ): void {
      const [create, onlyFolder, exclusive, truncate] = [1, 2, 4, 8];
      const needed = rights.open | (how & create ? rights.createFile : 0) | (how & truncate ? rights.pathSetSize : 0);
      if ((base | inherited) & ~BigInt(open.get(fd, needed).inherited)) fail('ENOTCAPABLE');
      memory().bytes(result, 4);
      // Node follows a last link whatever the module asks.
      const full = at(fd, needed, path, length, how & exclusive ? lookup : followFlag);
      const file = describeOpen(system.open(full, openFlags(how, Number(base)), 0o666), full.replace(/(.)\/$/, '$1'));
      file.rights &= Number(base);
      file.inherited &= Number(inherited);
      file.flags = flags & 31;
      const number = open.add(file);
      if (how & onlyFolder && file.type !== fileTypes.folder) {
        open.close(number);
        fail('ENOTDIR');
      }
      memory().setSize(result, number);
    },
    path_readlink(fd: number, path: number, length: number, address: number, room: number, result: number): void {
      const target = Buffer.from(system.readlink(at(fd, rights.readlink, path, length)));
      if (target.length >= room) fail('ENOBUFS');
      memory()
        .bytes(address, room)
        .set([...target, 0]);
      memory().setSize(result, target.length);
    },
    path_remove_directory(fd: number, path: number, length: number): void {
      system.rmdir(at(fd, rights.removeDirectory, path, length));
    },
    path_rename(fd: number, path: number, length: number, toFd: number, to: number, toLength: number): void {
      system.rename(at(fd, rights.renameSource, path, length), at(toFd, rights.renameTarget, to, toLength));
    },
    path_symlink(target: number, targetLength: number, fd: number, path: number, length: number): void {
      const text = memory().text(target, targetLength);
      if (text.startsWith('/')) fail('EPERM');
      system.symlink(text, at(fd, rights.symlink, path, length));
    },
    path_unlink_file(fd: number, path: number, length: number): void {
      system.unlink(at(fd, rights.unlink, path, length));
    },
  };
}
