package intl

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/segment"
)

// segments gives a 32-bit number for each segment: twice its end in code units, plus one for a word.
func segments(c *hostcall.Call) (any, error) {
	const memoryPerByte, fuelPerStep, manySteps = 40, 8, 10_000
	input := c.String(0)
	size := memoryPerByte * int64(len(input))
	if err := c.Reserve(size); err != nil {
		return nil, err
	}
	defer c.Release(size)
	if err := c.BurnStep(int64(len(input))); err != nil {
		return nil, err
	}
	text := codePoints(c, 0, input)
	language, _, _ := strings.Cut(name(c, 2), "-")
	found, err := segment.Split(text, name(c, 1), language, func(steps int64) error {
		if steps < manySteps {
			return c.Burn(fuelPerStep * steps)
		}
		return c.BurnStep(fuelPerStep * steps)
	})
	if err != nil {
		return nil, err
	}
	ends, start, units := make([]byte, 0, 4*len(found)), 0, 0
	for _, next := range found {
		for _, r := range text[start:next.End] {
			units += max(1, utf16.RuneLen(r))
		}
		entry := uint32(units) << 1
		if next.IsWord {
			entry |= 1
		}
		ends, start = binary.LittleEndian.AppendUint32(ends, entry), next.End
	}
	return ends, nil
}
