package jq

import (
	"strconv"
	"strings"

	"github.com/itchyny/gojq"

	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

// filter calls emit with each of its results.
type filter func(in item, env *binding, emit func(item))

// binding is a variable, a label, or a filter that was passed to a function, with those that came before it.
type binding struct {
	parent *binding
	value  any
	filter filter
	env    *binding
}

func (b *binding) up(count int) *binding {
	for range count {
		b = b.parent
	}
	return b
}

// scope is a name that the compiler knows. Each but a function's stands for a binding.
type scope struct {
	parent   *scope
	name     string
	function *function
}

func (s *scope) with(name string) *scope { return &scope{parent: s, name: name} }

type function struct{ body filter }

// resolve returns where a name is declared, and how many bindings have been made since.
func (e *engine) resolve(s *scope, name string) (found *scope, distance int) {
	for ; s != nil && s.name != name; s = s.parent {
		if e.Burn(1); s.function == nil {
			distance++
		}
	}
	return s, distance
}

const (
	// maxDepth bounds the filters that run at once, and frameSize is about what each takes of the Go stack.
	maxDepth, frameSize = 100_000, 768
)

func (e *engine) enter() {
	if e.Burn(4); e.depth == e.deepest {
		if e.depth >= maxDepth {
			e.TooDeep("jq's filters are", maxDepth)
		}
		e.Keep(100 * frameSize)
		e.deepest += 100
	}
	e.depth++
}

// framed makes a filter pay for its run, and drop its roots afterwards.
func (e *engine) framed(f filter) filter {
	return func(in item, env *binding, emit func(item)) {
		mark := len(e.roots)
		e.enter()
		f(in, env, emit)
		e.depth--
		e.drop(mark)
	}
}

func identity(in item, _ *binding, emit func(item)) { emit(in) }

func constant(v any) filter {
	return func(_ item, _ *binding, emit func(item)) { emit(item{value: v}) }
}

// each runs a filter for its values alone.
func each(f filter, input any, env *binding, use func(any)) {
	f(item{value: input}, env, func(result item) { use(result.value) })
}

func (e *engine) collect(f filter, input any, env *binding) *array {
	all := e.newArray(0)
	f(item{value: input}, env, func(result item) { e.push(all, result.value) })
	return all
}

func (e *engine) first(f filter, input any, env *binding) (value any, found bool) {
	e.breakable(func(done *label) {
		f(item{value: input}, env, func(result item) {
			value, found = result.value, true
			e.throw(done)
		})
	})
	return e.root(value), found
}

// product calls use with each combination of the filters' values. The first filter changes most slowly.
func (e *engine) product(filters []filter, input any, env *binding, use func([]any)) {
	values := make([]any, len(filters))
	var fill func(int)
	fill = func(i int) {
		if i == len(filters) {
			mark := len(e.roots)
			use(values)
			e.drop(mark)
			return
		}
		filters[i](item{value: input}, env, func(result item) {
			values[i] = result.value
			fill(i + 1)
		})
	}
	fill(0)
}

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

// define compiles a function. A parameter such as $x is a filter x, each of whose values is bound in turn.
func (e *engine) define(f *function, definition *gojq.FuncDef, s *scope) {
	body := definition.Body
	for i := range definition.Args {
		s = s.with(strings.TrimPrefix(definition.Args[i], "$") + "/0")
		if name := definition.Args[len(definition.Args)-1-i]; name[0] == '$' {
			call := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name[1:]}}}
			body = &gojq.Query{Left: call, Op: gojq.OpPipe, Right: body, Patterns: []*gojq.Pattern{{Name: name}}}
		}
	}
	f.body = e.compile(body, s)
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

// attempt runs a filter, and returns its own failure but not that of its continuation.
func (e *engine) attempt(f filter, in item, env *binding, emit func(item)) *failure {
	emitting := false
	failed, _ := e.intercept(func(thrown any) bool { return !emitting && isFailure(thrown) }, func() {
		f(in, env, func(result item) {
			emitting = true
			emit(result)
			emitting = false
		})
	}).(*failure)
	return failed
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

func (e *engine) iterate(in item, optional bool, emit func(item)) {
	switch v := in.value.(type) {
	case *array:
		for i, inner := range v.items {
			if e.Burn(1); in.path == nil {
				emit(item{value: inner})
			} else {
				emit(in.to(float64(i), inner))
			}
		}
	case *object:
		for _, inner := range v.entries {
			e.Burn(1)
			emit(in.to(inner.key, inner.value))
		}
	default:
		if !optional {
			e.elements(v)
		}
	}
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

func nothing(item, *binding, func(item)) {}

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

func (e *engine) descend(in item, _ *binding, emit func(item)) {
	e.enter()
	emit(in)
	e.iterate(in, true, func(inner item) { e.descend(inner, nil, emit) })
	e.depth--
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

// binder takes a value apart, and calls next with its variables bound.
type binder func(v any, env *binding, next func(*binding))

func (e *engine) destructuring(alternatives []*gojq.Pattern, s *scope) (binder, *scope) {
	if len(alternatives) > 1 {
		e.Lacks("the operator ?// of jq")
	}
	return e.pattern(alternatives[0], s)
}

func (e *engine) pattern(p *gojq.Pattern, s *scope) (binder, *scope) {
	e.enter()
	defer func() { e.depth-- }()
	if p.Name != "" {
		return func(v any, env *binding, next func(*binding)) { next(&binding{parent: env, value: v}) }, s.with(p.Name)
	}
	bind := binder(func(_ any, env *binding, next func(*binding)) { next(env) })
	add := func(keys filter, part *gojq.Pattern) {
		var inner binder
		earlier := bind
		inner, s = e.pattern(part, s)
		bind = func(v any, env *binding, next func(*binding)) {
			earlier(v, env, func(env *binding) {
				each(keys, v, env, func(key any) { inner(e.index(v, key), env, next) })
			})
		}
	}
	for i, part := range p.Array {
		add(e.framed(constant(float64(i))), part)
	}
	for _, part := range p.Object {
		if strings.HasPrefix(part.Key, "$") {
			add(e.key(part.Key, nil, nil, s), &gojq.Pattern{Name: part.Key})
		}
		if part.Val != nil {
			add(e.key(part.Key, part.KeyString, part.KeyQuery, s), part.Val)
		}
	}
	return bind, s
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

func (e *engine) variable(name string, s *scope) filter {
	if found, distance := e.resolve(s, name); found != nil {
		return e.framed(func(_ item, env *binding, emit func(item)) {
			e.Scan(4 * distance)
			emit(item{value: env.up(distance).value})
		})
	}
	value, ok := e.globals[name]
	if name == "$__loc__" {
		e.Lacks("$__loc__ in jq")
	} else if !ok {
		e.refuse(name + " is not defined")
	}
	return e.framed(constant(value))
}

func (e *engine) call(c *gojq.Func, s *scope) filter {
	if c.Name[0] == '$' {
		return e.variable(c.Name, s)
	}
	name, args := c.Name+"/"+strconv.Itoa(len(c.Args)), make([]filter, len(c.Args))
	for i, arg := range c.Args {
		args[i] = e.compile(arg, s)
	}
	found, distance := e.resolve(s, name)
	var f *function
	switch {
	case found == nil:
		if native := e.native(name, args); native != nil {
			return native
		}
		f = e.builtin(name)
	case found.function == nil:
		return func(in item, env *binding, emit func(item)) {
			e.Scan(4 * distance)
			passed := env.up(distance)
			passed.filter(in, passed.env, emit)
		}
	default:
		f = found.function
	}
	return func(in item, env *binding, emit func(item)) {
		e.Burn(distance + len(args))
		inner := env.up(distance)
		for _, arg := range args {
			inner = &binding{parent: inner, filter: arg, env: env}
		}
		// Each binding counts as a level, since it lives as long as the call.
		depth := e.depth
		for range len(args) / 4 {
			e.enter()
		}
		f.body(in, inner, emit)
		e.depth = depth
	}
}
