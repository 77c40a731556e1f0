// Counts the results of a run of tests, and reports the totals.

import { type Emit, type EventData, isCancellation } from './events.ts';

export const noCounts = () => ({
  tests: 0,
  failed: 0,
  passed: 0,
  cancelled: 0,
  skipped: 0,
  todo: 0,
  topLevel: 0,
  suites: 0,
});

type Counts = ReturnType<typeof noCounts>;

export function countResult(counts: Counts, { nesting, details: { type, error }, skip, todo }: EventData): void {
  const verdict = error === undefined ? 'passed' : isCancellation(error) ? 'cancelled' : 'failed';
  if (nesting === 0) counts.topLevel++;
  counts[type === 'suite' ? 'suites' : 'tests']++;
  if (type !== 'suite') counts[skip ? 'skipped' : todo ? 'todo' : verdict]++;
}

export function summarize(emit: Emit, counts: Counts, duration: number, success: boolean, notes: string[] = []): void {
  const { tests, suites, passed, failed, cancelled, skipped, todo, topLevel } = counts;
  const duration_ms = Number(duration.toFixed(6));
  const totals = { tests, suites, pass: passed, fail: failed, cancelled, skipped, todo, duration_ms };
  emit('test:plan', { nesting: 0, count: topLevel });
  for (const message of [...notes, ...Object.entries(totals).map((total) => total.join(' '))]) {
    emit('test:diagnostic', { nesting: 0, message, level: 'info' });
  }
  emit('test:summary', { success, counts: Object.assign(Object.create(null), counts), duration_ms, file: undefined });
}
