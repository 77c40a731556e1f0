package guest

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/assets"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
)

const (
	// layerPrefix and a path within the assets name a module of the Node layer.
	layerPrefix = "node:internal/"
	// loaderModule is what generated modules import, to reach built-in and CommonJS ones.
	loaderModule = layerPrefix + "node/internal/modules/interop.ts"
)

// passiveHost is the host of an instance that runs no script.
type passiveHost struct{ *quickjs.Instance }

func (h passiveHost) Native(int, []quickjs.Value) quickjs.Value {
	return h.Throw(h.NewString("the host was called while no job was running"))
}
func (h passiveHost) Unsupported(feature string) quickjs.Value   { return h.Throw(h.NewString(feature)) }
func (passiveHost) Load(string, quickjs.Value) quickjs.Value     { return quickjs.Exception }
func (passiveHost) Rejection(_, _ quickjs.Value, _ bool)         {}
func (h passiveHost) WrapReaction(v quickjs.Value) quickjs.Value { return h.Dup(v) }
func (h passiveHost) Refuel()                                    { h.SetFuel(fuelSlice) }
func (passiveHost) Copying(int64)                                {}
func (passiveHost) Grow(int64) bool                              { return true }
func (passiveHost) Zone() *time.Location                         { return nil }
func (passiveHost) Resolve(string, string) (string, bool)        { return loaderModule, true }

// booter loads the Node layer.
type booter struct {
	passiveHost
	layer   *Layer
	sources map[string]string
}

func (l *Layer) boot(sources map[string]string) ([]byte, error) {
	b := &booter{layer: l, sources: sources}
	return l.runtime.Boot(func(in *quickjs.Instance) quickjs.Host {
		b.Instance = in
		return b
	}, b.prepare)
}

func (b *booter) prepare(in *quickjs.Instance) quickjs.Value {
	global, natives := in.Global(0), in.NewObject()
	for id, name := range b.layer.nativeNames {
		in.Set(natives, name, in.NewFunction(name, id))
	}
	in.AddNatives(natives)
	constants, err := json.Marshal(b.layer.constants)
	if err != nil {
		in.Abort(err)
	}
	in.Set(natives, "constants", in.ParseJSON(constants))
	in.Set(global, "__natives", natives)

	builtins := assets.NodeModules().Own
	b.evaluate(layerPrefix+"entry", b.entry(builtins))
	hooks := in.Get(global, "__hooks")
	in.Free(in.Evaluate(0, in.Compile(0, "", "delete globalThis.__hooks", false)), global)

	// With these in the snapshot, importing a built-in module compiles nothing.
	facadeOf := in.Get(hooks, "builtinFacade")
	for _, name := range builtins {
		facade := b.check(in.Call(facadeOf, in.NewString(name)))
		code, _ := in.AsString(facade)
		in.Free(facade)
		b.evaluate("node:"+name, code)
	}
	return hooks
}

// entry imports every module, starting with those that others depend on.
func (b *booter) entry(builtins []string) string {
	var code strings.Builder
	load := func(file string) { fmt.Fprintf(&code, "import %s;\n", quote(layerPrefix+file)) }
	load("node/internal/stack.ts")
	for _, name := range slices.Sorted(maps.Keys(b.sources)) {
		if file := strings.TrimPrefix(name, layerPrefix); strings.HasPrefix(file, "node/internal/globals/") {
			load(file)
		}
	}
	fmt.Fprintf(&code, "import { start } from %s;\nconst builtins = new Map();\n",
		quote(layerPrefix+"node/internal/main.ts"))
	for i, name := range builtins {
		fmt.Fprintf(&code, "import m%d from %s; builtins.set(%s, m%[1]d);\n", i,
			quote(layerPrefix+"node/"+name+".ts"), quote(name))
	}
	return code.String() + "globalThis.__hooks = start(builtins);"
}

func quote(text string) string {
	quoted, _ := json.Marshal(text)
	return string(quoted)
}

func (b *booter) evaluate(name, code string) {
	promise := b.check(b.Evaluate(0, b.Compile(0, name, code, true)))
	for b.HasMicrotask() {
		b.RunMicrotask()
	}
	if state, result := b.PromiseDetails(promise); state != quickjs.Fulfilled {
		b.check(b.Throw(result))
	}
	b.Free(promise)
}

func (b *booter) check(v quickjs.Value) quickjs.Value {
	if v == quickjs.Exception {
		b.Abort(errors.New(describeCaught(b.Instance)))
	}
	return v
}

// describeCaught describes an exception that escaped the Node layer itself.
func describeCaught(in *quickjs.Instance) string {
	thrown := in.Catch()
	if text, ok := in.AsString(thrown); ok {
		return text
	}
	message, _ := in.AsString(in.Get(thrown, "message"))
	stack, _ := in.AsString(in.Get(thrown, "stack"))
	return message + "\n" + stack
}

func (b *booter) Resolve(importer, specifier string) (string, bool) {
	if strings.HasPrefix(specifier, ".") {
		return path.Join(path.Dir(importer), specifier), true
	}
	return specifier, true
}

func (b *booter) Load(name string, _ quickjs.Value) quickjs.Value {
	code, ok := b.sources[name]
	if !ok {
		return b.Throw(b.NewString("the Node layer imports " + name + ", which does not exist"))
	}
	return b.Compile(0, name, code, true)
}

// Native offers only what needs no job.
func (b *booter) Native(id int, args []quickjs.Value) quickjs.Value {
	if id < len(b.layer.natives) && b.layer.natives[id].reflect != nil {
		return b.layer.natives[id].reflect(b.layer, arguments{b.Instance, args})
	}
	name := b.layer.nameOf(id)
	b.Abort(fmt.Errorf("%s was called while the snapshot was built; top-level code must not call the host", name))
	return quickjs.Exception
}
