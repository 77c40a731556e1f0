package webassembly

import (
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

// wazero's compiler cannot be interrupted, and some of its passes are quadratic or worse: 100 KB of branches can take
// it 2 GB. So a module's cost is estimated first, in one pass, from the measures that the compiler is known to grow
// with. The weights are from BenchmarkCompileCost, which compiles a worst case for each of them.

// cost is an estimate of what compiling a module takes at worst.
type cost struct {
	Bytes int64
	Time  time.Duration
	// Code is the size of the machine code.
	Code int64
}

// usualOverestimate is by how much cost.Bytes exceeds what the modules of real compilers need.
const usualOverestimate = 2

// measures describes one function. Products are floats, since a hostile module can make them overflow.
type measures struct {
	instructions, blocks, deepestLoop float64
	// heavy counts the instructions that need a check or a call, and values the parameters and results of calls.
	heavy, values float64
	// carried is the sum, over all blocks, of the values that may be live there.
	carried float64
	// checked is the sum, over all blocks, of the addresses that are known to be in bounds there.
	checked float64
	// reloads counts the globals that are read again after calls.
	reloads float64
}

func (m *measures) cost() (bytes, nanoseconds float64) {
	bytes = 700*m.instructions + 4000*m.heavy + 300*m.values + 2500*m.blocks + 200*m.carried + 22*m.checked +
		200*m.reloads
	nanoseconds = 1500*m.instructions + 12000*m.heavy + 1000*m.values + 4*m.blocks*m.blocks +
		(700+100*m.deepestLoop)*m.carried + 80*m.checked + 300*m.reloads
	return bytes, nanoseconds
}

func estimate(m *wasm.Module) cost {
	s := surveyor{Module: m}
	for _, g := range m.Globals {
		if g.Mutable {
			s.mutableGlobals++
		}
	}
	var imports, machineCode, largest, nanoseconds float64
	for _, f := range m.Functions {
		if f.IsImported() {
			imports++
		}
	}
	for _, t := range m.Types { // Each gets an entry sequence.
		values := float64(8 + len(t.Params) + len(t.Results))
		machineCode, nanoseconds = machineCode+16*values, nanoseconds+1000*values
	}
	// The compiler searches these lists for each function, call or export.
	functions := float64(len(m.Functions))
	nanoseconds += functions * (5000 + 30*float64(len(m.Globals)) + 5*float64(len(m.Exports)+len(m.Types)))
	for index, body := range m.Bodies() {
		measured := s.measure(m.Functions[index], body)
		bytes, time := measured.cost()
		largest, nanoseconds = max(largest, bytes), nanoseconds+time+measured.heavy*imports
		machineCode += 100 + 4*measured.instructions + 40*measured.heavy + 8*measured.values
	}
	// The machine code is held several times over: by function, whole, and as the cache's entry.
	const copies, most = 5, 1 << 60
	return cost{int64(min(copies*machineCode+largest, most)), time.Duration(min(nanoseconds, most)), int64(machineCode)}
}

type surveyor struct {
	*wasm.Module
	mutableGlobals float64
	measures
	open []openBlock
	// height is the operand stack's, and accesses counts the memory accesses that every path to here has made.
	height, accesses float64
	locals           float64
}

type openBlock struct {
	isLoop          bool
	height, results float64
	// accesses is the count at the block's start, and fewest the least count of a branch to its end, or -1.
	accesses, fewest float64
	loops            float64
}

func (s *surveyor) measure(f *wasm.Function, body code) measures {
	t := s.Types[f.Type]
	s.locals = float64(len(t.Params) + len(f.Locals))
	s.measures = measures{instructions: float64(len(body)), values: s.locals + float64(len(t.Results))}
	s.open = append(s.open[:0], openBlock{results: float64(len(t.Results))})
	s.height, s.accesses = 0, 0
	for i := range body {
		in := &body[i]
		if !s.control(in) {
			s.operate(in)
		}
	}
	return s.measures
}

func (s *surveyor) addBlocks(count float64) {
	s.blocks += count
	s.carried += count * (1 + s.locals + s.height)
	s.checked += count * s.accesses
}

func (s *surveyor) branch(label int64) {
	target := &s.open[len(s.open)-1-int(label)]
	if s.values += target.results; target.fewest < 0 || s.accesses < target.fewest {
		target.fewest = s.accesses
	}
}

func (s *surveyor) control(in *wasm.Instruction) bool {
	top := &s.open[len(s.open)-1]
	switch in.Op {
	case wasm.Block, wasm.Loop, wasm.If:
		s.openBlock(in, top.loops)
	case wasm.Else:
		s.addBlocks(1)
		s.accesses = top.accesses
	case wasm.End:
		if s.height = top.height + top.results; top.fewest >= 0 && !top.isLoop {
			s.accesses = min(s.accesses, top.fewest)
		}
		s.open = s.open[:len(s.open)-1]
		s.addBlocks(1)
	case wasm.BrIf:
		s.height--
		s.addBlocks(1)
		s.branch(in.Value)
	case wasm.Br:
		s.branch(in.Value)
	case wasm.Return:
		s.values += s.open[0].results
	case wasm.BrTable:
		s.addBlocks(2 * float64(len(in.Labels)))
		for _, label := range in.Labels {
			s.branch(int64(label))
		}
	default:
		return false
	}
	return true
}

func (s *surveyor) openBlock(in *wasm.Instruction, loops float64) {
	block := openBlock{isLoop: in.Op == wasm.Loop, accesses: s.accesses, fewest: -1, loops: loops}
	if in.Value >= 0 {
		t := s.Types[in.Value]
		block.results = float64(len(t.Results))
		s.values += block.results + float64(len(t.Params))
	} else if in.Value != wasm.Void {
		block.results = 1
	}
	if in.Op == wasm.If {
		s.height, block.fewest = s.height-1, s.accesses
		s.addBlocks(2)
	} else if block.isLoop {
		block.loops++
		s.deepestLoop = max(s.deepestLoop, block.loops)
		s.addBlocks(1)
	}
	s.height = max(0, s.height)
	block.height = s.height
	s.open = append(s.open, block)
}

// operate follows the height of the operand stack. Where it does not know an instruction, it errs on the high side.
func (s *surveyor) operate(in *wasm.Instruction) {
	within := func(first, last wasm.Opcode) bool { return in.Op >= first && in.Op <= last }
	switch {
	case in.Op == wasm.LocalGet, in.Op == wasm.GlobalGet, within(wasm.I32Const, wasm.F64Const), in.Op == wasm.V128Const,
		in.Op == wasm.RefNull, in.Op == wasm.RefFunc, in.Op == wasm.MemorySize, in.Op == wasm.TableSize:
		s.height++
	case in.Op == wasm.LocalSet, in.Op == wasm.GlobalSet, in.Op == wasm.Drop:
		s.height--
	case in.Op == wasm.Select, in.Op == wasm.TypedSelect:
		s.height -= 2
	case within(wasm.I32Store, wasm.I64Store32), in.Op == wasm.V128Store:
		s.height -= 2
		fallthrough
	case in.Op.AccessesMemory():
		s.heavy, s.accesses = s.heavy+1, s.accesses+1
	case in.Op.CallsDirectly():
		s.call(s.Types[s.Functions[in.Value].Type])
	case in.Op.CallsIndirectly():
		s.height, s.heavy = s.height-1, s.heavy+3
		s.call(s.Types[in.Value])
	case in.Op == wasm.MemoryFill, in.Op == wasm.TableFill: // They become loops.
		s.addBlocks(4)
		fallthrough
	case in.Op.UsesTable(), within(wasm.MemoryInit, wasm.MemoryCopy), in.Op == wasm.MemoryGrow:
		s.heavy, s.reloads = s.heavy+3, s.reloads+s.mutableGlobals
	case within(wasm.I32DivS, wasm.I32RemU), within(wasm.I64DivS, wasm.I64RemU):
		s.heavy, s.height = s.heavy+1, s.height-1
	case within(wasm.I32Eq, wasm.I32GeU), within(wasm.I64Eq, wasm.F64Ge), within(wasm.I32Add, wasm.I32Rotr),
		within(wasm.I64Add, wasm.I64Rotr), within(wasm.F32Add, wasm.F32Copysign), within(wasm.F64Add, wasm.F64Copysign):
		s.height--
	case within(wasm.I32TruncF32S, wasm.I32TruncF64U), within(wasm.I64TruncF32S, wasm.I64TruncF64U),
		in.Op >= wasm.I32TruncSatF32S:
		s.heavy++
	}
}

func (s *surveyor) call(t wasm.Type) {
	s.heavy, s.reloads = s.heavy+1, s.reloads+s.mutableGlobals
	s.values += float64(len(t.Params) + len(t.Results))
	s.height += float64(len(t.Results) - len(t.Params))
}
