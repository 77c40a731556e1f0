// Images, audio and other binary data in a script's value. As base64 they would fill the model's
// context and tell it nothing. Each is written to the working folder instead, and so reaches the
// client as any file does: as a block of its own, under the same limits.

import type * as fs from 'node:fs';
import type { PreludeContext } from '../common/setup.ts';
import type { Attacher } from '../common/value.ts';

/** A content block of MCP, or the contents of a resource. */
interface Block {
  type?: unknown;
  uri?: unknown;
  mimeType?: unknown;
  data?: unknown;
  blob?: unknown;
}

function base64Of({ type, uri, mimeType, data, blob }: Block): string | undefined {
  if (typeof blob === 'string' && typeof uri === 'string') return blob;
  const isMedia = (type === 'image' || type === 'audio' || type === 'blob') && typeof mimeType === 'string';
  // Some APIs use the same keys for a link.
  return isMedia && typeof data === 'string' && !data.slice(0, 16).includes(':') ? data : undefined;
}

const signatures: [start: RegExp, mimeType: string][] = [
  [/^\x89PNG/, 'image/png'],
  [/^\xff\xd8\xff/, 'image/jpeg'],
  [/^GIF8[79]a/, 'image/gif'],
  [/^RIFF.{4}WEBP/s, 'image/webp'],
  [/^RIFF.{4}WAVE/s, 'audio/wav'],
  [/^%PDF-/, 'application/pdf'],
];

function typeOfBytes(bytes: Uint8Array): string | undefined {
  const start = String.fromCharCode(...bytes.subarray(0, 12));
  return signatures.find(([signature]) => signature.test(start))?.[1];
}

function extensionOf(mimeType: string): string {
  const subtype = /\/(?:x-)?([a-z\d]{1,8})(?:[+;]|$)/i.exec(mimeType)?.[1] ?? 'bin';
  return { 'audio/mpeg': 'mp3', 'text/plain': 'txt' }[mimeType] ?? subtype.toLowerCase();
}

async function contentOf(value: object): Promise<[bytes: Uint8Array, mimeType: unknown]> {
  if (value instanceof Uint8Array) return [value, typeOfBytes(value)];
  if (value instanceof Blob) return [new Uint8Array(await value.arrayBuffer()), value.type];
  return [Buffer.from(base64Of(value) ?? '', 'base64'), (value as Block).mimeType];
}

export function createAttacher(require: PreludeContext['require'], folder: string): Attacher {
  let count = 0;
  return {
    accepts(value) {
      if (value instanceof Uint8Array) return typeOfBytes(value) !== undefined;
      const isPlain = Object.getPrototypeOf(value) === Object.prototype;
      return isPlain ? base64Of(value) !== undefined : value instanceof Blob;
    },
    async attach(value) {
      const [bytes, given] = await contentOf(value);
      const mimeType = String(given || 'application/octet-stream');
      const name = `returned-${++count}.${extensionOf(mimeType)}`;
      (require('node:fs') as typeof fs).writeFileSync(`${folder}/${name}`, bytes);
      return `[${name}: ${mimeType}, ${bytes.length} bytes]`;
    },
  };
}
