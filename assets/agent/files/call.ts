// The saves that are made in the middle of a call, so that jobs can take turns by means of lock files.
//
// A guest that creates a file exclusively, or makes a folder, asks to be the only one to do so. The host
// decides that at once. From then on the guest's changes are saved soon after it makes them, since
// another job may be waiting for the lock, and will read what this one wrote.

import { lstat } from '../disk.ts';
import type { Failure } from '../protocol.ts';
import type { Cache } from './cache.ts';
import type { Moment } from './plan.ts';
import type { FileReply } from './protocol.ts';
import type { Place, Resolver } from './resolve.ts';
import type { Saver } from './saver.ts';
import type { Root } from './tree.ts';

/** Saves that nobody is known to wait for may take this long, and beyond that a tenth of the call's time. */
const allowanceMs = 500;
const soonMs = 10;
const latestMs = 1000;

export interface CallParts {
  cache: Cache;
  saver: Saver;
  resolver: Resolver;
  shared: Root[];
  inTurn(work: () => Promise<unknown>): Promise<unknown>;
}

export class Call {
  readonly #parts: CallParts;
  readonly #started = performance.now();
  #savingMs = 0;
  #hasClaimed = false;
  #timer: NodeJS.Timeout | undefined;
  #isFirstOfTwo = false;
  #isOver = false;
  /** The run is being killed, so nothing more need be fetched for it. */
  isStopped = false;
  /** The save after which the host took back all of this call's changes. It takes no more. */
  reverted: FileReply | undefined;

  constructor(parts: CallParts) {
    this.#parts = parts;
  }

  async save(roots: Root[], moment: Moment): Promise<FileReply> {
    if (this.reverted) return this.reverted;
    const started = performance.now();
    const reply = await this.#parts.saver.save(roots, moment);
    if (reply.reverted) this.reverted = reply;
    this.#savingMs += performance.now() - started;
    return reply;
  }

  /** Takes a name on the host. If it is taken, the guest finds it so in the container. */
  async claim(place: Place, type: 'file' | 'folder'): Promise<Failure | undefined> {
    const { cache, saver, resolver, shared } = this.#parts;
    const name = place.path.slice(place.path.lastIndexOf('/') + 1);
    if (place.isUnreachable) return undefined;
    // The host may lack the folder, or not know yet that the guest has removed or replaced the file.
    const isRemoved = !place.stats && Boolean(place.folder?.inode.children?.get(name)?.inode.key);
    if (isRemoved || (!place.stats && !place.folder && this.#overdraftMs() <= 0)) await this.save(shared, 'middle');
    for (let tries = 0; tries < 16 && !this.reverted; tries++) {
      const { folder, stats } = await resolver.resolve(place.path, false);
      if (!folder || folder.inode.doomed) return undefined;
      if (stats || tries > 0) await cache.lookUp(folder, name, true);
      const mayWrite = ((lstat(folder.path)?.mode ?? 0) & 0o300) === 0o300;
      if (!mayWrite || lstat(place.path) || folder.inode.children?.has(name)) return undefined;
      const failure = await saver.claim(folder, name, type);
      if (failure?.code === 'EEXIST') continue;
      if (failure) return failure;
      this.#hasClaimed = true;
      cache.distrust(); // The last holder of a lock may have changed the files that it guards.
      this.expectChange();
      return undefined;
    }
    return this.reverted?.failure ?? { message: 'EEXIST: file already exists', code: 'EEXIST' };
  }

  /** Whether each change must be told, since it is to be saved soon. */
  get hasClaimed(): boolean {
    return this.#hasClaimed;
  }

  /** Is told that the guest is about to change something. */
  expectChange(): void {
    if (this.#hasClaimed) this.#saveAfter(soonMs, true);
  }

  end(): void {
    this.#isOver = true;
    clearTimeout(this.#timer);
  }

  /** The guest tells of a change before it makes it, so one save can come too early. A second follows. */
  #saveAfter(delayMs: number, twice: boolean): void {
    if (this.#timer && (this.#isFirstOfTwo || !twice)) return;
    clearTimeout(this.#timer);
    this.#isFirstOfTwo = twice;
    const save = async (): Promise<void> => {
      if (this.#isOver) return;
      await this.save(this.#parts.shared, 'middle');
      if (twice) this.#saveAfter(latestMs / 4, false);
    };
    const fire = (): void => {
      this.#timer = undefined;
      this.#parts.inTurn(save).catch(() => {});
    };
    this.#timer = setTimeout(fire, Math.max(delayMs, Math.min(10 * this.#overdraftMs(), latestMs)));
  }

  #overdraftMs(): number {
    return this.#savingMs - allowanceMs - (performance.now() - this.#started) / 10;
  }
}
