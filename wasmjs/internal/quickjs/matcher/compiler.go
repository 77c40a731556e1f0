package matcher

import (
	"slices"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/asm"
	tiering "github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/compiler"
	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

type expr = asm.Expr

// The code is a row of blocks within one loop. A forward jump leaves some blocks. A backward jump, and backtracking,
// set a variable to the number of a place and go round the loop, which starts with a branch on that number.
//
// An entry on the stack has such a number, a position and one more word. An entry for the place `undo` holds an old
// value and its address instead.
const entrySize = 12

// A place is the start of an instruction, the point where a PatternRepeat gives back a turn, or one of these.
const (
	undo = -1 - iota
	nextStart
	search
)

type place struct {
	index        int
	isGivingBack bool
}

type compiler struct {
	*asm.Func
	*analysis
	helpers map[string]uint32
	// isTarget marks the instructions that are places.
	isTarget []bool
	labels   map[place]asm.Label
	// entered lists the places that have numbers.
	entered        []place
	dispatch, fail asm.Label
	// registers counts those that are in use. Open holds the ones of the loops around the present instruction.
	registers int
	open      []int
	// lookaheads maps the index of a lookahead's last instruction to its first, and to its register.
	lookaheads map[int][2]int
	pushes     int
	failed     bool

	captures, bytecode, text, start, end, realm, work expr
	fuel, position, top, number, extra, unit, count   expr
}

// Compile returns a program like those of the second tier, for texts whose units take 1<<width bytes. Bytecode ends
// before the names of the groups. Canonical folds the case of a character below 256.
func Compile(bytecode []byte, width int, canonical func(rune) rune) (tiering.Program, error) {
	p, ok := decode(bytecode, mostInstructions)
	if !ok {
		return tiering.Program{}, ErrUnsupported
	}
	m := tiering.NewModule()
	c := &compiler{
		Func: m.New("matcher", Signature), analysis: analyze(p, width, canonical), helpers: map[string]uint32{},
		labels: map[place]asm.Label{}, lookaheads: map[int][2]int{}, fuel: tiering.Fuel,
	}
	c.body()
	if c.failed || c.pushes*entrySize > StackSlack || workRegisters+4*c.registers > WorkSize {
		return tiering.Program{}, ErrUnsupported
	}
	return tiering.NewProgram(m.Module, nil), nil
}

func (c *compiler) helper(name string, result wasm.ValueType, args ...expr) expr {
	if _, ok := c.helpers[name]; !ok {
		c.helpers[name] = tiering.Import(c.Module, name, result, args)
	}
	return c.CallIndex(c.helpers[name], args...)
}

func (c *compiler) places() []place {
	c.isTarget = make([]bool, len(c.code))
	for i, in := range c.code {
		if in.hasTarget() && in.op != abi.PatternRepeat {
			c.isTarget[in.target] = true
			c.isTarget[i+1] = c.isTarget[i+1] || in.op == abi.PatternSplitJump
		}
	}
	list := []place{{index: undo}, {index: nextStart}, {index: search}}
	for i := 0; i < len(c.code); i++ {
		if c.isTarget[i] {
			list = append(list, place{index: i})
		}
		if in := c.code[i]; in.op == abi.PatternRepeat && in.target > i {
			if c.givesBack(i) {
				list = append(list, place{i, true})
			}
			i = in.target - 1
		}
	}
	return list
}

func (c *compiler) body() {
	p := c.Params
	c.captures, c.bytecode, c.text, c.start, c.end, c.realm, c.work = p[0], p[1], p[2], p[3], p[4], p[5], p[6]
	for _, variable := range []*expr{&c.position, &c.top, &c.number, &c.extra, &c.unit, &c.count} {
		*variable = c.Var(wasm.I32)
	}
	c.narrowStarts()
	c.Set(c.top, c.work.Load(WorkStack))
	c.Set(c.number, c.numberOf(place{index: search}))
	c.Store(c.top, 0, c.numberOf(place{index: nextStart})) // This entry stays at the bottom.

	c.dispatch = c.Open(wasm.Loop)
	c.charge(asm.Int(1))
	c.fail = c.Open(wasm.Block)
	places := c.places()
	for _, at := range slices.Backward(places) {
		c.labels[at] = c.Open(wasm.Block)
	}
	c.Emit(c.number.Code...)
	branch := len(c.Function.Body)
	c.Emit(wasm.Op(wasm.BrTable))

	c.Close()
	c.Store(c.extra, 0, c.position)
	c.Br(c.fail)
	c.Close()
	c.advanceStart()
	c.Close()
	c.findStart()
	for i := 0; i < len(c.code) && !c.failed; {
		if c.isTarget[i] {
			c.arrive(place{index: i})
		}
		i += c.instruction(i)
	}
	if c.failed = c.failed || len(c.labels) != 3; c.failed {
		return
	}
	c.Close()
	c.Set(c.top, c.top.Plus(-entrySize))
	c.Set(c.extra, c.top.Load(8))
	c.Set(c.position, c.top.Load(4))
	c.Set(c.number, c.top.Load(0))
	c.Br(c.dispatch)
	c.Close()
	c.Unreachable()
	for _, at := range c.entered {
		index := slices.Index(places, at)
		c.failed = c.failed || index < 0
		c.Function.Body[branch].Labels = append(c.Function.Body[branch].Labels, uint32(index))
	}
}

// arrive ends the block that leads to a place.
func (c *compiler) arrive(at place) {
	delete(c.labels, at)
	c.Close()
}

func (c *compiler) numberOf(at place) expr {
	if !slices.Contains(c.entered, at) {
		c.entered = append(c.entered, at)
	}
	return asm.Int(slices.Index(c.entered, at))
}

// charge spends fuel, and refuels if it must.
func (c *compiler) charge(amount expr) {
	c.Set(c.fuel, c.fuel.Sub(amount))
	c.If(c.fuel.IsNegative(), func() {
		c.ReturnIf(c.helper(Pause, wasm.I32, c.realm), asm.Int(abi.MatchInterrupted))
	})
}

func (c *compiler) jump(index int) {
	if forward, ok := c.labels[place{index: index}]; ok {
		c.Br(forward)
		return
	}
	c.If(c.top.GeU(c.work.Load(WorkLimit)), func() {
		c.Set(c.top, c.helper(Grow, wasm.I32, c.realm, c.work, c.top))
		c.ReturnIf(c.top.Not(), asm.Int(abi.MatchNoMemory))
	})
	c.Set(c.number, c.numberOf(place{index: index}))
	c.Br(c.dispatch)
}

// push adds an entry to the stack.
func (c *compiler) push(at place, words ...expr) {
	for i, word := range slices.Backward(append([]expr{c.numberOf(at)}, words...)) {
		c.Store(c.top, 4*i, word)
	}
	c.Set(c.top, c.top.Plus(entrySize))
	c.pushes++
}

func (c *compiler) isAnchored() bool {
	return c.has(abi.RegExpSticky) || c.distanceTo(abi.PatternLineStart) == 0
}

// narrowStarts skips the positions that are too far from the end of the text, if the pattern is anchored there.
func (c *compiler) narrowStarts() {
	if distance := c.distanceTo(abi.PatternLineEnd); distance < 1<<20 && !c.isAnchored() && !c.pairs() {
		bytes := asm.Int(distance << c.width)
		c.Set(c.start, asm.Select(bytes.LtU(c.end.Sub(c.start)), c.end.Sub(bytes), c.start))
	}
}

func (c *compiler) advanceStart() {
	if c.isAnchored() {
		c.Return(asm.Int(abi.MatchFailed))
		return
	}
	c.ReturnIf(c.start.GeU(c.end), asm.Int(abi.MatchFailed))
	c.Set(c.position, c.start)
	c.read()
	c.Set(c.start, c.position)
}

func (c *compiler) findStart() {
	c.Set(c.position, c.start)
	if first := c.first[0]; !c.isAnchored() && first != everything {
		c.scan(c.end, func() expr { return c.holds(first, c.unit, truth(first.high)).Not() })
		if !first.atEnd {
			c.ReturnIf(c.position.GeU(c.end), asm.Int(abi.MatchFailed))
		}
		c.Set(c.start, c.position)
	}
	c.Set(c.top, c.work.Load(WorkStack).Plus(entrySize))
}

// scan moves past the units that pass a test, up to a limit. It pays for them a stretch at a time.
func (c *compiler) scan(limit expr, passes func() expr) {
	const stretch, bytesShift = 256 << 10, 2
	c.Loop(func(nextStretch asm.Label) {
		c.Set(c.count, c.position)
		stop := c.Let(asm.Select(limit.Sub(c.position).Below(stretch), limit, c.position.Plus(stretch)))
		c.Loop(func(again asm.Label) {
			c.If(c.position.LtU(stop), func() {
				c.Set(c.unit, c.unitAt(c.position))
				c.If(passes(), func() {
					c.Set(c.position, c.position.Plus(c.step()))
					c.Br(again)
				})
			})
		})
		c.Set(c.count, c.position.Sub(c.count))
		c.charge(c.count.Right(bytesShift))
		c.BrIf(nextStretch, c.count.Is(stretch))
	})
}
