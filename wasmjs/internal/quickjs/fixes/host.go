package fixes

import (
	"fmt"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// dropWASI answers every system call but the clock's with "bad file descriptor", inside the module.
func (r *rewriter) dropWASI() error {
	const badDescriptor = 8
	for _, f := range r.Functions {
		switch {
		case f.ImportModule == "":
		case f.Name == ImportClock:
			f.ImportModule = HostModule
		case f.Name == "environ_sizes_get": // The C library exits if this fails.
			f.ImportModule, f.Body = "", []wasm.Instruction{
				wasm.With(wasm.LocalGet, 0), wasm.With(wasm.I32Const, 0), wasm.With(wasm.I32Store, 0),
				wasm.With(wasm.I32Const, 0),
			}
		case len(r.Types[f.Type].Results) == 0:
			f.ImportModule, f.Body = "", []wasm.Instruction{wasm.Op(wasm.Unreachable)}
		default:
			f.ImportModule, f.Body = "", []wasm.Instruction{wasm.With(wasm.I32Const, badDescriptor)}
		}
	}
	return nil
}

// replaceLocalTime asks the host for the zone's offset, the one field of struct tm that QuickJS reads.
func (r *rewriter) replaceLocalTime() error {
	return r.replace("__localtime_r", nil, r.localTimeBody(ImportZoneOffset)...)
}

func (r *rewriter) localTimeBody(importName string) []wasm.Instruction {
	offset := r.addImport(importName, wasm.Type{Params: []byte{wasm.I64}, Results: []byte{wasm.I32}})
	return []wasm.Instruction{
		wasm.With(wasm.LocalGet, 1),
		wasm.With(wasm.LocalGet, 0), wasm.With(wasm.I64Load, 0), wasm.With(wasm.Call, offset),
		wasm.With(wasm.I32Store, abi.TimeZoneOffset),
		wasm.With(wasm.LocalGet, 1),
	}
}

// replaceParseFloat hands JSON's numbers to the host. The C library reads them with 128-bit floats,
// in software.
func (r *rewriter) replaceParseFloat() error {
	parse := r.addImport(ImportParseFloat, wasm.Type{Params: []byte{wasm.I32}, Results: []byte{wasm.F64}})
	return r.replace("strtod", nil, get(0), call(parse))
}

func (r *rewriter) addCallbacks() error {
	r.out.FirstCallback = uint32(len(r.Table)) + 1
	for _, callback := range r.plan.Callbacks {
		r.Table = append(r.Table, r.addImport(callback.Name, callback.Type))
	}
	return nil
}

// exportInvoke replaces all exports with the memory and one function that reaches the entries.
func (r *rewriter) exportInvoke() error {
	count := len(r.plan.Entries)
	var body []wasm.Instruction
	labels := make([]uint32, count+1)
	for i := range labels {
		labels[i] = uint32(i)
		body = append(body, wasm.With(wasm.Block, wasm.Void))
	}
	body = append(body, wasm.With(wasm.LocalGet, 0), wasm.Instruction{Op: wasm.BrTable, Labels: labels},
		wasm.Op(wasm.End))
	for _, name := range r.plan.Entries {
		call, err := r.widenedCall(name)
		if err != nil {
			return err
		}
		body = append(append(body, call...), wasm.Op(wasm.Return), wasm.Op(wasm.End))
	}
	signature := wasm.Type{Params: []byte{wasm.I32}, Results: []byte{wasm.I64}}
	for range MaxArguments {
		signature.Params = append(signature.Params, wasm.I64)
	}
	invoke := r.Add(&wasm.Function{Name: ExportInvoke, Type: r.TypeIndex(signature),
		Body: append(body, wasm.Op(wasm.Unreachable))})
	r.Exports = []wasm.Export{
		{Name: ExportMemory, Kind: wasm.ExportMemory},
		{Name: ExportInvoke, Kind: wasm.ExportFunction, Index: invoke},
	}
	return nil
}

func (r *rewriter) widenedCall(name string) ([]wasm.Instruction, error) {
	index, err := r.Find(name)
	if err != nil {
		return nil, err
	}
	t := r.Types[r.Functions[index].Type]
	if len(t.Params) > MaxArguments {
		return nil, fmt.Errorf("%s has too many parameters", name)
	}
	var code []wasm.Instruction
	for i, param := range t.Params {
		code = append(code, wasm.With(wasm.LocalGet, i+1))
		if param == wasm.I32 {
			code = append(code, wasm.Op(wasm.I32WrapI64))
		}
	}
	code = append(code, wasm.With(wasm.Call, index))
	if len(t.Results) == 0 {
		code = append(code, wasm.With(wasm.I64Const, 0))
	} else if t.Results[0] == wasm.I32 {
		code = append(code, wasm.Op(wasm.I64ExtendI32U))
	}
	return code, nil
}

func (r *rewriter) addIntercepts() error {
	intercepting := r.addExportedGlobal(ExportIntercepting)
	for _, name := range r.plan.Intercepts {
		f, err := r.function(name)
		if err != nil {
			return err
		}
		t := r.Types[f.Type]
		divert := []wasm.Instruction{wasm.With(wasm.GlobalGet, intercepting), wasm.With(wasm.If, wasm.Void)}
		for i := range t.Params {
			divert = append(divert, wasm.With(wasm.LocalGet, i))
		}
		divert = append(divert, wasm.With(wasm.Call, r.addImport(name, t)), wasm.Op(wasm.Return), wasm.Op(wasm.End))
		f.Body = append(divert, f.Body...)
	}
	return nil
}
