package guest

import (
	"math"
	"strconv"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/webassembly"
)

// toUint32 is the language's conversion of that name.
func toUint32(n float64) uint32 {
	if math.Abs(n) < 1<<63 {
		return uint32(int64(n))
	} else if math.IsInf(n, 0) || math.IsNaN(n) {
		return 0
	}
	return uint32(int64(math.Mod(n, 1<<32)))
}

// toWasm converts a value as a call's argument is converted, which may run JavaScript.
func (b *wasmBinding) toWasm(t wasm.ValueType, v quickjs.Value) (uint64, error) {
	n, isNumber := v.AsNumber()
	switch {
	case t == wasm.V128:
		return 0, webassembly.ErrIncompatible
	case t == wasm.I64:
		return b.toInt64(v)
	case wasm.IsReference(t) && v == quickjs.Null:
		return 0, nil
	case t == wasm.ExternRef:
		b.externs++
		return b.toNumberBy("toExtern", wasm.I32, v)
	case t == wasm.FuncRef:
		return b.toNumberBy("toFunctionId", wasm.I32, v)
	case v == quickjs.Undefined:
		n = math.NaN()
	case v == quickjs.Bool(true):
		n = 1
	case !isNumber && v != quickjs.Bool(false):
		return b.toNumberBy("toNumber", t, v)
	}
	return numberBits(t, n), nil
}

func numberBits(t wasm.ValueType, n float64) uint64 {
	switch t {
	case wasm.F32:
		return uint64(math.Float32bits(float32(n)))
	case wasm.F64:
		return math.Float64bits(n)
	}
	return uint64(toUint32(n))
}

func (b *wasmBinding) toNumberBy(hook string, t wasm.ValueType, v quickjs.Value) (uint64, error) {
	converted := b.hook(hook, b.in.Dup(v))
	if converted == quickjs.Exception {
		return 0, webassembly.ErrThrown
	}
	n, _ := converted.AsNumber()
	return numberBits(t, n), nil
}

func (b *wasmBinding) toInt64(v quickjs.Value) (uint64, error) {
	n, ok := b.in.AsBigInt(v)
	if !ok {
		converted := b.hook("toBigInt", b.in.Dup(v))
		if converted == quickjs.Exception {
			return 0, webassembly.ErrThrown
		}
		n, _ = b.in.AsBigInt(converted)
		b.in.Free(converted)
	}
	return uint64(n), nil
}

// fromWasm returns the value that these bits stand for.
func (b *wasmBinding) fromWasm(t wasm.ValueType, bits uint64) (v quickjs.Value, err error) {
	switch {
	case t == wasm.I32:
		v = integer(int32(bits))
	case t == wasm.I64:
		v = b.in.NewBigInt(int64(bits))
	case t == wasm.F32:
		v = quickjs.Number(float64(math.Float32frombits(uint32(bits))))
	case t == wasm.F64:
		v = quickjs.Number(math.Float64frombits(bits))
	case t == wasm.V128:
		return quickjs.Undefined, webassembly.ErrIncompatible
	case bits == 0:
		v = quickjs.Null
	case t == wasm.FuncRef:
		v = b.hook("objectOf", integer(bits))
	default:
		v = b.hook("fromExtern", integer(bits))
	}
	if v == quickjs.Exception {
		err = webassembly.ErrThrown
	}
	return v, err
}

func (b *wasmBinding) appendValues(
	values []quickjs.Value, types []wasm.ValueType, stack []uint64,
) ([]quickjs.Value, error) {
	for i, t := range types {
		v, err := b.fromWasm(t, stack[i])
		if err != nil {
			b.in.Free(values...)
			return nil, err
		}
		values = append(values, v)
	}
	return values, nil
}

// usualValues is how many arguments fit without an allocation.
const usualValues = 12

// call takes a function's ID, and then its arguments.
func (b *wasmBinding) call(a arguments) (quickjs.Value, error) {
	f, err := webassembly.Find[*webassembly.Function](b.store, a.id(0))
	if err != nil {
		return 0, err
	}
	stack := make([]uint64, usualValues)
	if needed := max(len(f.Type.Params), len(f.Type.Results)); needed > usualValues {
		stack = make([]uint64, needed)
	}
	for i, t := range f.Type.Params {
		if stack[i], err = b.toWasm(t, a.at(1+i)); err != nil {
			return 0, err
		}
	}
	if err = f.Call(stack); err != nil || len(f.Type.Results) == 0 {
		return quickjs.Undefined, err
	} else if len(f.Type.Results) == 1 {
		return b.fromWasm(f.Type.Results[0], stack[0])
	}
	results, err := b.appendValues(nil, f.Type.Results, stack)
	if err != nil {
		return 0, err
	}
	return b.in.NewArray(results...), nil
}

// Catch implements [webassembly.Script].
func (b *wasmBinding) Catch() (uint64, error) {
	b.abortIfStopped()
	exception := b.in.Catch()
	b.externs++
	handle, err := b.toNumberBy("catchAsExtern", wasm.I32, exception)
	b.in.Free(exception)
	return handle, err
}

// CallImport implements [webassembly.Script]. The callable is a value that the host holds no reference to, so that a
// cycle through it can be collected. The script keeps it alive as long as the instance.
func (b *wasmBinding) CallImport(callable uint64, t wasm.Type, stack []uint64) error {
	b.chargeCrossing()
	args, err := b.appendValues(make([]quickjs.Value, 0, usualValues), t.Params, stack)
	if err != nil {
		return err
	}
	result := b.in.Call(quickjs.Value(callable), args...)
	if result != quickjs.Exception && len(t.Results) > 1 {
		result = b.hook("toResults", result, integer(len(t.Results)))
	}
	if result == quickjs.Exception {
		return webassembly.ErrThrown
	}
	if len(t.Results) == 1 {
		stack[0], err = b.toWasm(t.Results[0], result)
	}
	for i := 0; len(t.Results) > 1 && i < len(t.Results) && err == nil; i++ {
		item := b.in.Get(result, strconv.Itoa(i))
		stack[i], err = b.toWasm(t.Results[i], item)
		b.in.Free(item)
	}
	b.in.Free(result)
	return err
}
