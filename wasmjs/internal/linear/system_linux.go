//go:build !portablememory

package linear

import (
	"os"

	"golang.org/x/sys/unix"
)

func namelessFile() (*os.File, error) {
	const name = "jsandbox-snapshot"
	descriptor, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return unlinkedTemporaryFile()
	}
	return os.NewFile(uintptr(descriptor), name), nil
}

func preferHugePages(memory []byte) {
	_ = unix.Madvise(memory, unix.MADV_HUGEPAGE) // It is only advice.
}
