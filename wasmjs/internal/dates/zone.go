// Package dates gives Date the behaviour that it has in Node, where the language leaves engines
// a choice or QuickJS falls short: which texts are dates, and which instant a local time means.
//
// A text is read as far as it fits the format of ECMA-262. No standard covers the rest, so there the parser follows the
// rules of V8's, case by case: each number goes to the time, the offset or the date, by what stands around it.
package dates

import "time"

// Offset returns the seconds by which a zone is ahead of UTC at an instant. A nil zone is UTC.
func Offset(zone *time.Location, unix int64) int {
	if zone == nil {
		return 0
	}
	_, offset := time.Unix(unix, 0).In(zone).Zone()
	return offset
}

// WallOffset returns the offset that turns a reading of the zone's clocks into an instant. A
// reading that a change of offset skips or repeats takes the offset from before the change.
func WallOffset(zone *time.Location, wall int64) int {
	const day = 24 * 60 * 60
	before, after := Offset(zone, wall-day), Offset(zone, wall+day)
	if before != after && Offset(zone, wall-int64(before)) != before && Offset(zone, wall-int64(after)) == after {
		return after
	}
	return before
}
