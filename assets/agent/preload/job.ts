// Turns a Node that was started ahead of need into one that was started for this script. Node loads
// index.js only after the preload returns, so all that can be done early is done before the wait.

import { writeSync } from 'node:fs';
import { createRequire } from 'node:module';
import os from 'node:os';
import { inspect } from 'node:util';
import { runInThisContext } from 'node:vm';
import { installJob, type Prelude } from '../../common/setup.ts';
import { describeThrown } from '../../common/thrown.ts';
import { type Access, jobDescriptor, paths, type Run } from '../protocol.ts';
import { decodeMessage, encode, encodeMessage, kinds, readRecordSync } from '../records.ts';
import { guardFiles } from './access.ts';
import { ask, run, toError } from './agent.ts';
import { serveCells } from './cells.ts';
import { type Call, wrap } from './wrap.ts';

const internals = process as unknown as { reallyExit(code: number): never };
const scriptPath = process.argv[1] ?? paths.script;
const reallyExit = internals.reallyExit.bind(process);

function report(record: Buffer): void {
  try {
    for (let sent = 0; sent < record.length; ) sent += writeSync(jobDescriptor, record, sent);
  } catch {
    // The script has closed the descriptor. Its exit status still tells.
  }
}

/** Whether V8 refused the script's own text, and not that of something which the script loaded. */
function isOwnSyntaxError(error: unknown): boolean {
  if (!(error instanceof SyntaxError) || typeof error.stack !== 'string') return false;
  const [head = '', ...frames] = error.stack.split('\n    at ');
  const isCompiling = /^(compileSourceTextModule|wrapSafe|internalCompileFunction|\w+\.moduleStrategy) /.test(
    frames[0] ?? '',
  );
  const names = /^(file:\/\/)?(\/.*):\d+\n/.exec(head)?.[2] ?? scriptPath;
  return isCompiling && names === scriptPath && !frames.some((frame) => frame.includes(paths.workspace));
}

/**
 * Node asks _fatalException whether the script handled an exception, and prints it if not. A
 * listener would do instead, but the script could see it, remove it and be changed by it.
 */
function reportUncaught(): void {
  const die = (error: unknown, code: number): never => {
    report(encodeMessage({ thrown: describeThrown(error, inspect, isOwnSyntaxError(error)) }));
    return reallyExit(code);
  };
  wrap(process, '_fatalException', (handle, self, args) => {
    try {
      return handle.apply(self, args) || die(args[0], Number(process.exitCode ?? 1));
    } catch (error) {
      return die(error, 7);
    }
  });
  wrap(process, 'emit', (emit, self, args) => {
    if (args[0] === 'exit') report(encodeMessage({ peakMemory: process.resourceUsage().maxRSS * 1024 }));
    return emit.apply(self, args);
  });
  Object.defineProperty(process, 'emit', { enumerable: false });
}

/** Otherwise process.exit and a kill would lose what is still queued. */
function writeSynchronously(): void {
  for (const stream of [process.stdout, process.stderr]) {
    (stream as { _handle?: { setBlocking?: Call } })._handle?.setBlocking?.(true);
  }
}

/** The image may have another name for this user, or none. */
function nameUser(): void {
  wrap(os, 'userInfo', () => {
    const user = { uid: process.getuid?.(), gid: process.getgid?.(), username: 'sandbox' };
    return Object.assign(Object.create(null), user, { homedir: paths.home, shell: '/bin/sh' });
  });
}

async function call(name: string, args: string): Promise<string> {
  const { failure, result = 'null' } = await ask({ op: 'call', name, args });
  if (failure) throw toError(failure);
  return result;
}

function preludeOf({ script }: Required<Run>): Prelude | undefined {
  return script.prelude
    ? (runInThisContext(`(${script.prelude})`, { filename: 'node:prelude' }) as Prelude)
    : undefined;
}

/** `refreshFiles` is called before each cell but the first. */
export function awaitJob(refreshFiles: (() => void) | undefined): void {
  let access: Access | undefined;
  const load = createRequire(paths.script);
  guardFiles(() => access);
  reportUncaught();
  writeSynchronously();
  nameUser();
  for (const name of Object.keys(process.env)) delete process.env[name];
  process.execArgv.length = 0;

  const receive = (): Required<Run> => {
    const job = decodeMessage<Required<Run>>(readRecordSync(jobDescriptor) ?? reallyExit(1));
    run.id = job.id;
    access = job.script.access;
    return job;
  };
  const job = receive();
  const { env, script } = job;

  report(encodeMessage({})); // The job has arrived.
  const waited = process.uptime();
  wrap(process, 'uptime', (uptime) => (uptime() as number) - waited);
  process.chdir(paths.workspace);
  Object.assign(process.env, env);
  process.argv.push(...script.args);
  if (script.globalRequire)
    Object.defineProperty(globalThis, 'require', { value: load, writable: true, configurable: true });
  const print = (text: string): void => void process.stdout.write(text);
  const sendValue = (json: string): void => report(encode(kinds.value, json));
  const backend = { call, sendValue, print, inspect, require: load };
  const nextRun = (): Required<Run> => {
    const next = receive();
    refreshFiles?.();
    return next;
  };
  if (script.setup.cell) serveCells(job, { backend, report, nextRun, preludeOf });
  else installJob(script.setup, backend, preludeOf(job));
}
