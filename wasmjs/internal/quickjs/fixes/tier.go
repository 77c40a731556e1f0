package fixes

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// addSecondTier adds what compiled code needs of the engine. Package tier explains it.
func (r *rewriter) addSecondTier() error {
	f, err := r.function(abi.Interpreter)
	if err != nil {
		return err
	}
	d, err := findDispatch(f.Body)
	if err != nil {
		return err
	}
	if d.pc != abi.LocalPC || d.operands != abi.LocalOperands || d.function != abi.LocalBody {
		return errors.New("the interpreter's locals have moved")
	}
	r.addImport(ImportRefuel, wasm.Type{})
	r.addImport(tier.ImportSample, asm.Signature("i:"))
	r.addImport(tier.ImportCompile, asm.Signature("ii:"))
	r.addImport(tier.ImportCallee, asm.Signature("i:"))
	globals := tier.Globals{
		Fuel:         asm.Global(r.globals[ExportFuel]),
		Epoch:        asm.Global(r.addExportedGlobal(tier.ExportEpoch)),
		Interrupting: asm.Global(r.globals[ExportInterrupting]),
	}
	r.Globals[r.globals[tier.ExportEpoch]].Initial = 1
	return r.write(func(m *asm.Module) { r.out.Tier = tier.Add(m, f, d.loop, globals) })
}

// watchForHotCode changes the two places where the metered interpreter pays for a function: before its loop, and after
// a jump. Running out of fuel there becomes a sample of where the time goes, and the chance to leave for the second
// tier. A jump therefore costs no more than it did.
func (r *rewriter) watchForHotCode(f *wasm.Function, refuel uint32) error {
	d, err := findDispatch(f.Body)
	if err != nil {
		return err
	}
	atEntry, afterJump := d.loop-2, endOf(f.Body, d.loop)-3
	for _, at := range [...]int{atEntry, afterJump} {
		if f.Body[at].Op != wasm.Call || f.Body[at].Value != int64(refuel) {
			return errors.New("the interpreter is not metered where it was")
		}
	}
	return r.write(func(m *asm.Module) {
		wanted, leave := tier.HandOver(m)
		f.Body = slices.Replace(f.Body, afterJump, afterJump+1, leave...)
		f.Body = slices.Replace(f.Body, atEntry-1, atEntry+1,
			slices.Concat(wanted.Code, code{op(wasm.I32Or), open(wasm.If)}, leave)...)
	})
}

// exportForCompiledCode comes last, since the search for recursion takes an export for a target of indirect calls.
func (r *rewriter) exportForCompiledCode() error {
	for index, f := range r.Functions {
		if tier.IsHelper(f.Name) {
			r.Exports = append(r.Exports, wasm.Export{Name: f.Name, Kind: wasm.ExportFunction, Index: uint32(index)})
		}
	}
	r.Exports = append(r.Exports, wasm.Export{Name: tier.ExportTable, Kind: wasm.ExportTable})
	r.Tables[0].HasMax = false
	r.out.Tier.Types = r.Types
	return nil
}
