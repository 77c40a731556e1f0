import { isFieldText } from '../http/syntax.ts';
import type { ReadableStream } from '../web/streams/readable.ts';
import { type Body, extractBody } from './body.ts';
import { defineBodyReaders, type Message } from './body-readers.ts';
import { HeaderList, Headers, toHeaderList } from './headers.ts';
import { defineFetchInterface, requireArguments, toByteString, toDictionary } from './idl.ts';
import { parseURL } from './request.ts';

export interface ResponseState extends Message {
  type: string;
  url: string;
  redirected: boolean;
  status: number;
  statusText: string;
}

type ResponseInit = Partial<Record<'status' | 'statusText' | 'headers', unknown>>;

const caller = 'Response constructor';

export const isRedirect = (status: number): boolean => [301, 302, 303, 307, 308].includes(status);
export const forbidsBody = (status: number): boolean => [101, 204, 205, 304].includes(status);

function makeState(given: ResponseInit | undefined, body: Body | null, type?: string): ResponseState {
  const init = toDictionary(given);
  const status = init.status === undefined ? 200 : Number(init.status) & 0xffff;
  const statusText = init.statusText === undefined ? '' : toByteString(init.statusText, caller, 'init.statusText');
  if (status < 200 || status > 599)
    throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
  if (!isFieldText(statusText)) throw new TypeError('Invalid statusText');
  const headers = toHeaderList(init.headers);
  if (body && forbidsBody(status)) throw new TypeError(`${caller}: Invalid response status code ${status}`);
  if (type) headers.setDefault('content-type', type);
  return { type: 'default', url: '', redirected: false, status, statusText, headers, body };
}

let stateOf: (response: Response) => ResponseState;

/** Makes a Response of any status, with headers that cannot be changed. */
export function sealedResponse(state: Partial<ResponseState>): Response {
  const response = new Response();
  Object.assign(stateOf(response), state).headers.immutable = true;
  return response;
}

export class Response {
  #state: ResponseState;
  #headers: Headers | undefined;

  static {
    stateOf = (response) => response.#state;
  }

  constructor(body: unknown = null, init: ResponseInit | undefined = undefined) {
    this.#state = body === null ? makeState(init, null) : makeState(init, ...extractBody(body));
  }

  static error(): Response {
    return sealedResponse({ type: 'error', status: 0 });
  }

  static json(data: unknown, init: ResponseInit | undefined = undefined): Response {
    requireArguments(arguments.length, 1, 'Response.json');
    const text = JSON.stringify(data);
    if (text === undefined) throw new TypeError('Value is not JSON serializable');
    const response = new Response();
    response.#state = makeState(init, extractBody(text)[0], 'application/json');
    return response;
  }

  static redirect(url: unknown, given: unknown = 302): Response {
    requireArguments(arguments.length, 1, 'Response.redirect');
    const headers = new HeaderList();
    headers.set('location', parseURL(`${url}`).href);
    const status = Number(given) & 0xffff;
    if (!isRedirect(status)) throw new RangeError(`Invalid status code ${status}`);
    return sealedResponse({ status, headers });
  }

  get type(): string {
    return this.#state.type;
  }

  get url(): string {
    return this.#state.url;
  }

  get redirected(): boolean {
    return this.#state.redirected;
  }

  get status(): number {
    return this.#state.status;
  }

  get ok(): boolean {
    return this.#state.status >= 200 && this.#state.status <= 299;
  }

  get statusText(): string {
    return this.#state.statusText;
  }

  get headers(): Headers {
    this.#headers ??= new Headers(this.#state.headers);
    return this.#headers;
  }

  get body(): ReadableStream | null {
    return this.#state.body?.stream ?? null;
  }

  get bodyUsed(): boolean {
    return this.#state.body?.used ?? false;
  }

  clone(): Response {
    const { body, headers } = this.#state;
    if (body?.unusable) throw new TypeError('Response.clone: Body has already been consumed.');
    const copy = new Response();
    copy.#state = { ...this.#state, headers: new HeaderList(headers), body: body?.clone() ?? null };
    copy.#state.headers.immutable = headers.immutable;
    return copy;
  }
}

for (const name of ['json', 'redirect', 'error']) Object.defineProperty(Response, name, { enumerable: true });
defineBodyReaders(Response, stateOf);
defineFetchInterface(Response, ({ status, statusText, headers, body, bodyUsed, ok, redirected, type, url }) => {
  return { status, statusText, headers, body, bodyUsed, ok, redirected, type, url };
});
