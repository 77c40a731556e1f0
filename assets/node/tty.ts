// A job's standard streams are never terminals.

import { currentProcess } from './internal/events/process.ts';
import { unsupportedFunction } from './internal/unsupported.ts';
import { validateInteger } from './internal/validators.ts';

type Environment = Record<string, string | undefined>;

function isatty(_fd: number): boolean {
  return false;
}

const forcedDepths: Record<string, number> = { '': 4, '1': 4, true: 4, '2': 8, '3': 24 };

/** Packages call this on the prototype, with no terminal, to learn what the environment asks for. */
function getColorDepth(env: Environment = currentProcess().env): number {
  if (env.FORCE_COLOR !== undefined) return forcedDepths[env.FORCE_COLOR] ?? 1;
  if (env.NODE_DISABLE_COLORS || env.NO_COLOR || env.TERM === 'dumb') return 1;
  if (env.COLORTERM === 'truecolor' || env.COLORTERM === '24bit' || /truecolor/.test(env.TERM ?? '')) return 24;
  if (env.TERM?.startsWith('xterm-256')) return 8;
  return env.COLORTERM || /ansi|color|linux|direct|^(con\d*x\d|rxvt|screen|xterm|vt[12]00)/i.test(env.TERM ?? '')
    ? 4
    : 1;
}

function hasColors(count?: number | Environment, env?: Environment): boolean {
  if (count === undefined || typeof count === 'object') return getColorDepth(count ?? env) >= 4;
  validateInteger(count, 'count', 2);
  return count <= 2 ** getColorDepth(env);
}

const ReadStream = unsupportedFunction('tty.ReadStream');
const WriteStream = unsupportedFunction('tty.WriteStream');
Object.assign(WriteStream.prototype, { isTTY: true, getColorDepth, hasColors });

export default { isatty, ReadStream, WriteStream };
