// Package sorting sorts where speed does not matter.
//
// Package slices adds about 15 KB to the binary for each type that it sorts. Package sort, which works by reflection,
// adds nothing.
package sorting

import "sort"

// Stable is slices.SortStableFunc.
func Stable[T any](list []T, compare func(a, b T) int) {
	sort.SliceStable(list, func(i, j int) bool { return compare(list[i], list[j]) < 0 })
}
