package quickjs

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/rand/v2"

	"github.com/jsandbox/jsandbox/wasmjs/internal/linear"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// roots are the addresses that the host keeps of an instance.
type roots struct {
	Runtime, Context, Scratch uint32
	// Kept is a value by which the snapshot's creator reaches what it set up.
	Kept Value
}

// Snapshot is the memory of an instance at rest. It is safe for concurrent use.
type Snapshot struct {
	runtime *Runtime
	image   *linear.Image
	roots   roots
	// idle holds instances that have been reset.
	idle chan *Instance
}

const (
	bootCapacity = 256 << 20
	scratchSize  = 16 << 10
	mostIdle     = 8
	// collectAfter is how much a job allocates before the first search for cycles, which writes to
	// every object of the snapshot and so copies its pages.
	collectAfter = 32 << 20
)

// Boot starts QuickJS afresh, lets prepare set it up, and returns the bytes of a snapshot. What
// prepare returns is [Instance.Kept] after a restore. The clock stands still meanwhile, so that
// equal sources give equal snapshots.
func (r *Runtime) Boot(host func(*Instance) Host, prepare func(*Instance) Value) ([]byte, error) {
	initial := make([]byte, r.layout.StackTop+asm.Padding)
	copy(initial, r.layout.Data)
	image, err := linear.NewImage(initial)
	if err != nil {
		return nil, err
	}
	blank := &Snapshot{runtime: r, image: image}
	defer func() { _ = blank.Close() }()
	in, err := blank.instantiate(bootCapacity)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	in.booting = true
	err = in.Run(host(in), func() {
		in.start()
		in.roots.Kept = prepare(in)
		in.forgetLastMatch()
		in.call(cRunGC, uint64(in.roots.Runtime))
		in.fillHoles()
		in.store32(in.roots.Runtime+abi.RuntimeCollectAt, uint32(in.Allocated())+collectAfter)
	})
	if err != nil {
		return nil, err
	}
	content := bytes.Clone(in.view(0, in.memory.Size()))
	clear(content[r.layout.StackBottom:r.layout.StackTop])
	return binary.Append(content, binary.LittleEndian, in.roots)
}

// fillHoles uses up the free space between the snapshot's objects. A job then allocates in one
// fresh stretch, instead of copying a page for each small block.
func (in *Instance) fillHoles() {
	clear(in.view(abi.FreeListsStart, abi.FreeListsEnd-abi.FreeListsStart))
	for size := in.memory.Size(); in.memory.Size() == size; {
		in.malloc(1)
	}
	// Room that is free already spares a small job the calls that grow the memory.
	const room = 1 << 20
	in.call(cFree, uint64(in.malloc(room)))
}

func (in *Instance) start() {
	in.call(cInitialize)
	in.roots.Scratch = in.malloc(scratchSize)
	rt := in.call(cNewRuntime)
	in.roots.Runtime = uint32(rt)
	in.store32(in.roots.Runtime+abi.RuntimeStackLimit, in.runtime.layout.StackBottom+stackReserve)
	in.call(cSetModuleLoader, rt, in.slot(slotNormalize), in.slot(slotLoad))
	in.call(cSetRejectionTracker, rt, in.slot(slotRejection))
	in.call(cSetInterruptHandler, rt, in.slot(slotInterrupt))
	in.roots.Context = uint32(in.call(cNewContext, rt))
}

// Load takes what [Runtime.Boot] returned. The caller closes the snapshot.
func (r *Runtime) Load(stored []byte) (*Snapshot, error) {
	s := &Snapshot{runtime: r, idle: make(chan *Instance, mostIdle)}
	size := len(stored) - binary.Size(s.roots)
	if size < int(r.layout.StackTop) || size%wasm.PageSize != 0 {
		return nil, errors.New("the snapshot is cut short")
	}
	_, err := binary.Decode(stored[size:], binary.LittleEndian, &s.roots)
	if err == nil {
		s.image, err = linear.NewImage(stored[:size])
	}
	return s, err
}

// Size is the memory that an instance starts with, in bytes.
func (s *Snapshot) Size() int64 { return int64(s.image.Size()) }

// Close frees the snapshot. Its instances must have been closed.
func (s *Snapshot) Close() error {
	for len(s.idle) > 0 {
		(<-s.idle).free()
	}
	return s.image.Close()
}

// MaxGrowth keeps every address positive as a 32-bit integer, as parts of QuickJS assume.
const MaxGrowth = 1<<31 - 64<<20

// Restore returns an instance in the snapshot's state, whose memory can grow by growth bytes at least. The caller
// closes it.
func (s *Snapshot) Restore(growth int64) (*Instance, error) {
	capacity := uint64(s.Size() + min(growth, MaxGrowth))
	var in *Instance
	select {
	case in = <-s.idle:
		if in.capacity < capacity {
			in.free()
			in = nil
		}
	default:
	}
	if in == nil {
		var err error
		if in, err = s.instantiate(capacity); err != nil {
			return nil, err
		}
	}
	in.reseed(in.roots.Context)
	in.setTiering(s.runtime.tiering, capacity)
	return in, nil
}

// Close ends the caller's use of the instance.
//
// All that a guest can change is its memory and its globals. Where they can cheaply be made
// exactly the snapshot's again, the instance is kept to stand in for a new one. One with
// compiled functions is not, since its table would keep them.
func (in *Instance) Close() {
	s := in.snapshot
	if s.idle != nil && len(s.idle) < mostIdle && in.linked == nil && !in.wentDeep() && in.linear.Reset() {
		in.session = session{}
		in.stackPointer.Set(uint64(s.runtime.layout.StackTop))
		in.InterceptReactions(false)
		in.Interrupt(false)
		in.SetFuel(0)
		in.epoch.Set(1)
		select {
		case s.idle <- in:
			return
		default:
		}
	}
	in.free()
}

// wentDeep reports that the runtime's own stacks have grown, which an idle instance should not hold.
func (in *Instance) wentDeep() bool {
	const shallow = 2 << 20
	return len(in.frames) > 16 || errors.Is(in.aborted, ErrStack) || in.NativeStack() > shallow
}

func (in *Instance) reseed(context uint32) {
	in.store64(context+abi.ContextRandom, rand.Uint64()|1)
}
