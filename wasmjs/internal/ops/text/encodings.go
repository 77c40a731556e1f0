package text

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

// encoding is one of Buffer's. The guest knows it by its place in [EncodingNames].
type encoding int

const (
	encUTF8 encoding = iota
	encUTF16
	encLatin1
	encASCII
	encBase64
	encBase64URL
	encHex
)

// EncodingNames names each encoding at the index by which the ops know it.
func EncodingNames() []string {
	return []string{
		encUTF8: "utf8", encUTF16: "utf16le", encLatin1: "latin1", encASCII: "ascii",
		encBase64: "base64", encBase64URL: "base64url", encHex: "hex",
	}
}

func encodingArgument(c *hostcall.Call, i int) encoding {
	enc := encoding(c.Int(i))
	if enc < encUTF8 || enc > encHex {
		panic(hostcall.BadArgument("the encoding is unknown"))
	}
	return enc
}

// fromBytesOp(bytes, start, end, encoding) returns a string. Where it can, the result is a view of the
// bytes, which the engine then copies once.
func fromBytesOp(c *hostcall.Call) (any, error) {
	data := window(c, 0)
	switch encodingArgument(c, 3) {
	case encUTF16:
		return hostcall.UTF16(data[:len(data)&^1]), nil
	case encLatin1:
		return hostcall.Latin1(data), nil
	case encASCII:
		return convert(c, data, len(data), appendASCII)
	case encBase64:
		return convert(c, data, base64.StdEncoding.EncodedLen(len(data)), base64.StdEncoding.AppendEncode)
	case encBase64URL:
		return convert(c, data, base64.RawURLEncoding.EncodedLen(len(data)), base64.RawURLEncoding.AppendEncode)
	case encHex:
		return convert(c, data, hex.EncodedLen(len(data)), hex.AppendEncode)
	default:
		result, err := decodeInPieces(c, "utf-8", data, false, true)
		return result.text, err
	}
}

func convert(c *hostcall.Call, data []byte, size int, appendTo func(to, from []byte) []byte) (hostcall.Latin1, error) {
	text, err := c.Buffer(size)
	if err != nil {
		return nil, err
	}
	err = hostcall.InPieces(c, data, fuelPerKiB, func(piece []byte) { text = appendTo(text, piece) })
	return text, err
}

func appendASCII(to, from []byte) []byte {
	for _, b := range from {
		to = append(to, b&0x7f)
	}
	return to
}

// repairUTF8 puts one U+FFFD for each longest invalid prefix of a character, as the web does.
func repairUTF8(data []byte) string {
	if !utf8.Valid(data) {
		data, _ = unicode.UTF8.NewDecoder().Bytes(data) // It replaces rather than fails.
	}
	return string(data)
}

// encoder turns a string into bytes, one piece after another.
type encoder struct {
	encoding
	// digits are those of base64 that do not make a whole group yet.
	digits []byte
	// ended is set at base64's padding, and at hex's first bad pair. Node ignores what follows.
	ended bool
}

// encode appends the bytes of a piece.
func (e *encoder) encode(to []byte, piece units.String, last bool) []byte {
	switch e.encoding {
	case encUTF8:
		return piece.AppendUTF8(to)
	case encUTF16:
		return piece.AppendUTF16(to)
	case encHex:
		e.digits = piece.AppendLatin1(e.digits)
		pairs := len(e.digits) &^ 1
		decoded, err := hex.AppendDecode(to, e.digits[:pairs])
		e.digits, e.ended = append(e.digits[:0], e.digits[pairs:]...), err != nil
		return decoded
	case encBase64, encBase64URL:
		e.digits = piece.AppendLatin1(e.digits)
		return e.decodeBase64(to, last)
	default:
		return piece.AppendLatin1(to)
	}
}

// decodeBase64 reads both alphabets up to the first padding, skipping whatever is in neither.
func (e *encoder) decodeBase64(to []byte, last bool) []byte {
	decoded, err := base64.StdEncoding.AppendDecode(to, e.digits)
	if err == nil && (last || 4*(len(decoded)-len(to)) == 3*len(e.digits)) {
		e.digits = e.digits[:0]
		return decoded
	}
	text, _, padded := bytes.Cut(e.digits, []byte("="))
	digits := text[:0]
	for _, b := range text {
		switch {
		case b == '-':
			digits = append(digits, '+')
		case b == '_':
			digits = append(digits, '/')
		case b == '+', b == '/', '0' <= b && b <= '9', 'a' <= b|0x20 && b|0x20 <= 'z':
			digits = append(digits, b)
		}
	}
	usable := len(digits) &^ 3
	if e.ended = padded; (last || padded) && len(digits)%4 > 1 {
		usable = len(digits)
	}
	decoded, _ = base64.RawStdEncoding.AppendDecode(to, digits[:usable]) // Only valid digits are left.
	e.digits = append(digits[:0], digits[usable:]...)
	return decoded
}

// encodeString encodes the string in argument i, and shows each piece of the result to emit until that
// returns false. A piece is overwritten by the next.
func encodeString(c *hostcall.Call, i int, enc encoding, emit func([]byte) bool) (err error) {
	c.Units(i, func(rest units.String) {
		e := encoder{encoding: enc}
		encoded := make([]byte, 0, min(len(rest.Bytes), units.PieceSize))
		for wanted := true; wanted && rest.Len() > 0 && !e.ended; {
			var piece units.String
			piece, rest = rest.Cut()
			if err = charge(c, piece.Len()); err != nil {
				return
			}
			encoded = e.encode(encoded[:0], piece, rest.Len() == 0)
			wanted = emit(encoded)
		}
	})
	return err
}

// toBytesOp(text, encoding) returns the bytes of a short string. The guest has a long one written into a
// buffer instead, which spares the host a copy.
func toBytesOp(c *hostcall.Call) (any, error) {
	var data []byte
	pieces := 0
	err := encodeString(c, 0, encodingArgument(c, 1), func(piece []byte) bool {
		data, pieces = piece, pieces+1
		return pieces == 1
	})
	if pieces > 1 {
		panic(hostcall.BadArgument("the string is too long to be encoded in one piece"))
	}
	return data, err
}

// writeOp(bytes, start, end, text, encoding) encodes a string into part of a buffer, and returns how many
// bytes it wrote.
func writeOp(c *hostcall.Call) (any, error) {
	enc, written := encodingArgument(c, 4), 0
	err := encodeString(c, 3, enc, func(piece []byte) bool {
		room := window(c, 0)[written:] // Reading the string may have moved the guest's memory.
		written += copy(room, wholeCharacters(piece, enc, len(room)))
		return len(piece) < len(room)
	})
	return written, err
}

// wholeCharacters cuts encoded text to at most limit bytes, without splitting a character.
func wholeCharacters(data []byte, enc encoding, limit int) []byte {
	if len(data) <= limit {
		return data
	}
	if enc == encUTF16 {
		limit &^= 1
	}
	for enc == encUTF8 && limit > 0 && !utf8.RuneStart(data[limit]) {
		limit--
	}
	return data[:limit]
}

func utf8LengthOp(c *hostcall.Call) (_ any, err error) {
	length := 0
	c.Units(0, func(text units.String) {
		for piece, rest := text.Cut(); piece.Len() > 0 && err == nil; piece, rest = rest.Cut() {
			length, err = length+piece.UTF8Len(), charge(c, piece.Len())
		}
	})
	return length, err
}
