// Seeded sequences of shifts and characters, decoded whole and in two parts.
const parts = ['\x1b(B', '\x1b(J', '\x1b(I', '\x1b$B', '\x1b$@', 'F|', 'a!', '\\~'];
let seed = 1;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

for (let round = 0; round < 150; round++) {
  const bytes = Buffer.from(Array.from({ length: 1 + below(5) }, () => parts[below(parts.length)]).join(''), 'latin1');
  const [decoder, cut] = [new TextDecoder('iso-2022-jp'), below(bytes.length + 1)];
  const inParts = decoder.decode(bytes.subarray(0, cut), { stream: true }) + decoder.decode(bytes.subarray(cut));
  console.log(bytes.toString('hex'), cut, JSON.stringify([decoder.decode(bytes), inParts]));
}
