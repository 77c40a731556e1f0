const crypto = require('node:crypto');

const bytes = (length, seed = 1) =>
  Buffer.from(Array.from({ length }, (_, i) => (i * 31 + seed * 17 + (i >> 8)) & 255));
const brief = (data) => `${data.length}:${crypto.hash('md5', data).slice(0, 12)}`;

for (const name of crypto.getHashes().filter((each) => !/sm3|md5-sha1/i.test(each))) {
  const hash = crypto.createHash(name, name.startsWith('shake') ? { outputLength: 41 } : undefined);
  hash
    .update('héllo \ud800')
    .update(bytes(700))
    .update('00ff', 'hex')
    .update(new DataView(bytes(9).buffer, 0, 0));
  const copy = hash.copy(name.startsWith('shake') ? { outputLength: 5 } : undefined).update('more');
  const mac = name.startsWith('shake') ? '' : brief(crypto.createHmac(name, bytes(200)).update('x').digest());
  console.log(name, hash.digest('base64url'), brief(copy.digest()), mac);
}
console.log(crypto.getCiphers().join(), crypto.getCurves().join(), Object.keys(crypto).sort().join(), crypto.constants);

const reused = bytes(8);
const pieces = crypto.createHash('SHA-256');
for (let i = 0; i < 40; i++) console.log(brief(pieces.update(reused.fill(i)).copy().digest()));
console.log(
  pieces.digest('latin1').length,
  crypto.hash('sha1', 'abc', 'buffer'),
  crypto.hash('md5', 'a', { outputEncoding: 'base64' }),
);
const mac = crypto.createHmac('sha256', crypto.createSecretKey('6b', 'hex'));
console.log(mac.digest('hex'), mac.digest('hex'), crypto.Hash('md5') instanceof require('node:stream').Transform);
console.log(brief(crypto.createHmac('sha1', '').digest()), brief(crypto.createHmac('sha1', bytes(70000)).digest()));

console.log(crypto.pbkdf2Sync('password', 'salt', 1500, 70, 'sha512').toString('hex'));
console.log(crypto.scryptSync('password', 'NaCl', 40, { N: 64, r: 3, p: 2 }).toString('hex'));
console.log(crypto.hkdfSync('sha256', 'key', '', 'info', 70));
console.log(
  /^[\da-f]{8}-[\da-f]{4}-4[\da-f]{3}-[89ab][\da-f]{3}-[\da-f]{12}$/.test(crypto.randomUUID()),
  crypto.randomUUIDv7()[14],
);
console.log([...new Set(Array.from({ length: 300 }, () => crypto.randomInt(-2, 3)))].sort());
console.log([...crypto.randomFillSync(new BigUint64Array(4), 1, 2)].map(Boolean));

(async () => {
  const { promisify } = require('node:util');
  const { Readable } = require('node:stream');
  const { pipeline } = require('node:stream/promises');
  const piped = crypto.createHash('sha256');
  await pipeline(Readable.from(['a', bytes(2000)]), piped);
  console.log(piped.digest('hex'));
  const read = crypto.createHmac('md5', 'key').setEncoding('hex');
  read.end('text');
  console.log(read.read());
  console.log(
    await promisify(crypto.scrypt)('a', 'b', 8, { cost: 16 }),
    await promisify(crypto.pbkdf2)('a', 'b', 2, 8, 'sha1'),
  );
  console.log((await promisify(crypto.randomBytes)(5)).length, await promisify(crypto.checkPrime)(2n ** 89n - 1n));
  const prime = await promisify(crypto.generatePrime)(70, { bigint: true });
  console.log(
    prime.toString(2).length,
    crypto.checkPrimeSync(prime),
    crypto.checkPrimeSync(prime * 3n),
    crypto.checkPrimeSync(561n),
  );
})();
