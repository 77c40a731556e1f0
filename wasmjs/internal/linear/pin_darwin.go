//go:build !portablememory

package linear

import (
	"unsafe"

	"golang.org/x/sys/unix"
)

// Pin makes sure that the memory never moves again. A mapped one never does.
func (m *Memory) Pin() {}

// Discard zeroes whole pages beyond the image, and gives them back to the system. It maps new pages over them, since
// no advice is sure to zero them here.
func (m *Memory) Discard(pages []byte) {
	_, err := unix.MmapPtr(-1, 0, unsafe.Pointer(unsafe.SliceData(pages)), uintptr(len(pages)),
		unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE|unix.MAP_FIXED)
	if err != nil {
		clear(pages)
	}
}
