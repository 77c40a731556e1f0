// Makes this instance a worker.

import process from '../../process.ts';
import { nodeError } from '../errors.ts';
import { lateBuiltin } from '../modules/builtins.ts';
import { reporting } from '../process/failures.ts';
import type { Link } from '../process/link.ts';
import { broadcasts, receiveMessageOnPort } from '../web/messaging.ts';
import { portOver } from './bridge.ts';
import { packThrown } from './errors.ts';
import { addNeighbour, type Control, environmentData, type Start, thread } from './thread.ts';

export function becomeWorker(link: Link, threadId: number): Start {
  const parent = portOver(link);
  const tell = (control: Control): void => parent.postMessage(control);
  const start = receiveMessageOnPort(parent)?.message as Start;
  const { parentPort, workerData, resourceLimits, name: threadName } = start;
  Object.assign(thread, { isMainThread: false, threadId, threadName, parentPort, workerData, resourceLimits });
  Object.assign(lateBuiltin<object>('worker_threads'), thread);
  for (const [key, value] of start.environmentData) environmentData.set(key, value);
  for (const name of ['chdir', 'abort']) {
    Reflect.set(process, name, () => {
      throw nodeError(TypeError, 'ERR_WORKER_UNSUPPORTED_OPERATION', `process.${name}() is not supported in workers`);
    });
  }
  addNeighbour(parent, () => {});
  broadcasts.hold = (referenced) => (referenced ? parent.ref() : parent.unref());
  reporting.report = (error) => tell({ thrown: packThrown(error) });
  tell({ online: true });
  return start;
}
