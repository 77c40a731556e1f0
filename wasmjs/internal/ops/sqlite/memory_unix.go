//go:build unix

package sqlite

import "golang.org/x/sys/unix"

func reserve(size int) ([]byte, error) {
	return unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
}

func commit(pages []byte) error { return unix.Mprotect(pages, unix.PROT_READ|unix.PROT_WRITE) }

// forbid makes whole pages fault, which cannot fail.
func forbid(pages []byte) { _ = unix.Mprotect(pages, unix.PROT_NONE) }

func release(all []byte) error { return unix.Munmap(all) }
