// The working folder, /tmp and HOME are one file system in the embedded engine, as on most machines, but three in a
// container. A rename between them is carried out as mv does it, so that a script does not fail for having moved here.

import fs from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { attempt, join, remove } from '../disk.ts';
import { isWithin, paths } from '../protocol.ts';
import { type Call, wrap } from './wrap.ts';

type RenameError = NodeJS.ErrnoException & { path: string; dest: string };

const renameWithin = fs.renameSync;

const isOwn = (path: string): boolean =>
  [paths.workspace, '/tmp', paths.home].some((folder) => isWithin(resolve(path), folder));

/** What is written to a descriptor after the move would not reach the copy. */
function holdsOpenFile(path: string): boolean {
  const real = join(fs.realpathSync(dirname(path)), basename(path));
  return fs
    .readdirSync('/proc/self/fd')
    .some((fd) => isWithin(attempt(() => fs.readlinkSync(`/proc/self/fd/${fd}`)) ?? '', real));
}

/** Copies a tree, and adds a step to `removals` for each name, those in a folder before the folder. */
function copy(from: string, to: string, removals: (() => void)[]): void {
  const stats = fs.lstatSync(from);
  if (stats.isSymbolicLink()) fs.symlinkSync(fs.readlinkSync(from), to);
  else if (stats.isFile()) fs.copyFileSync(from, to);
  else {
    const names = fs.readdirSync(from); // This fails for a FIFO or a socket.
    fs.mkdirSync(to, { recursive: true });
    for (const name of names) copy(join(from, name), join(to, name), removals);
    fs.chmodSync(to, stats.mode & 0o777);
  }
  fs.lutimesSync(to, stats.atimeMs / 1000, stats.mtimeMs / 1000);
  removals.push(() => (stats.isDirectory() ? fs.rmdirSync(from) : fs.unlinkSync(from)));
}

/** Throws the error of a rename, unless a move can take its place. */
function recover(error: unknown): void {
  const { code, path, dest } = error as RenameError;
  if (code !== 'EXDEV' || !isOwn(path) || !isOwn(dest) || holdsOpenFile(path)) throw error;
  const unfinished = join(dirname(dest), `.jsandbox-${Math.random().toString(36).slice(2)}.unfinished`);
  const removals: (() => void)[] = [];
  try {
    copy(path, unfinished, removals);
    renameWithin(unfinished, dest);
  } catch (thrown) {
    remove(unfinished);
    const { errno, code, message } = thrown as RenameError;
    if (errno === undefined) throw thrown;
    const text = `${message.split(',')[0]}, rename '${path}' -> '${dest}'`;
    throw Object.assign(new Error(text), { errno, code, syscall: 'rename', path, dest });
  }
  for (const removal of removals) removal();
}

export function renameAcrossFolders(): void {
  wrap(fs, 'renameSync', (rename, self, args) => {
    try {
      return rename.apply(self, args);
    } catch (error) {
      return recover(error);
    }
  });
  wrap(fs.promises, 'rename', (rename, self, args) => (rename.apply(self, args) as Promise<void>).catch(recover));
  wrap(fs, 'rename', (rename, self, [from, to, callback]) => {
    if (typeof callback !== 'function') return rename.call(self, from, to, callback);
    return rename.call(self, from, to, (error: unknown) => {
      let failure: unknown = null;
      try {
        if (error) recover(error);
      } catch (thrown) {
        failure = thrown;
      }
      (callback as Call)(failure);
    });
  });
}
