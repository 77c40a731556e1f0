// The Node that keeps a stateful session's variables from one cell to the next. See preload/cells.ts.

import type { Stream } from './channel.ts';
import type { Output } from './output.ts';
import type { Run } from './protocol.ts';
import { encodeMessage } from './records.ts';
import { type Guest, isAlive } from './spawn.ts';

export class Kernel {
  #kept: { guest: Guest; output: Output } | undefined;

  /** The process's id, which is also that of its session, or zero. */
  get pid(): number {
    return this.#kept?.guest.child.pid ?? 0;
  }

  keep(guest: Guest, output: Output): void {
    this.#kept = { guest, output };
  }

  /** Hands a cell to the process, if there is one and it is still alive. It is not kept again until the cell ends. */
  resume(run: Run, stream: Stream): { guest: Guest; output: Output } | undefined {
    const kept = this.#kept;
    this.#kept = undefined;
    if (kept === undefined || !isAlive(kept.guest)) return undefined;
    kept.output.attach(stream);
    kept.guest.control?.write(encodeMessage(run));
    return kept;
  }
}
