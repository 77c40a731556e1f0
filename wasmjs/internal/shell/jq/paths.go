package jq

import (
	"math"
	"slices"

	"github.com/itchyny/gojq"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
)

// item is a value and, inside path(f), how it was reached. The path of a computed value is nil.
type item struct {
	value any
	path  *step
}

// step is the last key of a path. The empty path has no parent.
type step struct {
	parent *step
	key    any
}

// to returns what lies under a key of an item.
func (in item) to(key, value any) item {
	if in.path == nil {
		return item{value: value}
	}
	return item{value, &step{in.path, key}}
}

// paths runs a filter for the paths of its results.
func (e *engine) paths(f filter, input any, env *binding, use func(*array)) {
	f(item{input, &step{}}, env, func(result item) {
		if result.path == nil {
			e.fail("Invalid path expression with result %s", e.describe(result.value))
		}
		mark, keys := len(e.roots), e.newArray(0)
		for s := result.path; s.parent != nil; s = s.parent {
			e.push(keys, s.key)
		}
		slices.Reverse(keys.items)
		use(keys)
		e.drop(mark)
	})
}

// bounds returns the range that a key such as {"start":1,"end":null} picks of so many elements.
func (e *engine) bounds(slice *object, length int) (start, end int) {
	bound := func(name string, fallback int, round func(float64) float64) int {
		v := e.get(slice, name)
		n, ok := asNumber(v)
		if v == nil {
			return fallback
		} else if !ok {
			e.fail("Start and end indices of an array slice must be numbers")
		}
		if n < 0 {
			n += float64(length)
		}
		return min(max(whole(round(n)), 0), length)
	}
	start = bound("start", 0, math.Floor)
	return start, max(start, bound("end", length, math.Ceil))
}

// position returns the index that a number stands for among so many elements. It may be out of range.
func position(n float64, length int) int {
	if n < 0 {
		n += float64(length)
	}
	return whole(math.Floor(n))
}

func (e *engine) lookUp(v, key any) (result any, ok bool) {
	n, isNumber := asNumber(key)
	slice, isSlice := key.(*object)
	switch v := v.(type) {
	case nil:
		return nil, isNumber || isSlice || typeOf(key) == "string"
	case *object:
		if name, ok := key.(string); ok {
			return e.get(v, name), true
		}
	case string:
		if isSlice {
			start, end := e.bounds(slice, format.Length(e.Budget, v))
			v = v[format.Offset(e.Budget, v, start):]
			return e.text(v[:format.Offset(e.Budget, v, end-start)]), true
		}
	case *array:
		if i := position(n, len(v.items)); isNumber && i >= 0 && i < len(v.items) {
			return v.items[i], true
		}
		if isSlice {
			start, end := e.bounds(slice, len(v.items))
			return e.arrayOf(v.items[start:end]...), true
		}
		if typeOf(key) == "array" {
			return e.indices(v, key), true
		}
		return nil, isNumber
	}
	return nil, false
}

func (e *engine) index(v, key any) any {
	result, ok := e.lookUp(v, key)
	if name, isName := key.(string); !ok && isName && len(name) < 30 {
		e.fail(`Cannot index %s with string "%s"`, typeOf(v), name)
	} else if !ok {
		e.fail("Cannot index %s with %s", typeOf(v), typeOf(key))
	}
	return result
}

func (e *engine) getPath(v any, keys []any) any {
	for _, key := range keys {
		v = e.index(v, key)
	}
	return v
}

// setPath changes in place the containers that the edit owns, and gives it the copies of the others.
func (e *engine) setPath(v any, keys []any, value any, edit int) any {
	if e.nest(len(keys)); len(keys) == 0 {
		return value
	}
	inner := e.setPath(e.index(v, keys[0]), keys[1:], value, edit)
	if name, ok := keys[0].(string); ok {
		if v == nil {
			v = &object{}
		}
		changed := e.ownObject(v.(*object), edit)
		e.set(changed, name, inner)
		return changed
	}
	if v == nil {
		v = &array{}
	}
	old, isArray := v.(*array)
	if slice, ok := keys[0].(*object); ok && isArray {
		if typeOf(inner) != "array" {
			e.fail("A slice of an array can only be assigned another array")
		}
		start, end := e.bounds(slice, len(old.items))
		changed := e.arrayOf(old.items[:start]...)
		e.push(changed, inner.(*array).items...)
		e.push(changed, old.items[end:]...)
		return changed
	}
	if !isArray {
		e.fail("Cannot update field at object index of %s", typeOf(v))
	}
	changed, i := e.ownArray(old, edit), position(e.mustNumber(keys[0]), len(old.items))
	if i < 0 {
		e.fail("Out of bounds negative array index")
	}
	for len(changed.items) <= i {
		e.push(changed, nil)
	}
	changed.items[i] = inner
	return changed
}

// deletePaths removes what several paths name, from their key at depth on.
func (e *engine) deletePaths(v any, paths []any, depth int) any {
	if e.nest(depth); len(paths) == 0 || v == nil {
		return v
	}
	defer e.Release(e.Mark())
	groups, gone := map[int][]any{}, map[int]bool{}
	for _, path := range paths {
		keys := e.mustArray(path)
		if len(keys) == depth {
			return nil
		}
		start, end := e.span(v, keys[depth])
		if typeOf(keys[depth]) == "object" && len(keys) > depth+1 {
			e.Lacks("deleting inside a slice in jq")
		}
		for i := start; i < end; i++ {
			if e.Hold(80); len(keys) == depth+1 {
				gone[i] = true
			} else {
				groups[i] = append(groups[i], path)
			}
		}
	}
	if o, ok := v.(*object); ok {
		rest := e.newObject(len(o.entries))
		for i, inner := range o.entries {
			if !gone[i] {
				rest.entries = append(rest.entries, entry{inner.key, e.deletePaths(inner.value, groups[i], depth+1)})
			}
		}
		return rest
	}
	rest := e.newArray(0)
	for i, inner := range v.(*array).items {
		if !gone[i] {
			e.gather(rest, func() any { return e.deletePaths(inner, groups[i], depth+1) })
		}
	}
	return rest
}

// span returns the positions that a key names in a container.
func (e *engine) span(v, key any) (start, end int) {
	n, isNumber := asNumber(key)
	switch v := v.(type) {
	case *object:
		if name, ok := key.(string); ok {
			if i, found := e.find(v, name); found {
				return i, i + 1
			}
			return 0, 0
		}
	case *array:
		if slice, ok := key.(*object); ok {
			return e.bounds(slice, len(v.items))
		} else if i := position(n, len(v.items)); isNumber {
			return i, i + 1
		}
	}
	e.fail("Cannot delete field at %s index of %s", typeOf(key), typeOf(v))
	return 0, 0
}

// editor is an assignment. It may change in place what *edit owns, and starts a new edit if that is unsafe.
type editor func(input any, env *binding, edit *int, emit func(item))

var updateOperators = map[gojq.Operator]gojq.Operator{
	gojq.OpAssign: gojq.OpAssign, gojq.OpModify: gojq.OpModify, gojq.OpUpdateAlt: gojq.OpAlt,
	gojq.OpUpdateAdd: gojq.OpAdd, gojq.OpUpdateSub: gojq.OpSub, gojq.OpUpdateMul: gojq.OpMul,
	gojq.OpUpdateDiv: gojq.OpDiv, gojq.OpUpdateMod: gojq.OpMod,
}

func (e *engine) assignment(operator gojq.Operator, left, right filter) editor {
	// apply gives each path the value that change makes of its old one, or deletes it if there is none.
	apply := func(v any, env *binding, edit *int, change func(old any) (any, bool)) any {
		paths, doomed, slot := e.newArray(0), e.newArray(0), len(e.roots)
		e.paths(left, v, env, func(keys *array) { e.push(paths, keys) })
		e.root(v)
		for _, path := range paths.items {
			keys := path.(*array).items
			if value, ok := change(e.getPath(v, keys)); ok {
				v = e.setPath(v, keys, value, *edit)
			} else {
				e.push(doomed, path)
			}
			e.roots[slot] = v
			e.drop(slot + 1)
		}
		return e.deletePaths(v, doomed.items, 0)
	}
	if operator == gojq.OpModify {
		return func(input any, env *binding, edit *int, emit func(item)) {
			emit(item{value: apply(input, env, edit, func(old any) (any, bool) {
				if e.mayHold(old, *edit) {
					*edit = e.tick()
				}
				return e.first(right, old, env)
			})})
		}
	}
	return func(input any, env *binding, edit *int, emit func(item)) {
		operands := e.collect(right, input, env).items
		for _, operand := range operands {
			if len(operands) > 1 || e.mayHold(operand, *edit) {
				*edit = e.tick()
			}
			mark := len(e.roots)
			emit(item{value: apply(input, env, edit, func(old any) (any, bool) {
				switch {
				case operator == gojq.OpAlt && isTrue(old):
					return old, true
				case operator == gojq.OpAlt || operator == gojq.OpAssign:
					return operand, true
				case operator == gojq.OpAdd:
					return e.add(old, operand, *edit), true
				}
				return e.operate(operator, old, operand), true
			})})
			e.drop(mark)
		}
	}
}
