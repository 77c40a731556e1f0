//go:build !portablememory

package linear

import (
	"os"
	"slices"
	"testing"
)

func TestOnlyWrittenPagesAreListed(t *testing.T) {
	const size = 8 << 20
	image, err := NewImage(make([]byte, size))
	check(t, err)
	defer image.Close()
	memory, err := image.NewMemory(size)
	check(t, err)
	defer memory.Release()
	if !memory.IsPaged() {
		t.Skip("this system does not tell which pages were written")
	}
	view, page := memory.Reallocate(size), os.Getpagesize()
	var want []extent
	for at := page; at < size; at += 4 * page { // These are more than one scan reports.
		view[at] = view[at-page] + 1
		want = append(want, extent{at, at + page})
	}
	if got, mapped, _ := memory.readPageMap(size); !slices.Equal(got, want) || mapped == 0 {
		t.Errorf("the page map lists %d extents, want %d", len(got), len(want))
	}
	if got, mapped, ok := memory.scanPages(size); ok && (!slices.Equal(got, want) || mapped == 0) {
		t.Errorf("the scan lists %d extents, want %d", len(got), len(want))
	}
}
