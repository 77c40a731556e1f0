import { URL } from '../../url.ts';
import { Buffer } from '../buffer/buffer.ts';
import { Exchange, type Head } from '../http/exchange.ts';
import { Semaphore } from '../semaphore.ts';
import { AbortSignal, onAbort } from '../web/abort.ts';
import { ignore } from '../web/streams/common.ts';
import type { ReadableStream } from '../web/streams/readable.ts';
import { Body, collect, failStream, type Pieces, upload } from './body.ts';
import { Dispatched } from './dispatched.ts';
import { chosenDispatcher } from './dispatcher.ts';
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

/** A request on the host holds memory even while it waits for a connection, so most of a great many wait here. */
const awaitingHead = new Semaphore(512);

/** As in Node, a body that the script can no longer reach is canceled, which frees its connection. */
const abandoned = new FinalizationRegistry((source: Pieces) => source.cancel(undefined));

/** One request of a fetch. */
interface Hop {
  response(): Promise<Omit<Head, 'version'>>;
  body(): Pieces;
  close(reason?: unknown): void;
}

/**
 * One call of fetch, from its first request to the last byte of its response. Once that is handed out, nothing
 * here refers to it, so that it is freed as soon as the script drops it.
 */
class Fetching {
  #request: RequestState;
  #reject: ((reason: unknown) => void) | undefined;
  #hop: Hop | undefined;
  #upload: Pieces | undefined;
  #download: Pieces | undefined;
  #stream: ReadableStream | undefined;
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
    const { promise, resolve, reject } = Promise.withResolvers<Response>();
    this.#reject = reject;
    this.#run().then(resolve, (error: unknown) => this.#stop(failure('fetch failed', error)));
    return promise;
  }

  #stop(reason: unknown): void {
    if (this.#stopped) return;
    this.#stopped = { reason };
    this.#reject?.(reason);
    failStream(this.#stream, reason);
    this.#release(reason);
  }

  #throwIfStopped(): void {
    if (this.#stopped) throw this.#stopped.reason;
  }

  #release(reason?: unknown): void {
    this.#stopListening();
    this.#hop?.close(reason);
    this.#download?.cancel(reason);
    Promise.try(() => this.#upload?.cancel(reason)).catch(ignore);
  }

  async #run(): Promise<Response> {
    const request = this.#request;
    const answer = isHTTP(request.url) ? await this.#follow() : fetchLocally(request);
    let body = request.method === 'HEAD' ? null : answer.body;
    if (request.integrity) {
      const bytes = body && (await collect(body.take()));
      if (!bytes || !matchesIntegrity(bytes, request.integrity)) throw new Error('integrity mismatch');
      body = new Body(bytes);
    }
    const url = withoutFragment(request.url.href);
    this.#reject = undefined;
    return sealedResponse({ ...answer, body, url, type: this.#type, redirected: this.#redirects > 0 });
  }

  async #follow(): Promise<Answer> {
    const request = this.#request;
    const { origin } = request.url;
    for (;;) {
      const turn = awaitingHead.acquire();
      let hop: Hop;
      let head: Omit<Head, 'version'>;
      try {
        if (turn) await turn;
        this.#throwIfStopped();
        hop = this.#send();
        this.#hop = hop;
        head = await hop.response();
      } finally {
        awaitingHead.release();
      }
      const { status, reason: statusText, fields } = head;
      this.#throwIfStopped();
      const headers = new HeaderList();
      for (let i = 0; i < fields.length; i += 2) headers.append(fields[i].toLowerCase(), fields[i + 1]);
      if (isRedirect(status) && request.redirect === 'error') throw new Error('unexpected redirect');
      const location = isRedirect(status) && request.redirect === 'follow' ? headers.get('location') : null;
      if (location === null) return { status, statusText, headers, body: this.#receive(hop, status, headers) };
      hop.close();
      if (this.#redirects++ === maxRedirects) throw new Error('redirect count exceeded');
      redirect(request, status, location);
      if (request.url.origin !== origin && request.mode === 'cors') this.#type = 'cors';
    }
  }

  #send(): Hop {
    const request = this.#request;
    const dispatcher = chosenDispatcher(request.dispatcher);
    if (dispatcher) {
      const sent = new Dispatched(dispatcher, request);
      return { response: () => sent.response(), body: () => sent, close: (reason) => sent.cancel(reason) };
    }
    const { body } = request;
    const exchange = new Exchange(planFor(request), body?.bytes);
    if (body && !body.bytes) {
      this.#upload = body.take(true);
      upload(this.#upload, exchange).then(
        (whole) => {
          if (whole) this.#upload = undefined;
        },
        (error: unknown) => this.#stop(failure('fetch failed', error)),
      );
    }
    return { response: () => exchange.response(), body: () => new Download(exchange), close: () => exchange.close() };
  }

  #receive(hop: Hop, status: number, headers: HeaderList): Body | null {
    if (this.#request.method === 'HEAD' || forbidsBody(status)) {
      this.#release();
      return null;
    }
    const source = decode(hop.body(), headers.get('content-encoding'));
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
    const streamed = (stream: ReadableStream): void => {
      this.#stream = stream;
    };
    const pieces = { read, cancel: (reason: unknown) => this.#release(reason), streamed };
    abandoned.register(pieces, source);
    return new Body(pieces);
  }
}

export async function fetch(input: unknown, init: RequestInit | undefined = undefined): Promise<Response> {
  const request = makeRequestState(input, init);
  request.signal?.throwIfAborted();
  return await new Fetching(request).start();
}
