// Builds patterns from seeded pieces, and matches them. Groups are sorted, since Node lists them in a hash table's order.
let seed = 7;
const pick = (items) => items[(seed = (seed * 48271) % 2147483647) % items.length];
const names = ['protocol', 'username', 'password', 'hostname', 'port', 'pathname', 'search', 'hash'];

const urls = [
  'https://e.test/', 'https://www.e.test/books/12', 'http://u:p@e.test:8080/books/12/a/b.json?q=1#top',
  'https://e.test/caf%C3%A9/a b', 'https://e.test/BOOKS/', 'data:text/plain,a', 'http://[::1]:80/a', 'no url',
  '/books/3?q=2', '//e.test:1/a', '?q', 'http://',
  'https://bücher.test/a.b?x=\'y\'', { pathname: '/books/7' }, { pathname: 'b', baseURL: 'https://e.test/a/' },
  { protocol: 'https:', hostname: 'E.test', port: '443', search: '?q=1', hash: '#top' },
];

function show(...args) {
  let line;
  try {
    const pattern = new URLPattern(...args);
    const matches = urls.map((url) => {
      const found = pattern.exec(url);
      return found && names.flatMap((name) => Object.entries(found[name].groups).sort().map(([, v]) => v)).join();
    });
    line = [names.map((name) => pattern[name]).join(' '), pattern.hasRegExpGroups, ...matches.map((m) => m ?? 0)];
  } catch (error) {
    line = error.code;
  }
  console.log(JSON.stringify(args), JSON.stringify(line));
}

const segments = ['/books', '/:id', '/:n(\\d+)', '/*', '/:rest*', '/:more+', '/:opt?', '{/old}?', '.:ext', '/(a|b)',
  '/café', '{/}?', '*', '/a b', '{-:x}*', '\\:', '/..', '{:y}z', '', '', '(.*)', '/([^\\/]+?)'];
const path = () => pick(segments) + pick(segments) + pick(segments);
const starts = ['https://e.test', 'http{s}?://*.e.test', '*://:sub.e.test:*', 'https://{:sub.}?e.test', 'data\\:',
  'http://u\\:p@e.test:8080', 'http://[\\:\\:1]', 'https://bücher.test:443', '(https?)://*', 'x://:user@h', ''];
const ends = ['', '', '', '\\?q=:q', '#:h', '\\?*#*', '?'];
for (let i = 0; i < 60; i++) show({ pathname: path() });
for (let i = 0; i < 90; i++) show(pick(starts) + path() + pick(ends), ...pick([[], ['https://e.test/a/b?c#d']]));
for (const text of ['', '?q=1', '#top', 'b', '/:', '/(', '/()', '/((a))', '/(?a)', '/(é)', '/{a', '/a}', '/([)', '\\']) {
  show(text, 'https://e.test/a/');
}
for (const init of [{}, { port: '80', protocol: 'http' }, { port: '99999' }, { hostname: 'a b' }, { protocol: '1' },
  { search: "?x='y'" }, { hash: '#a b' }, { username: 'é' }, { pathname: 'b', baseURL: 'https://u:p@e.test/a/?c' },
  { baseURL: 'no' }]) show(init);
show({ pathname: '/books/' }, { ignoreCase: true });
show({}, 'https://e.test');
show(1);

const pattern = new URLPattern('/books/:id', 'https://e.test');
console.dir([pattern, pattern.exec('/books/1?a', 'https://e.test'), pattern.test('/books/1')], { depth: 4 });
console.log(pattern.exec(new URL('https://e.test/books/1')).inputs);
