// Splits a pattern that is written as one URL into its components.

import { Component } from './component.ts';
import { encoders, type Fields, matchesSpecialScheme, type Name } from './fields.ts';
import { type Token, tokenize } from './tokens.ts';

/** Returns, for each token, the character that may separate components there, or ''. */
function separatorsIn(tokens: Token[]): string[] {
  let depth = 0;
  return tokens.map(({ type, value }, i) => {
    if (type === '{') depth++;
    else if (type === '}' && depth > 0) depth--;
    if (depth > 0) return '';
    // After a group, a question mark is its modifier.
    if (type === '?') return value === '?' && !['name', 'regexp', '}', '*'].includes(tokens[i - 1]?.type) ? '?' : '';
    return type === 'char' || type === 'escaped' || type === 'invalid' ? value : '';
  });
}

export function split(text: string): Fields {
  const tokens = tokenize(text);
  const separators = separatorsIn(tokens);
  const end = tokens.length - 1;
  const fields: Fields = {};
  let at = 0;

  function find(characters: string, from = at): number {
    let i = from;
    while (i < end && !(separators[i] !== '' && characters.includes(separators[i]))) i++;
    return i;
  }
  /** Takes the text up to a token as a component, and passes over so many tokens more. */
  function take(name: Name, until: number, skipped = 0): void {
    fields[name] = text.slice(tokens[at].index, tokens[until].index);
    at = until + skipped;
  }
  function takeAuthority(): void {
    const credentialsEnd = find('@/?#');
    if (separators[credentialsEnd] === '@') {
      take('username', find(':@'), 1);
      if (at <= credentialsEnd) take('password', credentialsEnd, 1);
    }
    let hostEnd = find('[:/?#');
    while (separators[hostEnd] === '[') hostEnd = find('[:/?#', find(']/?#', hostEnd));
    const hasPort = separators[hostEnd] === ':';
    take('hostname', hostEnd, hasPort ? 1 : 0);
    if (hasPort) take('port', find('/?#'));
    fields.port ??= '';
  }

  let [hasAuthority, isSpecial] = [false, false];
  if (find(':') < end) {
    take('protocol', find(':'), 1);
    isSpecial = matchesSpecialScheme(new Component(fields.protocol as string, { encode: encoders.protocol }));
    const hasSlashes = separators[at] === '/' && separators[at + 1] === '/';
    if (hasSlashes) at += 2;
    hasAuthority = hasSlashes || isSpecial;
    if (hasAuthority) takeAuthority();
    else Object.assign(fields, { hostname: '', port: '' });
  }
  const hasPath = hasAuthority ? separators[at] === '/' : 'protocol' in fields || find('?#') > 0 || end === 0;
  if (hasPath) take('pathname', find('?#'));
  else if (hasAuthority && at < end) fields.pathname = isSpecial ? '/' : '';
  if (separators[at] === '?') {
    at++;
    take('search', find('#'));
  } else if (at < end && 'pathname' in fields) fields.search = '';
  if (at++ < end) take('hash', end);
  return fields;
}
