// Connects a readable stream to a writable one, with backpressure, for pipe and unpipe.

import { currentProcess } from '../events/process.ts';
import { nextTick } from '../loop.ts';
import { listenFirst } from './base.ts';
import { failStream, type Destroyable } from './lifecycle.ts';
import type { ReadableState } from './readable-state.ts';
import type { AnyStream } from './types.ts';

interface Source extends AnyStream {
  _readableState: ReadableState;
  pause(): unknown;
  resume(): unknown;
  unpipe(target: object): unknown;
}

/** Standard output and error outlive whatever is piped into them. */
function isStandardOutput(stream: unknown): boolean {
  const { stdout, stderr } = currentProcess();
  return stream === stdout || stream === stderr;
}

export function connect(source: Source, target: AnyStream, end: boolean): void {
  const state = source._readableState;
  let connected = true;
  let listensForDrain = false;
  const disconnect = () => void source.unpipe(target);
  const onEnd = end && !isStandardOutput(target) ? () => void target.end?.() : disconnect;

  function onDrain(): void {
    state.awaitDrainWriters?.delete(target);
    if (!state.awaitDrainWriters?.size && source.listenerCount('data') > 0) source.resume();
  }

  function waitForDrain(): void {
    if (!connected) return;
    if (state.pipes.includes(target)) {
      state.awaitDrainWriters ??= new Set();
      state.awaitDrainWriters.add(target);
    }
    source.pause();
    if (!listensForDrain) target.on('drain', onDrain);
    listensForDrain = true;
  }

  function onData(chunk: unknown): void {
    try {
      if (target.write?.(chunk) === false) waitForDrain();
    } catch (error) {
      target.destroy?.(error);
    }
  }

  function onError(error: unknown): void {
    disconnect();
    target.removeListener('error', onError);
    if (target.listenerCount('error') > 0) return;
    const targetState = target._writableState ?? target._readableState;
    if (targetState && !targetState.errorEmitted) failStream(target as Destroyable, error);
    else target.emit('error', error);
  }

  function onUnpipe(from: unknown, notice?: { hasUnpiped: boolean }): void {
    // The same pair may be piped twice, and one unpipe undoes one pipe.
    if (from !== source || notice?.hasUnpiped !== false) return;
    notice.hasUnpiped = true;
    connected = false;
    target.removeListener('close', disconnect);
    target.removeListener('finish', disconnect);
    target.removeListener('drain', onDrain);
    target.removeListener('error', onError);
    target.removeListener('unpipe', onUnpipe);
    source.removeListener('end', onEnd);
    source.removeListener('data', onData);
    if (state.awaitDrainWriters?.has(target) && target._writableState?.needDrain !== false) onDrain();
  }

  state.pipes.push(target);
  if (state.endEmitted) nextTick(onEnd);
  else source.once('end', onEnd);
  target.on('unpipe', onUnpipe);
  source.on('data', onData);
  listenFirst(target, 'error', onError);
  target.once('close', disconnect);
  target.once('finish', disconnect);
  target.emit('pipe', source);
  if (target.writableNeedDrain === true) waitForDrain();
  else if (!state.flowing) source.resume();
}

/** Undoes the pipe to one target, or to all. */
export function disconnect(source: Source, target: AnyStream | undefined): void {
  const { pipes } = source._readableState;
  const index = target ? pipes.indexOf(target) : 0;
  if (index < 0 || pipes.length === 0) return;
  const removed = pipes.splice(index, target ? 1 : pipes.length);
  if (pipes.length === 0) source.pause();
  for (const each of removed) each.emit('unpipe', source, { hasUnpiped: false });
}
