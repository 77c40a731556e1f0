package store

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"errors"
	"hash"
	"strings"
)

// Checksum is what a tarball must hash to.
type Checksum struct {
	algorithm string
	digest    []byte
	newHash   func() hash.Hash
}

// ParseChecksum takes the strongest hash of a Subresource Integrity string, or else the SHA-1 in hex
// that old packages have.
func ParseChecksum(integrity, shasum string) (Checksum, error) {
	if digest, err := hex.DecodeString(shasum); err == nil {
		integrity += " sha1-" + base64.StdEncoding.EncodeToString(digest)
	}
	for _, sum := range []Checksum{{"sha512", nil, sha512.New}, {"sha384", nil, sha512.New384},
		{"sha256", nil, sha256.New}, {"sha1", nil, sha1.New}} {
		for field := range strings.FieldsSeq(integrity) {
			field, _, _ = strings.Cut(field, "?")
			encoded, matches := strings.CutPrefix(field, sum.algorithm+"-")
			if digest, err := base64.StdEncoding.DecodeString(encoded); matches && err == nil &&
				len(digest) == sum.newHash().Size() {
				sum.digest = digest
				return sum, nil
			}
		}
	}
	return Checksum{}, errors.New("the registry gives no checksum for it")
}

// Key names the content in the store.
func (c Checksum) Key() string {
	return c.algorithm + "-" + hex.EncodeToString(c.digest[:min(len(c.digest), 24)])
}
