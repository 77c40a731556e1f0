// Package timsort is Tim Peters's merge sort, with the parameters that V8 uses, so that a comparator
// is asked the same questions in the same order. Whatever it answers, the result is a permutation.
package timsort

import "slices"

const (
	shortestMerged = 64
	// streak is how many wins in a row make galloping worth while.
	streak = 7
)

type sorter[T any] struct {
	items []T
	less  func(a, b T) bool
	// runs are the lengths of the sorted stretches that make up items[:done].
	runs        []int
	done        int
	gallopAfter int
	spare       []T
}

// Sort sorts stably.
func Sort[T any](items []T, less func(a, b T) bool) {
	s := sorter[T]{items: items, less: less, gallopAfter: streak}
	shortest, roundUp := len(items), 0
	for ; shortest >= shortestMerged; shortest >>= 1 {
		roundUp |= shortest & 1
	}
	for s.done < len(items) {
		rest := items[s.done:]
		length := s.findRun(rest)
		if wanted := min(shortest+roundUp, len(rest)); length < wanted {
			s.insert(rest[:wanted], length)
			length = wanted
		}
		s.runs = append(s.runs, length)
		s.done += length
		s.balance()
	}
	for len(s.runs) > 1 {
		s.mergeSmallerPair()
	}
}

// findRun returns how many items are in order at the start, having reversed them if they descend.
func (s *sorter[T]) findRun(items []T) int {
	if len(items) < 2 {
		return len(items)
	}
	descends, length := s.less(items[1], items[0]), 2
	for length < len(items) && s.less(items[length], items[length-1]) == descends {
		length++
	}
	if descends {
		slices.Reverse(items[:length])
	}
	return length
}

// insert adds each later item to the sorted start.
func (s *sorter[T]) insert(items []T, sorted int) {
	for i := sorted; i < len(items); i++ {
		item := items[i]
		at := bisect(0, i, func(j int) bool { return s.less(item, items[j]) })
		copy(items[at+1:], items[at:i])
		items[at] = item
	}
}

// bisect returns the first index from low on, and at most high, that has reached a goal.
func bisect(low, high int, reached func(int) bool) int {
	for low < high {
		if middle := low + (high-low)/2; reached(middle) {
			high = middle
		} else {
			low = middle + 1
		}
	}
	return low
}

// gallop is like bisect over [0, count), but first takes growing steps away from a guess.
func gallop(count, guess int, reached func(int) bool) int {
	last, step := 0, 1
	if reached(guess) {
		for step <= guess && reached(guess-step) {
			last, step = step, 2*step+1
		}
		return bisect(max(0, guess-step+1), guess-last, reached)
	}
	for guess+step < count && !reached(guess+step) {
		last, step = step, 2*step+1
	}
	return bisect(guess+last+1, min(guess+step, count), reached)
}

// placeAfter counts the items that are not above key.
func (s *sorter[T]) placeAfter(key T, items []T, guess int) int {
	return gallop(len(items), guess, func(i int) bool { return s.less(key, items[i]) })
}

// placeBefore counts the items that are below key.
func (s *sorter[T]) placeBefore(key T, items []T, guess int) int {
	return gallop(len(items), guess, func(i int) bool { return !s.less(items[i], key) })
}

// balance merges until each run is longer than the next two together.
func (s *sorter[T]) balance() {
	outweighed := func(i int) bool { return i >= 0 && s.runs[i] <= s.runs[i+1]+s.runs[i+2] }
	for n := len(s.runs); n > 1; n = len(s.runs) {
		switch {
		case outweighed(n-3) || outweighed(n-4):
			s.mergeSmallerPair()
		case s.runs[n-2] <= s.runs[n-1]:
			s.mergeRuns(n - 2)
		default:
			return
		}
	}
}

// mergeSmallerPair merges the last run but one with the shorter of its neighbours.
func (s *sorter[T]) mergeSmallerPair() {
	first := len(s.runs) - 2
	if first > 0 && s.runs[first-1] < s.runs[first+1] {
		first--
	}
	s.mergeRuns(first)
}

func (s *sorter[T]) mergeRuns(first int) {
	start := s.done
	for _, length := range s.runs[first:] {
		start -= length
	}
	middle := start + s.runs[first]
	end := middle + s.runs[first+1]
	s.runs = slices.Replace(s.runs, first, first+2, end-start)

	// Both ends may be in place already.
	if start += s.placeAfter(s.items[middle], s.items[start:middle], 0); start == middle {
		return
	}
	if end = middle + s.placeBefore(s.items[middle-1], s.items[middle:end], end-middle-1); end == middle {
		return
	}
	s.newMerge(s.items[start:end], middle-start).run()
}

// The two runs of a merge.
const (
	left = iota
	right
)

// merge fills its target from one end. The shorter run is set aside to make the room.
type merge[T any] struct {
	*sorter[T]
	target   []T
	rest     [2][]T
	backward bool
	// aside is the run that was set aside. Its last item is known to be the last of all.
	aside int
}

func (s *sorter[T]) newMerge(target []T, middle int) *merge[T] {
	m := &merge[T]{sorter: s, target: target, rest: [2][]T{target[:middle], target[middle:]}}
	if m.backward = middle > len(target)-middle; m.backward {
		m.aside = right
	}
	s.spare = append(s.spare[:0], m.rest[m.aside]...)
	m.rest[m.aside] = s.spare
	return m
}

// next returns the index of a run's next item.
func (m *merge[T]) next(side int) int {
	if m.backward {
		return len(m.rest[side]) - 1
	}
	return 0
}

func (m *merge[T]) head(side int) T { return m.rest[side][m.next(side)] }

// take moves items to the target, and reports whether there is more to decide.
func (m *merge[T]) take(side, count int) bool {
	from := m.rest[side]
	if m.backward {
		copy(m.target[len(m.target)-count:], from[len(from)-count:])
		m.target, m.rest[side] = m.target[:len(m.target)-count], from[:len(from)-count]
	} else {
		copy(m.target, from[:count])
		m.target, m.rest[side] = m.target[count:], from[count:]
	}
	return len(m.rest[m.aside]) > 1 && len(m.rest[1-m.aside]) > 0
}

// lead counts the items of a run that go before the other's next.
func (m *merge[T]) lead(side int) (count int) {
	if side == left {
		count = m.placeAfter(m.head(right), m.rest[left], m.next(left))
	} else {
		count = m.placeBefore(m.head(left), m.rest[right], m.next(right))
	}
	if m.backward {
		return len(m.rest[side]) - count
	}
	return count
}

func (m *merge[T]) run() {
	for more := m.take(1-m.aside, 1); more; {
		more = m.oneByOne() && m.inLeaps()
	}
	m.take(1-m.aside, len(m.rest[1-m.aside]))
	m.take(m.aside, len(m.rest[m.aside]))
}

// oneByOne merges until one run keeps winning.
func (m *merge[T]) oneByOne() bool {
	var wins [2]int
	for max(wins[left], wins[right]) < m.gallopAfter {
		winner := m.aside
		if m.less(m.head(right), m.head(left)) {
			winner = 1 - m.aside
		}
		if !m.take(winner, 1) {
			return false
		}
		wins[winner]++
		wins[1-winner] = 0
	}
	return true
}

// inLeaps merges by galloping for as long as that pays.
func (m *merge[T]) inLeaps() bool {
	m.gallopAfter++
	for longest := streak; longest >= streak; {
		m.gallopAfter, longest = max(1, m.gallopAfter-1), 0
		for _, side := range [...]int{left, right} {
			count := m.lead(side)
			if !m.take(side, count) || !m.take(1-side, 1) {
				return false
			}
			longest = max(longest, count)
		}
	}
	m.gallopAfter++
	return true
}
