// Sends signals, and turns those that a script listens for into events of `process`.

import { setImmediate } from '../../timers.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import type { EventEmitter } from '../events/emitter.ts';
import { hostAsync, hostSync } from '../host.ts';
import { nextTick } from '../loop.ts';
import { signals } from '../os/constants.ts';

/** Returns whether there is such a process. A negative number stands for the process and its descendants. */
export const sendSignal = hostSync<[pid: number, signal: number], boolean>('process.kill');
const trap = hostSync<[signal: number, listening: boolean], void>('process.trap');
const nextSignal = hostAsync<[], number>('process.nextSignal');

const numbers: Record<string | symbol, number | undefined> = signals;

export const signalName = (number: number): string | undefined =>
  Object.keys(numbers).find((name) => numbers[name] === number);

export function signalNumber(signal: unknown): number {
  if (signal === 0 || (typeof signal === 'number' && signalName(signal) !== undefined)) return signal;
  const number = typeof signal === 'string' ? numbers[signal.toUpperCase()] : undefined;
  if (number === undefined) throw nodeError(TypeError, 'ERR_UNKNOWN_SIGNAL', `Unknown signal: ${signal}`);
  return number;
}

export function signalProcess(process: EventEmitter & { pid: number }, pid: number, signal: unknown): true {
  if (Number(pid) !== (pid | 0)) throw invalidArgType('pid', 'of type number', pid);
  const number = signalNumber(signal);
  const name = signalName(number);
  if (pid === process.pid && name !== undefined && process.listenerCount(name) > 0) {
    // A signal's listener does not keep the script alive.
    setImmediate(() => process.emit(name, name, number)).unref();
  } else if (!sendSignal(pid | 0 || -process.pid, number)) {
    throw Object.assign(new Error('kill ESRCH'), { errno: -3, code: 'ESRCH', syscall: 'kill' });
  }
  return true;
}

/** Tells the host of the signals that have listeners. Any other ends the process. */
export function followSignalListeners(process: EventEmitter): void {
  let isWaiting = false;
  function wait(): void {
    const arrival = nextSignal();
    isWaiting = true;
    arrival.setRef(false);
    arrival.then(
      (number) => {
        wait();
        const name = signalName(number) as string;
        nextTick(() => process.emit(name, name, number));
      },
      () => {
        // A stateful session has a new host, which knows of no listener.
        for (const name of process.eventNames()) if (numbers[name]) trap(numbers[name], true);
        isWaiting = process.eventNames().some((name) => numbers[name]);
        if (isWaiting) wait();
      },
    );
  }
  process.on('newListener', (name: string) => {
    const number = numbers[name];
    if (number === undefined) return;
    if (name === 'SIGKILL' || name === 'SIGSTOP') {
      throw Object.assign(new Error('uv_signal_start EINVAL'), { errno: -22, code: 'EINVAL' });
    }
    trap(number, true);
    if (!isWaiting) wait();
  });
  process.on('removeListener', (name: string) => {
    const number = numbers[name];
    if (number !== undefined && process.listenerCount(name) === 0) trap(number, false);
  });
}
