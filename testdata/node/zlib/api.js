const zlib = require('node:zlib');
const util = require('node:util');
const { Readable } = require('node:stream');
const { buffer, text } = require('node:stream/consumers');
const { constants } = zlib;
const sample = Buffer.from(Array.from({ length: 4000 }, (_, i) => `row ${(i * i) % 977},`).join(''));
const pairs = [['gzip', 'gunzip'], ['deflate', 'inflate'], ['deflateRaw', 'inflateRaw'], ['gzip', 'unzip'], ['deflate', 'unzip'], ['brotliCompress', 'brotliDecompress'], ['zstdCompress', 'zstdDecompress']];
const create = (verb, options) => zlib[`create${verb[0].toUpperCase()}${verb.slice(1)}`](options);
const pieces = (data, size) => Readable.from(Array.from({ length: Math.ceil(data.length / size) }, (_, i) => data.subarray(i * size, (i + 1) * size)));
const hex = (digits) => Buffer.from(digits, 'hex');
const gzipped = hex('1f8b08000000000000034b4c4a0600c241243503000000');
const changed = (at) => gzipped.map((byte, i) => (i === at ? ~byte : byte));

const cases = {
  exports: () => [Object.keys(zlib).sort().join(), JSON.stringify(constants), zlib.codes[-3], zlib.Z_FINISH],
  async roundTrips() {
    const same = [];
    for (const [pack, unpack] of pairs) {
      const packed = zlib[`${pack}Sync`](sample);
      const streamed = await buffer(pieces(sample, 5000).pipe(create(pack)));
      same.push(packed.length < sample.length / 3, zlib[`${unpack}Sync`](streamed).equals(sample));
      same.push(sample.equals(await util.promisify(zlib[unpack])(packed)));
      same.push(sample.equals(await buffer(pieces(packed, 97).pipe(create(unpack, { chunkSize: 1000 })))));
      same.push(zlib[`${unpack}Sync`](zlib[`${pack}Sync`]('')).length === 0);
    }
    return same.join();
  },
  options: () => [{ level: 0 }, { level: 1 }, { level: 9 }, { windowBits: 9 }, { strategy: 2 }, { dictionary: sample.subarray(0, 99) }].map((options) => {
    const packed = zlib.deflateSync(sample, options);
    return [packed.toString('hex', 0, 2), zlib.gzipSync('', options).toString('hex', 0, 10), zlib.inflateSync(packed, options).equals(sample)].join();
  }),
  shortInput: () => ['', 'a', 'hello', 'Hello, World!'].map((input) => zlib.gzipSync(input).toString('base64')),
  shortRepeats: () => [1, 6, 9].map((level) => zlib.deflateSync('ab'.repeat(40), { level }).length < 30),
  members: () => [zlib.gunzipSync(Buffer.concat([gzipped, gzipped, Buffer.alloc(5)])), zlib.inflateSync(Buffer.concat([zlib.deflateSync('a'), gzipped]))],
  namedMember: () => zlib.gunzipSync(hex('1f8b080c000000000003020041426100' + '4b4c4a0600c241243503000000')),
  junkAfter: () => zlib.gunzipSync(Buffer.concat([gzipped, Buffer.from('junk')])),
  ...Object.fromEntries([0, 2, 3, 15, 19].map((at) => [`changed${at}`, () => zlib.gunzipSync(changed(at))])),
  ...Object.fromEntries([0, 1, 5, 12, 17, 22].map((at) => [`cut${at}`, () => zlib.gunzipSync(gzipped.subarray(0, at))])),
  ...Object.fromEntries(pairs.map(([, unpack]) => [`${unpack}OfText`, () => zlib[`${unpack}Sync`]('not compressed at all')])),
  cutLenient: () => zlib.gunzipSync(gzipped.subarray(0, 17), { finishFlush: constants.Z_SYNC_FLUSH }),
  cutBrotli: () => zlib.brotliDecompressSync(zlib.brotliCompressSync(sample).subarray(0, 50)),
  cutStream: () => buffer(pieces(gzipped.subarray(0, 17), 4).pipe(zlib.createGunzip())),
  badCallback: () => util.promisify(zlib.inflate)(gzipped),
  noDictionary: () => zlib.inflateSync(zlib.deflateSync('a', { dictionary: sample })),
  badDictionary: () => zlib.inflateSync(zlib.deflateSync('a', { dictionary: sample }), { dictionary: gzipped }),
  tooLarge: () => zlib.gunzipSync(gzipped, { maxOutputLength: 2 }),
  tooLargeLater: () => util.promisify(zlib.gunzip)(gzipped, { maxOutputLength: 2 }),
  badLevel: () => zlib.gzipSync('', { level: 10 }),
  badInput: () => zlib.gzipSync({}),
  badParam: () => zlib.brotliCompressSync('', { params: { 99: 1 } }),
  info: () => zlib.gunzipSync(gzipped, { info: true }).engine.bytesWritten,
  crc32: () => [zlib.crc32('hello'), zlib.crc32(Buffer.from('lo'), zlib.crc32('hel'))],
  async flushes() {
    const got = [];
    for (const [pack, unpack] of [pairs[0], pairs[2], pairs[5], pairs[6]]) {
      const [packer, unpacker] = [create(pack), create(unpack)];
      packer.pipe(unpacker);
      for (const message of ['one', 'two']) {
        packer.write(message);
        packer.flush();
        got.push(String(await new Promise((resolve) => unpacker.once('data', resolve))));
      }
      packer.close();
    }
    return got.join();
  },
  async params() {
    const packer = zlib.createDeflate();
    packer.write('before ');
    await new Promise((resolve) => packer.params(0, 0, resolve));
    return zlib.inflateSync(await buffer(packer.end('after'))).toString();
  },
  async events() {
    const seen = [];
    const unpacker = zlib.createGunzip();
    for (const event of ['data', 'finish', 'end', 'close']) unpacker.on(event, (data) => seen.push(data?.length ?? event));
    await new Promise((resolve) => unpacker.end(zlib.gzipSync(sample)).on('close', resolve));
    return seen.join();
  },
  subclass() {
    function Mine() { zlib.Inflate.call(this, { chunkSize: 64 }); }
    util.inherits(Mine, zlib.Inflate);
    const [mine, packed] = [new Mine(), zlib.deflateSync('abc')];
    mine._handle.writeSync(mine._finishFlushFlag, packed, 0, packed.length, mine._outBuffer, 0, 64);
    return [mine._writeState, mine._outBuffer.toString('utf8', 0, 3), new zlib.Inflate()._processChunk(packed, constants.Z_FINISH)];
  },
  web: () => Promise.all(['gzip', 'deflate', 'deflate-raw', 'brotli'].map((format) => text(new Blob(['web ', format]).stream().pipeThrough(new CompressionStream(format)).pipeThrough(new DecompressionStream(format))))),
  webJunk: () => text(new Blob(['junkjunk']).stream().pipeThrough(new DecompressionStream('gzip'))),
  webFormat: () => new CompressionStream('lzma'),
};

(async () => {
  for (const [name, run] of Object.entries(cases)) {
    try { console.log(name, await run()); } catch (e) { console.log(name, 'threw', e.name, e.code, e.errno, e.message); }
  }
})();
