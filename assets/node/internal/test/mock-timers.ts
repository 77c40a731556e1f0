// mock.timers of node:test: a clock that moves only when the test says so, and the timers and the Date that follow it.

import timerPromises, { promisifyTimers } from '../../timers/promises.ts';
import timers from '../../timers.ts';
import { invalidArgType, invalidArgValue } from '../errors.ts';
import { validateInteger, validateNumber } from '../validators.ts';
import { AbortController, AbortSignal } from '../web/abort.ts';
import { invalidState } from '../web/interface.ts';

type Callback = (...args: unknown[]) => unknown;

const allAPIs = ['setTimeout', 'setInterval', 'setImmediate', 'Date', 'scheduler.wait', 'AbortSignal.timeout'];
const longestDelay = 2 ** 31 - 1;

/** It has the name and the fields of Node's. Its methods do nothing, since it never holds the real loop. */
class Timeout {
  id: number;
  callback: Callback;
  runAt: number;
  interval: number | undefined;
  args: unknown[];
  readonly #pending: Set<Timeout>;

  constructor(pending: Set<Timeout>, id: number, callback: Callback, runAt: number, args: unknown[]) {
    this.id = id;
    this.callback = callback;
    this.runAt = runAt;
    this.args = args;
    this.#pending = pending.add(this);
  }

  hasRef(): boolean {
    return true;
  }

  ref(): this {
    return this;
  }

  unref(): this {
    return this;
  }

  refresh(): this {
    return this;
  }

  close(): this {
    this.#pending.delete(this);
    return this;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

function validateTime(time: number, name = 'time'): void {
  validateNumber(time, name);
  if (time < 0) throw invalidArgValue('time', 'positive integer', `${time}`);
}

function createDate(Real: DateConstructor, now: () => number): unknown {
  function MockDate(...args: unknown[]): unknown {
    if (new.target === undefined) return new Real(now()).toString();
    return Reflect.construct(Real, args.length === 0 ? [now()] : args, new.target);
  }
  Object.defineProperties(MockDate, Object.getOwnPropertyDescriptors(Real));
  return Object.assign(MockDate, { now, toString: () => Real.toString(), isMock: true });
}

export class MockTimers {
  /** In the order of creation, which breaks ties. */
  readonly #pending = new Set<Timeout>();
  #undo: (() => void)[] | undefined;
  #now = 0;
  #lastId = 0;

  enable({ apis = allAPIs, now = 0 }: { apis?: string[]; now?: number | Date } = {}): void {
    if (this.#undo !== undefined) throw invalidState('MockTimers is already enabled!', Error);
    if (Number.isNaN(now)) throw invalidArgValue('now', now, `epoch must be a positive integer received ${now}`);
    if (!Array.isArray(apis)) throw invalidArgType('options.apis', 'an instance of Array', apis);
    for (const api of apis) {
      if (!allAPIs.includes(api)) throw invalidArgValue('options.apis', api, `option ${api} is not supported`);
    }
    if (!(now instanceof Date)) validateTime(now, 'initialTime');
    this.#now = Number(now);
    this.#undo = [];
    this.#install(new Set(apis));
  }

  /** As in Node, the clock moves first, so each callback sees the time at the end of the step. */
  tick(time = 1): void {
    this.#requireEnabled();
    if (time < 0) validateTime(time);
    this.#now += time;
    for (let timer = this.#earliest(); timer !== undefined && timer.runAt <= this.#now; timer = this.#earliest()) {
      timer.callback(...timer.args);
      if (timer.interval === undefined) timer.close();
      else timer.runAt += timer.interval;
    }
  }

  runAll(): void {
    this.#requireEnabled();
    if (this.#pending.size === 0) return;
    this.tick([...this.#pending].reduce((latest, { runAt }) => Math.max(latest, runAt), this.#now) - this.#now);
  }

  setTime(time = 0): void {
    validateTime(time);
    this.#requireEnabled();
    this.#now = time;
  }

  reset(): void {
    for (const undo of this.#undo?.reverse() ?? []) undo();
    this.#undo = undefined;
    this.#pending.clear();
  }

  [Symbol.dispose](): void {
    this.reset();
  }

  #requireEnabled(): void {
    if (this.#undo !== undefined) return;
    throw invalidState('You should enable MockTimers first by calling the .enable function', Error);
  }

  #earliest(): Timeout | undefined {
    let earliest: Timeout | undefined;
    for (const timer of this.#pending) if (earliest === undefined || timer.runAt < earliest.runAt) earliest = timer;
    return earliest;
  }

  #start(callback: Callback, delay: number, args: unknown[]): Timeout {
    const runAt = this.#now + (delay > longestDelay ? 1 : Number(delay) || 0);
    return new Timeout(this.#pending, ++this.#lastId, callback, runAt, args);
  }

  #replace(owner: object, name: string, value: unknown): void {
    const original = Object.getOwnPropertyDescriptor(owner, name);
    this.#undo?.push(() => original && Object.defineProperty(owner, name, original));
    Reflect.set(owner, name, value);
  }

  #install(apis: Set<string>): void {
    const starters = {
      setTimeout: (callback: Callback, delay = 0, ...args: unknown[]) => this.#start(callback, delay, args),
      // An interval of zero would make one tick endless.
      setInterval: (callback: Callback, delay = 0, ...args: unknown[]) =>
        Object.assign(this.#start(callback, delay, args), { interval: Math.max(delay, 1) }),
      setImmediate: (callback: Callback, ...args: unknown[]) => this.#start(callback, -1, args),
    };
    const clear = (timer: unknown): void => void (timer instanceof Timeout && timer.close());
    const promises = promisifyTimers(starters);
    for (const name of ['setTimeout', 'setInterval', 'setImmediate'] as const) {
      if (!apis.has(name)) continue;
      for (const owner of [globalThis, timers]) {
        this.#replace(owner, name, starters[name]);
        this.#replace(owner, name.replace('set', 'clear'), clear);
      }
      this.#replace(timerPromises, name, promises[name]);
    }
    if (apis.has('scheduler.wait')) this.#replace(timerPromises.scheduler, 'wait', promises.scheduler.wait);
    if (apis.has('Date')) {
      const now = (): number => this.#now;
      this.#replace(globalThis, 'Date', createDate(Date, now));
    }
    if (apis.has('AbortSignal.timeout')) this.#replace(AbortSignal, 'timeout', this.#timeoutSignal.bind(this));
  }

  #timeoutSignal(delay: number): AbortSignal {
    validateInteger(delay, 'delay', 0, 2 ** 32 - 1);
    const controller = new AbortController();
    this.#start(() => controller.abort(), delay, []); // Node's mock gives no TimeoutError either.
    return controller.signal;
  }
}
