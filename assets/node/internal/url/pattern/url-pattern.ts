// The URLPattern class.

import { plainCodedError } from '../../errors.ts';
import { URL } from '../url.ts';
import { wellFormed } from '../web-idl.ts';
import { Component, type Syntax } from './component.ts';
import {
  defaultPorts,
  encoders,
  type Fields,
  fieldsOf,
  matchesSpecialScheme,
  type Name,
  names,
  resolveFields,
} from './fields.ts';
import { split } from './split.ts';
import { Malformed } from './tokens.ts';

type Components = Record<Name, Component>;

const wrongType = (message: string): Error => plainCodedError(TypeError, 'ERR_INVALID_ARG_TYPE', message);
const isDictionary = (value: unknown): boolean => value === undefined || value === null || Object(value) === value;

/** Copies a string, or the members of an object that are strings. */
function readInput(input: unknown, message: string): string | Fields {
  if (typeof input === 'string') return wellFormed(input);
  if (!isDictionary(input)) throw wrongType(message);
  const given = [...names, 'baseURL'].map((name) => [name, (input as Record<string, unknown> | null)?.[name]]);
  return Object.fromEntries(given.map(([name, value]) => [name, typeof value === 'string' ? value : undefined]));
}

function compile(input: string | Fields, baseURL: string | undefined, ignoreCase: boolean): Components {
  const given = typeof input === 'string' ? { ...split(input), baseURL } : input;
  if (typeof input === 'string' ? (given.protocol ?? baseURL) === undefined : baseURL !== undefined) {
    throw new Malformed();
  }
  const fields = resolveFields(given, true);
  if (fields.port !== undefined && fields.port === defaultPorts.get(fields.protocol ?? '')) fields.port = '';
  const build = (name: Name, syntax?: Partial<Syntax>): Component =>
    new Component(fields[name] ?? '*', { encode: encoders[name], ...syntax });
  const protocol = build('protocol');
  const isAddress = /^[{\\]\[|^\[./.test(fields.hostname ?? '');
  const path = matchesSpecialScheme(protocol) ? { delimiter: '/' as const } : { encode: encoders.opaquePath };
  return {
    protocol,
    username: build('username'),
    password: build('password'),
    hostname: build('hostname', { delimiter: '.', encode: isAddress ? encoders.address : encoders.hostname }),
    port: build('port'),
    pathname: build('pathname', { ...path, ignoreCase }),
    search: build('search', { ignoreCase }),
    hash: build('hash', { ignoreCase }),
  };
}

/** Returns undefined for what is no URL. */
function fieldsToMatch(input: string | Fields, baseURL: string | undefined): Fields | undefined {
  if (typeof input === 'string') {
    const url = URL.parse(input, baseURL);
    if (url !== null || baseURL !== undefined) return url ? fieldsOf(url) : undefined;
    // Unlike the standard, Node takes a relative URL without a base, such as the `url` of a request.
    const relative = URL.parse(input, 'x:/');
    if (relative?.protocol !== 'x:') return undefined;
    return { ...fieldsOf(relative), protocol: '', ...(/^(?:[?#]|$)/.test(input) && { pathname: '' }) };
  }
  try {
    return resolveFields(input, false);
  } catch (error) {
    if (error instanceof Malformed) return undefined;
    throw error;
  }
}

export class URLPattern {
  readonly #components: Components;

  static {
    const getter = (name: string, read: (components: Components) => unknown): void => {
      function get(this: URLPattern): unknown {
        return read(this.#components);
      }
      Object.defineProperty(URLPattern.prototype, name, { get, enumerable: true, configurable: true });
    };
    for (const name of names) getter(name, (components) => components[name].text);
    getter('hasRegExpGroups', (components) => names.some((name) => components[name].hasRegExpGroups));
  }

  constructor(...[input, second, third]: unknown[]) {
    const pattern = readInput(input, 'Input must be an object or a string');
    const baseURL = typeof second === 'string' ? second : undefined;
    const options = (baseURL === undefined ? second : third) as { ignoreCase?: unknown } | undefined;
    if (!isDictionary(options)) throw wrongType('second argument must be a string or object');
    try {
      this.#components = compile(pattern, baseURL, options?.ignoreCase === true);
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      throw plainCodedError(TypeError, 'ERR_INVALID_URL_PATTERN', 'Failed to construct URLPattern');
    }
  }

  #match(verb: string, given: unknown, baseURL: unknown): object | null {
    const input = readInput(given, 'URLPattern input needs to be a string or an object');
    if (baseURL !== undefined && typeof baseURL !== 'string') throw wrongType('baseURL must be a string');
    if (typeof input !== 'string' && baseURL !== undefined) {
      throw plainCodedError(TypeError, 'ERR_OPERATION_FAILED', `Failed to ${verb} URLPattern`);
    }
    const fields = fieldsToMatch(input, baseURL);
    if (fields === undefined) return null;
    const result: Record<string, unknown> = { inputs: baseURL === undefined ? [input] : [input, baseURL] };
    for (const name of names) {
      const text = fields[name] ?? '';
      const groups = this.#components[name].match(text);
      if (groups === undefined) return null;
      result[name] = { input: text, groups };
    }
    return Object.setPrototypeOf(result, null);
  }

  test(input?: unknown, baseURL?: unknown): boolean {
    return this.#match('test', input, baseURL) !== null;
  }

  exec(input?: unknown, baseURL?: unknown): object | null {
    return this.#match('exec', input, baseURL);
  }
}
