// Calls into the Go host, which are named ops. They are bound by name when the snapshot is built, and called only once
// a job runs.

import { natives } from './natives.ts';
import { keepAlive, onCompletion } from './loop.ts';

/** What may be passed to an op. Anything with structure goes as a string of JSON. */
export type HostArgument =
  undefined | null | boolean | number | string | Uint8Array | ArrayBufferView | ArrayBufferLike;

/** Binds an op that the script waits for. */
export function hostSync<Args extends HostArgument[], Result>(name: string): (...args: Args) => Result {
  return natives.bind(name, false) as (...args: Args) => Result;
}

/** An operation that is running on the host. It keeps the script alive unless unreferenced. */
export interface Pending<Result> extends Promise<Result> {
  setRef(referenced: boolean): void;
}

/** Binds an op whose result arrives in a later turn of the event loop. Its errors all reject. */
export function hostAsync<Args extends HostArgument[], Result>(name: string): (...args: Args) => Pending<Result> {
  const start = natives.bind(name, true) as (...args: Args) => number;
  return (...args) => {
    const id = start(...args);
    const pending = new Promise<Result>((resolve, reject) => {
      onCompletion(id, (failed, value) => {
        if (failed) reject(value as Error);
        else resolve(value as Result);
      });
    }) as Pending<Result>;
    pending.setRef = (referenced) => {
      keepAlive(id, referenced);
    };
    return pending;
  };
}
