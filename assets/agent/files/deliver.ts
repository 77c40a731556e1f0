// Fetches whole trees, for a guest whose reads cannot be seen one by one.

import * as fs from 'node:fs';
import { attempt, join, lstat, withAccess } from '../disk.ts';
import type { Failure } from '../protocol.ts';
import { type Cache, type Located, makeSparseFile } from './cache.ts';
import type { Root } from './tree.ts';

/** What a container holds of the host's files at most, since they live in its memory. */
export const mostBytes = 1 << 30;
const mostNames = 100_000;
/** One request is kept small, so that a run which has been stopped does not wait long for it. */
const batch = { bytes: 16 << 20, paths: 256 };

export interface Delivery {
  /** Whether to fetch content, or only to list. */
  content: boolean;
  /** The text of the command that will read. A file too large to copy is linked if this names it. */
  command?: string;
  isStopped(): boolean;
}

/** Returns a failure that names the first thing which did not fit. That stays locked. */
export async function deliver(cache: Cache, starts: Located[], delivery: Delivery): Promise<Failure | undefined> {
  const files = starts.filter(({ inode }) => inode.type === 'file');
  let left: Located | undefined;
  let names = 0;
  const folders = starts.filter(({ inode }) => inode.type === 'folder');
  for (let done = 0; done < folders.length && !delivery.isStopped(); ) {
    if (names > mostNames) {
      left = folders[done];
      break;
    }
    const some = folders.slice(done, done + batch.paths / 4);
    done += some.length;
    await cache.list(some);
    for (const { root, path } of some) {
      for (const each of recordsIn(root, path)) {
        (each.inode.type === 'folder' ? folders : files).push(each);
        names++;
      }
    }
  }
  const wanted = delivery.content ? files.filter(({ inode }) => inode.type === 'file' && inode.isPlaceholder) : [];
  // The small ones come first, so that as many as possible fit.
  wanted.sort((a, b) => a.inode.size - b.inode.size);
  let some: Located[] = [];
  let bytes = 0;
  for (const file of wanted) {
    if (delivery.isStopped()) break;
    if (!file.inode.isPlaceholder) continue;
    // Programs such as grep -r pass over a link in silence, so only a command that names the file gets one.
    const isNamed = delivery.command?.includes(file.path.slice(file.path.lastIndexOf('/') + 1)) ?? false;
    if (file.inode.linksToMount && isNamed) continue;
    if (file.inode.linksToMount) unlinkFromMount(file);
    if (cache.held + bytes + file.inode.size > mostBytes) {
      if (isNamed && (await linkToMount(cache, file))) continue;
      lock(file);
      left ??= file;
      continue;
    }
    some.push(file);
    bytes += file.inode.size;
    if (bytes < batch.bytes && some.length < batch.paths) continue;
    await cache.fill(some);
    some = [];
    bytes = 0;
  }
  await cache.fill(some);
  return left && tooLarge(left.path);
}

export function tooLarge(path: string): Failure {
  const message =
    `${path} was not copied into the container, which takes at most ${mostBytes / 2 ** 30} GiB and ` +
    `${mostNames.toLocaleString('en-US')} files. A program can read a larger file if its command names it.`;
  return { message, code: 'ERR_SANDBOX_LIMIT' };
}

/** Lists the records whose counterparts are in a folder, or in the guest's own folders beneath it. */
export function recordsIn(root: Root, folder: string): Located[] {
  const { only } = root.spec;
  const list = (): string[] => withAccess(folder, 0o500, () => fs.readdirSync(folder));
  const names = folder === root.spec.folder && only !== undefined ? [only] : (attempt(list) ?? []);
  return names.flatMap((name) => {
    const path = join(folder, name);
    const stats = lstat(path);
    const inode = stats && root.find(stats);
    if (inode) return [{ root, path, inode }];
    return stats?.isDirectory() && root.spec.shared ? recordsIn(root, path) : [];
  });
}

/** Takes back the permission to append, with which another program could overwrite. */
function lock(file: Located): void {
  attempt(() => fs.chmodSync(file.path, 0));
}

/** The path of a placeholder's content in its root's mount, if the guest has not changed it. */
export async function mountedPath(cache: Cache, { root, path, inode }: Located): Promise<string | undefined> {
  const stats = lstat(path);
  if (root.spec.mount === undefined || stats?.size !== inode.size || stats.mtimeMs !== inode.mtime) return undefined;
  await cache.openMount(root.hostPath(inode));
  const mounted = root.spec.mount + root.hostPath(inode).slice(root.spec.folder.length);
  return attempt(() => fs.accessSync(mounted, fs.constants.R_OK) ?? mounted);
}

async function linkToMount(cache: Cache, file: Located): Promise<boolean> {
  const target = file.inode.names.length === 1 ? await mountedPath(cache, file) : undefined;
  if (target === undefined) return false;
  swap(file, () => fs.symlinkSync(target, file.path));
  file.inode.linksToMount = true;
  return true;
}

/** Turns a link into the mount back into a placeholder. */
export function unlinkFromMount(file: Located): void {
  const { path, inode } = file;
  swap(file, () => makeSparseFile(path, inode.size));
  fs.utimesSync(path, inode.mtime / 1000, inode.mtime / 1000);
  inode.agree(fs.lstatSync(path));
  inode.linksToMount = false;
}

function swap({ root, path, inode }: Located, make: () => void): void {
  withAccess(path.slice(0, path.lastIndexOf('/')), 0o300, () => {
    fs.unlinkSync(path);
    make();
  });
  root.bind(inode, fs.lstatSync(path));
}
