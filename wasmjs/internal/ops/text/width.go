package text

import (
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

func widthOp(c *hostcall.Call) (any, error) {
	text := c.String(0)
	const pieceSize = 64 << 10
	columns := 0
	for text != "" {
		end := min(len(text), pieceSize)
		for end < len(text) && !utf8.RuneStart(text[end]) {
			end++
		}
		end += max(norm.NFC.FirstBoundaryInString(text[end:min(len(text), end+pieceSize)]), 0)
		if err := charge(c, end*bytesPerFuel); err != nil {
			return nil, err
		}
		for _, r := range norm.NFC.String(text[:end]) {
			columns += runeWidth(r)
		}
		text = text[end:]
	}
	return columns, nil
}

func runeWidth(r rune) int {
	const softHyphen = 0xad
	kind := width.LookupRune(r).Kind()
	switch {
	case kind == width.EastAsianWide, kind == width.EastAsianFullwidth, unicode.Is(unicode.Regional_Indicator, r):
		return 2
	case r != softHyphen && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Me, unicode.Mn):
		return 0
	default:
		return 1
	}
}
