// The escape sequences that move a terminal's cursor, and the functions that write them.

import { invalidArgValue, nodeError } from '../errors.ts';
import { nextTick } from '../loop.ts';
import { validateFunction } from '../validators.ts';

type Callback = (error?: unknown) => void;

export interface Output {
  isTTY?: boolean;
  columns?: number;
  write(text: string, callback?: Callback): boolean;
}

const csi = '\x1b[';

export const escapes = {
  to: (x: number, y: unknown) => (typeof y === 'number' ? `${csi}${y + 1};${x + 1}H` : `${csi}${x + 1}G`),
  by(dx: number, dy: number): string {
    const across = dx ? `${csi}${Math.abs(dx)}${dx < 0 ? 'D' : 'C'}` : '';
    return across + (dy ? `${csi}${Math.abs(dy)}${dy < 0 ? 'A' : 'B'}` : '');
  },
  clearLine: (direction: number) => `${csi}${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`,
  clearDown: `${csi}0J`,
};

function send(stream: Output | null | undefined, text: string, callback: Callback | undefined): boolean {
  if (callback !== undefined) validateFunction(callback, 'callback');
  if (stream && text) return stream.write(text, callback);
  if (callback) nextTick(() => callback(null));
  return true;
}

export function cursorTo(stream: Output | undefined, x: number, y?: number | Callback, callback?: Callback): boolean {
  if (Number.isNaN(x)) throw invalidArgValue('x', x);
  if (Number.isNaN(y)) throw invalidArgValue('y', y);
  if (stream && typeof x !== 'number' && typeof y === 'number') {
    throw nodeError(TypeError, 'ERR_INVALID_CURSOR_POS', 'Cannot set cursor row without setting its column');
  }
  return send(stream, typeof x === 'number' ? escapes.to(x, y) : '', typeof y === 'function' ? y : callback);
}

export function moveCursor(stream: Output | undefined, dx: number, dy: number, callback?: Callback): boolean {
  return send(stream, escapes.by(dx, dy), callback);
}

export function clearLine(stream: Output | undefined, direction: number, callback?: Callback): boolean {
  return send(stream, escapes.clearLine(direction), callback);
}

export function clearScreenDown(stream: Output | undefined, callback?: Callback): boolean {
  return send(stream, escapes.clearDown, callback);
}
