package quickjs

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/sys"

	"github.com/jsandbox/jsandbox/wasmjs/internal/linear"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/fixes"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// These errors end an instance.
var (
	ErrMemory = errors.New("out of memory")
	ErrStack  = errors.New("the engine's stack overflowed")
)

// Instance is one QuickJS, used by one goroutine at a time. Its methods may
// be called only within [Instance.Run]. A method that returns a [Value] gives the caller a
// reference to free, and may return [Exception].
type Instance struct {
	runtime  *Runtime
	snapshot *Snapshot
	roots    roots
	capacity uint64

	module                                         api.Module
	linear                                         *linear.Memory
	memory                                         api.Memory
	fuel, intercepting, interrupting, stackPointer api.MutableGlobal
	ctx                                            context.Context
	// frames has one for each level of calls between host and guest, since wazero's are not re-entrant.
	frames []*frame
	// linked are the compiled functions, and private is the machine code of those that no other job shares.
	linked  []api.Module
	private []wazero.CompiledModule
	epoch   api.MutableGlobal

	session
}

// session is the host's state for one use of an instance.
type session struct {
	host        Host
	booting     bool
	depth       int
	scratchUsed uint32
	// reading counts the calls of ReadBytecode that are under way.
	reading int
	aborted error
	// isStoring is set if all that is compiled goes to WriteBytecode, and shared is the text that goes along with it.
	isStoring bool
	shared    sharedText
	compiling string
	tiering   tiering
	finder    bytecode.Finder
}

type frame struct {
	invoke api.Function
	// native is the stack that wazero keeps for invoke, which only grows. wazero has no public way to tell its size, so
	// this is a private
	// field, and TestNativeStackFollowsRecursion guards it.
	native reflect.Value
	stack  [1 + fixes.MaxArguments]uint64
}

func (in *Instance) newFrame() *frame {
	invoke := in.module.ExportedFunction(fixes.ExportInvoke)
	return &frame{invoke: invoke, native: reflect.ValueOf(invoke).Elem().FieldByName("stack")}
}

// instanceContext carries the instance to the host's functions without a look-up.
type instanceContext struct {
	context.Context
	instance *Instance
}

func (s *Snapshot) instantiate(capacity uint64) (*Instance, error) {
	memory, err := s.image.NewMemory(capacity)
	if err != nil {
		return nil, err
	}
	in := &Instance{runtime: s.runtime, snapshot: s, roots: s.roots, capacity: capacity, linear: memory}
	in.ctx = &instanceContext{context.Background(), in}
	allocator := experimental.MemoryAllocatorFunc(func(_, _ uint64) experimental.LinearMemory { return memory })
	in.module, err = s.runtime.wazero.InstantiateModule(experimental.WithMemoryAllocator(in.ctx, allocator),
		s.runtime.compiled, moduleConfig())
	if err != nil {
		memory.Release()
		return nil, fmt.Errorf("starting QuickJS: %w", err)
	}
	in.memory = in.module.Memory()
	in.memory.Grow((uint32(s.image.Size()) - in.memory.Size()) / wasm.PageSize)
	in.fuel, _ = in.module.ExportedGlobal(fixes.ExportFuel).(api.MutableGlobal)
	in.intercepting, _ = in.module.ExportedGlobal(fixes.ExportIntercepting).(api.MutableGlobal)
	in.interrupting, _ = in.module.ExportedGlobal(fixes.ExportInterrupting).(api.MutableGlobal)
	in.epoch, _ = in.module.ExportedGlobal(tier.ExportEpoch).(api.MutableGlobal)
	in.stackPointer, _ = in.module.ExportedGlobal(fixes.ExportStackPointer).(api.MutableGlobal)
	memory.Allow = func(size uint64) bool {
		if size > capacity || !in.host.Grow(int64(size)-int64(in.memory.Size())) {
			in.Abort(ErrMemory)
		}
		return true
	}
	return in, nil
}

func moduleConfig() wazero.ModuleConfig {
	return wazero.NewModuleConfig().WithName("").WithStartFunctions().WithRandSource(noRandomness{})
}

// noRandomness spares each instance the seeding of wazero's default source, which nothing reads.
type noRandomness struct{}

func (noRandomness) Read([]byte) (int, error) { return 0, errors.ErrUnsupported }

func (in *Instance) free() {
	in.unlink()
	_ = in.module.Close(context.Background()) // It holds no files.
	in.linear.Release()
}

// Run calls work with host answering the guest. It returns the error that the instance was aborted
// with or that it trapped on, after which the instance is of no more use.
func (in *Instance) Run(host Host, work func()) (err error) {
	in.host = host
	defer func() {
		if recovered := recover(); recovered != nil && in.aborted == nil {
			in.aborted = fmt.Errorf("%v", recovered)
		}
		err = in.aborted
	}()
	if in.aborted == nil {
		work()
	}
	return nil
}

// Abort unwinds the guest and makes [Instance.Run] return err. The guest cannot catch it.
func (in *Instance) Abort(err error) {
	if in.aborted == nil {
		in.aborted = err
	}
	panic(sys.NewExitError(1)) // The one panic that wazero passes on without describing the stack.
}

// Kept returns the value that the snapshot was made with.
func (in *Instance) Kept() Value { return in.roots.Kept }

// Depth is how many calls from the host into the guest are under way.
func (in *Instance) Depth() int { return in.depth }

// Fuel is what is left of the last [Instance.SetFuel]. It is negative when overdrawn.
func (in *Instance) Fuel() int32 { return int32(in.fuel.Get()) }

// SetFuel sets how much the guest may burn before Host.Refuel is called.
func (in *Instance) SetFuel(amount int32) { in.fuel.Set(uint64(uint32(amount))) }

// maxDepth bounds the host's own stack. The guest's stack cannot, since a subverted guest can reset it.
const maxDepth = 2000

func (in *Instance) call(function entry, args ...uint64) uint64 {
	if in.depth == len(in.frames) {
		if in.depth == maxDepth {
			in.Abort(ErrStack)
		}
		in.frames = append(in.frames, in.newFrame())
	}
	f := in.frames[in.depth]
	f.stack = [len(f.stack)]uint64{uint64(function)}
	copy(f.stack[1:], args)
	in.depth++
	err := f.invoke.CallWithStack(in.ctx, f.stack[:])
	in.depth--
	if err != nil {
		if strings.HasPrefix(err.Error(), "stack overflow") { // wazero does not export this error.
			err = ErrStack
		}
		in.Abort(err)
	}
	return f.stack[0]
}

// js calls a function whose first parameter is the context and whose result is a value.
func (in *Instance) js(function entry, args ...uint64) Value {
	all := [fixes.MaxArguments]uint64{uint64(in.roots.Context)}
	copy(all[1:], args)
	return Value(in.call(function, all[:]...))
}

func (in *Instance) slot(callback uint32) uint64 {
	return uint64(in.runtime.layout.FirstCallback + callback)
}

// view returns guest memory, valid until the next call into the guest.
func (in *Instance) view(address, length uint32) []byte {
	bytes, ok := in.memory.Read(address, length)
	if !ok {
		in.Abort(fmt.Errorf("the engine gave %d bytes at %#x, outside its memory", length, address))
	}
	return bytes
}

func (in *Instance) load32(address uint32) uint32 {
	return binary.LittleEndian.Uint32(in.view(address, 4))
}

func (in *Instance) load64(address uint32) uint64 {
	return binary.LittleEndian.Uint64(in.view(address, 8))
}

func (in *Instance) store32(address, value uint32) {
	binary.LittleEndian.PutUint32(in.view(address, 4), value)
}

func (in *Instance) store64(address uint32, value uint64) {
	binary.LittleEndian.PutUint64(in.view(address, 8), value)
}

func (in *Instance) malloc(size int) uint32 {
	if size > MaxGrowth {
		in.Abort(ErrMemory)
	}
	address := uint32(in.call(cMalloc, uint64(size)))
	if address == 0 {
		in.Abort(ErrMemory)
	}
	return address
}

// temporary is guest memory for the arguments of one call. They are released in reverse order.
type temporary struct {
	address, scratchBefore uint32
	allocated              bool
}

func (t temporary) pointer() uint64 { return uint64(t.address) }

func (in *Instance) reserve(size int) temporary {
	t := temporary{address: in.roots.Scratch + in.scratchUsed, scratchBefore: in.scratchUsed}
	if aligned := (size + 7) &^ 7; aligned <= int(scratchSize-in.scratchUsed) {
		in.scratchUsed += uint32(aligned)
	} else {
		t.address, t.allocated = in.malloc(size), true
	}
	return t
}

func (in *Instance) release(t temporary) {
	in.scratchUsed = t.scratchBefore
	if t.allocated {
		in.call(cFree, t.pointer())
	}
}

// place copies data into the guest, followed by a zero as C strings are.
func place[T string | []byte](in *Instance, data T) temporary {
	t := in.reserve(len(data) + 1)
	target := in.view(t.address, uint32(len(data))+1)
	target[copy(target, data)] = 0
	return t
}

// Allocated is how many bytes QuickJS has in use.
func (in *Instance) Allocated() int64 {
	return int64(in.load32(in.roots.Runtime + abi.RuntimeAllocated))
}

// NativeStack is the bytes of wazero's own stacks, which lie outside the linear memory. Each level
// of calls has one, as large as it has ever been.
func (in *Instance) NativeStack() (bytes int64) {
	for _, f := range in.frames {
		if f.native.Kind() != reflect.Slice {
			// A program may link a later wazero. Its frames are some sixteen times the guest's, and it grows by
			// doubling.
			return 32 * min(stackSize, max(0, int64(in.runtime.layout.StackTop)-int64(uint32(in.stackPointer.Get()))))
		}
		bytes += int64(f.native.Cap())
	}
	return bytes
}

// ShedStacks drops the native stacks of the levels that are not in use.
func (in *Instance) ShedStacks() { in.frames = slices.Delete(in.frames, in.depth, len(in.frames)) }

// CollectBy makes the next search for cycles come when [Instance.Allocated] reaches bytes, at the latest.
func (in *Instance) CollectBy(bytes int64) {
	at := in.roots.Runtime + abi.RuntimeCollectAt
	in.store32(at, uint32(min(int64(in.load32(at)), bytes)))
}
