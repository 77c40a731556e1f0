// @stand-in: a script that imports this module goes to Docker. See assets/modules.go.

import { unsupportedFunctions, unsupportedObject } from './internal/unsupported.ts';
import { isMarkedAsUntransferable, markAsUncloneable, markAsUntransferable } from './internal/web/clone.ts';
import { BroadcastChannel, MessageChannel, MessagePort, receiveMessageOnPort } from './internal/web/messaging.ts';

const environmentData = new Map<unknown, unknown>();

function setEnvironmentData(key: unknown, value: unknown): void {
  if (value === undefined) environmentData.delete(key);
  else environmentData.set(key, value);
}

export default {
  ...unsupportedFunctions('worker_threads', ['Worker', 'moveMessagePortToContext', 'postMessageToThread']),
  locks: unsupportedObject('worker_threads.locks'),
  isMainThread: true,
  isInternalThread: false,
  threadId: 0,
  threadName: '',
  parentPort: null,
  workerData: null,
  resourceLimits: {},
  SHARE_ENV: Symbol.for('nodejs.worker_threads.SHARE_ENV'),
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
