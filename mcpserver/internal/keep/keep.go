// Package keep holds returned files in memory for a while, by their content.
package keep

import (
	"container/list"
	"crypto/sha256"
	"encoding/hex"
	"sync"
	"time"
)

const (
	lifetime = time.Hour
	// entryOverhead makes many small files count for the memory that they take.
	entryOverhead = 256
)

// Store keeps content for an hour after it was last put, and drops the oldest when it is full.
// It is safe for concurrent use.
type Store struct {
	capacity int

	mu      sync.Mutex
	size    int
	byKey   map[string]*list.Element
	byAge   list.List // of *entry, the oldest first
	sweeper *time.Timer
}

type entry struct {
	key     string
	content []byte
	expires time.Time
}

// New returns a store of capacity bytes.
func New(capacity int) *Store {
	return &Store{capacity: capacity, byKey: map[string]*list.Element{}}
}

// Put returns the key of content, and whether the store can hold it. The caller must not change
// content afterwards.
func (s *Store) Put(content []byte) (key string, kept bool) {
	sum := sha256.Sum256(content)
	key = hex.EncodeToString(sum[:16])
	if len(content) > s.capacity {
		return key, false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if known, ok := s.byKey[key]; ok {
		s.remove(known)
	}
	for s.size+len(content) > s.capacity {
		s.remove(s.byAge.Front())
	}
	s.byKey[key] = s.byAge.PushBack(&entry{key, content, time.Now().Add(lifetime)})
	s.size += len(content) + entryOverhead
	if s.sweeper == nil {
		s.sweeper = time.AfterFunc(lifetime, s.sweep)
	}
	return key, true
}

// Get returns the content kept under key, which the caller must not change.
func (s *Store) Get(key string) ([]byte, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	element, ok := s.byKey[key]
	if !ok {
		return nil, false
	}
	return element.Value.(*entry).content, true
}

// Clear drops everything.
func (s *Store) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.byAge.Len() > 0 {
		s.remove(s.byAge.Front())
	}
	s.stopSweeper()
}

func (s *Store) sweep() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stopSweeper()
	for s.byAge.Len() > 0 {
		oldest := s.byAge.Front()
		if left := time.Until(oldest.Value.(*entry).expires); left > 0 {
			s.sweeper = time.AfterFunc(left, s.sweep)
			return
		}
		s.remove(oldest)
	}
}

func (s *Store) stopSweeper() {
	if s.sweeper != nil {
		s.sweeper.Stop()
		s.sweeper = nil
	}
}

func (s *Store) remove(element *list.Element) {
	removed := s.byAge.Remove(element).(*entry)
	delete(s.byKey, removed.key)
	s.size -= len(removed.content) + entryOverhead
}
