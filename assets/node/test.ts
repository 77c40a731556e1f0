import { MockTracker } from './internal/test/mock.ts';
import { Reporter } from './internal/test/reporter.ts';
import { type Body, type HookKind, Test, type TestOptions } from './internal/test/runner.ts';
import { unsupported, unsupportedFunction, unsupportedObject } from './internal/unsupported.ts';
import process from './process.ts';
import { setImmediate } from './timers.ts';

let root: Test | undefined;
/** The suite whose body is running. */
let collecting: Test | undefined;
/** How many suites have a body that has yet to settle. */
let asyncSuites = 0;

function startRun(): Test {
  const reporter = new Reporter();
  const top = new Test(reporter);
  // The run is over when nothing is left to do. A test that is still waiting then will wait for ever.
  const finish = async (): Promise<void> => {
    if (top.interrupt('Promise resolution is still pending but the event loop has already resolved', true)) {
      process.once('beforeExit', finish);
      setImmediate(() => {}); // One more turn, so that beforeExit comes again.
      return;
    }
    await top.runHooks('after');
    reporter.summarize();
  };
  process.once('beforeExit', finish);
  process.on('uncaughtException', (error: unknown) => {
    if (!top.interrupt(error, false)) throw error;
  });
  return top;
}

function currentParent(): Test {
  root ??= startRun();
  if (collecting !== undefined) return collecting;
  // Which suite this belongs to could be told only from the asynchronous context.
  if (asyncSuites > 0) unsupported('declaring tests after an await in a suite of node:test');
  let parent = root;
  // A test that is declared inside a running one is its subtest.
  for (let test = root.running; test !== undefined; test = test.running) if (test.inBody) parent = test;
  return parent;
}

function declaration(isSuite: boolean, preset?: TestOptions): (...args: unknown[]) => Promise<void> {
  return function declare(...args) {
    const parent = currentParent();
    const [test, done] = parent.add(args, declare, isSuite, preset);
    if (isSuite) {
      const outer = collecting;
      collecting = test;
      const pending = test.collect();
      collecting = outer;
      if (pending !== undefined) {
        asyncSuites++;
        pending.then(() => asyncSuites--);
      }
    }
    return parent.outcome.isSuite ? Promise.resolve() : done;
  };
}

function withVariants(isSuite: boolean) {
  return Object.assign(declaration(isSuite), {
    expectFailure: declaration(isSuite, { expectFailure: true }),
    skip: declaration(isSuite, { skip: true }),
    todo: declaration(isSuite, { todo: true }),
    only: unsupportedFunction('test.only'),
  });
}

const hook =
  (kind: HookKind) =>
  (body: Body): void =>
    currentParent().addHook(kind, body);
const test = withVariants(false);
const suite = withVariants(true);

export default Object.assign(test, {
  after: hook('after'),
  afterEach: hook('afterEach'),
  before: hook('before'),
  beforeEach: hook('beforeEach'),
  describe: suite,
  it: test,
  run: unsupportedFunction('test.run'),
  suite,
  test,
  mock: new MockTracker(),
  snapshot: unsupportedObject('test.snapshot'),
  assert: unsupportedObject('test.assert'),
});
