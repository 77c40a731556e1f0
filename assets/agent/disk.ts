// Small helpers for the container's own file system.
//
// All file calls of the agent are synchronous. The others need Node's thread pool, and Node aborts
// if it cannot start that because a guest has used up the process limit.

import type { Hash } from 'node:crypto';
import * as fs from 'node:fs';

/** Returns undefined if the action throws. */
export function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export function lstat(path: string): fs.Stats | undefined {
  return attempt(() => fs.lstatSync(path, { throwIfNoEntry: false }));
}

/** Identifies a file whatever its name. A tmpfs does not use an inode number twice. */
export function keyOf(stats: fs.Stats): string {
  return `${stats.dev} ${stats.ino}`;
}

export function join(folder: string, name: string): string {
  return folder === '/' ? `/${name}` : `${folder}/${name}`;
}

/** Removes a path and all beneath it, whatever their modes. */
export function remove(path: string): void {
  if (!lstat(path)?.isDirectory()) return void attempt(() => fs.unlinkSync(path));
  attempt(() => fs.chmodSync(path, 0o700));
  for (const name of attempt(() => fs.readdirSync(path)) ?? []) remove(join(path, name));
  attempt(() => fs.rmdirSync(path));
}

/** Runs an action for which the owner of a path needs these permission bits. */
export function withAccess<Result>(path: string, bits: number, action: () => Result): Result {
  const mode = lstat(path)?.mode;
  if (mode === undefined || (mode & bits) === bits) return action();
  fs.chmodSync(path, mode | bits);
  try {
    return action();
  } finally {
    attempt(() => fs.chmodSync(path, mode));
  }
}

export function openFile(path: string, to: 'read' | 'write'): number {
  const { O_RDONLY, O_WRONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;
  const flags = (to === 'read' ? O_RDONLY : O_WRONLY) | O_NONBLOCK | O_NOFOLLOW;
  return withAccess(path, to === 'read' ? 0o400 : 0o200, () => fs.openSync(path, flags));
}

export function newHash(): Hash {
  // It is loaded only now, since many jobs have nothing to hash.
  return (require('node:crypto') as typeof import('node:crypto')).createHash('sha256');
}

const chunkSize = 256 << 10;

/** Yields a range of a file. Each chunk is valid only until the next is asked for. */
export function* chunksOf(path: string, start: number, end: number): Generator<Buffer> {
  if (start >= end) return;
  const fd = openFile(path, 'read');
  try {
    const chunk = Buffer.allocUnsafe(Math.min(end - start, chunkSize));
    for (let position = start; position < end; ) {
      const count = fs.readSync(fd, chunk, 0, Math.min(chunk.length, end - position), position);
      if (count === 0) return;
      yield chunk.subarray(0, count);
      position += count;
    }
  } finally {
    fs.closeSync(fd);
  }
}

export function writeAt(fd: number, bytes: Buffer, position: number): void {
  for (let done = 0; done < bytes.length; ) done += fs.writeSync(fd, bytes, done, bytes.length - done, position + done);
}
