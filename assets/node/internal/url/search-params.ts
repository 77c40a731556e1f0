// The URLSearchParams class.

import { nodeError } from '../errors.ts';
import { validateFunction } from '../validators.ts';
import { formEncode, percentDecode } from './percent.ts';
import { customInspect } from '../inspect/options.ts';
import { defineInterface } from '../web/interface.ts';
import { type Inspect, requireArguments, wellFormed } from './web-idl.ts';

type Pair = [name: string, value: string];
type InspectOptions = { depth?: number | null; breakLength?: number; stylize(text: string, style: string): string };

function parsePairs(query: string): Pair[] {
  const pairs: Pair[] = [];
  for (const field of (query[0] === '?' ? query.slice(1) : query).replaceAll('+', ' ').split('&')) {
    if (field === '') continue;
    const at = field.indexOf('=');
    if (at < 0) pairs.push([percentDecode(field), '']);
    else pairs.push([percentDecode(field.slice(0, at)), percentDecode(field.slice(at + 1))]);
  }
  return pairs;
}

function pairsFrom(init: object): Pair[] {
  const iterate = (init as Iterable<unknown>)[Symbol.iterator];
  if (iterate === undefined || iterate === null) {
    return [...new Map(Object.entries(init).map(([name, value]) => [wellFormed(name), wellFormed(value)]))];
  }
  if (typeof iterate !== 'function') throw nodeError(TypeError, 'ERR_ARG_NOT_ITERABLE', 'Query pairs must be iterable');
  return Array.from(init as Iterable<unknown>, (pair): Pair => {
    const items = Object(pair) === pair && Symbol.iterator in (pair as object) ? [...(pair as Iterable<unknown>)] : [];
    if (items.length === 2) return [wellFormed(items[0]), wellFormed(items[1])];
    throw nodeError(TypeError, 'ERR_INVALID_TUPLE', 'Each query pair must be an iterable [name, value] tuple');
  });
}

const deeper = (depth: number | null, options: InspectOptions): object => ({
  ...options,
  depth: depth === null ? null : (options.depth ?? depth) - 1,
});

class SearchParamsIterator<Item> {
  #pairs: () => Pair[];
  #pick: (pair: Pair) => Item;
  #index = 0;

  constructor(pairs: () => Pair[], pick: (pair: Pair) => Item) {
    this.#pairs = pairs;
    this.#pick = pick;
  }

  next(): IteratorResult<Item, undefined> {
    const pair = this.#pairs()[this.#index];
    if (pair === undefined) return { value: undefined, done: true };
    this.#index++;
    return { value: this.#pick(pair), done: false };
  }

  [customInspect](depth: number, options: InspectOptions, inspect: Inspect): string {
    if (depth < 0) return options.stylize('[Object]', 'special');
    const items = this.#pairs().slice(this.#index).map(this.#pick);
    const shown = items.map((item) => inspect(item, deeper(depth, options)));
    const broken = inspect(items, deeper(depth, options)).includes('\n');
    return `URLSearchParams Iterator {${broken ? `\n  ${shown.join(',\n  ')}` : ` ${shown.join(', ')}`} }`;
  }
}
Object.setPrototypeOf(SearchParamsIterator.prototype, Iterator.prototype);
defineInterface({ prototype: SearchParamsIterator.prototype, name: 'URLSearchParams Iterator' });

/** Ties the params to a URL's query, and has them report their own changes to the URL. */
export let attach: (params: URLSearchParams, query: string, changed: () => void) => void;

export class URLSearchParams {
  #pairs: Pair[];
  #changed: (() => void) | undefined;
  declare [Symbol.iterator]: () => IterableIterator<Pair>;

  static {
    attach = (params, query, changed) => {
      params.#pairs = parsePairs(query);
      params.#changed = changed;
    };
  }

  constructor(init: unknown = undefined) {
    if (init === undefined || init === null) this.#pairs = [];
    else this.#pairs = Object(init) === init ? pairsFrom(init as object) : parsePairs(wellFormed(init));
  }

  get size(): number {
    return this.#pairs.length;
  }

  append(name: string, value: string): void {
    requireArguments(arguments.length, 'name', 'value');
    this.#pairs.push([wellFormed(name), wellFormed(value)]);
    this.#changed?.();
  }

  delete(name: string, value: string | undefined = undefined): void {
    requireArguments(arguments.length, 'name');
    const unwanted = matcher(name, value);
    this.#pairs = this.#pairs.filter((pair) => !unwanted(pair));
    this.#changed?.();
  }

  get(name: string): string | null {
    requireArguments(arguments.length, 'name');
    return this.#pairs.find(matcher(name))?.[1] ?? null;
  }

  getAll(name: string): string[] {
    requireArguments(arguments.length, 'name');
    return this.#pairs.filter(matcher(name)).map((pair) => pair[1]);
  }

  has(name: string, value: string | undefined = undefined): boolean {
    requireArguments(arguments.length, 'name');
    return this.#pairs.some(matcher(name, value));
  }

  set(name: string, value: string): void {
    requireArguments(arguments.length, 'name', 'value');
    const pair: Pair = [wellFormed(name), wellFormed(value)];
    const first = this.#pairs.findIndex(matcher(pair[0]));
    if (first >= 0) this.#pairs = this.#pairs.filter((other, i) => i <= first || other[0] !== pair[0]);
    this.#pairs[first < 0 ? this.#pairs.length : first] = pair;
    this.#changed?.();
  }

  sort(): void {
    this.#pairs.sort(([a], [b]) => (a < b ? -1 : Number(a > b)));
    this.#changed?.();
  }

  entries(): IterableIterator<Pair> {
    return this.#iterate(([name, value]) => [name, value]);
  }

  forEach(callback: (value: string, name: string, params: this) => void, thisArg: unknown = undefined): void {
    validateFunction(callback, 'callback');
    for (let i = 0; i < this.#pairs.length; i++) callback.call(thisArg, this.#pairs[i][1], this.#pairs[i][0], this);
  }

  keys(): IterableIterator<string> {
    return this.#iterate((pair) => pair[0]);
  }

  values(): IterableIterator<string> {
    return this.#iterate((pair) => pair[1]);
  }

  toString(): string {
    return this.#pairs.map((pair) => `${formEncode(pair[0])}=${formEncode(pair[1])}`).join('&');
  }

  #iterate<Item>(pick: (pair: Pair) => Item): IterableIterator<Item> {
    return new SearchParamsIterator(() => this.#pairs, pick) as unknown as IterableIterator<Item>;
  }

  [customInspect](depth: number, options: InspectOptions, inspect: Inspect): string {
    if (depth < 0) return options.stylize('[Object]', 'special');
    const show = (pair: Pair, how: object): string => `${inspect(pair[0], how)} => ${inspect(pair[1], how)}`;
    const shown = this.#pairs.map((pair) => show(pair, deeper(depth, options)));
    const width = this.#pairs.reduce((sum, pair) => sum + show(pair, {}).length + 2, -2);
    const name = this.constructor.name;
    if (width > (options.breakLength ?? 128)) return `${name} {\n  ${shown.join(',\n  ')} }`;
    return shown.length > 0 ? `${name} { ${shown.join(', ')} }` : `${name} {}`;
  }
}

function matcher(name: unknown, value?: unknown): (pair: Pair) => boolean {
  const wantedName = wellFormed(name);
  const wantedValue = value === undefined ? undefined : wellFormed(value);
  return (pair) => pair[0] === wantedName && (wantedValue === undefined || pair[1] === wantedValue);
}

defineInterface(URLSearchParams);
Object.defineProperty(URLSearchParams.prototype, Symbol.iterator, {
  value: URLSearchParams.prototype.entries,
  writable: true,
  configurable: true,
});
