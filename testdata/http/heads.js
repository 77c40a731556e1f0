// What is sent is spelled and ordered as by Node, and what Node reads is read.
import http from 'node:http';
import { text } from 'node:stream/consumers';

const { plain, mirror } = servers;
const headers = { 'X-z': '1', 'user-AGENT': 'mine', 'x-A': '2', Accept: 'a/b' };

for (const init of [
  {},
  { headers },
  { method: 'POST' },
  { method: 'POST', body: 'text', headers: { ...headers, 'Content-Length': '4', Connection: 'close' } },
  { method: 'PUT', body: new Blob(['text']).stream(), duplex: 'half' },
]) {
  console.log(JSON.stringify(await (await fetch(mirror, init)).text()));
}

function send(url, options, ...pieces) {
  return new Promise((resolve, reject) => {
    const request = http.request(url, options, resolve).on('error', reject);
    for (const piece of pieces.slice(0, -1)) request.write(piece);
    request.end(pieces.at(-1));
  });
}

for (const [options, ...pieces] of [
  [{}],
  [{ headers, agent: false }],
  [{ method: 'POST', headers, auth: 'a:b' }, 'text'],
  [{ method: 'POST', headers: { 'content-length': 2, ...headers, 'x-many': ['b', 'a'] } }, 'a', 'b'],
  [{ method: 'POST', headers }, 'a', 'b'],
]) {
  console.log(JSON.stringify(await text(await send(mirror, options, ...pieces))));
}

for (const answer of [
  '\r\n\r\nHTTP/1.1 200 OK\r\nContent-Length: 4\r\n\r\nbody',
  'HTTP/1.1 102 Processing\r\n\r\n\r\nHTTP/1.1 200 OK\r\n\r\n\r\nbody',
  'HTTP/1.1 200 OK\r\nTransfer-Encoding: identity\r\n\r\nbody',
  'HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip, Chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n',
  'HTTP/1.1 200 OK\r\nTransfer-Encoding: gzip\r\nTransfer-Encoding: chunked\r\n\r\n4\r\nbody\r\n0\r\n\r\n',
  'HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked, gzip\r\n\r\n4\r\nbody\r\n0\r\n\r\n',
]) {
  const url = `${plain}/raw?text=${encodeURIComponent(answer)}`;
  const response = await send(url, { agent: false });
  console.log(response.rawHeaders, JSON.stringify(await text(response)));
}
