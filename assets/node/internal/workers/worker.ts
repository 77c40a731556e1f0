// The Worker class. A worker is another embedded instance: it shares its parent's files and limits, but no memory.

import process from '../../process.ts';
import type { Readable, Writable } from '../../stream.ts';
import { setImmediate } from '../../timers.ts';
import { environmentOf } from '../child/options.ts';
import { type Incoming, incoming, outgoing } from '../child/pipes.ts';
import { unwire, wire } from '../child/stdio.ts';
import { inheritedFlags } from '../command/flags.ts';
import { invalidArgType, invalidArgValue, nodeError } from '../errors.ts';
import { EventEmitter } from '../events/emitter.ts';
import type { Pending } from '../host.ts';
import { nextTick } from '../loop.ts';
import { signals } from '../os/constants.ts';
import { resolve } from '../path/posix.ts';
import { type Ending, type Started, startChild, waitForChild } from '../process/children.ts';
import type { Link } from '../process/link.ts';
import { sendSignal } from '../process/signals.ts';
import { unsupported, unsupportedFunctions, unsupportedObject } from '../unsupported.ts';
import { fileURLToPath } from '../url/file-url.ts';
import { MessageChannel, type MessagePort } from '../web/messaging.ts';
import { hasMessagesDue, portOver } from './bridge.ts';
import { type Packed, unpackThrown } from './errors.ts';
import { addNeighbour, type Control, type Entry, environmentData, type Start } from './thread.ts';

export const SHARE_ENV = Symbol.for('nodejs.worker_threads.SHARE_ENV');

interface WorkerOptions {
  eval?: boolean;
  workerData?: unknown;
  transferList?: unknown[];
  argv?: unknown[];
  execArgv?: string[];
  env?: Record<string, unknown> | symbol;
  name?: string;
  stdin?: boolean;
  stdout?: boolean;
  stderr?: boolean;
  resourceLimits?: Partial<typeof defaultLimits>;
}

const defaultLimits = {
  maxYoungGenerationSizeMb: 48,
  maxOldGenerationSizeMb: 4096,
  codeRangeSizeMb: 0,
  stackSizeMb: 4,
};

/** The host gives this status to a worker that has passed its resourceLimits. */
const statusOutOfMemory = -1;

function entryOf(given: unknown, isCode: boolean | undefined): Entry {
  if (isCode) {
    if (typeof given === 'string') return { code: given };
    throw invalidArgValue('options.eval', isCode, "must be false when 'filename' is not a string");
  }
  const href = (given as { href?: unknown } | null)?.href;
  if (typeof href === 'string') return href.startsWith('data:') ? { url: href } : { file: fileURLToPath(given) };
  if (typeof given !== 'string') throw invalidArgType('filename', 'of type string or an instance of URL', given);
  if (/^\.{0,2}\//.test(given)) return { file: resolve(given) };
  const advice = /^(file|data):/.test(given)
    ? ` Wrap ${given.startsWith('file') ? 'file://' : 'data:'} URLs with \`new URL\`.`
    : '';
  const message =
    "The worker script or module filename must be an absolute path or a relative path starting with './' or '../'.";
  throw nodeError(TypeError, 'ERR_WORKER_PATH', `${message}${advice} Received "${given}"`);
}

function outOfMemory(): Error {
  const message = 'Worker terminated due to reaching memory limit: JS heap out of memory';
  return nodeError(Error, 'ERR_WORKER_OUT_OF_MEMORY', message);
}

export class Worker extends EventEmitter {
  readonly performance = unsupportedObject('worker.performance');
  readonly #started: Started;
  readonly #running: Pending<Ending>;
  readonly #control: MessagePort;
  readonly #port: MessagePort;
  readonly #stdin: Writable | null;
  readonly #outputs: Incoming[];
  readonly #name: string;
  readonly #limits: object;
  #state: 'starting' | 'online' | 'ended' = 'starting';
  #thrown: Packed | undefined;

  constructor(filename: unknown, options: WorkerOptions = {}) {
    super();
    const entry = entryOf(filename, options.eval);
    const { env = process.env, workerData, transferList = [], resourceLimits } = options;
    if (env === SHARE_ENV) unsupported('worker_threads.SHARE_ENV');
    const { port1, port2: parentPort } = new MessageChannel();
    const wiring = wire([options.stdin ? 'pipe' : 'ignore', 'pipe', 'pipe', 'ipc']);
    const [stdin, ...outputs] = wiring.pipes as [Link | undefined, Link, Link];
    const limits = { ...defaultLimits, ...resourceLimits };
    this.#name = options.name?.trim() ?? '';
    this.#limits = limits;
    this.#port = port1;
    this.#control = portOver(wiring.ipc as Link);
    try {
      const argv = options.argv?.map(String) ?? [];
      const [name, data] = [this.#name, { workerData, environmentData, resourceLimits: limits }];
      const start: Start = { entry, argv, name, parentPort, ...data };
      this.#control.postMessage(start, [parentPort, ...transferList]);
      const started = startChild({
        args: [process.execPath, ...(options.execArgv ?? inheritedFlags(process.execArgv))],
        env: environmentOf(env as Record<string, unknown>),
        cwd: process.cwd(),
        stdio: wiring.stdio,
        channel: wiring.channel,
        worker: true,
        memoryLimit: Math.round((limits.maxOldGenerationSizeMb + limits.maxYoungGenerationSizeMb) * 2 ** 20),
      });
      if (typeof started === 'string') throw nodeError(Error, 'ERR_WORKER_INIT_FAILED', started);
      this.#started = started;
    } catch (error) {
      unwire(wiring);
      throw error;
    }
    this.#stdin = stdin === undefined ? null : outgoing(stdin);
    this.#outputs = outputs.map((link) => incoming(link));
    for (const [i, name] of (['stdout', 'stderr'] as const).entries()) {
      const { stream } = this.#outputs[i];
      if (!options[name]) stream.on('data', (chunk: Uint8Array) => process[name].write(chunk));
      stream.unref();
    }
    addNeighbour(this.#control, (control) => this.#onControl(control));
    this.on('newListener', (name: unknown) => name === 'message' && this.#state === 'online' && this.#listen(true));
    this.on('removeListener', () => this.listenerCount('message') === 0 && this.#listen(false));
    this.#running = waitForChild(this.#started.handle);
    this.#running.then((ending) => nextTick(() => this.#onEnd(ending)));
    nextTick(() => process.emit('worker', this));
  }

  #onControl(control: Control): void {
    if ('thrown' in control) this.#thrown = control.thrown;
    if (!('online' in control)) return;
    this.#state = 'online';
    this.#listen(this.listenerCount('message') > 0);
    this.emit('online');
  }

  /** Messages wait in the port while nobody listens. */
  #listen(isListening: boolean): void {
    if (isListening) this.#port.on('message', this.#onMessage).unref();
    else this.#port.off('message', this.#onMessage);
  }

  readonly #onMessage = (message: unknown): void => {
    for (const { pull } of this.#outputs) pull(); // What the worker printed before it sent this comes first.
    this.emit('message', message);
  };

  /** Waits until all that the worker has sent has been delivered. */
  #onEnd(ending: Ending): void {
    for (const { pull } of this.#outputs) pull();
    const isPrinting = this.#outputs.some(({ stream }) => stream.readableFlowing && stream.readable);
    if (hasMessagesDue(this.#control) || hasMessagesDue(this.#port) || isPrinting) {
      setImmediate(() => this.#onEnd(ending));
      return;
    }
    const isOutOfMemory = ending.status === statusOutOfMemory;
    const killedStatus = this.#state === 'starting' ? 0 : 1;
    const code = ending.signal === 0 && !isOutOfMemory ? ending.status : killedStatus;
    this.#state = 'ended';
    this.#stdin?.destroy();
    this.#port.close();
    setImmediate(() => this.emit('exit', code));
    if (isOutOfMemory) this.emit('error', outOfMemory());
    else if (this.#thrown !== undefined) this.emit('error', unpackThrown(this.#thrown));
  }

  postMessage(...args: Parameters<MessagePort['postMessage']>): void {
    if (this.#state !== 'ended') this.#port.postMessage(...args);
  }

  terminate(): Promise<number | undefined> {
    if (this.#state === 'ended') return Promise.resolve(undefined);
    this.ref();
    sendSignal(this.#started.pid, signals.SIGKILL);
    return new Promise((resolve) => this.once('exit', resolve));
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.terminate();
  }

  ref(): void {
    this.#running.setRef(true);
  }

  unref(): void {
    this.#running.setRef(false);
  }

  get threadId(): number {
    return this.#state === 'ended' ? -1 : this.#started.threadId;
  }

  get threadName(): string | null {
    return this.#state === 'ended' ? null : this.#name;
  }

  get resourceLimits(): object {
    return this.#state === 'ended' ? {} : { ...this.#limits };
  }

  get stdin(): Writable | null {
    return this.#stdin;
  }

  get stdout(): Readable {
    return this.#outputs[0].stream;
  }

  get stderr(): Readable {
    return this.#outputs[1].stream;
  }
}

Object.assign(
  Worker.prototype,
  unsupportedFunctions('worker', ['cpuUsage', 'getHeapSnapshot', 'getHeapStatistics', 'startCpuProfile']),
);
