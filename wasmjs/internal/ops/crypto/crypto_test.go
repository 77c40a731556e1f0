package crypto

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"testing"

	"golang.org/x/crypto/chacha20poly1305"
	libscrypt "golang.org/x/crypto/scrypt"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// allowance is a meter with little fuel and memory.
type allowance struct{ fuel int64 }

func (a *allowance) Burn(fuel int64) error {
	if a.fuel += fuel; a.fuel > 20_000_000 {
		return errors.New("out of fuel")
	}
	return nil
}

func (*allowance) Reserve(size int64) error {
	if size < 0 || size > 8<<20 {
		return errors.New("out of memory")
	}
	return nil
}

func (*allowance) Release(int64) {}

type arguments []any

func at[T any](a arguments, i int) (value T, ok bool) {
	if i < len(a) {
		value, ok = a[i].(T)
	}
	return value, ok
}

func (a arguments) Len() int                         { return len(a) }
func (a arguments) IsNullish(i int) bool             { return i >= len(a) || a[i] == nil }
func (a arguments) Bool(i int) (bool, bool)          { return at[bool](a, i) }
func (a arguments) Number(i int) (float64, bool)     { return at[float64](a, i) }
func (a arguments) String(i int) (string, bool)      { return at[string](a, i) }
func (arguments) Units(int, func(units.String)) bool { return false }

// Bytes lets a string stand for bytes, and a number for so many of them.
func (a arguments) Bytes(i int) ([]byte, bool) {
	if size, ok := at[float64](a, i); ok && size >= 0 && size < 4096 {
		return bytes.Repeat([]byte{1}, int(size)), true
	}
	text, ok := at[string](a, i)
	return []byte(text), ok
}

func sampleKeys(t testing.TB) []*key {
	t.Helper()
	rsa, err := generateRSA(&hostcall.Job{Meter: new(allowance), Context: t.Context()}, 1024, 65537)
	keys := []*key{rsa}
	for curve, kind := range map[string]string{"P-256": "EC", "secp256k1": "EC", "Ed25519": "OKP", "X25519": "OKP"} {
		k := &key{Type: kind, Curve: curve, D: bytes.Repeat([]byte{7}, 32)}
		err = errors.Join(err, k.complete(new(allowance)))
		keys = append(keys, k)
	}
	if err != nil {
		t.Fatal(err)
	}
	return keys
}

// The input is a list of calls in JSON, each an op's name and its arguments. None may panic.
func FuzzOps(f *testing.F) {
	add := func(calls ...arguments) {
		text, _ := json.Marshal(calls)
		f.Add(text)
	}
	add(arguments{"openHash", "shake128"}, arguments{"copyHash", 1}, arguments{"finishHash", 2, -1},
		arguments{"close", 1})
	add(arguments{"scrypt", 1, 1, 4, 2, 2, 9}, arguments{"pbkdf2", "md5", 1, 1, 2, 40},
		arguments{"hkdf", "sha1", 1, 0, 0, 40})
	add(arguments{"wrapKey", 16, 8, 0, false}, arguments{"prime", 2}, arguments{"isPrime", 0},
		arguments{"decodePoint", "P-521", 0})
	for _, mode := range []string{"gcm", "cbc", "ecb", "cfb"} {
		add(arguments{"openCipher", "aes", mode, 16, 16, false}, arguments{"authenticate", 1, 5},
			arguments{"updateCipher", 1, 16, true},
			arguments{"updateCipher", 1, 17, false}, arguments{"finishCipher", 1, true},
			arguments{"updateCipher", 1, 3})
	}
	for _, k := range sampleKeys(f) {
		text, _ := json.Marshal(k)
		jwk := string(text)
		add(arguments{"sign", jwk, "sha256", 32, 6, -1, true}, arguments{"verify", jwk, "sha256", 32, 1, 0, true, 64},
			arguments{"agree", jwk, jwk}, arguments{"encodeKey", jwk, "pkcs8", true, "aes-128-cbc", 1},
			arguments{"transformRSA", "publicDecrypt", jwk, 128, 1, "sha1", 0})
	}
	ops := Ops()
	// Making a key pair is slow by nature.
	maps.DeleteFunc(ops, func(name string, _ hostcall.Op) bool { return name == "crypto.keyPair" })
	f.Fuzz(func(t *testing.T, text []byte) {
		var calls []arguments
		_ = json.Unmarshal(text, &calls) // Whatever was read is worth calling.
		job := &hostcall.Job{Meter: new(allowance), Context: t.Context()}
		for _, call := range calls {
			if name, _ := call.String(0); ops["crypto."+name] != nil {
				attempt(ops["crypto."+name], &hostcall.Call{Job: job, Args: call[1:]})
			}
		}
	})
}

func attempt(op hostcall.Op, call *hostcall.Call) {
	defer func() {
		switch recovered := recover().(type) {
		case nil, hostcall.BadArgument:
		default:
			panic(recovered)
		}
	}()
	_, _ = op(call) // Any error is a fine answer.
}

// A key that can be read can be written, and then reads the same.
func FuzzReadKey(f *testing.F) {
	kinds := []string{"pkcs8", "spki", "pkcs1", "sec1", "pem"}
	for _, k := range sampleKeys(f) {
		for i, kind := range kinds {
			if der, _, err := k.toDER(kind); err == nil {
				f.Add(der, uint(i))
			}
		}
	}
	f.Add([]byte("-----BEGIN RSA PRIVATE KEY-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: "+
		"DES-CBC,0011223344556677\n\nAAAAAAAAAAA=\n-----END RSA PRIVATE KEY-----\n"), uint(4))
	f.Fuzz(func(t *testing.T, data []byte, choice uint) {
		meter := new(allowance)
		k, err := readKey(meter, data, kinds[choice%uint(len(kinds))], false, []byte("x"))
		if err != nil || k.complete(meter) != nil {
			return
		}
		kind := "spki"
		if k.isPrivate() {
			kind = "pkcs8"
		}
		der, _, _ := k.toDER(kind)
		again, err := fromDER(der, kind)
		if err != nil || again.complete(meter) != nil {
			t.Fatalf("%x cannot be read back: %v", der, err)
		}
		if rewritten, _, _ := again.toDER(kind); !bytes.Equal(rewritten, der) {
			t.Errorf("%x comes back as %x", der, rewritten)
		}
	})
}

// However the input is cut, the result is that of the library's AEAD.
func FuzzAuthenticatedInPieces(f *testing.F) {
	f.Add([]byte("twelve bytes"), []byte("data"), bytes.Repeat([]byte("text"), 99), uint8(7))
	f.Add([]byte("short"), bytes.Repeat([]byte("data"), 9), []byte{}, uint8(15))
	f.Fuzz(func(t *testing.T, iv, data, text []byte, size uint8) {
		secret := bytes.Repeat([]byte{9}, 32)
		block, _ := aes.NewCipher(secret)
		gcm, _ := cipher.NewGCMWithNonceSize(block, len(iv))
		chacha, _ := chacha20poly1305.New(secret)
		for names, whole := range map[[2]string]cipher.AEAD{{"aes", "gcm"}: gcm, {"chacha20", "poly1305"}: chacha} {
			state, err := newCiphering(names[0], names[1], secret, iv, true)
			if err != nil {
				continue
			}
			for piece := range slices.Chunk(data, int(size)+1) {
				state.transformer.(*authenticated).addData(piece)
			}
			got := make([]byte, 0, len(text))
			for piece := range slices.Chunk(text, int(size)+1) {
				if got, err = state.update(got, piece, false); err != nil {
					return
				}
			}
			tag, _ := state.finish(false)
			if want := whole.Seal(nil, iv, text, data); !bytes.Equal(append(got, tag...), want) {
				t.Errorf("%v gives %x%x, want %x", names, got, tag, want)
			}
		}
	})
}

func TestScryptAgreesWithTheLibrary(t *testing.T) {
	for _, cost := range [][3]int{{2, 1, 1}, {16, 5, 3}, {4, 600, 1}} {
		n, r, p := cost[0], cost[1], cost[2]
		want, err := libscrypt.Key([]byte("password"), []byte("salt"), n, r, p, 70)
		got := make([]byte, len(want))
		err = errors.Join(err,
			scrypt(new(allowance), []byte("password"), []byte("salt"), 128*r, p, make([]byte, 128*r*(n+p+1)), got))
		if err != nil || !bytes.Equal(got, want) {
			t.Errorf("%v gives %x, %v, want %x", cost, got, err, want)
		}
	}
}
