// assert.throws, assert.rejects and their opposites.

import { invalidArgType, invalidArgValue, nodeError } from '../errors.ts';
import { inspect } from '../inspect/inspect.ts';
import { isError, isRegExp } from '../types.ts';
import { deepEqual } from '../util/equality.ts';
import { validateFunction } from '../validators.ts';
import { AssertionError, failureWith } from './assertion-error.ts';
import { generatedMessage } from './messages.ts';

type Fields = Record<string, unknown>;
type Validator = ((error: unknown) => unknown) & { prototype?: object };

/** What a function threw or a promise rejected with, or undefined if there was no error. */
type Outcome = { error: unknown } | undefined;

/** The assertion being made. Its name is the operator. */
type Assertion = { name: string };

/** Shown in the diff of the properties that were compared. */
class Comparison {}

function outcomeOf(fn: unknown): Outcome {
  validateFunction(fn, 'fn');
  try {
    fn();
    return undefined;
  } catch (error) {
    return { error };
  }
}

function isPromiseLike(value: unknown): boolean {
  return (
    typeof value === 'object' &&
    typeof (value as Fields)?.then === 'function' &&
    typeof (value as Fields).catch === 'function'
  );
}

async function eventualOutcomeOf(source: unknown): Promise<Outcome> {
  const promise: unknown = typeof source === 'function' ? source() : source;
  if (!isPromiseLike(promise)) {
    const error = invalidArgType('promiseFn', 'of type function or an instance of Promise', promise);
    if (typeof source !== 'function') throw error;
    const received = error.message.slice(error.message.indexOf('Received ') + 'Received '.length);
    const message = `Expected instance of Promise to be returned from the "promiseFn" function but got ${received}.`;
    throw nodeError(TypeError, 'ERR_INVALID_RETURN_VALUE', message);
  }
  try {
    await promise;
    return undefined;
  } catch (error) {
    return { error };
  }
}

// Each of the mismatch functions says what is wrong with an error, or returns undefined.

function propertyMismatch(actual: unknown, expected: Fields): string | undefined {
  if (typeof actual !== 'object' || actual === null)
    return generatedMessage(actual, expected, 'deepStrictEqual', false);
  const keys = Object.keys(expected);
  if (expected instanceof Error) keys.push('name', 'message');
  else if (keys.length === 0) throw invalidArgValue('error', expected, 'may not be an empty object');
  const found = actual as Fields;
  const matchesPattern = (key: string): boolean => {
    const [text, pattern] = [found[key], expected[key]];
    return typeof text === 'string' && isRegExp(pattern) && pattern.test(text);
  };
  if (keys.every((key) => matchesPattern(key) || (key in found && deepEqual(found[key], expected[key], 'strict'))))
    return undefined;
  const [left, right] = [new Comparison() as Fields, new Comparison() as Fields];
  for (const key of keys) {
    if (key in found) left[key] = found[key];
    right[key] = matchesPattern(key) ? found[key] : expected[key];
  }
  return generatedMessage(left, right, 'deepStrictEqual', false);
}

function classMismatch(actual: unknown, expected: Validator): string {
  const start = `The error is expected to be an instance of "${expected.name}". Received `;
  if (!isError(actual)) return `${start}"${inspect(actual, { depth: -1 })}"`;
  const name = actual.constructor?.name || actual.name;
  const received = name === expected.name ? 'an error with identical name but a different prototype.' : `"${name}"`;
  return start + received + (actual.message ? `\n\nError message:\n\n${actual.message}` : '');
}

const isErrorClass = (fn: Validator): boolean => Object.prototype.isPrototypeOf.call(Error, fn);
const isInstance = (value: unknown, fn: Validator): boolean => fn.prototype !== undefined && value instanceof fn;

function mismatch(actual: unknown, expected: object): string | undefined {
  if (isRegExp(expected)) {
    if (expected.test(String(actual))) return undefined;
    const input = inspect(String(actual));
    return `The input did not match the regular expression ${inspect(expected)}. Input:\n\n${input}\n`;
  }
  if (typeof expected !== 'function') return propertyMismatch(actual, expected as Fields);
  const validator = expected as Validator;
  if (isInstance(actual, validator)) return undefined;
  if (isErrorClass(validator)) return classMismatch(actual, validator);
  const verdict = validator.call({}, actual);
  if (verdict === true) return undefined;
  const name = validator.name ? `"${validator.name}" ` : '';
  const caught = isError(actual) ? `\n\nCaught error:\n\n${actual}` : '';
  return `The ${name}validation function is expected to return "true". Received ${inspect(verdict)}${caught}`;
}

function checkUnambiguous(error: unknown, message: string): void {
  const isObject = typeof error === 'object' && error !== null;
  if ((isObject ? (error as Fields).message : error) !== message) return;
  const detail = `The error ${isObject ? 'message ' : ''}"${message}" is identical to the message.`;
  throw nodeError(TypeError, 'ERR_AMBIGUOUS_ARGUMENT', `The "error/message" argument is ambiguous. ${detail}`);
}

function expectFailure(assertion: Assertion, outcome: Outcome, args: unknown[]): void {
  const isMessage = typeof args[0] === 'string' && args.length === 1;
  const [expected, message] = isMessage ? [undefined, args[0]] : args;
  if (expected !== undefined && expected !== null && Object(expected) !== expected) {
    throw invalidArgType('error', 'of type function or an instance of Error, RegExp, or Object', expected);
  }
  const failure = { actual: outcome?.error, expected, operator: assertion.name, stackStartFn: assertion };
  if (outcome === undefined) {
    const name = (expected as Fields | undefined)?.name;
    const noun = assertion === rejects ? 'rejection' : 'exception';
    const text = `Missing expected ${noun}${name ? ` (${name})` : ''}${message ? `: ${message}` : '.'}`;
    throw new AssertionError({ ...failure, message: text });
  }
  if (isMessage) checkUnambiguous(outcome.error, message as string);
  const problem = expected ? mismatch(outcome.error, expected) : undefined;
  if (problem !== undefined) throw message instanceof Error ? message : failureWith(problem, { ...failure, message });
}

function isUnwanted(error: unknown, unwanted: unknown): boolean {
  if (isRegExp(unwanted)) return unwanted.test(String(error));
  if (typeof unwanted !== 'function')
    throw invalidArgType('expected', 'of type function or an instance of RegExp', unwanted);
  const validator = unwanted as Validator;
  return isInstance(error, validator) || (!isErrorClass(validator) && validator.call({}, error) === true);
}

function expectSuccess(assertion: Assertion, outcome: Outcome, args: unknown[]): void {
  if (outcome === undefined) return;
  const { error } = outcome;
  const [expected, message] = typeof args[0] === 'string' ? [undefined, args[0]] : args;
  if (expected && !isUnwanted(error, expected)) throw error;
  const noun = assertion === doesNotReject ? 'rejection' : 'exception';
  const text = `Got unwanted ${noun}${message ? `: ${message}` : '.'}\nActual message: "${(error as Fields)?.message}"`;
  throw new AssertionError({
    actual: error,
    expected,
    operator: assertion.name,
    message: text,
    stackStartFn: assertion,
  });
}

export function throws(fn: unknown, ...args: unknown[]): void {
  expectFailure(throws, outcomeOf(fn), args);
}

export async function rejects(source: unknown, ...args: unknown[]): Promise<void> {
  expectFailure(rejects, await eventualOutcomeOf(source), args);
}

export function doesNotThrow(fn: unknown, ...args: unknown[]): void {
  expectSuccess(doesNotThrow, outcomeOf(fn), args);
}

export async function doesNotReject(source: unknown, ...args: unknown[]): Promise<void> {
  expectSuccess(doesNotReject, await eventualOutcomeOf(source), args);
}
