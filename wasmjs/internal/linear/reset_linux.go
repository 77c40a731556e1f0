//go:build !portablememory

package linear

import (
	"encoding/binary"
	"os"

	"golang.org/x/sys/unix"
)

// resetter undoes a guest's writes in place, which is several times cheaper than unmapping the
// memory and faulting its pages in again. The kernel's page map says which pages are private copies.
type resetter struct {
	pageMap *os.File
	// pristine is a read-only view of the image.
	pristine []byte
}

// mostCopied bounds both the work of a reset and what an idle memory keeps resident.
const mostCopied = 2 << 20

// enableReset does so only if a trial shows that the page map can be trusted here.
func (i *Image) enableReset() {
	pageMap, err := os.Open("/proc/self/pagemap")
	if err != nil {
		return
	}
	i.pageMap = pageMap
	if i.pristine, err = unix.Mmap(int(i.file.Fd()), 0, i.size, unix.PROT_READ, unix.MAP_SHARED); err == nil {
		if trial, err := i.newRegion(uint64(i.size)); err == nil {
			defer trial.release()
			last := i.size - 1
			trial.reserved[0]++
			trial.reserved[last]++
			if i.reset(&trial) && trial.reserved[0] == i.pristine[0] && trial.reserved[last] == i.pristine[last] {
				return
			}
		}
	}
	i.disableReset()
}

func (i *Image) disableReset() {
	if i.pristine != nil {
		_ = unix.Munmap(i.pristine)
	}
	if i.pageMap != nil {
		_ = i.pageMap.Close()
	}
	i.resetter = resetter{}
}

func (i *Image) reset(r *region) bool {
	const present, swapped, fromFile = 1 << 63, 1 << 62, 1 << 61
	if i.pageMap == nil {
		return false
	}
	pageSize := os.Getpagesize()
	if r.entries == nil {
		r.entries = make([]byte, 8*i.size/pageSize)
	}
	if _, err := i.pageMap.ReadAt(r.entries, int64(r.address())/int64(pageSize)*8); err != nil {
		return false
	}
	copied := 0
	for page := range len(r.entries) / 8 {
		if entry := binary.NativeEndian.Uint64(r.entries[8*page:]); entry&swapped != 0 ||
			entry&(present|fromFile) == present {
			if copied += pageSize; copied > mostCopied {
				return false
			}
			copy(r.reserved[page*pageSize:(page+1)*pageSize], i.pristine[page*pageSize:])
		}
	}
	return true
}
