package modules

import "path"

// Format is how a file is loaded.
type Format byte

// The formats.
const (
	// Either is CommonJS, unless it only parses as an ES module.
	Either Format = iota
	CommonJS
	Module
	JSON
	Addon
	WebAssembly
	// Unknown is CommonJS to require, and an error to import.
	Unknown
)

// FormatOf finds a file's format from its extension and the nearest package.json.
func (r *Resolver) FormatOf(file string) (Format, error) {
	switch path.Ext(file) {
	case ".cjs", ".cts":
		return CommonJS, nil
	case ".mjs", ".mts":
		return Module, nil
	case ".json":
		return JSON, nil
	case ".node":
		return Addon, nil
	case ".wasm":
		return WebAssembly, nil
	case ".js", ".ts", "":
		scope, err := r.scopeOf(file)
		if scope == nil {
			return Either, err
		}
		return map[string]Format{"module": Module, "commonjs": CommonJS}[scope.kind], nil
	}
	return Unknown, nil
}

// IsTypeScript reports whether a file's types must be stripped.
func IsTypeScript(file string) bool {
	ending := path.Ext(file)
	return ending == ".ts" || ending == ".mts" || ending == ".cts"
}
