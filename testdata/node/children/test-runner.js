const { spawnSync } = require('node:child_process');
const fs = require('node:fs');

fs.mkdirSync('project/test', { recursive: true });
fs.mkdirSync('project/node_modules');
const header = "import { describe, it, test } from 'node:test'; import assert from 'node:assert';\n";
for (const [name, text] of Object.entries({
  'sum.test.mjs': `${header}describe('sum', () => { it('adds', () => {}); it.skip('later'); it('carries', () => {}) })`,
  'test/typed.mts': `${header}const n: number = 1; test('typed', () => assert.equal(n, 1)); test.todo('soon')`,
  'test/helper.cjs': '',
  'node_modules/other.test.js': 'process.exit(1)',
  'failing.mjs': `${header}test('compares', () => assert.strictEqual(1, 2))`,
  'marked.mjs': `${header}test('plain', () => {}); test.only('marked', () => {})`,
  'slow.mjs': `${header}test('slow', () => new Promise((resolve) => setTimeout(resolve, 1500)))`,
  'crashing.mjs': 'process.exit(3)',
})) {
  fs.writeFileSync(`project/${name}`, text);
}

for (const args of [
  [],
  ['--test-reporter=tap', '--test-name-pattern=adds', 'sum.test.mjs'],
  ['--test-skip-pattern', 'carries', '*.test.mjs'],
  ['crashing.mjs', 'failing.mjs'],
  ['absent.mjs'],
  ['--test-only', 'marked.mjs'],
  ['--test-timeout=1000', '--test-force-exit', 'slow.mjs'],
]) {
  const { status, stdout } = spawnSync(process.execPath, ['--test', ...args], { cwd: 'project', encoding: 'utf8' });
  const lines = stdout.replace(/ \([\d.]+ms\)/g, '').split('\n');
  console.log(args, status);
  console.log(lines.filter((line) => !/duration_ms|^ +at |^$/.test(line)).join('\n'));
}
