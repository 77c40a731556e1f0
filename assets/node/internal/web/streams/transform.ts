// The TransformStream class and its controller.

import { webStatus } from '../../stream/status.ts';
import { validateObject } from '../../validators.ts';
import { checkInternalUse, defineInterface, internalUse, invalidState } from '../interface.ts';
import { methodOf, type Step, type Strategy, sizingOf, stepOf } from './common.ts';
import { createReadable, type ReadableStream } from './readable.ts';
import type { ReadableCore } from './readable-core.ts';
import { rejectType, WritableStream } from './writable.ts';
import { type Sink, WritableCore } from './writable-core.ts';

export interface Transformer {
  readableType?: undefined;
  writableType?: undefined;
  start?(controller: TransformStreamDefaultController): unknown;
  transform?(chunk: never, controller: TransformStreamDefaultController): unknown;
  flush?(controller: TransformStreamDefaultController): unknown;
  cancel?(reason: unknown): unknown;
}

class TransformCore {
  readable: ReadableStream;
  writable: WritableStream;
  backpressure = true;
  output: ReadableCore;
  #input: WritableCore;
  #pressureChange = Promise.withResolvers<void>();
  /** The flush or the cancel that ends the stream: only one of them runs. */
  #ending: Promise<void> | undefined;
  #controller = new TransformStreamDefaultController(internalUse, this);
  #transform: Step;

  constructor(transformer: Transformer, writing: Strategy | undefined, reading: Strategy | undefined) {
    const start = methodOf(transformer, 'transformer', 'start');
    const flush = stepOf(transformer, 'transformer', 'flush');
    const cancel = stepOf(transformer, 'transformer', 'cancel');
    this.#transform = transformer.transform
      ? stepOf(transformer, 'transformer', 'transform')
      : async (chunk) => this.enqueue(chunk);
    const started = Promise.withResolvers<unknown>();
    const sink: Sink = {
      start: () => started.promise,
      write: (chunk) => this.#write(chunk),
      close: () =>
        this.#endOutput(
          () => flush(this.#controller),
          () => this.output.controllerCore.close(),
        ),
      abort: (reason) =>
        this.#endOutput(
          () => cancel(reason),
          () => this.output.fail(reason),
        ),
    };
    this.#input = new WritableCore(sink, sizingOf(writing, 1));
    this.writable = new WritableStream(this.#input);
    const source = {
      start: () => started.promise,
      pull: () => {
        this.#setBackpressure(false);
        return this.#pressureChange.promise;
      },
      cancel: (reason: unknown) =>
        this.#end(
          this.#input,
          () => cancel(reason),
          () => this.#failInput(reason),
          (error) => this.#failInput(error),
        ),
    };
    this.readable = createReadable(source, sizingOf(reading, 0));
    this.output = this.readable[webStatus];
    started.resolve(start?.(this.#controller));
  }

  #setBackpressure(value: boolean): void {
    this.#pressureChange.resolve();
    this.#pressureChange = Promise.withResolvers();
    this.backpressure = value;
  }

  #write(chunk: unknown): Promise<unknown> {
    if (!this.backpressure) return this.#apply(chunk);
    return this.#pressureChange.promise.then(() => {
      if (this.#input.state === 'erroring') throw this.#input.error;
      return this.#apply(chunk);
    });
  }

  async #apply(chunk: unknown): Promise<unknown> {
    try {
      return await this.#transform(chunk, this.#controller);
    } catch (error) {
      this.fail(error);
      throw error;
    }
  }

  #endOutput(step: () => Promise<unknown>, conclude: () => void): Promise<void> {
    return this.#end(this.output, step, conclude, (error) => this.output.fail(error));
  }

  /** Runs the transformer's last step, and passes the outcome on to the other side. */
  #end(
    other: ReadableCore | WritableCore,
    step: () => Promise<unknown>,
    conclude: () => void,
    fail: (error: unknown) => void,
  ): Promise<void> {
    if (this.#ending) return this.#ending;
    const { promise, resolve, reject } = Promise.withResolvers<void>();
    this.#ending = promise;
    step().then(
      () => {
        if (other.state === 'errored') return reject(other.error);
        conclude();
        resolve();
      },
      (error) => {
        fail(error);
        reject(error);
      },
    );
    return promise;
  }

  #failInput(error: unknown): void {
    this.#input.fail(error);
    if (this.backpressure) this.#setBackpressure(false);
  }

  fail(error: unknown): void {
    this.output.fail(error);
    this.#failInput(error);
  }

  enqueue(chunk: unknown): void {
    const { controllerCore } = this.output;
    if (!controllerCore.open) throw invalidState('Unable to enqueue');
    try {
      controllerCore.enqueue(chunk);
    } catch (error) {
      this.#failInput(error);
      throw this.output.error;
    }
    if (!controllerCore.wantsMore && !this.backpressure) this.#setBackpressure(true);
  }

  terminate(): void {
    this.output.controllerCore.close();
    this.#failInput(invalidState('TransformStream has been terminated'));
  }
}

export class TransformStreamDefaultController {
  #core: TransformCore;

  constructor(token: typeof internalUse, core: TransformCore) {
    checkInternalUse(token);
    this.#core = core;
  }

  get desiredSize(): number | null {
    return this.#core.output.controllerCore.desiredSize;
  }

  enqueue(chunk?: unknown): void {
    this.#core.enqueue(chunk);
  }

  error(reason?: unknown): void {
    this.#core.fail(reason);
  }

  terminate(): void {
    this.#core.terminate();
  }
}

export class TransformStream {
  #core: TransformCore;

  static {
    defineInterface(TransformStream, (stream) => {
      const { readable, writable, backpressure } = stream.#core;
      return { readable, writable, backpressure };
    });
  }

  constructor(transformer: Transformer = {}, writableStrategy?: Strategy, readableStrategy?: Strategy) {
    validateObject(transformer, 'transformer');
    rejectType('transformer.readableType', transformer.readableType);
    rejectType('transformer.writableType', transformer.writableType);
    this.#core = new TransformCore(transformer, writableStrategy, readableStrategy);
  }

  get readable(): ReadableStream {
    return this.#core.readable;
  }

  get writable(): WritableStream {
    return this.#core.writable;
  }
}

defineInterface(TransformStreamDefaultController, () => ({}));
