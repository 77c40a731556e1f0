const { test, describe, it, before, after, afterEach, snapshot, assert } = require('node:test');
const { rmSync, writeFileSync } = require('node:fs');
// Durations and stacks vary, and the order of the report among a script's own lines is not promised.
const report = [];
const events = [];
const write = process.stdout.write.bind(process.stdout);
process.stdout.write = (text) => report.push(String(text));
process.on('exit', () => {
  const varying = / \([\d.]+ms\)|duration_ms .*|index\.js:\d+:\d+|\n +(at |\.\.\. ).*?(?=( \{)?$)/gm;
  // Node adds a property to the reason of an aborted test.
  const text = report.join('').replaceAll(process.cwd(), '').replace(varying, '').replace(/ \{\s+failureType.*\s+\}/, '');
  write(`${text}${events.join('\n')}\nexit code ${process.exitCode}\n`);
  process.exitCode = 0;
});
const turns = async (count) => {
  for (let i = 0; i < count; i++) await new Promise(setImmediate);
};
const noting = (name, count) => async () => {
  events.push(`start ${name}`);
  await turns(count);
  events.push(`end ${name}`);
};
const fail = (reason) => () => Promise.reject(reason);

before(() => events.push('root before'));

describe('two at a time', { concurrency: 2 }, () => {
  it('slow', noting('slow', 9));
  it('quick', noting('quick', 1));
  it('third', noting('third', 2));
});
test('all at once', { concurrency: true }, (t) => {
  for (const count of [5, 3, 1]) {
    t.test(`${count}`, async () => {
      await noting(count, count)();
      await test(`inside ${count}`);
    });
  }
  events.push('declared');
});
describe('uncaught errors find their test', { concurrency: true }, () => {
  it('innocent', () => turns(9));
  it('throws later', () => (setImmediate(() => { throw 'uncaught'; }), turns(5)));
  it('rejects later', () => (turns(2).then(fail('unhandled')), turns(5)));
});
describe('declared after an await', async () => {
  await turns(1);
  it('late');
});

test('expected failure', { expectFailure: true }, fail('as expected'));
test.expectFailure('unexpected success', () => {});
test('matching failure', { expectFailure: { label: 'known', match: /known/ } }, fail(new Error('known')));
const controller = new AbortController();
test('aborted', { signal: controller.signal }, () => turns(1).then(() => (controller.abort(new Error('given up')), turns(1))));
test('awaited plan', (t) => {
  t.plan(1, { wait: true });
  setImmediate(() => t.assert.ok(true));
});
test('unmet plan', { plan: 2 }, (t) => t.assert.ok(true));
test('waits', async (t) => {
  let tries = 0;
  events.push(await t.waitFor(() => (++tries < 3 ? fail()() : `${tries} tries`), { interval: 1, timeout: 9000 }));
});
assert.register('named', function (name) {
  events.push(`named ${this.name === name}`);
});
test('custom assertion', { plan: 1 }, (t) => t.assert.named('custom assertion'));
test('both kinds of ending', async (_, done) => done());
test('cancels its subtests', (t) => {
  t.test('cancelled', () => turns(3));
  throw 'parent failed';
});
test('too late', (t) => void setImmediate(() => t.test('orphan')));
test('leaves work behind', () => void setImmediate(() => { throw new Error('left behind'); }));
test('pause', () => turns(3));

describe('failing before', () => {
  before(fail('before failed'));
  after(() => events.push('after ran'));
  it('cancelled');
});
describe('afterEach sees the outcome', () => {
  afterEach((t) => events.push(`${t.fullName} ${t.passed} ${t.error?.failureType}`));
  it('passes');
  it('fails', fail('failed'));
  it.skip('skipped');
});
test('failing hooks', async (t) => {
  t.beforeEach(fail('beforeEach failed'));
  await t.test('child');
});

process.on('exit', () => ['index.js.snapshot', 'expected.txt'].map((file) => rmSync(file)));
writeFileSync('index.js.snapshot', 'exports[`snapshots 1`] = `\n{\n  "a": "\\`"\n}\n`;\nexports[`snapshots 2`] = `\n<1>\n`;\n');
writeFileSync('expected.txt', '[1]');
test('snapshots', (t) => {
  t.assert.snapshot({ a: '`' });
  t.assert.snapshot(1, { serializers: [String, (text) => `<${text}>`] });
  snapshot.setDefaultSnapshotSerializers([JSON.stringify]);
  t.assert.fileSnapshot([1], 'expected.txt');
  for (const wrong of [() => t.assert.snapshot(3), () => t.assert.fileSnapshot(2, 'expected.txt'), () => t.assert.fileSnapshot(2, 'no')]) {
    try {
      wrong();
    } catch (error) {
      events.push(`${error.code} ${error.message.replace(process.cwd(), '')}`);
    }
  }
});
