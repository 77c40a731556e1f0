// The streams through which a parent writes to a child's standard input and reads its output.

import { Readable, Writable } from '../../stream.ts';
import { asBuffer } from '../buffer/buffer.ts';
import type { Link } from '../process/link.ts';
import type { Callback } from '../stream/types.ts';
import { errnoException } from '../util/system-errors.ts';

const brokenPipe = -32;

/** The link behind each stream, so that one child's stream can be given to another. */
export const linkOf = new WeakMap<object, Link>();

export interface Pipe {
  ref(): this;
  unref(): this;
}

function asPipe<Stream extends object>(stream: Stream, link: Link): Stream & Pipe {
  const setter = (referenced: boolean) => (): Stream => {
    link.setRef(referenced);
    return stream;
  };
  linkOf.set(stream, link);
  return Object.defineProperties(stream, {
    ref: { value: setter(true), writable: true, configurable: true },
    unref: { value: setter(false), writable: true, configurable: true },
  }) as Stream & Pipe;
}

const closer =
  (link: Link) =>
  (error: unknown, callback: Callback): void => {
    link.close();
    callback(error);
  };

export interface Incoming {
  stream: Readable & Pipe;
  /** Takes in what has arrived, without waiting for the event loop to notice it. */
  pull(): void;
}

export function incoming(link: Link): Incoming {
  let isWanted = true;
  function pull(): void {
    if (!isWanted || stream.destroyed) return;
    const chunk = link.read();
    if (chunk !== undefined) isWanted = stream.push(chunk && asBuffer(chunk));
    if (chunk === null) link.close();
    else if (isWanted) link.whenReady(pull);
  }
  const stream: Readable = new Readable({
    read(): void {
      isWanted = true;
      link.whenReady(pull);
    },
    destroy: closer(link),
  });
  link.whenReady(pull);
  return { stream: asPipe(stream, link), pull };
}

export function outgoing(link: Link): Writable & Pipe {
  const stream = new Writable({
    write(chunk, _encoding, callback): void {
      if (link.post(chunk as Uint8Array)) link.whenDrained(callback);
      else callback(errnoException(brokenPipe, 'write'));
    },
    final(callback): void {
      link.close();
      callback();
    },
    destroy: closer(link),
  });
  return asPipe(stream, link);
}
