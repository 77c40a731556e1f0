package compiler

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const (
	// engineModule is the name under which a module imports from the engine's instance.
	engineModule = "engine"
	// ExportInstall appends a module's functions to the engine's table, and returns the slot of the first.
	ExportInstall = "install"
)

// Program is a translated function. It never changes.
type Program struct {
	// Entries describe the data that the code must be given.
	Entries []Entry
	// Size is about how many bytes the function adds to a module.
	Size int
	// Digest tells whether translating the function again has changed its code.
	Digest uint64
	// module has the function first, and then the helpers that it imports.
	module *wasm.Module
}

// NewProgram takes a module from [NewModule] whose first function is the code, and whose others are imports.
func NewProgram(m *wasm.Module, entries []Entry) Program {
	const prime = 0x100000001b3
	p := Program{Entries: entries, Size: 100 + len(m.Functions[0].Body)*5/2, module: m}
	for _, in := range m.Functions[0].Body {
		p.Digest = ((p.Digest^uint64(in.Op))*prime ^ uint64(in.Value)) * prime
	}
	return p
}

// Fuel is the first of the globals that every module imports.
var Fuel = asm.Global(0)

var interrupting, epoch = asm.Global(1), asm.Global(2)

// NewModule returns one that imports the engine's memory, table and globals.
func NewModule() *asm.Module {
	from := func(name string) *wasm.Origin { return &wasm.Origin{Module: engineModule, Name: name} }
	m := &asm.Module{Module: &wasm.Module{
		Memory: &wasm.Memory{Import: from(tier.ExportMemory)},
		Tables: []wasm.Table{{Type: wasm.FuncRef, Import: from(tier.ExportTable)}},
	}}
	for _, name := range [...]string{tier.ExportFuel, tier.ExportInterrupting, tier.ExportEpoch} {
		m.AddGlobal(wasm.Global{Type: wasm.I32, Mutable: true, Import: from(name)})
	}
	return m
}

// Import returns the index of one of the engine's functions, whose parameters have the types of the arguments.
func Import(m *asm.Module, name string, result wasm.ValueType, args []asm.Expr) uint32 {
	var t wasm.Type
	for _, arg := range args {
		t.Params = append(t.Params, arg.Type)
	}
	if result != 0 {
		t.Results = []wasm.ValueType{result}
	}
	return m.Add(&wasm.Function{ImportModule: engineModule, Name: name, Type: m.TypeIndex(t)})
}

// Link makes one module of some programs. wazero has a high price for each module, and reuses its working memory only
// within one, so a few functions together compile much faster than each alone.
func Link(programs []Program) []byte {
	m, helpers := NewModule(), map[string]uint32{}
	install := m.New(ExportInstall, ":i")
	var references []wasm.Instruction
	for _, p := range programs {
		indexes := make([]uint32, len(p.module.Functions))
		for i, original := range p.module.Functions {
			index, isKnown := helpers[original.Name]
			if !isKnown {
				f := *original
				f.Type, f.Body = m.TypeIndex(p.module.Types[f.Type]), slices.Clone(f.Body)
				if index = m.Add(&f); f.IsImported() {
					helpers[f.Name] = index
				}
			}
			indexes[i] = index
		}
		body := m.Functions[indexes[0]].Body
		for i := range body {
			if in := &body[i]; in.Op == wasm.Call {
				in.Value = int64(indexes[in.Value])
			}
		}
		asm.Tune(m.Module, m.Functions[indexes[0]])
		reference := wasm.With(wasm.RefFunc, indexes[0])
		install.Emit(reference, wasm.With(wasm.I32Const, 1), wasm.Op(wasm.TableGrow))
		if references = append(references, reference); len(references) > 1 {
			install.Emit(wasm.Op(wasm.Drop))
		}
	}
	m.Elements = []wasm.Element{{Mode: wasm.Declarative, Type: wasm.FuncRef, Items: references}}
	m.Exports = []wasm.Export{{Name: ExportInstall, Kind: wasm.ExportFunction, Index: install.Index}}
	return m.Encode()
}
