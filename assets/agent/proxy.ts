// The HTTP proxy that http_proxy and https_proxy name. It reads only the head of the first request
// on a connection, and then passes bytes.

import type { Socket } from 'node:net';
import { Duplex } from 'node:stream';
import type { Failure } from './protocol.ts';
import { splice } from './splice.ts';

const longestHead = 64 << 10;

type Reach = (host: string, port: number) => Promise<Duplex | Failure>;

function refuse(client: Socket, status: string, message: string): void {
  const body = `${message}\n`;
  const headers = `Content-Type: text/plain\r\nContent-Length: ${Buffer.byteLength(body)}\r\nConnection: close`;
  client.resume().end(`HTTP/1.1 ${status}\r\n${headers}\r\n\r\n${body}`);
}

/** Turns a request to a proxy into one to its origin. The next may be for another, so this is the last. */
function originHead(method: string, url: URL, version: string, headers: string[]): string {
  const isUpgrade = headers.some((line) => /^upgrade:/i.test(line));
  const kept = headers.filter((line) => !/^(proxy-[\w-]+|connection|keep-alive):/i.test(line));
  const connection = `Connection: ${isUpgrade ? 'upgrade' : 'close'}`;
  return [`${method} ${url.pathname}${url.search} ${version}`, ...kept, connection, '', ''].join('\r\n');
}

async function forward(client: Socket, head: string, rest: Buffer, reach: Reach): Promise<void> {
  const [requestLine = '', ...headers] = head.split('\r\n');
  const [method = '', target = '', version = ''] = requestLine.split(' ');
  const isTunnel = method === 'CONNECT';
  const url = new URL(isTunnel ? `http://${target}` : target);
  const isSecure = url.protocol === 'https:';
  const port = Number(url.port || (isSecure ? 443 : 80));
  const host = url.hostname.replace(/^\[|\]$/g, '');
  let origin = await reach(host, port);
  if (!(origin instanceof Duplex)) {
    const { name, message } = origin;
    // A loop that waits for a server would take any answer for that server's.
    if (/^connect ECONNREFUSED (127\.|::1:)/.test(message)) client.destroy();
    else if (name === 'PermissionDenied') refuse(client, '403 Forbidden', `${name}: ${message}`);
    else refuse(client, '502 Bad Gateway', message);
    return;
  }
  if (isSecure) {
    // Some clients leave TLS to the proxy. Few do, so it is loaded only now.
    const tls = require('node:tls') as typeof import('node:tls');
    origin = tls.connect({ socket: origin, host, servername: /^[\d.]+$|:/.test(host) ? undefined : host });
  }
  if (isTunnel) client.write('HTTP/1.1 200 Connection established\r\n\r\n');
  else origin.write(originHead(method, url, version, headers), 'latin1');
  origin.write(rest);
  splice(client, origin);
}

export function proxy(reach: Reach): (client: Socket) => void {
  return (client) => {
    let received = Buffer.alloc(0);
    const giveUp = (): void => void client.destroy();
    client.once('end', giveUp).on('data', function gather(chunk: Buffer) {
      received = Buffer.concat([received, chunk]);
      const end = received.indexOf('\r\n\r\n');
      if (end < 0) return received.length > longestHead && giveUp();
      client.pause().off('data', gather).off('end', giveUp);
      return forward(client, received.toString('latin1', 0, end), received.subarray(end + 4), reach).catch(() =>
        refuse(client, '400 Bad Request', 'This is the proxy of the sandbox, and needs an absolute URL.'),
      );
    });
  };
}
