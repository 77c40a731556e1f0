import { callable } from './internal/events/callable.ts';
import { clearLine, clearScreenDown, cursorTo, moveCursor } from './internal/readline/cursor.ts';
import { ask, type InterfaceArguments, initLineReader, LineReader } from './internal/readline/interface.ts';
import { emitKeypressEvents } from './internal/readline/keys.ts';
import type { AbortSignal } from './internal/web/abort.ts';
import promises from './readline/promises.ts';

type Answer = (line: string) => void;

class InterfaceMethods extends LineReader {
  question(query: string, options: { signal?: AbortSignal } | Answer | undefined, callback?: Answer): void {
    const answer = typeof options === 'function' ? options : callback;
    ask(this, query, typeof options === 'function' ? undefined : options?.signal, (line) => answer?.(line));
  }
}

export type Interface = InterfaceMethods;
export const Interface = callable('Interface', InterfaceMethods, initLineReader);

Object.defineProperty(Interface.prototype.question, Symbol.for('nodejs.util.promisify.custom'), {
  value: promises.Interface.prototype.question,
});

export function createInterface(...args: InterfaceArguments): Interface {
  return new Interface(...args);
}

export default {
  Interface,
  clearLine,
  clearScreenDown,
  createInterface,
  cursorTo,
  emitKeypressEvents,
  moveCursor,
  promises,
};
