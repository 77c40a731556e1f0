// RegExp.$1 and its kin. Recording slows every match, so it starts only when the host loads a file that names them.

import { unsupported } from '../unsupported.ts';
import { defineMethods } from './methods.ts';

interface Match {
  groups: (string | undefined)[];
  input: string;
  index: number;
}

let last: Match | undefined;

export function recordMatches(): void {
  if (last !== undefined) return;
  last = { groups: [''], input: '', index: 0 };
  const { exec } = RegExp.prototype;
  defineMethods(RegExp.prototype, {
    exec(this: RegExp, text: string): RegExpExecArray | null {
      const match = exec.call(this, text);
      if (match !== null) last = { groups: match.slice(), input: match.input, index: match.index };
      return match;
    },
  });
}

export function addLastMatch(): void {
  const readers: [names: string[], read: (match: Match) => string | undefined][] = [
    [['input', '$_'], ({ input }) => input],
    [['lastMatch', '$&'], ({ groups }) => groups[0]],
    [['lastParen', '$+'], ({ groups }) => groups.slice(1).at(-1)],
    [['leftContext', '$`'], ({ input, index }) => input.slice(0, index)],
    [['rightContext', "$'"], ({ input, index, groups }) => input.slice(index + (groups[0] as string).length)],
  ];
  for (let n = 1; n <= 9; n++) readers.push([[`$${n}`], ({ groups }) => groups[n]]);
  for (const [names, read] of readers) {
    const get = (): string => (last === undefined ? unsupported(`RegExp.${names[0]}`) : (read(last) ?? ''));
    for (const name of names) Object.defineProperty(RegExp, name, { get, set() {}, configurable: true });
  }
}
