import net from 'node:net';
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { Worker } from 'node:worker_threads';

const serve = (announce) => `const s = require('http').createServer((q, r) => r.end(q.url)).listen(0, '127.0.0.1', () => ${announce}(s.address().port))`;

const child = spawn(process.execPath, ['-e', serve('console.log')]);
const port = Number(`${await once(child.stdout, 'data')}`);
console.log(await (await fetch(`http://127.0.0.1:${port}/child`)).text());
console.log(`${execFileSync(process.execPath, ['-e', `fetch('http://localhost:${port}/sibling').then((r) => r.text()).then(console.log)`])}`);

// The end of a process closes its sockets and frees its port.
const held = net.connect(port, '127.0.0.1');
held.write('GET /held HTTP/1.1\r\nHost: a\r\n\r\n');
await once(held, 'readable');
child.kill('SIGKILL');
const [answer] = await Promise.all([text(held), once(child, 'close')]);
console.log(answer.slice(-5), (await once(net.connect(port, '127.0.0.1'), 'error'))[0].code);

const worker = new Worker(serve("require('worker_threads').parentPort.postMessage"), { eval: true });
console.log(await (await fetch(`http://127.0.0.1:${await once(worker, 'message')}/worker`)).text());
await worker.terminate();
