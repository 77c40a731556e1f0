// Gives the errors that the engine makes the messages that V8 would give them.

import type { CallSite } from '../stack.ts';
import { builtInWordings } from './built-ins.ts';
import { operationWordings } from './operations.ts';
import { Scene, type Wording } from './scene.ts';
import { describeSyntaxError } from './syntax.ts';

const exact = new Map<string, Wording>();
/** The messages in which % stands for a variable part. */
const templates: [start: string, end: string, wording: Wording][] = [];
for (const [message, wording] of Object.entries({ ...operationWordings, ...builtInWordings })) {
  const [start, end] = message.split('%');
  if (end === undefined) exact.set(message, wording);
  else templates.push([start, end, wording]);
}

function wordingFor(message: string): [wording: Wording | undefined, quoted: string] {
  if (exact.has(message)) return [exact.get(message), ''];
  for (const [start, end, wording] of templates) {
    if (message.startsWith(start) && message.endsWith(end))
      return [wording, message.slice(start.length, message.length - end.length)];
  }
  return [undefined, ''];
}

function messageFor({ name, message }: Error, hook: unknown, site: CallSite | undefined): string | undefined {
  if (name === 'URIError') return 'URI malformed';
  if (name === 'AggregateError') return 'All promises were rejected';
  const [wording, quoted] = wordingFor(message);
  if (wording) return typeof wording === 'string' ? wording : wording(new Scene(hook), quoted);
  return name === 'SyntaxError' ? describeSyntaxError(message, new Scene(hook), site) : undefined;
}

/** Call it from the hook that the engine calls about a new error, while the failing frames are live. */
export function rewordError(error: Error, hook: unknown, site: CallSite | undefined): void {
  try {
    const message = messageFor(error, hook, site);
    if (message === undefined) return;
    if (error.message === 'string too long') Object.setPrototypeOf(error, RangeError.prototype);
    Object.defineProperty(error, 'message', { value: message, writable: true, configurable: true });
  } catch (failure) {
    // The fault may be a gap of the engine's. Otherwise the stack has ended, and the engine's words must do.
    const { code, message } = Object(failure) as Error & { code?: string };
    if (code === 'ERR_SANDBOX_UNSUPPORTED') Object.assign(error, { code, message });
  }
}
