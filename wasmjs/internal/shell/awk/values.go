package awk

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

type kind uint8

const (
	unset kind = iota
	isNumber
	isText
	// isInput is text from outside, which counts as a number if it looks like one.
	isInput
)

type value struct {
	kind kind
	// whole says that s is no part of a larger string, and so can be stored without a copy.
	whole bool
	n     float64
	s     string
}

func number(n float64) value { return value{kind: isNumber, n: n} }
func text(s string) value    { return value{kind: isText, s: s} }
func input(s string) value   { return value{kind: isInput, s: s} }

// built returns the content of a buffer, which stays held.
func built(b *proc.Buffer) value { return value{kind: isText, whole: true, s: b.Take()} }

func boolean(b bool) value {
	if b {
		return number(1)
	}
	return number(0)
}

// leadingNumber returns the number that starts s, and reports whether only white space surrounds it.
func (a *program) leadingNumber(s string) (n float64, exact bool) {
	before := len(s)
	for s != "" && format.IsSpace(s[0]) {
		s = s[1:]
	}
	length := format.NumberLength(s)
	if length > 0 {
		n, _ = strconv.ParseFloat(s[:length], 64)
		for s = s[length:]; s != "" && format.IsSpace(s[0]); {
			s = s[1:]
		}
	}
	a.Burn(2 + before - len(s))
	return n, length > 0 && s == ""
}

func (a *program) number(v value) float64 {
	if v.kind <= isNumber {
		return v.n
	}
	n, _ := a.leadingNumber(v.s)
	return n
}

// numeric returns a value as a number, if it compares as one.
func (a *program) numeric(v value) (n float64, ok bool) {
	if v.kind == isInput {
		return a.leadingNumber(v.s)
	}
	return v.n, v.kind != isText
}

func (a *program) isTrue(v value) bool {
	if n, ok := a.numeric(v); ok {
		return n != 0
	}
	return v.s != ""
}

func (a *program) compare(x, y value) int {
	if m, ok := a.numeric(x); ok {
		if n, ok := a.numeric(y); ok {
			return cmp.Compare(m, n)
		}
	}
	a.Scan(min(len(x.s), len(y.s)))
	return strings.Compare(a.text(x), a.text(y))
}

const usualFormat = "%.6g"

func (a *program) text(v value) string { return a.textBy(a.convfmt, v) }

func (a *program) textBy(layout *cell, v value) string {
	if v.kind != isNumber {
		return v.s
	}
	if a.Burn(8); v.n == math.Trunc(v.n) && math.Abs(v.n) < 1<<63 {
		return strconv.FormatInt(int64(v.n), 10)
	}
	out := proc.Buffer{Budget: a.Budget}
	// With its text at hand, a layout such as "%s" does not lead back here.
	a.format(&out, cmp.Or(layout.s, usualFormat), []value{input(strconv.FormatFloat(v.n, 'g', -1, 64))}, &v.n)
	return out.Take()
}

// whole returns a number as an index or a count.
func whole(n float64) int {
	if math.IsNaN(n) {
		return 0
	}
	return int(max(min(n, 1<<50), -(1 << 50)))
}

// cell is a variable or an element of an array.
type cell struct {
	value
	array *array
	// origin is the caller's variable that a parameter stands for if it turns out to be an array.
	origin *cell
}

type array struct {
	elements map[string]*element
	added    int
}

type element struct {
	cell
	order int
}

// elementSize is the room that an element takes beside its texts.
const elementSize = 160

func (a *program) assign(c *cell, v value) {
	if c.array != nil {
		a.Fatal("illegal reference to an array")
	}
	if change := len(v.s) - len(c.s); change != 0 {
		a.Keep(change)
	}
	if v.s != "" && !v.whole {
		a.Burn(4)
		v.s, v.whole = a.Clone(v.s), true
	}
	c.value = v
}

func (a *program) arrayOf(c *cell) *array {
	if c.array != nil {
		return c.array
	}
	switch {
	case c.kind != unset:
		a.Fatal("illegal reference to a variable as an array")
	case c.origin != nil:
		c.array = a.arrayOf(c.origin)
	default:
		c.array = &array{elements: map[string]*element{}}
	}
	return c.array
}

// element returns an element, and makes it if there is none.
func (a *program) element(of *array, key string) *cell {
	a.Scan(len(key) + 96)
	e := of.elements[key]
	if e == nil {
		a.Keep(elementSize + len(key))
		a.Burn(30)
		e = &element{order: of.added}
		of.added++
		of.elements[strings.Clone(key)] = e
	}
	return &e.cell
}

func (a *program) remove(from *array, key string) {
	a.Scan(len(key) + 160)
	if e := from.elements[key]; e != nil {
		a.Keep(-elementSize - len(key) - len(e.s))
		delete(from.elements, key)
		e.value = value{} // An assignment that is under way may still reach it.
	}
	if len(from.elements) == 0 && from.added > 64 {
		*from = array{elements: map[string]*element{}} // A map never shrinks.
	}
}

func (a *program) clear(all *array) {
	for key := range maps.Keys(all.elements) {
		a.remove(all, key)
	}
}

// keys lists the keys in the order of their arrival. The list is held.
func (a *program) keys(of *array) []string {
	type entry struct {
		key   string
		order int
	}
	a.Hold(40 * len(of.elements))
	entries := make([]entry, 0, len(of.elements))
	for key, e := range of.elements {
		a.Hold(len(key))
		a.Burn(5)
		entries = append(entries, entry{key, e.order})
	}
	slices.SortFunc(entries, func(x, y entry) int { a.Burn(1); return x.order - y.order })
	keys := make([]string, len(entries))
	for i, e := range entries {
		keys[i] = e.key
	}
	return keys
}

// place is what can be assigned to: a cell or, if that is nil, a field.
type place struct {
	cell  *cell
	field int
}

// fieldCount is the field that stands for NF.
const fieldCount = -1

func (a *program) load(at place) value {
	switch {
	case at.cell == nil:
		return a.field(at.field)
	case at.cell.array != nil:
		a.Fatal("illegal reference to an array")
	}
	return at.cell.value
}

func (a *program) store(at place, v value) value {
	if at.cell == nil {
		a.setField(at.field, v)
		return v
	}
	a.assign(at.cell, v)
	return at.cell.value
}
