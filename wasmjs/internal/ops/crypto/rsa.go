package crypto

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"errors"
	"math/big"
	"reflect"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// The paddings, as crypto.constants numbers them.
const (
	paddingPKCS1 = 1
	paddingNone  = 3
	paddingOAEP  = 4
	paddingPSS   = 6
)

func (k *key) publicRSA(m hostcall.Meter) (*rsa.PublicKey, error) {
	n, e := k.N.number(), k.E.number()
	if n.BitLen() < 1024 {
		return nil, unsupported("using an RSA key of fewer than 1024 bits in crypto")
	}
	if e.BitLen() > 31 || e.BitLen() < 2 || e.Bit(0) == 0 || n.Bit(0) == 0 {
		return nil, unsupported("an RSA key with an unusual exponent or modulus in crypto")
	}
	return &rsa.PublicKey{N: n, E: int(e.Int64())}, m.Burn(int64(len(k.N) * len(k.N) / 4))
}

// lastRSA spares a job that uses one private key again and again from checking it every time.
type lastRSA struct {
	source *key
	key    *rsa.PrivateKey
}

func (k *key) privateRSA(c *hostcall.Call) (*rsa.PrivateKey, error) {
	public, err := k.publicRSA(c)
	if err != nil {
		return nil, err
	}
	if max(len(k.P), len(k.Q)) > len(k.N)*2/3 {
		return nil, unsupported("an RSA key whose primes are far apart in size in crypto")
	}
	if err := c.BurnStep(powerFuel(4*len(k.N)) * 3); err != nil {
		return nil, err
	}
	last := hostcall.State[lastRSA](c.Job)
	if reflect.DeepEqual(last.source, k) {
		return last.key, nil
	}
	private := &rsa.PrivateKey{
		PublicKey: *public, D: k.D.number(), Primes: []*big.Int{k.P.number(), k.Q.number()},
		Precomputed: rsa.PrecomputedValues{Dp: k.DP.number(), Dq: k.DQ.number(), Qinv: k.QI.number()},
	}
	if private.Precompute(); private.Validate() != nil {
		return nil, unsupported("an RSA key whose parts do not agree in crypto")
	}
	*last = lastRSA{k, private}
	return private, nil
}

func errTooLong() error { return failure("data too large for key size") }

func translateRSA(output []byte, err error) ([]byte, error) {
	switch {
	case err == nil:
		return output, nil
	case errors.Is(err, rsa.ErrMessageTooLong):
		return nil, errTooLong()
	case errors.Is(err, rsa.ErrDecryption):
		return nil, failure("oaep decoding error")
	}
	return nil, unsupported("this use of RSA in crypto (%v)", err)
}

// pssOptions turns OpenSSL's salt lengths into Go's, which cannot say "none".
func pssOptions(saltLength int) (*rsa.PSSOptions, error) {
	switch {
	case saltLength == -2:
		return &rsa.PSSOptions{SaltLength: rsa.PSSSaltLengthAuto}, nil
	case saltLength == -1:
		return &rsa.PSSOptions{SaltLength: rsa.PSSSaltLengthEqualsHash}, nil
	case saltLength > 0:
		return &rsa.PSSOptions{SaltLength: min(saltLength, longestModulus)}, nil
	}
	return nil, unsupported("RSA-PSS with a saltLength of %d in crypto", saltLength)
}

func signRSA(c *hostcall.Call, s *signing) ([]byte, error) {
	private, err := s.key.privateRSA(c)
	if err != nil {
		return nil, err
	}
	if s.pss == nil {
		return translateRSA(rsa.SignPKCS1v15(nil, private, s.hash.Hash, s.message))
	}
	return translateRSA(rsa.SignPSS(rand.Reader, private, s.hash.Hash, s.message, s.pss))
}

func verifyRSA(m hostcall.Meter, s *signing, signature []byte) (bool, error) {
	public, err := s.key.publicRSA(m)
	if err != nil {
		return false, err
	}
	if s.pss == nil {
		err = rsa.VerifyPKCS1v15(public, s.hash.Hash, s.message, signature)
	} else {
		err = rsa.VerifyPSS(public, s.hash.Hash, s.message, signature, s.pss)
	}
	if err == nil || errors.Is(err, rsa.ErrVerification) || errors.Is(err, rsa.ErrMessageTooLong) {
		return err == nil, nil
	}
	_, err = translateRSA(nil, err)
	return false, err
}

// transformRSA(operation, key, data, padding, hash, label) does the work of publicEncrypt, publicDecrypt,
// privateEncrypt and privateDecrypt.
func transformRSA(c *hostcall.Call) (any, error) {
	operation, data, padding, label := c.String(0), c.Bytes(2), c.Int(3), c.Bytes(5)
	k, err := keyArgument(c, 1)
	if err != nil {
		return nil, err
	}
	if k.Type != "RSA" {
		return nil, errWrongKeyType()
	}
	hash, err := findHash(c.String(4))
	if err != nil {
		return nil, err
	}
	if len(label) > longestKey {
		return nil, unsupported("an oaepLabel of more than %d bytes in crypto", longestKey)
	}
	public, err := k.publicRSA(c)
	if err != nil {
		return nil, err
	}
	if data, err = fitModulus(public, data, operation == "publicEncrypt" || operation == "privateEncrypt",
		padding); err != nil {
		return nil, err
	}
	var private *rsa.PrivateKey
	if operation == "privateEncrypt" || operation == "privateDecrypt" {
		if private, err = k.privateRSA(c); err != nil {
			return nil, err
		}
	}
	//nolint:staticcheck // Node offers the padding of PKCS #1 v1.5.
	switch {
	case padding == paddingNone && private == nil:
		return publicPower(public, data), nil
	case padding == paddingOAEP && operation == "publicEncrypt":
		return translateRSA(rsa.EncryptOAEP(hash.New(), rand.Reader, public, data, label))
	case padding == paddingOAEP && operation == "privateDecrypt":
		return translateRSA(rsa.DecryptOAEP(hash.New(), nil, private, data, label))
	case padding == paddingPKCS1 && operation == "publicEncrypt":
		return translateRSA(rsa.EncryptPKCS1v15(rand.Reader, public, data))
	case padding == paddingPKCS1 && operation == "privateEncrypt" && len(data) > 0:
		return translateRSA(rsa.SignPKCS1v15(nil, private, 0, data))
	case padding == paddingPKCS1 && operation == "publicDecrypt":
		return unpadSigned(publicPower(public, data))
	case padding == paddingPKCS1 && operation == "privateDecrypt":
		// For bad padding OpenSSL makes up a message, which Go has no way to.
		if plain, err := rsa.DecryptPKCS1v15(nil, private, data); err == nil {
			return plain, nil
		}
	}
	return nil, unsupported("crypto.%.20s of this data with the padding %d", operation, padding)
}

// fitModulus checks input that is used as a number, and gives it the modulus's length.
func fitModulus(public *rsa.PublicKey, data []byte, encrypting bool, padding int) ([]byte, error) {
	switch {
	case encrypting && len(data) > public.Size():
		return nil, errTooLong()
	case encrypting && padding != paddingNone:
		return data, nil
	case encrypting && len(data) < public.Size():
		return nil, failure("data too small for key size")
	case len(data) > public.Size():
		return nil, failure("data greater than mod len")
	}
	number := octets(data).number()
	if number.Cmp(public.N) >= 0 {
		return nil, failure("data too large for modulus")
	}
	return number.FillBytes(make([]byte, public.Size())), nil
}

func publicPower(public *rsa.PublicKey, data []byte) []byte {
	number := octets(data).number()
	return number.Exp(number, big.NewInt(int64(public.E)), public.N).FillBytes(make([]byte, public.Size()))
}

func unpadSigned(block []byte) ([]byte, error) {
	const shortestPadding = 8
	rest := block[2:]
	for len(rest) > 0 && rest[0] == 0xff {
		rest = rest[1:]
	}
	if !bytes.HasPrefix(block, []byte{0, 1}) || len(block)-2-len(rest) < shortestPadding || len(rest) == 0 ||
		rest[0] != 0 {
		return nil, failure("invalid padding")
	}
	return rest[1:], nil
}
