// ReadableStream's tee.

import { ByteControllerCore } from './byte-controller-core.ts';
import { sizingOf, soon } from './common.ts';
import { ReadableCore, ReaderCore, type Source, DefaultControllerCore } from './readable-core.ts';

/** Two streams that each give all that `stream` does. Each branch of a byte stream has its own copy. */
export function tee(stream: ReadableCore): ReadableCore[] {
  const reader = new ReaderCore(stream);
  const isBytes = stream.controllerCore instanceof ByteControllerCore;
  const branches = [new ReadableCore(), new ReadableCore()];
  const reasons = new Map<ReadableCore, unknown>();
  const cancelled = Promise.withResolvers<unknown>();
  let reading = false;
  let readAgain = false;

  function distribute(chunk: unknown): void {
    readAgain = false;
    const chunks = [chunk, isBytes ? (chunk as Uint8Array).slice() : chunk];
    for (const [i, branch] of branches.entries()) branch.controllerCore.enqueue(chunks[i]);
    reading = false;
    if (readAgain) pull();
  }

  function closeBranches(): void {
    reading = false;
    for (const { controllerCore } of branches) {
      controllerCore.close();
      if (controllerCore instanceof ByteControllerCore && controllerCore.currentOffer()) controllerCore.respond(0);
    }
    if (reasons.size < 2) cancelled.resolve(undefined);
  }

  async function pull(): Promise<void> {
    if (reading) {
      readAgain = true;
      return;
    }
    reading = true;
    reader.read({
      // An error of the source, which takes a microtask to arrive, must not be overtaken.
      chunk: (chunk) => soon(() => distribute(chunk)),
      close: () => soon(closeBranches),
      error() {
        reading = false;
      },
    });
  }

  for (const branch of branches) {
    const source: Source = {
      pull,
      cancel(reason) {
        reasons.set(branch, reason);
        if (reasons.size === 2) cancelled.resolve(stream.cancel(branches.map((each) => reasons.get(each))));
        return cancelled.promise;
      },
    };
    (isBytes
      ? new ByteControllerCore(branch, source, 0)
      : new DefaultControllerCore(branch, source, sizingOf(undefined, 1))
    ).start();
  }
  reader.closed.promise.catch((error) => {
    for (const branch of branches) branch.fail(error);
    if (reasons.size < 2) cancelled.resolve(undefined);
  });
  return branches;
}
