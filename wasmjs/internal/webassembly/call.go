package webassembly

import (
	"context"
	"errors"
	"math"
	"reflect"
	"runtime"
	"slices"
	"time"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/sys"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const (
	// An instance is given twice as much fuel each time, up to what it burns in a fraction of a millisecond. What is
	// left of its last slice is never charged.
	firstSlice, largestSlice = 1 << 10, 1 << 16
	// stackRoom is for meter.GuardDepth. Small functions can recur some 30,000 deep, where Node allows 10,000 or more.
	stackRoom = 4 << 20
	// deepestNesting bounds calls that pass through the host, each of which holds a stack.
	deepestNesting = 800
	// callerSize is what wazero allocates for an api.Function, and largestIdleStack the most that an idle one keeps.
	callerSize, largestIdleStack = 12 << 10, 1 << 20
	// hostFuel is the price of a call that passes through the host, and trapFuel that of unwinding one.
	hostFuel, trapFuel = 40, 2000
)

// Function is a function that an instance defines, or has imported from the script.
type Function struct {
	Handle
	Type wasm.Type
	// Index is the function's position in its module, which JavaScript shows as its name.
	Index    uint32
	instance *Instance
	slot     uint32
}

func (in *Instance) function(index uint32) *Function {
	f, ok := in.functions[index]
	if !ok {
		f = &Function{Type: in.Types[in.FunctionTypes[index]], Index: index, instance: in, slot: in.SlotOf[index]}
		f.Handle, in.functions[index] = in.store.adopt(in.owner, f), f
	}
	return f
}

// HasVector reports whether JavaScript cannot call, or be called as, a function of type t.
func HasVector(t wasm.Type) bool {
	return slices.Contains(t.Params, wasm.V128) || slices.Contains(t.Results, wasm.V128)
}

// slotsOf is how much of wazero's stack of 64-bit values these types take.
func slotsOf(types []wasm.ValueType) (slots int) {
	for _, t := range types {
		if slots++; t == wasm.V128 {
			slots++
		}
	}
	return slots
}

// caller is an entry into an instance with a stack of its own. It serves one call at a time.
type caller struct {
	function api.Function
	values   []uint64
	owner    *owner
	// stack is wazero's, which only grows. wazero has no public way to tell its size, so this is a private field, and
	// TestStacksAreCharged guards it. Without it, only the estimate of meter.GuardDepth would bound the stack.
	stack   reflect.Value
	charged int64
	depth   int
}

func newCaller(function api.Function, values int, o *owner) *caller {
	stack := reflect.ValueOf(function).Elem().FieldByName("stack")
	return &caller{function: function, values: make([]uint64, values), owner: o, stack: stack, charged: callerSize}
}

// chargeStack counts the growth of the running call's stack against the memory limit.
func (s *Store) chargeStack() error {
	c := s.running
	if c == nil || c.stack.Kind() != reflect.Slice || int64(c.stack.Cap()) <= c.charged {
		return nil
	}
	grown := int64(c.stack.Cap()) - c.charged
	c.charged += grown
	return s.charge(c.owner, grown)
}

// Call takes the arguments from the stack, and leaves the results there. The stack must have room for both.
func (f *Function) Call(stack []uint64) (err error) {
	s := f.instance.store
	switch {
	case HasVector(f.Type):
		return ErrIncompatible
	case s.objects[f.ID] == nil:
		return errUnknownObject
	}
	f.owner.calls++
	defer func() { f.owner.calls-- }()
	if err = s.allToRuntime(f.owner, f.Type.Params, stack); err == nil {
		err = f.callRaw(stack)
	}
	if err == nil {
		err = s.allFromRuntime(f.Type.Results, stack)
	}
	return err
}

func (s *Store) allToRuntime(to *owner, types []wasm.ValueType, stack []uint64) (err error) {
	for i := 0; i < len(types) && err == nil; i++ {
		stack[i], err = s.toRuntime(to, types[i], stack[i])
	}
	return err
}

func (s *Store) allFromRuntime(types []wasm.ValueType, stack []uint64) (err error) {
	for i := 0; i < len(types) && err == nil; i++ {
		stack[i], err = s.fromRuntime(types[i], stack[i])
	}
	return err
}

func (f *Function) callRaw(stack []uint64) error {
	in, typeIndex := f.instance, f.instance.FunctionTypes[f.Index]
	params, results := slotsOf(f.Type.Params), slotsOf(f.Type.Results)
	callers := in.callers[typeIndex]
	if callers == nil {
		callers = new([]*caller)
		in.callers[typeIndex] = callers
	}
	var c *caller
	if last := len(*callers) - 1; last >= 0 {
		c, *callers = (*callers)[last], (*callers)[:last]
	} else if err := in.store.charge(in.owner, callerSize); err != nil {
		return err
	} else {
		c = newCaller(in.module.ExportedFunction(callerName(typeIndex)), max(params+1, results), in.owner)
	}
	copy(c.values, stack[:params])
	c.values[params] = uint64(f.slot)
	err := in.run(c)
	copy(stack[:results], c.values)
	if c.charged > largestIdleStack {
		in.store.refund(in.owner, c.charged)
	} else {
		*callers = append(*callers, c)
	}
	return err
}

func (in *Instance) run(c *caller) error {
	s := in.store
	outer, room := s.running, s.room.Get()
	if c.depth = 0; outer != nil {
		if c.depth = outer.depth + 1; c.depth > deepestNesting {
			return errOverflow
		}
	}
	s.running = c
	in.owner.calls++
	err := c.function.CallWithStack(context.Background(), c.values)
	in.owner.calls--
	overLimit := s.chargeStack()
	s.running = outer
	if err == nil || overLimit != nil {
		return overLimit
	}
	s.room.Set(room)
	failure := s.failure
	s.failure = nil
	if stopped := s.job.Burn(trapFuel); stopped != nil {
		return stopped
	} else if failure != nil {
		return failure
	}
	var tableSize uint32
	if len(in.tables) > 0 {
		tableSize = in.tables[0].size
	}
	if exception := trap(err, int32(s.site.Get()), tableSize); exception != nil {
		return exception
	}
	return err
}

// unwindOn ends the running call with err, unless that is nil.
func (s *Store) unwindOn(err error) {
	if err != nil {
		s.failure = err
		panic(sys.NewExitError(1)) // This is the one panic that wazero passes on as it is.
	}
}

func (s *Store) createState() (err error) {
	if s.state != nil {
		return nil
	}
	counter := wasm.Global{Type: wasm.I32, Mutable: true, Initial: stackRoom}
	o := &owner{pinned: true}
	s.state, err = s.instantiateOwn(context.Background(), o, &wasm.Module{
		Globals: []wasm.Global{counter, counter},
		Exports: []wasm.Export{
			{Name: exportRoom, Kind: wasm.ExportGlobal}, {Name: exportSite, Kind: wasm.ExportGlobal, Index: 1},
		},
	})
	if err == nil {
		s.room, _ = s.state.ExportedGlobal(exportRoom).(api.MutableGlobal)
		s.site, _ = s.state.ExportedGlobal(exportSite).(api.MutableGlobal)
	}
	return err
}

// The rest are the functions of hostModule.

func (in *Instance) importCall(t wasm.Type, exported *Function, callable uint64) func(stack []uint64) error {
	s, hasVector := in.store, HasVector(t)
	return func(stack []uint64) error {
		if err := s.chargeStack(); err != nil {
			return err
		}
		if exported != nil {
			in.fuel.Set(uint64(uint32(int32(in.fuel.Get()) - hostFuel)))
			return exported.callRaw(stack)
		} else if hasVector {
			return ErrIncompatible
		}
		err := s.allFromRuntime(t.Params, stack)
		if err == nil {
			err = s.script.CallImport(callable, t, stack)
		}
		if err == nil {
			err = s.allToRuntime(in.owner, t.Results, stack)
		}
		return err
	}
}

func (in *Instance) refuel([]uint64) error {
	burned := int64(in.slice) - int64(int32(in.fuel.Get()))
	if in.slice = min(2*in.slice, largestSlice); in.slice == largestSlice {
		runtime.Gosched() // A busy script takes turns with new ones.
	}
	in.fuel.Set(uint64(in.slice))
	return errors.Join(in.store.job.Burn(burned), in.store.chargeStack())
}

func (in *Instance) growMemory(stack []uint64) error {
	before, err := in.memory.Grow(uint32(stack[0]))
	stack[0] = uint64(uint32(before))
	return err
}

func (in *Instance) growTable(stack []uint64) error {
	allowed, err := in.tables[uint32(stack[1])].allowGrowth(uint32(stack[0]))
	if !allowed {
		stack[0] = math.MaxUint32
	}
	return err
}

func (in *Instance) wait(stack []uint64) error {
	const notEqual, timedOut = 1, 2
	isEqual, timeout := uint32(stack[0]) != 0, time.Duration(stack[1])
	if stack[0] = notEqual; !in.memory.Shared {
		return &Error{"RuntimeError", "Atomics.wait cannot be called in this context"}
	}
	if isEqual {
		if stack[0] = timedOut; timeout < 0 {
			timeout = math.MaxInt64
		}
		in.store.script.Sleep(timeout)
	}
	return in.store.job.Burn(hostFuel)
}
