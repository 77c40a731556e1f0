package crypto

import (
	"crypto/ecdh"
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"math/big"
	"slices"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
	koblitzdsa "github.com/decred/dcrd/dcrec/secp256k1/v4/ecdsa"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// arithmetic is a curve's library. Points are uncompressed, and scalars of the curve's size.
type arithmetic interface {
	order() *big.Int
	// decode returns nil for what is not a point. It takes the compressed form too.
	decode(point []byte) []byte
	publicOf(scalar []byte) ([]byte, error)
	agree(scalar, point []byte) ([]byte, error)
	sign(scalar, digest []byte) (r, s *big.Int, err error)
	verify(point, digest []byte, r, s *big.Int) bool
}

type curve struct {
	arithmetic
	// size is that of a coordinate in bytes, and fuelCost is the fuel for one operation.
	size     int
	fuelCost int64
}

func findCurve(name string) (curve, error) {
	switch name {
	case "P-256":
		return curve{nist{elliptic.P256(), ecdh.P256()}, 32, 15_000}, nil
	case "P-384":
		return curve{nist{elliptic.P384(), ecdh.P384()}, 48, 150_000}, nil
	case "P-521":
		return curve{nist{elliptic.P521(), ecdh.P521()}, 66, 400_000}, nil
	case "secp256k1":
		return curve{koblitz{}, 32, 40_000}, nil
	}
	return curve{}, unsupported("the curve '%.40s' in crypto", name)
}

func (c curve) randomScalar() []byte {
	// With so many spare bits, the remainder has no bias to speak of.
	one := big.NewInt(1)
	scalar := octets(randomBytes(c.size + 16)).number()
	scalar.Mod(scalar, new(big.Int).Sub(c.order(), one)).Add(scalar, one)
	return scalar.FillBytes(make([]byte, c.size))
}

func (k *key) useCurve(m hostcall.Meter) (curve, error) {
	found, err := findCurve(k.Curve)
	if err != nil {
		return found, err
	}
	return found, m.Burn(found.fuelCost)
}

func (k *key) point() []byte { return slices.Concat([]byte{4}, k.X, k.Y) }

func (k *key) setPoint(c curve, encoded []byte) error {
	if len(encoded) == 1+2*c.size && encoded[0] == 6|encoded[2*c.size]&1 {
		encoded = slices.Concat([]byte{4}, encoded[1:]) // The hybrid form.
	}
	point := c.decode(encoded)
	if point == nil {
		return failure("bad point")
	}
	k.X, k.Y = point[1:1+c.size], point[1+c.size:]
	return nil
}

func (k *key) completeEC(m hostcall.Meter) error {
	c, err := k.useCurve(m)
	if err != nil {
		return err
	}
	point := k.point()
	if k.isPrivate() && k.X == nil {
		if point, err = c.publicOf(k.D); err != nil {
			return err
		}
	}
	if k.setPoint(c, point) != nil {
		return failure("bad EC key")
	}
	return nil
}

// decodePoint(curve, point) returns a public key.
func decodePoint(c *hostcall.Call) (any, error) {
	k := &key{Type: "EC", Curve: c.String(0)}
	found, err := k.useCurve(c)
	if err != nil {
		return nil, err
	}
	return k, k.setPoint(found, c.Bytes(1))
}

type nist struct {
	curve    elliptic.Curve
	exchange ecdh.Curve
}

func (n nist) order() *big.Int { return n.curve.Params().N }

func (n nist) decode(point []byte) []byte {
	if x, y := elliptic.UnmarshalCompressed(n.curve, point); x != nil {
		size := len(point) - 1
		return slices.Concat([]byte{4}, point[1:], y.FillBytes(make([]byte, size)))
	}
	if public, err := n.exchange.NewPublicKey(point); err == nil {
		return public.Bytes()
	}
	return nil
}

func (n nist) publicOf(scalar []byte) ([]byte, error) {
	private, err := n.exchange.NewPrivateKey(scalar)
	if err != nil {
		return nil, failure("bad scalar")
	}
	return private.PublicKey().Bytes(), nil
}

func (n nist) agree(scalar, point []byte) ([]byte, error) { return agreeOn(n.exchange, scalar, point) }

func (n nist) sign(scalar, digest []byte) (r, s *big.Int, err error) {
	private, err := ecdsa.ParseRawPrivateKey(n.curve, scalar)
	if err != nil {
		return nil, nil, failure("bad scalar")
	}
	return ecdsa.Sign(rand.Reader, private, digest)
}

func (n nist) verify(point, digest []byte, r, s *big.Int) bool {
	public, err := ecdsa.ParseUncompressedPublicKey(n.curve, point)
	return err == nil && ecdsa.Verify(public, digest, r, s)
}

// koblitz is the curve secp256k1.
type koblitz struct{}

func (koblitz) order() *big.Int { return secp256k1.Params().N }

func (koblitz) decode(point []byte) []byte {
	public, err := secp256k1.ParsePubKey(point)
	if err != nil {
		return nil
	}
	return public.SerializeUncompressed()
}

func koblitzScalar(value []byte) (*secp256k1.ModNScalar, error) {
	scalar := new(secp256k1.ModNScalar)
	if len(value) > 32 || scalar.SetByteSlice(value) || scalar.IsZero() {
		return nil, failure("bad scalar")
	}
	return scalar, nil
}

func (koblitz) publicOf(scalar []byte) ([]byte, error) {
	d, err := koblitzScalar(scalar)
	if err != nil {
		return nil, err
	}
	return secp256k1.NewPrivateKey(d).PubKey().SerializeUncompressed(), nil
}

func (koblitz) agree(scalar, point []byte) ([]byte, error) {
	d, err := koblitzScalar(scalar)
	if err != nil {
		return nil, err
	}
	public, err := secp256k1.ParsePubKey(point)
	if err != nil {
		return nil, failure("bad point")
	}
	return secp256k1.GenerateSharedSecret(secp256k1.NewPrivateKey(d), public), nil
}

func (koblitz) sign(scalar, digest []byte) (r, s *big.Int, err error) {
	d, err := koblitzScalar(scalar)
	if err != nil {
		return nil, nil, err
	}
	signature := koblitzdsa.Sign(secp256k1.NewPrivateKey(d), digest)
	first, second := signature.R(), signature.S()
	rBytes, sBytes := first.Bytes(), second.Bytes()
	return octets(rBytes[:]).number(), octets(sBytes[:]).number(), nil
}

func (koblitz) verify(point, digest []byte, r, s *big.Int) bool {
	public, badPoint := secp256k1.ParsePubKey(point)
	first, badR := koblitzScalar(r.Bytes())
	second, badS := koblitzScalar(s.Bytes())
	return badPoint == nil && badR == nil && badS == nil &&
		koblitzdsa.NewSignature(first, second).Verify(digest, public)
}
