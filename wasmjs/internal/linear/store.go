package linear

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
)

const (
	// chunkSize is the unit in which checkpoints share the store. Each chunk may need a mapping of its own, and
	// Linux allows a process some 65,000.
	chunkSize = 256 << 10
	// mostStored bounds the disk space that the sessions of one process take together.
	mostStored = 16 << 30
)

// ErrStoreFull is the error of a checkpoint for which the store has no room.
var ErrStoreFull = fmt.Errorf("the saved heaps of all sessions have reached %d GiB", mostStored>>30)

// slot is a chunk's place in the store, counted from 1. Zero stands for a chunk that is still as it began: the
// image's, or zeros beyond that.
type slot int32

func (s slot) offset() int64 { return int64(s-1) * chunkSize }

// Store holds checkpoints in one nameless file, so that the system can take their memory back and nothing is left
// when the process ends. It is safe for concurrent use, and its creator closes it.
type Store struct {
	folder string

	mu   sync.Mutex
	file *os.File
	// isNamed is for Windows, which does not remove a file while it is open.
	isNamed bool
	// owners counts the checkpoints that have each slot. Only a sole owner may write to one.
	owners []int32
	// free is in descending order, unless shuffled.
	free     []slot
	shuffled bool
}

// NewStore returns a store whose file will be in folder, or else in the temporary folder. It touches no disk.
func NewStore(folder string) *Store { return &Store{folder: folder, owners: []int32{0}} }

// Close frees the file. No checkpoint may be in use.
func (s *Store) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		return nil
	}
	err := s.file.Close()
	if s.isNamed {
		err = errors.Join(err, os.Remove(s.file.Name()))
	}
	return err
}

// Size is how many bytes the checkpoints have in the file.
func (s *Store) Size() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return int64(len(s.owners)-1-len(s.free)) * chunkSize
}

func (s *Store) open() error {
	var failures []error
	for _, folder := range []string{s.folder, ""} {
		file, err := os.CreateTemp(folder, "jsandbox-heaps-")
		if err == nil {
			s.file, s.isNamed = file, os.Remove(file.Name()) != nil
			return nil
		}
		failures = append(failures, err)
	}
	if s.file = fileInMemory(); s.file != nil {
		return nil
	}
	return errors.Join(failures...)
}

// add writes up to a chunk into a new slot. It takes the lowest, so that a heap's chunks tend to be neighbours.
func (s *Store) add(content []byte) (slot, error) {
	at, err := s.allocate()
	if err != nil {
		return 0, err
	}
	if _, err := s.file.WriteAt(content, at.offset()); err != nil {
		s.release([]slot{at})
		return 0, err
	}
	return at, nil
}

func (s *Store) allocate() (slot, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		if err := s.open(); err != nil {
			return 0, err
		}
	}
	if s.shuffled {
		slices.SortFunc(s.free, func(a, b slot) int { return int(b - a) })
		s.shuffled = false
	}
	if last := len(s.free) - 1; last >= 0 {
		at := s.free[last]
		s.free, s.owners[at] = s.free[:last], 1
		return at, nil
	}
	if len(s.owners) > mostStored/chunkSize {
		return 0, ErrStoreFull
	}
	s.owners = append(s.owners, 1)
	return slot(len(s.owners) - 1), nil
}

func (s *Store) isShared(at slot) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.owners[at] > 1
}

// share returns a copy of slots that has its own claim on them.
func (s *Store) share(slots []slot) []slot {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, at := range slots {
		if at != 0 {
			s.owners[at]++
		}
	}
	return slices.Clone(slots)
}

func (s *Store) release(slots []slot) {
	var unowned []slot
	s.mu.Lock()
	for _, at := range slots {
		if at != 0 {
			if s.owners[at]--; s.owners[at] == 0 {
				unowned = append(unowned, at)
			}
		}
	}
	s.mu.Unlock()
	if unowned == nil {
		return
	}
	slices.Sort(unowned)
	for first, count := range neighbours(unowned) {
		freeSpace(s.file, unowned[first].offset(), int64(count)*chunkSize)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.free, s.shuffled = append(s.free, unowned...), true; len(s.free) == len(s.owners)-1 {
		_ = s.file.Truncate(0) // If it fails, the space is used again.
		s.free, s.owners = nil, s.owners[:1]
	}
}

// neighbours yields the index and the length of each run of consecutive slots, leaving out zeros.
func neighbours(slots []slot) func(yield func(first, count int) bool) {
	return func(yield func(int, int) bool) {
		for first, count := 0, 0; first < len(slots); first += count {
			for count = 1; slots[first] != 0 && first+count < len(slots) &&
				slots[first+count] == slots[first]+slot(count); {
				count++
			}
			if slots[first] != 0 && !yield(first, count) {
				return
			}
		}
	}
}
