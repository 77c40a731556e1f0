// Package text holds the loops over bytes and characters behind the guest's Buffer, TextDecoder
// and console.
package text

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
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
	// Less than this costs no more than the call, which the guest has paid for.
	smallInput = 256
)

// charge pays for a pass over size bytes, and checks that scratch more bytes fit in the job's
// memory. They are garbage once the Op has returned, so they are not kept reserved.
func charge(c *hostcall.Call, size, scratch int) error {
	if size < smallInput {
		return nil
	}
	if err := c.Reserve(int64(scratch)); err != nil {
		return err
	}
	c.Release(int64(scratch))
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
	return bytes.Compare(a, b), charge(c, min(len(a), len(b))/8, 0)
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
		if err := charge(c, work+direction*(at-from), 0); err != nil || found {
			return at, err
		}
		from = at + direction
	}
	return -1, nil
}

func swapOp(c *hostcall.Call) (any, error) {
	data, size := c.Bytes(0), c.Int(1)
	for word := range slices.Chunk(data, max(size, 1)) {
		slices.Reverse(word)
	}
	return nil, charge(c, len(data), 0)
}

func isUTF8Op(c *hostcall.Call) (any, error) {
	data := c.Bytes(0)
	return utf8.Valid(data), charge(c, len(data), 0)
}

func isASCIIOp(c *hostcall.Call) (any, error) {
	data := c.Bytes(0)
	return !slices.ContainsFunc(data, func(b byte) bool { return b >= utf8.RuneSelf }), charge(c, len(data), 0)
}
