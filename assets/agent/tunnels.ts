// The ways out of a container that has no network: a socket for the preload, an HTTP proxy for
// other programs, and the npm registry. Each leads to a stream that the host dials or serves.

import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { type AddressInfo, connect, createServer, type Server, type Socket } from 'node:net';
import { dirname } from 'node:path';
import type { Duplex } from 'node:stream';
import type { Channel, Stream } from './channel.ts';
import { listeners } from './listeners.ts';
import type { Answer, Environment, Failure, Question } from './protocol.ts';
import { proxy } from './proxy.ts';
import { encode, encodeMessage, kinds, readMessage, readRecord } from './records.ts';
import { splice } from './splice.ts';

/** Below the host's own bound on streams. Further questions wait their turn. */
const mostQuestions = 256;
const pickUpMs = 60_000;
type NetworkQuestion = Extract<Question, { op: 'dial' | 'lookup' | 'call' }>;
type Dial = Extract<Question, { op: 'dial' }>;
const loopbackNames = /^((.+\.)?localhost\.?|sandbox|127(\.\d+){3}|0\.0\.0\.0|::1?|::ffff:127(\.\d+){3})$/i;

function serve(handle: (socket: Socket) => void): Server {
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (socket) => handle(socket.on('error', () => {})));
  return server.on('error', () => {});
}

async function listenOnLoopback(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

function connectLocally(host: string, port: number): Socket {
  return connect({ host, port, allowHalfOpen: true, noDelay: true });
}

function localListener(host: string, port: number): string | undefined {
  return loopbackNames.test(host) ? listeners(port)[0]?.host : undefined;
}

/** Serves a connection that came to a published port. */
export function connectInbound(stream: Stream, port: number): void {
  splice(stream, connectLocally(localListener('localhost', port) ?? '127.0.0.1', port));
}

export class Tunnels {
  readonly #channel: Channel;
  readonly #queue: (() => void)[] = [];
  #asked = 0;
  /** Why the host has cut the network, and the tunnels that it closed for that, by their ports. */
  #cut: Failure | undefined;
  readonly #refused = new Set<number>();
  /** The ports of localhost that had no listener when they were last dialled. */
  readonly #closed = new Set<number>();

  constructor(channel: Channel) {
    this.#channel = channel;
  }

  /** Starts listening, and returns the variables that lead programs here. */
  async start(installScripts: boolean): Promise<Environment> {
    const proxyPort = await listenOnLoopback(serve(proxy((host, port) => this.#reach(host, port))));
    const registryPort = await listenOnLoopback(serve((socket) => splice(socket, this.#open({ op: 'registry' }))));
    const nodePrefix = dirname(dirname(process.execPath));
    const address = `http://127.0.0.1:${proxyPort}`;
    return {
      PATH: process.env.PATH,
      http_proxy: address,
      https_proxy: address,
      HTTP_PROXY: address,
      HTTPS_PROXY: address,
      // Chromium goes round a proxy for localhost unless it is told this. Other programs see a name that fits no host.
      no_proxy: '<-loopback>',
      // node-gyp would otherwise download the headers, which most images have.
      npm_config_nodedir: existsSync(`${nodePrefix}/include/node/common.gypi`) ? nodePrefix : undefined,
      npm_config_registry: `http://127.0.0.1:${registryPort}/`,
      npm_config_noproxy: '127.0.0.1',
      npm_config_ignore_scripts: String(!installScripts),
      npm_config_omit_lockfile_registry_resolved: 'true',
      npm_config_audit: 'false',
      npm_config_fund: 'false',
      npm_config_update_notifier: 'false',
    };
  }

  answer(question: NetworkQuestion, run: number): Promise<Answer> {
    return this.#inTurn(() => this.#answer(question, run));
  }

  noteCut(failure: Failure): void {
    this.#cut = failure;
  }

  refusalOf(via: number): Failure | undefined {
    return this.#refused.delete(via) ? this.#cut : undefined;
  }

  #open(request: object): Stream {
    const stream = this.#channel.open();
    stream.write(encodeMessage(request));
    return stream;
  }

  /** The host is told when a wait for the job's own server has ended, so that it reports no refusal. */
  async #findLocally(host: string, port: number, run: number): Promise<string | undefined> {
    if (!loopbackNames.test(host)) return undefined;
    const local = localListener(host, port);
    if (local === undefined) this.#closed.add(port);
    else if (this.#closed.delete(port)) {
      const stream = this.#open({ op: 'listens', run, port });
      await readMessage<Answer>(stream).finally(() => stream.destroy());
    }
    return local;
  }

  async #dial(host: string, port: number, run: number, mayServe: boolean): Promise<Answer & { stream: Stream }> {
    const stream = this.#open({ op: 'dial', run, host, port, mayServe });
    const answer = await readMessage<Answer>(stream);
    if (answer.failure) stream.destroy();
    return { ...answer, stream };
  }

  async #reach(host: string, port: number): Promise<Duplex | Failure> {
    const local = await this.#findLocally(host, port, 0);
    if (local) return connectLocally(local, port);
    const { failure, stream } = await this.#dial(host, port, 0, true);
    return failure ?? stream;
  }

  async #inTurn(ask: () => Promise<Answer>): Promise<Answer> {
    if (this.#asked++ >= mostQuestions) await new Promise<void>((resolve) => this.#queue.push(resolve));
    try {
      return await ask();
    } finally {
      this.#asked--;
      this.#queue.shift()?.();
    }
  }

  async #answer(question: NetworkQuestion, run: number): Promise<Answer> {
    if (question.op === 'dial') return this.#prepareConnection(question, run);
    const { op } = question;
    const stream = this.#open(op === 'call' ? { op, run, name: question.name } : { op, run, host: question.host });
    try {
      if (op === 'call') stream.write(encode(kinds.data, question.args));
      const answer = await readMessage<Answer>(stream);
      return op === 'call' && !answer.failure ? { result: (await readRecord(stream))?.body.toString() } : answer;
    } finally {
      stream.destroy();
    }
  }

  /** Offers the tunnel on a port of its own, so that the script gets a true TCP socket. */
  async #prepareConnection({ host, port, mayServe }: Dial, run: number): Promise<Answer> {
    const local = await this.#findLocally(host, port, run);
    if (local) return { via: { host: local, port } };
    const { stream, failure, remote } = await this.#dial(host, port, run, mayServe);
    if (failure) return { failure };
    const server = serve((socket) => {
      clearTimeout(expiry);
      server.close();
      // The socket ends in order, so that the script reads all that arrived before it asks for the cause.
      const closeGently = (): boolean => {
        if (!this.#cut) return false;
        this.#refused.add(via);
        socket.unpipe().resume().end();
        return true;
      };
      splice(socket, stream, closeGently);
    });
    const expiry = setTimeout(() => {
      server.close();
      stream.destroy();
    }, pickUpMs);
    const via = await listenOnLoopback(server);
    return { via: { host: '127.0.0.1', port: via }, remote };
  }
}
