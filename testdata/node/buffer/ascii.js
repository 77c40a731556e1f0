// The engine handles ASCII by itself, and gives the host only a part of a long buffer. Both must agree at every edge.
let state = 7, digest = 0;
const random = (n) => (state = (state * 48271) % 2147483647) % n;
const pick = (list) => list[random(list.length)];
const text = (letters) => Array.from({ length: random(20) }, () => pick(letters)).join('');
const note = (value) => { for (const c of JSON.stringify(value)) digest = (Math.imul(digest, 31) + c.codePointAt(0)) | 0; };

for (const size of [0, 9, 40, 5000]) {
  const buffer = Buffer.alloc(size + 3, 'ab').subarray(3);
  for (let i = 0; i < 300; i++) {
    const written = text(pick([[...'ab\0\x7f'], [...'aaaaaaaaabé'], [...'aaaaaab€😀']]));
    const encoding = pick(['utf8', 'utf8', 'latin1', 'ascii', 'utf16le']), at = size - random(Math.min(size, 50) + 1);
    const end = at + random(30), part = buffer.subarray(at, end), needle = written.slice(0, 2).toWellFormed();
    note([buffer.write(written, at, Math.min(random(30), size), encoding), buffer.toString(encoding, at, end)]);
    note([part.byteOffset - buffer.byteOffset, part.toString('hex'), Buffer.byteLength(written)]);
    note([Buffer.from(written, encoding), part.compare(Buffer.from(written)), part.equals(buffer.subarray(at, at + 2))]);
    note([buffer.indexOf(needle, at), buffer.includes(part, at), buffer.indexOf(98, -random(9))]);
  }
  console.log(size, digest);
}

const memory = new ArrayBuffer(8, { maxByteLength: 16 });
const fixed = Buffer.from(memory, 2, 4).fill('a'), view = fixed.subarray(1, 3);
console.log(view, view.buffer === memory, view instanceof Buffer);
memory.resize(3);
console.log(view.length, view.toString(), fixed.length);
memory.resize(16);
console.log(view, view.write('xyz'), fixed);
memory.transfer();
console.log(view.length, view.toString());
