package fixes

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// A context of node:vm has a proxy as its global object, so that each variable is read from and written to the object
// that the script holds. QuickJS reaches global variables through the ordinary operations on properties, which serve
// a proxy, except in the places that this file fixes.

// allowProxyAsGlobal applies the fixes.
func (r *rewriter) allowProxyAsGlobal() error {
	return errors.Join(r.declareThroughProxy(), r.reportUndeclaredThroughProxy(), r.allowWritableInDefineTrap())
}

// allowWritableInDefineTrap fixes a check after any proxy's defineProperty trap. For a property that is writable and
// not configurable, as a declared function is, the descriptor may not say `writable: false`. QuickJS refuses `true`
// too.
func (r *rewriter) allowWritableInDefineTrap() error {
	const flags = 6
	f, err := r.function("js_proxy_define_own_property")
	if err != nil {
		return err
	}
	at := indexOfOps(f.Body, wasm.I32Load, wasm.I32Const, wasm.I32And, wasm.I32Const, wasm.I32Ne, wasm.BrIf)
	if at < 0 || f.Body[at+1].Value != abi.PropertyAccessor|abi.PropertyWritable|abi.PropertyConfigurable {
		return errors.New("js_proxy_define_own_property does not check `writable` in the expected way")
	}
	f.Body = slices.Insert(f.Body, at+5, get(flags), i32(abi.PropertyWritable), op(wasm.I32And), op(wasm.I32Or))
	return nil
}

// declareThroughProxy makes `var x` call the defineProperty trap with a descriptor that has no value. QuickJS would
// add the property to the proxy object itself, where it would hide the traps.
func (r *rewriter) declareThroughProxy() error {
	const realm, object, name, flags = 0, 1, 2, 3
	const hasConfigurable = 1 << 8
	add, errAdd := r.Find("add_property")
	define, errDefine := r.Find("JS_DefineProperty")
	f, err := r.function("JS_CallInternal")
	if err := errors.Join(errAdd, errDefine, err); err != nil {
		return err
	}
	undefined := wasm.With(wasm.I64Const, abi.ValueUndefined)
	declare := r.addHelper("declare_global", wasm.Type{Params: words(4), Results: words(1)},
		code{get(object), wasm.With(wasm.I32Load16U, abi.ObjectClass), i32(abi.ClassProxy), op(wasm.I32Ne)},
		code{open(wasm.If)}, parameters(4), code{call(add), op(wasm.Return), op(wasm.End)},
		code{get(realm), get(realm), wasm.With(wasm.I64Load, abi.ContextGlobal), get(name), undefined, undefined,
			undefined},
		// A variable that eval declares can be deleted.
		code{get(flags), i32(abi.PropertyConfigurable), op(wasm.I32And)},
		code{i32(abi.PropertyConfigurable | hasConfigurable), op(wasm.I32Mul), call(define)},
		code{i32(0), op(wasm.I32LtS), open(wasm.If), i32(0), op(wasm.Return), op(wasm.End)},
		// The caller stores the initial value at the address that we return. Free room on the stack takes it.
		code{wasm.With(wasm.GlobalGet, abi.StackPointer), i32(8), op(wasm.I32Sub)},
	)
	// This is the only call whose flags depend on the kind of declaration.
	for i := 1; i < len(f.Body); i++ {
		if f.Body[i-1].Op == wasm.Select && f.Body[i].Op == wasm.Call && f.Body[i].Value == int64(add) {
			f.Body[i] = declare
			return nil
		}
	}
	return errors.New("JS_CallInternal does not declare global variables in the expected way")
}

// reportUndeclaredThroughProxy makes reading a variable throw if the proxy does not have it. QuickJS would take the
// undefined that the get trap returns.
func (r *rewriter) reportUndeclaredThroughProxy() error {
	const realm, holder, name, isVariable = 0, 1, 2, 4
	has, errHas := r.Find("JS_HasProperty")
	throw, errThrow := r.Find("JS_ThrowReferenceErrorNotDefined")
	f, err := r.function("JS_GetPropertyInternal")
	if err := errors.Join(errHas, errThrow, err); err != nil {
		return err
	}
	getTrap := r.TypeIndex(wasm.Type{Params: []byte{wasm.I32, wasm.I64, wasm.I32, wasm.I64}, Results: []byte{wasm.I64}})
	at := slices.IndexFunc(f.Body, func(in wasm.Instruction) bool {
		return in.Op == wasm.CallIndirect && in.Value == int64(getTrap)
	})
	if at < 0 || f.Body[at+1].Op != wasm.LocalSet {
		return errors.New("JS_GetPropertyInternal does not call the get method of exotic objects")
	}
	result, found := f.Body[at+1].Value, r.AddLocal(f, wasm.I32)
	f.Body = slices.Insert(f.Body, at+2,
		get(isVariable), open(wasm.If),
		get(result), wasm.With(wasm.I64Const, abi.ValueUndefined), op(wasm.I64Eq), open(wasm.If),
		get(realm), get(holder), get(name), call(has), tee(found), op(wasm.I32Eqz), open(wasm.If),
		get(realm), get(name), call(throw), op(wasm.End),
		get(found), i32(1), op(wasm.I32LtS), open(wasm.If),
		wasm.With(wasm.I64Const, abi.ValueException), set(result), op(wasm.End),
		op(wasm.End), op(wasm.End),
	)
	return nil
}
