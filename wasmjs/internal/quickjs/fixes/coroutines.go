package fixes

import (
	"fmt"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// These are the fields of the state of a suspended generator or async function.
const (
	slotsField        = abi.SuspendedFrame + abi.FrameArguments
	capturesField     = abi.SuspendedFrame + abi.FrameReferences
	captureCountField = abi.SuspendedFrame + abi.FrameReferenceSize
	slotsEndField     = abi.SuspendedFrame + abi.FrameStackTop
)

// keepCapturedFrames fixes a use after free in the cycle collector, which does not see that a
// closure holds a variable of a suspended generator or async function. One that only such a closure
// could wake was freed as garbage. Here the collector skips the slots of a frame with a captured
// variable, so what they hold counts as alive. The price is that such a frame, if abandoned within
// a cycle, stays until the job ends.
func (r *rewriter) keepCapturedFrames() error {
	slotsEnd := r.addSlotsEnd()
	// The collector's passes must all see the same edges, so every inlined copy has to be found.
	for _, marker := range []struct {
		name   string
		copies int
	}{{"JS_RunGC", 3}, {"js_generator_mark", 1}, {"js_async_generator_mark", 1}} {
		f, err := r.function(marker.name)
		if err != nil {
			return err
		}
		var body code
		found := 0
		for i, in := range f.Body {
			if !loadsSlotsEnd(f.Body[i:]) {
				body = append(body, in)
				continue
			}
			body = append(body, i32(int(in.Value)-slotsEndField), op(wasm.I32Add), call(slotsEnd))
			found++
		}
		if found != marker.copies {
			return fmt.Errorf("%s marks suspended frames in %d places, not %d", marker.name, found, marker.copies)
		}
		f.Body = body
	}
	return nil
}

// loadsSlotsEnd recognises the start of "if the slots have an end, mark from the first to it".
func loadsSlotsEnd(body code) bool {
	shape := []wasm.Opcode{wasm.I32Load, wasm.LocalTee, wasm.I32Eqz, wasm.BrIf, wasm.LocalGet, wasm.I32Load}
	return len(body) >= len(shape) &&
		slices.EqualFunc(body[:len(shape)], shape, func(in wasm.Instruction, want wasm.Opcode) bool {
			return in.Op == want
		}) &&
		body[0].Value-body[len(shape)-1].Value == slotsEndField-slotsField
}

// addSlotsEnd adds a function that returns the end of a frame's slots, or null if one is captured.
func (r *rewriter) addSlotsEnd() uint32 {
	const state, left = 0, 1
	const pointerSize, countMask = 4, 0xffff
	return r.Add(&wasm.Function{
		Name:   "uncaptured_slots_end",
		Type:   r.TypeIndex(wasm.Type{Params: []byte{wasm.I32}, Results: []byte{wasm.I32}}),
		Locals: []byte{wasm.I32},
		Body: code{
			get(state), load(captureCountField), i32(countMask), op(wasm.I32And), set(left),
			open(wasm.Loop), get(left), open(wasm.If),
			get(left), i32(1), op(wasm.I32Sub), tee(left), i32(pointerSize), op(wasm.I32Mul),
			get(state), load(capturesField), op(wasm.I32Add), load(0),
			op(wasm.I32Eqz), wasm.With(wasm.BrIf, 1),
			i32(0), op(wasm.Return),
			op(wasm.End), op(wasm.End),
			get(state), load(slotsEndField),
		},
	})
}
