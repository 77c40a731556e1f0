//go:build unix

package workspace

import (
	"errors"
	"os"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// withoutWaiting keeps an open from hanging on a file that has just been swapped for a FIFO.
const withoutWaiting = syscall.O_NONBLOCK | syscall.O_NOCTTY

// openedPath returns where an open file really is, if the system tells.
func openedPath(file *os.File, expected string) string {
	if runtime.GOOS == "linux" {
		if actual, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(file.Fd()))); err == nil {
			return actual
		}
	}
	return expected
}

// lockFolder makes saves to one folder take turns, across processes too. It gives up after a
// while, so that a stranger's lock delays a save but does not lose it.
func lockFolder(path string) (unlock func()) {
	dir, err := os.Open(path)
	if err != nil {
		return func() {}
	}
	for deadline := time.Now().Add(10 * time.Second); time.Now().Before(deadline); time.Sleep(time.Millisecond) {
		if err := unix.Flock(int(dir.Fd()), unix.LOCK_EX|unix.LOCK_NB); !errors.Is(err, unix.EWOULDBLOCK) {
			break
		}
	}
	return func() { closeQuietly(dir) }
}
