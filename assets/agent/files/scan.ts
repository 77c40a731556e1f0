// Reads the container's side of a root, and matches what it finds with the records.

import * as fs from 'node:fs';
import { attempt, join, lstat } from '../disk.ts';
import type { FileType } from './protocol.ts';
import { type Inode, type Root, typeOf } from './tree.ts';

export interface Found {
  name: string;
  path: string;
  type: FileType;
  stats: fs.Stats;
  /** The record whose counterpart this is. A file that the guest made has none. */
  inode: Inode | undefined;
  children: Found[];
}

/** A scan must be made while the guest is frozen, and closed before it goes on. */
export class Scan {
  readonly #excluded: Set<string>;
  readonly #roots: Root[];
  /** The folders that had to be opened to be read, with their modes. */
  readonly #opened: [path: string, mode: number][] = [];

  constructor(roots: Root[], excluded: Set<string>) {
    this.#roots = roots;
    this.#excluded = excluded;
  }

  of(root: Root): Found {
    const path = root.spec.folder;
    const stats = fs.lstatSync(path);
    const top: Found = { name: '', path, type: 'folder', stats, inode: root.top, children: [] };
    this.#descend(root, top, root.spec.only);
    return top;
  }

  close(): void {
    for (const [path, mode] of this.#opened.reverse()) attempt(() => fs.chmodSync(path, mode));
  }

  #descend(root: Root, folder: Found, only?: string): void {
    if ((folder.stats.mode & 0o500) !== 0o500) {
      fs.chmodSync(folder.path, folder.stats.mode | 0o500);
      this.#opened.push([folder.path, folder.stats.mode]);
    }
    for (const name of only === undefined ? fs.readdirSync(folder.path) : [only]) {
      const path = join(folder.path, name);
      if (this.#excluded.has(path) || this.#roots.some((other) => other !== root && other.path === path)) continue;
      const stats = lstat(path);
      if (!stats && only !== undefined) continue;
      // To leave it out could lose a file that was renamed to this.
      if (!stats) throw new Error(`the name ${path.slice(0, 200)} is too long, or is not valid UTF-8`);
      const inode = this.#identify(root, folder, name, stats);
      const type = inode?.type ?? typeOf(stats);
      if (type === undefined) continue;
      const found: Found = { name, path, type, stats, inode, children: [] };
      folder.children.push(found);
      if (type === 'folder') this.#descend(root, found);
    }
  }

  #identify(root: Root, folder: Found, name: string, stats: fs.Stats): Inode | undefined {
    const known = folder.inode?.children?.get(name);
    if (known && root.isInPlace(known, stats)) return known.inode;
    // The working folder is saved by copying alone, so that a save which failed can simply be repeated.
    const moved = root.spec.shared ? root.find(stats) : undefined;
    if (!moved && this.#roots.some((other) => other.find(stats)?.isPlaceholder)) {
      throw new Error(`${join(folder.path, name)} was moved there before its content had been fetched`);
    }
    return moved?.isRefusedLink ? undefined : moved;
  }
}
