package text

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/transform"
)

// A shift is the escape sequence that chooses one of ISO-2022-JP's character sets.
type shift string

const (
	escape = 0x1b

	ascii    shift = "\x1b(B"
	roman    shift = "\x1b(J"
	katakana shift = "\x1b(I"
	kanji    shift = "\x1b$B"
	oldKanji shift = "\x1b$@"
	// Node knows this set, and refuses its whole sequence as one error.
	rareKanji shift = "\x1b$(D"
)

var shifts = []shift{ascii, roman, katakana, kanji, oldKanji, rareKanji}

// decodeISO2022JP follows the shifts itself, because x/text's decoder makes characters of malformed
// pairs, reads the Roman set as ASCII and hides its state.
//
// A carry begins with two bytes of state: the place of the present shift in shifts, and whether it has only
// just been read. resumed says that data begins with a carry.
func decodeISO2022JP(data []byte, resumed, final bool) decoded {
	var text strings.Builder
	pairs := japanese.EUCJP.NewDecoder()
	set, justShifted, at := ascii, false, 0
	if resumed && len(data) >= 2 {
		set, justShifted, at = shifts[int(data[0])%len(shifts)], data[1] == 1, 2
	}
	for at < len(data) {
		rest := data[at:]
		next, incomplete := readShift(rest)
		if next != "" && next != rareKanji {
			if justShifted {
				text.WriteRune(utf8.RuneError)
			}
			// Two shifts in a row are one error.
			set, justShifted, at = next, !justShifted, at+len(next)
			continue
		}
		if set != roman && (rest[0] == '\r' || rest[0] == '\n') {
			set = ascii
		}
		paired := (set == kanji || set == oldKanji) && !isShiftControl(rest[0])
		if !final && (incomplete || paired && len(rest) == 1) {
			break
		}
		r, size := utf8.RuneError, 1
		switch {
		case incomplete:
			size = len(rest)
		case next == rareKanji:
			size = len(next)
		case paired:
			r, size = readPair(pairs, rest)
		case !isShiftControl(rest[0]):
			r = set.character(rest[0])
		}
		text.WriteRune(r)
		justShifted, at = false, at+size
	}
	result := decoded{text.String(), data[at:], !strings.ContainsRune(text.String(), utf8.RuneError)}
	if !final {
		state := []byte{byte(slices.Index(shifts, set)), 0}
		if justShifted {
			state[1] = 1
		}
		result.carry = slices.Concat(state, result.carry)
	}
	return result
}

// readShift returns the shift that data begins with, or whether data ends within one.
func readShift(data []byte) (found shift, incomplete bool) {
	if data[0] != escape {
		return "", false
	}
	for _, known := range shifts {
		if bytes.HasPrefix(data, []byte(known)) {
			return known, false
		}
		incomplete = incomplete || bytes.HasPrefix([]byte(known), data)
	}
	return "", incomplete
}

func readPair(eucJP transform.Transformer, data []byte) (r rune, size int) {
	switch {
	case len(data) == 1 || isShiftControl(data[1]) || !isGraphic(data[0]) && isGraphic(data[1]):
		return utf8.RuneError, 1
	case !isGraphic(data[1]):
		return utf8.RuneError, 2
	}
	// EUC-JP has the same pairs with their high bits set.
	var text [2 * utf8.UTFMax]byte
	written, _, _ := eucJP.Transform(text[:], []byte{data[0] | 0x80, data[1] | 0x80}, true)
	r, _ = utf8.DecodeRune(text[:written])
	return r, 2
}

func (set shift) character(b byte) rune {
	switch {
	case set == katakana && b > ' ' && b < 0x60:
		return '｡' + rune(b-'!')
	case set == katakana || b >= utf8.RuneSelf:
		return utf8.RuneError
	case set == roman && b == '\\':
		return '¥'
	case set == roman && b == '~':
		return '‾'
	}
	return rune(b)
}

func isGraphic(b byte) bool { return b > ' ' && b < 0x7f }

func isShiftControl(b byte) bool { return b == escape || b == 0x0e || b == 0x0f }
