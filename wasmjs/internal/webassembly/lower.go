package webassembly

import (
	"slices"
	"strconv"

	"github.com/jsandbox/jsandbox/wasmjs/internal/meter"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Lowering turns a module into one that wazero can link and the host can control:
//
//   - wazero links by name, and only to other modules, while JavaScript passes each import as an object. So every
//     table, and every global that can be shared, lives in a small module of its own, a holder, and is imported from
//     there. The host checks limits and mutability itself.
//   - Growing a memory or a table, and waiting, go through the host, which applies the job's limits.
//   - A function reference is an address of the host's, and wazero makes a new one, which it never frees, each time
//     that a segment or ref.func names the function. So all of an instance's references are made once, into a table of
//     slots. From that table the host learns which function an address stands for, and through it the host calls them.
//   - Initialization becomes a function, so that it can read the holders, and trap as the specification says.

// The modules that a lowered module imports from, apart from the holders of its tables and globals.
const (
	hostModule   = "host"
	stateModule  = "state"
	memoryModule = "memory"
)

// The functions of hostModule. It also has each of the original's imported functions, named by its index.
const (
	importRefuel     = "refuel"
	importOverflow   = "overflow"
	importGrowMemory = "grow_memory"
	importGrowTable  = "grow_table"
	importWait       = "wait"
)

// The exports of lowered modules, of holders and of stateModule.
const (
	exportValue      = "value"
	exportFuel       = "fuel"
	exportInitialize = "initialize"
	exportSlot       = "slot"
	exportAccess     = "access"
	exportRoom       = "room"
	exportSite       = "site"
)

func tableName(index int) string  { return "table" + strconv.Itoa(index) }
func globalName(index int) string { return "global" + strconv.Itoa(index) }

func holderOrigin(module string) *wasm.Origin { return &wasm.Origin{Module: module, Name: exportValue} }

// callerName is the export that calls the function in a slot, given as its last argument.
func callerName(typeIndex uint32) string { return "call" + strconv.Itoa(int(typeIndex)) }

type code = []wasm.Instruction

func get(local int) wasm.Instruction     { return wasm.With(wasm.LocalGet, local) }
func op(op wasm.Opcode) wasm.Instruction { return wasm.Op(op) }

func i32[N int | int64 | uint32](value N) wasm.Instruction {
	return wasm.With(wasm.I32Const, int64(int32(value)))
}

// blueprint is a lowered module, and what the host must know of the original to make an instance of it.
type blueprint struct {
	Binary []byte
	// Imports ends with so many Helpers, which are for exceptions.
	Imports []wasm.Import
	Helpers int
	Tags    []string
	Exports []wasm.Export
	Customs []wasm.Custom
	Types   []wasm.Type
	// FunctionTypes has the type of each function. Equal signatures have the same index.
	FunctionTypes []uint32
	Tables        []tableType
	Globals       []globalType
	HasMemory     bool
	Memory        memoryType
	// Slots has the function in each slot, or -1, and SlotOf has a slot for each function that is in one.
	Slots  []int32
	SlotOf map[uint32]uint32
	// Segments is the number of data and element segments.
	Segments int
	Cost     cost
}

type globalType struct {
	Type    wasm.ValueType
	Mutable bool
	// Held says that the global lives in a holder, and Visible that it does not but the module exports it.
	Held, Visible bool
}

type lowering struct {
	*wasm.Module
	*blueprint
	// slots is the table of references, and site the global that tells traps apart.
	slots, site uint32
	// unlisted holds the references that need a slot and are in no segment.
	unlisted   code
	initialize code
	// helpers holds the functions that take the place of instructions.
	helpers map[wasm.Opcode]uint32
}

// lower changes m, which must have decoded but need not be valid.
func lower(m *wasm.Module) (*blueprint, error) {
	l := &lowering{Module: m, blueprint: describe(m), helpers: map[wasm.Opcode]uint32{}}
	if err := l.assignSlots(); err != nil {
		return nil, err
	}
	l.redirectImports()
	l.slots = uint32(len(m.Tables))
	l.site = l.importState(exportSite)
	m.Exports = nil
	l.lowerGlobals()
	l.lowerSegments()
	l.lowerBodies()
	l.addEntries()

	none := m.TypeIndex(wasm.Type{})
	fuel := meter.Fuel{Counter: m.AddGlobal(wasm.Global{Type: wasm.I32, Mutable: true})}
	fuel.Refuel = l.importHost(importRefuel, none)
	l.export(exportFuel, wasm.ExportGlobal, fuel.Counter)
	depth := meter.Depth{Room: l.importState(exportRoom), Overflow: l.importHost(importOverflow, none)}
	meter.GuardDepth(m, meter.Recursive(m, meter.Calls{ForeignTargets: true}), depth)
	meter.AddFuel(m, fuel)
	return l.blueprint, nil
}

func describe(m *wasm.Module) *blueprint {
	b := &blueprint{
		Imports: slices.Concat(m.Imports, m.Helpers), Helpers: len(m.Helpers), Exports: m.Exports,
		Types: slices.Clip(m.Types), SlotOf: map[uint32]uint32{}, Segments: len(m.Data) + len(m.Elements),
	}
	for _, types := range m.Tags {
		b.Tags = append(b.Tags, string(types))
	}
	for _, custom := range m.Customs {
		b.Customs = append(b.Customs, wasm.Custom{Name: custom.Name, Bytes: slices.Clone(custom.Bytes)})
	}
	canonical, byKey := make([]uint32, len(m.Types)), map[string]uint32{}
	for index, t := range slices.Backward(m.Types) {
		byKey[t.Key()] = uint32(index)
	}
	for index, t := range m.Types {
		canonical[index] = byKey[t.Key()]
	}
	for _, f := range m.Functions {
		b.FunctionTypes = append(b.FunctionTypes, canonical[f.Type])
	}
	for _, t := range m.Tables {
		b.Tables = append(b.Tables, tableType{t.Type, Limits{t.Min, t.Max, t.HasMax}})
	}
	for _, g := range m.Globals {
		b.Globals = append(b.Globals, globalType{Type: g.Type, Mutable: g.Mutable, Held: g.Import != nil})
	}
	for _, export := range m.Exports {
		if export.Kind == wasm.ExportGlobal {
			g := &b.Globals[export.Index]
			g.Held = g.Held || g.Mutable
			g.Visible = !g.Held
		}
	}
	if b.HasMemory = m.Memory != nil; b.HasMemory {
		b.Memory = memoryType{Limits{m.MemoryPages, m.Memory.Max, m.Memory.HasMax}, m.Memory.Shared}
	}
	return b
}

func (l *lowering) importHost(name string, typeIndex uint32) uint32 {
	return l.Add(&wasm.Function{ImportModule: hostModule, Name: name, Type: typeIndex})
}

func (l *lowering) importState(name string) uint32 {
	origin := &wasm.Origin{Module: stateModule, Name: name}
	return l.AddGlobal(wasm.Global{Type: wasm.I32, Mutable: true, Import: origin})
}

func (l *lowering) export(name string, kind byte, index uint32) {
	l.Module.Exports = append(l.Module.Exports, wasm.Export{Name: name, Kind: kind, Index: index})
}

// assignSlots gives a slot to each item of each segment, in order, and then to the other functions that can be named.
func (l *lowering) assignSlots() error {
	for _, element := range l.Elements {
		for _, item := range element.Items {
			if item.Op == wasm.GlobalGet || element.Type != wasm.FuncRef {
				// wazero reads such items as null.
				return &wasm.UnsupportedError{Proposal: "element segments of globals or external references"}
			}
			if item.Op == wasm.RefFunc {
				l.SlotOf[uint32(item.Value)] = uint32(len(l.Slots))
				l.Slots = append(l.Slots, int32(item.Value))
			} else {
				l.Slots = append(l.Slots, -1)
			}
		}
	}
	named := l.Referenced()
	for _, export := range l.blueprint.Exports {
		if export.Kind == wasm.ExportFunction {
			named = append(named, export.Index)
		}
	}
	for _, index := range named {
		if _, ok := l.SlotOf[index]; !ok {
			l.SlotOf[index], l.Slots = uint32(len(l.Slots)), append(l.Slots, int32(index))
			l.unlisted = append(l.unlisted, wasm.With(wasm.RefFunc, index))
		}
	}
	return nil
}

func (l *lowering) redirectImports() {
	for index, f := range l.Functions {
		if f.IsImported() {
			f.ImportModule, f.Name = hostModule, strconv.Itoa(index)
		}
	}
	for index, t := range l.Module.Tables {
		l.Module.Tables[index] = wasm.Table{Type: t.Type, Import: holderOrigin(tableName(index))}
	}
	// A job has one thread, so wazero need not know that a memory is shared. Its code is faster that way.
	if memory := l.Module.Memory; memory != nil && memory.Import != nil {
		l.Module.Memory, l.MemoryPages = &wasm.Memory{Import: holderOrigin(memoryModule)}, 0
	} else if memory != nil {
		l.Module.Memory = &wasm.Memory{}
	}
}

func needsInstance(in wasm.Instruction) bool { return in.Op == wasm.GlobalGet || in.Op == wasm.RefFunc }

func (l *lowering) lowerGlobals() {
	for index, t := range l.blueprint.Globals {
		g := &l.Module.Globals[index]
		if g.Import == nil && (t.Held || slices.ContainsFunc(g.Computed, needsInstance)) {
			l.initialize = append(append(l.initialize, g.Expression()...), wasm.With(wasm.GlobalSet, index))
			*g = wasm.Global{Type: t.Type, Mutable: true}
		}
		if t.Held {
			g.Mutable, g.Import = true, holderOrigin(globalName(index))
		} else if t.Visible || t.Type == wasm.ExternRef { // The host must find every external reference.
			l.export(globalName(index), wasm.ExportGlobal, uint32(index))
		}
	}
}

func (l *lowering) lowerSegments() {
	l.Elements = append(l.Elements, wasm.Element{Mode: wasm.Declarative, Type: wasm.FuncRef, Items: l.unlisted})
	var fillSlots code
	slot := 0
	for index := range l.Elements {
		e := &l.Elements[index]
		copyTo := func(table uint32) code {
			return code{i32(0), i32(len(e.Items)), {Op: wasm.TableInit, Value: int64(index), Table: table}}
		}
		if len(e.Items) > 0 {
			fillSlots = append(append(fillSlots, i32(slot)), copyTo(l.slots)...)
			slot += len(e.Items)
		}
		if e.Mode == wasm.Active {
			l.initialize = append(append(l.initialize, e.Offset...), copyTo(e.Table)...)
		}
		if e.Mode != wasm.Passive {
			l.initialize = append(l.initialize, wasm.With(wasm.ElemDrop, index))
		}
		e.Mode, e.Offset = wasm.Passive, nil
	}
	l.initialize = append(fillSlots, l.initialize...)
	l.Module.Tables = append(l.Module.Tables, wasm.Table{Type: wasm.FuncRef, Min: uint32(slot)})

	// Modules have thousands of data segments, so they become code only where an address depends on a global.
	if slices.ContainsFunc(l.Data, func(s wasm.Segment) bool { return s.Computed != nil }) {
		for index, segment := range l.Data {
			if !segment.Passive {
				l.initialize = append(append(l.initialize, segment.Expression()...), i32(0), i32(len(segment.Bytes)),
					wasm.With(wasm.MemoryInit, index), wasm.With(wasm.DataDrop, index))
				l.Data[index].Passive = true
			}
		}
	}
	if l.Start != nil {
		l.initialize, l.Start = append(l.initialize, wasm.With(wasm.Call, *l.Start)), nil
	}
	l.addEntry(exportInitialize, wasm.Type{}, l.initialize)
}

func (l *lowering) addEntry(name string, t wasm.Type, body code) {
	l.Module.Types = append(l.Module.Types, t)
	l.export(name, wasm.ExportFunction, l.Add(&wasm.Function{Type: uint32(len(l.Module.Types) - 1), Body: body}))
}

func (l *lowering) addEntries() {
	if l.HasMemory {
		l.export(exportValue, wasm.ExportMemory, 0)
	}
	l.addEntry(exportSlot, wasm.Type{Params: []byte{wasm.I32}, Results: []byte{wasm.FuncRef}},
		code{get(0), {Op: wasm.TableGet, Table: l.slots}})
	added := map[uint32]bool{}
	for _, function := range l.Slots {
		if function < 0 || added[l.FunctionTypes[function]] {
			continue
		}
		index := l.FunctionTypes[function]
		added[index] = true
		t := l.Module.Types[index]
		var body code
		for local := range len(t.Params) + 1 {
			body = append(body, get(local))
		}
		body = append(body, wasm.Instruction{Op: wasm.CallIndirect, Value: int64(index), Table: l.slots})
		t.Params = append(slices.Clip(t.Params), wasm.I32)
		l.addEntry(callerName(index), t, body)
	}
}
