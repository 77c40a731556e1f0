package webassembly

import (
	"fmt"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// checkImports returns the LinkError for the first import that is not of the type that the module declares.
func (s *Store) checkImports(b *blueprint, externs []Extern) error {
	for position, entry := range b.Imports {
		object := s.objects[externs[position].ID]
		if object == nil && externs[position].ID != 0 {
			return errUnknownObject
		}
		var problem string
		switch entry.Kind {
		case wasm.ExportFunction:
			problem = checkFunction(object, externs[position].HasValue, b.Types[b.FunctionTypes[entry.Index]])
		case wasm.ExportTable:
			problem = checkTable(object, b.Tables[entry.Index])
		case wasm.ExportMemory:
			problem = checkMemory(object, b.Memory)
		case wasm.ExportGlobal:
			problem = checkGlobal(object, externs[position].HasValue, b.Globals[entry.Index])
		case wasm.ExportTag: // The script checks tags, which are its own.
			if object != nil {
				return errUnknownObject
			}
		}
		if problem != "" {
			return errorOf("LinkError", `Import #%d "%s" "%s": %s`, position, entry.Module, entry.Name, problem)
		}
	}
	return nil
}

func checkFunction(object any, isCallable bool, want wasm.Type) string {
	f, isExported := object.(*Function)
	switch {
	case !isExported && (object != nil || !isCallable):
		return "function import requires a callable"
	case isExported && f.Type.Key() != want.Key():
		return "imported function does not match the expected type"
	}
	return ""
}

func checkTable(object any, want tableType) string {
	t, ok := object.(*Table)
	switch {
	case !ok:
		return "table import requires a WebAssembly.Table"
	case t.Type != want.Type:
		return "imported table does not match the expected type"
	}
	return checkLimits("table", "elements", t.size, t.Limits, want.Limits)
}

func checkMemory(object any, want memoryType) string {
	m, ok := object.(*Memory)
	bit := map[bool]int{true: 1}
	switch {
	case !ok || m.module == nil:
		return "memory import must be a WebAssembly.Memory object"
	case m.Shared != want.Shared:
		return fmt.Sprintf("mismatch in shared state of memory, declared = %d, imported = %d",
			bit[want.Shared], bit[m.Shared])
	}
	return checkLimits("memory", "pages", m.pages, m.Limits, want.Limits)
}

func checkLimits(kind, units string, size uint32, have, want Limits) string {
	switch {
	case size < want.Min:
		return fmt.Sprintf("%s import has %d %s which is smaller than the declared initial of %d",
			kind, size, units, want.Min)
	case want.HasMax && !have.HasMax:
		return fmt.Sprintf("%s import has no maximum limit, expected at most %d", kind, want.Max)
	case want.HasMax && have.Max > want.Max:
		return fmt.Sprintf("%s import has a larger maximum size %d than the module's declared maximum %d",
			kind, have.Max, want.Max)
	}
	return ""
}

func checkGlobal(object any, hasValue bool, want globalType) string {
	g, ok := object.(*Global)
	switch {
	case !ok && want.Mutable:
		return "imported mutable global must be a WebAssembly.Global object"
	case !ok && (object != nil || !hasValue):
		return "global import must be a number, valid Wasm reference, or WebAssembly.Global object"
	case !ok:
		return ""
	case g.Mutable != want.Mutable:
		return "imported global does not match the expected mutability"
	case g.Type != want.Type:
		return "imported global does not match the expected type"
	}
	return ""
}
