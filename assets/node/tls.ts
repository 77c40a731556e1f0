import { Buffer } from './internal/buffer/buffer.ts';
import {
  cipherNames,
  createSecureContext,
  defaultCiphers,
  defaults,
  protocolsOf,
  SecureContext,
} from './internal/tls/context.ts';
import { checkServerIdentity } from './internal/tls/identity.ts';
import { Server } from './internal/tls/server.ts';
import { connect, TLSSocket } from './internal/tls/socket.ts';
import { unsupportedFunctions, unsupportedObject } from './internal/unsupported.ts';

function convertALPNProtocols(protocols: unknown, out: { ALPNProtocols?: Buffer }): void {
  const names = protocolsOf(protocols)?.map((name) => Buffer.from(name));
  if (names) out.ALPNProtocols = Buffer.concat(names.flatMap((name) => [Uint8Array.of(name.length), name]));
}

export default Object.assign(defaults, {
  // The host's certificate store can be asked about a chain, but not listed.
  ...unsupportedFunctions('tls', ['getCACertificates', 'setDefaultCACertificates']),
  rootCertificates: unsupportedObject('tls.rootCertificates'),
  CLIENT_RENEG_LIMIT: 3,
  CLIENT_RENEG_WINDOW: 600,
  DEFAULT_CIPHERS: defaultCiphers,
  DEFAULT_ECDH_CURVE: 'auto',
  getCiphers: (): string[] => [...cipherNames.values()].map((name) => name.toLowerCase()).sort(),
  convertALPNProtocols,
  checkServerIdentity,
  createSecureContext,
  SecureContext,
  TLSSocket,
  Server,
  createServer: (options?: unknown, listener?: unknown): Server => new Server(options, listener),
  connect,
});
