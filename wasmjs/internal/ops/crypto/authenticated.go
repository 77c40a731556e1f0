package crypto

// Go's AEADs take a message whole, but Node's give output with every update() and hold nothing
// back. So GCM and ChaCha20-Poly1305 are put together here from their stream cipher and their MAC.

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"io"

	"golang.org/x/crypto/poly1305" //nolint:staticcheck // The AEAD cannot work in pieces.
)

const macBlock = 16

// authenticated encrypts, and MACs the padded data, the padded ciphertext and their lengths.
type authenticated struct {
	stream  *bounded
	encrypt bool
	mac     io.Writer
	tag     func(dataLength, textLength uint64) []byte

	dataLength, textLength uint64
}

func (a *authenticated) absorb(data []byte) { _, _ = a.mac.Write(data) } // A MAC cannot fail.

func (a *authenticated) pad(length uint64) { a.absorb(make([]byte, -length%macBlock)) }

func (a *authenticated) addData(data []byte) {
	a.dataLength += uint64(len(data))
	a.absorb(data)
}

func (a *authenticated) update(output, input []byte, _ bool) ([]byte, error) {
	whole, err := a.stream.update(output, input, false)
	if err != nil {
		return nil, err
	}
	if a.textLength == 0 {
		a.pad(a.dataLength)
	}
	a.textLength += uint64(len(input))
	if a.encrypt {
		input = whole[len(output):]
	}
	a.absorb(input)
	return whole, nil
}

func (a *authenticated) finish(bool) ([]byte, error) {
	if a.textLength == 0 {
		a.pad(a.dataLength)
	}
	a.pad(a.textLength)
	return a.tag(a.dataLength, a.textLength), nil
}

func newChaChaPoly(key, nonce []byte, encrypt bool) (*authenticated, error) {
	stream, err := newChaChaStream(key, nonce, 0)
	if err != nil {
		return nil, err
	}
	first, err := stream.update(make([]byte, 0, 64), make([]byte, 64), false)
	if err != nil {
		return nil, err
	}
	mac := poly1305.New((*[32]byte)(first))
	a := &authenticated{stream: stream, encrypt: encrypt, mac: mac}
	a.tag = func(dataLength, textLength uint64) []byte {
		a.absorb(binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(nil, dataLength), textLength))
		return mac.Sum(nil)
	}
	return a, nil
}

// element is a member of GCM's finite field, in GCM's order of bits.
type element struct{ high, low uint64 }

func toElement(block []byte) element {
	return element{binary.BigEndian.Uint64(block), binary.BigEndian.Uint64(block[8:])}
}

func (x element) bytes() []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, x.high), x.low)
}

func (x element) plus(y element) element { return element{x.high ^ y.high, x.low ^ y.low} }

// times multiplies, in constant time.
func (x element) times(y element) (product element) {
	for range 128 {
		take, reduce := -(x.high >> 63), -(y.low & 1)
		product = product.plus(element{y.high & take, y.low & take})
		x = element{x.high<<1 | x.low>>63, x.low << 1}
		y = element{y.high>>1 ^ 0xe1<<56&reduce, y.low>>1 | y.high<<63}
	}
	return product
}

// ghash is GCM's MAC in pieces. The library's GCM does the bulk: the tag of an empty message with
// some data is mask + (GHASH(data) + lengths)·h, from which GHASH(data)·h follows.
type ghash struct {
	bulk    cipher.AEAD
	h, mask element
	// sum is the GHASH of all whole blocks so far, times h.
	sum  element
	rest []byte
}

func (g *ghash) Write(data []byte) (int, error) {
	joined := data
	if len(g.rest) > 0 {
		joined = append(g.rest, data...)
	}
	whole := len(joined) / macBlock * macBlock
	if whole > 0 {
		for power, count := g.h, whole/macBlock; count > 0; power, count = power.times(power), count/2 {
			if count%2 == 1 {
				g.sum = g.sum.times(power)
			}
		}
		g.sum = g.sum.plus(g.seal(joined[:whole])).plus(g.mask).plus(element{high: 8 * uint64(whole)}.times(g.h))
	}
	g.rest = append([]byte(nil), joined[whole:]...)
	return len(data), nil
}

func (g *ghash) seal(data []byte) element {
	return toElement(g.bulk.Seal(nil, make([]byte, g.bulk.NonceSize()), nil, data))
}

func (g *ghash) finish(dataLength, textLength uint64) element {
	return g.sum.plus(element{8 * dataLength, 8 * textLength}.times(g.h))
}

func newGCM(block cipher.Block, iv []byte, encrypt bool) (*authenticated, error) {
	bulk, err := cipher.NewGCM(block)
	if err != nil {
		return nil, err
	}
	encrypted := func(x element) element {
		buffer := x.bytes()
		block.Encrypt(buffer, buffer)
		return toElement(buffer)
	}
	mac := &ghash{bulk: bulk, h: encrypted(element{})}
	mac.mask = mac.seal(nil)
	padded := make([]byte, (len(iv)+macBlock-1)/macBlock*macBlock)
	copy(padded, iv)
	first := toElement(padded).plus(element{low: 1})
	if len(iv) != bulk.NonceSize() {
		ofIV := *mac
		_, _ = ofIV.Write(padded)
		first = ofIV.finish(0, uint64(len(iv)))
	}
	next := uint32(first.low) + 1
	counter := element{first.high, first.low>>32<<32 | uint64(next)}
	return &authenticated{
		stream:  &bounded{streaming{cipher.NewCTR(block, counter.bytes())}, (1<<32 - int64(next)) * aes.BlockSize},
		encrypt: encrypt,
		mac:     mac,
		tag: func(dataLength, textLength uint64) []byte {
			return mac.finish(dataLength, textLength).plus(encrypted(first)).bytes()
		},
	}, nil
}
