import { nodeError } from '../errors.ts';

/** Whether text is a token, as section 5.6.2 of RFC 9110 defines it. */
export const isToken = (text: string): boolean => /^[\w!#$%&'*+.^`|~-]+$/.test(text);

const fieldText = /^[\t\x20-\x7e\x80-\xff]*$/;

/** Whether text may be sent as a header's value or a status line's reason. */
export const isFieldText = (text: string): boolean => fieldText.test(text);

/** The names that were found valid, in lower case. A server sets the same few on every response. */
const validNames = new Map<unknown, string>();
const mostValidNames = 256;

/** Returns the name in lower case. */
export function validateHeaderName(name: unknown, label = 'Header name'): string {
  const known = validNames.get(name);
  if (known !== undefined) return known;
  if (typeof name !== 'string' || !isToken(name)) {
    throw nodeError(TypeError, 'ERR_INVALID_HTTP_TOKEN', `${label} must be a valid HTTP token ["${name}"]`);
  }
  if (validNames.size < mostValidNames) validNames.set(name, name.toLowerCase());
  return name.toLowerCase();
}

export function validateHeaderValue(name: string, value: unknown, kind = 'header'): void {
  if (value === undefined) {
    throw nodeError(TypeError, 'ERR_HTTP_INVALID_HEADER_VALUE', `Invalid value "undefined" for header "${name}"`);
  }
  if (typeof value !== 'number' && !isFieldText(`${value}`)) {
    throw nodeError(TypeError, 'ERR_INVALID_CHAR', `Invalid character in ${kind} content ["${name}"]`);
  }
}

/** Groups names and values that come in turn. */
export function toPairs<T>(fields: readonly T[]): [T, T][] {
  return Array.from({ length: fields.length >> 1 }, (_, i) => [fields[2 * i], fields[2 * i + 1]]);
}
