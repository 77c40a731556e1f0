// The schemes that fetch answers without a network.

import { Buffer } from '../buffer/buffer.ts';
import { bytesOf } from '../web/blob.ts';
import { resolveObjectURL } from '../web/object-urls.ts';
import { atob } from '../web/base64.ts';
import { Body } from './body.ts';
import { parseMimeType } from './body-readers.ts';
import { HeaderList } from './headers.ts';
import type { RequestState } from './request.ts';
import type { ResponseState } from './response.ts';

export type Answer = Pick<ResponseState, 'status' | 'statusText' | 'headers' | 'body'>;

export const withoutFragment = (href: string): string => href.split('#', 1)[0];

function answer(bytes: Uint8Array, fields: Record<string, string>, status = 200, statusText = 'OK'): Answer {
  const headers = new HeaderList();
  for (const [name, value] of Object.entries(fields)) headers.set(name, value);
  return { status, statusText, headers, body: new Body(bytes) };
}

function fetchData(href: string): Answer {
  const comma = href.indexOf(',');
  if (comma < 0) throw new Error('failed to fetch the data URL');
  const [, type, base64] = /^(.*?)(; *base64)?$/is.exec(href.slice('data:'.length, comma).trim()) as string[];
  // A serialised URL is ASCII, so this leaves one character for each byte.
  const content = href.slice(comma + 1).replace(/%([\da-f]{2})/gi, (_, hex) => String.fromCharCode(parseInt(hex, 16)));
  let bytes: Uint8Array;
  try {
    bytes = new Uint8Array(Buffer.from(base64 ? atob(content) : content, 'latin1'));
  } catch {
    throw new Error('failed to fetch the data URL');
  }
  const parsed = parseMimeType(type.startsWith(';') ? `text/plain${type}` : type);
  return answer(bytes, { 'content-type': `${parsed ?? 'text/plain;charset=US-ASCII'}` });
}

function fetchBlob({ url, method, headers }: RequestState): Answer {
  if (url.search) throw new Error('NetworkError when attempting to fetch resource.');
  const blob = resolveObjectURL(url.href);
  if (method !== 'GET' || !blob) throw new Error('invalid method');
  const range = headers.get('range');
  if (range === null) return answer(bytesOf(blob), { 'content-length': `${blob.size}`, 'content-type': blob.type });
  const [, from, to] = /^bytes\s*=\s*(\d*)\s*-\s*(\d*)$/.exec(range) ?? [];
  if ((!from && !to) || (from && to && Number(from) > Number(to))) throw new Error('failed to fetch the data URL');
  const start = from ? Number(from) : Math.max(blob.size - Number(to), 0);
  if (start >= blob.size) throw new Error("Range start is greater than the blob's size.");
  const last = from && to ? Math.min(Number(to), blob.size - 1) : blob.size - 1;
  const bytes = bytesOf(blob.slice(start, last + 1));
  const fields = { 'content-length': `${bytes.length}`, 'content-type': blob.type };
  return answer(bytes, { ...fields, 'content-range': `bytes ${start}-${last}/${blob.size}` }, 206, 'Partial Content');
}

export function fetchLocally(request: RequestState): Answer {
  switch (request.url.protocol) {
    case 'data:':
      return fetchData(withoutFragment(request.url.href));
    case 'blob:':
      return fetchBlob(request);
    case 'about:':
      throw new Error('about scheme is not supported');
    case 'file:':
      throw new Error('not implemented... yet...');
    default:
      throw new Error('unknown scheme');
  }
}
