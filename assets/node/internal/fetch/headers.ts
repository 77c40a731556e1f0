import { isToken } from '../http/syntax.ts';
import { defineFetchInterface, definePairIterable, type PairIterable, requireArguments, toByteString } from './idl.ts';

export type HeadersInit = Iterable<Iterable<string>> | Record<string, string>;

interface Field {
  /** As it was first spelled. */
  name: string;
  values: readonly string[];
}

const combine = (key: string, { values }: Field): string => values.join(key === 'cookie' ? '; ' : ', ');

/** The headers behind a Headers object. Keys are names in lower case, and nothing is validated. */
export class HeaderList {
  immutable = false;
  #fields: Map<string, Field>;
  #sorted: [string, string][] | undefined;

  constructor(original?: HeaderList) {
    this.#fields = new Map(original ? original.#fields : undefined);
  }

  has(key: string): boolean {
    return this.#fields.has(key);
  }

  get(key: string): string | null {
    const field = this.#fields.get(key);
    return field ? combine(key, field) : null;
  }

  all(key: string): string[] {
    return [...(this.#fields.get(key)?.values ?? [])];
  }

  append(name: string, value: string): void {
    const key = name.toLowerCase();
    const field = this.#fields.get(key);
    this.#fields.set(key, field ? { name: field.name, values: [...field.values, value] } : { name, values: [value] });
    this.#sorted = undefined;
  }

  set(name: string, value: string): void {
    this.#fields.set(name.toLowerCase(), { name, values: [value] });
    this.#sorted = undefined;
  }

  setDefault(key: string, value: string): void {
    if (!this.has(key)) this.set(key, value);
  }

  delete(key: string): void {
    this.#fields.delete(key);
    this.#sorted = undefined;
  }

  /** In the order and spelling that they were given. */
  given(): [string, string][] {
    return Array.from(this.#fields, ([key, field]) => [field.name, combine(key, field)]);
  }

  sorted(): [string, string][] {
    this.#sorted ??= [...this.#fields.keys()].sort().flatMap((key) => {
      const values = key === 'set-cookie' ? this.all(key) : [this.get(key) as string];
      return values.map((value): [string, string] => [key, value]);
    });
    return this.#sorted;
  }
}

function toName(given: unknown, caller: string): string {
  const name = toByteString(given, caller, 'name');
  if (!isToken(name)) throw new TypeError(`${caller}: "${name}" is an invalid header name.`);
  return name;
}

function toValue(given: unknown, caller: string): string {
  const value = toByteString(given, caller, 'value').replace(/^[\t\n\r ]+|[\t\n\r ]+$/g, '');
  if (/[\0\r\n]/.test(value)) throw new TypeError(`${caller}: "${value}" is an invalid header value.`);
  return value;
}

function pairsIn(init: unknown): unknown[][] {
  const caller = 'Headers constructor';
  if (Object(init) !== init) {
    const kinds = 'sequence<sequence<ByteString>>, record<ByteString, ByteString>';
    throw new TypeError(`${caller}: Argument 1 could not be converted to one of: ${kinds}.`);
  }
  if (typeof (init as Iterable<unknown>)[Symbol.iterator] !== 'function') {
    return Object.getOwnPropertyNames(init).map((name) => {
      return [name, toByteString((init as Record<string, unknown>)[name], caller, `init["${name}"]`)];
    });
  }
  return Array.from(init as Iterable<Iterable<unknown>>, (item, i) => {
    if (Object(item) !== item || typeof item[Symbol.iterator] !== 'function') {
      throw new TypeError(`${caller}: init[${i}] (${JSON.stringify(item)}) is not iterable.`);
    }
    const pair = [...item];
    if (pair.length !== 2)
      throw new TypeError(`${caller}: expected name/value pair to be length 2, found ${pair.length}.`);
    return pair;
  });
}

export function toHeaderList(init: unknown): HeaderList {
  if (init instanceof Headers && init[Symbol.iterator] === Headers.prototype.entries)
    return new HeaderList(listOf(init));
  const list = new HeaderList();
  if (init === undefined) return list;
  for (const [name, value] of pairsIn(init))
    list.append(toName(name, 'Headers.append'), toValue(value, 'Headers.append'));
  return list;
}

let listOf: (headers: Headers) => HeaderList;

export class Headers {
  #list: HeaderList;
  declare entries: PairIterable<string>['entries'];
  declare [Symbol.iterator]: PairIterable<string>['entries'];

  static {
    listOf = (headers) => headers.#list;
  }

  constructor(init: HeadersInit | HeaderList | undefined = undefined) {
    this.#list = init instanceof HeaderList ? init : toHeaderList(init);
  }

  get #mutable(): HeaderList {
    if (this.#list.immutable) throw new TypeError('immutable');
    return this.#list;
  }

  append(name: string, value: string): void {
    requireArguments(arguments.length, 2, 'Headers.append');
    this.#mutable.append(toName(name, 'Headers.append'), toValue(value, 'Headers.append'));
  }

  delete(name: string): void {
    requireArguments(arguments.length, 1, 'Headers.delete');
    this.#mutable.delete(toName(name, 'Headers.delete').toLowerCase());
  }

  get(name: string): string | null {
    requireArguments(arguments.length, 1, 'Headers.get');
    return this.#list.get(toName(name, 'Headers.get').toLowerCase());
  }

  has(name: string): boolean {
    requireArguments(arguments.length, 1, 'Headers.has');
    return this.#list.has(toName(name, 'Headers.has').toLowerCase());
  }

  set(name: string, value: string): void {
    requireArguments(arguments.length, 2, 'Headers.set');
    this.#mutable.set(toName(name, 'Headers.set'), toValue(value, 'Headers.set'));
  }

  getSetCookie(): string[] {
    return this.#list.all('set-cookie');
  }
}

definePairIterable(Headers, (headers) => listOf(headers).sorted());
defineFetchInterface(Headers, (headers) => Object.fromEntries(listOf(headers).given()));
