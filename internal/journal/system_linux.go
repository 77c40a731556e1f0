package journal

import (
	"os"
	"strings"
	"syscall"
)

func timesOf(stat *syscall.Stat_t) (accessed, changed syscall.Timespec) { return stat.Atim, stat.Ctim }

// readBootID returns a text that changes when the machine restarts, or "" if the system has none.
func readBootID() string {
	id, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	return strings.TrimSpace(string(id))
}
