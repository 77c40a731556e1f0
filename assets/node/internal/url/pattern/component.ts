// Compiles the pattern of one component of a URL to a regular expression, and to its normal form as text.

import { Malformed, nameCharacter, type Token, tokenize } from './tokens.ts';

/** Fixed text, or a group with the text around it. */
interface Part {
  /** It is '' for fixed text, which is then all in `prefix`. */
  name: string;
  regexp: string;
  prefix: string;
  suffix: string;
  modifier: string;
}

export interface Syntax {
  /** Brings fixed text into the form that it has in a parsed URL. */
  encode(text: string): string;
  /** Where a named group ends. */
  delimiter?: '.' | '/';
  ignoreCase?: boolean;
}

const anything = '.*';

export const escapePattern = (text: string): string => text.replace(/[+*?:{}()\\]/g, '\\$&');
const escapeRegExp = (text: string): string => text.replace(/[.+*?^${}()[\]|/\\]/g, '\\$&');
const segmentOf = ({ delimiter }: Syntax): string => `[^${escapeRegExp(delimiter ?? '')}]+?`;
/** A group takes this character with it when it is left out or repeated. */
const impliedPrefix = ({ delimiter }: Syntax): string => (delimiter === '/' ? '/' : '');
const isNamed = (part: Part): boolean => /^\D/.test(part.name);

function parse(pattern: string, syntax: Syntax): Part[] {
  const tokens = tokenize(pattern);
  const parts: Part[] = [];
  let [at, numbered, pending] = [0, 0, ''];

  const take = (type: Token['type']): string | undefined => (tokens[at].type === type ? tokens[at++].value : undefined);
  const takeRegExp = (name?: string): string | undefined =>
    take('regexp') ?? (name === undefined && take('*') ? anything : undefined);
  function takeText(): string {
    let text = '';
    while (tokens[at].type === 'char' || tokens[at].type === 'escaped') text += tokens[at++].value;
    return text;
  }
  function addFixed(text: string, modifier: string): void {
    if (text) parts.push({ name: '', regexp: '', prefix: syntax.encode(text), suffix: '', modifier });
  }
  function add(prefix: string, given: string | undefined, regexp: string | undefined, suffix: string): void {
    const modifier = take('?') ?? take('*') ?? '';
    const isFixed = given === undefined && regexp === undefined;
    if (isFixed && modifier === '') {
      pending += prefix;
      return;
    }
    addFixed(pending, '');
    pending = '';
    if (isFixed) {
      addFixed(prefix, modifier);
      return;
    }
    const name = given ?? `${numbered++}`;
    if (parts.some((part) => part.name === name)) throw new Malformed();
    const [before, after] = [prefix, suffix].map((text) => text && syntax.encode(text));
    parts.push({ name, regexp: regexp ?? segmentOf(syntax), prefix: before, suffix: after, modifier });
  }

  while (take('end') === undefined) {
    const character = take('char');
    const name = take('name');
    const regexp = takeRegExp(name);
    if (name !== undefined || regexp !== undefined) {
      const isImplied = character === impliedPrefix(syntax);
      if (!isImplied) pending += character ?? '';
      add(isImplied ? character : '', name, regexp, '');
    } else if (character !== undefined || tokens[at].type === 'escaped') {
      pending += character ?? take('escaped');
    } else {
      if (!take('{')) throw new Malformed();
      const [prefix, inner] = [takeText(), take('name')];
      const [innerRegExp, suffix] = [takeRegExp(inner), takeText()];
      if (!take('}')) throw new Malformed();
      add(prefix, inner, innerRegExp, suffix);
    }
  }
  addFixed(pending, '');
  return parts;
}

function toRegExp({ name, regexp, modifier, ...around }: Part): string {
  const [prefix, suffix] = [escapeRegExp(around.prefix), escapeRegExp(around.suffix)];
  const repeats = modifier === '*' || modifier === '+';
  if (name === '') return modifier ? `(?:${prefix})${modifier}` : prefix;
  if (prefix + suffix === '') return repeats ? `((?:${regexp})${modifier})` : `(${regexp})${modifier}`;
  if (!repeats) return `(?:${prefix}(${regexp})${suffix})${modifier}`;
  return `(?:${prefix}((?:${regexp})(?:${suffix}${prefix}(?:${regexp}))*)${suffix})${modifier === '*' ? '?' : ''}`;
}

/** Whether a group, written without braces, would be read as something else. */
function needsBraces(syntax: Syntax, part: Part, previous?: Part, next?: Part): boolean {
  // The standard wants them for a prefix in any component, but Node writes them only in a path.
  if (part.suffix !== '' || (syntax.delimiter === '/' && part.prefix !== '' && part.prefix !== '/')) return true;
  if (next && isNamed(part) && part.regexp === segmentOf(syntax) && part.modifier === '') {
    const runsOn = next.name === '' ? nameCharacter.test(next.prefix) : !isNamed(next) && !next.prefix && !next.suffix;
    if (runsOn) return true;
  }
  return part.prefix === '' && previous?.name === '' && previous.prefix.at(-1) === impliedPrefix(syntax);
}

function toText(syntax: Syntax, part: Part, previous?: Part, next?: Part): string {
  const [prefix, suffix] = [escapePattern(part.prefix), escapePattern(part.suffix)];
  if (part.name === '') return part.modifier ? `{${prefix}}${part.modifier}` : prefix;
  const hasBraces = needsBraces(syntax, part, previous, next);
  // Straight after another group, an asterisk would be that group's modifier.
  const standsAlone = !previous?.name || previous.modifier !== '' || hasBraces || prefix !== '';
  let group = `(${part.regexp})`;
  if (!isNamed(part)) group = part.regexp === anything && standsAlone ? '*' : group;
  else if (part.regexp !== segmentOf(syntax)) group = `:${part.name}${group}`;
  else group = `:${part.name}${nameCharacter.test(part.suffix) ? '\\' : ''}`;
  return (hasBraces ? `{${prefix}${group}${suffix}}` : prefix + group) + part.modifier;
}

export type Groups = Record<string, string | undefined>;

export class Component {
  readonly text: string;
  readonly hasRegExpGroups: boolean;
  readonly #names: string[];
  readonly #regexp: RegExp;

  constructor(pattern: string, syntax: Syntax) {
    const parts = parse(pattern, syntax);
    const groups = parts.filter((part) => part.name !== '');
    this.text = parts.map((part, i) => toText(syntax, part, parts[i - 1], parts[i + 1])).join('');
    this.hasRegExpGroups = groups.some(({ regexp }) => regexp !== anything && regexp !== segmentOf(syntax));
    this.#names = groups.map((part) => part.name);
    try {
      this.#regexp = new RegExp(`^${parts.map(toRegExp).join('')}$`, syntax.ignoreCase ? 'vi' : 'v');
    } catch (error) {
      throw error instanceof SyntaxError ? new Malformed() : error;
    }
  }

  match(text: string): Groups | undefined {
    const found = this.#regexp.exec(text);
    if (found === null) return undefined;
    return Object.fromEntries(this.#names.map((name, i) => [name, found[i + 1]]));
  }
}
