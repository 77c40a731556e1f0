const crypto = require('node:crypto');

const bytes = (length, seed = 1) =>
  Buffer.from(Array.from({ length }, (_, i) => (i * 31 + seed * 17 + (i >> 8)) & 255));
const brief = (data) => `${data.length}:${crypto.hash('md5', data).slice(0, 12)}`;

// Throwaway keys, encrypted by OpenSSL, each with its signature of the message.
const samples = {
  rsa: {
    der: 'MIIC3DBWBgkqhkiG9w0BBQ0wSTAxBgkqhkiG9w0BBQwwJAQQRVLhbJ8KA8UKFldjHtZKoAICCAAwDAYIKoZIhvcNAgkFADAUBggqhkiG9w0DBwQIRWN8y0sGz5AEggKAWnCnlhg2cBOfiv/MX8Dl31ouB+rGtA6LXDbMEb4+z6emsnQIlj71NRbWqMZivBnmWe4N7Gd4wgRT3u749eK55NWnfBI8xqCyfVSG9FlvVJ6QAoT9xqdGqxMIr3S0ZONlbJEGJjOmD2PqwikT6G+a7WeVFXfusAbmH15+mk+Aw5E5JmNfnapVOyjhHZPcdnIhFNY1vF3kpWXPMNYnvhe3WmkJKeO4xUFoSmWYacLVQPou3eLqQ+OdwItq/OYyBhPw2fzyiQX/UDvk2lGYqfgiB569Bk2Sb/02ChldxGgTywaowzHXuj8NKTmdlPBL0/dL0tVs1q9uJNqNp06o/acT5Y3IK7Raen3r0yZkwKc/YiYIVAb0oHAg4X4jx+C3nKngXjm21D0p+IIUnTXH3em4nihoWsQvyF+JGXd6R0eP2eZnxeFK29CLbyn+Gdk4DmiFkg4r5TGuZvvDY1ugnE4oQqDqvXD0VOciNGXZ0Bc08NUnKvvg7TzJyt8fFGZDJISx7RFKXCNwuoGlvFw1viUvy39B5XaSJ5qkKUvlEbE+SY/ynC4cSSrzO0qbqwgU2zrC6BJg3eNDC9k72wxwJ8dtHOzHID4QVmwgru0AWTfu0qIorQr/B4+y1TGYm3U/uOvSdhsZ7G8jCDUT0Jcx5ib3ASR0reb3gzc4/JoFjK+noOHQxyoylNwOrMkBs9DEOBucRh33cNs4W7X7tCkXQFv9PVVlQN2c4w79YMWzcAJwzesZR7qf9U3cDv0xZQVCifA4WXjZvD+cpeQsje+Z0KOvjYLY5MjsAoLJTHJlAC+T+3nzM7aCTt7Q0OfEZzbvQaxo3pmQyAnGGQtZOAlgv8kj7Q==',
    signature:
      'WyBX9DVd/f/wZnvb9haUizIWKPxXW/KgOGhwpX/n/FOm9RJ1gVcTtUXLApDKFgzhO1e3Y9drC4yMB907x2AJM0yBf0H5Nl48CZpiHOb8inDMhAVjr8g60P+MC4joB3gQH1tHi6TWBGIkmtSnQnaOtS2HaZfJ/9w2it4e+KT5tdQ=',
  },
  'P-256': {
    der: 'MIH0MF8GCSqGSIb3DQEFDTBSMDEGCSqGSIb3DQEFDDAkBBDzirnDh+3YCA910Wj9S/NbAgIIADAMBggqhkiG9w0CCQUAMB0GCWCGSAFlAwQBKgQQjRwjr4UQ6Ec6isMURJYxJASBkHDp+Nyp1ZGgwhsNo1JR23imVSoP9byuDKBK3YANKq+QOEjHC4Uzjf8CNFYEkp5zHUmX99Jm3apP0UFj/iAYdDfIB+AljbM2l49Hk7amaRp/E3WjHm7LateBp0eV0nmXpvy1SbyvuiWT0N9jG9wn7v0SddOP58uy79ShycdsHRU80s6Gy52STKkv2Uym2d5EkA==',
    signature: 'MEUCIQCQUTRhI0rWHf2bdnIPGAPFq2OYApUOEJ2Jp0SccH9SKgIgfRuYRRrB7jDZLJzJhNEt7T98aQwyjtXyT9h71/8yR1g=',
  },
  'P-384': {
    der: 'MIIBJDBfBgkqhkiG9w0BBQ0wUjAxBgkqhkiG9w0BBQwwJAQQjnBJ/Wsy5c30CYRZa/xJZAICCAAwDAYIKoZIhvcNAgkFADAdBglghkgBZQMEASoEEGuFbneTZ20NpSzXIoYJV5kEgcDJBGwHb4/BdFY1Hyj3PyghvXBBY2pirZI8XFU4tjku5W1IDKAktnwLr3fpzOf6wRGyLnPNDnUBGg7B2DtuTkBeXLCH/RgA44wHw6m2uH3ROUTy/8N7s0dGb+STXSIJpu7nRlSlckOGAWwqhSPXi0Pymasy+kCuJUZxAXmZB2jM7Dtz8hHe5DcxKX6ix1bYQz3uMQ+maStshAEniuVzRsAmIowUwOfD0F5F5U5YEnJCMiiLmV/+ReGWBz/sQQP2RQE=',
    signature:
      'MGQCMEEbxTl0FM6XQQzGIGBm+GuD+vZjvwlUNBt0jaOD+jsl2Fz5JT9+T8xUUmPILWErfAIwd2TD0hkG1+JYXjT0S4z27Nv+b0F/zAzsnMFSNDxvJm4j9Th/owbgpLF8WcGCY3mN',
  },
  'P-521': {
    der: 'MIIBZTBfBgkqhkiG9w0BBQ0wUjAxBgkqhkiG9w0BBQwwJAQQqMhSOuEcCTrgIf/RYc7kDwICCAAwDAYIKoZIhvcNAgkFADAdBglghkgBZQMEASoEEOvNowDZXR9Q4PN+52Bo4OgEggEAOsgm/GD9g1eVjABR7GMLj485Ba3gXk0JxFzaWllGGc5te9vizkw1vipospSuNK2nXU3nF+dzXUG6pCGic1IMWUlgcwTEkTcvVYvv18TtqVbvfaDKC4j6nDNY8q+KXuqHwLq1xrTqksL7UDXyVKAfyuOcgjmrwOOcG2ErvUUNbVBEGI2GHGdMfsVGih80hODGKjDrlUBJDEe1P4XgXwtXVLYD/Jv2kt1q/jONzOiSWgevYl1/1US19MW3RUxoKM2v6IP6cBK4gLUlbxzAC8Lxh+hKudzxNVV9/0TEN939pVq37QaiPQnz+YuSEqIQqzg4cIVadiMyVxftdvrbq6TprA==',
    signature:
      'MIGHAkIBhz263Yk6e+z3DydH5d2ucEUqUK6ugJM7bHnjQvhTXf7PA2/69pgFsPv+X+2tk9ojhFYuw/bmwAUwYr5IFkZjuw8CQQuE1RpqTCihHv/wxPv+qOQcs22h5PIoH8DhxxpIvnt9Bqqu4VTlEGV7l4KbpzSvNeyf+sOAAFPR/7clgQmdzdFL',
  },
  secp256k1: {
    der: 'MIH0MF8GCSqGSIb3DQEFDTBSMDEGCSqGSIb3DQEFDDAkBBA1tZBMBqvaqYqjcNtXwLuxAgIIADAMBggqhkiG9w0CCQUAMB0GCWCGSAFlAwQBKgQQrQ3aMF0vCbdpq6MX5XP1qASBkBygcbTVyBQ/YS5W56hgd81bidDwJUCpaHdB/uueT4VqbDv4jOrf0WJlxMVUstEXGkaTW7+upP7sLDMRm/gURyXaFU6ry4xbDesjUBWccOrQQ66uZrXTCBUHyrSWrn7E4EsZkLXWW3P0oL44yvl7C31ZHQAcQClSTnPBoLLx4ES9aYxzulMvidVNBF5X+mYp9w==',
    signature: 'MEQCIE0KjGRTAINuuPnc8BWUR8E4LVbqdT0QHWH4+8QlqqDmAiBPTae+WSfJNl8taZ1ZUp5qLl7No7XzcD3AluKL7FYxCA==',
  },
  ed25519: {
    der: 'MIGjMF8GCSqGSIb3DQEFDTBSMDEGCSqGSIb3DQEFDDAkBBBCnPtyi8ccgJ4ok53nHggaAgIIADAMBggqhkiG9w0CCQUAMB0GCWCGSAFlAwQBKgQQ6c4E53ibxv5r25GqZncWWQRAWiyB5F5Pfz9WITtXjw1j6eCX7kbCFSSH5rfyEHiBG36e9eiJ4/89xWxBkN4DeCBWuPgM35YuauQ6tzZ2uGu1+g==',
    signature: 'tcYauv8gbVsk8F6tfjwAxlXHtpCcr/LC8qoQT/gXgMSKgWAa2hz63VFQR+xIcCDor74rRKqEQzHNw7vQjrgJDw==',
  },
  x25519: {
    der: 'MIGjMF8GCSqGSIb3DQEFDTBSMDEGCSqGSIb3DQEFDDAkBBCppv+CdROqCbP47U3E1VP2AgIIADAMBggqhkiG9w0CCQUAMB0GCWCGSAFlAwQBKgQQCaNuLeBvajSRSKhuDSWSDwRAJ+651sR4wusvjXGu5YVW/KZGW4JKIhg7l/uswxgZu7qyi6kbADtYxY63QZ8uVshR0RWKYA72q3XO5glLX3gTIg==',
  },
};
const message = Buffer.from('message');

for (const [name, { der, signature }] of Object.entries(samples)) {
  const privateKey = crypto.createPrivateKey({
    key: der,
    encoding: 'base64',
    format: 'der',
    type: 'pkcs8',
    passphrase: Buffer.from('test'),
  });
  const publicKey = crypto.createPublicKey(privateKey);
  const kind = publicKey.asymmetricKeyType;
  console.log(
    name,
    kind,
    publicKey.asymmetricKeyDetails,
    privateKey.export({ format: 'jwk' }),
    publicKey.export({ format: 'jwk' }),
  );
  const forms = [
    [publicKey, 'spki'],
    [privateKey, 'pkcs8'],
  ];
  if (kind === 'rsa') forms.push([publicKey, 'pkcs1'], [privateKey, 'pkcs1']);
  if (kind === 'ec') forms.push([privateKey, 'sec1']);
  for (const [key, type] of forms) {
    const create = key === publicKey ? crypto.createPublicKey : crypto.createPrivateKey;
    const lock = key === privateKey ? { cipher: 'aes-128-cbc', passphrase: 'secret' } : {};
    const again = [{ format: 'pem' }, { format: 'der' }, { format: 'jwk' }, { format: 'pem', ...lock }].map((options) =>
      create({ ...options, type, key: key.export({ ...options, type }) }).equals(key),
    );
    console.log(type, brief(key.export({ type, format: 'pem' })), again);
  }
  if (signature) {
    const theirs = Buffer.from(signature, 'base64');
    const ours = crypto.sign(null, message, privateKey);
    console.log(crypto.verify(null, message, publicKey, theirs), crypto.verify(null, bytes(3), publicKey, theirs));
    console.log(
      crypto.verify(null, message, privateKey, ours),
      kind === 'ec' || ours.equals(theirs),
      crypto.verify(null, message, publicKey, bytes(5)),
    );
  }
  if (kind === 'ec') {
    const dsaEncoding = 'ieee-p1363';
    const fixed = crypto.createSign('sha512').update(message).sign({ key: privateKey, dsaEncoding }, 'hex');
    console.log(
      fixed.length,
      crypto.createVerify('sha512').update(message).verify({ key: publicKey, dsaEncoding }, fixed, 'hex'),
    );
    const { namedCurve } = publicKey.asymmetricKeyDetails;
    const ecdh = crypto.createECDH(namedCurve).setPrivateKey(bytes(20));
    const point = ecdh.getPublicKey('hex', 'compressed');
    console.log(
      point,
      ecdh.computeSecret(point, 'hex', 'base64'),
      ecdh.getPrivateKey(),
      brief(crypto.ECDH.convertKey(point, namedCurve, 'hex', 'hex', 'hybrid')),
    );
  }
  if (kind === 'ec' || kind === 'x25519') console.log(crypto.diffieHellman({ privateKey, publicKey }).toString('hex'));
  if (kind === 'rsa') {
    for (const options of [{}, { oaepHash: 'sha256', oaepLabel: bytes(4) }, { padding: 1 }]) {
      const sealed = crypto.publicEncrypt({ key: publicKey, ...options }, message);
      console.log(sealed.length, crypto.privateDecrypt({ key: privateKey, ...options }, sealed).toString());
    }
    const sealed = crypto.privateEncrypt(privateKey, message);
    console.log(
      brief(sealed),
      crypto.publicDecrypt(publicKey, sealed),
      brief(crypto.publicEncrypt({ key: publicKey, padding: 3 }, bytes(128))),
    );
    for (const hash of ['md5', 'sha1', 'sha224', 'sha384', 'sha512-256', 'sha3-256'])
      console.log(brief(crypto.sign(hash, message, privateKey)));
    const pss = crypto.sign('sha256', message, { key: privateKey, padding: 6, saltLength: -1 });
    console.log(
      [undefined, 32, 20].map((saltLength) =>
        crypto.verify('sha256', message, { key: publicKey, padding: 6, saltLength }, pss),
      ),
    );
  }
}

const secret = crypto.generateKeySync('hmac', { length: 100 });
console.log(
  secret,
  secret.symmetricKeySize,
  structuredClone(secret).equals(secret),
  require('node:util').types.isKeyObject(secret),
);
require('node:util')
  .promisify(crypto.generateKeyPair)('rsa', {
    modulusLength: 1025,
    publicExponent: 3,
    publicKeyEncoding: { type: 'spki', format: 'pem' },
  })
  .then(({ publicKey, privateKey }) => {
    console.log(
      privateKey.asymmetricKeyDetails.publicExponent,
      crypto.verify('sha1', message, publicKey, crypto.sign('sha1', message, privateKey)),
    );
  });
