package journal

import "syscall"

func timesOf(stat *syscall.Stat_t) (accessed, changed syscall.Timespec) {
	return stat.Atimespec, stat.Ctimespec
}

// readBootID returns a text that changes when the machine restarts, or "" if the system has none.
func readBootID() string {
	id, _ := syscall.Sysctl("kern.bootsessionuuid")
	return id
}
