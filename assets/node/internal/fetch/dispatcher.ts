// Node's fetch is undici, which finds its dispatcher under a global symbol that it shares with the npm package.
// When that package is loaded and finds none, it installs an agent that needs sockets. So, as in Node, one is
// there already: this one, which sends requests through the host. Any other is the script's own choice.

import querystring from '../../querystring.ts';
import { URL } from '../../url.ts';
import { asBuffer, Buffer } from '../buffer/buffer.ts';
import { Exchange } from '../http/exchange.ts';
import { unsupported } from '../unsupported.ts';
import { type Body, extractBody, upload } from './body.ts';
import { routeTo, toCause } from './wire.ts';

type Abort = (reason: unknown) => void;

/** How undici, up to its version 7, hears of a response. Returning false pauses it until resume is called. */
export interface Handler {
  onConnect?(abort: Abort): void;
  onHeaders?(status: number, fields: Buffer[], resume: () => void, reason?: string): boolean;
  onData?(chunk: Uint8Array): boolean;
  onComplete?(trailers: Buffer[]): void;
  onError?(error: unknown): void;
}

type Fields = Record<string, string | string[]>;

/** The same, from its version 7 on. */
interface ControlledHandler {
  onRequestStart(controller: object, context: object): void;
  onResponseStart?(controller: object, status: number, headers: Fields, reason?: string): void;
  onResponseData?(controller: object, chunk: Uint8Array): void;
  onResponseEnd?(controller: object, trailers: Fields): void;
  onResponseError?(controller: object, error: unknown): void;
}

interface Options {
  [other: string]: unknown;
  origin: unknown;
  path: string;
  method: string;
  headers?: object | null;
  query?: Record<string, string>;
  body?: unknown;
}

export interface Dispatcher {
  isMockActive?: boolean;
  dispatch(options: Options, handler: Handler): unknown;
}

function toFields(raw: Buffer[]): Fields {
  const fields = new Map<string, string | string[]>();
  for (let i = 0; i < raw.length; i += 2) {
    const [name, value] = [raw[i].toString('latin1').toLowerCase(), raw[i + 1].toString('latin1')];
    const earlier = fields.get(name);
    fields.set(name, earlier === undefined ? value : [earlier, value].flat());
  }
  return Object.fromEntries(fields);
}

function adapt(handler: ControlledHandler): Handler {
  const hooks: { abort?: Abort; resume?: () => void } = {};
  const controller = {
    aborted: false,
    paused: false,
    reason: null as unknown,
    rawHeaders: [] as Buffer[],
    rawTrailers: [] as Buffer[],
    abort(reason: unknown): void {
      Object.assign(controller, { aborted: true, reason });
      hooks.abort?.(reason);
    },
    pause(): void {
      controller.paused = true;
    },
    resume(): void {
      controller.paused = false;
      hooks.resume?.();
    },
  };
  return {
    onConnect(abort) {
      hooks.abort = abort;
      handler.onRequestStart(controller, {});
    },
    onHeaders(status, raw, resume, reason) {
      hooks.resume = resume;
      controller.rawHeaders = raw;
      handler.onResponseStart?.(controller, status, toFields(raw), reason);
      return !controller.paused;
    },
    onData(chunk) {
      handler.onResponseData?.(controller, chunk);
      return !controller.paused;
    },
    onComplete(raw) {
      controller.rawTrailers = raw;
      handler.onResponseEnd?.(controller, toFields(raw));
    },
    onError: (error) => handler.onResponseError?.(controller, error),
  };
}

/** Headers come as an object, as pairs, or as names and values in turn. */
function toPairs(headers: object): [string, string][] {
  let pairs = (Symbol.iterator in headers ? [...(headers as Iterable<unknown>)] : Object.entries(headers)) as unknown[];
  if (typeof pairs[0] === 'string') pairs = pairs.flatMap((name, i, all) => (i % 2 ? [] : [[name, all[i + 1]]]));
  return (pairs as [string, unknown][]).flatMap(([name, values]) =>
    values === undefined ? [] : [values].flat().map((value): [string, string] => [name, `${value ?? ''}`]),
  );
}

function start(options: Options): [Exchange, Body | undefined] {
  for (const name of ['upgrade', 'expectContinue', 'maxRedirections', 'headersTimeout', 'bodyTimeout', 'servername']) {
    if (options[name]) unsupported(`the option ${name} of undici's global dispatcher`);
  }
  const { method, path, query, body: given } = options;
  if (method === 'CONNECT' || /FormData|Blob|File/.test(Object(given)[Symbol.toStringTag] ?? '')) {
    unsupported("a tunnel, a form or a Blob in undici's global dispatcher");
  }
  const isIterable = typeof given === 'object' && !ArrayBuffer.isView(given) && Symbol.iterator in Object(given);
  if (isIterable) unsupported("an iterable as a body in undici's global dispatcher");
  const body = given === undefined || given === null ? undefined : extractBody(given)[0];
  const origin = new URL(`${options.origin}`);
  const headers = toPairs(options.headers ?? {});
  const find = (wanted: string) => headers.find(([name]) => name.toLowerCase() === wanted)?.[1];
  const length = body ? (body.bytes?.length ?? Number(find('content-length') ?? -1)) : 0;
  if (!find('connection')) headers.unshift(['connection', 'keep-alive']);
  if (!find('host')) headers.unshift(['host', origin.host]);
  headers.push(['content-length', ''], ['transfer-encoding', '']); // The host fills in the one that applies.
  const search = query ? querystring.stringify(query) : '';
  const target = search ? `${path}?${search}` : path;
  return [new Exchange({ ...routeTo(origin), method, target, headers, length }, body?.bytes), body];
}

async function serve(exchange: Exchange, body: Body | undefined, handler: Handler): Promise<void> {
  const failure = Promise.withResolvers<never>();
  let resumed = Promise.withResolvers<void>();
  const toRaw = (fields: string[]) => fields.map((field) => Buffer.from(field, 'latin1'));
  function abort(reason: unknown): void {
    failure.reject(reason);
    exchange.close();
  }
  async function deliver(step: () => boolean | undefined): Promise<void> {
    resumed = Promise.withResolvers();
    if (step() === false) await resumed.promise;
  }
  async function receive(): Promise<void> {
    handler.onConnect?.(abort);
    if (body && !body.bytes) upload(body.take(true), exchange).catch(abort);
    const { status, fields, reason } = await exchange.response();
    await deliver(() => handler.onHeaders?.(status, toRaw(fields), () => resumed.resolve(), reason));
    while (!exchange.trailers) {
      const piece = await exchange.read();
      if (piece.length > 0) await deliver(() => handler.onData?.(asBuffer(piece)));
    }
    handler.onComplete?.(toRaw(exchange.trailers));
  }
  try {
    await Promise.race([failure.promise, receive()]);
  } catch (error) {
    exchange.close();
    handler.onError?.(toCause(error));
  }
}

const builtIn = {
  dispatch(options: Options, handler: Handler | ControlledHandler): boolean {
    void serve(...start(options), 'onRequestStart' in handler ? adapt(handler) : handler);
    return true;
  },
  // The host owns the connections, and closes them when the script ends.
  close: async (callback?: () => void): Promise<void> => callback?.(),
  ...Object.fromEntries(
    ['compose', 'request', 'stream', 'pipeline', 'connect', 'upgrade', 'destroy', 'on', 'once'].map((name) => [
      name,
      () => unsupported(`${name}() of undici's global dispatcher`),
    ]),
  ),
};

const [usedByFetch, usedByVersion8] = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));

export function defineGlobalDispatcher(): void {
  for (const key of [usedByFetch, usedByVersion8]) {
    Object.defineProperty(globalThis, key, { value: builtIn, writable: true });
  }
}

/** The dispatcher that a script has chosen for a request or for all of them, if any. */
export function chosenDispatcher(ofRequest: unknown): Dispatcher | undefined {
  const chosen = ofRequest ?? (globalThis as Record<symbol, unknown>)[usedByFetch];
  return chosen === builtIn ? undefined : (chosen as Dispatcher | undefined);
}
