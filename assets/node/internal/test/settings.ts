// What the command line of the program node says about tests.

import type { TestEvent } from './events.ts';

export const settings = {
  /** The patterns of --test-name-pattern and --test-skip-pattern. */
  wanted: [] as RegExp[],
  unwanted: [] as RegExp[],
  obeysOnly: false,
  timeout: Infinity,
  exitsWhenDone: false,
  /** It is set in a process that `node --test` has started, and takes the events in place of a report. */
  forward: undefined as ((event: TestEvent) => void) | undefined,
};
