// Package units converts between UTF-8 and the code units of a JavaScript string, as the engine stores them.
//
// A string can hold hundreds of megabytes, so callers work through it with [String.Cut] and check the job's
// limits between pieces. Every conversion appends, so that the caller decides where the output lives.
package units

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// PieceSize is how many bytes the slowest conversion handles in a few milliseconds.
const PieceSize = 256 << 10

// String is a view of code units: one byte each or, if Wide, two in little-endian order.
type String struct {
	Bytes []byte
	Wide  bool
}

// Len counts the code units.
func (s String) Len() int {
	if s.Wide {
		return len(s.Bytes) / 2
	}
	return len(s.Bytes)
}

// Cut splits off at most [PieceSize] bytes, and keeps a surrogate pair together.
func (s String) Cut() (piece, rest String) {
	size := len(s.Bytes)
	if size > PieceSize {
		if size = PieceSize; s.Wide && s.Bytes[size-1]&0xfc == 0xd8 {
			size -= 2
		}
	}
	return String{s.Bytes[:size], s.Wide}, String{s.Bytes[size:], s.Wide}
}

// ASCIIPrefix counts the bytes below 0x80 that data starts with.
func ASCIIPrefix(data []byte) int {
	n := 0
	for len(data)-n >= 8 && binary.LittleEndian.Uint64(data[n:])&0x8080808080808080 == 0 {
		n += 8
	}
	for n < len(data) && data[n] < utf8.RuneSelf {
		n++
	}
	return n
}

// nextWide decodes the first character of wide units, and returns its size in bytes.
func nextWide(data []byte) (rune, int) {
	char := rune(binary.LittleEndian.Uint16(data))
	if !utf16.IsSurrogate(char) {
		return char, 2
	}
	if len(data) >= 4 {
		if pair := utf16.DecodeRune(char, rune(binary.LittleEndian.Uint16(data[2:]))); pair != utf8.RuneError {
			return pair, 4
		}
	}
	return utf8.RuneError, 2
}

// UTF8Len is the number of bytes that AppendUTF8 adds.
func (s String) UTF8Len() (length int) {
	if !s.Wide {
		for _, unit := range s.Bytes[ASCIIPrefix(s.Bytes):] {
			length += int(unit >> 7)
		}
		return len(s.Bytes) + length
	}
	for data := s.Bytes; len(data) >= 2; {
		char, size := nextWide(data)
		length, data = length+utf8.RuneLen(char), data[size:]
	}
	return length
}

// AppendUTF8 writes U+FFFD for each lone surrogate.
func (s String) AppendUTF8(to []byte) []byte {
	if !s.Wide {
		plain := ASCIIPrefix(s.Bytes)
		to = append(to, s.Bytes[:plain]...)
		for _, unit := range s.Bytes[plain:] {
			to = utf8.AppendRune(to, rune(unit))
		}
		return to
	}
	for data := s.Bytes; len(data) >= 2; {
		char, size := nextWide(data)
		to, data = utf8.AppendRune(to, char), data[size:]
	}
	return to
}

// AppendLatin1 writes the low byte of each unit.
func (s String) AppendLatin1(to []byte) []byte {
	if !s.Wide {
		return append(to, s.Bytes...)
	}
	for i := 0; i+1 < len(s.Bytes); i += 2 {
		to = append(to, s.Bytes[i])
	}
	return to
}

// AppendUTF16 writes two bytes for each unit, in little-endian order.
func (s String) AppendUTF16(to []byte) []byte {
	if s.Wide {
		return append(to, s.Bytes...)
	}
	for _, unit := range s.Bytes {
		to = append(to, unit, 0)
	}
	return to
}

// CutUTF8 splits off at most [PieceSize] bytes, between two characters.
func CutUTF8[T string | []byte](text T) (piece, rest T) {
	if len(text) <= PieceSize {
		return text, text[len(text):]
	}
	size := PieceSize
	for size > PieceSize-utf8.UTFMax+1 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size], text[size:]
}

// Measure counts the code units of UTF-8 text, and reports whether any needs two bytes.
func Measure(text string) (length int, wide bool) {
	length = ASCIIPrefix(BytesOf(text))
	for _, char := range text[length:] {
		length, wide = length+utf16.RuneLen(char), wide || char > 0xff
	}
	return length, wide
}

// AppendUnits converts UTF-8 text to code units of the given width.
func AppendUnits(to []byte, text string, wide bool) []byte {
	if !wide {
		plain := ASCIIPrefix(BytesOf(text))
		to = append(to, text[:plain]...)
		for _, char := range text[plain:] {
			to = append(to, byte(char))
		}
		return to
	}
	for _, char := range text {
		if char > 0xffff {
			high, low := utf16.EncodeRune(char)
			to, char = binary.LittleEndian.AppendUint16(to, uint16(high)), low
		}
		to = binary.LittleEndian.AppendUint16(to, uint16(char))
	}
	return to
}

// NewBuffer returns an empty slice with room for so many bytes, which the caller must write before it reads them.
// Unlike make, it does not clear the memory, which for a large size is one step of many milliseconds.
func NewBuffer(capacity int) []byte {
	var uncleared strings.Builder
	uncleared.Grow(capacity + 1)
	uncleared.WriteByte(0)
	return unsafe.Slice(unsafe.StringData(uncleared.String()), capacity)[:0]
}

// BytesOf returns the bytes of a string without a copy. They must not be changed.
func BytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// TextOf returns bytes as a string without a copy. They must not change while the string is in use.
func TextOf(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
