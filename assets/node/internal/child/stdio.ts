// Turns the option stdio into what the host connects a child to.

import { invalidArgValue, nodeError } from '../errors.ts';
import type { StdioChoice } from '../process/children.ts';
import { Link } from '../process/link.ts';
import { unsupported } from '../unsupported.ts';
import { linkOf } from './pipes.ts';

export interface Wiring {
  stdio: StdioChoice[];
  channel?: number;
  /** The parent's ends of the pipes, by descriptor, and of the IPC channel. */
  pipes: (Link | undefined)[];
  ipc?: Link;
  /** The streams of other children that now belong to this one. */
  taken: object[];
}

/** Returns undefined for a choice that needs a link. */
function plainChoice(choice: unknown, fd: number): StdioChoice | undefined {
  if (choice === 'pipe' || choice === 'overlapped' || linkOf.has(choice as object)) return undefined;
  if (choice === 'ignore' || choice === 'ipc') return {};
  const given = choice === 'inherit' ? fd : typeof choice === 'number' ? choice : (choice as { fd?: unknown }).fd;
  if (typeof given === 'number') return { fd: given };
  if ((choice as { _handle?: unknown })._handle) unsupported('giving a socket to a child process');
  throw invalidArgValue('stdio', choice);
}

export function wire(choices: unknown[]): Wiring {
  const plain = choices.map(plainChoice);
  if (choices.indexOf('ipc') !== choices.lastIndexOf('ipc')) {
    throw nodeError(Error, 'ERR_IPC_ONE_PIPE', 'Child process can have only one IPC pipe');
  }
  const wiring: Wiring = { stdio: [], pipes: [], taken: [] };
  for (const [fd, choice] of choices.slice(0, 3).entries()) {
    let theirs = linkOf.get(choice as object);
    if (theirs !== undefined) wiring.taken.push(choice as object);
    else if (plain[fd] === undefined) [wiring.pipes[fd], theirs] = Link.pair();
    wiring.stdio.push(plain[fd] ?? { port: theirs?.giveAway() });
  }
  if (choices.includes('ipc')) {
    const [ours, theirs] = Link.pair();
    wiring.ipc = ours;
    wiring.channel = theirs.giveAway();
  }
  return wiring;
}

export function unwire({ pipes, ipc }: Wiring): void {
  for (const link of [...pipes, ipc]) link?.close();
}
