// RegExp.$1 and its kin. The engine records only where the last match was, so reading one of them runs it again.

import { natives } from '../natives.ts';

interface Match {
  groups: (string | undefined)[];
  input: string;
  index: number;
}

const NativeRegExp = RegExp;
const { exec } = RegExp.prototype;
const flagNames = { i: 'ignoreCase', m: 'multiline', s: 'dotAll', u: 'unicode', v: 'unicodeSets' };
const flagGetters = Object.entries(flagNames).map(
  ([letter, name]) => [letter, Object.getOwnPropertyDescriptor(RegExp.prototype, name)?.get] as const,
);

/** The sticky copy of a pattern that was last used here. Using it makes it the engine's last match. */
let sticky: RegExp | undefined;

function lastMatch(): Match {
  const [pattern, input, index] = natives.lastMatch();
  if (pattern === 0) return { groups: [''], input: '', index };
  if (pattern !== sticky) {
    const flags = flagGetters.map(([letter, get]) => (get?.call(pattern) ? letter : ''));
    sticky = new NativeRegExp(pattern, `${flags.join('')}y`);
  }
  sticky.lastIndex = index;
  return { groups: exec.call(sticky, input) ?? [''], input, index };
}

export function addLastMatch(owner: RegExpConstructor): void {
  const readers: [names: string[], read: (match: Match) => string | undefined][] = [
    [['input', '$_'], ({ input }) => input],
    [['lastMatch', '$&'], ({ groups }) => groups[0]],
    [['lastParen', '$+'], ({ groups }) => groups.slice(1).at(-1)],
    [['leftContext', '$`'], ({ input, index }) => input.slice(0, index)],
    [['rightContext', "$'"], ({ input, index, groups }) => input.slice(index + (groups[0] as string).length)],
  ];
  for (let n = 1; n <= 9; n++) readers.push([[`$${n}`], ({ groups }) => groups[n]]);
  for (const [names, read] of readers) {
    const get = (): string => read(lastMatch()) ?? '';
    for (const name of names) Object.defineProperty(owner, name, { get, set() {}, configurable: true });
  }
}
