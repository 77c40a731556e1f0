package guest

import (
	"errors"
	"time"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
	"github.com/jsandbox/jsandbox/wasmjs/internal/webassembly"
)

// wasmBinding joins a script to its [webassembly.Store]. The other side is assets/node/internal/webassembly/host.ts.
type wasmBinding struct {
	*script
	store *webassembly.Store
	// hooks is Hooks in that file.
	hooks quickjs.Value
	// inherited says that the script's heap is a copy, which holds hooks already and IDs up to lastID.
	inherited bool
	lastID    int
	// memories is the size of those that are in use.
	memories int64
	// busy counts the natives under way. Only they and their calls can hold an external reference that is in no table.
	busy int
	// externs counts the external references made since the last sweep, which is next due at sweepAt.
	externs, sweepAt int
}

func (b *wasmBinding) Close() error {
	if b.store == nil {
		return nil
	}
	return b.store.Close()
}

// InUse reports whether a copy of the heap would lack any object.
func (b *wasmBinding) InUse() bool { return b.store != nil && b.store.LastID() > b.lastID }

// Successor is the state for a copy of the script's heap. The objects that it names are gone, and their IDs unused.
func (b *wasmBinding) Successor() any {
	if b.store == nil {
		return &wasmBinding{hooks: b.hooks, inherited: b.inherited, lastID: b.lastID}
	}
	return &wasmBinding{hooks: b.hooks, inherited: true, lastID: b.store.LastID()}
}

// wasmNative returns its result, or an error to throw.
type wasmNative func(*wasmBinding, arguments) (quickjs.Value, error)

// withWebAssembly adds the natives of the WebAssembly global. Until a script calls one, they cost it nothing.
func withWebAssembly(all map[string]native) map[string]native {
	for name, run := range map[string]wasmNative{
		"wasmValidate":       (*wasmBinding).validate,
		"wasmCompile":        (*wasmBinding).compile,
		"wasmDescribeModule": (*wasmBinding).describeModule,
		"wasmCustomSections": (*wasmBinding).customSections,
		"wasmLink":           (*wasmBinding).link,
		"wasmInitialize":     (*wasmBinding).initialize,
		"wasmDescribe":       (*wasmBinding).describeObject,
		"wasmRelease":        (*wasmBinding).release,
		"wasmCall":           (*wasmBinding).call,
		"wasmNewMemory":      (*wasmBinding).newMemory,
		"wasmGrowMemory":     (*wasmBinding).growMemory,
		"wasmNewBuffer":      (*wasmBinding).newBuffer,
		"wasmNewTable":       (*wasmBinding).newTable,
		"wasmTableSize":      (*wasmBinding).tableSize,
		"wasmGetElement":     (*wasmBinding).getElement,
		"wasmSetElement":     (*wasmBinding).setElement,
		"wasmGrowTable":      (*wasmBinding).growTable,
		"wasmNewGlobal":      (*wasmBinding).newGlobal,
		"wasmGetGlobal":      (*wasmBinding).getGlobal,
		"wasmSetGlobal":      (*wasmBinding).setGlobal,
	} {
		all[name] = native{serve: func(s *script, a arguments) quickjs.Value { return s.binding().serve(run, a) }}
	}
	all["wasmOpen"] = native{serve: (*script).openWebAssembly}
	return all
}

func (s *script) openWebAssembly(a arguments) quickjs.Value {
	if s.binding() == nil {
		s.openStore(s.in.Dup(a.at(0)))
	}
	return quickjs.Undefined
}

// binding returns nil until the script, or the one whose heap it has, has called wasmOpen.
func (s *script) binding() *wasmBinding {
	if s.wasm == nil {
		if earlier := hostcall.State[wasmBinding](s.job); earlier.inherited {
			s.openStore(earlier.hooks)
		}
	}
	return s.wasm
}

func (s *script) openStore(hooks quickjs.Value) {
	b := hostcall.State[wasmBinding](s.job) // The job closes it.
	b.script, b.hooks, s.wasm = s, hooks, b
	b.store = webassembly.NewStore(s.layer.wasmCompiler, s.job, b, s.in, b.lastID)
}

func (b *wasmBinding) serve(run wasmNative, a arguments) quickjs.Value {
	if b == nil {
		a.in.Abort(errors.New("a WebAssembly native was called before wasmOpen"))
	}
	b.chargeCrossing()
	if b.busy == 0 && b.externs > b.sweepAt {
		b.sweepExterns()
	}
	b.busy++
	result, err := run(b, a)
	b.busy--
	if err != nil {
		return b.throwError(err)
	}
	return result
}

func (b *wasmBinding) chargeCrossing() {
	if b.in.SetFuel(b.in.Fuel() - callFuel); b.in.Fuel() < 0 {
		b.Refuel()
	}
}

func (b *wasmBinding) throwError(err error) quickjs.Value {
	// A module's own runtime has recovered the panic by which the engine aborts.
	if aborted := b.in.Aborted(); aborted != nil {
		b.in.Abort(aborted)
	}
	b.abortIfStopped()
	if errors.Is(err, webassembly.ErrThrown) {
		return quickjs.Exception
	}
	if _, ok := errors.AsType[*job.Error](err); ok {
		return b.throw(err)
	}
	described, ok := errors.AsType[*webassembly.Error](err)
	if !ok {
		b.in.Abort(err)
	}
	exception := b.hook("createError", b.in.NewString(described.Class), b.in.NewString(described.Message))
	if exception == quickjs.Exception {
		return exception
	}
	return b.in.Throw(exception)
}

func (b *wasmBinding) hook(name string, args ...quickjs.Value) quickjs.Value {
	hook := b.in.Get(b.hooks, name)
	result := b.in.Call(hook, args...)
	b.in.Free(hook)
	return result
}

// mustHook is for hooks that keep the two sides in step. They can fail only at the end of the stack.
func (b *wasmBinding) mustHook(name string, args ...quickjs.Value) quickjs.Value {
	result := b.hook(name, args...)
	if result == quickjs.Exception {
		b.in.Abort(quickjs.ErrStack)
	}
	return result
}

// Grown implements [webassembly.Script].
func (b *wasmBinding) Grown(memory webassembly.Handle) {
	buffer := b.mustHook("takeBuffer", integer(memory.ID), integer(memory.Owner()))
	b.in.Detach(buffer)
	b.in.Free(buffer)
}

// Mapped implements [webassembly.Script].
func (b *wasmBinding) Mapped(bytes int64) {
	b.memories += bytes
	b.recordMapped(bytes)
}

// Pin implements [webassembly.Script].
func (b *wasmBinding) Pin(owner int) { b.mustHook("pin", integer(owner)) }

// Collect implements [webassembly.Script].
func (b *wasmBinding) Collect() {
	b.in.CollectGarbage()
	b.ignoreThrown(b.hook("releaseUnreachable"))
}

// Sleep implements [webassembly.Script].
func (b *wasmBinding) Sleep(d time.Duration) {
	timer := time.NewTimer(d)
	defer timer.Stop()
	b.idle(func() {
		select {
		case <-timer.C:
		case <-b.ctx.Done():
		}
	})
}

// sweepExterns lets the script drop the values that no table or global refers to any more.
func (b *wasmBinding) sweepExterns() {
	const leastBetweenSweeps = 4096
	live, places, err := b.store.Externs()
	if err != nil {
		b.in.Abort(err)
	}
	b.externs, b.sweepAt = 0, leastBetweenSweeps+places
	handles := make([]quickjs.Value, len(live))
	for i, handle := range live {
		handles[i] = integer(handle)
	}
	b.ignoreThrown(b.hook("keepOnlyExterns", b.in.NewArray(handles...)))
}

func integer[N int | int32 | uint32 | uint64](n N) quickjs.Value { return quickjs.Number(float64(n)) }

func (a arguments) unsigned(i int) uint32 {
	n, _ := a.Number(i)
	return toUint32(n)
}

func (a arguments) id(i int) int { return int(a.unsigned(i)) }

// limits reads an initial size, and after it a maximum or undefined.
func (a arguments) limits(i int) webassembly.Limits {
	return webassembly.Limits{Min: a.unsigned(i), Max: a.unsigned(i + 1), HasMax: !a.IsNullish(i + 1)}
}
