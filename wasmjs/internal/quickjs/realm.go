package quickjs

import "github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"

// SetGlobal makes an object, which may be a proxy, the one that holds a realm's global variables. It ignores any other
// value. The object is borrowed.
func (in *Instance) SetGlobal(realm Realm, object Value) {
	if object.tag() != abi.TagObject {
		return
	}
	field := uint32(in.contextOf(realm)) + abi.ContextGlobal
	replaced := Value(in.load64(field))
	in.store64(field, uint64(in.Dup(object)))
	in.Free(replaced)
}

// CollectGarbage frees the objects of all realms that only cycles keep alive.
func (in *Instance) CollectGarbage() { in.call(cRunGC, uint64(in.roots.Runtime)) }
