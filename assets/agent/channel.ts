// The container's end of the one connection to the host. containers/internal/channel describes it.

import { Duplex, type Readable, type Writable } from 'node:stream';

const frame = { open: 1, data: 2, end: 3, reset: 4, credit: 5 } as const;
const headerSize = 9;
const maxPayload = 64 << 10;
/** The host says what the window of each of its own streams is. */
const agentWindow = 64 << 10;

type Send = (kind: number, length?: number, payload?: Buffer) => void;

export class Stream extends Duplex {
  readonly #send: Send;
  readonly #window: number;
  #credit: number;
  #owed = 0;
  #unsent: { bytes: Buffer; done: () => void } | undefined;
  #endedThere = false;
  #endedHere = false;
  #abandoned = false;

  constructor(send: Send, window: number) {
    super();
    this.#send = send;
    this.#window = window;
    this.#credit = window;
  }

  receive(kind: number, length: number, payload: Buffer): void {
    if (kind === frame.data) {
      this.#owed += length;
      if (this.push(payload)) this._read();
    } else if (kind === frame.credit) {
      this.#credit += length;
      this.#flush();
    } else if (kind === frame.end) {
      this.#endedThere = true;
      this.push(null);
    } else {
      this.#abandoned = true;
      if (!this.#endedThere || this.readableEnded) this.destroy();
      else this.once('end', () => this.destroy());
      this.#flush();
    }
  }

  override _read(): void {
    if (this.#owed < this.#window / 4) return;
    this.#send(frame.credit, this.#owed);
    this.#owed = 0;
  }

  override _write(bytes: Buffer, _encoding: string, done: () => void): void {
    this.#unsent = { bytes, done };
    this.#flush();
  }

  override _final(done: () => void): void {
    this.#endedHere = true;
    this.#send(frame.end);
    done();
  }

  override _destroy(_error: Error | null, done: (error: null) => void): void {
    if (!this.#abandoned && !(this.#endedHere && this.#endedThere)) this.#send(frame.reset);
    done(null);
  }

  #flush(): void {
    const unsent = this.#unsent;
    if (unsent === undefined) return;
    while (unsent.bytes.length > 0 && !this.#abandoned) {
      const length = Math.min(unsent.bytes.length, this.#credit, maxPayload);
      if (length === 0) return;
      this.#credit -= length;
      this.#send(frame.data, length, unsent.bytes.subarray(0, length));
      unsent.bytes = unsent.bytes.subarray(length);
    }
    this.#unsent = undefined;
    unsent.done();
  }
}

export class Channel {
  readonly #output: Writable;
  readonly #accept: (stream: Stream) => void;
  readonly #streams = new Map<number, Stream>();
  #partial: Buffer = Buffer.alloc(0);
  #lastId = 0;

  constructor(input: Readable, output: Writable, accept: (stream: Stream) => void) {
    this.#output = output;
    this.#accept = accept;
    input.on('data', (chunk: Buffer) => this.#receive(chunk));
  }

  open(): Stream {
    this.#lastId += 2;
    this.#send(frame.open, this.#lastId);
    return this.#add(this.#lastId, agentWindow);
  }

  #add(id: number, window: number): Stream {
    const stream = new Stream((kind, length, payload) => this.#send(kind, id, length, payload), window);
    this.#streams.set(id, stream);
    return stream.on('error', () => {}).once('close', () => this.#streams.delete(id));
  }

  #send(kind: number, id: number, length = 0, payload?: Buffer): void {
    const header = Buffer.allocUnsafe(headerSize);
    header[0] = kind;
    header.writeUInt32BE(id, 1);
    header.writeUInt32BE(length, 5);
    // Each write crosses the engine by itself, so those of one tick go together.
    if (!this.#output.writableCorked) {
      this.#output.cork();
      process.nextTick(() => this.#output.uncork());
    }
    this.#output.write(header);
    if (payload) this.#output.write(payload);
  }

  #receive(chunk: Buffer): void {
    let bytes = this.#partial.length > 0 ? Buffer.concat([this.#partial, chunk]) : chunk;
    while (bytes.length >= headerSize) {
      const kind = bytes.readUInt8(0);
      const id = bytes.readUInt32BE(1);
      const length = bytes.readUInt32BE(5);
      const size = headerSize + (kind === frame.data ? length : 0);
      if (bytes.length < size) break;
      if (kind === frame.open) this.#accept(this.#add(id, length));
      else this.#streams.get(id)?.receive(kind, length, bytes.subarray(headerSize, size));
      bytes = bytes.subarray(size);
    }
    this.#partial = bytes;
  }
}
