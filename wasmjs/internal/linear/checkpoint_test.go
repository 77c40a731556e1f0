package linear

import (
	"bytes"
	"math/rand/v2"
	"testing"
)

// keptMemory is a memory with its checkpoint, beside plain copies of what each should hold.
type keptMemory struct {
	memory       *Memory
	checkpoint   *Checkpoint
	model, saved []byte
}

func TestCheckpointsAgreeWithPlainCopies(t *testing.T) {
	const page, capacity = 64 << 10, 6 << 20
	source := rand.NewChaCha8([32]byte{2})
	random := rand.New(source)
	initial := make([]byte, 9*page)
	_, _ = source.Read(initial)
	image, err := NewImage(initial)
	check(t, err)
	defer image.Close()
	store := NewStore(t.TempDir())
	defer store.Close()

	load := func(k *keptMemory) {
		k.memory, err = image.NewMemory(capacity)
		check(t, err)
		k.memory.Reallocate(uint64(len(k.saved)))
		if k.model = bytes.Clone(k.saved); k.checkpoint.Size() > 0 {
			check(t, k.checkpoint.Load(k.memory))
		}
	}
	all := []*keptMemory{{checkpoint: store.NewCheckpoint(), saved: initial}}
	load(all[0])
	for step := range 200 {
		k := all[random.IntN(len(all))]
		if random.IntN(4) == 0 {
			k.model = append(k.model, make([]byte, min(random.IntN(12)*page, capacity-len(k.model)))...)
		}
		view := k.memory.Reallocate(uint64(len(k.model)))
		for range random.IntN(4) {
			length := min(len(view), []int{1, 5000, 2 << 20}[random.IntN(3)])
			at := random.IntN(len(view) - length + 1)
			_, _ = source.Read(k.model[at:][:length])
			copy(view[at:], k.model[at:][:length])
		}
		if beyond := (len(view) - len(initial)) / page; beyond > 0 && random.IntN(5) == 0 {
			at := len(initial) + random.IntN(beyond)*page
			k.memory.Discard(view[at:][:page])
			clear(k.model[at:][:page])
		}
		switch action := random.IntN(8); {
		case action < 5:
			check(t, k.checkpoint.Save(k.memory, len(k.model)))
			k.saved = bytes.Clone(k.model)
		case action == 5 && len(all) < 5:
			all = append(all, &keptMemory{checkpoint: k.checkpoint.Clone(), saved: k.saved})
			load(all[len(all)-1])
		default:
			if k.memory.Release(); action == 7 {
				k.checkpoint.Park()
			}
			load(k)
		}
		for i, each := range all {
			if !bytes.Equal(each.memory.Reallocate(uint64(len(each.model))), each.model) {
				t.Fatalf("after step %d, memory %d differs from its model", step, i)
			}
		}
	}
	for _, k := range all {
		k.memory.Release()
		k.checkpoint.Release()
	}
	if left := store.Size(); left != 0 {
		t.Errorf("%d bytes are left in the store", left)
	}
}

func TestAClonedCheckpointSharesWhatNeitherChanges(t *testing.T) {
	const size = 8 << 20
	image, err := NewImage(make([]byte, 64<<10))
	check(t, err)
	defer image.Close()
	store := NewStore(t.TempDir())
	defer store.Close()
	memory, err := image.NewMemory(size)
	check(t, err)
	defer memory.Release()
	view, checkpoint := memory.Reallocate(size), store.NewCheckpoint()
	_, _ = rand.NewChaCha8([32]byte{3}).Read(view)
	check(t, checkpoint.Save(memory, size))
	checkpoint.Clone()
	for at := 0; at < size; at += 4096 { // Every page is written, and one is changed.
		view[at]++
		view[at] -= byte(min(at, 1))
	}
	check(t, checkpoint.Save(memory, size))
	if got := store.Size(); got != size+chunkSize {
		t.Errorf("the store holds %d bytes, want %d", got, size+chunkSize)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
