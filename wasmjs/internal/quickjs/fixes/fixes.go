// Package fixes turns the stock build of QuickJS into the module that the engine runs. The stock build cannot call the
// host, guard its stack or be stopped, and some of its answers are not V8's.
//
// We rewrite its WebAssembly when it is loaded, rather than patch its C source, so that the engine stays a declared
// dependency and `go build` stays the only build step. The module keeps its functions' names, so each pass finds a
// function by name, checks that the code has the shape that it expects, and edits it. Most passes wrap a function or
// one of its calls, since that assumes the least about the C compiler's output. passes.go lists them in order.
package fixes

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"

	"github.com/jsandbox/jsandbox/wasmjs/internal/meter"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/fastpath"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// HostModule is where the rewritten module's imports come from.
const HostModule = "host"

// The imports that the rewriter adds of its own accord.
const (
	// ImportRefuel is called when the fuel global is negative.
	ImportRefuel = tier.ImportRefuel
	// ImportOverflow is called when the stack has passed its hard limit. It must not return.
	ImportOverflow = "overflow"
	// ImportClock is WASI's clock_time_get, the only part of WASI that is kept.
	ImportClock = "clock_time_get"
	// ImportZoneOffset takes seconds since 1970, and returns the local zone's offset in seconds.
	ImportZoneOffset = "zone_offset"
	// ImportParseFloat is C's strtod, without its second parameter.
	ImportParseFloat = "parse_float"
)

// The exports of the rewritten module.
const (
	ExportMemory = tier.ExportMemory
	// ExportInvoke takes an index into Plan.Entries and MaxArguments arguments, all widened to 64
	// bits. One export serves all, since the runtime gives each export a stack of its own.
	ExportInvoke = "invoke"
	// ExportStackPointer is the global that a fresh instance has at Output.StackTop.
	ExportStackPointer = "stack_pointer"
	// ExportInterrupting is the global that makes QuickJS call its interrupt handler while it is not zero.
	ExportInterrupting = tier.ExportInterrupting
	// ExportFuel is the global that counts down.
	ExportFuel = tier.ExportFuel
	// ExportIntercepting is the global that diverts Plan.Intercepts while it is not zero.
	ExportIntercepting = "intercepting"
)

// MaxArguments is the most parameters that an entry may have.
const MaxArguments = 7

// Plan says what the host needs of the module.
type Plan struct {
	// Entries are the functions that the host will call.
	Entries []string
	// Callbacks become imports with consecutive table slots, so that C can point to them.
	Callbacks []Callback
	// Intercepts are functions whose calls can be diverted to imports of the same names.
	Intercepts []string
	// StackSize is in bytes, and a multiple of the page size.
	StackSize uint32
	// Unmetered leaves fuel out, for benchmarks.
	Unmetered bool
}

// Callback is a host function that C code calls through a pointer.
type Callback struct {
	Name string
	Type wasm.Type
}

// Output is the rewritten module and what the host must know about it.
type Output struct {
	Binary []byte
	// Data is the initial content of memory. The module has none, so that it can start on a snapshot.
	Data []byte
	// FirstCallback is the table slot of Plan.Callbacks[0].
	FirstCallback uint32
	// Natives are the functions that the module has for the Node layer.
	Natives []fastpath.Native
	// Tier is what compiled code must know of the module.
	Tier tier.Engine
	// StackBottom is the hard limit of the stack, which grows down from StackTop.
	StackBottom, StackTop uint32
}

type rewriter struct {
	*wasm.Module
	plan Plan
	out  Output
	// recursive is what findRecursive found.
	recursive meter.Functions
	// globals holds the indexes of the exported globals, by name.
	globals map[string]uint32
}

// Rewrite applies every pass to QuickJS's binary. If that is not the build which package abi describes, the error
// lists each fact that no longer holds and each pass that no longer applies.
func Rewrite(binary []byte, plan Plan) (*Output, error) {
	module, err := wasm.Decode(binary)
	if err != nil {
		return nil, fmt.Errorf("reading QuickJS: %w", err)
	}
	r := &rewriter{Module: module, plan: plan, globals: map[string]uint32{}}
	problems := append([]error{abi.CheckDigest(binary), r.extractData()}, abi.Check(module, r.out.Data)...)
	for _, pass := range r.passes() {
		problems = append(problems, apply(pass))
	}
	if err := errors.Join(problems...); err != nil {
		return nil, fmt.Errorf("this is not the build of QuickJS that jsandbox supports, so go.mod must pin "+
			"go-quickjs-wasi-reactor to jsandbox's own version. What differs:\n%w", err)
	}
	r.out.Binary = r.Encode()
	return new(r.out), nil // A pointer into r would keep all of the decoded module alive.
}

// apply lets the report go on past a pass that an unknown build has led out of bounds.
func apply(pass func() error) (err error) {
	defer func() {
		if recovered := recover(); recovered != nil {
			err = fmt.Errorf("%s: %v", runtime.FuncForPC(reflect.ValueOf(pass).Pointer()).Name(), recovered)
		}
	}()
	return pass()
}

// extractData takes the initial memory out of the module, so that an instance can start on a snapshot instead.
func (r *rewriter) extractData() error {
	for _, segment := range r.Data {
		end := uint64(segment.Offset) + uint64(len(segment.Bytes))
		if end > min(uint64(r.MemoryPages)*wasm.PageSize, 16<<20) {
			return fmt.Errorf("data at %d lies outside the memory", segment.Offset)
		}
		r.out.Data = append(r.out.Data, make([]byte, max(0, int(end)-len(r.out.Data)))...)
		copy(r.out.Data[segment.Offset:], segment.Bytes)
	}
	r.Data = nil
	return nil
}

func (r *rewriter) addImport(name string, t wasm.Type) uint32 {
	return r.Add(&wasm.Function{ImportModule: HostModule, Name: name, Type: r.TypeIndex(t)})
}

func (r *rewriter) addExportedGlobal(name string) uint32 {
	index := uint32(len(r.Globals))
	r.Globals = append(r.Globals, wasm.Global{Type: wasm.I32, Mutable: true})
	r.Exports = append(r.Exports, wasm.Export{Name: name, Kind: wasm.ExportGlobal, Index: index})
	r.globals[name] = index
	return index
}

func (r *rewriter) function(name string) (*wasm.Function, error) {
	index, err := r.Find(name)
	if err != nil {
		return nil, err
	}
	return r.Functions[index], nil
}

// replace gives a function a new body.
func (r *rewriter) replace(name string, locals []wasm.ValueType, body ...wasm.Instruction) error {
	f, err := r.function(name)
	if err == nil {
		f.Locals, f.Body = locals, body
	}
	return err
}
