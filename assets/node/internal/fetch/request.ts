import { URL } from '../../url.ts';
import { isToken } from '../http/syntax.ts';
import { inspect } from '../inspect/inspect.ts';
import { AbortController, AbortSignal } from '../web/abort.ts';
import type { ReadableStream } from '../web/streams/readable.ts';
import { type Body, extractBody } from './body.ts';
import { defineBodyReaders, type Message } from './body-readers.ts';
import { HeaderList, Headers, toHeaderList } from './headers.ts';
import { defineFetchInterface, requireArguments, toByteString, toChoice, toDictionary } from './idl.ts';

const caller = 'Request constructor';

const choices = {
  referrerPolicy: [
    '',
    'no-referrer',
    'no-referrer-when-downgrade',
    'same-origin',
    'origin',
    'strict-origin',
    'origin-when-cross-origin',
    'strict-origin-when-cross-origin',
    'unsafe-url',
  ],
  mode: ['navigate', 'same-origin', 'no-cors', 'cors'],
  credentials: ['omit', 'same-origin', 'include'],
  cache: ['default', 'no-store', 'reload', 'no-cache', 'force-cache', 'only-if-cached'],
  redirect: ['follow', 'manual', 'error'],
  duplex: ['half'],
  priority: ['high', 'low', 'auto'],
};

type Choice = keyof typeof choices;

export interface RequestState extends Message, Record<Choice, string> {
  url: URL;
  method: string;
  referrer: string;
  integrity: string;
  keepalive: boolean;
  /** The signal that was given, not the one that the Request shows. */
  signal: AbortSignal | null;
  dispatcher?: unknown;
}

export type RequestInit = Partial<Record<Exclude<keyof RequestState, 'url'> | 'window', unknown>>;

export function parseURL(text: string, complaint = `Failed to parse URL from ${text}`): URL {
  try {
    return new URL(text);
  } catch (cause) {
    throw new TypeError(complaint, { cause });
  }
}

function initialState(address: string): RequestState {
  const url = parseURL(address);
  if (url.username || url.password) {
    throw new TypeError(`Request cannot be constructed from a URL that includes credentials: ${address}`);
  }
  return {
    url,
    method: 'GET',
    headers: new HeaderList(),
    body: null,
    referrer: 'about:client',
    referrerPolicy: '',
    mode: 'cors',
    credentials: 'same-origin',
    cache: 'default',
    redirect: 'follow',
    duplex: 'half',
    priority: 'auto',
    integrity: '',
    keepalive: false,
    signal: null,
  };
}

function toMethod(given: unknown): string {
  const method = toByteString(given, caller, 'init.method');
  if (!isToken(method)) throw new TypeError(`'${method}' is not a valid HTTP method.`);
  if (/^(?:CONNECT|TRACE|TRACK)$/i.test(method)) throw new TypeError(`'${method}' HTTP method is unsupported.`);
  return /^(?:DELETE|GET|HEAD|OPTIONS|POST|PUT)$/i.test(method) ? method.toUpperCase() : method;
}

function toSignal(given: unknown): AbortSignal | null {
  if (given === null || given instanceof AbortSignal) return given;
  const shown = typeof given === 'string' ? `"${given}"` : inspect(given);
  throw new TypeError(`RequestInit: Expected signal ("${shown}") to be an instance of AbortSignal.`);
}

function applyOptions(state: RequestState, init: RequestInit): void {
  for (const name of Object.keys(choices) as Choice[]) {
    if (init[name] !== undefined) state[name] = toChoice(init[name], choices[name]);
  }
  if (init.window !== undefined && init.window !== null) throw new TypeError("'window' option 'client' must be null");
  if (state.mode === 'navigate') throw new TypeError(`${caller}: invalid request mode navigate.`);
  if (state.cache === 'only-if-cached' && state.mode !== 'same-origin') {
    throw new TypeError("'only-if-cached' can be set only with 'same-origin' mode");
  }
  if (init.referrer !== undefined) {
    const referrer = `${init.referrer}`;
    state.referrer = referrer && parseURL(referrer, `Referrer "${referrer}" is not a valid URL.`).href;
  }
  if (init.integrity !== undefined) state.integrity = `${init.integrity}`;
  if (init.keepalive !== undefined) state.keepalive = Boolean(init.keepalive);
  if (init.method !== undefined) state.method = toMethod(init.method);
  if (init.signal !== undefined) state.signal = toSignal(init.signal);
  if (init.dispatcher !== undefined) state.dispatcher = init.dispatcher;
  if (state.mode === 'no-cors' && !['GET', 'HEAD', 'POST'].includes(state.method)) {
    throw new TypeError(`'${state.method} is unsupported in no-cors mode.`);
  }
  state.headers = init.headers === undefined ? new HeaderList(state.headers) : toHeaderList(init.headers);
}

function chooseBody(state: RequestState, init: RequestInit): Body | null {
  const given = init.body ?? null;
  if (given === null && state.body === null) return null;
  if (state.method === 'GET' || state.method === 'HEAD')
    throw new TypeError('Request with GET/HEAD method cannot have body.');
  if (given === null) {
    if (state.body?.unusable)
      throw new TypeError('Cannot construct a Request with a Request object that has already been used.');
    return (state.body as Body).transfer();
  }
  const [body, type] = extractBody(given);
  if (type) state.headers.setDefault('content-type', type);
  if (body.bytes) return body;
  if (state.keepalive) throw new TypeError('keepalive');
  if (init.duplex === undefined) throw new TypeError('RequestInit: duplex option is required when sending a body.');
  if (state.mode === 'no-cors') {
    throw new TypeError('If request is made from ReadableStream, mode should be "same-origin" or "cors"');
  }
  return body;
}

export function makeRequestState(input: unknown, given: RequestInit | undefined): RequestState {
  const init = toDictionary(given);
  const state = input instanceof Request ? { ...stateOf(input) } : initialState(`${input}`);
  if (Object.keys(init).some((name) => name in state))
    Object.assign(state, { referrer: 'about:client', referrerPolicy: '' });
  applyOptions(state, init);
  state.body = chooseBody(state, init);
  return state;
}

let stateOf: (request: Request) => RequestState;

export class Request {
  #state: RequestState;
  #headers: Headers | undefined;
  #signal: AbortSignal | undefined;

  static {
    stateOf = (request) => request.#state;
  }

  constructor(input: unknown, init: RequestInit | undefined = undefined) {
    requireArguments(arguments.length, 1, caller);
    this.#state = makeRequestState(input, init);
  }

  get method(): string {
    return this.#state.method;
  }

  get url(): string {
    return this.#state.url.href;
  }

  get headers(): Headers {
    this.#headers ??= new Headers(this.#state.headers);
    return this.#headers;
  }

  get destination(): string {
    return '';
  }

  get referrer(): string {
    return this.#state.referrer;
  }

  get referrerPolicy(): string {
    return this.#state.referrerPolicy;
  }

  get mode(): string {
    return this.#state.mode;
  }

  get credentials(): string {
    return this.#state.credentials;
  }

  get cache(): string {
    return this.#state.cache;
  }

  get redirect(): string {
    return this.#state.redirect;
  }

  get integrity(): string {
    return this.#state.integrity;
  }

  get keepalive(): boolean {
    return this.#state.keepalive;
  }

  get isReloadNavigation(): boolean {
    return false;
  }

  get isHistoryNavigation(): boolean {
    return false;
  }

  get signal(): AbortSignal {
    const followed = this.#state.signal;
    this.#signal ??= followed ? AbortSignal.any([followed]) : new AbortController().signal;
    return this.#signal;
  }

  get body(): ReadableStream | null {
    return this.#state.body?.stream ?? null;
  }

  get bodyUsed(): boolean {
    return this.#state.body?.used ?? false;
  }

  get duplex(): string {
    return this.#state.duplex;
  }

  clone(): Request {
    const { body, headers, url } = this.#state;
    if (body?.unusable) throw new TypeError('unusable');
    const copy = new Request(url);
    copy.#state = { ...this.#state, headers: new HeaderList(headers), body: body?.clone() ?? null };
    return copy;
  }
}

defineBodyReaders(Request, stateOf);
defineFetchInterface(Request, (request) => {
  const { method, url, headers, destination, referrer, referrerPolicy, mode, credentials, cache, redirect } = request;
  const { integrity, keepalive, isReloadNavigation, isHistoryNavigation, signal } = request;
  const first = { method, url, headers, destination, referrer, referrerPolicy, mode, credentials, cache, redirect };
  return { ...first, integrity, keepalive, isReloadNavigation, isHistoryNavigation, signal };
});
