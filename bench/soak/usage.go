package main

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/jsandbox/jsandbox"
)

// usage is what the process holds while no job runs.
type usage struct {
	Goroutines, Descriptors, Mappings, ResidentMB, Containers int
}

func measure(sandbox *jsandbox.Sandbox) usage {
	time.Sleep(2 * time.Second) // Containers and connections are closed in the background.
	debug.FreeOSMemory()
	descriptors, _ := os.ReadDir("/proc/self/fd")
	mappings, _ := os.ReadFile("/proc/self/maps")
	sizes, _ := os.ReadFile("/proc/self/statm")
	var total, resident int
	_, _ = fmt.Sscan(string(sizes), &total, &resident)
	return usage{
		runtime.NumGoroutine(), len(descriptors), bytes.Count(mappings, []byte("\n")),
		resident * os.Getpagesize() >> 20, sandbox.Stats().Containers,
	}
}

// flatSince allows for pools that happen to be fuller at one moment than at another.
func (u usage) flatSince(before usage) error {
	if u.Descriptors == 0 {
		return fmt.Errorf("the process's resources cannot be read from /proc")
	}
	if u.Goroutines > before.Goroutines+8 || u.Descriptors > before.Descriptors+8 || u.Mappings > before.Mappings+40 ||
		u.ResidentMB > before.ResidentMB+25 || u.Containers > max(before.Containers, 1) {
		return fmt.Errorf("resources grew from %+v to %+v", before, u)
	}
	fmt.Println("flat")
	return nil
}
