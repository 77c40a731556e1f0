package diskcache

import (
	"strconv"
	"testing"
)

func TestTheFolderStaysBoundedWhileTheProcessRuns(t *testing.T) {
	c := &Cache{dir: t.TempDir(), limit: 8 << 10}
	for i := range 50 {
		c.Put(strconv.Itoa(i), make([]byte, 1<<10))
	}
	if size, _ := measure(c.dir, false); size > 2*c.limit || c.Get("49") == nil {
		t.Errorf("the folder holds %d bytes, and the last entry %d", size, len(c.Get("49")))
	}
}
