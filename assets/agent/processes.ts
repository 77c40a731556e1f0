// Finding and killing the processes of a run, wherever they have moved.

import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from './files.ts';

/** Bounds the search for open files, which must not delay the end of a fork bomb. */
const processesSearched = 16;

interface Process {
  pid: number;
  parent: number;
  session: number;
}

/** Lists the living processes of guests: all but the container's init and the agent. */
function guestProcesses(): Map<number, Process> {
  const found = new Map<number, Process>();
  for (const name of fs.readdirSync('/proc')) {
    const pid = Number(name);
    const stat = pid > 1 && pid !== process.pid && attempt(() => fs.readFileSync(`/proc/${pid}/stat`, 'latin1'));
    if (!stat) continue;
    const [state, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    if (state !== 'Z' && state !== 'X') found.set(pid, { pid, parent: Number(parent), session: Number(session) });
  }
  return found;
}

export function guestSessions(): Set<number> {
  return new Set([...guestProcesses().values()].map(({ session }) => session));
}

/** Lists the processes that neither belong to one of these sessions nor descend from one. */
function outside(spared: Set<number>): number[] {
  const all = guestProcesses();
  const isSpared = (each: Process | undefined, depth = 0): boolean =>
    each !== undefined && depth < 64 && (spared.has(each.session) || isSpared(all.get(each.parent), depth + 1));
  return [...all.values()].filter((each) => !isSpared(each)).map(({ pid }) => pid);
}

export function signal(pid: number, name: NodeJS.Signals): void {
  attempt(() => process.kill(pid, name));
}

function filesBeingWritten(pid: number): string[] {
  return (attempt(() => fs.readdirSync(`/proc/${pid}/fd`)) ?? []).flatMap((fd) => {
    const link = `/proc/${pid}/fd/${fd}`;
    // The link's own mode tells how its file was opened.
    return attempt(() => (fs.lstatSync(link).mode & 0o200 ? fs.readlinkSync(link) : undefined)) ?? [];
  });
}

/** Kills every guest process outside the spared sessions, and returns the files that they were writing. */
export async function killAllBut(spared: Set<number>): Promise<string[]> {
  // Stopping all at once is the one thing that no forking can outrun.
  signal(-1, 'SIGSTOP');
  let victims = outside(spared);
  const open = victims.slice(0, processesSearched).flatMap(filesBeingWritten);
  for (; victims.length > 0; victims = outside(spared)) {
    for (const pid of victims) signal(pid, 'SIGKILL');
    await sleep(2);
  }
  signal(-1, 'SIGCONT');
  return open;
}
