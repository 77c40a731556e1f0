package jq

import (
	"strconv"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

func (e *engine) compile(q *gojq.Query, s *scope) filter {
	e.enter()
	defer func() { e.depth-- }()
	for _, definition := range q.FuncDefs {
		s = &scope{s, definition.Name + "/" + strconv.Itoa(len(definition.Args)), &function{}}
		e.define(s.function, definition, s)
	}
	switch {
	case q.Term != nil:
		return e.term(q.Term, s)
	case q.Left == nil:
		return e.framed(identity)
	case len(q.Patterns) == 0:
		return e.framed(e.binary(q.Op, e.compile(q.Left, s), e.compile(q.Right, s)))
	}
	source := e.compile(q.Left, s)
	bind, inner := e.destructuring(q.Patterns, s)
	body := e.compile(q.Right, inner)
	return e.framed(func(in item, env *binding, emit func(item)) {
		each(source, in.value, env, func(v any) { bind(v, env, func(env *binding) { body(in, env, emit) }) })
	})
}

func (e *engine) binary(operator gojq.Operator, left, right filter) filter {
	if update, ok := updateOperators[operator]; ok {
		assign := e.assignment(update, left, right)
		return func(in item, env *binding, emit func(item)) { assign(in.value, env, new(e.tick()), emit) }
	}
	switch operator {
	case gojq.OpPipe:
		return func(in item, env *binding, emit func(item)) {
			left(in, env, func(result item) { right(result, env, emit) })
		}
	case gojq.OpComma:
		return func(in item, env *binding, emit func(item)) {
			left(in, env, emit)
			right(in, env, emit)
		}
	case gojq.OpAlt:
		return func(in item, env *binding, emit func(item)) {
			found := false
			left(in, env, func(result item) {
				if isTrue(result.value) {
					found = true
					emit(result)
				}
			})
			if !found {
				right(in, env, emit)
			}
		}
	case gojq.OpAnd, gojq.OpOr:
		return func(in item, env *binding, emit func(item)) {
			each(left, in.value, env, func(a any) {
				if isTrue(a) == (operator == gojq.OpOr) {
					emit(item{value: isTrue(a)})
				} else {
					each(right, in.value, env, func(b any) { emit(item{value: isTrue(b)}) })
				}
			})
		}
	}
	return func(in item, env *binding, emit func(item)) {
		right(item{value: in.value}, env, func(b item) {
			left(item{value: in.value}, env, func(a item) {
				mark := len(e.roots)
				emit(item{value: e.operate(operator, a.value, b.value)})
				e.drop(mark)
			})
		})
	}
}

func (e *engine) term(t *gojq.Term, s *scope) filter {
	e.enter()
	defer func() { e.depth-- }()
	f, suffixes := filter(identity), t.SuffixList
	if t.Type == gojq.TermTypeIndex {
		suffixes = append([]*gojq.Suffix{{Index: t.Index}}, suffixes...)
	} else {
		f = e.framed(e.primary(t, s))
	}
	for i := 0; i < len(suffixes); i++ {
		suffix, inner := suffixes[i], f
		optional := i+1 < len(suffixes) && suffixes[i+1].Optional
		switch {
		case suffix.Optional:
			f = func(in item, env *binding, emit func(item)) { e.attempt(inner, in, env, emit) }
		case suffix.Iter:
			f = func(in item, env *binding, emit func(item)) {
				inner(in, env, func(result item) { e.iterate(result, optional, emit) })
			}
		default:
			f = e.indexing(inner, suffix.Index, optional, s)
		}
		if f = e.framed(f); optional {
			i++
		}
	}
	return f
}

func (e *engine) indexing(subject filter, index *gojq.Index, optional bool, s *scope) filter {
	under := func(key any, in item, env *binding, emit func(item)) {
		subject(in, env, func(result item) {
			mark := len(e.roots)
			if !optional {
				emit(result.to(key, e.index(result.value, key)))
			} else if value, ok := e.lookUp(result.value, key); ok {
				emit(result.to(key, value))
			}
			e.drop(mark)
		})
	}
	var keys filter
	switch {
	case index.Name != "":
		var name any = index.Name
		return func(in item, env *binding, emit func(item)) { under(name, in, env, emit) }
	case index.Str != nil:
		keys = e.interpolation(index.Str, s)
	case index.IsSlice:
		bounds := []filter{e.optional(index.Start, constant(nil), s), e.optional(index.End, constant(nil), s)}
		keys = func(in item, env *binding, emit func(item)) {
			e.product(bounds, in.value, env, func(v []any) {
				emit(item{value: e.objectOf("start", v[0], "end", v[1])})
			})
		}
	default:
		keys = e.compile(index.Start, s)
	}
	return func(in item, env *binding, emit func(item)) {
		keys(item{value: in.value}, env, func(key item) { under(key.value, in, env, emit) })
	}
}

func (e *engine) optional(q *gojq.Query, fallback filter, s *scope) filter {
	if q == nil {
		return e.framed(fallback)
	}
	return e.compile(q, s)
}

func (e *engine) primary(t *gojq.Term, s *scope) filter {
	switch t.Type {
	case gojq.TermTypeRecurse:
		return e.descend
	case gojq.TermTypeNull:
		return constant(nil)
	case gojq.TermTypeTrue, gojq.TermTypeFalse:
		return constant(t.Type == gojq.TermTypeTrue)
	case gojq.TermTypeNumber:
		return constant(e.numberOf(t.Number))
	case gojq.TermTypeString:
		return e.interpolation(t.Str, s)
	case gojq.TermTypeFormat:
		return func(in item, _ *binding, emit func(item)) { emit(item{value: e.format(t.Format, in.value)}) }
	case gojq.TermTypeFunc:
		return e.call(t.Func, s)
	case gojq.TermTypeQuery:
		return e.compile(t.Query, s)
	case gojq.TermTypeUnary:
		return e.binary(t.Unary.Op, e.framed(constant(0.0)), e.term(t.Unary.Term, s))
	case gojq.TermTypeArray:
		items := e.optional(t.Array.Query, nothing, s)
		return func(in item, env *binding, emit func(item)) { emit(item{value: e.collect(items, in.value, env)}) }
	case gojq.TermTypeObject:
		return e.construction(t.Object, s)
	case gojq.TermTypeIf:
		return e.choice(t.If, s)
	case gojq.TermTypeTry:
		body, handler := e.compile(t.Try.Body, s), e.optional(t.Try.Catch, nothing, s)
		return func(in item, env *binding, emit func(item)) {
			if failed := e.attempt(body, in, env, emit); failed != nil {
				handler(item{value: e.root(failed.value)}, env, emit)
			}
		}
	case gojq.TermTypeReduce:
		return e.reduce(t.Reduce, s)
	case gojq.TermTypeForeach:
		return e.foreach(t.Foreach, s)
	case gojq.TermTypeLabel:
		body := e.compile(t.Label.Body, s.with("label "+t.Label.Ident))
		return func(in item, env *binding, emit func(item)) {
			e.breakable(func(own *label) { body(in, &binding{parent: env, value: own}, emit) })
		}
	case gojq.TermTypeBreak:
		found, distance := e.resolve(s, "label "+t.Break)
		if found == nil {
			e.refuse("the label " + t.Break + " is not defined")
		}
		return func(_ item, env *binding, _ func(item)) { e.throw(env.up(distance).value) }
	}
	return identity
}

func (e *engine) choice(c *gojq.If, s *scope) filter {
	result := e.optional(c.Else, identity, s)
	branches := append([]*gojq.IfElif{{Cond: c.Cond, Then: c.Then}}, c.Elif...)
	for i := range branches {
		branch := branches[len(branches)-1-i]
		test, then, otherwise := e.compile(branch.Cond, s), e.compile(branch.Then, s), result
		result = e.framed(func(in item, env *binding, emit func(item)) {
			test(item{value: in.value}, env, func(holds item) {
				if isTrue(holds.value) {
					then(in, env, emit)
				} else {
					otherwise(in, env, emit)
				}
			})
		})
	}
	return result
}

func (e *engine) interpolation(text *gojq.String, s *scope) filter {
	if text.Queries == nil {
		return e.framed(constant(text.Str))
	}
	// The last part changes most slowly.
	count := len(text.Queries)
	parts := make([]filter, count)
	for i, q := range text.Queries {
		if parts[count-1-i] = e.compile(q, s); q.Term.Type == gojq.TermTypeQuery {
			parts[count-1-i] = e.binary(gojq.OpPipe, parts[count-1-i],
				e.term(&gojq.Term{Type: gojq.TermTypeFormat, Format: text.Format}, s))
		}
	}
	return func(in item, env *binding, emit func(item)) {
		e.product(parts, in.value, env, func(values []any) {
			out := proc.Buffer{Budget: e.Budget}
			for i := range values {
				out.Add(values[count-1-i].(string))
			}
			emit(item{value: e.take(&out)})
		})
	}
}

// key compiles the key of an object or of a pattern. A name such as $x gives "x".
func (e *engine) key(name string, text *gojq.String, q *gojq.Query, s *scope) filter {
	if text != nil {
		return e.interpolation(text, s)
	}
	return e.optional(q, constant(strings.TrimPrefix(name, "$")), s)
}

func (e *engine) construction(o *gojq.Object, s *scope) filter {
	var parts []filter
	for _, pair := range o.KeyVals {
		key, isVariable := e.key(pair.Key, pair.KeyString, pair.KeyQuery, s), strings.HasPrefix(pair.Key, "$")
		switch {
		case pair.Val != nil && isVariable:
			parts = append(parts, e.variable(pair.Key, s), e.compile(pair.Val, s))
		case pair.Val != nil:
			parts = append(parts, key, e.compile(pair.Val, s))
		case isVariable:
			parts = append(parts, key, e.variable(pair.Key, s))
		default:
			parts = append(parts, key, e.indexing(identity, &gojq.Index{Name: pair.Key, Str: pair.KeyString}, false, s))
		}
	}
	return func(in item, env *binding, emit func(item)) {
		e.product(parts, in.value, env, func(values []any) {
			for i := 0; i < len(values); i += 2 {
				if typeOf(values[i]) != "string" {
					e.fail("Object keys must be strings, unlike %s", e.describe(values[i]))
				}
			}
			emit(item{value: e.objectOf(values...)})
		})
	}
}

// accumulator compiles the update of reduce. One that is an assignment, or adds to its input, works in place,
// which keeps the building of a large array or object linear.
func (e *engine) accumulator(q *gojq.Query, s *scope) editor {
	operator, assigns := updateOperators[q.Op]
	if q.Op == gojq.OpAdd && q.Left.Term != nil && q.Left.Term.Type == gojq.TermTypeIdentity &&
		len(q.Left.Term.SuffixList) == 0 {
		operator, assigns = q.Op, true
	}
	if assigns && len(q.FuncDefs) == 0 {
		return e.assignment(operator, e.compile(q.Left, s), e.compile(q.Right, s))
	}
	update := e.compile(q, s)
	return func(input any, env *binding, _ *int, emit func(item)) { update(item{value: input}, env, emit) }
}

// fold runs step for each binding of a source's values. The state is in a slot of the roots.
func (e *engine) fold(source, start *gojq.Query, patterns []*gojq.Pattern, s *scope) (
	run func(input any, env *binding, step func(slot int, env *binding), finish func(slot int)), inner *scope,
) {
	values, initial := e.compile(source, s), e.compile(start, s)
	bind, inner := e.destructuring(patterns, s)
	return func(input any, env *binding, step func(int, *binding), finish func(int)) {
		each(initial, input, env, func(state any) {
			slot := len(e.roots)
			e.root(state)
			each(values, input, env, func(v any) {
				bind(v, env, func(env *binding) {
					mark := len(e.roots)
					e.root(e.roots[slot])
					step(slot, env)
					e.drop(mark)
				})
			})
			finish(slot)
			e.drop(slot)
		})
	}, inner
}

func (e *engine) reduce(r *gojq.Reduce, s *scope) filter {
	run, inner := e.fold(r.Query, r.Start, r.Patterns, s)
	update := e.accumulator(r.Update, inner)
	return func(in item, env *binding, emit func(item)) {
		edit := e.tick()
		run(in.value, env, func(slot int, env *binding) {
			state := e.roots[slot]
			e.roots[slot] = nil
			update(state, env, &edit, func(result item) { e.roots[slot] = result.value })
		}, func(slot int) {
			emit(item{value: e.roots[slot]})
			edit = e.tick()
		})
	}
}

func (e *engine) foreach(f *gojq.Foreach, s *scope) filter {
	run, inner := e.fold(f.Query, f.Start, f.Patterns, s)
	update, extract := e.compile(f.Update, inner), e.optional(f.Extract, identity, inner)
	return func(in item, env *binding, emit func(item)) {
		run(in.value, env, func(slot int, env *binding) {
			update(item{value: e.roots[slot]}, env, func(result item) {
				e.roots[slot] = result.value
				extract(result, env, emit)
			})
		}, func(int) {})
	}
}
