// fs.watch and fs.promises.watch. The host queues the events of all watchers, and one pending call takes them.

import EventEmitter from '../../events.ts';
import { bindTask } from '../context.ts';
import { invalidArgType, invalidArgValue, nodeError } from '../errors.ts';
import { hostAsync, hostSync, type Pending } from '../host.ts';
import { nextTick, queueCompletion, reportUncaught } from '../loop.ts';
import { onRestore } from '../restore.ts';
import { unsupported } from '../unsupported.ts';
import { validateBoolean, validateInteger, validateObject } from '../validators.ts';
import { checkSignal, encodeName, type Options, toOptions, toPath } from './arguments.ts';
import * as system from './system.ts';

const startWatch = hostSync<[path: string, recursive: boolean], number>('fs.watch');
const stopWatch = hostSync<[id: number], void>('fs.unwatch');
const nextEvents = hostAsync<[], (number | boolean | string)[]>('fs.nextEvents');

interface WatchSettings {
  persistent: boolean;
  recursive: boolean;
  ignore: unknown;
  maxQueue: number;
  overflow: string;
}

type Deliver = (type: unknown, name: unknown) => void;

const open = new Map<number, Deliver>();
/** The watchers that keep the script alive. */
const referenced = new Set<number>();
let pending: Pending<unknown> | undefined;

/** Counts the hosts that the heap has had, each of which numbers its watchers afresh. */
let hosts = 0;
onRestore({
  isInUse: () => open.size > 0,
  forget() {
    hosts++;
    open.clear();
    referenced.clear();
    pending = undefined;
  },
});

function listen(): void {
  if (pending === undefined && open.size > 0) {
    const call = nextEvents();
    pending = call;
    call.then(
      (events) => {
        pending = undefined;
        // Each event is a task of its own, so that ticks and promise jobs run between two.
        for (let i = 0; i < events.length; i += 3) {
          const [id, renamed, name] = events.slice(i, i + 3);
          queueCompletion(() => open.get(id as number)?.(renamed ? 'rename' : 'change', name));
        }
        listen();
      },
      (error) => pending === call && reportUncaught(error),
    );
  }
  pending?.setRef(referenced.size > 0);
}

class FSWatcher extends EventEmitter {
  readonly #host = hosts;
  readonly #number: number;

  get #id(): number {
    return this.#host === hosts ? this.#number : -1;
  }

  constructor(path: string, options: Options & Partial<WatchSettings>) {
    super();
    if (options.ignore !== undefined) unsupported('the option ignore of fs.watch');
    try {
      this.#number = system.as(() => startWatch(system.absolute(path), Boolean(options.recursive)), 'watch', path);
    } catch (error) {
      throw 'errno' in (error as object) ? Object.assign(error as object, { filename: path }) : error;
    }
    const { encoding } = options;
    const deliver: Deliver = (type, name) => void this.emit('change', type, encodeName(name as string, encoding));
    open.set(this.#id, bindTask(deliver));
    if (options.persistent ?? true) referenced.add(this.#id);
    listen();
  }

  close(): void {
    if (!open.delete(this.#id)) return;
    stopWatch(this.#id);
    this.unref();
    nextTick(() => this.emit('close'));
  }

  ref(): this {
    if (open.has(this.#id)) referenced.add(this.#id);
    listen();
    return this;
  }

  unref(): this {
    referenced.delete(this.#id);
    listen();
    return this;
  }
}

function onAbort(signal: unknown, listener: () => void): () => void {
  const target = signal as
    | Record<`${'add' | 'remove'}EventListener`, (type: string, call: () => void) => void>
    | undefined;
  target?.addEventListener('abort', listener);
  return () => target?.removeEventListener('abort', listener);
}

export function watch(given: unknown, settings?: unknown, listener?: unknown): FSWatcher {
  const options = toOptions<WatchSettings>(typeof settings === 'function' ? undefined : settings);
  const watcher = new FSWatcher(toPath(given, 'filename'), options);
  const onChange = typeof settings === 'function' ? settings : listener;
  if (onChange) watcher.on('change', onChange as () => void);
  if (options.signal?.aborted) nextTick(() => watcher.close());
  else {
    const forget = onAbort(options.signal, () => watcher.close());
    watcher.once('close', forget);
  }
  return watcher;
}

export async function* watchAsIterator(given: unknown, settings: unknown = {}): AsyncGenerator<object> {
  const path = toPath(given, 'filename');
  validateObject(settings, 'options');
  const options = toOptions<WatchSettings>(settings);
  const { persistent = true, recursive = false, maxQueue = 2048, overflow = 'ignore', signal } = options;
  validateBoolean(persistent, 'options.persistent');
  validateBoolean(recursive, 'options.recursive');
  validateInteger(maxQueue, 'options.maxQueue');
  if (overflow !== 'ignore' && overflow !== 'error') {
    throw invalidArgValue('options.overflow', overflow, "must be one of: 'ignore', 'error'");
  }
  if (signal !== undefined && !('aborted' in Object(signal))) {
    throw invalidArgType('options.signal', 'an instance of AbortSignal', signal);
  }
  checkSignal(signal);
  const watcher = new FSWatcher(path, options);
  const queue: object[] = [];
  let wake = (): void => {};
  watcher.on('change', (eventType: unknown, filename: unknown) => {
    if (queue.length < maxQueue) queue.push({ __proto__: null, eventType, filename });
    else if (overflow === 'error') {
      const message = `fs.watch() queued more than ${maxQueue} events`;
      queue.splice(0, queue.length, nodeError(Error, 'ERR_FS_WATCH_QUEUE_OVERFLOW', message));
    }
    wake();
  });
  const forget = onAbort(signal, () => wake());
  try {
    for (;;) {
      checkSignal(signal);
      const next = queue.shift();
      if (next instanceof Error) throw next;
      if (next !== undefined) yield next;
      else await new Promise<void>((resolve) => (wake = resolve));
    }
  } finally {
    forget();
    watcher.close();
  }
}
