// The state behind a ReadableByteStreamController, which fills the buffers that readers bring.

import { invalidArgValue, nodeError } from '../../errors.ts';
import { Queue } from '../../events/queue.ts';
import { invalidState } from '../interface.ts';
import { ControllerCore, type ReadableCore, type ReadRequest, type Source } from './readable-core.ts';

type ViewClass = (new (
  buffer: ArrayBuffer,
  offset: number,
  length: number,
) => ArrayBufferView) & {
  BYTES_PER_ELEMENT?: number;
};

/** A reader's buffer that is being filled. It is an orphan once that reader has released its lock. */
interface Target {
  buffer: ArrayBuffer;
  offset: number;
  length: number;
  filled: number;
  minimum: number;
  View: ViewClass;
  orphan: boolean;
}

function transfer(view: ArrayBufferView): ArrayBuffer {
  return (view.buffer as ArrayBuffer).transfer();
}

function elementSize(View: ViewClass): number {
  return View.BYTES_PER_ELEMENT ?? 1;
}

function badResponse(name: string, value: unknown): Error {
  return nodeError(RangeError, 'ERR_INVALID_ARG_VALUE', invalidArgValue(name, value).message);
}

export class ByteControllerCore extends ControllerCore {
  queuedSize = 0;
  /** The source's view of the first target. It is withdrawn, and its holder told, whenever that changes. */
  offer: { view: Uint8Array | null; holder?: object } | undefined;
  #chunks = new Queue<Uint8Array>();
  #targets = new Queue<Target>();
  #autoAllocate: number | undefined;

  constructor(stream: ReadableCore, source: Source, highWaterMark: number, autoAllocate?: number) {
    super(stream, source, highWaterMark);
    this.#autoAllocate = autoAllocate;
  }

  get empty(): boolean {
    return this.queuedSize === 0;
  }

  currentOffer(): ByteControllerCore['offer'] {
    if (!this.offer && this.#targets.length > 0) {
      const { buffer, offset, length, filled } = this.#targets.first;
      this.offer = { view: new Uint8Array(buffer, offset + filled, length - filled) };
    }
    return this.offer;
  }

  #withdrawOffer(): void {
    if (this.offer) this.offer.view = null;
    this.offer = undefined;
  }

  discard(): void {
    this.#withdrawOffer();
    this.#targets.takeAll();
    this.#chunks.takeAll();
    this.queuedSize = 0;
  }

  override release(): void {
    const [first] = this.#targets.takeAll();
    if (!first) return;
    first.orphan = true;
    this.#targets.push(first);
  }

  #store(chunk: Uint8Array): void {
    this.#chunks.push(chunk);
    this.queuedSize += chunk.length;
  }

  #serveFromQueue(request: ReadRequest): void {
    const chunk = this.#chunks.shift();
    this.queuedSize -= chunk.length;
    this.refill();
    request.chunk(chunk);
  }

  read(request: ReadRequest): void {
    if (!this.empty) {
      this.#serveFromQueue(request);
      return;
    }
    const length = this.#autoAllocate;
    if (length !== undefined) {
      const buffer = new ArrayBuffer(length);
      this.#targets.push({ buffer, offset: 0, length, filled: 0, minimum: 1, View: Uint8Array, orphan: false });
    }
    this.stream.reader?.requests.push(request);
    this.pullIfNeeded();
  }

  readInto(view: ArrayBufferView, minimumElements: number, request: ReadRequest): void {
    const View = view.constructor as ViewClass;
    const { byteOffset: offset, byteLength: length } = view;
    const minimum = minimumElements * elementSize(View);
    const target = { buffer: transfer(view), offset, length, filled: 0, minimum, View, orphan: false };
    if (this.#targets.length === 0) {
      if (this.stream.state === 'closed') {
        request.close(this.#resultOf(target));
        return;
      }
      if (!this.empty && this.#fill(target)) {
        this.refill();
        request.chunk(this.#resultOf(target));
        return;
      }
      if (this.closeRequested) {
        this.stream.fail(invalidState('ReadableStream closed'));
        request.error(this.stream.error);
        return;
      }
    }
    this.#targets.push(target);
    this.stream.reader?.requests.push(request);
    this.pullIfNeeded();
  }

  #resultOf({ buffer, offset, filled, View }: Target): ArrayBufferView {
    return new View(buffer.transfer(), offset, filled / elementSize(View));
  }

  /** Moves queued bytes into a target, and says whether it now has enough, in whole elements. */
  #fill(target: Target): boolean {
    const reachable = Math.min(target.filled + this.queuedSize, target.length);
    const aligned = reachable - (reachable % elementSize(target.View));
    const ready = aligned >= target.minimum;
    const goal = ready ? aligned : reachable;
    while (target.filled < goal) {
      const chunk = this.#chunks.first;
      const count = Math.min(chunk.length, goal - target.filled);
      new Uint8Array(target.buffer, target.offset + target.filled).set(chunk.subarray(0, count));
      if (count === chunk.length) this.#chunks.shift();
      else this.#chunks.first = chunk.subarray(count);
      this.queuedSize -= count;
      target.filled += count;
    }
    return ready;
  }

  #takeFilled(): Target[] {
    const filled: Target[] = [];
    while (this.#targets.length > 0 && !this.empty && this.#fill(this.#targets.first))
      filled.push(this.#targets.shift());
    return filled;
  }

  #hand(targets: Target[]): void {
    for (const target of targets) {
      const request = this.stream.nextRequest();
      if (this.stream.state === 'closed') request.close(this.#resultOf(target));
      else request.chunk(this.#resultOf(target));
    }
  }

  /** Puts the last `count` bytes that a target was given back in the queue. */
  #giveBack(target: Target, count: number): void {
    const end = target.offset + target.filled;
    if (count > 0) this.#store(new Uint8Array(target.buffer.slice(end - count, end)));
    target.filled -= count;
  }

  enqueue(view: ArrayBufferView): void {
    if (!this.open) return;
    const { byteOffset, byteLength } = view;
    const chunk = new Uint8Array(transfer(view), byteOffset, byteLength);
    if (this.#targets.length > 0) {
      const { first } = this.#targets;
      if (first.buffer.detached) throw invalidState('Destination ArrayBuffer is detached');
      this.#withdrawOffer();
      first.buffer = first.buffer.transfer();
      if (first.orphan) this.#giveBack(this.#targets.shift(), first.filled);
    }
    const { stream } = this;
    if (stream.reader?.byob === false) {
      while (stream.waitingReads > 0 && !this.empty) this.#serveFromQueue(stream.nextRequest());
      if (stream.waitingReads === 0) {
        this.#store(chunk);
      } else {
        if (this.#targets.length > 0) this.#targets.shift();
        stream.nextRequest().chunk(chunk);
      }
    } else {
      this.#store(chunk);
      if (stream.reader) this.#hand(this.#takeFilled());
    }
    this.pullIfNeeded();
  }

  close(): void {
    if (!this.open) return;
    if (!this.empty) {
      this.closeRequested = true;
      return;
    }
    const { first } = this.#targets;
    if (first && first.filled % elementSize(first.View) !== 0) {
      this.stream.fail(invalidState('Partial read'));
      throw this.stream.error;
    }
    this.stream.close();
  }

  /** The source wrote `count` bytes to the offered view, or to `replacement`, a view of the same memory. */
  respond(count: number, replacement?: ArrayBufferView): void {
    const target = this.#targets.first;
    const closed = this.stream.state === 'closed';
    if (closed !== (count === 0)) throw invalidArgValue('bytesWritten', count);
    if (replacement && replacement.byteOffset !== target.offset + target.filled) throw badResponse('view', replacement);
    if (!(count >= 0) || target.filled + count > target.length) throw badResponse('bytesWritten', count);
    target.buffer = replacement ? transfer(replacement) : target.buffer.transfer();
    this.#withdrawOffer();
    target.filled += count;

    if (closed) {
      const targets = this.#targets.takeAll().filter((each) => !each.orphan);
      if (this.stream.reader?.byob) this.#hand(targets);
    } else if (target.orphan) {
      this.#giveBack(this.#targets.shift(), target.filled);
      this.#hand(this.#takeFilled());
    } else if (target.filled >= target.minimum) {
      this.#giveBack(this.#targets.shift(), target.filled % elementSize(target.View));
      this.#hand([target, ...this.#takeFilled()]);
    }
    this.pullIfNeeded();
  }
}
