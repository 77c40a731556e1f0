package guest

import (
	"strconv"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/webassembly"
)

// These are the natives for modules, instances, memories, tables and globals. Their parameters are described in
// assets/node/internal/webassembly/host.ts.

func (b *wasmBinding) validate(a arguments) (quickjs.Value, error) {
	binary, _ := a.Bytes(0)
	return quickjs.Undefined, b.store.Validate(binary)
}

func (b *wasmBinding) compile(a arguments) (quickjs.Value, error) {
	binary, _ := a.Bytes(0)
	m, err := b.store.Compile(binary)
	if err != nil {
		return 0, err
	}
	return integer(m.ID), nil
}

// withObject calls use with the object that the first argument names.
func withObject[T webassembly.Object](b *wasmBinding, a arguments, use func(T) (quickjs.Value, error)) (
	quickjs.Value, error,
) {
	object, err := webassembly.Find[T](b.store, a.id(0))
	if err != nil {
		return 0, err
	}
	return use(object)
}

func (b *wasmBinding) describeModule(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(m *webassembly.Module) (quickjs.Value, error) { return b.toGuest(m.Describe()), nil })
}

func (b *wasmBinding) customSections(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(m *webassembly.Module) (quickjs.Value, error) {
		return toArray(b.script, m.CustomSections(a.text(1))), nil
	})
}

func (b *wasmBinding) link(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(m *webassembly.Module) (quickjs.Value, error) {
		externs := make([]webassembly.Extern, len(m.Describe().Imports))
		for position := range externs {
			id, value := b.in.Get(a.at(1), strconv.Itoa(position)), b.in.Get(a.at(2), strconv.Itoa(position))
			var err error
			externs[position], err = b.readExtern(m, position, id, value)
			if b.in.Free(id, value); err != nil {
				return 0, err
			}
		}
		instance, err := b.store.Link(m, externs)
		if err != nil {
			return 0, err
		}
		return b.in.NewArray(integer(instance.ID), integer(instance.Owner())), nil
	})
}

// readExtern reads an import from the ID of its object, which is 0 for a plain value and -1 for a plain function.
func (b *wasmBinding) readExtern(m *webassembly.Module, position int, id, value quickjs.Value) (
	extern webassembly.Extern, err error,
) {
	entry, t := m.Describe().Imports[position], m.ConstantType(position)
	n, _ := id.AsNumber()
	_, isNumber := value.AsNumber()
	_, isBigInt := b.in.AsBigInt(value)
	switch {
	case n > 0 && (entry.Kind != wasm.ExportGlobal || b.isGlobal(int(n))):
		extern.ID = int(n)
	case n < 0 && entry.Kind == wasm.ExportFunction:
		extern.Value, extern.HasValue = uint64(value), true
	case t == wasm.I64 && isBigInt, (t == wasm.I32 || t == wasm.F32 || t == wasm.F64) && isNumber,
		t == wasm.ExternRef, t == wasm.FuncRef && (value == quickjs.Null || n > 0):
		extern.Value, err = b.toWasm(t, value)
		extern.HasValue = true
	}
	return extern, err
}

func (b *wasmBinding) isGlobal(id int) bool {
	_, err := webassembly.Find[*webassembly.Global](b.store, id)
	return err == nil
}

func (b *wasmBinding) initialize(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(instance *webassembly.Instance) (quickjs.Value, error) {
		if err := instance.Initialize(); err != nil {
			return 0, err
		}
		var ids []quickjs.Value
		for _, handle := range instance.Exported() {
			ids = append(ids, integer(handle.ID))
		}
		return b.in.NewArray(ids...), nil
	})
}

func (b *wasmBinding) describeObject(a arguments) (quickjs.Value, error) {
	describe := func(kind byte, handle webassembly.Handle, more ...quickjs.Value) (quickjs.Value, error) {
		return b.in.NewArray(append([]quickjs.Value{integer(int(kind)), integer(handle.Owner())}, more...)...), nil
	}
	if f, err := webassembly.Find[*webassembly.Function](b.store, a.id(0)); err == nil {
		return describe(wasm.ExportFunction, f.Handle, integer(f.Index), integer(len(f.Type.Params)))
	} else if table, err := webassembly.Find[*webassembly.Table](b.store, a.id(0)); err == nil {
		return describe(wasm.ExportTable, table.Handle, integer(int(table.Type)))
	} else if memory, err := webassembly.Find[*webassembly.Memory](b.store, a.id(0)); err == nil {
		return describe(wasm.ExportMemory, memory.Handle)
	}
	return withObject(b, a, func(global *webassembly.Global) (quickjs.Value, error) {
		return describe(wasm.ExportGlobal, global.Handle, integer(int(global.Type)))
	})
}

func (b *wasmBinding) release(a arguments) (quickjs.Value, error) {
	b.store.Release(a.id(0))
	return quickjs.Undefined, nil
}

func (b *wasmBinding) newMemory(a arguments) (quickjs.Value, error) {
	memory, err := b.store.NewMemory(a.limits(0), a.at(2) == quickjs.Bool(true))
	if err != nil {
		return 0, err
	}
	return integer(memory.ID), nil
}

func (b *wasmBinding) growMemory(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(memory *webassembly.Memory) (quickjs.Value, error) {
		before, err := memory.Grow(a.unsigned(1))
		return integer(before), err
	})
}

func (b *wasmBinding) newBuffer(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(memory *webassembly.Memory) (quickjs.Value, error) {
		address, length := memory.Range()
		return b.in.NewBufferAt(address, length, memory.Shared), nil
	})
}

func (b *wasmBinding) newTable(a arguments) (quickjs.Value, error) {
	t := wasm.ValueType(a.id(0))
	value, err := b.toWasm(t, a.at(3))
	if err != nil {
		return 0, err
	}
	table, err := b.store.NewTable(t, a.limits(1), value)
	if err != nil {
		return 0, err
	}
	return integer(table.ID), nil
}

func (b *wasmBinding) tableSize(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(table *webassembly.Table) (quickjs.Value, error) { return integer(table.Size()), nil })
}

func (b *wasmBinding) getElement(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(table *webassembly.Table) (quickjs.Value, error) {
		value, err := table.Get(a.unsigned(1))
		if err != nil {
			return 0, err
		}
		return b.fromWasm(table.Type, value)
	})
}

func (b *wasmBinding) setElement(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(table *webassembly.Table) (quickjs.Value, error) {
		value, err := b.toWasm(table.Type, a.at(2))
		if err != nil {
			return 0, err
		}
		return quickjs.Undefined, table.Set(a.unsigned(1), value)
	})
}

func (b *wasmBinding) growTable(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(table *webassembly.Table) (quickjs.Value, error) {
		value, err := b.toWasm(table.Type, a.at(2))
		if err != nil {
			return 0, err
		}
		before, err := table.Grow(a.unsigned(1), value)
		return integer(before), err
	})
}

func (b *wasmBinding) newGlobal(a arguments) (quickjs.Value, error) {
	t := wasm.ValueType(a.id(0))
	value, err := b.toWasm(t, a.at(2))
	if err != nil {
		return 0, err
	}
	global, err := b.store.NewGlobal(t, a.at(1) == quickjs.Bool(true), value)
	if err != nil {
		return 0, err
	}
	return integer(global.ID), nil
}

func (b *wasmBinding) getGlobal(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(global *webassembly.Global) (quickjs.Value, error) {
		value, err := global.Get()
		if err != nil {
			return 0, err
		}
		return b.fromWasm(global.Type, value)
	})
}

func (b *wasmBinding) setGlobal(a arguments) (quickjs.Value, error) {
	return withObject(b, a, func(global *webassembly.Global) (quickjs.Value, error) {
		if !global.Mutable {
			return 0, webassembly.ErrImmutable
		}
		value, err := b.toWasm(global.Type, a.at(1))
		if err != nil {
			return 0, err
		}
		return quickjs.Undefined, global.Set(value)
	})
}
