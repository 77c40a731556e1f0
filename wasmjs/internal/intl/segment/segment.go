// Package segment finds the boundaries of graphemes, words and sentences for Intl.Segmenter.
//
// The boundaries are those of Unicode Standard Annex 29 with CLDR's changes, found by state machines from the tables.
// Chinese and Japanese have no spaces, so a run of their letters is then divided by a dictionary.
package segment

import (
	"slices"
	"sync"
	"unicode"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/intl/tables"
)

// Segment is a piece of a text, which begins where the one before ends.
type Segment struct {
	End    int
	IsWord bool
}

// Meter is told of the steps that have been taken, or that are about to be. Its error ends the work.
type Meter func(steps int64) error

// machine is a state machine that reads the categories of characters. Its file has four lists: the first three fields
// here; the rows; the gaps between the first code points of runs; and the category of each run.
type machine struct {
	rowSize int
	// firstDictionaryCategory is the least category of the characters whose words are looked up.
	firstDictionaryCategory int32
	// readsStart tells that the machine is given startOfText before the first character of a segment.
	readsStart bool
	rows       []int32

	runStarts, categories []int32
}

// The cells of a state's row.
const (
	// acceptCell is 1 if a segment may end here. A greater number names a mark, at which the segment ends.
	acceptCell = iota
	// markCell names the mark, if any, to set here.
	markCell
	isWordCell
	// firstNextCell and those after it have the next state for each category. State 0 stops the machine.
	firstNextCell
)

// These categories stand for no character.
const (
	endOfText   = 1
	startOfText = 2
)

func loadMachine(name string) func() *machine {
	return sync.OnceValue(func() *machine {
		file := tables.Lists(tables.Member("boundaries/" + name))
		header := file.Next()
		return &machine{int(header[0]), header[1], header[2] != 0, file.Next(), file.NextSums(), file.Next()}
	})
}

var machines = map[string]func() *machine{
	"grapheme": loadMachine("grapheme"), "word": loadMachine("word"),
	"sentence": loadMachine("sentence"), "sentence-el": loadMachine("sentence-el"),
}

func (m *machine) category(r rune) int32 {
	run, isFirst := slices.BinarySearch(m.runStarts, r)
	if !isFirst {
		run--
	}
	return m.categories[run]
}

// next returns the segment that begins at start, and how far the machine had to read to tell.
func (m *machine) next(text []rune, start int, marks map[int32]int) (found Segment, read int) {
	state := int32(1)
	if m.readsStart {
		state = m.rows[m.rowSize+firstNextCell+startOfText]
	}
	for read = start; state != 0 && read <= len(text); read++ {
		category, end := int32(endOfText), read
		if read < len(text) {
			category, end = m.category(text[read]), read+1
		}
		state = m.rows[int(state)*m.rowSize+firstNextCell+int(category)]
		row := m.rows[int(state)*m.rowSize:]
		if row[acceptCell] == 1 {
			found = Segment{end, row[isWordCell] != 0}
		} else if mark := marks[row[acceptCell]]; mark > start {
			return Segment{mark, row[isWordCell] != 0}, read
		}
		if row[markCell] != 0 {
			marks[row[markCell]] = end
		}
	}
	found.End = max(found.End, start+1)
	return found, read
}

// Split divides a text for a language. The granularity is "grapheme", "word" or "sentence".
func Split(text []rune, granularity, language string, meter Meter) ([]Segment, error) {
	load := machines[granularity+"-"+language]
	if load == nil {
		load = machines[granularity]
	}
	if load == nil {
		return nil, job.Errorf(job.CodeUnsupported, "the granularity '%s' in Intl.Segmenter", granularity)
	}
	m, marks := load(), map[int32]int{}
	var segments []Segment
	for start := 0; start < len(text); {
		found, read := m.next(text, start, marks)
		if err := meter(int64(read - start)); err != nil {
			return nil, err
		}
		inner, err := m.dictionaryBoundaries(text[start:found.End], meter)
		if err != nil {
			return nil, err
		}
		for _, end := range inner {
			segments = append(segments, Segment{start + end, found.IsWord})
		}
		segments, start = append(segments, found), found.End
	}
	return segments, nil
}

// dictionaryBoundaries returns the boundaries between words that lie within a segment.
func (m *machine) dictionaryBoundaries(text []rune, meter Meter) (boundaries []int, err error) {
	for start := 0; start < len(text) && len(text) > 1; start++ {
		switch r := text[start]; {
		case r < 0xe00 || m.category(r) < m.firstDictionaryCategory:
			continue
		case unicode.In(r, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar):
			return nil, job.Errorf(job.CodeUnsupported, "Intl.Segmenter with words of Thai, Lao, Khmer or Burmese")
		case !isCJK(r):
			continue
		}
		end := start + 1
		for end < len(text) && isCJK(text[end]) {
			end++
		}
		inner, err := divideCJK(text[start:end], meter)
		if err != nil {
			return nil, err
		}
		for _, boundary := range inner {
			boundaries = append(boundaries, start+boundary)
		}
		start = end - 1
	}
	return boundaries, nil
}
