package timsort

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func FuzzSort(f *testing.F) {
	for _, length := range []uint16{0, 1, 2, 63, 64, 500, 5000} {
		f.Add(uint64(length), length, uint8(3))
		f.Add(uint64(length), length, uint8(250))
	}
	f.Fuzz(func(t *testing.T, seed uint64, length uint16, spread uint8) {
		random := rand.New(rand.NewPCG(seed, 0))
		items := random.Perm(int(length))
		key := func(item int) int { return item % (int(spread) + 1) }
		want := slices.Clone(items)
		slices.SortStableFunc(want, func(a, b int) int { return key(a) - key(b) })
		Sort(items, func(a, b int) bool { return key(a) < key(b) })
		if !slices.Equal(items, want) {
			t.Fatal("the order is not the stable one")
		}

		Sort(items, func(int, int) bool { return random.IntN(256) < int(spread) })
		if !slices.Equal(slices.Sorted(slices.Values(items)), slices.Sorted(slices.Values(want))) {
			t.Fatal("a random comparator lost items")
		}
	})
}
