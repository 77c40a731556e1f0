package datetime

import (
	"iter"
	"strings"
)

// kind is what a field of a pattern shows. The order is that of the fields' size, and it breaks ties between patterns.
type kind int

const (
	era kind = iota
	year
	month
	weekday
	day
	dayPeriod
	hour
	minute
	second
	fraction
	zoneName
	kindCount
)

// letters has the pattern letters of each kind. No option leads to a pattern with any other.
var letters = [kindCount]string{"G", "yYurU", "ML", "Eec", "d", "abB", "hKHk", "m", "s", "S", "zOv"}

// field is a run of one letter in a pattern, such as "MMM".
type field string

func repeat(letter byte, count int) field { return field(strings.Repeat(string(letter), count)) }

func (f field) kind() kind {
	for k, some := range letters {
		if strings.IndexByte(some, f[0]) >= 0 {
			return kind(k)
		}
	}
	return kindCount
}

func (f field) isNumeric() bool {
	if strings.IndexByte("MLec", f[0]) >= 0 {
		return len(f) <= 2
	}
	return strings.IndexByte("yYurdhKHkmsS", f[0]) >= 0
}

// rank orders the fields of a kind by their letter, and then by the length of their text. Numbers come before names.
func (f field) rank() int {
	const moreThanAnyWidths = 20
	letter := moreThanAnyWidths * strings.IndexByte(letters[f.kind()], f[0])
	if f.isNumeric() {
		return -letter - len(f)
	}
	return letter + [...]int{3, 3, 3, 4, 1, 2}[min(len(f), 6)-1]
}

// base returns a field with the least width that has the same meaning.
func (f field) base() field {
	switch {
	case len(f) > 3 && !f.isNumeric(), len(f) == 3 && strings.IndexByte("MLec", f[0]) >= 0:
		return f
	case f == "":
		return ""
	}
	return f[:1]
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// tokens yields each field of a pattern with true, and the text between fields, still quoted, with false.
func tokens(pattern string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		for pattern != "" {
			isField, size := isLetter(pattern[0]), 0
			if isField {
				size = len(pattern) - len(strings.TrimLeft(pattern, pattern[:1]))
			}
			for quoted := false; !isField && size < len(pattern) && (quoted || !isLetter(pattern[size])); size++ {
				quoted = quoted != (pattern[size] == '\'')
			}
			if !yield(pattern[:size], isField) {
				return
			}
			pattern = pattern[size:]
		}
	}
}

// clip returns as much of a pattern as ICU reads when it takes one apart: 50 characters, where a run of a letter counts
// as one. Node drops the rest of a longer pattern.
func clip(pattern string) string {
	count := 0
	for i := range pattern {
		if i == 0 || !isLetter(pattern[i]) || pattern[i] != pattern[i-1] {
			count++
		}
		if count > 50 {
			return pattern[:i]
		}
	}
	return pattern
}

// unquote returns the text that a literal part of a pattern stands for.
func unquote(text string) string {
	return strings.NewReplacer("''", "'", "'", "").Replace(text)
}

func mapFields(pattern string, change func(field) field) string {
	var out strings.Builder
	for token, isField := range tokens(pattern) {
		if isField {
			token = string(change(field(token)))
		}
		out.WriteString(token)
	}
	return out.String()
}

// skeleton is a set of fields with no order and no punctuation. "yMMMd" asks for a year, a short month and a day.
type skeleton [kindCount]field

// fieldsOf returns the fields of a pattern, or of a skeleton's text, as they are written.
func fieldsOf(pattern string) (s skeleton) {
	for token, isField := range tokens(clip(pattern)) {
		if f := field(token); isField && f.kind() < kindCount {
			s[f.kind()] = f
		}
	}
	return s
}

// completed adds what a skeleton implies, and drops a day period that its clock has no use for.
func (s skeleton) completed() skeleton {
	if s[minute] != "" && s[fraction] != "" && s[second] == "" {
		s[second] = "s"
	}
	if s[hour] != "" && !isTwelveHour(s[hour][0]) {
		s[dayPeriod] = ""
	} else if s[hour] != "" && s[dayPeriod] == "" {
		s[dayPeriod] = "a"
	}
	return s
}

func isTwelveHour(letter byte) bool { return letter == 'h' || letter == 'K' }

// kinds is a set with a bit for each kind.
type kinds uint

const (
	dateKinds kinds = 1<<dayPeriod - 1
	timeKinds kinds = 1<<kindCount - 1 - dateKinds
)

func (k kinds) has(one kind) bool { return k&(1<<one) != 0 }

func (s skeleton) kinds() (present kinds) {
	for k, f := range s {
		if f != "" {
			present |= 1 << k
		}
	}
	return present
}

func (s skeleton) only(kept kinds) skeleton {
	for k := range kindCount {
		if !kept.has(k) {
			s[k] = ""
		}
	}
	return s
}

func (s skeleton) each(change func(field) field) skeleton {
	for k, f := range s {
		if f != "" {
			s[k] = change(f)
		}
	}
	return s
}

// substitute fills in the places {0}, {1} and so on of a template.
func substitute(template string, values ...string) string {
	var pairs []string
	for i, value := range values {
		pairs = append(pairs, "{"+string(rune('0'+i))+"}", value)
	}
	return strings.NewReplacer(pairs...).Replace(template)
}
