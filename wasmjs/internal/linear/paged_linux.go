//go:build !portablememory

package linear

import (
	"encoding/binary"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// IsPaged reports that a saved memory is a mapping of its checkpoint, and so takes next to no memory while it is idle.
func (m *Memory) IsPaged() bool { return m.image.pageMap != nil }

// written lists the pages of the first size bytes that are private copies, and counts the bytes of the others that
// are mapped in.
func (m *Memory) written(size int) (written []extent, mapped int, isTracked bool) {
	if !m.IsPaged() {
		return nil, 0, false
	}
	if written, mapped, isTracked = m.scanPages(size); isTracked {
		return written, mapped, true
	}
	return m.readPageMap(size)
}

// These are from linux/fs.h. PAGEMAP_SCAN came with Linux 6.7, and skips the parts of a memory that were not touched.
const (
	pagemapScan = 0xc0606610

	pageIsFile, pageIsPresent, pageIsSwapped, pageIsZero = 1 << 2, 1 << 3, 1 << 4, 1 << 5
)

type scanRequest struct {
	size, flags, start, end, walkEnd uint64
	regions                          *[256]scannedRegion
	room, mostPages                  uint64
	inverted, allOf, anyOf, reported uint64
}

type scannedRegion struct{ start, end, categories uint64 }

func (m *Memory) scanPages(size int) (written []extent, mapped int, ok bool) {
	if m.scan == nil {
		m.scan = &scanRequest{regions: new([256]scannedRegion)}
	}
	base, request := uint64(m.address()), m.scan
	*request = scanRequest{
		size: uint64(unsafe.Sizeof(*request)), start: base, end: base + uint64(size),
		regions: request.regions, room: uint64(len(request.regions)),
		anyOf: pageIsPresent | pageIsSwapped, reported: pageIsFile | pageIsZero,
	}
	for ; request.start < request.end; request.start = request.walkEnd {
		count, _, errno := unix.Syscall(unix.SYS_IOCTL, m.image.pageMap.Fd(), pagemapScan,
			uintptr(unsafe.Pointer(request)))
		if errno != 0 || request.walkEnd <= request.start {
			return nil, 0, false
		}
		for _, region := range request.regions[:count] {
			if region.categories == 0 {
				written = append(written, extent{int(region.start - base), int(region.end - base)})
			} else {
				mapped += int(region.end - region.start)
			}
		}
	}
	return written, mapped, true
}

// readPageMap is for older kernels. It takes a few nanoseconds for each page, touched or not.
func (m *Memory) readPageMap(size int) (written []extent, mapped int, ok bool) {
	const present, swapped, fromFile = 1 << 63, 1 << 62, 1 << 61
	buffer, _ := chunkBuffers.Get().(*[chunkSize]byte)
	defer chunkBuffers.Put(buffer)
	pageSize := os.Getpagesize()
	for at := 0; at < size; {
		entries := buffer[:min(len(buffer), (size-at)/pageSize*8)]
		if _, err := m.image.pageMap.ReadAt(entries, (int64(m.address())+int64(at))/int64(pageSize)*8); err != nil {
			return nil, 0, false
		}
		for ; len(entries) > 0; entries, at = entries[8:], at+pageSize {
			switch entry, last := binary.NativeEndian.Uint64(entries), len(written)-1; {
			case entry&(present|swapped) == 0:
			case entry&fromFile != 0:
				mapped += pageSize
			case last >= 0 && written[last].end == at:
				written[last].end += pageSize
			default:
				written = append(written, extent{at, at + pageSize})
			}
		}
	}
	return written, mapped, true
}

// mapChunks drops all that the memory has, and maps the image and then the slots in its place.
func (m *Memory) mapChunks(store *os.File, slots []slot, size int) error {
	mapAt := func(start, length, descriptor int, offset int64, flags int) error {
		_, err := unix.MmapPtr(descriptor, offset, unsafe.Pointer(&m.reserved[start]), uintptr(length),
			unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_FIXED|unix.MAP_NORESERVE|flags)
		return err
	}
	if err := mapAt(0, len(m.reserved), -1, 0, unix.MAP_ANON); err != nil {
		return err
	}
	if err := mapAt(0, m.image.size, int(m.image.file.Fd()), 0, 0); err != nil {
		return err
	}
	for first, count := range neighbours(slots) {
		start := first * chunkSize
		length := min(count*chunkSize, len(m.reserved)-start)
		if err := mapAt(start, length, int(store.Fd()), slots[first].offset(), 0); err != nil {
			return err
		}
	}
	// A huge page within the saved part would count as written for the sake of one byte.
	if m.huge = true; max(size, hugeFrom) < len(m.reserved) {
		preferHugePages(m.reserved[max(size, hugeFrom):])
	}
	return nil
}

// discardSaved serves Discard for a memory that has a checkpoint. Dropping a page of the store's would bring back
// its saved content.
func (m *Memory) discardSaved(pages []byte) {
	start := int(uintptr(unsafe.Pointer(unsafe.SliceData(pages))) - m.address())
	for part := range byChunk([]extent{{start, start + len(pages)}}) {
		piece, chunk := m.reserved[part.start:part.end], part.start/chunkSize
		if chunk < len(m.checkpoint.slots) && m.checkpoint.slots[chunk] != 0 ||
			unix.Madvise(piece, unix.MADV_DONTNEED) != nil {
			clear(piece)
		}
	}
}

// pageScanner keeps the kernel's request in Go's heap, where it does not move.
type pageScanner struct{ scan *scanRequest }

func freeSpace(file *os.File, offset, length int64) {
	// If it fails, the space is used again.
	_ = unix.Fallocate(int(file.Fd()), unix.FALLOC_FL_PUNCH_HOLE|unix.FALLOC_FL_KEEP_SIZE, offset, length)
}

// fileInMemory is for a host with no writable folder. It returns nil if there is no such file either.
func fileInMemory() *os.File {
	file, _ := namelessFile()
	return file
}
