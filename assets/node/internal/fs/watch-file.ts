// fs.watchFile, which polls a file's status on a timer, as Node's does.

import EventEmitter from '../../events.ts';
import { clearInterval, setInterval, type Timeout } from '../../timers.ts';
import { nextTick, queueCompletion } from '../loop.ts';
import { resolve } from '../path/posix.ts';
import { validateFunction, validateInteger } from '../validators.ts';
import { toPath } from './arguments.ts';
import { type Stats, toStats } from './stats.ts';
import * as system from './system.ts';

interface PollOptions {
  interval?: number;
  persistent?: boolean;
  bigint?: boolean;
}

const watchers = new Map<string, StatWatcher>();

/** Returns the fields of a file's status, or the code of the error that prevents it. */
function look(path: string): system.StatFields | string {
  try {
    return system.stat(path, true);
  } catch (error) {
    if (!('errno' in (error as object))) throw error;
    return (error as system.SystemError).code;
  }
}

/** Reading a file is no change, so the time of access is left out. */
const fingerprint = (status: system.StatFields | string): string =>
  typeof status === 'string' ? status : String(status.filter((_, i) => i !== 4 && i !== 5));

/** A missing file has zero in every field. */
function statsOf(fields: system.StatFields | undefined, bigint: unknown): Stats {
  if (fields !== undefined) return toStats(fields, bigint);
  const zero = bigint === true ? 0n : 0;
  return Object.assign(toStats(Array(12).fill(0), bigint), { dev: zero, uid: zero, gid: zero, blksize: zero });
}

class StatWatcher extends EventEmitter {
  #path: string;
  #timer: Timeout | undefined;

  constructor(path: string, { interval = 5007, persistent = true, bigint }: PollOptions) {
    super();
    validateInteger(interval, 'interval', 0, 2 ** 32 - 1);
    this.#path = path;
    let status = look(path);
    let lastSeen = typeof status === 'string' ? undefined : status;
    const report = (): void => {
      const previous = lastSeen;
      const current = typeof status === 'string' ? undefined : status;
      lastSeen = current ?? lastSeen;
      if (this.#timer !== undefined) this.emit('change', statsOf(current, bigint), statsOf(previous, bigint));
    };
    if (lastSeen === undefined) queueCompletion(report);
    const poll = (): void => {
      const before = fingerprint(status);
      status = look(path);
      if (fingerprint(status) !== before) report();
    };
    this.#timer = setInterval(poll, interval);
    if (!persistent) this.unref();
  }

  stop(): void {
    if (this.#timer === undefined) return;
    clearInterval(this.#timer);
    this.#timer = undefined;
    watchers.delete(this.#path);
    nextTick(() => this.emit('stop'));
  }

  ref(): this {
    this.#timer?.ref();
    return this;
  }

  unref(): this {
    this.#timer?.unref();
    return this;
  }
}

export function watchFile(given: unknown, settings?: unknown, listener?: unknown): StatWatcher {
  const path = resolve(toPath(given));
  const hasOptions = typeof settings === 'object' && settings !== null;
  const onChange = hasOptions ? listener : settings;
  validateFunction(onChange, 'listener');
  const watcher = watchers.get(path) ?? new StatWatcher(path, hasOptions ? settings : {});
  watchers.set(path, watcher);
  watcher.on('change', onChange);
  return watcher;
}

export function unwatchFile(given: unknown, listener?: unknown): void {
  const watcher = watchers.get(resolve(toPath(given)));
  if (typeof listener === 'function') watcher?.removeListener('change', listener as () => void);
  else watcher?.removeAllListeners('change');
  if (watcher?.listenerCount('change') === 0) watcher.stop();
}
