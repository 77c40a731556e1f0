// How a request is put to the host, and how the host's failures are reported by fetch.

import { URL } from '../../url.ts';
import { type Plan, withoutBrackets } from '../http/exchange.ts';
import { isFieldText } from '../http/syntax.ts';
import type { Failure } from '../net/errors.ts';
import { Socket } from '../net/socket.ts';
import { trustsAnyServer } from '../tls/socket.ts';
import { unsupported } from '../unsupported.ts';
import { HeaderList } from './headers.ts';
import { withoutFragment } from './local.ts';
import type { RequestState } from './request.ts';

/** The ports of other protocols, which the Fetch standard blocks. */
const badPorts = [
  1, 7, 9, 11, 13, 15, 17, 19, 20, 21, 22, 23, 25, 37, 42, 43, 53, 69, 77, 79, 87, 95, 101, 102, 103, 104, 109, 110,
  111, 113, 115, 117, 119, 123, 135, 137, 139, 143, 161, 179, 389, 427, 465, 512, 513, 514, 515, 526, 530, 531, 532,
  540, 548, 554, 556, 563, 587, 601, 636, 989, 990, 993, 995, 1719, 1720, 1723, 2049, 3659, 4045, 4190, 5060, 5061,
  6000, 6566, 6665, 6666, 6667, 6668, 6669, 6679, 6697, 10080,
];

const ownConnect = Socket.prototype.connect;

function clientError(name: string, code: string | undefined, message: string): Error {
  return Object.assign(new Error(message), { name, code });
}

const invalidArgument = (message: string) => clientError('InvalidArgumentError', 'UND_ERR_INVALID_ARG', message);

function lengthMismatch(): Error {
  const message = 'Request body length does not match content-length header';
  return clientError('RequestContentLengthMismatchError', 'UND_ERR_REQ_CONTENT_LENGTH_MISMATCH', message);
}

/** The cause that Node's fetch gives for a failure. */
export function toCause(error: unknown): unknown {
  const { code, syscall, message } = Object(error) as Failure;
  if (code === 'ECONNRESET' && !syscall) return clientError('SocketError', 'UND_ERR_SOCKET', 'other side closed');
  if (code === 'ERR_HTTP_CONTENT_LENGTH_MISMATCH') return lengthMismatch();
  if (code === 'HPE_HEADER_OVERFLOW') {
    return clientError('HeadersOverflowError', 'UND_ERR_HEADERS_OVERFLOW', 'Headers Overflow Error');
  }
  if (typeof code !== 'string' || !code.startsWith('HPE_')) return error;
  const reason = message.replace('Parse Error: ', '');
  return clientError('HTTPParserError', undefined, `Response does not match the HTTP/1.1 protocol (${reason})`);
}

function refererFor({ referrer, referrerPolicy, url }: RequestState): string | undefined {
  if (!/^https?:/.test(referrer) || referrerPolicy === 'no-referrer') return undefined;
  const source = new URL(referrer);
  const policy = referrerPolicy || 'strict-origin-when-cross-origin';
  const sameOrigin = source.origin === url.origin;
  const trusted = url.protocol === 'https:' || /^(?:(?:.+\.)?localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname);
  const downgrade = source.protocol === 'https:' && !trusted;
  if ((downgrade && /^strict|downgrade$/.test(policy)) || (policy === 'same-origin' && !sameOrigin)) return undefined;
  const originOnly =
    policy === 'origin' || policy === 'strict-origin' || (policy.endsWith('cross-origin') && !sameOrigin);
  return source.origin + (originOnly ? '/' : source.pathname + source.search);
}

/** The headers of a request, but for those about its connection. */
export function headersFor(request: RequestState): HeaderList {
  const headers = new HeaderList(request.headers);
  if (request.body?.bytes) headers.setDefault('content-length', `${request.body.bytes.length}`);
  for (const name of ['transfer-encoding', 'keep-alive', 'upgrade']) {
    if (headers.has(name)) throw invalidArgument(`invalid ${name} header`);
  }
  if (headers.has('expect'))
    throw clientError('NotSupportedError', 'UND_ERR_NOT_SUPPORTED', 'expect header not supported');
  for (const [name, value] of headers.given()) if (!isFieldText(value)) throw invalidArgument(`invalid ${name} header`);
  headers.delete('host');
  headers.setDefault('accept', '*/*');
  headers.setDefault('accept-language', '*');
  const referer = refererFor(request);
  if (referer) headers.append('referer', referer);
  headers.set('sec-fetch-mode', request.mode);
  headers.setDefault('user-agent', 'node');
  const conditions = ['if-modified-since', 'if-none-match', 'if-unmodified-since', 'if-match', 'if-range'];
  const cache =
    request.cache === 'default' && conditions.some((name) => headers.has(name)) ? 'no-store' : request.cache;
  if (cache === 'no-cache') headers.setDefault('cache-control', 'max-age=0');
  if (cache === 'no-store' || cache === 'reload') {
    headers.setDefault('pragma', 'no-cache');
    headers.setDefault('cache-control', 'no-cache');
  }
  if (headers.has('range')) headers.append('accept-encoding', 'identity');
  headers.setDefault('accept-encoding', request.url.protocol === 'https:' ? 'br, gzip, deflate' : 'gzip, deflate');
  return headers;
}

function lengthOf({ body, headers }: RequestState): number {
  const declared = headers.get('content-length');
  if (declared !== null && !/^\d{1,15}$/.test(declared)) throw invalidArgument('invalid content-length header');
  if (!body) return 0;
  if (declared === null) return body.bytes?.length ?? -1;
  if (body.bytes && body.bytes.length !== Number(declared)) throw lengthMismatch();
  return Number(declared);
}

function routeTo(url: URL): Pick<Plan, 'secure' | 'host' | 'port' | 'insecure'> {
  const secure = url.protocol === 'https:';
  const port = url.port ? Number(url.port) : secure ? 443 : 80;
  return { secure, host: withoutBrackets(url.hostname), port, insecure: secure && trustsAnyServer() };
}

export function targetOf(url: URL): string {
  return url.pathname + (url.search || (withoutFragment(url.href).endsWith('?') ? '?' : ''));
}

export function planFor(request: RequestState): Plan {
  const { url, method } = request;
  // In Node the request would pass through the replacement, which may be a mock.
  if (Socket.prototype.connect !== ownConnect) unsupported('mocking fetch through net.Socket.prototype.connect');
  const route = routeTo(url);
  if (badPorts.includes(route.port)) throw new Error('bad port');
  const own = headersFor(request);
  const connection = own.get('connection') ?? (method === 'HEAD' ? 'close' : 'keep-alive');
  own.delete('connection');
  own.delete('content-length');
  // The list gives the order and spelling of all headers. The host fills in those about the body's length.
  const framing: Plan['headers'] = ['content-length', 'transfer-encoding'].map((name) => [name, '']);
  const headers: Plan['headers'] = [['host', url.host], ['connection', connection], ...own.given(), ...framing];
  return { ...route, method, target: targetOf(url), headers, length: lengthOf(request) };
}
