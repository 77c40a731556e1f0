package intl

import (
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/datetime"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/timezone"
)

// findZone gives the ID of the zone that has a name, or undefined.
func findZone(c *hostcall.Call) (any, error) {
	if text := c.String(0); len(text) <= maxNameLength {
		if zone := timezone.Find(text); zone != nil {
			return zone.ID, c.Burn(lookupFuel)
		}
	}
	return nil, nil
}

func localZone(c *hostcall.Call) (any, error) {
	switch local := hostcall.State[hostcall.Zone](c.Job); {
	case local.Name == "":
		return "UTC", nil
	case local.Location == nil:
		return nil, unsupported("the time zone '%.100s' in process.env.TZ", local.Name)
	default:
		return local.Name, nil
	}
}

// localZoneName takes the name of a zone and a time, and gives the text with which Date's toString ends.
func localZoneName(c *hostcall.Call) (any, error) {
	zone := timezone.Find(name(c, 0))
	if zone == nil {
		panic(hostcall.BadArgument("argument 0 must be a time zone"))
	}
	return datetime.LongZoneName(zone, time.UnixMilli(milliseconds(c, 1)), time.Now()), c.Burn(4 * lookupFuel)
}

// milliseconds reads a time that a Date can hold.
func milliseconds(c *hostcall.Call, i int) int64 {
	const limit = 8_640_000_000_000_000
	return min(max(int64(c.Int(i)), -limit), limit)
}

// dateFormats holds a job's latest formats, by their settings. The guest names one by its settings in each call, so it
// has nothing to close.
type dateFormats struct {
	recent map[string]*datetime.Format
	// paidFor is the number of formats whose memory the job has been charged.
	paidFor int
}

const (
	maxDateFormats = 256
	dateFormatSize = 48 << 10 // with the patterns of its ranges
	newFormatFuel  = 40_000
	formatFuel     = 400
)

// dateFormat returns the format whose settings are the first argument.
func dateFormat(c *hostcall.Call) (*datetime.Format, error) {
	formats, key := hostcall.State[dateFormats](c.Job), name(c, 0)
	if format := formats.recent[key]; format != nil {
		return format, c.Burn(formatFuel)
	}
	if formats.recent == nil || len(formats.recent) == maxDateFormats {
		formats.recent = map[string]*datetime.Format{}
	}
	if len(formats.recent) == formats.paidFor {
		if err := c.Reserve(dateFormatSize); err != nil {
			return nil, err
		}
		formats.paidFor++
	}
	var settings datetime.Settings
	c.JSON(0, &settings)
	format, err := datetime.New(settings)
	if err != nil {
		return nil, err
	}
	formats.recent[strings.Clone(key)] = format
	return format, c.Burn(newFormatFuel)
}

func datePattern(c *hostcall.Call) (any, error) {
	format, err := dateFormat(c)
	if err != nil {
		return nil, err
	}
	return format.Pattern, nil
}

func partsOfDate(c *hostcall.Call) ([]datetime.Part, error) {
	format, err := dateFormat(c)
	if err != nil {
		return nil, err
	}
	return format.Parts(milliseconds(c, 1))
}

func dateParts(c *hostcall.Call) (any, error) { return partsOfDate(c) }

func formatDate(c *hostcall.Call) (any, error) {
	parts, err := partsOfDate(c)
	var text strings.Builder
	for _, part := range parts {
		text.WriteString(part.Value)
	}
	// V8 turns the narrow space before AM and PM into a plain one here, but not in parts or ranges.
	return strings.ReplaceAll(text.String(), "\u202f", " "), err
}

// dateRangeParts gives null for two times that look alike.
func dateRangeParts(c *hostcall.Call) (any, error) {
	format, err := dateFormat(c)
	if err != nil {
		return nil, err
	}
	if err := c.Burn(newFormatFuel); err != nil {
		return nil, err
	}
	return format.RangeParts(milliseconds(c, 1), milliseconds(c, 2))
}
