package fixes

import (
	"bytes"
	"errors"
	"math"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/timsort"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// replaceSort makes Array.prototype.sort use V8's algorithm wherever a comparator could tell the difference.
func (r *rewriter) replaceSort() error {
	var sort uint32
	err := r.write(func(m *asm.Module) {
		timsort.Add(m)
		f := m.New("sort_slots", "iiiii:")
		slots, count, context := f.Params[0], f.Params[1], f.Params[4]
		f.IfElse(context.Load(abi.SortHasComparator),
			func() { f.Do(f.Call(timsort.Function, slots, count, context)) },
			func() { f.Do(f.Call("rqsort", f.Params...)) })
		sort = f.Index
	})
	return errors.Join(err, r.wrapCalls("js_array_sort", "rqsort", func(int, wasm.Instruction) code {
		return code{call(sort)}
	}))
}

// allowMoreArguments raises the limit on spread arguments, which lie on the heap, to about V8's.
func (r *rewriter) allowMoreArguments() error {
	const most = 125_000
	f, err := r.function("build_arg_list")
	if err != nil {
		return err
	}
	// The C compiler knew the limit, and so narrowed a mask that clears the count's lowest bit.
	changes := map[int64]int64{1 << 16: most + 1, 1<<16 - 1: most, 1<<16 - 2: ^1}
	for i, in := range f.Body {
		if changed, ok := changes[in.Value]; ok && in.Op == wasm.I32Const {
			f.Body[i].Value = changed
			delete(changes, in.Value)
		}
	}
	if len(changes) > 0 {
		return errors.New("build_arg_list does not have the expected shape")
	}
	return nil
}

// trustDefineTrap fixes a proxy's defineProperty trap, after which QuickJS takes a descriptor that
// leaves `writable` out for one that clears it. That made pushing to a proxied array fail.
func (r *rewriter) trustDefineTrap() error {
	const flags = 6
	return r.prepend("js_proxy_define_own_property", code{
		get(flags), i32(abi.PropertyHasWritable), op(wasm.I32And), op(wasm.I32Eqz), open(wasm.If),
		get(flags), i32(abi.PropertyWritable), op(wasm.I32Or), set(flags), op(wasm.End),
	})
}

// invalidateDates makes a setter that is given NaN store it, and not only return it.
func (r *rewriter) invalidateDates() error {
	const realm, date = 0, 1
	setTime, err := r.Find("JS_SetThisTimeValue")
	if err != nil {
		return err
	}
	f, err := r.function("set_date_field")
	if err != nil {
		return err
	}
	at := slices.IndexFunc(f.Body, func(in wasm.Instruction) bool {
		return in.Op == wasm.I64Const && in.Value == abi.ValueNaN
	})
	if at < 0 || f.Body[at+1].Op != wasm.LocalSet {
		return errors.New("set_date_field does not have the expected shape")
	}
	f.Body = slices.Replace(f.Body, at, at+1, get(realm), get(date), f64(math.NaN()), call(setTime))
	return nil
}

// compareNegativeBigInts fixes `-5n < -1e10`, for which QuickJS compares exponents and forgets the sign.
func (r *rewriter) compareNegativeBigInts() error {
	const number = 1
	f, err := r.function("js_bigint_float64_cmp")
	if err != nil {
		return err
	}
	at := indexOfOps(f.Body, wasm.I32LtS, wasm.Select)
	if at < 0 {
		return errors.New("js_bigint_float64_cmp does not have the expected shape")
	}
	f.Body = slices.Insert(f.Body, at+1, get(number), f64(0), op(wasm.F64Lt), op(wasm.I32Ne))
	return nil
}

const i64ShiftRight wasm.Opcode = 0x88

func hasTag(local int64, tag int) code {
	return code{get(local), wasm.With(wasm.I64Const, 32), op(i64ShiftRight), op(wasm.I32WrapI64), i32(tag),
		op(wasm.I32Eq)}
}

// equateRopes fixes == between the two kinds of string, which QuickJS takes for different types.
func (r *rewriter) equateRopes() error {
	flatten, err := r.Find("JS_ToStringFree")
	if err != nil {
		return err
	}
	f, err := r.function("js_eq_slow")
	if err != nil {
		return err
	}
	// The operands are loaded, and then a loop converts them until they can be compared.
	loop := indexOfOps(f.Body, wasm.Loop)
	var added code
	for i := range loop {
		if operand := f.Body[i+1].Value; f.Body[i].Op == wasm.I64Load && f.Body[i+1].Op == wasm.LocalSet {
			added = slices.Concat(added, hasTag(operand, abi.TagRope),
				code{open(wasm.If), get(0), get(operand), call(flatten), set(operand), op(wasm.End)})
		}
	}
	if added == nil {
		return errors.New("js_eq_slow does not have the expected shape")
	}
	f.Body = slices.Insert(f.Body, loop+1, added...)
	return nil
}

// spreadStrings makes {...'ab'} copy the characters. QuickJS skips every primitive.
func (r *rewriter) spreadStrings() error {
	const realm, target, source, excluded, assigns = 0, 1, 2, 3, 4
	self, errSelf := r.Find("JS_CopyDataProperties")
	box, errBox := r.Find("JS_ToObject")
	free, errFree := r.Find("JS_FreeValue")
	if err := errors.Join(errSelf, errBox, errFree); err != nil {
		return err
	}
	f := r.Functions[self]
	f.Body = slices.Concat(hasTag(source, abi.TagString), hasTag(source, abi.TagRope), code{
		op(wasm.I32Or), open(wasm.If),
		get(realm), get(target), get(realm), get(source), call(box), tee(source), get(excluded), get(assigns),
		call(self),
		get(realm), get(source), call(free), op(wasm.Return),
		op(wasm.End),
	}, f.Body)
	return nil
}

// EnqueueThenable is JS_EnqueueJob, as called for the job that runs a thenable's then. It can be one
// of the plan's entries and intercepts.
const EnqueueThenable = "enqueue_thenable"

func (r *rewriter) isolateThenableJob() error {
	return r.wrapCalls("js_promise_resolve_function_call", "JS_EnqueueJob", func(_ int, enqueue wasm.Instruction) code {
		return code{r.addHelper(EnqueueThenable, wasm.Type{Params: words(4), Results: words(1)}, parameters(4),
			code{enqueue})}
	})
}

// shortenNativeSource puts the text of a built-in function on one line.
func (r *rewriter) shortenNativeSource() error {
	at := bytes.Index(r.out.Data, []byte("() {\n    [native code]\n}\x00"))
	if at < 0 {
		return errors.New("the text of built-in functions is missing")
	}
	copy(r.out.Data[at:], "() { [native code] }\x00")
	return nil
}
