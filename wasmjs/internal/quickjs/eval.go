package quickjs

import "github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"

// Realm is a global object with its own built-ins. The zero Realm is the main one.
type Realm uint32

// NewRealm returns a realm that has only the language's own globals.
func (in *Instance) NewRealm() Realm {
	context := uint32(in.call(cNewContext, uint64(in.roots.Runtime)))
	in.reseed(context)
	return Realm(context)
}

func (in *Instance) contextOf(realm Realm) uint64 {
	if realm == 0 {
		return uint64(in.roots.Context)
	}
	return uint64(realm)
}

// Global returns a realm's global object.
func (in *Instance) Global(realm Realm) Value { return Value(in.call(cGetGlobal, in.contextOf(realm))) }

// Compile parses code as a script or a module, for [Instance.Evaluate]. A module's imports are
// loaded before it returns.
func (in *Instance) Compile(realm Realm, name, code string, module bool) Value {
	flags := uint64(abi.EvalCompileOnly)
	if module {
		flags |= abi.EvalModule
	}
	text, filename := place(in, code), place(in, name)
	if in.isStoring {
		defer in.shareText(code, text.address)()
	}
	outer := in.compiling
	in.compiling = code
	defer func() { in.compiling = outer }()
	compiled := in.call(cEval, in.contextOf(realm), text.pointer(), uint64(len(code)), filename.pointer(), flags)
	in.release(filename)
	in.release(text)
	return Value(compiled)
}

// Compiling returns the code of the innermost [Instance.Compile] that is under way, or "".
func (in *Instance) Compiling() string { return in.compiling }

// Evaluate runs compiled code, and takes over the reference to it. A script gives its last value,
// and a module a promise.
func (in *Instance) Evaluate(realm Realm, compiled Value) Value {
	if compiled == Exception {
		return Exception
	}
	return Value(in.call(cEvalFunction, in.contextOf(realm), uint64(compiled)))
}

// ImportMeta returns the import.meta object of a compiled module.
func (in *Instance) ImportMeta(module Value) Value {
	return in.js(cGetImportMeta, uint64(module.address()))
}

// HasMicrotask reports whether a promise job is queued.
func (in *Instance) HasMicrotask() bool {
	list := in.roots.Runtime + abi.RuntimeJobList
	return in.load32(list+abi.ListNext) != list
}

// RunMicrotask runs the next promise job. It returns false with an exception thrown.
func (in *Instance) RunMicrotask() bool {
	realm := in.reserve(4)
	status := int32(in.call(cExecutePendingJob, uint64(in.roots.Runtime), realm.pointer()))
	in.release(realm)
	return status >= 0
}
