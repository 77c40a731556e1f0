// The program node, as a child process, a command of the shell, or a worker.

import process from '../../process.ts';
import { channelVariable } from '../child/child-process.ts';
import { Channel, type Serialization } from '../child/ipc.ts';
import { defineGlobals } from '../define.ts';
import { readRest } from '../fs/system.ts';
import { attempt, handlers, loopTimes, runMicrotasks } from '../loop.ts';
import { now } from '../clock.ts';
import { mainScript } from '../main-script.ts';
import { moduleAt } from '../modules/commonjs.ts';
import { natives } from '../natives.ts';
import { resolve } from '../path/posix.ts';
import { reporting } from '../process/failures.ts';
import { Link } from '../process/link.ts';
import { writeOutput } from '../stdio.ts';
import { unsupported } from '../unsupported.ts';
import { becomeWorker } from '../workers/start.ts';
import type { Start } from '../workers/thread.ts';
import { checkFile, runFile, runText } from './entry.ts';
import { type CommandLine, parseCommandLine, UsageError } from './flags.ts';
import { filterTests, reportToRunner, runTests, testVariable } from './tests.ts';
import { printUncaught } from './uncaught.ts';

export interface Command {
  args: string[] | null;
  cwd: string;
  umask: number;
  pid: number;
  ppid: number;
  channel?: number;
  threadId?: number;
}

type Evaluation = Promise<void> | undefined;

const usageExitCode = 9;

function takeVariable(name: string): string | undefined {
  const value = process.env[name];
  delete process.env[name];
  return value;
}

function connectToParent(link: Link): void {
  const serialization = takeVariable(channelVariable) as Serialization;
  if (takeVariable(testVariable) !== undefined) reportToRunner(link);
  else new Channel(process, link, serialization).holdOnlyForListeners();
}

function readCommandLine(args: string[]): CommandLine {
  const line = parseCommandLine(args);
  process.execArgv.push(...line.groups.flatMap(([, words]) => words));
  const options = process.env.NODE_OPTIONS?.match(/(?:"[^"]*"|[^\s"])+/g)?.map((word) => word.replaceAll('"', ''));
  for (const [name, values] of parseCommandLine(options ?? []).flags) {
    line.flags.set(name, [...values, ...(line.flags.get(name) ?? [])]);
  }
  return line;
}

function loadVariables({ flags }: CommandLine): void {
  const isRequired = (file: string): boolean => flags.get('--env-file')?.includes(file) ?? false;
  // A later file wins, and loading one never replaces a variable.
  for (const file of ['--env-file', '--env-file-if-exists'].flatMap((flag) => flags.get(flag) ?? []).reverse()) {
    try {
      process.loadEnvFile(file);
    } catch (error) {
      if ((error as { code?: string }).code !== 'ENOENT') throw error;
      if (isRequired(file)) throw new UsageError(`${file}: not found`);
      writeOutput(2, `${file} not found. Continuing without it.\n`);
    }
  }
}

function applySettings({ flags }: CommandLine): void {
  const silenced = flags.get('--disable-warning') ?? [];
  const printers = process.listeners('warning') as ((warning: unknown) => void)[];
  process.removeAllListeners('warning');
  if (!flags.has('--no-warnings') && process.env.NODE_NO_WARNINGS !== '1') {
    process.on('warning', (warning: Error & { code: string }) => {
      if (!silenced.includes(warning.code) && !silenced.includes(warning.name)) printers[0](warning);
    });
  }
  if (flags.has('--no-deprecation')) process.noDeprecation = true;
  if (flags.has('--expose-gc')) defineGlobals({ gc: () => natives.collectGarbage() });
  for (const title of flags.get('--title') ?? []) process.title = title;
  for (const limit of flags.get('--stack-trace-limit') ?? []) Reflect.set(Error, 'stackTraceLimit', Number(limit));
  for (const mode of flags.get('--unhandled-rejections') ?? []) {
    reporting.isStrict = mode === 'strict';
    if (mode !== 'throw' && mode !== 'strict') unsupported(`the flag --unhandled-rejections=${mode} of node`);
  }
  const inputType = flags.get('--input-type')?.at(-1);
  if (inputType !== undefined && !/^(commonjs|module)(-typescript)?$/.test(inputType)) {
    throw new UsageError('--input-type must be "module","commonjs", "module-typescript" or "commonjs-typescript"');
  }
  filterTests(flags);
}

/** Fills process.argv, and returns what runs the code. */
function chooseEntry(line: CommandLine): () => Evaluation {
  const { flags, rest } = line;
  const [file, code] = [rest[0], flags.get('--eval')?.at(-1)];
  const options = { inputType: flags.get('--input-type')?.at(-1), print: flags.has('--print') };
  const hasFile = code === undefined && file !== undefined && file !== '-' && !flags.has('--test');
  process.argv.push(...(hasFile ? rest.with(0, resolve(file)) : rest));
  if (flags.has('--test')) return () => runTests(line);
  if (flags.has('--check')) return () => (hasFile ? void checkFile(file) : unsupported('node --check without a file'));
  if (hasFile) return () => runFile(file);
  if (code !== undefined) return () => runText(code, { name: '[eval]', ...options });
  return () => runText(String(readRest(0, true)), { name: '[stdin]', ...options });
}

function chooseWorkerEntry({ entry, argv }: Start): () => Evaluation {
  process.argv.push('file' in entry ? entry.file : '[worker eval]', ...argv);
  if ('file' in entry) return () => runFile(entry.file);
  return () => ('url' in entry ? natives.importNow(entry.url) : runText(entry.code, { name: '[worker eval]' }));
}

function start(command: Command): Evaluation {
  const { channel, threadId } = command;
  Object.assign(process, { pid: command.pid, ppid: command.ppid });
  reporting.report = printUncaught;
  process.chdir(command.cwd);
  process.umask(command.umask);
  mainScript.path = resolve('[command]');
  const worker = threadId === undefined ? undefined : becomeWorker(new Link(channel as number), threadId);
  if (worker === undefined && channel !== undefined) connectToParent(new Link(channel));
  const line = readCommandLine(command.args ?? []);
  if (line.flags.has('--version')) {
    writeOutput(1, `${process.version}\n`);
    return undefined;
  }
  loadVariables(line);
  applySettings(line);
  const runEntry = worker === undefined ? chooseEntry(line) : chooseWorkerEntry(worker);
  if (line.flags.has('--test')) return runEntry(); // Only the processes of the tests load anything first.
  for (const name of line.flags.get('--require') ?? []) moduleAt(mainScript.path).require(name);
  const imports = line.flags.get('--import');
  return imports === undefined ? runEntry() : importFirst(imports, runEntry);
}

async function importFirst(names: string[], runEntry: () => Evaluation): Promise<void> {
  for (const name of names) await natives.importNow(natives.resolve(name, mainScript.path, true));
  await runEntry();
}

/** Returns, if the code is an ES module, a function that tells whether it has yet to finish. */
export function startCommand(command: Command): (() => boolean) | undefined {
  let evaluation: Evaluation;
  attempt(() => {
    try {
      evaluation = start(command);
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      writeOutput(2, `node: ${error.message}\n`);
      process.exit(usageExitCode);
    }
  });
  if (evaluation === undefined) return undefined;
  let isPending = true;
  loopTimes.start = now();
  evaluation
    .finally(() => {
      isPending = false;
    })
    .catch((error) => handlers.uncaught(error, 'unhandledRejection'));
  runMicrotasks();
  return () => isPending;
}
