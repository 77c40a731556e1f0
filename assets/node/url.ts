import { invalidArgType } from './internal/errors.ts';
import { fileURLToPath, fileURLToPathBuffer, pathToFileURL } from './internal/url/file-url.ts';
import { Url } from './internal/url/legacy.ts';
import { URLPattern } from './internal/url/pattern/url-pattern.ts';
import { URLSearchParams } from './internal/url/search-params.ts';
import { domainToASCII, domainToUnicode, isURL, URL } from './internal/url/url.ts';
import { requireArguments } from './internal/url/web-idl.ts';
import { validateObject } from './internal/validators.ts';

export { fileURLToPath, isURL, pathToFileURL, URL, URLSearchParams };

function parse(url: string | Url, parseQueryString?: boolean, slashesDenoteHost?: boolean): Url {
  return url instanceof Url ? url : new Url().parse(url as string, parseQueryString, slashesDenoteHost);
}

type FormatOptions = { auth?: boolean; fragment?: boolean; search?: boolean; unicode?: boolean };

function formatStandard(given: URL, options: FormatOptions): string {
  validateObject(options, 'options');
  const url = new URL(given);
  if (!(options.auth ?? true)) Object.assign(url, { username: '', password: '' });
  if (!(options.fragment ?? true)) url.hash = '';
  if (!(options.search ?? true)) url.search = '';
  if (!options.unicode || url.hostname === '') return url.href;
  const at = url.href.indexOf(url.hostname, url.username || url.password ? url.href.indexOf('@') : url.protocol.length);
  return url.href.slice(0, at) + domainToUnicode(url.hostname) + url.href.slice(at + url.hostname.length);
}

function format(url: unknown, options?: FormatOptions): string {
  if (typeof url === 'string') return parse(url).format();
  if (typeof url !== 'object' || url === null) throw invalidArgType('urlObject', 'one of type object or string', url);
  return url instanceof URL ? formatStandard(url, options || {}) : Url.prototype.format.call(url);
}

export function urlToHttpOptions(url: URL): Record<string, unknown> {
  validateObject(url, 'url');
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  return Object.assign(
    Object.create(null),
    { ...url, protocol, hostname: hostname?.[0] === '[' ? hostname.slice(1, -1) : hostname },
    { hash, search, pathname, path: `${pathname || ''}${search || ''}`, href },
    port !== '' && { port: Number(port) },
    (username || password) && { auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}` },
  );
}

function domainConverter(convert: (domain: string) => string): (domain: unknown) => string {
  return (...args) => {
    requireArguments(args.length, 'domain');
    return convert(`${args[0]}`);
  };
}

export default {
  Url,
  parse,
  resolve: (from: string, to: string): string => parse(from, false, true).resolve(to),
  resolveObject: (from: string, to: string): Url | string => (from ? parse(from, false, true).resolveObject(to) : to),
  format,
  URL,
  URLPattern,
  URLSearchParams,
  domainToASCII: domainConverter(domainToASCII),
  domainToUnicode: domainConverter(domainToUnicode),
  pathToFileURL,
  fileURLToPath,
  fileURLToPathBuffer,
  urlToHttpOptions,
};
