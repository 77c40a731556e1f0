package modules

import "sync"

// Memo caches what was computed from installed packages, which never change. It is shared by
// all jobs, and safe for concurrent use. Its zero value is empty.
//
// Entries are kept in two generations: when the newer is full the older is dropped, except for the entries
// that were used meanwhile.
type Memo struct {
	mu           sync.Mutex
	newer, older map[string]memoEntry
	size         int
}

type memoEntry struct {
	value any
	size  int
}

const (
	generationSize = 32 << 20
	entryOverhead  = 128
)

// Remember returns the value under key, and calls compute for it and its size if there is none.
// Failures are not remembered.
func Remember[T any](m *Memo, key string, compute func() (T, int, error)) (T, error) {
	if value, ok := m.get(key).(T); ok {
		return value, nil
	}
	value, size, err := compute()
	if err == nil {
		m.mu.Lock()
		m.put(key, memoEntry{value, size + len(key) + entryOverhead})
		m.mu.Unlock()
	}
	return value, err
}

func (m *Memo) get(key string) any {
	m.mu.Lock()
	defer m.mu.Unlock()
	entry, ok := m.newer[key]
	if !ok {
		if entry, ok = m.older[key]; ok {
			m.put(key, entry)
		}
	}
	return entry.value
}

func (m *Memo) put(key string, entry memoEntry) {
	if entry.size > generationSize {
		return
	}
	if m.newer == nil || m.size+entry.size > generationSize {
		m.older, m.newer, m.size = m.newer, map[string]memoEntry{}, 0
	}
	m.newer[key] = entry
	m.size += entry.size
}
