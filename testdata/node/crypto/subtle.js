const { subtle } = crypto;
const bytes = (length, seed = 1) => Uint8Array.from({ length }, (_, i) => i * 31 + seed * 17);
const hex = (buffer) => Buffer.from(buffer).toString('hex');
const data = bytes(40);

for (const name of ['SHA-1', 'sha-256', 'SHA-384', { name: 'SHA-512' }])
  console.log(hex(await subtle.digest(name, data)));

for (const params of [
  { name: 'AES-CBC', iv: bytes(16) },
  { name: 'AES-GCM', iv: bytes(12) },
  { name: 'AES-GCM', iv: bytes(16), additionalData: bytes(5), tagLength: 96 },
  { name: 'AES-CTR', counter: bytes(16), length: 64 },
  { name: 'AES-CTR', counter: new Uint8Array(16).fill(255), length: 3 },
]) {
  const key = await subtle.importKey('raw', bytes(32), params.name, true, ['decrypt', 'encrypt']);
  const sealed = await subtle.encrypt(params, key, data);
  console.log(key, await subtle.exportKey('jwk', key), hex(sealed), hex(await subtle.decrypt(params, key, sealed)));
}

const hmac = await subtle.importKey(
  'jwk',
  { kty: 'oct', k: 'c2VjcmV0c2VjcmV0c2VjcmV0c2VjcmV0' },
  { name: 'HMAC', hash: 'SHA-384' },
  true,
  ['sign', 'verify'],
);
console.log(
  hmac,
  structuredClone(hmac).usages,
  await subtle.verify('HMAC', hmac, await subtle.sign('HMAC', hmac, data), data),
);
console.log((await import('node:util')).isDeepStrictEqual(hmac, structuredClone(hmac)));
const wrapping = await subtle.importKey('raw', bytes(16), 'AES-KW', false, ['wrapKey', 'unwrapKey']);
for (const format of ['raw', 'jwk']) {
  const wrapped = await subtle.wrapKey(format, hmac, wrapping, 'AES-KW');
  const key = await subtle.unwrapKey(format, wrapped, wrapping, 'AES-KW', hmac.algorithm, false, ['sign']);
  console.log(hex(wrapped), hex(await subtle.sign('HMAC', key, data)));
}

for (const params of [
  { name: 'PBKDF2', iterations: 10 },
  { name: 'HKDF', info: bytes(3) },
]) {
  Object.assign(params, { hash: 'SHA-256', salt: bytes(8) });
  const base = await subtle.importKey('raw', data, params.name, false, ['deriveBits', 'deriveKey']);
  const derived = await subtle.deriveKey(params, base, { name: 'HMAC', hash: 'SHA-512' }, true, ['sign']);
  console.log(base, await subtle.deriveBits(params, base, 64), derived, hex(await subtle.exportKey('raw', derived)));
}

const rsa = { modulusLength: 1024, publicExponent: Uint8Array.of(1, 0, 1), hash: 'SHA-256' };
for (const [params, usages] of [
  [{ name: 'RSASSA-PKCS1-v1_5', ...rsa }, ['sign', 'verify']],
  [{ name: 'RSA-PSS', ...rsa, saltLength: 32 }, ['sign', 'verify']],
  [{ name: 'RSA-OAEP', ...rsa, label: bytes(2) }, ['encrypt', 'decrypt']],
  [{ name: 'ECDSA', namedCurve: 'P-384', hash: 'SHA-256' }, ['sign', 'verify']],
  [{ name: 'Ed25519' }, ['sign', 'verify']],
  [{ name: 'ECDH', namedCurve: 'P-521' }, ['deriveBits', 'deriveKey']],
  [{ name: 'X25519' }, ['deriveBits']],
]) {
  const pair = await subtle.generateKey(params, true, usages);
  const again = async (format, key) =>
    subtle.importKey(format, await subtle.exportKey(format, key), params, true, key.usages);
  const privateKey = await again('jwk', await again('pkcs8', pair.privateKey));
  let publicKey = await again('jwk', await again('spki', pair.publicKey));
  if (!params.modulusLength) publicKey = await again('raw', publicKey);
  const jwk = await subtle.exportKey('jwk', publicKey);
  console.log(pair.privateKey, publicKey, Object.keys(jwk).join(), jwk.alg);
  if (usages[0] === 'sign') {
    const signature = await subtle.sign(params, privateKey, data);
    console.log(
      signature.byteLength,
      await subtle.verify(params, publicKey, signature, data),
      await subtle.verify(params, publicKey, data, data),
    );
  } else if (usages[0] === 'encrypt') {
    console.log(hex(await subtle.decrypt(params, privateKey, await subtle.encrypt(params, publicKey, data))));
  } else {
    const other = await subtle.generateKey(params, false, usages);
    const ours = await subtle.deriveBits({ ...params, public: other.publicKey }, privateKey, null);
    console.log(
      ours.byteLength,
      hex(ours) === hex(await subtle.deriveBits({ ...params, public: publicKey }, other.privateKey)),
    );
  }
}

const { KeyObject } = await import('node:crypto');
console.log(
  KeyObject.from(hmac).export(),
  KeyObject.from(hmac).toCryptoKey('AES-GCM', false, ['encrypt']),
  `${crypto} ${subtle} ${hmac}`,
);
