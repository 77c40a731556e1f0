// The methods that read the body of a Request or a Response.

import { URLSearchParams } from '../../url.ts';
import { fromBytes, UTF8 } from '../buffer/encodings.ts';
import { MIMEType } from '../util/mime.ts';
import { Blob } from '../web/blob.ts';
import { type Body, collect } from './body.ts';
import { entriesOf, FormData } from './form-data.ts';
import type { HeaderList } from './headers.ts';
import { parseMultipart } from './multipart.ts';

export interface Message {
  headers: HeaderList;
  body: Body | null;
}

export function parseMimeType(text: string): MIMEType | undefined {
  try {
    return new MIMEType(text);
  } catch {
    return undefined;
  }
}

/** The last valid type counts, and inherits the charset of the same type before it. */
function mimeTypeOf({ headers }: Message): MIMEType | undefined {
  let found: MIMEType | undefined;
  for (const text of headers.get('content-type')?.match(/(?:"(?:[^"\\]|\\.)*"?|[^",])+/g) ?? []) {
    const type = parseMimeType(text);
    if (!type || type.essence === '*/*') continue;
    const charset = found?.essence === type.essence ? found.params.get('charset') : null;
    if (charset && !type.params.has('charset')) type.params.set('charset', charset);
    found = type;
  }
  return found;
}

function toText(bytes: Uint8Array): string {
  const hasMark = bytes[0] === 0xef && bytes[1] === 0xbb && bytes[2] === 0xbf;
  return fromBytes(bytes, hasMark ? 3 : 0, bytes.length, UTF8);
}

function toFormData(bytes: Uint8Array, message: Message): FormData {
  const type = mimeTypeOf(message);
  if (type?.essence === 'multipart/form-data') return parseMultipart(bytes, type.params.get('boundary'));
  if (type?.essence !== 'application/x-www-form-urlencoded') {
    throw new TypeError('Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".');
  }
  const form = new FormData();
  for (const entry of new URLSearchParams(fromBytes(bytes, 0, bytes.length, UTF8))) entriesOf(form).push(entry);
  return form;
}

export function defineBodyReaders<T extends object>(type: { prototype: T }, messageOf: (self: T) => Message): void {
  async function consume<Result>(self: T, convert: (bytes: Uint8Array, message: Message) => Result): Promise<Result> {
    const message = messageOf(self);
    if (message.body?.unusable) throw new TypeError('Body is unusable: Body has already been read');
    return convert(message.body ? await collect(message.body.take()) : new Uint8Array(), message);
  }
  Object.assign(type.prototype, {
    blob(this: T) {
      return consume(this, (bytes, message) => new Blob([bytes], { type: `${mimeTypeOf(message) ?? ''}` }));
    },
    arrayBuffer(this: T) {
      return consume(this, (bytes) => bytes.buffer);
    },
    text(this: T) {
      return consume(this, toText);
    },
    json(this: T) {
      return consume(this, (bytes): unknown => JSON.parse(toText(bytes)));
    },
    formData(this: T) {
      return consume(this, toFormData);
    },
    bytes(this: T) {
      return consume(this, (bytes) => bytes);
    },
  });
}
