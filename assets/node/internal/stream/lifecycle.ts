// Constructs and destroys streams. The readable and the writable side go through both steps together.

import { AbortError } from '../errors.ts';
import type { EventEmitter } from '../events/emitter.ts';
import { nextTick } from '../loop.ts';
import { combineErrors, streamError } from './errors.ts';
import { isDestroyed, isReadable, isWritable } from './status.ts';
import type { AnyStream, Callback, SideFields } from './types.ts';

/** A stream that can be constructed and destroyed. */
export interface Destroyable extends EventEmitter {
  _readableState?: SideFields;
  _writableState?: SideFields;
  _construct?(callback: Callback): void;
  _destroy(error: unknown, callback: Callback): void;
  destroy(error?: unknown): unknown;
}

type Flag = 'constructed' | 'destroyed' | 'errorEmitted' | 'closed' | 'closeEmitted';

function mark(stream: Destroyable, flag: Flag, value = true): void {
  if (stream._readableState) stream._readableState[flag] = value;
  if (stream._writableState) stream._writableState[flag] = value;
}

function either(stream: Destroyable, flag: Flag | 'emitClose' | 'autoDestroy'): boolean {
  return Boolean(stream._readableState?.[flag] || stream._writableState?.[flag]);
}

function mainState(stream: Destroyable): SideFields {
  return (stream._writableState ?? stream._readableState) as SideFields;
}

export function recordError(stream: Destroyable, error: unknown): void {
  if (!error) return;
  if (stream._readableState) stream._readableState.errored ||= error;
  if (stream._writableState) stream._writableState.errored ||= error;
}

function emitError(stream: Destroyable, error: unknown): void {
  if (either(stream, 'errorEmitted')) return;
  mark(stream, 'errorEmitted');
  stream.emit('error', error);
}

function tearDown(stream: Destroyable, error: unknown, callback: Callback | undefined): void {
  let done = false;
  const finish: Callback = (outcome) => {
    if (done) return;
    done = true;
    recordError(stream, outcome);
    mark(stream, 'closed');
    if (typeof callback === 'function') callback(outcome);
    nextTick(() => {
      if (outcome) emitError(stream, outcome);
      mark(stream, 'closeEmitted');
      if (either(stream, 'emitClose')) stream.emit('close');
    });
  };
  try {
    stream._destroy(error || null, finish);
  } catch (thrown) {
    finish(thrown);
  }
}

export function destroyStream(stream: Destroyable, error: unknown, callback?: Callback): void {
  if (either(stream, 'destroyed')) {
    if (typeof callback === 'function') callback();
    return;
  }
  recordError(stream, error);
  mark(stream, 'destroyed');
  const state = mainState(stream);
  if (state.constructed) tearDown(stream, error, callback);
  else state.pendingDestroy = (failure) => tearDown(stream, combineErrors(failure, error), callback);
}

/** Reports an error in the way that the stream's autoDestroy asks for. */
export function failStream(stream: Destroyable, error: unknown, later = false): void {
  if (either(stream, 'destroyed')) return;
  if (either(stream, 'autoDestroy')) {
    stream.destroy(error);
  } else if (error) {
    recordError(stream, error);
    if (later) nextTick(() => emitError(stream, error));
    else emitError(stream, error);
  }
}

/** Makes a destroyed stream usable again, as sockets and stdio are. */
export function reviveStream(stream: AnyStream): void {
  const fresh = { constructed: true, closed: false, closeEmitted: false, destroyed: false, errorEmitted: false };
  const { _readableState: reader, _writableState: writer } = stream;
  if (reader) {
    const off = reader.readable === false;
    Object.assign(reader, fresh, { errored: null, reading: false, ended: off, endEmitted: off });
  }
  if (writer) {
    const off = writer.writable === false;
    const ending = { finalCalled: false, prefinished: false, ended: off, ending: off, finished: off };
    Object.assign(writer, fresh, { errored: null }, ending);
  }
}

/** Holds the stream back until its _construct, if it has one, has called back. */
export function constructStream(stream: Destroyable, start: () => void): void {
  if (typeof stream._construct !== 'function') return;
  mark(stream, 'constructed', false);
  let answered = false;
  const settle = (error: unknown) => {
    if (answered) return failStream(stream, error ?? streamError('ERR_MULTIPLE_CALLBACK'));
    answered = true;
    mark(stream, 'constructed');
    const state = mainState(stream);
    if (state.destroyed) state.pendingDestroy?.(error);
    else if (error) failStream(stream, error, true);
    else start();
  };
  const answer: Callback = (error) => nextTick(() => settle(error));
  nextTick(() => {
    try {
      stream._construct?.(answer);
    } catch (error) {
      answer(error);
    }
  });
}

/** Destroys a stream of any origin. One that is cut short without an error gets an AbortError. */
export function destroyAny(stream: AnyStream | undefined, error?: unknown): void {
  if (!stream || isDestroyed(stream)) return;
  const reason = !error && (isReadable(stream) || isWritable(stream)) ? new AbortError() : error;
  // A server can still answer a request whose body it has stopped reading.
  if ('_dumped' in stream && !('req' in stream)) Object.assign(stream, { socket: null });
  if (typeof stream.destroy === 'function') stream.destroy(reason);
  else if (typeof stream.close === 'function') stream.close();
  else {
    nextTick(() => {
      if (reason) stream.emit('error', reason);
      stream.emit('close');
    });
  }
}
