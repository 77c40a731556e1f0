// The ops that start a child process or a worker, and wait for its end.

import process from '../../process.ts';
import { hostAsync, hostSync, type Pending } from '../host.ts';
import { queueCompletion } from '../loop.ts';

/** One of a child's standard streams: a link that the parent gives away, one of its descriptors, or nothing. */
export type StdioChoice = { port?: number; fd?: number };

export interface SpawnRequest {
  args: string[];
  env: Record<string, string>;
  cwd: string;
  stdio: StdioChoice[];
  channel?: number;
  worker?: boolean;
  memoryLimit?: number;
  sync?: { timeout: number; maxBuffer: number; killSignal: number };
}

export interface Ending {
  status: number;
  /** It is zero unless a signal ended the child. */
  signal: number;
  /** Why the child was cut short. */
  code?: string;
  message?: string;
}

export interface Started {
  handle: number;
  pid: number;
  threadId: number;
}

const spawn = hostSync<[request: string], string | [number, number, number]>('child.spawn');
const release = hostSync<[], void>('child.release');
const wait = hostAsync<[handle: number], Ending>('child.wait');
export const waitForChildSync = hostSync<[handle: number], Ending>('child.wait');

/** The wait fails only in a session that was rolled back or forked. To that, the child has been killed. */
export function waitForChild(handle: number): Pending<Ending> {
  const waiting = wait(handle);
  const ended = waiting.catch(() => ({ status: 0, signal: 9 }));
  return Object.assign(ended, { setRef: waiting.setRef });
}

/** Returns the code of an error if the program cannot be run. */
export function startChild(request: SpawnRequest): Started | string {
  const started = spawn(JSON.stringify({ ...request, umask: process.umask() & 0o777 }));
  if (typeof started === 'string') return started;
  const [handle, pid, threadId] = started;
  // A child starts far sooner here than under Node, so it lets its parent finish this turn first.
  if (request.sync === undefined) queueCompletion(() => release());
  return { handle, pid, threadId };
}
