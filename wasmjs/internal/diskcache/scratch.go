package diskcache

import (
	"crypto/rand"
	"path/filepath"
)

// ScratchPath returns a new name in the cache's private folder, for a library that reads and writes only files. The
// caller creates the folder of that name and removes it. What a crash leaves behind is trimmed like any entry.
func (c *Cache) ScratchPath() string { return filepath.Join(c.dir, ".tmp-"+rand.Text()) }
