package datetime

import (
	"cmp"
	"strconv"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
)

// moment is an instant in the format's zone, and its date in the format's calendar.
type moment struct {
	time.Time
	date
}

// piece writes one field of a pattern, or the text between two.
type piece struct {
	partType string
	write    func(moment) string
}

func literal(text string) piece { return piece{"literal", func(moment) string { return text }} }

// compile turns a pattern into pieces. The override is as [locale.numerals] describes.
func (f *Format) compile(pattern, override string) ([]piece, error) {
	if override == "" && f.calendarName == "japanese" && strings.HasPrefix(f.name+"-", "ja-") &&
		strings.Contains(pattern, "年") {
		override = "y=jpanyear"
	}
	var pieces []piece
	shown := fieldsOf(pattern)
	for token, isField := range tokens(pattern) {
		if !isField {
			pieces = append(pieces, literal(unquote(token)))
			continue
		}
		next, err := f.fieldPiece(field(token), shown, override)
		if err != nil {
			return nil, err
		}
		pieces = append(pieces, next)
	}
	return pieces, nil
}

// width returns the name that the tables have for the width of a field that shows a name.
func (f field) width() string {
	switch len(f) {
	case 4:
		return "wide"
	case 5:
		return "narrow"
	}
	return "abbreviated"
}

// form returns the part of a key that tells the form of a month's or a weekday's name.
func (f field) form() string {
	if f[0] == 'L' || f[0] == 'c' {
		return "stand-alone/" + f.width()
	}
	return "format/" + f.width()
}

func nth(names []string, i int) string {
	if i < 0 || i >= len(names) {
		return ""
	}
	return names[i]
}

func (f *Format) fieldPiece(token field, shown skeleton, override string) (piece, error) {
	numeral := f.numerals(token, override)
	number := func(partType string, read func(moment) int) (piece, error) {
		return piece{partType, func(m moment) string { return numeral(read(m)) }}, nil
	}
	if k := token.kind(); f.calendarName == "iso8601" && (k == era || k == month) && !token.isNumeric() {
		if token.width() == "narrow" {
			return piece{}, f.unsupported("the narrow names of months and eras in the calendar 'iso8601'")
		}
		// Node leaves the others blank.
		return piece{"month", func(moment) string { return "" }}, nil
	}
	switch token[0] {
	case 'G':
		if f.calendarName == "chinese" || f.calendarName == "dangi" {
			return piece{"era", func(m moment) string { return writeNumber(f.digits, m.era, 1) }}, nil
		}
		names := f.pairs("eras/" + token.width())
		return piece{"era", func(m moment) string { return names.Get(strconv.Itoa(m.era)) }}, nil
	case 'y', 'Y':
		read := func(m moment) int { return m.year }
		if token[0] == 'Y' && f.calendarName != "gregorian" {
			break
		} else if token[0] == 'Y' {
			read = f.yearOfWeek
		}
		if len(token) == 2 {
			return number("year", func(m moment) int { return read(m) % 100 })
		}
		return number("year", read)
	case 'r':
		return number("relatedYear", func(m moment) int { return m.relatedYear })
	case 'U':
		names := f.list("cyclicNameSets/years/format/abbreviated")
		return piece{"yearName", func(m moment) string { return nth(names, m.year-1) }}, nil
	case 'M', 'L':
		return piece{"month", f.monthWriter(token, numeral)}, nil
	case 'd':
		return number("day", func(m moment) int { return m.day })
	case 'E', 'c', 'e':
		if token.isNumeric() {
			break
		}
		names := f.list("dayNames/" + token.form())
		return piece{"weekday", func(m moment) string { return names[m.Weekday()] }}, nil
	case 'a', 'b', 'B':
		return piece{"dayPeriod", f.dayPeriodWriter(token, shown)}, nil
	case 'h':
		return number("hour", func(m moment) int { return cmp.Or(m.Hour()%12, 12) })
	case 'K':
		return number("hour", func(m moment) int { return m.Hour() % 12 })
	case 'H':
		return number("hour", moment.Hour)
	case 'k':
		return number("hour", func(m moment) int { return cmp.Or(m.Hour(), 24) })
	case 'm':
		return number("minute", moment.Minute)
	case 's':
		return number("second", moment.Second)
	case 'S':
		unit := [...]int{1e8, 1e7, 1e6}[min(len(token), 3)-1]
		return number("fractionalSecond", func(m moment) int { return m.Nanosecond() / unit })
	case 'z', 'O', 'v':
		return f.zonePiece(token), nil
	}
	return piece{}, f.unsupported("the date field '" + string(token) + "'")
}

// yearOfWeek returns the year that a moment's week is counted in, by the custom of the locale's region.
func (f *Format) yearOfWeek(m moment) int {
	custom := func(key string) string {
		return cmp.Or(tables.Locales.Shared(key+tables.Region(f.name)), tables.Locales.Shared(key+"001"))
	}
	firstDay := strings.Index("sunmontuewedthufrisat", custom("firstDay/")) / 3
	daysIntoWeek := (int(m.Weekday()) - firstDay + 7) % 7
	return m.AddDate(0, 0, 7-tables.Int(custom("minDays/"))-daysIntoWeek).Year()
}

func (f *Format) monthWriter(token field, numeral func(int) string) func(moment) string {
	var names []string
	form := "numeric/all"
	if !token.isNumeric() {
		form = token.form()
		names = f.list("monthNames/" + form)
	}
	leap := f.pairs("monthPatterns/" + form).Get("leap")
	return func(m moment) string {
		var text string
		if names != nil {
			text = nth(names, cmp.Or(m.monthName, m.month)-1)
		} else {
			text = numeral(m.month)
		}
		if m.isLeapMonth {
			return substitute(leap, text)
		}
		return text
	}
}

// dayPeriodWriter writes AM or PM for the letter a, also noon for b, and also "in the morning" and the like for B.
func (f *Format) dayPeriodWriter(token field, shown skeleton) func(moment) string {
	halves := f.list("AmPmMarkers" + map[string]string{"abbreviated": "Abbr", "narrow": "Narrow"}[token.width()])
	var byHour [24]string
	for h := range byHour {
		byHour[h] = halves[h/12]
	}
	noon := ""
	if token[0] != 'a' {
		const key = "calendar/gregorian/dayPeriod/format/"
		names := tables.Formats.Pairs(f.name, key+token.width(), key+"abbreviated")
		for _, rule := range tables.Columns(tables.Locales.Closest("dayPeriods/", f.name), 0) {
			period, hours, _ := strings.Cut(rule, "=")
			from, before, isSpan := strings.Cut(hours, "-")
			if period == "noon" {
				noon = names.Get(period)
			} else if name := names.Get(period); isSpan && name != "" && token[0] == 'B' {
				for i := range (tables.Int(before)-tables.Int(from)+23)%24 + 1 {
					byHour[(tables.Int(from)+i)%24] = name
				}
			}
		}
	}
	return func(m moment) string {
		isPast := (shown[minute] != "" && m.Minute() > 0) || (shown[second] != "" && m.Second() > 0)
		if noon != "" && m.Hour() == 12 && !isPast {
			return noon
		}
		return byHour[m.Hour()]
	}
}

func (f *Format) zonePiece(token field) piece {
	namer := zoneNamer{f.locale, f.zone, len(token) >= 4}
	write := namer.offset
	switch token[0] {
	case 'z':
		write = namer.specific
	case 'v':
		write = namer.generic
	}
	return piece{"timeZoneName", func(m moment) string { return write(m.Time) }}
}
