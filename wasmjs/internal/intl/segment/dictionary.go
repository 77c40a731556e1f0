package segment

import (
	"sort"
	"sync"

	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
)

// dictionary is a sorted list of words. Its file has five lists. The first is the alphabet, and a letter is a place in
// it. The second tells for each word how many letters it shares with the one before, and how many follow the first that
// differs. The third has the step between the two letters that differ, the fourth has the letters that follow, and the
// fifth has the costs.
type dictionary struct {
	alphabet map[rune]uint16
	letters  []uint16
	// starts has the place of each word in letters, and then the end of the last.
	starts []int32
	// costs is lower for the more common words.
	costs []int32
}

var cjkWords = sync.OnceValue(func() *dictionary {
	file := tables.Lists(tables.Member("dictionary/cjk"))
	alphabet, shapes, steps, endings := file.Next(), file.Next(), file.Next(), file.Next()
	d := &dictionary{alphabet: map[rune]uint16{}, starts: make([]int32, 1, len(steps)+1), costs: file.Next()}
	for letter, r := range alphabet {
		d.alphabet[r] = uint16(letter)
	}
	var word []int32
	for i, differing := range steps {
		shared, more := shapes[2*i], shapes[2*i+1]
		if int(shared) < len(word) {
			differing += word[shared]
		}
		word, endings = append(append(word[:shared], differing), endings[:more]...), endings[more:]
		for _, letter := range word {
			d.letters = append(d.letters, uint16(letter))
		}
		d.starts = append(d.starts, int32(len(d.letters)))
	}
	return d
})

// match is a word with which a text begins.
type match struct{ length, cost int }

// matches returns the words with which a text begins, the shortest first.
func (d *dictionary) matches(text []rune) (found []match) {
	// The words from low to high begin with what has been read, and are longer.
	for low, high, read := 0, len(d.costs), 0; low < high && read < len(text); read++ {
		letter, known := d.alphabet[text[read]]
		if !known {
			break
		}
		firstFrom := func(l uint16) int {
			return low + sort.Search(high-low, func(i int) bool { return d.letters[int(d.starts[low+i])+read] >= l })
		}
		low, high = firstFrom(letter), firstFrom(letter+1)
		if low < high && int(d.starts[low+1]-d.starts[low]) == read+1 {
			found = append(found, match{read + 1, int(d.costs[low])})
			low++
		}
	}
	return found
}

// lookupSteps is about what one call of matches takes, in the steps of a state machine.
const lookupSteps = 10
