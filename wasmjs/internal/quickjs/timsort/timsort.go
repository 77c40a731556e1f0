// Package timsort adds Tim Peters's merge sort to the engine, with the parameters that V8 uses, so that a comparator
// is asked the same questions in the same order. That matters when a comparator is inconsistent, as `a > b ? 1 : -1`
// is for ties. Whatever it answers, the result is a permutation.
//
// The sort is WebAssembly because a call from the host to a comparator costs several times the comparator's own work.
package timsort

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Function is the name of the sort. It takes the address of the slots that Array.prototype.sort has filled, their
// count, and the address of the array_sort_context.
const Function = "timsort"

const (
	shortestMerged = 64
	// streak is how many wins in a row make galloping worthwhile.
	streak = 7
	// mostRuns is ample, since the lengths of pending runs grow like Fibonacci's numbers.
	mostRuns = 48
)

// The fields of the state of one sort, which lies on the stack.
const (
	// statePair holds the comparator's two arguments, and then its result as a double.
	statePair        = 0
	stateContext     = 16
	stateSpare       = 20
	stateGallopAfter = 24
	stateRunCount    = 28
	// stateRuns has the address at which each pending run starts, and then the one at which the last run ends.
	stateRuns = 32
	stateSize = stateRuns + 4*mostRuns
)

const itemSize = 8

type expr = asm.Expr

// Add adds [Function] and its helpers to a module.
func Add(m *asm.Module) {
	addLess(m)
	addBisect(m)
	addGallop(m)
	addMerge(m, "timsort_merge_forward", false)
	addMerge(m, "timsort_merge_backward", true)
	addMergeRuns(m)
	addBalance(m)
	addNextRun(m)
	addSort(m)
}

func count(start, end expr) expr { return end.Sub(start).Right(3) }

func smaller(a, b expr) expr { return asm.Select(a.Lt(b), a, b) }

func larger(a, b expr) expr { return asm.Select(a.Gt(b), a, b) }

// addLess adds the call of the comparator. After an exception it answers at once, so that the sort runs to its end.
func addLess(m *asm.Module) {
	f := m.New("timsort_less", "iII:i")
	state, a, b := f.Params[0], f.Params[1], f.Params[2]
	context := f.Let(state.Load(stateContext))
	comparator, realm := f.Let(context.Load64(abi.SortComparator)), f.Let(context.Load(abi.SortRealm))
	f.ReturnIf(context.Load(abi.SortFailed), asm.Int(0))
	f.Store(state, statePair, a)
	f.Store(state, statePair+itemSize, b)
	undefined := asm.Long(abi.ValueUndefined)
	result := f.Let(f.Call(abi.Interpreter,
		realm, comparator, undefined, undefined, asm.Int(2), state, asm.Int(abi.CallCopyArguments)))
	f.ReturnIf(result.HasTag(abi.TagInt), result.Low().IsNegative())
	f.ReturnIf(result.IsFloat(), result.UnboxFloat().Lt(asm.Float(0)))
	failed := f.Let(asm.Choose(result.Is(abi.ValueException), asm.Int(1), f.Call("JS_ToFloat64", realm, state, result)))
	f.Do(f.Call("JS_FreeValue", realm, result))
	f.Store(context, abi.SortFailed, failed)
	f.Return(failed.Not().And(state.Load64(statePair).FromBits().Lt(asm.Float(0))))
}

// search is the first parameters of a search for the place of a key among sorted items.
type search struct {
	*asm.Func
	state, key, items expr
	// afterTies says on which side of equal items the key belongs.
	afterTies expr
}

func newSearch(m *asm.Module, name string) search {
	f := m.New(name, "iIiiii:i")
	return search{f, f.Params[0], f.Params[1], f.Params[2], f.Params[3]}
}

// reached tests whether the key belongs at an index or before it.
func (s search) reached(index expr) expr {
	item := s.items.Item(index).Load64(0)
	return asm.Choose(s.afterTies,
		s.Call("timsort_less", s.state, s.key, item), s.Call("timsort_less", s.state, item, s.key).Not())
}

func addBisect(m *asm.Module) {
	f := newSearch(m, "timsort_bisect")
	low, high := f.Params[4], f.Params[5]
	f.While(low.Lt(high), func() {
		middle := f.Let(low.Add(high.Sub(low).Right(1)))
		f.IfElse(f.reached(middle), func() { f.Set(high, middle) }, func() { f.Set(low, middle.Plus(1)) })
	})
	f.Return(low)
}

// addGallop adds a search that takes growing steps away from a guess before it bisects.
func addGallop(m *asm.Module) {
	f := newSearch(m, "timsort_gallop")
	length, guess := f.Params[4], f.Params[5]
	last, step := f.Let(asm.Int(0)), f.Let(asm.Int(1))
	leap := func() {
		f.Set(last, step)
		f.Set(step, step.Left(1).Plus(1))
	}
	bisect := func(low, high expr) {
		f.Return(f.Call("timsort_bisect", f.state, f.key, f.items, f.afterTies, low, high))
	}
	f.If(f.reached(guess), func() {
		f.While(asm.Choose(step.Le(guess), f.reached(guess.Sub(step)), asm.Int(0)), leap)
		bisect(larger(asm.Int(0), guess.Sub(step).Plus(1)), guess.Sub(last))
	})
	f.While(asm.Choose(guess.Add(step).Lt(length), f.reached(guess.Add(step)).Not(), asm.Int(0)), leap)
	bisect(guess.Add(last).Plus(1), smaller(guess.Add(step), length))
}

// addMergeRuns adds the merge of the pending run at an index with the next.
func addMergeRuns(m *asm.Module) {
	f := m.New("timsort_merge_runs", "ii:")
	state, run := f.Params[0], f.Let(f.Params[0].Add(f.Params[1].Left(2)))
	start, middle, end := f.Let(run.Load(stateRuns)), f.Let(run.Load(stateRuns+4)), f.Let(run.Load(stateRuns+8))
	f.Store(run, stateRuns+4, end)
	f.Store(run, stateRuns+8, run.Load(stateRuns+12))
	f.Store(state, stateRunCount, state.Load(stateRunCount).Plus(-1))

	// Both ends may be in place already.
	f.Set(start, start.Item(f.Call("timsort_gallop",
		state, middle.Load64(0), start, asm.Int(1), count(start, middle), asm.Int(0))))
	f.ReturnIf(start.Eq(middle))
	f.Set(end, middle.Item(f.Call("timsort_gallop",
		state, middle.Plus(-itemSize).Load64(0), middle, asm.Int(0), count(middle, end), count(middle, end).Plus(-1))))
	f.ReturnIf(end.Eq(middle))
	f.IfElse(middle.Sub(start).Gt(end.Sub(middle)),
		func() { f.Do(f.Call("timsort_merge_backward", state, start, middle, end)) },
		func() { f.Do(f.Call("timsort_merge_forward", state, start, middle, end)) })
}

// addBalance adds the merging of pending runs until each is longer than the next two together, or until one is left.
func addBalance(m *asm.Module) {
	f := m.New("timsort_balance", "ii:")
	state, toTheEnd := f.Params[0], f.Params[1]
	runs := state.Load(stateRunCount)
	// length is that of the nth run from the end.
	length := func(nth int) expr {
		run := state.Add(runs.Left(2))
		return run.Load(stateRuns - 4*nth + 4).Sub(run.Load(stateRuns - 4*nth))
	}
	outweighed := func(nth int) expr {
		return runs.Ge(asm.Int(nth)).And(length(nth).Le(length(nth - 1).Add(length(nth - 2))))
	}
	f.While(runs.Gt(asm.Int(1)), func() {
		first := f.Let(runs.Plus(-2))
		f.IfElse(toTheEnd.Or(outweighed(3)).Or(outweighed(4)),
			func() { f.Set(first, first.Sub(first.Gt(asm.Int(0)).And(length(3).Lt(length(1))))) },
			func() { f.ReturnIf(length(2).Gt(length(1))) })
		f.Do(f.Call("timsort_merge_runs", state, first))
	})
}

// addNextRun adds the search for the end of the items that are in order from a start. It reverses a run that descends,
// and extends a short one by insertion.
func addNextRun(m *asm.Module) {
	f := m.New("timsort_next_run", "iiii:i")
	state, start, limit, shortest := f.Params[0], f.Params[1], f.Params[2], f.Params[3]
	end := f.Let(start.Plus(itemSize))
	f.ReturnIf(end.Eq(limit), end)
	falls := f.Call("timsort_less", state, end.Load64(0), end.Plus(-itemSize).Load64(0))
	descends := f.Let(falls)
	f.Loop(func(again asm.Label) {
		f.Set(end, end.Plus(itemSize))
		f.BrIf(again, asm.Choose(end.Lt(limit), falls.Eq(descends), asm.Int(0)))
	})
	low, high := f.Let(start), f.Let(end.Plus(-itemSize))
	f.While(descends.And(low.Lt(high)), func() {
		item := f.Let(low.Load64(0))
		f.Store(low, 0, high.Load64(0))
		f.Store(high, 0, item)
		f.Set(low, low.Plus(itemSize))
		f.Set(high, high.Plus(-itemSize))
	})
	f.While(end.Lt(smaller(start.Item(shortest), limit)), func() {
		item := f.Let(end.Load64(0))
		at := f.Let(start.Item(f.Call("timsort_bisect", state, item, start, asm.Int(1), asm.Int(0), count(start, end))))
		f.Copy(at.Plus(itemSize), at, end.Sub(at))
		f.Store(at, 0, item)
		f.Set(end, end.Plus(itemSize))
	})
	f.Return(end)
}

// addSort adds the sort itself. A slot is three times the size of its value, so with the values packed at the front
// there is room behind them for the run that a merge sets aside.
func addSort(m *asm.Module) {
	f := m.New(Function, "iii:")
	items, length, context := f.Params[0], f.Params[1], f.Params[2]
	stack := asm.Global(abi.StackPointer)
	state, limit, index := f.Let(stack.Plus(-stateSize)), f.Let(items.Item(length)), f.Var(wasm.I32)
	f.Set(stack, state)
	f.Store(state, stateContext, context)
	f.Store(state, stateSpare, limit)
	f.Store(state, stateGallopAfter, asm.Int(streak))
	f.Store(state, stateRunCount, asm.Int(0))
	f.Store(state, stateRuns, items)
	slot := items.Add(index.Mul(asm.Int(abi.SortSlotSize)))
	f.While(index.Lt(length), func() {
		f.Store(items.Item(index), 0, slot.Load64(0))
		f.Set(index, index.Plus(1))
	})

	shortest, roundUp := f.Let(length), f.Var(wasm.I32)
	f.While(shortest.Ge(asm.Int(shortestMerged)), func() {
		f.Set(roundUp, roundUp.Or(shortest.Mask(1)))
		f.Set(shortest, shortest.Right(1))
	})
	done := f.Let(items)
	f.While(done.Lt(limit), func() {
		f.Set(done, f.Call("timsort_next_run", state, done, limit, shortest.Add(roundUp)))
		f.Store(state, stateRunCount, state.Load(stateRunCount).Plus(1))
		f.Store(state.Add(state.Load(stateRunCount).Left(2)), stateRuns, done)
		f.Do(f.Call("timsort_balance", state, asm.Int(0)))
	})
	f.Do(f.Call("timsort_balance", state, asm.Int(1)))

	f.While(index, func() {
		f.Set(index, index.Plus(-1))
		f.Store(slot, 0, items.Item(index).Load64(0))
		f.Store(slot, abi.SortSlotString, asm.Int(0))
		// QuickJS does not write back a value that it believes to be at its old position.
		f.Store(slot, abi.SortSlotPosition, asm.Long(-1))
	})
	f.Set(stack, state.Plus(stateSize))
}
