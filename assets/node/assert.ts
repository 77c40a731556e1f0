import { AssertionError, type Failure, failureWith } from './internal/assert/assertion-error.ts';
import { callText } from './internal/assert/call-text.ts';
import { doesNotReject, doesNotThrow, rejects, throws } from './internal/assert/exceptions.ts';
import { invalidArgType, invalidArgValue, nodeError } from './internal/errors.ts';
import { inspect } from './internal/inspect/inspect.ts';
import { isRegExp } from './internal/types.ts';
import { unsupportedFunction } from './internal/unsupported.ts';
import { deepEqual } from './internal/util/equality.ts';
import process from './process.ts';

interface AssertOptions {
  diff?: 'simple' | 'full';
  strict?: boolean;
  skipPrototype?: boolean;
}

type Test = (actual: unknown, expected: unknown, options: AssertOptions | undefined) => boolean;
type Assertion = (this: unknown, ...args: unknown[]) => void;

/** The options of each Assert. A method called on anything else has the defaults. */
const optionsOf = new WeakMap<object, AssertOptions>();

function raise(failure: Failure): never {
  throw failure.message instanceof Error ? failure.message : new AssertionError(failure);
}

function comparison(name: string, operator: string, test: Test, wanted: boolean): Assertion {
  function assertion(this: unknown, actual: unknown, expected: unknown, message: unknown): void {
    if (arguments.length < 2) {
      throw nodeError(TypeError, 'ERR_MISSING_ARGS', 'The "actual" and "expected" arguments must be specified');
    }
    const options = optionsOf.get(this as object);
    if (test(actual, expected, options) === wanted) return;
    raise({ actual, expected, message, operator, stackStartFn: assertion, diff: options?.diff });
  }
  return Object.defineProperty(assertion, 'name', { value: name });
}

// biome-ignore lint/suspicious/noDoubleEquals: this is what assert.equal means
const looselyEqual: Test = (a, b) => a == b || Object.is(a, b);
const looselyDeepEqual: Test = (a, b) => deepEqual(a, b, 'loose');
const strictlyDeepEqual: Test = (a, b, options) =>
  deepEqual(a, b, options?.skipPrototype ? 'strictWithoutPrototypes' : 'strict');
const contains: Test = (a, b) => deepEqual(a, b, 'partial');
const strictComparison = (name: string, test: Test, wanted: boolean): Assertion => comparison(name, name, test, wanted);

function truthiness(name: string): Assertion {
  function assertion(...args: unknown[]): void {
    if (args[0]) return;
    const [actual, message] = args;
    const failure = { actual, expected: true, operator: '==', stackStartFn: assertion };
    if (args.length === 0) throw failureWith('No value argument passed to `assert.ok()`', failure);
    const call = message === undefined || message === null ? callText(assertion) : undefined;
    if (call !== undefined) throw failureWith(`The expression evaluated to a falsy value:\n\n  ${call}\n`, failure);
    raise({ ...failure, message });
  }
  return Object.defineProperty(assertion, 'name', { value: name });
}

let warnedOfFail = false;

function fail(...args: unknown[]): never {
  if (args.length < 2) {
    if (args[0] instanceof Error) throw args[0];
    throw failureWith('Failed', { message: args[0], operator: 'fail', stackStartFn: fail });
  }
  if (!warnedOfFail) {
    warnedOfFail = true;
    const warning =
      'assert.fail() with more than one argument is deprecated. ' +
      'Please use assert.strictEqual() instead or only pass a message.';
    process.emitWarning(warning, 'DeprecationWarning', 'DEP0094');
  }
  const [actual, expected, message, operator = args.length === 2 ? '!=' : 'fail', stackStartFn = fail] = args;
  raise({ actual, expected, message, operator: operator as string, stackStartFn });
}

function matching(name: string, wanted: boolean): Assertion {
  function assertion(text: unknown, pattern: unknown, message: unknown): void {
    if (!isRegExp(pattern)) throw invalidArgType('regexp', 'an instance of RegExp', pattern);
    if (typeof text === 'string' && pattern.test(text) === wanted) return;
    if (message instanceof Error) throw message;
    const verdict = wanted ? 'did not match' : 'was expected to not match';
    const generated =
      typeof text === 'string'
        ? `The input ${verdict} the regular expression ${inspect(pattern)}. Input:\n\n${inspect(text)}\n`
        : `The "string" argument must be of type string. Received type ${typeof text} (${inspect(text)})`;
    throw failureWith(generated, { actual: text, expected: pattern, message, operator: name, stackStartFn: assertion });
  }
  return Object.defineProperty(assertion, 'name', { value: name });
}

function ifError(value: unknown): void {
  if (value === null || value === undefined) return;
  const { message, constructor: type } = value as Error;
  const detail = typeof value === 'object' && typeof message === 'string' ? message || type?.name : inspect(value);
  const text = `ifError got unwanted exception: ${detail}`;
  raise({ actual: value, expected: null, operator: 'ifError', message: text, stackStartFn: ifError });
}

const ok = truthiness('ok');

const methods = {
  ok,
  fail,
  equal: comparison('equal', '==', looselyEqual, true),
  notEqual: comparison('notEqual', '!=', looselyEqual, false),
  deepEqual: comparison('deepEqual', 'deepEqual', looselyDeepEqual, true),
  notDeepEqual: comparison('notDeepEqual', 'notDeepEqual', looselyDeepEqual, false),
  deepStrictEqual: strictComparison('deepStrictEqual', strictlyDeepEqual, true),
  notDeepStrictEqual: strictComparison('notDeepStrictEqual', strictlyDeepEqual, false),
  strictEqual: strictComparison('strictEqual', Object.is, true),
  notStrictEqual: strictComparison('notStrictEqual', Object.is, false),
  partialDeepStrictEqual: strictComparison('partialDeepStrictEqual', contains, true),
  match: matching('match', true),
  doesNotMatch: matching('doesNotMatch', false),
  throws,
  rejects,
  doesNotThrow,
  doesNotReject,
  ifError,
};

const strictAliases = {
  equal: methods.strictEqual,
  deepEqual: methods.deepStrictEqual,
  notEqual: methods.notStrictEqual,
  notDeepEqual: methods.notDeepStrictEqual,
};

class Assert {
  AssertionError = AssertionError;

  constructor(options: AssertOptions = {}) {
    if (options.diff !== undefined && options.diff !== 'simple' && options.diff !== 'full') {
      throw invalidArgValue('options.diff', options.diff, "must be one of: 'simple', 'full'");
    }
    optionsOf.set(this, { ...options });
    if (options.strict ?? true) Object.assign(this, strictAliases);
  }
}
Object.assign(Assert.prototype, methods);

const members = { AssertionError, CallTracker: unsupportedFunction('assert.CallTracker'), ...methods };

export const strict = Object.assign(truthiness('strict'), members, strictAliases, { Assert });
Object.assign(strict, { strict });

export { methods as assertions };
export default Object.assign(ok, members, { strict, Assert });
