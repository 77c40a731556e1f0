// The AbortController and AbortSignal classes.

import { setTimeout } from '../../timers.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { validateInteger } from '../validators.ts';
import { defineEventHandler, EventTarget, tableOf, trustedEvent, unstoppable } from './event-target.ts';
import { checkInternalUse, defineInterface, domException, internalUse } from './interface.ts';

let abortSignal: (signal: AbortSignal, reason: unknown) => void;

function defaultReason(): Error {
  return domException('This operation was aborted', 'AbortError');
}

export class AbortSignal extends EventTarget {
  #aborted = false;
  #reason: unknown;
  /** For a signal made by `any`: the plain signals that it follows. */
  #sources: AbortSignal[] | undefined;
  #followers: Set<AbortSignal> | undefined;
  declare onabort: ((event: never) => unknown) | null;

  static {
    abortSignal = (signal, reason) => {
      if (signal.#aborted) return;
      // Every follower is marked before any listener runs.
      const affected = [signal, ...(signal.#followers ?? [])];
      for (const each of affected) {
        each.#aborted = true;
        each.#reason = reason;
        for (const source of each.#sources ?? []) source.#followers?.delete(each);
      }
      for (const each of affected) each.dispatchEvent(trustedEvent('abort'));
    };
  }

  constructor(token?: typeof internalUse) {
    checkInternalUse(token);
    super();
    tableOf(this).limit = 0;
  }

  get aborted(): boolean {
    return this.#aborted;
  }

  get reason(): unknown {
    return this.#reason;
  }

  throwIfAborted(): void {
    if (this.#aborted) throw this.#reason;
  }

  static abort(reason: unknown = defaultReason()): AbortSignal {
    const signal = new AbortSignal(internalUse);
    abortSignal(signal, reason);
    return signal;
  }

  static timeout(delay: number): AbortSignal {
    validateInteger(delay, 'delay', 0, 2 ** 32 - 1);
    const signal = new AbortSignal(internalUse);
    const expire = () => abortSignal(signal, domException('The operation was aborted due to timeout', 'TimeoutError'));
    setTimeout(expire, delay).unref();
    return signal;
  }

  static any(signals: Iterable<AbortSignal>): AbortSignal {
    if (typeof signals !== 'object' || typeof signals?.[Symbol.iterator] !== 'function') {
      throw nodeError(TypeError, 'ERR_INVALID_ARG_TYPE', 'signals can not be converted to sequence.');
    }
    const given = [...signals];
    given.forEach((each, i) => {
      if (!(each instanceof AbortSignal)) throw invalidArgType(`signals[${i}]`, 'an instance of AbortSignal', each);
    });
    const aborted = given.find((each) => each.#aborted);
    if (aborted) return AbortSignal.abort(aborted.#reason);
    const signal = new AbortSignal(internalUse);
    signal.#sources = given.flatMap((each) => each.#sources ?? [each]);
    for (const source of signal.#sources) {
      source.#followers ??= new Set();
      source.#followers.add(signal);
    }
    return signal;
  }
}

export class AbortController {
  #signal = new AbortSignal(internalUse);

  get signal(): AbortSignal {
    return this.#signal;
  }

  abort(reason: unknown = defaultReason()): void {
    abortSignal(this.#signal, reason);
  }
}

/** Calls `listener` when a signal that has not yet aborted does. It returns a function that removes the listener. */
export function onAbort(signal: AbortSignal, listener: () => void): () => void {
  signal.addEventListener('abort', listener, { once: true, [unstoppable]: true });
  return () => signal.removeEventListener('abort', listener);
}

defineEventHandler(AbortSignal.prototype, 'abort');
defineInterface(AbortSignal, ({ aborted }) => ({ aborted }));
defineInterface(AbortController, ({ signal }) => ({ signal }));
