import { URL } from '../../url.ts';
import { Buffer } from '../buffer/buffer.ts';
import { Exchange } from '../http/exchange.ts';
import { unsupported } from '../unsupported.ts';
import { AbortSignal, onAbort } from '../web/abort.ts';
import { ignore } from '../web/streams/common.ts';
import { Body, collect, type Pieces } from './body.ts';
import { Download, decode } from './download.ts';
import { HeaderList } from './headers.ts';
import { matchesIntegrity } from './integrity.ts';
import { type Answer, fetchLocally, withoutFragment } from './local.ts';
import { makeRequestState, type RequestInit, type RequestState } from './request.ts';
import { forbidsBody, isRedirect, type Response, sealedResponse } from './response.ts';
import { planFor, toCause } from './wire.ts';

const maxRedirects = 20;

const isHTTP = (url: URL): boolean => url.protocol === 'http:' || url.protocol === 'https:';

/** What the sandbox itself refuses must be read, so it is not hidden behind "fetch failed". */
function isSandboxError(error: unknown): boolean {
  const { name, code } = Object(error) as { name?: unknown; code?: unknown };
  return name === 'PermissionDenied' || (typeof code === 'string' && code.startsWith('ERR_SANDBOX_'));
}

function failure(message: string, error: unknown): unknown {
  return isSandboxError(error) ? error : new TypeError(message, { cause: toCause(error) });
}

/** Turns a request into the one that a redirect asks for. */
function redirect(request: RequestState, status: number, location: string): void {
  // Servers send UTF-8 here, which headers hold as one character for each byte.
  const url = new URL(Buffer.from(location, 'latin1').toString(), request.url.href);
  if (!isHTTP(url)) throw new Error('URL scheme must be a HTTP(S) scheme');
  if (url.username || url.password) throw new Error('cross origin not allowed for request mode "cors"');
  if (status !== 303 && request.body && !request.body.bytes) throw new Error();
  const { method, headers } = request;
  if (status === 303 ? method !== 'GET' && method !== 'HEAD' : status < 303 && method === 'POST') {
    request.method = 'GET';
    request.body = null;
    for (const name of ['encoding', 'language', 'location', 'type', 'length']) headers.delete(`content-${name}`);
  }
  if (url.origin !== request.url.origin) {
    if (request.mode === 'same-origin') throw new Error('request mode cannot be "same-origin"');
    for (const name of ['authorization', 'proxy-authorization', 'cookie']) headers.delete(name);
  }
  request.url = url;
}

/** One call of fetch, from its first request to the last byte of its response. */
class Fetching {
  #request: RequestState;
  #outcome = Promise.withResolvers<Response>();
  #exchange: Exchange | undefined;
  #upload: Pieces | undefined;
  #download: Pieces | undefined;
  #body: Body | null = null;
  #redirects = 0;
  #type = 'basic';
  #stopped: { reason: unknown } | undefined;
  #stopListening = ignore;

  constructor(request: RequestState) {
    this.#request = request;
  }

  start(): Promise<Response> {
    const { signal } = this.#request;
    if (signal) {
      // A follower, since one signal may serve more requests than it may have listeners.
      this.#stopListening = onAbort(AbortSignal.any([signal]), () => this.#stop(signal.reason));
    }
    this.#run().then(this.#outcome.resolve, (error: unknown) => this.#stop(failure('fetch failed', error)));
    return this.#outcome.promise;
  }

  #stop(reason: unknown): void {
    if (this.#stopped) return;
    this.#stopped = { reason };
    this.#outcome.reject(reason);
    this.#body?.abort(reason);
    this.#release(reason);
  }

  #release(reason?: unknown): void {
    this.#stopListening();
    this.#exchange?.close();
    this.#download?.cancel(reason);
    Promise.try(() => this.#upload?.cancel(reason)).catch(ignore);
  }

  async #run(): Promise<Response> {
    const request = this.#request;
    const answer = isHTTP(request.url) ? await this.#follow() : fetchLocally(request);
    this.#body = request.method === 'HEAD' ? null : answer.body;
    if (request.integrity) {
      const bytes = this.#body && (await collect(this.#body.take()));
      if (!bytes || !matchesIntegrity(bytes, request.integrity)) throw new Error('integrity mismatch');
      this.#body = new Body(bytes);
    }
    const url = withoutFragment(request.url.href);
    return sealedResponse({ ...answer, body: this.#body, url, type: this.#type, redirected: this.#redirects > 0 });
  }

  async #follow(): Promise<Answer> {
    const request = this.#request;
    const { origin } = request.url;
    for (;;) {
      const exchange = this.#send();
      const { status, reason: statusText, fields } = await exchange.response();
      if (this.#stopped) throw this.#stopped.reason;
      const headers = new HeaderList();
      for (let i = 0; i < fields.length; i += 2) headers.append(fields[i].toLowerCase(), fields[i + 1]);
      if (isRedirect(status) && request.redirect === 'error') throw new Error('unexpected redirect');
      const location = isRedirect(status) && request.redirect === 'follow' ? headers.get('location') : null;
      if (location === null) return { status, statusText, headers, body: this.#receive(exchange, status, headers) };
      exchange.close();
      if (this.#redirects++ === maxRedirects) throw new Error('redirect count exceeded');
      redirect(request, status, location);
      if (request.url.origin !== origin && request.mode === 'cors') this.#type = 'cors';
    }
  }

  #send(): Exchange {
    const { body } = this.#request;
    const exchange = new Exchange(planFor(this.#request), body?.bytes);
    this.#exchange = exchange;
    if (body && !body.bytes) {
      this.#stream(body.take(true), exchange).catch((error: unknown) => this.#stop(failure('fetch failed', error)));
    }
    return exchange;
  }

  async #stream(pieces: Pieces, exchange: Exchange): Promise<void> {
    this.#upload = pieces;
    for (let piece = await pieces.read(); piece; piece = await pieces.read()) {
      if (!(await exchange.write(piece))) return;
    }
    this.#upload = undefined;
    exchange.end();
  }

  #receive(exchange: Exchange, status: number, headers: HeaderList): Body | null {
    if (this.#request.method === 'HEAD' || forbidsBody(status)) {
      this.#release();
      return null;
    }
    const source = decode(new Download(exchange), headers.get('content-encoding'));
    this.#download = source;
    const read = async (): Promise<Uint8Array | null> => {
      try {
        const piece = this.#stopped ? null : await source.read();
        if (!piece) this.#release();
        if (!this.#stopped) return piece;
      } catch (error) {
        this.#stop(failure('terminated', error));
      }
      throw this.#stopped?.reason;
    };
    return new Body({ read, cancel: (reason: unknown) => this.#release(reason) });
  }
}

export async function fetch(input: unknown, init: RequestInit | undefined = undefined): Promise<Response> {
  const request = makeRequestState(input, init);
  if (request.dispatcher) unsupported('the dispatcher option of fetch');
  request.signal?.throwIfAborted();
  return await new Fetching(request).start();
}
