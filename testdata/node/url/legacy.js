const querystring = require('node:querystring');
const url = require('node:url');

const show = (value) => console.log(JSON.stringify(value));
const texts = ['http://u:p%40@Host.com:8080/p/a b?q=1&q=2#h', '/a?b=c', '//h/p', 'mailto:a@b.c', 'file:///x/y', 'http://[::1]:3/', '', 'a/b#c'];
texts.push('https://bücher.de', 'javascript:alert(1)', 'git+ssh://git@h/r.git', "http://h\\a?'x'", 'localhost:3000/x');
for (const text of texts) show([url.parse(text), url.parse(text, true, true), url.format(url.parse(text))]);
for (const base of ['http://a/b/c/d;p?q', '/one/two', 'one/two', 'http://a']) {
  show(['g', './g/', '/g', '//g', '?y', '#s', '', '..', '../../../g', 'https://x/y', 'g?y#s'].map((to) => url.resolve(base, to)));
}
show(url.format({ protocol: 'https', hostname: 'h', port: 1, pathname: 'p#', query: { a: [1, 2] }, hash: 'x', auth: 'a:b c' }));
show(url.format(new URL('https://a:b@測試?abc#foo'), { fragment: false, unicode: true, auth: false }));
show([url.pathToFileURL('/a b/#?%é~[x]/'), url.fileURLToPath('file:///a%20b'), url.fileURLToPath('file:///C:/x', { windows: true })]);
show([url.domainToASCII('español.com'), url.domainToUnicode('xn--espaol-zwa.com'), url.domainToASCII('a b')]);
console.log(url.urlToHttpOptions(new URL('https://a:b@h:1/p?q#f')));
for (const text of ['a=1&a=2&b&=c&&d=%zz+%C3%A9', 'a==b', '%E9=%', '__proto__=1']) console.log(querystring.parse(text));
show([querystring.parse('a:1;b:2;c:3', ';', ':', { maxKeys: 2 }), querystring.stringify({ a: [], b: null, c: [1, NaN], 'd e': "é'" })]);

const link = new URL('http://h/?b=2&a=1&b=3');
link.searchParams.append('c d', 'é~*');
link.searchParams.sort();
link.searchParams.set('b', 4);
console.log(link, link.searchParams.entries(), link.searchParams.keys(), { nested: { deep: { link } } });
link.search = '';
console.log(link.href, link.searchParams, new URLSearchParams({ long: 'x'.repeat(60), longer: 'y'.repeat(60) }), `${new URLSearchParams(null)}`);
for (const fail of [() => new URL('x'), () => new URL(), () => new URLSearchParams([[1]]), () => link.searchParams.set('a'), () => url.fileURLToPath('http://a')]) {
  try {
    fail();
  } catch (error) {
    console.log(String(error), { ...error });
  }
}
console.log(new URL('data:text/plain,a b ?x #y').href, new URL('blob:https://a.b/c').origin);
