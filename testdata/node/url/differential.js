let seed = 7;
const random = (n) => {
  seed = (seed * 48271) % 2147483647;
  return seed % n;
};
const pick = (list) => list[random(list.length)];
const schemes = ['http://', 'HTTPS://', 'ws:', 'file:///', 'foo://', 'mailto:', '//', '', ' ftp:\\\\'];
const users = ['', '', '', 'me@', 'me:p w@'];
const hosts = ['Example.COM', 'bücher.de', '0x7f.1', '[::ffff:1.2.3.4]', 'a b', '', 'a_b.c.', '1.2.3.256', '%41.com', '日本。jp'];
const ports = ['', '', '', ':80', ':443', ':08080', ':99999', ':'];
const paths = ['', '/', '/a/../b', '/%2e%2E/x', '/a b/é', '/{x}^|`', '//d/.', '/%zz', '\\w'];
const queries = ['', '', '?', '?a=1&b=é', "?q='a b'+%2", '?x="<>'];
const hashes = ['', '', '#', '#a b', '#é`#'];
const choices = { protocol: schemes, username: users, password: users, host: ['h:81', ...hosts], hostname: hosts };
Object.assign(choices, { port: ['', '80', '8x', '70000'], pathname: paths, search: queries, hash: hashes });

for (let i = 0; i < 330; i++) {
  const text = [schemes, users, hosts, ports, paths, queries, hashes].map(pick).join('');
  const url = URL.parse(text, pick([undefined, 'https://base.org/x/y?z#h']));
  const name = pick(Object.keys(choices));
  const value = pick(choices[name]);
  const before = url && [url.href, url.origin, url.pathname, url.searchParams];
  if (url) url[name] = value;
  console.log([text, before, name, value, url].join('|'));
}
