// The eight components of a URL pattern: how each is encoded, and which of them a base URL supplies.

import { URL } from '../url.ts';
import { type Component, escapePattern } from './component.ts';
import { Malformed } from './tokens.ts';

export const names = ['protocol', 'username', 'password', 'hostname', 'port', 'pathname', 'search', 'hash'] as const;
export type Name = (typeof names)[number];
export type Fields = Partial<Record<Name | 'baseURL', string>>;

export const defaultPorts = new Map(Object.entries({ ftp: '21', http: '80', https: '443', ws: '80', wss: '443' }));
const specialSchemes = [...defaultPorts.keys(), 'file'];

export const matchesSpecialScheme = (protocol: Component): boolean =>
  specialSchemes.some((scheme) => protocol.match(scheme) !== undefined);

function parseURL(text: string): URL {
  const url = URL.parse(text);
  if (url === null) throw new Malformed();
  return url;
}

function assigned(name: Name, value: string, url = 'https://a.invalid'): string {
  return Object.assign(new URL(url), { [name]: value })[name];
}

/** None of these is called with an empty text. */
export const encoders = {
  protocol: (text: string): string => parseURL(`${text}://a.invalid`).protocol.slice(0, -1),
  username: (text: string): string => assigned('username', text),
  password: (text: string): string => assigned('password', text),
  hostname(text: string): string {
    // A setter that fails leaves the old value.
    const hostname = assigned('hostname', text);
    if (hostname !== assigned('hostname', text, 'https://b.invalid')) throw new Malformed();
    return hostname;
  },
  address(text: string): string {
    if (/[^\da-f[\]:]/i.test(text)) throw new Malformed();
    return text.toLowerCase();
  },
  port(text: string): string {
    const port = assigned('port', text, 'x://a');
    if (port === '') throw new Malformed();
    return port;
  },
  pathname(text: string): string {
    if (text[0] === '/') return assigned('pathname', text);
    // The "-" keeps a first segment such as ".." from being resolved.
    const path = assigned('pathname', `/-${text}`);
    if (!path.startsWith('/-')) throw new Malformed();
    return path.slice(2);
  },
  opaquePath: (text: string): string => parseURL(`x:${text}`).pathname,
  search: (text: string): string => assigned('search', `?${text}`, 'x://a').slice(1),
  hash: (text: string): string => assigned('hash', `#${text}`).slice(1),
};

const marks: Partial<Record<Name, RegExp>> = { protocol: /:$/, search: /^\?/, hash: /^#/ };
const withoutMark = (name: Name, text: string): string => (marks[name] ? text.replace(marks[name], '') : text);

export const fieldsOf = (url: URL): Fields =>
  Object.fromEntries(names.map((name) => [name, withoutMark(name, url[name])]));

/** A component comes from the base only if neither it nor a more general one is given. */
function inherits(given: Fields, name: Name): boolean {
  const order: Name[] = /^(username|password)$/.test(name)
    ? ['protocol', 'hostname', 'port', 'username', 'password']
    : ['protocol', 'hostname', 'port', 'pathname', 'search', 'hash'];
  return order.slice(0, order.indexOf(name) + 1).every((each) => given[each] === undefined);
}

function encode(name: Name, text: string, protocol = ''): string {
  if (text === '') return text;
  if (name === 'pathname' && protocol !== '' && !specialSchemes.includes(protocol)) return encoders.opaquePath(text);
  const encoded = encoders[name](text);
  return name === 'port' && encoded === defaultPorts.get(protocol) ? '' : encoded;
}

/** Applies the base URL to the fields of a pattern, or else of a URL, which are then encoded too. */
export function resolveFields(given: Fields, isPattern: boolean): Fields {
  const base = given.baseURL === undefined ? {} : fieldsOf(parseURL(given.baseURL));
  const quoted = (text: string): string => (isPattern ? escapePattern(text) : text);
  const fields: Fields = {};
  for (const name of names) {
    const [own, inherited] = [given[name], base[name]];
    if (own === undefined) {
      const isSecret = isPattern && (name === 'username' || name === 'password');
      if (inherited !== undefined && !isSecret && inherits(given, name)) fields[name] = quoted(inherited);
      continue;
    }
    let text = withoutMark(name, own);
    if (name === 'pathname' && inherited?.[0] === '/' && !(isPattern ? /^[\\{]?\// : /^\//).test(text)) {
      text = quoted(inherited.slice(0, inherited.lastIndexOf('/') + 1)) + text;
    }
    fields[name] = isPattern ? text : encode(name, text, fields.protocol);
  }
  return fields;
}
