package dates

import (
	"math"
	"slices"
	"strings"
	"time"
)

// Parse returns the milliseconds since 1970 that Date.parse gives for a text, or NaN. Besides the
// standard's format it takes the loose ones that Node does, such as "Jan 5, 2024 10:00 PM" and
// "12/25/2024". A time that names no zone is in the given one, where nil is UTC.
func Parse(text string, zone *time.Location) float64 {
	p := parser{scanner: scanner{rest: text}}
	p.next()
	if !p.readStandard() || !p.readLoose() {
		return math.NaN()
	}
	year, month, day, dateOK := p.calendarDate()
	clock, clockOK := p.timeOfDay()
	if !dateOK || !clockOK || year < -300_000 || year > 300_000 {
		return math.NaN()
	}
	// Like Node, time.Date rolls 30 February over into March.
	instant := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).UnixMilli() + clock
	if p.zoneSign == 0 {
		instant -= int64(WallOffset(zone, time.UnixMilli(instant).Unix())) * 1000
	} else {
		instant -= int64(p.zoneSign) * (int64(p.zoneHours)*60 + int64(p.zoneMinutes)) * 60_000
	}
	if instant < -8.64e15 || instant > 8.64e15 {
		return math.NaN()
	}
	return float64(instant)
}

type parser struct {
	scanner
	date       []int // up to three numbers, in the order given
	namedMonth int
	standard   bool  // the date is year, month and day, whatever their sizes
	clock      []int // hours, minutes, seconds and milliseconds
	half       string

	zoneSign               int // zero for local time
	zoneHours, zoneMinutes int
	zoneWantsMinutes       bool
}

// readStandard reads as much as fits the standard's format. After a T, all the rest must fit.
func (p *parser) readStandard() bool {
	if p.ahead.isSign() {
		sign := p.next().sign()
		year, ok := p.fixed(6, 0, 999_999)
		if !ok || (sign < 0 && year == 0) {
			return true
		}
		p.date = append(p.date, sign*year)
	} else if year, ok := p.fixed(4, 0, 9999); ok {
		p.date = append(p.date, year)
	} else {
		return true
	}
	for _, limit := range [...]int{12, 31} {
		if !p.skip("-") {
			break
		}
		n, ok := p.fixed(2, 1, limit)
		if !ok {
			return true
		}
		p.date = append(p.date, n)
	}
	if p.ahead.kind == end {
		p.standard, p.zoneSign = true, 1
	} else if p.skip("T") {
		p.standard = true
		return p.readStandardTime() && p.readStandardZone() && p.ahead.kind == end
	}
	return true
}

func (p *parser) readStandardTime() bool {
	for i, limit := range [...]int{24, 59, 59} {
		if i > 0 && !p.skip(":") {
			return i == 2
		}
		n, ok := p.fixed(2, 0, limit)
		if !ok {
			return false
		}
		p.clock = append(p.clock, n)
	}
	if p.skip(".") {
		if p.ahead.kind != number || (p.clock[0] == 24 && p.ahead.value() > 0) {
			return false
		}
		p.clock = append(p.clock, p.next().milliseconds())
	}
	return true
}

func (p *parser) readStandardZone() (ok bool) {
	if p.skip("Z") {
		p.zoneSign = 1
		return true
	}
	if !p.ahead.isSign() {
		return true
	}
	p.zoneSign = p.next().sign()
	if n, packed := p.fixed(4, 0, 2359); packed {
		p.zoneHours, p.zoneMinutes = n/100, n%100
		return p.zoneMinutes < 60
	}
	if p.zoneHours, ok = p.fixed(2, 0, 23); !ok || !p.skip(":") {
		return false
	}
	p.zoneMinutes, ok = p.fixed(2, 0, 59)
	return ok
}

// readLoose reads numbers, names and offsets in any order. Anything may come before the first number.
func (p *parser) readLoose() bool {
	begun := len(p.date) > 0
	for p.ahead.kind != end {
		t, ok := p.next(), true
		switch {
		case t.kind == number:
			begun, ok = true, p.readNumber(t.value())
		case t.kind == word:
			ok = p.readWord(strings.ToLower(t.text), begun)
		case t.isSign() && (p.inUTC() || len(p.clock) > 0):
			begun, ok = true, p.readOffset(t.sign())
		case t.isSign() || t.is(")"):
			ok = !begun
		}
		if !ok {
			return false
		}
	}
	return true
}

func (p *parser) inUTC() bool {
	return p.zoneSign != 0 && p.zoneHours == 0 && p.zoneMinutes == 0 && !p.zoneWantsMinutes
}

func (p *parser) clockWants(n int) bool {
	return (len(p.clock) == 1 || len(p.clock) == 2) && n < 60 || len(p.clock) == 3 && n < 1000
}

func (p *parser) finishClock() {
	for len(p.clock) < 4 {
		p.clock = append(p.clock, 0)
	}
}

func (p *parser) readNumber(n int) bool {
	switch {
	case p.skip(":"):
		p.clock = append(p.clock, n)
		if p.skip(":") {
			p.clock = append(p.clock, 0)
			return len(p.clock) == 2
		}
		p.skip(".")
		return len(p.clock) <= 4
	case p.skip(".") && p.clockWants(n):
		if p.ahead.kind != number {
			return false
		}
		p.clock = append(p.clock, n, p.next().milliseconds())
		p.finishClock()
		p.clock = p.clock[:4]
	case p.zoneWantsMinutes && n < 60:
		p.zoneMinutes, p.zoneWantsMinutes = n, false
	case p.clockWants(n):
		p.clock = append(p.clock, n)
		p.finishClock()
		return p.ahead.kind == end || p.ahead.kind == space || p.ahead.is("Z") || p.ahead.isSign()
	default:
		p.date = append(p.date, n)
		p.skip("-")
	}
	return len(p.date) <= 3
}

func (p *parser) readWord(text string, begun bool) bool {
	months := []string{"jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"}
	if month := slices.Index(months, text[:min(len(text), 3)]); month >= 0 {
		p.namedMonth = month + 1
		p.skip("-")
		return true
	}
	if (text == "am" || text == "pm") && len(p.clock) > 0 {
		p.half = text
		return true
	}
	if hours, ok := hoursBehindUTC(text); ok && begun {
		p.zoneSign, p.zoneHours, p.zoneMinutes, p.zoneWantsMinutes = -1, hours, 0, false
		return true
	}
	return !begun && p.ahead.kind != number
}

func hoursBehindUTC(zone string) (int, bool) {
	switch zone {
	case "z", "ut", "utc", "gmt":
		return 0, true
	case "edt":
		return 4, true
	case "est", "cdt":
		return 5, true
	case "cst", "mdt":
		return 6, true
	case "mst", "pdt":
		return 7, true
	case "pst":
		return 8, true
	}
	return 0, false
}

func (p *parser) readOffset(sign int) bool {
	var digits token
	if p.ahead.kind == number {
		digits = p.next()
	}
	p.zoneSign, p.zoneHours, p.zoneMinutes = sign, digits.value(), 0
	if p.zoneWantsMinutes = p.ahead.is(":"); p.zoneWantsMinutes {
		return true
	}
	if len(digits.text) > 2 {
		p.zoneHours, p.zoneMinutes = digits.value()/100, digits.value()%100
	}
	return len(digits.text) >= 1 && len(digits.text) <= 4
}

func (p *parser) calendarDate() (year, month, day int, ok bool) {
	n := [3]int{1, 1, 1}
	copy(n[:], p.date)
	yearFirst := p.standard || n[0] < 1 || n[0] > 31
	switch {
	case p.namedMonth == 0 && yearFirst:
		year, month, day = n[0], n[1], n[2]
	case p.namedMonth == 0:
		month, day, year = n[0], n[1], n[2]
	case yearFirst:
		year, month, day = n[0], p.namedMonth, n[1]
	default:
		day, month, year = n[0], p.namedMonth, n[1]
	}
	if !p.standard && year >= 0 && year < 100 {
		year = 1950 + (year+50)%100
	}
	return year, month, day, len(p.date) > 0 && month >= 1 && month <= 12 && day >= 1 && day <= 31
}

func (p *parser) timeOfDay() (milliseconds int64, ok bool) {
	var n [4]int
	copy(n[:], p.clock)
	if p.half != "" {
		if n[0] > 12 {
			return 0, false
		}
		if n[0] %= 12; p.half == "pm" {
			n[0] += 12
		}
	}
	ok = (n[0] < 24 && n[1] < 60 && n[2] < 60 && n[3] < 1000) || n == [4]int{24}
	return ((int64(n[0])*60+int64(n[1]))*60+int64(n[2]))*1000 + int64(n[3]), ok
}
