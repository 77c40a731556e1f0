// atob and btoa.

import { BASE64, fromBytes, LATIN1, toBytes } from '../buffer/encodings.ts';
import { nodeError } from '../errors.ts';
import { DOMException } from './dom-exception.ts';

function onlyArgument(args: unknown[]): string {
  if (args.length === 0) throw nodeError(TypeError, 'ERR_MISSING_ARGS', 'The "input" argument must be specified');
  return `${args[0]}`;
}

function recode(text: string, from: number, to: number): string {
  const bytes = toBytes(text, from);
  return fromBytes(bytes, 0, bytes.length, to);
}

export function btoa(...args: [data: unknown]): string {
  const text = onlyArgument(args);
  const encoded = recode(text, LATIN1, BASE64);
  // Comparing is far quicker here than a regular expression over a long string.
  if (recode(text, LATIN1, LATIN1) !== text) throw new DOMException('Invalid character', 'InvalidCharacterError');
  return encoded;
}

export function atob(...args: [data: unknown]): string {
  const text = onlyArgument(args);
  if (recode(text, BASE64, BASE64) !== text) {
    let digits = text.replace(/[\t\n\f\r ]+/g, '');
    if (digits.length % 4 === 0) digits = digits.replace(/==?$/, '');
    if (/[^A-Za-z0-9+/]/.test(digits)) throw new DOMException('Invalid character', 'InvalidCharacterError');
    if (digits.length % 4 === 1) {
      throw new DOMException('The string to be decoded is not correctly encoded.', 'InvalidCharacterError');
    }
  }
  return recode(text, BASE64, LATIN1);
}
