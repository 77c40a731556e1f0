package fixes

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

const (
	// bytesPerUnit is the shift that turns the length of a bulk copy or fill into fuel.
	bytesPerUnit = 5
	// jumpFuel is the price of a jump or a call in JavaScript, and of the opcodes before it. In a
	// long function, where those may be many, each kilobyte of bytecode adds a unit.
	jumpFuel, bytecodePerUnit = 5, 10
	// entryFuel is the price of entering a function that may recur.
	entryFuel = 4
)

type meter struct {
	*rewriter
	fuel, refuel uint32
}

// meter charges fuel on every cycle that execution can take, whatever the memory holds: in loops,
// and on entry to the functions that every cycle of calls passes through. Bulk copies pay by length.
func (r *rewriter) meter() error {
	m := meter{r, r.addExportedGlobal(ExportFuel), r.addImport(ImportRefuel, wasm.Type{})}
	for index, f := range r.Functions {
		skip := -1
		if f.Name == abi.Interpreter {
			var err error
			if skip, err = m.meterDispatch(f); err != nil {
				return err
			}
		}
		if r.plan.Unmetered {
			continue
		}
		f.Body = m.meterLoops(f.Body, skip)
		m.meterBulk(f)
		if r.recurring[index] {
			f.Body = append(m.charge(i32(entryFuel)), f.Body...)
		}
	}
	return nil
}

// spend leaves on the stack whether the fuel is overdrawn.
func (m meter) spend(amount ...wasm.Instruction) code {
	return slices.Concat(code{wasm.With(wasm.GlobalGet, m.fuel)}, amount, code{
		op(wasm.I32Sub), wasm.With(wasm.GlobalSet, m.fuel), wasm.With(wasm.GlobalGet, m.fuel), i32(0), op(wasm.I32LtS),
	})
}

func (m meter) charge(amount ...wasm.Instruction) code {
	if m.plan.Unmetered {
		return nil
	}
	return append(m.spend(amount...), open(wasm.If), call(m.refuel), op(wasm.End))
}

// meterLoops leaves the loop at position skip alone.
func (m meter) meterLoops(body code, skip int) code {
	var out code
	for i := 0; i < len(body); i++ {
		if body[i].Op != wasm.Loop || i == skip {
			out = append(out, body[i])
			continue
		}
		end := endOf(body, i)
		inner := m.meterLoops(body[i+1:end], skip-i-1)
		if body[i].Value != wasm.Void || slices.ContainsFunc(body[i:end], isCall) {
			out = slices.Concat(out, body[i:i+1], m.charge(i32(1)), inner, body[end:end+1])
		} else {
			out = append(out, m.refuelOutside(inner)...)
		}
		i = end
	}
	return out
}

func isCall(in wasm.Instruction) bool { return in.Op == wasm.Call || in.Op == wasm.CallIndirect }

// refuelOutside keeps a loop free of calls, so that its variables can stay in registers.
func (m meter) refuelOutside(inner code) code {
	const added = 3
	relabel(inner, func(_ int, label int64) int64 {
		if label == 0 {
			return 0
		}
		return label + added
	})
	return slices.Concat(
		code{open(wasm.Block), open(wasm.Loop), open(wasm.Block), open(wasm.Loop)},
		m.spend(i32(1)), code{wasm.With(wasm.BrIf, 1)}, inner,
		code{op(wasm.End), wasm.With(wasm.Br, 2), op(wasm.End), call(m.refuel), wasm.With(wasm.Br, 0), op(wasm.End),
			op(wasm.End)},
	)
}

func (m meter) meterBulk(f *wasm.Function) {
	length := int64(-1)
	for i := len(f.Body) - 1; i > 0; i-- {
		const small = 256
		isBulk := f.Body[i].Op == wasm.MemoryCopy || f.Body[i].Op == wasm.MemoryFill
		if !isBulk || f.Body[i-1].Op == wasm.I32Const && uint32(f.Body[i-1].Value) <= small {
			continue
		}
		if length < 0 {
			length = m.AddLocal(f, wasm.I32)
		}
		f.Body = slices.Insert(f.Body, i,
			append(code{tee(length)}, m.charge(get(length), i32(bytesPerUnit), op(wasm.I32ShrU))...)...)
	}
}

// meterDispatch charges the interpreter only where it may jump back, and returns where its loop now is.
func (m meter) meterDispatch(f *wasm.Function) (int, error) {
	d, err := findDispatch(f.Body)
	if err != nil {
		return 0, err
	}
	end := endOf(f.Body, d.loop)
	turn := f.Body[d.loop+1 : end]
	advancing := d.advancingBranches(turn)
	relabel(turn, func(at int, label int64) int64 {
		if label == 0 && !advancing[at] && !m.plan.Unmetered {
			return 0 // The new block, after which fuel is charged.
		}
		return label + 1
	})
	price := m.AddLocal(f, wasm.I32)
	before := code{
		get(d.function), load(abi.BodyCodeLength), i32(bytecodePerUnit), op(wasm.I32ShrU), i32(jumpFuel),
		op(wasm.I32Add), set(price),
	}
	before = append(before, m.charge(get(price))...)
	f.Body = slices.Concat(f.Body[:d.loop], before, code{f.Body[d.loop], open(wasm.Block)}, turn,
		code{op(wasm.End)}, m.charge(get(price)), code{wasm.With(wasm.Br, 0)}, f.Body[end:])
	return d.loop + len(before), nil
}
