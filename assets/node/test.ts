import { nextTick } from './internal/loop.ts';
import { Readable } from './internal/stream/readable.ts';
import { type Body, type HookKind, register } from './internal/test/context.ts';
import { Harness } from './internal/test/harness.ts';
import { MockTracker } from './internal/test/mock.ts';
import type { Declaration } from './internal/test/options.ts';
import { SpecReport } from './internal/test/reporters/spec.ts';
import { currentTest, type Test } from './internal/test/runner.ts';
import { settings } from './internal/test/settings.ts';
import { snapshotSettings } from './internal/test/snapshots.ts';
import { unsupported } from './internal/unsupported.ts';
import { pathToFileURL } from './internal/url/file-url.ts';
import { validateObject } from './internal/validators.ts';
import process from './process.ts';

/** The run that top-level tests join. */
let harness: Harness | undefined;

/** Starts the run of a script that declares tests itself. It prints the report, and lasts until the script ends. */
function startOwnRun(): Harness {
  const report = new SpecReport();
  let waiting = '';
  const print = (): void => {
    process.stdout.write(waiting);
    waiting = '';
  };
  const own = new Harness((event) => {
    settings.forward?.(event);
    const text = settings.forward === undefined ? report.format(event) : '';
    // As in Node, the report trails what the tests themselves print.
    if (waiting === '' && text !== '') nextTick(print);
    waiting += text;
    if (!own.success) process.exitCode = 1;
  });
  process.once('beforeExit', () => own.finish());
  return own;
}

function currentParent(): Test {
  harness ??= startOwnRun();
  return currentTest() ?? harness.root;
}

interface RunOptions {
  files?: string[];
  isolation?: string;
}

/** Runs the tests of some files, and returns the stream of their events. */
function run(options: RunOptions = {}): Readable {
  validateObject(options, 'options');
  const { files, isolation, ...others } = options;
  if (isolation !== 'none' || files === undefined) unsupported("test.run without files and isolation: 'none'");
  for (const [name, value] of Object.entries(others)) if (value) unsupported(`the option ${name} of test.run`);
  const events = new Readable({ objectMode: true, read() {} });
  const started = new Harness((event) => {
    events.emit(event.type, event.data);
    events.push(event);
  });
  harness = started;
  (async () => {
    for (const file of files) {
      await import(pathToFileURL(file).href).catch((error) => {
        started.root.declare([file, () => Promise.reject(error)], run);
      });
    }
    await started.finish();
    events.push(null);
  })();
  return events;
}

function declarer(preset: Partial<Declaration>): (...args: unknown[]) => Promise<void> {
  return function declare(...args) {
    return currentParent().declare(args, declare, preset);
  };
}

function withVariants(isSuite: boolean) {
  return Object.assign(declarer({ isSuite }), {
    expectFailure: declarer({ isSuite, expectFailure: true }),
    skip: declarer({ isSuite, skip: true }),
    todo: declarer({ isSuite, todo: true }),
    only: declarer({ isSuite, only: true }),
  });
}

const hook =
  (kind: HookKind) =>
  (body: Body, options?: object): void =>
    currentParent().addHook(kind, body, options);
const test = withVariants(false);
const suite = withVariants(true);

export default Object.assign(test, {
  after: hook('after'),
  afterEach: hook('afterEach'),
  before: hook('before'),
  beforeEach: hook('beforeEach'),
  describe: suite,
  it: test,
  run,
  suite,
  test,
  mock: new MockTracker(),
  snapshot: snapshotSettings,
  assert: { register },
});
