// What node:dns and node:dns/promises have in common. They differ only in how a query gives its answer.

import { invalidArgValue } from '../errors.ts';
import { unsupportedFunctions } from '../unsupported.ts';
import { defaults, lookup, type Query, queries, resultOrders } from './queries.ts';

const errorNames =
  `NODATA FORMERR SERVFAIL NOTFOUND NOTIMP REFUSED BADQUERY BADNAME BADFAMILY BADRESP CONNREFUSED TIMEOUT FILE
  NOMEM DESTRUCTION BADSTR BADFLAGS NONAME BADHINTS NOTINITIALIZED LOADIPHLPAPI ADDRGETNETWORKPARAMS CANCELLED`.split(
    /\s+/,
  );

function setDefaultResultOrder(order: string): void {
  const allowed = `must be one of: ${resultOrders.map((each) => `'${each}'`).join(', ')}`;
  if (!resultOrders.includes(order)) throw invalidArgValue('dnsOrder', order, allowed);
  defaults.order = order;
}

export function moduleWith<Method extends object>(wrap: (query: Query) => Method) {
  const methods = {
    ...Object.fromEntries(Object.entries(queries).map(([name, query]) => [name, wrap(query)])),
    // The host's resolver answers, and the script has no server of its own.
    getServers: (): string[] => [],
    ...unsupportedFunctions('dns', ['setServers']),
  };
  class Resolver {}
  Object.assign(Resolver.prototype, methods, unsupportedFunctions('dns.Resolver', ['cancel', 'setLocalAddress']));
  return {
    lookup: wrap(lookup as Query),
    ...unsupportedFunctions('dns', ['lookupService']),
    Resolver,
    getDefaultResultOrder: (): string => defaults.order,
    setDefaultResultOrder,
    ...Object.fromEntries(errorNames.map((name) => [name, `E${name}`])),
    EOF: 'EOF',
    ...methods,
  };
}
