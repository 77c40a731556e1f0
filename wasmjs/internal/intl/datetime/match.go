package datetime

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// candidate is a pattern that a locale offers for a skeleton.
type candidate struct {
	skeleton skeleton
	pattern  string
	// listed tells that the locale names the skeleton, and so has chosen the pattern's widths for it.
	listed bool
}

// matcher finds the pattern that a locale uses for any skeleton, as part 4 of Unicode Technical Standard 35 describes
// under "Matching Skeletons". Where the standard leaves a choice, it follows what Node does.
type matcher struct {
	*locale
	candidates []candidate
}

func newMatcher(l *locale, withStyles bool) *matcher {
	m := &matcher{locale: l}
	patterns := strings.Split("GyMEdaHmsSv", "")
	if withStyles {
		for _, style := range l.stylePatterns[:joinStyles] {
			pattern, _, _ := strings.Cut(style, "\v")
			patterns = append(patterns, pattern)
		}
	}
	for _, pattern := range patterns {
		next := candidate{skeleton: fieldsOf(pattern).completed(), pattern: pattern}
		base := next.skeleton.each(field.base)
		if !slices.ContainsFunc(m.candidates, func(c candidate) bool { return c.skeleton.each(field.base) == base }) {
			m.candidates = append(m.candidates, next)
		}
	}
	for _, format := range l.pairs("availableFormats") {
		next := candidate{skeleton: fieldsOf(format.Name).completed(), pattern: format.Value, listed: true}
		same := slices.IndexFunc(m.candidates, func(c candidate) bool { return c.skeleton == next.skeleton })
		if same < 0 {
			m.candidates = append(m.candidates, next)
		} else if !m.candidates[same].listed {
			m.candidates[same] = next
		}
	}
	// The first of two equally good candidates wins, and Node tries them by the letter of their largest field.
	initial := func(c candidate) byte { return cmp.Or(c.skeleton[:]...)[0] }
	slices.SortStableFunc(m.candidates, func(a, b candidate) int { return cmp.Compare(initial(a), initial(b)) })
	return m
}

// distance counts the ways in which a skeleton differs from the wanted one, the most important first.
type distance [5]int

const (
	extraFields = iota
	missingFields
	numbersForNames
	otherClocks
	ranksApart
)

func (d distance) compare(other distance) int { return slices.Compare(d[:], other[:]) }

func distanceOf(have, wanted skeleton) (d distance) {
	for k, want := range wanted {
		switch f := have[k]; {
		case f == want:
		case want == "":
			d[extraFields]++
		case f == "":
			d[missingFields]++
		default:
			if f.isNumeric() != want.isNumeric() {
				d[numbersForNames]++
			}
			if isTwelveHour(f[0]) != isTwelveHour(want[0]) {
				d[otherClocks]++
			}
			d[ranksApart] += max(f.rank()-want.rank(), want.rank()-f.rank())
		}
	}
	return d
}

// nearest returns the candidate that is most like a skeleton, and the fields that it lacks.
func (m *matcher) nearest(wanted skeleton) (best candidate, missing kinds) {
	least := distance{math.MaxInt}
	for _, c := range m.candidates {
		lacks, d := wanted.kinds()&^c.skeleton.kinds(), distanceOf(c.skeleton, wanted)
		if order := d.compare(least); order < 0 || (order == 0 && lacks > missing) {
			best, missing, least = c, lacks, d
		}
	}
	return best, missing
}

// request is a skeleton to find a pattern for.
type request struct {
	*matcher
	wanted skeleton
	// padHours tells that the skeleton, and not the locale, decides whether hours have two digits.
	padHours bool
}

// pattern returns the pattern for a skeleton.
func (m *matcher) pattern(wanted skeleton, padHours bool) string {
	r := request{m, wanted.completed(), padHours}
	if best, _ := m.nearest(r.wanted); best.skeleton.kinds() == r.wanted.kinds() {
		return r.adjust(best)
	}
	date, clock := r.assemble(dateKinds), r.assemble(timeKinds)
	if date == "" || clock == "" {
		return date + clock
	}
	style := shortStyle
	switch len(wanted[month]) {
	case 3:
		style = mediumStyle
	case 4:
		style = longStyle
		if wanted[weekday] != "" {
			style = fullStyle
		}
	}
	return substitute(m.joiner(style), clock, date)
}

// appendItems has, for each kind, the name of the template that appends it, and the key of its own name.
var appendItems = [kindCount][2]string{
	era: {"Era", "era"}, year: {"Year", "year"}, month: {"Month", "month"}, weekday: {"Day-Of-Week", "weekday"},
	day: {"Day", "day"}, dayPeriod: {"", "dayperiod"}, hour: {"Hour", "hour"}, minute: {"Minute", "minute"},
	second: {"Second", "second"}, zoneName: {"Timezone", "zone"},
}

// assemble returns a pattern for some of the wanted fields, and appends those that no one pattern has. Node appends
// only once, and leaves out whatever is missing after that.
func (r request) assemble(part kinds) string {
	needed := r.wanted.kinds() & part
	if needed == 0 {
		return ""
	}
	best, missing := r.nearest(r.wanted.only(needed))
	pattern := r.adjust(best)
	if missing.has(fraction) && !missing.has(second) && needed.has(second) {
		best.pattern = pattern
		pattern = mapFields(r.adjust(best), func(f field) field {
			if f.kind() == second {
				return f + field(r.symbol("decimal")) + r.wanted[fraction]
			}
			return f
		})
		missing &^= 1 << fraction
	}
	if missing == 0 {
		return pattern
	}
	extra, left := r.nearest(r.wanted.only(missing))
	item := appendItems[bits.Len(uint(missing&^left))-1]
	template := cmp.Or(r.pairs("appendItems").Get(item[0]), "{0} ├{2}: {1}┤")
	return substitute(template, pattern, r.adjust(extra), "'"+r.fieldName(item[1])+"'")
}

// adjust gives the fields of a candidate's pattern the letters and the widths that were asked for.
func (r request) adjust(c candidate) string {
	return mapFields(clip(c.pattern), func(f field) field {
		k := f.kind()
		if k == kindCount || r.wanted[k] == "" {
			return f
		}
		asked := r.wanted[k]
		width := len(asked)
		if asked[0] == 'E' {
			width = max(width, 3)
		}
		switch listed := c.skeleton[k]; {
		case k == minute, k == second, k == hour && !r.padHours:
			width = len(f)
		case c.listed && asked[0] != 'c' && asked[0] != 'e':
			if len(listed) == width || f.isNumeric() != asked.isNumeric() {
				width = len(f)
			}
		}
		letter := asked[0]
		if k == hour || k == month || k == weekday || (k == year && letter != 'Y') {
			letter = f[0]
		}
		if k == hour && isTwelveHour(asked[0]) == isTwelveHour(r.hourLetter) {
			letter = r.hourLetter
		}
		if letter == 'E' && width < 3 {
			letter = 'e'
		}
		return repeat(letter, width)
	})
}
