package journal

import "time"

// OnCrashPoint sets what happens between any two writes to disk.
func OnCrashPoint(hook func()) { crashPoint = hook }

// SetBootID makes this process seem to run after a restart of the machine.
func SetBootID(id string) { bootID = func() string { return id } }

// SetStall makes each change of this process seem to take that much longer.
func SetStall(stall time.Duration) { changeClock = func() time.Time { return time.Now().Add(-stall) } }
