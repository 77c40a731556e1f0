// A host call cannot call back into the script. So one that needs a user-defined function returns a request
// instead, which is answered here until the real result comes.

import { type HostArgument, hostSync } from '../host.ts';
import { isPromise } from '../types.ts';
import { bigIntToHost, fitsInt64, fromHost, isInt32, isPlain, type Received } from './values.ts';

type Callback = (...args: unknown[]) => unknown;

export interface Definition {
  useBigIntArguments: boolean;
  call?: Callback;
  start?: unknown;
  step?: Callback;
  inverse?: Callback;
  result?: Callback;
}

type Step = 'call' | 'step' | 'inverse' | 'value' | 'final' | 'authorize';
type Request = [isRequest: true, step: Step, id: number, group: number, ...args: Received[]];

const resume = hostSync<[failed: boolean, ...value: HostArgument[]], unknown>('sqlite.resume');

const definitions = new Map<number, Definition>();
/** The accumulators of the aggregations that are under way. */
const groups = new Map<number, unknown>();
/** By connection. */
export const authorizers = new Map<number, Callback>();
let defined = 0;

/** Returns the id by which the host knows a function. It is odd if the function wants BigInts. */
export function register(definition: Definition): number {
  const id = 2 * ++defined + Number(definition.useBigIntArguments);
  definitions.set(id, definition);
  return id;
}

export const forget = (id: number): boolean => definitions.delete(id);

function accumulator({ start }: Definition, group: number): unknown {
  return groups.has(group) ? groups.get(group) : typeof start === 'function' ? start() : start;
}

function authorize(connection: number, action: number, names: Received[]): number {
  const verdict = authorizers.get(connection)?.(action, ...names);
  if (!isInt32(verdict)) throw new TypeError('Authorizer callback must return an integer authorization code');
  if (verdict < 0 || verdict > 2) throw new RangeError('Authorizer callback returned a invalid authorization code');
  return verdict;
}

function perform([, step, id, group, ...received]: Request): unknown {
  if (step === 'authorize') return authorize(id, group, received);
  const definition = definitions.get(id) as Definition;
  const args = received.map((each) => fromHost(each, definition.useBigIntArguments));
  if (step === 'call') return Reflect.apply(definition.call as Callback, undefined, args);
  const current = accumulator(definition, group);
  if (step === 'step' || step === 'inverse') {
    groups.set(group, Reflect.apply(definition[step] as Callback, undefined, [current, ...args]));
    return null;
  }
  if (step === 'final') groups.delete(group);
  return definition.result ? Reflect.apply(definition.result, undefined, [current]) : current;
}

function toAnswer(value: unknown): [failed: boolean, ...value: HostArgument[]] {
  if (value === undefined || isPlain(value)) return [false, value];
  if (typeof value === 'bigint') {
    if (fitsInt64(value)) return [false, ...bigIntToHost(value)];
    return [true, 'BigInt value is too large for SQLite'];
  }
  if (isPromise(value)) return [true, 'Asynchronous user-defined functions are not supported'];
  return [true, 'Returned JavaScript value cannot be converted to a SQLite value'];
}

const isRequest = (reply: unknown): reply is Request => Array.isArray(reply) && reply[0] === true;

/** Takes what an op returned, and returns its result. An exception of a callback replaces SQLite's error. */
export function settle<Result>(first: Result): Result {
  let thrown: { error: unknown } | undefined;
  let reply: unknown = first;
  while (isRequest(reply)) {
    let answer: ReturnType<typeof toAnswer> = [true, ''];
    // After an exception, SQLite only ends the aggregations that it had begun.
    if (thrown) groups.delete(reply[3]);
    try {
      if (!thrown) answer = toAnswer(perform(reply));
    } catch (error) {
      thrown = { error };
    }
    try {
      reply = resume(...answer);
    } catch (error) {
      throw thrown ? thrown.error : error;
    }
  }
  if (thrown) throw thrown.error;
  return reply as Result;
}
