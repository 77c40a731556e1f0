// Sends the guest's changes to the host, and takes names there for a guest that must be the only one to.

import * as fs from 'node:fs';
import { attempt, join, keyOf, lstat, withAccess } from '../disk.ts';
import { whileFrozen } from '../processes.ts';
import type { Failure } from '../protocol.ts';
import type { Cache, Located } from './cache.ts';
import type { Host } from './host.ts';
import { type Moment, Plan, type Writing } from './plan.ts';
import type { FileReply } from './protocol.ts';
import { Scan } from './scan.ts';
import { digestOf, Inode, lockedMode, type Root } from './tree.ts';

export class Saver {
  readonly #host: Host;
  readonly #cache: Cache;
  readonly #roots: Root[];
  readonly #excluded: Set<string>;
  /** How the guest has written to paths since the last save. */
  readonly writings = new Map<string, Writing>();

  constructor(host: Host, cache: Cache, roots: Root[], excluded: Set<string>) {
    this.#host = host;
    this.#cache = cache;
    this.#roots = roots;
    this.#excluded = excluded;
  }

  /** The guest is frozen meanwhile, so that what is saved is the state of one instant. */
  save(roots: Root[], moment: Moment): Promise<FileReply> {
    return whileFrozen(async () => {
      const scan = new Scan(this.#roots, this.#excluded);
      const plans = new Map(roots.map((root) => [root, new Plan(root, { writings: this.writings, moment })]));
      let reply: FileReply;
      try {
        for (const [root, plan] of plans) {
          keepTop(root);
          plan.make(scan.of(root));
        }
        reply = await this.#send([...plans.values()]);
      } catch (error) {
        reply = { failure: { message: (error as Error).message, code: 'EINVAL' } };
      }
      scan.close();
      for (const [root, plan] of plans) {
        if (reply.failure) plan.rollBack();
        else for (const inode of plan.unnamed) this.#cache.release(root, inode);
      }
      // The guest may have told of a new file, and not yet have made it.
      const isDone = (path: string): boolean => moment !== 'middle' || lstat(path) !== undefined;
      if (!reply.failure) for (const path of this.writings.keys()) if (isDone(path)) this.writings.delete(path);
      return reply;
    });
  }

  /** Makes an empty file or folder on the host, unless the name is taken there. */
  async claim(folder: Located, name: string, type: 'file' | 'folder'): Promise<Failure | undefined> {
    const { root } = folder;
    const path = join(root.hostPath(folder.inode), name);
    const { entries: [entry] = [], failure } = await this.#host.ask({
      op: 'claim',
      paths: [path],
      folder: type === 'folder',
    });
    if (!entry) return failure;
    const inode = new Inode(type, entry.mode);
    inode.version = entry.version;
    inode.isClaimed = true;
    if (type === 'file') inode.digest = digestOf(path, 0);
    root.attach(folder.inode, name, inode);
    return undefined;
  }

  async #send(plans: Plan[]): Promise<FileReply> {
    const steps = [...plans.flatMap((plan) => plan.removals), ...plans.flatMap((plan) => plan.steps)];
    if (steps.length === 0) return {};
    const growth = { bytes: 0, files: 0 };
    for (const plan of plans) {
      growth.bytes += plan.growth.bytes;
      growth.files += plan.growth.files;
    }
    const reply = await this.#host.save(steps, growth);
    if (!reply.failure) for (const [index, step] of steps.entries()) step.saved?.(reply.versions?.[index] ?? '');
    return reply;
  }
}

/** A root's folder stays on the host, so it comes back, empty, if the guest has removed or replaced it. */
export function keepTop(root: Root): void {
  const { folder, only, shared } = root.spec;
  let stats = lstat(folder);
  if (stats && keyOf(stats) === root.top.key) return;
  if (!stats?.isDirectory()) {
    withAccess(folder.slice(0, folder.lastIndexOf('/')), 0o300, () => {
      if (stats) fs.renameSync(folder, `${folder}-${stats.ino}`);
      fs.mkdirSync(folder, { recursive: true });
    });
    stats = fs.lstatSync(folder);
  }
  if (only !== undefined) return;
  root.bind(root.top, stats);
  root.top.listedUntil = 0;
  if (!shared) return;
  root.top.placeholderMode = root.top.mode;
  attempt(() => fs.chmodSync(folder, lockedMode('folder', root.top.mode)));
}
