// The options of http.request and https.request.

import { isURL, URL, urlToHttpOptions } from '../../url.ts';
import { invalidArgType } from '../errors.ts';
import type { AbortSignal } from '../web/abort.ts';

export interface RequestOptions {
  [other: string]: unknown;
  auth?: string;
  defaultPort?: number;
  headers?: Record<string, unknown> | unknown[];
  host?: string | null;
  hostname?: string | null;
  maxHeaderSize?: number;
  method?: string | null;
  path?: string | null;
  port?: number | string | null;
  protocol?: string | null;
  signal?: AbortSignal;
  timeout?: number;
}

type Callback = (response: never) => void;

/** Reads (url), (options) and (url, options), each with an optional callback. */
export function readArguments(args: unknown[]): [options: RequestOptions, callback: Callback | undefined] {
  const first = typeof args[0] === 'string' ? new URL(args[0]) : args[0];
  const [fromURL, rest] = isURL(first) ? [urlToHttpOptions(first as URL), args.slice(1)] : [undefined, args];
  const options = typeof rest[0] === 'function' ? undefined : (rest[0] as RequestOptions | undefined);
  return [{ ...fromURL, ...options }, rest.find((each) => typeof each === 'function') as Callback | undefined];
}

export function hostOf(options: RequestOptions): string {
  for (const name of ['hostname', 'host'] as const) {
    const host = options[name];
    if (host === undefined || host === null) continue;
    if (typeof host !== 'string')
      throw invalidArgType(`options.${name}`, 'of type string or one of undefined or null', host);
    if (host) return host;
  }
  return 'localhost';
}
