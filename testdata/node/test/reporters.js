const { run } = require('node:test');
const reporters = require('node:test/reporters');
const { Readable } = require('node:stream');
const { text } = require('node:stream/consumers');

require('node:fs').writeFileSync('sample.cjs', `const { test, describe, it } = require('node:test');
test('passes', (t) => t.diagnostic('a note # with -- marks'));
describe('suite <&>', () => {
it('compares', () => require('assert').deepStrictEqual({ a: [1, null] }, { a: 'two\\nlines' }));
it.skip('skipped');
it('planned', { todo: 'later' });
});
test('throws text', () => { throw 'boom'; });
test('throws', () => { throw new RangeError('too far'); });
`);

const steady = (report) =>
  report
    .replaceAll(process.cwd(), '')
    .replace(/\([\d.]+ms\)|duration_ms:? .*|(time|hostname)="[^"]*"|(?<=:\d+):\d+/g, '')
    .replace(/^\[(?=Error)|\](?= \{)/gm, '')
    .replace(/^( +)stack: .*\n(\1 .*\n)*/gm, '')
    .replace(/\n +(at |\.\.\. \d).*?(?=( \{|,)?$)/gm, '');

process.on('exit', () => require('node:fs').rmSync('sample.cjs'));

(async () => {
  const stream = run({ files: ['sample.cjs'], isolation: 'none' });
  stream.on('test:fail', ({ name, nesting, testNumber, line, details: { type, error } }) =>
    console.log(name, nesting, testNumber, line, type, error.code, error.failureType),
  );
  const events = await stream.toArray();
  console.log(events.map(({ type }) => type.slice(5)).filter((type) => !/queue|complete/.test(type)).join());
  console.log(events.at(-1).data.success, events.at(-1).data.counts);
  for (const name of ['spec', 'dot', 'tap', 'junit']) console.log(steady(await text(Readable.from(events).compose(reporters[name]))));
  console.log(steady(await text(Readable.from(events.slice(0, 12)).pipe(new reporters.spec()))).split('\n')[0]);
})();
