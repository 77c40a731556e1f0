package fixes

import (
	"errors"
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/fastpath"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// addFastPaths comes after the passes that edit the same functions, and before the second tier adds its checks to some.
func (r *rewriter) addFastPaths() error {
	fuel := asm.Global(r.addExportedGlobal(ExportFuel))
	return r.write(func(m *asm.Module) { r.out.Natives = fastpath.Add(m, HostModule, fuel) })
}

func blockSize() code {
	return code{i32(abi.BlockHeader), op(wasm.I32Sub), load(0), i32(^abi.BlockFlags), op(wasm.I32And)}
}

// speedUpAllocator serves the commonest cases of malloc and free from free lists, which saves four calls.
// It also makes block sizes real: the stock build reports zero, so its collector would not notice
// large garbage, and strings and arrays would never grow in place.
func (r *rewriter) speedUpAllocator() error {
	usableSize := append(blockSize(), i32(abi.BlockHeader), op(wasm.I32Sub))
	err := r.replace("js__malloc_usable_size", nil, slices.Concat(
		code{get(0), wasm.With(wasm.If, wasm.BlockOf(wasm.I32)), get(0)}, usableSize,
		code{op(wasm.Else), i32(0), op(wasm.End)})...)
	malloc, mallocErr := r.fastMalloc()
	free, freeErr := r.fastFree()
	if err := errors.Join(err, mallocErr, freeErr); err != nil {
		return err
	}
	sizeType := r.TypeIndex(wasm.Type{Params: []byte{wasm.I32}, Results: []byte{wasm.I32}})
	for _, f := range r.Functions {
		var body code
		pointer := int64(-1)
		for i, in := range f.Body {
			if in.Op != wasm.CallIndirect || i == 0 || f.Body[i-1].Op != wasm.I32Load {
				body = append(body, in)
				continue
			}
			switch field, t := f.Body[i-1].Value, uint32(in.Value); {
			case field == abi.RuntimeMalloc && t == malloc.replaces:
				body = append(body, call(malloc.function))
			case field == abi.RuntimeFree && t == free.replaces:
				body = append(body, call(free.function))
			case field == abi.RuntimeUsableSize && t == sizeType:
				if pointer < 0 {
					pointer = r.AddLocal(f, wasm.I32)
				}
				// A null pointer reads the zeros at the start of memory instead.
				body = append(body[:len(body)-1], op(wasm.Drop), tee(pointer), i32(abi.BlockHeader), get(pointer),
					op(wasm.Select))
				body = append(append(body, usableSize...), i32(0), get(pointer), op(wasm.Select))
			default:
				body = append(body, in)
			}
		}
		f.Body = body
	}
	return nil
}

// shortcut stands in for indirect calls of one type, and takes the table slot as one more parameter.
type shortcut struct{ function, replaces uint32 }

// addShortcut runs body where the slot is that of the function named, and the indirect call otherwise.
func (r *rewriter) addShortcut(name string, body code) (shortcut, error) {
	index, err := r.Find(name)
	if err != nil {
		return shortcut{}, err
	}
	const slot = 2
	replaces := r.Functions[index].Type
	t := r.Types[replaces]
	return shortcut{r.Add(&wasm.Function{
		Name:   name + "_shortcut",
		Type:   r.TypeIndex(wasm.Type{Params: append(slices.Clone(t.Params), wasm.I32), Results: t.Results}),
		Locals: []byte{wasm.I32, wasm.I32},
		Body: slices.Concat(
			code{get(slot), i32(slices.Index(r.Table, index) + 1), op(wasm.I32Eq), open(wasm.If)}, body,
			code{op(wasm.Return), op(wasm.End), get(0), get(1), get(slot), wasm.With(wasm.CallIndirect, replaces)}),
	}), replaces}, nil
}

func (r *rewriter) fastMalloc() (shortcut, error) {
	const size, list, block = 1, 3, 4
	const head, length = abi.FreeListsStart, abi.FreeListsStart + 4
	slow, err := r.Find(fastpath.Refill)
	if err != nil {
		return shortcut{}, err
	}
	return r.addShortcut("js_def_malloc", code{
		get(size), i32(abi.LargestListed - abi.BlockHeader), op(wasm.I32LeU), open(wasm.If),
		get(size), i32(abi.BlockHeader + abi.BlockStep - 1), op(wasm.I32Add), i32(-abi.BlockStep), op(wasm.I32And),
		i32(1), op(wasm.I32ShrU), tee(list),
		load(head), tee(block), open(wasm.If),
		get(list), get(block), load(0), store(head),
		get(list), get(list), load(length), i32(1), op(wasm.I32Sub), store(length),
		get(block), op(wasm.Return),
		op(wasm.End), op(wasm.End),
		get(size), call(slow),
	})
}

func (r *rewriter) fastFree() (shortcut, error) {
	const block, list, count = 1, 3, 4
	const head, length = abi.FreeListsStart, abi.FreeListsStart + 4
	slow, err := r.Find("dlfree")
	if err != nil {
		return shortcut{}, err
	}
	return r.addShortcut("js_def_free", slices.Concat(
		code{get(block), open(wasm.If), get(block)}, blockSize(), code{
			i32(1), op(wasm.I32ShrU), tee(list), i32(abi.LargestListed / 2), op(wasm.I32LeU), open(wasm.If),
			get(list), load(length), tee(count), i32(fastpath.LongestList), op(wasm.I32LtU), open(wasm.If),
			get(list), get(count), i32(1), op(wasm.I32Add), store(length),
			get(block), get(list), load(head), store(0),
			get(list), get(block), store(head),
			op(wasm.Return),
			op(wasm.End), op(wasm.End),
			get(block), call(slow),
			op(wasm.End),
		}))
}

// padHeap keeps an unused page behind the heap. See [asm.Padding].
func (r *rewriter) padHeap() error {
	index, err := r.Find("sbrk")
	if err != nil {
		return err
	}
	return r.write(func(m *asm.Module) {
		m.Functions[index].Body = nil
		f := m.Edit(index)
		const pageShift = 16
		size, end := f.Params[0], f.Let(asm.Int(0).Load(abi.HeapEnd))
		top := f.Let(asm.Op(wasm.I32, op(wasm.MemorySize)).Left(pageShift))
		// The last page is not ours at the first call, or when the host has taken memory since the last.
		isNew := f.Let(end.Plus(wasm.PageSize).Ne(top))
		f.Set(end, asm.Select(isNew, top, end))
		f.ReturnIf(asm.Op(wasm.I32, op(wasm.MemoryGrow), size.Right(pageShift).Add(isNew)).IsNegative(), asm.Int(-1))
		f.Store(asm.Int(0), abi.HeapEnd, end.Add(size))
		f.Return(end)
	})
}
