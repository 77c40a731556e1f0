import { nodeError } from '../errors.ts';
import { join } from '../path/posix.ts';
import { validateFunction } from '../validators.ts';
import { encodeName, type Options, toOptions, toPath } from './arguments.ts';
import { constants } from './constants.ts';
import { type Done, later, promised, type Work } from './forms.ts';
import { Dirent, direntType } from './stats.ts';
import * as system from './system.ts';

type ListOptions = Options & { recursive?: boolean; withFileTypes?: boolean };

export function entriesOf(path: string): Dirent[] {
  const [names, types] = system.scandir(path);
  return names.map((name, i) => new Dirent(name, direntType(types.charCodeAt(i) << 12), path));
}

export function leadsToFolder(path: string): boolean {
  try {
    return system.isFolder(system.stat(path, true));
  } catch {
    return false;
  }
}

/** Node's promise form visits the last folder that it found first, and the other forms the first. */
export function listFolder(root: string, options: ListOptions, lastFirst: boolean): unknown[] {
  const { encoding, recursive, withFileTypes } = options;
  const found: unknown[] = [];
  const waiting = [''];
  while (waiting.length > 0) {
    const prefix = (lastFirst ? waiting.pop() : waiting.shift()) as string;
    const folder = prefix === '' ? root : join(root, prefix.slice(0, -1));
    const [names, types] = system.scandir(folder);
    names.forEach((name, i) => {
      const bits = types.charCodeAt(i) << 12;
      if (withFileTypes) found.push(new Dirent(encodeName(name, encoding), direntType(bits), folder));
      else found.push(encodeName(prefix + name, encoding));
      if (!recursive) return;
      const followed =
        bits === constants.S_IFLNK && !(withFileTypes && lastFirst) && leadsToFolder(`${folder}/${name}`);
      if (bits === constants.S_IFDIR || followed) waiting.push(`${prefix}${name}/`);
    });
  }
  return found;
}

export class Dir {
  #path: string;
  #entries: Dirent[] | null;

  constructor(path: string, entries: Dirent[]) {
    this.#path = path;
    this.#entries = entries.reverse();
  }

  get path(): string {
    return this.#path;
  }

  #open(): Dirent[] {
    if (this.#entries === null) throw nodeError(Error, 'ERR_DIR_CLOSED', 'Directory handle was closed');
    return this.#entries;
  }

  #later<Result>(work: Work<Result>, callback: Done | undefined): Promise<Result> | undefined {
    if (callback === undefined) return promised(work);
    validateFunction(callback, 'callback');
    later(work, 'callback', callback);
    return undefined;
  }

  readSync(): Dirent | null {
    return this.#open().pop() ?? null;
  }

  read(callback?: Done): Promise<Dirent | null> | undefined {
    return this.#later(() => this.readSync(), callback);
  }

  closeSync(): void {
    this.#open();
    this.#entries = null;
  }

  close(callback?: Done): Promise<void> | undefined {
    return this.#later(() => this.closeSync(), callback);
  }

  async *entries(): AsyncGenerator<Dirent> {
    try {
      for (let entry = await this.read(); entry; entry = this.readSync()) yield entry;
    } finally {
      await this.close();
    }
  }

  [Symbol.asyncIterator](): AsyncGenerator<Dirent> {
    return this.entries();
  }

  [Symbol.dispose](): void {
    this.#entries = null;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.#entries !== null) await this.close();
  }
}

export function opendir(given: unknown, settings?: unknown): Work<Dir> {
  const path = toPath(given);
  const options = { ...toOptions<ListOptions>(settings), withFileTypes: true };
  const list = (): Dirent[] => listFolder(path, options, false) as Dirent[];
  return (form) => new Dir(path, system.as(list, 'opendir', form === 'sync' ? undefined : path));
}
