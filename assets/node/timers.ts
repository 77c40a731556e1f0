import { bindTask, context } from './internal/context.ts';
import { currentProcess } from './internal/events/process.ts';
import { type HoldKind, holdLoop, queueImmediate, schedule } from './internal/loop.ts';
import { dequeue, type Scheduled } from './internal/timer-queue.ts';
import { validateFunction } from './internal/validators.ts';

type Callback = (...args: unknown[]) => unknown;

const longestDelay = 2 ** 31 - 1;
/** Timers that the script has turned into numbers. */
const numbered = new Map<number, Timeout>();
let lastNumber = 1;

/** What timeouts and immediates share: keeping the script alive while they are pending. */
class Hold {
  referenced = true;
  pending = false;
  readonly kind: HoldKind;

  constructor(kind: HoldKind) {
    this.kind = kind;
  }

  set(referenced: boolean, pending: boolean): void {
    const holding = referenced && pending;
    if (holding !== (this.referenced && this.pending)) holdLoop(this.kind, holding ? 1 : -1);
    this.referenced = referenced;
    this.pending = pending;
  }
}

const warned = new Set<string>();

function warnOfDelay(name: string, problem: string): void {
  warned.add(name);
  currentProcess().emitWarning(Object.assign(new Error(`${problem}.\nTimeout duration was set to 1.`), { name }));
}

function toDelay(given: unknown): number {
  const delay = given === undefined ? 1 : (given as number) * 1;
  if (delay >= 1 && delay <= longestDelay) return delay;
  if (delay > longestDelay) {
    warnOfDelay('TimeoutOverflowWarning', `${delay} does not fit into a 32-bit signed integer`);
  } else if (delay < 0 && !warned.has('TimeoutNegativeWarning')) {
    warnOfDelay('TimeoutNegativeWarning', `${delay} is a negative number`);
  } else if (Number.isNaN(delay) && !warned.has('TimeoutNaNWarning')) {
    warnOfDelay('TimeoutNaNWarning', 'NaN is not a number');
  }
  return 1;
}

export class Timeout {
  _idleTimeout: number;
  _onTimeout: Callback | null;
  _timerArgs: unknown[] | undefined;
  _repeat: number | null;
  _destroyed = false;
  #hold = new Hold('Timeout');
  #entry: Scheduled;
  #number = 0;

  constructor(callback: Callback, delay: unknown, args: unknown[], repeats: boolean) {
    this._idleTimeout = toDelay(delay);
    this._onTimeout = callback;
    this._timerArgs = args.length > 0 ? args : undefined;
    this._repeat = repeats ? this._idleTimeout : null;
    const run = (): void => this.#run();
    this.#entry = { rank: 0, sequence: 0, due: 0, index: -1, run: context === undefined ? run : bindTask(run) };
    this.refresh();
  }

  #run(): void {
    if (this._repeat !== null) this.refresh();
    try {
      this._onTimeout?.(...(this._timerArgs ?? []));
    } finally {
      if (this.#entry.index < 0) this.#end();
    }
  }

  #end(): void {
    this._destroyed = true;
    this.#hold.set(this.#hold.referenced, false);
    numbered.delete(this.#number);
  }

  refresh(): this {
    if (this._onTimeout === null) return this;
    this._destroyed = false;
    this.#hold.set(this.#hold.referenced, true);
    schedule(this.#entry, Math.trunc(this._idleTimeout));
    return this;
  }

  close(): this {
    this._onTimeout = null;
    dequeue(this.#entry);
    this.#end();
    return this;
  }

  ref(): this {
    this.#hold.set(true, this.#hold.pending);
    return this;
  }

  unref(): this {
    this.#hold.set(false, this.#hold.pending);
    return this;
  }

  hasRef(): boolean {
    return this.#hold.referenced;
  }

  [Symbol.toPrimitive](): number {
    this.#number ||= ++lastNumber;
    if (!this._destroyed) numbered.set(this.#number, this);
    return this.#number;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

export class Immediate {
  _onImmediate: Callback | null;
  _argv: unknown[] | undefined;
  _destroyed = false;
  #hold = new Hold('Immediate');

  constructor(callback: Callback, args: unknown[]) {
    this._onImmediate = callback;
    this._argv = args.length > 0 ? args : undefined;
    this.#hold.set(true, true);
    queueImmediate(() => {
      if (this._destroyed) return;
      this[Symbol.dispose]();
      callback.apply(this, args);
    });
  }

  ref(): this {
    this.#hold.set(this.#hold.pending, this.#hold.pending);
    return this;
  }

  unref(): this {
    this.#hold.set(false, this.#hold.pending);
    return this;
  }

  hasRef(): boolean {
    return this.#hold.referenced;
  }

  [Symbol.dispose](): void {
    this._destroyed = true;
    this._onImmediate = null;
    this.#hold.set(false, false);
  }
}

export function setTimeout<Args extends unknown[]>(callback: (...args: Args) => void, delay?: number, ...args: Args) {
  validateFunction(callback, 'callback');
  return new Timeout(callback, delay, args, false);
}

export function setInterval<Args extends unknown[]>(callback: (...args: Args) => void, delay?: number, ...args: Args) {
  validateFunction(callback, 'callback');
  return new Timeout(callback, delay, args, true);
}

export function setImmediate<Args extends unknown[]>(callback: (...args: Args) => void, ...args: Args) {
  validateFunction(callback, 'callback');
  return new Immediate(callback, args);
}

export function clearTimeout(timer: unknown): void {
  if (timer instanceof Timeout) timer.close();
  else if (typeof timer === 'number' || typeof timer === 'string') numbered.get(Number(timer))?.close();
}

export function clearInterval(timer: unknown): void {
  clearTimeout(timer);
}

export function clearImmediate(immediate: unknown): void {
  if (immediate instanceof Immediate) immediate[Symbol.dispose]();
}

/** timers/promises.ts adds `promises`, as it is built on this module. */
export default { setTimeout, clearTimeout, setImmediate, clearImmediate, setInterval, clearInterval };
