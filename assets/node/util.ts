import { invalidArgType, invalidArgValue } from './internal/errors.ts';
import { format, formatWithOptions } from './internal/inspect/format.ts';
import { inspect } from './internal/inspect/inspect.ts';
import { stripEscapes } from './internal/inspect/width.ts';
import { unsupportedFunctions } from './internal/unsupported.ts';
import { callSites } from './internal/util/call-sites.ts';
import { diff } from './internal/util/diff.ts';
import { deepEqual } from './internal/util/equality.ts';
import { callbackify, debuglog, deprecate, inherits, promisify } from './internal/util/functions.ts';
import { MIMEParams, MIMEType } from './internal/util/mime.ts';
import { parseArgs } from './internal/util/parse-args.ts';
import { parseEnv } from './internal/util/parse-env.ts';
import { styleText } from './internal/util/style-text.ts';
import * as system from './internal/util/system-errors.ts';
import { validateAbortSignal, validateInteger, validateString } from './internal/validators.ts';
import { AbortController, type AbortSignal } from './internal/web/abort.ts';
import { TextDecoder, TextEncoder } from './internal/web/encoding.ts';
import types from './util/types.ts';
import process from './process.ts';

export { callbackify, debuglog, deprecate, format, inherits, inspect, parseEnv, promisify, types };

function isDeepStrictEqual(a: unknown, b: unknown, skipPrototype?: boolean): boolean {
  return deepEqual(a, b, skipPrototype ? 'strictWithoutPrototypes' : 'strict');
}

function stripVTControlCharacters(text: string): string {
  validateString(text, 'str');
  return stripEscapes(text);
}

function checkSignal(signal: AbortSignal): AbortSignal {
  if (signal === undefined) throw invalidArgType('signal', 'an instance of AbortSignal', signal);
  validateAbortSignal(signal, 'signal');
  return signal;
}

async function aborted(signal: AbortSignal, resource: object): Promise<unknown> {
  checkSignal(signal);
  if (Object(resource) !== resource) throw invalidArgType('resource', 'of type object', resource);
  if (signal.aborted) return Promise.resolve();
  return new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true }));
}

function getCallSites(frameCount: number | object = 10): object[] {
  const count = typeof frameCount === 'object' ? 10 : frameCount;
  validateInteger(count, 'frameCount', 1, 200);
  const scripts: string[] = [];
  return callSites(count, getCallSites).map(({ functionName, ...place }) => {
    if (!scripts.includes(place.scriptName)) scripts.push(place.scriptName);
    const scriptId = String(scripts.indexOf(place.scriptName));
    return { __proto__: null, functionName, scriptId, ...place, column: place.columnNumber };
  });
}

function convertProcessSignalToExitCode(signal: string): number {
  const { signals } = (process.getBuiltinModule('os') as { constants: { signals: Record<string, number> } }).constants;
  if (Object.hasOwn(signals, signal)) return 128 + signals[signal];
  const names = Object.keys(signals).map((name) => `'${name}'`);
  throw invalidArgValue('signalCode', signal, `must be one of: ${names.join(', ')}`);
}

function extend(target: object, source: unknown): object {
  return typeof source === 'object' ? Object.assign(target, source) : target;
}

export default {
  _errnoException: system.errnoException,
  _exceptionWithHostPort: system.exceptionWithHostPort,
  _extend: deprecate(extend, 'The `util._extend` API is deprecated. Please use Object.assign() instead.', 'DEP0060'),
  callbackify,
  convertProcessSignalToExitCode,
  debug: debuglog,
  debuglog,
  deprecate,
  format,
  styleText,
  formatWithOptions,
  getCallSites,
  getSystemErrorMap: system.getSystemErrorMap,
  getSystemErrorName: system.getSystemErrorName,
  getSystemErrorMessage: system.getSystemErrorMessage,
  inherits,
  inspect,
  isArray: deprecate(
    Array.isArray,
    'The `util.isArray` API is deprecated. Please use `Array.isArray()` instead.',
    'DEP0044',
  ),
  isDeepStrictEqual,
  promisify,
  stripVTControlCharacters,
  toUSVString: (input: unknown): string => `${input}`.toWellFormed(),
  // Marking a signal matters only once it is transferred, and the transfer signals that it is unsupported.
  transferableAbortSignal: checkSignal,
  transferableAbortController: (): AbortController => new AbortController(),
  aborted,
  types,
  parseEnv,
  parseArgs,
  TextDecoder,
  TextEncoder,
  MIMEType,
  MIMEParams,
  diff,
  ...unsupportedFunctions('util', ['setTraceSigInt']),
};
