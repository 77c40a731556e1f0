// Each operation is written once, and offered in Node's three forms.

import { queueCompletion } from '../loop.ts';
import { validateFunction } from '../validators.ts';
import { checkSignal, type Signal } from './arguments.ts';

export type Form = 'sync' | 'callback' | 'promise';

/** What is left to do once the arguments have been checked. */
export interface Work<Result = unknown> {
  (form: Form): Result;
  /** How many turns of the loop Node takes for it, which decides the order of callbacks. Default: 1. */
  turns?: number;
  signal?: Signal;
}

export type Operation = (...args: never[]) => Work;
export type Done = (error: unknown, ...results: unknown[]) => void;

export function inTurns<Result>(turns: number, signal: Signal | undefined, work: Work<Result>): Work<Result> {
  return Object.assign(work, { turns, signal });
}

/** Does the work in the loop's next turn, in the order of the calls, and reports when Node would. */
export function later(work: Work, form: Form, done: Done): void {
  let turns = work.turns ?? 1;
  let outcome: { result: unknown } | undefined;
  const turn = (): void => {
    try {
      checkSignal(work.signal);
      outcome ??= { result: work(form) };
    } catch (error) {
      // Node makes these errors outside any script's frame.
      if (form === 'callback' && error instanceof Error && 'errno' in error) error.stack = String(error);
      done(error);
      return;
    }
    if (--turns > 0) queueCompletion(turn);
    else if (outcome.result === undefined) done(null);
    else done(null, outcome.result);
  };
  queueCompletion(turn);
}

export function promised<Result>(work: Work<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    later(work, 'promise', (error, result) => (error === null ? resolve(result as Result) : reject(error)));
  });
}

/** Removes the callback from the end of a call's arguments. */
export function takeCallback(args: unknown[], required: number): Done {
  while (args.length > required && args.at(-1) === undefined) args.pop();
  const callback = args.length > required || typeof args.at(-1) === 'function' ? args.pop() : undefined;
  validateFunction(callback, 'cb');
  return callback;
}

const named = <Fn extends object>(name: string, fn: Fn): Fn => Object.defineProperty(fn, 'name', { value: name });

export function syncForm<Op extends Operation>(name: string, operation: Op) {
  return named(name, (...args: Parameters<Op>) => operation(...args)('sync') as ReturnType<ReturnType<Op>>);
}

export function callbackForm(name: string, operation: Operation): (...args: unknown[]) => void {
  return named(name, (...args: unknown[]): void => {
    const done = takeCallback(args, 1);
    later(operation(...(args as never[])), 'callback', done);
  });
}

export function promiseForm(name: string, operation: Operation): (...args: unknown[]) => Promise<unknown> {
  return named(name, async (...args: unknown[]) => await promised(operation(...(args as never[]))));
}
