// Brings the host's files into the container as they are needed, as a network file system's client does.
//
// A name is looked up on the host when the guest first uses it, and again once the answer is old. It then
// gets a placeholder, and its content or listing only when the guest reads that. The host therefore sees
// every read of the user's data, and a large folder costs only what is used of it. What the guest has
// changed is never replaced: it stays until it is saved.

import * as fs from 'node:fs';
import { attempt, chunksOf, join, keyOf, lstat, newHash, openFile, withAccess, writeAt } from '../disk.ts';
import { isOpen, whileFrozen } from '../processes.ts';
import type { Failure, Provision } from '../protocol.ts';
import type { Usage } from '../usage.ts';
import type { Host } from './host.ts';
import type { Entry } from './protocol.ts';
import { digestOf, Inode, lockedMode, type Name, type Root } from './tree.ts';

/** How long an answer of the host is trusted. */
export const trustedMs = 100;
/** How many of the names that follow in a listing are handled in the same request. */
const readAhead = 128;

/** A record with the path at which its counterpart is now. */
export interface Located {
  root: Root;
  path: string;
  inode: Inode;
}

export class Cache {
  readonly #host: Host;
  readonly #usage: Usage;
  readonly #rootPaths: Set<string>;
  /** The shared files that have been filled, oldest first. */
  readonly #filled = new Map<Inode, Located>();
  /** The paths that no root keeps, such as node_modules. */
  readonly #excluded: Set<string>;
  /** The bytes of content that have been fetched and are still held. */
  held = 0;
  isMountOpen = false;
  #skipped = 0;

  constructor(host: Host, usage: Usage, roots: Root[], excluded: Set<string>) {
    this.#rootPaths = new Set(roots.map(({ path }) => path));
    this.#host = host;
    this.#usage = usage;
    this.#excluded = excluded;
  }

  /** The clock by which answers grow old. */
  now(): number {
    return performance.now() + this.#skipped;
  }

  /** Stops trusting all that the host has said so far. */
  distrust(): void {
    this.#skipped += 1e7;
  }

  /** Makes one name in a folder agree with the host. */
  async lookUp(folder: Located, name: string, force = false): Promise<void> {
    const { root, path, inode } = folder;
    const known = inode.children?.get(name);
    const now = this.now();
    if (known && known !== inode.lastUsed) {
      inode.isReadInOrder = inode.lastUsed?.next === known;
      inode.lastUsed = known;
    }
    if (inode.doomed || (!force && now < (known ? known.checkedUntil : inode.listedUntil))) return;
    const stats = lstat(join(path, name));
    if (known ? !stats || !root.isInPlace(known, stats) : stats) return;
    const names = [name, ...following(inode).map((next) => next.name)];
    const hostPath = root.hostPath(inode);
    const entries = await this.#host.stat(names.map((each) => join(hostPath, each)));
    if (!known && !entries[0]) return this.#noteMiss(folder);
    this.#edit(folder, () => {
      for (const [index, entry] of entries.entries()) this.#reconcile(folder, names[index] as string, entry);
    });
  }

  /** Makes the entries of folders agree with the host, and returns the first refusal. */
  async list(folders: Located[]): Promise<Failure | undefined> {
    const due = folders.filter(({ inode }) => !inode.doomed && this.now() >= inode.listedUntil);
    if (due.length === 0) return undefined;
    const started = this.now();
    let refusal: Failure | undefined;
    let listed = new Set<string>();
    let previous: Name | undefined;
    const paths = due.map(({ root, inode }) => root.hostPath(inode));
    await this.#host.list(paths, (index, { entries = [], more, failure }) => {
      const folder = due[index] as Located;
      const { inode } = folder;
      // A folder that has gone from the host holds only what the guest has put there.
      const isComplete = !more && (!failure || failure.code === 'ENOENT');
      const isThere = this.#edit(folder, () => {
        for (const entry of entries as Entry[]) {
          listed.add(entry.name);
          this.#reconcile(folder, entry.name, entry);
          const name = inode.children?.get(entry.name);
          if (previous) previous.next = name;
          previous = name;
        }
        if (!isComplete) return;
        for (const name of inode.children?.keys() ?? []) if (!listed.has(name)) this.#reconcile(folder, name, null);
      });
      if (more) return;
      listed = new Set();
      previous = undefined;
      if (!isComplete) refusal ??= failure;
      if (!isComplete || !isThere) return;
      // A long listing is trusted for longer, so that listing again never takes most of the time.
      inode.listedUntil = this.now() + Math.max(trustedMs, 10 * (this.now() - started));
      reveal(folder);
    });
    return refusal;
  }

  /** Gives placeholder files their content, and returns why the first of them has none. */
  async fill(files: Located[]): Promise<Failure | undefined> {
    if (files.length === 0) return undefined;
    this.#host.read(files.map(({ root, inode }) => root.hostPath(inode)));
    const failures: (Failure | undefined)[] = [];
    for (const file of files) {
      const { entries: [entry] = [], failure } = await this.#host.nextFile();
      if (!entry) failures.push(failure);
      // The guest may be appending, and its bytes must move if the host's part has another size now.
      else if (entry.size === file.inode.size) failures.push(await this.#receive(file, entry));
      else failures.push(await whileFrozen(() => this.#receive(file, entry)));
    }
    return failures[0];
  }

  /** Has the host unlock the mount, in order to read this file there. It cannot see what else is read then. */
  async openMount(hostPath: string): Promise<void> {
    if (!this.isMountOpen) await this.#host.ask({ op: 'open mount', paths: [hostPath] });
    this.isMountOpen = true;
  }

  /** The small placeholders that the guest is likely to read next in a folder. */
  likelyNext({ root, path, inode }: Located): Located[] {
    const isSmall = ({ type, size }: Inode): boolean => type === 'file' && size <= 32 << 10;
    return following(inode)
      .map((next) => ({ root, path: join(path, next.name), inode: next.inode }))
      .filter((each) => isSmall(each.inode) && each.inode.isPlaceholder && isCurrent(each));
  }

  /** Describes the names that the guest is likely to use next in a folder, so that it need not ask for each. */
  describeNext(folder: Located): Pick<Provision, 'next' | 'validMs'> {
    const now = this.now();
    const next: Provision['next'] = [];
    let until = now + trustedMs;
    for (const { name, inode, checkedUntil } of following(folder.inode)) {
      const each = { root: folder.root, path: join(folder.path, name), inode };
      if (checkedUntil <= now || inode.type === 'link' || inode.linksToMount || !isCurrent(each)) continue;
      next.push([name, inode.placeholderMode ?? null]);
      until = Math.min(until, checkedUntil);
    }
    if (next.length === 0) return {};
    // The guest comes back at the name after these.
    folder.inode.lastUsed = folder.inode.children?.get(next.at(-1)?.[0] ?? '');
    return { next, validMs: until - now };
  }

  /** Turns unchanged files back into placeholders, so that a script can read more than the container holds. */
  shrinkTo(bytes: number): void {
    for (const { path, inode } of bytes < 0 ? [] : this.#filled.values()) {
      if (this.held <= bytes) return;
      this.#filled.delete(inode);
      const stats = lstat(path);
      if (!stats || keyOf(stats) !== inode.key || !isClean(inode, path, stats) || isOpen(stats)) continue;
      fs.chmodSync(path, 0o200);
      for (const size of [0, stats.size]) fs.truncateSync(path, size);
      fs.utimesSync(path, stats.atimeMs / 1000, stats.mtimeMs / 1000);
      fs.chmodSync(path, 0);
      inode.placeholderMode = inode.mode;
      inode.agree(fs.lstatSync(path));
      this.held -= this.#usage.withdraw(inode);
      this.#usage.grant(inode, 0);
    }
  }

  /** Takes a record off the count of what the host has provided, once its counterpart is gone. */
  release(root: Root, inode: Inode): void {
    if (inode.names.length > 0) return;
    root.release(inode);
    this.#filled.delete(inode);
    this.held -= this.#usage.withdraw(inode);
  }

  /** Drops all the records beneath a folder. */
  forget(root: Root, folder: Inode): void {
    for (const name of folder.children?.values() ?? []) {
      this.forget(root, name.inode);
      root.detach(name);
      this.release(root, name.inode);
    }
  }

  /** A guest that makes many files in a folder is spared a question for each, if the folder can be listed. */
  async #noteMiss(folder: Located): Promise<void> {
    const { root, inode } = folder;
    const misses = ++inode.misses;
    const isPowerOfTwo = (misses & (misses - 1)) === 0;
    if (misses < 16 || !isPowerOfTwo) return;
    const { allowed } = await this.#host.ask({ op: 'may list', paths: [root.hostPath(inode)], files: 4 * misses });
    if (!allowed) return;
    await this.list([folder]);
    inode.misses = misses - 1; // The next miss lists it again.
  }

  async #receive(file: Located, entry: Entry): Promise<Failure | undefined> {
    const { root, path, inode } = file;
    const before = lstat(path);
    const isWanted = before !== undefined && inode.isPlaceholder && keyOf(before) === inode.key;
    const fd = isWanted ? attempt(() => openFile(path, 'write')) : undefined;
    if (fd === undefined || before === undefined) return (await this.#host.nextContent(() => {})).failure;
    try {
      const hash = newHash();
      const moves = entry.size !== inode.size;
      const appended = moves ? Array.from(chunksOf(path, inode.size, before.size), (chunk) => Buffer.from(chunk)) : [];
      const isAsPlaced = before.mtimeMs === inode.mtime && before.size === inode.size;
      if (moves) {
        fs.ftruncateSync(fd, 0);
        fs.ftruncateSync(fd, entry.size);
        writeAt(fd, Buffer.concat(appended), entry.size);
        inode.size = entry.size;
      }
      let position = 0;
      let unwritten: Failure | undefined;
      const reply = await this.#host.nextContent((chunk) => {
        this.#usage.grant(inode, chunk.length);
        this.held += chunk.length;
        hash.update(chunk);
        try {
          writeAt(fd, chunk, position);
        } catch (error) {
          unwritten ??= { message: (error as Error).message, code: 'ERR_SANDBOX_LIMIT' };
        }
        position += chunk.length;
      });
      const mtime = isAsPlaced ? entry.mtime : before.mtimeMs;
      fs.futimesSync(fd, mtime / 1000, mtime / 1000);
      if (isAsPlaced) inode.mtime = fs.fstatSync(fd).mtimeMs;
      const failure = reply.failure ?? unwritten;
      if (failure) return failure;
      fs.fchmodSync(fd, inode.placeholderMode ?? inode.mode);
      inode.placeholderMode = undefined;
      inode.digest = hash.digest('base64');
      if (root.spec.shared) this.#filled.set(inode, file);
      inode.version = entry.version;
      if (entry.linked) root.linked.set(entry.version, inode);
      if (isAsPlaced) inode.ctime = fs.fstatSync(fd).ctimeMs;
      return undefined;
    } finally {
      fs.closeSync(fd);
    }
  }

  /** Changes a folder's entries without changing its time. It does nothing if the folder has moved. */
  #edit({ root, path, inode }: Located, change: () => void): boolean {
    const before = lstat(path);
    if (!before || (inode !== root.top && keyOf(before) !== inode.key)) return false;
    withAccess(path, 0o300, change);
    if (lstat(path)?.mtimeMs !== before.mtimeMs)
      attempt(() => fs.utimesSync(path, before.atimeMs / 1000, before.mtimeMs / 1000));
    return true;
  }

  #reconcile(folder: Located, name: string, entry: Entry | null): void {
    const { root } = folder;
    const path = join(folder.path, name);
    if (this.#excluded.has(path) || (path !== root.path && this.#rootPaths.has(path))) return;
    const known = folder.inode.children?.get(name);
    const stats = lstat(path);
    if (known) {
      if (!stats || !root.isInPlace(known, stats)) return;
      known.checkedUntil = this.now() + trustedMs;
      const { inode } = known;
      if (entry?.type === inode.type && (entry.type === 'folder' || entry.version === inode.version)) {
        followMode({ root, path, inode }, stats, entry.mode);
        return;
      }
      if ((inode.isRefusedLink && !entry) || !this.#evict(root, known, path)) return;
    } else if (stats) {
      return;
    }
    if (entry) attempt(() => this.#place(folder, path, entry));
  }

  /** Removes a counterpart that is out of date, unless that would lose the guest's work. */
  #evict(root: Root, name: Name, path: string): boolean {
    const { inode } = name;
    const stats = lstat(path);
    if (!stats || keyOf(stats) !== inode.key) return false;
    if (inode.type === 'folder') {
      withAccess(path, 0o300, () => {
        for (const child of inode.children?.values() ?? []) this.#evict(root, child, join(path, child.name));
      });
      if (inode.children?.size !== 0 || attempt(() => fs.rmdirSync(path) ?? true) === undefined) return false;
    } else {
      if (inode.type === 'file' && !inode.linksToMount && (!isClean(inode, path, stats) || isOpen(stats))) return false;
      fs.unlinkSync(path);
    }
    root.detach(name);
    this.release(root, inode);
    return true;
  }

  #place({ root, inode: folder }: Located, path: string, entry: Entry): void {
    const twin = entry.linked ? root.linked.get(entry.version) : undefined;
    const twinPath = twin && locate(root, twin);
    if (twin && twinPath) {
      fs.linkSync(twinPath, path);
      twin.unseenNames--;
      root.attach(folder, entry.name, twin).checkedUntil = this.now() + trustedMs;
      return;
    }
    const inode = new Inode(entry.type, entry.mode);
    inode.version = entry.version;
    inode.unseenNames = entry.linked ?? 0;
    if (entry.type === 'link') fs.symlinkSync(entry.target ?? '', path);
    else if (entry.type === 'folder') fs.mkdirSync(path, { mode: 0 });
    else makeSparseFile(path, entry.size);
    if (entry.type === 'file' && entry.size === 0) inode.digest = digestOf(path, 0);
    else if (entry.type !== 'link') inode.placeholderMode = entry.mode;
    const mode = inode.isPlaceholder ? lockedMode(entry.type, entry.mode) : entry.mode;
    if (entry.type === 'folder' || (entry.type === 'file' && mode !== 0)) fs.chmodSync(path, mode);
    fs.lutimesSync(path, entry.mtime / 1000, entry.mtime / 1000);
    const stats = fs.lstatSync(path);
    inode.agree(stats);
    root.bind(inode, stats);
    root.attach(folder, entry.name, inode).checkedUntil = this.now() + trustedMs;
    if (entry.linked) root.linked.set(entry.version, inode);
    this.#usage.grant(inode, 0);
  }
}

/** The names after the one that was used last, if the guest is going through a folder in order. */
function following(folder: Inode): Name[] {
  const names: Name[] = [];
  let next = folder.isReadInOrder ? folder.lastUsed?.next : undefined;
  for (; next && names.length < readAhead; next = next.next) names.push(next);
  return names;
}

export function makeSparseFile(path: string, size: number): void {
  const fd = fs.openSync(path, 'wx', 0);
  try {
    if (size > 0) fs.ftruncateSync(fd, size);
  } finally {
    fs.closeSync(fd);
  }
}

/** Gives a placeholder its true mode. */
export function reveal({ path, inode }: Located): void {
  if (inode.placeholderMode === undefined) return;
  fs.chmodSync(path, inode.placeholderMode);
  inode.placeholderMode = undefined;
}

function isCurrent({ path, inode }: Located): boolean {
  const stats = lstat(path);
  return stats !== undefined && keyOf(stats) === inode.key;
}

/** Finds a record's counterpart, which has nearly always stayed where it was put. */
function locate(root: Root, inode: Inode): string | undefined {
  const usual = inode.names.map((name) => root.hostPath(name)).find((path) => isCurrent({ root, path, inode }));
  const search = (path: string): string | undefined => {
    const stats = lstat(path);
    if (!stats?.isDirectory()) return stats && keyOf(stats) === inode.key ? path : undefined;
    for (const name of attempt(() => withAccess(path, 0o500, () => fs.readdirSync(path))) ?? []) {
      const found = search(join(path, name));
      if (found) return found;
    }
    return undefined;
  };
  return usual ?? search(root.path);
}

function isClean(inode: Inode, path: string, stats: fs.Stats): boolean {
  if (inode.isUntouched(stats) && (inode.placeholderMode ?? inode.mode) === inode.mode) return true;
  const mode = inode.placeholderMode ?? stats.mode & 0o777;
  if (stats.size !== inode.size || stats.mtimeMs !== inode.mtime || mode !== inode.mode) return false;
  return inode.isPlaceholder || digestOf(path, stats.size) === inode.digest;
}

/** Takes over a mode that has changed on the host, unless the guest has changed it too. */
export function followMode({ path, inode }: Located, stats: fs.Stats, mode: number): void {
  const isGuestsOwn = (inode.placeholderMode ?? stats.mode & 0o777) !== inode.mode;
  if (mode === inode.mode || inode.type === 'link' || inode.linksToMount || isGuestsOwn) return;
  inode.mode = mode;
  if (inode.isPlaceholder) inode.placeholderMode = mode;
  attempt(() => fs.chmodSync(path, inode.isPlaceholder ? lockedMode(inode.type, mode) : mode));
}
