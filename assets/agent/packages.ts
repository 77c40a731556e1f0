// Makes the workspace's node_modules from the packs in the store, and from the host where the
// store has none. The packages are copies, so that a script or npm may change them.

import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Stream } from './channel.ts';
import { attempt, type RecordSource, remove, stamp, unpack } from './files.ts';
import { type Package, paths } from './protocol.ts';
import { encodeMessage, readRecord, readRecordSync, write } from './records.ts';

/** Tells whether a package is still the one that was put there. */
function identity({ path, key }: Package): string {
  return `${key} ${stamp(join(paths.workspace, path, 'package.json'))}`;
}

function linkCommands({ path, bin }: Package): void {
  const folder = join(paths.workspace, path);
  const commands = join(folder.slice(0, folder.lastIndexOf('/node_modules/')), 'node_modules/.bin');
  for (const [name, file] of Object.entries(bin ?? {})) {
    attempt(() => {
      const link = join(commands, name);
      fs.chmodSync(join(folder, file), 0o755);
      fs.mkdirSync(commands, { recursive: true });
      remove(link);
      fs.symlinkSync(relative(dirname(link), join(folder, file)), link);
    });
  }
}

export class Packages {
  readonly #installed = new Map<string, string>();

  /** Answers with the indexes of the packages that the host must send, reads those, and lists all that are new. */
  async install(wanted: Package[], stream: Stream): Promise<{ added: number[] }> {
    const wantedPaths = new Set(wanted.map(({ path }) => path));
    for (const path of this.#installed.keys()) {
      if (wantedPaths.has(path)) continue;
      remove(join(paths.workspace, path));
      this.#installed.delete(path);
    }
    const added: number[] = [];
    const missing = new Map<number, Package>();
    // A package comes before those nested in it, so these are found absent once it is removed.
    for (const [index, each] of wanted.entries()) {
      if (this.#installed.get(each.path) === identity(each)) continue;
      added.push(index);
      remove(join(paths.workspace, each.path));
      if (!(await this.#fromStore(each))) missing.set(index, each);
    }
    await write(stream, encodeMessage({ missing: [...missing.keys()] }));
    for (const each of missing.values()) await this.#place(each, () => readRecord(stream));
    return { added };
  }

  async #fromStore(each: Package): Promise<boolean> {
    const fd = attempt(() => fs.openSync(join(paths.store, each.key), 'r'));
    if (fd === undefined) return false;
    try {
      await this.#place(each, () => readRecordSync(fd));
      return true;
    } catch {
      return false; // The pack is still being written.
    } finally {
      fs.closeSync(fd);
    }
  }

  async #place(each: Package, next: RecordSource): Promise<void> {
    const folder = join(paths.workspace, each.path);
    await unpack(next, { before: (entry) => `${folder}/${entry.path}` });
    linkCommands(each);
    this.#installed.set(each.path, identity(each));
  }
}
