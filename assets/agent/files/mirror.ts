// The container's copy of the workspace: what happens to it at the start and end of a call, and when a
// Node process says what it is about to do (see preload/files.ts).
//
// The working folder is copied whole. FILES_DIR and granted paths are shared with other jobs and hold the
// user's data, so they are fetched only as far as they are used.

import * as fs from 'node:fs';
import { basename, dirname } from 'node:path';
import { attempt, join, keyOf, lstat, remove, withAccess } from '../disk.ts';
import {
  type Begin,
  type Failure,
  type FileSettings,
  type Hello,
  type Need,
  type Provision,
  paths,
} from '../protocol.ts';
import type { Usage } from '../usage.ts';
import { Cache, followMode, type Located, reveal, trustedMs } from './cache.ts';
import { Call } from './call.ts';
import { deliver, mostBytes, mountedPath, recordsIn, tooLarge } from './deliver.ts';
import type { Host } from './host.ts';
import { type Place, Resolver, topOf } from './resolve.ts';
import { keepTop, Saver } from './saver.ts';
import { type Inode, lockedMode, Root } from './tree.ts';

/** A file of this size is read from its root's mount, if there is one, rather than copied. */
const largeFile = 1 << 20;
/** So is any file, once this much has been copied. */
const muchCopied = 64 << 20;

export class Mirror {
  readonly #host: Host;
  readonly #roots: Root[];
  readonly #shared: Root[];
  readonly #cache: Cache;
  readonly #saver: Saver;
  readonly #resolver: Resolver;
  readonly #settings: FileSettings;
  #queue: Promise<unknown> = Promise.resolve();
  /** It is undefined between calls, when files can be fetched but not saved. */
  #call: Call | undefined;
  #isUsed = false;
  /** The folder in which a file was read last. */
  #lastRead: Inode | undefined;
  /** A process whose reads cannot be seen may be running. */
  #hasBlindReader = false;
  /** Until when all that fits is taken to have been fetched. */
  #deliveredUntil = 0;

  constructor(hello: Hello, host: Host, usage: Usage) {
    const excluded = new Set(hello.excluded);
    this.#host = host;
    this.#roots = hello.roots.map((spec) => new Root(spec));
    this.#shared = this.#roots.filter((root) => root.spec.shared);
    for (const root of this.#roots) keepTop(root);
    this.#cache = new Cache(host, usage, this.#roots, excluded);
    this.#saver = new Saver(host, this.#cache, this.#roots, excluded);
    this.#resolver = new Resolver(this.#cache, this.#shared);
    this.#settings = { roots: this.#shared.map((root) => root.path), hasLinks: false, guardsReads: true };
    this.#publish({});
  }

  /** Begins a call. `isAlone` says that no process of an earlier call is left. */
  begin({ seeds, provided, guardsReads, final }: Begin, isAlone: boolean): Promise<void> {
    return this.#inTurn(async () => {
      const inTurn = (work: () => Promise<unknown>): Promise<unknown> => this.#inTurn(work);
      const parts = { cache: this.#cache, saver: this.#saver, resolver: this.#resolver, shared: this.#shared, inTurn };
      this.#call = new Call(parts);
      this.#host.isInCall = true;
      const own = this.#roots.filter((root) => !root.spec.shared);
      for (const path of provided) this.#makeWay(own, path);
      // What processes have done between calls is saved first. If that fails, so will the next save.
      if (this.#isUsed) await this.#call.save(this.#shared, 'start');
      if (final) return;
      this.#isUsed = true;
      this.#cache.distrust();
      own.push(...seeds.map((folder) => new Root({ folder, shared: false })));
      for (const root of own) keepTop(root);
      const failure = await this.#deliver(own.map(topOf));
      if (failure) throw Object.assign(new Error(failure.message), { code: 'ENOSPC' });
      await this.#updateTops();
      const hasLinks = own.some((root) => [...root.inodes()].some(({ type }) => type === 'link'));
      this.#publish({ guardsReads, hasLinks: hasLinks || this.#settings.hasLinks });
      this.#hasBlindReader &&= !isAlone;
      if (this.#hasBlindReader) await this.#deliverAll('');
    });
  }

  /** Cuts short any fetching, since the run that wanted it is being stopped. */
  interrupt(): void {
    if (this.#call) this.#call.isStopped = true;
  }

  /** Ends a call by saving its changes. */
  end(): Promise<{ failure?: Failure }> {
    return this.#inTurn(async () => {
      const call = this.#call;
      this.#call = undefined;
      call?.end();
      const { failure } = (await call?.save(this.#roots, 'end')) ?? {};
      this.#host.isInCall = false;
      if (!failure) for (const root of this.#shared) for (const inode of root.inodes()) inode.doomed = false;
      return { failure };
    });
  }

  /** Drops the copy of the shared roots, once the host has taken back a call's changes. */
  forget(): Promise<void> {
    return this.#inTurn(async () => {
      for (const root of this.#shared) {
        const { folder, only } = root.spec;
        withAccess(folder, 0o700, () => {
          for (const name of only === undefined ? fs.readdirSync(folder) : [only]) remove(join(folder, name));
        });
        this.#cache.forget(root, root.top);
        root.top.key = '';
        keepTop(root);
      }
      this.#saver.writings.clear();
    });
  }

  provide(need: Need): Promise<Provision> {
    return this.#inTurn(async () => {
      if (need.to === 'run') return { failure: await this.#deliverAll(need.command) };
      const place = await this.#resolver.resolve(need.path, need.follow);
      const failure = await this.#checkLinks(need, place);
      if (failure) return { failure };
      const provision = await this.#provide(need, place);
      const isDirect = place.file !== undefined && place.path === need.path;
      // A look at a placeholder is often followed by a read, which will fetch the next files as well.
      const describes =
        need.to === 'read' || (need.to === 'look' && !(place.folder && this.#lastRead === place.folder.inode));
      if (need.to === 'read') this.#lastRead = place.folder?.inode;
      return isDirect && describes && place.folder
        ? { ...provision, ...this.#cache.describeNext(place.folder) }
        : provision;
    });
  }

  #inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }

  async #provide(need: Exclude<Need, { to: 'run' }>, place: Place): Promise<Provision> {
    const { root, path, file } = place;
    const mode = file?.inode.placeholderMode;
    const folder = file?.inode.type === 'folder' ? [file] : [];
    switch (need.to) {
      case 'look':
        return { mode };
      case 'list':
        return { failure: await this.#cache.list(folder) };
      case 'list all':
      case 'read all':
        return { failure: await this.#deliver(await this.#resolver.treeAt(place), need.to === 'read all') };
      case 'import':
        await this.#fetchManifest(place);
        return {};
      case 'read':
        return file && mode !== undefined && mode & 0o400 ? this.#read(file, place.folder) : {};
    }
    this.#call?.expectChange();
    if (file && file.inode.unseenNames > 0 && ['edit', 'append', 'overwrite', 'chmod'].includes(need.to)) {
      // The change must outlive this name, if the guest goes on to remove it.
      file.inode.unseenNames = 0;
      await this.#deliver(await this.#resolver.treeAt({ path: dirname(file.root.path) }), false);
    }
    const isWritable = file?.inode.type === 'file' && mode !== undefined && (mode & 0o200) !== 0;
    switch (need.to) {
      case 'edit':
        return { failure: isWritable ? await this.#fill(file) : undefined };
      case 'append':
        if (isWritable) fs.chmodSync(path, 0o200);
        if (root && !this.#saver.writings.has(path)) this.#saver.writings.set(path, 'append');
        return { mode, validMs: this.#call?.hasClaimed ? undefined : trustedMs };
      case 'overwrite':
        if (!root || (need.source !== undefined && !canCopy(need.source, place))) return {};
        if (isWritable) empty(file);
        this.#saver.writings.set(path, 'overwrite');
        return {};
      case 'create':
      case 'make folder':
        return { failure: root && (await this.#call?.claim(place, need.to === 'create' ? 'file' : 'folder')) };
      case 'chmod':
        if (!file || mode === undefined) return {};
        file.inode.placeholderMode = need.mode & 0o777;
        return { mode: lockedMode(file.inode.type, need.mode) };
      case 'remove folder':
        return { failure: await this.#cache.list(folder) };
      case 'remove all':
        for (const each of await this.#resolver.treeAt(place)) {
          if (each.inode === each.root.top) await this.#cache.list([each]);
          doom(each);
        }
        return {};
      case 'move':
        return { failure: await this.#prepareMove(place, await this.#resolver.resolve(need.destination, false)) };
      default:
        return {};
    }
  }

  /** Has the host refuse a link that it would not make, or that leads to one of its own files. */
  async #checkLinks(need: Need, { root, path, link }: Place): Promise<Failure | undefined> {
    if (need.to === 'symlink') {
      if (!root) this.#publish({ hasLinks: true });
      return root && (await this.#host.ask({ op: 'check link', paths: [path, need.target] })).failure;
    }
    if (root || !link) return undefined;
    return (await this.#host.ask({ op: 'follow', paths: [link.root.hostPath(link.inode)] })).failure;
  }

  async #read(file: Located, folder: Located | undefined): Promise<Provision> {
    if (file.inode.type === 'folder') return { failure: await this.#cache.list([file]) };
    const isWorthNoCopy = file.inode.size >= largeFile || this.#cache.held >= muchCopied;
    const instead = isWorthNoCopy ? await mountedPath(this.#cache, file) : undefined;
    return instead ? { instead } : { failure: await this.#fill(file, folder) };
  }

  async #fill(file: Located, folder?: Located): Promise<Failure | undefined> {
    if (!this.#hasBlindReader) this.#cache.shrinkTo(mostBytes - file.inode.size);
    if (this.#cache.held + file.inode.size > mostBytes) return tooLarge(file.path);
    let failure = await this.#cache.fill([file, ...(folder ? this.#cache.likelyNext(folder) : [])]);
    // Another job may be rewriting the file.
    for (let tries = 0; failure?.code === 'ESTALE' && tries < 8; tries++) failure = await this.#cache.fill([file]);
    return failure;
  }

  /** Node reads the nearest package.json in native code, where the preload cannot see it. */
  async #fetchManifest({ path, root, stats }: Place): Promise<void> {
    if (!stats) return;
    for (let folder = stats.isDirectory() ? path : dirname(path); root?.holds(folder); folder = dirname(folder)) {
      const manifest = await this.#resolver.resolve(join(folder, 'package.json'), true);
      if (manifest.file?.inode.type === 'file' && manifest.file.inode.isPlaceholder) await this.#fill(manifest.file);
      if (manifest.stats) return;
    }
  }

  async #prepareMove(from: Place, to: Place): Promise<Failure | undefined> {
    if (to.root) this.#saver.writings.set(to.path, 'replace');
    // A folder can be replaced only if it is empty.
    if (to.file?.inode.type === 'folder' && from.stats?.isDirectory()) await this.#cache.list([to.file]);
    // What leaves its root is saved as a new file, or not at all, so it needs its content.
    const staysInRoot = from.root !== undefined && to.root === from.root;
    return staysInRoot ? undefined : this.#deliver(await this.#resolver.treeAt(from));
  }

  #deliver(starts: Located[], content = true, command?: string): Promise<Failure | undefined> {
    return deliver(this.#cache, starts, { content, command, isStopped: () => this.#call?.isStopped ?? false });
  }

  async #deliverAll(command: string): Promise<Failure | undefined> {
    this.#hasBlindReader = true;
    this.#publish({ hasLinks: true });
    const started = this.#cache.now();
    if (started < this.#deliveredUntil) return undefined;
    const failure = await this.#deliver(await this.#resolver.treeAt({ path: '/' }), true, command);
    const now = this.#cache.now();
    // A script that starts many programs must not spend its time on listing.
    const usesMount = this.#shared.some((root) => root.spec.mount !== undefined) && this.#cache.isMountOpen;
    if (!failure && !usesMount) this.#deliveredUntil = now + Math.min(10 * (now - started), 5000);
    return failure;
  }

  /** Gives each root's own folder the mode that it has on the host. */
  async #updateTops(): Promise<void> {
    const whole = this.#shared.filter((root) => root.spec.only === undefined);
    const entries = whole.length > 0 ? await this.#host.stat(whole.map((root) => root.path)) : [];
    for (const [index, root] of whole.entries()) {
      const [entry, stats] = [entries[index], lstat(root.path)];
      if (entry && stats) followMode(topOf(root), stats, entry.mode);
    }
  }

  /** Frees a name for a file of this run, such as its script. A guest's unsaved file there gets another name. */
  #makeWay(roots: Root[], path: string): void {
    const root = roots.find((each) => each.spec.folder === dirname(path));
    const known = root?.top.children?.get(basename(path));
    const stats = lstat(path);
    const isOurs = known && stats && known.inode.key === keyOf(stats) && known.inode.mtime === stats.mtimeMs;
    if (stats)
      withAccess(dirname(path), 0o300, () => (isOurs ? remove(path) : fs.renameSync(path, `${path}-${stats.ino}`)));
    if (!root || !known) return;
    root.detach(known);
    this.#cache.release(root, known.inode);
  }

  #publish(change: Partial<FileSettings>): void {
    const before = JSON.stringify(this.#settings);
    const text = JSON.stringify(Object.assign(this.#settings, change));
    if (text === before && lstat(paths.fileSettings)) return;
    // A process that is starting must never read half of it.
    fs.writeFileSync(`${paths.fileSettings}.new`, text);
    fs.renameSync(`${paths.fileSettings}.new`, paths.fileSettings);
  }
}

/** Lets the guest remove a tree without listing it. The host removes what the container never got. */
function doom(each: Located): void {
  if (each.inode.type !== 'folder') return;
  each.inode.doomed = each.inode !== each.root.top;
  reveal(each);
  for (const child of recordsIn(each.root, each.path)) doom(child);
}

/** A file that is overwritten does not need the content that it had. */
function empty(file: Located): void {
  reveal(file);
  fs.truncateSync(file.path, 0);
}

/** Whether a copy will get as far as emptying its destination. */
function canCopy(source: string, { stats }: Place): boolean {
  const from = attempt(() => fs.accessSync(source, fs.constants.R_OK) ?? fs.statSync(source));
  if (!from?.isFile()) return false;
  return !stats || keyOf(stats) !== keyOf(from);
}
