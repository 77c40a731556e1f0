package linear

import (
	"fmt"
	"hash/maphash"
	"slices"
)

// Copy is the content, at one time, of a memory whose written pages are not tracked. Copies of one memory share the
// chunks in which they agree. It is immutable, and safe for concurrent use.
type Copy struct {
	store *Store
	size  int
	slots []slot
	// sums has a hash of each chunk, so that finding the changed ones reads nothing from the store.
	sums []uint64
	seed maphash.Seed
}

// NewCopy saves content. earlier is a copy of the same memory, or nil. The caller releases the result.
func (s *Store) NewCopy(content []byte, earlier *Copy) (*Copy, error) {
	if earlier == nil {
		earlier = &Copy{seed: maphash.MakeSeed()}
	}
	c := &Copy{store: s, size: len(content), seed: earlier.seed}
	for chunk := range slices.Chunk(content, chunkSize) {
		i, sum := len(c.slots), maphash.Bytes(c.seed, chunk)
		if c.sums = append(c.sums, sum); i < len(earlier.sums) && earlier.sums[i] == sum {
			c.slots = append(c.slots, s.share(earlier.slots[i:i+1])...)
			continue
		}
		at, err := s.add(chunk)
		if err != nil {
			c.Release()
			return nil, fmt.Errorf("saving a memory: %w", err)
		}
		c.slots = append(c.slots, at)
	}
	return c, nil
}

// Size is the length of the content.
func (c *Copy) Size() int { return c.size }

// Load writes the content into a memory of that size.
func (c *Copy) Load(into []byte) error {
	for first, count := range neighbours(c.slots) {
		target := into[first*chunkSize : min((first+count)*chunkSize, c.size)]
		if _, err := c.store.file.ReadAt(target, c.slots[first].offset()); err != nil {
			return fmt.Errorf("loading a memory: %w", err)
		}
	}
	return nil
}

// Retain keeps the copy until one more call of Release.
func (c *Copy) Retain() { c.store.share(c.slots) }

// Release undoes NewCopy or Retain.
func (c *Copy) Release() { c.store.release(c.slots) }
