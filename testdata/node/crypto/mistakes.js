const nodeCrypto = require('node:crypto');
const { inspect } = require('node:util');

const zeros = Buffer.alloc;
const cipher = (name, key, iv, options) =>
  nodeCrypto.createCipheriv(name, zeros(key), iv === null ? null : zeros(iv), options);
const decipher = (name, key, iv) => nodeCrypto.createDecipheriv(name, zeros(key), zeros(iv));
const rsa = nodeCrypto.generateKeyPairSync('rsa', { modulusLength: 1024 }),
  ec = nodeCrypto.generateKeyPairSync('ec', { namedCurve: 'P-256' }),
  ed = nodeCrypto.generateKeyPairSync('ed25519'),
  x25519 = nodeCrypto.generateKeyPairSync('x25519');

async function report(calls) {
  for (const [i, call] of calls.entries()) {
    try {
      console.log(i, inspect(await call(), { breakLength: Infinity }));
    } catch (error) {
      console.log(i, error.name, error.code, error.message);
    }
  }
}

(async () => {
  await report([
    () => nodeCrypto.createHash('x'),
    () => nodeCrypto.createHmac('x', 'k'),
    () => nodeCrypto.createHmac('sha256'),
    () => nodeCrypto.createHash('md5').update(1),
    () => nodeCrypto.hash('x', 'a'),
    () => nodeCrypto.hash('md5', 1),
    () => nodeCrypto.hash('md5', 'a', 'zz'),
    () => nodeCrypto.createHash('md5', { outputLength: 3 }),
    () => nodeCrypto.createHash('md5').update('abc', 'hex'),
    () => nodeCrypto.randomBytes(-1),
    () => nodeCrypto.randomInt(5, 5),
    () => nodeCrypto.randomInt(1.5),
    () => nodeCrypto.randomInt(0, 2 ** 49),
    () => nodeCrypto.randomFillSync(zeros(4), 5),
    () => nodeCrypto.randomFillSync(zeros(4), 2, 3),
    () => nodeCrypto.randomFillSync(1),
    () => crypto.getRandomValues(new Float32Array(1)),
    () => crypto.getRandomValues(zeros(65537)),
    () => nodeCrypto.timingSafeEqual('a', 'a'),
    () => nodeCrypto.timingSafeEqual(zeros(1), zeros(2)),
    () => nodeCrypto.pbkdf2Sync('a', 'b', 0, 1, 'sha1'),
    () => nodeCrypto.pbkdf2Sync('a', 'b', 1, 1, 'x'),
    () => nodeCrypto.pbkdf2Sync(1, 'b', 1, 1, 'sha1'),
    () => nodeCrypto.pbkdf2Sync('a', 'b', 1, 0, 'sha1'),
    () => nodeCrypto.scryptSync('a', 'b', 1, { N: 3 }),
    () => nodeCrypto.scryptSync('a', 'b', 1, { N: 2 ** 20 }),
    () => nodeCrypto.scryptSync('a', 'b', 1, { N: 4, cost: 4 }),
    () => nodeCrypto.hkdfSync('sha1', 'a', 'b', 'c', 9999),
    () => nodeCrypto.hkdfSync('sha1', 1, 'b', 'c', 9),
    () => nodeCrypto.hkdfSync('sha1', 'a', 'b', zeros(1025), 9),
    () => nodeCrypto.hkdfSync('sha1', 'a', 'b', 'c', 0),
    () => cipher('x', 1, 1),
    () => cipher('aes128', 1, 16),
    () => cipher('aes128', 16, 1),
    () => cipher('aes128', 1, 1),
    () => nodeCrypto.createCipheriv('aes128', zeros(16)),
    () => decipher('aes128', 16, 16).final(),
    () => {
      const state = decipher('aes128', 16, 16);
      state.update(zeros(16));
      state.final();
    },
    () => {
      const state = cipher('aes128', 16, 16).setAutoPadding(false);
      state.update(zeros(1));
      state.final();
    },
    () => {
      const state = cipher('aes128', 16, 16);
      state.final();
      state.final();
    },
    () => {
      const state = cipher('aes128', 16, 16);
      state.final();
      state.update('a');
    },
    () => decipher('aes-128-gcm', 16, 12).final(),
    () => cipher('aes-128-gcm', 16, 12).getAuthTag(),
    () => decipher('aes-128-gcm', 16, 12).setAuthTag(zeros(3)),
    () => decipher('aes-128-gcm', 16, 12).setAuthTag(zeros(16)).setAuthTag(zeros(16)),
    () => cipher('aes128', 16, 16).setAAD(zeros(1)),
    () => {
      const state = cipher('aes-128-gcm', 16, 12);
      state.update('a');
      state.setAAD(zeros(1));
    },
    () => {
      const state = cipher('aes128', 16, 16);
      state.update('a', 'utf8', 'hex');
      state.final('base64');
    },
    () => cipher('aes128', 16, 16).update('a', 'utf8', 'zz'),
    () => cipher('chacha20-poly1305', 32, 13),
    () => {
      const state = decipher('chacha20-poly1305', 32, 12);
      state.final();
    },
    () => cipher('aes-128-gcm', 16, 12, { authTagLength: 5 }),
    () => cipher('aes-128-gcm', 16, 129),
    () => cipher('aes128-wrap', 16, 8).update(zeros(9)),
    () => decipher('aes128-wrap', 16, 8).update(zeros(24)),
    () =>
      ['aes-128-gcm', 'aes128', 'des3', 'aes-256-ctr', 'aes-128-ecb', 'chacha20-poly1305'].map(
        (n) => Object.values(nodeCrypto.getCipherInfo(n)) + '',
      ),
    () => nodeCrypto.getCipherInfo('aes128'),
    () => rsa,
    () => nodeCrypto.createPrivateKey('x'),
    () => nodeCrypto.createPublicKey('x'),
    () => nodeCrypto.createPrivateKey(1),
    () => nodeCrypto.createPrivateKey(rsa.privateKey),
    () => nodeCrypto.createPublicKey(rsa.publicKey),
    () => nodeCrypto.createPrivateKey({ key: zeros(9), format: 'der', type: 'pkcs8' }),
    () => nodeCrypto.createPublicKey({ key: zeros(9), format: 'der', type: 'spki' }),
    () => nodeCrypto.createPublicKey({ key: zeros(9), format: 'der' }),
    () => nodeCrypto.createPublicKey({ key: { kty: 'x' }, format: 'jwk' }),
    () => nodeCrypto.createPublicKey({ key: { kty: 'EC', crv: 'P-256', x: 'a', y: 'b' }, format: 'jwk' }),
    () => nodeCrypto.createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x: 'a' }, format: 'jwk' }),
    () => rsa.publicKey.export(),
    () => rsa.publicKey.export({}),
    () => rsa.publicKey.export({ format: 'pem' }),
    () => ec.publicKey.export({ format: 'pem', type: 'pkcs1' }),
    () => rsa.privateKey.export({ format: 'pem', type: 'pkcs8', cipher: 'aes128' }),
    () => rsa.privateKey.export({ format: 'pem', type: 'pkcs8', passphrase: 'aes128' }),
    () =>
      nodeCrypto.createPrivateKey(
        ec.privateKey.export({ format: 'pem', type: 'pkcs8', cipher: 'aes128', passphrase: 'a' }),
      ),
    () =>
      nodeCrypto.createPrivateKey({
        passphrase: 'b',
        key: ec.privateKey.export({ format: 'pem', type: 'pkcs8', cipher: 'aes128', passphrase: 'a' }),
      }),
    () =>
      nodeCrypto.createPrivateKey({
        format: 'der',
        type: 'pkcs8',
        key: ec.privateKey.export({ format: 'der', type: 'pkcs8', cipher: 'aes128', passphrase: 'a' }),
      }),
    () => [rsa, ec, ed].map((gcmKey) => Object.keys(gcmKey.privateKey.export({ format: 'jwk' })) + ''),
    () => nodeCrypto.generateKeyPairSync('x'),
    () => nodeCrypto.generateKeyPairSync('rsa'),
    () => nodeCrypto.generateKeyPairSync('rsa', { modulusLength: 100 }),
    () => nodeCrypto.generateKeyPairSync('ec', { namedCurve: 'x' }),
    () => nodeCrypto.generateKeySync('aes', { length: 1 }),
    () => nodeCrypto.generateKeySync('x', { length: 1 }),
    () => nodeCrypto.generateKeySync('hmac', { length: 1 }),
    () => nodeCrypto.createSign('x'),
    () => nodeCrypto.sign('x', zeros(1), rsa.privateKey),
    () => nodeCrypto.sign('sha256', zeros(1), ed.privateKey),
    () => nodeCrypto.sign(null, zeros(1), x25519.privateKey),
    () => nodeCrypto.sign(null, 'a', rsa.publicKey),
    () => nodeCrypto.sign(null, 1, rsa.privateKey),
    () => nodeCrypto.sign(null, zeros(1)),
    () => nodeCrypto.createSign('sha256').sign(ed.privateKey),
    () => nodeCrypto.createVerify('sha256').verify(ed.publicKey, zeros(64)),
    () => nodeCrypto.verify(null, zeros(1), rsa.publicKey, 'aa'),
    () => nodeCrypto.verify(null, zeros(1), { key: ec.publicKey, dsaEncoding: 'ieee-p1363' }, zeros(1)),
    () => nodeCrypto.createVerify('sha256').verify({ key: ec.publicKey, dsaEncoding: 'ieee-p1363' }, zeros(1)),
    () => {
      const subtle = nodeCrypto.createSign('sha1');
      subtle.sign(ec.privateKey);
      subtle.sign(ec.privateKey);
    },
    () => nodeCrypto.sign('sha512', zeros(1), { key: rsa.privateKey, padding: 6, saltLength: 100 }),
    () => nodeCrypto.publicEncrypt(rsa.publicKey, zeros(100)),
    () => nodeCrypto.publicEncrypt({ key: rsa.publicKey, padding: 1 }, zeros(120)),
    () => nodeCrypto.privateEncrypt(rsa.privateKey, zeros(120)),
    () => nodeCrypto.publicEncrypt({ key: rsa.publicKey, padding: 3 }, zeros(120)),
    () => nodeCrypto.privateDecrypt(rsa.privateKey, zeros(128, 1)),
    () => nodeCrypto.privateDecrypt(rsa.privateKey, zeros(128, 255)),
    () => nodeCrypto.privateDecrypt(rsa.privateKey, zeros(129, 1)),
    () => nodeCrypto.publicDecrypt(rsa.publicKey, zeros(128, 1)),
    () => nodeCrypto.publicEncrypt(ec.publicKey, zeros(1)),
    () => nodeCrypto.publicEncrypt({ key: rsa.publicKey, oaepHash: 'x' }, zeros(1)),
    () => nodeCrypto.createECDH('x'),
    () => nodeCrypto.createECDH('P-256'),
    () => nodeCrypto.createECDH('prime256v1').getPublicKey(),
    () => nodeCrypto.createECDH('prime256v1').getPrivateKey(),
    () => nodeCrypto.createECDH('prime256v1').setPrivateKey(zeros(32)),
    () => {
      const pair = nodeCrypto.createECDH('prime256v1');
      pair.generateKeys();
      pair.computeSecret(zeros(3));
    },
    () => nodeCrypto.createECDH('prime256v1').computeSecret(zeros(3)),
    () => nodeCrypto.diffieHellman({ privateKey: ec.privateKey, publicKey: x25519.publicKey }),
    () =>
      nodeCrypto.diffieHellman({
        privateKey: ec.privateKey,
        publicKey: nodeCrypto.generateKeyPairSync('ec', { namedCurve: 'P-384' }).publicKey,
      }),
    () => {
      const state = nodeCrypto.createHash('md5');
      state.digest();
      state.digest();
    },
    () => {
      const state = nodeCrypto.createHmac('md5', '');
      state.digest();
      state.update('');
    },
    () => nodeCrypto.createHash(),
    () => nodeCrypto.createHash('md5').digest('nonsense'),
    () => nodeCrypto.createHash('md5').update(new ArrayBuffer(1)),
    () => nodeCrypto.hash('md5', 'a', 1),
    () => nodeCrypto.randomBytes('1'),
    () => nodeCrypto.pbkdf2('a', 'b', 1, 1, 'sha1'),
    () => nodeCrypto.pbkdf2Sync('a', 'b', 1, 1),
    () => nodeCrypto.scryptSync('a', 'b', 0),
    () => nodeCrypto.scryptSync('a', undefined, 1),
    () => nodeCrypto.createCipher,
    () => nodeCrypto.createCipheriv('aes128'),
    () => cipher('aes128', 16, null),
    () => cipher('aes-128-ecb', 16, 16),
    () => cipher('aes-128-gcm', 1, 12),
    () => cipher('chacha20-poly1305', 32, 8),
    () => cipher('chacha20', 32, 12),
    () => cipher('aes-128-gcm', 16, 12).setAAD(1),
    () => decipher('aes-128-gcm', 16, 12).setAuthTag(),
    () => {
      const state = cipher('aes-128-gcm', 16, 12);
      state.update('');
      state.setAAD(zeros(1));
      state.final();
      return state.getAuthTag();
    },
    () => nodeCrypto.getCipherInfo('x'),
    () => nodeCrypto.getCipherInfo(null),
    () => nodeCrypto.getCipherInfo(419).name,
    () => nodeCrypto.createSecretKey(1),
    () => nodeCrypto.createSecretKey('a').export({ format: 'pem' }),
    () => nodeCrypto.createPublicKey(),
    () => nodeCrypto.createPublicKey({}),
    () => nodeCrypto.createPrivateKey({}),
    () => nodeCrypto.createPrivateKey(rsa.publicKey.export({ type: 'spki', format: 'pem' })),
    () => nodeCrypto.createPublicKey(nodeCrypto.createSecretKey('a')),
    () => nodeCrypto.createHmac('md5', rsa.publicKey),
    () => nodeCrypto.verify(null, zeros(1), nodeCrypto.createSecretKey('a'), zeros(1)),
    () => nodeCrypto.sign(null, zeros(1), 'secret'),
    () => nodeCrypto.generateKeyPairSync('ed25519', { publicKeyEncoding: {} }),
    () => nodeCrypto.generateKeyPairSync('ec', {}),
    () => new nodeCrypto.KeyObject('secret'),
    () => nodeCrypto.KeyObject.from({}),
    () => nodeCrypto.diffieHellman({}),
    () => nodeCrypto.checkPrimeSync(7),
    () => nodeCrypto.ECDH.convertKey('02', 'secp256k1', 'hex'),
    () => new CryptoKey(),
    () => (0, crypto.randomUUID)(),
    () => crypto.getRandomValues(),
  ]);

  const subtle = crypto.subtle,
    gcm = { name: 'AES-GCM', length: 128 },
    gcmKey = await subtle.generateKey(gcm, false, ['encrypt', 'decrypt']),
    cbc = await subtle.importKey('raw', zeros(16), 'AES-CBC', true, ['encrypt', 'decrypt']),
    password = await subtle.importKey('raw', zeros(1), 'PBKDF2', false, ['deriveBits', 'deriveKey']),
    hmac = { name: 'HMAC', hash: 'SHA-256' },
    ecdsa = { name: 'ECDSA', namedCurve: 'P-256' },
    oaep = { name: 'RSA-OAEP', modulusLength: 1024, publicExponent: new Uint8Array([1, 0, 1]), hash: 'SHA-256' },
    pair = await subtle.generateKey(ecdsa, true, ['verify', 'sign']),
    oaepPair = await subtle.generateKey(oaep, true, ['decrypt', 'encrypt']),
    exchange = await subtle.generateKey('X25519', true, ['deriveBits']),
    macKey = await subtle.generateKey(hmac, true, ['verify', 'sign']);
  await report([
    () => [gcmKey, macKey],
    () => [pair.privateKey, Object.keys(pair), oaepPair.publicKey],
    () => subtle.digest('md5', zeros(1)),
    () => subtle.digest('SHA-1', 'a'),
    () => subtle.digest('SHA-1'),
    () => subtle.digest({}, zeros(1)),
    () => subtle.exportKey('raw', gcmKey),
    () => subtle.exportKey('x', gcmKey),
    () => subtle.exportKey('spki', cbc),
    () => subtle.exportKey('raw', pair.privateKey),
    () => subtle.exportKey('raw', {}),
    () => subtle.encrypt('AES-GCM', gcmKey, zeros(1)),
    () => subtle.encrypt({ name: 'AES-GCM', iv: 'a' }, gcmKey, zeros(1)),
    () => subtle.encrypt({ name: 'AES-GCM', iv: zeros(8) }, gcmKey, zeros(1)),
    () => subtle.encrypt({ name: 'AES-GCM', iv: zeros(12), tagLength: 8 }, gcmKey, zeros(1)),
    () => subtle.decrypt({ name: 'AES-GCM', iv: zeros(12) }, gcmKey, zeros(1)),
    () => subtle.decrypt({ name: 'AES-GCM', iv: zeros(12) }, gcmKey, zeros(16)),
    () => subtle.decrypt({ name: 'AES-CBC', iv: zeros(12) }, cbc, zeros(16)),
    () => subtle.decrypt({ name: 'AES-CBC', iv: zeros(16) }, gcmKey, zeros(16)),
    () => subtle.encrypt('RSA-OAEP', oaepPair.privateKey, zeros(1)),
    () => subtle.sign('HMAC', gcmKey, zeros(1)),
    () => subtle.sign({ name: 'ECDSA', hash: 'SHA-1' }, pair.publicKey, zeros(1)),
    () => subtle.generateKey(gcm, true, ['sign']),
    () => subtle.generateKey(gcm, true, []),
    () => subtle.generateKey(gcm, true, ['x']),
    () => subtle.generateKey(gcm, true, 1),
    () => subtle.generateKey({ ...gcm, length: 1 }, true, ['encrypt']),
    () => subtle.generateKey(hmac, true, ['encrypt']),
    () => subtle.generateKey(ecdsa, true, ['encrypt']),
    () => subtle.generateKey(oaep, true, ['sign']),
    () => subtle.generateKey('Ed25519', true, ['encrypt']),
    () => subtle.generateKey({ ...ecdsa, namedCurve: 'x' }, true, ['sign']),
    () => subtle.importKey('raw', zeros(3), gcm, true, ['encrypt']),
    () => subtle.importKey('raw', zeros(16), gcm, true, []),
    () => subtle.importKey('raw', zeros(16), gcm, true, ['sign']),
    () => subtle.importKey('raw', zeros(0), hmac, true, ['sign']),
    () => subtle.importKey('raw', zeros(1), hmac, true, ['encrypt']),
    () => subtle.importKey('raw', zeros(1), 'PBKDF2', true, ['deriveBits']),
    () => subtle.importKey('raw', zeros(1), 'PBKDF2', false, ['sign']),
    () => subtle.importKey('spki', zeros(1), ecdsa, true, ['verify']),
    () => subtle.importKey('spki', zeros(1), ecdsa, true, ['sign']),
    () => subtle.importKey('spki', zeros(1), gcm, true, ['encrypt']),
    () => subtle.importKey('spki', zeros(1), oaep, true, ['sign']),
    () => subtle.importKey('jwk', { kty: 'RSA' }, gcm, true, ['encrypt']),
    () => subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-1', salt: zeros(1), iterations: 1 }, password, 7),
    () => subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-1', salt: zeros(1), iterations: 0 }, password, 8),
    () => subtle.deriveBits({ name: 'PBKDF2', hash: 'SHA-1', salt: zeros(1), iterations: 1 }, password),
    () => subtle.deriveKey({ name: 'X25519', public: exchange.publicKey }, exchange.privateKey, gcm, true, ['encrypt']),
    () => subtle.deriveBits({ name: 'X25519', public: exchange.publicKey }, exchange.privateKey, 999),
    () => subtle.deriveBits({ name: 'X25519', public: exchange.privateKey }, exchange.privateKey, 8),
    () => subtle.wrapKey('raw', cbc, gcmKey, { name: 'AES-GCM', iv: zeros(12) }),
    () => subtle.exportKey('raw', password),
    () => subtle.importKey('raw', 'text', hmac, true, ['sign']),
    () => subtle.importKey('raw', zeros(1), 'HMAC', true, ['sign']),
    () => subtle.importKey('raw', zeros(1), { ...hmac, length: 16 }, true, ['sign']),
    () => subtle.importKey('raw', zeros(1), { ...hmac, length: 0 }, true, ['sign']),
    () => subtle.importKey('raw', zeros(1), { ...hmac, hash: 'SHA256' }, true, ['sign']),
    () => subtle.importKey('jwk', {}, gcm, true, ['encrypt']),
    () => subtle.importKey('jwk', { kty: 'oct' }, gcm, true, ['encrypt']),
    () => subtle.importKey('jwk', 'text', gcm, true, ['encrypt']),
    () => subtle.importKey('jwk', { kty: 'oct', k: 'AAAA', alg: 'x' }, hmac, true, ['sign']),
    () => subtle.importKey('jwk', { kty: 'oct', k: 'AAAA', ext: false }, hmac, true, ['sign']),
    () => subtle.importKey('jwk', { kty: 'oct', k: 'AAAA', key_ops: [] }, hmac, true, ['sign']),
    () => subtle.importKey('jwk', { kty: 'oct', k: 'AAAA', use: 'enc' }, hmac, true, ['sign']),
    () => subtle.importKey('jwk', { kty: 'EC', crv: 'P-384', x: 'a', y: 'a' }, ecdsa, true, []),
    () => subtle.importKey('raw', zeros(65), ecdsa, true, []),
    () => subtle.importKey('raw', zeros(65), oaep, true, []),
    () => subtle.importKey('spki', rsa.publicKey.export({ type: 'spki', format: 'der' }), ecdsa, true, []),
    () =>
      subtle.importKey(
        'spki',
        ec.publicKey.export({ type: 'spki', format: 'der' }),
        { ...ecdsa, namedCurve: 'P-384' },
        true,
        [],
      ),
    () => subtle.generateKey(ecdsa, true, ['verify']),
    () => subtle.generateKey({ ...hmac, length: 0 }, true, ['sign']),
    () => subtle.generateKey('AES-GCM', true, ['encrypt']),
    () => subtle.generateKey({ ...gcm, length: -1 }, true, ['encrypt']),
    () => subtle.generateKey({ name: 'RSA-PSS' }, true, ['sign']),
    () => subtle.encrypt('RSA-OAEP', oaepPair.publicKey, zeros(100)),
    () => subtle.encrypt({ name: 'AES-CTR', counter: zeros(1), length: 1 }, gcmKey, zeros(1)),
    () => subtle.decrypt({ name: 'AES-CBC', iv: zeros(16) }, cbc, zeros(16)),
    () => subtle.sign('ECDSA', pair.privateKey, zeros(1)),
    () => subtle.deriveBits({ name: 'X25519', public: pair.publicKey }, exchange.privateKey, 8),
    () => subtle.deriveBits({ name: 'HKDF', hash: 'SHA-1', salt: zeros(1), info: zeros(1) }, password, 8),
    () => subtle.deriveBits({ name: 'HKDF', hash: 'SHA-1', salt: zeros(1) }, password, 8),
    () =>
      subtle.deriveKey(
        { name: 'PBKDF2', hash: 'SHA-1', salt: zeros(1), iterations: 1 },
        password,
        { ...gcm, length: 1 },
        true,
        ['encrypt'],
      ),
    () => (0, subtle.digest)('SHA-1', zeros(1)),
  ]);
})();
