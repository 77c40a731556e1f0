package linear

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestMemoriesAreSeparateAndResetExactly(t *testing.T) {
	random := rand.NewChaCha8([32]byte{1})
	content := make([]byte, 1<<20)
	_, _ = random.Read(content[:600<<10])
	image, err := NewImage(content)
	if err != nil {
		t.Fatal(err)
	}
	defer image.Close()
	open := func() (*Memory, []byte) {
		memory, err := image.NewMemory(4 << 20)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(memory.Release)
		return memory, memory.Reallocate(uint64(len(content)))
	}
	written, view := open()
	_, untouched := open()
	for range 5 {
		for range 40 {
			view[random.Uint64()%uint64(len(view))]++
		}
		if written.Reset() && !bytes.Equal(view, content) {
			t.Fatal("a reset left a write behind")
		}
	}
	if !bytes.Equal(untouched, content) {
		t.Error("one memory's writes reached another")
	}

	written.Allow = func(size uint64) bool { return size <= 2<<20 }
	if grown := written.Reallocate(2 << 20); len(grown) != 2<<20 || grown[len(grown)-1] != 0 {
		t.Error("growth did not give zeroed memory")
	}
	if written.Reallocate(3<<20) != nil {
		t.Error("refused growth happened")
	}
	if written.Reset() {
		t.Error("a memory that has grown claims to be reset")
	}
}

func TestPinningKeepsTheBytesThatTheRuntimeHas(t *testing.T) {
	const size = 1 << 16
	image, err := NewImage(make([]byte, size))
	if err != nil {
		t.Fatal(err)
	}
	defer image.Close()
	for _, grows := range []bool{false, true} {
		memory, err := image.NewMemory(8 << 20)
		if err != nil {
			t.Fatal(err)
		}
		view := memory.Reallocate(size)
		memory.Pin()
		view[0] = 1
		if grows && memory.Reallocate(2 * size)[0] != 1 {
			t.Error("growing lost a write")
		} else if !grows && memory.Reset() && view[0] != 0 {
			t.Error("a reset left a write for the next job")
		}
		memory.Release()
	}
}
