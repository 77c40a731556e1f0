// Package text holds the loops over bytes and characters behind the guest's Buffer, TextDecoder
// and console.
package text

import (
	"bytes"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// Ops returns the package's host functions by name.
func Ops() map[string]hostcall.Op {
	return map[string]hostcall.Op{
		"text.fromBytes":     fromBytesOp,
		"text.toBytes":       toBytesOp,
		"text.write":         writeOp,
		"text.utf8Length":    utf8LengthOp,
		"text.compare":       compareOp,
		"text.search":        searchOp,
		"text.swap":          swapOp,
		"text.isUTF8":        isUTF8Op,
		"text.isASCII":       isASCIIOp,
		"text.charsetName":   charsetNameOp,
		"text.decodeCharset": decodeCharsetOp,
		"text.width":         widthOp,
	}
}

const (
	// bytesPerFuel is about how many bytes these loops pass over in the time of one unit of fuel.
	bytesPerFuel = 8
	fuelPerKiB   = 1024 / bytesPerFuel
	// Less than this costs no more than the call, which the guest has paid for.
	smallInput = 256
)

// charge pays for a pass over size bytes.
func charge(c *hostcall.Call, size int) error {
	if size < smallInput {
		return nil
	}
	return c.Burn(int64(size / bytesPerFuel))
}

// window returns the bytes of argument i between the offsets in the next two.
func window(c *hostcall.Call, i int) []byte {
	data := c.Bytes(i)
	end := min(max(c.Int(i+2), 0), len(data))
	return data[min(max(c.Int(i+1), 0), end):end]
}

func compareOp(c *hostcall.Call) (any, error) {
	a, b := c.Bytes(0), c.Bytes(1)
	const stretch = 4 << 20
	for min(len(a), len(b)) > stretch && bytes.Equal(a[:stretch], b[:stretch]) {
		if err := charge(c, stretch/8); err != nil {
			return nil, err
		}
		a, b = a[stretch:], b[stretch:]
	}
	return bytes.Compare(a, b), charge(c, min(len(a), len(b), stretch)/8)
}

func searchOp(c *hostcall.Call) (any, error) {
	haystack, needle, from, forward := c.Bytes(0), c.Bytes(1), c.Int(2), c.Bool(3)
	step := 1
	if c.Bool(4) {
		step = 2
	}
	if len(needle) == 0 {
		return min(max(from, 0), len(haystack)), nil
	}
	// The library's search is quadratic for a needle made to fool its hash, and cannot be stopped.
	// So it looks only for the needle's start, in one stretch at a time.
	const startSize, stretch = 256, 1 << 20
	start, last := needle[:min(len(needle), startSize)], len(haystack)-len(needle)
	if from = max(from, 0); !forward {
		from = min(from, last)
	}
	for from >= 0 && from <= last {
		low, high, index, direction := from, min(from+stretch, last), bytes.Index, 1
		if !forward {
			low, high, index, direction = max(from-stretch, 0), from, bytes.LastIndex, -1
		}
		at, work, found := from+direction*(high-low), smallInput, false
		if i := index(haystack[low:high+len(start)], start); i >= 0 {
			at, work = low+i, smallInput+len(needle)/8
			found = at%step == 0 && bytes.HasPrefix(haystack[at:], needle)
		}
		if err := charge(c, work+direction*(at-from)); err != nil || found {
			return at, err
		}
		from = at + direction
	}
	return -1, nil
}

func swapOp(c *hostcall.Call) (any, error) {
	size := max(c.Int(1), 1)
	return nil, hostcall.InPieces(c, c.Bytes(0), 4*fuelPerKiB, func(piece []byte) {
		for word := range slices.Chunk(piece, size) {
			slices.Reverse(word)
		}
	})
}

func isUTF8Op(c *hostcall.Call) (any, error) { return hostcall.IsUTF8(c, c.Bytes(0)) }

func isASCIIOp(c *hostcall.Call) (any, error) {
	ascii := true
	err := hostcall.InPieces(c, c.Bytes(0), fuelPerKiB/4, func(piece []byte) {
		ascii = ascii && units.ASCIIPrefix(piece) == len(piece)
	})
	return ascii, err
}
