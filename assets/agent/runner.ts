// Runs scripts and shell commands, one at a time, and keeps the next Node started.

import { constants } from 'node:os';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Stream } from './channel.ts';
import { attempt } from './disk.ts';
import { childEnvironment } from './environment.ts';
import type { Mirror } from './files/mirror.ts';
import { Kernel } from './kernel.ts';
import { listeners } from './listeners.ts';
import { Output } from './output.ts';
import { guestSessions, killAllBut } from './processes.ts';
import { type Exceeded, type Hello, installsVariable, paths, type Report, type Run } from './protocol.ts';
import { encode, encodeMessage, kinds, readRecord } from './records.ts';
import { type Ending, type Guest, isAlive, startNode, startShell } from './spawn.ts';
import { memoryKills, refusedForks, type Usage } from './usage.ts';

const checkEveryMs = 20;
/** A server that throws as soon as it listens has not started. */
const settleMs = 60;

function discard({ stdout, stderr, control }: Guest): void {
  for (const stream of [stdout, stderr, control]) stream?.destroy();
}

export class Runner {
  readonly #memory: number;
  readonly #usage: Usage;
  readonly #mirror: Mirror;
  /** The scripts that were left listening, by port. */
  readonly #servers = new Map<number, Guest>();
  readonly #kernel = new Kernel();
  #spare: Guest | undefined;
  #runs = 0;
  #canceled = 0;
  /** The sessions that were there before the current run. It is undefined between runs. */
  #earlier: Set<number> | undefined;
  #killing: Promise<void> = Promise.resolve();
  #forksRefused = refusedForks();

  constructor(hello: Hello, usage: Usage, mirror: Mirror) {
    this.#memory = hello.limits.memory;
    this.#usage = usage;
    this.#mirror = mirror;
    this.#prepare();
    setInterval(() => this.#earlier ?? this.#endForkBomb(), 1000);
  }

  async run(run: Run, stream: Stream): Promise<Report> {
    this.#endForkBomb();
    if (run.port !== undefined) await this.#endServer(run.port);
    await this.#killing;
    if (run.shell !== undefined && !run.installs) {
      const { failure } = await this.#mirror.provide({ to: 'run', command: run.shell });
      if (failure) stream.write(encode(kinds.stderr, `jsandbox: ${failure.message}\n`));
    }
    if (this.#canceled === run.id) return { exitCode: 1 };
    const taken = run.port === undefined ? [] : listeners(run.port).map(({ inode }) => inode);
    const earlier = this.#runs++ > 0 || !run.script ? guestSessions() : new Set<number>();
    const check = this.#usage.watch(run.script !== undefined);
    const kills = memoryKills();

    earlier.delete(this.#spare?.child.pid ?? 0);
    const isCell = run.script?.setup.cell !== undefined;
    if (isCell) earlier.delete(this.#kernel.pid);
    this.#earlier = earlier;
    const resumed = isCell ? this.#kernel.resume(run, stream) : undefined;
    const guest = resumed?.guest ?? (await this.#start(run));
    if (this.#canceled === run.id) void this.#kill();
    const output = resumed?.output ?? new Output(guest, stream, run.port !== undefined);
    if (guest.child.stdin) stream.pipe(guest.child.stdin);
    let exceeded: Exceeded | undefined;
    const enforce = (): void => {
      if (exceeded) return;
      exceeded = check();
      if (exceeded) void this.#kill();
    };
    const watch = setInterval(enforce, checkEveryMs);
    try {
      if (run.port !== undefined && (await this.#listens(guest, run.port, taken))) {
        this.#servers.set(run.port, guest);
        output.detach(false);
        return { exitCode: 0, listening: true };
      }
      const cell = isCell ? { fresh: !resumed, kept: false, leavesWork: false } : undefined;
      const cellEnd = cell && (await Promise.race([output.cellEnd(), guest.ended.then(() => undefined)]));
      if (cellEnd) enforce();
      if (cell && cellEnd && !exceeded && this.#canceled !== run.id) {
        output.detach(false);
        this.#kernel.keep(guest, output);
        return { exitCode: cellEnd.exitCode, cell: { ...cell, kept: true, leavesWork: cellEnd.leavesWork } };
      }
      const ending = await guest.ended;
      const outOfMemory = kills === undefined ? ending.signal === 'SIGKILL' : memoryKills() !== kills;
      enforce();
      if (outOfMemory && ending.code !== 0) {
        exceeded ??= 'memory';
        void this.#kill();
      }
      await this.#killing;
      await output.drain();
      if (output.detach(ending.signal !== null)) exceeded ??= 'memory';
      return { ...describe(ending, exceeded), cell };
    } finally {
      clearInterval(watch);
      this.#earlier = undefined;
      if (exceeded) this.#forksRefused = refusedForks();
      // After a first run the container is more likely to be removed than to be used again.
      setTimeout(() => this.#prepare(), this.#runs > 1 ? 0 : 100);
    }
  }

  /** Whether no process of an earlier run is left. */
  isAlone(): boolean {
    return this.#runs === 0 || [...guestSessions()].every((session) => session === this.#spare?.child.pid);
  }

  /** Kills a run's processes, also if it has yet to start, and resolves once they are dead. */
  cancel(id: number): Promise<void> {
    this.#canceled = id;
    this.#mirror.interrupt();
    return this.#kill();
  }

  #kill(): Promise<void> {
    const spared = this.#earlier;
    return spared ? this.#killAllBut(spared) : this.#killing;
  }

  #killAllBut(spared: Set<number>): Promise<void> {
    this.#killing = this.#killing.then(() => killAllBut(spared));
    return this.#killing;
  }

  async #start(run: Run): Promise<Guest> {
    if (run.script === undefined) {
      const env = run.installs ? { ...run.env, [installsVariable]: '1' } : run.env;
      return startShell(run.shell ?? '', childEnvironment(env, run.id), run.stdin);
    }
    const spare = run.stdin || run.script.path !== paths.script ? undefined : this.#spare;
    if (spare?.control) {
      this.#spare = undefined;
      spare.control.write(encodeMessage(run));
      // A guest may have killed it, too recently for that to show.
      if (await readRecord(spare.control)) return spare;
      discard(spare);
    }
    const guest = startNode(this.#memory, run.script.path, run.stdin);
    guest.control?.write(encodeMessage(run));
    return guest;
  }

  #prepare(): void {
    if (this.#earlier || this.#kernel.pid || (this.#spare && isAlive(this.#spare))) return;
    if (this.#spare) discard(this.#spare);
    this.#spare = attempt(() => startNode(this.#memory, paths.script, false));
  }

  /** Ends background processes that have used up the process limit, since nothing could run beside them. */
  #endForkBomb(): void {
    const refused = refusedForks();
    if (refused === this.#forksRefused) return;
    void this.#killAllBut(new Set([...this.#servers.values()].map(({ child }) => child.pid ?? 0))).then(() => {
      this.#forksRefused = refusedForks();
    });
    this.#forksRefused = refused;
  }

  /** A new script for a port takes the place of the last. */
  async #endServer(port: number): Promise<void> {
    const server = this.#servers.get(port);
    if (server === undefined) return;
    this.#servers.delete(port);
    const others = guestSessions();
    others.delete(server.child.pid ?? 0);
    await killAllBut(others);
    await server.ended;
  }

  async #listens(guest: Guest, port: number, taken: string[]): Promise<boolean> {
    const pause = (ms: number): Promise<unknown> => Promise.race([sleep(ms), guest.ended]);
    while (isAlive(guest)) {
      const isListening = listeners(port).some(({ inode }) => !taken.includes(inode));
      await pause(isListening ? settleMs : checkEveryMs);
      if (isListening) return isAlive(guest);
    }
    return false;
  }
}

function describe({ code, signal, error }: Ending, exceeded: Exceeded | undefined): Report {
  if (error?.code === 'EAGAIN') return { exitCode: 1, exceeded: 'processes' };
  if (error) return { exitCode: 127, failure: { message: error.message, code: error.code } };
  return { exitCode: code ?? 128 + (signal ? constants.signals[signal] : 0), exceeded };
}
