// Reads the arguments that all the functions of child_process share.

import process, { emitWarning } from '../../process.ts';
import { invalidArgType, invalidArgValue, outOfRange } from '../errors.ts';
import { toPath } from '../fs/arguments.ts';
import { absolute } from '../fs/system.ts';
import { signalNumber } from '../process/signals.ts';
import { unsupported } from '../unsupported.ts';
import { errnoException, getSystemErrorMap } from '../util/system-errors.ts';
import { validateAbortSignal, validateObject, validateString } from '../validators.ts';
import type { AbortSignal } from '../web/abort.ts';
import type { Serialization } from './ipc.ts';

export interface Options {
  cwd?: unknown;
  env?: Record<string, unknown>;
  argv0?: string;
  stdio?: unknown;
  shell?: boolean | string;
  uid?: number;
  gid?: number;
  serialization?: Serialization;
  signal?: AbortSignal;
  timeout?: number;
  killSignal?: string | number;
  maxBuffer?: number;
  encoding?: string | null;
  input?: unknown;
  silent?: boolean;
  execPath?: string;
  execArgv?: string[];
}

/** A program to run. */
export interface Invocation {
  file: string;
  /** It starts with the program's name. */
  args: string[];
  cwd: string;
  env: Record<string, string>;
  options: Options;
}

/** Only the functions that gather output look at this option. */
export function maxBufferOf({ maxBuffer }: Options): number {
  if (maxBuffer === undefined || maxBuffer === null) return 1024 * 1024;
  if (typeof maxBuffer === 'number' && maxBuffer >= 0) return maxBuffer;
  throw outOfRange('options.maxBuffer', 'a positive number', maxBuffer);
}

/** Sorts out a list of arguments and an object of options, either of which may be left out. */
export function argumentsAndOptions(args: unknown, options: unknown): [string[], Options] {
  if (!Array.isArray(args) && args !== undefined && args !== null) {
    if (typeof args !== 'object') throw invalidArgType('args', 'of type object', args);
    return [[], args];
  }
  if (options !== undefined) validateObject(options, 'options');
  return [Array.from(args ?? [], (argument) => `${argument}`), options ?? {}];
}

function withoutNull(text: string, name: string): string {
  if (text.includes('\0')) throw invalidArgValue(name, text, 'must be a string without null bytes');
  return text;
}

export function environmentOf(given: Record<string, unknown>): Record<string, string> {
  const env: Record<string, string> = Object.create(null);
  // As in Node, inherited properties count too.
  for (const name in given) {
    if (given[name] !== undefined) env[name] = withoutNull(`${given[name]}`, `options.env['${name}']`);
  }
  return env;
}

function checkOptions({ timeout, killSignal, signal, uid, gid, shell, serialization }: Options): void {
  if (timeout !== undefined && timeout !== null && !(Number.isInteger(timeout) && timeout >= 0)) {
    throw outOfRange('timeout', 'an unsigned integer', timeout);
  }
  if (shell && typeof shell !== 'boolean' && typeof shell !== 'string') {
    throw invalidArgType('options.shell', 'one of type boolean or string', shell);
  }
  if (![undefined, 'json', 'advanced'].includes(serialization)) {
    throw invalidArgValue('options.serialization', serialization, "must be one of: undefined, 'json', 'advanced'");
  }
  signalNumber(killSignal ?? 'SIGTERM');
  validateAbortSignal(signal, 'options.signal');
  if ([uid, gid].some((id) => (id ?? process.getuid()) !== process.getuid())) unsupported('a child of another user');
}

let hasWarnedOfShell = false;

export function invocationOf(file: unknown, givenArgs: unknown, givenOptions: unknown): Invocation {
  validateString(file, 'file');
  if (withoutNull(file, 'file') === '') throw invalidArgValue('file', file, 'cannot be empty');
  const [rest, options] = argumentsAndOptions(givenArgs, givenOptions);
  checkOptions(options);
  let args = [file, ...rest.map((argument, i) => withoutNull(argument, `args[${i}]`))];
  if (options.shell) {
    if (rest.length > 0 && !hasWarnedOfShell) {
      hasWarnedOfShell = true;
      const message =
        'Passing args to a child process with shell option true can lead to security vulnerabilities, ' +
        'as the arguments are not escaped, only concatenated.';
      emitWarning(message, 'DeprecationWarning', 'DEP0190');
    }
    args = [options.shell === true ? '/bin/sh' : options.shell, '-c', args.join(' ')];
  }
  if (options.argv0 !== undefined && options.argv0 !== args[0]) unsupported('the option argv0 of a child process');
  const cwd = absolute(options.cwd ? toPath(options.cwd, 'options.cwd') : '.');
  return { file: args[0], args, cwd, env: environmentOf(options.env ?? process.env), options };
}

/** Lists a choice for each descriptor of the child. */
export function stdioOf(stdio: unknown): unknown[] {
  if (['pipe', 'overlapped', 'ignore', 'inherit'].includes(stdio as string)) return [stdio, stdio, stdio];
  if (!Array.isArray(stdio)) throw invalidArgValue('stdio', stdio);
  const choices = Array.from({ length: Math.max(stdio.length, 3) }, (_, i) => stdio[i] ?? (i < 3 ? 'pipe' : 'ignore'));
  if (choices.slice(3).some((choice) => choice !== 'ignore' && choice !== 'ipc')) {
    unsupported('giving a child process more than three streams');
  }
  return choices;
}

/** The error of a program that could not be run, or that a synchronous call cut short. */
export function spawnError(code: string, call: string, { file, args }: Invocation): Error & { errno?: number } {
  const [errno] = [...getSystemErrorMap()].find(([, [name]]) => name === code) as [number, unknown];
  return Object.assign(errnoException(errno, `${call} ${file}`), { path: file, spawnargs: args.slice(1) });
}
