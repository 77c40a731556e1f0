// Waits for the end of a stream: stream.finished, and the abort signals and disposal that build on it.

import { invalidArgType } from '../errors.ts';
import { abortError } from '../events/waiting.ts';
import { nextTick } from '../loop.ts';
import { validateAbortSignal, validateBoolean, validateFunction, validateObject } from '../validators.ts';
import { type AbortSignal, onAbort } from '../web/abort.ts';
import { streamError } from './errors.ts';
import {
  errorOf,
  hasReadableSide,
  hasWritableSide,
  isDestroyed,
  isNodeStream,
  isReadable,
  isWritable,
  readingIsDone,
  webStatusOf,
  writingIsDone,
} from './status.ts';
import type { AnyStream, Callback } from './types.ts';

export interface FinishedOptions {
  readable?: boolean;
  writable?: boolean;
  error?: boolean;
  signal?: AbortSignal;
  cleanup?: boolean;
}

function notAStream(value: unknown): Error {
  return invalidArgType('stream', 'an instance of ReadableStream, WritableStream, or Stream', value);
}

/** Reports, perhaps more than once, that the wanted sides are done. It returns a function that stops watching. */
function watchNodeStream(stream: AnyStream, options: FinishedOptions, report: Callback): () => void {
  const wantsEnd = options.readable ?? hasReadableSide(stream);
  const wantsFinish = options.writable ?? hasWritableSide(stream);
  const { _readableState: reader, _writableState: writer } = stream;
  const state = writer ?? reader;
  let ended = readingIsDone(stream, true);
  let finished = writingIsDone(stream, true);
  // A stream that will close by itself is done only then, so that its resources are free.
  let awaitsClose =
    Boolean(state?.autoDestroy && state.emitClose && state.closed === false) &&
    hasReadableSide(stream) === wantsEnd &&
    hasWritableSide(stream) === wantsFinish;

  function sideDone(otherWanted: boolean, otherOpen: boolean | undefined, otherDone: boolean): void {
    if (stream.destroyed) awaitsClose = false;
    if (awaitsClose && (!otherOpen || otherWanted)) return;
    if (!otherWanted || otherDone) report();
  }
  function onFinish(): void {
    finished = true;
    sideDone(wantsEnd, stream.readable, ended);
  }
  function onEnd(): void {
    ended = true;
    sideDone(wantsFinish, stream.writable, finished);
  }
  function onClose(): void {
    const error = errorOf(stream);
    const readingCut = wantsEnd && !ended && hasReadableSide(stream) && !readingIsDone(stream, true);
    const writingCut = wantsFinish && !finished && !writingIsDone(stream, true);
    if (error && typeof error !== 'boolean') report(error);
    else if (readingCut || writingCut) report(streamError('ERR_STREAM_PREMATURE_CLOSE'));
    else report();
  }

  const listeners: [string, Callback][] = [
    ['end', onEnd],
    ['finish', onFinish],
    ['close', onClose],
  ];
  if (options.error !== false) listeners.push(['error', report]);
  if (wantsFinish && !writer) {
    const onLegacyEnd = () => void (stream.writable || onFinish());
    listeners.unshift(['end', onLegacyEnd], ['close', onLegacyEnd]);
  }
  for (const [name, listener] of listeners) stream.on(name, listener);

  const reportState = () => {
    const error = errorOf(stream);
    if (error) report(error);
    else report();
  };
  if (stream.closed === true || writer?.closed || reader?.closed) {
    nextTick(onClose);
  } else if (writer?.errorEmitted || reader?.errorEmitted) {
    if (!awaitsClose) nextTick(reportState);
  } else if (!awaitsClose || isReadable(stream) || isWritable(stream)) {
    const writingOver = (finished || isWritable(stream) === false) && !writer?.pendingcb;
    const readingOver = ended || isReadable(stream) === false;
    if (!wantsEnd && (!awaitsClose || isReadable(stream)) && writingOver) nextTick(reportState);
    else if (!wantsFinish && (!awaitsClose || isWritable(stream)) && readingOver) nextTick(reportState);
  }
  return () => {
    for (const [name, listener] of listeners) stream.removeListener(name, listener);
  };
}

/** Calls back once, when a stream has ended, finished or failed. It returns a function that removes its listeners. */
export function finished(stream: unknown, options: FinishedOptions | Callback | null, callback?: Callback): () => void {
  const settings = typeof options === 'function' || arguments.length === 2 ? {} : (options ?? {});
  const given = arguments.length === 2 ? options : callback;
  validateObject(settings, 'options');
  validateFunction(given, 'callback');
  const { signal } = settings as FinishedOptions;
  validateAbortSignal(signal, 'options.signal');

  let pending = true;
  let stopWatching: (() => void) | undefined;
  let ignoreSignal: (() => void) | undefined;
  const report = (...outcome: unknown[]) => {
    if (!pending) return;
    pending = false;
    ignoreSignal?.();
    Reflect.apply(given, stream, outcome);
  };

  const web = webStatusOf(stream);
  if (web) {
    const later = (error: unknown) => nextTick(() => report(error));
    web.whenClosed().then(later, later);
  } else if (isNodeStream(stream)) {
    stopWatching = watchNodeStream(stream, settings, report);
  } else {
    throw notAStream(stream);
  }

  if (signal && !(stream as AnyStream).closed) {
    const abort = () => {
      stopWatching?.();
      report(abortError(signal));
    };
    if (signal.aborted) nextTick(abort);
    else ignoreSignal = onAbort(signal, abort);
  }
  return () => {
    pending = false;
    ignoreSignal?.();
    stopWatching?.();
  };
}

export function whenFinished(stream: unknown, options: FinishedOptions | null = null): Promise<void> {
  if (options?.cleanup) validateBoolean(options.cleanup, 'cleanup');
  return new Promise((resolve, reject) => {
    const cleanUp = finished(stream, options, (error) => {
      if (options?.cleanup) cleanUp();
      if (error) reject(error);
      else resolve();
    });
  });
}

export function addAbortSignal<T>(signal: AbortSignal, stream: T): T {
  validateAbortSignal(signal ?? null, 'signal');
  const web = webStatusOf(stream);
  if (!web && !isNodeStream(stream)) throw notAStream(stream);
  const abort = () => {
    if (web) web.fail(abortError(signal));
    else (stream as AnyStream).destroy?.(abortError(signal));
  };
  if (signal.aborted) abort();
  else finished(stream, onAbort(signal, abort));
  return stream;
}

/** Implements Symbol.asyncDispose for a stream. `complete` says whether its work was done. */
export async function disposeStream(stream: AnyStream, complete: boolean): Promise<void> {
  const reason = complete || isDestroyed(stream) ? null : abortError(undefined);
  stream.destroy?.(reason);
  await new Promise<void>((resolve, reject) => {
    finished(stream, (error) => (error && (error as Error).name !== 'AbortError' ? reject(error) : resolve()));
  });
}
