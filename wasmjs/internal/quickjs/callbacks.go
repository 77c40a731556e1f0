package quickjs

import (
	"bytes"
	"context"
	"math"
	"strconv"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/dates"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/fastpath"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/fixes"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
)

// Host answers the guest. Values given to it are borrowed, and those it returns are given away.
type Host interface {
	// Native runs the function that [Instance.NewFunction] made with this id.
	Native(id int, args []Value) Value
	// Resolve names the module that importer means by specifier. It fails with an exception thrown.
	Resolve(importer, specifier string) (name string, ok bool)
	// Load returns the compiled module of that name, or [Exception].
	Load(name string, attributes Value) Value
	// Rejection is told of a promise rejected without a handler, and again if it gets one.
	Rejection(promise, reason Value, handled bool)
	// WrapReaction replaces a promise's handler, or a thenable's then, while [Instance.InterceptReactions] is on.
	WrapReaction(handler Value) Value
	// Refuel is called when the fuel is overdrawn. It sets more, or aborts.
	Refuel()
	// Copying is told of a long string before it is copied out of the guest.
	Copying(bytes int64)
	// Grow reports whether the memory may grow by so many bytes.
	Grow(bytes int64) bool
	// Unsupported signals a feature that the engine lacks, and returns [Exception] if the job goes on.
	Unsupported(feature string) Value
	// Zone is the local time zone, or nil for UTC.
	Zone() *time.Location
}

type hostFunction struct {
	fixes.Callback
	run func(in *Instance, stack []uint64)
}

func (f hostFunction) Call(ctx context.Context, stack []uint64) {
	f.run(ctx.(*instanceContext).instance, stack) //nolint:forcetypeassert // Every call comes from Instance.call.
}

// define takes the types of the parameters and of the results in the letters of [asm.Signature].
func define(name, params, results string, run func(*Instance, []uint64)) hostFunction {
	return hostFunction{fixes.Callback{Name: name, Type: asm.Signature(params + ":" + results)}, run}
}

func callbacks() []hostFunction {
	return []hostFunction{
		slotNative:    define("native", "iIiii", "I", (*Instance).onNative),
		slotNormalize: define("normalize", "iiii", "i", (*Instance).onNormalize),
		slotLoad:      define("load", "iiiI", "i", (*Instance).onLoad),
		slotRejection: define("rejection", "iIIii", "", func(in *Instance, stack []uint64) {
			in.host.Rejection(Value(stack[1]), Value(stack[2]), uint32(stack[3]) != 0)
		}),
		slotInterrupt: define("interrupt", "ii", "i", func(in *Instance, stack []uint64) {
			stack[0] = in.interrupting.Get()
		}),
	}
}

func imports() []hostFunction {
	return []hostFunction{
		define(fixes.ImportRefuel, "", "", (*Instance).onRefuel),
		define(tier.ImportSample, "i", "", (*Instance).onSample),
		define(tier.ImportCompile, "ii", "", (*Instance).onCompile),
		define(tier.ImportCallee, "i", "", (*Instance).onCallee),
		define(fixes.ImportOverflow, "", "", func(in *Instance, _ []uint64) { in.Abort(ErrStack) }),
		define(fixes.ImportClock, "iIi", "i", (*Instance).onClock),
		define(fixes.ImportZoneOffset, "I", "i", func(in *Instance, stack []uint64) {
			stack[0] = uint64(uint32(dates.Offset(in.host.Zone(), int64(stack[0]))))
		}),
		define(fixes.ImportWallOffset, "I", "i", func(in *Instance, stack []uint64) {
			stack[0] = uint64(uint32(dates.WallOffset(in.host.Zone(), int64(stack[0]))))
		}),
		define(fixes.ImportParseDate, "I", "I", (*Instance).onParseDate),
		define(fixes.ImportParseFloat, "i", "F", (*Instance).onParseFloat),
		define(fixes.ImportHypot, "iii", "I", (*Instance).onHypot),
		define(fixes.ImportLog, "F", "F", onLog),
		define(fixes.ImportFormatNumber, "iFi", "i", (*Instance).onFormatNumber),
		define(fixes.ImportCompileSets, "iiiiiii", "i", (*Instance).onCompileSets),
		define(fixes.ImportRejectRegExp, "iiiI", "I", (*Instance).onRejectRegExp),
		define(fastpath.ImportCompileMatcher, "iii", "i", (*Instance).onCompileMatcher),
		define(fastpath.ImportCompileNewer, "iiiiiii", "i", (*Instance).onCompileNewer),
		define(fastpath.ImportResetCaptures, "iii", "i", (*Instance).onResetCaptures),
		define(importPromiseThen, "iIii", "i", (*Instance).onPromiseThen),
		define(fixes.EnqueueThenable, "iiii", "i", (*Instance).onEnqueueThenable),
	}
}

// maxNativeArguments is the most that QuickJS passes to any function.
const maxNativeArguments = 1<<16 - 1

func (in *Instance) onNative(stack []uint64) {
	count, argv, id := min(uint32(stack[2]), maxNativeArguments), uint32(stack[3]), int(int32(stack[4]))
	args := make([]Value, count)
	for i := range args {
		args[i] = Value(in.load64(argv + 8*uint32(i)))
	}
	stack[0] = uint64(in.host.Native(id, args))
}

// MaxNameLength is far beyond any path, and keeps a huge specifier from being copied. A longer
// one reaches the Host cut to this length.
const MaxNameLength = 64 << 10

func (in *Instance) cString(address uint32) string {
	text := in.view(address, min(in.memory.Size()-address, MaxNameLength))
	text, _, _ = bytes.Cut(text, []byte{0})
	return string(text)
}

func (in *Instance) onNormalize(stack []uint64) {
	name, ok := in.host.Resolve(in.cString(uint32(stack[1])), in.cString(uint32(stack[2])))
	stack[0] = 0
	if ok {
		address := uint32(in.js(cRuntimeMalloc, uint64(len(name)+1)))
		copy(in.view(address, uint32(len(name)+1)), name+"\x00")
		stack[0] = uint64(address)
	}
}

func (in *Instance) onLoad(stack []uint64) {
	module := in.host.Load(in.cString(uint32(stack[1])), Value(stack[3]))
	stack[0] = 0
	if module.tag() == abi.TagModule {
		stack[0] = uint64(module.address()) // The context's list of modules keeps it alive.
	}
}

func (in *Instance) onClock(stack []uint64) {
	now := int64(1e9)
	if !in.booting {
		now = time.Now().UnixNano()
	}
	in.store64(uint32(stack[2]), uint64(now))
	stack[0] = 0
}

func (in *Instance) onParseDate(stack []uint64) {
	// A text too long to be a date is not copied, since this work is not metered.
	const longest = 4 << 10
	argument := Value(stack[0])
	if argument == Exception {
		return
	}
	result := math.NaN()
	if in.Weight([]Value{argument}) <= longest {
		text, _ := in.AsString(argument)
		result = dates.Parse(text, in.host.Zone())
	}
	in.Free(argument)
	stack[0] = uint64(Number(result))
}

// onParseFloat reads a number that the JSON parser has found to be well-formed.
func (in *Instance) onParseFloat(stack []uint64) {
	address := uint32(stack[0])
	text := in.view(address, in.memory.Size()-address)
	end := 0
	for end < len(text) &&
		(text[end]-'0' <= 9 || text[end] == '.' || text[end] == '-' || text[end] == '+' || text[end]|0x20 == 'e') {
		end++
	}
	value, _ := strconv.ParseFloat(string(text[:end]), 64) // Out of range, it gives the infinity that JavaScript wants.
	in.SetFuel(in.Fuel() - int32(end))
	stack[0] = math.Float64bits(value)
}

func (in *Instance) onPromiseThen(stack []uint64) {
	realm, promise, handlers, capability := stack[0], stack[1], uint32(stack[2]), stack[3]
	in.InterceptReactions(false)
	onFulfilled := in.host.WrapReaction(Value(in.load64(handlers)))
	onRejected := in.host.WrapReaction(Value(in.load64(handlers + 8)))
	wrapped := in.placeValues([]Value{onFulfilled, onRejected})
	stack[0] = in.call(cPerformPromiseThen, realm, promise, wrapped.pointer(), capability)
	in.release(wrapped)
	in.Free(onFulfilled, onRejected)
	in.InterceptReactions(true)
}

// onEnqueueThenable has the parameters of JS_EnqueueJob.
func (in *Instance) onEnqueueThenable(stack []uint64) {
	realm, job, count, arguments := stack[0], stack[1], stack[2], uint32(stack[3])
	in.InterceptReactions(false)
	promise, thenable := Value(in.load64(arguments)), Value(in.load64(arguments+8))
	then := in.host.WrapReaction(Value(in.load64(arguments + 16)))
	wrapped := in.placeValues([]Value{promise, thenable, then})
	stack[0] = in.call(cEnqueueThenable, realm, job, count, wrapped.pointer())
	in.release(wrapped)
	in.Free(then)
	in.InterceptReactions(true)
}

// InterceptReactions turns Host.WrapReaction on or off.
func (in *Instance) InterceptReactions(on bool) { in.intercepting.Set(uint64(uint32(Bool(on)))) }

// InterceptsReactions reports what InterceptReactions last set.
func (in *Instance) InterceptsReactions() bool { return in.intercepting.Get() != 0 }

// Interrupt makes running code throw, while it is on, what only [Instance.Catch] can catch.
func (in *Instance) Interrupt(on bool) { in.interrupting.Set(uint64(uint32(Bool(on)))) }
