// Starts another node, with an IPC channel to it.

import process from '../../process.ts';
import { inheritedFlags } from '../command/flags.ts';
import { nodeError } from '../errors.ts';
import { toPath } from '../fs/arguments.ts';
import { type ChildProcess, spawn } from './child-process.ts';
import { argumentsAndOptions, stdioOf } from './options.ts';

export function fork(modulePath: unknown, givenArgs?: unknown, givenOptions?: unknown): ChildProcess {
  const file = toPath(modulePath, 'modulePath');
  const [args, options] = argumentsAndOptions(givenArgs, givenOptions ?? undefined);
  const chosen = options.stdio ?? (options.silent ? 'pipe' : 'inherit');
  const stdio = Array.isArray(chosen) ? chosen : [...stdioOf(chosen), 'ipc'];
  if (!stdio.includes('ipc')) {
    const message = "Forked processes must have an IPC channel, missing value 'ipc' in options.stdio";
    throw nodeError(Error, 'ERR_CHILD_PROCESS_IPC_REQUIRED', message);
  }
  const flags = options.execArgv ?? inheritedFlags(process.execArgv);
  return spawn(options.execPath || process.execPath, [...flags, file, ...args], { ...options, stdio, shell: false });
}
