// One run of tests: it owns the root of the tree, counts the results, and hands uncaught errors to their tests.

import process from '../../process.ts';
import { setImmediate } from '../../timers.ts';
import { now } from '../clock.ts';
import { inspect } from '../inspect/inspect.ts';
import { type Emit, type EventData, isCancellation, type TestEvent } from './events.ts';
import { currentTest, type Run, Test } from './runner.ts';

export class Harness implements Run {
  readonly root = new Test(this, { name: '<root>', place: {} });
  /** Whether no test has failed so far, those marked as todo aside. */
  success = true;
  readonly #deliver: (event: TestEvent) => void;
  readonly #start = now();
  readonly #counts = { tests: 0, failed: 0, passed: 0, cancelled: 0, skipped: 0, todo: 0, topLevel: 0, suites: 0 };
  #lastId = 0;
  #afterHooks: Promise<unknown> = Promise.resolve();
  #onIdle: (() => void) | undefined;

  constructor(deliver: (event: TestEvent) => void) {
    this.#deliver = deliver;
    process.on('uncaughtException', this.#onUncaught);
    process.on('unhandledRejection', this.#onUnhandled);
    process.on('beforeExit', this.#cancelStuckTests);
  }

  readonly emit: Emit = (type, fields) => {
    const data = Object.assign(Object.create(null), fields) as EventData;
    if (type === 'test:pass' || type === 'test:fail') this.#count(data);
    this.#deliver(Object.assign(Object.create(null), { type, data }));
  };

  nextId(): number {
    return ++this.#lastId;
  }

  /** The top-level `after` hooks do not wait for the process to end, since they may be what lets it end. */
  onIdle(): void {
    this.#afterHooks = this.#afterHooks.then(() => this.root.runAfterHooks());
    this.#onIdle?.();
  }

  /** Waits for the tests that have been declared, and reports the totals. */
  async finish(): Promise<void> {
    if (!this.root.isIdle) {
      await new Promise<void>((resolve) => {
        this.#onIdle = resolve;
      });
    }
    await this.#afterHooks;
    await this.root.runAfterHooks();
    process.off('uncaughtException', this.#onUncaught);
    process.off('unhandledRejection', this.#onUnhandled);
    process.off('beforeExit', this.#cancelStuckTests);
    const { failure } = this.root;
    if (failure?.message === 'failed running after hook') {
      const details = { duration_ms: 0, type: 'test', error: failure };
      this.emit('test:start', { nesting: 0, name: process.argv[1] });
      this.emit('test:fail', { name: process.argv[1], nesting: 0, testNumber: this.#counts.topLevel + 1, details });
    }
    this.#summarize();
  }

  #count({ nesting, details: { type, error }, skip, todo }: EventData): void {
    const verdict = error === undefined ? 'passed' : isCancellation(error) ? 'cancelled' : 'failed';
    if (error !== undefined && !todo) this.success = false;
    if (nesting === 0) this.#counts.topLevel++;
    this.#counts[type === 'suite' ? 'suites' : 'tests']++;
    if (type !== 'suite') this.#counts[skip ? 'skipped' : todo ? 'todo' : verdict]++;
  }

  #summarize(): void {
    const { tests, suites, passed, failed, cancelled, skipped, todo, topLevel } = this.#counts;
    const duration_ms = Number((now() - this.#start).toFixed(6));
    const totals = { tests, suites, pass: passed, fail: failed, cancelled, skipped, todo, duration_ms };
    this.emit('test:plan', { nesting: 0, count: topLevel });
    for (const message of [...this.root.diagnostics, ...Object.entries(totals).map((total) => total.join(' '))]) {
      this.emit('test:diagnostic', { nesting: 0, message, level: 'info' });
    }
    const counts = Object.assign(Object.create(null), this.#counts);
    this.emit('test:summary', { success: this.success, counts, duration_ms, file: undefined });
  }

  /** With nothing left to do, a test that is still waiting would wait for ever. */
  readonly #cancelStuckTests = (): void => {
    const reason = 'Promise resolution is still pending but the event loop has already resolved';
    if (this.root.isIdle) return;
    this.root.interrupt(reason, 'cancelledByParent', reason);
    setImmediate(() => {}); // One more turn, so that beforeExit comes again if a hook is stuck too.
  };

  readonly #onUnhandled = (reason: unknown): void => this.#onUncaught(reason, 'unhandledRejection');

  readonly #onUncaught = (error: unknown, origin: string): void => {
    // Work that the host completes has no context, so its errors go to the test that is running.
    const test = currentTest() ?? this.root.innermost()[0];
    if (test?.state === 'running' && test !== this.root) {
      test.interrupt(error, origin);
      return;
    }
    const text = error instanceof Error ? `${error}` : inspect(error);
    const place = `${test?.place.file?.replace(`${process.cwd()}/`, '')}:${test?.place.line}:${test?.place.column}`;
    const ending = `triggered an ${origin} event`;
    this.root.diagnostics.push(
      test === undefined || test === this.root
        ? `Error: A resource generated asynchronous activity after the test ended. This activity created the error ` +
            `"${text}" which ${ending}, caught by the test runner.`
        : `Error: Test "${test.name}" at ${place} generated asynchronous activity after the test ended. This ` +
            `activity created the error "${text}" and would have caused the test to fail, but instead ${ending}.`,
    );
    this.success = false;
  };
}
