// The tree of tests and suites. A parent starts its subtests in order, as many at a time as its concurrency allows, and
// reports them in that order too, whichever ends first.

import assert from '../../assert.ts';
import { clearTimeout, setTimeout } from '../../timers.ts';
import { now } from '../clock.ts';
import { context, runInContext } from '../context.ts';
import { isPromise } from '../types.ts';
import { AbortController, type AbortSignal, onAbort } from '../web/abort.ts';
import { type Body, type HookKind, type Subject, SuiteContext, TestContext } from './context.ts';
import { type Emit, type Place, type TestFailure, testFailure } from './events.ts';
import { MockTracker } from './mock.ts';
import { type Declaration, expectedError, readDeclaration } from './options.ts';
import { Plan } from './plan.ts';
import { settings } from './settings.ts';

interface Hook {
  body: Body;
  timeout?: number;
}

/** What the tests of one run share. */
export interface Run {
  emit: Emit;
  nextId(): number;
  /** Is called whenever the last test declared so far has ended. */
  onIdle(): void;
}

const contextKey = {};

/** The test or suite whose code is running, or started the work that is. */
export const currentTest = (): Test | undefined => context?.get(contextKey) as Test | undefined;

/** A body with a second parameter ends by calling it. */
function callBody(body: Body, given: object): unknown {
  if (body.length < 2) return body.call(given, given);
  return new Promise<void>((resolve, reject) => {
    const { promise, resolve: done } = Promise.withResolvers<unknown>();
    if (isPromise(body.call(given, given, done))) reject('passed a callback but also returned a Promise');
    promise.then((error) => (error ? reject(error) : resolve()));
  });
}

export class Test implements Subject {
  readonly name: string;
  readonly fullName: string;
  readonly place: Place;
  readonly mock = new MockTracker();
  readonly diagnostics: string[] = [];
  readonly root: Test;
  failure: TestFailure | undefined;
  passed = false;
  plan: Plan | undefined;
  skip: boolean | string;
  todo: boolean | string;
  /** Whether subtests that lack the option `only` are left out. */
  runsOnlyMarked = false;
  state: 'waiting' | 'running' | 'ended' | 'filtered' = 'waiting';

  readonly #run: Run;
  readonly #parent: Test | undefined;
  readonly #declared: Declaration;
  readonly #id: number;
  readonly #nesting: number;
  readonly #concurrency: number;
  readonly #timeout: number;
  readonly #context: object;
  readonly #hooks: Record<HookKind, Hook[]> = { before: [], after: [], beforeEach: [], afterEach: [] };
  readonly #subtests: Test[] = [];
  readonly #abort = new AbortController();
  /** Resolves when the test is cut short, which ends whatever it was waiting for. */
  #interruption = Promise.withResolvers<void>();
  readonly #end = Promise.withResolvers<void>();
  /** A suite's body, or the `before` hooks that have been started. Subtests wait for it. */
  #preparation: Promise<unknown> | undefined;
  /** The failure of a `before` hook, which the subtests share. */
  #hookFailure: TestFailure | undefined;
  #containsMarked = false;
  /** Whether subtests may start. A suite's may not until its `before` hooks have run. */
  #isOpen = false;
  #isAnnounced = false;
  #number = 0;
  #duration = 0;
  /** Counts of subtests. The first two are also positions in the list. */
  readonly #count = { started: 0, reported: 0, numbered: 0, running: 0, failed: 0 };

  constructor(run: Run, declared: Declaration, parent?: Test) {
    const { concurrency, timeout } = declared;
    this.#run = run;
    this.#parent = parent;
    this.#declared = declared;
    this.root = parent?.root ?? this;
    this.name = declared.name;
    this.fullName = parent === undefined || parent === this.root ? this.name : `${parent.fullName} > ${this.name}`;
    this.place = declared.place;
    this.skip = declared.skip ?? false;
    this.todo = declared.todo ?? parent?.todo ?? false;
    this.plan = declared.plan === undefined ? undefined : new Plan(declared.plan);
    this.#id = parent === undefined ? 0 : run.nextId();
    this.#nesting = parent === undefined ? -1 : parent.#nesting + 1;
    const inherited = parent === undefined ? 1 : parent.#concurrency;
    this.#concurrency = concurrency === true ? Infinity : concurrency === false ? 1 : (concurrency ?? inherited);
    this.#timeout = timeout ?? (parent === undefined ? settings.timeout : parent.#timeout);
    this.#context = declared.isSuite ? new SuiteContext(this) : new TestContext(this);
    if (parent === undefined) {
      this.state = 'running';
      this.#isOpen = true;
      this.runsOnlyMarked = settings.obeysOnly;
    }
  }

  get signal(): AbortSignal {
    return this.#abort.signal;
  }

  get isIdle(): boolean {
    return this.#count.running === 0 && this.#count.started === this.#subtests.length;
  }

  /** Adds a subtest from the arguments of `caller`. The promise resolves when it has ended, however it ended. */
  declare(args: unknown[], caller: unknown, preset?: Partial<Declaration>): Promise<void> {
    const parent = this.state === 'ended' ? this.root : this;
    const test = new Test(this.#run, { ...readDeclaration(args, caller), ...preset }, parent);
    if (parent !== this) test.fail('test could not be started because its parent finished', 'parentAlreadyFinished');
    parent.#subtests.push(test);
    // Under `node --test`, the option only needs a flag.
    if (test.#declared.only && (settings.obeysOnly || settings.forward === undefined)) parent.#noteMarkedSubtest();
    if (test.#declared.isSuite) test.#collect();
    // At the top level, a later declaration with `only` can still leave this test out.
    if (parent === this.root) Promise.resolve().then(() => parent.#startSubtests());
    else parent.#startSubtests();
    return parent.#declared.isSuite ? Promise.resolve() : test.#end.promise;
  }

  addHook(kind: HookKind, body: Body, options?: { timeout?: number }): void {
    this.#hooks[kind].push({ body, timeout: options?.timeout });
    if (kind === 'before' && this.#isOpen) this.#startBeforeHooks();
  }

  fail(cause: unknown, type: string, message?: string): void {
    this.failure ??= testFailure(cause, type, message);
    this.passed = false;
  }

  /** Fails the test without waiting for its body, and cancels its subtests. */
  interrupt(cause: unknown, type: string, causeForSubtests?: string): void {
    this.fail(cause, type);
    this.#interruption.resolve();
    this.#interruption = Promise.withResolvers();
    this.#cancelSubtests(causeForSubtests);
  }

  /** The running tests that are not waiting for a subtest. */
  innermost(): Test[] {
    const inner = this.#subtests.filter((test) => test.state === 'running').flatMap((test) => test.innermost());
    return inner.length > 0 || this === this.root ? inner : [this];
  }

  runAfterHooks(): Promise<void> {
    return this.#runHooks('after', this.#hooks.after.splice(0));
  }

  #noteMarkedSubtest(): void {
    this.runsOnlyMarked = true;
    if (this !== this.root && this.state !== 'waiting') return;
    for (let test: Test | undefined = this; test !== undefined; test = test.#parent) test.#containsMarked = true;
  }

  #call(body: Body): unknown {
    return runInContext(new Map(context).set(contextKey, this), () => callBody(body, this.#context));
  }

  /** Runs a suite's body at once, to learn its tests. */
  #collect(): void {
    const { body } = this.#declared;
    const fail = (error: unknown): void => this.fail(error, 'testCodeFailure');
    try {
      const result = body === undefined || this.skip ? undefined : this.#call(body);
      if (isPromise(result)) this.#preparation = result.catch(fail);
    } catch (error) {
      fail(error);
    }
  }

  #startSubtests(): void {
    const count = this.#count;
    while (this.#isOpen && count.started < this.#subtests.length && count.running < this.#concurrency) {
      count.running++;
      this.#subtests[count.started++].#start(this);
    }
  }

  #cancelSubtests(cause = 'test did not finish before its parent and was cancelled'): void {
    for (const test of this.#subtests) {
      if (test.state !== 'waiting' && test.state !== 'running') continue;
      test.interrupt(cause, 'cancelledByParent', cause);
    }
  }

  #isLeftOutBy(parent: Test): boolean {
    const { only } = this.#declared;
    const isChosen = only || this.#containsMarked || this.failure !== undefined;
    return !isChosen && (parent.runsOnlyMarked || parent.#containsMarked || only === false);
  }

  #isNamedBy(patterns: RegExp[]): boolean {
    const names = [this.name, this.fullName.replaceAll(' > ', ' ')];
    if (this.#parent === undefined) return false;
    return patterns.some((pattern) => names.some((name) => name.match(pattern))) || this.#parent.#isNamedBy(patterns);
  }

  /** Whether the patterns of the command line choose this test or, in a suite, one within it. */
  #isWanted(): boolean {
    const { wanted, unwanted } = settings;
    if (unwanted.length > 0 && this.#isNamedBy(unwanted)) return false;
    return wanted.length === 0 || this.#isNamedBy(wanted) || this.#subtests.some((test) => test.#isWanted());
  }

  async #start(parent: Test): Promise<void> {
    if (this.#preparation !== undefined) await this.#preparation;
    if (this.#isLeftOutBy(parent) || !this.#isWanted()) {
      this.state = 'filtered';
      await undefined; // The next test must not start from within this call, or a long list would overflow the stack.
    } else {
      const start = now();
      const { name, place } = this;
      const identity = { nesting: this.#nesting, name, type: this.#type, testId: this.#id, ...place };
      this.#run.emit('test:enqueue', identity);
      this.#run.emit('test:dequeue', identity);
      this.state = 'running';
      this.#number = ++parent.#count.numbered;
      await this.#execute(parent);
      this.#duration = Number((now() - start).toFixed(6));
      this.state = 'ended';
      if (this.failure !== undefined && !this.todo) parent.#count.failed++;
      this.#run.emit('test:complete', this.#result({ passed: this.passed }));
    }
    this.root.#reportSubtests();
    this.#end.resolve();
    parent.#count.running--;
    parent.#startSubtests();
    if (parent === this.root && parent.isIdle) this.#run.onIdle();
  }

  async #execute(parent: Test): Promise<void> {
    const { body, isSuite, signal } = this.#declared;
    const abort = (): void => this.interrupt(signal?.reason, 'testAborted');
    if (signal?.aborted) abort();
    const ignoreSignal = signal && onAbort(signal, abort);

    // Nothing is awaited needlessly here, since Node starts a subtest's body within the call that declares it.
    if (parent.#preparation !== undefined) await parent.#preparation;
    if (parent.#hookFailure !== undefined) this.failure ??= parent.#hookFailure;
    const hasEachHooks = !isSuite && !this.skip && this.failure === undefined;
    const beforeEach = hasEachHooks ? parent.#inheritedHooks('beforeEach') : [];
    if (beforeEach.length > 0) await this.#runHooks('beforeEach', beforeEach);

    const timer = this.#startTimer(this.#timeout);
    if (isSuite && this.failure === undefined) await this.#startBeforeHooks();
    if (this.failure !== undefined) this.#cancelSubtests();
    this.#isOpen = true;
    this.#startSubtests();
    if (!isSuite && !this.skip && body !== undefined && this.failure === undefined) await this.#attempt(body);
    if (this.failure !== undefined) this.#cancelSubtests();
    for (const test of this.#subtests) await test.#end.promise;
    if (this.plan !== undefined && this.failure === undefined && !this.skip) await this.#checkPlan(this.plan);
    clearTimeout(timer);
    ignoreSignal?.();
    this.#applyExpectation();

    this.passed = this.failure === undefined;
    if (hasEachHooks) await this.#runHooks('afterEach', parent.#inheritedHooks('afterEach'));
    await this.runAfterHooks();
    const { failed } = this.#count;
    if (failed > 0) this.fail(`${failed} subtest${failed === 1 ? '' : 's'} failed`, 'subtestsFailed');
    this.mock.reset();
    this.#abort.abort();
  }

  #startTimer(timeout = Infinity): unknown {
    const expire = (): void => this.interrupt(`test timed out after ${timeout}ms`, 'testTimeoutFailure');
    return timeout === Infinity ? undefined : setTimeout(expire, timeout);
  }

  async #attempt(body: Body, hook?: HookKind): Promise<void> {
    try {
      await Promise.race([this.#interruption.promise, this.#call(body)]);
    } catch (error) {
      if (hook === undefined) this.fail(error, 'testCodeFailure');
      else this.fail(error, 'hookFailed', `failed running ${hook} hook`);
    }
  }

  async #checkPlan(plan: Plan): Promise<void> {
    const problem = await Promise.race([this.#interruption.promise, plan.check()]);
    if (problem !== undefined) this.fail(problem, 'testCodeFailure');
  }

  #applyExpectation(): void {
    const { failure } = this;
    const { expectFailure, isSuite } = this.#declared;
    if (!expectFailure || isSuite || this.skip) return;
    this.failure = undefined;
    if (failure === undefined) this.fail('test was expected to fail but passed', 'expectedFailure');
    const expected = expectedError(expectFailure);
    if (failure === undefined || expected === undefined) return;
    try {
      assert.throws(() => {
        throw failure.cause;
      }, expected);
    } catch (mismatch) {
      this.fail(mismatch, 'testCodeFailure');
    }
  }

  #startBeforeHooks(): Promise<unknown> | undefined {
    const hooks = this.#hooks.before.splice(0);
    if (hooks.length === 0) return undefined;
    const start = async (): Promise<void> => {
      await this.#runHooks('before', hooks);
      if (!this.#declared.isSuite) this.#hookFailure = this.failure;
    };
    this.#preparation = this.#preparation?.then(start) ?? start();
    return this.#preparation;
  }

  /** Stops at the first hook that fails. */
  async #runHooks(kind: HookKind, hooks: Hook[]): Promise<void> {
    const earlier = this.failure;
    for (const { body, timeout } of hooks) {
      const timer = this.#startTimer(timeout);
      await this.#attempt(body, kind);
      clearTimeout(timer);
      if (this.failure !== earlier) return;
    }
  }

  #inheritedHooks(kind: 'beforeEach' | 'afterEach'): Hook[] {
    const outer = this.#parent === undefined ? [] : this.#parent.#inheritedHooks(kind);
    return kind === 'beforeEach' ? [...outer, ...this.#hooks[kind]] : [...this.#hooks[kind], ...outer];
  }

  get #type(): string {
    return this.#declared.isSuite ? 'suite' : 'test';
  }

  #result(extra?: object): object {
    const { name, failure, skip, todo } = this;
    const { expectFailure } = this.#declared;
    const details = { duration_ms: this.#duration, type: this.#type, ...(failure && { error: failure }), ...extra };
    const directive = skip ? { skip } : todo ? { todo } : expectFailure ? { expectFailure } : undefined;
    const position = { nesting: this.#nesting, testNumber: this.#number, testId: this.#id };
    return { name, ...position, details: Object.setPrototypeOf(details, null), ...this.place, ...directive };
  }

  #announce(): void {
    if (this.#isAnnounced || this.#parent === undefined) return;
    this.#isAnnounced = true;
    this.#parent.#announce();
    this.#run.emit('test:start', { nesting: this.#nesting, name: this.name, testId: this.#id, ...this.place });
  }

  /** Reports the subtests that have ended, up to the first that has not. */
  #reportSubtests(): void {
    for (; this.#count.reported < this.#subtests.length; this.#count.reported++) {
      const test = this.#subtests[this.#count.reported];
      if (test.state === 'filtered') continue;
      test.#reportSubtests();
      if (test.state !== 'ended') return;
      test.#report();
    }
  }

  #report(): void {
    const { emit } = this.#run;
    const nesting = this.#nesting;
    const count = this.#count.numbered;
    this.#announce();
    if (count > 0) emit('test:plan', { nesting: nesting + 1, count, ...this.place });
    emit(this.failure === undefined ? 'test:pass' : 'test:fail', this.#result());
    for (const message of this.diagnostics) emit('test:diagnostic', { nesting, message, level: 'info', ...this.place });
  }
}
