// Cuts the text of a URL pattern into tokens, as the URL Pattern standard defines them.

export interface Token {
  /** A plain character is 'char', or 'escaped' after a backslash. '?' stands for '+' too. */
  type: '{' | '}' | '*' | '?' | 'regexp' | 'name' | 'char' | 'escaped' | 'invalid' | 'end';
  value: string;
  index: number;
}

/** What the steps of building a pattern throw. The class turns it into Node's errors. */
export class Malformed extends Error {}

export const nameCharacter = /^[\p{ID_Continue}$\u200c\u200d]/u;
const name = /[\p{ID_Start}$_][\p{ID_Continue}$\u200c\u200d]*/uy;

/** Returns the index after the ")" that closes a regular expression, or -1. It must be ASCII, and capture nothing. */
function endOfRegExp(text: string, start: number): number {
  if (text[start] === '?' || text[start] === ')') return -1;
  for (let at = start, depth = 1; at < text.length; at++) {
    const character = text[at];
    if (character === '\\') at++;
    else if (character === ')' && --depth === 0) return at + 1;
    else if (character === '(' && depth++ && text[at + 1] !== '?') break;
    if (!(text[at] <= '\x7f')) break;
  }
  return -1;
}

const characterAt = (text: string, index: number): string => String.fromCodePoint(text.codePointAt(index) as number);

function tokenAt(text: string, index: number): [type: Token['type'], value: string, end: number] {
  const character = characterAt(text, index);
  const next = index + character.length;
  if (character === '{' || character === '}' || character === '*') return [character, character, next];
  if (character === '?' || character === '+') return ['?', character, next];
  if (character === '\\' && next < text.length) {
    const escaped = characterAt(text, next);
    return ['escaped', escaped, next + escaped.length];
  }
  name.lastIndex = next;
  if (character === ':' && name.test(text)) return ['name', text.slice(next, name.lastIndex), name.lastIndex];
  const end = character === '(' ? endOfRegExp(text, next) : -1;
  if (end > 0) return ['regexp', text.slice(next, end - 1), end];
  return ['\\:('.includes(character) ? 'invalid' : 'char', character, next];
}

export function tokenize(text: string): Token[] {
  const tokens: Token[] = [];
  for (let index = 0; index < text.length; ) {
    const [type, value, end] = tokenAt(text, index);
    tokens.push({ type, value, index });
    index = end;
  }
  return [...tokens, { type: 'end', value: '', index: text.length }];
}
