// The objects that the bodies of tests and suites receive.

import { assertions } from '../../assert.ts';
import { clearTimeout, setTimeout } from '../../timers.ts';
import { validateFunction, validateNumber, validateObject, validateString } from '../validators.ts';
import type { AbortSignal } from '../web/abort.ts';
import type { Place, TestFailure } from './events.ts';
import type { MockTracker } from './mock.ts';
import { Plan } from './plan.ts';
import { assertFileSnapshot, assertSnapshot, type SnapshotOptions } from './snapshots.ts';

export type Body = (this: object, context: object, done?: (error?: unknown) => void) => unknown;
export type HookKind = 'before' | 'after' | 'beforeEach' | 'afterEach';
type Assertion = (this: unknown, ...args: never[]) => unknown;

/** The part of a test that its context reads and changes. */
export interface Subject {
  readonly name: string;
  readonly fullName: string;
  readonly place: Place;
  readonly signal: AbortSignal;
  readonly mock: MockTracker;
  readonly diagnostics: string[];
  readonly failure: TestFailure | undefined;
  readonly passed: boolean;
  plan: Plan | undefined;
  skip: boolean | string;
  todo: boolean | string;
  runsOnlyMarked: boolean;
  declare(args: unknown[], caller: unknown): Promise<void>;
  addHook(kind: HookKind, body: Body, options?: { timeout?: number }): void;
}

const customAssertions = new Map<string, Assertion>();

export function register(name: string, fn: Assertion): void {
  validateString(name, 'name');
  validateFunction(fn, 'fn');
  customAssertions.set(name, fn);
}

export class SuiteContext {
  readonly #subject: Subject;

  constructor(subject: Subject) {
    this.#subject = subject;
  }

  get signal(): AbortSignal {
    return this.#subject.signal;
  }

  get name(): string {
    return this.#subject.name;
  }

  get filePath(): string | undefined {
    return this.#subject.place.file;
  }

  get fullName(): string {
    return this.#subject.fullName;
  }

  get passed(): boolean {
    return this.#subject.passed;
  }

  /** Node counts further attempts only under --test-rerun-failures. */
  get attempt(): number {
    return 0;
  }

  diagnostic(message: string): void {
    this.#subject.diagnostics.push(message);
  }
}

export class TestContext extends SuiteContext {
  readonly #subject: Subject;
  #assert: Record<string, Assertion> | undefined;

  constructor(subject: Subject) {
    super(subject);
    this.#subject = subject;
  }

  get error(): TestFailure | null {
    return this.#subject.failure ?? null;
  }

  get mock(): MockTracker {
    return this.#subject.mock;
  }

  get assert(): Record<string, Assertion> {
    const snapshot = (value: unknown, options?: SnapshotOptions): void =>
      assertSnapshot(this.filePath, this.fullName, value, options);
    const all = { ...assertions, snapshot, fileSnapshot: assertFileSnapshot, ...Object.fromEntries(customAssertions) };
    const counted =
      (assertion: Assertion): Assertion =>
      (...args) => {
        this.#subject.plan?.count();
        return assertion.apply(this, args);
      };
    this.#assert ??= Object.fromEntries(Object.entries(all).map(([name, each]) => [name, counted(each as Assertion)]));
    return this.#assert;
  }

  plan(count: number, options: { wait?: boolean | number } = {}): void {
    if (this.#subject.plan !== undefined) throw new Error('cannot set plan more than once');
    validateObject(options, 'options');
    this.#subject.plan = new Plan(count, options.wait);
  }

  runOnly(value: unknown): void {
    this.#subject.runsOnlyMarked = Boolean(value);
  }

  skip(reason?: string): void {
    this.#subject.skip = reason || true;
  }

  todo(reason?: string): void {
    this.#subject.todo = reason || true;
  }

  test(...args: unknown[]): Promise<void> {
    this.#subject.plan?.count();
    return this.#subject.declare(args, TestContext.prototype.test);
  }

  before(body: Body, options?: object): void {
    this.#subject.addHook('before', body, options);
  }

  after(body: Body, options?: object): void {
    this.#subject.addHook('after', body, options);
  }

  beforeEach(body: Body, options?: object): void {
    this.#subject.addHook('beforeEach', body, options);
  }

  afterEach(body: Body, options?: object): void {
    this.#subject.addHook('afterEach', body, options);
  }

  /** Calls the condition until it no longer throws. */
  waitFor(condition: () => unknown, options: { interval?: number; timeout?: number } = {}): Promise<unknown> {
    validateFunction(condition, 'condition');
    validateObject(options, 'options');
    const { interval = 50, timeout = 1000 } = options;
    validateNumber(interval, 'options.interval');
    validateNumber(timeout, 'options.timeout');
    return new Promise((resolve, reject) => {
      let lastFailure: { cause: unknown } | undefined;
      let timedOut = false;
      let retry: unknown;
      const limit = setTimeout(() => {
        timedOut = true;
        clearTimeout(retry);
        reject(Object.assign(new Error('waitFor() timed out'), lastFailure));
      }, timeout);
      const poll = async (): Promise<void> => {
        try {
          resolve(await condition());
          clearTimeout(limit);
        } catch (cause) {
          lastFailure = { cause };
          if (!timedOut) retry = setTimeout(poll, interval);
        }
      };
      poll();
    });
  }
}
