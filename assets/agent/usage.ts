// What the guest has used of its limits, as the kernel counts it.

import * as fs from 'node:fs';
import { attempt } from './files.ts';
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
  #provided = 0;

  constructor({ scratch, limits }: Hello) {
    this.#scratch = scratch;
    this.#limits = limits;
  }

  /** Runs work whose files come from the host, and so are not the guest's writes. */
  async provide<Result>(work: () => Promise<Result>): Promise<Result> {
    const before = this.#measure().bytes;
    try {
      return await work();
    } finally {
      this.#provided = Math.max(0, this.#provided + this.#measure().bytes - before);
    }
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
      if (bytes > start.bytes + pageSize && bytes - this.#provided > this.#limits.disk) return 'disk';
      if (countFiles && files - start.files > this.#limits.files) return 'files';
      return refusedForks() === forks ? undefined : 'processes';
    };
  }

  #measure(): { bytes: number; files: number } {
    let bytes = 0;
    let files = 0;
    for (const folder of this.#scratch) {
      const stats = attempt(() => fs.statfsSync(folder));
      bytes += stats ? (stats.blocks - stats.bfree) * stats.bsize : 0;
      files += stats ? stats.files - stats.ffree : 0;
    }
    // The limit is on content, not on the rest of each file's last page.
    return { bytes: bytes - files * pageSize, files };
  }
}
