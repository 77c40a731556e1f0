package quickjs

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// An ArrayBuffer can only show bytes of the engine's own linear memory. To share memory with a script, the host
// therefore grows that memory itself, and keeps the new pages. The C library's allocator takes its pages from the end
// of the memory as it needs them, and steps over any that it did not ask for.

// Addresses returns the address at which the memory ends, and the one up to which it can grow.
func (in *Instance) Addresses() (end, limit uint32) { return in.memory.Size(), uint32(in.capacity) }

// Extend adds whole pages for the host's use to the end of the memory. Host.Grow is not asked, so the caller must
// count the ones that it uses. From then on, the memory never moves.
func (in *Instance) Extend(bytes uint32) {
	in.linear.Pin()
	allow := in.linear.Allow
	in.linear.Allow = nil
	_, grown := in.memory.Grow(bytes / wasm.PageSize)
	in.linear.Allow = allow
	if !grown {
		in.Abort(ErrMemory)
	}
}

// View returns a range that came from [Instance.Extend]. It stays valid until the instance is closed.
func (in *Instance) View(address, length uint32) []byte { return in.view(address, length) }

// Discard zeroes pages that came from [Instance.Extend], and gives them back to the system.
func (in *Instance) Discard(address, length uint32) { in.linear.Discard(in.view(address, length)) }

// NewBufferAt returns an ArrayBuffer or a SharedArrayBuffer that shows a range of the memory, and does not own it.
func (in *Instance) NewBufferAt(address, length uint32, shared bool) Value {
	const noDestructor, noOpaque = 0, 0
	return in.js(cNewArrayBuffer, uint64(address), uint64(length), noDestructor, noOpaque, uint64(uint32(Bool(shared))))
}

// Detach makes an ArrayBuffer and all its views empty. It ignores any other value.
func (in *Instance) Detach(buffer Value) { in.js(cDetachArrayBuffer, uint64(buffer)) }

// NewBigInt returns a BigInt.
func (in *Instance) NewBigInt(n int64) Value {
	if n == int64(int32(n)) {
		return abi.TagShortBigInt<<32 | Value(uint32(n))
	}
	return in.js(cNewBigInt64, uint64(n))
}

// AsBigInt returns the lowest 64 bits of a BigInt.
func (in *Instance) AsBigInt(v Value) (n int64, ok bool) {
	switch v.tag() {
	case abi.TagShortBigInt:
		return int64(int32(v)), true
	case abi.TagBigInt:
		result := in.reserve(8)
		in.js(cToBigInt64, result.pointer(), uint64(v))
		n = int64(in.load64(result.address))
		in.release(result)
		return n, true
	}
	return 0, false
}

// Aborted returns what [Instance.Abort] was called with. Code that lets another module's runtime recover Abort's panic
// must look here, and abort again.
func (in *Instance) Aborted() error { return in.aborted }
