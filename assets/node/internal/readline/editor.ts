// Edits and echoes the line of an interface with `terminal: true`. No job has a terminal, but prompt libraries ask
// for this on any stream. Completion, undo and the rarer keys signal.

import { now } from '../clock.ts';
import { stringWidth, stripEscapes } from '../inspect/width.ts';
import { unsupported } from '../unsupported.ts';
import { clearScreenDown, cursorTo, moveCursor, type Output } from './cursor.ts';
import type { Key } from './keys.ts';

/** The public side of the interface, which scripts read and change. */
export interface Edited {
  line: string;
  cursor: number;
  history: string[];
  historySize: number;
  removeHistoryDuplicates: boolean;
  isCompletionEnabled: boolean;
  completer: unknown;
  crlfDelay: number;
  tabSize: number;
  readonly columns: number;
  output: Output | undefined;
  getPrompt(): string;
  close(): void;
  emit(name: string, ...args: unknown[]): boolean;
  /** Scripts replace this to hide a password. */
  _writeToOutput(text: string): void;
}

export interface Position {
  cols: number;
  rows: number;
}

/** Where the cursor is after a text has been written. */
export function positionAfter(text: string, { columns, tabSize }: Edited): Position {
  let [offset, rows] = [0, 0];
  for (const character of stripEscapes(text)) {
    if (character === '\n') [offset, rows] = [0, rows + (Math.ceil(offset / columns) || 1)];
    else if (character === '\t') offset += tabSize - (offset % tabSize);
    else {
      const width = stringWidth(character);
      // A wide character is not split between two rows.
      offset += width + Number(width === 2 && (offset + 1) % columns === 0);
    }
  }
  return { cols: offset % columns, rows: rows + Math.floor(offset / columns) };
}

export const cursorOf = (edited: Edited): Position =>
  positionAfter(edited.getPrompt() + edited.line.slice(0, edited.cursor), edited);

/** The keys that do the same as a letter with Control. */
const controlKeys: Record<string, string | undefined> = {
  a: 'home',
  b: 'left',
  e: 'end',
  f: 'right',
  h: 'backspace',
  n: 'down',
  p: 'up',
};
const rareKeys = /^(?:ctrl\+(?:[yz]|left|right|delete|backspace)|meta\+(?:[bdfy]|delete|backspace)|[\x1e\x1f])$/;

export class Editor {
  readonly #edited: Edited;
  readonly #onLine: (line: string) => void;
  /** The row of the cursor, counted from the prompt's first. */
  #row = 0;
  #returnAt: number | undefined;
  /** The place in the history, and the start that its entries must have while Up and Down go through it. */
  #recalled = -1;
  #wanted: string | undefined;

  constructor(edited: Edited, onLine: (line: string) => void) {
    this.#edited = edited;
    this.#onLine = onLine;
  }

  redraw(): void {
    const edited = this.#edited;
    const text = edited.getPrompt() + edited.line;
    const [end, cursor] = [positionAfter(text, edited), cursorOf(edited)];
    moveCursor(edited.output, 0, -this.#row);
    cursorTo(edited.output, 0);
    clearScreenDown(edited.output);
    edited._writeToOutput(text);
    if (end.cols === 0) edited._writeToOutput(' '); // A terminal starts a row only for a character.
    cursorTo(edited.output, cursor.cols);
    moveCursor(edited.output, 0, cursor.rows - end.rows);
    this.#row = cursor.rows;
  }

  /** Leaves the line on the screen, and starts an empty one. */
  startLine(): void {
    this.#moveTo(this.#edited.line.length);
    this.#edited._writeToOutput('\r\n');
    Object.assign(this.#edited, { line: '', cursor: 0 });
    this.#row = 0;
  }

  #moveTo(index: number): void {
    const edited = this.#edited;
    const from = cursorOf(edited);
    edited.cursor = index;
    const to = cursorOf(edited);
    if (from.rows === to.rows) moveCursor(edited.output, to.cols - from.cols, 0);
    else this.redraw();
  }

  #remove(start: number, end: number): void {
    const { line } = this.#edited;
    Object.assign(this.#edited, { line: line.slice(0, start) + line.slice(end), cursor: start });
    this.redraw();
  }

  #insert(text: string): void {
    const edited = this.#edited;
    const { line, cursor, isCompletionEnabled: isTyped } = edited;
    const row = isTyped ? cursorOf(edited).rows : 0;
    edited.line = cursor < line.length ? line.slice(0, cursor) + text + line.slice(cursor) : line + text;
    edited.cursor += text.length;
    if (isTyped && (cursor < line.length || cursorOf(edited).rows > row)) this.redraw();
    else edited._writeToOutput(text);
  }

  #enter(): void {
    const edited = this.#edited;
    const { line, history, historySize } = edited;
    if (line.trim() !== '' && historySize > 0) {
      if (history[0] !== line) {
        if (edited.removeHistoryDuplicates && history.includes(line)) history.splice(history.indexOf(line), 1);
        if (history.unshift(line) > historySize) history.pop();
      }
      this.#recalled = -1;
      edited.emit('history', history);
    }
    this.startLine();
    this.#onLine(line);
  }

  #recall(step: 1 | -1): void {
    const { history, line } = this.#edited;
    if (step < 0 ? this.#recalled < 0 : this.#recalled >= history.length || history.length === 0) return;
    const wanted = this.#wanted ?? '';
    do this.#recalled += step;
    while (
      this.#recalled in history &&
      (!history[this.#recalled].startsWith(wanted) || history[this.#recalled] === line)
    );
    const recalled = history[this.#recalled] ?? wanted;
    Object.assign(this.#edited, { line: recalled, cursor: recalled.length });
    this.redraw();
  }

  press(given: unknown, { name = '', ctrl, meta, shift, sequence = '' }: Key = {}): void {
    const edited = this.#edited;
    const { line, cursor } = edited;
    const previous = cursor - (cursor > 1 && (line.codePointAt(cursor - 2) as number) > 0xffff ? 2 : 1);
    const next = cursor + ((line.codePointAt(cursor) ?? 0) > 0xffff ? 2 : 1);
    const isBrowsing = (name === 'up' || name === 'down') && !ctrl && !meta && !shift;
    if (!isBrowsing && this.#wanted !== undefined && this.#recalled === edited.history.length) this.#recalled = -1;
    this.#wanted = isBrowsing ? (this.#wanted ?? line.slice(0, cursor)) : undefined;
    const followsReturn = this.#returnAt !== undefined && now() - this.#returnAt <= edited.crlfDelay;
    if (!ctrl && !meta) this.#returnAt = name === 'return' ? now() : undefined;

    const action = ctrl ? (controlKeys[name] ?? `ctrl+${name}`) : meta ? `meta+${name}` : name;
    if (rareKeys.test(action || sequence) || (action === 'tab' && edited.completer && edited.isCompletionEnabled)) {
      unsupported(`editing a line with the key ${JSON.stringify(action || sequence)} in readline`);
    }
    if (action === 'return' || action === 'enter') {
      if (action === 'return' || !followsReturn) this.#enter();
    } else if (action === 'backspace') {
      if (cursor > 0 && line !== '') this.#remove(previous, cursor);
    } else if (action === 'ctrl+c') edited.emit('SIGINT') || edited.close();
    else if (action === 'ctrl+d' && line === '') edited.close();
    else if (action === 'delete' || action === 'ctrl+d') {
      if (cursor < line.length) this.#remove(cursor, next);
    } else if (action === 'ctrl+u') this.#remove(0, cursor);
    else if (action === 'ctrl+k') this.#remove(cursor, line.length);
    else if (action === 'ctrl+w') {
      if (cursor > 0) this.#remove(startOfWord(line.slice(0, cursor)), cursor);
    } else if (action === 'ctrl+l') {
      cursorTo(edited.output, 0, 0);
      clearScreenDown(edited.output);
      this.redraw();
    } else if (action === 'left') this.#moveTo(Math.max(previous, 0));
    else if (action === 'right') this.#moveTo(Math.min(next, line.length));
    else if (action === 'home' || action === 'end') this.#moveTo(action === 'home' ? 0 : line.length);
    else if (action === 'up' || action === 'down') this.#recall(action === 'up' ? 1 : -1);
    else if (!ctrl && !meta && typeof given === 'string' && given !== '') this.#type(given);
  }

  #type(text: string): void {
    for (const [i, piece] of text.split(/\r\n|[\n\r\u2028\u2029]/).entries()) {
      if (i > 0) this.#enter();
      this.#insert(piece);
    }
  }
}

/** Where the last word of a text starts. A run of punctuation is a word too. */
function startOfWord(text: string): number {
  let start = text.trimEnd().length;
  const kind = /\w/.test(text[start - 1] ?? '') ? /\w/ : /[^\w\s]/;
  while (start > 0 && kind.test(text[start - 1])) start--;
  return start;
}
