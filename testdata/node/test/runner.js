const { test, describe, it, before, after, beforeEach, afterEach, mock } = require('node:test');
const assert = require('assert');
// Durations vary, and the order of the report among a script's own lines is not promised.
const report = [];
const events = [];
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (text) => report.push(String(text));
process.on('exit', () => {
  const summary = report.join('').split('✖ failing')[0].replace(/ \([\d.]+ms\)|duration_ms .*/g, '');
  write(`${summary}${events.join('\n')}\nexit code ${process.exitCode}\n`);
  process.exitCode = 0;
});
test('mocks', (t) => {
  const add = mock.fn((a, b) => a + b);
  t.mock.method(Math, 'random', () => 4);
  events.push(add(1, Math.random()), add.mock.callCount(), add.mock.calls[0].arguments);
  t.diagnostic('a note');
});
describe('suite', () => {
  for (const [name, hook] of Object.entries({ before, after, beforeEach, afterEach })) hook(() => events.push(name));
  it('restores mocks', () => assert.ok(Math.random() < 1));
  it.skip('skipped');
  it.todo('planned');
  describe('nested', () => it('fails', () => assert.equal(1, 2)));
});
test('parent', async (t) => {
  await t.test('by context', (_, done) => setTimeout(done, 1));
  await test('by import', () => {});
});
test('late', { timeout: 5 }, () => new Promise((resolve) => setTimeout(resolve, 50)));
