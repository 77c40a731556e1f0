// Tells whether the job may have a server of its own, which decides how the host refuses a port of localhost.

import { ChildProcess } from 'node:child_process';
import { Server } from 'node:net';
import { awaitsJobVariable } from '../protocol.ts';
import { wrap } from './wrap.ts';

/** Any Node but the one that waits for the script was started by a guest. */
export const job = { mayServe: !process.env[awaitsJobVariable] };

export function watchForServers(): void {
  for (const [owner, name] of [
    [Server.prototype, 'listen'],
    [ChildProcess.prototype, 'spawn'],
  ] as const) {
    wrap(owner, name, (original, self, args) => {
      job.mayServe = true;
      return original.apply(self, args);
    });
  }
  process.once('worker', () => {
    job.mayServe = true;
  });
}
