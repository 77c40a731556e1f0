// What a run of node:test tells its reporters, in the form that Node documents.

import { nodeError } from '../errors.ts';
import { inspect } from '../inspect/inspect.ts';

export interface Place {
  line?: number;
  column?: number;
  file?: string;
}

export interface TestFailure extends Error {
  code: string;
  failureType: string;
}

/** The fields of all kinds of event together. Each kind has some of them. */
export interface EventData extends Place {
  name: string;
  nesting: number;
  testNumber: number;
  details: { duration_ms: number; type: 'test' | 'suite'; error?: TestFailure };
  skip?: boolean | string;
  todo?: boolean | string;
  expectFailure?: unknown;
  message: string;
  count: number;
}

export interface TestEvent {
  type: string;
  data: EventData;
}

export type Emit = (type: string, data: object) => void;

/** Wraps whatever made a test fail. The type says how, in Node's terms. */
export function testFailure(cause: unknown, failureType: string, message?: string): TestFailure {
  const text = message ?? (cause as Error | undefined)?.message ?? cause;
  const error = nodeError(Error, 'ERR_TEST_FAILURE', typeof text === 'string' ? text : inspect(text));
  error.stack = error.toString(); // The frames that matter are those of the cause.
  return Object.assign(error, { failureType, cause });
}

/** These failures count as cancelled, not as failed. */
export const isCancellation = ({ failureType }: TestFailure): boolean =>
  ['cancelledByParent', 'testAborted', 'testTimeoutFailure'].includes(failureType);

export const causeOf = (error: TestFailure): unknown => (error.code === 'ERR_TEST_FAILURE' ? error.cause : error);
