// Package fixes turns QuickJS's stock build, which cannot call the host, guard its stack or be
// stopped, into the module that the engine runs.
package fixes

import (
	"fmt"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// HostModule is where the rewritten module's imports come from.
const HostModule = "host"

// The imports that the rewriter adds of its own accord.
const (
	// ImportRefuel is called when the fuel global is negative.
	ImportRefuel = "refuel"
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
	ExportMemory = "memory"
	// ExportInvoke takes an index into Plan.Entries and MaxArguments arguments, all widened to 64
	// bits. One export serves all, since the runtime gives each export a stack of its own.
	ExportInvoke = "invoke"
	// ExportStackPointer is the global that a fresh instance has at Output.StackTop.
	ExportStackPointer = "stack_pointer"
	// ExportInterrupting is the global that makes QuickJS call its interrupt handler while it is not zero.
	ExportInterrupting = "interrupting"
	// ExportFuel is the global that counts down.
	ExportFuel = "fuel"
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
	// StackBottom is the hard limit of the stack, which grows down from StackTop.
	StackBottom, StackTop uint32
}

type rewriter struct {
	*wasm.Module
	plan Plan
	out  Output
	// recurring is what findRecurring found, by function index.
	recurring map[int]bool
}

// Rewrite applies every pass to QuickJS's binary.
func Rewrite(binary []byte, plan Plan) (*Output, error) {
	module, err := wasm.Decode(binary)
	if err != nil {
		return nil, err
	}
	r := &rewriter{Module: module, plan: plan}
	passes := []func() error{
		r.extractData, r.dropWASI, r.replaceLocalTime, r.replaceWallOffset, r.replaceDateParser, r.redirectDateCall,
		r.replaceParseFloat, r.traceAggregateErrors, r.pointAtToken, r.handleModuleFailures,
		r.keepCapturedFrames, r.mendLanguage, r.addCallbacks, r.exportInvoke,
		r.branchOnOpcode, r.pollOnDemand, r.speedUpAllocator, r.inline, r.makeRoomForTraces,
		r.findRecurring, r.moveStack, r.meter, r.addIntercepts,
	}
	for _, pass := range passes {
		if err := pass(); err != nil {
			return nil, fmt.Errorf("rewriting QuickJS: %w", err)
		}
	}
	r.out.Binary = r.Encode()
	return new(r.out), nil // A pointer into r would keep all of the decoded module alive.
}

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
