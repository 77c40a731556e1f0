// Package guest runs one job in QuickJS: it builds the snapshot of the Node layer, and then serves
// each script's host calls, modules and limits.
package guest

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/jsandbox/jsandbox/assets"
	"github.com/jsandbox/jsandbox/wasmjs/internal/diskcache"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/linear"
	"github.com/jsandbox/jsandbox/wasmjs/internal/modules"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
	"github.com/jsandbox/jsandbox/wasmjs/internal/webassembly"
)

// Layer is QuickJS with all of the Node layer loaded. It is safe for concurrent use, and its creator
// closes it.
type Layer struct {
	runtime   *quickjs.Runtime
	snapshot  *quickjs.Snapshot
	cache     *diskcache.Cache
	memo      modules.Memo
	constants map[string]any
	// ops, opNames, natives and nativeNames are in the order of their ids.
	ops         []hostcall.Op
	opNames     []string
	natives     []native
	nativeNames []string

	wasmCompiler *webassembly.Compiler
	// heaps holds those of stateful sessions.
	heaps *linear.Store
	idle  idleNotebooks
}

// Options configure a Layer.
type Options struct {
	// Cache may be nil.
	Cache *diskcache.Cache
	// HeapDir is a private folder for the heaps of stateful sessions. Default: the temporary folder.
	HeapDir string
	// Ops are the host's side of Node's modules.
	Ops map[string]hostcall.Op
	// Constants are what the Node layer reads as natives.constants, so that no list has to be kept in step by hand.
	Constants map[string]any
	// Unmetered is for benchmarks: such a guest cannot be stopped.
	Unmetered bool
	Tiering   quickjs.Tiering
}

// NewLayer compiles the engine and builds the snapshot, or loads them from the cache.
func NewLayer(options Options) (*Layer, error) {
	l := &Layer{cache: options.Cache, heaps: linear.NewStore(options.HeapDir)}
	l.constants = map[string]any{
		"wrapperStart": wrapperStart, "modules": assets.NodeModules(),
	}
	maps.Copy(l.constants, options.Constants)
	l.wasmCompiler = webassembly.NewCompiler(options.Cache)
	ops := processOps()
	maps.Copy(ops, childOps())
	maps.Copy(ops, portOps())
	maps.Copy(ops, options.Ops)
	l.opNames, l.ops = sorted(ops)
	l.nativeNames, l.natives = sorted(natives())

	var stored []byte
	var sources map[string]string
	var stripErr, err error
	var preparing sync.WaitGroup
	key := l.cache.BuildKey("snapshot", strconv.FormatBool(options.Unmetered))
	preparing.Go(func() {
		if stored = l.cache.Get(key); stored == nil {
			sources, stripErr = stripAll(sourceFiles())
		}
	})
	l.runtime, err = quickjs.NewRuntime(l.cache, options.Unmetered, options.Tiering)
	preparing.Wait()
	if err != nil {
		return nil, err
	}
	if err = stripErr; err == nil && stored == nil {
		if stored, err = l.boot(sources); err == nil {
			l.cache.Put(key, stored)
		}
	}
	if err == nil {
		l.snapshot, err = l.runtime.Load(stored)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("building the Node layer: %w", err), l.runtime.Close())
	}
	return l, nil
}

// Close frees the layer. No job may be running.
func (l *Layer) Close() error {
	l.wasmCompiler.Close()
	return errors.Join(l.heaps.Close(), l.snapshot.Close(), l.runtime.Close())
}

func sorted[T any](byName map[string]T) (names []string, values []T) {
	names = slices.Sorted(maps.Keys(byName))
	for _, name := range names {
		values = append(values, byName[name])
	}
	return names, values
}

func sourceFiles() (files []string) {
	for _, root := range []string{"node", "common"} {
		_ = fs.WalkDir(assets.Files(), root, func(file string, _ fs.DirEntry, _ error) error {
			if path.Ext(file) == ".ts" && !strings.HasSuffix(file, ".d.ts") {
				files = append(files, file)
			}
			return nil
		})
	}
	return files
}

func stripAll(files []string) (map[string]string, error) {
	sources := map[string]string{}
	for _, file := range files {
		code, err := assets.Strip(file)
		if err != nil {
			return nil, err
		}
		sources[layerPrefix+file] = code
	}
	return sources, nil
}
