package datetime

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
)

// A locale has a pattern of each style for times, the same for dates, and then templates that join the two.
const (
	fullStyle = iota
	longStyle
	mediumStyle
	shortStyle

	dateStyles = 4
	joinStyles = 8
)

// locale reads a locale's data for one calendar and one numbering system.
type locale struct {
	name string
	// calendarName is the name in the tables, which for two calendars is not the one in language tags.
	calendarName  string
	numbering     string
	digits        []rune
	hourLetter    byte
	stylePatterns []string
}

// list returns the columns of a value of the calendar, or else of the Gregorian one.
func (l *locale) list(key string) []string {
	in := func(calendar string) string { return tables.Formats.Get(l.name, "calendar/"+calendar+"/"+key) }
	return tables.Columns(cmp.Or(in(l.calendarName), in("gregorian")), 0)
}

func (l *locale) pairs(key string) tables.Pairs {
	return tables.Formats.Pairs(l.name, "calendar/"+l.calendarName+"/"+key)
}

// joiner returns the template in which {1} is a date of a style, and {0} a time.
func (l *locale) joiner(style int) string {
	if atTime := l.list("DateTimePatterns%atTime"); len(atTime) > style {
		return atTime[style]
	}
	return l.stylePatterns[joinStyles+1+style]
}

func (l *locale) symbol(name string) string {
	const format = "NumberElements/{0}/symbols"
	return tables.Formats.Pairs(l.name, substitute(format, l.numbering), substitute(format, "latn")).Get(name)
}

func (l *locale) fieldName(key string) string {
	return cmp.Or(tables.Columns(tables.Formats.Get(l.name, "field/"+key), 1)[0], "F14")
}

func digitsOf(numbering string) []rune { return []rune(tables.Locales.Shared("digits/" + numbering)) }

// writeNumber writes a number that is not negative with at least width digits.
func writeNumber(digits []rune, n, width int) string {
	text := strconv.Itoa(n)
	if len(text) < width {
		text = strings.Repeat("0", width-len(text)) + text
	}
	if digits[0] == '0' {
		return text
	}
	return strings.Map(func(digit rune) rune { return digits[digit-'0'] }, text)
}
