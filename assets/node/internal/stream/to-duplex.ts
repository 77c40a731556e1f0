// Duplex.from, which turns anything that produces or consumes chunks into one stream.

import { AbortError, invalidArgType } from '../errors.ts';
import { abortError } from '../events/waiting.ts';
import { nextTick } from '../loop.ts';
import { AbortController } from '../web/abort.ts';
import { Blob } from '../web/blob.ts';
import { Duplex, type DuplexOptions } from './duplex.ts';
import { invalidReturn } from './errors.ts';
import { finished } from './finished.ts';
import { streamOfIterable } from './from.ts';
import { destroyAny } from './lifecycle.ts';
import { wrapOldStream } from './readable.ts';
import {
  hasReadableSide,
  hasWritableSide,
  isIterable,
  isReadable,
  isThenable,
  isWebReadable,
  isWebWritable,
  isWritable,
} from './status.ts';
import type { AnyStream, Callback } from './types.ts';
import { readableFromWeb, writableFromWeb } from './web-adapters.ts';

/** Connects the writable side of `duplex` to `target`. It finishes when `last` does. */
export function forwardWrites(duplex: Duplex, target: AnyStream, last: AnyStream): void {
  let afterDrain: Callback | undefined;
  let afterFinish: Callback | undefined;
  duplex._write = (chunk, encoding, callback) => {
    if (target.write?.(chunk, encoding)) callback();
    else afterDrain = callback;
  };
  duplex._final = (callback) => {
    target.end?.();
    afterFinish = callback;
  };
  target.on('drain', () => {
    const callback = afterDrain;
    afterDrain = undefined;
    callback?.();
  });
  if (last === target) target.on('finish', () => afterFinish?.());
  else finished(last, () => afterFinish?.());
}

/** Connects `source` to the readable side of `duplex`. */
export function forwardReads(duplex: Duplex, source: AnyStream): void {
  let wanted = false;
  const drain = () => {
    wanted = false;
    for (let chunk = source.read?.(); chunk !== null; chunk = source.read?.()) if (!duplex.push(chunk)) return;
    wanted = true;
  };
  source.on('readable', () => wanted && drain());
  source.on('end', () => duplex.push(null));
  duplex._read = drain;
}

function join(given: AnyStream | undefined, sink: AnyStream | undefined): Duplex {
  const source = given && typeof given.read !== 'function' ? wrapOldStream(given) : given;
  let reading = Boolean(isReadable(source));
  let writing = Boolean(isWritable(sink));
  let afterClose: Callback | undefined;
  const duplex = new Duplex({
    readableObjectMode: Boolean(source?.readableObjectMode),
    writableObjectMode: Boolean(sink?.writableObjectMode),
    readable: reading,
    writable: writing,
  });
  const onSideDone = (error: unknown, other: AnyStream | undefined) => {
    if (error) destroyAny(other, error);
    const callback = afterClose;
    afterClose = undefined;
    if (callback) callback(error);
    else if (error) duplex.destroy(error);
  };
  if (sink && writing) {
    finished(sink, (error) => {
      writing = false;
      onSideDone(error, source);
    });
    forwardWrites(duplex, sink, sink);
  }
  if (source && reading) {
    finished(source, (error) => {
      reading = false;
      onSideDone(error, sink);
    });
    forwardReads(duplex, source);
  }
  duplex._destroy = (error, callback) => {
    if (!reading && !writing) return callback(error);
    afterClose = callback;
    const reason = error || new AbortError();
    destroyAny(sink, reason);
    destroyAny(source, reason);
  };
  return duplex;
}

function ofIterable(iterable: unknown, options: DuplexOptions): Duplex {
  return streamOfIterable((settings) => new Duplex(settings), iterable, { objectMode: true, ...options });
}

/** A function that takes the written chunks as an async iterable, and gives an iterable or a promise. */
function ofFunction(body: (source: unknown, options: unknown) => unknown, name: string): Duplex {
  const controller = new AbortController();
  const { signal } = controller;
  let next = Promise.withResolvers<{ chunk?: unknown; done: boolean; callback: Callback }>();
  async function* written(): AsyncGenerator<unknown> {
    for (;;) {
      const { chunk, done, callback } = await next.promise;
      next = Promise.withResolvers();
      nextTick(callback);
      if (done) return;
      if (signal.aborted) throw abortError(signal);
      yield chunk;
    }
  }
  const sink = {
    write: (chunk: unknown, _encoding: string, callback: Callback) => next.resolve({ chunk, done: false, callback }),
    final: (callback: Callback) => next.resolve({ done: true, callback }),
  };
  const stop = () => {
    controller.abort();
    next.resolve({ done: false, callback() {} });
  };

  const result = body(written(), { signal });
  if (hasReadableSide(result) && hasWritableSide(result)) return result as Duplex;
  if (isIterable(result)) {
    const duplex = ofIterable(result, sink);
    const closeIterator = duplex._destroy;
    duplex._destroy = (error, callback) => {
      stop();
      closeIterator(error, callback);
    };
    return duplex;
  }
  if (!isThenable(result)) throw invalidReturn('Iterable, AsyncIterable or AsyncFunction', name, result);
  const outcome = Promise.resolve(result).then((value) => {
    if (value !== undefined && value !== null) throw invalidReturn('nully', 'body', value);
  });
  const duplex = new Duplex({
    objectMode: true,
    readable: false,
    write: sink.write,
    final(callback) {
      const answer: Callback = (error) => nextTick(() => callback(error));
      sink.final(() => outcome.then(answer, answer));
    },
    destroy(error, callback) {
      stop();
      callback(error);
    },
  });
  outcome.catch((error) => destroyAny(duplex, error));
  return duplex;
}

function ofPromise(promise: PromiseLike<unknown>): Duplex {
  const duplex = new Duplex({ objectMode: true, writable: false, read() {} });
  promise.then(
    (value) => {
      if (value !== undefined && value !== null) duplex.push(value);
      duplex.push(null);
    },
    (error) => destroyAny(duplex, error),
  );
  return duplex;
}

export function toDuplex(body: unknown, name = 'body'): Duplex {
  const [readable, writable] = [hasReadableSide(body), hasWritableSide(body)];
  if (readable && writable) return body as Duplex;
  if (readable) return join(body as AnyStream, undefined);
  if (writable) return join(undefined, body as AnyStream);
  if (isWebReadable(body)) return join(readableFromWeb(body), undefined);
  if (isWebWritable(body)) return join(undefined, writableFromWeb(body));
  if (typeof body === 'function') return ofFunction(body as () => unknown, name);
  if (body instanceof Blob) return ofPromise(body.arrayBuffer());
  if (isIterable(body)) return ofIterable(body, { writable: false });
  const pair = body as { readable?: unknown; writable?: unknown } | undefined;
  if (typeof pair?.readable === 'object' || typeof pair?.writable === 'object') {
    const side = (given: unknown, isNode: boolean) =>
      given ? ((isNode ? given : toDuplex(given)) as AnyStream) : undefined;
    return join(
      side(pair.readable, hasReadableSide(pair.readable)),
      side(pair.writable, hasWritableSide(pair.writable)),
    );
  }
  if (isThenable(body)) return ofPromise(body);
  const expected =
    'of type function or an instance of Blob, ReadableStream, WritableStream, Stream, Iterable, AsyncIterable, ' +
    'or Promise or { readable, writable } pair';
  throw invalidArgType(name, expected, body);
}
