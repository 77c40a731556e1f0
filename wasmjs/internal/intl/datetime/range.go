package datetime

import (
	"cmp"
	"math"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
)

// rangePatterns chooses the patterns of a format's ranges, as part 4 of Unicode Technical Standard 35 describes under
// "Element intervalFormats". The choice depends on the largest field in which the two ends differ.
type rangePatterns struct {
	*matcher
	// wanted has the fields of the format's own pattern.
	wanted skeleton
	// listed has the locale's patterns, under names such as "yMMMd/M": a skeleton and the field that differs.
	listed tables.Pairs
	// compact has the patterns that say once what both ends share. Their fields show the start until one is repeated.
	compact map[kind]string
	// widened has the patterns in which each end is written whole, with more fields than the format has.
	widened map[kind]string
	// datePattern and timePattern are set if a range within a day may show its date once.
	datePattern, timePattern string
}

func newRangePatterns(f *Format) *rangePatterns {
	l := *f.locale
	wanted := fieldsOf(f.Pattern).completed()
	if fieldsOf(f.settings.Skeleton)[hour] != "" || f.settings.TimeStyle != "" {
		l.hourLetter = letterOfCycle(f.settings.HourCycle)
	}
	r := &rangePatterns{
		matcher: newMatcher(&l, true), wanted: wanted, compact: map[kind]string{}, widened: map[kind]string{},
		listed: l.pairs("intervalFormats"),
	}
	date, clock := wanted.only(dateKinds), r.clockFields()
	hasDate, hasTime := date != skeleton{}, clock != skeleton{}
	found := r.findCompact(shortened(date), shortened(clock))
	switch {
	case hasTime && !hasDate:
		clock[year], clock[month], clock[day] = "y", "M", "d"
		whole := r.pattern(clock, false)
		clock[era] = "G"
		r.widened = map[kind]string{day: whole, month: whole, year: whole, era: r.pattern(clock, false)}
	case hasTime && found:
		for _, k := range []kind{day, month, year, era} {
			if !strings.HasPrefix(string(wanted[k]), letters[k][:1]) {
				wanted[k] = cmp.Or(wanted[k], field(letters[k][:1]))
				r.widened[k] = r.pattern(wanted, false)
			}
		}
		for k, pattern := range r.compact {
			r.compact[k] = substitute(r.sameDayJoiner(), pattern, r.pattern(date, false))
		}
	}
	return r
}

func (r *rangePatterns) sameDayJoiner() string {
	return tables.Columns(tables.Formats.Get(r.name, "calendar/gregorian/DateTimePatterns"), 0)[joinStyles]
}

// clockFields returns the fields of the time, with the hours and the day period that the locale would use.
func (r *rangePatterns) clockFields() skeleton {
	clock := r.wanted.only(timeKinds)
	if strings.HasPrefix(string(clock[zoneName]), "O") {
		clock[zoneName] = "" // Node's ranges overlook an offset.
	}
	if clock[hour] == "" {
		return clock
	}
	usual := fieldsOf(r.pattern(skeleton{hour: clock[hour][:1]}, false))
	period := cmp.Or(clock[dayPeriod], "a")
	width := [...]int{1, 1, 3, 3, 5}[min(len(period), 5)-1]
	if usual[dayPeriod] != "" && usual[dayPeriod][0] != 'a' {
		period = usual[dayPeriod]
	}
	clock[hour], clock[dayPeriod] = usual[hour][:1], repeat(period[0], width)
	return clock.completed()
}

// shortened drops the widths that make no difference to the choice of a range's pattern.
func shortened(s skeleton) skeleton {
	return s.each(func(f field) field {
		switch {
		case f[0] == 'M' && len(f) < 3, f[0] == 'E' && len(f) <= 3, strings.IndexByte("dhHkKmzv", f[0]) >= 0:
			return f[:1]
		}
		return f
	})
}

// nearestListed returns the name of the listed skeleton that has the same letters as another and the nearest widths.
// If there is none, it returns false.
func (r *rangePatterns) nearestListed(wanted skeleton) (name string, ok bool) {
	wanted = wanted.each(func(f field) field {
		return field(strings.NewReplacer("z", "v", "k", "H", "K", "h", "a", "", "b", "").Replace(string(f)))
	})
	initial := func(f field) field { return f[:1] }
	least := distance{math.MaxInt}
	for _, pair := range r.listed {
		candidate, _, isPattern := strings.Cut(pair.Name, "/")
		if !isPattern || candidate == name {
			continue
		}
		have := fieldsOf(candidate)
		if have.each(initial) != wanted.each(initial) {
			continue
		}
		var d distance
		for k, want := range wanted {
			if kind(k) == month && want != "" && want.isNumeric() != have[k].isNumeric() {
				d[numbersForNames]++
			} else {
				d[ranksApart] += max(len(want)-len(have[k]), len(have[k])-len(want))
			}
		}
		if d.compare(least) < 0 {
			name, least = candidate, d
		}
	}
	return name, name != ""
}

// listedFor returns the locale's pattern for a listed skeleton whose ends first differ in a kind of field, or "".
func (r *rangePatterns) listedFor(name string, differing kind) string {
	for _, pair := range r.listed {
		if letter, ok := strings.CutPrefix(pair.Name, name+"/"); ok && field(letter).kind() == differing {
			return pair.Value
		}
	}
	return ""
}

// findCompact fills in the compact patterns for the time, or for the date if there is no time.
func (r *rangePatterns) findCompact(date, clock skeleton) bool {
	if date != (skeleton{}) && clock != (skeleton{}) {
		r.datePattern, r.timePattern = r.pattern(date, false), r.pattern(clock, false)
	}
	wanted := cmp.Or(clock, date)
	name, ok := r.nearestListed(wanted)
	switch {
	case !ok:
		return false
	case clock == skeleton{}:
		r.findCompactDates(wanted, name)
		return true
	}
	for _, k := range []kind{minute, hour, dayPeriod} {
		pattern := r.listedFor(name, k)
		if k == dayPeriod && pattern == "" && shows(fieldsOf(name), k) {
			pattern = r.listedFor(name, hour)
		}
		if pattern != "" {
			r.compact[k] = widen(pattern, fieldsOf(name), wanted)
		}
	}
	return true
}

// findCompactDates fills in the patterns for dates. Where the ends differ in a field that is larger than those shown,
// it looks for a skeleton that has that field too.
func (r *rangePatterns) findCompactDates(wanted skeleton, name string) {
	isExact, isExtended := fieldsOf(name) == wanted, false
	for _, k := range []kind{day, month, year, era} {
		pattern, listed, asked := r.listedFor(name, k), fieldsOf(name), wanted
		if pattern == "" && shows(listed, k) {
			letter := letters[k][:1]
			longerName, longer := letter+name, wanted
			longer[k] += field(letter)
			pattern = r.listedFor(longerName, k)
			if isExtended {
				listed, asked = fieldsOf(longerName), longer
			}
			if pattern == "" && isExact {
				if other, ok := r.nearestListed(fieldsOf(longerName)); ok {
					pattern, listed = r.listedFor(other, k), fieldsOf(other)
				}
			}
			// Once a month has been added, the larger fields are added to that skeleton.
			if isExtended || (k == month && pattern != "") {
				name, wanted, isExtended = longerName, longer, true
			}
		}
		if pattern != "" {
			r.compact[k] = widen(pattern, listed, asked)
		}
	}
}

// shows reports whether a skeleton has a field that is no larger than a kind, and so can show a difference in it.
func shows(s skeleton, differing kind) bool {
	if differing == day {
		differing = weekday
	}
	s[zoneName] = ""
	if s[dayPeriod] != "" && s[dayPeriod][0] != 'a' {
		s[dayPeriod] = "" // Node counts only AM and PM.
	}
	return s.kinds()>>differing != 0
}

// widen gives the fields of a pattern for a listed skeleton the letters and the greater widths that are wanted.
func widen(pattern string, listed, wanted skeleton) string {
	return mapFields(pattern, func(f field) field {
		k := f.kind()
		if k == kindCount || wanted[k] == "" {
			return f
		}
		letter, width := f[0], len(f)
		switch string([]byte{letter, wanted[k][0]}) {
		case "vz", "hK", "Hk", "ab":
			return repeat(wanted[k][0], width)
		}
		sameLetter := letter == wanted[k][0] || (letter == 'L' && wanted[k][0] == 'M')
		if sameLetter && width == len(listed[k]) {
			width = max(width, len(wanted[k]))
		}
		return repeat(letter, width)
	})
}

// largestDifference returns the largest kind of field in which two moments differ, or kindCount.
func largestDifference(a, b moment) kind {
	values := func(m moment) [kindCount]int {
		return [kindCount]int{
			era: m.era, year: m.year, month: cmp.Or(m.monthName, m.month), day: m.day, dayPeriod: m.Hour() / 12,
			hour: m.Hour(), minute: m.Minute(), second: m.Second(), fraction: m.Nanosecond(),
		}
	}
	x, y := values(a), values(b)
	for k := range kindCount {
		if x[k] != y[k] {
			return k
		}
	}
	return kindCount
}

// stretch is a pattern, and which end of a range it shows: 0 for the start and 1 for the end.
type stretch struct {
	pattern string
	end     int
}

// layout returns the stretches of a range whose ends first differ in a kind of field. If they look alike, it has none.
func (r *rangePatterns) layout(differing kind) []stretch {
	fallback := r.listed.Get("fallback")
	first := 0
	if strings.Index(fallback, "{1}") < strings.Index(fallback, "{0}") {
		first = 1
	}
	if pattern := r.compact[differing]; pattern != "" {
		size := sizeBeforeRepeat(pattern)
		return []stretch{{pattern[:size], first}, {pattern[size:], 1 - first}}
	}
	whole := r.widened[differing]
	if whole == "" {
		whole = r.pattern(r.wanted, false)
		if differing == kindCount || !shows(fieldsOf(whole), differing) {
			return nil
		}
	}
	both := func(pattern string) []stretch {
		return expand(fallback, []stretch{{pattern, 0}}, []stretch{{pattern, 1}})
	}
	if differing >= dayPeriod && r.datePattern != "" {
		return expand(r.sameDayJoiner(), both(r.timePattern), []stretch{{r.datePattern, 0}})
	}
	return both(whole)
}

func sizeBeforeRepeat(pattern string) (size int) {
	var seen [128]bool
	for token, isField := range tokens(pattern) {
		if isField && seen[token[0]] {
			break
		} else if isField {
			seen[token[0]] = true
		}
		size += len(token)
	}
	return size
}

// expand puts stretches in the places {0} and {1} of a template whose other text is not a pattern.
func expand(template string, places ...[]stretch) (out []stretch) {
	for {
		text, rest, found := strings.Cut(template, "{")
		if text != "" {
			out = append(out, stretch{pattern: "'" + strings.ReplaceAll(text, "'", "''") + "'"})
		}
		if !found {
			return out
		}
		out, template = append(out, places[rest[0]-'0']...), rest[2:]
	}
}

// RangeParts formats the range between two times in milliseconds since 1970. If the two look alike, there are no parts.
func (f *Format) RangeParts(start, end int64) ([]Part, error) {
	var ends [2]moment
	for i, milliseconds := range []int64{start, end} {
		var err error
		if ends[i], err = f.momentAt(milliseconds); err != nil {
			return nil, err
		}
	}
	if f.ranges == nil {
		f.ranges = newRangePatterns(f)
	}
	var parts []Part
	for _, s := range f.ranges.layout(largestDifference(ends[0], ends[1])) {
		pieces, err := f.compile(s.pattern, "")
		if err != nil {
			return nil, err
		}
		parts = appendParts(parts, pieces, ends[s.end])
	}
	return withSources(parts), nil
}

// withSources marks the two ends of a range: the fields that appear twice, along with whatever lies among them.
func withSources(parts []Part) []Part {
	spans := [2][2]int{{len(parts), -1}, {len(parts), -1}}
	firstOfType := map[string]int{}
	for i, part := range parts {
		first, isRepeat := firstOfType[part.Type]
		if !isRepeat {
			firstOfType[part.Type] = i
		} else if part.Type != "literal" {
			for side, place := range [2]int{first, i} {
				spans[side] = [2]int{min(spans[side][0], place), max(spans[side][1], place)}
			}
		}
	}
	if spans[0][1] < 0 {
		return nil
	}
	for i := range parts {
		parts[i].Source = "shared"
		for side, source := range [2]string{"startRange", "endRange"} {
			if spans[side][0] <= i && i <= spans[side][1] {
				parts[i].Source = source
			}
		}
	}
	return parts
}
