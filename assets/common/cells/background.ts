// Timers and servers that outlive a cell. A script ends when nothing is pending, but a cell cannot wait for an
// interval or a server. So once its code has finished they are unreferenced, and the next cell references them again.

import type { Backend } from '../backend.ts';

interface Handle {
  ref(): unknown;
  unref(): unknown;
  hasRef?(): boolean;
  /** Timers have the first of these, and servers the second. */
  _destroyed?: boolean;
  listening?: boolean;
}

/** A server, or a connection that it has accepted. */
interface Socket extends Handle {
  once(event: 'close', listener: () => void): unknown;
  on(event: 'connection', listener: (connection: Socket) => void): unknown;
  off(event: 'connection', listener: (connection: Socket) => void): unknown;
}

type Call = (...args: unknown[]) => Handle;

const never = Number.POSITIVE_INFINITY;
const { now } = Date;

/** When each handle of the present cell will be done. */
const started = new Map<Handle, number>();
/** The handles of earlier cells, and the connections of servers. */
const carried = new Set<Handle>();
const released = new Set<Handle>();
/** Once the cell's code has finished, it does not wait for what is due after this. */
let horizon = never;
let sweepAt = 1000;

function release(handle: Handle): void {
  if (handle.hasRef?.() === false) return;
  handle.unref();
  released.add(handle);
}

function sweep(): void {
  for (const handles of [started, carried, released]) {
    for (const handle of handles.keys()) if (handle._destroyed) handles.delete(handle);
  }
  sweepAt = 1000 + 2 * started.size;
}

function track(handle: Handle, due: number): Handle {
  if (started.size > sweepAt) sweep();
  started.set(handle, due);
  if (due > horizon) release(handle);
  return handle;
}

/** A proxy keeps the function's name and its other properties, such as what util.promisify looks for. */
function observe(owner: object, name: string, onCall: (result: Handle, args: unknown[]) => Handle): void {
  const original = Reflect.get(owner, name) as Call | undefined;
  if (typeof original !== 'function') return;
  const apply = (target: Call, self: unknown, args: unknown[]): Handle => onCall(target.apply(self, args), args);
  Reflect.set(owner, name, new Proxy(original, { apply }));
}

function forgetOnClose(socket: Socket): void {
  socket.once('close', () => {
    for (const handles of [started, carried, released]) handles.delete(socket);
  });
}

/** A client that keeps its connection alive must not keep the cell waiting. */
function carry(connection: Socket): void {
  forgetOnClose(connection);
  carried.add(connection);
  if (horizon !== never) release(connection);
}

export function watchHandles(backend: Backend): void {
  const timers = backend.require('node:timers') as object;
  observe(timers, 'setTimeout', (timer, [, delay]) => track(timer, now() + (Number(delay) || 1)));
  observe(timers, 'setInterval', (timer) => track(timer, never));
  for (const name of ['setTimeout', 'setInterval']) Reflect.set(globalThis, name, Reflect.get(timers, name));
  observe((backend.require('node:net') as { Server: { prototype: object } }).Server.prototype, 'listen', (server) => {
    forgetOnClose(server as Socket);
    (server as Socket).off('connection', carry);
    (server as Socket).on('connection', carry);
    return track(server, never);
  });
}

/** Starts a cell, and reports whether earlier ones have left any handles. */
export function resumeHandles(): boolean {
  horizon = never;
  for (const handle of started.keys()) carried.add(handle);
  started.clear();
  if (carried.size === 0) return false;
  sweep();
  for (const handle of released) handle.ref();
  released.clear();
  return carried.size > 0;
}

/** Lets go of all but this cell's timers that are due within so many milliseconds. It returns the wait for those. */
export function releaseHandles(patience: number): number {
  const time = now();
  let last = time;
  horizon = time + patience;
  for (const handle of carried) release(handle);
  for (const [handle, due] of started) {
    if (handle._destroyed) continue;
    if (due > horizon) release(handle);
    else if (handle.hasRef?.()) last = Math.max(last, due);
  }
  return last - time;
}

/** Reports whether the cell has started something that would have kept a script alive. */
export function leavesHandles(): boolean {
  for (const handle of started.keys()) {
    if (!handle._destroyed && handle.listening !== false && (released.has(handle) || handle.hasRef?.())) return true;
  }
  return false;
}
