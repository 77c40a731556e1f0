const util = require('util');
const punycode = require('punycode');
function attempt(fn) {
  try {
    console.log(fn());
  } catch (error) {
    console.log(error.name, error.code, JSON.stringify(error.message));
  }
}
const options = { force: { type: 'boolean', short: 'f' }, tag: { type: 'string', short: 't', multiple: true, default: [] } };
for (const args of [['-ftx', '--tag=y'], ['--no-force'], ['--x'], ['p'], ['--tag'], ['-t', '-f']]) {
  attempt(() => util.parseArgs({ args, options, allowNegative: true, tokens: true }));
}
console.log(util.parseEnv('B=1\n# note\nexport A = "x\\ny" # c\nC=a#b\nD=\'m\nn\'\nE='));
console.log([util.styleText(['red', 'bold'], 'a', { validateStream: false }), util.stripVTControlCharacters('\x1b[1mb\x1b[0m')]);
console.log(String(new util.MIMEType('Text/HTML; Charset="utf 8"; a=1')), util.diff('abc', 'axc'), util.getSystemErrorName(-2));
console.log(punycode.toASCII('bücher.例え'), punycode.toUnicode('xn--maana-pta.com'));
const original = { list: [1, , new Date(0)], map: new Map([[1, new Set([/a/g])]]), bytes: Buffer.from('a').length, view: new Int8Array(2) };
original.self = original;
console.log(structuredClone(original), util.isDeepStrictEqual(structuredClone(original), original));
for (const value of [Symbol('a'), new WeakMap()]) attempt(() => structuredClone(value));
const wrapped = new DOMException('m', { name: 'AbortError', cause: 1 });
console.log(String(wrapped), wrapped.code, wrapped.cause, wrapped instanceof Error, DOMException.ABORT_ERR);
performance.mark('a', { startTime: 1 });
console.log(performance.measure('span', { start: 'a', duration: 2 }), navigator.userAgent);
const histogram = require('perf_hooks').createHistogram();
for (const sample of [1, 5, 5, 100000]) histogram.record(sample);
console.log(histogram, histogram.percentile(50));
const tracing = require('diagnostics_channel').tracingChannel('work');
tracing.subscribe({ end: (context) => console.log(context) });
tracing.traceSync(() => 3);
util.promisify((n, done) => done(null, n))(4).then(console.log);
const { port1, port2 } = new MessageChannel();
port2.on('message', (message) => (console.log(message), port2.close()));
port1.postMessage({ sent: true });
