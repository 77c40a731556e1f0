// What a thread knows of itself and of its neighbours: its parent, and the workers that it has started.

import type { Packed } from './errors.ts';
import { broadcasts, type MessagePort } from '../web/messaging.ts';

export type Entry = { code: string } | { file: string } | { url: string };

/** The first message that a worker is sent. */
export interface Start {
  entry: Entry;
  argv: string[];
  name: string;
  workerData: unknown;
  parentPort: MessagePort;
  environmentData: Map<unknown, unknown>;
  resourceLimits: object;
}

/** What goes between a worker and its parent, apart from the script's own messages. */
export type Control = { online: true } | { thrown: Packed } | { broadcast: string; message: unknown };

/** The exports of worker_threads that differ in a worker. */
export const thread = {
  isMainThread: true,
  threadId: 0,
  threadName: '',
  parentPort: null as MessagePort | null,
  workerData: null as unknown,
  resourceLimits: {} as object,
};

export const environmentData = new Map<unknown, unknown>();

/** The threads form a tree, so a broadcast reaches each once if every thread passes it on to all but its sender. */
const neighbours = new Set<MessagePort>();

function passOn(name: string, message: unknown, sender?: MessagePort): void {
  const control: Control = { broadcast: name, message };
  for (const port of neighbours) if (port !== sender) port.postMessage(control);
}

/** Listens to a neighbour, without keeping the thread alive. */
export function addNeighbour(port: MessagePort, onControl: (control: Control) => void): void {
  neighbours.add(port);
  broadcasts.passOn = passOn;
  port.on('message', (given) => {
    const control = given as Control;
    if (!('broadcast' in control)) return onControl(control);
    broadcasts.deliver(control.broadcast, control.message);
    passOn(control.broadcast, control.message, port);
  });
  port.once('close', () => neighbours.delete(port));
  port.unref();
}
