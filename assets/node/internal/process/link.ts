// One end of a channel that the host keeps between two processes. It carries messages, or the bytes of a pipe.

import { hostAsync, hostSync, type Pending } from '../host.ts';
import { nextTick } from '../loop.ts';
import { onRestore } from '../restore.ts';

/** A message's bytes, and the handles of the links that came with it. */
export type Parcel = [data: Uint8Array, ...handles: number[]];
type Sending = [handle: number, data: string | Uint8Array, ...handles: number[]];

const host = {
  pair: hostSync<[], [number, number]>('port.pair'),
  post: hostSync<Sending, boolean>('port.post'),
  putBack: hostSync<Sending, boolean>('port.putBack'),
  take: hostSync<[handle: number], Parcel | null | undefined>('port.take'),
  read: hostSync<[handle: number], Parcel | null | undefined>('port.read'),
  wait: hostAsync<[handle: number], void>('port.wait'),
  drain: hostAsync<[handle: number], void>('port.drain'),
  isFull: hostSync<[handle: number], boolean>('port.isFull'),
  close: hostSync<[handle: number], void>('port.close'),
};

/** Counts the hosts that the heap has had. The links of an earlier one behave as if their other end had closed. */
let hosts = 0;
onRestore({ forget: () => void hosts++ });

export class Link {
  readonly #host = hosts;
  /** It is zero once the link has been closed or given away. */
  #handle: number;
  #referenced = true;
  #waiting: Pending<void> | undefined;

  constructor(handle: number) {
    this.#handle = handle;
  }

  static pair(): [Link, Link] {
    const [first, second] = host.pair();
    return [new Link(first), new Link(second)];
  }

  get isOpen(): boolean {
    return this.#handle !== 0 && this.#host === hosts;
  }

  /** Returns whether the other end can still receive. The links go with the message. */
  post(data: string | Uint8Array, links: Link[] = []): boolean {
    return this.isOpen && host.post(this.#handle, data, ...links.map((link) => link.giveAway()));
  }

  /** Makes a message the next that this end receives. */
  putBack(data: Uint8Array, links: Link[]): void {
    host.putBack(this.#handle, data, ...links.map((link) => link.giveAway()));
  }

  /** Returns undefined if no message waits, and null if none can come. */
  take(): Parcel | null | undefined {
    return this.isOpen ? host.take(this.#handle) : null;
  }

  /** Does what take does, for a pipe. */
  read(): Uint8Array | null | undefined {
    const parcel = this.isOpen ? host.read(this.#handle) : null;
    return parcel === null ? null : parcel?.[0];
  }

  /** Calls back once there is something to take. It does nothing while an earlier call still waits. */
  whenReady(callback: () => void): void {
    if (this.#waiting !== undefined || !this.isOpen) return;
    const done = (): void => {
      this.#waiting = undefined;
      if (this.#handle !== 0) nextTick(callback);
    };
    this.#waiting = host.wait(this.#handle);
    this.#waiting.setRef(this.#referenced);
    this.#waiting.then(done, done);
  }

  /** Calls back once the other end has caught up, or has been closed. */
  whenDrained(callback: () => void): void {
    const done = (): void => nextTick(callback);
    if (this.isOpen && host.isFull(this.#handle)) host.drain(this.#handle).then(done, done);
    else callback();
  }

  /** Says whether waiting keeps the script alive. */
  setRef(referenced: boolean): void {
    this.#referenced = referenced;
    this.#waiting?.setRef(referenced);
  }

  /** Returns the handle, for the host to move to another process. */
  giveAway(): number {
    const handle = this.#handle;
    this.#handle = 0;
    this.setRef(false);
    return handle;
  }

  close(): void {
    if (this.isOpen) host.close(this.giveAway());
  }
}
