package jq

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// failure is an error that a filter can catch.
type failure struct{ value any }

// throw unwinds the filters. Since they can tell by e.thrown whether it is for them, only one recovers.
func (e *engine) throw(cause any) {
	e.thrown = cause
	panic(cause)
}

func (e *engine) fail(format string, args ...any) {
	e.Burn(200)
	e.throw(&failure{e.text(fmt.Sprintf(format, args...))})
}

// intercept runs work, and returns what it throws if wanted agrees.
func (e *engine) intercept(wanted func(thrown any) bool, work func()) (thrown any) {
	depth, mark, held := e.depth, len(e.roots), e.Mark()
	defer func() {
		if e.thrown != nil && wanted(e.thrown) {
			_ = recover()
			thrown, e.thrown, e.depth = e.thrown, nil, depth
			e.drop(mark)
			e.Release(held)
		}
	}()
	work()
	return nil
}

func isFailure(thrown any) bool {
	_, ok := thrown.(*failure)
	return ok
}

func (e *engine) catch(work func()) *failure {
	failed, _ := e.intercept(isFailure, work).(*failure)
	return failed
}

// label is what is thrown to end a generator early. It has a size, so that each has its own address.
type label struct{ _ byte }

// breakable runs work, which ends when the label that it is given is thrown.
func (e *engine) breakable(work func(*label)) {
	own := &label{}
	if e.intercept(func(thrown any) bool { return thrown == any(own) }, func() { work(own) }) != nil {
		e.Burn(100)
	}
}

func isTrue(v any) bool { return v != nil && v != false }

func asNumber(v any) (n float64, ok bool) {
	if written, ok := v.(*literal); ok {
		return written.number, true
	}
	n, ok = v.(float64)
	return n, ok
}

// whole returns a number as an index or a count.
func whole(n float64) int {
	if math.IsNaN(n) {
		return math.MinInt32
	}
	return int(max(min(n, 1<<50), -(1 << 50)))
}

var typeNames = [...]string{"null", "boolean", "boolean", "number", "string", "array", "object"}

// rank orders the types, as an index of typeNames.
func rank(v any) int {
	switch v := v.(type) {
	case nil:
		return 0
	case bool:
		if v {
			return 2
		}
		return 1
	case string:
		return 4
	case *array:
		return 5
	case *object:
		return 6
	}
	return 3
}

func typeOf(v any) string { return typeNames[rank(v)] }

func (e *engine) mustNumber(v any) float64 {
	n, ok := asNumber(v)
	if !ok {
		e.fail("%s number required", e.describe(v))
	}
	return n
}

func (e *engine) mustText(v any) string {
	text, ok := v.(string)
	if !ok {
		e.fail("%s cannot be used, as it is not a string", e.describe(v))
	}
	e.Scan(len(text))
	return text
}

func (e *engine) mustArray(v any) []any {
	a, ok := v.(*array)
	if !ok {
		e.fail("%s cannot be used, as it is not an array", e.describe(v))
	}
	e.Burn(len(a.items))
	return a.items
}

// elements returns what .[] gives.
func (e *engine) elements(v any) []any {
	switch v := v.(type) {
	case *array:
		e.Burn(len(v.items))
		return v.items
	case *object:
		values := e.newArray(len(v.entries))
		for _, inner := range v.entries {
			values.items = append(values.items, inner.value)
		}
		return values.items
	}
	e.fail("Cannot iterate over %s", e.describe(v))
	return nil
}

func (e *engine) sorted(o *object) []entry {
	entries := e.ownObject(o, 0).entries
	slices.SortFunc(entries, func(a, b entry) int {
		e.Scan(48 + len(a.key))
		return strings.Compare(a.key, b.key)
	})
	return entries
}

func (e *engine) compare(a, b any) int { return e.compareAt(a, b, 0) }

func (e *engine) compareAt(a, b any, depth int) int {
	if e.nest(depth); rank(a) != rank(b) {
		return rank(a) - rank(b)
	}
	switch a := a.(type) {
	case string:
		e.Scan(min(len(a), len(b.(string))))
		return strings.Compare(a, b.(string))
	case *array:
		return slices.CompareFunc(a.items, b.(*array).items, func(x, y any) int { return e.compareAt(x, y, depth+1) })
	case *object:
		defer e.drop(len(e.roots))
		x, y := e.sorted(a), e.sorted(b.(*object))
		byKey := func(x, y entry) int { return strings.Compare(x.key, y.key) }
		if order := slices.CompareFunc(x, y, byKey); order != 0 {
			return order
		}
		return slices.CompareFunc(x, y, func(x, y entry) int { return e.compareAt(x.value, y.value, depth+1) })
	}
	x, _ := asNumber(a)
	y, _ := asNumber(b)
	return cmp.Compare(x, y)
}

func (e *engine) operate(operator gojq.Operator, a, b any) any {
	switch operator {
	case gojq.OpEq, gojq.OpNe:
		n, _ := a.(float64)
		return (e.compare(a, b) == 0 && !math.IsNaN(n)) == (operator == gojq.OpEq)
	case gojq.OpLt:
		return e.compare(a, b) < 0
	case gojq.OpLe:
		return e.compare(a, b) <= 0
	case gojq.OpGt:
		return e.compare(a, b) > 0
	case gojq.OpGe:
		return e.compare(a, b) >= 0
	case gojq.OpAdd:
		return e.add(a, b, 0)
	}
	x, isX := asNumber(a)
	y, isY := asNumber(b)
	switch types := [2]string{typeOf(a), typeOf(b)}; {
	case operator == gojq.OpSub && isX && isY:
		return x - y
	case operator == gojq.OpSub && types == [2]string{"array", "array"}:
		return e.subtract(a.(*array), b.(*array))
	case operator == gojq.OpMul && isX && isY:
		return x * y
	case operator == gojq.OpMul && types == [2]string{"string", "number"}:
		return e.repeat(a.(string), y)
	case operator == gojq.OpMul && types == [2]string{"number", "string"}:
		return e.repeat(b.(string), x)
	case operator == gojq.OpMul && types == [2]string{"object", "object"}:
		return e.merge(a.(*object), b.(*object), 0)
	case operator == gojq.OpDiv && types == [2]string{"string", "string"}:
		return e.split(a.(string), b.(string))
	case isX && isY && (y == 0 || operator == gojq.OpMod && math.Abs(y) < 1):
		e.fail("%s and %s cannot be divided because the divisor is zero", e.describe(a), e.describe(b))
	case isX && isY && operator == gojq.OpDiv:
		return x / y
	case isX && isY:
		e.Burn(20)
		if rest := math.Mod(math.Trunc(x), math.Trunc(y)); rest != 0 {
			return rest
		}
		return 0.0
	}
	verb := map[gojq.Operator]string{gojq.OpSub: "subtracted", gojq.OpMul: "multiplied"}[operator]
	e.fail("%s and %s cannot be %s", e.describe(a), e.describe(b), cmp.Or(verb, "divided"))
	return nil
}

// add changes a itself if the edit owns it.
func (e *engine) add(a, b any, edit int) any {
	switch {
	case a == nil:
		return b
	case b == nil:
		return a
	case rank(a) != rank(b):
	case typeOf(a) == "number":
		return e.mustNumber(a) + e.mustNumber(b)
	case typeOf(a) == "string":
		size := len(a.(string)) + len(b.(string))
		e.charge(size + 16)
		return e.root(proc.View(e.Append(e.Append(make([]byte, 0, size), a.(string)), b.(string))))
	case typeOf(a) == "array":
		sum := e.ownArray(a.(*array), edit)
		e.push(sum, b.(*array).items...)
		return sum
	case typeOf(a) == "object":
		sum := e.ownObject(a.(*object), edit)
		for _, inner := range b.(*object).entries {
			e.set(sum, inner.key, inner.value)
		}
		return sum
	}
	e.fail("%s and %s cannot be added", e.describe(a), e.describe(b))
	return nil
}

func (e *engine) subtract(a, b *array) *array {
	unwanted, rest := e.arrayOf(b.items...).items, e.newArray(0)
	slices.SortFunc(unwanted, e.compare)
	for _, v := range a.items {
		if _, found := slices.BinarySearchFunc(unwanted, v, e.compare); !found {
			e.push(rest, v)
		}
	}
	return rest
}

func (e *engine) repeat(text string, times float64) any {
	if !(times > 0) {
		return nil
	}
	out, count := proc.Buffer{Budget: e.Budget}, max(whole(times), 1)
	size := proc.Times(len(text), count)
	out.Grow(size)
	for out.Add(text); len(out.Bytes) < size; {
		out.Add(out.View()[:min(len(out.Bytes), size-len(out.Bytes), (1<<20/len(text)+1)*len(text))])
	}
	return e.take(&out)
}

func (e *engine) merge(a, b *object, depth int) *object {
	merged := e.ownObject(a, 0)
	for _, inner := range b.entries {
		e.nest(depth)
		mark := len(e.roots)
		old, both := e.get(merged, inner.key).(*object)
		if other, ok := inner.value.(*object); ok && both {
			inner.value = e.merge(old, other, depth+1)
		}
		e.set(merged, inner.key, inner.value)
		e.drop(mark)
	}
	return merged
}

// gather adds a value that has just been made to an array, which from then on stands for it as a root.
func (e *engine) gather(into *array, build func() any) {
	mark := len(e.roots)
	e.push(into, build())
	e.drop(mark)
}

func (e *engine) split(text, separator string) *array {
	parts := e.newArray(0)
	for part := range strings.SplitSeq(text, separator) {
		if text != "" {
			e.gather(parts, func() any { return e.text(part) })
		}
	}
	return parts
}

func (e *engine) contains(a, b any, depth int) bool {
	if e.nest(depth); typeOf(a) != typeOf(b) {
		return false
	}
	switch a := a.(type) {
	case string:
		return strings.Contains(e.mustText(a), b.(string))
	case *array:
		return !slices.ContainsFunc(b.(*array).items, func(wanted any) bool {
			return !slices.ContainsFunc(a.items, func(v any) bool { return e.contains(v, wanted, depth+1) })
		})
	case *object:
		return !slices.ContainsFunc(b.(*object).entries, func(wanted entry) bool {
			position, found := e.find(a, wanted.key)
			return !found || !e.contains(a.entries[position].value, wanted.value, depth+1)
		})
	}
	return e.compare(a, b) == 0
}
