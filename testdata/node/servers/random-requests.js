// Seeded requests, some of them damaged, reach a server in pieces of random sizes. Each line has what it made of them.
const http = require('node:http');
const { duplexPair } = require('node:stream');

let seed = 1;
const random = (n) => { seed = (Math.imul(seed, 1103515245) + 12345) >>> 0; return (seed >>> 16) % n; };
const pick = (...values) => values[random(values.length)];
const some = (most, make) => Array.from({ length: random(most + 1) }, make).join('');

function request() {
  const start = `${pick('GET', 'POST', 'PUT', 'M-SEARCH')} ${pick('/', '/a?b=c', '*', 'http://h/p')} HTTP/1.1\r\nHost: h\r\n`;
  const fields = () => some(2, () => `${pick('A', 'b-c', 'Cookie')}:${pick('', ' ', '\t')}${pick('', '1', 'x y', 'é')}\r\n`);
  const chunk = () => pick('1\r\na\r\n', '0A\r\n0123456789\r\n', '2;e=f\r\n\r\n\r\n');
  return start + fields() + pick('\r\n', 'Content-Length: 3\r\n\r\nabc', `Transfer-Encoding: chunked\r\n\r\n${some(2, chunk)}0\r\n${fields()}\r\n`);
}

function damage(text) {
  const at = random(text.length);
  return text.slice(0, at) + pick('', ' ', '\r', '\n', '\0', ':', '1', 'x', ';') + text.slice(at + random(2));
}

(async () => {
  for (let i = 0; i < 400; i++) {
    const seen = [], [near, far] = duplexPair();
    http.createServer({ requireHostHeader: false }, (q) => {
      let body = '';
      q.setEncoding('latin1').on('data', (piece) => (body += piece)).on('end', () => seen.push([q.method, q.url, q.rawHeaders, body, q.rawTrailers].join('|')));
    }).on('clientError', () => {}).emit('connection', far);
    const text = (i % 4 ? damage(request()) : request()) + request();
    for (let at = 0; at < text.length; ) {
      near.write(text.slice(at, (at += 1 + random(pick(4, 40, 400)))), 'latin1');
      await new Promise(setImmediate);
    }
    far.destroy();
    const digest = [...seen.join()].reduce((sum, char) => (Math.imul(sum, 31) + char.charCodeAt(0)) >>> 0, 0);
    console.log(i, seen.length, digest.toString(36));
  }
})();
