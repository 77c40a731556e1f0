// Node's fetch is undici, which finds its dispatcher under a global symbol that it shares with the npm package.
// That package puts an agent there when it is loaded, and a script may put a mock. fetch then uses it, as in Node.

import type { Buffer } from '../buffer/buffer.ts';

type Abort = (reason: unknown) => void;

/** How undici hears of a response. Returning false pauses it until resume is called. */
export interface Handler {
  onConnect?(abort: Abort): void;
  onHeaders?(status: number, fields: Buffer[], resume: () => void, reason?: string): boolean;
  onData?(chunk: Uint8Array): boolean;
  onComplete?(trailers: Buffer[]): void;
  onError?(error: unknown): void;
}

export interface Dispatcher {
  isMockActive?: boolean;
  dispatch(options: object, handler: Handler): unknown;
}

const globalDispatcher = Symbol.for('undici.globalDispatcher.1');

/** The dispatcher that a script has chosen for a request or for all of them, if any. */
export function chosenDispatcher(ofRequest: unknown): Dispatcher | undefined {
  return (ofRequest ?? (globalThis as Record<symbol, unknown>)[globalDispatcher]) as Dispatcher | undefined;
}
