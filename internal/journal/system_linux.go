package journal

import "syscall"

func timesOf(stat *syscall.Stat_t) (accessed, changed syscall.Timespec) { return stat.Atim, stat.Ctim }
