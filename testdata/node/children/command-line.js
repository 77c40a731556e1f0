const { spawnSync } = require('node:child_process');
const fs = require('node:fs');

function node(args, options = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, args, { encoding: 'utf8', ...options });
  const reason = stderr.split('\n').find((line) => /^\w*Error/.test(line)) ?? '';
  const hidden = (text) => text.replaceAll(process.cwd(), '.');
  console.log(JSON.stringify(args), status, JSON.stringify(hidden(stdout)), hidden(reason));
}

fs.mkdirSync('app/lib', { recursive: true });
for (const [name, text] of Object.entries({
  'app/main.js': 'console.log(require.main === module, module.id, ...process.argv.slice(1), process.execArgv)',
  'app/esm.mjs': "import { pid } from 'node:process'; console.log(import.meta.main, pid === process.pid, await 1)",
  'app/detected.js': "import path from 'node:path'; console.log(path.basename(import.meta.filename))",
  'app/typed.ts': "import { twice } from './lib/twice.ts'; const n: number = twice(21); console.log(n)",
  'app/lib/twice.ts': 'export const twice = (n: number): number => n * 2',
  'app/lib/index.js': "console.log('the index')",
  'app/first.cjs': "globalThis.order = ['required']",
  'app/second.mjs': "await null; globalThis.order.push('imported')",
  'app/late.cjs': "new Function('name', 'return import(name)')('./lib/index.js')",
  'app/broken.js': 'const = 1',
  'app/stuck.mjs': 'await new Promise(() => {})',
  'app/.env': 'GREETING="good day"\nHOME=/elsewhere',
})) {
  fs.writeFileSync(name, text);
}

node(['--no-warnings', 'app/main', 'a', '--b']);
node(['esm.mjs'], { cwd: 'app' });
node(['app/detected.js']);
node(['app/typed.ts']);
node(['app/lib']);
node(['app/late.cjs']);
node(['app/absent.js']);
node(['app/broken.js']);
node(['app/stuck.mjs']);
node(['-c', 'app/broken.js']);
node(['--check', 'app/esm.mjs']);
node(['-p', '[typeof fs, __filename, process.argv.length, module.id]', 'x']);
node(['-p', 'Promise.resolve(1)']);
node(['-pe', "'text'"]);
node(['-p', '-e', '1 + 1']);
node(['--eval=console.log(process.argv.slice(1))', '--', '-a', 'b']);
node(['-e', "import('./lib/twice.ts').then(({ twice }) => console.log(twice(2)))"], { cwd: 'app' });
node(['-e', "import { sep } from 'node:path'; console.log(sep, await 2)"]);
node(['-e', 'const n: number = 3; console.log(n)']);
node(['--input-type=module', '-e', 'console.log(typeof require, typeof import.meta.url)']);
node(['--input-type', 'commonjs', '-e', 'await 1']);
node([], { input: 'console.log(__filename, process.argv.length)' });
node(['-', 'a'], { input: 'console.log(process.argv.slice(1))' });
node(['-p'], { input: '6 * 7' });
node(['-r', './app/first.cjs', '--import', './app/second.mjs', '-e', 'console.log(order)']);
node(['-p', 'order'], { env: { NODE_OPTIONS: '--require "./app/first.cjs"' } });
node(['--env-file=app/.env', '-p', '[process.env.GREETING, process.env.HOME]'], { env: { HOME: '/tmp' } });
node(['--env-file', 'absent.env', '-e', '']);
node(['-e']);
node(['-e', "process.on('exit', (code) => console.log('exit', code)); throw new RangeError('far')"]);
node(['-e', "Promise.reject(new TypeError('late'))"]);
node(['--unhandled-rejections=strict', '-e', "process.on('unhandledRejection', () => {}); Promise.reject(Error('x'))"]);
node(['-e', 'process.exitCode = 300']);
node(['-p', "require('fs').readFileSync(0, 'utf8').toUpperCase()"], { input: 'piped' });
console.log(spawnSync(process.execPath, ['-v'], { encoding: 'utf8' }).stdout === `${process.version}\n`);

const allowed = process.allowedNodeEnvironmentFlags;
const flags = ['--inspect', 'no_warnings', '--max-old-space-size=9', 'r', '-r', '--test', '-e', 'title=x', '---title'];
console.log(flags.filter((flag) => allowed.has(flag)), allowed.add('a').has('a'), allowed instanceof Set);

// Test runners give each file a deep copy of `process`.
for (const value of Object.values(process)) if (Object(value) === value) Object.getOwnPropertyDescriptors(value);
process.constructor.call({});
console.log(process.constructor.name, process.report.signal);
const { Module } = require('node:module');
console.log(Object.assign(class extends Module {}, Module).builtinModules.includes('fs'));
