// What packages do with Node's modules as they load.
import fs from 'node:fs';
import stream from 'node:stream';
import zlib from 'node:zlib';
import { createRequire } from 'node:module';
const require = createRequire(import.meta.url);

{
  console.log(
    new Buffer.from('a'),
    new Buffer.alloc(2),
    new Buffer.allocUnsafeSlow(1).length,
    new zlib.createGzip().constructor.name,
    new fs.createWriteStream('n.txt').end().path,
    new (require('crypto').createHash)('md5').digest('hex'),
  );
}
{
  console.log(require('_stream_readable') === stream.Readable, require('module').builtinModules.join(' '));
}
{
  console.log(
    process.binding('buffer').kStringMaxLength > 0,
    process.binding('constants').fs.O_RDWR,
    process.binding('util').isDate(new Date()),
    typeof process.versions.openssl,
    typeof process.versions.icu,
  );
}
{
  const cluster = require('cluster');
  cluster.on('message', (text) => console.log(text, cluster.isPrimary)).emit('message', 'heard');
}
{
  const w = require('worker_threads'),
    o = {},
    b = new ArrayBuffer(1);
  w.markAsUncloneable(o);
  w.markAsUntransferable(b);
  for (const f of [() => structuredClone(o), () => structuredClone(b, { transfer: [b] })])
    try {
      f();
    } catch (e) {
      console.log(e.name, e.message);
    }
}
{
  const w = require('worker_threads');
  w.setEnvironmentData('a', 1);
  console.log(w.getEnvironmentData('a'), w.isMarkedAsUntransferable({}));
}
{
  const count = (name) => process.getActiveResourcesInfo().filter((kind) => kind === name).length;
  const timer = setTimeout(() => {}, 1000);
  setImmediate(() => {});
  console.log(count('Timeout'), count('Immediate'));
  timer.unref();
  console.log(count('Timeout'));
}
{
  console.log(
    Object.keys(process.resourceUsage()),
    Object.keys(require('v8').getHeapStatistics()),
    process.availableMemory() > 0,
    require('v8').startupSnapshot.isBuildingSnapshot(),
    require('dns').NOTFOUND,
  );
}
