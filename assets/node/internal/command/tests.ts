// node --test. As in Node, each file runs in a process of its own, which sends its events to the runner.

import { once } from '../events/waiting.ts';
import fs from '../../fs.ts';
import process from '../../process.ts';
import { Readable } from '../../stream.ts';
import { spawn } from '../child/child-process.ts';
import { now } from '../clock.ts';
import { isFolder, stat } from '../fs/system.ts';
import { resolve } from '../path/posix.ts';
import type { Link } from '../process/link.ts';
import { writeOutput } from '../stdio.ts';
import { type EventData, type TestEvent, testFailure } from '../test/events.ts';
import { junit } from '../test/reporters/junit.ts';
import { dot, SpecReport } from '../test/reporters/spec.ts';
import { tap } from '../test/reporters/tap.ts';
import { settings } from '../test/settings.ts';
import { countResult, noCounts, summarize } from '../test/totals.ts';
import { unsupported } from '../unsupported.ts';
import { serialize } from '../v8/serializers.ts';
import { type Packed, packThrown, unpackThrown } from '../workers/errors.ts';
import { type CommandLine, inheritedFlags } from './flags.ts';

/** Tells a child that its channel leads to the runner. */
export const testVariable = 'NODE_TEST_CHANNEL';

type Sent = { type: string; data: EventData; error?: Packed };

export function filterTests(flags: CommandLine['flags']): void {
  const patterns = (flag: string): RegExp[] =>
    (flags.get(flag) ?? []).map((text) => {
      const [, source = text, modifiers] = /^\/(.*)\/([a-z]*)$/.exec(text) ?? [];
      return new RegExp(source, modifiers);
    });
  settings.wanted = patterns('--test-name-pattern');
  settings.unwanted = patterns('--test-skip-pattern');
  settings.obeysOnly = flags.has('--test-only');
  settings.timeout = Number(flags.get('--test-timeout')?.at(-1)) || Infinity;
  settings.exitsWhenDone = flags.has('--test-force-exit');
}

export function reportToRunner(link: Link): void {
  settings.forward = ({ type, data }) => {
    const { error, ...details } = data.details ?? {};
    const { expectFailure } = data;
    const plain = { ...data, details, expectFailure: typeof expectFailure === 'object' || expectFailure };
    link.post(serialize({ type, data: plain, error: error && packThrown(error) }));
  };
}

const usualNames = ['*.test', '*-test', '*_test', 'test-*', 'test', 'test/**/*'];

function findFiles(patterns: string[]): string[] {
  const usual = usualNames.map((name) => `**/${name}.{js,cjs,mjs,ts,cts,mts}`);
  const exclude = (name: unknown): boolean => name === 'node_modules';
  const { globSync } = fs as unknown as { globSync(patterns: string[], options: object): string[] };
  const found = globSync(patterns.length > 0 ? patterns : usual, { exclude });
  const files = found.filter((file) => patterns.length > 0 || !isFolder(stat(file, true)));
  if (files.length === 0 && patterns.length > 0 && !patterns.some((pattern) => /[*?[{]/.test(pattern))) {
    writeOutput(2, `Could not find '${patterns.join(', ')}'\n`);
    process.exit(1);
  }
  return files.sort();
}

/** Joins the runs of several files into one. */
class Runner {
  readonly events = new Readable({ objectMode: true, read() {} });
  readonly #start = now();
  readonly #counts = noCounts();

  #emit(type: string, data: object): void {
    this.events.push({ type, data });
  }

  async runFile(name: string): Promise<void> {
    const env = { ...process.env, NODE_TEST_CONTEXT: 'child-v8', [testVariable]: '1' };
    const options = { env, stdio: ['ignore', 'pipe', 'pipe', 'ipc'], serialization: 'advanced' };
    const child = spawn(process.execPath, [...inheritedFlags(process.execArgv), name], options);
    const [started, before] = [now(), { ...this.#counts }];
    for (const stream of ['stdout', 'stderr'] as const) {
      child[stream]?.setEncoding('utf8').on('data', (message: string) => {
        this.#emit(`test:${stream}`, { message, nesting: 0 });
      });
    }
    child.on('message', (sent: Sent) => this.#forward(sent));
    const [exitCode, signal] = (await once(child, 'close')) as unknown[];
    const { topLevel, failed, cancelled } = this.#counts;
    const isExplained = exitCode === 0 || failed + cancelled > before.failed + before.cancelled;
    if (exitCode !== 0) process.exitCode = 1;
    if (topLevel > before.topLevel && isExplained) return;
    // A file that has no tests, or that fails outside them, counts as a test itself.
    const failure = Object.assign(testFailure('test failed', 'testCodeFailure'), { exitCode, signal });
    const error = exitCode === 0 ? undefined : failure;
    const data = { name, nesting: 0, file: resolve(name), line: 1, column: 1 } as Sent['data'];
    const details = { duration_ms: Number((now() - started).toFixed(6)), type: 'test' as const, error };
    this.#forward({ type: 'test:start', data });
    this.#forward({ type: error === undefined ? 'test:pass' : 'test:fail', data: { ...data, details } });
  }

  #forward({ type, data, error }: Sent): void {
    const counts = this.#counts;
    if (error !== undefined) Object.assign(data.details, { error: unpackThrown(error) });
    if (type === 'test:pass' || type === 'test:fail') {
      if (data.nesting === 0) data.testNumber = counts.topLevel + 1;
      countResult(counts, data);
    }
    this.#emit(type, data);
  }

  finish(): void {
    summarize((type, data) => this.#emit(type, data), this.#counts, now() - this.#start, !process.exitCode);
    this.events.push(null);
  }
}

type Reporter = (events: AsyncIterable<TestEvent>) => AsyncIterable<string>;

async function* spec(events: AsyncIterable<TestEvent>): AsyncGenerator<string> {
  const report = new SpecReport();
  for await (const event of events) yield report.format(event);
}

const reporters: Record<string, Reporter | undefined> = { spec, tap, dot, junit };

export async function runTests({ flags, rest }: CommandLine): Promise<void> {
  const [name = 'spec', ...others] = flags.get('--test-reporter') ?? [];
  const reporter = reporters[name] ?? unsupported(`the test reporter ${name}`);
  if (others.length > 0 || (flags.get('--test-reporter-destination') ?? []).some((to) => to !== 'stdout')) {
    unsupported('a test report that does not go to standard output');
  }
  const runner = new Runner();
  const files = findFiles(rest);
  const running = async (): Promise<void> => {
    for (const file of files) await runner.runFile(file);
    runner.finish();
  };
  const printing = async (): Promise<void> => {
    for await (const text of reporter(runner.events as AsyncIterable<TestEvent>)) process.stdout.write(text);
  };
  await Promise.all([running(), printing()]);
}
