// An error's heading and frames, as inspect shows them.

import { isError } from '../types.ts';
import type { Walk } from './walk.ts';
import { type Identity, title } from './names.ts';

const frameStart = '\n    at';

/** Reads a property whose getter may throw. */
function peek(error: object, key: string): unknown {
  try {
    return Reflect.get(error, key);
  } catch {
    return undefined;
  }
}

function summary(error: Error): string {
  try {
    return Error.prototype.toString.call(error);
  } catch {
    return Object.prototype.toString.call(error);
  }
}

function stackOf(error: Error, walk: Walk): string {
  const stack = peek(error, 'stack');
  if (!stack) return summary(error);
  if (typeof stack === 'string') return stack;
  return `${summary(error)}\n    ${walk.showInside(error, stack, 4)}`;
}

/** Puts the class's name in the heading, where a subclass has left the name that it inherited. */
function withClassName(stack: string, errorName: unknown, identity: Identity): string {
  let name = String(errorName ?? identity.name ?? 'Error');
  let kind = 'Error';
  if (identity.name === null) {
    name = (/^([A-Z][\w ()[\]-]+)(?::|\n {4}at)/.exec(stack) ?? /^([\w-]*Error)$/.exec(stack))?.[1] ?? '';
    kind = name || kind;
  } else if (!name.endsWith('Error') || !stack.startsWith(name) || !':\n'.includes(stack[name.length] ?? ':')) {
    return stack;
  }
  const className = title(identity, kind);
  if (className === name) return stack;
  const rest = stack.slice(name.length);
  if (name === '') return `${className}: ${rest}`;
  return className.includes(name) ? className + rest : `${className} [${name}]${rest}`;
}

/** Finds the first run of more than three frames that an error shares with its cause. */
function sharedRun(frames: string[], causeFrames: string[]): { start: number; length: number } | undefined {
  for (let start = 0; start < frames.length - 3; start++) {
    const other = causeFrames.indexOf(frames[start]);
    if (other === -1) continue;
    let length = 1;
    while (start + length < frames.length && frames[start + length] === causeFrames[other + length]) length++;
    if (length > 3) return { start, length };
  }
  return undefined;
}

function showFrames(error: Error, text: string, walk: Walk): string {
  const { stylize, colors } = walk.settings;
  const frames = text.split('\n');
  const cause = peek(error, 'cause');
  const causeStack = isError(cause) ? peek(cause, 'stack') : undefined;
  if (typeof causeStack === 'string' && causeStack.includes(frameStart)) {
    const run = sharedRun(frames, causeStack.slice(causeStack.indexOf(frameStart) + 1).split('\n'));
    if (run !== undefined) {
      const hidden = run.length - 2;
      frames.splice(
        run.start + 1,
        hidden,
        stylize(`    ... ${hidden} lines matching cause stack trace ...`, 'undefined'),
      );
    }
  }
  if (!colors) return frames.join('\n');
  return frames.map((frame) => (/[ (]node:/.test(frame) ? stylize(frame, 'undefined') : frame)).join('\n');
}

/** Returns the error's text, and adjusts `keys` to the properties that should follow it. */
export function errorText(error: Error, identity: Identity, keys: (string | symbol)[], walk: Walk): string {
  let stack = stackOf(error, walk);
  if (!walk.settings.showHidden) {
    for (const key of ['name', 'message', 'stack']) {
      if (!keys.includes(key)) continue;
      const value = peek(error, key);
      if (key === 'stack' || (typeof value === 'string' && stack.includes(value))) keys.splice(keys.indexOf(key), 1);
    }
  }
  if (Object.hasOwn(error, 'cause') && !keys.includes('cause')) keys.push('cause');
  if (Object.hasOwn(error, 'errors') && Array.isArray(peek(error, 'errors')) && !keys.includes('errors')) {
    keys.push('errors');
  }

  stack = withClassName(stack, peek(error, 'name'), identity);
  // The message may itself hold lines that look like frames.
  const message = peek(error, 'message');
  const messageAt = typeof message === 'string' && message !== '' ? stack.indexOf(message) : -1;
  const framesAt = stack.indexOf(frameStart, messageAt > 0 ? messageAt + (message as string).length : 0);
  const text =
    framesAt === -1
      ? `[${stack}]`
      : `${stack.slice(0, framesAt)}\n${showFrames(error, stack.slice(framesAt + 1), walk)}`;
  return walk.indented(text);
}
