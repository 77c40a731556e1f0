package tier

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

type code = []wasm.Instruction

// unwind names the handler that looks for a catch in a call that has thrown.
const unwind = "unwind"

// addHandlers cuts a handler for each opcode out of the interpreter, which has this form:
//
//	block              ;; invariants computes the locals that the C compiler hoisted out of the loop.
//	  block block br_table end  invariants  br end
//	  unwinding
//	end
//	block block loop   ;; A turn runs one opcode.
//	  turn
//	end end end
func (b *builder) addHandlers(loop int) {
	body := b.interpreter.Body
	turn := body[loop+1 : endOf(body, loop)]
	const throwBlocks = 2
	unwindingEnd := loop - throwBlocks - 1
	start := startOf(body, unwindingEnd)
	invariants := body[endOf(body, start+2)+1 : endOf(body, start+1)-1]
	unwinding := body[endOf(body, start+1)+1 : unwindingEnd]

	jump := slices.IndexFunc(turn, func(in wasm.Instruction) bool { return in.Op == wasm.BrTable })
	for op := range abi.OpCount {
		branch := code{wasm.Op(wasm.Drop), wasm.With(wasm.Br, turn[jump].Labels[op])}
		b.addHandler(Handler(op), invariants, reachable(slices.Concat(turn[:jump], branch, turn[jump+1:])), 0)
	}
	b.addHandler(unwind, invariants, unwinding, abi.LabelThrow)
}

// addHandler makes a function of a part of the interpreter. The part's label 0 is the interpreter's firstLabel.
func (b *builder) addHandler(name string, invariants, part code, firstLabel int) {
	f := b.New(name, "ii:i")
	activation, position := f.Params[0], f.Params[1]
	types := slices.Concat(b.Types[b.interpreter.Type].Params, b.interpreter.Locals)
	locals := map[int64]expr{}
	local := func(index int64) expr {
		if _, ok := locals[index]; !ok {
			locals[index] = f.Var(types[index])
		}
		return locals[index]
	}
	// The C compiler reuses a local that is dead, but never one of those that are restored here.
	part = slices.Concat(neededBy(part, invariants), part)
	for _, restored := range stateOf(activation) {
		if slices.ContainsFunc(part, func(in wasm.Instruction) bool { return reads(in, restored.local) }) {
			f.Set(local(restored.local), restored.value)
		}
	}
	pc, top := local(abi.LocalPC), local(abi.LocalStackTop)
	f.Set(pc, activation.Load(activationCode).Add(position.Mask(MaxCode)))
	f.Set(local(abi.LocalOperands), pc.Plus(1))
	f.Set(top, stackTop(activation, position))

	for label := abi.LabelSuspend; label >= firstLabel; label-- {
		f.Open(wasm.Block)
	}
	for _, in := range part {
		if in.Op >= wasm.LocalGet && in.Op <= wasm.LocalTee {
			in.Value = local(in.Value).Code[0].Value
		}
		f.Emit(in)
	}
	leave := func(status int) {
		f.Store(activation, ActivationPosition, positionOf(activation, pc, top).Plus(status))
		f.Return(asm.Int(status))
	}
	used := labelsOf(part)
	for label := firstLabel; label <= abi.LabelSuspend; label++ {
		f.Close()
		switch {
		case !used[label-firstLabel]:
		case label == abi.LabelNext, label == abi.LabelCaught:
			leave(0)
		case label == abi.LabelThrowAtOperands:
			f.Set(pc, local(abi.LocalOperands))
			leave(thrown)
		case label == abi.LabelThrow:
			leave(thrown)
		case label == abi.LabelReturn:
			f.Store(activation, ActivationResult, local(abi.LocalResult))
			leave(Returned)
		case label == abi.LabelSuspend:
			f.Store(activation, ActivationResult, local(abi.LocalResult))
			leave(suspended)
		}
	}
	f.Unreachable()
}

// variable is one of the interpreter's locals, and where a handler finds its value.
type variable struct {
	local int64
	value expr
}

func stateOf(activation expr) []variable {
	frame, realm := activation.Load(ActivationFrame), activation.Load(activationRealm)
	return []variable{
		{abi.LocalCFrame, activation},
		{abi.LocalCallerRealm, activation.Load(activationCaller)},
		{abi.LocalThis, activation.Load64(ActivationThis)},
		{abi.LocalNewTarget, activation.Load64(activationNewTarget)},
		{abi.LocalArgumentCount, activation.Load(activationCount)},
		{abi.LocalPassed, activation.Load(activationPassed)},
		{abi.LocalBody, activation.Load(activationBody)},
		{abi.LocalStack, activation.Load(ActivationStack)},
		{abi.LocalRealm, realm},
		{abi.LocalRuntime, realm.Load(abi.ContextRuntime)},
		{abi.LocalFrame, frame},
		{abi.LocalLocals, frame.Load(abi.FrameLocals)},
		{abi.LocalArguments, frame.Load(abi.FrameArguments)},
		{abi.LocalFunction, frame.Load64(abi.FrameFunction)},
		{abi.LocalObject, frame.Load(abi.FrameFunction)},
		{abi.LocalCaptured, frame.Load(abi.FrameFunction).Load(abi.FunctionCaptured)},
	}
}

func reads(in wasm.Instruction, local int64) bool { return in.Op == wasm.LocalGet && in.Value == local }

// neededBy returns the assignments among the invariants that a part of the interpreter depends on.
func neededBy(part, invariants code) (needed code) {
	isRead := func(in wasm.Instruction) bool {
		if in.Op != wasm.LocalSet && in.Op != wasm.LocalTee {
			return false
		}
		readsIt := func(other wasm.Instruction) bool { return reads(other, in.Value) }
		return slices.ContainsFunc(needed, readsIt) || in.Value != abi.LocalOperands &&
			slices.ContainsFunc(part, readsIt)
	}
	// The last assignment sets LocalOperands, which the others use as a temporary.
	var last code
	for end := len(invariants); end > 0; {
		start := end - 1
		for start > 0 && invariants[start-1].Op != wasm.LocalSet {
			start--
		}
		if last == nil {
			last = invariants[start:end]
		} else if slices.ContainsFunc(invariants[start:end], isRead) {
			needed = slices.Concat(invariants[start:end], needed)
		}
		end = start
	}
	return slices.Concat(needed, last)
}

// endOf returns the position of the end that closes the construct opened at start.
func endOf(body code, start int) int { return match(body, start, 1) }

// startOf returns the position of the construct that an end closes.
func startOf(body code, end int) int { return match(body, end, -1) }

func match(body code, at, direction int) int {
	for depth := 0; ; at += direction {
		if body[at].Op.Opens() {
			depth++
		} else if body[at].Op == wasm.End {
			depth--
		}
		if depth == 0 {
			return at
		}
	}
}

// targets returns the labels that an instruction may branch to.
func targets(in wasm.Instruction) []uint32 {
	if in.Op == wasm.Br || in.Op == wasm.BrIf {
		return []uint32{uint32(in.Value)}
	}
	return in.Labels
}

// labelsOf returns the labels outside a balanced stretch of code that it branches to.
func labelsOf(body code) map[int]bool {
	used, depth := map[int]bool{}, 0
	for _, in := range body {
		if in.Op.Opens() {
			depth++
		} else if in.Op == wasm.End {
			depth--
		}
		for _, label := range targets(in) {
			used[int(label)-depth] = true
		}
	}
	return used
}

// reachable returns a balanced stretch of code without what cannot be reached, and without the blocks that nothing
// branches to. The interpreter has no ifs, and its blocks leave no values.
func reachable(body code) (kept code) {
	isLive, isTarget, live := make([]bool, len(body)), make([]bool, len(body)), true
	var open []int
	for i := range body {
		switch in := &body[i]; {
		case in.Op.Opens():
			open = append(open, i)
		case in.Op == wasm.End:
			start := open[len(open)-1]
			open = open[:len(open)-1]
			isTarget[i] = isTarget[start]
			live = live || isTarget[i] && body[start].Op == wasm.Block
		case live:
			isLive[i] = true
			for _, label := range targets(*in) {
				if int(label) < len(open) {
					isTarget[open[len(open)-1-int(label)]] = true
				}
			}
			live = in.Op != wasm.Br && in.Op != wasm.BrTable && in.Op != wasm.Return && in.Op != wasm.Unreachable
		}
	}
	// depths has, for the outside and for each open construct, how many of those around it are kept.
	depths := []uint32{0}
	relabel := func(label uint32) uint32 {
		inner := uint32(len(depths) - 1)
		if label >= inner {
			return depths[inner] + label - inner
		}
		return depths[inner] - depths[inner-label]
	}
	for i := range body {
		in := body[i]
		switch {
		case in.Op.Opens() && isTarget[i]:
			depths = append(depths, depths[len(depths)-1]+1)
		case in.Op.Opens():
			depths = append(depths, depths[len(depths)-1])
		case in.Op == wasm.End:
			depths = depths[:len(depths)-1]
		case !isLive[i]:
		case in.Op == wasm.Br, in.Op == wasm.BrIf:
			in.Value = int64(relabel(uint32(in.Value)))
		case in.Op == wasm.BrTable:
			in.Labels = slices.Clone(in.Labels)
			for j, label := range in.Labels {
				in.Labels[j] = relabel(label)
			}
		}
		if isLive[i] || isTarget[i] {
			kept = append(kept, in)
		}
	}
	return kept
}
