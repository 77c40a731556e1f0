// Package boot tells one run of the machine from the next, by an ID that the kernel makes when it starts.
//
// Within one run, a file holds all that was written to it, whether or not that has reached the disk.
package boot

import "sync"

var id = sync.OnceValue(readID)

// ID returns a text that changes when the machine restarts, or "" if the system has none.
func ID() string { return id() }
