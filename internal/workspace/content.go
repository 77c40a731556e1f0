package workspace

import (
	"io"
	"os"
	"slices"
)

const (
	pageSize = 64 << 10
	// A file moves to the temporary file when it outgrows fileInMemory, or all together workspaceInMemory.
	fileInMemory      = 4 << 20
	workspaceInMemory = 16 << 20
)

// store keeps what does not stay in memory, as pages of one nameless temporary file.
type store struct {
	budget   Memory // may be nil
	inMemory int64
	file     *os.File
	unusable bool // then everything stays in memory, within the disk limit and the budget
	pages    int64
	free     []int64
}

func (s *store) open() bool {
	if s.file == nil && !s.unusable {
		file, err := os.CreateTemp("", "jsandbox-files-")
		if err != nil {
			s.unusable = true
			return false
		}
		s.file = file
		_ = os.Remove(file.Name()) // Windows refuses, and close tries again.
	}
	return s.file != nil
}

// reserve reports whether this many more bytes may stay in memory, and if so counts them.
func (s *store) reserve(bytes int64) bool {
	if s.budget != nil && !s.budget.Grow(bytes) {
		return false
	}
	s.inMemory += bytes
	return true
}

func (s *store) unreserve(bytes int64) {
	if bytes = min(bytes, s.inMemory); bytes > 0 && s.budget != nil {
		s.budget.Shrink(bytes)
	}
	s.inMemory -= bytes
}

func (s *store) close() {
	s.unreserve(s.inMemory)
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
	s.file, s.unusable = nil, true
}

func (s *store) allocate() int64 {
	if last := len(s.free) - 1; last >= 0 {
		page := s.free[last]
		s.free = s.free[:last]
		return page
	}
	s.pages++
	return s.pages - 1
}

// content is the bytes of a private file. It is copied before a write unless it has one owner.
type content struct {
	store    *store
	owners   int
	borrowed bool // memory is the caller's
	size     int64
	memory   []byte
	pages    []int64
}

func (c *content) shared() bool { return c.borrowed || c.owners > 1 }

func (c *content) retain() *content {
	if c != nil {
		c.owners++
	}
	return c
}

func (c *content) release() {
	if c == nil {
		return
	}
	if c.owners--; c.owners == 0 && !c.borrowed {
		c.shrink(0)
	}
}

func (c *content) shrink(size int64) {
	if c.pages == nil {
		c.store.unreserve(c.size - size)
		c.memory = slices.Clone(c.memory[:size])
	} else {
		keep := (size + pageSize - 1) / pageSize
		c.store.free = append(c.store.free, c.pages[keep:]...)
		c.pages = c.pages[:keep]
	}
	c.size = size
}

// eachRun calls do for each stretch of p that is contiguous in the temporary file.
func (c *content) eachRun(p []byte, offset int64, do func([]byte, int64) (int, error)) error {
	for len(p) > 0 {
		first := offset / pageSize
		length := pageSize - offset%pageSize
		for next := first + 1; length < int64(len(p)) && c.pages[next] == c.pages[next-1]+1; next++ {
			length += pageSize
		}
		length = min(length, int64(len(p)))
		if _, err := do(p[:length], c.pages[first]*pageSize+offset%pageSize); err != nil {
			return fromHost(err)
		}
		p, offset = p[length:], offset+length
	}
	return nil
}

// ReadAt serves io.ReaderAt. A nil content is empty.
func (c *content) ReadAt(p []byte, offset int64) (int, error) {
	if c == nil || offset >= c.size {
		return 0, io.EOF
	}
	n := int(min(int64(len(p)), c.size-offset))
	if c.pages == nil {
		copy(p, c.memory[offset:])
	} else if err := c.eachRun(p[:n], offset, c.store.file.ReadAt); err != nil {
		return 0, err
	}
	if n < len(p) {
		return n, io.EOF
	}
	return n, nil
}

// WriteAt serves io.WriterAt. A gap before offset is filled with zeros.
func (c *content) WriteAt(p []byte, offset int64) (int, error) {
	if offset > c.size {
		zeros := make([]byte, min(offset-c.size, 1<<20))
		for offset > c.size {
			if _, err := c.WriteAt(zeros[:min(offset-c.size, int64(len(zeros)))], c.size); err != nil {
				return 0, err
			}
		}
	}
	size := max(c.size, offset+int64(len(p)))
	growth := size - c.size
	if c.pages == nil && growth > 0 {
		if err := c.makeRoom(growth); err != nil {
			return 0, err
		}
	}
	if c.pages == nil {
		c.memory = append(c.memory, p[copy(c.memory[offset:], p):]...)
	} else {
		for int64(len(c.pages))*pageSize < size {
			c.pages = append(c.pages, c.store.allocate())
		}
		if err := c.eachRun(p, offset, c.store.file.WriteAt); err != nil {
			return 0, err
		}
	}
	c.size = size
	return len(p), nil
}

// makeRoom reserves memory for more bytes, or else moves the content to the temporary file.
func (c *content) makeRoom(growth int64) error {
	small := c.size+growth <= fileInMemory && c.store.inMemory+growth <= workspaceInMemory
	switch {
	case small && c.store.reserve(growth):
		return nil
	case c.store.open():
		return c.spill()
	case c.store.reserve(growth):
		return nil
	}
	return fail("ENOSPC")
}

func (c *content) spill() error {
	moved := content{store: c.store, owners: c.owners, pages: []int64{}}
	if _, err := moved.WriteAt(c.memory, 0); err != nil {
		moved.shrink(0)
		return err
	}
	c.store.unreserve(c.size)
	*c = moved
	return nil
}
