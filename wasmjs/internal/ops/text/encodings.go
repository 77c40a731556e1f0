package text

import (
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// An encoding of Buffer, numbered as in assets/node/internal/buffer/encodings.ts.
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

func fromBytesOp(c *hostcall.Call) (any, error) {
	data, enc := window(c, 0), encodingArgument(c, 3)
	if enc == encUTF8 && len(data) > pieceSize && !utf8.Valid(data) {
		result, err := decodeInPieces(c, "utf-8", data, true)
		return result.text, err
	}
	scratch := len(data)
	if enc >= encBase64 {
		scratch *= 2
	}
	if err := charge(c, len(data), scratch); err != nil {
		return nil, err
	}
	return fromBytes(data, enc), nil
}

// fromBytes returns a string in whichever of the Op results suits the encoding.
func fromBytes(data []byte, enc encoding) any {
	switch enc {
	case encUTF16:
		return codeUnits(data, binary.LittleEndian)
	case encLatin1:
		return hostcall.Latin1(data)
	case encASCII:
		low := make(hostcall.Latin1, len(data))
		for i, b := range data {
			low[i] = b & 0x7f
		}
		return low
	case encBase64:
		return hostcall.Latin1(base64.StdEncoding.AppendEncode(nil, data))
	case encBase64URL:
		return hostcall.Latin1(base64.RawURLEncoding.AppendEncode(nil, data))
	case encHex:
		return hostcall.Latin1(hex.AppendEncode(nil, data))
	default:
		return repairUTF8(data)
	}
}

// repairUTF8 puts one U+FFFD for each longest invalid prefix of a character, as the web does.
func repairUTF8(data []byte) string {
	if !utf8.Valid(data) {
		data, _ = unicode.UTF8.NewDecoder().Bytes(data) // It replaces rather than fails.
	}
	return string(data)
}

func codeUnits(data []byte, order binary.ByteOrder) []uint16 {
	units := make([]uint16, len(data)/2)
	for i := range units {
		units[i] = order.Uint16(data[2*i:])
	}
	return units
}

// stringBytes encodes the string in argument i.
func stringBytes(c *hostcall.Call, i int, enc encoding) ([]byte, error) {
	var data []byte
	if enc == encUTF8 {
		data = []byte(c.String(i))
	} else {
		data = toBytes(c.UTF16(i), enc)
	}
	return data, charge(c, len(data), len(data))
}

// toBytes encodes a string in any encoding but UTF-8.
func toBytes(units []uint16, enc encoding) []byte {
	if enc == encUTF16 {
		data := make([]byte, 2*len(units))
		for i, unit := range units {
			binary.LittleEndian.PutUint16(data[2*i:], unit)
		}
		return data
	}
	data := make([]byte, len(units))
	for i, unit := range units {
		data[i] = byte(unit)
	}
	switch enc {
	case encBase64, encBase64URL:
		return decodeBase64(data)
	case encHex:
		n, _ := hex.Decode(data, data) // Node keeps what precedes the first bad pair.
		return data[:n]
	default:
		return data
	}
}

// decodeBase64 reads both alphabets up to the first padding, skipping whatever is in neither.
// It overwrites text.
func decodeBase64(text []byte) []byte {
	data := make([]byte, base64.RawStdEncoding.DecodedLen(len(text))+2)
	if n, err := base64.StdEncoding.Decode(data, text); err == nil {
		return data[:n]
	}
	digits := text[:0]
	for _, b := range text {
		if b == '=' {
			break
		}
		switch {
		case b == '-':
			digits = append(digits, '+')
		case b == '_':
			digits = append(digits, '/')
		case b == '+', b == '/', '0' <= b && b <= '9', 'a' <= b|0x20 && b|0x20 <= 'z':
			digits = append(digits, b)
		}
	}
	if len(digits)%4 == 1 {
		digits = digits[:len(digits)-1]
	}
	n, _ := base64.RawStdEncoding.Decode(data, digits) // Only valid digits are left.
	return data[:n]
}

func toBytesOp(c *hostcall.Call) (any, error) {
	return stringBytes(c, 0, encodingArgument(c, 1))
}

// writeOp encodes a string into part of a buffer, and returns how many bytes it wrote.
func writeOp(c *hostcall.Call) (any, error) {
	enc := encodingArgument(c, 4)
	data, err := stringBytes(c, 3, enc)
	if err != nil {
		return nil, err
	}
	into := window(c, 0)
	return copy(into, wholeCharacters(data, enc, len(into))), nil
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

func utf8LengthOp(c *hostcall.Call) (any, error) {
	length := len(c.String(0))
	return length, charge(c, length, 0)
}
