package fixes

import (
	"bytes"
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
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
	var declare uint32
	redeclared := bytes.Index(r.out.Data, []byte("redeclaration of '%s'\x00"))
	errWrite := r.write(func(m *asm.Module) { declare = writeDeclareGlobal(m, redeclared) })
	add, errAdd := r.Find("add_property")
	f, err := r.function("JS_CallInternal")
	if err := errors.Join(errWrite, errAdd, err); err != nil {
		return err
	}
	// This is the only call whose flags depend on the kind of declaration.
	for i := 1; i < len(f.Body) && redeclared >= 0; i++ {
		if f.Body[i-1].Op == wasm.Select && f.Body[i].Op == wasm.Call && f.Body[i].Value == int64(add) {
			f.Body[i] = call(declare)
			return nil
		}
	}
	return errors.New("JS_CallInternal does not declare global variables in the expected way")
}

// writeDeclareGlobal writes a function that stands in for add_property, and returns its index. `redeclared` is the
// address of the message for a name that is declared twice.
func writeDeclareGlobal(m *asm.Module, redeclared int) uint32 {
	const hasConfigurable, descriptorSize = 1 << 8, 32
	f := m.New("declare_global", "iiii:i")
	realm, holder, name, flags := f.Params[0], f.Params[1], f.Params[2], f.Params[3]
	global, stack := f.Let(realm.Load64(abi.ContextGlobal)), asm.Global(abi.StackPointer)
	failed, undefined := asm.Int(0), asm.Long(abi.ValueUndefined)
	add := m.Call("add_property", realm, holder, name, flags)
	f.ReturnIf(global.Low().Load16(abi.ObjectClass).IsNot(abi.ClassProxy), add)

	// Another object holds `let`, `const` and classes. Their names must not be those of a `var`, which QuickJS has
	// looked for on the proxy object itself. The proxy's target has them.
	f.If(holder.Ne(global.Low()), func() {
		descriptor := f.Let(stack.Plus(-descriptorSize))
		f.Set(stack, descriptor)
		target := global.Low().Load(abi.ObjectOpaque).Load64(abi.ProxyTarget)
		found := f.Let(m.Call("JS_GetOwnProperty", realm, descriptor, target, name).Is(1))
		f.If(found, func() { f.Do(m.Call("js_free_desc", realm, descriptor)) })
		f.Set(stack, descriptor.Plus(descriptorSize))
		f.ReturnIf(found.And(descriptor.Load(0).Mask(abi.PropertyConfigurable).Not()).Not(), add)
		f.Do(m.Call("JS_ThrowSyntaxErrorAtom", realm, asm.Int(redeclared), name))
		f.Return(failed)
	})

	// Only a variable that eval declares is configurable.
	fields := flags.Mask(abi.PropertyConfigurable).Mul(asm.Int(abi.PropertyConfigurable | hasConfigurable))
	defined := m.Call("JS_DefineProperty", realm, global, name, undefined, undefined, undefined, fields)
	f.ReturnIf(defined.IsNegative(), failed)
	// The caller stores the initial value at the address that we return. Free room on the stack takes it.
	f.Return(stack.Plus(-8))
	return f.Index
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
