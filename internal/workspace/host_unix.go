//go:build unix

package workspace

import (
	"io/fs"
	"os"
	"runtime"
	"strconv"
	"sync"

	"golang.org/x/sys/unix"
)

var serverIsRoot = os.Geteuid() == 0

// maxHostFiles keeps one guest from using up the server's descriptors.
var maxHostFiles = sync.OnceValue(func() int {
	var limit unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) // If it fails, the least applies.
	return int(min(max(limit.Cur/16, 1024), 1<<16))
})

// openedPath returns where an open file really is, if the system tells.
func openedPath(file *os.File, expected string) string {
	if runtime.GOOS == "linux" {
		if actual, err := os.Readlink("/proc/self/fd/" + strconv.Itoa(int(file.Fd()))); err == nil {
			return actual
		}
	}
	return expected
}

// hostAccess asks whether the server's user has the rights in want, which are given as the owner's bits.
func hostAccess(hostPath string, _, want fs.FileMode) error {
	return fromHost(unix.Access(hostPath, uint32(want>>6)))
}
