// The URL class. The host parses and edits a URL, and this class keeps the resulting properties.

import { nodeError } from '../errors.ts';
import { hostSync } from '../host.ts';
import { natives } from '../natives.ts';
import { createObjectURL, revokeObjectURL } from '../web/object-urls.ts';
import { attach, URLSearchParams } from './search-params.ts';
import { customInspect } from '../inspect/options.ts';
import { defineInterface } from '../web/interface.ts';
import { type Inspect, requireArguments } from './web-idl.ts';

/** The host returns a URL as the values of these properties. */
const names = natives.constants.urlParts as Name[];
type Name = Exclude<keyof URL, 'searchParams' | 'toJSON' | 'toString' | symbol>;

const parse = hostSync<[input: string, base?: string], string[] | null>('url.parse');
const change = hostSync<[href: string, property: string, value: string], string[]>('url.set');

export const domainToASCII = hostSync<[domain: string], string>('url.domainToASCII');
export const domainToUnicode = hostSync<[domain: string], string>('url.domainToUnicode');

export function invalidURL(input: string, base?: string): Error {
  return Object.assign(
    nodeError(TypeError, 'ERR_INVALID_URL', 'Invalid URL'),
    { input },
    base !== undefined && { base },
  );
}

const optionalText = (value: unknown): string | undefined => (value === undefined ? undefined : `${value}`);

function parseOrThrow(input: string, base?: string): string[] {
  const parts = parse(input, base);
  if (parts !== null) return parts;
  const error = Object.assign(new TypeError('Invalid URL'), { code: 'ERR_INVALID_URL', input });
  throw base === undefined ? error : Object.assign(error, { base });
}

export class URL {
  #parts: string[];
  #params: URLSearchParams | undefined;
  /** The params have changed. The query is rebuilt only when it is read, so that many appends stay cheap. */
  #stale = false;

  constructor(input: unknown, base: unknown = undefined) {
    requireArguments(arguments.length, 'url');
    this.#parts = parseOrThrow(`${input}`, optionalText(base));
  }

  static canParse(input: unknown, base: unknown = undefined): boolean {
    requireArguments(arguments.length, 'url');
    return parse(`${input}`, optionalText(base)) !== null;
  }

  static parse(input: unknown, base: unknown = undefined): URL | null {
    requireArguments(arguments.length, 'url');
    const parts = parse(`${input}`, optionalText(base));
    return parts && new URL(parts[0]);
  }

  static createObjectURL(blob: unknown): string {
    return createObjectURL(blob);
  }

  static revokeObjectURL(url: unknown): void {
    requireArguments(arguments.length, 'url');
    revokeObjectURL(url);
  }

  #part(index: number): string {
    if (this.#stale) {
      this.#stale = false;
      this.#parts = change(this.#parts[0], 'search', String(this.#params));
    }
    return this.#parts[index];
  }

  #change(name: Name, value: unknown): void {
    this.#parts = change(this.#part(0), name, `${value}`);
    if (name === 'search') this.#refreshParams();
  }

  #refreshParams(): void {
    if (this.#params === undefined) return;
    attach(this.#params, this.search, () => {
      this.#stale = true;
    });
  }

  toString(): string {
    return this.#part(0);
  }

  get href(): string {
    return this.#part(0);
  }

  set href(value: string) {
    this.#parts = parseOrThrow(`${value}`);
    this.#stale = false;
    this.#refreshParams();
  }

  get origin(): string {
    return this.#part(1);
  }

  get protocol(): string {
    return this.#part(2);
  }

  set protocol(value: string) {
    this.#change('protocol', value);
  }

  get username(): string {
    return this.#part(3);
  }

  set username(value: string) {
    this.#change('username', value);
  }

  get password(): string {
    return this.#part(4);
  }

  set password(value: string) {
    this.#change('password', value);
  }

  get host(): string {
    return this.#part(5);
  }

  set host(value: string) {
    this.#change('host', value);
  }

  get hostname(): string {
    return this.#part(6);
  }

  set hostname(value: string) {
    this.#change('hostname', value);
  }

  get port(): string {
    return this.#part(7);
  }

  set port(value: string) {
    this.#change('port', value);
  }

  get pathname(): string {
    return this.#part(8);
  }

  set pathname(value: string) {
    this.#change('pathname', value);
  }

  get search(): string {
    return this.#part(9);
  }

  set search(value: string) {
    this.#change('search', value);
  }

  get searchParams(): URLSearchParams {
    if (this.#params === undefined) {
      this.#params = new URLSearchParams();
      this.#refreshParams();
    }
    return this.#params;
  }

  get hash(): string {
    return this.#part(10);
  }

  set hash(value: string) {
    this.#change('hash', value);
  }

  toJSON(): string {
    return this.#part(0);
  }

  [customInspect](depth: number, options: object, inspect: Inspect): string {
    if (depth < 0) return `${this.constructor.name} {}`;
    const shown = Object.fromEntries(names.slice(0, -1).map((name) => [name, this[name]]));
    const { searchParams, hash } = this;
    return `${this.constructor.name} ${inspect({ ...shown, searchParams, hash }, options)}`;
  }
}

defineInterface(URL);

/** Accepts other implementations too, as Node does, but not the legacy Url. */
export function isURL(value: unknown): value is URL {
  const url = value as { href?: unknown; protocol?: unknown; auth?: unknown; path?: unknown } | null | undefined;
  return Boolean(url?.href && url.protocol && url.auth === undefined && url.path === undefined);
}
