// Makes the workspace's node_modules from the packs in the store, and from the host where the
// store has none. The packages are copies, so that a script or npm may change them.

import * as fs from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { Stream } from './channel.ts';
import { attempt, lstat, newHash, remove } from './disk.ts';
import { type Package, type PackEntry, paths } from './protocol.ts';
import {
  type DataRecord,
  decodeMessage,
  encodeMessage,
  headerOf,
  kinds,
  readRecord,
  readRecordSync,
  write,
} from './records.ts';

type RecordSource = () => Promise<DataRecord | undefined> | DataRecord | undefined;

/** Makes a path, and again after clearing the way if that fails. */
function make<Result>(path: string, create: () => Result): Result {
  try {
    return create();
  } catch {
    remove(path);
    fs.mkdirSync(dirname(path), { recursive: true });
    return create();
  }
}

async function unpack(next: RecordSource, folder: string): Promise<void> {
  let record = await next();
  for (let entry = decodeMessage<PackEntry>(record); entry.type !== 'end'; entry = decodeMessage<PackEntry>(record)) {
    const { type, mode } = entry;
    const path = `${folder}/${entry.path}`;
    record = await next();
    if (type === 'folder') {
      make(path, () => fs.mkdirSync(path, { recursive: true }));
      continue;
    }
    const fd = make(path, () => fs.openSync(path, 'wx', mode));
    try {
      for (; record?.kind === kinds.data; record = await next()) fs.writeFileSync(fd, record.body);
    } finally {
      fs.closeSync(fd);
    }
  }
}

/** Passes on a pack's records, and throws at its end if they are not those that the host wrote. */
function checked(next: () => DataRecord | undefined): RecordSource {
  const hash = newHash();
  return () => {
    const record = next();
    const entry = record?.kind === kinds.message ? decodeMessage<PackEntry>(record) : undefined;
    if (entry?.type === 'end') {
      if (entry.checksum !== hash.digest('base64')) throw new Error('the checksum differs');
    } else if (record) {
      hash.update(headerOf(record.kind, record.body.length)).update(record.body);
    }
    return record;
  };
}

/** Tells whether a package is still the one that was put there. */
function identity({ path, key }: Package): string {
  const stats = lstat(join(paths.workspace, path, 'package.json'));
  return `${key} ${stats?.ino} ${stats?.size} ${stats?.ctimeMs}`;
}

/** A package that lacks its install script's work must not hide the same version, built, in the image. */
function isBuiltInImage({ path, unbuilt }: Package): boolean {
  const version = (): unknown => JSON.parse(fs.readFileSync(`/${path}/package.json`, 'utf8')).version;
  const isTopLevel = path.lastIndexOf('node_modules/') === 0;
  return unbuilt !== undefined && isTopLevel && attempt(version) === unbuilt;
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
      if (this.#installed.get(each.path) === identity(each) || isBuiltInImage(each)) continue;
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
      await this.#place(
        each,
        checked(() => readRecordSync(fd)),
      );
      return true;
    } catch {
      // The pack is damaged, or still being written. The host sends the package, and stores it again.
      remove(join(paths.workspace, each.path));
      return false;
    } finally {
      fs.closeSync(fd);
    }
  }

  async #place(each: Package, next: RecordSource): Promise<void> {
    const folder = join(paths.workspace, each.path);
    await unpack(next, folder);
    linkCommands(each);
    this.#installed.set(each.path, identity(each));
  }
}
