// The methods of a console, over any pair of streams.

import process from '../../process.ts';
import { now } from '../clock.ts';
import { invalidArgType } from '../errors.ts';
import { formatList } from '../inspect/format.ts';
import { inspect, type InspectOptions } from '../inspect/inspect.ts';
import { renderTable } from './table.ts';

export interface Output {
  write(text: string): unknown;
  isTTY?: boolean;
}

/** Where a console writes, and how. */
export interface Target {
  write(fd: 1 | 2, text: string): void;
  inspectOptions(fd: 1 | 2): InspectOptions | undefined;
  groupIndentation: number;
}

interface Self {
  log(...args: unknown[]): void;
  warn(...args: unknown[]): void;
  error(...args: unknown[]): void;
}

function duration(ms: number): string {
  if (ms < 1000) return `${Number(ms.toFixed(3))}ms`;
  if (ms < 60_000) return `${(ms / 1000).toFixed(3)}s`;
  const hours = Math.floor(ms / 3_600_000);
  const minutes = Math.floor((ms % 3_600_000) / 60_000);
  const seconds = ((ms % 60_000) / 1000).toFixed(3).padStart(6, '0');
  if (hours === 0) return `${minutes}:${seconds} (m:ss.mmm)`;
  return `${hours}:${String(minutes).padStart(2, '0')}:${seconds} (h:mm:ss.mmm)`;
}

/** Makes the methods of `self`. They need no `this`, and those built on log, warn or error see a script's patches. */
export function consoleMethods(self: Self, target: Target) {
  const counts = new Map<string, number>();
  const timers = new Map<string, number>();
  let margin = '';

  function writeLine(fd: 1 | 2, text: string): void {
    target.write(fd, margin === '' ? `${text}\n` : `${margin}${text.replaceAll('\n', `\n${margin}`)}\n`);
  }

  function print(fd: 1 | 2, args: unknown[]): void {
    writeLine(fd, formatList(args, target.inspectOptions(fd)));
  }

  function logTime(method: string, label: string, data: unknown[]): void {
    const start = timers.get(label);
    if (start === undefined) process.emitWarning(`No such label '${label}' for console.${method}()`);
    else self.log('%s: %s', label, duration(now() - start), ...data);
  }

  function openGroup(label: unknown[]): void {
    if (label.length > 0) self.log(...label);
    margin += ' '.repeat(target.groupIndentation);
  }

  const methods = {
    log: (...args: unknown[]): void => print(1, args),
    info: (...args: unknown[]): void => print(1, args),
    debug: (...args: unknown[]): void => print(1, args),
    warn: (...args: unknown[]): void => print(2, args),
    error: (...args: unknown[]): void => print(2, args),
    dir(value: unknown, options?: InspectOptions): void {
      writeLine(1, inspect(value, { customInspect: false, ...target.inspectOptions(1), ...options }));
    },
    time(label: unknown = 'default'): void {
      if (timers.has(`${label}`)) process.emitWarning(`Label '${label}' already exists for console.time()`);
      else timers.set(`${label}`, now());
    },
    timeEnd(label: unknown = 'default'): void {
      logTime('timeEnd', `${label}`, []);
      timers.delete(`${label}`);
    },
    timeLog: (label: unknown = 'default', ...data: unknown[]): void => logTime('timeLog', `${label}`, data),
    trace(...args: unknown[]): void {
      const trace = { name: 'Trace', message: formatList(args, target.inspectOptions(2)), stack: '' };
      (Error as unknown as { captureStackTrace(on: object, above: unknown): void }).captureStackTrace(
        trace,
        methods.trace,
      );
      self.error(trace.stack);
    },
    assert(condition?: unknown, ...args: unknown[]): void {
      if (condition) return;
      if (typeof args[0] === 'string') self.warn(`Assertion failed: ${args[0]}`, ...args.slice(1));
      else self.warn('Assertion failed', ...args);
    },
    /** Clears a terminal, which a job's output never is. */
    clear(): void {},
    count(label: unknown = 'default'): void {
      const count = (counts.get(`${label}`) ?? 0) + 1;
      counts.set(`${label}`, count);
      self.log(`${label}: ${count}`);
    },
    countReset(label: unknown = 'default'): void {
      if (!counts.delete(`${label}`)) process.emitWarning(`Count for '${label}' does not exist`);
    },
    group: (...label: unknown[]): void => openGroup(label),
    groupEnd(): void {
      margin = margin.slice(0, margin.length - target.groupIndentation);
    },
    table(data: unknown, columns?: string[]): void {
      if (columns !== undefined && !Array.isArray(columns)) {
        throw invalidArgType('properties', 'an instance of Array', columns);
      }
      self.log(typeof data === 'object' && data !== null ? renderTable(data, columns, target.inspectOptions(1)) : data);
    },
    dirxml: (...args: unknown[]): void => print(1, args),
    groupCollapsed: (...label: unknown[]): void => openGroup(label),
  };
  return methods;
}
