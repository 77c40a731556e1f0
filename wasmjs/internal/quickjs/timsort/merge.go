package timsort

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// The two runs of a merge.
const (
	left = iota
	right
)

// merge writes a function that fills the place of two adjacent runs from one end. The shorter run is set aside to make
// the room. The item of that run which would be taken last is known to be the last of all.
type merge struct {
	*asm.Func
	backward bool
	aside    int
	state    expr
	// target is the edge of the part that has been filled.
	target expr
	// start and end bound what is left of each run.
	start, end [2]expr
	// decided is where to go when the order of all that is left is known.
	decided asm.Label
}

func addMerge(module *asm.Module, name string, backward bool) {
	f := module.New(name, "iiii:")
	start, middle, end := f.Params[1], f.Params[2], f.Params[3]
	m := merge{Func: f, backward: backward, aside: left, state: f.Params[0], target: f.Let(start)}
	m.start, m.end = [2]expr{start, f.Let(middle)}, [2]expr{middle, end}
	if backward {
		m.aside = right
		f.Set(m.target, end)
	}
	spare, size := m.state.Load(stateSpare), f.Let(m.size(m.aside))
	f.Copy(spare, m.start[m.aside], size)
	f.Set(m.start[m.aside], spare)
	f.Set(m.end[m.aside], spare.Add(size))
	f.Block(func(decided asm.Label) {
		m.decided = decided
		m.takeOne(1 - m.aside)
		f.Loop(func(again asm.Label) {
			m.oneByOne()
			m.inLeaps()
			f.Br(again)
		})
	})
	m.take(1-m.aside, f.Let(m.size(1-m.aside)))
	m.take(m.aside, f.Let(m.size(m.aside)))
}

func (m merge) size(side int) expr { return m.end[side].Sub(m.start[side]) }

func (m merge) head(side int) expr {
	if m.backward {
		return m.end[side].Plus(-itemSize).Load64(0)
	}
	return m.start[side].Load64(0)
}

// take moves so many bytes of a run to the target.
func (m merge) take(side int, size expr) {
	move := func(from expr) {
		if _, isOneItem := size.Constant(); isOneItem {
			m.Store(m.target, 0, from.Load64(0))
		} else {
			m.Copy(m.target, from, size)
		}
	}
	if m.backward {
		m.Set(m.target, m.target.Sub(size))
		m.Set(m.end[side], m.end[side].Sub(size))
		move(m.end[side])
		return
	}
	move(m.start[side])
	m.Set(m.target, m.target.Add(size))
	m.Set(m.start[side], m.start[side].Add(size))
}

func (m merge) leaveIfDecided() {
	m.BrIf(m.decided, m.size(m.aside).Le(asm.Int(itemSize)).Or(m.size(1-m.aside).Not()))
}

func (m merge) takeOne(side int) {
	m.take(side, asm.Int(itemSize))
	m.leaveIfDecided()
}

// oneByOne merges until one run keeps winning.
func (m merge) oneByOne() {
	wins := [2]expr{m.Let(asm.Int(0)), m.Let(asm.Int(0))}
	win := func(side int) func() {
		return func() {
			m.takeOne(side)
			m.Set(wins[side], wins[side].Plus(1))
			m.Set(wins[1-side], asm.Int(0))
		}
	}
	m.While(wins[left].Or(wins[right]).Lt(m.state.Load(stateGallopAfter)), func() {
		m.IfElse(m.Call("timsort_less", m.state, m.head(right), m.head(left)), win(1-m.aside), win(m.aside))
	})
}

// lead counts the items of a run that go before the other's next.
func (m merge) lead(side int) expr {
	length, guess := count(m.start[side], m.end[side]), asm.Int(0)
	if m.backward {
		guess = length.Plus(-1)
	}
	place := m.Call("timsort_gallop", m.state, m.head(1-side), m.start[side], asm.Int(1-side), length, guess)
	if m.backward {
		return length.Sub(place)
	}
	return place
}

// inLeaps merges by galloping for as long as that pays.
func (m merge) inLeaps() {
	gallopAfter, longest := m.state.Load(stateGallopAfter), m.Var(wasm.I32)
	m.Store(m.state, stateGallopAfter, gallopAfter.Plus(1))
	m.Loop(func(again asm.Label) {
		m.Store(m.state, stateGallopAfter, larger(asm.Int(1), gallopAfter.Plus(-1)))
		m.Set(longest, asm.Int(0))
		for _, side := range [...]int{left, right} {
			lead := m.Let(m.lead(side))
			m.take(side, lead.Left(3))
			m.leaveIfDecided()
			m.takeOne(1 - side)
			m.Set(longest, larger(longest, lead))
		}
		m.BrIf(again, longest.Ge(asm.Int(streak)))
	})
	m.Store(m.state, stateGallopAfter, gallopAfter.Plus(1))
}
