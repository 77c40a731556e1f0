import http from 'node:http';
import https from 'node:https';
import { Readable } from 'node:stream';
import { json, text } from 'node:stream/consumers';
import { finished, pipeline } from 'node:stream/promises';

const { plain, secure, closed, ca } = servers;
const describe = (error) => `${error.name} ${error.code} ${error.message.split(';')[0]}`;
async function show(label, action) {
  try {
    console.log(label, JSON.stringify(await action()));
  } catch (error) {
    console.log(label, 'throws', describe(error));
  }
}
const raw = (answer) => `${plain}/raw?text=${encodeURIComponent(answer)}`;
const responseTo = (request) => new Promise((resolve, reject) => request.on('response', resolve).on('error', reject));
const echo = async (options, send = (request) => request.end()) => {
  const request = http.request(plain, options);
  send(request);
  return json(await responseTo(request));
};

console.log(Object.keys(http).sort().join(), Object.keys(https).sort().join(), http.METHODS.length, http.STATUS_CODES[418]);
for (const { protocol, defaultPort, keepAlive, maxSockets } of [http.globalAgent, https.globalAgent, new https.Agent({ maxSockets: 2 }), http.Agent()]) {
  console.log(protocol, defaultPort, keepAlive, maxSockets);
}

await show('get', () => echo({ path: '/a|b?c=%', auth: 'u:p', headers: { 'X-List': ['1', '2'], Cookie: ['a', 'b'], 'x-number': 5 } }));
await show('no agent', () => echo({ agent: false, headers: { Host: 'virtual.test' } }));
await show('flat headers', () => echo({ headers: ['Host', 'h.test', 'A', '1', 'a', '2'] }));
await show('empty post', () => echo({ method: 'post' }));
await show('whole', () => echo({ method: 'POST' }, (request) => request.end('6869', 'hex')));
await show('pieces', () => echo({ method: 'PUT' }, (request) => request.write('a') && request.end(Buffer.from('b'))));
await show('declared', () => echo({ method: 'POST', headers: { 'Content-Length': 2 } }, (request) => request.write('a') && setTimeout(() => request.end('b'), 5)));
await show('never ended', () => echo({ method: 'POST', agent: false, headers: { 'Content-Length': 2 } }, (request) => request.write('ab')));
await show('continue', () => echo({ method: 'POST', headers: { Expect: '100-continue' } }, (request) => request.on('continue', () => request.end('go'))));
await show('pipeline', async () => {
  const request = http.request(plain, { method: 'POST' });
  const [response] = await Promise.all([responseTo(request), pipeline(Readable.from(Array(20).fill('x'.repeat(50_000))), request)]);
  return (await json(response)).size;
});
await show('download', async () => (await text(await responseTo(http.get(`${plain}/bytes?count=2000000`)))).length);
await show('head', async () => {
  const answer = 'HTTP/1.1 201 Made It\r\nZ: 1\r\nz: 2\r\nETag: a\r\netag: b\r\nSet-Cookie: c\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\nSum: 9\r\n\r\n';
  const response = await responseTo(http.get(raw(answer)));
  const { statusCode, statusMessage, httpVersion, headers, rawHeaders, headersDistinct, complete, url, method } = response;
  return [statusCode, statusMessage, httpVersion, headers, rawHeaders, headersDistinct, url, method, await text(response), response.trailers, response.complete];
});
await show('header methods', async () => {
  const request = http.request(new URL(plain), { headers: { A: '1' } }).setHeader('b', 2).appendHeader('a', '3').setHeaders(new Headers({ c: '4' }));
  request.removeHeader('B');
  const seen = [request.getHeaders(), request.getRawHeaderNames(), request.hasHeader('C'), request.headersSent, request.method, request.path, request.host, request.protocol];
  await finished((await responseTo(request.end())).resume());
  await show('late', () => request.setHeader('a', 'b'));
  return [...seen, request.headersSent, request.writableEnded, request.writableFinished];
});
await show('maxSockets', async () => {
  const agent = new http.Agent({ maxSockets: 2 });
  const responses = Array.from({ length: 5 }, () => responseTo(http.get(plain, { agent })).then(text));
  const counts = [agent.sockets, agent.requests].map((lists) => Object.values(lists).flat().length);
  return [counts, (await Promise.all(responses)).length];
});

const mistakes = [
  { path: '/a b' }, { method: 'a b' }, { method: 5 }, { protocol: 'https:' }, { hostname: 5 }, { port: 70_000 }, { agent: {} }, { timeout: -1 }, { timeout: '1' },
  { headers: { 'a b': 1 } }, { headers: { a: undefined } }, { headers: { a: 'x\ny' } }, { agent: new https.Agent() },
];
for (const options of mistakes) await show('mistake', () => http.request(plain, options).on('error', () => {}).destroy() && 'accepted');
await show('mistake', () => http.get('nonsense'));
await show('mistake', () => https.get(plain));
await show('mistake', () => new http.Agent({ scheduling: 'x' }));

/** Prints the events of a request and its response, in order. */
async function trace(label, url, options, act = () => {}, actOnResponse = (response) => response.resume()) {
  const seen = [];
  const watch = (emitter, prefix, names) => {
    for (const name of names) emitter.on(name, (value) => seen.push(prefix + name + (name === 'error' ? ` (${describe(value)})` : '')));
  };
  const request = http.request(url, { agent: new http.Agent({ keepAlive: true }), ...options });
  watch(request, '', ['socket', 'finish', 'information', 'response', 'timeout', 'abort', 'error', 'close']);
  request.on('socket', (socket) => watch(socket, 'socket ', ['connect']));
  request.on('response', (response) => {
    watch(response, 'response ', ['aborted', 'end', 'error', 'close']);
    actOnResponse(response, request);
  });
  act(request.end());
  await new Promise((resolve) => request.on('close', resolve));
  await new Promise((resolve) => setTimeout(resolve, 5));
  console.log(`${label}:`, seen.join(', '));
}
await trace('success', plain);
await trace('interim', raw('HTTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 204 OK\r\n\r\n'));
await trace('refused', closed);
await trace('hang up', raw(''));
await trace('garbage', raw('not http\r\n\r\n'));
for (const head of [
  'HTTP/1.5 200 OK',
  'HTTP/1.1  200 OK',
  'HTTP/1.1 20 OK',
  'HTTP/1.1 200 OK\nA: 1',
  'HTTP/1.1 200 OK\r\nA: 1\nB: 2',
  'HTTP/1.1 200 OK\r\nA : 1',
  'HTTP/1.1 200 OK\r\nA B: 1',
  'HTTP/1.1 200 OK\r\nA: 1\r\n 2',
  'HTTP/1.1 200 OK\r\nContent-Length: 0\r\ncontent-length: 0',
  'HTTP/1.1 200 OK\r\nContent-Length: 0\r\nTransfer-Encoding: chunked',
  'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\nContent-Length: 0',
  'HTTP/1.1 103 Early Hints\r\nA B: 1\r\n\r\nHTTP/1.1 204 OK',
]) {
  await trace(JSON.stringify(head), raw(`${head}\r\n\r\n`));
}
await trace('cut short', raw('HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort'));
await trace('destroyed at once', plain, {}, (request) => request.destroy());
await trace('aborted at once', plain, {}, (request) => request.abort());
await trace('aborted signal', plain, { signal: AbortSignal.abort() });
await trace('timeout', `${plain}/silent`, {}, (request) => request.setTimeout(20, () => request.destroy(new Error('slow'))));
await trace('timeout and destroy', `${plain}/silent`, {}, (request) => request.setTimeout(20, () => request.destroy()));
await trace('request destroyed', `${plain}/stalled`, {}, undefined, (response, request) => response.once('data', () => request.destroy()));
await trace('response destroyed', `${plain}/stalled`, {}, undefined, (response) => response.once('data', () => response.destroy()));
const controller = new AbortController();
await trace('signal', `${plain}/stalled`, { signal: controller.signal }, undefined, (response) => response.once('data', () => controller.abort()));
await show('timeout option', () => new Promise((resolve) => {
  const request = http.get(`${plain}/silent`, { timeout: 10 }).on('timeout', () => request.destroy()).on('error', (error) => resolve(error.code));
}));

const secureOptions = [
  {}, { ca }, { ca: [Buffer.from(ca)], maxVersion: 'TLSv1.2' }, { agent: new https.Agent({ ca }) }, { rejectUnauthorized: false },
  { ca, servername: 'example.com' }, { ca, servername: 'wrong.test' }, { ca, headers: { host: 'wrong.test' } }, { minVersion: 'x' },
];
for (const options of secureOptions) {
  await show('tls', async () => {
    const response = await responseTo(https.get(secure, options));
    const { encrypted, authorized, authorizationError, remoteAddress } = response.socket;
    return [encrypted, authorized, authorizationError, remoteAddress, response.socket.getProtocol(), (await json(response)).method];
  });
}
