package meter

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// Fuel configures [AddFuel].
type Fuel struct {
	// Counter is the mutable i32 global that counts down. A unit is worth a few nanoseconds.
	Counter uint32
	// Refuel is the function, without parameters or results, that is called when Counter is negative. It must set
	// Counter to zero or more, or not return.
	Refuel uint32
	// Flat, if it is not nil, must be the result of [Recursive]. Each turn of a loop then costs one unit, however long
	// it is, and only those functions charge for being entered. That is the cheapest metering, and it stops every
	// endless run. It is not for hostile code, which could work for hours between two charges.
	Flat Functions
	// Dispatch is an interpreter's main loop, if the module has one that needs special handling.
	Dispatch *Dispatch
}

// Dispatch describes a loop that turns so often that only some of its turns should be charged.
type Dispatch struct {
	// Function is the index of the function, and Loop the position of the loop's header in its body. The loop takes
	// and leaves no values, and execution never reaches its end.
	Function uint32
	Loop     int
	// Free holds the positions in the body of the branches to the header that are not charged. The caller must have
	// proved that they cannot be taken for ever.
	Free map[int]bool
	// Price is code that leaves an i32. It runs once before the loop. Entering the loop costs that much, and so does
	// each turn that is not free.
	Price []wasm.Instruction
}

// flatEntryPrice is what entering a recursive function costs under Fuel.Flat.
const flatEntryPrice = 4

// AddFuel charges for every turn of a loop, for entering functions, and for bulk instructions by their length. It does
// not charge for growing a memory or a table, or for the work of imports.
func AddFuel(m *wasm.Module, fuel Fuel) {
	p := &fuelPass{Module: m, Fuel: fuel, helpers: map[wasm.Opcode]uint32{}}
	for index, body := range m.Bodies() {
		p.meter(index, body)
	}
}

type fuelPass struct {
	*wasm.Module
	Fuel
	// helpers holds the functions that copy and fill in pieces, and bulkType the block type that bulk code uses.
	helpers  map[wasm.Opcode]uint32
	bulkType int64

	// The rest is about the current function.
	function *wasm.Function
	survey   survey
	out      code
	open     []construct
	// level is how many constructs are open in out.
	level int64
	// length is the local for the length of a bulk instruction, or -1.
	length int64
}

// construct is a block, a loop or an if that is open in the original code.
type construct struct {
	// target is the level in the output of what a branch to the construct goes to.
	target int64
	// outside is the level of the output around the construct, and ending is the code that takes the place of its end.
	outside int64
	ending  code
	// isDispatch marks the loop of Fuel.Dispatch, whose free branches go one level further out.
	isDispatch bool
}

func (p *fuelPass) meter(index uint32, body code) {
	p.function, p.out, p.length = p.Functions[index], p.out[:0], -1
	p.open, p.level = append(p.open[:0], construct{}), 0
	p.survey.take(body)
	if p.Flat[index] {
		p.out = p.charge(p.out, i32(flatEntryPrice))
	} else if p.Flat == nil && !p.survey.whole.isSmallLeaf() {
		p.out = p.charge(p.out, i32(p.survey.whole.price()))
	}
	loops := p.survey.loops
	for at, in := range body {
		switch in.Op {
		case wasm.Loop:
			if p.Dispatch != nil && p.Dispatch.Function == index && p.Dispatch.Loop == at {
				p.openDispatch()
			} else {
				p.openLoop(in, loops[0])
			}
			loops = loops[1:]
		case wasm.Block, wasm.If:
			p.out = append(p.out, in)
			p.push(construct{}, 1)
		case wasm.End:
			closed := p.open[len(p.open)-1]
			p.out = append(append(p.out, closed.ending...), in)
			p.open, p.level = p.open[:len(p.open)-1], closed.outside
		case wasm.Br, wasm.BrIf:
			p.out = append(p.out, wasm.With(in.Op, p.relabel(in.Value, at)))
		case wasm.BrTable:
			in.Labels = slices.Clone(in.Labels)
			for i, label := range in.Labels {
				in.Labels[i] = uint32(p.relabel(int64(label), at))
			}
			p.out = append(p.out, in)
		case wasm.MemoryCopy, wasm.MemoryFill, wasm.MemoryInit, wasm.TableCopy, wasm.TableFill, wasm.TableInit:
			p.meterBulk(in, body[max(at-1, 0)])
		default:
			p.out = append(p.out, in)
		}
	}
	p.function.SetBody(p.out)
}

// push records a construct that became so many levels of the output, of which the innermost is its target.
func (p *fuelPass) push(c construct, levels int64) {
	c.outside, c.target = p.level, p.level+levels
	p.open, p.level = append(p.open, c), c.target
}

func (p *fuelPass) relabel(label int64, at int) int64 {
	c := p.open[len(p.open)-1-int(label)]
	if c.isDispatch && p.Dispatch.Free[at] {
		return p.level - c.target + 1
	}
	return p.level - c.target
}

func (p *fuelPass) charge(out code, amount ...wasm.Instruction) code {
	return append(subtract(out, p.Counter, amount...), open(wasm.If), call(p.Refuel), op(wasm.End))
}

func (p *fuelPass) openLoop(header wasm.Instruction, loop region) {
	price := i32(loop.price())
	if p.Flat != nil {
		price = i32(1)
	}
	if loop.calls || header.Value != wasm.Void {
		p.out = p.charge(append(p.out, header), price)
		p.push(construct{}, 1)
		return
	}
	// A loop with no calls can keep its variables in registers, so it is left in order to refuel, and entered again:
	//
	//	block $done  loop $again  block $empty  loop $original
	//	  (charge, and br_if $empty)  ...
	//	end  br $done  end  (refuel)  br $again  end  end
	//
	// The turn is then charged a second time, so the price is refunded. Otherwise a loop whose price is more than the
	// host gives at a time would never be entered.
	p.out = append(p.out, open(wasm.Block), open(wasm.Loop), open(wasm.Block), header)
	p.out = append(subtract(p.out, p.Counter, price), wasm.With(wasm.BrIf, 1))
	ending := add(code{op(wasm.End), wasm.With(wasm.Br, 2), op(wasm.End), call(p.Refuel)}, p.Counter, price)
	p.push(construct{ending: append(ending, wasm.With(wasm.Br, 0), op(wasm.End))}, 4)
}

// openDispatch puts a block inside the loop. Turns that are charged branch to the block's end, where the charge is.
func (p *fuelPass) openDispatch() {
	price := p.AddLocal(p.function, wasm.I32)
	p.out = p.charge(append(append(p.out, p.Dispatch.Price...), set(price)), get(price))
	p.out = append(p.out, open(wasm.Loop), open(wasm.Block))
	ending := append(p.charge(code{op(wasm.End)}, get(price)), wasm.With(wasm.Br, 0))
	p.push(construct{ending: ending, isDispatch: true}, 2)
}
