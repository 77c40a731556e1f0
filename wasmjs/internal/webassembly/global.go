package webassembly

import (
	"context"

	"github.com/tetratelabs/wazero/api"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Global is a global variable.
type Global struct {
	Handle
	Type    wasm.ValueType
	Mutable bool
	store   *Store
	value   api.Global
	// holder is nil for a constant that an instance defines.
	holder api.Module
}

// NewGlobal returns a global of its own.
func (s *Store) NewGlobal(t wasm.ValueType, mutable bool, value uint64) (*Global, error) {
	if typeName(t) == "" {
		return nil, errUnknownObject
	}
	return s.newGlobal(s.newOwner(0), globalType{Type: t, Mutable: mutable}, value)
}

func (s *Store) newGlobal(o *owner, t globalType, value uint64) (*Global, error) {
	holder, err := s.instantiateOwn(context.Background(), o, &wasm.Module{
		Globals: []wasm.Global{{Type: t.Type, Mutable: true}},
		Exports: []wasm.Export{{Name: exportValue, Kind: wasm.ExportGlobal}},
	})
	if err != nil {
		return nil, err
	}
	g := &Global{Type: t.Type, Mutable: t.Mutable, store: s, value: holder.ExportedGlobal(exportValue), holder: holder}
	g.Handle = s.adopt(o, g)
	return g, g.assign(value)
}

// Get returns the value. Of a vector it returns the lower half.
func (g *Global) Get() (uint64, error) { return g.store.fromRuntime(g.Type, g.value.Get()) }

// Set changes the value of a mutable global.
func (g *Global) Set(value uint64) error {
	if !g.Mutable {
		return ErrImmutable
	}
	return g.assign(value)
}

func (g *Global) assign(value uint64) error {
	value, err := g.store.toRuntime(g.owner, g.Type, value)
	if variable, ok := g.value.(api.MutableGlobal); ok && err == nil {
		variable.Set(value)
	}
	return err
}
