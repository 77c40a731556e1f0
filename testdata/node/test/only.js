const { test, describe, it, after } = require('node:test');
// Durations and stacks vary, and the order of the report among a script's own lines is not promised.
const report = [];
const events = [];
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (text) => report.push(String(text));
process.on('exit', () => {
  const varying = / \([\d.]+ms\)|duration_ms .*|index\.js:\d+:\d+|\n +(at |\.\.\. ).*?(?=( \{)?$)/gm;
  const text = report.join('').replaceAll(process.cwd(), '').replace(varying, '');
  write(`${text}${events.join('\n')}\nexit code ${process.exitCode}\n`);
  process.exitCode = 0;
});
const keepsAlive = setInterval(() => {}, 1000);
after(() => clearInterval(keepsAlive));
test('left out', () => events.push('never'));
test.only('chosen', async (t) => {
  await t.test('runs');
  t.runOnly(true);
  await t.test('left out');
  await t.test('marked', { only: true });
  t.runOnly(false);
  await t.test('runs again');
});
describe('holds a marked test', () => {
  it('left out');
  it.only('marked');
  describe('left out', () => it('left out'));
});
describe.only('marked', () => [it('first'), it('second')]);
describe.only('marked, with a choice', () => [it('left out'), it('marked', { only: true })]);
describe('left out', () => it('left out'));
