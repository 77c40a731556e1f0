// Turns what a terminal sends into 'keypress' events. Prompt libraries read even a pipe in this way.

import { StringDecoder } from '../../string_decoder.ts';
import { clearTimeout, setTimeout } from '../../timers.ts';
import type { AnyStream } from '../stream/types.ts';
import { unsupported } from '../unsupported.ts';

export interface Key {
  sequence?: string;
  name?: string;
  ctrl?: boolean;
  meta?: boolean;
  shift?: boolean;
  code?: string;
}

/** The interface that listens, if one does. */
interface Listener {
  escapeCodeTimeout?: number;
  isCompletionEnabled?: boolean;
}

const pairs = (text: string): Map<string, string> =>
  new Map(text.split(/\s+/).map((pair) => pair.split('=') as [string, string]));

/** The sequences of xterm, by their last letter or by their number. */
const sequenceNames = pairs(`A=up B=down C=right D=left E=clear F=end H=home P=f1 Q=f2 R=f3 S=f4 Z=tab 1=home 2=insert
  3=delete 4=end 5=pageup 6=pagedown 7=home 8=end 11=f1 12=f2 13=f3 14=f4 15=f5 17=f6 18=f7 19=f8 20=f9 21=f10 23=f11
  24=f12 200=paste-start 201=paste-end`);
const controlNames = new Map(
  Object.entries({ '\r': 'return', '\n': 'enter', '\t': 'tab', '\b': 'backspace', '\x7f': 'backspace', ' ': 'space' }),
).set('\x1b', 'escape');

const oneKey = /\x1b\x1b?[[O][\d;]*[^\d;]|\x1b{0,2}[^\x1b]|\x1b{3}/uy;
const startOfKey = /\x1b\x1b?(?:[[O][\d;]*)?$/y;
const controlSequence = /^\x1b\x1b?([[O])(?:(\d+)(?:;(\d+))?~|(?:1;)?(\d)?([A-Z]))$/;

function describeSequence(sequence: string): Key {
  const [, opener, number, numberModifier, letterModifier, letter] = controlSequence.exec(sequence) ?? [];
  const name = sequenceNames.get(letter ?? number) ?? unsupported(`the key ${JSON.stringify(sequence)} in readline`);
  const held = Number(numberModifier ?? letterModifier ?? 1) - 1;
  const shift = Boolean(held & 1) || letter === 'Z';
  const code = opener + (letter ?? `${number}~`);
  return { sequence, name, ctrl: Boolean(held & 4), meta: Boolean(held & 10), shift, code };
}

function describe(sequence: string): Key {
  if (/^\x1b\x1b?[[O]/.test(sequence)) return describeSequence(sequence);
  const meta = sequence[0] === '\x1b';
  const character = sequence.replace(/^\x1b\x1b?/, '') || '\x1b';
  const ctrl = !controlNames.has(character) && character <= '\x1a';
  const letter = ctrl ? String.fromCharCode(character.charCodeAt(0) + 96) : /^[\da-z]$/i.exec(character)?.[0];
  const name = controlNames.get(character) ?? letter?.toLowerCase();
  return { sequence, name, ctrl, meta, shift: /^[A-Z]$/.test(character) };
}

const decoded = new WeakSet<object>();

export function emitKeypressEvents(stream: AnyStream, listener: Listener = {}): void {
  if (decoded.has(stream)) return;
  decoded.add(stream);
  const decoder = new StringDecoder('utf8');
  let rest = '';
  let timer: ReturnType<typeof setTimeout> | undefined;

  function press(sequence: string): void {
    stream.emit('keypress', sequence[0] === '\x1b' ? undefined : sequence, describe(sequence));
  }

  function onData(data: string | Uint8Array): void {
    if (stream.listenerCount('keypress') === 0) {
      stream.removeListener('data', onData);
      stream.on('newListener', onNewListener);
      return;
    }
    clearTimeout(timer);
    const text = rest + (typeof data === 'string' ? data : decoder.write(data));
    let at = 0;
    for (rest = ''; at < text.length; ) {
      startOfKey.lastIndex = oneKey.lastIndex = at;
      if (startOfKey.test(text)) break;
      const [sequence] = oneKey.exec(text) as RegExpExecArray;
      at += sequence.length;
      listener.isCompletionEnabled = at === text.length; // All but the last key of a chunk count as pasted.
      press(sequence);
    }
    rest = text.slice(at);
    // Only time tells the Escape key from the start of a sequence.
    if (!rest.endsWith('\x1b')) return;
    timer = setTimeout(() => {
      const sequence = rest;
      rest = '';
      press(sequence);
    }, listener.escapeCodeTimeout ?? 500);
  }

  function onNewListener(name: unknown): void {
    if (name !== 'keypress') return;
    stream.on('data', onData);
    stream.removeListener('newListener', onNewListener);
  }

  if (stream.listenerCount('keypress') > 0) stream.on('data', onData);
  else stream.on('newListener', onNewListener);
}
