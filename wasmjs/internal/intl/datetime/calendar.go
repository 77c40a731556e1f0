package datetime

import (
	"slices"
	"sort"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
)

// date is a day in some calendar.
type date struct {
	era, year, month, day int
	// monthName is the place of the month's name, from 1, if that is not the month's number.
	monthName int
	// isLeapMonth marks a month that repeats the number of the one before.
	isLeapMonth bool
	// relatedYear is the Gregorian year in which a Chinese year begins.
	relatedYear int
}

// calendar converts a number of days since 1970. It returns false for a day that it does not cover.
type calendar func(days int) (date, bool)

func calendarNamed(name string) calendar {
	switch name {
	case "gregorian", "iso8601":
		return gregorian
	case "buddhist":
		return buddhist
	case "roc":
		return minguo
	case "japanese":
		return japanese
	case "indian":
		return indian
	case "persian":
		return persian
	case "coptic":
		return alexandrian(-615558, 1)
	case "ethiopic":
		return alexandrian(-716367, 1)
	case "ethiopic-amete-alem":
		return alexandrian(-716367-5500*1461/4, 0)
	case "hebrew":
		return hebrew
	case "islamic-civil":
		return tabularIslamic(civilEpoch)
	case "islamic-tbla":
		return tabularIslamic(civilEpoch - 1)
	case "islamic", "islamic-rgsa":
		return lunar("islamic")
	case "islamic-umalqura":
		return ummAlQura()
	case "chinese", "dangi":
		return chinese(name)
	}
	return nil
}

const secondsPerDay = 24 * 60 * 60

func daysOf(y, m, d int) int {
	return int(time.Date(y, time.Month(m), d, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

func civil(days int) date {
	y, m, d := time.Unix(int64(days)*secondsPerDay, 0).UTC().Date()
	return date{year: y, month: int(m), day: d}
}

// withEra counts the years before the first one backwards, in the era before.
func (d date) withEra(firstYear int) date {
	if d.year -= firstYear - 1; d.year > 0 {
		d.era = 1
	} else {
		d.year = 1 - d.year
	}
	return d
}

func gregorian(days int) (date, bool) { return civil(days).withEra(1), true }

// reformed is the Gregorian calendar from October 1582, and the Julian one before.
func reformed(days int) (date, bool) {
	const reform, julianEpoch, cycle = -141427, -719164, 4*365 + 1
	if days >= reform {
		return civil(days), true
	}
	// The years 1 to 4 have the same days in both calendars, and the Julian one repeats them for ever.
	since := days - julianEpoch
	d := civil(daysOf(1, 1, 1) + since%cycle)
	d.year += since / cycle * 4
	return d, since >= 0
}

func buddhist(days int) (date, bool) {
	d, ok := reformed(days)
	d.year += 543
	return d, ok
}

func minguo(days int) (date, bool) {
	d, ok := reformed(days)
	return d.withEra(1912), ok
}

// japaneseEras has the first day of each era, as yyyymmdd.
var japaneseEras = sync.OnceValue(func() (starts []int) {
	for _, start := range tables.Columns(tables.Calendars.Shared("japanese"), 0) {
		starts = append(starts, tables.Int(start))
	}
	return starts
})

func japanese(days int) (date, bool) {
	d, ok := reformed(days)
	d.era = sort.SearchInts(japaneseEras(), d.year*10000+d.month*100+d.day+1) - 1
	if !ok || d.era < 0 {
		return d, false
	}
	d.year -= japaneseEras()[d.era]/10000 - 1
	return d, true
}

// inYear returns the date of a day of the year, from 0. All months after the listed ones have 30 days.
func inYear(y, dayOfYear int, lengths ...int) (date, bool) {
	m := 0
	for ; m < len(lengths) && dayOfYear >= lengths[m]; m++ {
		dayOfYear -= lengths[m]
	}
	if m == len(lengths) {
		m, dayOfYear = m+dayOfYear/30, dayOfYear%30
	}
	return date{year: y, month: m + 1, day: dayOfYear + 1}, y > 0 && dayOfYear >= 0
}

// yearOf returns the year in which a day lies, given the first day of each year.
func yearOf(days int, start func(year int) int) int {
	const moreThanAny = 300_000
	return sort.Search(moreThanAny, func(y int) bool { return start(y+1) > days })
}

// The Indian year begins on the 81st day of the Gregorian one.
func indian(days int) (date, bool) {
	y := civil(days - 80).year
	firstMonth := daysOf(y, 4, 21) - daysOf(y, 1, 81)
	d, _ := inYear(y-78, days-daysOf(y, 1, 81), firstMonth, 31, 31, 31, 31, 31)
	return d, true
}

// The Persian calendar has 8 leap years in 33. From the year 1502, ICU corrects that rule by astronomy.
func persian(days int) (date, bool) {
	start := func(y int) int { return -492268 + 365*(y-1) + (8*y+21)/33 }
	y := yearOf(days, start)
	d, ok := inYear(y, days-start(y), 31, 31, 31, 31, 31, 31)
	return d, ok && y < 1502
}

// alexandrian returns a calendar with twelve months of 30 days and a short one.
func alexandrian(epoch, eraNumber int) calendar {
	start := func(y int) int { return epoch + 365*(y-1) + y/4 }
	return func(days int) (date, bool) {
		y := yearOf(days, start)
		d, ok := inYear(y, days-start(y))
		d.era = eraNumber
		return d, ok
	}
}

const civilEpoch = -492148

func tabularIslamic(epoch int) calendar {
	start := func(y int) int { return epoch + 354*(y-1) + (3+11*y)/30 }
	return func(days int) (date, bool) {
		y := yearOf(days, start)
		return inYear(y, days-start(y), 30, 29, 30, 29, 30, 29, 30, 29, 30, 29, 30)
	}
}

// hebrewNewYear returns the first day of a year: that of its first new moon, unless a rule postpones it.
func hebrewNewYear(y int) int {
	const epoch, partsPerDay = -2092590, 25920
	elapsed := func(y int) int {
		months := (235*y - 234) / 19
		days := 29*months + (12084+13753*months)/partsPerDay
		if 3*(days+1)%7 < 3 {
			days++
		}
		return days
	}
	switch {
	case elapsed(y+1)-elapsed(y) == 356:
		return epoch + elapsed(y) + 2
	case elapsed(y)-elapsed(y-1) == 382:
		return epoch + elapsed(y) + 1
	}
	return epoch + elapsed(y)
}

func hebrew(days int) (date, bool) {
	const firstAdar, secondAdarName = 6, 14
	y := yearOf(days, hebrewNewYear)
	size := hebrewNewYear(y+1) - hebrewNewYear(y)
	lengths := []int{30, 29, 30, 29, 30, 29, 30, 29, 30, 29, 30, 29}
	switch size % 10 {
	case 5:
		lengths[1]++
	case 3:
		lengths[2]--
	}
	isLeap := size > 360
	if isLeap {
		lengths = slices.Insert(lengths, firstAdar-1, 30)
	}
	d, ok := inYear(y, days-hebrewNewYear(y), lengths...)
	if isLeap && d.month == firstAdar+1 {
		d.monthName = secondAdarName
	} else if !isLeap && d.month >= firstAdar {
		d.monthName = d.month + 1
	}
	return d, ok && y/1000 == 5 // The numerals of other millennia are not covered.
}

// lunar returns a calendar whose months are listed in the tables.
func lunar(name string) calendar {
	row := tables.Columns(tables.Calendars.Shared(name), 3)
	firstDay, firstYear := tables.Int(row[0]), tables.Int(row[1])
	return func(days int) (date, bool) {
		days -= firstDay
		months := -1
		for _, letter := range []byte(row[2]) {
			length, isLeap := 29, letter < 'a'
			if letter|0x20 == 'l' {
				length++
			}
			if !isLeap {
				months++
			}
			if days < length {
				d := date{year: firstYear + months/12, month: months%12 + 1, day: days + 1, isLeapMonth: isLeap}
				return d, days >= 0
			}
			days -= length
		}
		return date{}, false
	}
}

// The Umm al-Qura calendar is published for the years 1300 to 1600, and ICU uses the civil one for the rest.
func ummAlQura() calendar {
	published, tabular := lunar("islamic-umalqura"), tabularIslamic(civilEpoch)
	return func(days int) (date, bool) {
		if d, ok := published(days); ok {
			return d, true
		}
		return tabular(days)
	}
}

// chinese returns a calendar whose years are counted in cycles of sixty.
func chinese(name string) calendar {
	months := lunar(name)
	return func(days int) (date, bool) {
		d, ok := months(days)
		const firstYear = -2636
		d.relatedYear, d.era, d.year = d.year, (d.year-firstYear)/60+1, (d.year-firstYear)%60+1
		return d, ok
	}
}
