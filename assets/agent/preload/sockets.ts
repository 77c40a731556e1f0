// Leads every TCP connection through the agent. http, https, http2, tls, fetch and WebSocket all
// come down to Socket.prototype.connect.

import { isIPv6, Socket, type TcpSocketConnectOpts } from 'node:net';
import type { Answer } from '../protocol.ts';
import { ask, askNow, isRefusal, toError } from './agent.ts';
import { job } from './servers.ts';
import { wrap } from './wrap.ts';

type Options = Partial<TcpSocketConnectOpts> & { path?: string };

/** Reads the forms of connect's arguments. Node's own callers pass them as one array. */
function parse(args: unknown[]): { options: Options; listener: unknown } {
  const list = Array.isArray(args[0]) ? (args[0] as unknown[]) : args;
  const [first, second] = list;
  const listener = list.at(-1);
  if (typeof first === 'object' && first !== null) return { options: first, listener };
  return { options: { port: first as number, host: typeof second === 'string' ? second : undefined }, listener };
}

function showFarEnd(socket: Socket, remoteAddress: string, remotePort: number): void {
  const remoteFamily = isIPv6(remoteAddress) ? 'IPv6' : 'IPv4';
  for (const [name, value] of Object.entries({ remoteAddress, remotePort, remoteFamily })) {
    Object.defineProperty(socket, name, { value, configurable: true });
  }
}

/** Ends a socket with the host's refusal, if that is why its tunnel was closed. */
function explainEnd(socket: Socket, via: number): void {
  const emit = socket.emit;
  const value = (...args: Parameters<Socket['emit']>): boolean => {
    if (String(args[0]) !== 'end') return emit.apply(socket, args);
    Reflect.deleteProperty(socket, 'emit');
    const { failure } = askNow({ op: 'why closed', via });
    return failure ? socket.destroy(toError(failure)).destroyed : emit.apply(socket, args);
  };
  Object.defineProperty(socket, 'emit', { value, configurable: true, writable: true });
}

export function routeSockets(): void {
  wrap(Socket.prototype, 'connect', (connect, self, args) => {
    const { options, listener } = parse(args);
    const port = Number(options.port);
    const host = options.host || 'localhost';
    // Node itself serves a path, and reports bad arguments.
    if (options.path || !Number.isInteger(port) || port < 1 || port > 65535 || typeof host !== 'string') {
      return connect.apply(self, args);
    }
    const socket = self as Socket & { connecting: boolean; _undestroy(): void; _handle: unknown };
    if (socket.destroyed) {
      socket._handle = null;
      socket._undestroy();
    }
    if (typeof listener === 'function') socket.once('connect', listener as () => void);
    socket.connecting = true; // Writes wait, as they do for a look-up.
    const proceed = ({ failure, via, remote }: Answer): void => {
      if (socket.destroyed) {
        if (via && remote)
          new Socket()
            .on('error', () => {})
            .connect(via)
            .end();
      } else if (failure) {
        socket.destroy(toError(failure));
      } else {
        if (remote) showFarEnd(socket, remote, port);
        if (remote && via) explainEnd(socket, via.port);
        const local = remote ? { localAddress: undefined, localPort: undefined } : {};
        // Node would take the socket for a used one, and forget an end() that came meanwhile.
        socket._undestroy = () => {};
        connect.call(socket, { ...options, ...local, ...via, family: undefined });
        Reflect.deleteProperty(socket, '_undestroy');
      }
    };
    ask({ op: 'dial', host, port, mayServe: job.mayServe })
      .then(proceed)
      .catch((error: Error) => socket.destroy(error));
    return socket;
  });

  // fetch hides every cause behind "fetch failed", and a refusal must be read.
  wrap(globalThis, 'fetch', (fetch, self, args) =>
    (fetch.apply(self, args) as Promise<Response>).catch((error: unknown) => {
      const cause = (error as { cause?: unknown } | null | undefined)?.cause;
      throw isRefusal(cause) ? cause : error;
    }),
  );
}
