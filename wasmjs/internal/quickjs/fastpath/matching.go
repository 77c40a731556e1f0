package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/matcher"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// The imports that regular expressions need of the host.
const (
	// ImportCompileMatcher takes the bytecode of a hot pattern, a width, and whether the code is worth waiting for. It
	// returns a table slot, [MatcherPending], or zero if there will be no code.
	ImportCompileMatcher = "compile_matcher"
	// ImportCompileNewer has the parameters of lre_compile, and is called when that has refused a pattern.
	ImportCompileNewer = "compile_newer"
	// ImportResetCaptures takes a realm, new bytecode and the address of its size. It returns that bytecode, or frees
	// it and returns a corrected copy.
	ImportResetCaptures = "reset_captures"
)

// MatcherPending stands for code that is on its way.
const MatcherPending = 1<<32 - 1

// A pattern's state, for each width of text, is its heat or else the complement of its compiled code's slot. Heat is
// the fuel that the interpreter has burned on it. Where a refuelling hides that, it is estimated from the search. A
// pattern is compiled once that is a good part of what compiling will take on another thread.
const (
	hotAt, hotPerByte, mostCountedBytes        = 80_000, 600, 2 << 10
	heatPerCall, heatPerUnit, heatPerTimeCheck = 16, 4, 20_000
	firstStackSize                             = wasm.PageSize - backtracking
)

func (b *builder) addMatching() {
	for _, host := range [][2]string{
		{ImportCompileMatcher, "iii:i"}, {ImportCompileNewer, "iiiiiii:i"}, {ImportResetCaptures, "iii:i"},
	} {
		b.Add(&wasm.Function{ImportModule: b.host, Name: host[0], Type: b.TypeIndex(asm.Signature(host[1]))})
	}
	b.addMatcherHelpers()
	b.front("lre_compile", compilePattern)
	b.front("js_compile_regexp", recallPattern)
	b.front("lre_check_timeout", func(f *function, _ []expr) {
		f.Store(f.static(matchState), 0, f.least(f.static(matchState).Load(0).Plus(heatPerTimeCheck), asm.Int(1<<28)))
	})
	b.front("lre_exec", b.runPattern)
	b.front("lre_get_flags", func(f *function, p []expr) {
		flags := f.Let(p[0].Load16(abi.PatternFlags))
		f.Return(flags.Or(asm.Select(flags.Mask(abi.RegExpShowsIgnoreCase), asm.Int(abi.RegExpIgnoreCase), zero)))
	})
}

// compilePattern starts the code with a jump over the pattern's state. If the pattern starts with ^, the jump also
// passes the loop that tries each position.
func compilePattern(f *function, p []expr) {
	const jumpSize = abi.PatternState - abi.PatternCode
	sizeAddress, source, realm := p[0], p[3], p[6]
	plain := f.Let(f.Call(general("lre_compile"), p...))
	f.ReturnIf(plain.Not(), f.Call(ImportCompileNewer, p...))
	size, runtime := f.Let(sizeAddress.Load(0)), f.Let(runtimeOf(realm))
	bytecode := f.allocate(runtime, size.Plus(abi.PatternStateSize))
	f.Copy(bytecode.Plus(abi.PatternStateSize), plain, size)
	f.Store(bytecode, 0, plain.Load64(0))
	f.Store(bytecode, abi.PatternCodeLength, plain.Load(abi.PatternCodeLength).Plus(abi.PatternStateSize))
	f.Store8(bytecode, abi.PatternCode, asm.Int(abi.PatternGoto))
	f.Store(bytecode, abi.PatternCode+1, asm.Int(abi.PatternStateSize-jumpSize))
	f.Store(bytecode, abi.PatternState, asm.Long(0))
	f.try(func() {
		f.refuse(plain.Load16(abi.PatternFlags).Mask(abi.RegExpSticky | abi.RegExpMultiline))
		at := f.Let(plain.Plus(abi.PatternCode + abi.PatternSearchSize))
		f.While(at.Load8(0).Is(int64(abi.PatternSaveStart)), func() { f.Set(at, at.Plus(2)) })
		f.require(at.Load8(0).Is(int64(abi.PatternLineStart)))
		f.Store(bytecode, abi.PatternCode+1, asm.Int(abi.PatternStateSize-jumpSize+abi.PatternSearchSize))
	})
	f.release(runtime, plain)
	f.Store(sizeAddress, 0, size.Plus(abi.PatternStateSize))
	f.ReturnIf(bytecode.Load8(abi.PatternCaptureCount).Is(1), bytecode)
	f.each(source, source.Add(p[4]), 1, func(at expr, next label) {
		f.BrIf(next, at.Load8(0).IsNot(')'))
		repeats := at.Load8(1).Is('*').Or(at.Load8(1).Is('+')).Or(at.Load8(1).Is('{'))
		f.ReturnIf(repeats, f.Call(ImportResetCaptures, realm, bytecode, sizeAddress))
	})
	f.Return(bytecode)
}

// recallPattern keeps the bytecode of recent patterns. Code that calls the constructor in a loop, as matchAll does,
// then compiles a pattern once, and the pattern can become hot.
func recallPattern(f *function, p []expr) {
	const entries, entrySize, longest = 128, 24, 4 << 10
	const source, flags, compiled = 0, 8, 16
	f.require(p[1].HasTag(abi.TagString).And(p[2].HasTag(abi.TagString).Or(p[2].Eq(undefined))))
	pattern, runtime := f.Let(p[1].Low()), f.Let(runtimeOf(p[0]))
	// A slice would keep all of its parent.
	f.refuse(lengthOf(pattern).GeU(asm.Int(longest)).Or(formOf(pattern).Mask(abi.StringSlice)))
	hash := f.hashOf(pattern)
	f.If(p[2].Ne(undefined), func() { f.Set(hash, hash.Xor(f.hashOf(f.Let(p[2].Low())).Left(1))) })
	entry := f.Let(f.static(patternCache).Add(f.mix(hash.Widen()).Mask(entries - 1).Mul(asm.Int(entrySize))))
	f.try(func() {
		f.require(f.Call("js_strict_eq2", entry.Load64(source), p[1], zero))
		f.require(f.Call("js_strict_eq2", entry.Load64(flags), p[2], zero))
		f.returnCopy(entry.Load64(compiled))
	})
	result := f.Let(f.Call(general("js_compile_regexp"), p...))
	f.ReturnIf(result.Eq(exception), result)
	for field, value := range []expr{p[1], p[2], result} {
		f.Dup(value)
		f.Free(runtime, f.Let(entry.Load64(8*field)))
		f.Store(entry, 8*field, value)
	}
	f.Return(result)
}

func (b *builder) runPattern(f *function, p []expr) {
	found, bytecode, text, index, length, wide, realm := p[0], p[1], p[2], p[3], p[4], p[5], p[6]
	place := f.Let(bytecode.Add(wide.Left(2)))
	state := f.Let(place.Load(abi.PatternState))
	f.If(state.Ge(zero), func() {
		isAnchored := bytecode.Load8(abi.PatternFlags).Mask(abi.RegExpSticky).
			Or(bytecode.Load(abi.PatternCode + 1).Gt(asm.Int(abi.PatternStateSize)))
		ahead := f.Let(asm.Select(isAnchored, zero, f.least(length.Sub(index), asm.Int(1<<26))))
		counted := f.least(bytecode.Load(abi.PatternCodeLength), asm.Int(mostCountedBytes))
		cost, isEager := f.Let(counted.Mul(asm.Int(hotPerByte)).Plus(hotAt)), f.Let(zero.Load(abi.CompileEagerly))
		f.Block(func(settled label) {
			// A long text counts for a little beforehand, since one call may scan all of it.
			f.If(state.Add(ahead.Right(1)).Ge(cost).Or(isEager), func() {
				isUrgent := ahead.Left(2).Ge(cost).Or(isEager)
				f.Set(state, f.Call(ImportCompileMatcher, bytecode, wide, isUrgent).Xor(asm.Int(-1)))
				f.BrIf(settled, state)
				f.Set(state, cost.Sub(cost.Right(4))) // It asks again after a sixteenth of that heat.
			})
			f.Store(f.static(matchState), 0, asm.Int(heatPerCall))
			before := f.Let(b.fuel)
			outcome := f.Let(f.Call(general("lre_exec"), p...))
			scanned := asm.Select(outcome.Is(abi.MatchFound), found.Load(4).Sub(text).ShrU(wide).Sub(index), ahead)
			estimate := f.least(scanned, asm.Int(1<<26)).Mul(asm.Int(heatPerUnit)).Add(f.static(matchState).Load(0))
			f.Store(place, abi.PatternState, state.Add(f.most(before.Sub(b.fuel), estimate)).Mask(1<<31-1))
			f.Return(outcome)
		})
		f.Store(place, abi.PatternState, state)
	})
	f.require(state.IsNot(-1))
	f.each(found.Plus(8), found.Item(bytecode.Load8(abi.PatternCaptureCount)), 8, func(at expr, _ label) {
		f.Store(at, 0, asm.Long(0))
	})
	work, stack := f.Let(f.static(registers)), f.static(backtracking)
	f.Store(work, matcher.WorkLimit, stack.Plus(firstStackSize-matcher.StackSlack))
	f.Store(work, matcher.WorkStack, stack)
	f.Store(found, 0, asm.Long(0))
	outcome := f.Let(f.CallSlot(matcher.Signature, state.Xor(asm.Int(-1)), found, bytecode, text,
		text.Add(index.Shl(wide)), text.Add(length.Shl(wide)), realm, work, asm.Float(0)))
	f.If(work.Load(matcher.WorkStack).Ne(stack), func() {
		f.Do(f.Call("js_free", realm, work.Load(matcher.WorkStack)))
	})
	f.Return(outcome)
}

func (b *builder) addMatcherHelpers() {
	b.define(matcher.Pause, "i:i", func(f *function, p []expr) {
		f.Loop(func(label) {}) // Every loop is metered, so this one refuels.
		f.Return(f.Call("lre_check_timeout", p[0]))
	})
	b.define(matcher.Canonical, "ii:i", func(f *function, p []expr) { f.Return(f.Call("lre_canonicalize", p...)) })
	b.attempt(matcher.Grow, "iii:i", zero, func(f *function, p []expr) {
		realm, work, top := p[0], p[1], p[2]
		old := f.Let(work.Load(matcher.WorkStack))
		used, isFirst := f.Let(top.Sub(old)), f.Let(old.Eq(f.static(backtracking)))
		f.require(used.Below(1 << 30))
		size := f.Let(used.Add(used.Right(1)).Plus(2 * matcher.StackSlack))
		grown := f.Let(f.Call("js_realloc_rt", runtimeOf(realm), asm.Select(isFirst, zero, old), size))
		f.require(grown)
		f.If(isFirst, func() { f.Copy(grown, old, used) })
		f.Store(work, matcher.WorkStack, grown)
		f.Store(work, matcher.WorkLimit, grown.Add(size).Plus(-matcher.StackSlack))
		f.Return(grown.Add(used))
	})
	b.attempt(matcher.InRanges, "ii:i", zero, func(f *function, p []expr) {
		const firstRange = 3
		instruction, c := p[0], p[1]
		isLong := f.Let(instruction.Load8(0).Is(int64(abi.PatternRange32)))
		mask := f.Let(asm.Select(isLong, asm.Int(-1), asm.Int(0xffff)))
		f.Set(c, asm.Select(mask.LtU(c), mask, c)) // The highest bound stands for all above it.
		low, high := f.Let(zero), f.Let(instruction.Load16(1))
		f.While(low.LtU(high), func() {
			middle := f.Let(low.Add(high).Right(1))
			bounds := f.Let(instruction.Add(middle.Left(2).Shl(isLong)))
			f.IfElse(c.LtU(bounds.Load(firstRange).And(mask)), func() { f.Set(high, middle) }, func() {
				f.ReturnIf(bounds.Add(asm.Int(2).Shl(isLong)).Load(firstRange).And(mask).GeU(c), one)
				f.Set(low, middle.Plus(1))
			})
		})
	})
	b.define(matcher.Repeats, "iiiii:i", func(f *function, p []expr) {
		x, y, bytes, wide, flags := p[0], p[1], p[2], p[3], p[4]
		f.ReturnIf(flags.Mask(abi.RegExpIgnoreCase).Not(), f.Call("memcmp", x, y, bytes).Not())
		isUnicode := flags.Mask(abi.RegExpUnicode).IsNot(0)
		f.each(zero, bytes.ShrU(wide), 1, func(i expr, _ label) {
			folded := func(units expr) expr {
				return f.Call("lre_canonicalize", unitAt(units.Add(i.Shl(wide)), wide), isUnicode)
			}
			f.ReturnIf(folded(x).Ne(folded(y)), zero)
		})
		f.Return(one)
	})
}
