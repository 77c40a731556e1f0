// The functions that gather a child's output for a callback: exec and execFile.

import { Buffer } from '../../buffer.ts';
import { clearTimeout, setTimeout } from '../../timers.ts';
import { nodeError } from '../errors.ts';
import { getSystemErrorName } from '../util/system-errors.ts';
import { validateFunction, validateString } from '../validators.ts';
import { type ChildProcess, spawn } from './child-process.ts';
import { argumentsAndOptions, maxBufferOf, type Options } from './options.ts';

type Output = string | Buffer;
type Done = (error: Error | null, stdout: Output, stderr: Output) => void;

/** Takes the callback off the end of a list of optional arguments. */
function splitCallback(rest: unknown[], most: number): [unknown[], Done | undefined] {
  const at = rest.findIndex((argument) => typeof argument === 'function');
  if (at >= 0) return [rest.slice(0, at), rest[at] as Done];
  if (rest[most] !== undefined && rest[most] !== null) validateFunction(rest[most], 'callback');
  return [rest, undefined];
}

export function execFile(file: unknown, ...rest: unknown[]): ChildProcess {
  const [given, done] = splitCallback(rest, 2);
  const [args, options] = argumentsAndOptions(given[0], given[1] ?? undefined);
  const { timeout, killSignal, encoding = 'utf8' } = options;
  const maxBuffer = maxBufferOf(options);
  const child = spawn(file, args, { ...options, stdio: 'pipe', timeout: undefined });
  const isText = encoding !== null && encoding !== 'buffer' && Buffer.isEncoding(encoding);
  let failure: Error | undefined;
  let hasFinished = false;

  function stop(): void {
    child.stdout?.destroy();
    child.stderr?.destroy();
    child.kill(killSignal);
  }

  function gather(name: 'stdout' | 'stderr'): () => Output {
    const chunks: Output[] = [];
    let room = maxBuffer;
    if (isText) child[name]?.setEncoding(encoding);
    child[name]?.on('data', (chunk: Output) => {
      const size = typeof chunk === 'string' ? Buffer.byteLength(chunk, encoding ?? undefined) : chunk.length;
      chunks.push(size > room ? (chunk.slice(0, room) as Output) : chunk);
      room -= size;
      if (room >= 0) return;
      failure ??= nodeError(RangeError, 'ERR_CHILD_PROCESS_STDIO_MAXBUFFER', `${name} maxBuffer length exceeded`);
      stop();
    });
    return () => (typeof chunks[0] === 'string' || isText ? chunks.join('') : Buffer.concat(chunks as Buffer[]));
  }

  const outputs = [gather('stdout'), gather('stderr')];
  const timer = timeout ? setTimeout(stop, timeout) : undefined;

  function finish(code: number | null, signal: string | null): void {
    if (hasFinished) return;
    hasFinished = true;
    clearTimeout(timer);
    const [stdout, stderr] = outputs.map((output) => output());
    const cmd = [file, ...args].join(' ');
    if (failure === undefined && (code !== 0 || signal !== null)) {
      const shown = code !== null && code < 0 ? getSystemErrorName(code) : code;
      failure = Object.assign(new Error(`Command failed: ${cmd}\n${stderr}`), {
        code: shown,
        killed: child.killed,
        signal,
      });
    }
    done?.(failure === undefined ? null : Object.assign(failure, { cmd }), stdout, stderr);
  }

  return child.on('close', finish).on('error', (error: Error) => {
    failure = error;
    child.stdout?.destroy();
    child.stderr?.destroy();
    finish(null, null);
  });
}

export function withShell(command: unknown, given: unknown): Options {
  validateString(command, 'command');
  const options: Options = { ...(given as Options) };
  return { ...options, shell: typeof options.shell === 'string' ? options.shell : true };
}

export function exec(command: unknown, ...rest: unknown[]): ChildProcess {
  const [[options], done] = splitCallback(rest, 1);
  return execFile(command, withShell(command, options), done);
}

for (const original of [exec, execFile]) {
  function promisified(first: unknown, ...rest: unknown[]): Promise<unknown> {
    const { promise, resolve, reject } = Promise.withResolvers();
    const done: Done = (error, stdout, stderr) =>
      error === null ? resolve({ stdout, stderr }) : reject(Object.assign(error, { stdout, stderr }));
    return Object.assign(promise, { child: original(first, ...rest, done) });
  }
  Object.defineProperty(promisified, 'name', { value: original.name });
  Object.defineProperty(original, Symbol.for('nodejs.util.promisify.custom'), { value: promisified });
}
