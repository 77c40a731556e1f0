//go:build (linux || darwin) && !portablememory

package linear

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// OutsideHeap reports that memories are no part of Go's heap.
const OutsideHeap = true

// Image is the immutable initial content of many memories. It is safe for concurrent use.
type Image struct {
	size int
	// file has no name, so nobody else can change or shorten it under a mapping.
	file *os.File
	resetter
}

// NewImage returns an image of content, whose length is a multiple of 64 KiB.
func NewImage(content []byte) (*Image, error) {
	file, err := namelessFile()
	if err != nil {
		return nil, fmt.Errorf("making the snapshot's file: %w", err)
	}
	err = file.Truncate(int64(len(content)))
	zeros := make([]byte, 64<<10)
	for at := 0; at < len(content) && err == nil; at += len(zeros) {
		if block := content[at : at+len(zeros)]; !bytes.Equal(block, zeros) {
			_, err = file.WriteAt(block, int64(at))
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("writing the snapshot: %w", err), file.Close())
	}
	image := &Image{size: len(content), file: file}
	image.enableReset()
	return image, nil
}

// Close frees the image. Memories made from it stay valid.
func (i *Image) Close() error {
	i.disableReset()
	return i.file.Close()
}

func (i *Image) read(into []byte, offset int) error {
	_, err := i.file.ReadAt(into, int64(offset))
	return err
}

// region reserves all the addresses that the memory may need, so that it never moves.
type region struct {
	reserved []byte
	// entries is room for reading the page map.
	entries []byte
	huge    bool
}

// hugeFrom is the size past which a memory asks for huge pages, which spare it most page faults.
const hugeFrom = 16 << 20

func (r *region) address() uintptr { return uintptr(unsafe.Pointer(&r.reserved[0])) }

func (i *Image) newRegion(capacity uint64) (region, error) {
	const access = unix.PROT_READ | unix.PROT_WRITE
	base, err := unix.MmapPtr(-1, 0, nil, uintptr(capacity), access, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err != nil {
		return region{}, fmt.Errorf("reserving %d bytes of addresses: %w", capacity, err)
	}
	r := region{reserved: unsafe.Slice((*byte)(base), capacity)}
	if _, err := unix.MmapPtr(int(i.file.Fd()), 0, base, uintptr(i.size), access,
		unix.MAP_PRIVATE|unix.MAP_FIXED); err != nil {
		r.release()
		return region{}, fmt.Errorf("mapping the snapshot: %w", err)
	}
	return r, nil
}

func (r *region) resize(size uint64) []byte {
	if size > uint64(len(r.reserved)) {
		return nil
	}
	if size > hugeFrom && !r.huge {
		r.huge = true
		preferHugePages(r.reserved[hugeFrom:])
	}
	return r.reserved[:size:size]
}

func (r *region) release() {
	if r.reserved != nil {
		_ = unix.MunmapPtr(unsafe.Pointer(&r.reserved[0]), uintptr(len(r.reserved))) // It fails only on a bad range.
		r.reserved = nil
	}
}

func unlinkedTemporaryFile() (*os.File, error) {
	file, err := os.CreateTemp("", "jsandbox-snapshot-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
