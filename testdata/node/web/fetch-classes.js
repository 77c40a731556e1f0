async function show(label, action) {
  try {
    console.log(label, await action());
  } catch (error) {
    console.log(label, 'throws', error.name, JSON.stringify(error.message), error.cause?.message ?? '');
  }
}
const url = 'https://example.com/a?b=1#c';
const streamOf = (...chunks) => ReadableStream.from(chunks);
const bytes = (text) => new TextEncoder().encode(text);

for (const type of [Headers, Request, Response, FormData]) {
  console.log(type.name, type.length, Object.keys(type).sort().join(), Object.keys(type.prototype).filter((key) => key !== 'attribute').sort().join());
}
console.log(fetch.name, fetch.length, Object.keys(globalThis).includes('fetch'), `${new Headers()}`, `${new FormData().keys()}`);

const headers = new Headers([['B', ' 1 '], ['a', '2'], ['b', '3'], ['Set-Cookie', 'x=1'], ['set-cookie', 'y=2'], ['Cookie', 'p'], ['cookie', 'q']]);
console.log(headers, [...headers], [...headers.keys()], headers.get('set-cookie'), headers.getSetCookie(), new Headers(headers).get('b'));
console.log(new Headers(), headers.entries(), { deep: { er: { headers } } }, JSON.stringify(headers));
headers.forEach((value, name, owner) => name === 'a' ? owner.set('z', 'late') : console.log(name, value));
console.log(new Headers(new Map([['a', 1]])), new Headers({ a: undefined, b: null, c: [1, 2] }), headers.values().take(1).toArray());
for (const init of [null, 'text', 5, [['a']], [['a', 'b', 'c']], ['ab'], { 'a b': '1' }, { '': '1' }, { a: 'x\ny' }, { a: '€' }, { a: Symbol('s') }]) {
  await show('Headers', () => new Headers(init));
}
for (const method of ['append', 'set', 'get', 'has', 'delete', 'forEach']) {
  await show(method, () => headers[method]());
  await show(method, () => headers[method]('a b'));
  await show(method, () => headers[method]('a b', 'c'));
}

console.log(new Request(url), new Response('x'), new Response(), Response.error(), Response.redirect(url, 301), [[new Response('')]]);
const inits = [
  { method: 'patch' }, { method: 'delete' }, { method: 'TRACE' }, { method: 'a b' }, { body: 'x' }, { method: 'HEAD', body: '' },
  { mode: 'navigate' }, { mode: 'x' }, { redirect: 'x' }, { cache: 'only-if-cached' }, { credentials: 'include', keepalive: 1 },
  { mode: 'no-cors', method: 'PUT' }, { signal: {} }, { signal: null }, { referrer: '' }, { referrer: 'x' }, { referrer: 'http://a.test/b' },
  { window: 1 }, { method: 'POST', body: streamOf() }, { method: 'POST', body: streamOf(), duplex: 'full' }, { headers: null }, 5, null,
];
for (const init of inits) {
  await show('Request', () => {
    const { method, mode, credentials, keepalive, referrer, duplex } = new Request(url, init);
    return [method, mode, credentials, keepalive, referrer, duplex].join();
  });
}
for (const input of ['/relative', 'http://u:p@a.test/', undefined, new URL(url)]) await show('input', () => new Request(input).url);
await show('no input', () => new Request());
const first = new Request(url, { method: 'POST', body: 'moved', headers: { a: '1' } });
const copy = first.clone();
const second = new Request(first, { headers: { b: '2' } });
console.log(first.bodyUsed, second.headers, await second.text(), await copy.text(), copy.headers);
await show('used', () => new Request(first));
await show('used', () => first.clone());
const controller = new AbortController();
const follower = new Request(url, { signal: controller.signal }).clone().signal;
controller.abort('why');
console.log(follower === controller.signal, follower.reason);

for (const init of [{ status: 199 }, { status: 600 }, { status: '201' }, { status: 204 }, { statusText: 'a\nb' }, { status: Number.NaN }, 'x']) {
  await show('Response', () => new Response('x', init).status);
}
await show('json', () => Response.json(undefined));
await show('json', () => Response.json(1, { headers: { 'Content-Type': 'a/b' } }).headers);
await show('redirect', () => Response.redirect(url, 200));
await show('redirect', () => Response.redirect('/x'));
await show('immutable', () => Response.error().clone().headers.set('a', 'b'));

async function* generated() {
  yield 'a';
  yield bytes('b');
}
const bodies = [
  'é\ud800', '\ufeffmark', '', 12, {}, [1, 2], bytes('view').subarray(1), bytes('buffer').buffer, new DataView(bytes('data').buffer, 2), Buffer.from('pool'),
  new URLSearchParams({ a: 'b c' }), new Blob(['blob'], { type: 'Text/X' }), new Blob(['plain']), streamOf(bytes('s'), bytes('t')), streamOf('text'), generated(), null, undefined,
];
for (const body of bodies) {
  await show('body', async () => {
    const response = new Response(body);
    return [response.headers.get('content-type'), await response.text(), response.bodyUsed, response.body?.locked];
  });
}
for (const reader of ['arrayBuffer', 'bytes', 'blob', 'json', 'formData']) {
  await show(reader, () => new Response('[1]')[reader]());
  await show(reader, () => new Response()[reader]());
}
await show('blob', () => new Response('', { headers: [['content-type', 'text/html; charset=gbk'], ['content-type', 'Text/HTML']] }).blob());
const locked = new Response('x');
const reader = locked.body.getReader();
await show('locked', () => locked.text());
await show('locked', () => locked.clone());
await show('locked', () => new Response(locked.body));
console.log(locked.bodyUsed, await reader.read(), await reader.read(), locked.bodyUsed);
const teed = new Response(streamOf(bytes('one'), bytes('two')));
console.log(await Promise.all([teed.clone().text(), teed.text()]), teed);
console.log(await new Response('byob').body.getReader({ mode: 'byob' }).read(new Uint8Array(2)));
await show('failing', () => new Response(new ReadableStream({ pull: (c) => c.error(new RangeError('source')) })).text());

const form = new FormData();
form.append('a', 1);
form.append('line\n"name"', 'x\ny\r\nz');
form.append('a', 'é');
form.append('file', new File(['--\r\n'], 'né"w.txt', { type: 'text/plain', lastModified: 5 }));
console.log(form, new FormData(), form.getAll('a'), form.get('none'));
form.append('blob', new Blob([new Uint8Array([0, 255])]));
form.set('a', '');
await show('append', () => form.append('a', 'text', 'name'));
await show('append', () => form.append('a'));
await show('FormData', () => new FormData({}));
const encoded = new Response(form);
const boundary = encoded.headers.get('content-type').split('boundary=')[1];
console.log(boundary.replace(/\d/g, '0'), JSON.stringify((await encoded.clone().text()).replaceAll(boundary, 'B')));
const list = async (parsed) => Promise.all([...parsed].map(async ([name, value]) => (typeof value === 'string' ? [name, value] : [name, value.name, value.type, await value.bytes()])));
console.log(await list(await encoded.formData()));
const parse = async (text, type = 'multipart/form-data; boundary=B') => list(await new Response(text, { headers: { 'content-type': type } }).formData());
const part = (head, content = 'v') => `--B\r\nContent-Disposition: form-data; ${head}\r\n\r\n${content}\r\n--B--`;
for (const text of [part('name="a"'), part('name=a'), part('name="a"', ''), `preamble\r\n${part('name="a"; filename=""')}\r\nepilogue`, part(`name="a"; filename*=UTF-8''%C3%A9`), part('name="a"\r\nContent-Transfer-Encoding: base64', 'aGk='), '--B--', 'junk', part('name="a"').slice(0, -7)]) {
  await show('multipart', () => parse(text));
}
await show('multipart', () => parse('', 'multipart/form-data'));
await show('urlencoded', () => parse('a=1&a=%C3%A9+x&b', 'application/x-www-form-urlencoded'));

const describe = async (response) => [response.status, response.statusText, response.type, response.url.replace(/[\da-f-]{36}/, 'ID'), [...response.headers].join(' '), await response.text()];
for (const address of ['data:,a%20b#c', 'data:text/html;base64,aGk=', 'data:;charset=utf-8,é', 'data:application/json ; BASE64,e 30', 'data:;base64,*', 'data:x', 'about:blank', 'file:///x', 'ftp://a.test/', 'nonsense', 'http://127.0.0.1:25/']) {
  await show(address, async () => describe(await fetch(address)));
}
const named = URL.createObjectURL(new Blob(['0123456789'], { type: 'a/b' }));
await show('blob', async () => describe(await fetch(named)));
for (const range of ['bytes=2-4', 'bytes=7-20', 'lines']) await show(range, async () => describe(await fetch(named, { headers: { range } })));
await show('blob', () => fetch(named, { method: 'POST' }));
URL.revokeObjectURL(named);
await show('revoked', () => fetch(named));
await show('aborted', () => fetch('data:,', { signal: AbortSignal.abort() }));
await show('no input', () => fetch());
for (const integrity of ['sha256-LPJNul+wow4m6DsqxbninhsWHlwfp0JecwQzYpOLmCQ=', 'sha256-AAAA', 'md5-AAAA']) {
  await show('integrity', async () => (await fetch('data:,hello', { integrity })).text());
}
