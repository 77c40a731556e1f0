// The ChildProcess class, and spawn.

import type { Readable, Writable } from '../../stream.ts';
import { clearTimeout, setImmediate, setTimeout } from '../../timers.ts';
import { AbortError, plainCodedError } from '../errors.ts';
import { EventEmitter } from '../events/emitter.ts';
import type { Pending } from '../host.ts';
import { nextTick } from '../loop.ts';
import { type Ending, type Started, startChild, waitForChild } from '../process/children.ts';
import { sendSignal, signalName, signalNumber } from '../process/signals.ts';
import { onAbort } from '../web/abort.ts';
import { Channel } from './ipc.ts';
import { type Invocation, invocationOf, spawnError, stdioOf } from './options.ts';
import { type Incoming, incoming, outgoing } from './pipes.ts';
import { unwire, type Wiring, wire } from './stdio.ts';

/** Tells a child that it has an IPC channel, and how messages are written on it. */
export const channelVariable = 'NODE_CHANNEL_SERIALIZATION_MODE';

export const lackError = ({ code = '', message = '' }: Ending): Error => plainCodedError(Error, code, message);

let launch: (child: ChildProcess, invocation: Invocation) => void;

export class ChildProcess extends EventEmitter {
  connected = false;
  signalCode: string | null = null;
  exitCode: number | null = null;
  killed = false;
  spawnfile: string | null = null;
  spawnargs: string[] = [];
  pid: number | undefined;
  stdin: Writable | null = null;
  stdout: Readable | null = null;
  stderr: Readable | null = null;
  stdio: (Readable | Writable | null)[] = [];

  /** It is undefined unless the child is running. */
  #running: Pending<Ending> | undefined;
  #channel: Channel | undefined;
  readonly #outputs: Incoming[] = [];
  /** Counts what has to end before the event close: the process, and each stream of its output. */
  #unfinished = 1;

  static {
    launch = (child, invocation) => child.#start(invocation);
  }

  #start(invocation: Invocation): void {
    const { args, cwd, env, options } = invocation;
    const { serialization = 'json' } = options;
    const choices = stdioOf(options.stdio ?? 'pipe');
    const wiring = wire(choices);
    const { stdio, channel, ipc } = wiring;
    if (ipc !== undefined) env[channelVariable] = serialization;
    let started: Started | string;
    try {
      started = startChild({ args, cwd, env, stdio, channel });
    } catch (error) {
      unwire(wiring);
      throw error;
    }
    this.spawnfile = invocation.file;
    this.spawnargs = args;
    this.#openStreams(wiring);
    this.stdio = choices.map((_, fd) => [this.stdin, this.stdout, this.stderr][fd] ?? null);
    if (ipc !== undefined) this.#channel = new Channel(this, ipc, serialization);
    if (typeof started === 'string') {
      const error = spawnError(started, 'spawn', invocation);
      nextTick(() => this.#finish(error.errno as number, null, error));
      return;
    }
    this.pid = started.pid;
    this.#running = waitForChild(started.handle);
    this.#running.then((ending) => nextTick(() => this.#onEnd(ending)));
    nextTick(() => this.emit('spawn'));
  }

  #openStreams({ pipes, taken }: Wiring): void {
    const [stdout, stderr] = [pipes[1], pipes[2]].map((link) => {
      if (link === undefined) return null;
      const output = incoming(link);
      this.#outputs.push(output);
      this.#unfinished++;
      return output.stream.once('close', () => this.#closeOnePart());
    });
    Object.assign(this, { stdin: pipes[0] === undefined ? null : outgoing(pipes[0]), stdout, stderr });
    // For the parent, a stream that it has passed on has ended.
    for (const stream of taken) (stream as Readable).destroy();
  }

  /** Under Node, what a child has sent arrives well before the news of its end. */
  #onEnd(ending: Ending): void {
    for (const { pull } of this.#outputs) pull();
    const settle = (): void => {
      if (this.#channel?.isOpen) setImmediate(settle);
      else if (ending.code !== undefined) this.#finish(1, null, lackError(ending));
      else if (ending.signal !== 0) this.#finish(null, signalName(ending.signal) ?? null);
      else this.#finish(ending.status, null);
    };
    setImmediate(settle);
  }

  #finish(exitCode: number | null, signalCode: string | null, error?: Error): void {
    this.#running = undefined;
    this.exitCode = exitCode;
    this.signalCode = signalCode;
    this.stdin?.destroy();
    nextTick(() => {
      // Output that nobody reads is dropped, so that its stream can close.
      for (const { stream } of this.#outputs) if (stream.listenerCount('readable') === 0) stream.resume();
      this.#closeOnePart();
    });
    if (error === undefined) this.emit('exit', exitCode, signalCode);
    else this.emit('error', error);
  }

  #closeOnePart(): void {
    // The event close has a turn of its own, so that code which has awaited exit can still await it.
    if (--this.#unfinished === 0) setImmediate(() => this.emit('close', this.exitCode, this.signalCode));
  }

  kill(signal: string | number = 'SIGTERM'): boolean {
    const number = signalNumber(signal);
    if (this.#running === undefined) return false;
    sendSignal(this.pid as number, number);
    this.killed = true;
    return true;
  }

  ref(): void {
    this.#running?.setRef(true);
  }

  unref(): void {
    this.#running?.setRef(false);
  }

  [Symbol.dispose](): void {
    if (!this.killed) this.kill();
  }
}

export function spawn(file: unknown, args?: unknown, options?: unknown): ChildProcess {
  const invocation = invocationOf(file, args, options);
  const { timeout, signal, killSignal } = invocation.options;
  const child = new ChildProcess();
  launch(child, invocation);
  if (timeout && child.pid !== undefined) {
    const timer = setTimeout(() => child.kill(killSignal), timeout);
    child.once('exit', () => clearTimeout(timer)).once('close', () => clearTimeout(timer));
  }
  if (signal !== undefined) {
    const abort = (): void => {
      if (child.kill(killSignal)) child.emit('error', new AbortError(undefined, { cause: signal.reason }));
    };
    if (signal.aborted) nextTick(abort);
    else child.once('exit', onAbort(signal, abort));
  }
  return child;
}
