import { unsupportedFunctions, unsupportedObject } from './internal/unsupported.ts';
import { isMarkedAsUntransferable, markAsUncloneable, markAsUntransferable } from './internal/web/clone.ts';
import { BroadcastChannel, MessageChannel, MessagePort, receiveMessageOnPort } from './internal/web/messaging.ts';
import { environmentData, thread } from './internal/workers/thread.ts';
import { SHARE_ENV, Worker } from './internal/workers/worker.ts';

function setEnvironmentData(key: unknown, value: unknown): void {
  if (value === undefined) environmentData.delete(key);
  else environmentData.set(key, value);
}

export default {
  ...unsupportedFunctions('worker_threads', ['moveMessagePortToContext', 'postMessageToThread']),
  locks: unsupportedObject('worker_threads.locks'),
  ...thread,
  isInternalThread: false,
  SHARE_ENV,
  Worker,
  MessageChannel,
  MessagePort,
  BroadcastChannel,
  receiveMessageOnPort,
  markAsUncloneable,
  markAsUntransferable,
  isMarkedAsUntransferable,
  setEnvironmentData,
  getEnvironmentData: (key: unknown): unknown => environmentData.get(key),
};
