import { unsupportedFunctions } from '../internal/unsupported.ts';

const errorNames =
  `NODATA FORMERR SERVFAIL NOTFOUND NOTIMP REFUSED BADQUERY BADNAME BADFAMILY BADRESP CONNREFUSED TIMEOUT FILE
  NOMEM DESTRUCTION BADSTR BADFLAGS NONAME BADHINTS NOTINITIALIZED LOADIPHLPAPI ADDRGETNETWORKPARAMS CANCELLED`.split(
    /\s+/,
  );

export default {
  ...Object.fromEntries(errorNames.map((name) => [name, `E${name}`])),
  EOF: 'EOF',
  ...unsupportedFunctions('dns', [
    'lookup',
    'lookupService',
    'Resolver',
    'getDefaultResultOrder',
    'setDefaultResultOrder',
    'setServers',
    'getServers',
    'resolve',
    'resolve4',
    'resolve6',
    'resolveAny',
    'resolveCaa',
    'resolveCname',
    'resolveMx',
    'resolveNaptr',
    'resolveNs',
    'resolvePtr',
    'resolveSoa',
    'resolveSrv',
    'resolveTlsa',
    'resolveTxt',
    'reverse',
  ]),
};
