// One request and its response, as the host carries them. fetch is built on it.

import { clearInterval, setInterval } from '../../timers.ts';
import { hostAsync, hostSync, type Pending } from '../host.ts';
import { asSystemError } from '../net/errors.ts';

export interface Plan {
  secure: boolean;
  host: string;
  port: number;
  method: string;
  target: string;
  headers: [name: string, value: string][];
  /** The length of a body that is to be written, or -1 if it is not known. */
  length: number;
  /** Whether any certificate is accepted. */
  insecure: boolean;
}

export interface Head {
  version: string;
  status: number;
  reason: string;
  /** Names and values in turn, as they were sent. */
  fields: string[];
}

const open = hostSync<[plan: string, body: Uint8Array | undefined], number>('http.open');
const response = hostAsync<[handle: number], [string, number, string, string[]]>('http.response');
const write = hostAsync<[handle: number, bytes: Uint8Array], boolean>('http.write');
const end = hostSync<[handle: number], void>('http.end');
const read = hostAsync<[handle: number], [bytes: Uint8Array, trailers?: string[]]>('http.read');
const close = hostSync<[handle: number], void>('http.close');
const relieve = hostSync<[], void>('http.relieve');

/** From this many open exchanges on, requests may be waiting for connections that unread responses hold. */
const crowd = 128;
const relieveEvery = 20;
let openCount = 0;
let relief: ReturnType<typeof setInterval> | undefined;

function opened(): void {
  if (++openCount === crowd) relief = setInterval(relieve, relieveEvery).unref();
}

function closed(): void {
  if (openCount-- === crowd) clearInterval(relief);
}

export const withoutBrackets = (host: string): string => (host.startsWith('[') ? host.slice(1, -1) : host);

export class Exchange {
  /** Set once the body has been read to its end. */
  trailers: string[] | undefined;
  #handle: number | undefined;
  #waits = new Set<Pending<unknown>>();
  #referenced = true;

  constructor(plan: Plan, body?: Uint8Array) {
    this.#handle = open(JSON.stringify(plan), body);
    opened();
  }

  async #wait<Result>(start: (handle: number) => Pending<Result>): Promise<Result> {
    if (this.#handle === undefined) throw Object.assign(new Error('socket hang up'), { code: 'ECONNRESET' });
    const pending = start(this.#handle);
    if (!this.#referenced) pending.setRef(false);
    this.#waits.add(pending);
    try {
      return await pending;
    } catch (error) {
      this.close();
      throw asSystemError(error);
    } finally {
      this.#waits.delete(pending);
    }
  }

  async response(): Promise<Head> {
    const [version, status, reason, fields] = await this.#wait(response);
    return { version, status, reason, fields };
  }

  /** Resolves to false once the body is no longer wanted. The response tells why. */
  async write(bytes: Uint8Array): Promise<boolean> {
    if (this.#handle === undefined) return false;
    return bytes.length === 0 || this.#wait((handle) => write(handle, bytes));
  }

  end(): void {
    if (this.#handle !== undefined) end(this.#handle);
  }

  /** The next piece of the response's body, which may be empty. */
  async read(): Promise<Uint8Array> {
    const [bytes, trailers] = await this.#wait(read);
    this.trailers = trailers;
    if (trailers) this.close();
    return bytes;
  }

  setRef(referenced: boolean): void {
    this.#referenced = referenced;
    for (const pending of this.#waits) pending.setRef(referenced);
  }

  close(): void {
    if (this.#handle === undefined) return;
    close(this.#handle);
    this.#handle = undefined;
    closed();
  }
}
