package fixes

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// outlineBulk moves every memory.copy and memory.fill into a function of its own. wazero does them by a call of Go's
// memmove, so a function that has one saves eight vector registers whenever it is entered. Short copies, which are the
// usual ones, are done without that call.
func (r *rewriter) outlineBulk() error {
	functions := r.Functions
	return r.write(func(m *asm.Module) {
		helpers := map[wasm.Opcode]uint32{wasm.MemoryCopy: addCopy(m), wasm.MemoryFill: addFill(m)}
		for _, f := range functions {
			for i, in := range f.Body {
				if helper, ok := helpers[in.Op]; ok {
					f.Body[i] = call(helper)
				}
			}
		}
	})
}

func addBulk(m *asm.Module, name string, bulk wasm.Opcode) uint32 {
	f := m.New(name, "iii:")
	f.Do(asm.Op(0, op(bulk), f.Params...))
	return f.Index
}

// addCopy covers a short range with two pieces of one size, which may overlap. It reads both before it writes.
func addCopy(m *asm.Module) uint32 {
	long, f := addBulk(m, "copy_many_bytes", wasm.MemoryCopy), m.New("copy_bytes", "iii:")
	to, from, length := f.Params[0], f.Params[1], f.Params[2]
	inPieces := func(size, width int, load func(asm.Expr, int) asm.Expr, store func(asm.Expr, int, asm.Expr)) {
		f.If(length.Plus(-size).Below(int64(size+1)), func() {
			last := f.Let(length.Plus(-size))
			var parts []asm.Expr
			for _, source := range [...]asm.Expr{from, f.Let(from.Add(last))} {
				for at := 0; at < size; at += width {
					parts = append(parts, f.Let(load(source, at)))
				}
			}
			for _, target := range [...]asm.Expr{to, f.Let(to.Add(last))} {
				for at := 0; at < size; at += width {
					store(target, at, parts[0])
					parts = parts[1:]
				}
			}
			f.Return()
		})
	}
	f.If(length.Below(8), func() {
		inPieces(4, 4, asm.Expr.Load, f.Store)
		inPieces(2, 2, asm.Expr.Load16, f.Store16)
		f.If(length, func() { f.Store8(to, 0, from.Load8(0)) })
		f.Return()
	})
	inPieces(8, 8, asm.Expr.Load64, f.Store)
	inPieces(16, 8, asm.Expr.Load64, f.Store)
	f.Do(f.CallIndex(long, f.Params...))
	return f.Index
}

func addFill(m *asm.Module) uint32 {
	long, f := addBulk(m, "fill_many_bytes", wasm.MemoryFill), m.New("fill_bytes", "iii:")
	to, length := f.Params[0], f.Params[2]
	pattern := f.Let(f.Params[1].Mask(0xff).Widen().Mul(asm.Long(0x0101010101010101)))
	for _, size := range [...]int{4, 8, 16} {
		f.If(length.Plus(-size).Below(int64(size+1)), func() {
			for _, target := range [...]asm.Expr{to, f.Let(to.Add(length).Plus(-size))} {
				if size == 4 {
					f.Store(target, 0, pattern.Low())
				}
				for at := 0; at+8 <= size; at += 8 {
					f.Store(target, at, pattern)
				}
			}
			f.Return()
		})
	}
	f.Do(f.CallIndex(long, f.Params...))
	return f.Index
}
