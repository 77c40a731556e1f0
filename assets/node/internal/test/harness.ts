// One run of tests: it owns the root of the tree, counts the results, and hands uncaught errors to their tests.

import process from '../../process.ts';
import { setImmediate } from '../../timers.ts';
import { now } from '../clock.ts';
import { inspect } from '../inspect/inspect.ts';
import type { Emit, EventData, TestEvent } from './events.ts';
import { currentTest, type Run, Test } from './runner.ts';
import { settings } from './settings.ts';
import { countResult, noCounts, summarize } from './totals.ts';

export class Harness implements Run {
  readonly root = new Test(this, { name: '<root>', place: {} });
  /** Whether no test has failed so far, those marked as todo aside. */
  success = true;
  readonly #deliver: (event: TestEvent) => void;
  readonly #start = now();
  readonly #counts = noCounts();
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
    if (settings.exitsWhenDone) setImmediate(() => this.root.isIdle && this.finish().then(() => process.exit()));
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

  #count(data: EventData): void {
    if (data.details.error !== undefined && !data.todo) this.success = false;
    countResult(this.#counts, data);
  }

  #summarize(): void {
    const notes = this.root.diagnostics;
    if (settings.forward === undefined) summarize(this.emit, this.#counts, now() - this.#start, this.success, notes);
    else for (const message of notes) this.emit('test:diagnostic', { nesting: 0, message, level: 'info' });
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
