import { FormData, getGlobalDispatcher, interceptors, MockAgent, request, setGlobalDispatcher } from 'undici';

const echoed = ({ method, target, body, headers }) => [method, target, body, headers['x-a']];

// Loading the package changes nothing.
console.log(echoed(await (await fetch(origin)).json()));
const sent = await request(`${origin}/a`, { method: 'PUT', body: 'é', headers: { 'x-a': '1' }, query: { b: 'c d' } });
console.log(sent.statusCode, sent.headers['content-type'], echoed(await sent.body.json()));
console.log((await (await request(`${origin}/bytes?count=1000000`)).body.text()).length);
await request(`${origin}/silent`, { signal: AbortSignal.timeout(20) }).catch((error) => console.log(error.name));
await request(`${origin}/silent`, { headersTimeout: 20 }).catch((error) => console.log(error.code));
const form = new FormData(), dispatcher = getGlobalDispatcher().compose(interceptors.redirect({ maxRedirections: 1 }));
form.set('a', 'in a form');
console.log((await (await request(origin, { method: 'POST', body: form })).body.json()).body.includes('in a form'));
console.log(echoed(await (await request(`${origin}/redirect?status=302&to=/there`, { dispatcher })).body.json()));

const [usual, mock] = [getGlobalDispatcher(), new MockAgent()];
mock.disableNetConnect();
setGlobalDispatcher(mock);
const pool = mock.get('https://mock.test');
pool.intercept({ path: '/old' }).reply(302, '', { headers: { location: '/new?a=1' } });
pool.intercept({ path: '/new?a=1' }).reply(200, { moved: true }, { headers: { 'set-cookie': ['a=1', 'b=2'] } });
// Version 8 hides a mock from fetch behind a wrapper, and then gets the body as a stream.
const body = globalThis[Symbol.for('undici.globalDispatcher.1')] === mock ? '{"a":1}' : undefined;
pool.intercept({ path: '/', method: 'POST', body, headers: { 'x-a': '1' } }).reply(201, 'made');
pool.intercept({ path: '/broken' }).replyWithError(new Error('kaboom'));
pool.intercept({ path: '/slow' }).reply(200, '').delay(200);

const moved = await fetch('https://mock.test/old');
console.log(moved.status, moved.statusText, moved.url, moved.headers.getSetCookie(), await moved.json());
const made = await fetch('https://mock.test', { method: 'POST', body: '{"a":1}', headers: { 'X-A': '1' } });
console.log(made.status, await made.text());
await fetch('https://mock.test/broken').catch((error) => console.log(error.message, error.cause.message));
await fetch('https://mock.test/slow', { signal: AbortSignal.timeout(5) }).catch((error) => console.log(error.name));
await fetch(origin).catch((error) => console.log(error.message, error.cause.code));

setGlobalDispatcher(usual);
console.log((await fetch(origin)).status);
