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
	"github.com/jsandbox/jsandbox/wasmjs/internal/modules"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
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
	// builtins holds the names of Node's modules, without "node:".
	builtins map[string]bool
}

// Options configure a Layer.
type Options struct {
	// Cache may be nil.
	Cache *diskcache.Cache
	// Ops are the host's side of Node's modules.
	Ops map[string]hostcall.Op
	// Constants are what the Node layer reads as natives.constants, so that no list has to be kept in step by hand.
	Constants map[string]any
	// Unmetered is for benchmarks: such a guest cannot be stopped.
	Unmetered bool
}

// NewLayer compiles the engine and builds the snapshot, or loads them from the cache.
func NewLayer(options Options) (*Layer, error) {
	l := &Layer{cache: options.Cache, builtins: map[string]bool{}}
	l.constants = map[string]any{"wrapperStart": wrapperStart}
	maps.Copy(l.constants, options.Constants)
	ops := processOps()
	maps.Copy(ops, options.Ops)
	l.opNames, l.ops = sorted(ops)
	l.nativeNames, l.natives = sorted(natives())
	files := sourceFiles()
	for _, file := range files {
		if name, ok := builtinName(file); ok {
			l.builtins[name] = true
		}
	}

	var stored []byte
	var sources map[string]string
	var stripErr, err error
	var preparing sync.WaitGroup
	key := l.cache.BuildKey("snapshot", strconv.FormatBool(options.Unmetered))
	preparing.Go(func() {
		if stored = l.cache.Get(key); stored == nil {
			sources, stripErr = stripAll(files)
		}
	})
	l.runtime, err = quickjs.NewRuntime(l.cache, options.Unmetered)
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
func (l *Layer) Close() error { return errors.Join(l.snapshot.Close(), l.runtime.Close()) }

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

// builtinName gives "fs/promises" for "node/fs/promises.ts".
func builtinName(file string) (string, bool) {
	name, ok := strings.CutPrefix(strings.TrimSuffix(file, ".ts"), "node/")
	return name, ok && !strings.HasPrefix(name, "internal/")
}

// isBuiltin knows that the newer modules cannot be named without "node:".
func (l *Layer) isBuiltin(specifier string) bool {
	name, prefixed := strings.CutPrefix(specifier, "node:")
	return isLegacyName(name) || l.builtins[name] &&
		(prefixed || !slices.Contains([]string{"test", "test/reporters", "sqlite", "sea"}, name))
}

// isLegacyName knows the old names that assets/node/internal/modules/builtins.ts adds.
func isLegacyName(name string) bool {
	return strings.HasPrefix(name, "_") &&
		slices.Contains(strings.Fields(`_http_agent _http_client _http_common _http_incoming _http_outgoing
		_http_server _stream_duplex _stream_passthrough _stream_readable _stream_transform _stream_wrap
			_stream_writable _tls_common _tls_wrap`), name)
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
