package datetime

import (
	"cmp"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/timezone"
)

// The columns of a zone's names.
const (
	standardName = iota
	daylightName
	genericName
)

// zoneNamer names a time zone, as part 4 of Unicode Technical Standard 35 describes under "Using Time Zone Names".
// Most names belong to a metazone, such as Europe_Central, which a zone is part of for some period.
type zoneNamer struct {
	*locale
	zone *timezone.Zone
	long bool
}

func (z zoneNamer) template(column int) string {
	return tables.Columns(tables.Formats.Get(z.name, "zoneFormats"), 4)[column]
}

// offset writes an offset such as "GMT+5:30" or, when long, "GMT+05:30".
func (z zoneNamer) offset(at time.Time) string {
	_, seconds := at.Zone()
	pattern, behind, _ := strings.Cut(z.template(1), ";")
	if seconds < 0 {
		pattern, seconds = behind, -seconds
	}
	hours, minutes := strings.LastIndexByte(pattern, 'H')+1, strings.Index(pattern, "mm")
	if seconds%60 != 0 {
		pattern = pattern[:minutes+2] + pattern[hours:minutes] + "ss" + pattern[minutes+2:]
	} else if seconds%3600 == 0 && !z.long {
		pattern = pattern[:hours]
	}
	return substitute(z.template(0), mapFields(pattern, func(f field) field {
		switch {
		case f[0] == 'm':
			return field(writeNumber(z.digits, seconds/60%60, 2))
		case f[0] == 's':
			return field(writeNumber(z.digits, seconds%60, 2))
		case z.long:
			return field(writeNumber(z.digits, seconds/3600, 2))
		}
		return field(writeNumber(z.digits, seconds/3600, 1))
	}))
}

func (z zoneNamer) metazone(at time.Time) string {
	for _, period := range tables.Columns(tables.Zones.Shared("metazones/"+z.zone.ID), 0) {
		words := strings.Fields(period)
		if now := int(at.Unix()); tables.Int(words[1]) <= now && now < tables.Int(words[2]) {
			return words[0]
		}
	}
	return ""
}

// nameOf returns one of the names of a zone or a metazone, or "".
func (z zoneNamer) nameOf(id string, column int) string {
	table := tables.Formats
	if z.long {
		table = tables.Names
	}
	return tables.Columns(table.Get(z.name, "zone/"+id), 3)[column]
}

// seasonal returns a name such as "Central European Summer Time", or "".
func (z zoneNamer) seasonal(at time.Time, isDaylight bool) string {
	column := standardName
	if isDaylight {
		column = daylightName
	}
	return cmp.Or(z.nameOf(z.zone.ID, column), z.nameOf(z.metazone(at), column))
}

func (z zoneNamer) specific(at time.Time) string {
	if name := z.seasonal(at, at.IsDST()); name != "" {
		return name
	}
	return z.offset(at)
}

// keepsStandardTime reports that there is no daylight saving time within half a year of a time.
func keepsStandardTime(at time.Time) bool {
	const near = 184 * secondsPerDay
	start, end := at.ZoneBounds()
	before := !start.IsZero() && at.Unix()-start.Unix() < near && start.Add(-time.Second).IsDST()
	after := !end.IsZero() && end.Unix()-at.Unix() < near && end.IsDST()
	return !at.IsDST() && !before && !after
}

// generic returns a name that holds all year, such as "Central European Time" or "Japan Time".
func (z zoneNamer) generic(at time.Time) string {
	if own := z.nameOf(z.zone.ID, genericName); own != "" {
		return own
	}
	metazone := z.metazone(at)
	name := z.nameOf(metazone, genericName)
	if standard := z.seasonal(at, false); metazone != "" && standard != "" && keepsStandardTime(at) &&
		!strings.EqualFold(standard, name) {
		return standard
	}
	switch {
	case name == "" && z.zone.Region == "":
		return z.offset(at)
	case name == "":
		return substitute(z.template(2), z.place(z.zone.IsPrimary))
	case sameClock(at, timezone.Find(referenceZone(metazone, tables.Region(z.name)))):
		return name
	}
	isCountry := z.zone.Region != "" && referenceZone(metazone, z.zone.Region) == z.zone.ID
	return substitute(z.template(3), z.place(isCountry), name)
}

// referenceZone returns the zone that people in a region think of when they hear a metazone's name.
func referenceZone(metazone, region string) string {
	key := "reference/" + metazone + "/"
	return cmp.Or(tables.Zones.Shared(key+region), tables.Zones.Shared(key+"001"))
}

func sameClock(at time.Time, other *timezone.Zone) bool {
	if other == nil {
		return true
	}
	there := at.In(other.Location)
	_, offset := at.Zone()
	_, otherOffset := there.Zone()
	return offset == otherOffset && at.IsDST() == there.IsDST()
}

// place returns the name of the zone's country or of its city.
func (z zoneNamer) place(isCountry bool) string {
	if isCountry {
		return cmp.Or(tables.Columns(tables.Names.Get(z.name, "region/"+z.zone.Region), 1)[0], z.zone.Region)
	}
	city := strings.ReplaceAll(z.zone.ID[strings.LastIndexByte(z.zone.ID, '/')+1:], "_", " ")
	return cmp.Or(tables.Names.Get(z.name, "city/"+z.zone.ID), city)
}

// LongZoneName returns the English name with which Date's toString ends. Node takes the zone's present names, in the
// season of the given time.
func LongZoneName(zone *timezone.Zone, at, now time.Time) string {
	z := zoneNamer{&locale{name: "en", digits: []rune("0")}, zone, true}
	isDaylight := at.In(zone.Location).IsDST()
	if name := z.seasonal(now, isDaylight); name != "" {
		return name
	}
	// The offset is the present one too, from whichever half of the year is in that season.
	now = now.In(zone.Location)
	for months := 0; months < 12; months++ {
		if later := now.AddDate(0, months, 0); later.IsDST() == isDaylight {
			return z.offset(later)
		}
	}
	return z.offset(now)
}
