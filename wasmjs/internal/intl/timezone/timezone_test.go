package timezone

import (
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
)

func TestEveryZoneHasRules(t *testing.T) {
	ids := tables.Columns(tables.Zones.Shared("ids"), 0)
	if len(ids) < 400 {
		t.Fatalf("there are only %d zones", len(ids))
	}
	for _, id := range ids {
		if zone := Find(id); zone == nil || zone.ID != id {
			t.Errorf("Find(%q) = %+v", id, zone)
		}
	}
}

// The wanted values are Node's.
func TestOffsets(t *testing.T) {
	for _, test := range []struct{ why, zone, instant, want string }{
		{"a link has the history of its target", "Europe/Amsterdam", "1930-01-01T00:00:00Z", "+00:00:00"},
		{"local mean time comes first", "America/New_York", "1800-01-01T00:00:00Z", "-04:56:02"},
		{"Friday on or after the 23rd, before", "Asia/Jerusalem", "2100-03-25T23:59:59Z", "+02:00:00"},
		{"Friday on or after the 23rd, after", "Asia/Jerusalem", "2100-03-26T00:00:00Z", "+03:00:00"},
		{"a southern summer", "australia/lord_howe", "2500-01-01T00:00:00Z", "+11:00:00"},
	} {
		at, err := time.Parse(time.RFC3339, test.instant)
		if err != nil {
			t.Fatal(err)
		}
		if got := at.In(Find(test.zone).Location).Format("-07:00:00"); got != test.want {
			t.Errorf("%s: %s at %s is %s, want %s", test.why, test.zone, test.instant, got, test.want)
		}
	}
}
