// The functions that wait for a child: spawnSync, execFileSync and execSync.

import { Buffer } from '../../buffer.ts';
import process from '../../process.ts';
import { invalidArgType, nodeError } from '../errors.ts';
import { viewBytes } from '../fs/arguments.ts';
import { startChild, waitForChildSync } from '../process/children.ts';
import type { Link } from '../process/link.ts';
import { signalName, signalNumber } from '../process/signals.ts';
import { lackError } from './child-process.ts';
import { withShell } from './exec.ts';
import { type Invocation, invocationOf, maxBufferOf, spawnError, stdioOf } from './options.ts';
import { unwire, wire } from './stdio.ts';

type Output = string | Buffer | null;

interface Result {
  error?: Error;
  status: number | null;
  signal: string | null;
  output: Output[] | null;
  pid: number;
  stdout?: Output;
  stderr?: Output;
}

function readAll(link: Link | undefined, encoding: string | undefined): Output {
  if (link === undefined) return null;
  const chunks: Uint8Array[] = [];
  for (let chunk = link.read(); chunk; chunk = link.read()) chunks.push(chunk);
  const whole = Buffer.concat(chunks);
  return encoding === undefined ? whole : whole.toString(encoding);
}

function inputOf(input: unknown, encoding: string | undefined): Uint8Array | undefined {
  if (!input) return undefined;
  if (typeof input === 'string') return Buffer.from(input, encoding);
  if (ArrayBuffer.isView(input)) return viewBytes(input);
  throw invalidArgType('options.stdio[0]', 'of type string or an instance of Buffer, TypedArray, or DataView', input);
}

function run(invocation: Invocation): Result {
  const { args, cwd, env, options } = invocation;
  const encoding = options.encoding && options.encoding !== 'buffer' ? options.encoding : undefined;
  const input = inputOf(options.input, encoding);
  const choices = stdioOf(options.stdio ?? 'pipe');
  if (choices.includes('ipc')) throw nodeError(Error, 'ERR_IPC_SYNC_FORK', 'IPC cannot be used with synchronous forks');
  const sync = {
    timeout: options.timeout ?? 0,
    maxBuffer: Math.min(maxBufferOf(options), Number.MAX_SAFE_INTEGER) || Number.MAX_SAFE_INTEGER,
    killSignal: signalNumber(options.killSignal ?? 'SIGTERM'),
  };
  const wiring = wire(input === undefined ? choices : choices.with(0, 'pipe'));
  const { stdio, pipes } = wiring;
  try {
    if (input !== undefined) pipes[0]?.post(input);
    pipes[0]?.close();
    const started = startChild({ args, cwd, env, stdio, sync });
    if (typeof started === 'string') {
      const error = spawnError(started, 'spawnSync', invocation);
      return { error, status: null, signal: null, output: null, pid: 0, stdout: undefined, stderr: undefined };
    }
    const ending = waitForChildSync(started.handle);
    if (ending.code === 'ERR_SANDBOX_UNSUPPORTED') throw lackError(ending);
    const [stdout, stderr] = [readAll(pipes[1], encoding), readAll(pipes[2], encoding)];
    return {
      ...(ending.code !== undefined && { error: spawnError(ending.code, 'spawnSync', invocation) }),
      status: ending.signal === 0 ? ending.status : null,
      signal: signalName(ending.signal) ?? null,
      output: [null, stdout, stderr],
      pid: started.pid,
      stdout,
      stderr,
    };
  } finally {
    unwire(wiring);
  }
}

export const spawnSync = (file: unknown, args?: unknown, options?: unknown): Result =>
  run(invocationOf(file, args, options));

function outputOf(invocation: Invocation, command: string): Output | undefined {
  const result = run(invocation);
  if (!invocation.options.stdio && result.stderr) process.stderr.write(result.stderr);
  if (result.error === undefined && result.status === 0) return result.stdout;
  const detail = result.stderr?.length ? `\n${result.stderr}` : '';
  throw Object.assign(result.error ?? new Error(`Command failed: ${command}${detail}`), result);
}

export function execFileSync(file: unknown, args?: unknown, options?: unknown): Output | undefined {
  const invocation = invocationOf(file, args, options);
  return outputOf(invocation, [file, ...(Array.isArray(args) ? args : [])].join(' '));
}

export const execSync = (command: unknown, options?: unknown): Output | undefined =>
  outputOf(invocationOf(command, [], withShell(command, options)), command as string);
