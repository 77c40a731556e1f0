// Package regex matches the regular expressions and wildcards of the shell's commands.
//
// Each dialect is translated to Go's syntax, which regexp/syntax compiles. The program is run here, since
// Go's own matcher has no back-references or look-around, cannot be charged or stopped, and is many times
// slower than grep. A lazy DFA says whether a text matches. A backtracker, which visits no state twice
// unless there are back-references, says where.
package regex

import (
	"errors"
	"regexp/syntax"
	"strings"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// Dialect is a syntax of regular expressions.
type Dialect int

// The dialects. All but Perl find the longest match.
const (
	Basic Dialect = iota
	Extended
	Fixed
	Perl
)

// Options say how patterns are read.
type Options struct {
	Dialect Dialect
	// Escapes gives \n, \t and the like their meaning in C, even in brackets, as sed and awk do.
	Escapes bool
	// Awk lets a backslash in brackets quote any character.
	Awk        bool
	IgnoreCase bool
	// Multiline lets ^ and $ match at each newline.
	Multiline bool
	// Word and Whole make a match be whole words, or all of the text.
	Word, Whole bool
	// Lines prepares for [Regexp.FindLine] over lines that end with LineEnd.
	Lines   bool
	LineEnd byte
	// Longest makes Perl find the longest match too.
	Longest bool
}

// Regexp is a compiled expression. It belongs to the goroutine of its budget.
type Regexp struct {
	// Names has the name of each group, or "". The first stands for the whole match.
	Names []string

	budget  *proc.Budget
	options Options
	program *syntax.Prog
	// slots says what each of Go's groups stands for.
	slots []slot
	// required is in every match. If exact, it is the whole expression.
	required string
	exact    bool
	// first says which bytes can start a match.
	first              [256]bool
	anchored           bool
	references, simple bool
	size, calls        int
	backtracker        backtracker
	dfa                *dfa
}

const (
	maxPattern      = 1 << 20
	maxInstructions = 1 << 19
)

var errTooBig = errors.New("regular expression too big")

// Compile compiles patterns, any of which may match. Its memory is charged until Free.
func Compile(b *proc.Budget, options Options, patterns ...string) (*Regexp, error) {
	t := translator{budget: b, options: options, slots: []slot{{}}, names: []string{""}}
	defer b.Release(b.Mark())
	source, err := t.translateAll(patterns)
	if err != nil {
		return nil, err
	}
	b.Hold(200 * len(source))
	b.Burn(1000 + 20*len(source))
	tree, err := syntax.Parse(source, syntax.Perl)
	if invalid, ok := errors.AsType[*syntax.Error](err); ok {
		if invalid.Code == syntax.ErrInvalidRepeatSize || invalid.Code == syntax.ErrInvalidPerlOp ||
			invalid.Code == syntax.ErrInvalidEscape && options.Dialect == Perl {
			b.Lacks(invalid.Expr + " in a regular expression")
		}
		return nil, errors.New("invalid regular expression: " + string(invalid.Code))
	}
	count := instructions(tree)
	if count > maxInstructions {
		return nil, errTooBig
	}
	r := &Regexp{Names: t.names, budget: b, options: options, slots: t.slots, simple: true}
	r.keep(1024 + 100*count + 6000*t.wide)
	b.Burn(20 * count)
	r.required, r.exact = requiredText(tree), tree.Op == syntax.OpLiteral
	r.exact = r.exact && r.required != ""
	if r.program, err = syntax.Compile(tree.Simplify()); err != nil {
		return nil, err
	}
	for _, s := range r.slots {
		r.references = r.references || s.kind == reference
		r.simple = r.simple && s.kind < reference
	}
	r.anchored = r.program.StartCond()&syntax.EmptyBeginText != 0
	r.findFirstBytes()
	r.backtracker.prepare(r)
	return r, nil
}

// MustCompile is Compile for a command that ends if a pattern is invalid.
func MustCompile(p *proc.Process, options Options, patterns ...string) *Regexp {
	r, err := Compile(p.Budget, options, patterns...)
	if err != nil {
		p.Fatal("%v", err)
	}
	return r
}

func (r *Regexp) keep(bytes int) {
	r.size += bytes
	r.budget.Keep(bytes)
}

// Free gives back the expression's memory.
func (r *Regexp) Free() {
	r.keep(-r.size)
	for _, s := range r.slots {
		if s.inner != nil {
			s.inner.Free()
		}
	}
}

// instructions estimates the size of a tree's program, before repeats are written out.
func instructions(tree *syntax.Regexp) int {
	count := 2
	if tree.Op == syntax.OpLiteral {
		count = len(tree.Rune)
	}
	for _, sub := range tree.Sub {
		count += instructions(sub)
	}
	if tree.Op == syntax.OpRepeat {
		count *= max(tree.Min, tree.Max, 1)
	}
	return min(count, maxInstructions+1)
}

func requiredText(tree *syntax.Regexp) (longest string) {
	switch tree.Op {
	case syntax.OpLiteral:
		if text := string(tree.Rune); tree.Flags&syntax.FoldCase == 0 && !strings.ContainsRune(text, utf8.RuneError) {
			return text
		}
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range tree.Sub {
			if text := requiredText(sub); len(text) > len(longest) {
				longest = text
			}
		}
	}
	return longest
}

func (r *Regexp) findFirstBytes() {
	seen, pending := make([]bool, len(r.program.Inst)), []uint32{uint32(r.program.Start)}
	for c := utf8.RuneSelf; c < len(r.first); c++ {
		r.first[c] = true
	}
	for len(pending) > 0 {
		pc := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; seen[pc] {
			continue
		}
		seen[pc] = true
		switch inst := &r.program.Inst[pc]; inst.Op {
		case syntax.InstAlt, syntax.InstAltMatch:
			pending = append(pending, inst.Out, inst.Arg)
		case syntax.InstCapture, syntax.InstEmptyWidth, syntax.InstNop:
			pending = append(pending, inst.Out)
		case syntax.InstFail:
		default:
			r.budget.Burn(utf8.RuneSelf)
			for c := range rune(utf8.RuneSelf) {
				r.first[c] = r.first[c] || r.references || inst.Op == syntax.InstMatch || accepts(inst, c)
			}
		}
	}
}

func accepts(inst *syntax.Inst, c rune) bool {
	switch inst.Op {
	case syntax.InstRune1:
		return c == inst.Rune[0]
	case syntax.InstRuneAny:
		return true
	case syntax.InstRuneAnyNotNL:
		return c != '\n'
	}
	return inst.MatchRune(c)
}

// index is strings.Index, charged.
func (r *Regexp) index(text string) int {
	i := strings.Index(text, r.required)
	if i < 0 {
		r.budget.Scan(len(text) + 32)
	} else {
		r.budget.Scan(i + 32)
	}
	return i
}

// Match reports whether text has a match.
func (r *Regexp) Match(text string) bool {
	if r.required != "" {
		if found := r.index(text) >= 0; !found || r.exact {
			return found
		}
	}
	// A DFA is worth building only for an expression that does much work.
	if r.calls += 16 + len(text); r.simple && r.calls > 2000 {
		return r.automaton().search(text, true) >= 0
	}
	return r.backtracker.find(text, 0) != nil
}

// Find returns the start and end of the first match at or after from, and then those of each group, or
// -1 for a group that took no part. The result is nil without a match, and valid until the next call.
func (r *Regexp) Find(text string, from int) []int {
	if r.exact || r.required != "" && from == 0 {
		i := r.index(text[from:])
		if i < 0 {
			return nil
		}
		if r.exact {
			return append(r.backtracker.best[:0], from+i, from+i+len(r.required))
		}
	}
	return r.backtracker.find(text, from)
}

// All yields the matches that do not overlap. An empty match next to the previous match is passed over.
func (r *Regexp) All(text string) func(yield func([]int) bool) {
	return func(yield func([]int) bool) {
		for from, previous := 0, -1; from <= len(text); {
			match := r.Find(text, from)
			if match == nil {
				return
			}
			start, end := match[0], match[1]
			if (end > start || start != previous) && !yield(match) {
				return
			}
			if previous = end; end > from && end > start {
				from = end
			} else {
				_, size := utf8.DecodeRuneInString(text[end:])
				from = end + max(size, 1)
			}
		}
	}
}

// FindLine returns the start and end of the first line of a block that has a match, or -1.
func (r *Regexp) FindLine(block string) (start, end int) {
	lineEnd := r.options.LineEnd
	for from := 0; from < len(block); from = end + 1 {
		at, sure := 0, false
		switch {
		case len(r.required) > 2 || r.exact:
			at = r.index(block[from:])
		case r.simple:
			at, sure = r.automaton().search(block[from:], block[len(block)-1] != lineEnd), true
		}
		if at < 0 {
			break
		}
		at += from
		start, end = from+strings.LastIndexByte(block[from:at], lineEnd)+1, len(block)
		if i := strings.IndexByte(block[at:], lineEnd); i >= 0 {
			end = at + i
		}
		if r.budget.Burn(8); sure || r.exact && at+len(r.required) <= end || r.Match(block[start:end]) {
			return start, end
		}
	}
	return -1, -1
}

// Cache keeps the expressions that a script has compiled lately. The zero value is empty.
type Cache struct{ compiled map[cacheKey]*Regexp }

type cacheKey struct {
	pattern string
	options Options
}

// Compile is [Compile] for one pattern. The result is valid until the next call.
func (c *Cache) Compile(b *proc.Budget, options Options, pattern string) (*Regexp, error) {
	b.Scan(len(pattern) + 128)
	if r := c.compiled[cacheKey{pattern, options}]; r != nil {
		return r, nil
	}
	if c.compiled == nil || len(c.compiled) >= 256 {
		for _, r := range c.compiled {
			r.Free()
		}
		c.compiled = map[cacheKey]*Regexp{}
	}
	r, err := Compile(b, options, pattern)
	if err == nil {
		c.compiled[cacheKey{strings.Clone(pattern), options}] = r
	}
	return r, err
}
