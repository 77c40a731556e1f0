package crypto

import (
	"crypto"
	"crypto/hmac"
	_ "crypto/md5" // Each of these registers itself with crypto.Hash.
	_ "crypto/sha1"
	_ "crypto/sha256"
	"crypto/sha3"
	_ "crypto/sha512" // As above.
	"hash"
	"io"
	"reflect"

	_ "golang.org/x/crypto/blake2b" // As above.
	_ "golang.org/x/crypto/blake2s"
	_ "golang.org/x/crypto/ripemd160" //nolint:staticcheck // Node offers it.

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// algorithm is a hash of fixed length, and the fuel that a kibibyte of input costs.
type algorithm struct {
	crypto.Hash
	fuelCost int64
}

func findHash(name string) (algorithm, error) {
	switch name {
	case "md5":
		return algorithm{crypto.MD5, 300}, nil
	case "sha1":
		return algorithm{crypto.SHA1, 150}, nil
	case "sha224":
		return algorithm{crypto.SHA224, 150}, nil
	case "sha256":
		return algorithm{crypto.SHA256, 150}, nil
	case "sha384":
		return algorithm{crypto.SHA384, 300}, nil
	case "sha512":
		return algorithm{crypto.SHA512, 300}, nil
	case "sha512-224":
		return algorithm{crypto.SHA512_224, 300}, nil
	case "sha512-256":
		return algorithm{crypto.SHA512_256, 300}, nil
	case "sha3-224":
		return algorithm{crypto.SHA3_224, 600}, nil
	case "sha3-256":
		return algorithm{crypto.SHA3_256, 600}, nil
	case "sha3-384":
		return algorithm{crypto.SHA3_384, 800}, nil
	case "sha3-512":
		return algorithm{crypto.SHA3_512, 1100}, nil
	case "ripemd160":
		return algorithm{crypto.RIPEMD160, 1500}, nil
	case "blake2b512":
		return algorithm{crypto.BLAKE2b_512, 250}, nil
	case "blake2s256":
		return algorithm{crypto.BLAKE2s_256, 350}, nil
	}
	return algorithm{}, unsupported("this use of the digest '%.40s' in crypto", name)
}

func (a algorithm) write(m hostcall.Meter, to io.Writer, data []byte) error {
	return hostcall.InPieces(m, data, a.fuelCost, func(piece []byte) { _, _ = to.Write(piece) }) // A hash cannot fail.
}

func (a algorithm) sum(m hostcall.Meter, data []byte) ([]byte, error) {
	h := a.New()
	if err := a.write(m, h, data); err != nil {
		return nil, err
	}
	return h.Sum(nil), nil
}

// mac shortens a long key itself, as HMAC would, so that the work is metered.
func (a algorithm) mac(m hostcall.Meter, key []byte) (hash.Hash, error) {
	if len(key) > pieceSize {
		var err error
		if key, err = a.sum(m, key); err != nil {
			return nil, err
		}
	}
	return hmac.New(a.New, key), m.Burn(a.fuelCost/2 + a.fuelCost*int64(len(key))>>10)
}

// hasher is a hash, an HMAC or a SHAKE in progress.
type hasher struct {
	algorithm
	state io.Writer
	keyed bool
}

func (*hasher) closable() {}

// newHasher reads the arguments (name, key?).
func newHasher(c *hostcall.Call) (*hasher, error) {
	name := c.String(0)
	switch {
	case name == "shake128" && !c.Has(1):
		return &hasher{algorithm: algorithm{fuelCost: 500}, state: sha3.NewSHAKE128()}, nil
	case name == "shake256" && !c.Has(1):
		return &hasher{algorithm: algorithm{fuelCost: 600}, state: sha3.NewSHAKE256()}, nil
	}
	a, err := findHash(name)
	if err != nil {
		return nil, err
	}
	if !c.Has(1) {
		return &hasher{algorithm: a, state: a.New()}, nil
	}
	mac, err := a.mac(c, c.Bytes(1))
	return &hasher{a, mac, true}, err
}

// absorb takes the arguments from first on, each bytes or a string.
func (h *hasher) absorb(c *hostcall.Call, first int) error {
	for i := first; i < c.Args.Len(); i++ {
		if err := h.write(c, h.state, c.Data(i)); err != nil {
			return err
		}
	}
	return nil
}

// clone copies the state as it lies in memory, since RIPEMD-160 offers no other way. No unkeyed
// hash refers to memory that it changes.
func (h *hasher) clone() *hasher {
	state := reflect.ValueOf(h.state).Elem()
	copied := reflect.New(state.Type())
	copied.Elem().Set(state)
	return &hasher{algorithm: h.algorithm, state: copied.Interface().(io.Writer)}
}

// finish leaves the state as it is. Only a SHAKE minds the length.
func (h *hasher) finish(c *hostcall.Call, length int) ([]byte, error) {
	if fixed, ok := h.state.(hash.Hash); ok {
		return fixed.Sum(nil), c.Burn(h.fuelCost / 8)
	}
	output, err := c.Buffer(length)
	if err != nil {
		return nil, err
	}
	output, shake := output[:length], h.clone().state.(*sha3.SHAKE)
	return output, hostcall.InPieces(c, output, h.fuelCost, func(piece []byte) { _, _ = shake.Read(piece) })
}

// digestOnce(name, key?, length, ...data) returns the digest.
func digestOnce(c *hostcall.Call) (any, error) {
	h, err := newHasher(c)
	if err != nil {
		return nil, err
	}
	if err := h.absorb(c, 3); err != nil {
		return nil, err
	}
	return h.finish(c, c.Int(2))
}

// openHash(name, key?) returns a handle.
func openHash(c *hostcall.Call) (any, error) {
	h, err := newHasher(c)
	if err != nil {
		return nil, err
	}
	return keep(c, h)
}

// updateHash(handle, ...data)
func updateHash(c *hostcall.Call) (any, error) {
	return nil, hostcall.Handle[*hasher](c, 0).absorb(c, 1)
}

// copyHash(handle) returns another handle.
func copyHash(c *hostcall.Call) (any, error) {
	h := hostcall.Handle[*hasher](c, 0)
	if h.keyed {
		return nil, errBadCall()
	}
	return keep(c, h.clone())
}

// finishHash(handle, length) returns the digest.
func finishHash(c *hostcall.Call) (any, error) {
	return hostcall.Handle[*hasher](c, 0).finish(c, c.Int(1))
}
