// The public WritableStream class, its writer and its controller.

import { invalidArgType, invalidArgValue, nodeError } from '../../errors.ts';
import { webStatus } from '../../stream/status.ts';
import { validateObject } from '../../validators.ts';
import type { AbortSignal } from '../abort.ts';
import { checkInternalUse, defineInterface, internalUse, invalidState } from '../interface.ts';
import { methodOf, type Strategy, sizingOf, stepOf } from './common.ts';
import { type Sink, WritableCore, WriterCore } from './writable-core.ts';

export interface UnderlyingSink {
  type?: undefined;
  start?(controller: WritableStreamDefaultController): unknown;
  write?(chunk: never, controller: WritableStreamDefaultController): unknown;
  close?(): unknown;
  abort?(reason: unknown): unknown;
}

export function rejectType(name: string, type: unknown): void {
  if (type !== undefined) throw nodeError(RangeError, 'ERR_INVALID_ARG_VALUE', invalidArgValue(name, type).message);
}

function coreForSink(given: UnderlyingSink, strategy: Strategy | undefined): WritableCore {
  validateObject(given, 'sink');
  rejectType('type', given.type);
  const start = methodOf(given, 'sink', 'start');
  const write = stepOf(given, 'sink', 'write');
  const sink: Sink = {
    start: () => start?.(controller),
    write: (chunk) => write(chunk, controller),
    close: stepOf(given, 'sink', 'close'),
    abort: stepOf(given, 'sink', 'abort'),
  };
  const core = new WritableCore(sink, sizingOf(strategy, 1));
  const controller = new WritableStreamDefaultController(internalUse, core);
  return core;
}

export class WritableStream {
  #core: WritableCore;

  constructor(sink: UnderlyingSink | WritableCore = {}, strategy: Strategy | undefined = undefined) {
    this.#core = sink instanceof WritableCore ? sink : coreForSink(sink, strategy);
    this.#core.facade = this;
    this.#core.start();
  }

  get [webStatus](): WritableCore {
    return this.#core;
  }

  get locked(): boolean {
    return this.#core.writer !== undefined;
  }

  abort(reason?: unknown): Promise<void> {
    return this.locked ? Promise.reject(invalidState('WritableStream is locked')) : this.#core.abort(reason);
  }

  close(): Promise<void> {
    return this.locked ? Promise.reject(invalidState('WritableStream is locked')) : this.#core.close();
  }

  getWriter(): WritableStreamDefaultWriter {
    return new WritableStreamDefaultWriter(this);
  }
}

export class WritableStreamDefaultWriter {
  #core: WriterCore;

  static {
    defineInterface(WritableStreamDefaultWriter, (writer) => ({
      stream: writer.#core.stream?.facade,
      close: writer.closed,
      ready: writer.ready,
      desiredSize: writer.#core.stream?.desiredSize,
    }));
  }

  constructor(stream: WritableStream) {
    if (!(stream instanceof WritableStream)) throw invalidArgType('stream', 'an instance of WritableStream', stream);
    this.#core = new WriterCore(stream[webStatus]);
  }

  get closed(): Promise<void> {
    return this.#core.closed.promise;
  }

  get desiredSize(): number | null {
    if (!this.#core.stream) throw invalidState('Writer is not bound to a WritableStream');
    return this.#core.stream.desiredSize;
  }

  get ready(): Promise<void> {
    return this.#core.ready.promise;
  }

  abort(reason?: unknown): Promise<void> {
    return this.#core.abort(reason);
  }

  close(): Promise<void> {
    return this.#core.close();
  }

  releaseLock(): void {
    this.#core.release();
  }

  write(chunk?: unknown): Promise<void> {
    return this.#core.write(chunk);
  }
}

export class WritableStreamDefaultController {
  #core: WritableCore;

  static {
    defineInterface(WritableStreamDefaultController, (controller) => ({ stream: controller.#core.facade }));
  }

  constructor(token: typeof internalUse, core: WritableCore) {
    checkInternalUse(token);
    this.#core = core;
  }

  get signal(): AbortSignal {
    return this.#core.aborter.signal;
  }

  error(reason?: unknown): void {
    this.#core.fail(reason);
  }
}

defineInterface(WritableStream, (stream) => ({ locked: stream.locked, state: stream[webStatus].state }));
