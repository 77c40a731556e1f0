import { exec, execFile, execFileSync, fork, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';

const node = (code, options) => spawn(process.execPath, ['-e', code], options);
const forever = 'setInterval(() => {}, 1000)';

function events(child) {
  const seen = [];
  for (const name of ['spawn', 'error', 'disconnect', 'exit', 'close']) {
    child.on(name, (...args) => seen.push([name, ...args.map((arg) => arg?.code ?? arg)].join()));
  }
  return new Promise((resolve) => child.on('close', () => resolve(seen)));
}

console.log(await events(node('console.log(1); process.exit(4)')));
console.log(await events(spawn('./absent')));
console.log(await events(node('', { cwd: 'absent' })));
console.log(await events(node(forever, { timeout: 10, killSignal: 'SIGINT' })));
console.log(await events(node(forever, { signal: AbortSignal.abort() })));
console.log(await events(node("process.kill(process.pid, 'SIGHUP'); console.log('never')", { stdio: 'inherit' })));
fs.writeFileSync('plain.txt', '');
console.log(spawnSync('./plain.txt').error.code);

// A busy child can be killed, and knows its own number and its parent's.
const busy = node('require("fs").writeSync(1, `${process.pid} ${process.ppid}`); for (;;);');
console.log(`${(await once(busy.stdout, 'data'))[0]}` === `${busy.pid} ${process.pid}`, process.kill(busy.pid, 0));
busy.kill('SIGKILL');
console.log(await once(busy, 'exit'), busy.kill());
try {
  process.kill(busy.pid);
} catch ({ code, message }) {
  console.log(code, message);
}

// More than a pipe holds, through two children.
const upper = node("process.stdin.on('data', (d) => process.stdout.write(d.toString().toUpperCase()))");
const copy = node('process.stdin.pipe(process.stdout)', { stdio: [upper.stdout, 'pipe', 'inherit'] });
upper.stdin.end('abc'.repeat(200_000));
console.log((await text(copy.stdout)) === 'ABC'.repeat(200_000));

const log = fs.openSync('child.log', 'a');
const logger = node("console.log('out'); console.error('err')", { stdio: ['ignore', log, log] });
fs.closeSync(log);
await once(logger, 'exit');
console.log(fs.readFileSync('child.log', 'utf8'), logger.stdout);

const run = promisify(execFile);
const flood = ['-e', "process.stdout.write('x'.repeat(300000))"];
await run(process.execPath, flood, { maxBuffer: 10 }).catch((e) => console.log(e.code, e.stdout));
await run(process.execPath, ['-e', forever], { timeout: 10 }).catch((e) => console.log(e.killed, e.signal, e.code));
console.log(await run(process.execPath, ['-p', '1'], { encoding: 'buffer' }));
console.log(spawnSync(process.execPath, flood, { maxBuffer: 10 }).error.code);
const { error, signal, status } = spawnSync(process.execPath, ['-e', forever], { timeout: 10 });
console.log(error.code, error.errno, signal, status);
try {
  execFileSync(process.execPath, ['-e', "console.log('so far'); process.exit(2)"]);
} catch (e) {
  console.log(e.status, `${e.stdout}`, Object.keys(e));
}
for (const misuse of [() => spawn(1), () => spawn(''), () => exec('a\0'), () => node('', { stdio: 'x' })]) {
  try {
    misuse();
  } catch (e) {
    console.log(e.code);
  }
}

fs.writeFileSync('echo.cjs', "process.once('message', (m) => process.send({ m, connected: process.connected }))");
for (const serialization of ['json', 'advanced']) {
  const child = fork('echo.cjs', { serialization });
  const ended = events(child);
  child.send(new Map([[1, new Date(0)]]));
  console.log((await once(child, 'message'))[0], await ended);
  console.log(child.send('late', (e) => console.log(e.code)));
}

// Standard input keeps a child alive only while it is wanted.
for (const code of ["process.stdin.on('data', () => {}).unref()", 'for await (const _ of process.stdin) break']) {
  const child = node(code);
  child.stdin.write('x');
  console.log(await events(child));
}

// A child may end while its parent is still in the turn that started it. Only exec looks at maxBuffer.
const quick = spawn('true', { maxBuffer: [] });
Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100);
console.log(await events(quick));

const piped = node("process.on('SIGTERM', () => process.exit(5)); console.log(1); " + forever);
await once(piped.stdout, 'data');
piped.kill('SIGPIPE');
piped.kill();
console.log(await once(piped, 'exit'));

const counted = 'process.channel.refCounted(); process.channel.refCounted(); process.channel.unrefCounted();';
const later = "setTimeout(() => process.send('alive', () => process.channel.unrefCounted()), 20).unref()";
console.log((await once(node(counted + later, { stdio: [0, 1, 2, 'ipc'] }), 'message'))[0]);

// A child that is not referenced does not keep its parent alive.
node('setTimeout(() => {}, 2000)', { stdio: 'ignore', detached: true }).unref();
node("console.log('from the child')", { stdio: 'inherit' });
console.log('from the parent');
