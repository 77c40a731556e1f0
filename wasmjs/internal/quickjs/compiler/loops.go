package compiler

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
)

// An innermost loop that is entered only at its top does part of its work once, before it starts.
//
// A numeric variable gets a home in a WebAssembly local, where it stays unboxed from one turn to the next. It is still
// written to the frame too, so leaving the loop needs no code.
//
// If the loop runs no other code and reshapes no object, the values that it cannot change are pinned: they are loaded
// and checked before the loop. Which those are shows only once the loop is written, so the function is compiled twice.
// The first pass notes each step that it takes on such a value, and the second takes those steps beforehand.
//
// A check before the loop may fail although the loop would never have come to it. The code then sets an [Assumption]
// entry, and the host tells the next compilation not to make that assumption again.

// Guess names one assumption that a loop makes.
type Guess = uint32

// plan is what the first pass has found out about a loop.
type plan struct {
	// hasEffects is set if the loop can run other code, or change an object's shape or an array's storage.
	hasEffects bool
	pins       map[pinKey]*pin
	steps      []step
}

// pinKey is a variable or the offset of an instruction.
type pinKey struct {
	space pinSpace
	index int
}

type pinSpace int

const (
	ofVariable pinSpace = iota
	ofCapture
	// ofAddress is a captured variable whose value changes, and whose address does not.
	ofAddress
	ofInstruction
)

// pin stands for a value that is the same in every turn.
type pin struct {
	key pinKey
	// guess is shared by all the values that are reached from one variable.
	guess Guess
}

// step either gives a pin its value, or checks or loads something of that value.
type step struct {
	pin    *pin
	create func() *value
	refine func(*value)
}

// loop is the state of the loop that is being written.
type loop struct {
	*plan
	start      int
	isPlanning bool
	homes      map[int]home
	// written holds the variables that the loop assigns to, and stored the atoms of the properties.
	written map[pinKey]bool
	stored  map[uint32]bool
	// changesCounted is set if the loop may overwrite a captured variable that holds a counted value.
	changesCaptures, changesCounted bool
	// pinned and fields are as they were before the loop. Each label starts from a copy, since what one path computes
	// of a value is not there for the others.
	pinned  map[pinKey]*value
	fields  map[field]expr
	current map[pinKey]*value
}

const mostHomes, mostSteps = 10, 96

func (c *compiler) guess(key pinKey) Guess {
	return Guess(c.loop.start)<<15 ^ Guess(key.space)<<13 ^ Guess(key.index)
}

// assume runs guards whose failure refutes a guess. The frame is complete, and the checkpoint is the top of the loop.
func (c *compiler) assume(guess Guess, guards func()) {
	c.flushCheckpoint()
	c.assumption = c.sharedEntry(Entry{Kind: Assumption, Operand: guess}) + 1
	guards()
	c.assumption = 0
}

// prepareLoop writes what comes before a loop, and sets c.loop if the loop is of the simple kind.
func (c *compiler) prepareLoop(r *region) {
	isComplex := func(part *region) bool { return part.parts != nil }
	if r.inner != nil || c.function.Feedback == nil || slices.ContainsFunc(r.parts, isComplex) {
		return
	}
	header := c.flow.nodes[r.start]
	c.resume(c.unknown(header.depth))
	c.markCheckpoint(r.start)
	l := &loop{
		plan: c.plans[r.start], start: r.start, homes: map[int]home{}, written: map[pinKey]bool{},
		stored: map[uint32]bool{}, pinned: map[pinKey]*value{},
	}
	if l.isPlanning = l.plan == nil; l.isPlanning {
		l.plan = &plan{pins: map[pinKey]*pin{}}
		c.plans[r.start] = l.plan
	}
	c.loop = l
	c.findHomes(r)
	if !l.isPlanning && !l.hasEffects {
		for _, s := range l.steps {
			c.assume(s.pin.guess, func() {
				if s.create != nil {
					l.pinned[s.pin.key] = s.create()
				} else {
					s.refine(l.pinned[s.pin.key])
				}
			})
		}
	}
	l.fields = c.fields
}

// findHomes surveys the loop's assignments, and gives homes to the numeric variables that it uses most.
func (c *compiler) findHomes(r *region) {
	l, kinds, uses := c.loop, map[int]tier.Kinds{}, map[int]int{}
	var order []int
	for _, n := range c.flow.nodes[r.start:r.end] {
		if n == nil || !n.included {
			continue
		}
		seen := c.function.feedback(n.Start)
		access, isAccess := n.Access()
		switch {
		case n.Op == abi.OpPutField:
			l.stored[n.Index()] = true
		case !isAccess:
		case access.Space == bytecode.Captures && access.Action != bytecode.Get:
			l.written[pinKey{ofCapture, access.Index}] = true
			l.changesCaptures, l.changesCounted = true, l.changesCounted || seen.Old&tier.Counted != 0
		case access.Space != bytecode.Captures:
			i := c.indexOf(access)
			if uses[i]++; uses[i] == 1 {
				order = append(order, i)
			}
			if access.Action != bytecode.Get {
				l.written[pinKey{ofVariable, i}] = true
			}
			kinds[i] |= [...]tier.Kinds{
				bytecode.Get: seen.Result, bytecode.Put: seen.Old | seen.Top, bytecode.Set: seen.Old | seen.Top,
				bytecode.Uninitialize: tier.Any, bytecode.Update: seen.Old | seen.Result,
			}[access.Action]
			if n.Op == abi.OpAddLoc && !isNumeric(seen.Top) {
				kinds[i] = tier.Any
			}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return uses[b] - uses[a] })
	for _, i := range order {
		guess := c.guess(pinKey{ofVariable, i})
		if !kinds[i].Within(tier.Number) || c.function.Captured[i] || c.function.Refuted[guess] ||
			len(l.homes) == mostHomes || !l.written[pinKey{ofVariable, i}] {
			continue
		}
		h := c.newHome(kinds[i])
		l.homes[i] = h
		c.assume(guess, func() { c.Set(h.local, c.form(c.variable(i), h)) })
	}
}

// enterLabel gives the variables what the loop knows of them everywhere.
func (c *compiler) enterLabel() {
	l := c.loop
	l.current = map[pinKey]*value{}
	for i := range c.variables {
		if h, ok := l.homes[i]; ok && h.kinds == tier.Int {
			c.variables[i] = c.newInt(h.local)
		} else if ok {
			c.variables[i] = &value{kinds: tier.Number, float: c.Let(h.local)}
		}
	}
	copies := map[*value]*value{}
	for key, v := range l.pinned {
		if copies[v] == nil {
			copies[v] = new(*v)
		}
		if l.current[key] = copies[v]; key.space == ofVariable {
			c.variables[key.index] = copies[v]
		}
	}
	for key, form := range l.fields {
		if v := copies[key.object]; v != nil {
			c.fields[field{v, key.offset}] = form
		}
	}
}

// invariant returns a value that is the same in every turn, if the loop turns out to have no effects. From is the value
// that it is loaded from, or nil if it is a variable. Load must not rely on the state at this instruction.
func (c *compiler) invariant(key pinKey, from *value, load func(from *value) *value) *value {
	l := c.loop
	if c.levels > 0 {
		return load(from) // The key may be that of a leaf's instruction.
	}
	if l != nil && l.current[key] != nil {
		return l.current[key]
	}
	if l == nil || !l.isPlanning || l.current == nil || from != nil && from.pin == nil {
		return load(from)
	}
	p := l.pins[key]
	if p == nil {
		if p = (&pin{key, c.guess(key)}); from != nil {
			p.guess = from.pin.guess
		}
		if c.function.Refuted[p.guess] || len(l.steps) >= mostSteps {
			return load(from)
		}
		l.pins[key], l.steps = p, append(l.steps, step{pin: p, create: func() *value {
			if from == nil {
				return load(nil)
			}
			return load(c.loop.pinned[from.pin.key])
		}})
	}
	v := load(from)
	v.pin = p
	return v
}

// keeps reports whether the loop leaves a property as it is. One that is not a plain own property may belong to a
// module's namespace, and so be a variable.
func (l *loop) keeps(atom uint32, seen tier.Feedback) bool {
	mayBeVariable := seen.Irregular && seen.Top&tier.Object != 0
	return !l.stored[atom] && (!mayBeVariable || l.keepsCapture(seen.Result))
}

// keepsCapture reports whether the loop leaves a variable of some kinds as it is, if it does not name it in an
// assignment. Two imports can be one variable, but not if one holds an object and the other never does.
func (l *loop) keepsCapture(kinds tier.Kinds) bool {
	return !l.changesCaptures || kinds == tier.Object && !l.changesCounted
}

// learn notes a step that was taken on a value, in case that is pinned.
func (c *compiler) learn(v *value, again func(*value)) {
	if l := c.loop; l != nil && l.isPlanning && v.pin != nil && len(l.steps) < mostSteps {
		l.steps = append(l.steps, step{pin: v.pin, refine: again})
	}
}

// reshaped forgets the objects' headers, after code that may have changed one.
func (c *compiler) reshaped() {
	if clear(c.fields); c.loop != nil {
		c.loop.hasEffects, c.isStale = true, c.isStale || len(c.loop.pinned) > 0
	}
}
