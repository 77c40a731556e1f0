// multipart/form-data, as HTML writes it and RFC 7578 reads it.

import { asBuffer, Buffer } from '../buffer/buffer.ts';
import { Blob, File } from '../web/blob.ts';
import { entriesOf, type FormEntry, FormData } from './form-data.ts';

const withCRLF = (text: string): string => text.replace(/\r\n?|\n/g, '\r\n');
const escapeName = (name: string): string => name.replace(/[\r\n"]/g, encodeURIComponent);
const unescapeName = (name: string): string => name.replace(/%(?:0A|0D|22)/gi, decodeURIComponent);

export function encodeMultipart(form: FormData): Blob {
  const boundary = `----formdata-undici-0${`${Math.floor(Math.random() * 1e11)}`.padStart(11, '0')}`;
  const parts = entriesOf(form).flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name="${escapeName(withCRLF(name))}"`;
    if (typeof value === 'string') return `${head}\r\n\r\n${withCRLF(value)}\r\n`;
    const filename = value.name ? `; filename="${escapeName(value.name)}"` : '';
    return [`${head}${filename}\r\nContent-Type: ${value.type || 'application/octet-stream'}\r\n\r\n`, value, '\r\n'];
  });
  return new Blob([...parts, `--${boundary}--\r\n`], { type: `multipart/form-data; boundary=${boundary}` });
}

function malformed(reason: string): TypeError {
  return new TypeError('Failed to parse body as FormData.', { cause: new TypeError(reason) });
}

function parseDisposition(text: string): Map<string, string> {
  if (!/^form-data\s*(;|$)/i.test(text)) throw malformed('expected form-data for content-disposition header');
  const parameters = new Map<string, string>();
  for (const [, name, quoted, bare] of text.matchAll(/;\s*([^\s=;]+)\s*=\s*(?:"([^"]*)"|([^\s;]*))/g)) {
    parameters.set(name.toLowerCase(), quoted === undefined ? bare : unescapeName(quoted));
  }
  const extended = /^utf-8'[^']*'(.*)/i.exec(parameters.get('filename*') ?? '');
  if (extended) parameters.set('filename', decodeURIComponent(extended[1]));
  return parameters;
}

function parsePart(head: string, content: Buffer): FormEntry {
  const fields = new Map<string, string>();
  for (const line of head.split('\r\n')) {
    const colon = line.indexOf(':');
    if (colon < 1) throw malformed('expected :');
    fields.set(line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).trim());
  }
  const parameters = parseDisposition(fields.get('content-disposition') ?? '');
  const [name, filename] = [parameters.get('name'), parameters.get('filename')];
  if (name === undefined) throw malformed('header name is null');
  const bytes =
    fields.get('content-transfer-encoding') === 'base64' ? Buffer.from(content.toString(), 'base64') : content;
  if (filename === undefined) return [name, bytes.toString()];
  return [name, new File([bytes], filename, { type: fields.get('content-type') ?? 'text/plain' })];
}

export function parseMultipart(bytes: Uint8Array, boundary: string | null): FormData {
  if (boundary === null) throw malformed('missing boundary in content-type header');
  const input = asBuffer(bytes);
  const form = new FormData();
  const delimiter = `--${boundary}`;
  let position = input.indexOf(delimiter);
  if (position < 0) throw malformed('no boundary found in multipart body');
  for (;;) {
    position += Buffer.byteLength(delimiter);
    const following = input.toString('latin1', position, position + 2);
    if (following === '--') return form;
    const headEnd = input.indexOf('\r\n\r\n', position);
    if (following !== '\r\n' || headEnd < 0) throw malformed('expected CRLF');
    const end = input.indexOf(`\r\n${delimiter}`, headEnd + 2);
    if (end < 0) throw malformed('expected boundary after body');
    const content = asBuffer(bytes.subarray(headEnd + 4, end));
    entriesOf(form).push(parsePart(input.toString('utf8', position + 2, headEnd), content));
    position = end + 2;
  }
}
