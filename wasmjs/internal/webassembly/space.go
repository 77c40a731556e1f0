package webassembly

import (
	"cmp"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// AddressesPerByte is how many addresses the engine's memory needs for each byte of a job's limit. Memories reserve
// room to grow into, which costs nothing until it is used.
const AddressesPerByte = 3

// Addresses is the engine's linear memory, of which a store takes whole pages.
type Addresses interface {
	// Addresses returns where the memory ends, and how far it can be extended.
	Addresses() (end, limit uint32)
	// Extend adds zeroed pages to the end.
	Extend(bytes uint32)
	// View returns a range, which never moves.
	View(address, length uint32) []byte
	// Discard zeroes a range, and gives its pages back to the system.
	Discard(address, length uint32)
}

// window is a range of addresses that one memory lies in, and can grow in without moving.
type window struct{ address, size uint32 }

func (w window) end() uint32 { return w.address + w.size }

// space hands out windows.
type space struct {
	Addresses
	// unused holds zeroed windows in the order of their addresses. No two of them touch.
	unused []window
}

// allocate returns a window of at least so many bytes, and of up to the wanted size if there are addresses to spare.
func (s *space) allocate(least, wanted uint32) (window, bool) {
	end, limit := s.Addresses.Addresses()
	// Half of what is left stays for the script's own heap and for other memories.
	size := max(least, min(wanted, (limit-end)/2&^(wasm.PageSize-1)))
	at := slices.IndexFunc(s.unused, func(w window) bool { return w.size >= size })
	if at < 0 && size > limit-end {
		at = slices.IndexFunc(s.unused, func(w window) bool { return w.size >= least })
		if at < 0 {
			return window{}, false
		}
	}
	if at < 0 {
		s.Extend(size)
		return window{end, size}, true
	}
	found := &s.unused[at]
	taken := window{found.address, min(found.size, max(least, wanted))}
	if found.address, found.size = taken.end(), found.size-taken.size; found.size == 0 {
		s.unused = slices.Delete(s.unused, at, at+1)
	}
	return taken, true
}

// enlarge gives a window a larger size where it lies, if nothing follows it.
func (s *space) enlarge(w *window, size uint32) bool {
	end, limit := s.Addresses.Addresses()
	if w.end() != end || size-w.size > limit-end {
		return false
	}
	s.Extend(size - w.size)
	w.size = size
	return true
}

func (s *space) free(w window) {
	if w.size == 0 {
		return
	}
	s.Discard(w.address, w.size)
	at, _ := slices.BinarySearchFunc(s.unused, w, func(a, b window) int { return cmp.Compare(a.address, b.address) })
	if at < len(s.unused) && s.unused[at].address == w.end() {
		w.size += s.unused[at].size
		s.unused = slices.Delete(s.unused, at, at+1)
	}
	if at > 0 && s.unused[at-1].end() == w.address {
		s.unused[at-1].size += w.size
	} else {
		s.unused = slices.Insert(s.unused, at, w)
	}
}
