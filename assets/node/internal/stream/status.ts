// Predicates for a stream of any origin: ours, a package's own copy of the classes, or a web stream.

import type { AnyStream } from './types.ts';

/** The key under which a web stream shows its state to this module. */
export const webStatus: unique symbol = Symbol('webStatus');

export interface WebStatus {
  readonly state: string;
  readonly disturbed?: boolean;
  /** Settles when the stream closes or fails. */
  whenClosed(): Promise<void>;
  fail(error: unknown): void;
}

export function webStatusOf(value: unknown): WebStatus | undefined {
  return (value as { [webStatus]?: WebStatus } | undefined)?.[webStatus];
}

function hasMethod(value: unknown, name: PropertyKey): boolean {
  return typeof (value as Record<PropertyKey, unknown> | undefined)?.[name] === 'function';
}

export function isNodeStream(value: unknown): value is AnyStream {
  const stream = value as AnyStream | undefined;
  if (stream?._readableState || stream?._writableState) return true;
  return hasMethod(value, 'on') && (hasMethod(value, 'write') || hasMethod(value, 'pipe'));
}

export function hasReadableSide(value: unknown): boolean {
  if (!hasMethod(value, 'pipe') || !hasMethod(value, 'on')) return false;
  const { _readableState, _writableState } = value as AnyStream;
  return !_writableState || (_readableState !== undefined && _readableState.readable !== false);
}

export function hasWritableSide(value: unknown): boolean {
  if (!hasMethod(value, 'write') || !hasMethod(value, 'on')) return false;
  const { _readableState, _writableState } = value as AnyStream;
  return !_readableState || _writableState?.writable !== false;
}

export function isWebReadable(value: unknown): boolean {
  return hasMethod(value, 'getReader') && hasMethod(value, 'pipeThrough');
}

export function isWebWritable(value: unknown): boolean {
  return hasMethod(value, 'getWriter') && hasMethod(value, 'abort');
}

export function isWebPair(value: unknown): value is { readable: unknown; writable: unknown } {
  const pair = value as { readable?: unknown; writable?: unknown } | undefined;
  return isWebReadable(pair?.readable) && isWebWritable(pair?.writable);
}

export function isIterable(value: unknown): value is AsyncIterable<unknown> {
  return hasMethod(value, Symbol.asyncIterator) || hasMethod(value, Symbol.iterator);
}

export function isThenable(value: unknown): value is PromiseLike<unknown> {
  return hasMethod(value, 'then');
}

export function isDestroyed(stream: unknown): boolean | null {
  if (!isNodeStream(stream)) return null;
  return Boolean(stream.destroyed || (stream._writableState ?? stream._readableState)?.destroyed);
}

/** Whether 'end' was emitted or, if `lenient`, is only waiting to be. */
export function readingIsDone(stream: AnyStream, lenient = false): boolean {
  const state = stream._readableState;
  if (!state || state.errored) return false;
  return state.endEmitted || (lenient && state.ended && state.length === 0);
}

export function writingIsDone(stream: AnyStream, lenient = false): boolean {
  if (stream.writableFinished === true) return true;
  const state = stream._writableState;
  if (!state || state.errored) return false;
  return state.finished || (lenient && state.ended && state.length === 0);
}

export function isReadable(value: unknown): boolean | null {
  const web = webStatusOf(value);
  if (web) return isWebReadable(value) ? web.state === 'readable' : null;
  const stream = value as AnyStream;
  if (typeof stream?.readable !== 'boolean') return null;
  return !isDestroyed(stream) && hasReadableSide(stream) && stream.readable && !readingIsDone(stream);
}

export function isWritable(value: unknown): boolean | null {
  const web = webStatusOf(value);
  if (web) return isWebWritable(value) ? web.state === 'writable' : null;
  const stream = value as AnyStream;
  if (typeof stream?.writable !== 'boolean') return null;
  return !isDestroyed(stream) && hasWritableSide(stream) && stream.writable && !stream.writableEnded;
}

export function errorOf(stream: AnyStream): unknown {
  return stream._readableState?.errored || stream._writableState?.errored;
}

export function isErrored(value: unknown): boolean {
  const web = webStatusOf(value);
  return web ? web.state === 'errored' : Boolean(value && errorOf(value as AnyStream));
}

export function isDisturbed(value: unknown): boolean {
  const stream = value as AnyStream | undefined;
  return Boolean(webStatusOf(value)?.disturbed ?? (stream?.readableDidRead || stream?.readableAborted));
}
