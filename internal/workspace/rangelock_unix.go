//go:build unix

package workspace

import (
	"errors"
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// setLock uses the locks of an open file description, F_OFD_SETLK. Ordinary ones belong to the whole process,
// and so would not keep two jobs apart.
func setLock(file *os.File, offset, length int64, kind int16) error {
	command, known := map[string]int{"linux": 37, "darwin": 90}[runtime.GOOS]
	if !known {
		command = unix.F_SETLK
	}
	return unix.FcntlFlock(file.Fd(), command, &unix.Flock_t{Type: kind, Start: offset, Len: length})
}

func lockRange(file *os.File, offset, length int64, exclusive bool) bool {
	kind := int16(unix.F_RDLCK)
	if exclusive {
		kind = unix.F_WRLCK
	}
	err := setLock(file, offset, length, kind)
	return !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EACCES)
}

func unlockRange(file *os.File, offset, length int64) {
	_ = setLock(file, offset, length, unix.F_UNLCK)
}
