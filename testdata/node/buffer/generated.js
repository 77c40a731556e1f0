const { StringDecoder } = require('string_decoder');
let seed = 20240229;
const random = () => (seed = (Math.imul(seed, 1664525) + 1013904223) >>> 0) / 2 ** 32;
const below = (n) => Math.floor(random() * n);
const pick = (list) => list[below(list.length)];
const times = (n, make) => Array.from({ length: n }, make);
function attempt(fn) {
  try {
    console.log(fn());
  } catch (error) {
    console.log(error.name, error.code, JSON.stringify(error.message));
  }
}
const encodings = ['utf8', 'utf16le', 'latin1', 'ascii', 'base64', 'base64url', 'hex'];
const text = () => times(below(9), () => pick(['a', 'Q', '0f', '=', '-', ' ', 'é', '€', '😀', '\ud800'])).join('');
const bytes = () => Buffer.from(times(below(10), () => pick([0, 0x41, 0x80, 0xa9, 0xc3, 0xd8, 0xdc, 0xe2, 0xed, 0xf0, 0x9f, 0xff])));
const offset = () => below(14) - 2;
const types = ['UInt8', 'Int8', 'Int16LE', 'UInt16BE', 'Int32BE', 'UInt32LE', 'FloatLE', 'DoubleBE', 'IntLE', 'UIntBE'];
const changed = (change, buffer = bytes()) => [change(buffer), buffer];
const operations = {
  from: () => Buffer.from(text(), pick(encodings)),
  byteLength: () => Buffer.byteLength(text(), pick(encodings)),
  toString: () => [bytes().toString(pick(encodings), offset(), offset())],
  write: () => changed((b) => b.write(text(), below(3), pick(encodings))),
  fill: () => bytes().fill(pick([text(), 300, bytes()]), below(3)),
  copy: () => changed((b) => bytes().copy(b, offset(), below(3), offset())),
  search: () => bytes()[pick(['indexOf', 'lastIndexOf'])](pick([0x41, 'A', '', bytes().subarray(0, 1)]), offset()),
  compare: () => bytes().compare(bytes(), below(3)),
  concat: () => Buffer.concat([bytes(), bytes()], below(20)).slice(offset()),
  read: () => bytes()['read' + pick(types)](below(4), 1 + below(6)),
  store: () => changed((b) => b['write' + pick(types)](pick([1.5, -3, 200, 70000, -(2 ** 35)]), below(3), 1 + below(6))),
  pieces: (decoder = new StringDecoder(pick(encodings))) => [decoder.write(bytes()) + decoder.write(bytes()) + decoder.end()],
  stream: (decoder = new TextDecoder(pick(['utf-8', 'utf-16be', 'latin1', 'koi8-r']))) => [decoder.decode(bytes(), { stream: true }) + decoder.decode(bytes())],
  base64: () => [atob(btoa(text()))],
};
for (const [name, operation] of Object.entries(operations)) for (let i = 0; i < 40; i++) attempt(() => [name, operation()]);
for (const [label, hex] of [['sjis', '93fa967b'], ['gbk', 'd6d0cec4'], ['euc-kr', 'c7d1b1db'], ['iso-2022-jp', '1b2442467c4b5c1b2842']]) {
  const decoder = new TextDecoder(label, { fatal: true });
  console.log(decoder.encoding, [...Buffer.from(hex, 'hex')].map((byte) => decoder.decode(Uint8Array.of(byte), { stream: true })).join(''));
}
attempt(() => new TextDecoder('utf-8', { fatal: true }).decode(Uint8Array.of(0xff)));
