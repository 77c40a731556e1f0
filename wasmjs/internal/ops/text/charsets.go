package text

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	xencoding "golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/transform"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// charsetNameOp returns the Encoding Standard's name for a label, or undefined.
func charsetNameOp(c *hostcall.Call) (any, error) {
	charset, err := htmlindex.Get(c.String(0))
	if err != nil {
		return nil, nil
	}
	return htmlindex.Name(charset)
}

// decodeCharsetOp(name, bytes, final, resumed) is one step of a TextDecoder. It returns the text, the
// carry to put before the next input, and whether all was valid. The guest keeps the carry, so there is
// nothing to close; resumed says that the bytes begin with one.
func decodeCharsetOp(c *hostcall.Call) (any, error) {
	result, err := decodeInPieces(c, c.String(0), c.Bytes(1), c.Bool(3), c.Bool(2))
	return []any{result.text, bytes.Clone(result.carry), result.valid}, err
}

// decodeInPieces stops at the job's limits within a long input.
func decodeInPieces(c *hostcall.Call, name string, data []byte, resumed, final bool) (decoded, error) {
	if name == "utf-8" {
		whole := withoutPartialUTF8(data, final)
		if valid, err := hostcall.IsUTF8(c, whole); valid || err != nil {
			return decoded{units.TextOf(whole), data[len(whole):], true}, err
		}
	}
	if len(data) <= units.PieceSize {
		if err := charge(c, len(data)); err != nil {
			return decoded{}, err
		}
		return decodeCharset(name, data, resumed, final)
	}
	var texts []string
	whole, size := decoded{valid: true}, 0
	for piece := range slices.Chunk(data, units.PieceSize) {
		data = data[len(piece):]
		resumed = resumed || len(texts) > 0
		step, err := decodeCharset(name, slices.Concat(whole.carry, piece), resumed, final && len(data) == 0)
		if err = cmp.Or(err, c.Hold(int64(len(step.text))), charge(c, len(piece))); err != nil {
			return decoded{}, err
		}
		size += len(step.text)
		texts, whole.carry, whole.valid = append(texts, step.text), step.carry, whole.valid && step.valid
	}
	joined, err := c.Buffer(size)
	for i := 0; i < len(texts) && err == nil; i++ {
		joined, err = append(joined, texts[i]...), c.Burn(0)
	}
	whole.text = units.TextOf(joined)
	return whole, err
}

type decoded struct {
	text  string
	carry []byte
	valid bool
}

func decodeCharset(name string, data []byte, resumed, final bool) (decoded, error) {
	switch name {
	case "utf-8":
		return decodeUTF8(data, final), nil
	case "utf-16le":
		return decodeUTF16(data, binary.LittleEndian, final), nil
	case "utf-16be":
		return decodeUTF16(data, binary.BigEndian, final), nil
	case "iso-2022-jp":
		return decodeISO2022JP(data, resumed, final), nil
	case "gbk":
		name = "gb18030" // The standard decodes both alike.
	}
	charset, err := htmlindex.Get(name)
	if err != nil {
		return decoded{}, err
	}
	if table, ok := charset.(*charmap.Charmap); ok {
		return decodeSingleBytes(table, data), nil
	}
	result, err := decodeMultiByte(charset, data, final)
	if name == "gb18030" && !result.valid {
		result.valid = strings.Count(result.text, "\ufffd") == bytes.Count(data, []byte("\x84\x31\xa4\x37"))
	}
	return result, err
}

// withoutPartialUTF8 leaves out a character that more input may complete.
func withoutPartialUTF8(data []byte, final bool) []byte {
	for start := len(data) - 1; !final && start >= max(len(data)-3, 0); start-- {
		if utf8.RuneStart(data[start]) {
			if !utf8.FullRune(data[start:]) {
				return data[:start]
			}
			break
		}
	}
	return data
}

func decodeUTF8(data []byte, final bool) decoded {
	whole := withoutPartialUTF8(data, final)
	return decoded{repairUTF8(whole), data[len(whole):], utf8.Valid(whole)}
}

func decodeUTF16(data []byte, order binary.ByteOrder, final bool) decoded {
	codes := make([]uint16, len(data)/2)
	for i := range codes {
		codes[i] = order.Uint16(data[2*i:])
	}
	if n := len(codes); n > 0 && codes[n-1]&0xfc00 == 0xd800 {
		codes = codes[:n-1]
	}
	runes := utf16.Decode(codes)
	result := decoded{string(runes), data[2*len(codes):], slices.Equal(utf16.Encode(runes), codes)}
	if final && len(result.carry) > 0 {
		return decoded{text: result.text + "\ufffd"}
	}
	return result
}

func decodeSingleBytes(table *charmap.Charmap, data []byte) decoded {
	var text strings.Builder
	valid := true
	for _, b := range data {
		r := table.DecodeByte(b)
		if r == utf8.RuneError && b < 0xa0 {
			r = rune(b) // The web reads the unassigned bytes of this range as control characters.
		}
		valid = valid && r != utf8.RuneError
		text.WriteRune(r)
	}
	return decoded{text: text.String(), valid: valid}
}

func decodeMultiByte(charset xencoding.Encoding, data []byte, final bool) (decoded, error) {
	// No byte gives more than one character of the basic plane.
	text := make([]byte, 3*len(data)+utf8.UTFMax)
	written, read, err := charset.NewDecoder().Transform(text, data, final)
	if errors.Is(err, transform.ErrShortSrc) {
		err = nil
	}
	text = text[:written]
	return decoded{string(text), data[read:], !bytes.ContainsRune(text, utf8.RuneError)}, err
}
