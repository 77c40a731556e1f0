//go:build !portablememory

package linear

import "golang.org/x/sys/unix"

// Pin makes sure that the memory never moves again. A mapped one never does.
func (m *Memory) Pin() {}

// Discard zeroes whole pages beyond the image, and gives them back to the system.
func (m *Memory) Discard(pages []byte) {
	if m.checkpoint != nil {
		m.discardSaved(pages)
	} else if unix.Madvise(pages, unix.MADV_DONTNEED) != nil {
		clear(pages)
	}
}
