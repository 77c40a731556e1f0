package linear

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

func TestCopiesShareWhatIsUnchangedAndLeaveNothing(t *testing.T) {
	store := NewStore(t.TempDir())
	defer store.Close()
	grown := make([]byte, 5*chunkSize+100)
	_, _ = rand.NewChaCha8([32]byte{3}).Read(grown)
	small := bytes.Clone(grown[:4*chunkSize-100])
	small[chunkSize]++

	first, err := store.NewCopy(small, nil)
	check(t, err)
	second, err := store.NewCopy(grown, first)
	check(t, err)
	if chunks := store.Size() / chunkSize; chunks != 8 {
		t.Errorf("the copies take %d chunks, want 4 and 4 more", chunks)
	}
	first.Retain()
	first.Release()
	for saved, want := range map[*Copy][]byte{first: small, second: grown} {
		got := make([]byte, saved.Size())
		if check(t, saved.Load(got)); !bytes.Equal(got, want) {
			t.Errorf("the copy of %d bytes differs", len(want))
		}
		saved.Release()
	}
	if store.Size() != 0 {
		t.Errorf("%d bytes are left", store.Size())
	}
}
