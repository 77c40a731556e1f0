// Package wasm reads and writes WebAssembly's binary format, so that passes can change a module before it is compiled.
//
// It covers WebAssembly 2.0 (vectors, reference types, bulk memory and multiple values), threads, tail calls and
// extended constant expressions. Exception handling is rewritten in terms of those as it is read (exceptions.go). A
// module that uses a later proposal gives an [UnsupportedError].
//
// A pass appends to the lists of a [Module] and never renumbers anything: imports may stand anywhere in a list, and
// [Module.Encode] moves them to the front, as the format requires. Decoding checks every index, so a module's own code
// cannot name what a pass has added. Checking types is left to the runtime.
package wasm

import (
	"fmt"
	"slices"
)

// ValueType is the type of a parameter, a result, a local or a global.
type ValueType = byte

// The value types.
const (
	I32       ValueType = 0x7f
	I64       ValueType = 0x7e
	F32       ValueType = 0x7d
	F64       ValueType = 0x7c
	V128      ValueType = 0x7b
	FuncRef   ValueType = 0x70
	ExternRef ValueType = 0x6f
)

// IsReference reports whether a table can hold values of type t.
func IsReference(t ValueType) bool { return t == FuncRef || t == ExternRef }

// PageSize is the unit of linear memory, in bytes.
const PageSize = 64 << 10

// Type is a function's signature.
type Type struct{ Params, Results []ValueType }

// Key is the same for equal signatures only.
func (t Type) Key() string { return string(t.Params) + ">" + string(t.Results) }

// Function is defined by its Body, or imported from ImportModule under its Name.
type Function struct {
	Name         string
	ImportModule string
	Type         uint32
	Locals       []ValueType
	// Body leaves out the final end. It is nil in a module from [DecodePacked]: see [Module.Bodies].
	Body []Instruction

	// packed is the encoded body, without the final end.
	packed []byte
	// fromUnnamedModule marks an import whose ImportModule is empty, which the format allows.
	fromUnnamedModule bool
}

// IsImported reports whether f has no body in this module.
func (f *Function) IsImported() bool { return f.ImportModule != "" || f.fromUnnamedModule }

// Origin says where a table, a memory or a global is imported from.
type Origin struct{ Module, Name string }

// Global is a global variable.
type Global struct {
	Type    ValueType
	Mutable bool
	// Initial is the first value of a number, as its bits.
	Initial int64
	// Computed is the constant expression that gives the first value in place of Initial, if it is not nil.
	Computed []Instruction
	Import   *Origin
}

// Table is the type of a table.
type Table struct {
	Type     ValueType
	Min, Max uint32
	HasMax   bool
	Import   *Origin
}

// Memory is the type of a memory, apart from Module.MemoryPages.
type Memory struct {
	Max            uint32
	HasMax, Shared bool
	Import         *Origin
}

// Export makes a function, a table, the memory or a global visible to the host.
type Export struct {
	Name  string
	Kind  byte
	Index uint32
}

// The kinds of [Export] and of [Import].
const (
	ExportFunction byte = 0
	ExportTable    byte = 1
	ExportMemory   byte = 2
	ExportGlobal   byte = 3
	ExportTag      byte = 4
)

// Import is an entry of the import section. Index is its position in the list of its kind.
type Import struct {
	Origin
	Kind  byte
	Index uint32
}

// Segment is initial content of the memory, or content for memory.init if it is passive.
type Segment struct {
	Offset uint32
	// Computed is the constant expression that gives the address in place of Offset, if it is not nil.
	Computed []Instruction
	Passive  bool
	Bytes    []byte
}

// ElementMode says when an [Element] is copied to a table.
type ElementMode byte

// The modes of an [Element].
const (
	// Active segments are copied when the module is instantiated.
	Active ElementMode = iota
	// Passive segments are copied by table.init.
	Passive
	// Declarative segments are never copied. They list the functions that ref.func may name.
	Declarative
)

// Element is a segment of references.
type Element struct {
	Mode ElementMode
	Type ValueType
	// Table and Offset, a constant expression, say where an active segment goes.
	Table  uint32
	Offset []Instruction
	// Items each are a ref.func, a ref.null or a global.get.
	Items []Instruction
}

// Custom is a section that has no effect on execution.
type Custom struct {
	Name  string
	Bytes []byte
}

// Module is a decoded module. It refers to the bytes that it was decoded from.
type Module struct {
	Types     []Type
	Functions []*Function
	Globals   []Global
	Exports   []Export
	// Start is the index of the function that runs when the module is instantiated, if there is one.
	Start *uint32

	// Tables may be empty even though Table is not. The module then has one table, of just the size that it needs.
	Tables []Table
	// Table holds the function in each slot of the first table from slot 1 on, since slot 0 is C's null pointer.
	// Compilers of C write one segment of this form, and [Decode] puts it here rather than in Elements. The table is
	// enlarged to hold what a pass appends.
	Table    []uint32
	Elements []Element

	// Memory may be nil even though MemoryPages is not zero. The module then has a memory with no maximum.
	Memory *Memory
	// MemoryPages is the initial size of the memory.
	MemoryPages uint32
	Data        []Segment

	// Imports and Customs are as they were decoded, in order. [Module.Encode] ignores both.
	Imports []Import
	Customs []Custom

	// Rewritten says that the module used exception handling. Tags has the types of each tag's values, and Helpers the
	// imports that have been added. [Module.Encode] leaves out tags and their exports.
	Rewritten bool
	Tags      [][]ValueType
	Helpers   []Import
}

// TypeIndex returns the index of a signature, and adds the signature if the module lacks it.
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

// AddGlobal appends a global and returns its index.
func (m *Module) AddGlobal(g Global) uint32 {
	m.Globals = append(m.Globals, g)
	return uint32(len(m.Globals) - 1)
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

// Referenced returns the functions that segments and the first values of globals name, perhaps with repeats.
func (m *Module) Referenced() []uint32 {
	functions := slices.Clone(m.Table)
	collect := func(code []Instruction) {
		for _, in := range code {
			if in.Op == RefFunc {
				functions = append(functions, uint32(in.Value))
			}
		}
	}
	for _, element := range m.Elements {
		collect(element.Items)
	}
	for _, global := range m.Globals {
		collect(global.Computed)
	}
	return functions
}
