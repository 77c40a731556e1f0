// Finding, freezing and killing the processes of guests, wherever they have moved.

import * as fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { attempt } from './disk.ts';

/** A thread in the middle of a long system call stops only after that. */
const freezePatienceMs = 2000;

interface Process {
  pid: number;
  parent: number;
  session: number;
}

/** The fields of a stat file that follow the name, which may itself hold spaces. */
function statFields(path: string): string[] | undefined {
  const stat = attempt(() => fs.readFileSync(path, 'latin1'));
  return stat ? stat.slice(stat.lastIndexOf(')') + 2).split(' ') : undefined;
}

/** Lists the living processes of guests: all but the container's init and the agent. */
function guestProcesses(): Map<number, Process> {
  const found = new Map<number, Process>();
  for (const name of fs.readdirSync('/proc')) {
    const pid = Number(name);
    const fields = pid > 1 && pid !== process.pid && statFields(`/proc/${pid}/stat`);
    if (!fields) continue;
    const [state, parent, , session] = fields;
    // A process whose first thread has ended can have others that are still writing.
    const isDead = (state === 'Z' || state === 'X') && Number(fields[17]) <= 1;
    if (!isDead) found.set(pid, { pid, parent: Number(parent), session: Number(session) });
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

function signal(pid: number, name: NodeJS.Signals): void {
  attempt(() => process.kill(pid, name));
}

function listed(folder: string): string[] {
  return attempt(() => fs.readdirSync(folder)) ?? [];
}

let stoppers = 0;

/** Stopping all at once is the one thing that no forking can outrun. */
async function whileStopped<Result>(work: () => Promise<Result>): Promise<Result> {
  stoppers++;
  signal(-1, 'SIGSTOP');
  try {
    return await work();
  } finally {
    if (--stoppers === 0) signal(-1, 'SIGCONT');
  }
}

/** A stopped thread is in state T. One that waits for a stopped child to start a program is in state D. */
function isStill(pid: number): boolean {
  return listed(`/proc/${pid}/task`).every((id) =>
    /^[TtZXD]?$/.test(statFields(`/proc/${pid}/task/${id}/stat`)?.[0] ?? ''),
  );
}

/** Runs work while no guest can change a file. */
export function whileFrozen<Result>(work: () => Promise<Result>): Promise<Result> {
  return whileStopped(async () => {
    const deadline = performance.now() + freezePatienceMs;
    let running = [...guestProcesses().keys()].filter((pid) => !isStill(pid));
    for (; running.length > 0 && performance.now() < deadline; running = running.filter((pid) => !isStill(pid))) {
      await sleep(1);
    }
    return work();
  });
}

/** Kills every guest process outside the spared sessions. */
export function killAllBut(spared: Set<number>): Promise<void> {
  return whileStopped(async () => {
    for (let victims = outside(spared); victims.length > 0; victims = outside(spared)) {
      for (const pid of victims) signal(pid, 'SIGKILL');
      await sleep(2);
    }
  });
}

/** Whether a guest has this file open. */
export function isOpen({ dev, ino }: fs.Stats): boolean {
  return [...guestProcesses().keys()].some((pid) =>
    listed(`/proc/${pid}/fd`).some((fd) => {
      const stats = attempt(() => fs.statSync(`/proc/${pid}/fd/${fd}`));
      return stats?.ino === ino && stats.dev === dev;
    }),
  );
}
