// The count of assertions and subtests that a test has announced with t.plan.

import { clearTimeout, setTimeout } from '../../timers.ts';
import { validateInteger } from '../validators.ts';

export class Plan {
  readonly #expected: number;
  /** How long to wait for late assertions, in milliseconds. True is without limit. */
  readonly #wait: boolean | number;
  #actual = 0;
  #onMet: (() => void) | undefined;

  constructor(expected: number, wait: boolean | number = false) {
    validateInteger(expected, 'count', 0, 2 ** 32 - 1);
    this.#expected = expected;
    this.#wait = wait;
  }

  count(): void {
    if (++this.#actual === this.#expected) this.#onMet?.();
  }

  /** Resolves to the reason why the plan was not met, if it was not. */
  async check(): Promise<string | undefined> {
    const wait = this.#wait;
    if (this.#actual === this.#expected) return undefined;
    if (wait === false) return `plan expected ${this.#expected} assertions but received ${this.#actual}`;
    return new Promise((resolve) => {
      const giveUp = (): void =>
        resolve(`plan timed out after ${wait}ms with ${this.#actual} assertions when expecting ${this.#expected}`);
      const timer = wait === true ? undefined : setTimeout(giveUp, wait);
      this.#onMet = () => {
        clearTimeout(timer);
        resolve(undefined);
      };
    });
  }
}
