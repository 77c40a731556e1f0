const crypto = require('node:crypto');

const bytes = (length, seed = 1) =>
  Buffer.from(Array.from({ length }, (_, i) => (i * 31 + seed * 17 + (i >> 8)) & 255));
const brief = (data) => `${data.length}:${crypto.hash('md5', data).slice(0, 12)}`;

let seed = 7;
const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;

function inPieces(cipher, data) {
  const output = [];
  for (let at = 0, size; at < data.length; at += size) {
    size = below(70);
    output.push(cipher.update(data.subarray(at, at + size)));
  }
  return [...output, cipher.final()];
}

const built = /^(aes-\d+-(cbc|ctr|gcm|ecb|cfb|ofb)|aes\d+|des-ede3?(-(cbc|ecb|cfb|ofb))?|des3|chacha20.*)$/;
for (const name of crypto.getCiphers().filter((each) => built.test(each))) {
  const info = crypto.getCipherInfo(name);
  console.log(JSON.stringify(info));
  const authenticated = /gcm|poly/.test(name);
  for (let round = 0; round < (authenticated ? 8 : 2); round++) {
    const ivLength = info.mode === 'gcm' && round % 2 ? 1 + below(40) : info.ivLength;
    const settings = [name, bytes(info.keyLength, round), ivLength ? bytes(ivLength, 3) : null];
    const [cipher, decipher] = [crypto.createCipheriv(...settings), crypto.createDecipheriv(...settings)];
    const [plain, data] = [bytes(round === 4 ? 0 : below(200)), bytes(below(40))];
    if (authenticated) for (const each of [cipher, decipher]) each.setAAD(data).setAAD(data);
    const sealed = inPieces(cipher, plain);
    if (authenticated) decipher.setAuthTag(cipher.getAuthTag());
    const opened = inPieces(decipher, Buffer.concat(sealed));
    const sizes = [sealed, opened].map((pieces) => pieces.map((piece) => piece.length).join());
    console.log(
      ...sizes,
      brief(Buffer.concat(sealed)),
      Buffer.concat(opened).equals(plain),
      authenticated && cipher.getAuthTag().toString('hex'),
    );
  }
}

for (const name of ['aes-256-gcm', 'aes-256-cbc']) {
  const cipher = crypto.createCipheriv(name, bytes(32), bytes(16), { authTagLength: 12 });
  console.log(
    cipher.update('é', 'utf8'),
    brief(cipher.update(Buffer.alloc(200_003, 'abc'))),
    cipher.final(),
    name.endsWith('gcm') && cipher.getAuthTag(),
  );
}

const text = crypto.createCipheriv('aes-128-ctr', bytes(16), bytes(16));
const parts = [text.update('😀é', 'utf8', 'base64'), text.update('!!', 'utf8', 'base64'), text.final('base64')];
const back = crypto.createDecipheriv('aes-128-ctr', bytes(16), bytes(16));
console.log(
  parts,
  [...Buffer.from(parts.join(''), 'base64')].map((byte) => back.update(Buffer.of(byte), null, 'utf8')),
);

const iv = Buffer.alloc(8, 0xa6);
const wrapped = crypto.createCipheriv('id-aes128-wrap', bytes(16), iv).update(bytes(24));
console.log(
  wrapped,
  crypto.createDecipheriv('aes128-wrap', bytes(16), iv).update(wrapped),
  crypto.getCipherInfo('aes256-wrap'),
);

const { Readable, pipeline } = require('node:stream');
pipeline(
  Readable.from(['some ', 'text']),
  crypto.createCipheriv('aes192', bytes(24), bytes(16)),
  crypto.createDecipheriv('aes192', bytes(24, 2), bytes(16)).resume(),
  (error) => console.log(error.code),
);
