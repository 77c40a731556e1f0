package certificates

import (
	"bytes"
	"crypto/ed25519"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/json"
	"math/big"
	"testing"
)

// What the fields look like to a script is compared with Node in testdata/node/crypto/certificates.js.
func FuzzDecode(f *testing.F) {
	key := ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	template := &x509.Certificate{
		SerialNumber: big.NewInt(1), Subject: pkix.Name{CommonName: "a"}, DNSNames: []string{"a.test"},
		OCSPServer: []string{"http://a.test"}, IsCA: true, BasicConstraintsValid: true, AuthorityKeyId: []byte{1},
	}
	der, err := x509.CreateCertificate(nil, template, template, key.Public(), key)
	if err != nil || decode(der) == nil {
		f.Fatal("the seed is not read", err)
	}
	f.Add(der)
	f.Add(der[:len(der)/2])
	f.Fuzz(func(t *testing.T, input []byte) {
		certificate := decode(input)
		if certificate == nil {
			return
		}
		if _, err := json.Marshal(certificate); err != nil || !bytes.HasPrefix(input, certificate.Raw) {
			t.Errorf("%x gave %+v and %v", input, certificate, err)
		}
	})
}
