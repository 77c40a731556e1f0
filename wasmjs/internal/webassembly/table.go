package webassembly

import (
	"context"

	"github.com/tetratelabs/wazero/api"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

type tableType struct {
	Type wasm.ValueType
	Limits
}

// Table is a table of references.
type Table struct {
	Handle
	tableType
	store  *Store
	size   uint32
	holder api.Module
	access api.Function
}

// The operations of a holder's function.
const (
	tableGet = iota
	tableSet
	tableGrow
)

// tableHolder exports a table, and a function that takes an operation, an index or a count, and a reference.
func tableHolder(t wasm.ValueType) *wasm.Module {
	const operation, index, reference = 0, 1, 2
	when := func(wanted int, then ...wasm.Instruction) code {
		test := code{get(operation), i32(wanted), op(wasm.I32Eq), wasm.With(wasm.If, wasm.Void)}
		return append(append(test, then...), get(reference), op(wasm.Return), op(wasm.End))
	}
	body := append(when(tableSet, get(index), get(reference), op(wasm.TableSet)),
		when(tableGrow, get(reference), get(index), op(wasm.TableGrow), op(wasm.Drop))...)
	return &wasm.Module{
		Types:     []wasm.Type{{Params: []byte{wasm.I32, wasm.I32, t}, Results: []byte{t}}},
		Functions: []*wasm.Function{{Body: append(body, get(index), op(wasm.TableGet))}},
		Tables:    []wasm.Table{{Type: t}},
		Exports:   []wasm.Export{{Name: exportValue, Kind: wasm.ExportTable}, {Name: exportAccess}},
	}
}

// NewTable returns a table of its own, filled with a value.
func (s *Store) NewTable(t wasm.ValueType, limits Limits, value uint64) (*Table, error) {
	if !wasm.IsReference(t) {
		return nil, errUnknownObject
	}
	return s.newTable(s.newOwner(0), tableType{t, limits}, value)
}

func (s *Store) newTable(o *owner, t tableType, value uint64) (*Table, error) {
	if t.Min > wasm.MaxTableSize {
		return nil,
			errorOf("RangeError", "initial table size (%d elements) is larger than implementation limit (%d elements)",
				t.Min, wasm.MaxTableSize)
	}
	holder, err := s.instantiateOwn(context.Background(), o, tableHolder(t.Type))
	if err == nil {
		err = s.charge(o, callerSize)
	}
	if err != nil {
		return nil, err
	}
	table := &Table{tableType: t, store: s, holder: holder, access: holder.ExportedFunction(exportAccess)}
	table.Handle = s.adopt(o, table)
	_, err = table.Grow(t.Min, value)
	return table, err
}

// do cannot trap, since its callers check the bounds.
func (t *Table) do(operation int, index uint32, reference uint64) (uint64, error) {
	stack := []uint64{uint64(operation), uint64(index), reference}
	err := t.access.CallWithStack(context.Background(), stack)
	return stack[0], err
}

// Size is the number of elements.
func (t *Table) Size() uint32 { return t.size }

func (t *Table) checkIndex(index uint32) error {
	if index < t.size {
		return nil
	}
	return errorOf("RangeError", "invalid address %d in %s table of size %d", index, typeName(t.Type), t.size)
}

// Get returns an element.
func (t *Table) Get(index uint32) (uint64, error) {
	if err := t.checkIndex(index); err != nil {
		return 0, err
	}
	reference, err := t.do(tableGet, index, 0)
	if err != nil {
		return 0, err
	}
	return t.store.fromRuntime(t.Type, reference)
}

// Set changes an element.
func (t *Table) Set(index uint32, value uint64) error {
	if err := t.checkIndex(index); err != nil {
		return err
	}
	reference, err := t.store.toRuntime(t.owner, t.Type, value)
	if err == nil {
		_, err = t.do(tableSet, index, reference)
	}
	return err
}

// Grow adds elements, and returns how many there were, or -1 if that would pass the table's maximum.
func (t *Table) Grow(count uint32, value uint64) (int32, error) {
	reference, err := t.store.toRuntime(t.owner, t.Type, value)
	if err != nil {
		return 0, err
	}
	before := t.size
	if allowed, err := t.allowGrowth(count); !allowed {
		return -1, err
	}
	_, err = t.do(tableGrow, count, reference)
	return int32(before), err
}

// allowGrowth counts elements that are about to be added.
func (t *Table) allowGrowth(count uint32) (bool, error) {
	const elementSize, growFuel = 16, 40 // A slice that grows has room to spare.
	if uint64(t.size)+uint64(count) > uint64(t.most(wasm.MaxTableSize)) {
		return false, t.store.job.Burn(growFuel)
	}
	if err := t.store.charge(t.owner, elementSize*int64(count)); err != nil {
		return false, err
	}
	if err := t.store.job.Burn(growFuel + int64(count)); err != nil {
		return false, err
	}
	t.size += count
	return true, nil
}

func typeName(t wasm.ValueType) string {
	return map[wasm.ValueType]string{
		wasm.I32: "i32", wasm.I64: "i64", wasm.F32: "f32", wasm.F64: "f64", wasm.V128: "v128",
		wasm.FuncRef: "funcref", wasm.ExternRef: "externref",
	}[t]
}
