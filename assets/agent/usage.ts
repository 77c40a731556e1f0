// What the guest has used of its limits, as the kernel counts it.

import * as fs from 'node:fs';
import { attempt } from './disk.ts';
import type { Exceeded, Hello } from './protocol.ts';

const pageSize = 4096;

/** Reads a counter from whichever file exists: that of cgroup version 2 or of version 1. */
function counter(name: string, ...files: string[]): () => number | undefined {
  const file = files.map((each) => `/sys/fs/cgroup/${each}`).find((each) => fs.existsSync(each));
  const pattern = new RegExp(`^${name} (\\d+)`, 'm');
  return () => {
    const count = file && attempt(() => pattern.exec(fs.readFileSync(file, 'latin1'))?.[1]);
    return count ? Number(count) : undefined;
  };
}

export const memoryKills = counter('oom_kill', 'memory.events', 'memory/memory.oom_control');
export const refusedForks = counter('max', 'pids.events', 'pids/pids.events');

export class Usage {
  readonly #scratch: string[];
  readonly #limits: Hello['limits'];
  /** What the host has put in the container, which is not the guest's to pay for. */
  readonly #provided = { bytes: 0, files: 0 };
  #packageBytes = 0;
  readonly #granted = new WeakMap<object, number>();

  constructor({ scratch, limits }: Hello) {
    this.#scratch = scratch;
    this.#limits = limits;
  }

  /** Runs the work that brings in packages, during which no guest is expected to write. */
  async providePackages<Result>(work: () => Promise<Result>): Promise<Result> {
    const before = this.#measure().bytes;
    try {
      return await work();
    } finally {
      this.#packageBytes = Math.max(0, this.#packageBytes + this.#measure().bytes - before);
    }
  }

  /** Notes that the host has provided a file, or more bytes of it. */
  grant(file: object, bytes: number): void {
    const total = this.withdraw(file) + bytes;
    this.#granted.set(file, total);
    this.#provided.bytes += pagesOf(total);
    this.#provided.files++;
  }

  /** Notes that a provided file is gone, and returns its bytes. */
  withdraw(file: object): number {
    const bytes = this.#granted.get(file);
    if (bytes === undefined) return 0;
    this.#granted.delete(file);
    this.#provided.bytes -= pagesOf(bytes);
    this.#provided.files--;
    return bytes;
  }

  /**
   * Returns a check of one run. A run that adds nothing passes, so that a session over its limit
   * can still delete files. A shell's files are not counted here, since npm makes so many.
   */
  watch(countFiles: boolean): () => Exceeded | undefined {
    const start = this.#measure();
    const forks = refusedForks();
    return () => {
      const { bytes, files } = this.#measure();
      if (bytes > start.bytes + pageSize && bytes - this.#packageBytes > this.#limits.disk) return 'disk';
      if (countFiles && files - start.files > this.#limits.files) return 'files';
      return refusedForks() === forks ? undefined : 'processes';
    };
  }

  #measure(): { bytes: number; files: number } {
    let bytes = -this.#provided.bytes;
    let files = -this.#provided.files;
    for (const folder of this.#scratch) {
      const stats = attempt(() => fs.statfsSync(folder));
      bytes += stats ? (stats.blocks - stats.bfree) * stats.bsize : 0;
      files += stats ? stats.files - stats.ffree : 0;
    }
    // The limit is on content, not on the rest of each file's last page.
    return { bytes: bytes - Math.max(files, 0) * pageSize, files };
  }
}

function pagesOf(bytes: number): number {
  return Math.ceil(bytes / pageSize) * pageSize;
}
