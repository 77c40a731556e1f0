//go:build !(linux || darwin) || portablememory

package linear

import (
	"bytes"
	"runtime/debug"
)

// OutsideHeap reports that memories are no part of Go's heap.
const OutsideHeap = false

// Image is the immutable initial content of many memories. It is safe for concurrent use.
type Image struct {
	size    int
	content []byte
}

// NewImage returns an image of content.
func NewImage(content []byte) (*Image, error) {
	return &Image{size: len(content), content: bytes.Clone(content)}, nil
}

// Close frees the image. Memories made from it stay valid.
func (i *Image) Close() error { return nil }

func (i *Image) read(into []byte, offset int) error {
	copy(into, i.content[min(offset, i.size):])
	return nil
}

// region is a plain copy in Go's heap, which moves as it grows.
type region struct {
	content  []byte
	capacity uint64
	// pinned makes the next resize the last that moves it.
	pinned bool
}

const (
	// headroom spares a small script the first move.
	headroom = 1 << 20
	// worthReturning is the size past which a collection is forced to give the memory back.
	worthReturning = 64 << 20
)

func (i *Image) newRegion(capacity uint64) (region, error) {
	return region{content: append(make([]byte, 0, i.size+headroom), i.content...), capacity: capacity}, nil
}

func (i *Image) reset(r *region) bool {
	copy(r.content, i.content)
	r.pinned = false
	return true
}

func (r *region) resize(size uint64) []byte {
	if size > r.capacity {
		return nil
	}
	if r.pinned && uint64(cap(r.content)) < r.capacity {
		r.content = append(make([]byte, 0, r.capacity), r.content...)
	} else if size > uint64(cap(r.content)) {
		r.content = append(make([]byte, 0, min(2*size, r.capacity)), r.content...)
	}
	r.content = r.content[:max(size, uint64(len(r.content)))]
	return r.content[:size:size]
}

func (r *region) release() {
	large := len(r.content) > worthReturning
	r.content = nil
	if large {
		go debug.FreeOSMemory()
	}
}
