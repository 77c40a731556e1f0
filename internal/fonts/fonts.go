// Package fonts holds the fonts that scripts find under /usr/share/fonts, and in which SVG text is drawn.
//
// They are part of the program's image, so they take memory only while they are being read.
package fonts

import (
	"codeberg.org/go-fonts/dejavu/dejavusans"
	"codeberg.org/go-fonts/dejavu/dejavusansmono"
	"codeberg.org/go-fonts/liberation/liberationsansbold"
	"codeberg.org/go-fonts/liberation/liberationsansregular"
)

// Dir is the folder that holds the fonts in the sandbox.
const Dir = "/usr/share/fonts"

// Font is a TrueType font, named by its path within [Dir]. The paths are Debian's.
type Font string

// Sans has Arial's widths, which chart libraries assume when they lay out labels. DejaVu has more characters.
const (
	Sans     Font = "truetype/liberation/LiberationSans-Regular.ttf"
	SansBold Font = "truetype/liberation/LiberationSans-Bold.ttf"
	DejaVu   Font = "truetype/dejavu/DejaVuSans.ttf"
	Mono     Font = "truetype/dejavu/DejaVuSansMono.ttf"
)

// All lists the fonts.
func All() []Font { return []Font{DejaVu, Mono, SansBold, Sans} }

// Bytes returns the font's file, which the caller must not change.
func (f Font) Bytes() []byte {
	switch f {
	case Sans:
		return liberationsansregular.TTF
	case SansBold:
		return liberationsansbold.TTF
	case DejaVu:
		return dejavusans.TTF
	case Mono:
		return dejavusansmono.TTF
	}
	return nil
}
