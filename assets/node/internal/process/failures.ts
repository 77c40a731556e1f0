// Handles uncaught exceptions and unhandled rejections.

import { describeThrown } from '../../../common/thrown.ts';
import process, { captureCallback } from '../../process.ts';
import { hostSync } from '../host.ts';
import { inspect } from '../inspect/inspect.ts';
import { handlers, nextTick } from '../loop.ts';

const reportThrown = hostSync<[json: string], void>('process.thrown');
const { reallyExit } = process;
const { stringify } = JSON;

/** A job's exception goes into its result. A child process prints its own, and a worker sends it to its parent. */
export const reporting = {
  report: (error: unknown, syntax: boolean): void => reportThrown(stringify(describeThrown(error, inspect, syntax))),
  /** Whether a rejection is an uncaught exception even if something listens for rejections. */
  isStrict: false,
};

/** The domain module fills these in once it is used. They return whether a domain has handled the failure. */
export const failureHooks: Partial<Record<'catchThrown' | 'catchRejection', (error: unknown) => boolean>> = {};

/** Ends the script for an exception. */
export function crash(error: unknown, { syntax = false, code = 1 } = {}): never {
  reporting.report(error, syntax);
  if (code !== 1 || process._exiting) return reallyExit(code);
  process.exitCode = code;
  try {
    return process.exit();
  } catch {
    return reallyExit(code); // An exit listener threw, and the first error is the one to report.
  }
}

function uncaught(error: unknown, origin: string): void {
  try {
    process.emit('uncaughtExceptionMonitor', error, origin);
    if (failureHooks.catchThrown?.(error)) return;
    if (captureCallback !== null) captureCallback(error);
    else if (!process.emit('uncaughtException', error, origin)) crash(error);
  } catch (inHandler) {
    crash(inHandler, { code: 7 });
  }
}

function unhandled(reason: unknown, promise: object): void {
  if (reporting.isStrict) uncaught(errorFor(reason), 'unhandledRejection');
  if (failureHooks.catchRejection?.(reason)) return;
  if (process.emit('unhandledRejection', reason, promise) || reporting.isStrict) return;
  uncaught(errorFor(reason), 'unhandledRejection');
}

function errorFor(reason: unknown): unknown {
  if (typeof reason === 'object' && reason !== null && Object.hasOwn(reason, 'stack')) return reason;
  const error = new Error(
    'This error originated either by throwing inside of an async function without a catch block, or by rejecting a ' +
      `promise which was not handled with .catch(). The promise rejected with the reason "${describeReason(reason)}".`,
  );
  return Object.assign(error, { code: 'ERR_UNHANDLED_REJECTION', name: 'UnhandledPromiseRejection' });
}

function describeReason(reason: unknown): string {
  if (typeof reason !== 'object' || reason === null) return String(reason);
  // V8 names an object in this way, which runs none of its code.
  const isPlain = reason.toString === Object.prototype.toString && typeof reason.constructor === 'function';
  return isPlain ? `#<${reason.constructor.name}>` : Object.prototype.toString.call(reason);
}

function handledLate(promise: object): void {
  if (process.listenerCount('rejectionHandled') > 0) nextTick(() => process.emit('rejectionHandled', promise));
}

Object.assign(handlers, { uncaught, unhandled, handledLate });
