// Package search ranks tools for a query in natural language.
//
// It uses BM25 over weighted fields, with light stemming, prefixes and a few synonyms. Each server
// has an index of its own, so that a change to one server's tools rebuilds only that index.
package search

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/jsandbox/jsandbox/internal/sorting"
)

// Document is the text of one tool.
type Document struct {
	// Name counts most, then Context (the server, the title), then Description, then Details.
	Name, Context, Description, Details string
}

// Index holds one server's documents. It is immutable.
type Index struct {
	postings map[string][]posting
	terms    []string // sorted
	// names are the terms of each document's name.
	names [][]string
}

type posting struct {
	document int
	weight   float64
}

// NewIndex indexes documents, which a Hit names by their position.
func NewIndex(documents []Document) *Index {
	index := &Index{postings: map[string][]posting{}, names: make([][]string, len(documents))}
	for i, document := range documents {
		weights := map[string]float64{}
		add := func(text string, weight, usualLength float64) []string {
			terms := termsOf(text)
			for _, term := range terms {
				weights[term] += weight / (0.5 + 0.5*float64(len(terms))/usualLength)
			}
			return terms
		}
		index.names[i] = add(document.Name, 4, 3)
		add(document.Context, 2, 4)
		add(document.Description, 1, 15)
		add(document.Details, 0.4, 20)
		for term, weight := range weights {
			const saturation = 1.5
			index.postings[term] = append(index.postings[term], posting{i, weight / (weight + saturation)})
		}
	}
	for term := range index.postings {
		index.terms = append(index.terms, term)
	}
	slices.Sort(index.terms)
	return index
}

// matches scores each document that has the term, a synonym of it, or a longer or shorter form of it.
func (x *Index) matches(term string) map[int]float64 {
	found := map[int]float64{}
	add := func(term string, share float64) {
		for _, p := range x.postings[term] {
			found[p.document] = max(found[p.document], p.weight*share)
		}
	}
	add(term, 1)
	for _, synonym := range synonyms(term) {
		add(stem(synonym), 0.6)
	}
	const shortestPrefix = 4
	for size := shortestPrefix; size < min(len(term), 32); size++ {
		add(term[:size], 0.4)
	}
	if len(term) >= shortestPrefix-1 {
		for i, _ := slices.BinarySearch(x.terms, term); i < len(x.terms) && strings.HasPrefix(x.terms[i], term); i++ {
			add(x.terms[i], 0.5)
		}
	}
	return found
}

// Hit is a document of one of the indexes searched.
type Hit struct{ Index, Document int }

// Search returns every document that matches, best first.
func Search(indexes []*Index, query string) []Hit {
	const mostTerms = 32
	terms := termsOf(query)
	terms = slices.Compact(slices.Sorted(slices.Values(terms[:min(len(terms), mostTerms)])))
	total := 0
	for _, index := range indexes {
		total += len(index.names)
	}
	scores := map[Hit]float64{}
	for _, term := range terms {
		found, count := make([]map[int]float64, len(indexes)), 0
		for i, index := range indexes {
			found[i] = index.matches(term)
			count += len(found[i])
		}
		rarity := math.Log(1 + (float64(total-count)+0.5)/(float64(count)+0.5))
		for i := range found {
			for document, weight := range found[i] {
				scores[Hit{i, document}] += rarity * weight
			}
		}
	}

	type scored struct {
		Hit
		score float64
	}
	ranked := make([]scored, 0, len(scores))
	for hit, score := range scores {
		ranked = append(ranked, scored{hit, score * (1 + coverage(indexes[hit.Index].names[hit.Document], terms)/2)})
	}
	sorting.Stable(ranked, func(a, b scored) int {
		return cmp.Or(cmp.Compare(b.score, a.score), a.Index-b.Index, a.Document-b.Document)
	})
	hits := make([]Hit, len(ranked))
	for i, r := range ranked {
		hits[i] = r.Hit
	}
	return hits
}

// coverage is the share of a name that is in the query, so that read_file beats read_file_lines.
func coverage(name, query []string) float64 {
	said := 0
	for _, term := range name {
		if slices.Contains(query, term) {
			said++
		}
	}
	return float64(said) / float64(max(len(name), 1))
}

// termsOf splits text at punctuation. A camelCase word gives its parts and itself, since GitHub
// is also written github, and each ideograph is a term.
func termsOf(text string) []string {
	var terms []string
	add := func(word string) {
		if word = strings.ToLower(word); word != "" && !isStopWord(word) {
			terms = append(terms, stem(word))
		}
	}
	isPunctuation := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for word := range strings.FieldsFuncSeq(text, isPunctuation) {
		start, previous := 0, ' '
		for i, r := range word {
			if i > 0 && (unicode.IsUpper(r) && unicode.IsLower(previous) || isIdeograph(r) || isIdeograph(previous)) {
				add(word[start:i])
				start = i
			}
			previous = r
		}
		add(word[start:])
		if start > 0 {
			add(word)
		}
	}
	return terms
}

func isIdeograph(r rune) bool { return r > unicode.MaxLatin1 && unicode.Is(unicode.Han, r) }

func isStopWord(word string) bool {
	switch word {
	case "a", "an", "and", "as", "at", "by", "for", "from", "i", "in", "is", "it", "me", "my", "of", "on", "or",
		"that", "the", "this", "to", "with":
		return true
	}
	return false
}

// stem makes the forms of an English word equal. The result need not be a real word.
func stem(word string) string {
	for _, suffix := range [...]string{"ies", "ing", "ed", "es", "s", "e", "y"} {
		if root, ok := strings.CutSuffix(word, suffix); ok && len(root) > 2 &&
			(suffix != "s" || !strings.HasSuffix(root, "s")) {
			if suffix == "s" {
				return stem(root)
			}
			return root
		}
	}
	return word
}

// synonyms are for the few words that tool names use interchangeably.
func synonyms(term string) []string {
	for _, group := range [...][]string{
		{"create", "add", "new", "make"}, {"delete", "remove", "drop"}, {"get", "read", "fetch", "show", "retrieve"},
		{"search", "find", "query", "lookup"}, {"update", "edit", "modify", "change"}, {"send", "post"},
		{"folder", "directory", "dir"}, {"run", "execute"}, {"write", "save"}, {"move", "rename"},
	} {
		if slices.ContainsFunc(group, func(word string) bool { return stem(word) == term }) {
			return group
		}
	}
	return nil
}
