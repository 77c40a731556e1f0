// What packages do to change where `require` looks, and how it compiles.
const fs = require('fs');
const Module = require('module');
const { execFileSync } = require('child_process');

const show = (name, run) => {
  let result;
  try {
    result = run();
  } catch (error) {
    result = [error.code ?? error.name, error.message, error.requireStack];
  }
  console.log(name, JSON.stringify(result)?.replaceAll(__dirname, '.'));
};
const files = {
  'vendor/p/index.js': 'module.exports = "p"',
  'vendor/q.js': 'require("./missing")',
  'vendor/node_modules/inner/index.js': '',
  'global/g.js': 'module.exports = "g"',
  'extra/e.js': 'module.exports = "e"',
  'bad/package.json': '{"main":"x"}',
  'a.txt': 'text',
  'folder/index.txt': 'index',
  'b.long.js': '',
  'c.jsonc': '[1]',
  'marked.js': 'module.exports = "@@"',
  'plain.js': 'module.exports = "plain"',
  'esm.mjs': 'export const a = 1',
  'secret.js': 'let secret = 1',
};
for (const [name, text] of Object.entries(files)) {
  fs.mkdirSync(require('path').dirname(name), { recursive: true });
  fs.writeFileSync(name, text);
}

show('stack', () => require('./vendor/q'));
show('bad main', () => require('./bad'));
show('relative paths', () => require.resolve('./p', { paths: ['nowhere', 'vendor'] }));
show('package paths', () => require.resolve('inner', { paths: ['vendor/p'] }));
show('no paths', () => require.resolve('./vendor/p', { paths: [] }));
show('lookup', () => [require.resolve.paths('./x'), require.resolve.paths('fs'), require.resolve.paths('x')[0]]);
show('made-up parent', () => Module._resolveFilename('p', { id: 'x', paths: [`${__dirname}/vendor`] }));
show('findPath', () => [Module._findPath('p', ['vendor']), Module._findPath('none', ['vendor'])]);
show('NODE_PATH', () =>
  execFileSync('node', ['-p', 'require("g")'], { env: { ...process.env, NODE_PATH: `${__dirname}/global` } }).toString(),
);
module.paths.push(`${__dirname}/vendor`);
show('module.paths', () => require('p'));
process.env.NODE_PATH = `${__dirname}/extra`;
Module._initPaths();
show('initPaths', () => require('e'));
show('children', () => module.children.map((child) => child.id));

require.extensions['.txt'] = (loaded, file) => (loaded.exports = fs.readFileSync(file, 'utf8'));
require.extensions['.long.js'] = (loaded) => (loaded.exports = 'long');
require.extensions['.jsonc'] = require.extensions['.json'];
show('endings', () => [require('./a'), require('./folder'), require('./b.long.js'), require('./c')]);

const loadScript = require.extensions['.js'];
require.extensions['.js'] = (loaded, file) => {
  const compile = loaded._compile;
  loaded._compile = (code, ...rest) => compile.call(loaded, code.replace('@@', 'changed'), ...rest);
  loadScript(loaded, file);
};
show('compile', () => [require('./marked'), require('./plain'), require('./esm.mjs')]);
require.extensions['.js'] = loadScript;

const [, end] = Module.wrapper;
Module.wrapper[1] = `\nexports.secret = secret;${end}`;
show('wrapper', () => require('./secret'));
Module.wrapper[1] = end;

const { readFileSync } = fs;
fs.readFileSync = () => 'module.exports = "read by a mock"';
show('readFileSync', () => require('./vendor/q'));
fs.readFileSync = readFileSync;
require.cache.zlib = { exports: 'stand-in' };
show('cached built-in', () => [require('zlib'), typeof require('node:zlib')]);

import('data:text/javascript,export default import.meta.url // a')
  .then((loaded) => console.log(loaded.default))
  .then(() => import('data:text/plain,1'))
  .catch((error) => console.log(error.code, error.message))
  .then(() => import('node:os'))
  .then((os) => {
  os.default.hostname = () => 'mock';
  const before = os.hostname === os.default.hostname;
  Module.syncBuiltinESMExports();
  console.log(before, os.hostname());
  process.setSourceMapsEnabled(true);
  console.log(process.sourceMapsEnabled, Module.getSourceMapsSupport(), Module.findSourceMap(`${__dirname}/plain.js`));
});
