// What the agent has said that it need not be told again for a while. A question costs far more than the
// system call that follows it, so loops over a folder or over appends would otherwise be slow.

import type { Need, Provision } from '../protocol.ts';

const known = new Map<string, { mode: number | undefined; until: number }>();
let appended: { path: string; mode: number | undefined; until: number } | undefined;
/** After these, each name still leads to the same file. */
const harmless = new Set<Need['to']>(['look', 'read', 'import', 'edit', 'append', 'overwrite']);
// A script may replace the clock, as test libraries do.
const clock = process.hrtime.bigint;
const now = (): number => Number(clock()) / 1e6;

export function recall(to: Need['to'], path: string): Provision | undefined {
  const entry = to === 'append' ? (appended?.path === path ? appended : undefined) : known.get(path);
  if (!entry || now() >= entry.until) return undefined;
  return to === 'look' || to === 'append' || (to === 'read' && entry.mode === undefined)
    ? { mode: entry.mode }
    : undefined;
}

export function remember(to: Need['to'], path: string, provision: Provision): Provision {
  const { next, validMs, mode } = provision;
  if (!harmless.has(to)) forget();
  if (validMs === undefined) return provision;
  const until = now() + validMs;
  if (!next) {
    appended = { path, mode, until };
    return provision;
  }
  const folder = path.slice(0, path.lastIndexOf('/') + 1);
  known.clear();
  for (const [name, mode] of next) known.set(folder + name, { mode: mode ?? undefined, until });
  return provision;
}

export function forget(): void {
  known.clear();
  appended = undefined;
}
