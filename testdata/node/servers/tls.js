import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import tls from 'node:tls';
import { constants } from 'node:crypto';
import { once } from 'node:events';
import { duplexPair } from 'node:stream';
import { text } from 'node:stream/consumers';

// These keys were made for this test, and guard nothing.
const ca = "-----BEGIN CERTIFICATE-----\nMIIBfDCCASGgAwIBAgIUF0rkQSz/w+76xjPDDRXQHmLfvaIwCgYIKoZIzj0EAwIw\nEjEQMA4GA1UEAwwHVGVzdCBDQTAgFw0yNjEyMzExMDA0MDVaGA8yMTI2MTIwNzEw\nMDQwNVowEjEQMA4GA1UEAwwHVGVzdCBDQTBZMBMGByqGSM49AgEGCCqGSM49AwEH\nA0IABI5YccBdlGFNn1zmSPVDS3Y5MpMxdeRg1kQf2Up1oUB7bQ2SpzPi0nvzxYOk\n28GaLCsVIpSTUv84bWtt2CqDWkyjUzBRMB0GA1UdDgQWBBQzNBtN8XVAeZ319JZ3\ngW2m+l/RTTAfBgNVHSMEGDAWgBQzNBtN8XVAeZ319JZ3gW2m+l/RTTAPBgNVHRMB\nAf8EBTADAQH/MAoGCCqGSM49BAMCA0kAMEYCIQCJS6+3tjCuZzqbnHyy3Tjuf3lP\n6W9DEm44pEiR2pVBVQIhAOsHPf0ny9oGV6TPA7MmzLA2cX4m1M3qw/lsOzqgXml3\n-----END CERTIFICATE-----\n";
const [server, other, client] = [
  { key: "-----BEGIN PRIVATE KEY-----\nMIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgWgB1NFaRSutNU/0E\najRzckCh6ffZlGHzETdIpj9R8RmhRANCAASqQDz48oZeOIpPGpSHR3WG2xuVYjsO\n9o+vJ1rfXQ/fGds0E50Zne3CdHUTNQEBgLOVrmSWsXu232CdJPGjZmvu\n-----END PRIVATE KEY-----\n",
    cert: "-----BEGIN CERTIFICATE-----\nMIIBfzCCASWgAwIBAgIBAjAKBggqhkjOPQQDAjASMRAwDgYDVQQDDAdUZXN0IENB\nMCAXDTI2MTIzMTEwMDQwNVoYDzIxMjYxMjA3MTAwNDA1WjARMQ8wDQYDVQQDDAZz\nZXJ2ZXIwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAASqQDz48oZeOIpPGpSHR3WG\n2xuVYjsO9o+vJ1rfXQ/fGds0E50Zne3CdHUTNQEBgLOVrmSWsXu232CdJPGjZmvu\no2swaTAnBgNVHREEIDAegglsb2NhbGhvc3SCCyouc2hvcC50ZXN0hwR/AAABMB0G\nA1UdDgQWBBRvvm5tqkJY1KHQhaqOhFyc35RO0jAfBgNVHSMEGDAWgBQzNBtN8XVA\neZ319JZ3gW2m+l/RTTAKBggqhkjOPQQDAgNIADBFAiEAidjJHLv+wW8ZOlOWB4TS\nSxvjPttbGcSdT87rIrflBGgCIF4oONjb2DQJPYtA9jNWZ/t7uhFp/qCyAwdSuKlB\nTAGs\n-----END CERTIFICATE-----\n" },
  { key: "-----BEGIN PRIVATE KEY-----\nMIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQg4xgFYeIkXHxOKjyZ\nQHC0oGkF9aOGX3GxQ/YNCthnPd2hRANCAATp9VfIbonmktRXnByxkDb1HuzO5dds\nNgq5S3N2RalY7Mm2911jrs5AJXPY5KOzEz7PquOYesTwh4Yoz6ODQ8oi\n-----END PRIVATE KEY-----\n",
    cert: "-----BEGIN CERTIFICATE-----\nMIIBbTCCARKgAwIBAgIBAjAKBggqhkjOPQQDAjASMRAwDgYDVQQDDAdUZXN0IENB\nMCAXDTI2MTIzMTEwMDQwNloYDzIxMjYxMjA3MTAwNDA2WjAQMQ4wDAYDVQQDDAVv\ndGhlcjBZMBMGByqGSM49AgEGCCqGSM49AwEHA0IABOn1V8huieaS1FecHLGQNvUe\n7M7l12w2CrlLc3ZFqVjsybb3XWOuzkAlc9jko7MTPs+q45h6xPCHhijPo4NDyiKj\nWTBXMBUGA1UdEQQOMAyCCm90aGVyLnRlc3QwHQYDVR0OBBYEFIx8dq6Ao4l4+xwq\nHuEa4rRjBqrRMB8GA1UdIwQYMBaAFDM0G03xdUB5nfX0lneBbab6X9FNMAoGCCqG\nSM49BAMCA0kAMEYCIQDFmXXWgNuGuGxdQ2jpJHonwTsZBmQsA7EhLXDrSMv7HgIh\nAN3Lx/epgbTiaxGFxmNodZ0EWKq2xOD49SdZUyV+iKbS\n-----END CERTIFICATE-----\n" },
  { key: "-----BEGIN PRIVATE KEY-----\nMIGHAgEAMBMGByqGSM49AgEGCCqGSM49AwEHBG0wawIBAQQgUsffICStrpCGCSEB\nL0v8rgKZsxASPfLYsSW1uL9B5emhRANCAAQksILsCCoBSVzfJEFVYtMYwRiRRCfp\nM6PcZnm5VAwOasue1kOTyw5SGTEBe3ztHxvc/26T9CWTBqtSIsA6tHMA\n-----END PRIVATE KEY-----\n",
    cert: "-----BEGIN CERTIFICATE-----\nMIIBbjCCARSgAwIBAgIBAjAKBggqhkjOPQQDAjASMRAwDgYDVQQDDAdUZXN0IENB\nMCAXDTI2MTIzMTEwMDQwNloYDzIxMjYxMjA3MTAwNDA2WjARMQ8wDQYDVQQDDAZj\nbGllbnQwWTATBgcqhkjOPQIBBggqhkjOPQMBBwNCAAQksILsCCoBSVzfJEFVYtMY\nwRiRRCfpM6PcZnm5VAwOasue1kOTyw5SGTEBe3ztHxvc/26T9CWTBqtSIsA6tHMA\no1owWDAWBgNVHREEDzANggtjbGllbnQudGVzdDAdBgNVHQ4EFgQUU7rTkBazxAaj\nRpy2YMwjJD8yzLAwHwYDVR0jBBgwFoAUMzQbTfF1QHmd9fSWd4Ftpvpf0U0wCgYI\nKoZIzj0EAwIDSAAwRQIhAOzauUZAehtAbH+ProImXr1N/bfkrL3bfeQhgFukfyJL\nAiBy2+3jjOhFeTdVE+ueZ2ARzP46u4aPkR6ewAED4kOvxw==\n-----END CERTIFICATE-----\n" },
];

const closed = (emitter) => new Promise((resolve) => emitter.once('close', resolve));
const echo = (socket) => socket.on('error', () => {}).pipe(socket);

/** Prints what a test returns, or the code that it throws. It is given a function that starts a server. */
async function show(label, test) {
  const servers = [];
  const serve = async (each) => {
    servers.push(each.listen(0, '127.0.0.1'));
    await once(each, 'listening');
    return { host: '127.0.0.1', port: each.address().port };
  };
  try {
    console.log(`${label}:`, JSON.stringify(await test(serve)));
  } catch (error) {
    console.log(`${label}:`, error.code, /ERR_SSL|EPROTO|OSSL/.test(error.code) ? '' : error.message.split(';')[0]);
  }
  for (const each of servers) each.close();
}

const facts = (socket) => [socket.authorized, socket.authorizationError, socket.servername, socket.alpnProtocol, socket.getProtocol(), socket.getPeerCertificate().subject?.CN];

for (const [label, serving, asking] of [
  ['trusted', {}, { ca }], ['untrusted', {}, {}], ['waived', {}, { rejectUnauthorized: false }],
  ['wildcard', {}, { ca, servername: 'a.shop.test' }], ['wrong name', {}, { ca, servername: 'a.b.shop.test' }], ['wrong address', other, { ca }],
  ['own check', {}, { ca, checkServerIdentity: (host, cert) => Object.assign(new Error(`${host} ${cert.issuerCertificate.subject.CN}`), { code: 'MINE' }) }],
  ['older', { maxVersion: 'TLSv1.2' }, { ca }], ['no shared version', { minVersion: 'TLSv1.3' }, { ca, maxVersion: 'TLSv1.2' }],
  ['protocols', { ALPNProtocols: ['b', 'a'] }, { ca, ALPNProtocols: ['a', 'b'] }], ['no shared protocol', { ALPNProtocols: ['b'] }, { ca, ALPNProtocols: ['a'] }],
  ['chosen protocol', { ALPNCallback: ({ protocols }) => protocols.at(-1) }, { ca, ALPNProtocols: ['a', 'b'] }],
  ['chosen certificate', { SNICallback: (_, done) => setTimeout(done, 1, null, tls.createSecureContext(other)) }, { ca, servername: 'other.test' }],
  ['mutual', { ca, requestCert: true }, { ca, ...client }], ['anonymous', { ca, requestCert: true, rejectUnauthorized: false }, { ca }],
  ['anonymous and refused', { ca, requestCert: true }, { ca }], ['a context', {}, { secureContext: tls.createSecureContext({ ca: [Buffer.from(ca)] }) }],
]) {
  await show(label, async (serve) => {
    const at = await serve(tls.createServer({ ...server, ...serving }, (socket) => socket.on('error', () => {}).end(JSON.stringify(facts(socket)))));
    const socket = tls.connect({ ...at, ...asking });
    await once(socket, 'secureConnect');
    return [facts(socket), JSON.parse(await text(socket))];
  });
}

await show('events', async (serve) => {
  const seen = [], socket = tls.connect({ ...(await serve(tls.createServer(server, echo))), ca });
  for (const name of ['connect', 'ready', 'secureConnect', 'data', 'finish', 'end', 'close']) socket.on(name, () => seen.push(name));
  await closed(socket.end('a'));
  return seen;
});
await show('large', async (serve) => (await text(tls.connect({ ...(await serve(tls.createServer(server, echo))), ca }).end('é'.repeat(1e6)))).length);
await show('last words', async (serve) => {
  const at = await serve(tls.createServer(server, (socket) => socket.end('x'.repeat(2e6), () => socket.destroy())));
  return (await text(tls.connect({ ...at, ca }))).length;
});
await show('added context', async (serve) => {
  const listener = tls.createServer(server, (socket) => socket.end(socket.getCertificate().subject.CN));
  listener.addContext('other.*', other);
  return text(tls.connect({ ...(await serve(listener)), ca, servername: 'other.test' }));
});
await show('same keys', async (serve) => {
  const key = (socket) => socket.exportKeyingMaterial(16, 'label').toString('hex');
  const socket = tls.connect({ ...(await serve(tls.createServer(server, (each) => each.end(key(each))))), ca });
  await once(socket, 'secureConnect');
  return key(socket) === (await text(socket));
});
await show('started later', async (serve) => {
  const plain = net.connect(await serve(net.createServer((socket) => socket.once('data', () => {
    socket.write('go on');
    echo(new tls.TLSSocket(socket, { isServer: true, ...server }));
  }))));
  plain.write('STARTTLS');
  await once(plain, 'data');
  const answer = await text(tls.connect({ socket: plain, ca, host: 'localhost' }).end('secret'));
  if (!plain.closed) await closed(plain);
  return answer;
});
await show('over any stream', async () => {
  const [near, far] = duplexPair();
  echo(new tls.TLSSocket(far, { isServer: true, ...server }));
  return `${await once(tls.connect({ socket: near, ca, host: 'localhost' }).end('paired'), 'data')}`;
});
await show('within TLS', async (serve) => {
  const outer = tls.connect({ ...(await serve(tls.createServer(server, (socket) => echo(new tls.TLSSocket(socket, { isServer: true, ...other }))))), ca });
  await once(outer, 'secureConnect');
  return text(tls.connect({ socket: outer, ca, servername: 'other.test' }).end('twice'));
});
await show('a plain server', async (serve) => once(tls.connect(await serve(net.createServer((s) => s.resume().end('hello, world\n')))), 'secureConnect'));
await show('a server that hangs up', async (serve) => once(tls.connect(await serve(net.createServer((s) => s.resume().end()))), 'secureConnect'));
await show('a plain client', async (serve) => {
  const listener = https.createServer(server);
  http.get(await serve(listener)).on('error', () => {});
  throw (await once(listener, 'tlsClientError'))[0];
});
await show('a silent client', async (serve) => {
  const listener = tls.createServer({ ...server, handshakeTimeout: 10 }), socket = net.connect(await serve(listener));
  throw (await once(listener, 'tlsClientError').finally(() => socket.destroy()))[0];
});
await show('https', async (serve) => {
  const at = await serve(https.createServer(server, (q, r) => r.end(`${q.socket.encrypted} ${q.socket.alpnProtocol}`))), agent = new https.Agent({ ca, keepAlive: true }), seen = [];
  for (const _ of 'ab') {
    const request = https.get({ ...at, agent }), done = closed(request);
    seen.push(await text((await once(request, 'response'))[0]), request.reusedSocket);
    await done;
  }
  return seen;
});
await show('fetch', async (serve) => {
  const url = `https://localhost:${(await serve(https.createServer(server, (_, r) => r.end('fetched')))).port}`;
  const refused = await fetch(url).catch((error) => error.cause.code);
  process.removeAllListeners('warning').env.NODE_TLS_REJECT_UNAUTHORIZED = '0';
  return [refused, await (await fetch(url)).text().finally(() => delete process.env.NODE_TLS_REJECT_UNAUTHORIZED)];
});
await show('usual tuning', async (serve) => {
  const tuning = { secureOptions: constants.SSL_OP_NO_TLSv1 | constants.SSL_OP_NO_TLSv1_3, honorCipherOrder: true, ciphers: 'ECDHE-ECDSA-AES256-GCM-SHA384:ECDHE-RSA-AES256-GCM-SHA384' };
  const socket = tls.connect({ ...(await serve(tls.createServer({ ...server, ...tuning }, echo))), ca });
  await once(socket, 'secureConnect');
  return [socket.getProtocol(), socket.getCipher(), await text(socket.end('a'))];
});
await show('mismatch', () => tls.createServer({ key: other.key, cert: server.cert }));
await show('no certificate', () => tls.createSecureContext({ key: server.key, cert: 'x' }));
