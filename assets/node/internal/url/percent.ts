// Percent-encoding and its decoding.

import { Buffer } from '../../buffer.ts';
import { hostSync } from '../host.ts';

/** Decodes the valid escapes in the text's UTF-8, and leaves the others as they are. */
export const percentDecodeBytes = hostSync<[text: string], Uint8Array>('url.percentDecode');

export function percentDecode(text: string): string {
  if (!text.includes('%')) return text;
  try {
    return decodeURIComponent(text);
  } catch {
    return Buffer.from(percentDecodeBytes(text)).toString();
  }
}

export const percentEncode = (character: string): string =>
  `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, '0')}`;

/** Encodes as application/x-www-form-urlencoded. */
export function formEncode(text: string): string {
  return encodeURIComponent(text).replace(/%20|[!'()~]/g, (found) => (found === '%20' ? '+' : percentEncode(found)));
}
