// @stand-in: a script that imports this module goes to Docker. See assets/modules.go.

import { unsupportedFunctions, unsupportedObject } from './internal/unsupported.ts';

export default {
  ...unsupportedFunctions('tls', [
    'getCiphers',
    'getCACertificates',
    'setDefaultCACertificates',
    'checkServerIdentity',
    'createSecureContext',
    'SecureContext',
    'TLSSocket',
    'Server',
    'createServer',
    'connect',
    'convertALPNProtocols',
  ]),
  rootCertificates: unsupportedObject('tls.rootCertificates'),
  CLIENT_RENEG_LIMIT: 3,
  CLIENT_RENEG_WINDOW: 600,
  DEFAULT_CIPHERS: unsupportedObject('tls.DEFAULT_CIPHERS'),
  DEFAULT_ECDH_CURVE: 'auto',
  DEFAULT_MIN_VERSION: 'TLSv1.2',
  DEFAULT_MAX_VERSION: 'TLSv1.3',
};
