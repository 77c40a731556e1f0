// The shapes through which the parts of this folder see streams. They also describe streams that packages bring, such
// as readable-stream's, so they name only fields that Node's own have too.

import type { EventEmitter } from '../events/emitter.ts';

export type Callback = (error?: unknown) => void;

/** What `_readableState` and `_writableState` have in common. */
export interface SideFields {
  autoDestroy: boolean;
  emitClose: boolean;
  length: number;
  constructed: boolean;
  destroyed: boolean;
  ended: boolean;
  errored: unknown;
  errorEmitted: boolean;
  closed: boolean;
  closeEmitted: boolean;
  pendingDestroy?: Callback;
}

export interface ReadableFields extends SideFields {
  readable?: boolean;
  endEmitted: boolean;
}

export interface WritableFields extends SideFields {
  writable?: boolean;
  finished: boolean;
  needDrain: boolean;
  pendingcb: number;
}

export interface AnyStream extends EventEmitter {
  _readableState?: ReadableFields;
  _writableState?: WritableFields;
  _isStdio?: boolean;
  readable?: boolean;
  writable?: boolean;
  destroyed?: boolean;
  closed?: boolean;
  readableEnded?: boolean;
  readableDidRead?: boolean;
  readableAborted?: boolean;
  readableObjectMode?: boolean;
  writableEnded?: boolean;
  writableFinished?: boolean;
  writableNeedDrain?: boolean;
  writableObjectMode?: boolean;
  allowHalfOpen?: boolean;
  read?(): unknown;
  pipe?(destination: object, options?: { end?: boolean }): unknown;
  pause?(): unknown;
  resume?(): unknown;
  write?(chunk: unknown, encoding?: string, callback?: Callback): boolean;
  end?(): unknown;
  destroy?(error?: unknown): unknown;
  close?(): unknown;
  abort?(): unknown;
  setHeader?: unknown;
}
