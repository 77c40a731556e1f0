package crypto

import (
	"bytes"
	"crypto/ecdh"
	"crypto/ed25519"
	"encoding/base64"
	"math/big"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	// longestModulus is OpenSSL's limit too. It bounds every step that cannot be interrupted.
	longestModulus = 16384
	// longestKey bounds a key in any encoding.
	longestKey = 64 << 10
	// edwardsFuel is the fuel for one operation on Curve25519.
	edwardsFuel = 12_000
)

// octets are bytes that JSON holds in base64url.
type octets []byte

func (o octets) MarshalText() ([]byte, error) { return base64.RawURLEncoding.AppendEncode(nil, o), nil }

func (o *octets) UnmarshalText(text []byte) (err error) {
	*o, err = base64.RawURLEncoding.AppendDecode([]byte{}, text)
	return err
}

func (o octets) number() *big.Int { return new(big.Int).SetBytes(o) }

// key is an asymmetric key as a JWK. The guest holds it, so there is nothing to free on the host.
type key struct {
	Type  string `json:"kty"`
	N     octets `json:"n,omitempty"`
	E     octets `json:"e,omitempty"`
	X     octets `json:"x,omitempty"`
	Y     octets `json:"y,omitempty"`
	Curve string `json:"crv,omitempty"`
	D     octets `json:"d,omitempty"`
	P     octets `json:"p,omitempty"`
	Q     octets `json:"q,omitempty"`
	DP    octets `json:"dp,omitempty"`
	DQ    octets `json:"dq,omitempty"`
	QI    octets `json:"qi,omitempty"`
}

func (k *key) isPrivate() bool { return k.D != nil }

func keyArgument(c *hostcall.Call, i int) (*key, error) {
	if len(c.String(i)) > longestKey {
		return nil, unsupported("a key of more than %d bits in crypto", longestModulus)
	}
	k := new(key)
	c.JSON(i, k)
	return k, k.checkSizes()
}

// checkSizes is cheap, and enough to bound the work that any use of the key causes.
func (k *key) checkSizes() error {
	switch k.Type {
	case "RSA":
		for _, part := range []*octets{&k.N, &k.E, &k.D, &k.P, &k.Q, &k.DP, &k.DQ, &k.QI} {
			if *part != nil {
				*part = append(octets{}, bytes.TrimLeft(*part, "\x00")...)
			}
			if len(*part) > longestModulus/8 {
				return unsupported("a key of more than %d bits in crypto", longestModulus)
			}
		}
		if len(k.N) == 0 || len(k.E) == 0 || len(k.P)+len(k.Q) > len(k.N)+1 {
			return failure("bad RSA key")
		}
	case "EC":
		curve, err := findCurve(k.Curve)
		if err != nil {
			return err
		}
		for _, part := range []*octets{&k.X, &k.Y, &k.D} {
			if part.number().BitLen() > 8*curve.size {
				return failure("bad EC key")
			}
			if *part != nil {
				*part = part.number().FillBytes(make([]byte, curve.size))
			}
		}
	case "OKP":
		if k.Curve != "Ed25519" && k.Curve != "X25519" {
			return unsupported("%.20s keys in crypto", k.Curve)
		}
		if k.isPrivate() && len(k.D) != 32 || !k.isPrivate() && len(k.X) != 32 {
			return failure("bad OKP key")
		}
	default:
		return errBadCall()
	}
	return nil
}

// complete checks a key that comes from outside, and works out a missing public half.
func (k *key) complete(m hostcall.Meter) error {
	if err := k.checkSizes(); err != nil {
		return err
	}
	switch {
	case k.Type == "EC":
		return k.completeEC(m)
	case k.Type == "RSA" || !k.isPrivate():
		return nil
	case k.Curve == "Ed25519":
		k.X = octets(ed25519.NewKeyFromSeed(k.D)[ed25519.SeedSize:])
	default:
		private, err := ecdh.X25519().NewPrivateKey(k.D)
		if err != nil {
			return failure("bad OKP key")
		}
		k.X = private.PublicKey().Bytes()
	}
	return m.Burn(edwardsFuel)
}

// completeKey(jwk) returns it checked and in its normal form.
func completeKey(c *hostcall.Call) (any, error) {
	k, err := keyArgument(c, 0)
	if err != nil {
		return nil, err
	}
	return k, k.complete(c)
}

// prepareKeyPair("RSA", bits, exponent) or ("EC" or "OKP", curve) makes a private key.
func prepareKeyPair(c *hostcall.Call, _ func(int) []byte) (task, error) {
	k := &key{Type: c.String(0)}
	if k.Type == "RSA" {
		bits, exponent := c.Int(1), c.Int(2)
		if bits < 512 || bits > longestModulus || exponent < 3 || exponent%2 == 0 || exponent >= 1<<31 {
			return nil, unsupported("an RSA key of %d bits with the exponent %d in crypto", bits, exponent)
		}
		return func(m *hostcall.Job) (any, error) { return generateRSA(m, bits, exponent) }, nil
	}
	k.Curve, k.D = c.String(1), randomBytes(32)
	if k.Type == "EC" {
		curve, err := findCurve(k.Curve)
		if err != nil {
			return nil, err
		}
		k.D = curve.randomScalar()
	}
	return func(m *hostcall.Job) (any, error) { return k, k.complete(m) }, nil
}

// agree(privateKey, publicKey) returns their shared secret.
func agree(c *hostcall.Call) (any, error) {
	ours, err := keyArgument(c, 0)
	if err != nil {
		return nil, err
	}
	theirs, err := keyArgument(c, 1)
	if err != nil {
		return nil, err
	}
	switch {
	case ours.Curve != theirs.Curve || ours.Type != theirs.Type:
		return nil, failure("mismatching domain parameters")
	case ours.Type == "EC":
		curve, err := ours.useCurve(c)
		if err != nil {
			return nil, err
		}
		return curve.agree(ours.D, theirs.point())
	case ours.Curve == "X25519":
		if err := c.Burn(2 * edwardsFuel); err != nil {
			return nil, err
		}
		return agreeOn(ecdh.X25519(), ours.D, theirs.X)
	}
	return nil, errWrongKeyType()
}

func agreeOn(curve ecdh.Curve, scalar, point []byte) ([]byte, error) {
	private, err := curve.NewPrivateKey(scalar)
	if err != nil {
		return nil, failure("bad scalar")
	}
	public, err := curve.NewPublicKey(point)
	if err != nil {
		return nil, failure("bad point")
	}
	secret, err := private.ECDH(public)
	if err != nil {
		return nil, failure("failed during derivation")
	}
	return secret, nil
}

func errWrongKeyType() error { return failure("operation not supported for this keytype") }
