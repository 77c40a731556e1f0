package jq

import (
	"strconv"
	"strings"

	"github.com/itchyny/gojq"
)

// This file compiles what declares or uses a name: variables, patterns and functions.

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
