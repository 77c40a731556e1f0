package datetime

import (
	"strings"
	"testing"
)

// The comparison with Node is TestIntlBesideNode, in the root package.

// The guest is not trusted to have checked the settings.
func FuzzFormat(f *testing.F) {
	f.Add("de", "gregory", "Europe/Berlin", "yMMMdHmvvvv", "", int64(0), int64(1e9))
	f.Add("zh", "chinese", "+05:30", "", "full", int64(1e12), int64(-1e12))
	f.Add("he", "hebrew", "UTC", "GEBS", "", int64(-8e15), int64(8e15))
	f.Add("", "japanese", "EST", "'uu{0}lMMMMMMM", "", int64(1), int64(2))
	f.Add("en", "gregory", "UTC", "", "other", int64(1), int64(2))
	f.Fuzz(func(t *testing.T, locale, calendar, zone, fields, style string, start, end int64) {
		format, err := New(Settings{
			Locale: locale, Calendar: calendar, NumberingSystem: "latn", TimeZone: zone, Skeleton: fields,
			DateStyle: style, TimeStyle: style, HourCycle: "h12",
		})
		if err == nil {
			_, err = format.Parts(start % 9e15)
		}
		if err == nil {
			_, err = format.RangeParts(start%9e15, end%9e15)
		}
		if err != nil && !strings.Contains(err.Error(), "in Intl.DateTimeFormat") {
			t.Errorf("the error does not name the feature: %v", err)
		}
	})
}
