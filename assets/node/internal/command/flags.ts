// Reads the command line of the program node. A flag that is not listed here signals.

import { unsupported } from '../unsupported.ts';

const shortNames: Record<string, string | undefined> = {
  '-e': '--eval',
  '-p': '--print',
  '-pe': '--print',
  '-v': '--version',
  '-c': '--check',
  '-r': '--require',
};

const words = (text: string): Set<string> => new Set(text.split(/\s+/).map((word) => `--${word}`));

// Some of these change nothing here: they turn on what Node has by default, tune V8, or add detail to a message.
const withValue = words(`eval require import input-type env-file env-file-if-exists disable-warning title
  test-reporter test-reporter-destination test-name-pattern test-skip-pattern test-concurrency test-timeout
  max-old-space-size max-semi-space-size stack-trace-limit unhandled-rejections`);
const plain = words(`print version check test test-only test-force-exit no-warnings no-deprecation expose-gc
  trace-warnings trace-deprecation trace-uncaught enable-source-maps experimental-strip-types
  experimental-transform-types experimental-detect-module experimental-require-module experimental-sqlite
  experimental-json-modules experimental-modules experimental-fetch experimental-websocket experimental-vm-modules`);

export interface CommandLine {
  /** The values of each flag, by its long name. */
  flags: Map<string, string[]>;
  /** The words of each flag, as they were given. */
  groups: [name: string, words: string[]][];
  /** The script and its arguments. */
  rest: string[];
}

/** The error of a command line that Node would refuse too. */
export class UsageError extends Error {}

export function parseCommandLine(args: string[]): CommandLine {
  const line: CommandLine = { flags: new Map(), groups: [], rest: [] };
  let at = 0;
  while (at < args.length && args[at].startsWith('-') && args[at] !== '-') {
    const start = at++;
    if (args[start] === '--') break;
    const [given, ...attached] = args[start].split('=');
    const name = shortNames[given] ?? given.replaceAll('_', '-');
    const add = (flag: string, value: string) => line.flags.set(flag, [...(line.flags.get(flag) ?? []), value]);
    if (!withValue.has(name) && !plain.has(name)) unsupported(`the flag ${given} of node`);
    // The code after --print may be left out, for --eval or standard input to give.
    const printsCode = name === '--print' && (attached.length > 0 || /^(?!-[-a-z])/.test(args[at] ?? '--'));
    if (plain.has(name)) add(name, '');
    if (withValue.has(name) || printsCode) {
      const value = attached.length > 0 ? attached.join('=') : args[at++];
      if (value === undefined) throw new UsageError(`${given} requires an argument`);
      add(printsCode ? '--eval' : name, value);
    }
    line.groups.push([name, args.slice(start, at)]);
  }
  line.rest = args.slice(at);
  return line;
}

const ownFlags = words('eval print input-type test test-reporter test-reporter-destination test-concurrency');

/** Leaves out the flags that say what this process runs, for a child or a worker that runs something else. */
export const inheritedFlags = (execArgv: string[]): string[] =>
  parseCommandLine(execArgv).groups.flatMap(([name, given]) => (ownFlags.has(name) ? [] : given));
