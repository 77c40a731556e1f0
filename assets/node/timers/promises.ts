import { AbortError } from '../internal/errors.ts';
import { validateAbortSignal, validateBoolean, validateNumber, validateObject } from '../internal/validators.ts';
import type { AbortSignal } from '../internal/web/abort.ts';
import timers from '../timers.ts';

interface Options {
  signal?: AbortSignal;
  ref?: boolean;
}

interface Timer extends Disposable {
  unref(): Timer;
}

interface Starters {
  setTimeout(callback: () => void, delay?: number): Timer;
  setInterval(callback: () => void, delay?: number): Timer;
  setImmediate(callback: () => void): Timer;
}

/** Starts a timer that obeys the options, and returns the function that ends it. */
function startWith(options: Options, start: () => Timer, onAbort: (error: Error) => void): () => void {
  validateObject(options, 'options');
  const { signal, ref = true } = options;
  validateAbortSignal(signal, 'options.signal');
  validateBoolean(ref, 'options.ref');
  const aborted = (): Error => new AbortError(undefined, { cause: signal?.reason });
  if (signal?.aborted) throw aborted();
  const timer = ref ? start() : start().unref();
  const end = (): void => {
    timer[Symbol.dispose]();
    signal?.removeEventListener('abort', abort);
  };
  const abort = (): void => {
    end();
    onAbort(aborted());
  };
  signal?.addEventListener('abort', abort);
  return end;
}

function once<T>(value: T, options: Options, start: (fire: () => void) => Timer): Promise<T> {
  return new Promise((resolve, reject) => {
    const fire = (): void => {
      end();
      resolve(value);
    };
    const end = startWith(options, () => start(fire), reject);
  });
}

/** Builds this module on the given timers, which are the real ones or those of a test's mock clock. */
export function promisifyTimers(starters: Starters) {
  // They are taken now, since a package's fake timers may replace the properties of node:timers.
  const { setTimeout: startTimeout, setImmediate: startImmediate, setInterval: startInterval } = starters;

  function setTimeout<T>(delay?: number, value?: T, options: Options = {}): Promise<T | undefined> {
    return once(value, options, (fire) => {
      if (delay !== undefined) validateNumber(delay, 'delay');
      return startTimeout(fire, delay);
    });
  }

  function setImmediate<T>(value?: T, options: Options = {}): Promise<T | undefined> {
    return once(value, options, startImmediate);
  }

  async function* setInterval<T>(delay?: number, value?: T, options: Options = {}): AsyncGenerator<T | undefined> {
    let owed = 0;
    let failure: Error | undefined;
    let wake: (() => void) | undefined;
    const tick = (): void => {
      owed++;
      wake?.();
    };
    const end = startWith(
      options,
      () => startInterval(tick, delay),
      (error) => {
        failure = error;
        wake?.();
      },
    );
    try {
      while (failure === undefined) {
        if (owed === 0) {
          await new Promise<void>((resolve) => {
            wake = resolve;
          });
        }
        for (; owed > 0; owed--) yield value;
      }
      throw failure;
    } finally {
      end();
    }
  }

  const scheduler = {
    wait: (delay: number, options?: Options) => setTimeout(delay, undefined, options),
    yield: () => setImmediate(),
  };

  return { setTimeout, setImmediate, setInterval, scheduler };
}

const promises = promisifyTimers(timers);
const promisified = Symbol.for('nodejs.util.promisify.custom');
Object.defineProperty(timers.setTimeout, promisified, { get: () => promises.setTimeout, enumerable: true });
Object.defineProperty(timers.setImmediate, promisified, { get: () => promises.setImmediate, enumerable: true });
Object.assign(timers, { promises });

export default promises;
