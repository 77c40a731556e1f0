// A request that fetch hands to one of undici's dispatchers, such as a MockAgent, instead of to the host.

import { Buffer } from '../buffer/buffer.ts';
import type { Head } from '../http/exchange.ts';
import type { Body, Pieces } from './body.ts';
import type { Dispatcher, Handler } from './dispatcher.ts';
import type { RequestState } from './request.ts';
import { headersFor, targetOf } from './wire.ts';

async function* piecesOf(body: Body): AsyncGenerator<Uint8Array> {
  if (body.bytes) {
    yield body.bytes;
    return;
  }
  const pieces = body.take(true);
  for (let piece = await pieces.read(); piece; piece = await pieces.read()) yield piece;
}

function bodyFor(dispatcher: Dispatcher, body: Body | null): unknown {
  if (!body) return null;
  // A mock matches on the body as the script gave it.
  return dispatcher.isMockActive ? (body.source ?? body.bytes ?? body.stream) : piecesOf(body);
}

/** Both the response's head and the pieces of its body. */
export class Dispatched implements Pieces {
  readonly #head = Promise.withResolvers<Omit<Head, 'version'>>();
  #queue: Uint8Array[] = [];
  #end: { error?: unknown; failed: boolean } | undefined;
  #wake: (() => void) | undefined;
  #resume: (() => void) | undefined;
  #abort: ((reason: unknown) => void) | undefined;

  constructor(dispatcher: Dispatcher, request: RequestState) {
    const { url, method, body } = request;
    const headers = Object.fromEntries(headersFor(request).given());
    const options = { path: targetOf(url), origin: url.origin, method, headers, maxRedirections: 0 };
    dispatcher.dispatch({ ...options, body: bodyFor(dispatcher, body) }, this.#handler());
  }

  #handler(): Handler {
    return {
      onConnect: (abort) => {
        this.#abort = abort;
        if (this.#end?.failed) abort(this.#end.error);
      },
      onHeaders: (status, raw, resume, reason = '') => {
        if (status < 200) return true;
        const fields: string[] = [];
        for (let i = 0; i < raw.length; i += 2) {
          for (const value of [raw[i + 1]].flat()) fields.push(raw[i].toString('latin1'), value.toString('latin1'));
        }
        this.#resume = resume;
        this.#head.resolve({ status, reason, fields });
        return true;
      },
      onData: (chunk) => {
        const enough = 16;
        this.#queue.push(new Uint8Array(typeof chunk === 'string' ? Buffer.from(chunk) : chunk));
        this.#wake?.();
        return this.#queue.length < enough;
      },
      onComplete: () => this.#finish({ failed: false }),
      onError: (error) => this.#finish({ failed: true, error }),
    };
  }

  #finish(end: { error?: unknown; failed: boolean }): void {
    this.#end ??= end;
    if (end.failed) this.#head.reject(end.error);
    this.#wake?.();
  }

  response(): Promise<Omit<Head, 'version'>> {
    return this.#head.promise;
  }

  async read(): Promise<Uint8Array | null> {
    while (this.#queue.length === 0 && !this.#end) {
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
        this.#resume?.();
      });
    }
    if (this.#queue.length === 0 && this.#end?.failed) throw this.#end.error;
    return this.#queue.shift() ?? null;
  }

  cancel(reason: unknown = new Error('The operation was aborted.')): void {
    if (this.#end) return;
    this.#finish({ failed: true, error: reason });
    this.#abort?.(reason);
  }
}
