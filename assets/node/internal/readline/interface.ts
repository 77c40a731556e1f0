// Reading lines from a stream. With `terminal: true`, the input goes through editor.ts.

import { StringDecoder } from '../../string_decoder.ts';
import { now } from '../clock.ts';
import { invalidArgValue, nodeError } from '../errors.ts';
import { callable } from '../events/callable.ts';
import { EventEmitter, initEmitter } from '../events/emitter.ts';
import { iterateEvents } from '../events/waiting.ts';
import { nextTick } from '../loop.ts';
import type { AnyStream } from '../stream/types.ts';
import { validateAbortSignal, validateInteger, validateString } from '../validators.ts';
import { type AbortSignal, onAbort } from '../web/abort.ts';
import type { Output } from './cursor.ts';
import { cursorOf, type Edited, Editor, type Position } from './editor.ts';
import { emitKeypressEvents, type Key } from './keys.ts';

export interface InterfaceOptions {
  input: unknown;
  output?: Output;
  completer?: unknown;
  terminal?: boolean;
  prompt?: string;
  crlfDelay?: number;
  history?: string[];
  historySize?: number;
  removeHistoryDuplicates?: boolean;
  escapeCodeTimeout?: number;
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
  editor?: Editor;
  prompt: string;
  /** A question that waits for its line, and the prompt that it replaced. */
  question?: { answer(line: string): void; prompt: string };
  lines?: AsyncIterableIterator<string>;
}

const hidden: unique symbol = Symbol('readline');

function checkOpen(lines: LineReader): void {
  if (lines.closed) throw nodeError(Error, 'ERR_USE_AFTER_CLOSE', 'readline was closed');
}

const asEdited = (lines: LineReader): Edited => lines as unknown as Edited;

function deliver(lines: LineReader, line: string): void {
  const { question } = lines[hidden];
  if (question) {
    cancelQuestion(lines);
    question.answer(line);
  } else {
    lines.emit('line', line);
  }
}

function receive(lines: LineReader, data: string | Uint8Array): void {
  for (const line of lines[hidden].splitter.add(data, lines.crlfDelay)) deliver(lines, line);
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

  prompt(preserveCursor?: boolean): void {
    if (this.paused) this.resume();
    const { editor, prompt } = this[hidden];
    if (editor && !preserveCursor) asEdited(this).cursor = 0;
    if (editor) editor.redraw();
    else this._writeToOutput(prompt);
  }

  _writeToOutput(text: string): void {
    validateString(text, 'stringToWrite');
    this.output?.write(text);
  }

  close(): void {
    if (this.closed) return;
    this.pause();
    if (this[hidden].editor) setRawMode(this, false);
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

  write(data?: string | Uint8Array | null, key?: Key | null): void {
    checkOpen(this);
    if (this.paused) this.resume();
    const { editor } = this[hidden];
    if (editor) editor.press(data instanceof Uint8Array ? `${data}` : data, key ?? undefined);
    else if (data !== undefined && data !== null) receive(this, data);
  }

  clearLine(): void {
    const { editor } = this[hidden];
    if (editor) editor.startLine();
    else this._writeToOutput('\r\n');
  }

  getCursorPos(): Position {
    return cursorOf(asEdited(this));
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

function setRawMode(lines: LineReader, isRaw: boolean): void {
  (lines.input as { setRawMode?(isRaw: boolean): void }).setRawMode?.(isRaw);
}

function listen(lines: LineReader): void {
  const { input } = lines;
  const { editor, splitter } = lines[hidden];
  if (editor) {
    emitKeypressEvents(input, asEdited(lines));
    setRawMode(lines, true);
  }
  const listeners = Object.entries({
    error: (error: unknown) => lines.emit('error', error),
    ...(editor
      ? { keypress: (text: unknown, key?: Key) => editor.press(text, key) }
      : { data: (data: string | Uint8Array) => receive(lines, data) }),
    end() {
      const rest = editor ? asEdited(lines).line : splitter.rest;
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
  const isTerminal = Boolean(options.terminal ?? options.output?.isTTY);
  const state: Hidden = { splitter: new LineSplitter(), prompt: options.prompt ?? '> ' };
  if (isTerminal) state.editor = new Editor(asEdited(self), (line) => deliver(self, line));
  Object.defineProperty(self, hidden, { value: state });
  Object.assign(self, {
    isCompletionEnabled: true,
    escapeCodeTimeout: options.escapeCodeTimeout ?? 500,
    tabSize,
    removeHistoryDuplicates: Boolean(options.removeHistoryDuplicates),
    history: options.history ?? [],
    historySize: options.historySize ?? 30,
    line: '',
    cursor: 0,
    output: options.output,
    input: options.input,
    crlfDelay: Math.max(100, options.crlfDelay || 0),
    completer: options.completer,
    terminal: isTerminal,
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
