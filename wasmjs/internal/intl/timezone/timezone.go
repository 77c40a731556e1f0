// Package timezone has the rules of the time zones, in the version that Node has. The host's own zone files are never
// read, so a script sees the same times on every machine.
package timezone

import (
	"encoding/binary"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
)

// Zone is a time zone under one of its names. It may be shared between goroutines.
type Zone struct {
	// Name is the name as the database spells it.
	Name string
	// ID is the name that CLDR prefers, which can be an old one, such as Asia/Calcutta.
	ID string
	// Region is the code of the zone's country, if it has one. IsPrimary tells that the zone stands for all of it.
	Region    string
	IsPrimary bool
	Location  *time.Location
}

// known holds the zones that have been found, by their names in lower case.
var known sync.Map

// Find returns the zone that has a name, in any letter case, or nil.
func Find(name string) *Zone {
	name = strings.ToLower(name)
	if zone, ok := known.Load(name); ok {
		return zone.(*Zone)
	}
	row := tables.Columns(tables.Zones.Shared("zone/"+name), 5)
	if row[0] == "" {
		return nil
	}
	location, err := time.LoadLocationFromTZData(row[0], encodeTZif(tables.Zones.Shared("rules/"+row[2])))
	if err != nil {
		panic(fmt.Sprintf("the built-in rules of %s are damaged: %v", row[0], err))
	}
	zone := &Zone{Name: row[0], ID: row[1], Region: row[3], IsPrimary: row[4] != "", Location: location}
	known.Store(strings.Clone(name), zone)
	return zone
}

// FromVariable returns the rules that a value of the variable TZ names, or nil. Letter case matters there, and
// abbreviations such as PST, which ICU takes over from Java, do not count.
func FromVariable(name string) *time.Location {
	const inDatabase = "CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET"
	zone := Find(name)
	if zone == nil || zone.Name != name || (len(name) == 3 && !strings.Contains(inDatabase, name)) {
		return nil
	}
	return zone.Location
}

// encodeTZif writes a zone's rules in the format of RFC 8536, which is the only one that the time package reads.
func encodeTZif(rules string) []byte {
	row := tables.Columns(rules, 4)
	offsets, gaps, types := strings.Fields(row[0]), strings.Fields(row[1]), strings.Fields(row[2])
	// The offset before the first transition gets a type of its own, by which the time package knows it.
	offsets = append(offsets[:2:2], offsets...)

	var data []byte
	// An empty block for version 1 comes first.
	for _, counts := range [][6]int{{}, {3: len(gaps), 4: len(offsets) / 2, 5: 1}} {
		data = append(append(data, "TZif2"...), make([]byte, 15)...)
		for _, count := range counts {
			data = binary.BigEndian.AppendUint32(data, uint32(count))
		}
	}
	at := 0
	for _, gap := range gaps {
		at += tables.Int(gap)
		data = binary.BigEndian.AppendUint64(data, uint64(at))
	}
	for _, index := range types {
		data = append(data, byte(tables.Int(index)+1))
	}
	for i := 0; i < len(offsets); i += 2 {
		standard, saving := tables.Int(offsets[i]), tables.Int(offsets[i+1])
		isDaylight := byte(0)
		if saving != 0 {
			isDaylight = 1
		}
		data = append(binary.BigEndian.AppendUint32(data, uint32(standard+saving)), isDaylight, 0)
	}
	return append(data, "\x00\n"+row[3]+"\n"...)
}
