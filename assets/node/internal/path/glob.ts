// Glob patterns: *, **, ?, [classes], {braces} and the extended forms such as +(a|b).

/** Stands for `**`. */
export const anyDepth = Symbol('**');
/** One segment of a pattern. */
export type Step = string | RegExp | typeof anyDepth;

/** Splits the group that opens at `start`. It returns nothing if the group never closes. */
function group(text: string, start: number, closer: string, divider: string): [string[], end: number] | undefined {
  const choices: string[] = [];
  let from = start + 1;
  for (let i = from, depth = 0; i < text.length; i++) {
    if (text[i] === text[start]) depth++;
    else if (depth > 0) depth -= Number(text[i] === closer);
    else if (text[i] === divider || text[i] === closer) {
      choices.push(text.slice(from, i));
      from = i + 1;
      if (text[i] === closer) return [choices, from];
    }
  }
  return undefined;
}

function sequence(text: string): string[] | undefined {
  const match = /^(?:(-?\d+)\.\.(-?\d+)|([a-z])\.\.([a-z]))(?:\.\.-?(\d+))?$/i.exec(text);
  if (match === null) return undefined;
  const numeric = match[1] !== undefined;
  const ends = numeric ? [match[1], match[2]] : [match[3], match[4]];
  const [first, last] = ends.map((end) => (numeric ? Number(end) : end.charCodeAt(0)));
  const width = ends.some((end) => /^0\d/.test(end)) ? Math.max(ends[0].length, ends[1].length) : 0;
  const stride = (Number(match[5]) || 1) * (last < first ? -1 : 1);
  return Array.from({ length: Math.floor((last - first) / stride) + 1 }, (_, i) =>
    numeric ? String(first + i * stride).padStart(width, '0') : String.fromCharCode(first + i * stride),
  );
}

function expandBraces(pattern: string): string[] {
  for (let open = pattern.indexOf('{'); open >= 0; open = pattern.indexOf('{', open + 1)) {
    const found = group(pattern, open, '}', ',');
    const choices = found && (found[0].length > 1 ? found[0] : sequence(found[0][0]));
    if (found && choices) {
      return choices.flatMap((choice) => expandBraces(pattern.slice(0, open) + choice + pattern.slice(found[1])));
    }
  }
  return [pattern];
}

const namedClasses: Record<string, string> = {
  alnum: '\\p{L}\\p{Nl}\\p{Nd}',
  alpha: '\\p{L}\\p{Nl}',
  ascii: '\\x00-\\x7f',
  blank: '\\p{Zs}\\t',
  cntrl: '\\p{Cc}',
  digit: '\\p{Nd}',
  graph: '\\p{L}\\p{M}\\p{N}\\p{P}\\p{S}',
  lower: '\\p{Ll}',
  print: '\\P{C}',
  punct: '\\p{P}',
  space: '\\s',
  upper: '\\p{Lu}',
  word: '\\p{L}\\p{Nl}\\p{Nd}\\p{Pc}',
  xdigit: 'A-Fa-f0-9',
};

const literal = (character: string): string => `\\u{${(character.codePointAt(0) as number).toString(16)}}`;

function classSource(members: string): string {
  return members.replace(/\[:(\w+):\]|(.)-(.)|./gsu, (whole, name?: string, low?: string, high?: string) => {
    if (name !== undefined) return namedClasses[name] ?? '';
    if (low === undefined || high === undefined) return literal(whole);
    return low <= high ? `${literal(low)}-${literal(high)}` : '';
  });
}

/** `leading` says that the text starts a name, where only a literal dot matches a dot. */
function sourceOf(text: string, leading: boolean): string {
  if (text === '') return '';
  const guard = leading ? '(?!\\.)' : '';
  const extended = /^[?*+@!]\(/.test(text) ? group(text, 1, ')', '|') : undefined;
  if (extended !== undefined) {
    const choices = extended[0].map((choice) => sourceOf(choice, leading && '?@'.includes(text[0]))).join('|');
    const rest = sourceOf(text.slice(extended[1]), false);
    if (text[0] === '!') return `${guard}(?!(?:${choices})${rest}$).*?${rest}`;
    return `(?:${choices})${text[0] === '@' ? '' : text[0]}${rest}`;
  }
  const set = /^\[([!^]?)(\]?(?:\[:\w+:\]|[^\]])*)\]/u.exec(text);
  if (set !== null && set[2] !== '') {
    const source = `${set[2] === '.' ? '' : guard}[${set[1] && '^'}${classSource(set[2])}]`;
    return source + sourceOf(text.slice(set[0].length), false);
  }
  const [first] = text;
  const source = first === '*' ? `${guard}.*` : first === '?' ? `${guard}.` : literal(first);
  return source + sourceOf(text.slice(first.length), false);
}

function stepOf(segment: string): Step {
  if (segment === '**') return anyDepth;
  if (!/[*?[(]/.test(segment)) return segment;
  return new RegExp(`^(?!\\.{0,2}$)${sourceOf(segment.replace(/\*+/g, '*'), true)}$`, 'su');
}

/** Splits a path or a pattern. An empty first or last segment stands for a slash there. */
function segmentsOf(text: string): string[] {
  const kept: string[] = [];
  text.split(/\/+/).forEach((segment, i, all) => {
    const previous = kept.at(-1);
    if (segment === '..' && previous && !['.', '..', '**'].includes(previous)) kept.pop();
    else if (segment !== '.' || i === 0 || i === all.length - 1) kept.push(segment);
  });
  return kept;
}

/** The alternatives that a pattern stands for. */
export function compile(pattern: string): Step[][] {
  return expandBraces(pattern.replaceAll('\\', '/')).map((each) => segmentsOf(each).map(stepOf));
}

function matchFrom(names: string[], at: number, steps: Step[], index: number): boolean {
  const step = steps[index];
  const name = names[at];
  if (step === undefined) return name === undefined || (name === '' && at === names.length - 1);
  if (name === undefined) return false;
  if (step !== anyDepth) {
    return (typeof step === 'string' ? step === name : step.test(name)) && matchFrom(names, at + 1, steps, index + 1);
  }
  if (index === steps.length - 1) return names.slice(at).every((each) => each[0] !== '.');
  return matchFrom(names, at, steps, index + 1) || (name[0] !== '.' && matchFrom(names, at + 1, steps, index));
}

export function matchesAny(path: string, alternatives: Step[][]): boolean {
  const names = segmentsOf(path);
  return alternatives.some((steps) => matchFrom(names, 0, steps, 0));
}

export const matches = (path: string, pattern: string): boolean => matchesAny(path, compile(pattern));
