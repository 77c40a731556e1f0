// Runs a job: the host calls Hooks.main on a fresh copy of the snapshot.

import { installJob, type Prelude, type Setup } from '../../common/setup.ts';
import process, { announceExit } from '../process.ts';
import { type CellLaunch, runCell } from './cells.ts';
import { now } from './clock.ts';
import { type Command, startCommand } from './command/run.ts';
import { bindTask, enterContext } from './context.ts';
import { defineGlobals } from './define.ts';
import { nodeError } from './errors.ts';
import { hostAsync, hostSync } from './host.ts';
import { inspect } from './inspect/inspect.ts';
import { matchNodeBuiltIns } from './language/built-ins.ts';
import {
  attempt,
  drain,
  handlers,
  isAlive,
  loopTimes,
  onRejection,
  type Phase,
  runLoop,
  runMicrotasks,
} from './loop.ts';
import { mainScript } from './main-script.ts';
import { findBuiltin, registerBuiltins } from './modules/builtins.ts';
import { moduleAt, requireFor, runMain } from './modules/commonjs.ts';
import { builtinFacade, initImportMeta } from './modules/interop.ts';
import { readNodePath } from './modules/search.ts';
import { type ModuleWrapper, natives } from './natives.ts';
import { fillEnv } from './process/env.ts';
import { crash } from './process/failures.ts';
import { wrappedFiles } from './stack.ts';
import { writeOutput } from './stdio.ts';

interface Launch {
  path: string;
  module: boolean;
  usesRequire: boolean;
  hasPrelude: boolean;
  env: Record<string, string> | null;
  args: string[] | null;
  setup: Setup;
  /** It is set if this instance is the program node, and not a job's script. */
  command: Command | null;
}

interface ErrorDescription {
  name?: string;
  message: string;
  code?: string;
  props?: object;
}

const unsettledExitCode = 13;
const { exit } = process;

const backend = {
  call: hostAsync<[name: string, args: string], string>('process.call'),
  sendValue: hostSync<[json: string], void>('process.value'),
  print: (text: string): void => void writeOutput(1, text),
  inspect,
  require: findBuiltin,
};

const errorClasses: Record<string, ErrorConstructor | undefined> = { TypeError, RangeError, SyntaxError, URIError };

/** The errors of resolution, whose heading shows their code. */
const loaderCodes =
  /^ERR_(MODULE_|PACKAGE_|IMPORT_|INVALID_(PACKAGE|MODULE)_|UNKNOWN_(BUILTIN|FILE)_|UNSUPPORTED_(DIR|ESM)_)/;

function makeError({ name = 'Error', message, code, props }: ErrorDescription): Error {
  // Our own frames would fill the stack, and leave out the script's.
  const settings = Error as { stackTraceLimit?: unknown };
  const limit = settings.stackTraceLimit;
  if (typeof limit === 'number' && limit > 0) Reflect.set(settings, 'stackTraceLimit', limit + 10);
  const Base = errorClasses[name] ?? Error;
  const error = code !== undefined && loaderCodes.test(code) ? nodeError(Base, code, message) : new Base(message);
  Reflect.set(settings, 'stackTraceLimit', limit);
  if (error.name !== name) {
    error.stack = name + (error.stack ?? '').slice(error.name.length);
    Object.defineProperty(error, 'name', { value: name, writable: true, configurable: true });
  }
  return Object.assign(error, code === undefined ? undefined : { code }, props);
}

/** Returns whether the module has yet to finish. */
function startModule(launch: Launch): () => boolean {
  if (launch.usesRequire) defineGlobals({ require: requireFor(moduleAt(launch.path)) });
  loopTimes.start = now(); // Node evaluates a module within the loop.
  let pending = true;
  const finish = (): void => {
    pending = false;
  };
  try {
    (natives.evaluateMain() as Promise<void>).then(finish, (error) => {
      finish();
      handlers.uncaught(error, 'unhandledRejection');
    });
  } catch (error) {
    crash(error); // Linking failed, so no code of the script has run.
  }
  runMicrotasks(); // Node evaluates a module within a promise job, so the others come before ticks.
  return () => pending;
}

function startCommonJS({ path }: Launch): undefined {
  attempt(() => runMain(path, natives.evaluateMain() as ModuleWrapper, (main) => (process.mainModule = main)));
}

function startScript(launch: Launch): (() => boolean) | undefined {
  mainScript.path = launch.path;
  process.argv.push(launch.path, ...(launch.args ?? []));
  installJob(launch.setup, backend, launch.hasPrelude ? (natives.loadPrelude()() as Prelude) : undefined);
  if (!launch.module) wrappedFiles.add(launch.path);
  try {
    natives.compileMain();
  } catch (error) {
    crash(error, { syntax: error instanceof SyntaxError });
  }
  return launch.module ? startModule(launch) : startCommonJS(launch);
}

function main(launch: Launch): void {
  fillEnv(launch.env ?? {});
  if (launch.env?.NODE_PATH) readNodePath();
  const isPending = launch.command === null ? startScript(launch) : startCommand(launch.command);
  drain();
  let phase: Phase = isPending === undefined ? 'timers' : 'completions';
  do {
    runLoop(phase);
    phase = 'timers';
    if (process.listenerCount('beforeExit') > 0) {
      attempt(() => process.emit('beforeExit', process.exitCode ?? 0));
      drain();
    }
  } while (isAlive());
  loopTimes.exit = now();
  if (isPending?.() && process.exitCode === undefined) {
    writeOutput(2, `Warning: Detected unsettled top-level await at file://${mainScript.path}\n`);
    process.exitCode = unsettledExitCode;
  }
  attempt(announceExit);
  runMicrotasks();
  exit();
}

/** The functions that the host calls. */
const hooks = {
  main,
  runCell: (launch: CellLaunch): string => runCell(launch, backend),
  makeError,
  onRejection,
  initImportMeta,
  builtinFacade,
  bindReaction: (handler: unknown) => (typeof handler === 'function' ? bindTask(handler as () => void) : undefined),
  leaveContext: (): void => void enterContext(undefined),
};

export type Hooks = typeof hooks;

export function start(modules: Map<string, object>): Hooks {
  registerBuiltins(modules);
  matchNodeBuiltIns();
  return hooks;
}
