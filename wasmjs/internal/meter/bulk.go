package meter

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const (
	// bytesShift and elementsShift turn the length of a bulk instruction into fuel.
	bytesShift, elementsShift = 5, 2
	// longestFreeBulk is the constant length up to which a bulk instruction counts as an ordinary one.
	longestFreeBulk = 256
	// piece is how many bytes of a long copy or fill are done between two charges.
	piece = 256 << 10
)

func (p *fuelPass) meterBulk(in, previous wasm.Instruction) {
	if previous.Op == wasm.I32Const && uint32(previous.Value) <= longestFreeBulk {
		p.out = append(p.out, in)
		return
	}
	if p.length < 0 {
		p.length = p.AddLocal(p.function, wasm.I32)
	}
	p.out = append(p.out, set(p.length))
	if in.Op != wasm.MemoryCopy && in.Op != wasm.MemoryFill {
		// The size of a segment or a table keeps these short enough to do at once.
		p.out = append(p.charge(p.out, get(p.length), i32(elementsShift), op(wasm.I32ShrU)), get(p.length), in)
		return
	}
	// A long copy or fill is sure to overdraw the fuel, so only that path needs to look at the length.
	helper := p.helper(in.Op)
	p.out = append(subtract(p.out, p.Counter, priceOfBytes(get(p.length))...),
		wasm.With(wasm.If, p.bulkType), get(p.length), call(helper), op(wasm.Else), get(p.length), in, op(wasm.End))
}

func priceOfBytes(length wasm.Instruction) code {
	return code{length, i32(bytesShift), op(wasm.I32ShrU)}
}

// The parameters of a helper. For a fill, the source is the value.
const destination, source, remaining = 0, 1, 2

// helper returns a function that does the work of memory.copy or memory.fill in pieces, and refuels between them. One
// instruction over hundreds of megabytes would otherwise hold off the deadline and Go's collector for a long time.
func (p *fuelPass) helper(bulk wasm.Opcode) uint32 {
	if index, ok := p.helpers[bulk]; ok {
		return index
	}
	whole := code{get(destination), get(source), get(remaining), op(bulk)}
	body := add(nil, p.Counter, priceOfBytes(get(remaining))...) // The pieces are charged one by one.
	body = slices.Concat(body, beyondMemory(destination))
	if bulk == wasm.MemoryCopy {
		body = slices.Concat(body, beyondMemory(source), code{op(wasm.I32Or)})
	}
	body = slices.Concat(body,
		code{open(wasm.If)}, whole, code{op(wasm.End)}, // It traps, with nothing written.
		code{open(wasm.Loop), get(remaining), i32(piece), op(wasm.I32GtU), open(wasm.If)},
		p.charge(nil, priceOfBytes(i32(piece))...), onePiece(bulk),
		code{wasm.With(wasm.Br, 1), op(wasm.End), op(wasm.End)},
		p.charge(nil, priceOfBytes(get(remaining))...), whole,
	)
	p.bulkType = int64(p.TypeIndex(wasm.Type{Params: []byte{wasm.I32, wasm.I32}}))
	signature := p.TypeIndex(wasm.Type{Params: []byte{wasm.I32, wasm.I32, wasm.I32}})
	p.helpers[bulk] = p.Add(&wasm.Function{Name: "bulk_in_pieces", Type: signature, Body: body})
	return p.helpers[bulk]
}

func beyondMemory(address int64) code {
	widen := op(wasm.I64ExtendI32U)
	return code{
		get(address), widen, get(remaining), widen, op(wasm.I64Add),
		op(wasm.MemorySize), widen, wasm.With(wasm.I64Const, wasm.PageSize), op(wasm.I64Mul), op(wasm.I64GtU),
	}
}

func onePiece(bulk wasm.Opcode) code {
	move := func(local int64, by int64) code { return code{get(local), i32(by), op(wasm.I32Add), set(local)} }
	first := slices.Concat(code{get(destination), get(source), i32(piece), op(bulk)}, move(destination, piece))
	if bulk == wasm.MemoryFill {
		return slices.Concat(move(remaining, -piece), first)
	}
	// A copy to a higher address starts at its end, in case the two ranges overlap.
	last := code{
		get(destination), get(remaining), op(wasm.I32Add), get(source), get(remaining), op(wasm.I32Add),
		i32(piece), op(bulk),
	}
	return slices.Concat(move(remaining, -piece),
		code{get(destination), get(source), op(wasm.I32GtU), open(wasm.If)}, last,
		code{op(wasm.Else)}, first, move(source, piece), code{op(wasm.End)})
}
