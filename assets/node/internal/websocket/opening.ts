// The opening handshake of a WebSocket.

import { URL } from '../../url.ts';
import type { Buffer } from '../buffer/buffer.ts';
import { hash } from '../crypto/hash.ts';
import { randomBuffer } from '../crypto/random.ts';
import { Headers } from '../fetch/headers.ts';
import { Agent, SecureAgent } from '../http/agent.ts';
import { ClientRequest } from '../http/client-request.ts';
import type { IncomingMessage } from '../http/incoming.ts';
import { isToken } from '../http/syntax.ts';
import type { Socket } from '../net/socket.ts';
import { unsupported } from '../unsupported.ts';
import { domException } from '../web/interface.ts';

export interface Opening {
  url: URL;
  protocols: string[];
  headers: Record<string, string>;
}

export interface Observer {
  opened(socket: Socket, early: Buffer, protocol: string): void;
  failed(error: Error): void;
}

const acceptSuffix = '258EAFA5-E914-47DA-95CA-C5AB0DC85B11';

export function readOpening(address: unknown, second: unknown): Opening {
  const url = URL.parse(`${address}`);
  if (!url) throw domException('TypeError: Invalid URL', 'SyntaxError');
  url.protocol = url.protocol.replace(/^http/, 'ws');
  if (!/^wss?:$/.test(url.protocol)) throw domException('expected a ws: or wss: url', 'SyntaxError');
  if (url.href.includes('#')) throw domException('hash', 'SyntaxError');

  const isInit = typeof second === 'object' && second !== null && !(Symbol.iterator in second);
  const init = (isInit ? second : { protocols: second }) as Record<string, unknown>;
  if (init.dispatcher) unsupported('the option dispatcher of WebSocket');
  const given = init.protocols ?? [];
  const protocols = (typeof given === 'object' ? [...(given as unknown[])] : [given]).map((each) => `${each}`);
  if (!protocols.every(isToken) || new Set(protocols.map((each) => each.toLowerCase())).size < protocols.length) {
    throw domException('Invalid Sec-WebSocket-Protocol value', 'SyntaxError');
  }
  const headers = new Headers((init.headers ?? undefined) as undefined) as unknown as Iterable<[string, string]>;
  return { url, protocols, headers: Object.fromEntries(headers) };
}

function findProblem({ headers }: IncomingMessage, key: string, protocols: string[]): string | undefined {
  const protocol = headers['sec-websocket-protocol'] as string | undefined;
  if (`${headers.upgrade}`.toLowerCase() !== 'websocket') return 'Server did not set Upgrade header to "websocket".';
  if (headers['sec-websocket-accept'] !== hash('sha1', key + acceptSuffix, 'base64')) {
    return 'Incorrect hash received in Sec-WebSocket-Accept header.';
  }
  if (headers['sec-websocket-extensions']) return 'Server chose an extension that was not offered.';
  if (protocol === undefined) return protocols.length > 0 ? 'Server did not respond with sent protocols.' : undefined;
  return protocols.includes(protocol) ? undefined : 'Protocol was not set in the opening handshake.';
}

/** The request that it returns can be destroyed, to give up. */
export function open({ url, protocols, headers }: Opening, observer: Observer): ClientRequest {
  const key = randomBuffer(16).toString('base64');
  const request = new ClientRequest(url.href.replace(/^ws/, 'http'), {
    agent: url.protocol === 'wss:' ? new SecureAgent() : new Agent(),
    headers: {
      host: url.host,
      connection: 'upgrade',
      upgrade: 'websocket',
      'sec-websocket-key': key,
      'sec-websocket-version': '13',
      ...(protocols.length > 0 && { 'sec-websocket-protocol': protocols.join(', ') }),
      accept: '*/*',
      'accept-language': '*',
      'sec-fetch-mode': 'websocket',
      'user-agent': 'node',
      pragma: 'no-cache',
      'cache-control': 'no-cache',
      ...headers,
    },
  });
  const failure = (cause?: Error) => new TypeError('Received network error or non-101 status code.', { cause });
  // A refusal of the policy is passed on as it is, since it names the remedy.
  request.on('error', (error: Error) => observer.failed(error.name === 'PermissionDenied' ? error : failure(error)));
  request.on('response', () => observer.failed(failure()));
  request.on('upgrade', (response: IncomingMessage, socket: Socket, early: Buffer) => {
    const problem = findProblem(response, key, protocols);
    if (problem === undefined)
      return observer.opened(socket, early, `${response.headers['sec-websocket-protocol'] ?? ''}`);
    socket.destroy();
    observer.failed(new TypeError(problem));
  });
  return request.end();
}
