// Package linear provides a guest's linear memory, started from an [Image]. Where the system can
// map a file copy-on-write, a memory costs only the pages that the guest writes to. A [Checkpoint]
// saves a memory's content in a [Store], from which any number of new memories can start.
package linear

// Memory is the linear memory of one instance. It implements wazero's experimental.LinearMemory.
type Memory struct {
	region
	// Allow is asked before the memory grows to a size beyond the image's.
	Allow func(size uint64) bool
	image *Image
	grown bool
	// checkpoint is the one that the memory was last saved in or loaded from, if any.
	checkpoint *Checkpoint
	pageScanner
}

// Reallocate returns the memory at the given size, or nil to refuse.
func (m *Memory) Reallocate(size uint64) []byte {
	if size > uint64(m.image.size) {
		if m.Allow != nil && !m.Allow(size) {
			return nil
		}
		m.grown = true
	}
	return m.resize(size)
}

// Free does nothing: the runtime may call it while views of the memory are still in use. See Release.
func (m *Memory) Free() {}

// Reset makes every byte that of the image again, and reports whether it could. If not, the memory
// is fit only for Release.
func (m *Memory) Reset() bool { return !m.grown && m.checkpoint == nil && m.image.reset(&m.region) }

// Release returns the memory to the system. Nothing may use it afterwards.
func (m *Memory) Release() { m.release() }

// Size is the image's length in bytes.
func (i *Image) Size() int { return i.size }

// NewMemory returns a memory that starts as a copy of the image, and can grow to capacity bytes.
func (i *Image) NewMemory(capacity uint64) (*Memory, error) {
	region, err := i.newRegion(max(capacity, uint64(i.size)))
	if err != nil {
		return nil, err
	}
	return &Memory{region: region, image: i}, nil
}
