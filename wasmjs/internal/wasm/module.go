// Package wasm reads and writes the part of the WebAssembly binary format that QuickJS's build
// uses: one memory, one table, active segments, and no vector or exception instructions.
package wasm

import (
	"fmt"
	"slices"
)

// ValueType is the type of a parameter, a result, a local or a global.
type ValueType = byte

// The value types.
const (
	I32 ValueType = 0x7f
	I64 ValueType = 0x7e
	F32 ValueType = 0x7d
	F64 ValueType = 0x7c
)

// PageSize is the unit of linear memory, in bytes.
const PageSize = 64 << 10

// Type is a function's signature.
type Type struct{ Params, Results []ValueType }

// Function is defined by its Body, or imported from ImportModule under its Name.
type Function struct {
	Name         string
	ImportModule string
	Type         uint32
	Locals       []ValueType
	// Body leaves out the final end.
	Body []Instruction
}

// Global is a global variable with a constant initial value.
type Global struct {
	Type    ValueType
	Mutable bool
	Initial int64
}

// Export makes a function, the memory or a global visible to the host.
type Export struct {
	Name  string
	Kind  byte
	Index uint32
}

// The kinds of [Export].
const (
	ExportFunction byte = 0
	ExportMemory   byte = 2
	ExportGlobal   byte = 3
)

// Segment is initial content of the memory.
type Segment struct {
	Offset uint32
	Bytes  []byte
}

// Module is a decoded module. Imported functions may stand anywhere in Functions: [Module.Encode]
// renumbers them.
type Module struct {
	Types     []Type
	Functions []*Function
	Globals   []Global
	Exports   []Export
	// Table holds the function in each slot from slot 1 on, since slot 0 is C's null pointer.
	Table       []uint32
	MemoryPages uint32
	Data        []Segment
}

// TypeIndex returns the index of a signature, adding it if need be.
func (m *Module) TypeIndex(t Type) uint32 {
	index := slices.IndexFunc(m.Types, func(other Type) bool {
		return slices.Equal(t.Params, other.Params) && slices.Equal(t.Results, other.Results)
	})
	if index < 0 {
		index = len(m.Types)
		m.Types = append(m.Types, t)
	}
	return uint32(index)
}

// Add appends a function and returns its index.
func (m *Module) Add(f *Function) uint32 {
	m.Functions = append(m.Functions, f)
	return uint32(len(m.Functions) - 1)
}

// Find returns the index of the function that has this name or is exported under it.
func (m *Module) Find(name string) (uint32, error) {
	if index := slices.IndexFunc(m.Functions, func(f *Function) bool { return f.Name == name }); index >= 0 {
		return uint32(index), nil
	}
	for _, export := range m.Exports {
		if export.Kind == ExportFunction && export.Name == name {
			return export.Index, nil
		}
	}
	return 0, fmt.Errorf("the module has no function %s", name)
}

// AddLocal gives f another local and returns its index.
func (m *Module) AddLocal(f *Function, t ValueType) int64 {
	f.Locals = append(f.Locals, t)
	return int64(len(m.Types[f.Type].Params) + len(f.Locals) - 1)
}
