// Gives the errors that the engine makes the messages that V8 would give them.

import { natives } from '../../natives.ts';
import type { CallSite } from '../../call-site.ts';
import { builtInTranslations } from './built-ins.ts';
import { operationTranslations } from './operations.ts';
import { ErrorContext, type Translation } from './context.ts';
import { describeSyntaxError } from './syntax.ts';

const exact = new Map<string, Translation>();
/** The messages in which % stands for a variable part. */
const templates: [start: string, end: string, translation: Translation][] = [];
const translations = { ...operationTranslations, ...builtInTranslations };
for (const [message, translation] of Object.entries(translations)) {
  const [start, end] = message.split('%');
  if (end === undefined) exact.set(message, translation);
  else templates.push([start, end, translation]);
}

// This runs once, when the snapshot is built, so that a new build of the engine cannot quietly lose a translation.
const changed = Object.keys(translations).filter((message) => !message.split('%').every(natives.hasText));
if (changed.length > 0) throw new Error(`QuickJS no longer has these messages:\n${changed.join('\n')}`);

function translationFor(message: string): [translation: Translation | undefined, quoted: string] {
  if (exact.has(message)) return [exact.get(message), ''];
  for (const [start, end, translation] of templates) {
    if (message.startsWith(start) && message.endsWith(end))
      return [translation, message.slice(start.length, message.length - end.length)];
  }
  return [undefined, ''];
}

function messageFor({ name, message }: Error, hook: unknown, site: CallSite | undefined): string | undefined {
  if (name === 'URIError') return 'URI malformed';
  if (name === 'AggregateError') return 'All promises were rejected';
  const [translation, quoted] = translationFor(message);
  if (translation) return typeof translation === 'string' ? translation : translation(new ErrorContext(hook), quoted);
  return name === 'SyntaxError' ? describeSyntaxError(message, new ErrorContext(hook), site) : undefined;
}

/** Call it from the hook that the engine calls about a new error, while the failing frames are live. */
export function translateError(error: Error, hook: unknown, site: CallSite | undefined): void {
  try {
    const message = messageFor(error, hook, site);
    if (message === undefined) return;
    if (error.message === 'string too long') Object.setPrototypeOf(error, RangeError.prototype);
    Object.defineProperty(error, 'message', { value: message, writable: true, configurable: true });
  } catch (failure) {
    // The cause may be a feature that the engine lacks. Otherwise the stack has ended, and its message stays.
    const { code, message } = Object(failure) as Error & { code?: string };
    if (code === 'ERR_SANDBOX_UNSUPPORTED') Object.assign(error, { code, message });
  }
}
