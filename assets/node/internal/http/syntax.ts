import { nodeError } from '../errors.ts';

export const isToken = (text: string): boolean => /^[\^_`a-zA-Z\-0-9!#$%&'*+.|~]+$/.test(text);

/** Whether text may be sent as a header's value or a status line's reason. */
export const isFieldText = (text: string): boolean => !/[^\t\x20-\x7e\x80-\xff]/.test(text);

export function validateHeaderName(name: unknown, label = 'Header name'): asserts name is string {
  if (typeof name === 'string' && isToken(name)) return;
  throw nodeError(TypeError, 'ERR_INVALID_HTTP_TOKEN', `${label} must be a valid HTTP token ["${name}"]`);
}

export function validateHeaderValue(name: string, value: unknown): void {
  if (value === undefined) {
    throw nodeError(TypeError, 'ERR_HTTP_INVALID_HEADER_VALUE', `Invalid value "undefined" for header "${name}"`);
  }
  if (!isFieldText(`${value}`)) {
    throw nodeError(TypeError, 'ERR_INVALID_CHAR', `Invalid character in header content ["${name}"]`);
  }
}

/** Groups names and values that come in turn. */
export function toPairs<T>(fields: readonly T[]): [T, T][] {
  return Array.from({ length: fields.length >> 1 }, (_, i) => [fields[2 * i], fields[2 * i + 1]]);
}
