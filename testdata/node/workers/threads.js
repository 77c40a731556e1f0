import { once } from 'node:events';
import fs from 'node:fs';
import { text } from 'node:stream/consumers';
import threads, { BroadcastChannel, MessageChannel, Worker, receiveMessageOnPort } from 'node:worker_threads';

const prelude = "const threads = require('node:worker_threads'); const { parentPort, workerData } = threads;";
const start = (code, options) => new Worker(prelude + code, { eval: true, ...options });
const reply = async (emitter) => (await once(emitter, 'message'))[0];

fs.writeFileSync(
  'about.mjs',
  `import { parentPort, threadId, isMainThread, workerData, getEnvironmentData } from 'node:worker_threads';
  const { argv, env, pid } = process;
  parentPort.postMessage([threadId, isMainThread, argv.slice(2), env.ONLY, pid === workerData, getEnvironmentData(1)]);`,
);
threads.setEnvironmentData(1, 'shared');
const about = new Worker('./about.mjs', { argv: [1], env: { ONLY: 'this' }, workerData: process.pid });
console.log(about.threadId, await once(about, 'online'), await reply(about), await once(about, 'exit'), about.threadId);

const echo = start("parentPort.on('message', (m) => (m === 'bye' ? parentPort.close() : parentPort.postMessage(m)))");
const cycle = { set: new Set([1n, /x/g]), bytes: Buffer.from('hi'), error: new RangeError('far', { cause: 1 }) };
cycle.self = cycle;
echo.postMessage(cycle);
const { error, ...rest } = await reply(echo);
console.log(rest.self.self === rest.self, rest.set, rest.bytes, error instanceof RangeError, error.cause);
echo.postMessage([new Blob(['a blob']), new ArrayBuffer(2)]);
console.log(await reply(echo).then(async ([blob, buffer]) => [await blob.text(), buffer]));
echo.postMessage('bye');
console.log(await once(echo, 'exit'));

// Both ends of a channel leave, one of them with a message waiting, and one of them twice.
const { port1, port2 } = new MessageChannel();
port1.postMessage('early');
const give = (code, port) => start(code, { workerData: port, transferList: [port] });
const relay = give('parentPort.postMessage(workerData, [workerData])', port2);
const returned = await reply(relay);
const reader = give("const seen = []; workerData.on('message', (m) => seen.push(m)).on('close', () => parentPort.postMessage(seen))", returned);
give("workerData.postMessage('late')", port1);
console.log(await reply(reader));

const polled = new MessageChannel();
await once(give('workerData.postMessage(5)', polled.port2), 'exit');
console.log(receiveMessageOnPort(polled.port1));

const piped = start("process.stdin.on('data', (d) => console.log(`got ${d}`))", { stdin: true, stdout: true });
piped.stdin.end('input');
console.log(await text(piped.stdout));
await once(start("console.log('printed by a worker')"), 'exit');

const nested = start("new threads.Worker(`require('worker_threads').parentPort.postMessage(2)`, { eval: true }).on('message', (n) => parentPort.postMessage(n + 1))");
console.log(await reply(nested));

const channel = new BroadcastChannel('news');
const listener = start("const c = new BroadcastChannel('news'); c.onmessage = (e) => { c.postMessage(e.data + 1); c.close(); }; parentPort.postMessage(0)");
await reply(listener);
channel.postMessage(1);
console.log((await once(channel, 'message'))[0].data);
channel.close();

const thrown = start("class Odd extends Error { name = 'Odd'; rows = [1] }; throw new Odd('odd')");
console.log(await once(thrown, 'error').then(([e]) => [e instanceof Error, e.name, e.message, e.rows]));
console.log(await once(start("throw 'text'"), 'error'));
console.log((await once(new Worker('./absent.js'), 'error'))[0].code);
const greedy = start('const kept = []; for (;;) kept.push(new Array(1e5).fill(0))', {
  resourceLimits: { maxOldGenerationSizeMb: 16, maxYoungGenerationSizeMb: 4 },
});
console.log((await once(greedy, 'error'))[0].code);
try {
  new Worker('bare.js');
} catch (e) {
  console.log(e.code);
}
console.log(await reply(new Worker(new URL("data:text/javascript,import t from 'node:worker_threads'; t.parentPort.postMessage(t.isMainThread)"))));

const idle = start('setInterval(() => {}, 1000)');
await once(idle, 'online');
console.log(await idle.terminate(), await idle.terminate());
start('setInterval(() => {}, 1000)').unref();
