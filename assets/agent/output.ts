// Carries what a guest prints to the host, and for a server to its log.

import * as fs from 'node:fs';
import type { Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Stream } from './channel.ts';
import { attempt } from './disk.ts';
import { paths } from './protocol.ts';
import { encode, kinds, readRecord, write } from './records.ts';
import type { Guest } from './spawn.ts';

/** A log starts afresh at this size, since it lives in the container's memory. */
const largestLog = 8 << 20;
/** How long a pipe that a background process holds open must be quiet to count as drained. */
const quietMs = 20;
/** More than the pipes and their buffers hold, so all that the ended process wrote. */
const mostInFlight = 1 << 20;
const heapReport =
  /\n?<--- Last few GCs --->|FATAL ERROR: .* out of memory|\n?#\n# Fatal (JavaScript|process) (out of|OOM)/;

interface CellEnd {
  exitCode: number;
  leavesWork: boolean;
}

export class Output {
  #onCellEnd: ((end: CellEnd) => void) | undefined;
  #stream: Stream | undefined;
  #log: number | undefined;
  readonly #pumps: Promise<unknown>;
  /** The bytes read from the pipes, and the writes that wait for the host. */
  #received = 0;
  #waiting = 0;
  /** V8's report of a full heap, held back until it is known to be one. */
  #withheld: Buffer[] | undefined;

  constructor(guest: Guest, stream: Stream, keepLog: boolean) {
    this.#stream = stream;
    if (keepLog) {
      const { O_WRONLY, O_CREAT, O_TRUNC, O_APPEND, O_NONBLOCK } = fs.constants;
      this.#log = attempt(() => fs.openSync(paths.log, O_WRONLY | O_CREAT | O_TRUNC | O_APPEND | O_NONBLOCK));
    }
    this.#pumps = Promise.all([
      this.#pump(guest.stdout, kinds.data, false),
      this.#pump(guest.stderr, kinds.stderr, guest.control !== undefined),
      guest.control && this.#relayReports(guest.control),
    ]).then(() => {
      if (this.#log !== undefined) fs.closeSync(this.#log);
      this.#log = undefined;
    });
  }

  /** Waits for all that an ended process wrote, but not for what its children go on writing. */
  async drain(): Promise<void> {
    const ended = this.#pumps.then(() => true);
    const enough = this.#received + mostInFlight;
    for (let turns = 0, before = -1; this.#received < enough && turns < 10; ) {
      if (this.#waiting === 0 && this.#received === before) return;
      before = this.#waiting === 0 ? this.#received : -1;
      if (await Promise.race([ended, sleep(quietMs, false)])) return;
      await new Promise(setImmediate); // A late timer comes before the reads that are due.
      if (this.#waiting === 0) turns++;
    }
  }

  /** Sends to the host again, for a later cell of the same process. */
  attach(stream: Stream): void {
    this.#stream = stream;
    this.#withheld = undefined;
  }

  /** Waits for the end of a cell, and for its output. That is all in the pipes by then, so a quiet turn is enough. */
  async cellEnd(): Promise<CellEnd> {
    const end = await new Promise<CellEnd>((resolve) => {
      this.#onCellEnd = resolve;
    });
    const enough = this.#received + mostInFlight;
    for (let quiet = 0; quiet < 3 && this.#received < enough; ) {
      const before = this.#received;
      await (this.#waiting > 0 ? sleep(1) : new Promise(setImmediate));
      quiet = this.#waiting === 0 && this.#received === before ? quiet + 1 : 0;
    }
    return end;
  }

  /** Stops sending to the host, and reports whether a process that crashed had a full heap. */
  detach(crashed: boolean): boolean {
    const withheld = this.#withheld;
    if (withheld && !crashed) this.#stream?.write(encode(kinds.stderr, Buffer.concat(withheld)));
    this.#stream = undefined;
    return crashed && withheld !== undefined;
  }

  async #pump(from: Readable | undefined, kind: number, fromNode: boolean): Promise<void> {
    try {
      for await (const chunk of (from ?? []) as AsyncIterable<Buffer>) {
        this.#received += chunk.length;
        this.#writeLog(chunk);
        const passed = fromNode && this.#stream ? this.#withholdHeapReport(chunk) : chunk;
        if (passed.length > 0) await this.#send(encode(kind, passed));
      }
    } catch {
      // A broken pipe has nothing more to give.
    }
  }

  #withholdHeapReport(chunk: Buffer): Buffer {
    const at = this.#withheld ? 0 : chunk.toString('latin1').search(heapReport);
    if (at < 0) return chunk;
    this.#withheld = [...(this.#withheld ?? []), chunk.subarray(at)];
    const withheld = Buffer.concat(this.#withheld);
    if (withheld.length < 64 << 10) return chunk.subarray(0, at);
    this.#withheld = undefined; // Too long for V8's.
    return Buffer.concat([chunk.subarray(0, at), withheld]);
  }

  async #relayReports(control: Readable): Promise<void> {
    for (let record = await readRecord(control); record; record = await readRecord(control)) {
      if (record.kind === kinds.cellEnd) {
        const { body } = record;
        const told = attempt(() => JSON.parse(body.toString()) as Partial<CellEnd> | null);
        this.#onCellEnd?.({ exitCode: Number(told?.exitCode) & 0xff, leavesWork: told?.leavesWork === true });
        continue;
      }
      if (this.#stream === undefined && record.kind === kinds.message) {
        const { body } = record;
        const thrown = attempt(() => JSON.parse(body.toString()).thrown as { stack: string; message: string });
        if (thrown) this.#writeLog(Buffer.from(`${thrown.stack || thrown.message}\n`));
      }
      await this.#send(encode(record.kind, record.body));
    }
  }

  async #send(record: Buffer): Promise<void> {
    if (this.#stream === undefined || this.#stream.destroyed) return;
    this.#waiting++;
    await write(this.#stream, record);
    this.#waiting--;
  }

  #writeLog(chunk: Buffer): void {
    const log = this.#log;
    if (log === undefined) return;
    attempt(() => {
      if (fs.fstatSync(log).size > largestLog) fs.ftruncateSync(log);
      fs.writeFileSync(log, chunk);
    });
  }
}
