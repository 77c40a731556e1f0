// The tree of tests and suites, run one at a time.

import { assertions } from '../../assert.ts';
import { clearTimeout, setTimeout } from '../../timers.ts';
import { now } from '../clock.ts';
import { natives } from '../natives.ts';
import { unsupported, unsupportedFunctions } from '../unsupported.ts';
import { callSites } from '../util/call-sites.ts';
import { AbortController } from '../web/abort.ts';
import { MockTracker } from './mock.ts';
import type { Outcome, Reporter } from './reporter.ts';

export type Body = (this: object, context: object, done?: (error?: unknown) => void) => unknown;
export type HookKind = 'before' | 'after' | 'beforeEach' | 'afterEach';

export interface TestOptions {
  skip?: boolean | string;
  todo?: boolean | string;
  timeout?: number;
  plan?: number;
  concurrency?: boolean | number;
  signal?: unknown;
  expectFailure?: unknown;
}

/** A body with a second parameter ends by calling it. */
function runBody(body: Body, context: object): unknown {
  if (body.length < 2) return body.call(context, context);
  return new Promise<void>((resolve, reject) =>
    body.call(context, context, (error) => (error ? reject(error) : resolve())),
  );
}

export class Test {
  readonly outcome: Outcome;
  readonly context: object;
  /** Settles when the last subtest added so far has ended. */
  queue: Promise<unknown>;
  /** The subtest that is now running. */
  running: Test | undefined;
  /** Whether this test's body or one of its hooks has started and not yet settled. */
  inBody = false;
  readonly #reporter: Reporter;
  readonly #parent: Test | undefined;
  readonly #hooks: Record<HookKind, Body[]> = { before: [], after: [], beforeEach: [], afterEach: [] };
  readonly #gate = Promise.withResolvers<void>();
  readonly #interruption = Promise.withResolvers<void>();
  readonly #abort = new AbortController();
  readonly #mock = new MockTracker();
  #body: Body | undefined;
  #options: TestOptions = {};
  #assertions = 0;
  #opened = false;

  constructor(reporter: Reporter, parent?: Test, about: Partial<Outcome> = {}) {
    this.#reporter = reporter;
    this.#parent = parent;
    const depth = (parent?.outcome.depth ?? -2) + 1;
    this.outcome = {
      name: '<root>',
      place: '',
      depth,
      isSuite: false,
      duration: 0,
      skip: false,
      todo: false,
      diagnostics: [],
      ...about,
    };
    this.context = this.#makeContext();
    this.queue = this.#gate.promise;
    if (parent === undefined) this.#gate.resolve();
  }

  /** Adds a subtest from the arguments ([name][, options][, body]) of `caller`. */
  add(args: unknown[], caller: unknown, isSuite: boolean, preset: TestOptions = {}): [test: Test, done: Promise<void>] {
    const body = args.find((arg) => typeof arg === 'function') as Body | undefined;
    const options: TestOptions = { ...(args.find((arg) => typeof arg === 'object') as TestOptions), ...preset };
    if (options.signal || options.expectFailure || (options.concurrency && options.concurrency !== 1)) {
      unsupported('the options concurrency, signal and expectFailure of node:test');
    }
    const [site] = callSites(1, caller);
    const test = new Test(this.#reporter, this, {
      name: (typeof args[0] === 'string' && args[0]) || body?.name || '<anonymous>',
      place: site ? `${site.scriptName.replace(/.*\/workspace\//, '')}:${site.lineNumber}:${site.columnNumber}` : '',
      isSuite,
      skip: options.skip ?? false,
      todo: options.todo ?? this.outcome.todo,
    });
    test.#body = options.skip ? undefined : body;
    test.#options = { timeout: this.#options.timeout, ...options };
    const done = this.queue.then(() => this.#runSubtest(test));
    this.queue = done;
    return [test, done];
  }

  /** Runs a suite's body at once, to learn its tests. It returns a promise if the body has not yet succeeded. */
  collect(): Promise<unknown> | undefined {
    let pending: Promise<unknown> | undefined;
    try {
      const result = this.#body?.call(this.context, this.context);
      const unsettled = result instanceof Promise && natives.promiseDetails(result)[0] !== 1;
      if (unsettled) pending = result.catch((error) => this.#fail(error));
    } catch (error) {
      this.#fail(error);
    }
    this.#body = () => pending;
    return pending;
  }

  addHook(kind: HookKind, hook: Body): void {
    this.#hooks[kind].push(hook);
  }

  /** Ends the innermost running test with a failure, and reports whether there was one. */
  interrupt(error: unknown, cancelled: boolean): boolean {
    if (this.running?.interrupt(error, cancelled)) return true;
    if (this.#parent === undefined || this.outcome.isSuite) return false;
    this.outcome.failure ??= { error, cancelled };
    this.#interruption.resolve();
    return true;
  }

  /** Runs the hooks of a kind that run only once. */
  async runHooks(kind: 'before' | 'after'): Promise<void> {
    await this.#attempt(this.#hooks[kind].splice(0));
  }

  #fail(error: unknown): void {
    this.outcome.failure ??= { error };
  }

  async #attempt(bodies: Body[]): Promise<void> {
    const { inBody } = this;
    this.inBody ||= bodies.length > 0;
    try {
      for (const body of bodies) await Promise.race([runBody(body, this.context), this.#interruption.promise]);
    } catch (error) {
      this.#fail(error);
    }
    if (bodies.length > 0) this.inBody = inBody;
  }

  #inheritedHooks(kind: 'beforeEach' | 'afterEach'): Body[] {
    const outer = this.#parent === undefined ? [] : this.#parent.#inheritedHooks(kind);
    return kind === 'beforeEach' ? [...outer, ...this.#hooks[kind]] : [...this.#hooks[kind], ...outer];
  }

  #open(): void {
    if (this.#opened || this.#parent === undefined) return;
    this.#opened = true;
    this.#parent.#open();
    this.#reporter.open(this.outcome);
  }

  async #runSubtest(test: Test): Promise<void> {
    const { outcome } = test;
    await this.runHooks('before');
    this.running = test;
    const start = now();
    if (this.outcome.failure !== undefined && !this.outcome.failure.inherited) {
      outcome.failure = { error: 'test did not finish before its parent and was cancelled', cancelled: true };
    }
    const hooked = !outcome.isSuite && !outcome.skip && outcome.failure === undefined;
    if (hooked) await test.#attempt(this.#inheritedHooks('beforeEach'));
    await test.#run();
    if (hooked) await test.#attempt(this.#inheritedHooks('afterEach'));
    await test.runHooks('after');
    test.#mock.reset();
    test.#abort.abort();
    outcome.duration = now() - start;
    this.running = undefined;
    if (outcome.failure !== undefined && !outcome.todo) this.outcome.failure ??= { error: undefined, inherited: true };
    this.#open();
    this.#reporter.finish(outcome);
  }

  async #run(): Promise<void> {
    const { timeout = Infinity } = this.#options;
    const timer =
      timeout === Infinity
        ? undefined
        : setTimeout(() => this.interrupt(`test timed out after ${timeout}ms`, true), timeout);
    if (!this.outcome.isSuite) this.#gate.resolve();
    if (this.#body !== undefined && this.outcome.failure === undefined) await this.#attempt([this.#body]);
    this.#gate.resolve();
    for (let last: unknown; last !== this.queue; await last) last = this.queue;
    clearTimeout(timer);
    const { plan = this.#assertions } = this.#options;
    if (plan !== this.#assertions) this.#fail(`plan expected ${plan} assertions but received ${this.#assertions}`);
  }

  get #fullName(): string {
    return this.#parent === undefined || this.outcome.depth === 0
      ? this.outcome.name
      : `${this.#parent.#fullName} > ${this.outcome.name}`;
  }

  #makeContext(): object {
    const { outcome } = this;
    const counted = Object.entries(assertions).map(([name, assertion]) => [
      name,
      (...args: unknown[]) => {
        this.#assertions++;
        return Reflect.apply(assertion, undefined, args);
      },
    ]);
    const test = (...args: unknown[]): Promise<void> => {
      this.#assertions++;
      return this.add(args, test, false)[1];
    };
    const hooks = Object.keys(this.#hooks).map((kind) => [kind, (hook: Body) => this.addHook(kind as HookKind, hook)]);
    return {
      name: outcome.name,
      fullName: this.#fullName,
      signal: this.#abort.signal,
      mock: this.#mock,
      assert: { ...Object.fromEntries(counted), ...unsupportedFunctions('t.assert', ['snapshot', 'fileSnapshot']) },
      test,
      ...Object.fromEntries(hooks),
      ...unsupportedFunctions('TestContext', ['runOnly', 'waitFor']),
      diagnostic: (message: string): void => void outcome.diagnostics.push(message),
      plan: (count: number): void => void Object.assign(this.#options, { plan: count }),
      skip: (reason?: string): void => void Object.assign(outcome, { skip: reason || true }),
      todo: (reason?: string): void => void Object.assign(outcome, { todo: reason || true }),
    };
  }
}
