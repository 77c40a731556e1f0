package crypto

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rsa"
	"encoding/asn1"
	"math/big"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// signing holds the arguments (key, hash, message, padding, saltLength, fixedWidth) that sign and
// verify share. The message is a digest, except for Ed25519.
type signing struct {
	key     *key
	hash    algorithm
	message []byte
	pss     *rsa.PSSOptions
	// fixedWidth asks for ECDSA's two numbers side by side instead of in DER.
	fixedWidth bool
}

type ecdsaSignature struct{ R, S *big.Int }

func readSigning(c *hostcall.Call) (*signing, error) {
	k, err := keyArgument(c, 0)
	if err != nil {
		return nil, err
	}
	s := &signing{key: k, message: c.Bytes(2), fixedWidth: c.Bool(5)}
	if k.Type == "OKP" {
		if k.Curve != "Ed25519" {
			return nil, errWrongKeyType()
		}
		const longestMessage = 256 << 20 // It is hashed twice, with no way to stop.
		if len(s.message) > longestMessage {
			return nil, unsupported("an Ed25519 signature of more than 256 MiB in crypto")
		}
		return s, c.BurnStep(edwardsFuel + int64(len(s.message)/2))
	}
	if s.hash, err = findHash(c.String(1)); err != nil {
		return nil, err
	}
	switch padding := c.Int(3); {
	case len(s.message) != s.hash.Size():
		err = errBadCall()
	case k.Type == "RSA" && padding == paddingPSS:
		s.pss, err = pssOptions(c.Int(4))
	case k.Type == "RSA" && padding != paddingPKCS1:
		err = unsupported("an RSA signature with the padding %d in crypto", padding)
	case k.Type == "RSA" && c.String(1) == "ripemd160":
		err = unsupported("an RSA signature with RIPEMD-160 in crypto") // Go gives it another identifier.
	}
	return s, err
}

func sign(c *hostcall.Call) (any, error) {
	s, err := readSigning(c)
	switch {
	case err != nil:
		return nil, err
	case !s.key.isPrivate():
		return nil, errBadCall()
	case s.key.Type == "RSA":
		return signRSA(c, s)
	case s.key.Type == "OKP":
		return ed25519.Sign(ed25519.NewKeyFromSeed(s.key.D), s.message), nil
	}
	curve, err := s.key.useCurve(c)
	if err != nil {
		return nil, err
	}
	var pair ecdsaSignature
	if pair.R, pair.S, err = curve.sign(s.key.D, s.message); err != nil {
		return nil, err
	}
	if !s.fixedWidth {
		return asn1.Marshal(pair)
	}
	return append(pair.R.FillBytes(make([]byte, curve.size)), pair.S.FillBytes(make([]byte, curve.size))...), nil
}

// verify takes the signature as its last argument.
func verify(c *hostcall.Call) (any, error) {
	signature := c.Bytes(6)
	s, err := readSigning(c)
	switch {
	case err != nil:
		return nil, err
	case s.key.Type == "RSA":
		return verifyRSA(c, s, signature)
	case s.key.Type == "OKP":
		return len(s.key.X) == ed25519.PublicKeySize && ed25519.Verify([]byte(s.key.X), s.message, signature), nil
	}
	curve, err := s.key.useCurve(c)
	if err != nil {
		return nil, err
	}
	var pair ecdsaSignature
	if s.fixedWidth {
		if len(signature) != 2*curve.size {
			return nil, failure("malformed signature")
		}
		pair = ecdsaSignature{octets(signature[:curve.size]).number(), octets(signature[curve.size:]).number()}
	} else if len(signature) > 3*curve.size || !pair.decode(signature) {
		return false, nil
	}
	return curve.verify(s.key.point(), s.message, pair.R, pair.S), nil
}

// decode takes only the one encoding that a signature has.
func (e *ecdsaSignature) decode(der []byte) bool {
	if !parses(der, e) || e.R.Sign() <= 0 || e.S.Sign() <= 0 {
		return false
	}
	again, err := asn1.Marshal(*e)
	return err == nil && bytes.Equal(again, der)
}
