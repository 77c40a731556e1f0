package quickjs

import (
	"bytes"
	"math"
	"strconv"
)

func (in *Instance) onFormatNumber(stack []uint64) {
	const fuel = 8
	var room [32]byte
	text := appendNumber(room[:0], math.Float64frombits(stack[1]), uint32(stack[2]) != 0)
	copy(in.view(uint32(stack[0]), uint32(len(text)+1)), append(text, 0))
	stack[0] = uint64(len(text))
	in.burn(fuel)
}

// appendNumber writes a finite number as JavaScript does, with the fewest digits that read back as that number.
func appendNumber(text []byte, number float64, exponential bool) []byte {
	if size := math.Abs(number); !exponential && size >= 1e-6 && size < 1e21 {
		return strconv.AppendFloat(text, number, 'f', -1, 64)
	}
	text = strconv.AppendFloat(text, number, 'e', -1, 64)
	if exponent := bytes.IndexByte(text, 'e') + len("e+"); text[exponent] == '0' { // Go pads it to two digits.
		text = append(text[:exponent], text[exponent+1])
	}
	return text
}
