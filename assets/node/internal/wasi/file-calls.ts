// These are the system calls on open files.

import { Buffer } from '../../buffer.ts';
import * as system from '../fs/system.ts';
import { appendFlag, type Descriptor, type Descriptors, fileTypeOf, fileTypes, rights } from './descriptors.ts';
import { fail } from './errno.ts';
import type { ModuleMemory } from './memory.ts';

const [inodeField, sizeField, firstTimeField] = [2, 3, 4];

export function writeStat(memory: ModuleMemory, address: number, stat: system.StatFields): void {
  const [mode, links, inode, size] = stat;
  const time = (index: number) => {
    const at = firstTimeField + 2 * index;
    return BigInt(stat[at]) * 1_000_000_000n + BigInt(stat[at + 1]);
  };
  memory.bytes(address, 64);
  for (const [index, value] of [0, inode, fileTypeOf(mode), links, size, time(0), time(1), time(2)].entries()) {
    memory.set64(address + 8 * index, value);
  }
}

/** Returns the times of access and of modification, in seconds, that a call asks for. */
export function newTimes(stat: system.StatFields, times: bigint[], flags: number): [number, number] {
  const [given, now] = [1, 2];
  if (flags > 15) fail('EINVAL');
  const choose = (index: number): number => {
    const choice = (flags >> (2 * index)) & (given | now);
    if (choice === (given | now)) fail('EINVAL');
    if (choice !== 0) return choice === now ? Date.now() / 1e3 : Number(times[index]) / 1e9;
    return stat[firstTimeField + 2 * index] + stat[firstTimeField + 2 * index + 1] / 1e9;
  };
  return [choose(0), choose(1)];
}

const sizeOf = (file: Descriptor): number => system.fstat(file.fd)[sizeField];

function toOffset(value: bigint): number {
  return value < 0n || value > Number.MAX_SAFE_INTEGER ? fail('EINVAL') : Number(value);
}

/** Reads or writes each range in turn, and stops at the first that is cut short. */
function transfer(move: typeof system.read, file: Descriptor, ranges: Uint8Array[], position: number): number {
  let total = 0;
  for (const range of ranges) {
    if (range.length === 0) continue;
    const moved = move(file.fd, range, position < 0 ? -1 : position + total);
    total += moved;
    // A second read of a stream could wait for input that the module does not need yet.
    if (moved < range.length || (position < 0 && move === system.read)) break;
  }
  return total;
}

function listFolder(folder: Descriptor, room: number, first: number): Uint8Array {
  const headerSize = 24;
  const [names, types] = system.scandir(folder.path);
  const entries: Uint8Array[] = [];
  for (let index = first, used = 0; index < names.length && used < room; index++) {
    const name = Buffer.from(names[index]);
    const header = new DataView(new ArrayBuffer(headerSize));
    header.setBigUint64(0, BigInt(index + 1), true);
    header.setBigUint64(8, BigInt(system.stat(`${folder.path}/${names[index]}`, false)[inodeField]), true);
    header.setUint32(16, name.length, true);
    header.setUint8(20, fileTypeOf(types.charCodeAt(index) << 12));
    entries.push(new Uint8Array(header.buffer), name);
    used += headerSize + name.length;
  }
  return Buffer.concat(entries).subarray(0, room);
}

export function fileCalls(open: Descriptors, memory: () => ModuleMemory) {
  const preopenedName = (fd: number) => Buffer.from(open.get(fd).preopenedAs ?? fail('EINVAL'));
  const sequential = (move: typeof system.read, right: number) => {
    return (fd: number, vectors: number, count: number, result: number): void => {
      const file = open.get(fd, right);
      const ranges = memory().vectors(vectors, count);
      if (right === rights.write && file.flags & appendFlag && file.position >= 0) file.position = sizeOf(file);
      const moved = transfer(move, file, ranges, file.position);
      if (file.position >= 0) file.position += moved;
      memory().setSize(result, moved);
    };
  };
  const positioned = (move: typeof system.read, right: number) => {
    return (fd: number, vectors: number, count: number, offset: bigint, result: number): void => {
      const file = open.get(fd, right | rights.seek);
      memory().setSize(result, transfer(move, file, memory().vectors(vectors, count), toOffset(offset)));
    };
  };
  return {
    fd_advise(fd: number, _offset: bigint, _length: bigint, advice: number): void {
      open.get(fd, rights.advise);
      if (advice > 5) fail('EINVAL');
    },
    fd_allocate(fd: number, offset: bigint, length: bigint): void {
      const file = open.get(fd, rights.allocate);
      if (offset + length > sizeOf(file)) system.ftruncate(file.fd, toOffset(offset + length));
    },
    fd_close: (fd: number): void => open.close(fd),
    fd_datasync: (fd: number): void => system.fsync(open.get(fd, rights.datasync).fd),
    fd_fdstat_get(fd: number, result: number): void {
      const file = open.get(fd);
      memory().set64(result, file.type | (file.flags << 16));
      memory().set64(result + 8, file.rights);
      memory().set64(result + 16, file.inherited);
    },
    fd_fdstat_set_flags(fd: number, flags: number): void {
      open.get(fd, rights.setFlags).flags = flags & 31;
    },
    fd_fdstat_set_rights(fd: number, base: bigint, inherited: bigint): void {
      const file = open.get(fd);
      if (base & ~BigInt(file.rights) || inherited & ~BigInt(file.inherited)) fail('ENOTCAPABLE');
      [file.rights, file.inherited] = [Number(base), Number(inherited)];
    },
    fd_filestat_get(fd: number, result: number): void {
      writeStat(memory(), result, system.fstat(open.get(fd, rights.stat).fd));
    },
    fd_filestat_set_size(fd: number, size: bigint): void {
      system.ftruncate(open.get(fd, rights.setSize).fd, toOffset(size));
    },
    fd_filestat_set_times(fd: number, accessed: bigint, modified: bigint, flags: number): void {
      const file = open.get(fd, rights.setTimes);
      system.futimes(file.fd, ...newTimes(system.fstat(file.fd), [accessed, modified], flags));
    },
    fd_pread: positioned(system.read, rights.read),
    fd_prestat_get(fd: number, result: number): void {
      memory().set64(result, BigInt(preopenedName(fd).length) << 32n);
    },
    fd_prestat_dir_name(fd: number, address: number, length: number): void {
      const name = preopenedName(fd);
      if (length < name.length) fail('ENOBUFS');
      memory().bytes(address, length).set(name);
    },
    fd_pwrite: positioned(system.write, rights.write),
    fd_read: sequential(system.read, rights.read),
    fd_readdir(fd: number, address: number, length: number, cookie: bigint, result: number): void {
      const folder = open.get(fd, rights.readdir);
      if (folder.type !== fileTypes.folder) fail('ENOTDIR');
      const listing = listFolder(folder, length, toOffset(cookie));
      memory().bytes(address, length).set(listing);
      memory().setSize(result, listing.length);
    },
    fd_renumber: (from: number, to: number): void => open.renumber(from, to),
    fd_seek(fd: number, offset: bigint, whence: number, result: number): void {
      const file = open.get(fd, rights.seek);
      const origin = [0, file.position, sizeOf(file)][whence] ?? fail('EINVAL');
      file.position = toOffset(BigInt(origin) + offset);
      memory().set64(result, file.position);
    },
    fd_sync: (fd: number): void => system.fsync(open.get(fd, rights.sync).fd),
    fd_tell: (fd: number, result: number): void => memory().set64(result, open.get(fd, rights.tell).position),
    fd_write: sequential(system.write, rights.write),
  };
}
