package fixes

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// The imports by which built-ins give V8's answers.
const (
	// ImportSort sorts Array.prototype.sort's slots with the script's comparator. It takes their
	// address, their count and the sort's state, and returns zero to leave the work to QuickJS.
	ImportSort = "sort"
	// ImportCompileSets stands in for lre_compile when a regular expression has the v flag.
	ImportCompileSets = "compile_sets"
	// ImportCheckEmoji is given the address and length of a 16-bit text before a pattern with FlagEmoji
	// is matched against it. It refuses by throwing and returning 1.
	ImportCheckEmoji = "check_emoji"
	// ImportRejectRegExp stands in for JS_ThrowSyntaxError, and is also given the pattern.
	ImportRejectRegExp = "reject_regexp"
)

// mendLanguage closes the gaps between QuickJS and V8 that cannot be closed from JavaScript, or not cheaply.
func (r *rewriter) mendLanguage() error {
	return errors.Join(
		r.awaitIteratorClose(), r.awaitOuterBreaks(), r.awaitReturns(), r.exportArrayPatterns(),
		r.divertSort(), r.divertRegExps(), r.checkEmoji(), r.hideImpliedFlag(), r.stepByCodePoints(), r.allowMoreArguments(), r.trustDefineTrap(),
		r.invalidateDates(), r.compareNegativeBigInts(),
		r.renewLoopVariables(), r.renewBlockVariables(), r.equateRopes(), r.spreadStrings(),
		r.breakJoinCycles(), r.isolateThenableJob(), r.replaceHypot(), r.replaceLog(), r.replaceTanh(), r.shortenNativeSource(),
	)
}

// wrapCalls replaces a function's calls of callee. The wrapper is given the calls' count so far.
func (r *rewriter) wrapCalls(caller, callee string, wrap func(nth int, original wasm.Instruction) code) error {
	f, err := r.function(caller)
	if err != nil {
		return err
	}
	var body code
	found := 0
	for _, in := range f.Body {
		if in.Op == wasm.Call && r.Functions[in.Value].Name == callee {
			body = append(body, wrap(found, in)...)
			found++
		} else {
			body = append(body, in)
		}
	}
	if found == 0 {
		return fmt.Errorf("%s does not call %s", caller, callee)
	}
	f.Body = body
	return nil
}

func (r *rewriter) addHelper(name string, t wasm.Type, body ...code) wasm.Instruction {
	return call(r.Add(&wasm.Function{Name: name, Type: r.TypeIndex(t), Body: slices.Concat(body...)}))
}

func words(count int) []wasm.ValueType { return bytes.Repeat([]byte{wasm.I32}, count) }

func parameters(count int) (gets code) {
	for i := range count {
		gets = append(gets, get(i))
	}
	return gets
}

// divertSort matters where a comparator is not consistent, as `a > b ? 1 : -1` is not for ties: the
// result then depends on the order of the comparisons.
func (r *rewriter) divertSort() error {
	const slots, count, state, hasComparator = 0, 1, 4, 8
	sort := r.addImport(ImportSort, wasm.Type{Params: words(3), Results: words(1)})
	return r.wrapCalls("js_array_sort", "rqsort", func(_ int, quicksort wasm.Instruction) code {
		return code{r.addHelper("sort_slots", wasm.Type{Params: words(5)},
			code{get(state), load(hasComparator), open(wasm.If), get(slots), get(count), get(state), call(sort)},
			code{open(wasm.If), op(wasm.Return), op(wasm.End), op(wasm.End)},
			parameters(5), code{quicksort},
		)}
	})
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

// trustDefineTrap mends a proxy's defineProperty trap, after which QuickJS takes a descriptor that
// leaves `writable` out for one that clears it. That made pushing to a proxied array fail.
func (r *rewriter) trustDefineTrap() error {
	const flags, writable, hasWritable = 6, 1 << 1, 1 << 9
	f, err := r.function("js_proxy_define_own_property")
	if err != nil {
		return err
	}
	f.Body = slices.Insert(f.Body, 0,
		get(flags), i32(hasWritable), op(wasm.I32And), op(wasm.I32Eqz), open(wasm.If),
		get(flags), i32(writable), op(wasm.I32Or), set(flags), op(wasm.End),
	)
	return nil
}

// invalidateDates makes a setter that is given NaN store it, and not only return it.
func (r *rewriter) invalidateDates() error {
	const realm, date, valueNaN = 0, 1, -10 << 32
	setTime, err := r.Find("JS_SetThisTimeValue")
	if err != nil {
		return err
	}
	f, err := r.function("set_date_field")
	if err != nil {
		return err
	}
	at := slices.IndexFunc(f.Body, func(in wasm.Instruction) bool { return in.Op == wasm.I64Const && in.Value == valueNaN })
	if at < 0 || f.Body[at+1].Op != wasm.LocalSet {
		return errors.New("set_date_field does not have the expected shape")
	}
	f.Body = slices.Replace(f.Body, at, at+1, get(realm), get(date), f64(math.NaN()), call(setTime))
	return nil
}

// compareNegativeBigInts mends `-5n < -1e10`, for which QuickJS compares exponents and forgets the sign.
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
	f.Body = slices.Insert(f.Body, at+1, get(number), f64(0), op(f64Less), op(wasm.I32Ne))
	return nil
}

// The tags of a flat string, and of a long one made by concatenation.
const tagString, tagRope = -7, -6

const i64ShiftRight wasm.Opcode = 0x88

func hasTag(local int64, tag int) code {
	return code{get(local), wasm.With(wasm.I64Const, 32), op(i64ShiftRight), op(wasm.I32WrapI64), i32(tag), op(wasm.I32Eq)}
}

// equateRopes mends == between the two kinds of string, which QuickJS takes for different types.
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
			added = slices.Concat(added, hasTag(operand, tagRope), code{open(wasm.If), get(0), get(operand), call(flatten), set(operand), op(wasm.End)})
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
	f.Body = slices.Concat(hasTag(source, tagString), hasTag(source, tagRope), code{
		op(wasm.I32Or), open(wasm.If),
		get(realm), get(target), get(realm), get(source), call(box), tee(source), get(excluded), get(assigns), call(self),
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
		return code{r.addHelper(EnqueueThenable, wasm.Type{Params: words(4), Results: words(1)}, parameters(4), code{enqueue})}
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
