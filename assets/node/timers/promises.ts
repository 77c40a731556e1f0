import { AbortError } from '../internal/errors.ts';
import { validateAbortSignal, validateBoolean, validateNumber, validateObject } from '../internal/validators.ts';
import type { AbortSignal } from '../internal/web/abort.ts';
import timers, { type Immediate, type Timeout } from '../timers.ts';

interface Options {
  signal?: AbortSignal;
  ref?: boolean;
}

/** Starts a timer that the options govern, and returns the way to end it. */
function govern(options: Options, start: () => Timeout | Immediate, onAbort: (error: Error) => void): () => void {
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

function once<T>(value: T, options: Options, start: (fire: () => void) => Timeout | Immediate): Promise<T> {
  return new Promise((resolve, reject) => {
    const fire = (): void => {
      end();
      resolve(value);
    };
    const end = govern(options, () => start(fire), reject);
  });
}

// Taken now, since a test's fake timers may replace the module's properties.
const { setTimeout: startTimeout, setImmediate: startImmediate, setInterval: startInterval } = timers;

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
  const end = govern(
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

const promises = { setTimeout, setImmediate, setInterval, scheduler };
const promisified = Symbol.for('nodejs.util.promisify.custom');
Object.defineProperty(startTimeout, promisified, { get: () => setTimeout, enumerable: true });
Object.defineProperty(startImmediate, promisified, { get: () => setImmediate, enumerable: true });
Object.assign(timers, { promises });

export default promises;
