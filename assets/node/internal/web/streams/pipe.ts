// ReadableStream's pipeTo.

import { type AbortSignal, onAbort } from '../abort.ts';
import { invalidState } from '../interface.ts';
import { ignore, soon } from './common.ts';
import { type ReadableCore, ReaderCore, DefaultControllerCore } from './readable-core.ts';
import { type WritableCore, WriterCore } from './writable-core.ts';

export interface PipeOptions {
  preventAbort?: boolean;
  preventCancel?: boolean;
  preventClose?: boolean;
  signal?: AbortSignal;
}

export function pipe(source: ReadableCore, target: WritableCore, options: PipeOptions): Promise<void> {
  const { preventAbort, preventCancel, preventClose, signal } = options;
  const reader = new ReaderCore(source);
  const writer = new WriterCore(target);
  const outcome = Promise.withResolvers<void>();
  let lastWrite: Promise<void> = Promise.resolve();
  let stopping = false;
  let ignoreSignal: (() => void) | undefined;
  source.disturbed = true;

  function finish(failure: { error: unknown } | undefined): void {
    writer.release();
    reader.release();
    ignoreSignal?.();
    if (failure) outcome.reject(failure.error);
    else outcome.resolve();
  }

  async function writesDone(): Promise<void> {
    for (let awaited: Promise<void> | undefined; awaited !== lastWrite; ) {
      awaited = lastWrite;
      try {
        await awaited;
      } catch {
        // The target's own state reports the failure.
      }
    }
  }

  function stop(action: (() => Promise<unknown>) | undefined, failure?: { error: unknown }): void {
    if (stopping) return;
    stopping = true;
    const conclude = () => {
      if (!action) return finish(failure);
      action().then(
        () => finish(failure),
        (error) => finish({ error }),
      );
    };
    if (target.state === 'writable' && !target.closing) writesDone().then(conclude);
    else conclude();
  }

  function onAborted(): void {
    const error = signal?.reason;
    const both = () =>
      Promise.all([
        !preventAbort && target.state === 'writable' && target.abort(error),
        !preventCancel && source.state === 'readable' && source.cancel(error),
      ]);
    stop(both, { error });
  }
  const onSourceError = (error: unknown) => stop(preventAbort ? undefined : () => target.abort(error), { error });
  const onTargetError = (error: unknown) => stop(preventCancel ? undefined : () => source.cancel(error), { error });
  const onSourceEnd = () => stop(preventClose ? undefined : () => writer.closeOrReport());

  function write(chunk: unknown): void {
    if (!writer.stream) return;
    lastWrite = writer.write(chunk);
    lastWrite.catch(ignore);
  }

  /** Copies what it can, and says whether there may be more. */
  async function step(): Promise<boolean> {
    if (target.backpressure) await writer.ready.promise;
    if (stopping) return false;
    const { controllerCore } = source;
    if (controllerCore instanceof DefaultControllerCore && !controllerCore.empty) {
      controllerCore.drainInto(write, () => target.state === 'writable' && !target.backpressure);
      return true;
    }
    return new Promise((resolve, reject) => {
      reader.read({
        chunk(chunk) {
          // The source's enqueue must not run the sink's write.
          soon(() => {
            write(chunk);
            resolve(true);
          });
        },
        close: () => resolve(false),
        error: reject,
      });
    });
  }

  async function copy(): Promise<void> {
    while (target.state === 'writable' && !target.closing && (await step()));
  }

  if (signal?.aborted) {
    onAborted();
    return outcome.promise;
  }
  if (signal) ignoreSignal = onAbort(signal, onAborted);
  copy().catch(ignore);
  if (source.state === 'errored') onSourceError(source.error);
  if (target.state === 'errored') onTargetError(target.error);
  if (source.state === 'closed') onSourceEnd();
  if (target.closing || target.state === 'closed') onTargetError(invalidState('Destination WritableStream is closed'));
  reader.closed.promise.then(onSourceEnd, onSourceError);
  writer.closed.promise.catch(onTargetError);
  return outcome.promise;
}
