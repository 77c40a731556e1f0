import net from 'node:net';
import { AsyncLocalStorage } from 'node:async_hooks';
import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { Readable } from 'node:stream';
import { buffer, text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';

const masked = (value) => `${value}`.replace(/\b\d{5}\b/g, 'PORT');
const describe = (error) => masked(`${error.name} ${error.code} ${error.message} [${Object.keys(error)}]`);
const closed = (emitter) => new Promise((resolve) => emitter.once('close', resolve));

/** Prints what a test returns or throws. It is given a function that starts a server and returns its port. */
async function show(label, test) {
  const servers = [];
  const serve = async (...args) => {
    servers.push(net.createServer(...args).listen(0, '127.0.0.1'));
    await once(servers.at(-1), 'listening');
    return servers.at(-1).address().port;
  };
  try {
    console.log(`${label}:`, JSON.stringify(await test(serve, servers)));
  } catch (error) {
    console.log(`${label}:`, describe(error));
  }
  for (const server of servers) server.close();
}

function watch(socket) {
  const seen = [];
  for (const name of ['lookup', 'connect', 'ready', 'data', 'end', 'finish', 'timeout', 'drain', 'error', 'close']) {
    socket.on(name, (value) => seen.push(name === 'error' ? describe(value) : name === 'close' ? `close ${value}` : name));
  }
  return closed(socket).then(() => seen);
}
const dial = (port, options) => net.connect({ port, host: '127.0.0.1', ...options });
const echo = (socket) => socket.pipe(socket);

await show('echo', async (serve) => watch(dial(await serve(echo)).end('a')));
await show('the side of the server', async (serve) => {
  const { promise, resolve } = Promise.withResolvers();
  dial(await serve((socket) => resolve(watch(socket)))).end('a');
  return promise;
});
await show('closed by the server', async (serve) => watch(dial(await serve((socket) => socket.end('bye')))));
await show('destroyed by the server', async (serve) => watch(dial(await serve((socket) => socket.destroy()))));
await show('reset', async (serve) => watch(dial(await serve((s) => s.once('data', () => s.resetAndDestroy()))).on('connect', function () { this.write('a'); })));
await show('destroyed at once', async (serve) => watch(dial(await serve(echo)).destroy()));
await show('destroyed with an error', async (serve) => watch(dial(await serve(echo)).on('connect', function () { this.destroy(new Error('mine')); })));
await show('a write that never left', async (serve) => {
  const socket = dial(await serve(echo));
  const written = new Promise((resolve) => socket.write('a', resolve));
  socket.destroy();
  return (await written).code;
});
await show('refused', async (serve, servers) => {
  const port = await serve();
  await once(servers[0].close(), 'close');
  return watch(dial(port));
});
await show('states', async (serve) => {
  const port = await serve(echo), socket = new net.Socket(), states = [];
  const note = () => states.push([socket.readyState, socket.pending, socket.connecting, socket.destroyed, socket.bytesRead, socket.bytesWritten].join());
  note();
  socket.connect(port, '127.0.0.1');
  note();
  await once(socket, 'connect');
  socket.write('héllo');
  await once(socket, 'data');
  note();
  socket.end();
  note();
  await closed(socket);
  note();
  return states;
});
await show('addresses', async (serve) => {
  const { promise, resolve } = Promise.withResolvers();
  const port = await serve(resolve), client = dial(port);
  const [peer] = await Promise.all([promise, once(client, 'connect')]);
  const facts = [client.remoteAddress, client.remoteFamily, client.remotePort === port, peer.remotePort === client.localPort, peer.localPort === port, Object.keys(peer.address())];
  client.destroy();
  peer.destroy();
  return facts;
});
await show('half open', async (serve) => text(dial(await serve({ allowHalfOpen: true }, (socket) => {
  socket.resume().on('end', () => setTimeout(() => socket.end('late'), 5));
})).end()));
await show('write after the peer ended', async (serve) => {
  const socket = dial(await serve((each) => each.end())).resume();
  await once(socket, 'finish');
  return (await new Promise((resolve) => socket.on('error', () => {}).write('a', resolve))).code;
});
await show('write after end', async (serve) => (await once(dial(await serve(echo)).end().end('a'), 'error'))[0].code);
await show('encodings', async (serve) => {
  const socket = dial(await serve(echo));
  socket.cork();
  for (const [data, encoding] of [['é', 'latin1'], ['é'], ['ff00', 'hex'], ['\ud83d'], [new Uint8Array([1])], ['a', 'utf16le']]) socket.write(data, encoding);
  return (await buffer(socket.end())).toString('hex');
});
await show('pushing back', async (serve) => {
  const { promise, resolve } = Promise.withResolvers();
  const socket = dial(await serve(resolve)), piece = Buffer.alloc(1 << 20, 7);
  let sent = 0;
  const sending = pipeline(Readable.from((function* () { for (; sent < 40; sent++) yield piece; })(), { objectMode: false }), socket);
  const peer = await promise;
  await sleep(30);
  const stalled = sent < 40;
  let size = 0;
  for await (const chunk of peer) size += chunk.length;
  await sending;
  return [stalled, size];
});
await show('long text', async (serve) => {
  const long = 'aé€😀'.repeat(200_000);
  return (await text(dial(await serve(echo)).end(long))) === long;
});
await show('idle', async (serve) => watch(dial(await serve((s) => s.resume()), { timeout: 30 }).on('timeout', function () { this.end(); })).then((seen) => seen.filter((each) => !/connect|ready/.test(each))));
await show('signal', async (serve) => {
  const controller = new AbortController();
  return watch(dial(await serve(echo), { signal: controller.signal }).on('connect', () => controller.abort()));
});
await show('connecting again', async (serve) => {
  const port = await serve((socket) => socket.end('hi')), socket = new net.Socket(), got = [];
  socket.on('data', (chunk) => got.push(`${chunk}`));
  for (const _ of 'ab') await closed(socket.connect(port, '127.0.0.1'));
  return got;
});
await show('own lookup', async (serve) => {
  const lookup = (host, { all }, done) => done(null, all ? [{ address: '127.0.0.1', family: 4 }] : '127.0.0.1', 4);
  return text(dial(await serve((s) => s.end('found')), { host: 'own.test', lookup }));
});
await show('own buffer', async (serve) => {
  const sizes = [];
  await closed(dial(await serve((s) => s.end('abcde')), { onread: { buffer: Buffer.alloc(2), callback: (size) => void sizes.push(size) } }));
  return sizes;
});
await show('paused on connect', async (serve) => {
  const { promise, resolve } = Promise.withResolvers();
  dial(await serve({ pauseOnConnect: true }, resolve)).end('kept');
  const peer = await promise;
  await sleep(5);
  return [peer.isPaused(), peer.bytesRead, await text(peer)];
});
await show('too many', async (serve, [] = []) => {
  const server = net.createServer().listen(0, '127.0.0.1');
  server.maxConnections = 1;
  await once(server, 'listening');
  const sockets = [dial(server.address().port), dial(server.address().port)];
  const [dropped] = await once(server, 'drop');
  const count = await new Promise((resolve) => server.getConnections((_, n) => resolve(n)));
  for (const socket of sockets) socket.destroy();
  await once(server.close(), 'close');
  return [Object.keys(dropped), count];
});
await show('close waits', async (serve, servers) => {
  const order = [], socket = dial(await serve(echo));
  await once(servers[0], 'connection');
  const done = new Promise((resolve) => servers[0].close(() => resolve(order.push('closed'))));
  await sleep(5);
  order.push('ending', servers[0].listening, servers[0].address());
  socket.end();
  await done;
  return order;
});
await show('close twice', () => new Promise((_, reject) => net.createServer().close(reject)));
await show('listen twice', async (serve, servers) => (await serve(), servers[0].listen(0)));
await show('in use', async (serve) => once(net.createServer().listen(await serve(), '127.0.0.1'), 'listening'));
await show('foreign address', () => once(net.createServer().listen(0, '192.0.2.1'), 'listening'));
await show('by name', async () => {
  const server = net.createServer((socket) => socket.end('named')).listen({ port: 0, host: 'localhost' });
  await once(server, 'listening');
  return text(net.connect(server.address().port)).finally(() => server.close());
});
await show('path', async () => {
  const path = `${mkdtempSync('/tmp/net-')}/s.sock`, server = net.createServer(echo).listen(path);
  const answer = [server.address() === path, await text(net.connect(path).end('over a path'))];
  await once(server.close(), 'close');
  return [...answer, (await once(net.connect(path), 'error'))[0].code];
});
await show('context', async (serve) => {
  const storage = new AsyncLocalStorage(), port = await serve(echo);
  return storage.run('mine', () => new Promise((resolve) => dial(port).end('a').on('data', () => resolve(storage.getStore()))));
});
await show('many', async (serve) => {
  const port = await serve(echo);
  return new Set(await Promise.all(Array.from({ length: 300 }, (_, i) => text(dial(port).end(`${i}`))))).size;
});
for (const mistake of [() => net.connect(), () => net.connect(70000), () => net.connect({ port: {} }), () => net.connect({ port: 1, host: 5 }),
  () => net.createServer('x'), () => net.createServer().listen(-1), () => net.createServer().listen({}), () => new net.Socket().setTimeout(-1),
  () => new net.Socket().write(5), () => new net.BlockList().addSubnet('1.2.3.4', 33), () => new net.SocketAddress({ address: 'x' })]) {
  await show('mistake', mistake);
}
await show('block list', () => {
  const list = new net.BlockList();
  list.addAddress('1.2.3.4');
  list.addRange('10.0.0.1', '10.0.0.9');
  list.addSubnet('fe80::', 10, 'ipv6');
  return [list.rules, ['1.2.3.4', '10.0.0.9', '10.0.0.10'].map((each) => list.check(each)), list.check('fe80::1', 'ipv6'), list.check('::ffff:1.2.3.4', 'ipv6'), net.SocketAddress.parse('[::1]:80')];
});

// Neither of these keeps the script alive.
const idle = net.createServer((socket) => socket.unref()).listen(0, '127.0.0.1').unref();
idle.on('listening', () => dial(idle.address().port).unref());
