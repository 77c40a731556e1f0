// Has the host look up addresses, under its network policy.

import dns from 'node:dns';
import { isIP } from 'node:net';
import { ask, toError } from './agent.ts';
import { type Call, wrap } from './wrap.ts';

type Query = (host: string, options: unknown) => Promise<unknown>;

async function addressesOf(host: string, family: number): Promise<dns.LookupAddress[]> {
  const { failure, addresses = [] } = await ask({ op: 'lookup', host });
  const found = addresses.map((address) => ({ address, family: isIP(address) }));
  const fitting = found.filter((each) => family === 0 || each.family === family);
  if (fitting.length > 0) return fitting;
  throw toError(
    failure ?? { message: `getaddrinfo ENOTFOUND ${host}`, code: 'ENOTFOUND', syscall: 'getaddrinfo', host },
  );
}

const lookup: Query = async (host, options) => {
  const { family = 0, all = false } = (
    typeof options === 'number' ? { family: options } : (options ?? {})
  ) as dns.LookupOptions;
  const found = await addressesOf(host, Number(String(family).replace('IPv', '')));
  return all ? found : found[0];
};

function resolver(family: number): Query {
  return async (host, options) => {
    const found = await addressesOf(host, family);
    return found.map(({ address }) =>
      (options as { ttl?: boolean } | undefined)?.ttl ? { address, ttl: 0 } : address,
    );
  };
}

const otherRecords: Query = async (host) => {
  const message =
    `Only the addresses of ${host} can be looked up in the sandbox: ` +
    'for other records, fetch a DNS-over-HTTPS service';
  throw toError({ message, code: 'ENOTIMP' });
};

const resolve: Query = (host, type = 'A') =>
  (type === 'A' ? resolver(4) : type === 'AAAA' ? resolver(6) : otherRecords)(host, undefined);

function queryFor(name: string): Query | undefined {
  const known: Record<string, Query> = { lookup, resolve, resolve4: resolver(4), resolve6: resolver(6) };
  if (Object.hasOwn(known, name)) return known[name];
  return /^resolve[A-Z]|^reverse$/.test(name) ? otherRecords : undefined;
}

/** Node itself answers for what needs no network, and complains about bad arguments. */
function isForNode(name: string, host: unknown): boolean {
  return typeof host !== 'string' || (name === 'lookup' && (host === '' || host === 'localhost' || isIP(host) !== 0));
}

function route(owner: object, withCallback: boolean): void {
  for (const name of Object.getOwnPropertyNames(owner)) {
    const query = queryFor(name);
    if (query === undefined) continue;
    wrap(owner, name, (original, self, args) => {
      const callback = args.at(-1) as Call;
      if (isForNode(name, args[0]) || (withCallback && typeof callback !== 'function'))
        return original.apply(self, args);
      const answer = query(args[0] as string, withCallback && args.length < 3 ? undefined : args[1]);
      if (!withCallback) return answer;
      const deliver = (result: unknown): void => {
        const one = result as dns.LookupAddress;
        process.nextTick(callback, null, ...(Array.isArray(result) ? [result] : [one.address, one.family]));
      };
      answer.then(deliver, (error: unknown) => process.nextTick(callback, error));
      return undefined;
    });
  }
}

export function routeLookups(): void {
  route(dns, true);
  route(dns.Resolver.prototype, true);
  route(dns.promises, false);
  route(dns.promises.Resolver.prototype, false);
}
