package source

import (
	"encoding/json"
	"strings"
)

// sourceMap is the rewrite that esbuild made. It is decoded only when a position is asked for.
type sourceMap []byte

func (m sourceMap) origin(at position) position {
	var decoded struct{ Mappings string }
	if err := json.Unmarshal(m, &decoded); err != nil {
		return at
	}
	// A segment's fields are relative to those of the one before. The last segment that starts at
	// or before the position wins, or else the first on its line.
	found, source, line := position{1, 1}, position{1, 1}, 0
	for segments := range strings.SplitSeq(decoded.Mappings, ";") {
		if line++; line > at.line {
			break
		}
		column, first := 1, true
		for segment := range strings.SplitSeq(segments, ",") {
			fields := decodeVLQ(segment)
			if len(fields) < 4 {
				continue
			}
			column += fields[0]
			source = position{source.line + fields[2], source.column + fields[3]}
			if line < at.line || column <= at.column || first {
				found, first = source, false
			}
		}
	}
	return found
}

func decodeVLQ(segment string) []int {
	const alphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	fields := make([]int, 0, 5)
	value, shift := 0, 0
	for i := range len(segment) {
		digit := strings.IndexByte(alphabet, segment[i])
		value |= digit & 31 << shift
		shift += 5
		if digit&32 == 0 {
			fields = append(fields, (value>>1)*(1-value&1*2))
			value, shift = 0, 0
		}
	}
	return fields
}
