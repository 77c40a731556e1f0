package jq

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// plain is a builtin with one result for each combination of its arguments' values.
type plain func(input any, args []any) any

// native returns the call of a builtin that is written in Go, or nil.
func (e *engine) native(name string, args []filter) filter {
	if f := e.generator(name, args); f != nil {
		return f
	}
	for _, find := range []func(string) plain{e.ofCollections, e.ofTexts, e.ofNumbers, e.ofTheWorld} {
		if f := find(name); f != nil && len(args) == 0 {
			return func(in item, _ *binding, emit func(item)) { emit(item{value: f(in.value, nil)}) }
		} else if f != nil {
			return func(in item, env *binding, emit func(item)) {
				e.product(args, in.value, env, func(values []any) { emit(item{value: f(in.value, values)}) })
			}
		}
	}
	return nil
}

// generator returns a builtin that runs its arguments itself, or has any number of results.
func (e *engine) generator(name string, args []filter) filter {
	switch name {
	case "empty/0":
		return nothing
	case "select/1":
		return func(in item, env *binding, emit func(item)) {
			args[0](item{value: in.value}, env, func(holds item) {
				if isTrue(holds.value) {
					emit(in)
				}
			})
		}
	case "path/1":
		return func(in item, env *binding, emit func(item)) {
			e.paths(args[0], in.value, env, func(keys *array) { emit(item{value: keys}) })
		}
	case "getpath/1":
		return func(in item, env *binding, emit func(item)) {
			e.product(args, in.value, env, func(v []any) {
				result := in
				e.nest(len(e.mustArray(v[0])))
				for _, key := range e.mustArray(v[0]) {
					result = result.to(key, e.index(result.value, key))
				}
				emit(result)
			})
		}
	case "limit/2":
		return func(in item, env *binding, emit func(item)) {
			each(args[0], in.value, env, func(count any) { e.limit(e.mustNumber(count), args[1], in, env, emit) })
		}
	case "recurse/1":
		return func(in item, env *binding, emit func(item)) { e.recurse(args[0], in, env, emit) }
	case "range/3":
		return func(in item, env *binding, emit func(item)) {
			e.product(args, in.value, env, func(v []any) {
				n, end, step := e.mustNumber(v[0]), e.mustNumber(v[1]), e.mustNumber(v[2])
				for ; step > 0 && n < end || step < 0 && n > end; n += step {
					e.Burn(3)
					emit(item{value: n})
				}
			})
		}
	case "inputs/0":
		return func(_ item, _ *binding, emit func(item)) {
			for mark := len(e.roots); ; e.drop(mark) {
				value, ok := e.nextInput()
				if !ok {
					return
				}
				emit(item{value: value})
			}
		}
	case "sort_by/1", "group_by/1", "min_by/1", "max_by/1":
		return func(in item, env *binding, emit func(item)) { emit(item{value: e.order(name, in.value, args[0], env)}) }
	case "match/2", "sub/3":
		return e.matcher(args)
	}
	return nil
}

func (e *engine) limit(count float64, f filter, in item, env *binding, emit func(item)) {
	if count != 0 {
		e.breakable(func(done *label) {
			f(in, env, func(result item) {
				if emit(result); count > 0 && count <= 1 {
					e.throw(done)
				}
				count--
			})
		})
	}
}

// recurse keeps its own stack, so that a loop may have any number of rounds.
func (e *engine) recurse(f filter, in item, env *binding, emit func(item)) {
	defer e.Release(e.Mark())
	values, paths := e.arrayOf(in.value), []*step{in.path}
	for mark := len(e.roots); len(paths) > 0; e.drop(mark) {
		top := len(paths) - 1
		current := item{e.root(values.items[top]), paths[top]}
		values.items[top] = nil
		values.items, paths = values.items[:top], paths[:top]
		emit(current)
		f(current, env, func(next item) {
			if e.push(values, next.value); next.path != nil {
				e.Keep(64) // A path may grow without end.
			}
			paths = append(paths, next.path)
		})
		slices.Reverse(values.items[top:])
		slices.Reverse(paths[top:])
	}
}

func (e *engine) order(name string, input any, by filter, env *binding) any {
	items := e.mustArray(input)
	keys, places := e.newArray(len(items)), e.newArray(len(items))
	for i, v := range items {
		e.gather(keys, func() any { return e.collect(by, v, env) })
		places.items = append(places.items, i)
	}
	compare := func(a, b any) int { return e.compare(keys.items[a.(int)], keys.items[b.(int)]) }
	stable := func(a, b any) int {
		if order := compare(a, b); order != 0 {
			return order
		}
		return a.(int) - b.(int)
	}
	switch {
	case name[0] == 'm' && len(items) == 0:
		return nil
	case name == "min_by/1":
		return items[slices.MinFunc(places.items, stable).(int)]
	case name == "max_by/1":
		return items[slices.MaxFunc(places.items, stable).(int)]
	}
	slices.SortFunc(places.items, stable)
	result := e.newArray(0)
	group := result
	for i, place := range places.items {
		if name == "group_by/1" && (i == 0 || compare(places.items[i-1], place) != 0) {
			e.gather(result, func() any { group = e.newArray(1); return group })
		}
		e.push(group, items[place.(int)])
	}
	return result
}

func (e *engine) ofCollections(name string) plain {
	switch name {
	case "not/0":
		return func(v any, _ []any) any { return !isTrue(v) }
	case "type/0":
		return func(v any, _ []any) any { return typeOf(v) }
	case "length/0":
		return func(v any, _ []any) any { return e.length(v) }
	case "keys/0", "keys_unsorted/0":
		return func(v any, _ []any) any { return e.keys(v, name == "keys/0") }
	case "has/1":
		return func(v any, args []any) any { return e.has(v, args[0]) }
	case "contains/1":
		return func(v any, args []any) any {
			if typeOf(v) != typeOf(args[0]) {
				e.fail("%s and %s cannot have their containment checked", e.describe(v), e.describe(args[0]))
			}
			return e.contains(v, args[0], 0)
		}
	case "add/0":
		return func(v any, _ []any) any { return e.sum(e.elements(v)) }
	case "indices/1":
		return func(v any, args []any) any { return e.indices(v, args[0]) }
	case "reverse/0":
		return func(v any, _ []any) any { return e.reverse(v) }
	case "flatten/1":
		return func(v any, args []any) any {
			if e.mustNumber(args[0]) < 0 {
				e.fail("flatten depth must not be negative")
			}
			return e.flatten(e.newArray(0), e.elements(v), e.mustNumber(args[0]), 0)
		}
	case "to_entries/0":
		return func(v any, _ []any) any {
			keys, values, entries := e.keys(v, false).items, e.elements(v), e.newArray(0)
			for i, key := range keys {
				e.gather(entries, func() any { return e.objectOf("key", key, "value", values[i]) })
			}
			return entries
		}
	case "from_entries/0":
		return func(v any, _ []any) any { return e.fromEntries(v) }
	case "setpath/2":
		return func(v any, args []any) any { return e.setPath(v, e.mustArray(args[0]), args[1], 0) }
	case "delpaths/1":
		return func(v any, args []any) any { return e.deletePaths(v, e.mustArray(args[0]), 0) }
	}
	return nil
}

func (e *engine) length(v any) float64 {
	switch v := v.(type) {
	case bool:
		e.fail("%s has no length", e.describe(v))
	case string:
		return float64(format.Length(e.Budget, v))
	case *array:
		return float64(len(v.items))
	case *object:
		return float64(len(v.entries))
	}
	n, _ := asNumber(v)
	return math.Abs(n)
}

func (e *engine) keys(v any, sorted bool) *array {
	keys := e.newArray(0)
	switch v := v.(type) {
	case *array:
		for i := range v.items {
			e.push(keys, float64(i))
		}
	case *object:
		entries := v.entries
		if sorted {
			entries = e.sorted(v)
		}
		for _, inner := range entries {
			e.push(keys, inner.key)
		}
	default:
		e.fail("%s has no keys", e.describe(v))
	}
	return keys
}

func (e *engine) has(v, key any) (found bool) {
	switch n, _ := asNumber(key); [2]string{typeOf(v), typeOf(key)} {
	case [2]string{"object", "string"}:
		_, found = e.find(v.(*object), key.(string))
	case [2]string{"array", "number"}:
		found = n >= 0 && n < e.length(v)
	default:
		if v != nil {
			e.fail("Cannot check whether %s has a %s key", typeOf(v), typeOf(key))
		}
	}
	return found
}

func (e *engine) sum(values []any) (total any) {
	isOther := func(v any) bool { return v != nil && typeOf(v) != "string" }
	if slices.ContainsFunc(values, isTrue) && !slices.ContainsFunc(values, isOther) {
		return e.join(values, "")
	}
	edit, slot := e.tick(), len(e.roots)
	e.root(nil)
	for _, v := range values {
		e.Burn(4)
		total = e.add(total, v, edit)
		e.roots[slot] = total
		e.drop(slot + 1)
	}
	return total
}

func (e *engine) indices(v, wanted any) any {
	if v == nil {
		return nil
	}
	found := e.newArray(0)
	if text, ok := v.(string); ok {
		part := e.mustText(wanted)
		for before := 0; part != ""; before++ {
			i := strings.Index(text, part)
			if e.Scan(len(part)); i < 0 {
				break
			}
			before += format.Length(e.Budget, text[:i])
			e.push(found, float64(before))
			text = text[i+format.Offset(e.Budget, part, 1):]
		}
		return found
	}
	items, run := e.mustArray(v), []any{wanted}
	if several, ok := wanted.(*array); ok {
		run = several.items
	}
	for i := 0; i+len(run) <= len(items) && len(run) > 0; i++ {
		if slices.CompareFunc(items[i:i+len(run)], run, e.compare) == 0 {
			e.push(found, float64(i))
		}
	}
	return found
}

func (e *engine) reverse(v any) any {
	if text, ok := v.(string); ok {
		return e.join(e.mustArray(e.reverse(e.split(text, ""))), "")
	} else if v == nil {
		return e.newArray(0)
	}
	reversed := e.arrayOf(e.mustArray(v)...)
	slices.Reverse(reversed.items)
	return reversed
}

func (e *engine) flatten(into *array, items []any, levels float64, depth int) *array {
	for _, v := range items {
		e.nest(depth)
		if inner, ok := v.(*array); ok && float64(depth) < levels {
			e.flatten(into, inner.items, levels, depth+1)
		} else {
			e.push(into, v)
		}
	}
	return into
}

func (e *engine) fromEntries(v any) *object {
	result := e.newObject(0)
	for _, pair := range e.elements(v) {
		field := func(names ...string) (value any) {
			for i := 0; i < len(names) && value == nil; i++ {
				value = e.index(pair, names[i])
			}
			return value
		}
		e.set(result, e.toText(field("key", "k", "name", "Name", "K", "Key")), field("value", "v", "Value"))
	}
	return result
}

var mathFunctions = map[string]func(float64) float64{
	"floor/0": math.Floor, "ceil/0": math.Ceil, "round/0": math.Round, "trunc/0": math.Trunc, "sqrt/0": math.Sqrt,
	"cbrt/0": math.Cbrt, "fabs/0": math.Abs, "abs/0": math.Abs, "log/0": math.Log, "log2/0": math.Log2,
	"exp/0": math.Exp, "exp2/0": math.Exp2, "sin/0": math.Sin, "cos/0": math.Cos, "tan/0": math.Tan,
	"asin/0": math.Asin, "acos/0": math.Acos, "atan/0": math.Atan, "sinh/0": math.Sinh, "cosh/0": math.Cosh,
	"tanh/0": math.Tanh, "log10/0": log10, "exp10/0": func(n float64) float64 { return math.Pow(10, n) },
}

// log10 is exact for powers of ten, as C's is and Go's is not.
func log10(n float64) float64 {
	if power := math.Round(math.Log10(n)); math.Pow10(whole(power)) == n {
		return power
	}
	return math.Log10(n)
}

func (e *engine) ofNumbers(name string) plain {
	if f := mathFunctions[name]; f != nil {
		return func(v any, _ []any) any { return f(e.mustNumber(v)) }
	}
	if f := map[string]func(x, y float64) float64{
		"pow/2": math.Pow, "atan2/2": math.Atan2, "fmin/2": math.Min, "fmax/2": math.Max,
	}[name]; f != nil {
		return func(_ any, args []any) any { return f(e.mustNumber(args[0]), e.mustNumber(args[1])) }
	}
	switch name {
	case "infinite/0":
		return func(any, []any) any { return math.Inf(1) }
	case "nan/0":
		return func(any, []any) any { return math.NaN() }
	case "isinfinite/0":
		return func(v any, _ []any) any { return math.IsInf(e.mustNumber(v), 0) }
	case "isnan/0":
		return func(v any, _ []any) any { return math.IsNaN(e.mustNumber(v)) }
	case "tonumber/0":
		return func(v any, _ []any) any {
			if text, ok := v.(string); ok {
				if text = strings.Trim(text, space); text != "" && format.NumberLength(text) == len(text) {
					return e.numberOf(text)
				}
			} else if typeOf(v) == "number" {
				return v
			}
			e.fail("%s cannot be parsed as a number", e.describe(v))
			return nil
		}
	}
	return nil
}

// ofTheWorld has the builtins for errors, input, output and time.
func (e *engine) ofTheWorld(name string) plain {
	switch name {
	case "error/1":
		return func(_ any, args []any) any { e.throw(&failure{args[0]}); return nil }
	case "halt/0":
		return func(any, []any) any { panic(proc.Exit(0)) }
	case "halt_error/1":
		return func(v any, args []any) any {
			if e.Log(e.toText(v)); typeOf(v) != "string" {
				e.Log("\n")
			}
			panic(proc.Exit(whole(e.mustNumber(args[0])) & 0xff))
		}
	case "debug/0":
		return func(v any, _ []any) any { e.Log(e.toJSON(e.arrayOf("DEBUG:", v))); e.Log("\n"); return v }
	case "stderr/0":
		return func(v any, _ []any) any { e.Log(e.toText(v)); return v }
	case "input/0":
		return func(any, []any) any {
			value, ok := e.nextInput()
			if !ok {
				e.fail("No more inputs")
			}
			return value
		}
	case "input_filename/0":
		return func(any, []any) any { return map[bool]any{true: e.source}[e.source != ""] }
	case "now/0":
		return func(any, []any) any { return float64(time.Now().UnixMicro()) / 1e6 }
	case "mktime/0":
		return func(v any, _ []any) any { return float64(e.timeOf(e.arrayOf(e.mustArray(v)...)).Unix()) }
	case "gmtime/0":
		return func(v any, _ []any) any { return e.brokenDown(e.timeOf(e.mustNumber(v))) }
	case "strptime/1":
		return func(v any, args []any) any { return e.brokenDown(e.parseTime(e.mustText(v), e.mustText(args[0]))) }
	case "strftime/1", "strflocaltime/1":
		return func(v any, args []any) any {
			defer e.Release(e.Mark())
			t := e.timeOf(v)
			if name != "strftime/1" {
				t = t.In(format.Zone(e.Process))
			}
			return e.text(format.Time(e.Budget, t, e.mustText(args[0])))
		}
	}
	return nil
}
