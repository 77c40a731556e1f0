// MIMEType and MIMEParams, after the WHATWG MIME Sniffing standard.

import { nodeError } from '../errors.ts';

const notToken = /[^\w!#$%&'*+\-.^`|~]/;
const notQuotable = /[^\t -~\x80-\xff]/;
const trailingSpace = /[\t\n\r ]+$/;
const parameter = /[\t\n\r ]*([^;=]*)(?:=(?:"((?:\\[\s\S]|[^"\\])*\\?)"?[^;]*|([^;]*)))?(?:;|$)/gy;

const asciiLower = (text: string): string => text.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());

function syntaxError(part: string, text: string, at = -1): Error {
  const message = `The MIME syntax for a ${part} in "${text}" is invalid${at === -1 ? '' : ` at ${at}`}`;
  return nodeError(TypeError, 'ERR_INVALID_MIME_SYNTAX', message);
}

function checkToken(token: string, part: string, whole = token): string {
  const at = token.search(notToken);
  if (token === '' || at !== -1) throw syntaxError(part, whole, at);
  return token;
}

export class MIMEParams {
  readonly #values = new Map<string, string>();

  delete(name: string): void {
    this.#values.delete(name);
  }

  get(name: string): string | null {
    return this.#values.get(name) ?? null;
  }

  has(name: string): boolean {
    return this.#values.has(name);
  }

  set(name: unknown, value: unknown): void {
    const key = checkToken(`${name}`, 'parameter name');
    const text = `${value}`;
    if (notQuotable.test(text)) throw syntaxError('parameter value', text, text.search(notQuotable));
    this.#values.set(key, text);
  }

  *entries(): Generator<[string, string]> {
    yield* this.#values;
  }

  *keys(): Generator<string> {
    yield* this.#values.keys();
  }

  *values(): Generator<string> {
    yield* this.#values.values();
  }

  [Symbol.iterator](): Generator<[string, string]> {
    return this.entries();
  }

  toString(): string {
    const quoted = (value: string): string =>
      value === '' || notToken.test(value) ? `"${value.replace(/["\\]/g, '\\$&')}"` : value;
    return Array.from(this.#values, ([name, value]) => `${name}=${quoted(value)}`).join(';');
  }

  toJSON(): string {
    return this.toString();
  }
}

export class MIMEType {
  #type: string;
  #subtype: string;
  readonly #params = new MIMEParams();

  constructor(input: unknown) {
    const text = `${input}`;
    const parts = /^[\t\n\r ]*([^/]*)\/([^;]*);?([\s\S]*)$/.exec(text);
    if (parts === null) throw syntaxError('type', text);
    this.#type = asciiLower(checkToken(parts[1], 'type', text));
    this.#subtype = asciiLower(checkToken(parts[2].replace(trailingSpace, ''), 'subtype', text));
    for (const [, rawName, quoted, bare] of parts[3].replace(trailingSpace, '').matchAll(parameter)) {
      const name = asciiLower(rawName);
      const value = quoted?.replace(/\\([\s\S])/g, '$1') ?? (bare?.replace(trailingSpace, '') || undefined);
      const valid = name !== '' && value !== undefined && !notToken.test(name) && !notQuotable.test(value);
      if (valid && !this.#params.has(name)) this.#params.set(name, value);
    }
  }

  get type(): string {
    return this.#type;
  }

  set type(value: string) {
    this.#type = asciiLower(checkToken(`${value}`, 'type'));
  }

  get subtype(): string {
    return this.#subtype;
  }

  set subtype(value: string) {
    this.#subtype = asciiLower(checkToken(`${value}`, 'subtype'));
  }

  get essence(): string {
    return `${this.#type}/${this.#subtype}`;
  }

  get params(): MIMEParams {
    return this.#params;
  }

  toString(): string {
    const params = this.#params.toString();
    return params === '' ? this.essence : `${this.essence};${params}`;
  }

  toJSON(): string {
    return this.toString();
  }
}
