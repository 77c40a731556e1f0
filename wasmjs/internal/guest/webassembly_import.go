package guest

import (
	"errors"
	"fmt"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// importWebAssembly returns the ES module that stands for a .wasm file. It imports the modules that the file names,
// instantiates the file with them, and exports what that exports. As under Node, a global is exported as its value.
func (s *script) importWebAssembly(name, file string) quickjs.Value {
	const fuelPerByte = 2
	binary, err := s.resolver.Read(file)
	if err == nil {
		err = s.Burn(fuelPerByte * int64(len(binary)))
	}
	if err != nil {
		return s.throw(err)
	}
	m, err := wasm.DecodePacked(binary, s.attempt.Limits.Memory/4)
	if lacking, ok := errors.AsType[*wasm.UnsupportedError](err); ok {
		return s.Unsupported("WebAssembly with " + lacking.Proposal)
	} else if err != nil {
		return s.throw(&hostcall.Error{Name: "CompileError", Message: file + ": " + err.Error()})
	}
	var code strings.Builder
	code.WriteString(importLoader + "const imports = Object.create(null);")
	imported := map[string]bool{}
	for i, entry := range m.Imports {
		if !imported[entry.Module] {
			imported[entry.Module] = true
			fmt.Fprintf(&code, "import * as i%d from %s; imports[%[2]s] = i%[1]d;", i, quote(entry.Module))
		}
	}
	fmt.Fprintf(&code, `const module = new WebAssembly.Module(load("node:fs").readFileSync(%s));
		const { exports } = new WebAssembly.Instance(module, imports);`, quote(file))
	for i, export := range m.Exports {
		value := "exports[" + quote(export.Name) + "]"
		if export.Kind == wasm.ExportGlobal {
			value += ".value"
		}
		fmt.Fprintf(&code, "const e%d = %s; export { e%[1]d as %[3]s };", i, value, quote(export.Name))
	}
	return s.in.Compile(0, name, code.String(), true)
}
