import { Readable } from 'node:stream';

const { plain, other, secure, closed } = servers;
async function show(label, action) {
  try {
    console.log(label, JSON.stringify(await action()));
  } catch (error) {
    const { name, code, message, errno, syscall, address } = error.cause ?? {};
    console.log(label, 'throws', JSON.stringify([error.name, error.message, name, code, message?.split(';')[0], errno, syscall, address]));
  }
}
const echo = async (path, init) => (await fetch(plain + path, init)).json();
const raw = (text) => `${plain}/raw?text=${encodeURIComponent(text)}`;
const redirect = (status, to) => `/redirect?status=${status}&to=${encodeURIComponent(to)}`;
const whole = async (response) => [response.status, response.statusText, response.type, response.url.split('?')[0], response.redirected, [...response.headers], response.body && (await response.text())];
const streamed = (...chunks) => ({ method: 'POST', duplex: 'half', body: ReadableStream.from(chunks.map((chunk) => Buffer.from(chunk))) });

console.log(await fetch(`${plain}/bytes?count=3#fragment`));
for (const path of ['/', '/a b/é|^[x]?q=é |#f', '/%41%2f?', '/a?']) await show(path, async () => (await echo(path)).target);
const inits = [
  {}, { method: 'POST' }, { method: 'DELETE' }, { method: 'PUT', body: 'é' }, { method: 'DELETE', body: new URLSearchParams({ a: 'b' }) },
  { method: 'PATCH', body: new Uint8Array(300_000).fill(65) }, { method: 'POST', body: new Blob(['b'], { type: 'a/b' }) }, streamed('a', '', 'b'),
  { ...streamed('ab', 'c'), headers: { 'content-length': '3' } }, { method: 'POST', duplex: 'half', body: Readable.from(['x', Buffer.from('y')]) },
  { headers: { 'User-Agent': 'mine', Accept: 'a/b', Host: 'forged', 'X-Empty': '', Connection: 'close' } }, { headers: [['a', '1'], ['A', '2']] },
  { headers: { range: 'bytes=0-1' } }, { headers: { 'if-none-match': 'x' } }, { cache: 'no-cache' }, { mode: 'no-cors' },
  { referrer: 'http://a.test/b?c' }, { referrer: 'http://a.test/b?c', referrerPolicy: 'unsafe-url' }, { referrer: 'http://a.test/b', method: 'POST' },
  { headers: { 'transfer-encoding': 'chunked' } }, { headers: { expect: '100-continue' } }, { headers: { upgrade: 'x' } }, { headers: { a: '\x01' } },
  { method: 'POST', body: 'abc', headers: { 'content-length': '5' } },
  { method: 'POST', duplex: 'half', body: new ReadableStream({ pull: (controller) => controller.error(new RangeError('source')) }) },
];
for (const [i, init] of inits.entries()) await show(`init ${i}`, () => echo('/', init));
await show('Request', async () => {
  const request = new Request(plain, { method: 'POST', body: 'once' });
  return [(await (await fetch(request)).json()).body, request.bodyUsed];
});
await show('HEAD', async () => whole(await fetch(`${plain}/bytes?count=3`, { method: 'HEAD' })));
await show('immutable', async () => (await fetch(plain)).headers.delete('a'));

const secrets = { authorization: 'a', cookie: 'c', 'proxy-authorization': 'p', 'x-kept': 'k' };
for (const status of [301, 302, 303, 307, 308]) {
  for (const method of ['POST', 'PUT']) await show(`${status} ${method}`, () => echo(redirect(status, '/to'), { method, body: 'b', headers: secrets }));
}
await show('across origins', () => echo(redirect(302, other), { headers: secrets }));
await show('across origins', async () => whole(await fetch(plain + redirect(302, `${other}/bytes?count=1`))));
await show('same-origin', () => echo(redirect(302, other), { mode: 'same-origin' }));
await show('manual', async () => whole(await fetch(plain + redirect(301, '/to'), { redirect: 'manual' })));
await show('error', () => echo(redirect(301, '/to'), { redirect: 'error' }));
await show('no location', async () => whole(await fetch(`${plain}/redirect?status=302`)));
for (const to of ['', '/é', 'data:,x', 'http://[', other.replace('//', '//u:p@')]) await show('to', async () => (await echo(redirect(302, to))).target);
for (const status of [303, 307]) await show(`streamed ${status}`, () => echo(redirect(status, '/to'), streamed('a')));

for (const query of ['as=gzip', 'as=deflate', 'as=raw-deflate', 'as=br', 'as=zstd', 'as=gzip&as=br', 'as=unknown', 'as=gzip&cut=8', 'as=x-gzip', 'as=gzip&'.repeat(6)]) {
  await show(query, async () => (await (await fetch(`${plain}/encoded?${query}`)).text()).length);
}

const answers = [
  'HTTP/1.1 299 Fine Thanks\r\nSet-Cookie: a=1\r\nX-B:  1\r\nset-cookie: b=2\r\nx-b: é\r\nConnection: close\r\n\r\nto the end',
  'HTTP/1.0 204\r\n\r\n', 'HTTP/1.1 103 Early Hints\r\nLink: x\r\n\r\nHTTP/1.1 500 No\r\nConnection: close\r\nContent-Length: 0\r\n\r\n',
  'HTTP/1.1 200 OK\r\nConnection: close\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n0\r\n\r\n',
  'HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nshort', 'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\na\r\n',
  '', 'not http\r\n\r\n', `HTTP/1.1 200 OK\r\nA: ${'a'.repeat(20_000)}\r\n\r\n`,
];
for (const answer of answers) await show('raw', async () => whole(await fetch(raw(answer))));
await show('refused', () => fetch(closed));
await show('untrusted', () => fetch(secure));

await show('timeout', () => fetch(`${plain}/silent`, { signal: AbortSignal.timeout(20) }));
for (const consume of [(response) => response.text(), (response) => Array.fromAsync(response.body)]) {
  await show('abort in the body', async () => {
    const controller = new AbortController();
    const reading = consume(await fetch(`${plain}/stalled`, { signal: controller.signal }));
    setTimeout(() => controller.abort(new RangeError('mine')), 5);
    return reading;
  });
}
await show('first piece', async () => {
  for await (const text of (await fetch(`${plain}/stalled`)).body.pipeThrough(new TextDecoderStream())) return text;
});
await show('cancel', async () => (await fetch(`${plain}/endless`)).body.cancel());
await show('clone', async () => {
  const response = await fetch(`${plain}/bytes?count=1000000`);
  return (await Promise.all([response.clone().blob(), response.blob()])).map((blob) => [blob.size, blob.type]);
});
await show('relayed', async () => (await echo('/', { method: 'POST', duplex: 'half', body: (await fetch(`${plain}/bytes?count=500000`)).body })).size);
await show('more unread bodies than connections', async () => {
  const { signal } = new AbortController();
  const responses = await Promise.all(Array.from({ length: 300 }, () => fetch(`${plain}/bytes?count=5000`, { signal })));
  return responses.filter((response) => response.ok).length;
});
