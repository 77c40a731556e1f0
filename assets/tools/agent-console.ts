// The console of an agent's `exec`: one stream, objects as JSON, and a prefix for each level.

import type * as util from 'node:util';
import type { PreludeContext } from '../common/setup.ts';

export function installAgentConsole(require: PreludeContext['require']): void {
  const log = console.log.bind(console);
  const inspect = (value: unknown) => (require('node:util') as typeof util).inspect(value);
  const show = (value: unknown): string => {
    if (typeof value !== 'object' || value instanceof Error) return String(value);
    // JSON would show these as {}.
    if (value instanceof Map || value instanceof Set || value instanceof Promise) return inspect(value);
    try {
      return JSON.stringify(value, null, 2) ?? inspect(value);
    } catch {
      return inspect(value);
    }
  };
  const prefixes = { log: '', error: 'ERROR: ', warn: 'WARN: ', info: 'INFO: ' };
  for (const level of ['log', 'error', 'warn', 'info'] as const) {
    console[level] = (...values: unknown[]) => log('%s', prefixes[level] + values.map(show).join(' '));
  }
}
