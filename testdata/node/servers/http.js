import http from 'node:http';
import net from 'node:net';
import { AsyncLocalStorage } from 'node:async_hooks';
import { subscribe, unsubscribe } from 'node:diagnostics_channel';
import { once } from 'node:events';
import { Duplex, Readable, Writable, duplexPair } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';

const describe = (error) => `${error.name} ${error.code} ${error.message}`;
const closed = (emitter) => new Promise((resolve) => emitter.once('close', resolve));
const print = (label, value) => console.log(`${label}:`, JSON.stringify(value)?.replace(/Date: .*?GMT/g, 'Date').replace(/:\d{5}\b/g, ':PORT'));

/** Starts a server, and prints what a client returns and what the server noted. */
async function show(label, handler, client, options = {}) {
  const notes = [];
  const server = http.createServer(options, async (request, response) => {
    try {
      await handler(request, response, (...parts) => notes.push(...parts));
    } catch (error) {
      notes.push(describe(error));
      response.destroy();
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const result = await client(server.address().port, server, notes).catch(describe);
  server.closeAllConnections();
  await once(server.close(), 'close');
  print(label, [result, ...notes]);
}

/** A client that sends the pieces, and returns all that comes until the server closes. */
const raw = (...pieces) => async (port) => {
  const socket = net.connect(port, '127.0.0.1').setEncoding('latin1').on('error', () => {}), over = closed(socket);
  let got = '';
  socket.on('data', (chunk) => (got += chunk));
  for (const piece of pieces) {
    socket.write(piece, 'latin1');
    if (pieces.length > 1) await sleep(1);
  }
  await over;
  return got;
};
const head = (line = 'GET / HTTP/1.1', ...fields) => [line, 'Host: a', ...fields, 'Connection: close', '', ''].join('\r\n');
const get = raw(head());
const ask = (port, options, body) => once(http.request({ port, host: '127.0.0.1', agent: false, ...options }).end(body), 'response').then(([response]) => response);

for (const [label, handler] of Object.entries({
  'empty': (_, r) => r.end(),
  'text': (_, r) => r.end('é'),
  'latin1': (_, r) => r.setHeader('X', 'é').end('e9', 'hex'),
  'chunks': (_, r) => { r.write('a'); r.write(''); r.write(Buffer.from('bc')); r.end('d'); },
  'corked': (_, r) => { r.cork(); r.write('a'); r.write('b'); r.uncork(); r.end(); },
  'head first': (_, r) => r.writeHead(201, 'Made', { A: ['1', '2'], B: 3 }).end('x'),
  'head as a list': (_, r) => r.setHeader('A', '0').writeHead(200, ['A', '1', 'A', '2']).end(),
  'length': (_, r) => { r.setHeader('Content-Length', 2); r.write('a'); r.end('b'); },
  'no body': (_, r) => r.writeHead(204).end('dropped'),
  'not modified': (_, r) => r.writeHead(304, { 'Transfer-Encoding': 'chunked' }).end(),
  'unknown status': (_, r) => { r.statusCode = 799; r.sendDate = false; r.end(); },
  'trailers': (_, r) => { r.setHeader('Trailer', 'Sum'); r.write('a'); r.addTrailers({ Sum: 1 }); r.end(); },
  'removed': (_, r) => { for (const name of ['date', 'connection', 'transfer-encoding', 'content-length']) r.removeHeader(name); r.end('a'); },
  'appended': (_, r) => r.appendHeader('Set-Cookie', 'a=1').appendHeader('set-cookie', ['b=2']).setHeaders(new Headers({ x: 'y' })).end(),
  'interim': (_, r) => { r.writeProcessing(); r.writeEarlyHints({ link: '</a>; rel=preload' }); r.end(); },
  'flushed': async (_, r) => { r.flushHeaders(); await sleep(1); r.end('a'); },
  'piped': (_, r) => pipeline(Readable.from(['a', 'b']), r),
  'from the web': (_, r) => new Blob(['web']).stream().pipeTo(Writable.toWeb(r)),
  'bad status': (_, r) => r.writeHead(5),
  'bad reason': (_, r) => r.writeHead(200, 'a\r\nb'),
  'bad value': (_, r) => r.writeHead(200, { a: 'x\r\nB: y' }),
  'bad chunk': (_, r) => r.end(5),
  'late header': (_, r) => r.writeHead(200).setHeader('a', 'b'),
  'strict length': (_, r) => { r.strictContentLength = true; r.setHeader('content-length', 1).end('ab'); },
  'after end': (_, r, note) => r.on('error', (error) => note(error.code)).end('a').write('b'),
  'flags': (_, r, note) => {
    const flags = () => note([r.headersSent, r.writableEnded, r.writableFinished, r.destroyed, r.closed, r.socket !== null].map(Number).join(''));
    flags();
    r.on('finish', flags).on('close', flags).write('a');
    flags();
    r.end();
  },
  'events': (q, r, note) => {
    for (const name of ['end', 'close']) q.on(name, () => note(`request ${name}`));
    for (const name of ['prefinish', 'finish', 'close']) r.on(name, () => note(name));
    r.end(() => note('callback'));
  },
})) await show(label, handler, get);

const reflect = async (q, r) => r.end(JSON.stringify([q.method, q.url, q.httpVersion, q.headers, await text(q), q.trailers]));
const chunked = head('POST / HTTP/1.1', 'Transfer-Encoding: chunked');
for (const [label, ...pieces] of [
  ['HEAD', head('HEAD / HTTP/1.1')], ['1.0', 'GET / HTTP/1.0\r\n\r\n'], ['absolute', head('GET http://a/b?c HTTP/1.1')], ['star', head('OPTIONS * HTTP/1.1')],
  ['repeated', head(undefined, 'A: 1', 'a:  2 ', 'Cookie: a', 'Cookie: b', 'Age: 1', 'Age: 2', 'Set-Cookie: x', 'E:', '__proto__: p', 'constructor: c')],
  ['chunked', `${chunked}2;x=y\r\nab\r\n1\r\nc\r\n0\r\nSum: 3\r\n\r\n`], ['in pieces', ...`${chunked}1\r\na\r\n0\r\n\r\n`.match(/[^]{1,7}/g)],
  ['pipelined', `GET /1 HTTP/1.1\r\nHost: a\r\n\r\nPUT /2 HTTP/1.1\r\nHost: a\r\nContent-Length: 1\r\n\r\nx${head()}`],
  ['continue', head('PUT / HTTP/1.1', 'Expect: 100-continue', 'Content-Length: 1'), 'a'], ['expectation', head(undefined, 'Expect: more')],
  ['no host', 'GET / HTTP/1.1\r\n\r\n'], ['garbage', 'hello\r\n\r\n'], ['overflow', head(undefined, `A: ${'a'.repeat(20000)}`)],
  ['two lengths', head('POST / HTTP/1.1', 'Content-Length: 1', 'Transfer-Encoding: chunked')], ['bare line feed', 'GET / HTTP/1.1\nHost: a\n\n'],
  ['bad chunk', `${chunked}z\r\n`], ['unwanted upgrade', head(undefined, 'Upgrade: h2c', 'Connection: upgrade')], ['unwanted tunnel', head('CONNECT a:1 HTTP/1.1')],
]) await show(label, (q, r) => reflect(q, r).catch(() => {}), raw(...pieces));

await show('out of turn', async (q, r) => { await sleep(q.url === '/1' ? 10 : 0); r.write(q.url); r.end(); }, raw(`GET /1 HTTP/1.1\r\nHost: a\r\n\r\n${head('GET /2 HTTP/1.1')}`));
await show('1.0 in chunks', (_, r) => { r.write('a'); r.end('b'); }, raw('GET / HTTP/1.0\r\nConnection: keep-alive\r\n\r\n'));
await show('unread body', (_, r) => r.end(), raw(`POST / HTTP/1.1\r\nHost: a\r\nContent-Length: 200000\r\n\r\n${'a'.repeat(200000)}${head()}`));
await show('client error', reflect, (port, server, notes) => {
  server.on('clientError', (error, socket) => { notes.push(describe(error), `${error.rawPacket}`); socket.end('mine'); });
  return raw('GET / HTTP/9\r\n\r\n')(port);
});
await show('slow head', reflect, raw('GET / HT'), { headersTimeout: 20, requestTimeout: 40, connectionsCheckingInterval: 10 });
await show('kept alive briefly', (_, r) => r.end(), raw('GET / HTTP/1.1\r\nHost: a\r\n\r\n'), { keepAliveTimeout: 10, keepAliveTimeoutBuffer: 10 });
await show('idle', (_, r, note) => r.setTimeout(10, () => { note('timeout'); r.writeHead(503).end(); }), get);
await show('most requests', (_, r) => r.end(), (port, server) => {
  server.maxRequestsPerSocket = 1;
  return raw(`GET / HTTP/1.1\r\nHost: a\r\n\r\n${head()}`)(port);
});
for (const [event, request] of [['upgrade', head(undefined, 'Upgrade: echo', 'Connection: upgrade')], ['connect', head('CONNECT a:1 HTTP/1.1')]]) {
  await show(event, reflect, (port, server) => {
    server.on(event, (q, socket, early) => socket.end(`${q.method} ${q.url} ${early}`));
    return raw(`${request}early`)(port);
  });
}
await show('tunnel', reflect, async (port, server) => {
  server.on('connect', (_, socket) => { socket.write('HTTP/1.1 200 OK\r\n\r\n'); server.emit('connection', socket); });
  const [, socket] = await once(http.request({ port, host: '127.0.0.1', method: 'CONNECT', path: 'a:1' }).end(), 'connect');
  return text(await ask(port, { agent: undefined, createConnection: () => socket }));
});
await show('over any stream', reflect, async (port, server) => {
  const [near, far] = duplexPair();
  server.emit('connection', far);
  return text(await ask(port, { method: 'PUT', agent: undefined, createConnection: () => near }, 'body'));
});
await show('client leaves', (q, r, note) => {
  for (const name of ['aborted', 'error', 'close']) q.on(name, (error) => note(`request ${name} ${error?.code}`));
  r.on('close', () => note('response close', r.writableFinished, r.destroyed, q.complete));
}, async (port, server) => {
  const socket = net.connect(port, '127.0.0.1');
  socket.write(`${head('PUT / HTTP/1.1', 'Content-Length: 9')}a`);
  const [request] = await once(server, 'request');
  socket.destroy();
  await closed(request);
});
await show('server leaves', (_, r) => r.write('a', () => r.destroy()), async (port) => text(await ask(port)));
await show('pushing back', async (_, r, note) => {
  let waits = 0;
  for (let i = 0; i < 40; i++) if (!r.write(Buffer.alloc(1 << 18))) await once(r, 'drain', waits++);
  r.end(note(waits));
}, async (port) => (await ask(port)).reduce((size, chunk) => size + chunk.length, 0));
await show('large echo', (q, r) => pipeline(q, r), async (port) => (await text(await ask(port, { method: 'POST' }, 'é'.repeat(2e6)))).length);
await show('fetch', async (q, r) => r.end(`${q.rawHeaders.filter((_, i) => i % 2 === 0)} ${await text(q)}`), async (port) => (await fetch(`http://127.0.0.1:${port}`, { method: 'POST', body: 'a' })).text());
await show('pool', (q, r, note) => r.end(), async (port, server, notes) => {
  const agent = new http.Agent({ keepAlive: true, maxSockets: 2 });
  server.on('connection', () => notes.push('connection'));
  await Promise.all(Array.from({ length: 6 }, async () => text(await ask(port, { agent }))));
  await sleep(1);
  return [agent.sockets, agent.freeSockets, agent.requests].map((lists) => Object.values(lists).flat().length);
});
await show('client continues', reflect, async (port) => {
  const request = http.request({ port, host: '127.0.0.1', agent: false, method: 'PUT', headers: { Expect: '100-continue' } });
  request.on('continue', () => request.end('now'));
  return text((await once(request, 'response'))[0]);
});
const storage = new AsyncLocalStorage();
await show('context', (q, r, note) => {
  note(storage.getStore() ?? 'none');
  storage.run(q.url, async () => { await text(q); r.end(storage.getStore()); });
}, async (port) => {
  const agent = new http.Agent({ keepAlive: true, maxSockets: 1 });
  return Promise.all(['/a', '/b'].map((path) => storage.run(`client ${path}`, () => new Promise((resolve) => {
    http.get({ port, host: '127.0.0.1', agent, path }, (response) => response.on('data', (body) => resolve(`${body} ${storage.getStore()}`)));
  }))));
});
await show('own classes', (q, r) => r.shout(q.loud), get, {
  IncomingMessage: class extends http.IncomingMessage { get loud() { return this.method; } },
  ServerResponse: class extends http.ServerResponse { shout(word) { this.end(`${word}!`); } },
});
await show('wrapped', (_, r, note) => {
  for (const name of ['writeHead', 'write', 'end', '_implicitHeader']) {
    const original = r[name];
    r[name] = function (...args) { note(name); return original.apply(this, args); };
  }
  r.end('a');
}, get);
await show('after the last', (q, r, note) => note(q.url), raw(`${head()}\r\n${head('GET /more HTTP/1.1')}`));
await show('signal', async (q, r, note) => {
  note(q.signal.aborted);
  q.socket.destroy();
  await once(q.signal, 'abort');
  note(q.signal.aborted);
}, (port) => get(port).then(() => sleep(5)));
await show('channels', reflect, async (port, _, notes) => {
  const note = (message, name) => notes.push(`${name} ${Object.keys(message)}`);
  const names = ['net.client.socket', 'net.server.socket', ...['client.request.created', 'client.request.start', 'client.response.finish',
    'server.request.start', 'server.response.created', 'server.response.finish'].map((name) => `http.${name}`)];
  for (const name of names) subscribe(name, note);
  await text(await ask(port));
  for (const name of names) unsubscribe(name, note);
});

// Test tools make a response with no server.
const written = [], alone = new http.ServerResponse(Object.assign(new http.IncomingMessage(new net.Socket()), { method: 'GET', httpVersionMajor: 1, httpVersionMinor: 1 }));
alone.assignSocket(new Duplex({ read() {}, write(chunk, _, done) { written.push(`${chunk}`); done(); } }));
await once(alone.end('alone'), 'finish');
print('alone', written.join(''));

// Closing ends the connections that fetch keeps open.
const last = http.createServer((_, response) => response.end('last')).listen(0, '127.0.0.1');
await once(last, 'listening');
print('closing', await (await fetch(`http://127.0.0.1:${last.address().port}`)).text());
last.close(() => print('closed', last.listening));
