package guest

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"runtime"
	"strings"

	"github.com/jsandbox/jsandbox/internal/resident"
	"github.com/jsandbox/jsandbox/wasmjs/internal/modules"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

// wrapperStart shares its line with the module's first.
const wrapperStart = "(function (exports, require, module, __filename, __dirname) {"

// unit is a compiled file.
type unit struct {
	code quickjs.Value
	traits
}

// traits is the first byte of cached bytecode.
type traits byte

const (
	isModule traits = 1 << iota
	// usesImportMeta is only for a module. QuickJS would take any other code for one, and write into it.
	usesImportMeta
)

var errDoesNotCompile = errors.New("the file does not compile")

// compileText compiles in the given instance. On failure, code is quickjs.Exception.
func compileText(in *quickjs.Instance, name, text string, format modules.Format) unit {
	text = strings.TrimPrefix(text, "\ufeff")
	if strings.HasPrefix(text, "#!") {
		text = "//" + text[2:]
	}
	if format != modules.Module {
		code := in.Compile(0, name, wrapperStart+text+"\n})", false)
		mayBeModule := format == modules.Either &&
			(strings.Contains(text, "import") || strings.Contains(text, "export") || strings.Contains(text, "await"))
		if code != quickjs.Exception || !mayBeModule {
			return unit{code: code}
		}
		in.Free(in.Catch())
	}
	found := isModule
	if strings.Contains(text, "import.meta") {
		found |= usesImportMeta
	}
	return unit{in.Compile(0, name, text, true), found}
}

// compileFile compiles a module of the workspace. A package's file is always read as bytecode that
// a clean instance made, so that it burns the same fuel whatever is cached.
func (s *script) compileFile(name string, format modules.Format) unit {
	if bytecode := s.packageBytecode(name, format); bytecode != nil {
		return unit{s.in.ReadBytecode(bytecode[1:]), traits(bytecode[0])}
	}
	text, err := s.sourceOf(name)
	if err != nil {
		return unit{code: s.throw(err)}
	}
	return compileText(s.in, name, text, format)
}

// packageBytecode returns nil for other files, and for one that does not compile, so that the job meets the error
// itself.
func (s *script) packageBytecode(name string, format modules.Format) []byte {
	tree := s.attempt.FS.Packages()
	pkg, _, ok := s.attempt.FS.PackageOf(name)
	if !ok {
		return nil
	}
	return s.cachedBytecode(pkg.Key, name, format, func() (string, error) {
		text, err := s.sourceOf(name)
		return text, cmp.Or(err, s.resolver.StillHas(tree))
	})
}

func (s *script) sourceOf(name string) (string, error) {
	file, _ := modules.SplitName(name)
	text, err := s.resolver.Read(file)
	if err != nil || !modules.IsTypeScript(file) {
		return string(text), err
	}
	return s.stripTypes(file, string(text))
}

// worthStoring is the size below which compiling again is as quick as reading a file.
const worthStoring = 2 << 10

// cachedBytecode takes as origin what identifies the text, and who could have tampered with it.
func (s *script) cachedBytecode(origin, name string, format modules.Format, read func() (string, error)) []byte {
	key := strings.Join([]string{"bytecode", origin, name, string('0' + rune(format))}, "\x00")
	bytecode, err := modules.Remember(&s.layer.memo, key, func() ([]byte, int, error) {
		resident.ExpectGarbage()
		diskKey := s.layer.cache.BuildKey("bytecode", key)
		if stored := s.layer.cache.Get(diskKey); len(stored) > 0 {
			return stored, len(stored), nil
		}
		text, err := read()
		if err != nil {
			return nil, 0, err
		}
		bytecode, err := s.compiler.compile(s, origin, name, text, format)
		if len(bytecode) > worthStoring {
			s.layer.cache.Put(diskKey, bytecode)
		}
		return bytecode, len(bytecode), err
	})
	s.abortIfStopped()
	if err != nil {
		return nil
	}
	return bytecode
}

// compiler is an instance that only parses, and only the files of one origin, so that neither a
// script nor another package can affect the bytecode that later jobs will run.
type compiler struct {
	passiveHost
	script *script
	origin string
	grown  int64
}

func (c *compiler) compile(s *script, origin, name, text string, format modules.Format) ([]byte, error) {
	const worn = 16 << 20
	if c.Instance == nil || c.origin != origin || c.grown > worn {
		c.close()
		in, err := s.layer.snapshot.Restore(s.attempt.Limits.Memory)
		if err != nil {
			return nil, err
		}
		in.PrepareToStore()
		*c = compiler{passiveHost: passiveHost{in}, script: s, origin: origin}
	}
	var bytecode []byte
	err := c.Run(c, func() {
		compiled := compileText(c.Instance, name, text, format)
		if compiled.code == quickjs.Exception {
			c.Free(c.Catch())
			return
		}
		if written := c.WriteBytecode(compiled.code); written != nil {
			bytecode = bytes.Join([][]byte{{byte(compiled.traits)}, written}, nil)
		}
		c.Free(compiled.code)
	})
	if err != nil || bytecode == nil {
		c.close()
		return nil, errors.Join(err, errDoesNotCompile)
	}
	return bytecode, nil
}

func (c *compiler) close() {
	if c.Instance != nil {
		c.Close()
		c.script.Release(c.grown)
		c.script.recordMapped(-c.grown)
		c.Instance = nil
	}
}

// Refuel applies the deadline, but charges nothing.
func (c *compiler) Refuel() {
	if err := context.Cause(c.script.ctx); err != nil {
		c.Abort(err)
	}
	c.SetFuel(fuelSlice)
	runtime.Gosched()
}

func (c *compiler) Grow(bytes int64) bool {
	if c.script.charge(bytes) != nil {
		return false
	}
	c.grown += bytes
	c.script.recordMapped(bytes)
	return true
}
