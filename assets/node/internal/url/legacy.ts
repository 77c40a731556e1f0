// The lenient parser that Node had before the URL standard.

import { parse as parseQuery, type Query, stringify } from '../../querystring.ts';
import { callable } from '../events/callable.ts';
import { hostSync } from '../host.ts';
import { validateString } from '../validators.ts';
import { percentEncode } from './percent.ts';
import { invalidURL } from './url.ts';

const toASCII = hostSync<[domain: string], string>('url.toASCII');

const fields = [
  ...['protocol', 'slashes', 'auth', 'host', 'port', 'hostname'],
  ...['hash', 'search', 'query', 'pathname', 'path', 'href'],
];

/** Whether a protocol always has "//" and a host. */
const isSlashed = (protocol: string | null): boolean => /^(?:https?|ftp|gopher|file|wss?):?$/.test(protocol ?? '');

const encodeAuth = (auth: string): string => encodeURIComponent(auth).replaceAll('%3A', ':');

function takeAuthority(url: Url, text: string, input: string): string {
  const end = text.search(/[/?#]|$/);
  const authority = text.slice(0, end).replace(/[\t\n\r]/g, '');
  const at = authority.lastIndexOf('@');
  if (at >= 0) url.auth = decodeURIComponent(authority.slice(0, at));
  const hostAndJunk = authority.slice(at + 1);
  const host = hostAndJunk.slice(0, hostAndJunk.search(/[ "%';<>\\^`{|}]|$/));
  let rest = hostAndJunk.slice(host.length) + text.slice(end);
  url.host = host;
  url.parseHost();
  let hostname = url.hostname ?? '';
  const bracketed = hostname[0] === '[' && hostname.endsWith(']');
  const colon = bracketed ? -1 : hostname.indexOf(':');
  if (colon >= 0) {
    rest = `/${hostname.slice(colon)}${rest}`;
    hostname = hostname.slice(0, colon);
  }
  hostname = hostname.length > 255 ? '' : hostname.toLowerCase();
  if (hostname !== '' && !bracketed) {
    hostname = toASCII(hostname);
    if (hostname === '' || /[\0\t\n\r #%/:<>?@[\\\]^|]/.test(hostname)) throw invalidURL(input);
  }
  url.host = hostname + (url.port ? `:${url.port}` : '');
  url.hostname = bracketed ? hostname.slice(1, -1) : hostname;
  return bracketed && rest[0] !== '/' ? `/${rest}` : rest;
}

function takePath(url: Url, text: string, parseQueryString: boolean | undefined): void {
  const [, pathname, search, hash] = /^([^?#]*)(\?[^#]*)?(#.*)?$/s.exec(text) as (string | undefined)[];
  url.hash = hash ?? null;
  url.search = search ?? null;
  url.query = parseQueryString ? parseQuery(search?.slice(1)) : (search?.slice(1) ?? null);
  url.pathname = pathname || (isSlashed(url.protocol) && url.hostname ? '/' : null);
  url.path = (url.pathname ?? '') + (url.search ?? '') || null;
}

/** Applies the dot segments of a path as a reference's resolution does. */
function withoutDots(path: string): string {
  const rooted = path[0] === '/';
  const segments = path.split('/').slice(Number(rooted));
  const kept: string[] = [];
  for (const segment of segments) {
    if (segment === '..' && kept.length > 0 && kept.at(-1) !== '..') kept.pop();
    else if (segment === '..' ? !rooted : segment !== '.') kept.push(segment);
  }
  if (/^\.\.?$/.test(segments.at(-1) ?? '')) kept.push('');
  return (rooted ? '/' : '') + kept.join('/');
}

class UrlMethods {
  declare protocol: string | null;
  declare slashes: boolean | null;
  declare auth: string | null;
  declare host: string | null;
  declare port: string | null;
  declare hostname: string | null;
  declare hash: string | null;
  declare search: string | null;
  declare query: string | Query | null;
  declare pathname: string | null;
  declare path: string | null;
  declare href: string;

  parse(input: string, parseQueryString?: boolean, slashesDenoteHost?: boolean): this {
    validateString(input, 'url');
    let rest = input
      .replace(/^[\0- \u00a0\ufeff]+|[\0- \u00a0\ufeff]+$/g, '')
      .replace(/^[^?#]+/, (start) => start.replaceAll('\\', '/'));
    if (!slashesDenoteHost && /^\/\/?(?!\/)[^?#@\s]*(?:\?[^#\s]*)?$/.test(rest)) {
      takePath(this, rest, parseQueryString);
      this.href = rest;
      return this;
    }
    const protocol = /^[a-z0-9.+-]+:/i.exec(rest)?.[0].toLowerCase() ?? null;
    this.protocol = protocol;
    rest = rest.slice(protocol?.length);
    if (protocol !== 'javascript:') {
      if (rest.startsWith('//') && (slashesDenoteHost || protocol || /^\/\/[^@/]+@[^@/]+/.test(rest))) {
        this.slashes = true;
        rest = takeAuthority(this, rest.slice(2), input);
      } else if (protocol && !isSlashed(protocol)) rest = takeAuthority(this, rest, input);
      rest = rest.replace(/[\t\n\r "'<>\\^`{|}]/g, percentEncode);
    }
    takePath(this, rest, parseQueryString);
    this.href = this.format();
    return this;
  }

  format(): string {
    const auth = this.auth ? `${encodeAuth(this.auth)}@` : '';
    let host = this.host ? auth + this.host : '';
    if (!host && this.hostname) {
      const bare = this.hostname.includes(':') && this.hostname[0] !== '[';
      host = auth + (bare ? `[${this.hostname}]` : this.hostname) + (this.port ? `:${this.port}` : '');
    }
    const protocol = this.protocol ? this.protocol.replace(/:?$/, ':') : '';
    let pathname = (this.pathname || '').replace(/[#?]/g, percentEncode);
    if (this.slashes || (host && isSlashed(protocol))) {
      host = `//${host}`;
      if (pathname && pathname[0] !== '/') pathname = `/${pathname}`;
    } else if (protocol === 'file:') host = '//';
    const search = (this.search || stringify(this.query)).replaceAll('#', '%23');
    const prefixed = (mark: string, text: string | null): string =>
      !text ? '' : text[0] === mark ? text : mark + text;
    return protocol + host + pathname + prefixed('?', search) + prefixed('#', this.hash);
  }

  resolve(relative: string): string {
    return this.resolveObject(relative).format();
  }

  resolveObject(reference: string | Url): Url {
    const relative = typeof reference === 'string' ? new Url().parse(reference, false, true) : reference;
    const otherProtocol = relative.protocol !== null && relative.protocol !== this.protocol;
    const result: Url = Object.assign(new Url(), otherProtocol || relative.slashes ? relative : this);
    result.hash = relative.hash;
    if (otherProtocol || relative.slashes) {
      result.protocol ??= this.protocol;
      if (!otherProtocol && relative.protocol && relative.host === this.host) result.auth ??= this.auth;
      if (isSlashed(result.protocol) && result.hostname) result.pathname ??= '/';
      if (!otherProtocol && relative.protocol && result.pathname) result.pathname = withoutDots(result.pathname);
    } else {
      if (relative.host)
        Object.assign(result, { auth: relative.auth, host: relative.host, hostname: relative.hostname });
      if (relative.pathname) {
        const base = this.pathname ?? (this.host ? '/' : '');
        const folder = relative.pathname[0] === '/' ? '' : base.slice(0, base.lastIndexOf('/') + 1);
        result.pathname = withoutDots(folder + relative.pathname) || null;
      }
      if (relative.pathname || relative.search !== null) {
        result.search = relative.search;
        result.query = relative.query;
      }
    }
    result.path = (result.pathname ?? '') + (result.search ?? '') || null;
    result.href = result.format();
    return result;
  }

  parseHost(): void {
    const [, hostname, port] = /^(.*?)(?::(\d*))?$/s.exec(this.host ?? '') as string[];
    if (port) this.port = port;
    if (hostname) this.hostname = hostname;
  }
}

export type Url = UrlMethods;
export const Url = callable('Url', UrlMethods, (self) => {
  for (const field of fields) Object.assign(self, { [field]: null });
});
