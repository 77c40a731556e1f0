//go:build !(linux || darwin) || portablememory

package linear

// Pin makes sure that the memory never moves again, from its next Reallocate on. The system provides the pages of so
// large an allocation only as they are written.
func (m *Memory) Pin() {
	if uint64(cap(m.content)) < m.capacity {
		m.content = append(make([]byte, 0, m.capacity), m.content...)
	}
}

// Discard zeroes whole pages beyond the image.
func (m *Memory) Discard(pages []byte) { clear(pages) }
