// Reads the arguments with which a test or a suite is declared.

import { invalidArgType, outOfRange } from '../errors.ts';
import { callSites } from '../util/call-sites.ts';
import { validateAbortSignal, validateInteger, validateNumber } from '../validators.ts';
import type { AbortSignal } from '../web/abort.ts';
import type { Body } from './context.ts';
import type { Place } from './events.ts';

export interface TestOptions {
  skip?: boolean | string;
  todo?: boolean | string;
  only?: boolean;
  timeout?: number;
  plan?: number;
  concurrency?: boolean | number | null;
  signal?: AbortSignal;
  /** True, a label, what assert.throws takes, or an object with a `label` and such a `match`. */
  expectFailure?: unknown;
}

export interface Declaration extends TestOptions {
  name: string;
  body?: Body;
  isSuite?: boolean;
  place: Place;
}

const longestTimeout = 2 ** 31 - 1;

function validate({ concurrency, timeout, signal }: TestOptions): void {
  if (typeof concurrency === 'number') validateInteger(concurrency, 'options.concurrency', 1, 2 ** 32 - 1);
  else if (concurrency != null && typeof concurrency !== 'boolean') {
    throw invalidArgType('options.concurrency', 'one of type boolean or number', concurrency);
  }
  if (timeout != null && timeout !== Infinity) {
    validateNumber(timeout, 'options.timeout');
    const inRange = timeout >= 0 && timeout <= longestTimeout;
    if (!inRange) throw outOfRange('options.timeout', `>= 0 && <= ${longestTimeout}`, timeout);
  }
  validateAbortSignal(signal, 'options.signal');
}

/** Takes the arguments ([name][, options][, body]) of `caller`. */
export function readDeclaration(args: unknown[], caller: unknown): Declaration {
  const body = args.find((arg) => typeof arg === 'function') as Body | undefined;
  const options = (args.find((arg) => typeof arg === 'object') ?? {}) as TestOptions;
  validate(options);
  const [site] = callSites(1, caller);
  const file = site?.scriptName.replace(/^file:\/\//, '');
  return {
    ...options,
    name: (typeof args[0] === 'string' && args[0]) || body?.name || '<anonymous>',
    body,
    place: site === undefined ? {} : { line: site.lineNumber, column: site.columnNumber, file },
  };
}

/** What the error of a test that is expected to fail must match, if anything. */
export function expectedError(expectFailure: unknown): unknown {
  if (typeof expectFailure !== 'object' && typeof expectFailure !== 'function') return undefined;
  const keys = Object.keys(expectFailure ?? {});
  const isLabelled = keys.length > 0 && keys.every((key) => key === 'label' || key === 'match');
  return isLabelled ? (expectFailure as { match?: unknown }).match : expectFailure;
}
