package hostcall

import "time"

// Zone is the [State] that holds a job's local time zone, which process.env.TZ sets.
type Zone struct {
	// Location is nil for UTC.
	Location *time.Location
	Name     string
}
