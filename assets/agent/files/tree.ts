// The agent's record of the host's files: the state in which both sides last agreed. Whatever differs
// from it in the container is the guest's work.

import type { Stats } from 'node:fs';
import { chunksOf, join, keyOf, newHash } from '../disk.ts';
import { isWithin, type RootSpec } from '../protocol.ts';
import type { FileType } from './protocol.ts';

/** A file, folder or symbolic link that is on the host, and has a counterpart in the container. */
export class Inode {
  readonly type: FileType;
  /** The key of the counterpart. It is empty after a claim, until the guest has made that. */
  key = '';
  /** Its names on the host, which the guest may have changed since. */
  names: Name[] = [];
  /** How many more hard links it had there when it was fetched. */
  unseenNames = 0;
  /** The host's mode and version. */
  mode: number;
  version = '';
  /** The counterpart's size and times when the two last agreed. */
  size = 0;
  mtime = 0;
  ctime = 0;
  digest: string | undefined;
  /**
   * Set while the counterpart is a placeholder, to the mode that the guest believes it to have. A
   * placeholder file has the right size but no content, and a placeholder folder lacks entries.
   */
  placeholderMode: number | undefined;
  /** The counterpart is a link into the root's mount, which stands in for a placeholder. */
  linksToMount = false;
  readonly children: Map<string, Name> | undefined;
  /** Until when the folder's listing is taken to be current. */
  listedUntil = 0;
  /** The folder's name that was used last, and whether the guest came to it from the one before. */
  lastUsed: Name | undefined;
  isReadInOrder = false;
  /** How many of the names that were looked up in the folder were not on the host. */
  misses = 0;
  /** The guest is removing this folder with all that it holds, so nothing more is fetched into it. */
  doomed = false;
  /** The guest created it exclusively, so it may be a lock. */
  isClaimed = false;

  constructor(type: FileType, mode: number) {
    this.type = type;
    this.mode = mode;
    if (type === 'folder') this.children = new Map();
  }

  get isPlaceholder(): boolean {
    return this.placeholderMode !== undefined;
  }

  /** The host would not make this link, so it is the container's alone. */
  get isRefusedLink(): boolean {
    return this.type === 'link' && this.version === '';
  }

  /** Notes that the counterpart agrees with the host in this state. */
  agree({ size, mtimeMs, ctimeMs }: Stats): void {
    this.size = size;
    this.mtime = mtimeMs;
    this.ctime = ctimeMs;
  }

  isUntouched({ size, mtimeMs, ctimeMs }: Stats): boolean {
    return size === this.size && mtimeMs === this.mtime && ctimeMs === this.ctime;
  }
}

export interface Name {
  readonly folder: Inode;
  readonly name: string;
  readonly inode: Inode;
  /** Until when the host is taken to have the same. */
  checkedUntil: number;
  /** The next name in the last listing, which is likely to be used next. */
  next?: Name;
}

export class Root {
  readonly spec: RootSpec;
  readonly path: string;
  /** The record of `spec.folder`. */
  readonly top = new Inode('folder', 0o755);
  readonly #byKey = new Map<string, Inode>();
  /** The files that have several names on the host, by version. */
  readonly linked = new Map<string, Inode>();

  constructor(spec: RootSpec) {
    this.spec = spec;
    this.path = spec.only === undefined ? spec.folder : join(spec.folder, spec.only);
  }

  holds(path: string): boolean {
    return isWithin(path, this.path);
  }

  find(stats: Stats): Inode | undefined {
    return this.#byKey.get(keyOf(stats));
  }

  /** Makes a file in the container the counterpart of a record. */
  bind(inode: Inode, stats: Stats): void {
    this.#unbind(inode);
    inode.key = keyOf(stats);
    this.#byKey.set(inode.key, inode);
  }

  /** Whether what is at a name in the container is still the record's counterpart. */
  isInPlace({ inode }: Name, stats: Stats): boolean {
    if (inode.key === '' && typeOf(stats) === inode.type && !this.find(stats)) this.bind(inode, stats);
    return inode.key === keyOf(stats);
  }

  attach(folder: Inode, name: string, inode: Inode): Name {
    const added: Name = { folder, name, inode, checkedUntil: 0 };
    this.restore(added);
    return added;
  }

  restore(name: Name): void {
    name.folder.children?.set(name.name, name);
    name.inode.names.push(name);
  }

  detach(name: Name): void {
    name.folder.children?.delete(name.name);
    name.inode.names = name.inode.names.filter((each) => each !== name);
  }

  /** Drops a record that has no name left. */
  release(inode: Inode): void {
    if (inode.names.length > 0) return;
    this.#unbind(inode);
    if (this.linked.get(inode.version) === inode) this.linked.delete(inode.version);
  }

  inodes(): Iterable<Inode> {
    return this.#byKey.values();
  }

  hostPath(of: Inode | Name): string {
    const name = of instanceof Inode ? of.names[0] : of;
    return name ? join(this.hostPath(name.folder), name.name) : this.spec.folder;
  }

  #unbind(inode: Inode): void {
    if (this.#byKey.get(inode.key) === inode) this.#byKey.delete(inode.key);
  }
}

/** It is undefined for a socket or a named pipe, which stay in the container. */
export function typeOf(stats: Stats): FileType | undefined {
  if (stats.isSymbolicLink()) return 'link';
  return stats.isDirectory() ? 'folder' : stats.isFile() ? 'file' : undefined;
}

/**
 * The mode that a placeholder really has. Whoever has not asked for its content is refused by the
 * kernel, and so never takes it for the real thing.
 */
export function lockedMode(type: FileType, mode: number): number {
  return type === 'folder' ? mode & 0o300 : 0;
}

export function digestOf(path: string, size: number): string {
  const hash = newHash();
  for (const chunk of chunksOf(path, 0, size)) hash.update(chunk);
  return hash.digest('base64');
}
