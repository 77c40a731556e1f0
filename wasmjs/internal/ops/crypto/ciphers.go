package crypto

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/des"
	"crypto/subtle"
	"encoding/binary"
	"slices"

	"golang.org/x/crypto/chacha20"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// transformer is the state of one mode of operation.
type transformer interface {
	// update appends to output, which has room for the input and one more block.
	update(output, input []byte, padded bool) ([]byte, error)
	// finish returns the last block or, in an authenticated mode, the tag.
	finish(padded bool) ([]byte, error)
}

// ciphering is a cipher in progress, and the fuel that a kibibyte costs.
type ciphering struct {
	transformer
	fuelCost int64
}

func (*ciphering) closable() {}

func newBlock(family string, key []byte) (block cipher.Block, fuelCost int64, err error) {
	switch {
	case family == "aes":
		block, err = aes.NewCipher(key)
		fuelCost = 250
	case family == "des" && (len(key) == 16 || len(key) == 24):
		block, err = des.NewTripleDESCipher(slices.Concat(key, key)[:24])
		fuelCost = 8000
	}
	if block == nil || err != nil {
		return nil, 0, errBadCall()
	}
	return block, fuelCost, nil
}

func newCiphering(family, mode string, key, iv []byte, encrypt bool) (*ciphering, error) {
	if family == "chacha20" {
		return newChaCha(mode, key, iv, encrypt)
	}
	block, fuelCost, err := newBlock(family, key)
	if err != nil {
		return nil, err
	}
	size := block.BlockSize()
	var t transformer
	switch {
	case mode == "ecb":
		t = &blocks{mode: codebook{block, encrypt}, encrypt: encrypt}
	case mode == "gcm" && size == aes.BlockSize && len(iv) > 0 && len(iv) <= 128:
		t, err = newGCM(block, iv, encrypt)
	case len(iv) != size:
		err = errBadCall()
	case mode == "cbc" && encrypt:
		t = &blocks{mode: cipher.NewCBCEncrypter(block, iv), encrypt: true}
	case mode == "cbc":
		t = &blocks{mode: cipher.NewCBCDecrypter(block, iv)}
	case mode == "ctr":
		t = streaming{cipher.NewCTR(block, iv)}
	case mode == "ofb":
		t = streaming{cipher.NewOFB(block, iv)} //nolint:staticcheck // Node offers it.
	case mode == "cfb" && encrypt:
		t = streaming{cipher.NewCFBEncrypter(block, iv)} //nolint:staticcheck // Node offers it.
	case mode == "cfb":
		t = streaming{cipher.NewCFBDecrypter(block, iv)} //nolint:staticcheck // Node offers it.
	default:
		err = errBadCall()
	}
	return &ciphering{t, fuelCost}, err
}

func newChaCha(mode string, key, iv []byte, encrypt bool) (*ciphering, error) {
	const fuelCost = 500
	if mode == "poly1305" && len(iv) == chacha20.NonceSize {
		t, err := newChaChaPoly(key, iv, encrypt)
		return &ciphering{t, fuelCost}, err
	}
	if mode != "stream" || len(iv) != 4+chacha20.NonceSize {
		return nil, errBadCall()
	}
	stream, err := newChaChaStream(key, iv[4:], binary.LittleEndian.Uint32(iv))
	return &ciphering{stream, fuelCost}, err
}

type streaming struct{ cipher.Stream }

func (s streaming) update(output, input []byte, _ bool) ([]byte, error) {
	whole := output[:len(output)+len(input)]
	s.XORKeyStream(whole[len(output):], input)
	return whole, nil
}

func (streaming) finish(bool) ([]byte, error) { return []byte{}, nil }

// bounded is a stream whose counter must not overflow.
type bounded struct {
	streaming
	left int64
}

func (b *bounded) update(output, input []byte, _ bool) ([]byte, error) {
	if b.left -= int64(len(input)); b.left < 0 {
		return nil, unsupported("a cipher in crypto whose block counter wraps around")
	}
	return b.streaming.update(output, input, false)
}

func newChaChaStream(key, nonce []byte, counter uint32) (*bounded, error) {
	stream, err := chacha20.NewUnauthenticatedCipher(key, nonce)
	if err != nil {
		return nil, errBadCall()
	}
	stream.SetCounter(counter)
	return &bounded{streaming{stream}, (1<<32 - int64(counter)) * 64}, nil
}

// codebook is ECB, which the standard library leaves out on purpose.
type codebook struct {
	cipher.Block
	encrypt bool
}

func (c codebook) CryptBlocks(to, from []byte) {
	for i := 0; i < len(from); i += c.BlockSize() {
		if c.encrypt {
			c.Encrypt(to[i:], from[i:])
		} else {
			c.Decrypt(to[i:], from[i:])
		}
	}
}

// blocks works on whole blocks, with the padding of PKCS #7.
type blocks struct {
	mode    cipher.BlockMode
	encrypt bool
	rest    []byte
}

func (b *blocks) update(output, input []byte, padded bool) ([]byte, error) {
	size, start := b.mode.BlockSize(), len(output)
	output = append(append(output, b.rest...), input...)
	held := (len(output) - start) % size
	if held == 0 && padded && !b.encrypt {
		held = min(size, len(output)-start) // It may be the block with the padding.
	}
	end := len(output) - held
	b.rest = append(b.rest[:0], output[end:]...)
	b.mode.CryptBlocks(output[start:end], output[start:end])
	return output[:end], nil
}

func (b *blocks) finish(padded bool) ([]byte, error) {
	size, last := b.mode.BlockSize(), b.rest
	b.rest = nil
	if !padded && len(last) == 0 {
		return []byte{}, nil
	}
	if padded && b.encrypt {
		last = append(last, bytes.Repeat([]byte{byte(size - len(last))}, size-len(last))...)
	}
	if len(last) != size {
		return nil, failure("wrong final block length")
	}
	b.mode.CryptBlocks(last, last)
	if !padded || b.encrypt {
		return last, nil
	}
	count := int(last[size-1])
	if count == 0 || count > size ||
		subtle.ConstantTimeCompare(last[size-count:], bytes.Repeat(last[size-1:], count)) == 0 {
		return nil, failure("bad decrypt")
	}
	return last[:size-count], nil
}

// openCipher(family, mode, key, iv, encrypt) returns a handle.
func openCipher(c *hostcall.Call) (any, error) {
	opened, err := newCiphering(c.String(0), c.String(1), c.Bytes(2), c.Bytes(3), c.Bool(4))
	if err != nil {
		return nil, err
	}
	if err := c.Burn(opened.fuelCost); err != nil {
		return nil, err
	}
	return keep(c, opened)
}

// updateCipher(handle, input, padded) returns as much output as the input allows.
func updateCipher(c *hostcall.Call) (any, error) {
	state, input, padded := hostcall.Handle[*ciphering](c, 0), c.Bytes(1), c.Bool(2)
	output, err := c.Buffer(len(input) + aes.BlockSize)
	if err != nil {
		return nil, err
	}
	for piece := range slices.Chunk(input, pieceSize) {
		if err = c.Burn(int64(len(piece)) * state.fuelCost >> 10); err != nil {
			return nil, err
		}
		if output, err = state.update(output, piece, padded); err != nil {
			return nil, err
		}
	}
	return output, nil
}

// authenticate(handle, data) adds data that the tag covers but that is not encrypted.
func authenticate(c *hostcall.Call) (any, error) {
	state := hostcall.Handle[*ciphering](c, 0)
	mode, ok := state.transformer.(*authenticated)
	if !ok || mode.textLength > 0 {
		return nil, errBadCall()
	}
	return nil, hostcall.InPieces(c, c.Bytes(1), state.fuelCost, mode.addData)
}

// finishCipher(handle, padded) returns the last block, or the whole tag.
func finishCipher(c *hostcall.Call) (any, error) {
	state := hostcall.Handle[*ciphering](c, 0)
	last, err := state.finish(c.Bool(1))
	state.transformer = finished{}
	return last, err
}

type finished struct{}

func (finished) update(_, _ []byte, _ bool) ([]byte, error) { return nil, errBadCall() }
func (finished) finish(bool) ([]byte, error)                { return nil, errBadCall() }

// wrapKey(key, iv, data, wrap) is the key wrap of RFC 3394, or its inverse.
func wrapKey(c *hostcall.Call) (any, error) {
	const half, passes = 8, 6
	iv, data, wrap := c.Bytes(1), c.Bytes(2), c.Bool(3)
	block, fuelCost, err := newBlock("aes", c.Bytes(0))
	if err != nil || len(iv) != half {
		return nil, errBadCall()
	}
	if len(data) > 1<<20 {
		return nil, unsupported("AES key wrap of more than a megabyte in crypto")
	}
	text := bytes.Clone(data)
	if wrap {
		text = slices.Concat(iv, data)
	}
	count := len(text)/half - 1
	if len(text)%half != 0 || count < 2 {
		return nil, failure("data refused")
	}
	if err := c.BurnStep(int64(len(text)) * fuelCost / 32); err != nil {
		return nil, err
	}
	pair := slices.Concat(text[:half], text[:half])
	mark := func(step int) { binary.BigEndian.PutUint64(pair, binary.BigEndian.Uint64(pair)^uint64(step+1)) }
	for step := range passes * count {
		if !wrap {
			step = passes*count - 1 - step
		}
		part := text[(step%count+1)*half:][:half]
		copy(pair[half:], part)
		if wrap {
			block.Encrypt(pair, pair)
			mark(step)
		} else {
			mark(step)
			block.Decrypt(pair, pair)
		}
		copy(part, pair[half:])
	}
	if wrap {
		copy(text, pair[:half])
		return text, nil
	}
	if subtle.ConstantTimeCompare(pair[:half], iv) == 0 {
		return nil, failure("data refused")
	}
	return text[half:], nil
}
