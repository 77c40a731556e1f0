package webassembly

import (
	"context"
	"errors"
	"strconv"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Instance is an instance of a module.
type Instance struct {
	Handle
	*blueprint
	store  *Store
	module api.Module

	// functions has those that were imported from other instances, and those that the script has come to know.
	functions map[uint32]*Function
	memory    *Memory
	tables    []*Table
	// globals has those that are shared, or that may hold an external reference.
	globals map[uint32]*Global

	fuel api.MutableGlobal
	// slice is the fuel that the instance was last given.
	slice int32
	// callers holds, by type, the callers that are not in use.
	callers    map[uint32]*[]*caller
	slotReader api.Function
	references []uint64
}

// Extern is what the script gives for an import.
type Extern struct {
	// ID is that of a function, a table, a memory or a global, or zero if the import is none of these.
	ID int
	// Value is otherwise the callable for Script.CallImport, or the value of a constant. An import that has neither an
	// ID nor a value gives a LinkError.
	Value    uint64
	HasValue bool
}

// ConstantType returns the type of the value that can stand for an import, or zero if it must be an object.
func (m *Module) ConstantType(position int) wasm.ValueType {
	if entry := m.blueprint.Imports[position]; entry.Kind == wasm.ExportGlobal {
		if t := m.blueprint.Globals[entry.Index]; !t.Mutable {
			return t.Type
		}
	}
	return 0
}

// Link returns an instance that is not yet initialized. There must be an [Extern] for each import.
func (s *Store) Link(m *Module, externs []Extern) (*Instance, error) {
	b := m.blueprint
	if len(externs) != len(b.Imports) {
		return nil, errUnknownObject
	}
	if err := s.createState(); err != nil {
		return nil, err
	}
	o := s.newOwner(int64(b.Memory.Min) * wasm.PageSize)
	if err := s.checkImports(b, externs); err != nil {
		s.Release(o.id)
		return nil, err
	}
	in := &Instance{
		blueprint: b, store: s, functions: map[uint32]*Function{}, globals: map[uint32]*Global{},
		tables: make([]*Table, len(b.Tables)), callers: map[uint32]*[]*caller{},
	}
	for position, entry := range b.Imports {
		if entry.Kind == wasm.ExportMemory {
			s.Release(o.id)
			in.memory, _ = Find[*Memory](s, externs[position].ID)
			o = in.memory.owner
		}
	}
	in.Handle = s.adopt(o, in)
	o.calls++ // Pinning runs JavaScript, which must not free it meanwhile.
	err := in.link(m, externs)
	if o.calls--; err != nil && in.memory != nil && in.memory.module == nil {
		s.Release(o.id)
	}
	return in, err
}

func (in *Instance) link(m *Module, externs []Extern) error {
	const slotSize, definitionSize, importSize = 300, 100, 2 << 10
	s := in.store
	size := slotSize*len(in.Slots) + definitionSize*(len(in.Globals)+in.Segments) + importSize*len(in.Imports)
	if err := errors.Join(s.charge(in.owner, int64(size)+2*callerSize), s.job.Burn(int64(size/10))); err != nil {
		return err
	}
	if err := in.takeImports(externs); err != nil {
		return err
	}
	providers := map[string]api.Module{stateModule: s.state}
	ctx := experimental.WithImportResolver(context.Background(), func(name string) api.Module {
		return providers[name]
	})
	if err := in.defineShared(providers); err != nil {
		return err
	}
	var err error
	if providers[hostModule], err = in.hostFunctions(externs); err != nil {
		return err
	}
	definesMemory := in.HasMemory && in.memory == nil
	if definesMemory {
		if in.memory, err = s.allocateMemory(in.owner, in.Memory); err != nil {
			return err
		}
		ctx = in.memory.asAllocator(ctx)
	} else if in.HasMemory {
		providers[memoryModule] = in.memory.module
	}
	if in.module, err = s.instantiate(ctx, in.owner, m.compiled); err != nil {
		if failed, ok := errors.AsType[*Error](trap(err, 0, 0)); ok {
			return errorOf(failed.Class, "data segment is out of bounds")
		}
		return err
	}
	if definesMemory {
		in.memory.module = in.module
	}
	in.fuel, _ = in.module.ExportedGlobal(exportFuel).(api.MutableGlobal)
	for index, t := range in.Globals {
		if !t.Held && (t.Visible || t.Type == wasm.ExternRef) {
			g := &Global{Type: t.Type, store: s, value: in.module.ExportedGlobal(globalName(index))}
			g.Handle, in.globals[uint32(index)] = s.adopt(in.owner, g), g
		}
	}
	return nil
}

// takeImports records the objects that the instance imports, which checkImports has accepted.
func (in *Instance) takeImports(externs []Extern) (err error) {
	s := in.store
	var others []*owner
	constants := map[uint32]uint64{}
	for position, entry := range in.Imports {
		switch object := s.objects[externs[position].ID].(type) {
		case *Function:
			in.functions[entry.Index], others = object, append(others, object.owner)
		case *Table:
			in.tables[entry.Index], others = object, append(others, object.owner)
		case *Global:
			if in.globals[entry.Index], others = object, append(others, object.owner); object.holder == nil {
				if constants[entry.Index], err = object.Get(); err != nil {
					return err
				}
			}
		case nil:
			if entry.Kind == wasm.ExportGlobal {
				constants[entry.Index] = externs[position].Value
			}
		}
	}
	s.entangle(in.owner, others...)
	for index, value := range constants {
		if in.globals[index], err = s.newGlobal(in.owner, in.Globals[index], value); err != nil {
			return err
		}
	}
	return nil
}

// defineShared makes the tables and the shared globals that the module defines, and lists the holders of all.
func (in *Instance) defineShared(providers map[string]api.Module) (err error) {
	for index, t := range in.Tables {
		if in.tables[index] == nil {
			if in.tables[index], err = in.store.newTable(in.owner, t, 0); err != nil {
				return err
			}
		}
		providers[tableName(index)] = in.tables[index].holder
	}
	for index, t := range in.Globals {
		if !t.Held {
			continue
		}
		if in.globals[uint32(index)] == nil {
			if in.globals[uint32(index)], err = in.store.newGlobal(in.owner, t, 0); err != nil {
				return err
			}
		}
		providers[globalName(index)] = in.globals[uint32(index)].holder
	}
	return nil
}

// hostFunctions returns the instance's own hostModule.
func (in *Instance) hostFunctions(externs []Extern) (api.Module, error) {
	s := in.store
	builder := s.runtime.NewHostModuleBuilder(hostModule)
	define := func(name string, t wasm.Type, run func(stack []uint64) error) {
		call := api.GoFunc(func(_ context.Context, stack []uint64) { s.unwindOn(run(stack)) })
		builder.NewFunctionBuilder().WithGoFunction(call, t.Params, t.Results).Export(name)
	}
	define(importRefuel, wasm.Type{}, in.refuel)
	define(importOverflow, wasm.Type{}, func([]uint64) error { return errOverflow })
	define(importGrowMemory, growMemoryType, in.growMemory)
	define(importGrowTable, growTableType, in.growTable)
	define(importWait, waitType, in.wait)
	for position, entry := range in.Imports {
		if entry.Kind != wasm.ExportFunction {
			continue
		}
		name, t := strconv.Itoa(int(entry.Index)), in.Types[in.FunctionTypes[entry.Index]]
		if position >= len(in.Imports)-in.Helpers && entry.Name == wasm.HelperInvoke {
			define(name, t, in.invoke(t))
		} else {
			define(name, t, in.importCall(t, in.functions[entry.Index], externs[position].Value))
		}
	}
	compiled, err := builder.Compile(context.Background())
	if err != nil {
		return nil, err
	}
	in.owner.closers = append(in.owner.closers, compiled)
	return s.instantiate(context.Background(), in.owner, compiled)
}

// Initialize fills the instance's tables and globals, and runs its start function. It may be called once.
func (in *Instance) Initialize() error {
	if in.fuel == nil || in.slice != 0 {
		return errUnknownObject
	}
	in.slice = firstSlice
	in.fuel.Set(firstSlice)
	in.store.unindexed[in] = true
	return in.run(newCaller(in.module.ExportedFunction(exportInitialize), 0, in.owner))
}

// Exported returns the object of each export. A tag has the ID zero.
func (in *Instance) Exported() []Handle {
	handles := make([]Handle, len(in.Exports))
	for i, export := range in.Exports {
		switch export.Kind {
		case wasm.ExportFunction:
			handles[i] = in.function(export.Index).Handle
		case wasm.ExportTable:
			handles[i] = in.tables[export.Index].Handle
		case wasm.ExportMemory:
			handles[i] = in.memory.Handle
		case wasm.ExportGlobal:
			handles[i] = in.globals[export.Index].Handle
		}
	}
	return handles
}
