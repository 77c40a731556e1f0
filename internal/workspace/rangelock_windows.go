package workspace

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"
)

func overlappedAt(offset int64) *windows.Overlapped {
	return &windows.Overlapped{Offset: uint32(offset), OffsetHigh: uint32(offset >> 32)}
}

// lockRange first drops the old lock, since Windows cannot convert one, and takes it again if the new is refused.
func lockRange(file *os.File, offset, length int64, exclusive bool) bool {
	handle, flags := windows.Handle(file.Fd()), uint32(windows.LOCKFILE_FAIL_IMMEDIATELY)
	if exclusive {
		flags |= windows.LOCKFILE_EXCLUSIVE_LOCK
	}
	wasLocked := windows.UnlockFileEx(handle, 0, uint32(length), 0, overlappedAt(offset)) == nil
	err := windows.LockFileEx(handle, flags, 0, uint32(length), 0, overlappedAt(offset))
	if !errors.Is(err, windows.ERROR_LOCK_VIOLATION) {
		return true
	}
	if wasLocked {
		_ = windows.LockFileEx(handle, windows.LOCKFILE_FAIL_IMMEDIATELY, 0, uint32(length), 0, overlappedAt(offset))
	}
	return false
}

func unlockRange(file *os.File, offset, length int64) {
	_ = windows.UnlockFileEx(windows.Handle(file.Fd()), 0, uint32(length), 0, overlappedAt(offset))
}
