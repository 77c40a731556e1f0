// Files on their way in and out. The agent remembers the state in which the host last saw each
// watched path, and so finds what the guest has changed.
//
// All file calls of the agent are synchronous. The others need Node's thread pool, and Node aborts
// if it cannot start that because a guest has used up the process limit.

import * as fs from 'node:fs';
import { dirname, extname } from 'node:path';
import type { Writable } from 'node:stream';
import { type Entry, isWithin, paths } from './protocol.ts';
import { type DataRecord, decodeMessage, encode, encodeMessage, kinds, write } from './records.ts';

const chunkSize = 256 << 10;

export type RecordSource = () => Promise<DataRecord | undefined> | DataRecord | undefined;

export function attempt<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

function lstat(path: string): fs.BigIntStats | undefined {
  return attempt(() => fs.lstatSync(path, { bigint: true, throwIfNoEntry: false }));
}

function stampOf(stats: fs.BigIntStats): string {
  return stats.isDirectory() ? 'folder' : `${stats.ino} ${stats.size} ${stats.mtimeNs} ${stats.ctimeNs}`;
}

/** Changes whenever the path is written or replaced. It is undefined for an absent path. */
export function stamp(path: string): string | undefined {
  const stats = lstat(path);
  return stats && stampOf(stats);
}

export function remove(path: string): void {
  if (lstat(path)?.isDirectory()) fs.rmSync(path, { recursive: true, force: true });
  else attempt(() => fs.unlinkSync(path));
}

/** Makes a path, and again after clearing the way if that fails. */
function make<Result>(path: string, create: () => Result): Result {
  try {
    return create();
  } catch {
    remove(path);
    fs.mkdirSync(dirname(path), { recursive: true });
    return create();
  }
}

export interface Placement {
  /** Returns where an entry goes. */
  before(entry: Entry): string;
  after?(entry: Entry): void;
}

/** Applies a series of entries, up to its end. */
export async function unpack(next: RecordSource, placement: Placement): Promise<void> {
  let record = await next();
  for (let entry = decodeMessage<Entry>(record); entry.type !== 'end'; entry = decodeMessage<Entry>(record)) {
    const { type, mode, mtime, target = '' } = entry;
    const path = placement.before(entry);
    record = await next();
    if (type === 'file') {
      const fd = make(path, () => fs.openSync(path, 'wx', mode));
      try {
        for (; record?.kind === kinds.data; record = await next()) fs.writeFileSync(fd, record.body);
        if (mtime) fs.futimesSync(fd, mtime / 1000, mtime / 1000);
        decodeMessage(record);
      } catch (error) {
        remove(path); // Half a file would be taken for the guest's work, and saved.
        throw error;
      } finally {
        fs.closeSync(fd);
      }
    } else if (type === 'folder') {
      make(path, () => fs.mkdirSync(path, { recursive: true }));
    } else if (type === 'link') {
      make(path, () => fs.symlinkSync(target, path));
    } else {
      remove(path);
    }
    placement.after?.(entry);
  }
}

type Manifest = Record<string, unknown> & { dependencies?: object };

function readManifest(): Manifest | undefined {
  return attempt(() => JSON.parse(fs.readFileSync(paths.manifest, 'utf8')) as Manifest);
}

export class Mirror {
  readonly #watched: string[];
  readonly #unwatched: Set<string>;
  readonly #seen = new Map<string, string | undefined>();
  readonly #dropped = new Set<string>();
  #manifestStamp: string | undefined;

  constructor(watched: string[], unwatched: string[]) {
    this.#watched = watched;
    this.#unwatched = new Set(unwatched);
    for (const root of watched) attempt(() => fs.mkdirSync(dirname(root), { recursive: true }));
  }

  /** Applies the host's changes. */
  async put(next: RecordSource): Promise<void> {
    let edited: Manifest | undefined;
    await unpack(next, {
      before: ({ path }) => {
        if (path === paths.manifest && stamp(path) !== this.#manifestStamp) edited = readManifest();
        if (this.#watches(path)) this.#setAside(path);
        this.#seen.delete(path);
        return path;
      },
      after: ({ path, type }) => {
        if (path === paths.manifest) this.#keepEdits(edited);
        else if (type !== 'gone' && this.#watches(path)) this.#seen.set(path, stamp(path));
      },
    });
  }

  /** Has the next collection discard these files rather than report them half written. */
  drop(files: Iterable<string>): void {
    for (const path of files) this.#dropped.add(path);
  }

  /** Sends the guest's changes: first what is gone, then each folder before its content. */
  async collect(to: Writable): Promise<void> {
    const present = new Map<string, fs.BigIntStats>();
    for (const root of this.#watched) this.#walk(root, present);
    for (const path of this.#seen.keys()) {
      if (present.has(path)) continue;
      this.#seen.delete(path);
      await write(to, encodeMessage({ type: 'gone', path }));
    }
    for (const [path, stats] of present) {
      if (this.#seen.get(path) === stampOf(stats)) continue;
      if (this.#dropped.has(path)) {
        remove(path);
        this.#seen.delete(path);
        await write(to, encodeMessage({ type: 'dropped', path }));
      } else {
        this.#seen.set(path, stampOf(stats));
        await send(path, stats, to);
      }
    }
    this.#dropped.clear();
    await write(to, encodeMessage({ type: 'end', path: '' }));
  }

  #watches(path: string): boolean {
    return !this.#unwatched.has(path) && this.#watched.some((root) => isWithin(path, root));
  }

  #walk(path: string, found: Map<string, fs.BigIntStats>): void {
    const stats = this.#unwatched.has(path) ? undefined : lstat(path);
    if (!stats || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) return;
    found.set(path, readable(path, stats));
    if (!stats.isDirectory()) return;
    for (const name of attempt(() => fs.readdirSync(path)) ?? []) this.#walk(`${path}/${name}`, found);
  }

  /** Where both sides have changed a file between two calls, the guest's gets a new name. */
  #setAside(path: string): void {
    const stats = lstat(path);
    if (!stats?.isFile() || this.#seen.get(path) === stampOf(stats)) return;
    const extension = extname(path);
    for (let number = 1; ; number++) {
      const renamed = `${path.slice(0, path.length - extension.length)}-${number}${extension}`;
      if (lstat(renamed)) continue;
      fs.renameSync(path, renamed);
      return;
    }
  }

  /** Each run brings its own package.json. Without this, npm would prune what a shell installed. */
  #keepEdits(edited: Manifest | undefined): void {
    const fresh = edited && readManifest();
    if (edited && fresh) {
      const dependencies = { ...edited.dependencies, ...fresh.dependencies };
      const merged = { ...edited, ...fresh, type: fresh.type, dependencies };
      fs.writeFileSync(paths.manifest, `${JSON.stringify(merged, null, 2)}\n`);
    }
    this.#manifestStamp = edited ? undefined : stamp(paths.manifest);
  }
}

/** What the guest has made unreadable would otherwise be lost, or count as emptied. */
function readable(path: string, stats: fs.BigIntStats): fs.BigIntStats {
  const needed = stats.isDirectory() ? 0o500n : 0o400n;
  if ((stats.mode & needed) === needed) return stats;
  attempt(() => fs.chmodSync(path, Number(stats.mode | needed)));
  return lstat(path) ?? stats;
}

async function send(path: string, stats: fs.BigIntStats, to: Writable): Promise<void> {
  const mode = Number(stats.mode) & 0o777;
  if (stats.isDirectory()) return write(to, encodeMessage({ type: 'folder', path, mode }));
  if (stats.isSymbolicLink()) {
    const target = attempt(() => fs.readlinkSync(path));
    return target === undefined ? undefined : write(to, encodeMessage({ type: 'link', path, target }));
  }
  const fd = attempt(() => fs.openSync(path, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK));
  if (fd === undefined) return;
  try {
    const size = Number(stats.size);
    await write(to, encodeMessage({ type: 'file', path, mode, size, mtime: Number(stats.mtimeMs) }));
    const chunk = Buffer.allocUnsafe(Math.min(size, chunkSize));
    for (let sent = 0; sent < size; ) {
      const count = fs.readSync(fd, chunk, 0, Math.min(chunk.length, size - sent), sent);
      if (count === 0) break;
      await write(to, encode(kinds.data, chunk.subarray(0, count)));
      sent += count;
    }
  } finally {
    fs.closeSync(fd);
  }
}
