package webassembly

import (
	"errors"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// invoke returns the import [wasm.HelperInvoke] of type t. Only rewritten code can call it, and that gives it the index
// of a function of the right type.
func (in *Instance) invoke(t wasm.Type) func(stack []uint64) error {
	s, callee, thrown := in.store, slotsOf(t.Params)-1, slotsOf(t.Results)-1
	return func(stack []uint64) error {
		if s.running.depth == deepestNesting {
			const feature = "WebAssembly that recurs through over %d calls within try blocks"
			return job.Errorf(job.CodeUnsupported, feature, deepestNesting)
		}
		if err := s.chargeStack(); err != nil {
			return err
		}
		in.fuel.Set(uint64(uint32(int32(in.fuel.Get()) - hostFuel)))
		err := in.function(uint32(stack[callee])).callRaw(stack)
		if stack[thrown] = 0; errors.Is(err, ErrThrown) {
			clear(stack[:thrown])
			stack[thrown], err = s.script.Catch()
		}
		return err
	}
}
