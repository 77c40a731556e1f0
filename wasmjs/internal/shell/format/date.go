package format

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// Date parses a date as `date -d` does: a time since the epoch, or an optional date and time followed by
// steps such as "+1 day", "3 hours ago" or "next friday". It reports any other form as a missing feature.
func Date(p *proc.Process, text string, zone *time.Location) time.Time {
	if seconds, err := strconv.ParseFloat(strings.TrimPrefix(text, "@"), 64); err == nil && text[0] == '@' {
		whole, fraction := math.Modf(seconds)
		return time.Unix(int64(whole), int64(math.Round(fraction*1e6))*1e3).In(zone)
	}
	const longest = 200
	now, words := time.Now().In(zone), strings.Fields(text[:min(len(text), longest)])
	for split := range len(words) + 1 {
		p.Burn(20_000)
		start, ok := now, true
		if split > 0 {
			start, ok = absoluteDate(strings.Join(words[:split], " "), now)
		}
		if ok && len(text) <= longest {
			if t, ok := stepDate(start, words[split:]); ok {
				return t.In(zone)
			}
		}
	}
	if len(words) == 1 && strings.Count(text, "-") == 2 && len(text) == len(time.DateOnly) {
		p.Fatal("invalid date '%s'", text)
	}
	p.Lacks("the date format of '" + text[:min(len(text), longest)] + "'")
	return now
}

func absoluteDate(text string, now time.Time) (time.Time, bool) {
	layouts := []string{"Mon Jan 2 15:04:05 UTC 2006", "Mon Jan 2 15:04:05 2006"}
	for _, day := range []string{
		"2006-1-2", "2006/1/2", "1/2/2006", "20060102", "Jan 2 2006", "Jan 2, 2006", "January 2 2006",
		"January 2, 2006", "2 Jan 2006", "2 January 2006", "Mon, 2 Jan 2006", "",
	} {
		for _, clock := range []string{"", " 15:04", " 15:04:05", "T15:04", "T15:04:05", " 3:04 PM", " 3:04pm"} {
			for _, offset := range []string{"", "Z07:00", "Z0700", " Z0700", " Z07:00", " UTC", " GMT"} {
				layouts = append(layouts, strings.TrimSpace(day+clock+offset))
			}
		}
	}
	for _, layout := range layouts {
		zone := now.Location()
		if strings.Contains(layout, "UTC") || strings.Contains(layout, "GMT") {
			zone = time.UTC
		}
		if t, err := time.ParseInLocation(layout, text, zone); err == nil {
			if !strings.Contains(layout, "2006") {
				t = time.Date(now.Year(), now.Month(), now.Day(), t.Hour(), t.Minute(), t.Second(), 0, t.Location())
			}
			return t, true
		}
	}
	return now, false
}

func stepDate(t time.Time, words []string) (time.Time, bool) {
	weekdays := strings.Fields("sunday monday tuesday wednesday thursday friday saturday")
	units := map[string][3]int{ // months, days and seconds
		"year": {12}, "month": {1}, "fortnight": {0, 14}, "week": {0, 7}, "day": {0, 1}, "tomorrow": {0, 1},
		"yesterday": {0, -1}, "now": {}, "today": {}, "hour": {0, 0, 3600}, "minute": {0, 0, 60}, "min": {0, 0, 60},
		"second": {0, 0, 1}, "sec": {0, 0, 1},
	}
	var total [3]int
	for rest := strings.ToLower(strings.Join(words, " ")); rest != ""; {
		count, counted, word := 1, false, ""
		if rest[0] == '+' || rest[0] == '-' {
			rest = rest[:1] + strings.TrimSpace(rest[1:])
		}
		if n := NumberLength(rest); n > 0 {
			var err error
			if count, err = strconv.Atoi(rest[:n]); err != nil {
				return t, false
			}
			rest = strings.TrimSpace(rest[n:])
		}
		word, rest, _ = strings.Cut(rest, " ")
		if n, ok := map[string]int{"next": 1, "last": -1, "this": 0}[word]; ok {
			count, counted = n, n != 0
			word, rest, _ = strings.Cut(rest, " ")
		}
		if after, ok := strings.CutPrefix(rest, "ago"); ok {
			count, rest = -count, strings.TrimSpace(after)
		}
		if day := slices.Index(weekdays, word); day >= 0 {
			ahead := (day - int(t.Weekday()) + 7) % 7
			if counted && (ahead == 0 || count < 0) {
				ahead += 7 * count
			}
			t = time.Date(t.Year(), t.Month(), t.Day()+ahead, 0, 0, 0, 0, t.Location())
			continue
		}
		unit, ok := units[strings.TrimSuffix(word, "s")]
		if !ok {
			return t, false
		}
		for i := range total {
			total[i] += count * unit[i]
		}
	}
	return t.AddDate(0, total[0], total[1]).Add(time.Duration(total[2]) * time.Second), true
}
