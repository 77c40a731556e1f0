package webassembly

import (
	"context"
	"errors"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// toRuntime turns a value into what wazero holds for it, on its way to an object of the given owner.
func (s *Store) toRuntime(to *owner, t wasm.ValueType, value uint64) (uint64, error) {
	if t != wasm.FuncRef || value == 0 {
		return value, nil
	}
	f, err := Find[*Function](s, int(value))
	if err != nil {
		return 0, err
	}
	s.entangle(to, f.owner)
	return f.instance.readSlot(f.slot)
}

// fromRuntime is the inverse of toRuntime.
func (s *Store) fromRuntime(t wasm.ValueType, value uint64) (uint64, error) {
	if t != wasm.FuncRef || value == 0 {
		return value, nil
	}
	for instance := range s.unindexed {
		if _, known := s.functions[value]; known {
			break
		}
		if err := instance.index(); err != nil {
			return 0, err
		}
	}
	f, known := s.functions[value]
	if !known {
		return 0, errors.New("a function reference belongs to no instance")
	}
	return uint64(f.ID), nil
}

func (in *Instance) readSlot(slot uint32) (uint64, error) {
	if in.slotReader == nil {
		in.slotReader = in.module.ExportedFunction(exportSlot)
	}
	stack := []uint64{uint64(slot)}
	err := in.slotReader.CallWithStack(context.Background(), stack)
	return stack[0], err
}

// index records which function each of the instance's references stands for.
func (in *Instance) index() error {
	delete(in.store.unindexed, in)
	for slot, function := range in.Slots {
		if function < 0 {
			continue
		}
		reference, err := in.readSlot(uint32(slot))
		if err != nil {
			return err
		}
		in.references = append(in.references, reference)
		in.store.functions[reference] = in.function(uint32(function))
	}
	return nil
}

// Externs returns the external references in all tables and globals, and how many places it looked in. While no call
// is under way, no others can still be in use.
func (s *Store) Externs() (live []uint64, places int, err error) {
	const fuelPerPlace = 16
	for _, object := range s.objects {
		switch object := object.(type) {
		case *Global:
			if object.Type == wasm.ExternRef {
				live = append(live, object.value.Get())
			}
		case *Table:
			for index := uint32(0); object.Type == wasm.ExternRef && index < object.size && err == nil; index++ {
				var reference uint64
				if reference, err = object.do(tableGet, index, 0); reference != 0 {
					live = append(live, reference)
				}
				places, err = places+1, errors.Join(err, s.job.Burn(fuelPerPlace))
			}
		}
	}
	return live, places + len(s.objects), err
}
