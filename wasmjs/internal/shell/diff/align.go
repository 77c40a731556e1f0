package diff

import "github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"

// change replaces the lines from start to end of the first file by those of the second.
type change struct{ start, end [2]int }

// aligner finds a shortest edit by Myers's method in linear space. Equal lines have equal numbers.
type aligner struct {
	*proc.Budget
	// lines has only those that the other file has too, and origins their places in their files.
	lines, origins [2][]int32
	changed        [2][]bool
	// forward and backward have, for each diagonal, how far a path has come along the first file.
	forward, backward []int32
}

// align compares two files, whose lines are numbers below count.
func align(b *proc.Budget, files [2][]int32, count int) (changes []change) {
	b.Hold(2*count + 20*(len(files[0])+len(files[1])))
	a, has := aligner{Budget: b}, make([][2]bool, count)
	for side, lines := range files {
		for _, line := range lines {
			has[line][side] = true
		}
	}
	for side, lines := range files {
		a.changed[side] = make([]bool, len(lines)+1)
		for i, line := range lines {
			if a.changed[side][i] = !has[line][1-side]; has[line][1-side] {
				a.lines[side], a.origins[side] = append(a.lines[side], line), append(a.origins[side], int32(i))
			}
		}
	}
	size := len(a.lines[0]) + len(a.lines[1]) + 3
	a.forward, a.backward = make([]int32, size), make([]int32, size)
	a.compare(0, len(a.lines[0]), 0, len(a.lines[1]))
	for side, lines := range files {
		a.slide(lines, a.changed[side], a.changed[1-side])
	}
	for at := [2]int{}; at[0] < len(files[0]) || at[1] < len(files[1]); at = [2]int{at[0] + 1, at[1] + 1} {
		start := at
		for side := range at {
			for a.changed[side][at[side]] {
				at[side]++
			}
		}
		if at != start {
			b.Hold(64)
			changes = append(changes, change{start, at})
		}
	}
	return changes
}

func (a *aligner) compare(left, right, top, bottom int) {
	x, y := a.lines[0], a.lines[1]
	a.Scan(4 * (right - left))
	for left < right && top < bottom && x[left] == y[top] {
		left, top = left+1, top+1
	}
	for left < right && top < bottom && x[right-1] == y[bottom-1] {
		right, bottom = right-1, bottom-1
	}
	if left < right && top < bottom {
		i, j := a.middle(x[left:right], y[top:bottom])
		a.compare(left, left+i, top, top+j)
		a.compare(left+i, right, top+j, bottom)
		return
	}
	for _, origin := range a.origins[0][left:right] {
		a.changed[0][origin] = true
	}
	for _, origin := range a.origins[1][top:bottom] {
		a.changed[1][origin] = true
	}
}

// middle returns a point half way along a shortest edit. Diagonal k has the points where i - j is k.
func (a *aligner) middle(x, y []int32) (i, j int) {
	n, m := len(x), len(y)
	forward, backward, zero := a.forward, a.backward, m+1
	// span returns the diagonals that so many edits reach from one of them, in steps of two.
	span := func(from, edits int) (low, high int) {
		low, high = from-edits, from+edits
		return max(low, -m+(low+m)&1), min(high, n-(high+n)&1)
	}
	forward[zero], backward[zero+n-m] = 0, int32(n)
	for edits := 1; ; edits++ {
		low, high := span(0, edits)
		oldLow, oldHigh := span(0, edits-1)
		otherLow, otherHigh := span(n-m, edits-1)
		for k := high; k >= low; k -= 2 {
			if i = -1; k+1 <= oldHigh {
				i = int(forward[zero+k+1])
			}
			if k-1 >= oldLow {
				i = max(i, int(forward[zero+k-1])+1)
			}
			start := i
			for j = i - k; i < n && j < m && x[i] == y[j]; {
				i, j = i+1, j+1
			}
			a.Scan(16 + 4*(i-start))
			forward[zero+k] = int32(i)
			if (n-m)&1 == 1 && k >= otherLow && k <= otherHigh && int(backward[zero+k]) <= i {
				return i, j
			}
		}
		otherLow, otherHigh, oldLow, oldHigh = low, high, otherLow, otherHigh
		low, high = span(n-m, edits)
		for k := high; k >= low; k -= 2 {
			if i = 2 * (n + m); k-1 >= oldLow {
				i = int(backward[zero+k-1])
			}
			if k+1 <= oldHigh {
				i = min(i, int(backward[zero+k+1])-1)
			}
			start := i
			for j = i - k; i > 0 && j > 0 && x[i-1] == y[j-1]; {
				i, j = i-1, j-1
			}
			a.Scan(16 + 4*(start-i))
			backward[zero+k] = int32(i)
			if (n-m)&1 == 0 && k >= otherLow && k <= otherHigh && int(forward[zero+k]) >= i {
				return i, j
			}
		}
	}
}

// slide chooses among edits of equal length. A run of changed lines that can move joins its neighbours, and
// then stays as low as it can, or else at the lowest place where it faces a change of the other file.
func (a *aligner) slide(lines []int32, changed, other []bool) {
	// faces says, for each count of unchanged lines, whether the other file has a change after that many.
	faces := []bool{false}
	for _, isChanged := range other {
		if isChanged {
			faces[len(faces)-1] = true
		} else {
			faces = append(faces, false)
		}
	}
	for start, kept := 0, 0; start < len(lines); {
		if a.Burn(1); !changed[start] {
			start, kept = start+1, kept+1
			continue
		}
		end, best := start, -1
		up := func() {
			a.Burn(1)
			start, end, kept = start-1, end-1, kept-1
			changed[start], changed[end] = true, false
		}
		for length := -1; length != end-start; {
			for changed[end] {
				end++
			}
			for length = end - start; start > 0 && lines[start-1] == lines[end-1]; {
				for up(); start > 0 && changed[start-1]; {
					start--
				}
			}
			for best = -1; ; {
				if a.Burn(1); faces[kept] {
					best = end
				}
				if end == len(lines) || lines[start] != lines[end] {
					break
				}
				changed[start], changed[end] = false, true
				for start, kept = start+1, kept+1; changed[end]; {
					end++
				}
			}
		}
		for best >= 0 && end > best {
			up()
		}
		start = end
	}
}
