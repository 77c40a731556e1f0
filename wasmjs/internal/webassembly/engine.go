package webassembly

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"golang.org/x/sys/cpu"

	"github.com/jsandbox/jsandbox/wasmjs/internal/diskcache"
)

// features leaves out wazero's exception handling, which gives a module pointers that Go's collector does not see.
// Package wasm rewrites it instead.
const features = api.CoreFeaturesV2 | experimental.CoreFeaturesThreads | experimental.CoreFeaturesTailCall |
	experimental.CoreFeaturesExtendedConst

func newRuntime(cache wazero.CompilationCache) wazero.Runtime {
	config := wazero.NewRuntimeConfig().WithCoreFeatures(features).WithDebugInfoEnabled(false)
	return wazero.NewRuntimeWithConfig(context.Background(), config.WithCompilationCache(cache))
}

// processor is what machine code depends on, besides the program.
func processor() string { return fmt.Sprint(runtime.GOARCH, cpu.X86, cpu.ARM64) }

// engine holds the machine code that the runtimes of all jobs share.
//
// wazero saves and loads machine code only as files in one folder, which it trusts and never trims. So that folder
// exists only while one module is loaded, and the file in it comes from an entry of the checked cache.
type engine struct {
	disk *diskcache.Cache

	start  sync.Once
	shared wazero.CompilationCache
	// folder is where shared reads and writes its files, or "" if it has none.
	folder  string
	loading sync.Mutex
}

// machineCode is a file of wazero's cache.
type machineCode struct {
	Name    string
	Content []byte
}

func (e *engine) newRuntime() wazero.Runtime {
	e.start.Do(func() {
		var err error
		if e.shared, e.folder, err = e.newFolder(); err != nil {
			e.shared = wazero.NewCompilationCache()
		}
		removeFolder(e.folder)
	})
	return newRuntime(e.shared)
}

func (e *engine) newFolder() (cache wazero.CompilationCache, folder string, err error) {
	if e.disk == nil {
		return nil, "", errors.ErrUnsupported
	}
	root := e.disk.ScratchPath()
	if cache, err = wazero.NewCompilationCacheWithDir(root); err != nil {
		return nil, "", err
	}
	inner, err := os.ReadDir(root) // wazero adds a folder that is named after its version.
	if err != nil || len(inner) != 1 {
		return nil, "", errors.Join(err, errors.ErrUnsupported, os.RemoveAll(root))
	}
	return cache, filepath.Join(root, inner[0].Name()), nil
}

func removeFolder(folder string) {
	if folder != "" {
		_ = os.RemoveAll(filepath.Dir(folder)) // What is left is trimmed with the rest of the cache.
	}
}

// compileToFile compiles a module apart from the shared engine, so that other jobs can load theirs meanwhile. It
// returns no file if there is nowhere to write one.
//
// It uses one goroutine, since a panic in one of wazero's own workers could not be recovered.
func (e *engine) compileToFile(binary []byte) (file machineCode, err error) {
	ctx := context.Background()
	cache, folder, err := e.newFolder()
	if err != nil {
		return file, nil //nolint:nilerr // The module is then compiled as it is loaded.
	}
	defer removeFolder(folder)
	defer func() { _ = cache.Close(ctx) }()
	_, err = newRuntime(cache).CompileModule(ctx, binary)
	if files, _ := os.ReadDir(folder); err == nil && len(files) == 1 {
		if file.Content, err = os.ReadFile(filepath.Join(folder, files[0].Name())); err == nil {
			file.Name = files[0].Name()
		}
	}
	if isFileError(err) {
		return machineCode{}, nil
	}
	return file, err
}

func isFileError(err error) bool {
	_, onPath := errors.AsType[*os.PathError](err)
	_, onLink := errors.AsType[*os.LinkError](err)
	return onPath || onLink
}

// load gives the shared engine a module's machine code, from the file if there is one. Until unload is called,
// compiling that module in a job's runtime only decodes it.
func (e *engine) load(binary []byte, file machineCode) (unload func(), err error) {
	ctx, holder := context.Background(), e.newRuntime()
	if e.folder != "" {
		e.loading.Lock()
		defer e.loading.Unlock()
		defer removeFolder(e.folder)
		path := filepath.Join(e.folder, filepath.Base(file.Name))
		if os.MkdirAll(e.folder, 0o700) == nil && file.Name != "" && os.WriteFile(path, file.Content, 0o600) != nil {
			_ = os.Remove(path)
		}
	}
	compiled, err := holder.CompileModule(ctx, binary)
	if !isFileError(err) {
		return func() { _ = compiled.Close(ctx) }, err
	}
	// wazero has compiled the module, counted one user of it, and then failed to save it.
	if compiled, err = holder.CompileModule(ctx, binary); err != nil {
		return nil, err
	}
	return func() { _, _ = compiled.Close(ctx), compiled.Close(ctx) }, nil
}

// validated is the panic that ends a compilation once the module has been found valid.
type validated struct{}

// checkTypes validates a module without compiling it. wazero has no call for that, but it asks for each function's
// listener between the two.
func checkTypes(binary []byte) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil && recovered != (validated{}) {
			err = fmt.Errorf("invalid module: %v", recovered)
		}
	}()
	ctx := experimental.WithFunctionListenerFactory(context.Background(), experimental.FunctionListenerFactoryFunc(
		func(api.FunctionDefinition) experimental.FunctionListener { panic(validated{}) }))
	checker := wazero.NewRuntimeWithConfig(ctx,
		wazero.NewRuntimeConfigInterpreter().WithCoreFeatures(features).WithDebugInfoEnabled(false))
	defer func() { _ = checker.Close(ctx) }()
	_, err = checker.CompileModule(ctx, binary)
	return err
}
