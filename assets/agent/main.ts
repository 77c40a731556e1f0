// The agent: a container's main process. It serves the host's requests, each on a stream of its
// own, and ends when the host hangs up, which removes the container.

import { readFileSync, writeFileSync } from 'node:fs';
import { Socket } from 'node:net';
import { Channel, type Stream } from './channel.ts';
import { attempt } from './disk.ts';
import { Host } from './files/host.ts';
import { Mirror } from './files/mirror.ts';
import { Packages } from './packages.ts';
import { type Hello, paths, type Request } from './protocol.ts';
import { answerQuestions } from './questions.ts';
import { encodeMessage, readMessage } from './records.ts';
import { Runner } from './runner.ts';
import { connectInbound, Tunnels } from './tunnels.ts';
import { Usage } from './usage.ts';

interface Parts {
  mirror: Mirror;
  usage: Usage;
  packages: Packages;
  runner: Runner;
  tunnels: Tunnels;
}

let parts: Parts | undefined;
/** The host opens this stream before it says hello. */
let fileServer: Stream | undefined;

async function greet(hello: Hello): Promise<object> {
  writeFileSync(paths.preload, hello.preload);
  const usage = new Usage(hello);
  const mirror = new Mirror(hello, new Host(fileServer as Stream), usage);
  const tunnels = new Tunnels(channel);
  parts = { mirror, usage, tunnels, packages: new Packages(), runner: new Runner(hello, usage, mirror) };
  answerQuestions(mirror, tunnels);
  writeFileSync(paths.environment, JSON.stringify(await tunnels.start(hello.installScripts)));
  const isMusl = attempt(() => readFileSync('/proc/self/maps', 'latin1').includes('ld-musl'));
  return { node: process.version, cpu: process.arch, libc: isMusl ? 'musl' : 'glibc' };
}

async function answer(request: Exclude<Request, { op: 'connect' | 'files' }>, stream: Stream): Promise<unknown> {
  if (request.op === 'hello') return greet(request);
  const { mirror, usage, packages, runner, tunnels } = parts as Parts;
  switch (request.op) {
    case 'begin':
      return mirror.begin(request, runner.isAlone());
    case 'end':
      return mirror.end();
    case 'forget':
      return mirror.forget();
    case 'cut':
      return tunnels.noteCut(request.failure);
    case 'install':
      return usage.providePackages(() => packages.install(request.packages, stream));
    case 'run':
      return runner.run(request, stream);
    case 'kill':
      return runner.cancel(request.run);
  }
}

async function serve(stream: Stream): Promise<void> {
  let reply: unknown;
  try {
    const request = await readMessage<Request>(stream);
    if (request.op === 'connect') return connectInbound(stream, request.port);
    if (request.op === 'files') {
      fileServer = stream;
      return;
    }
    reply = await answer(request, stream);
  } catch (error) {
    const { message, code } = error as NodeJS.ErrnoException;
    reply = { failure: { message, code } };
  }
  stream
    .unpipe()
    .resume()
    .end(encodeMessage(reply ?? {}));
}

/** process.exit can wait for ever on a busy V8 worker. It remains for process 1, which cannot kill itself. */
function endContainer(): void {
  process.kill(process.pid, 'SIGKILL');
  process.exit();
}

// `pkill node` is a common way to stop a server, and must not end the session.
process.title = 'sandbox-agent';
for (const name of ['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGUSR1', 'SIGUSR2']) process.on(name, () => {});

const input = new Socket({ fd: 0, readable: true, writable: false });
const output = new Socket({ fd: 1, readable: false, writable: true });
const channel = new Channel(input, output, (stream) => void serve(stream));
for (const end of [input, output]) end.on('error', () => {}).on('close', endContainer);
