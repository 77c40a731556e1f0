// The sockets and listeners that the host holds. One wait serves them all: it tells which may be ready,
// and each then reads, writes or accepts without blocking.

import { type Context, context, enterContext } from '../context.ts';
import { hostSync } from '../host.ts';
import { attempt, drain, keepAlive, onCompletion } from '../loop.ts';
import { natives } from '../natives.ts';

const startWait = natives.bind('net.wait', true) as () => number;
const takeReady = hostSync<[], number[]>('net.ready');
const close = hostSync<[id: number, reset: boolean], void>('net.close');

const open = new Map<number, Handle>();
/** The id of the wait under way. It is 0 while handles are being served, and undefined if neither is so. */
let wait: number | undefined;
/** Counts the handles that keep the script alive. */
let holds = 0;

function awaitReadiness(): void {
  if (wait !== undefined || open.size === 0) return;
  wait = startWait();
  onCompletion(wait, serve);
  if (holds === 0) keepAlive(wait, false);
}

let current: Handle;

function serveCurrent(): void {
  if (current.context !== undefined) enterContext(current.context);
  current.ready();
}

function serve(failed: boolean): void {
  wait = 0;
  // The wait fails when a session's heap is restored, and its connections are not.
  if (failed) for (const handle of [...open.values()]) attempt(() => handle.lose());
  const ready = takeReady();
  for (let i = 0; i < ready.length; i++) {
    const handle = open.get(ready[i]);
    if (handle === undefined) continue;
    current = handle;
    attempt(serveCurrent);
    drain();
  }
  wait = undefined;
  awaitReadiness();
}

export abstract class Handle {
  readonly id: number;
  /** The asynchronous context in which its events run. */
  context: Context = context;
  isClosed = false;
  #isReferenced = true;
  #isActive = false;

  constructor(id: number) {
    this.id = id;
    open.set(id, this);
    awaitReadiness();
  }

  abstract ready(): void;

  /** Tells the owner that the host no longer has the handle. */
  protected abstract lost(): void;

  /** As in Node, a handle keeps the script alive only while it waits for something. */
  protected setActive(isActive: boolean): void {
    if (isActive !== this.#isActive) this.#hold(this.#isReferenced, isActive);
  }

  #hold(isReferenced: boolean, isActive: boolean): void {
    const before = holds;
    holds += Number(isReferenced && isActive && !this.isClosed) - Number(this.#isReferenced && this.#isActive);
    this.#isReferenced = isReferenced;
    this.#isActive = isActive && !this.isClosed;
    if (wait && (before === 0 || holds === 0)) keepAlive(wait, holds > 0);
  }

  ref(): void {
    this.#hold(true, this.#isActive);
  }

  unref(): void {
    this.#hold(false, this.#isActive);
  }

  hasRef(): boolean {
    return this.#isReferenced;
  }

  #forget(): boolean {
    this.setActive(false);
    this.isClosed = true;
    return open.delete(this.id);
  }

  lose(): void {
    if (this.#forget()) this.lost();
  }

  release(reset = false): void {
    if (this.#forget()) close(this.id, reset);
  }
}
