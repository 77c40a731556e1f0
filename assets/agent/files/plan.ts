// Turns the difference between a root's records and a scan of it into the steps of a save.
//
// Files are matched by inode, so a rename is found as a rename and a hard link as a link, whoever made
// them. The host applies all the steps or none, so their order need not be the guest's. It only has to be
// possible: the plan moves the records along with each step, and asks them for the host's paths.

import * as fs from 'node:fs';
import { chunksOf, join, keyOf, newHash } from '../disk.ts';
import type { Step } from './host.ts';
import type { Change } from './protocol.ts';
import type { Found } from './scan.ts';
import { digestOf, Inode, lockedMode, type Name, type Root } from './tree.ts';

/** How the guest said that it would write to a path. Programs other than Node do not say. */
export type Writing = 'append' | 'overwrite' | 'replace';

/**
 * When in a call a save is made. The changes at the start were made between calls, so a file that the host
 * has changed too is not overwritten. In the middle, the guest may be about to use a name that it has claimed.
 */
export type Moment = 'start' | 'middle' | 'end';

export interface PlanOptions {
  writings: Map<string, Writing>;
  moment: Moment;
}

/** A file's times can stay the same across writes that are this close together. */
const clockTickMs = 20;
const largeFile = 1 << 20;

export class Plan {
  /** The removals that can come before all else, which makes room under the limits. */
  readonly removals: Step[] = [];
  readonly steps: Step[] = [];
  /** How much more the host will hold, if all that is removed or overwritten is given back. */
  readonly growth = { bytes: 0, files: 0 };
  /** The records that have lost a name. */
  readonly unnamed = new Set<Inode>();

  readonly #root: Root;
  readonly #options: PlanOptions;
  #into = this.removals;
  readonly #undo: (() => void)[] = [];
  /** The names that are where the guest has them. */
  readonly #settled = new Set<Name>();
  /** The records whose counterparts have a new name. */
  readonly #moving = new Set<Inode>();
  /** The names that another file is renamed over, and that therefore never stand empty. */
  readonly #replaced = new Set<Name>();
  readonly #created = new Map<string, Inode>();
  readonly #updated = new Set<Inode>();
  /** The modes that the steps so far have given folders. */
  readonly #modes = new Map<Inode, number>();

  constructor(root: Root, options: PlanOptions) {
    this.#root = root;
    this.#options = options;
  }

  make(top: Found): void {
    this.#survey(top);
    this.#prune(this.#root.top);
    this.#into = this.steps;
    this.#arrange(top, this.#root.top);
    this.#moving.clear();
    this.#replaced.clear();
    this.#prune(this.#root.top);
    this.#finishFolder(top);
  }

  /** Puts the records back as they were, after a save that failed. */
  rollBack(): void {
    for (const undo of this.#undo.reverse()) undo();
  }

  #survey(folder: Found): void {
    if (this.#options.moment === 'middle') {
      const taken = new Set(folder.children.map(({ name }) => name));
      for (const known of folder.inode?.children?.values() ?? []) {
        if (known.inode.key === '' && !taken.has(known.name)) this.#settled.add(known);
      }
    }
    for (const found of folder.children) {
      const known = folder.inode?.children?.get(found.name);
      if (known && known.inode === found.inode) this.#settled.add(known);
      else {
        if (found.inode) this.#moving.add(found.inode);
        const isReplaced = this.#options.writings.get(found.path) === 'replace' && found.type !== 'folder';
        if (known && isReplaced && known.inode.type !== 'folder' && found.path !== this.#root.path)
          this.#replaced.add(known);
      }
      this.#survey(found);
    }
  }

  /** Removes the names that the guest has removed, but for those that a later step needs. */
  #prune(folder: Inode): void {
    for (const name of [...(folder.children?.values() ?? [])]) {
      const { inode } = name;
      this.#prune(inode);
      if (this.#settled.has(name) || this.#moving.has(inode) || this.#replaced.has(name)) continue;
      // Whoever waits for a lock must find the files that it guards already written.
      if (inode.children?.size || (inode.isClaimed && this.#into === this.removals)) continue;
      this.#remove(name);
    }
  }

  #remove(name: Name): void {
    const { folder, inode } = name;
    this.#unlock(folder, 0o300);
    const type = inode.type !== 'folder' ? 'unlink' : inode.doomed ? 'purge' : 'rmdir';
    this.#add({ type, path: this.#root.hostPath(name) });
    this.#drop(name);
  }

  /** Works from the top down, so that each file moves into a folder that is in its final place. */
  #arrange(folder: Found, record: Inode): void {
    for (const found of folder.children) {
      const known = record.children?.get(found.name);
      if (!known || !this.#settled.has(known)) this.#arrive(found, record, known);
      const inode = found.inode as Inode;
      if (found.type === 'folder') this.#arrange(found, inode);
      else if (found.type === 'file') this.#update(found, inode, record);
    }
  }

  #arrive(found: Found, folder: Inode, occupant: Name | undefined): void {
    this.#unlock(folder, 0o300);
    const isReplaced = occupant !== undefined && this.#replaced.has(occupant) && !this.#moving.has(occupant.inode);
    if (occupant && !isReplaced) {
      const isNeeded = this.#moving.has(occupant.inode) || Boolean(occupant.inode.children?.size);
      if (isNeeded) this.#move(occupant, folder, spareName());
      else this.#remove(occupant);
    }
    const inode = found.inode ?? (this.#root.spec.shared ? this.#created.get(keyOf(found.stats)) : undefined);
    let source = inode?.names.find((name) => !this.#settled.has(name));
    if (!source) {
      const name = isReplaced ? spareName() : found.name;
      const path = join(this.#root.hostPath(folder), name);
      if (inode) {
        this.#unlock((inode.names[0] as Name).folder, 0o100);
        this.#add({ type: 'link', path, from: this.#root.hostPath(inode) });
      }
      this.growth.files++;
      source = this.#attach(folder, name, inode ?? this.#create(found, path));
    }
    if (isReplaced) this.#drop(occupant);
    const arrived = source.folder === folder && source.name === found.name;
    this.#settled.add(arrived ? source : this.#move(source, folder, found.name));
    found.inode = source.inode;
  }

  #move(name: Name, folder: Inode, newName: string): Name {
    this.#unlock(name.folder, 0o300);
    if (name.inode.type === 'folder' && name.folder !== folder) this.#unlock(name.inode, 0o200);
    const from = this.#root.hostPath(name);
    this.#detach(name);
    const moved = this.#attach(folder, newName, name.inode);
    this.#add({ type: 'rename', path: this.#root.hostPath(moved), from });
    return moved;
  }

  #create(found: Found, path: string): Inode {
    const mode = found.stats.mode & 0o777;
    const inode = new Inode(found.type, mode);
    this.#created.set(keyOf(found.stats), inode);
    this.#updated.add(inode);
    let step: Step;
    if (found.type === 'folder') {
      this.#modes.set(inode, mode | 0o700);
      step = this.#add({ type: 'mkdir', path, mode: mode | 0o700 });
    } else if (found.type === 'link') {
      step = this.#add({ type: 'symlink', path, from: fs.readlinkSync(found.path) });
    } else {
      const writing = this.#options.writings.get(found.path);
      const { shared } = this.#root.spec;
      const expect = shared && (this.#options.moment === 'start' || writing === undefined) ? '' : undefined;
      const change: Change = writing === 'append' ? { type: 'append', path } : { type: 'write', path, expect };
      step = this.#send(found, inode, { ...change, mode }, 0);
    }
    const { saved } = step;
    step.saved = (version) => {
      this.#root.bind(inode, found.stats);
      inode.agree(found.stats);
      inode.version = version;
      saved?.(version);
    };
    return inode;
  }

  /** Saves what has happened to the content and attributes of a file that the host has. */
  #update(found: Found, inode: Inode, folder: Inode): void {
    if (this.#updated.has(inode) || inode.linksToMount) return;
    this.#updated.add(inode);
    const { stats } = found;
    const mode = this.#modeOf(found, inode);
    if (inode.isUntouched(stats) && mode === inode.mode) return;
    const type = this.#compare(found, inode);
    const isRestamped = stats.mtimeMs !== inode.mtime;
    if (type === undefined && mode === inode.mode && !isRestamped) {
      this.#agree(inode, stats, mode, inode.version); // It was only renamed or linked.
      return;
    }
    this.#unlock(folder, 0o100);
    const path = join(this.#root.hostPath(folder), found.name);
    if (type === undefined) {
      const change: Change = { type: 'attributes', path, mtime: isRestamped ? stats.mtimeMs : undefined };
      if (mode !== inode.mode) change.mode = mode;
      this.#add({ ...change, expect: inode.version }).saved = (version) => this.#agree(inode, stats, mode, version);
      return;
    }
    const isLocked = (inode.mode & 0o200) === 0;
    if (isLocked) this.#add({ type: 'attributes', path, mode: inode.mode | 0o200 });
    const change: Change = { type, path, mode: isLocked || mode !== inode.mode ? mode : undefined };
    if (type === 'append' || (this.#options.moment === 'start' && this.#root.spec.shared))
      change.expect = inode.version;
    const isOverwritten = this.#options.writings.get(found.path) === 'overwrite';
    if (type === 'write' && !isOverwritten && inode.size >= largeFile) change.inPlace = true;
    this.growth.bytes -= type === 'write' ? inode.size : 0;
    this.#send(found, inode, change, type === 'append' ? inode.size : 0);
  }

  /** Tells how a file's content has changed, if it has. */
  #compare({ path, stats }: Found, inode: Inode): 'write' | 'append' | undefined {
    if (inode.isPlaceholder) {
      // Only an append is allowed to a placeholder, and it leaves the hole at the start.
      const wasUnlocked = (stats.mode & 0o577) !== 0;
      if (stats.size < inode.size || (wasUnlocked && stats.mtimeMs !== inode.mtime)) {
        throw new Error(`${path} was changed before its content had been fetched`);
      }
      return stats.size > inode.size ? 'append' : undefined;
    }
    const { shared } = this.#root.spec;
    if (inode.digest === undefined || stats.size < inode.size) return 'write';
    if (stats.size > inode.size && (!shared || this.#options.writings.get(path) === 'overwrite')) return 'write';
    if (digestOf(path, inode.size) !== inode.digest) return 'write';
    if (stats.size > inode.size) return 'append';
    // The same bytes were written again, unless the time was set by itself.
    return stats.mtimeMs !== inode.mtime && stats.mtimeMs === stats.ctimeMs ? 'write' : undefined;
  }

  #send({ path, stats }: Found, inode: Inode, change: Change, start: number): Step {
    const mode = change.mode ?? inode.mode;
    const hash = start === 0 && !inode.isPlaceholder ? newHash() : undefined;
    function* content(): Generator<Buffer> {
      for (const chunk of chunksOf(path, start, stats.size)) {
        hash?.update(chunk);
        yield chunk;
      }
    }
    // An append's time is that of its arrival, since others may append as well.
    const wasSet = Math.abs(stats.mtimeMs - stats.ctimeMs) > clockTickMs;
    const step = this.#add(change.type === 'write' || wasSet ? { ...change, mtime: stats.mtimeMs } : change);
    this.growth.bytes += stats.size - start;
    step.content = content();
    step.saved = (version) => {
      if (!inode.isPlaceholder) inode.digest = hash?.digest('base64') ?? digestOf(path, stats.size);
      this.#agree(inode, stats, mode, version);
    };
    return step;
  }

  #agree(inode: Inode, stats: fs.Stats, mode: number, version: string): void {
    inode.agree(stats);
    if (Date.now() - stats.ctimeMs < clockTickMs) inode.ctime = 0; // The digest must tell the next time.
    inode.mode = mode;
    if (inode.isPlaceholder) inode.placeholderMode = mode;
    const { linked } = this.#root;
    if (linked.get(inode.version) === inode && linked.delete(inode.version)) linked.set(version, inode);
    inode.version = version;
  }

  /** Sets modes and times from the bottom up, once nothing more has to be done inside. */
  #finishFolder(folder: Found): void {
    for (const found of folder.children) if (found.type === 'folder') this.#finishFolder(found);
    const inode = folder.inode as Inode;
    const isTop = inode === this.#root.top;
    if (isTop && (this.#root.spec.only !== undefined || !this.#root.spec.shared)) return;
    const { stats } = folder;
    const mode = this.#modeOf(folder, inode);
    const change: Change = { type: 'attributes', path: this.#root.hostPath(inode) };
    if (mode !== (this.#modes.get(inode) ?? inode.mode)) change.mode = mode;
    const wasSet = Math.abs(stats.mtimeMs - stats.ctimeMs) > clockTickMs && Math.abs(stats.mtimeMs - inode.mtime) > 1;
    if (wasSet && !isTop) change.mtime = stats.mtimeMs;
    if (change.mode === undefined && change.mtime === undefined) return;
    if (!isTop) this.#unlock((inode.names[0] as Name).folder, 0o100);
    this.#add(change).saved = () => this.#agree(inode, stats, mode, inode.version);
  }

  /** The mode that the guest means a file to have. Only a program that does not ask sets a placeholder's own. */
  #modeOf({ stats }: Found, inode: Inode): number {
    const mode = stats.mode & 0o777;
    const { placeholderMode } = inode;
    if (placeholderMode === undefined) return mode;
    const isOpenToAppend = inode.type === 'file' && mode === 0o200;
    return isOpenToAppend || mode === lockedMode(inode.type, placeholderMode) ? placeholderMode : mode;
  }

  /** Lets steps into a folder whose mode the guest must have changed for a while to do the same. */
  #unlock(folder: Inode, bits: number): void {
    const parent = folder.names[0]?.folder;
    if (parent) this.#unlock(parent, 0o100);
    const mode = this.#modes.get(folder) ?? folder.mode;
    if ((mode & bits) === bits) return;
    this.#modes.set(folder, mode | bits);
    this.#add({ type: 'attributes', path: this.#root.hostPath(folder), mode: mode | bits });
  }

  #add(change: Change): Step {
    const step = { change };
    this.#into.push(step);
    return step;
  }

  #attach(folder: Inode, name: string, inode: Inode): Name {
    const added = this.#root.attach(folder, name, inode);
    this.#undo.push(() => this.#root.detach(added));
    return added;
  }

  #detach(name: Name): void {
    this.#root.detach(name);
    this.#undo.push(() => this.#root.restore(name));
  }

  #drop(name: Name): void {
    this.#detach(name);
    this.unnamed.add(name.inode);
    this.growth.files--;
    if (name.inode.type === 'file') this.growth.bytes -= name.inode.size;
  }
}

/** A name that exists only between two steps of one save. */
function spareName(): string {
  return `.jsandbox-${Math.random().toString(36).slice(2)}`;
}
