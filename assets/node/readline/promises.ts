import { invalidArgType } from '../internal/errors.ts';
import { abortError } from '../internal/events/waiting.ts';
import { nextTick } from '../internal/loop.ts';
import { escapes, type Output } from '../internal/readline/cursor.ts';
import { ask, type InterfaceArguments, LineReader } from '../internal/readline/interface.ts';
import { isWritable } from '../internal/stream/status.ts';
import { validateBoolean, validateInteger } from '../internal/validators.ts';
import type { AbortSignal } from '../internal/web/abort.ts';

export class Interface extends LineReader {
  question(query: string, options?: { signal?: AbortSignal }): Promise<string> {
    const signal = options?.signal;
    return new Promise((resolve, reject) => ask(this, query, signal, resolve, () => reject(abortError(signal))));
  }
}

class Readline {
  #stream: Output;
  #autoCommit: boolean;
  #pending = '';

  constructor(stream: Output, options?: { autoCommit?: boolean }) {
    if (!isWritable(stream)) throw invalidArgType('stream', 'an instance of Writable', stream);
    this.#stream = stream;
    this.#autoCommit = options?.autoCommit ?? false;
    validateBoolean(this.#autoCommit, 'options.autoCommit');
  }

  #add(text: string): this {
    if (!this.#autoCommit) this.#pending += text;
    else if (text) nextTick(() => this.#stream.write(text));
    return this;
  }

  cursorTo(x: number, y?: number): this {
    validateInteger(x, 'x');
    if (y !== undefined && y !== null) validateInteger(y, 'y');
    return this.#add(escapes.to(x, y));
  }

  moveCursor(dx: number, dy: number): this {
    if (!dx && !dy) return this;
    validateInteger(dx, 'dx');
    validateInteger(dy, 'dy');
    return this.#add(escapes.by(dx, dy));
  }

  clearLine(direction: number): this {
    validateInteger(direction, 'dir', -1, 1);
    return this.#add(escapes.clearLine(direction));
  }

  clearScreenDown(): this {
    return this.#add(escapes.clearDown);
  }

  commit(): Promise<unknown> {
    return new Promise((resolve) => {
      this.#stream.write(this.#pending, resolve);
      this.#pending = '';
    });
  }

  rollback(): this {
    this.#pending = '';
    return this;
  }
}

function createInterface(...args: InterfaceArguments): Interface {
  return new Interface(...args);
}

export default { Interface, Readline, createInterface };
