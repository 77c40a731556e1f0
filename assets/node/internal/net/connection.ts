// One connection of the host, with callbacks for what cannot be done at once.

import { asBuffer, Buffer } from '../buffer/buffer.ts';
import { hostSync } from '../host.ts';
import { drain } from '../loop.ts';
import type { Callback } from '../stream/types.ts';
import { asSystemError, systemError } from './errors.ts';
import { Handle } from './handle.ts';

export type Addresses = [localAddress?: string, localPort?: number, remoteAddress?: string, remotePort?: number];

export interface Receiver {
  /** The chunk is null at the end. */
  received(chunk: Buffer | null): void;
  failed(error: unknown): void;
}

const read = hostSync<[id: number], Uint8Array | null | undefined>('net.read');
const write = hostSync<[id: number, data: Uint8Array | string, head?: string], number>('net.write');
const end = hostSync<[id: number], void>('net.end');
const recheck = hostSync<[id: number], void>('net.recheck');
const takeOutcome = hostSync<[id: number], unknown>('net.outcome');

/** The most that is passed to the host at once, since the host works through all of it even if little fits. */
export const largestWrite = 128 << 10;

export class Connection extends Handle {
  receiver: Receiver | undefined;
  addresses: Addresses = [];
  bytesRead = 0;
  bytesWritten = 0;
  reading = false;
  /** Packages look for the socket below TLS here. */
  _parentWrap: object | undefined;
  /** Whether a turn has come while nobody was reading. */
  #missedTurn = false;
  #unsent: Uint8Array | undefined;
  #afterWrite: Callback | undefined;
  #afterOutcome: ((error: unknown, value: never) => void) | undefined;

  #review(): void {
    this.setActive(this.reading || this.#afterWrite !== undefined || this.#afterOutcome !== undefined);
  }

  /** Calls back when the dial or the handshake that is under way has ended. */
  awaitOutcome<Value>(callback: (error: unknown, value: Value) => void): void {
    this.#afterOutcome = callback;
    this.#review();
  }

  setReading(reading: boolean): void {
    if (reading === this.reading || this.isClosed) return;
    this.reading = reading;
    this.#review();
    if (reading && this.#missedTurn) {
      this.#missedTurn = false;
      recheck(this.id);
    }
  }

  ready(): void {
    if (this.#afterOutcome !== undefined) {
      this.#settle(this.#afterOutcome);
      return;
    }
    if (this.#afterWrite !== undefined) {
      this.#flush(this.#afterWrite);
      drain();
    }
    if (this.reading && !this.isClosed) this.#read();
    else this.#missedTurn = true;
  }

  #settle(callback: (error: unknown, value: never) => void): void {
    let value: unknown;
    let failure: unknown;
    try {
      value = takeOutcome(this.id);
      if (value === undefined) return;
    } catch (error) {
      failure = asSystemError(error);
    }
    this.#afterOutcome = undefined;
    this.#missedTurn = true;
    this.#review();
    callback(failure, value as never);
  }

  #read(): void {
    let bytes: Uint8Array | null | undefined;
    try {
      bytes = read(this.id);
    } catch (error) {
      this.setReading(false);
      this.receiver?.failed(asSystemError(error));
      return;
    }
    if (bytes === undefined) return;
    if (bytes === null) this.setReading(false);
    else this.bytesRead += bytes.length;
    this.receiver?.received(bytes && asBuffer(bytes));
  }

  /** Sends what fits of a head in Latin-1 and then at most largestWrite of bytes or UTF-8, and returns the rest. */
  offer(data: Uint8Array | string, head?: string): Uint8Array | undefined {
    const result = write(this.id, data, head);
    const size = result < 0 ? -1 - result : result;
    this.bytesWritten += size;
    if (result >= 0) return undefined;
    const bytes = typeof data === 'string' ? Buffer.from(data) : data;
    return (head === undefined ? bytes : Buffer.concat([Buffer.from(head, 'latin1'), bytes])).subarray(size);
  }

  #offerAll(data: Uint8Array | string): Uint8Array | undefined {
    if (data.length <= largestWrite) return this.offer(data);
    const bytes = typeof data === 'string' ? Buffer.from(data) : data;
    for (let start = 0; start < bytes.length; start += largestWrite) {
      const piece = bytes.subarray(start, start + largestWrite);
      const rest = this.offer(piece);
      if (rest !== undefined) return bytes.subarray(start + piece.length - rest.length);
    }
    return undefined;
  }

  /** Calls back at once if there is room for all the data. */
  write(data: Uint8Array | string, callback: Callback): void {
    let failure: unknown;
    try {
      this.#unsent = this.#offerAll(data);
    } catch (error) {
      this.#unsent = undefined;
      failure = asSystemError(error);
    }
    this.#afterWrite = this.#unsent && callback;
    this.#review();
    if (this.#unsent === undefined) callback(failure);
  }

  #flush(callback: Callback): void {
    this.write(this.#unsent as Uint8Array, callback);
  }

  end(): void {
    end(this.id);
  }

  /** Fails the write that waits for room, after the connection was released. */
  cancelWrite(): void {
    const callback = this.#afterWrite;
    this.#afterWrite = this.#unsent = undefined;
    callback?.(systemError('ECANCELED', 'write'));
  }

  protected lost(): void {
    this.receiver?.failed(systemError('ECONNRESET', 'read'));
  }
}
