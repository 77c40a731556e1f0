// The state machine of the readable side: the buffer, when to call _read, and when to emit.

import { Buffer } from '../buffer/buffer.ts';
import { StringDecoder } from '../../string_decoder.ts';
import { outOfRange } from '../errors.ts';
import { Queue } from '../events/queue.ts';
import { nextTick } from '../loop.ts';
import { SideState, type StreamOptions, viewToBuffer } from './base.ts';
import { invalidChunk, streamError } from './errors.ts';
import { failStream, type Destroyable } from './lifecycle.ts';
import type { AnyStream } from './types.ts';

/** What the state needs of its stream. */
interface Readable extends Destroyable {
  _read(size: number): void;
  read(size?: number): unknown;
  resume(): unknown;
}

type Options = StreamOptions<never> & { encoding?: string | null };

const largestRead = 2 ** 30;

export class ReadableState extends SideState {
  /** It is false for the disabled side of a duplex. */
  readable: boolean | undefined;
  buffer = new Queue<unknown>();
  pipes: AnyStream[] = [];
  /** The destinations whose 'drain' the stream has paused for. */
  awaitDrainWriters: Set<AnyStream> | null = null;
  /** Null until somebody consumes the stream or pauses it. */
  flowing: boolean | null = null;
  paused: boolean | null = null;
  ended = false;
  endEmitted = false;
  reading = false;
  readingMore = false;
  needReadable = false;
  emittedReadable = false;
  readableListening = false;
  resumeScheduled = false;
  dataEmitted = false;
  decoder: StringDecoder | null = null;
  encoding: string | null = null;
  #stream: Readable;

  constructor(options: Options | undefined, stream: Readable, isDuplex = false) {
    super(options, isDuplex ? 'readable' : undefined);
    this.#stream = stream;
    if (options?.encoding) {
      this.decoder = new StringDecoder(options.encoding);
      this.encoding = options.encoding;
    }
  }

  get pipesCount(): number {
    return this.pipes.length;
  }

  get #hasRoom(): boolean {
    return !this.ended && (this.length < this.highWaterMark || this.length === 0);
  }

  /** Gives a chunk of a byte stream the form in which it is buffered, or fails the stream. */
  #normalise(chunk: unknown, given: string | undefined, atFront: boolean): string | Buffer | undefined {
    if (typeof chunk === 'string') {
      const encoding = given || this.defaultEncoding;
      if (encoding === this.encoding) return chunk;
      const bytes = Buffer.from(chunk, encoding);
      return atFront && this.encoding ? bytes.toString(this.encoding) : bytes;
    }
    if (chunk instanceof Buffer) return chunk;
    if (ArrayBuffer.isView(chunk)) return viewToBuffer(chunk);
    if (chunk === undefined) return '';
    failStream(this.#stream, invalidChunk(chunk));
    return undefined;
  }

  append(data: unknown, encoding: string | undefined): boolean {
    if (data === null) return this.#reachEnd();
    let chunk = data;
    if (!this.objectMode) {
      chunk = this.#normalise(data, encoding, false);
      if (chunk === undefined) return false;
      if ((chunk as string).length === 0) {
        this.reading = false;
        this.readAhead();
        return this.#hasRoom;
      }
    }
    if (this.ended) {
      failStream(this.#stream, streamError('ERR_STREAM_PUSH_AFTER_EOF'));
      return false;
    }
    if (this.destroyed || this.errored) return false;
    this.reading = false;
    if (this.decoder && (this.objectMode ? !encoding : typeof chunk !== 'string')) {
      chunk = this.decoder.write(chunk as Buffer);
      if (chunk === '' && !this.objectMode) {
        this.readAhead();
        return this.#hasRoom;
      }
    }
    this.#deliver(chunk, false);
    return this.#hasRoom;
  }

  prepend(data: unknown, encoding: string | undefined): boolean {
    if (data === null) return this.#reachEnd();
    const chunk = this.objectMode ? data : this.#normalise(data, encoding, true);
    if (!this.objectMode) {
      if (chunk === undefined) return false;
      if ((chunk as string).length === 0) return this.#hasRoom;
    }
    if (this.endEmitted) failStream(this.#stream, streamError('ERR_STREAM_UNSHIFT_AFTER_END_EVENT'));
    else if (this.destroyed || this.errored) return false;
    else this.#deliver(chunk, true);
    return this.#hasRoom;
  }

  #deliver(chunk: unknown, atFront: boolean): void {
    if (this.flowing && this.length === 0 && !this.sync && this.#stream._events.data !== undefined) {
      this.awaitDrainWriters = null;
      this.dataEmitted = true;
      this.#stream.emit('data', chunk);
    } else {
      this.length += this.objectMode ? 1 : (chunk as string).length;
      if (atFront) this.buffer.unshift(chunk);
      else this.buffer.push(chunk);
      if (this.needReadable) this.announce();
    }
    this.readAhead();
  }

  #reachEnd(): false {
    this.reading = false;
    if (this.ended) return false;
    const rest = this.decoder?.end();
    if (rest) {
      this.buffer.push(rest);
      this.length += this.objectMode ? 1 : rest.length;
    }
    this.ended = true;
    if (this.sync) {
      this.announce();
    } else {
      this.needReadable = false;
      this.emittedReadable = true;
      this.#emitReadable();
    }
    return false;
  }

  /** Schedules the 'readable' event for the next tick. */
  announce(): void {
    this.needReadable = false;
    if (this.emittedReadable) return;
    this.emittedReadable = true;
    nextTick(() => this.#emitReadable());
  }

  #emitReadable(): void {
    if (!this.destroyed && !this.errored && (this.length > 0 || this.ended)) {
      this.#stream.emit('readable');
      this.emittedReadable = false;
    }
    if (!this.flowing && !this.ended && this.length <= this.highWaterMark) this.needReadable = true;
    this.flow();
  }

  flow(): void {
    while (this.flowing && this.#stream.read() !== null);
  }

  /** Fills the buffer, in the next tick, for as long as _read answers at once. */
  readAhead(): void {
    if (this.readingMore || this.reading || !this.constructed) return;
    this.readingMore = true;
    nextTick(() => {
      while (!this.ended && !this.reading && (this.length < this.highWaterMark || (this.flowing && !this.length))) {
        const before = this.length;
        this.#stream.read(0);
        if (this.length === before) break;
      }
      this.readingMore = false;
    });
  }

  /** Continues once _construct has called back. */
  start(): void {
    if (this.needReadable) this.readAhead();
  }

  /** How much a read of `wanted` (NaN for whatever there is) would return now. */
  #available(wanted: number): number {
    if (wanted <= 0 || (this.length === 0 && this.ended)) return 0;
    if (this.objectMode) return 1;
    if (Number.isNaN(wanted)) {
      return this.flowing && this.length > 0 ? (this.buffer.first as string).length : this.length;
    }
    if (wanted <= this.length) return wanted;
    return this.ended ? this.length : 0;
  }

  read(wanted: number): unknown {
    if (wanted > this.highWaterMark) {
      if (wanted > largestRead) throw outOfRange('size', '<= 1GiB', wanted);
      this.highWaterMark = 2 ** (32 - Math.clz32(wanted - 1));
    }
    if (wanted !== 0) {
      this.emittedReadable = false;
    } else if (this.needReadable && (this.ended || (this.length > 0 && this.length >= this.highWaterMark))) {
      if (this.length === 0) this.#scheduleEnd();
      else this.announce();
      return null;
    }

    let size = this.#available(wanted);
    if (size === 0 && this.ended) {
      if (this.length === 0) this.#scheduleEnd();
      return null;
    }
    const wantsMore = this.needReadable || this.length === 0 || this.length - size < this.highWaterMark;
    if (wantsMore && !this.ended && !this.reading && !this.destroyed && !this.errored && this.constructed) {
      this.#askSource();
      if (!this.reading) size = this.#available(wanted);
    }

    const chunk = size > 0 && this.length > 0 ? this.#take(size) : null;
    if (chunk === null) {
      if (this.length <= this.highWaterMark) this.needReadable = true;
      size = 0;
    } else {
      this.length -= size;
      this.awaitDrainWriters = null;
    }
    if (this.length === 0) {
      if (!this.ended) this.needReadable = true;
      else if (wanted !== size) this.#scheduleEnd();
    }
    if (chunk !== null && !this.errorEmitted && !this.closeEmitted) {
      this.dataEmitted = true;
      this.#stream.emit('data', chunk);
    }
    return chunk;
  }

  #askSource(): void {
    this.reading = this.sync = true;
    if (this.length === 0) this.needReadable = true;
    try {
      this.#stream._read(this.highWaterMark);
    } catch (error) {
      failStream(this.#stream, error);
    }
    this.sync = false;
  }

  #take(size: number): unknown {
    if (this.objectMode) return this.buffer.shift();
    const buffer = this.buffer as Queue<string | Buffer>;
    const parts: (string | Buffer)[] = [];
    for (let missing = size; missing > 0; ) {
      const { first } = buffer;
      if (first.length > missing) {
        parts.push(first.slice(0, missing));
        buffer.first = first.slice(missing);
      } else {
        parts.push(buffer.shift());
      }
      missing -= first.length;
    }
    if (this.decoder) return parts.join('');
    return parts.length === 1 ? parts[0] : Buffer.concat(parts as Buffer[], size);
  }

  #scheduleEnd(): void {
    if (this.endEmitted) return;
    this.ended = true;
    nextTick(() => this.#emitEnd());
  }

  #emitEnd(): void {
    // A last unshift may have put data back.
    if (this.errored || this.closeEmitted || this.endEmitted || this.length > 0) return;
    this.endEmitted = true;
    const stream = this.#stream as AnyStream;
    stream.emit('end');
    const writer = stream._writableState;
    if (stream.writable && stream.allowHalfOpen === false) {
      nextTick(() => {
        if (stream.writable) stream.end?.();
      });
    } else if (
      this.autoDestroy &&
      (!writer || (writer.autoDestroy && (writer.finished || writer.writable === false)))
    ) {
      stream.destroy?.();
    }
  }

  scheduleResume(): void {
    if (this.resumeScheduled) return;
    this.resumeScheduled = true;
    nextTick(() => {
      const stream = this.#stream;
      if (!this.reading) stream.read(0);
      this.resumeScheduled = false;
      stream.emit('resume');
      this.flow();
      if (this.flowing && !this.reading) stream.read(0);
    });
  }

  /** Chooses between flowing and paused again, after 'readable' listeners were removed. */
  reviewMode(): void {
    const stream = this.#stream;
    this.readableListening = stream.listenerCount('readable') > 0;
    if (this.resumeScheduled && this.paused === false) this.flowing = true;
    else if (stream.listenerCount('data') > 0) stream.resume();
    else if (!this.readableListening) this.flowing = null;
  }
}
