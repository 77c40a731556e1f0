package guest

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/wasmjs/internal/diskcache"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/modules"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

// madeUpPrefix starts the names of modules that import by resolved name.
const madeUpPrefix = layerPrefix + "import/"

func (s *script) Resolve(importer, specifier string) (string, bool) {
	if len(specifier) == quickjs.MaxNameLength && strings.HasPrefix(specifier, "data:") {
		s.Unsupported("importing a data: URL of 64 KiB or more")
		return "", false
	}
	if specifier == loaderModule || strings.HasPrefix(importer, madeUpPrefix) {
		s.importer = importer
		return specifier, true
	}
	if importer, _ = modules.SplitName(importer); !path.IsAbs(importer) {
		importer = s.evalPath() // Code from eval has no file.
	}
	s.importer = importer
	name, err := s.resolver.Import(specifier, importer)
	if err != nil {
		s.throw(err)
	}
	s.imports.add(name, specifier)
	return s.moduleName(name), err == nil
}

func (s *script) Load(name string, attributes quickjs.Value) quickjs.Value {
	if strings.HasPrefix(name, "node:_") {
		return s.in.Compile(0, name, importLoader+"export default load("+quote(name)+");", true)
	}
	if strings.HasPrefix(name, "node:") && strings.HasSuffix(name, ownFacade) {
		return s.loadOwnFacade(name)
	}
	if strings.HasPrefix(name, "data:") {
		return s.loadDataURL(name)
	}
	file, _ := modules.SplitName(name)
	format, err := s.formatOf(file)
	switch {
	case err != nil:
		return s.throw(err)
	case format == modules.Unknown:
		return s.throw(&hostcall.Error{
			Name: "TypeError", Code: "ERR_UNKNOWN_FILE_EXTENSION",
			Message: fmt.Sprintf(`Unknown file extension "%s" for %s`, path.Ext(file), file),
		})
	case format == modules.WebAssembly:
		return s.importWebAssembly(name, file)
	case format == modules.JSON:
		return s.loadJSON(name, file, attributes)
	case format == modules.Either:
		format = s.detectFormat(file)
	}
	if format == modules.Module {
		return s.withImportMeta(name, s.compileFile(name, format))
	}
	s.imports.markCommonJS(name)
	return s.in.Compile(0, name, s.commonJSFacade(file), true)
}

func (s *script) formatOf(file string) (modules.Format, error) {
	format, err := s.resolver.FormatOf(file)
	if format == modules.Addon {
		err = s.refuseAddon(file)
	}
	return format, err
}

// detectFormat settles modules.Either without loading the file's imports.
func (s *script) detectFormat(file string) modules.Format {
	if bytecode := s.packageBytecode(file, modules.Either); bytecode != nil {
		if traits(bytecode[0])&isModule != 0 {
			return modules.Module
		}
		return modules.CommonJS
	}
	compiled := s.compileFile(file, modules.CommonJS)
	if compiled.code == quickjs.Exception {
		s.in.Free(s.in.Catch())
		return modules.Module
	}
	s.in.Free(compiled.code)
	return modules.CommonJS
}

func (s *script) withImportMeta(name string, compiled unit) quickjs.Value {
	if compiled.code != quickjs.Exception && compiled.traits&usesImportMeta != 0 {
		file, query := modules.SplitName(name)
		meta := s.in.ImportMeta(compiled.code)
		s.in.Free(s.ignoreThrown(s.callHook("initImportMeta", meta, s.in.NewString(file), s.in.NewString(query))))
	}
	return compiled.code
}

func (s *script) loadJSON(name, file string, attributes quickjs.Value) quickjs.Value {
	// Bytecode does not keep attributes, so a package's imports are taken on trust.
	if _, _, installed := s.attempt.FS.PackageOf(s.importer); !installed && !attributes.IsObject() {
		return s.throw(&hostcall.Error{
			Name: "TypeError", Code: "ERR_IMPORT_ATTRIBUTE_MISSING",
			Message: fmt.Sprintf(`Module "file://%s" needs an import attribute of "type: json"`, file),
		})
	}
	return s.in.Compile(0, name, importLoader+"export default load("+quote(file)+");", true)
}

func (s *script) loadDataURL(name string) quickjs.Value {
	kind, content, _ := strings.Cut(name, ",")
	if unescaped, err := url.PathUnescape(content); err == nil {
		content = unescaped
	}
	if strings.HasSuffix(kind, ";base64") {
		decoded, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(content, "="))
		content = string(decoded)
	}
	if strings.HasPrefix(kind, "data:application/json") {
		content = "export default JSON.parse(" + quote(content) + ");"
	} else if mime, _, _ := strings.Cut(kind[len("data:"):], ";"); mime == "application/wasm" {
		return s.Unsupported("importing WebAssembly from a data: URL")
	} else if !strings.HasSuffix(strings.ToLower(strings.TrimSpace(mime)), "/javascript") {
		return s.throw(&hostcall.Error{
			Name: "RangeError", Code: "ERR_UNKNOWN_MODULE_FORMAT",
			Message: fmt.Sprintf("Unknown module format: %s for URL %s", mime, name),
		})
	}
	return s.withImportMeta(name, compileText(s.in, name, content, modules.Module))
}

const importLoader = `import { load, pick, deliver } from "` + loaderModule + `";`

// commonJSFacade is the ES module through which a CommonJS one is imported.
func (s *script) commonJSFacade(file string) string {
	names := map[string]bool{}
	s.collectExports(file, names, map[string]bool{})
	sorted := slices.Sorted(maps.Keys(names))
	defer s.Release(sizeOfNames(sorted))
	var code strings.Builder
	code.WriteString(importLoader + "const m = load(" + quote(file) +
		`); export { m as default, m as "module.exports" };`)
	for i, name := range sorted {
		if name != "default" && name != "module.exports" {
			fmt.Fprintf(&code, "const e%d = pick(m, %s); export { e%[1]d as %[2]s };", i, quote(name))
		}
	}
	return code.String()
}

// sizeOfNames estimates the memory of names, and of a facade's text for them.
func sizeOfNames(names []string) (bytes int64) {
	for _, name := range names {
		bytes += 128 + 3*int64(len(name))
	}
	return bytes
}

func (s *script) collectExports(file string, names, visited map[string]bool) {
	if visited[file] || !path.IsAbs(file) || path.Ext(file) == ".json" || path.Ext(file) == ".node" {
		return
	}
	visited[file] = true
	s.abortIfStopped()
	found := s.exportsOf(file)
	for _, name := range found.Names {
		if !names[name] {
			s.mustReserve(sizeOfNames([]string{name}))
			names[name] = true
		}
	}
	for _, specifier := range found.Reexports {
		if other, err := s.resolver.Require(specifier, file, modules.Search{}); err == nil {
			s.collectExports(other, names, visited)
		}
	}
}

// exportsOf finds none in a file that cannot be read, which is reported when it is loaded.
func (s *script) exportsOf(file string) modules.Exports {
	tree := s.attempt.FS.Packages()
	scan := func() (modules.Exports, int, error) {
		text, err := s.sourceOf(file)
		if err = cmp.Or(err, s.resolver.StillHas(tree)); err != nil {
			return modules.Exports{}, 0, err
		}
		found, err := modules.ScanExports([]byte(text), &s.meter)
		return found, len(text), err
	}
	pkg, relative, installed := s.attempt.FS.PackageOf(file)
	if !installed {
		found, _, _ := scan()
		return found
	}
	key := "exports\x00" + pkg.Key + "/" + relative
	found, _ := modules.Remember(&s.layer.memo, key, func() (found modules.Exports, _ int, err error) {
		const slowToScan = 64 << 10
		diskKey := s.layer.cache.BuildKey("exports", key)
		if json.Unmarshal(s.layer.cache.Get(diskKey), &found) != nil {
			var scanned int
			if found, scanned, err = scan(); err == nil && scanned > slowToScan {
				stored, _ := json.Marshal(found)
				s.layer.cache.Put(diskKey, stored)
			}
		}
		return found, int(sizeOfNames(found.Names) + sizeOfNames(found.Reexports)), err
	})
	return found
}

// resolveNative takes a specifier, the asking file, whether it is an import, and the lists of a modules.Search.
func (s *script) resolveNative(a arguments) quickjs.Value {
	list := func(i int) []string {
		const mostEntries = 4096
		if a.IsNullish(i) {
			return nil
		}
		return strings.SplitN(a.text(i), "\x00", mostEntries)
	}
	var name string
	var err error
	if a.at(2) == quickjs.Bool(true) {
		name, err = s.resolver.Import(a.text(0), a.text(1))
	} else {
		name, err = s.resolver.Require(a.text(0), a.text(1), modules.Search{Endings: list(3), Folders: list(4)})
	}
	s.addons.resolved(a.text(0), a.text(1), name, err)
	return s.deliver(name, err)
}

// loadCommonJS returns a file's wrapper function, or the name of the format that it has instead.
func (s *script) loadCommonJS(a arguments) quickjs.Value {
	file := a.text(0)
	format, err := s.formatOf(file)
	if err != nil {
		return s.throw(err)
	}
	if _, _, installed := s.attempt.FS.PackageOf(file); format == modules.Either {
		if detected := s.detectFormat(file); detected == modules.Module || !installed {
			format = detected
		}
	}
	switch format {
	case modules.JSON:
		return s.in.NewString("json")
	case modules.Module:
		return s.in.NewString("module")
	default:
		return s.in.Evaluate(0, s.compileFile(file, format).code)
	}
}

// importNow evaluates an ES module, whose namespace goes to deliver in interop.ts.
func (s *script) importNow(a arguments) quickjs.Value {
	name, from, marks := madeUpPrefix+"now", quote(a.text(0)), ""
	if a.at(1) == quickjs.Bool(true) {
		// This module passes the exports on, adds the mark, and delivers itself.
		name = madeUpPrefix + "marked" + a.text(0)
		marks = "export * from " + from + "; export { default } from " + from + "; export const __esModule = true;"
		from = quote(name)
	}
	code := importLoader + marks + "import * as namespace from " + from + "; deliver(namespace);"
	return s.in.Evaluate(0, s.in.Compile(0, name, code, true))
}

func (s *script) compileMain(arguments) quickjs.Value {
	format := modules.CommonJS
	if s.attempt.Program.Module {
		format = modules.Module
	}
	name := s.attempt.FS.ScriptPath()
	main := s.withImportMeta(name, compileText(s.in, name, s.attempt.Program.Code, format))
	if main == quickjs.Exception {
		return main
	}
	s.main = main
	return quickjs.Undefined
}

// evaluateMain returns the promise of an ES module, or the wrapper function of a CommonJS one.
func (s *script) evaluateMain(arguments) quickjs.Value {
	main := s.main
	s.main = quickjs.Undefined
	return s.in.Evaluate(0, main)
}

// loadPrelude returns a wrapper function that returns the prelude.
func (s *script) loadPrelude(arguments) quickjs.Value {
	const name = layerPrefix + "prelude"
	text := "return (" + s.attempt.Prelude + "\n)"
	read := func() (string, error) { return text, nil }
	if bytecode := s.cachedBytecode(diskcache.Key("prelude", text), name, modules.CommonJS, read); bytecode != nil {
		return s.in.Evaluate(0, s.in.ReadBytecode(bytecode[1:]))
	}
	return s.in.Evaluate(0, compileText(s.in, name, text, modules.CommonJS).code)
}

func (s *script) Unsupported(feature string) quickjs.Value { return s.throw(s.unsupported(feature)) }
