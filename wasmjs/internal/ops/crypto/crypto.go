// Package crypto is the host's side of node:crypto and WebCrypto.
//
// The guest resolves names and checks arguments as Node does; the checks here are for a hostile
// one. Work whose length a script chooses is done in pieces, and the limits are checked between them.
package crypto

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/binary"
	"encoding/hex"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// Ops returns the ops of this area.
func Ops() map[string]hostcall.Op {
	ops := map[string]hostcall.Op{
		"crypto.digest":       digestOnce,
		"crypto.openHash":     openHash,
		"crypto.updateHash":   updateHash,
		"crypto.copyHash":     copyHash,
		"crypto.finishHash":   finishHash,
		"crypto.openCipher":   openCipher,
		"crypto.updateCipher": updateCipher,
		"crypto.authenticate": authenticate,
		"crypto.finishCipher": finishCipher,
		"crypto.wrapKey":      wrapKey,
		"crypto.completeKey":  completeKey,
		"crypto.decodeKey":    decodeKey,
		"crypto.encodeKey":    encodeKey,
		"crypto.decodePoint":  decodePoint,
		"crypto.sign":         sign,
		"crypto.verify":       verify,
		"crypto.agree":        agree,
		"crypto.transformRSA": transformRSA,
		"crypto.close":        closeHandle,
		"crypto.fill":         fill,
		"crypto.below":        randomBelow,
		"crypto.uuid":         randomUUID,
		"crypto.equal":        equal,
		"crypto.turn":         func(*hostcall.Call) (any, error) { return nil, nil },
	}
	for name, prepare := range map[string]preparer{
		"crypto.pbkdf2":  preparePBKDF2,
		"crypto.scrypt":  prepareScrypt,
		"crypto.hkdf":    prepareHKDF,
		"crypto.keyPair": prepareKeyPair,
		"crypto.prime":   preparePrime,
		"crypto.isPrime": preparePrimeCheck,
	} {
		ops[name], ops[name+".queued"] = prepare.now, prepare.queued
	}
	return ops
}

const (
	// pieceSize is the most that is worked on between two checks of the limits.
	pieceSize = 64 << 10
	// handleCost is charged to the memory limit for each open hash or cipher.
	handleCost = 2 << 10
)

// failure names an error, which the guest turns into the one that Node or WebCrypto throws.
func failure(name string) error {
	return &hostcall.Error{Code: "CRYPTO_FAULT", Message: name}
}

// errBadCall answers what the guest's own checks would have refused.
func errBadCall() error { return failure("bad call") }

func unsupported(format string, args ...any) error {
	return job.Errorf(job.CodeUnsupported, format, args...)
}

func keep(c *hostcall.Call, value any) (any, error) {
	if err := c.Reserve(handleCost); err != nil {
		return nil, err
	}
	return c.Keep(value)
}

// closeHandle(handle) frees a hash or a cipher.
func closeHandle(c *hostcall.Call) (any, error) {
	hostcall.Handle[interface{ closable() }](c, 0)
	c.Drop(c.Int(0))
	c.Release(handleCost)
	return nil, nil
}

// A task is long work that holds nothing of the guest's memory.
type task func(m *hostcall.Job) (any, error)

// A preparer reads the arguments of a task. It gets its bytes from own, which copies them.
type preparer func(c *hostcall.Call, own func(i int) []byte) (task, error)

func (p preparer) now(c *hostcall.Call) (any, error) {
	work, err := p(c, c.Bytes) // The guest waits, so its memory stays as it is.
	if err != nil {
		return nil, err
	}
	return work(c.Job)
}

// queue runs a job's tasks one at a time and in order, so that no script can occupy every core.
type queue struct{ last chan struct{} }

func (p preparer) queued(c *hostcall.Call) (any, error) {
	meter := c.Job
	var held int64
	var refused error
	work, err := p(c, func(i int) []byte {
		data, err := hostcall.Clone(meter, c.Bytes(i))
		held, refused = held+int64(len(data)), cmp.Or(refused, err)
		return data
	})
	if err != nil || refused != nil {
		meter.Release(held)
		return nil, cmp.Or(refused, err)
	}
	q := hostcall.State[queue](c.Job)
	previous, done := q.last, make(chan struct{})
	q.last = done
	return hostcall.Async(func(ctx context.Context) (any, error) {
		defer close(done)
		defer meter.Release(held)
		if previous != nil {
			<-previous
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		return work(meter)
	}), nil
}

func randomBytes(size int) []byte {
	data := make([]byte, size)
	rand.Read(data)
	return data
}

// fill(bytes) overwrites them with random ones.
func fill(c *hostcall.Call) (any, error) {
	return nil, hostcall.InPieces(c, c.Bytes(0), 400, func(piece []byte) { rand.Read(piece) })
}

// randomBelow(limit) returns an integer from 0 up to limit, without bias.
func randomBelow(c *hostcall.Call) (any, error) {
	if c.Int(0) < 1 {
		return nil, errBadCall()
	}
	limit := uint64(c.Int(0))
	for {
		if drawn := binary.LittleEndian.Uint64(randomBytes(8)); drawn >= -limit%limit {
			return int64(drawn % limit), nil
		}
	}
}

// randomUUID(time?) returns a UUID of version 4 or, given the milliseconds since 1970, version 7.
func randomUUID(c *hostcall.Call) (any, error) {
	id, version := randomBytes(16), byte(4)
	if c.Has(0) {
		version = 7
		copy(id, binary.BigEndian.AppendUint64(nil, uint64(c.Int(0)))[2:])
	}
	id[6] = id[6]&0x0f | version<<4
	id[8] = id[8]&0x3f | 0x80
	text := hex.EncodeToString(id)
	return text[:8] + "-" + text[8:12] + "-" + text[12:16] + "-" + text[16:20] + "-" + text[20:], nil
}

// equal(a, b) compares in constant time.
func equal(c *hostcall.Call) (any, error) {
	a, b := c.Bytes(0), c.Bytes(1)
	if len(a) != len(b) {
		return false, nil
	}
	same := 1
	err := hostcall.InPieces(c, a, 100, func(piece []byte) {
		same, b = same&subtle.ConstantTimeCompare(piece, b[:len(piece)]), b[len(piece):]
	})
	return same == 1, err
}
