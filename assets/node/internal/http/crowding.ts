// Under Node, a response that nobody reads just keeps its socket. Here connections to the outside are
// limited, so while they are all in use, such responses are downloaded into memory and give theirs up.

import { clearInterval, setInterval, type Timeout } from '../../timers.ts';
import { hostSync } from '../host.ts';

export interface Holder {
  /** Frees the connection, or begins to, if nobody reads from it. */
  makeRoom(): void;
}

export const isCrowded = hostSync<[], boolean>('net.crowded');

/** From this many requests on, some may be waiting for a connection. */
const crowd = 128;
const lookEvery = 20;

const holders = new Set<Holder>();
let timer: Timeout | undefined;

function relieve(): void {
  if (isCrowded()) for (const holder of holders) holder.makeRoom();
}

export function joinCrowd(holder: Holder): void {
  if (holders.add(holder).size === crowd) timer = setInterval(relieve, lookEvery).unref();
}

export function leaveCrowd(holder: Holder): void {
  if (holders.delete(holder) && holders.size === crowd - 1) clearInterval(timer);
}
