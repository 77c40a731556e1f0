import type { Buffer } from '../../buffer.ts';
import process from '../../process.ts';
import { constants } from './constants.ts';
import { type StatFields, space } from './system.ts';

const { S_IFBLK, S_IFCHR, S_IFDIR, S_IFIFO, S_IFLNK, S_IFMT, S_IFREG, S_IFSOCK } = constants;
const times = ['atime', 'mtime', 'ctime', 'birthtime'];
const blockSize = 4096;

abstract class Typed {
  abstract _checkModeProperty(bits: number): boolean;

  isDirectory(): boolean {
    return this._checkModeProperty(S_IFDIR);
  }

  isFile(): boolean {
    return this._checkModeProperty(S_IFREG);
  }

  isBlockDevice(): boolean {
    return this._checkModeProperty(S_IFBLK);
  }

  isCharacterDevice(): boolean {
    return this._checkModeProperty(S_IFCHR);
  }

  isSymbolicLink(): boolean {
    return this._checkModeProperty(S_IFLNK);
  }

  isFIFO(): boolean {
    return this._checkModeProperty(S_IFIFO);
  }

  isSocket(): boolean {
    return this._checkModeProperty(S_IFSOCK);
  }
}

class StatsBase extends Typed {
  declare mode: number | bigint;

  _checkModeProperty(bits: number): boolean {
    return (Number(this.mode) & S_IFMT) === bits;
  }
}

// As in Node, a Date is made on first use, and from then on is an own property.
for (const name of times) {
  const set = function (this: object, value: unknown): void {
    Object.defineProperty(this, name, { value, enumerable: true, writable: true, configurable: true });
  };
  const get = function (this: Record<string, unknown>): unknown {
    set.call(this, new Date(Math.round(Number(this[`${name}Ms`]))));
    return this[name];
  };
  Object.defineProperty(StatsBase.prototype, name, { get, set, enumerable: true, configurable: true });
}

export class Stats extends StatsBase {}
class BigIntStats extends StatsBase {}
class StatFs {}

const asBigInts = (values: Record<string, number>): object =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, BigInt(value)]));

export function toStats(fields: StatFields, bigint: unknown): Stats {
  const [mode, nlink, ino, size] = fields;
  const uid = process.getuid();
  const blocks = Math.ceil(size / blockSize) * 8;
  const basics = { dev: 1, mode, nlink, uid, gid: uid, rdev: 0, blksize: blockSize, ino, size, blocks };
  if (bigint === true) {
    const nanoseconds = times.map((_, i) => BigInt(fields[4 + 2 * i]) * 1_000_000_000n + BigInt(fields[5 + 2 * i]));
    const inUnit = (unit: string, scale: bigint): object =>
      Object.fromEntries(times.map((name, i) => [name + unit, nanoseconds[i] / scale]));
    return Object.assign(new BigIntStats(), asBigInts(basics), inUnit('Ms', 1_000_000n), inUnit('Ns', 1n));
  }
  return Object.assign(new Stats(), basics, {
    atimeMs: fields[4] * 1000 + fields[5] / 1e6,
    mtimeMs: fields[6] * 1000 + fields[7] / 1e6,
    ctimeMs: fields[8] * 1000 + fields[9] / 1e6,
    birthtimeMs: fields[10] * 1000 + fields[11] / 1e6,
  });
}

/** Describes the job's limits as a tmpfs. */
export function fileSystemStats(bigint: unknown): object {
  const [bytes, freeBytes, files, ffree] = space();
  const bfree = Math.floor(freeBytes / blockSize);
  const blocks = Math.floor(bytes / blockSize);
  const values = { type: 0x01021994, bsize: blockSize, frsize: blockSize, blocks, bfree, bavail: bfree, files, ffree };
  return Object.assign(new StatFs(), bigint === true ? asBigInts(values) : values);
}

const type = Symbol('type');
/** The type bits, by the number of a UV_DIRENT_ constant. */
const direntTypes = [0, S_IFREG, S_IFDIR, S_IFLNK, S_IFIFO, S_IFSOCK, S_IFCHR, S_IFBLK];

export const direntType = (bits: number): number => direntTypes.indexOf(bits & S_IFMT);

export class Dirent extends Typed {
  name: string | Buffer;
  parentPath: string;
  [type]: number;

  constructor(name: string | Buffer, kind: number, parentPath: string) {
    super();
    this.name = name;
    this.parentPath = parentPath;
    this[type] = kind;
  }

  _checkModeProperty(bits: number): boolean {
    return direntTypes[this[type]] === bits;
  }
}
