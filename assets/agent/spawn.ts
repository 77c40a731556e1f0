// Starts a guest's process, and hands over what it prints.

import { type ChildProcess, spawn, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { Socket } from 'node:net';
import { setPriority } from 'node:os';
import type { Duplex, Readable } from 'node:stream';
import { attempt } from './disk.ts';
import { awaitsJobVariable, type Environment, jobDescriptor, paths } from './protocol.ts';

export interface Ending {
  code: number | null;
  signal: NodeJS.Signals | null;
  /** Why the process never started. */
  error?: NodeJS.ErrnoException;
}

export interface Guest {
  child: ChildProcess;
  stdout: Readable | undefined;
  stderr: Readable | undefined;
  /** The preload's line to the agent. A shell has none. */
  control: Duplex | undefined;
  ended: Promise<Ending>;
}

export function isAlive({ child }: Guest): boolean {
  return child.pid !== undefined && child.exitCode === null && child.signalCode === null;
}

const fifos: string[] = [];
let fifosMade = 0;

/**
 * Returns a real pipe, if the image can make one. What Node calls a pipe is a socket, on which
 * `echo > /dev/stderr` and the like fail.
 */
function openPipe(): { reader: Socket; writer: number } | undefined {
  if (fifos.length === 0) {
    const names = Array.from({ length: 32 }, () => `${paths.private}/pipe-${fifosMade++}`);
    if (spawnSync('mkfifo', names, { stdio: 'ignore' }).status === 0) fifos.push(...names);
  }
  const name = fifos.pop();
  if (name === undefined) return undefined;
  return attempt(() => {
    const fd = fs.openSync(name, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
    const writer = fs.openSync(name, fs.constants.O_WRONLY);
    fs.unlinkSync(name);
    return { reader: new Socket({ fd, readable: true, writable: false }), writer };
  });
}

function start(program: string, args: string[], env: Environment, stdin: boolean, control: boolean): Guest {
  const [out, err] = [openPipe(), openPipe()];
  const child = spawn(program, args, {
    // Node caches the package.json of the folder that it starts in, and the job brings another.
    cwd: control ? paths.private : paths.workspace,
    env,
    detached: true,
    stdio: [stdin ? 'pipe' : 'ignore', out?.writer ?? 'pipe', err?.writer ?? 'pipe', control ? 'pipe' : 'ignore'],
  });
  for (const pipe of [out, err]) if (pipe) fs.closeSync(pipe.writer);
  const { pid } = child;
  if (pid !== undefined) {
    // The agent must outlive the guest when memory runs out, and get a turn when processors do.
    attempt(() => fs.writeFileSync(`/proc/${pid}/oom_score_adj`, '1000'));
    attempt(() => setPriority(pid, 10));
  }
  const guest: Guest = {
    child,
    stdout: out?.reader ?? child.stdout ?? undefined,
    stderr: err?.reader ?? child.stderr ?? undefined,
    control: (child.stdio?.[jobDescriptor] as Duplex | null) ?? undefined,
    ended: new Promise((resolve) => {
      child.once('exit', (code, signal) => resolve({ code, signal }));
      child.on('error', (error) => resolve({ code: null, signal: null, error }));
    }),
  };
  for (const stream of [child.stdin, guest.stdout, guest.stderr, guest.control]) stream?.on('error', () => {});
  return guest;
}

/** Starts a Node that gets as far as the preload, and waits there for its job. */
export function startNode(memory: number, script: string, stdin: boolean): Guest {
  const heap = `--max-old-space-size=${Math.max(16, Math.floor(memory / 2 ** 20))}`;
  const locale = 'en_US.UTF-8';
  const env = { ...process.env, HOME: paths.home, TZ: 'UTC', LC_ALL: locale, [awaitsJobVariable]: '1' };
  return start(process.execPath, [heap, '--require', paths.preload, script], env, stdin, true);
}

/** An argument may be no longer than this, on Linux. */
const longestArgument = 128_000;

export function startShell(text: string, env: Environment, stdin: boolean): Guest {
  if (Buffer.byteLength(text) < longestArgument) return start('/bin/sh', ['-c', '--', text], env, stdin, false);
  const file = `${paths.private}/command.sh`;
  fs.rmSync(file, { force: true });
  fs.writeFileSync(file, text);
  return start('/bin/sh', [file], env, stdin, false);
}
