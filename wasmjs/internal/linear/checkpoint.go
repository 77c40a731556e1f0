package linear

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync"
)

// Where the system tells which pages were written, a memory is a private mapping of its checkpoint. Saving then
// costs by the pages that were touched, and an idle memory takes only pages that the system can reclaim. Elsewhere,
// saving compares the whole memory with the checkpoint, and loading copies it.

const (
	// mostLoose is how much a memory may have written before that goes to the store. Below it, a save only copies
	// those pages aside, and the guest need not fault them in again.
	mostLoose = 1 << 20
	// mostMapped is how much of the store may stay mapped in. The search for written pages has to step over it.
	mostMapped = 24 << 20
)

// ErrDamaged is joined to the error of a [Checkpoint.Save] that has left the checkpoint neither old nor new.
var ErrDamaged = errors.New("the checkpoint is damaged")

// extent is a range of a memory's bytes.
type extent struct{ start, end int }

// Checkpoint is the saved content of one memory. It is not safe for concurrent use, and its creator releases it.
type Checkpoint struct {
	store *Store
	size  int
	// slots has one for each chunk of the memory.
	slots []slot
	// loose are the pages that are newer than the slots. Their content is in looseBytes or, after Park, in parked.
	loose      []extent
	looseBytes []byte
	parked     []slot
}

// NewCheckpoint returns a checkpoint that is yet to be saved.
func (s *Store) NewCheckpoint() *Checkpoint { return &Checkpoint{store: s} }

// Size is the length of the memory that was saved.
func (c *Checkpoint) Size() int { return c.size }

// Save makes the checkpoint the first size bytes of m. That must be the memory that it was last saved from or loaded
// into. After an error m is fit only for Release, and the checkpoint is as before unless the error is [ErrDamaged].
func (c *Checkpoint) Save(m *Memory, size int) error {
	m.checkpoint = c
	content := m.resize(uint64(size))
	written, mapped, isTracked := m.written(size)
	if !isTracked {
		written = []extent{{0, size}}
	}
	total := 0
	for _, each := range written {
		total += each.end - each.start
	}
	c.slots = append(c.slots, make([]slot, max(0, (size+chunkSize-1)/chunkSize-len(c.slots)))...)
	isLoose := isTracked && total <= mostLoose
	if !isLoose {
		if err := c.write(m.image, content, written); err != nil {
			return err
		}
		written, c.looseBytes = nil, nil
	}
	c.store.release(c.parked)
	c.size, c.loose, c.looseBytes, c.parked = size, written, c.looseBytes[:0], nil
	for _, each := range written {
		c.looseBytes = append(c.looseBytes, content[each.start:each.end]...)
	}
	if !isTracked || isLoose && mapped <= mostMapped {
		return nil
	}
	if err := c.Load(m); err != nil {
		return errors.Join(ErrDamaged, err)
	}
	return nil
}

var chunkBuffers = sync.Pool{New: func() any { return new([chunkSize]byte) }}

// write brings the slots up to date with the written parts of content. Most pages that a script only reads are among
// them, for the sake of reference counts, and compare equal.
func (c *Checkpoint) write(image *Image, content []byte, written []extent) error {
	buffer, _ := chunkBuffers.Get().(*[chunkSize]byte)
	defer chunkBuffers.Put(buffer)
	// What can run out of space comes first, and changes nothing that the old checkpoint needs.
	slots := slices.Clone(c.slots)
	var added, replaced []slot
	var inPlace []extent
	for part := range byChunk(written) {
		chunk := part.start / chunkSize
		old := c.slots[chunk]
		if slots[chunk] != old {
			continue
		}
		saved := buffer[:part.end-part.start]
		err := c.read(image, saved, part.start)
		switch {
		case err != nil:
		case bytes.Equal(saved, content[part.start:part.end]):
		case old != 0 && !c.store.isShared(old):
			inPlace = append(inPlace, part)
		default:
			whole := content[chunk*chunkSize : min((chunk+1)*chunkSize, len(content))]
			if len(whole) < chunkSize { // The memory may grow into the rest.
				clear(buffer[copy(buffer[:], whole):])
				whole = buffer[:]
			}
			slots[chunk], err = c.store.add(whole)
			added, replaced = append(added, slots[chunk]), append(replaced, old)
		}
		if err != nil {
			c.store.release(added)
			return fmt.Errorf("saving the heap: %w", err)
		}
	}
	c.slots = slots
	// The memory still maps these, but nothing reads it until it has been loaded again.
	c.store.release(replaced)
	for _, part := range inPlace {
		at := slots[part.start/chunkSize].offset() + int64(part.start%chunkSize)
		if _, err := c.store.file.WriteAt(content[part.start:part.end], at); err != nil {
			return errors.Join(ErrDamaged, fmt.Errorf("saving the heap: %w", err))
		}
	}
	return nil
}

// byChunk cuts extents at the edges of chunks.
func byChunk(extents []extent) func(yield func(extent) bool) {
	return func(yield func(extent) bool) {
		for _, rest := range extents {
			for rest.start < rest.end {
				end := min(rest.end, rest.start-rest.start%chunkSize+chunkSize)
				if !yield(extent{rest.start, end}) {
					return
				}
				rest.start = end
			}
		}
	}
}

// read returns what the slots have for a range within one chunk.
func (c *Checkpoint) read(image *Image, into []byte, start int) error {
	if at := c.slots[start/chunkSize]; at != 0 {
		_, err := c.store.file.ReadAt(into, at.offset()+int64(start%chunkSize))
		return err
	}
	inImage := min(max(image.size-start, 0), len(into))
	clear(into[inImage:])
	return image.read(into[:inImage], start)
}

// Load gives m the saved content. m is a new memory of the same image, which has been grown to [Checkpoint.Size].
func (c *Checkpoint) Load(m *Memory) error {
	m.checkpoint = c
	content := m.resize(uint64(c.size))
	if m.IsPaged() {
		if err := m.mapChunks(c.store.file, c.slots, c.size); err != nil {
			return fmt.Errorf("mapping the heap: %w", err)
		}
	} else {
		for first, count := range neighbours(c.slots) {
			target := content[min(first*chunkSize, c.size):min((first+count)*chunkSize, c.size)]
			if _, err := c.store.file.ReadAt(target, c.slots[first].offset()); err != nil {
				return fmt.Errorf("loading the heap: %w", err)
			}
		}
	}
	loose := c.looseBytes
	if c.parked != nil {
		for _, each := range c.loose {
			loose = append(loose, make([]byte, each.end-each.start)...)
		}
		for i, at := range c.parked {
			piece := loose[i*chunkSize : min((i+1)*chunkSize, len(loose))]
			if _, err := c.store.file.ReadAt(piece, at.offset()); err != nil {
				return fmt.Errorf("loading the heap: %w", err)
			}
		}
	}
	for _, each := range c.loose {
		loose = loose[copy(content[each.start:each.end], loose):]
	}
	return nil
}

// Park moves to the store what the checkpoint has in Go's heap. If the store has no room, that stays.
func (c *Checkpoint) Park() {
	if c.parked != nil {
		return
	}
	var parked []slot
	for piece := range slices.Chunk(c.looseBytes, chunkSize) {
		at, err := c.store.add(piece)
		if err != nil {
			c.store.release(parked)
			return
		}
		parked = append(parked, at)
	}
	c.looseBytes, c.parked = nil, parked
}

// Clone returns an independent checkpoint with the same content. The two share what neither has changed.
func (c *Checkpoint) Clone() *Checkpoint {
	return &Checkpoint{
		store: c.store, size: c.size, slots: c.store.share(c.slots),
		loose: c.loose, looseBytes: bytes.Clone(c.looseBytes), parked: c.store.share(c.parked),
	}
}

// Release frees the checkpoint. Its memory must have been released.
func (c *Checkpoint) Release() {
	c.store.release(append(c.slots, c.parked...))
	*c = Checkpoint{}
}
