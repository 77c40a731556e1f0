// stream.pipeline, which connects streams, iterables and functions, and destroys all of them on an error.

import { invalidArgType } from '../errors.ts';
import { abortError } from '../events/waiting.ts';
import { nextTick } from '../loop.ts';
import { validateAbortSignal, validateFunction } from '../validators.ts';
import { AbortController, type AbortSignal, onAbort } from '../web/abort.ts';
import { missingArguments } from '../web/interface.ts';
import { PassThrough } from './duplex.ts';
import { alreadyDestroyed, combineErrors, invalidReturn, streamError } from './errors.ts';
import { finished } from './finished.ts';
import { destroyAny } from './lifecycle.ts';
import { Readable } from './readable.ts';
import {
  hasReadableSide,
  isIterable,
  isNodeStream,
  isReadable,
  isThenable,
  isWebPair,
  isWebReadable,
  isWebWritable,
  readingIsDone,
} from './status.ts';
import type { AnyStream, Callback } from './types.ts';
import { toDuplex } from './to-duplex.ts';

export interface PipelineOptions {
  signal?: AbortSignal;
  end?: boolean;
}

type Done = (error: unknown, value?: unknown) => void;
type Stage = (...args: unknown[]) => unknown;

interface WebWritable {
  getWriter(): {
    ready: Promise<void>;
    write(chunk: unknown): Promise<void>;
    close(): Promise<void>;
    abort(reason: unknown): Promise<void>;
  };
}

function isPrematureClose(error: unknown): boolean {
  return (error as { code?: string } | undefined)?.code === 'ERR_STREAM_PREMATURE_CLOSE';
}

function notASource(value: unknown): Error {
  const expected = 'an instance of Readable, Iterable, AsyncIterable, ReadableStream, or TransformStream';
  return invalidArgType('val', expected, value);
}

function asIterable(source: unknown): AsyncIterable<unknown> {
  if (isWebPair(source)) return source.readable as AsyncIterable<unknown>;
  if (isIterable(source)) return source;
  if (hasReadableSide(source)) return Readable.prototype[Symbol.asyncIterator].call(source);
  throw notASource(source);
}

async function copyToNode(source: AsyncIterable<unknown>, target: AnyStream, end: boolean, done: Callback) {
  let failure: unknown;
  let wake: (() => void) | undefined;
  const onChange: Callback = (error) => {
    failure = error || failure;
    wake?.();
    wake = undefined;
  };
  const change = () =>
    new Promise<void>((resolve, reject) => {
      if (failure) reject(failure);
      else wake = () => (failure ? reject(failure) : resolve());
    });
  target.on('drain', onChange);
  const stopWatching = finished(target, { readable: false }, onChange);
  try {
    if (target.writableNeedDrain) await change();
    for await (const chunk of source) if (!target.write?.(chunk)) await change();
    if (end) {
      target.end?.();
      await change();
    }
    done();
  } catch (error) {
    done(combineErrors(failure, error));
  } finally {
    stopWatching();
    target.removeListener('drain', onChange);
  }
}

async function copyToWeb(source: AsyncIterable<unknown>, target: WebWritable, end: boolean, done: Callback) {
  const writer = target.getWriter();
  try {
    for await (const chunk of source) {
      await writer.ready;
      writer.write(chunk).catch(() => {});
    }
    await writer.ready;
    if (end) await writer.close();
    done();
  } catch (error) {
    try {
      await writer.abort(error);
      done(error);
    } catch (failure) {
      done(failure);
    }
  }
}

/** One run of a pipeline: it counts the stages that are still running, and destroys all of them at the first error. */
class Pipeline {
  #done: Done;
  #controller = new AbortController();
  #unfinished = 0;
  #error: unknown;
  #value: unknown;
  #destroyers: Callback[] = [];
  /** Undone on success, so that a last stream which is still readable does not have its errors swallowed. */
  #tailListeners: (() => void)[] = [];
  #ignoreSignal: (() => void) | undefined;

  constructor(done: Done, signal: AbortSignal | undefined) {
    this.#done = done;
    const abort = () => this.#report(abortError(signal), false);
    if (signal?.aborted) Promise.resolve().then(abort);
    else if (signal) this.#ignoreSignal = onAbort(signal, abort);
  }

  #report(error: unknown, last: boolean): void {
    const known = this.#error as Error | undefined;
    // These two are mostly consequences of the error that matters.
    if (error && (!known || isPrematureClose(known) || (known.name === 'AbortError' && !isPrematureClose(error)))) {
      this.#error = error;
    }
    if (!this.#error && !last) return;
    while (this.#destroyers.length > 0) this.#destroyers.shift()?.(this.#error);
    this.#ignoreSignal?.();
    this.#controller.abort();
    if (!last) return;
    if (!this.#error) for (const remove of this.#tailListeners) remove();
    nextTick(() => this.#done(this.#error, this.#value));
  }

  /** Counts a piece of work, and returns the callback for its end. */
  #expect(): Callback {
    this.#unfinished++;
    return (error) => this.#report(error, --this.#unfinished === 0);
  }

  #destroyOnFailure(stream: AnyStream, readable: boolean, writable: boolean): () => void {
    let over = false;
    stream.on('close', () => {
      over = true;
    });
    this.#destroyers.push((error) => {
      if (!over) destroyAny(stream, error || alreadyDestroyed('pipe'));
      over = true;
    });
    return finished(stream, { readable, writable }, (error) => {
      over = !error;
    });
  }

  #supervise(stream: AnyStream, isFirst: boolean, isLast: boolean, end: boolean): void {
    const removers: (() => void)[] = [];
    if (end) removers.push(this.#destroyOnFailure(stream, !isLast, !isFirst));
    const onError = (error: unknown) => {
      if (error && (error as Error).name !== 'AbortError' && !isPrematureClose(error)) this.#report(error, false);
    };
    stream.on('error', onError);
    removers.push(() => stream.removeListener('error', onError));
    if (isLast && isReadable(stream)) this.#tailListeners.push(...removers);
  }

  #pipe(source: AnyStream, target: AnyStream, end: boolean): () => void {
    const [sourceDone, targetDone] = [this.#expect(), this.#expect()];
    let ended = false;
    target.on('close', () => {
      if (!ended) this.#report(streamError('ERR_STREAM_PREMATURE_CLOSE'), false);
    });
    source.pipe?.(target, { end: false });
    if (end) {
      const endTarget = () => {
        ended = true;
        target.end?.();
      };
      if (readingIsDone(source)) nextTick(endTarget);
      else source.once('end', endTarget);
    } else {
      targetDone();
    }
    finished(source, { readable: true, writable: false }, (error) => {
      const state = source._readableState;
      // A source that closed with all its data buffered can still deliver it.
      if (isPrematureClose(error) && state?.ended && !state.errored && !state.errorEmitted) {
        source.once('end', sourceDone).once('error', sourceDone);
      } else {
        sourceDone(error);
      }
    });
    return finished(target, { readable: false, writable: true }, targetDone);
  }

  /** Stands for a last stage that is a function, since a pipeline returns a stream. */
  #collect(result: unknown, end: boolean): PassThrough {
    const tail = new PassThrough({ objectMode: true });
    if (isThenable(result)) {
      const done = this.#expect();
      result.then(
        (value) => {
          this.#value = value;
          if (value !== undefined && value !== null) tail.write(value);
          if (end) tail.end();
          done();
        },
        (error) => {
          tail.destroy(error);
          done(error);
        },
      );
    } else if (isIterable(result) || isWebPair(result)) {
      copyToNode(asIterable(result), tail, end, this.#expect());
    } else {
      throw invalidReturn('AsyncIterable or Promise', 'destination', result);
    }
    tail.on('error', () => {});
    this.#destroyers.push((error) => error && tail.destroy(error));
    return tail;
  }

  #begin(stage: unknown): unknown {
    if (typeof stage !== 'function') {
      return isIterable(stage) || hasReadableSide(stage) || isWebPair(stage) ? stage : toDuplex(stage);
    }
    const result = stage({ signal: this.#controller.signal });
    if (!isIterable(result)) throw invalidReturn('Iterable, AsyncIterable or Stream', 'source', result);
    return result;
  }

  #link(source: unknown, stage: unknown, index: number, isLast: boolean, end: boolean): unknown {
    if (typeof stage === 'function') {
      const result = (stage as Stage)(asIterable(source), { signal: this.#controller.signal });
      if (isLast) return this.#collect(result, end);
      if (!(result as AsyncIterable<unknown> | undefined)?.[Symbol.asyncIterator]) {
        throw invalidReturn('AsyncIterable', `transform[${index - 1}]`, result);
      }
      return result;
    }
    if (isNodeStream(stage)) {
      if (hasReadableSide(source)) {
        const stopWatching = this.#pipe(source as AnyStream, stage, end);
        if (isLast && isReadable(stage)) this.#tailListeners.push(stopWatching);
      } else {
        copyToNode(asIterable(source), stage, end, this.#expect());
      }
      return stage;
    }
    if (isWebWritable(stage) || isWebPair(stage) || isWebReadable(stage)) {
      const target = isWebPair(stage) ? stage.writable : stage;
      copyToWeb(asIterable(source), target as WebWritable, end, this.#expect());
      return stage;
    }
    return toDuplex(stage);
  }

  run(stages: unknown[], endLast: boolean): unknown {
    let current: unknown;
    stages.forEach((stage, i) => {
      const isLast = i === stages.length - 1;
      const end = !isLast || endLast;
      if (isNodeStream(stage)) {
        const next = stages[i + 1] as AnyStream | undefined;
        if (next?.closed === true || next?.destroyed === true) throw streamError('ERR_STREAM_UNABLE_TO_PIPE');
        this.#supervise(stage, i === 0, isLast, end);
      }
      current = i === 0 ? this.#begin(stage) : this.#link(current, stage, i, isLast, end);
    });
    return current;
  }
}

export function runPipeline(given: unknown[], done: Done, options?: PipelineOptions): unknown {
  const stages = given.length === 1 && Array.isArray(given[0]) ? given[0] : given;
  if (stages.length < 2) throw missingArguments('streams');
  validateAbortSignal(options?.signal, 'options.signal');
  return new Pipeline(done, options?.signal).run(stages, options?.end !== false);
}

export function pipeline(...args: unknown[]): unknown {
  const callback = args.pop();
  validateFunction(callback, 'streams[stream.length - 1]');
  let pending = true;
  return runPipeline(args, (error, value) => {
    if (!pending) return;
    pending = false;
    callback(error, value);
  });
}
