// Reading lines from a stream. Line editing is left out, because no job has a terminal.

import { StringDecoder } from '../../string_decoder.ts';
import { now } from '../clock.ts';
import { invalidArgValue, nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { EventEmitter, initEmitter } from '../events/emitter.ts';
import { iterateEvents } from '../events/waiting.ts';
import { nextTick } from '../loop.ts';
import type { AnyStream } from '../stream/types.ts';
import { unsupported } from '../unsupported.ts';
import { validateAbortSignal, validateInteger, validateString } from '../validators.ts';
import { type AbortSignal, onAbort } from '../web/abort.ts';
import type { Output } from './cursor.ts';

export interface InterfaceOptions {
  input: unknown;
  output?: Output;
  completer?: unknown;
  terminal?: boolean;
  prompt?: string;
  crlfDelay?: number;
  history?: string[];
  historySize?: number;
  tabSize?: number;
  signal?: AbortSignal;
}

export type InterfaceArguments = [input: unknown, output?: Output, completer?: unknown, terminal?: boolean];

const lineBreak = /\r\n|[\n\r\u2028\u2029]/;

/** Cuts text that arrives in pieces into lines. */
class LineSplitter {
  /** The start of a line that has not ended yet. */
  rest = '';
  #decoder = new StringDecoder('utf8');
  /** When the last piece arrived, if it ended in a carriage return. */
  #returnAt: number | undefined;

  add(data: string | Uint8Array, crlfDelay: number): string[] {
    let text = typeof data === 'string' ? data : this.#decoder.write(data);
    if (text === '') return [];
    if (this.#returnAt !== undefined && text[0] === '\n' && now() - this.#returnAt <= crlfDelay) text = text.slice(1);
    this.#returnAt = text.endsWith('\r') ? now() : undefined;
    // Splitting at a string is many times quicker than at a pattern.
    const plain = !text.includes('\r') && !text.includes('\u2028') && !text.includes('\u2029');
    const lines = plain ? text.split('\n') : text.split(lineBreak);
    lines[0] = this.rest + lines[0];
    this.rest = lines.pop() as string;
    return lines;
  }
}

interface Hidden {
  splitter: LineSplitter;
  prompt: string;
  /** A question that waits for its line, and the prompt that it replaced. */
  question?: { answer(line: string): void; prompt: string };
  lines?: AsyncIterableIterator<string>;
}

const hidden: unique symbol = Symbol('readline');

function checkOpen(lines: LineReader): void {
  if (lines.closed) throw nodeError(Error, 'ERR_USE_AFTER_CLOSE', 'readline was closed');
}

function receive(lines: LineReader, data: string | Uint8Array): void {
  const state = lines[hidden];
  for (const line of state.splitter.add(data, lines.crlfDelay)) {
    const { question } = state;
    if (question) {
      cancelQuestion(lines);
      question.answer(line);
    } else {
      lines.emit('line', line);
    }
  }
}

function cancelQuestion(lines: LineReader): void {
  const state = lines[hidden];
  state.prompt = state.question?.prompt ?? state.prompt;
  state.question = undefined;
}

/** Shows `query`, and gives the next line to `answer` unless the signal aborts first. */
export function ask(
  lines: LineReader,
  query: string,
  signal: AbortSignal | undefined,
  answer: (line: string) => void,
  aborted?: () => void,
): void {
  validateAbortSignal(signal, 'options.signal');
  if (signal?.aborted) {
    aborted?.();
    return;
  }
  checkOpen(lines);
  const state = lines[hidden];
  if (!state.question) {
    const ignoreSignal =
      signal &&
      onAbort(signal, () => {
        cancelQuestion(lines);
        lines.clearLine();
        aborted?.();
      });
    state.question = {
      prompt: state.prompt,
      answer(line) {
        ignoreSignal?.();
        answer(line);
      },
    };
    state.prompt = query;
  }
  lines.prompt();
}

class LineReaderMethods extends EventEmitter {
  declare input: AnyStream;
  declare output: Output | undefined;
  declare crlfDelay: number;
  declare paused: boolean | undefined;
  declare closed: boolean | undefined;
  declare [hidden]: Hidden;

  get columns(): number {
    return this.output?.columns || Number.POSITIVE_INFINITY;
  }

  setPrompt(prompt: string): void {
    this[hidden].prompt = prompt;
  }

  getPrompt(): string {
    return this[hidden].prompt;
  }

  prompt(): void {
    if (this.paused) this.resume();
    validateString(this[hidden].prompt, 'stringToWrite');
    this.output?.write(this[hidden].prompt);
  }

  close(): void {
    if (this.closed) return;
    this.pause();
    this.closed = true;
    this.emit('close');
  }

  pause(): this | undefined {
    checkOpen(this);
    if (this.paused) return undefined;
    this.input.pause?.();
    this.paused = true;
    this.emit('pause');
    return this;
  }

  resume(): this | undefined {
    checkOpen(this);
    if (!this.paused) return undefined;
    this.input.resume?.();
    this.paused = false;
    this.emit('resume');
    return this;
  }

  write(data?: string | Uint8Array | null): void {
    checkOpen(this);
    if (this.paused) this.resume();
    if (data !== undefined && data !== null) receive(this, data);
  }

  clearLine(): void {
    this.output?.write('\r\n');
  }

  getCursorPos(): { cols: number; rows: number } {
    const rows = this[hidden].prompt.split('\n');
    return { cols: (rows.at(-1) as string).length, rows: rows.length - 1 };
  }

  [Symbol.asyncIterator](): AsyncIterableIterator<string> {
    const options = { close: ['close'], highWaterMark: 1024 };
    this[hidden].lines ??= iterateEvents(this, 'line', options, (args) => args[0] as string);
    return this[hidden].lines;
  }

  [Symbol.dispose](): void {
    this.close();
  }
}

function listen(lines: LineReader): void {
  const { input } = lines;
  const listeners = Object.entries({
    error: (error: unknown) => lines.emit('error', error),
    data: (data: string | Uint8Array) => receive(lines, data),
    end() {
      const { rest } = lines[hidden].splitter;
      if (rest !== '') lines.emit('line', rest);
      lines.close();
    },
  });
  for (const [name, listener] of listeners) input.on(name, listener);
  lines.once('close', () => {
    for (const [name, listener] of listeners) input.removeListener(name, listener);
  });
}

export function initLineReader(self: LineReader, ...[input, output, completer, terminal]: InterfaceArguments): void {
  initEmitter(self);
  const given = input as InterfaceOptions | undefined;
  const options: InterfaceOptions = given?.input ? given : { input, output, completer, terminal };
  const { signal, tabSize = 8 } = options;
  validateAbortSignal(signal, 'options.signal');
  validateInteger(tabSize, 'tabSize', 1, 2 ** 32 - 1);
  if (options.completer !== undefined && typeof options.completer !== 'function') {
    throw invalidArgValue('completer', options.completer);
  }
  if (options.terminal ?? options.output?.isTTY) unsupported('readline with terminal: true');

  const state: Hidden = { splitter: new LineSplitter(), prompt: options.prompt ?? '> ' };
  Object.defineProperty(self, hidden, { value: state });
  Object.assign(self, {
    tabSize,
    history: options.history ?? [],
    historySize: options.historySize ?? 30,
    line: '',
    cursor: 0,
    output: options.output,
    input: options.input,
    crlfDelay: Math.max(100, options.crlfDelay || 0),
    completer: options.completer,
    terminal: false,
  });
  listen(self);
  if (signal?.aborted) nextTick(() => self.close());
  else if (signal)
    self.once(
      'close',
      onAbort(signal, () => self.close()),
    );
  self.input.resume?.();
}

export type LineReader = LineReaderMethods;
export const LineReader = callable('InterfaceConstructor', LineReaderMethods, initLineReader);
