// Package datetime formats dates, times and their ranges for Intl.DateTimeFormat.
//
// The options of a format become a skeleton, such as "yMMMd", or name a style. The locale's data turns either into a
// pattern, such as "MMM d, y", which is compiled into pieces that each write one field of an instant. Part 4 of Unicode
// Technical Standard 35 defines skeletons and patterns.
package datetime

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/timezone"
)

// Settings are the options of an Intl.DateTimeFormat, once the guest has checked them and filled in the defaults.
type Settings struct {
	Locale          string `json:"locale"`
	Calendar        string `json:"calendar"`
	NumberingSystem string `json:"numberingSystem"`
	// TimeZone is the name of a zone, or an offset such as "+05:30".
	TimeZone string `json:"timeZone"`
	// Skeleton has the fields to show, unless a style is set.
	Skeleton  string `json:"skeleton"`
	DateStyle string `json:"dateStyle"`
	TimeStyle string `json:"timeStyle"`
	// HourCycle is the cycle to show hours in. LocaleHourCycle is the one in the locale's "hc" keyword, if any.
	HourCycle       string `json:"hourCycle"`
	LocaleHourCycle string `json:"localeHourCycle"`
}

// Part is a piece of formatted text.
type Part struct {
	Type  string `json:"type"`
	Value string `json:"value"`
	// Source tells which end of a range the part belongs to.
	Source string `json:"source,omitempty"`
}

// Format writes instants in one way. It must not be shared between goroutines.
type Format struct {
	*locale
	// Pattern is the pattern that the settings led to.
	Pattern string

	settings Settings
	zone     *timezone.Zone
	calendar calendar
	pieces   []piece
	ranges   *rangePatterns
}

// letterOfCycle returns the pattern letter of an hour cycle, or zero.
func letterOfCycle(cycle string) byte {
	return map[string]byte{"h11": 'K', "h12": 'h', "h23": 'H', "h24": 'k'}[cycle]
}

func findZone(name string) *timezone.Zone {
	if offset, err := time.Parse("-07:00", name); err == nil {
		if _, seconds := offset.Zone(); seconds != 0 {
			return &timezone.Zone{Location: time.FixedZone(name, seconds)}
		}
		name = "Etc/GMT"
	}
	return timezone.Find(name)
}

// New returns the format that has some settings. Its error is a [job.Error] for what is unsupported.
func New(s Settings) (*Format, error) {
	longNames := map[string]string{"gregory": "gregorian", "ethioaa": "ethiopic-amete-alem"}
	l := &locale{
		name: s.Locale, calendarName: cmp.Or(longNames[s.Calendar], s.Calendar), numbering: s.NumberingSystem,
		digits: digitsOf(s.NumberingSystem), hourLetter: letterOfCycle(s.LocaleHourCycle),
	}
	if l.hourLetter == 0 {
		l.hourLetter = tables.HourLetter(s.Locale)
	}
	l.stylePatterns = l.list("DateTimePatterns")
	f := &Format{locale: l, settings: s, zone: findZone(s.TimeZone), calendar: calendarNamed(l.calendarName)}
	if f.zone == nil || f.calendar == nil || len(l.digits) != 10 || letterOfCycle(s.HourCycle) == 0 {
		return nil, f.unsupported("these options")
	}
	if asked := fieldsOf(s.Skeleton); asked[dayPeriod] != "" && asked[hour] == "" && asked[zoneName] != "" {
		return nil, f.unsupported("a day period and a time zone with no hour")
	}
	override := ""
	if s.DateStyle == "" && s.TimeStyle == "" {
		f.Pattern = f.skeletonPattern(fieldsOf(s.Skeleton))
	} else {
		f.Pattern, override = f.stylePattern()
	}
	var err error
	f.pieces, err = f.compile(f.Pattern, override)
	return f, err
}

func (f *Format) unsupported(what string) error {
	return job.Errorf(job.CodeUnsupported, "%s for the locale '%s' in Intl.DateTimeFormat", what, f.name)
}

// inCycle changes a field of hours to the format's hour cycle.
func (f *Format) inCycle(token field) field {
	if token.kind() == hour {
		return repeat(letterOfCycle(f.settings.HourCycle), len(token))
	}
	return token
}

func (f *Format) skeletonPattern(wanted skeleton) string {
	pattern := newMatcher(f.locale, true).pattern(wanted.each(f.inCycle), true)
	// V8 parts a day from the hours that directly follow it.
	previous := ""
	var out strings.Builder
	for token, isField := range tokens(mapFields(pattern, f.inCycle)) {
		if isField && field(token).kind() == hour && strings.HasSuffix(previous, "d") {
			out.WriteByte(' ')
		}
		out.WriteString(token)
		previous = token
	}
	return out.String()
}

func (f *Format) stylePattern() (pattern, override string) {
	styles := []string{"full", "long", "medium", "short"}
	dateStyle, timeStyle := slices.Index(styles, f.settings.DateStyle), slices.Index(styles, f.settings.TimeStyle)
	if dateStyle >= 0 {
		pattern, override, _ = strings.Cut(f.stylePatterns[dateStyles+dateStyle], "\v")
	}
	if timeStyle < 0 {
		return pattern, override
	}
	clock := f.stylePatterns[timeStyle]
	if f.settings.LocaleHourCycle != "" {
		fields := [...]string{"mmsszzzz", "mmssz", "mmss", "mm"}[timeStyle]
		clock = newMatcher(f.locale, false).pattern(fieldsOf(string(f.hourLetter)+fields), false)
	}
	if dateStyle >= 0 {
		clock = substitute(f.joiner(dateStyle), clock, pattern)
	}
	shown := fieldsOf(clock)
	if shown == shown.each(f.inCycle) {
		return clock, override
	}
	shown[dayPeriod] = ""
	return f.skeletonPattern(shown), ""
}

func (f *Format) momentAt(milliseconds int64) (moment, error) {
	at := time.UnixMilli(milliseconds).In(f.zone.Location)
	y, m, d := at.Date()
	converted, ok := f.calendar(daysOf(y, int(m), d))
	if !ok {
		return moment{}, f.unsupported("a date so far from the present in the calendar '" + f.settings.Calendar + "'")
	}
	return moment{at, converted}, nil
}

// appendParts writes pieces, and joins neighbouring literals.
func appendParts(parts []Part, pieces []piece, m moment) []Part {
	for _, p := range pieces {
		text := p.write(m)
		if last := len(parts) - 1; p.partType == "literal" && last >= 0 && parts[last].Type == "literal" {
			parts[last].Value += text
		} else if text != "" {
			parts = append(parts, Part{Type: p.partType, Value: text})
		}
	}
	return parts
}

// Parts formats a time in milliseconds since 1970.
func (f *Format) Parts(milliseconds int64) ([]Part, error) {
	m, err := f.momentAt(milliseconds)
	if err != nil {
		return nil, err
	}
	return appendParts(make([]Part, 0, len(f.pieces)), f.pieces, m), nil
}
