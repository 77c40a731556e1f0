package fixes

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/meter"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// jumpFuel is the price of a jump or a call in JavaScript, and of the opcodes before it. In a long function, where
// those may be many, each kilobyte of bytecode adds a unit.
const jumpFuel, bytecodePerUnit = 5, 10

// addFuel charges fuel on every cycle that execution can take, whatever the memory holds. The interpreter's own loop
// turns too often for that, so it pays only for the turns whose program counter cannot be proved to advance.
func (r *rewriter) addFuel() error {
	if r.plan.Unmetered {
		return nil
	}
	interpreter, err := r.Find(abi.Interpreter)
	if err != nil {
		return err
	}
	f := r.Functions[interpreter]
	d, err := findDispatch(f.Body)
	if err != nil {
		return err
	}
	free := map[int]bool{}
	for at, advances := range d.advancingBranches(f.Body[d.loop+1 : endOf(f.Body, d.loop)]) {
		free[d.loop+1+at] = advances
	}
	refuel, err := r.Find(ImportRefuel)
	if err != nil {
		return err
	}
	meter.AddFuel(r.Module, meter.Fuel{
		Counter: r.globals[ExportFuel], Refuel: refuel, Flat: r.recursive,
		Dispatch: &meter.Dispatch{Function: interpreter, Loop: d.loop, Free: free, Price: code{
			get(d.function), load(abi.BodyCodeLength), i32(bytecodePerUnit), op(wasm.I32ShrU),
			i32(jumpFuel), op(wasm.I32Add),
		}},
	})
	return r.watchForHotCode(f, refuel)
}
