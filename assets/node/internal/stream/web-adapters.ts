// The toWeb and fromWeb methods, which convert between Node's streams and web streams.

import { Buffer } from '../buffer/buffer.ts';
import { AbortError, invalidArgType } from '../errors.ts';
import { nextTick } from '../loop.ts';
import { validateObject } from '../validators.ts';
import { ignore, type Strategy } from '../web/streams/common.ts';
import type { ReadableStreamDefaultController } from '../web/streams/controllers.ts';
import { ReadableStream } from '../web/streams/readable.ts';
import { WritableStream, type WritableStreamDefaultController } from '../web/streams/writable.ts';
import type { Callback } from './types.ts';
import { Duplex, type DuplexOptions } from './duplex.ts';
import { streamError } from './errors.ts';
import { finished } from './finished.ts';
import { destroyAny } from './lifecycle.ts';
import { Readable, type ReadableOptions } from './readable.ts';
import { isReadable, isWritable } from './status.ts';
import { Writable, type WritableOptions } from './writable.ts';

function asWebError(error: unknown): unknown {
  const premature = (error as { code?: string } | undefined)?.code === 'ERR_STREAM_PREMATURE_CLOSE';
  return premature ? new AbortError(undefined, { cause: error }) : error;
}

export function readableToWeb(source: Readable, options: { strategy?: Strategy; type?: string } = {}): ReadableStream {
  if (typeof source?._readableState !== 'object') throw invalidArgType('streamReadable', 'an stream.Readable', source);
  if (!isReadable(source)) {
    const closed = new ReadableStream();
    closed.cancel();
    return closed;
  }
  const { readableObjectMode: objectMode, readableHighWaterMark: highWaterMark } = source;
  const isBytes = options.type === 'bytes';
  let controller: ReadableStreamDefaultController;
  let cancelled = false;
  source.pause();
  const stopWatching = finished(source, { writable: false }, (error) => {
    stopWatching();
    source.on('error', ignore);
    if (error) controller.error(asWebError(error));
    else if (!cancelled) controller.close();
    if (!error && isBytes) (controller as { byobRequest?: { respond(count: number): void } }).byobRequest?.respond(0);
  });
  source.on('data', (chunk: unknown) => {
    if (cancelled) return;
    controller.enqueue(chunk instanceof Buffer && !objectMode ? new Uint8Array(chunk) : chunk);
    if ((controller.desiredSize ?? 0) <= 0) source.pause();
  });
  const size = objectMode || isBytes ? undefined : (chunk: Uint8Array) => chunk.byteLength ?? chunk.length;
  return new ReadableStream(
    {
      type: options.type,
      start(given) {
        controller = given;
      },
      pull: () => void source.resume(),
      cancel(reason) {
        cancelled = true;
        destroyAny(source, reason);
      },
    },
    options.strategy ?? { highWaterMark, size },
  );
}

export function writableToWeb(target: Writable | Duplex): WritableStream {
  if (typeof target?.write !== 'function' || typeof target.on !== 'function') {
    throw invalidArgType('streamWritable', 'an stream.Writable', target);
  }
  if (!isWritable(target)) {
    const closed = new WritableStream();
    closed.close();
    return closed;
  }
  let controller: WritableStreamDefaultController;
  let drained: PromiseWithResolvers<void> | undefined;
  let ended: PromiseWithResolvers<void> | undefined;
  const stopWatching = finished(target, { readable: false }, (error) => {
    stopWatching();
    target.on('error', ignore);
    if (!error && ended) return ended.resolve();
    const reason = error ? asWebError(error) : new AbortError();
    drained?.reject(reason);
    ended?.reject(reason);
    controller.error(reason);
  });
  target.on('drain', () => drained?.resolve());
  return new WritableStream(
    {
      start(given) {
        controller = given;
      },
      write(chunk: unknown) {
        const data = chunk instanceof ArrayBuffer && !target.writableObjectMode ? new Uint8Array(chunk) : chunk;
        if (target.write(data)) return undefined;
        drained = Promise.withResolvers();
        return drained.promise;
      },
      abort: (reason) => destroyAny(target, reason),
      close() {
        if (target.writableEnded) return undefined;
        ended = Promise.withResolvers();
        target.end();
        return ended.promise;
      },
    },
    { highWaterMark: target.writableHighWaterMark },
  );
}

export function duplexToWeb(
  duplex: Duplex,
  options: { readableType?: string; type?: string } = {},
): { writable: WritableStream; readable: ReadableStream } {
  if (typeof duplex?._writableState !== 'object' || typeof duplex._readableState !== 'object') {
    throw invalidArgType('duplex', 'an stream.Duplex', duplex);
  }
  return {
    writable: writableToWeb(duplex),
    readable: readableToWeb(duplex, { type: options.readableType ?? options.type }),
  };
}

/** One web stream behind a Node stream: the methods that drive it, and the one that releases it. */
interface Side<Methods> {
  methods: Methods;
  stop(error: unknown): Promise<unknown> | undefined;
}

function readingSide(web: unknown, name: string, owner: () => Readable): Side<{ read(): void }> {
  if (!(web instanceof ReadableStream)) throw invalidArgType(name, 'an instance of ReadableStream', web);
  const reader = web.getReader();
  let closed = false;
  const fail = (error: unknown) => destroyAny(owner(), error);
  reader.closed.then(
    () => {
      closed = true;
    },
    (error) => {
      closed = true;
      fail(error);
    },
  );
  const read = () => void reader.read().then(({ value, done }) => owner().push(done ? null : value), fail);
  return { methods: { read }, stop: (error) => (closed ? undefined : reader.cancel(error)) };
}

function writingSide(web: unknown, name: string, owner: () => Writable | Duplex): Side<WritableOptions<unknown>> {
  if (!(web instanceof WritableStream)) throw invalidArgType(name, 'an instance of WritableStream', web);
  const writer = web.getWriter();
  let closed = false;
  const onClosed = (error: unknown) => {
    closed = true;
    if (error || !owner().writableEnded) destroyAny(owner(), error ?? streamError('ERR_STREAM_PREMATURE_CLOSE'));
  };
  writer.closed.then(onClosed, onClosed);
  const methods: WritableOptions<unknown> = {
    write(chunk, _encoding, callback) {
      writer.ready.then(() => writer.write(chunk).then(callback, callback), callback);
    },
    final(callback) {
      const answer: Callback = (error) => nextTick(() => callback(error));
      if (closed) answer();
      else writer.close().then(answer, answer);
    },
  };
  return { methods, stop: (error) => (closed ? undefined : error ? writer.abort(error) : writer.close()) };
}

function stopping(...sides: Side<unknown>[]): (error: unknown, callback: Callback) => void {
  return (error, callback) => {
    const pending = sides.map((side) => side.stop(error)).filter(Boolean);
    if (pending.length === 0) callback(error);
    else Promise.allSettled(pending).then(() => callback(error));
  };
}

export function readableFromWeb(web: unknown, options: ReadableOptions = {}): Readable {
  validateObject(options, 'options');
  const side = readingSide(web, 'readableStream', () => stream);
  const stream: Readable = new Readable({ ...options, ...side.methods, destroy: stopping(side) });
  return stream;
}

export function writableFromWeb(web: unknown, options: WritableOptions = {}): Writable {
  validateObject(options, 'options');
  const side = writingSide(web, 'writableStream', () => stream);
  const stream: Writable = new Writable({ ...options, ...side.methods, destroy: stopping(side) });
  return stream;
}

export function duplexFromWeb(pair: { readable: unknown; writable: unknown }, options: DuplexOptions = {}): Duplex {
  validateObject(pair, 'pair');
  validateObject(options, 'options');
  const reading = readingSide(pair.readable, 'pair.readable', () => stream);
  const writing = writingSide(pair.writable, 'pair.writable', () => stream);
  const methods = { ...reading.methods, ...writing.methods, destroy: stopping(writing, reading) };
  const stream: Duplex = new Duplex({ allowHalfOpen: false, ...options, ...methods });
  return stream;
}
