const fs = require('node:fs');
const { once } = require('node:events');
const { Readable } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const { promisify } = require('node:util');

const fsp = fs.promises;
const local = (value) => JSON.stringify(value)?.replaceAll(process.cwd(), '$');

async function folders() {
  console.log(local([fs.mkdirSync('t/a/x', { recursive: true }), await fsp.mkdir('t/b/y', { recursive: true }), fs.mkdirSync('t', { recursive: true })]));
  for (const name of ['z.js', 'a/é.txt', 'a/x/1.js', 'b/y/2.js', 'b/.dot']) fs.writeFileSync(`t/${name}`, name);
  fs.symlinkSync('z.js', 't/link');
  console.log(fs.readdirSync('t', { recursive: true }), await fsp.readdir('./t/', { recursive: true }));
  console.log(fs.readdirSync('./t/a', { withFileTypes: true, recursive: true }));
  for (const pattern of ['**/*.js', '*', 'b/**', '*/', '{a,b}/*/?.js', 'nothing']) console.log(fs.globSync(pattern, { cwd: 't' }).sort());
  console.log((await Array.fromAsync(fsp.glob('t/**/*.js', { exclude: ['t/a/**'] }))).sort());
  await fsp.cp('t', 'u/v', { recursive: true, filter: async (from) => !from.endsWith('b') });
  console.log(local([fs.readdirSync('u', { recursive: true }), fs.readlinkSync('u/v/link'), fs.realpathSync('u/v/link')]));
  console.log((await Array.fromAsync(await fsp.opendir('t'), (entry) => `${entry.name} ${entry.isDirectory()}`)).sort());
  await fsp.rm('u', { recursive: true });
  fs.utimesSync('t/z.js', 1, new Date(1500));
  fs.chmodSync('t/z.js', '640');
  const stats = fs.statSync('t/link');
  console.log(Object.keys(stats), stats.mtime, stats.mode.toString(8), stats instanceof fs.Stats, fs.statSync('t/z.js', { bigint: true }).mtimeNs);
  console.log(fs.existsSync('u'), await promisify(fs.exists)('t'), fs.statSync('u', { throwIfNoEntry: false }), fs.lstatSync('t/link').size);
}

async function descriptors() {
  const handle = await fsp.open('h', 'w+');
  console.log(await handle.write('héllo'), await handle.write(Buffer.from('abcd'), 1, 2, 8), await handle.writev([Buffer.from('!')]));
  console.log(await handle.read(Buffer.alloc(4), { position: 1 }), await promisify(fs.read)(handle.fd, Buffer.alloc(2), 0, 2, 0));
  await handle.truncate(9);
  console.log(await handle.readFile(), fs.readFileSync('h', 'hex'), (await handle.stat()).size);
  await handle.close();
  await handle.stat().catch((error) => console.log(error.message, { ...error }, handle.fd));
  await fsp.writeFile('h', Readable.from(['a\r\n', Buffer.from('b\n')]));
  fs.appendFileSync('h', 'ff', 'hex');
  console.log(await Array.fromAsync((await fsp.open('h')).readLines()), fs.readFileSync('h', 'utf8'), await (await fs.openAsBlob('h')).text());
  await fsp.readFile('h', { signal: AbortSignal.abort() }).catch((error) => console.log(error.name, error.code));
  fs.writeFileSync('/dev/null', 'nothing');
  fs.writeSync(1, 'to fd 1\n');
}

async function streams() {
  const events = [];
  const watch = (stream) => {
    for (const name of ['open', 'ready', 'finish', 'end', 'error', 'close']) stream.on(name, () => events.push(name));
    return stream;
  };
  const out = watch(fs.createWriteStream('s'));
  console.log(out.pending, out.write('0123'), out.writableHighWaterMark, out.path);
  await once(out.end('456789'), 'close');
  const part = watch(fs.createReadStream('s', { start: 2, end: 7, highWaterMark: 4, encoding: 'utf8' }));
  console.log(await part.toArray(), part.bytesRead, out.bytesWritten);
  await pipeline(fs.createReadStream('h'), fs.createWriteStream('s', { flags: 'a' }));
  await pipeline(watch(fs.createReadStream('no')), fs.createWriteStream('o')).catch((error) => console.log(error.message));
  console.log(events.join(' '), fs.readFileSync('s'));

  // The way that graceful-fs derives its streams.
  function Patched(...args) {
    fs.ReadStream.apply(this, args);
  }
  Patched.prototype = Object.create(fs.ReadStream.prototype);
  Patched.prototype.open = function () {
    fs.open(this.path, this.flags, this.mode, (error, fd) => {
      this.fd = fd;
      this.emit('open', fd);
      this.read();
    });
  };
  console.log(await new Patched('s').toArray());
}

function order() {
  fs.readFile('s', () => {
    console.log('readFile');
    setTimeout(() => console.log('timeout'), 5);
    setImmediate(() => console.log('immediate'));
  });
  fs.stat('s', () => console.log('stat'));
  Promise.resolve().then(() => console.log('promise'));
}

folders().then(descriptors).then(streams).then(order);
