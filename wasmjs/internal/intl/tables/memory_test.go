package tables_test

import (
	"runtime"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/collation"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/segment"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/timezone"
)

// BenchmarkAllData reports the heap of a process whose scripts have used every locale, order, zone and dictionary.
func BenchmarkAllData(b *testing.B) {
	for b.Loop() {
		for _, name := range strings.Fields("formats names locales likely plurals calendars") {
			tables.Named(name).Locales()
		}
		kinds := tables.Collations.Keys()
		for _, locale := range tables.Collations.Locales() {
			for _, kind := range kinds {
				collation.New(collation.Settings{Locale: locale, Type: kind})
			}
		}
		for _, key := range tables.Zones.Keys() {
			timezone.Find(strings.TrimPrefix(key, "zone/"))
		}
		for _, granularity := range []string{"grapheme", "word", "sentence"} {
			if _, err := segment.Split([]rune("今天"), granularity, "zh", func(int64) error { return nil }); err != nil {
				b.Fatal(err)
			}
		}
	}
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	b.ReportMetric(float64(stats.HeapAlloc)/1e6, "MB")
}
