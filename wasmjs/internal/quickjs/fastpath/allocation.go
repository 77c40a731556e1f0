package fastpath

import (
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const (
	// LongestList is how many freed blocks of one size wait to be used again. See [abi.FreeListsStart].
	LongestList = 512
	// Refill names the function that takes malloc's place when a free list is empty.
	Refill = "refill_list"

	listHead, listLength = abi.FreeListsStart, abi.FreeListsStart + 4
	largestListed        = abi.LargestListed - abi.BlockHeader
)

func headerOf(block expr) expr { return block.Plus(-abi.BlockHeader).Load(0) }

// sizeOf counts a block's header too.
func sizeOf(block expr) expr { return headerOf(block).Mask(^abi.BlockFlags) }

func roomIn(block expr) expr { return sizeOf(block).Plus(-abi.BlockHeader) }

func sizeFor(bytes expr) expr {
	if n, ok := bytes.Constant(); ok {
		return asm.Int(int(n+abi.BlockHeader+abi.BlockStep-1) & -abi.BlockStep)
	}
	return bytes.Plus(abi.BlockHeader + abi.BlockStep - 1).Mask(-abi.BlockStep)
}

// take sets block to the first of a list, or leaves for empty.
func (f *function) take(block, size expr, empty label) {
	list := f.Let(size.Right(1))
	f.Set(block, list.Load(listHead))
	f.BrIf(empty, block.Not())
	f.Store(list, listLength, list.Load(listLength).Plus(-1))
	f.Store(list, listHead, block.Load(0))
}

// takeOrRefill returns a small block without counting it.
func (f *function) takeOrRefill(bytes expr) expr {
	block := f.Let(zero)
	f.Block(func(done label) {
		f.Block(func(empty label) {
			f.take(block, sizeFor(bytes), empty)
			f.Br(done)
		})
		f.Set(block, f.Call(Refill, bytes))
	})
	return block
}

// give frees a block without counting it.
func (f *function) give(block, size expr) {
	f.Block(func(done label) {
		f.If(size.Below(abi.LargestListed+1), func() {
			list := f.Let(size.Right(1))
			length := f.Let(list.Load(listLength))
			f.If(length.Below(LongestList), func() {
				f.Store(list, listLength, length.Plus(1))
				f.Store(block, 0, list.Load(listHead))
				f.Store(list, listHead, block)
				f.Br(done)
			})
		})
		f.Do(f.Call("dlfree", block))
	})
}

func counted(size expr) expr { return size.Plus(abi.BlockOverhead - abi.BlockHeader) }

// allocate is js_malloc_rt for between one byte and a gigabyte. It cannot fail, since the host ends a job rather than
// refuse it memory.
func (f *function) allocate(runtime, bytes expr) expr {
	block, size := f.Let(zero), f.Let(sizeFor(bytes))
	f.Block(func(done label) {
		f.Block(func(empty label) {
			if _, isSmall := bytes.Constant(); !isSmall {
				f.BrIf(empty, size.GeU(asm.Int(abi.LargestListed+1)))
			}
			f.take(block, size, empty)
			f.Store(runtime, abi.RuntimeAllocated, runtime.Load(abi.RuntimeAllocated).Add(counted(size)))
			f.Br(done)
		})
		f.Set(block, f.Call("js_malloc_rt", runtime, size.Plus(-abi.BlockHeader)))
		f.If(block.Not(), f.Unreachable)
	})
	return block
}

// release is js_free_rt for a block that is not null.
func (f *function) release(runtime, block expr) {
	size := f.Let(sizeOf(block))
	f.Store(runtime, abi.RuntimeAllocated, runtime.Load(abi.RuntimeAllocated).Sub(counted(size)))
	f.give(block, size)
}

func (b *builder) addAllocation() {
	b.addRefill()
	// The C library's calloc and realloc know nothing of the free lists.
	b.front("js_def_calloc", func(f *function, p []expr) {
		f.require(p[1].Or(p[2]).Below(abi.LargestListed))
		bytes := f.Let(p[1].Mul(p[2]))
		f.require(bytes.Below(largestListed + 1))
		block := f.takeOrRefill(bytes)
		f.Do(asm.Op(0, wasm.Op(wasm.MemoryFill), block, zero, bytes))
		f.Return(block)
	})
	b.front("js_def_realloc", func(f *function, p []expr) {
		old, bytes := p[1], p[2]
		f.require(bytes.Below(largestListed + 1))
		size, oldSize := f.Let(sizeFor(bytes)), f.Let(sizeOf(old))
		f.ReturnIf(size.Eq(oldSize), old)
		block := f.takeOrRefill(bytes)
		f.Copy(block, old, f.least(size, oldSize).Plus(-abi.BlockHeader))
		f.give(old, oldSize)
		f.Return(block)
	})
}

// addRefill cuts one large block into many small ones, each with a header of its own, so that free accepts them. It
// does so only once malloc has begun to cut up a large free stretch itself. Until then there are holes to fill.
func (b *builder) addRefill() {
	const batch, largeStretch = 2 << 10, 8 << 10
	b.define(Refill, "i:i", func(f *function, p []expr) {
		result := f.Let(f.Call("dlmalloc", p[0]))
		f.try(func() {
			f.require(p[0].Below(largestListed + 1).And(result.IsNot(0)))
			size := f.Let(sizeOf(result))
			following, list := f.Let(headerOf(result.Add(size))), f.Let(size.Right(1))
			f.refuse(following.Mask(abi.BlockInUse).Or(following.Below(largeStretch)))
			f.refuse(size.Ne(sizeFor(p[0])).Or(list.Load(listHead)))
			count := f.Let(asm.Int(batch).Div(size))
			first := f.Let(f.Call("dlmalloc", count.Mul(size).Plus(-abi.BlockHeader)))
			f.require(first)
			flags, block := f.Let(headerOf(first).Mask(abi.BlockFlags)), f.Let(first)
			// Every size is a multiple of the smallest, so malloc has left no remainder.
			f.each(zero, count, 1, func(_ expr, _ label) {
				f.Store(block.Plus(-abi.BlockHeader), 0, size.Or(flags))
				f.Store(block, 0, block.Add(size))
				f.Set(flags, asm.Int(abi.BlockInUse|abi.BlockFollowsUsed))
				f.Set(block, block.Add(size))
			})
			f.Store(block.Sub(size), 0, zero)
			f.Store(list, listHead, first)
			f.Store(list, listLength, count)
		})
		f.Return(result)
	})
}
