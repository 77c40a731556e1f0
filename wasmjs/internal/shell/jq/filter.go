package jq

// This file runs filters.

// filter calls emit with each of its results.
type filter func(in item, env *binding, emit func(item))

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

func nothing(item, *binding, func(item)) {}

func (e *engine) descend(in item, _ *binding, emit func(item)) {
	e.enter()
	emit(in)
	e.iterate(in, true, func(inner item) { e.descend(inner, nil, emit) })
	e.depth--
}
