package resolve

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/wildcard"
	"github.com/jsandbox/jsandbox/npm/internal/npmrc"
)

// Preferences are the settings of npm that change which version is chosen.
type Preferences struct {
	// Tag is the dist-tag to prefer. Empty means latest.
	Tag string
	// Before and MinDays keep out newer versions, of all packages but those that Exempt matches.
	Before  time.Time
	MinDays float64
	Exempt  []string
}

var dateLayouts = []string{
	time.RFC3339, time.DateOnly, "2006-01", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateTime, time.RFC1123,
}

// ReadPreferences fails on a value that it cannot read, since these settings guard against bad releases.
func ReadPreferences(config *npmrc.Config) (p Preferences, err error) {
	p.Tag, p.Exempt = config.Text("tag"), strings.Fields(config.Text("min-release-age-exclude"))
	if text := config.Text("min-release-age"); text != "" {
		if p.MinDays, err = strconv.ParseFloat(text, 64); err != nil || !(p.MinDays >= 0 && p.MinDays < 1e5) {
			return p, fmt.Errorf("min-release-age in .npmrc is %.40q, and must be a number of days, such as 7", text)
		}
	}
	if text := config.Text("before"); text != "" {
		if p.Before = parseDate(text); p.Before.IsZero() {
			return p, fmt.Errorf("before in .npmrc is %.40q, and must be a date, such as 2025-06-30", text)
		}
	}
	return p, nil
}

// parseDate follows JavaScript: a date alone is in UTC, and a time with no zone is local.
func parseDate(text string) time.Time {
	zone := time.UTC
	if strings.Contains(text, ":") {
		zone = time.Local
	}
	for _, layout := range dateLayouts {
		if date, err := time.ParseInLocation(layout, text, zone); err == nil {
			return date
		}
	}
	return time.Time{}
}

func (p Preferences) needsDates() bool { return p.MinDays > 0 || !p.Before.IsZero() }

func (p Preferences) objection(name string, published time.Time) string {
	switch {
	case slices.ContainsFunc(p.Exempt, func(glob string) bool { return wildcard.Match(glob, name) }):
	case !p.Before.IsZero() && published.After(p.Before):
		return "came out after " + p.Before.Format(time.RFC3339) + ", which the host's .npmrc sets as before"
	case p.MinDays > 0 && time.Since(published).Hours() < 24*p.MinDays:
		return fmt.Sprintf("is younger than the %v days that the host's .npmrc sets as min-release-age", p.MinDays)
	}
	return ""
}
