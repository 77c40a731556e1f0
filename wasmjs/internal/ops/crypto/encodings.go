package crypto

// This file handles keys as scripts give and get them: PEM or DER, with or without a passphrase.

import (
	"bytes"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/asn1"
	"encoding/pem"
	"errors"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// decodeKey(data, type, wantPrivate, passphrase?) returns a key. The type is "pem" or a type of DER.
func decodeKey(c *hostcall.Call) (any, error) {
	data, kind, wantPrivate := c.Bytes(0), c.String(1), c.Bool(2)
	var passphrase []byte
	if c.Has(3) {
		passphrase = append([]byte{}, c.Bytes(3)[:min(len(c.Bytes(3)), longestKey)]...)
	}
	if len(data) > 16*longestKey { // A PEM file may hold certificates too.
		return nil, unsupported("a key of more than a megabyte in crypto")
	}
	if err := c.Burn(int64(len(data)) * 4); err != nil {
		return nil, err
	}
	k, err := readKey(c, data, kind, wantPrivate, passphrase)
	if err == nil {
		err = k.complete(c)
	}
	if err == nil && wantPrivate && !k.isPrivate() {
		err = errMalformed()
	}
	known, ok := errors.AsType[*hostcall.Error](err)
	switch {
	case !ok || known.Message == "bad decrypt":
		return k, err
	case known.Message == "passphrase needed" && kind == "pem":
		return nil, failure("interrupted or cancelled")
	case known.Message == "passphrase needed":
		return nil, err
	case kind == "pem":
		return nil, failure("unsupported")
	case kind == "spki":
		return nil, failure("bad spki")
	}
	return nil, errMalformed()
}

func readKey(m hostcall.Meter, data []byte, kind string, wantPrivate bool, passphrase []byte) (*key, error) {
	var err error
	if kind == "pem" {
		if data, kind, err = fromPEM(data, wantPrivate, passphrase); err != nil {
			return nil, err
		}
	}
	var locked encryptedKey
	if kind == "pkcs8" && parses(data, &locked) {
		if data, err = locked.open(m, passphrase); err != nil {
			return nil, err
		}
	}
	return fromDER(data, kind)
}

// fromPEM returns the first block that holds a key of the wanted kind.
func fromPEM(text []byte, wantPrivate bool, passphrase []byte) (der []byte, kind string, err error) {
	kinds := map[string]string{
		"PUBLIC KEY": "spki", "RSA PUBLIC KEY": "pkcs1", "CERTIFICATE": "spki", "DSA PRIVATE KEY": "dsa",
		"PRIVATE KEY": "pkcs8", "ENCRYPTED PRIVATE KEY": "pkcs8", "RSA PRIVATE KEY": "pkcs1", "EC PRIVATE KEY": "sec1",
	}
	text = bytes.TrimPrefix(text, []byte("\ufeff"))
	//nolint:staticcheck // Node reads the old kind of encrypted PEM.
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		kind = kinds[block.Type]
		switch {
		case kind == "" || wantPrivate && !strings.Contains(block.Type, "PRIVATE"):
			continue
		case kind == "dsa":
			return nil, "", unsupported("DSA keys in crypto")
		case block.Type == "CERTIFICATE":
			certificate, err := x509.ParseCertificate(block.Bytes)
			if err != nil {
				return nil, "", unsupported("the key of this certificate in crypto (%v)", err)
			}
			return certificate.RawSubjectPublicKeyInfo, kind, nil
		case !x509.IsEncryptedPEMBlock(block):
			return block.Bytes, kind, nil
		case passphrase == nil:
			return nil, "", failure("passphrase needed")
		}
		if der, err = x509.DecryptPEMBlock(block, passphrase); err != nil {
			return nil, "", failure("bad decrypt")
		}
		return der, kind, nil
	}
	return nil, "", errMalformed()
}

// encodeKey(key, type, asPEM, cipher?, passphrase?) returns a string of PEM or the bytes of DER.
func encodeKey(c *hostcall.Call) (any, error) {
	k, err := keyArgument(c, 0)
	if err != nil {
		return nil, err
	}
	block := new(pem.Block)
	if block.Bytes, block.Type, err = k.toDER(c.String(1)); err != nil {
		return nil, err
	}
	if err := c.Burn(2000 + int64(len(block.Bytes))); err != nil {
		return nil, err
	}
	if c.Has(3) {
		passphrase := c.Bytes(4)
		if block, err = lock(c, block, c.String(3), passphrase[:min(len(passphrase), longestKey)]); err != nil {
			return nil, err
		}
	}
	if c.Bool(2) {
		return string(pem.EncodeToMemory(block)), nil
	}
	return block.Bytes, nil
}

// These are the structures of PBES2, from RFC 8018.
type (
	encryptedKey struct {
		Scheme pkix.AlgorithmIdentifier
		Data   []byte
	}
	pbes2Parameters  struct{ Derivation, Cipher pkix.AlgorithmIdentifier }
	pbkdf2Parameters struct {
		Salt      []byte
		Rounds    int
		KeyLength int                      `asn1:"optional"`
		MAC       pkix.AlgorithmIdentifier `asn1:"optional"`
	}
)

const (
	oidPBES2  = "1.2.840.113549.1.5.13"
	oidPBKDF2 = "1.2.840.113549.1.5.12"
)

func macNames() registry {
	return registry{
		"": "sha1", "1.2.840.113549.2.7": "sha1", "1.2.840.113549.2.8": "sha224", "1.2.840.113549.2.9": "sha256",
		"1.2.840.113549.2.10": "sha384", "1.2.840.113549.2.11": "sha512",
	}
}

// keyCipher is a cipher, in CBC mode, that may protect a private key.
type keyCipher struct {
	name, oid, family string
	keySize, ivSize   int
	legacy            x509.PEMCipher
}

func findKeyCipher(nameOrOID string) (keyCipher, error) {
	for _, each := range []keyCipher{
		{"aes-128-cbc", "2.16.840.1.101.3.4.1.2", "aes", 16, 16, x509.PEMCipherAES128},
		{"aes-192-cbc", "2.16.840.1.101.3.4.1.22", "aes", 24, 16, x509.PEMCipherAES192},
		{"aes-256-cbc", "2.16.840.1.101.3.4.1.42", "aes", 32, 16, x509.PEMCipherAES256},
		{"des-ede3-cbc", "1.2.840.113549.3.7", "des", 24, 8, x509.PEMCipher3DES},
	} {
		if each.name == nameOrOID || each.oid == nameOrOID {
			return each, nil
		}
	}
	return keyCipher{}, unsupported("private keys encrypted with %.60s in crypto", nameOrOID)
}

func (k keyCipher) apply(m hostcall.Meter, derivation pbkdf2Parameters, passphrase, iv, data []byte,
	encrypt bool) ([]byte, error) {
	hash, err := findHash(macNames()[derivation.MAC.Algorithm.String()])
	if err != nil {
		return nil, err
	}
	secret := make([]byte, k.keySize)
	if err := pbkdf2(m, hash, passphrase, derivation.Salt, derivation.Rounds, secret); err != nil {
		return nil, err
	}
	state, err := newCiphering(k.family, "cbc", secret, iv, encrypt)
	if err != nil {
		return nil, err
	}
	output, err := state.update(nil, data, true)
	if err != nil {
		return nil, err
	}
	last, err := state.finish(true)
	return append(output, last...), err
}

func lock(m hostcall.Meter, plain *pem.Block, cipherName string, passphrase []byte) (*pem.Block, error) {
	chosen, err := findKeyCipher(cipherName)
	if err != nil {
		return nil, err
	}
	if plain.Type != "PRIVATE KEY" {
		//nolint:staticcheck // Node writes the old kind of encrypted PEM.
		return x509.EncryptPEMBlock(rand.Reader, plain.Type, plain.Bytes, passphrase, chosen.legacy)
	}
	iv := randomBytes(chosen.ivSize)
	derivation := pbkdf2Parameters{
		Salt: randomBytes(16), Rounds: 2048, MAC: withParameters(macNames().identify("sha256"), asn1.NullRawValue),
	}
	data, err := chosen.apply(m, derivation, passphrase, iv, plain.Bytes, true)
	scheme := withParameters(identifier(oidPBES2), pbes2Parameters{
		withParameters(identifier(oidPBKDF2), derivation), withParameters(identifier(chosen.oid), iv),
	})
	return &pem.Block{Type: "ENCRYPTED PRIVATE KEY", Bytes: marshal(encryptedKey{scheme, data})}, err
}

func (e encryptedKey) open(m hostcall.Meter, passphrase []byte) ([]byte, error) {
	if passphrase == nil {
		return nil, failure("passphrase needed")
	}
	var scheme pbes2Parameters
	if e.Scheme.Algorithm.String() != oidPBES2 || !parses(e.Scheme.Parameters.FullBytes, &scheme) ||
		scheme.Derivation.Algorithm.String() != oidPBKDF2 {
		return nil, unsupported("private keys encrypted without PBKDF2 in crypto")
	}
	chosen, err := findKeyCipher(scheme.Cipher.Algorithm.String())
	if err != nil {
		return nil, err
	}
	var derivation pbkdf2Parameters
	var iv []byte
	if !parses(scheme.Derivation.Parameters.FullBytes, &derivation) ||
		!parses(scheme.Cipher.Parameters.FullBytes, &iv) ||
		derivation.Rounds < 1 {
		return nil, errMalformed()
	}
	der, err := chosen.apply(m, derivation, passphrase, iv, e.Data, false)
	if err == nil && !parses(der, new(pkcs8Private)) {
		return nil, failure("bad decrypt") // A wrong passphrase gave good padding by chance.
	}
	return der, err
}
