// The questions of node:dns. Each checks its arguments at once, and gives its answer to a callback later.
// The host answers, under the job's network policy.

import { invalidArgType, invalidArgValue } from '../errors.ts';
import { hostAsync } from '../host.ts';
import { nextTick, queueCompletion } from '../loop.ts';
import { asSystemError, type Failure, systemError } from '../net/errors.ts';
import { isIP } from '../net/ip.ts';
import { unsupportedFunction } from '../unsupported.ts';
import { validateString } from '../validators.ts';

export type Answer<Value> = (error: unknown, value: Value) => void;
export type Query = (name: string, options: unknown, answer: Answer<never>) => void;

interface Found {
  address: string;
  family: number;
}

const askHost = hostAsync<[name: string], string[]>('dns.lookup');
const askForRecords = hostAsync<[name: string, type: string], unknown[]>('dns.records');

export const resultOrders = ['verbatim', 'ipv4first', 'ipv6first'];
export const defaults = { order: 'verbatim' };

/** The callback runs outside any promise, so that what it throws is an uncaught exception. */
function settle<Value>(pending: Promise<Value>, answer: Answer<Value>): void {
  pending.then(
    (value) => nextTick(answer, null, value),
    (error) => nextTick(answer, asSystemError(error), undefined as Value),
  );
}

function findAddresses(name: string, family: number, answer: Answer<Found[]>): void {
  const choose: Answer<string[]> = (error, addresses = []) => {
    const found = addresses.map((address) => ({ address, family: isIP(address) }));
    const fitting = found.filter((each) => family === 0 || each.family === family);
    const missing = () => systemError('ENOTFOUND', 'getaddrinfo', `getaddrinfo ENOTFOUND ${name}`);
    answer(error || (fitting.length === 0 ? Object.assign(missing(), { hostname: name }) : null), fitting);
  };
  const isOwn = /^(?:localhost\.?|sandbox)$/i.test(name);
  if (isOwn) queueCompletion(() => choose(null, [family === 6 ? '::1' : '127.0.0.1']));
  else settle(askHost(name), choose);
}

function familyIn(family: unknown, name: string): number {
  const number = family === 'IPv4' ? 4 : family === 'IPv6' ? 6 : (family ?? 0);
  if (number === 0 || number === 4 || number === 6) return number;
  throw invalidArgValue(name, family, 'must be one of: 0, 4, 6');
}

export function lookup(name: string, given: unknown, answer: Answer<Found | Found[]>): void {
  if (name) validateString(name, 'hostname');
  if (given !== undefined && typeof given !== 'number' && typeof given !== 'object') {
    throw invalidArgType('options', 'of type object or integer', given);
  }
  const options = (typeof given === 'object' ? (given ?? {}) : { family: given }) as Record<string, unknown>;
  const family = familyIn(options.family, typeof given === 'number' ? 'family' : 'options.family');
  const order = options.order ?? (options.verbatim === false ? 'ipv4first' : defaults.order);
  const deliver: Answer<Found[]> = (error, found) => {
    if (order !== 'verbatim') found.sort((a, b) => (a.family - b.family) * (order === 'ipv4first' ? 1 : -1));
    answer(error, options.all ? found : found[0]);
  };
  if (!name) nextTick(answer, null, options.all ? [] : { address: null as never, family: family || 4 });
  else if (isIP(name)) nextTick(deliver, null, [{ address: name, family: isIP(name) }]);
  else findAddresses(name, family, deliver);
}

export function lookupOne(name: string, answer: Answer<string>): void {
  lookup(name, undefined, (error, found) => answer(error, (found as Found)?.address));
}

/** Gives a failed look-up the form in which Node's resolver reports it. */
function queryError(error: unknown, syscall: string, hostname: string): unknown {
  if ((error as Failure).syscall === undefined) return error;
  const code = (error as Failure).code === 'EAI_AGAIN' ? 'ETIMEOUT' : (error as Failure).code;
  return Object.assign(new Error(`${syscall} ${code} ${hostname}`), { errno: undefined, code, syscall, hostname });
}

function addressQuery(family: number, syscall: string): Query {
  return (name, options, answer) => {
    validateString(name, 'name');
    const withTTL = (options as { ttl?: boolean } | undefined)?.ttl;
    findAddresses(name, 0, (error, found) => {
      const fitting = found.filter((each) => each.family === family);
      const failure = error || (fitting.length === 0 ? systemError('ENODATA', syscall) : null);
      const records = fitting.map(({ address }) => (withTTL ? { address, ttl: 0 } : address));
      answer(failure && queryError(failure, syscall, name), records as never);
    });
  };
}

function recordQuery(type: string): Query {
  return (name, _options, answer) => {
    validateString(name, 'name');
    const syscall = `query${type[0]}${type.slice(1).toLowerCase()}`;
    settle(askForRecords(name, type), (error, records) => {
      answer(error && queryError(error, syscall, name), records as never);
    });
  };
}

const byType: Record<string, Query> = { A: addressQuery(4, 'queryA'), AAAA: addressQuery(6, 'queryAaaa') };

/** The methods of a Resolver. */
export const queries: Record<string, Query> = {
  resolve(name, type = 'A', answer) {
    validateString(type, 'rrtype');
    if (!Object.hasOwn(byType, type)) throw invalidArgValue('rrtype', type);
    byType[type](name, undefined, answer);
  },
  resolve4: byType.A,
  resolve6: byType.AAAA,
  reverse: unsupportedFunction('dns.reverse'),
};

for (const type of ['Cname', 'Mx', 'Ns', 'Srv', 'Txt']) {
  queries[`resolve${type}`] = byType[type.toUpperCase()] = recordQuery(type.toUpperCase());
}

for (const type of ['Any', 'Caa', 'Naptr', 'Ptr', 'Soa', 'Tlsa']) {
  queries[`resolve${type}`] = byType[type.toUpperCase()] = unsupportedFunction(`dns.resolve${type}`);
}
