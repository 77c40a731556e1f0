// Follows a path as the kernel will, and looks up each of its names that lies in a shared root.

import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { attempt, join, lstat } from '../disk.ts';
import type { Cache, Located } from './cache.ts';
import { recordsIn, unlinkFromMount } from './deliver.ts';
import { keepTop } from './saver.ts';
import type { Root } from './tree.ts';

const mostLinks = 40;

/** Where a path leads. */
export interface Place {
  path: string;
  root?: Root;
  /** The folder that holds it, if the host has that. */
  folder?: Located;
  stats?: fs.Stats;
  /** What is there, if the host has that. */
  file?: Located;
  /** A folder above it is missing. */
  isUnreachable?: boolean;
  /** The last of the host's links that was followed. */
  link?: Located;
}

export class Resolver {
  readonly #cache: Cache;
  readonly #roots: Root[];

  constructor(cache: Cache, roots: Root[]) {
    this.#cache = cache;
    this.#roots = roots;
  }

  async resolve(path: string, follow: boolean): Promise<Place> {
    const parts = path.split('/').reverse();
    let place: Place = { path: '/' };
    let link: Located | undefined;
    for (let links = 0; parts.length > 0; ) {
      const name = parts.pop() as string;
      if (name === '' || name === '.') continue;
      const above = place;
      place = name === '..' ? this.#placeOf(dirname(above.path)) : await this.#step(above, name);
      if (!place.stats) return { ...place, link, isUnreachable: parts.some((part) => part !== '') };
      if (!place.stats.isSymbolicLink() || (parts.length === 0 && !follow) || ++links > mostLinks) continue;
      const target = fs.readlinkSync(place.path);
      link = place.file ?? link;
      parts.push(...target.split('/').reverse());
      place = target.startsWith('/') ? { path: '/' } : above;
    }
    return { ...place, link };
  }

  /** The topmost records at or beneath a place, which may lie above the roots. */
  async treeAt({ root, path, stats, file }: Place): Promise<Located[]> {
    if (file) return [file];
    if (root) return stats?.isDirectory() ? recordsIn(root, path) : [];
    const found: Located[] = [];
    for (const each of this.#roots) {
      if (each.path.startsWith(join(path, '')))
        found.push(...(await this.treeAt(await this.resolve(each.path, false))));
    }
    return found;
  }

  async #step(above: Place, name: string): Promise<Place> {
    const path = join(above.path, name);
    const root = this.#roots.find((each) => each.holds(path));
    if (root && path === root.spec.folder && !lstat(path)) attempt(() => keepTop(root));
    const folder = root && (above.path === root.spec.folder ? topOf(root) : above.file);
    if (folder?.inode.type === 'folder') await this.#cache.lookUp(folder, name);
    const place = this.#placeOf(path);
    if (!place.file?.inode.linksToMount) return { ...place, folder };
    unlinkFromMount(place.file);
    return { ...this.#placeOf(path), folder };
  }

  #placeOf(path: string): Place {
    const root = this.#roots.find((each) => each.holds(path));
    const stats = lstat(path);
    const inode = stats && root?.find(stats);
    return { path, root, stats, file: root && inode && { root, path, inode } };
  }
}

export function topOf(root: Root): Located {
  return { root, path: root.spec.folder, inode: root.top };
}
