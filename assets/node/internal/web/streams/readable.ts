// The public ReadableStream class and its readers.

import { invalidArgType, invalidArgValue, outOfRange } from '../../errors.ts';
import { asyncIteratorPrototype } from '../../events/waiting.ts';
import { webStatus } from '../../stream/status.ts';
import { validateAbortSignal, validateInteger, validateObject } from '../../validators.ts';
import { defineInterface, internalUse, invalidState } from '../interface.ts';
import { ByteControllerCore } from './byte-controller-core.ts';
import { ignore, methodOf, notIterable, type Sizing, type Strategy, sizingOf, stepOf } from './common.ts';
import { checkView, ReadableByteStreamController, ReadableStreamDefaultController } from './controllers.ts';
import { type PipeOptions, pipe } from './pipe.ts';
import { ReadableCore, ReaderCore, type ReadRequest, type Source, DefaultControllerCore } from './readable-core.ts';
import { tee } from './tee.ts';
import { WritableStream } from './writable.ts';

export interface UnderlyingSource<Controller = ReadableStreamDefaultController> {
  type?: string;
  autoAllocateChunkSize?: number;
  start?(controller: Controller): unknown;
  pull?(controller: Controller): unknown;
  cancel?(reason: unknown): unknown;
}

export type ReadResult<T> = { value: T; done: false } | { value: undefined; done: true };

function attachSource(core: ReadableCore, given: UnderlyingSource<never>, strategy: Strategy | undefined): void {
  validateObject(given, 'source');
  const { type, autoAllocateChunkSize } = given;
  if (type !== undefined && `${type}` !== 'bytes') throw invalidArgValue('source.type', type);
  const start = methodOf(given, 'source', 'start');
  const pull = stepOf(given, 'source', 'pull');
  let controller: object;
  const source: Source = {
    start: () => start?.(controller),
    pull: () => pull(controller),
    cancel: stepOf(given, 'source', 'cancel'),
  };
  if (type === undefined) {
    controller = new ReadableStreamDefaultController(
      internalUse,
      new DefaultControllerCore(core, source, sizingOf(strategy, 1)),
    );
  } else {
    if (strategy?.size !== undefined) throw invalidArgValue('strategy.size', strategy.size);
    if (autoAllocateChunkSize === 0) throw invalidArgValue('source.autoAllocateChunkSize', autoAllocateChunkSize);
    const controllerCore = new ByteControllerCore(
      core,
      source,
      sizingOf(strategy, 0).highWaterMark,
      autoAllocateChunkSize,
    );
    controller = new ReadableByteStreamController(internalUse, controllerCore);
  }
  core.controllerCore.start();
}

/** A stream over a source of our own, which drives the controller's core directly. */
export function createReadable(source: Source, sizing: Sizing): ReadableStream {
  const core = new ReadableCore();
  new DefaultControllerCore(core, source, sizing).start();
  return new ReadableStream(core);
}

function checkPipe(source: ReadableStream, target: WritableStream, options: PipeOptions | null | undefined): void {
  if (options !== undefined && options !== null) validateObject(options, 'options');
  validateAbortSignal(options?.signal, 'options.signal');
  if (source.locked) throw invalidState('The ReadableStream is locked');
  if (target.locked) throw invalidState('The WritableStream is locked');
}

function promisedRead<T>(start: (request: ReadRequest) => void): Promise<ReadResult<T>> {
  return new Promise((resolve, reject) => {
    start({
      chunk: (value) => resolve({ value: value as T, done: false }),
      close: (value) => resolve({ value: value as undefined, done: true }),
      error: reject,
    });
  });
}

function iterate<T>(core: ReadableCore, preventCancel: boolean): AsyncIterableIterator<T> {
  const reader = new ReaderCore(core);
  // The call that the next one waits for. Even the first waits a microtask, so that the source has started.
  let previous: Promise<unknown> | undefined = Promise.resolve();
  const inTurn = <R>(step: () => Promise<R>): Promise<R> => {
    const result = previous ? previous.then(step, step) : step();
    previous = result;
    return result;
  };
  const next = (): Promise<IteratorResult<T>> => {
    if (!reader.stream) return Promise.resolve({ done: true, value: undefined });
    return new Promise((resolve, reject) => {
      reader.read({
        chunk(value) {
          previous = undefined;
          resolve({ value: value as T, done: false });
        },
        close() {
          previous = undefined;
          reader.release();
          resolve({ done: true, value: undefined });
        },
        error(error) {
          reader.release();
          reject(error);
        },
      });
    });
  };
  const leave = async (value: unknown): Promise<IteratorResult<T>> => {
    const cancelled = reader.stream && !preventCancel ? core.cancel(value) : undefined;
    reader.release();
    if (cancelled) await cancelled;
    return { done: true, value };
  };
  let unstarted = 0;
  const iterator = {
    next() {
      unstarted++;
      return inTurn(() => {
        unstarted--;
        return next();
      });
    },
    // The lock is released at once where it can be.
    return: (value: unknown) => (unstarted + reader.requests.length === 0 ? leave(value) : inTurn(() => leave(value))),
  };
  return Object.setPrototypeOf(iterator, asyncIteratorPrototype);
}

export class ReadableStream<T = unknown> {
  #core: ReadableCore;
  declare [Symbol.asyncIterator]: () => AsyncIterableIterator<T>;

  constructor(source?: UnderlyingSource | ReadableCore, strategy?: Strategy);
  constructor(source: UnderlyingSource<ReadableByteStreamController> & { type: 'bytes' }, strategy?: Strategy);
  constructor(source: UnderlyingSource<never> | ReadableCore = {}, strategy: Strategy | undefined = undefined) {
    this.#core = source instanceof ReadableCore ? source : new ReadableCore();
    if (!(source instanceof ReadableCore)) attachSource(this.#core, source, strategy);
    this.#core.facade = this;
  }

  static from(iterable: unknown): ReadableStream {
    const given = iterable as Partial<AsyncIterable<unknown> & Iterable<unknown>> | undefined;
    const open = given?.[Symbol.asyncIterator] ?? given?.[Symbol.iterator];
    if (typeof open !== 'function') throw notIterable(iterable);
    const iterator = (open as () => AsyncIterator<unknown>).call(given);
    const source: Source = {
      async pull() {
        const step = await iterator.next();
        if (Object(step) !== step)
          throw invalidState('The promise returned by the iterator.next() method must fulfill with an object');
        if (step.done) stream.#core.controllerCore.close();
        else stream.#core.controllerCore.enqueue(await step.value);
      },
      async cancel(reason) {
        await iterator.return?.(reason);
      },
    };
    const stream: ReadableStream = createReadable(source, sizingOf(undefined, 0));
    return stream;
  }

  get [webStatus](): ReadableCore {
    return this.#core;
  }

  get locked(): boolean {
    return this.#core.reader !== undefined;
  }

  cancel(reason?: unknown): Promise<void> {
    return this.locked ? Promise.reject(invalidState('ReadableStream is locked')) : this.#core.cancel(reason);
  }

  getReader(): ReadableStreamDefaultReader<T>;
  getReader(options: { mode: 'byob' }): ReadableStreamBYOBReader;
  getReader(options: { mode?: string } | null = null): unknown {
    if (options !== null) validateObject(options, 'options');
    if (options?.mode === undefined) return new ReadableStreamDefaultReader(this);
    if (`${options.mode}` !== 'byob') throw invalidArgValue('options.mode', options.mode);
    return new ReadableStreamBYOBReader(this);
  }

  pipeThrough(pair: { readable: ReadableStream; writable: WritableStream }, options?: PipeOptions): ReadableStream {
    const [readable, writable] = [pair?.readable, pair?.writable];
    if (!(readable instanceof ReadableStream)) {
      throw invalidArgType('transform.readable', 'an instance of ReadableStream', readable);
    }
    if (!(writable instanceof WritableStream)) {
      throw invalidArgType('transform.writable', 'an instance of WritableStream', writable);
    }
    checkPipe(this, writable, options);
    pipe(this.#core, writable[webStatus], options ?? {}).catch(ignore);
    return readable;
  }

  pipeTo(destination: WritableStream, options?: PipeOptions): Promise<void> {
    try {
      if (!(destination instanceof WritableStream)) {
        throw invalidArgType('transform.writable', 'an instance of WritableStream', destination);
      }
      checkPipe(this, destination, options);
      return pipe(this.#core, destination[webStatus], options ?? {});
    } catch (error) {
      return Promise.reject(error);
    }
  }

  tee(): [ReadableStream<T>, ReadableStream<T>] {
    const [left, right] = tee(this.#core);
    return [new ReadableStream(left), new ReadableStream(right)];
  }

  values(options: { preventCancel?: boolean } = {}): AsyncIterableIterator<T> {
    validateObject(options, 'options');
    return iterate(this.#core, Boolean(options.preventCancel));
  }
}

let coreOf: (reader: Reader) => ReaderCore;

function detached(): Promise<never> {
  return Promise.reject(invalidState('The reader is not attached to a stream'));
}

class Reader {
  #core: ReaderCore;

  static {
    coreOf = (reader) => reader.#core;
  }

  constructor(stream: ReadableStream, byob: boolean) {
    if (!(stream instanceof ReadableStream)) throw invalidArgType('stream', 'an instance of ReadableStream', stream);
    if (byob && !stream.locked && !(stream[webStatus].controllerCore instanceof ByteControllerCore)) {
      throw invalidArgValue('stream', stream, 'must be a byte stream');
    }
    this.#core = new ReaderCore(stream[webStatus], byob);
  }

  get closed(): Promise<void> {
    return this.#core.closed.promise;
  }

  cancel(reason?: unknown): Promise<void> {
    return this.#core.stream?.cancel(reason) ?? detached();
  }

  releaseLock(): void {
    this.#core.release();
  }
}

export class ReadableStreamDefaultReader<T = unknown> extends Reader {
  constructor(stream: ReadableStream<T>) {
    super(stream, false);
  }

  read(): Promise<ReadResult<T>> {
    const core = coreOf(this);
    return core.stream ? promisedRead((request) => core.read(request)) : detached();
  }
}

export class ReadableStreamBYOBReader extends Reader {
  constructor(stream: ReadableStream) {
    super(stream, true);
  }

  async read(view: ArrayBufferView, options: { min?: number } = {}): Promise<ReadResult<ArrayBufferView>> {
    checkView(view, 'view');
    if (view.byteLength === 0) throw invalidState('View or Viewed ArrayBuffer is zero-length or detached');
    const min = options?.min ?? 1;
    validateInteger(min, 'options.min');
    if (min <= 0) throw invalidArgValue('options.min', min, 'must be greater than 0');
    if (min > ((view as Uint8Array).length ?? view.byteLength)) throw outOfRange('options.min', '<= view.length', min);
    const { stream } = coreOf(this);
    if (!stream) return detached();
    stream.disturbed = true;
    if (stream.state === 'errored') throw stream.error;
    return promisedRead((request) => (stream.controllerCore as ByteControllerCore).readInto(view, min, request));
  }
}

Object.defineProperty(ReadableStream.prototype, Symbol.asyncIterator, {
  value: ReadableStream.prototype.values,
  writable: true,
  configurable: true,
});

defineInterface(ReadableStream, (stream) => {
  const { state, controllerCore } = stream[webStatus];
  return { locked: stream.locked, state, supportsBYOB: controllerCore instanceof ByteControllerCore };
});
defineInterface(ReadableStreamDefaultReader, (reader) => {
  const { stream, requests } = coreOf(reader);
  return { stream: stream?.facade, readRequests: requests.length, close: reader.closed };
});
defineInterface(ReadableStreamBYOBReader, (reader) => {
  const { stream, requests } = coreOf(reader);
  return { stream: stream?.facade, readIntoRequests: requests.length, close: reader.closed };
});
