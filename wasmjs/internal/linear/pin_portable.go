//go:build !(linux || darwin) || portablememory

package linear

// Pin makes sure that the memory never moves again, from its next Reallocate on. The system provides the pages of so
// large an allocation only as they are written.
//
// It must not move the memory itself: until Reallocate returns, the runtime goes on using the bytes that it has.
func (m *Memory) Pin() { m.pinned = true }

// Discard zeroes whole pages beyond the image.
func (m *Memory) Discard(pages []byte) { clear(pages) }
