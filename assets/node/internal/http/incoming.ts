import { callable } from '../events/callable.ts';
import { nextTick } from '../loop.ts';
import type { Callback } from '../stream/types.ts';
import { Readable } from '../stream/readable.ts';
import type { Socket } from './socket.ts';
import { toPairs } from './syntax.ts';

type Fields = Record<string, string | string[]>;

/** Of these, only the first value counts. */
const singular = new Set([
  ...['age', 'authorization', 'content-length', 'content-type', 'etag', 'expires', 'from', 'host'],
  ...['if-modified-since', 'if-unmodified-since', 'last-modified', 'location', 'max-forwards'],
  ...['proxy-authorization', 'referer', 'retry-after', 'server', 'user-agent'],
]);

function distinct(raw: string[]): Record<string, string[]> {
  const fields: Record<string, string[]> = Object.create(null);
  for (const [name, value] of toPairs(raw)) {
    const key = name.toLowerCase();
    fields[key] ??= [];
    fields[key].push(value);
  }
  return fields;
}

function combined(raw: string[], joinsAll: boolean): Fields {
  const entries = Object.entries(distinct(raw)).map(([key, values]) => {
    if (key === 'set-cookie') return [key, values];
    return [key, !joinsAll && singular.has(key) ? values[0] : values.join(key === 'cookie' ? '; ' : ', ')];
  });
  return Object.fromEntries(entries);
}

/** The views of the raw headers and trailers that have been made or assigned. */
const views = Symbol('views');
/** The function that asks the source of the body for more. */
export const onDemand = Symbol('onDemand');

class IncomingMethods extends Readable {
  declare socket: Socket | null;
  declare httpVersion: string | null;
  declare httpVersionMajor: number | null;
  declare httpVersionMinor: number | null;
  declare headers: Fields;
  declare complete: boolean;
  declare aborted: boolean;
  declare rawHeaders: string[];
  declare rawTrailers: string[];
  declare joinDuplicateHeaders: boolean;
  declare [views]: Record<string, Fields>;
  declare [onDemand]: (() => void) | undefined;

  get connection(): Socket | null {
    return this.socket;
  }

  set connection(socket: Socket | null) {
    this.socket = socket;
  }

  setTimeout(msecs: number, callback?: () => void): this {
    if (callback) this.on('timeout', callback);
    this.socket?.setTimeout(msecs);
    return this;
  }

  override _read(): void {
    this[onDemand]?.();
  }

  override _destroy(error: unknown, callback: Callback): void {
    if (!this.readableEnded || !this.complete) {
      this.aborted = true;
      this.emit('aborted');
      this.socket?.destroy?.(error);
    }
    // A response that is cut short does not throw an uncaught exception.
    nextTick(() => callback(this.listenerCount('error') > 0 ? error : undefined));
  }
}

for (const [name, source] of [
  ['headers', 'rawHeaders'],
  ['trailers', 'rawTrailers'],
] as const) {
  for (const key of [name, `${name}Distinct`]) {
    Object.defineProperty(IncomingMethods.prototype, key, {
      get(this: IncomingMessage): Fields {
        if (this[views][key]) return this[views][key];
        const view = key === name ? combined(this[source], this.joinDuplicateHeaders) : distinct(this[source]);
        // Trailers may be read before they have come.
        if (name === 'headers' || this.complete) this[views][key] = view;
        return view;
      },
      set(this: IncomingMessage, value: Fields) {
        this[views][key] = value;
      },
      configurable: true,
    });
  }
}

export type IncomingMessage = IncomingMethods;
export const IncomingMessage = callable('IncomingMessage', IncomingMethods, (self, socket?: Socket) => {
  Readable.call(self);
  Object.defineProperties(self, { [views]: { value: {} }, [onDemand]: { writable: true } });
  Object.assign(self, {
    socket,
    httpVersionMajor: null,
    httpVersionMinor: null,
    httpVersion: null,
    complete: false,
    rawHeaders: [],
    rawTrailers: [],
    joinDuplicateHeaders: false,
    aborted: false,
    upgrade: null,
    url: '',
    method: null,
    statusCode: null,
    statusMessage: null,
    client: socket,
  });
});
