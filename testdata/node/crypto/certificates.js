// The certificates were made for this test with the openssl program.
const { X509Certificate, createPrivateKey } = require('node:crypto');

const pems = {
  root: `-----BEGIN CERTIFICATE-----
MIICbzCCAdigAwIBAgIBADANBgkqhkiG9w0BAQsFADBcMQswCQYDVQQGEwJERTEd
MBsGA1UECgwUTcO8bGxlciwgU8O2aG5lICsgQ28xDDAKBgNVBAsMA09uZTEMMAoG
A1UECwwDVHdvMRIwEAYDVQQDDAkgUm9vdCAjMSAwIBcNMjAwMjAzMDQwNTA2WhgP
MjA5OTEyMzEwMDAwMDBaMFwxCzAJBgNVBAYTAkRFMR0wGwYDVQQKDBRNw7xsbGVy
LCBTw7ZobmUgKyBDbzEMMAoGA1UECwwDT25lMQwwCgYDVQQLDANUd28xEjAQBgNV
BAMMCSBSb290ICMxIDCBnzANBgkqhkiG9w0BAQEFAAOBjQAwgYkCgYEAtzXRctui
b2bf2JZvDKHvPYsDQaXz6Wi4LXu82uzSfGsU5g/v8H7yiKKpxX3MwK5nrjdkhiIF
ayHxPAvfHK/BzaC+8Gm2SaI+nCOm8qJNcXjlcQqxxQpYAyP5sC8WQAVzreyYSXR5
ZWfGvumaaTikO2XlbWh4S3SJ1v63iRE+8JMCAwEAAaM/MD0wDwYDVR0TAQH/BAUw
AwEB/zALBgNVHQ8EBAMCAgQwHQYDVR0OBBYEFAftcoMs+ORF6NXWsWnsx+S39+Gt
MA0GCSqGSIb3DQEBCwUAA4GBABiQ8P+uUNBJPaeCMmfjkXDr+1y8YzhbT1rzI3of
7aBWV23PaOk84wW6+QrAYwrx2ghSJVFiTbjbH7MYVB7pYmoZas3JSRzrwc48vfak
faXHUv4B/FXpAVJ2yZpebRjtdFVBBYoTmzcKwY8AHq08QfEfHPr3+CQfU+e9Pbpw
5V6J
-----END CERTIFICATE-----
`,
  leaf: `-----BEGIN CERTIFICATE-----
MIIEHTCCA4agAwIBAgILAIDx4tPEtaaXiGkwDQYJKoZIhvcNAQEMBQAwXDELMAkG
A1UEBhMCREUxHTAbBgNVBAoMFE3DvGxsZXIsIFPDtmhuZSArIENvMQwwCgYDVQQL
DANPbmUxDDAKBgNVBAsMA1R3bzESMBAGA1UEAwwJIFJvb3QgIzEgMCAXDTIwMDIw
MzA0MDUwNloYDzIwOTkxMjMxMDAwMDAwWjCBgjEUMBIGCgmSJomT8ixkARkWBHRl
c3QxLTAPBgoJkiaJk/IsZAEBDAE3MBoGA1UEAwwTY29tbW9uLmV4YW1wbGUudGVz
dDEfMB0GCSqGSIb3DQEJARYQc3ViQGV4YW1wbGUudGVzdDELMAkGA1UEBRMCMTIx
DTALBgNVBAkMBE1haW4wdjAQBgcqhkjOPQIBBgUrgQQAIgNiAARxdW8FopnDXHu+
7c553iTzdrC6xxuSOeeRE5DKACPdTIjmJv3HGG7JFiiDp3xfUi3s1A3DKH/ijn6U
b5x7xPEkyTGP7OqUQvG7NF2mWXsRKi80Klga5o0B6RZlYxEz9yGjggHkMIIB4DAJ
BgNVHRMEAjAAMB8GA1UdIwQYMBaAFAftcoMs+ORF6NXWsWnsx+S39+GtMCIGA1Ud
JQQbMBkGCCsGAQUFBwMBBggrBgEFBQcDAgYDKgMEMG8GCCsGAQUFBwEBBGMwYTAl
BggrBgEFBQcwAYYZaHR0cDovL29jc3AuZXhhbXBsZS50ZXN0LzAmBggrBgEFBQcw
AoYaaHR0cDovL2V4YW1wbGUudGVzdC9jYS5kZXIwEAYCKgOCCm90aGVyLnRlc3Qw
gf0GA1UdEQSB9TCB8oIRU2hvcC5leGFtcGxlLnRlc3SCEyoud2lsZC5leGFtcGxl
LnRlc3SCFGYqLnBhcnQuZXhhbXBsZS50ZXN0ghBhLGIuZXhhbXBsZS50ZXN0ggYq
LnRlc3SHBMAAAgGHECABDbgAAAAAAAAAAAAAAAGBEEFuYUBFeGFtcGxlLnRlc3SG
GGh0dHBzOi8vZXhhbXBsZS50ZXN0L2EsYogDKgMEpB4wHDELMAkGA1UEBhMCREUx
DTALBgNVBAoMBEEsIEKgHQYKKwYBBAGCNxQCA6APDA1hbmFAY29ycC50ZXN0oBAG
AyoDBKAJDAd1bmtub3duMB0GA1UdDgQWBBSO9WL2Tnso3BhZyx9gjilE6iYayzAN
BgkqhkiG9w0BAQwFAAOBgQAu51l0GysJxkyU+lqqqvdfrtgfXO9kFSMVlEhyxkin
oaBjgWUAzFCUgqnD6K12Cg2U8EB+8PsaGECB6/uMu4cF8c6v/Ov8RBvvuiQVCgsn
DCQsPy/m8KD9NZTz3cH1+aCzCRvPU2FJaXV+HwK8dE2DR3dg9canTEmrNrgyF4Si
Kg==
-----END CERTIFICATE-----
`,
  edwards: `-----BEGIN CERTIFICATE-----
MIIBJDCB16ADAgECAgH7MAUGAytlcDAcMRowGAYDVQQDDBEqLmNuLmV4YW1wbGUu
dGVzdDAgFw0yMDAyMDMwNDA1MDZaGA8yMDk5MTIzMTAwMDAwMFowHDEaMBgGA1UE
AwwRKi5jbi5leGFtcGxlLnRlc3QwKjAFBgMrZXADIQDG1YmhrSbRScv5QULrJTrE
++y6xTGCw2o5kCyDMaD7PqM8MDowDAYDVR0TBAUwAwEB/zALBgNVHQ8EBAMCB4Aw
HQYDVR0OBBYEFNzN6XWzaWsbZRsTnWcD4w/BzZQVMAUGAytlcANBANi1ihDe1+Ox
NdRJvcvALynf8t6AZrtfD8BxO3J+w+kmhgvlwsEGHgkyMuqkpaQznMC5mde9sPP6
l+XYxuSfiQs=
-----END CERTIFICATE-----
`,
  koblitz: `-----BEGIN CERTIFICATE-----
MIIBKDCBz6ADAgECAgEKMAoGCCqGSM49BAMCMA0xCzAJBgNVBAMMAmsxMCAXDTIw
MDIwMzA0MDUwNloYDzIwOTkxMjMxMDAwMDAwWjANMQswCQYDVQQDDAJrMTBWMBAG
ByqGSM49AgEGBSuBBAAKA0IABJqVAbpRgoLyx2dhYUZJLft70yG8XWGwXC2V9VhR
KYB25J3htSWdm6xSV6aVnBfFZRvwDdTQmAF2nSRl01D7ewqjITAfMB0GA1UdDgQW
BBQi81ZUiyjWaIxecMEgkpcsu7VMyTAKBggqhkjOPQQDAgNIADBFAiEA7WeDhtSS
psmO84Rk1wqVwoNBoInWINSxJdOYdW1f0O4CIF1sny0ItaKprfu2b/u26ghRgLZ7
vKRrhE7D0oYHRoYx
-----END CERTIFICATE-----
`,
  pss: `-----BEGIN CERTIFICATE-----
MIICDTCCAUegAwIBAgICASwwPAYJKoZIhvcNAQEKMC+gDzANBglghkgBZQMEAgEF
AKEcMBoGCSqGSIb3DQEBCDANBglghkgBZQMEAgEFADBcMQswCQYDVQQGEwJERTEd
MBsGA1UECgwUTcO8bGxlciwgU8O2aG5lICsgQ28xDDAKBgNVBAsMA09uZTEMMAoG
A1UECwwDVHdvMRIwEAYDVQQDDAkgUm9vdCAjMSAwIBcNMjAwMjAzMDQwNTA2WhgP
MjA5OTEyMzEwMDAwMDBaMA4xDDAKBgNVBAMMA3BzczAqMAUGAytlcAMhAA7uGG5d
6eCyq/1cRuGmcuptXCmW+BJAV8wLFcB2/vPMo0IwQDAdBgNVHQ4EFgQUX1ZPQhjv
5ipns5MJqkTB8VtL40YwHwYDVR0jBBgwFoAUB+1ygyz45EXo1daxaezH5Lf34a0w
PAYJKoZIhvcNAQEKMC+gDzANBglghkgBZQMEAgEFAKEcMBoGCSqGSIb3DQEBCDAN
BglghkgBZQMEAgEFAAOBgQCmtvvaENmyNXOfhiWlciSVTJoyywWpC6taeFd+5ddK
DloKOy+p32teOc+gkTMJyJ9I/gKXGokaMo/iMGX/aeF9Mlprth0SBmcRHLuGVC3u
HoYhOEZlFlN7y3U8hmR/1qv/HpedM+mKU54oHtMt6xwcbO6J79/CzOY/p1C8unL9
XQ==
-----END CERTIFICATE-----
`,
};
const edwardsKey = createPrivateKey({ key: Buffer.from('MC4CAQAwBQYDK2VwBCIEIEIIHn2H1ZqPTbfyEMLkpgwbtDCCFI7hbb5510d/+rNm', 'base64'), format: 'der', type: 'pkcs8' });

const all = Object.values(pems).map((pem) => new X509Certificate(pem));
const [root, leaf, edwards] = all;

for (const [i, certificate] of all.entries()) {
  // Node crashes on the legacy form of a key whose curve has no NIST name.
  const legacy = certificate.subject !== 'CN=k1' && certificate.toLegacyObject();
  console.log(certificate, legacy, certificate.publicKey.asymmetricKeyDetails);
  console.log(`${certificate}` === Object.values(pems)[i], certificate.checkPrivateKey(edwardsKey));
  console.log(all.map((other) => [certificate.checkIssued(other), certificate.verify(other.publicKey)].join()));
}

const hosts = `shop.EXAMPLE.test a.wild.example.test a.b.wild.example.test wild.example.test *.wild.example.test
  xn--a.wild.example.test a_b.wild.example.test foo.part.example.test f.part.example.test o.part.example.test a.test
  common.example.test .example.test .wild.example.test .test shop.example.test. a.cn.example.test 192.0.2.1`;
const rules = [
  undefined, { subject: 'always' }, { subject: 'never' }, { wildcards: false }, { partialWildcards: false },
  { multiLabelWildcards: true }, { singleLabelSubdomains: true },
];
for (const host of hosts.split(/\s+/)) {
  console.log(host, rules.map((options) => leaf.checkHost(host, options) ?? edwards.checkHost(host, options)).join());
}
for (const email of ['Ana@example.TEST', 'ana@example.test', 'sub@example.test']) {
  console.log(leaf.checkEmail(email), leaf.checkEmail(email, { subject: 'always' }));
}
console.log(['192.0.2.1', '192.0.2.2', '2001:DB8::0:1', '::ffff:192.0.2.1'].map((ip) => leaf.checkIP(ip)));

const tampered = Buffer.from(leaf.raw);
tampered[tampered.indexOf('Main')]++;
console.log(new X509Certificate(tampered).verify(root.publicKey));
const forms = [leaf.raw, new DataView(Uint8Array.from(leaf.raw).buffer), `note\n${pems.leaf}${pems.root}`];
forms.push(pems.leaf.replaceAll('\n', '\r\n'), `\ufeff${pems.leaf}`);
console.log(forms.map((form) => new X509Certificate(form).fingerprint === leaf.fingerprint));

for (const mistake of [
  () => new X509Certificate('text'), () => new X509Certificate(leaf.raw.subarray(0, 99)), () => new X509Certificate(1),
  () => leaf.checkHost('a\0b'), () => leaf.checkIP('x'), () => leaf.checkHost('a', { subject: 'x' }),
  () => leaf.checkHost('a', { wildcards: 1 }), () => leaf.verify(1), () => leaf.verify(edwardsKey),
  () => leaf.checkIssued(1), () => leaf.checkPrivateKey(leaf.publicKey),
]) {
  try {
    console.log(mistake());
  } catch (error) {
    console.log(error.name, error.code, error.message.split('Received')[0]);
  }
}
