// The "spec" report of node:test.

import process from '../../process.ts';
import { now } from '../clock.ts';
import { inspect } from '../inspect/inspect.ts';
import { nextTick } from '../loop.ts';

export interface Outcome {
  name: string;
  place: string;
  depth: number;
  isSuite: boolean;
  duration: number;
  skip: boolean | string;
  todo: boolean | string;
  /** An inherited failure is only that of a subtest, which has its own entry. */
  failure?: { error: unknown; inherited?: boolean; cancelled?: boolean };
  diagnostics: string[];
}

function resultLine({ name, duration, skip, todo, failure }: Outcome): string {
  const mark = skip ? '﹣' : failure === undefined ? '✔' : todo ? '⚠' : '✖';
  const reason = skip || todo;
  const note = reason ? ` # ${typeof reason === 'string' ? reason : skip ? 'SKIP' : 'TODO'}` : '';
  return `${mark} ${name} (${Number(duration.toFixed(6))}ms)${note}`;
}

export class Reporter {
  readonly #counts = { tests: 0, suites: 0, pass: 0, fail: 0, cancelled: 0, skipped: 0, todo: 0 };
  readonly #failures: Outcome[] = [];
  readonly #start = now();
  #waiting = '';

  /** Announces a test whose subtests follow. */
  open({ name, depth }: Outcome): void {
    this.#write(depth, `▶ ${name}`);
  }

  finish(outcome: Outcome): void {
    const { failure, depth } = outcome;
    this.#write(depth, resultLine(outcome));
    for (const message of outcome.diagnostics) this.#write(depth, `ℹ ${message}`);
    if (failure !== undefined && !failure.inherited) this.#failures.push(outcome);
    if (failure !== undefined && !outcome.todo) process.exitCode = 1;
    this.#counts[outcome.isSuite ? 'suites' : 'tests']++;
    if (outcome.isSuite) return;
    const verdict = failure === undefined ? 'pass' : failure.cancelled ? 'cancelled' : 'fail';
    this.#counts[outcome.skip ? 'skipped' : outcome.todo ? 'todo' : verdict]++;
  }

  summarize(): void {
    const totals = { ...this.#counts, duration_ms: Number((now() - this.#start).toFixed(6)) };
    for (const [name, count] of Object.entries(totals)) this.#write(0, `ℹ ${name} ${count}`);
    if (this.#failures.length > 0) this.#write(0, '\n✖ failing tests:');
    for (const outcome of this.#failures) {
      const error = inspect(outcome.failure?.error, { breakLength: Infinity }).replaceAll('\n', '\n  ');
      this.#write(0, `\ntest at ${outcome.place}\n${resultLine(outcome)}\n  ${error}`);
    }
  }

  /** As in Node, the report trails what the tests themselves print. */
  #write(depth: number, line: string): void {
    if (this.#waiting === '') {
      nextTick(() => {
        process.stdout.write(this.#waiting);
        this.#waiting = '';
      });
    }
    this.#waiting += `${'  '.repeat(depth)}${line}\n`;
  }
}
