package sqlite

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

func addressOf(pages []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(pages))) }

func reserve(size int) ([]byte, error) {
	address, err := windows.VirtualAlloc(0, uintptr(size), windows.MEM_RESERVE, windows.PAGE_NOACCESS)
	if err != nil {
		return nil, err
	}
	return unsafe.Slice((*byte)(unsafe.Add(nil, address)), size), nil
}

func commit(pages []byte) error {
	_, err := windows.VirtualAlloc(addressOf(pages), uintptr(len(pages)), windows.MEM_COMMIT, windows.PAGE_READWRITE)
	return err
}

// forbid makes whole pages fault, which cannot fail.
func forbid(pages []byte) {
	_ = windows.VirtualFree(addressOf(pages), uintptr(len(pages)), windows.MEM_DECOMMIT)
}

func release(all []byte) error { return windows.VirtualFree(addressOf(all), 0, windows.MEM_RELEASE) }
