package meter

import "github.com/jsandbox/jsandbox/wasmjs/internal/wasm"

const (
	// instructionsPerUnit is about how many instructions run in 5 ns. A call counts as that many.
	instructionsPerUnit = 32
	// longestFreeLeaf is the longest path of a function that is paid for by the price of the call alone.
	longestFreeLeaf = 256
)

// region is a function's body or a loop's.
type region struct {
	// longest is the length of the longest path through the region that takes no backward branch. The sum of all its
	// instructions would overcharge a large switch a hundredfold.
	longest int64
	calls   bool
}

func (r region) price() int64 { return 1 + r.longest/instructionsPerUnit }

func (r region) isSmallLeaf() bool { return !r.calls && r.longest <= longestFreeLeaf }

// survey measures the regions of one function.
type survey struct {
	whole region
	// loops is in the order of the loops' headers.
	loops []region
	open  []surveyed
}

// surveyed is an open construct. Distances count instructions from the start of the function.
type surveyed struct {
	// loop is the construct's index in survey.loops, or -1.
	loop int
	// start is the distance of the header, and end the greatest distance at which a branch reaches the end.
	start, end int64
	// farthest is the greatest distance within the construct.
	farthest int64
	calls    bool
}

func (s *survey) take(body code) {
	s.loops, s.open = s.loops[:0], append(s.open[:0], surveyed{loop: -1})
	var distance int64
	branch := func(label int64) {
		if target := &s.open[len(s.open)-1-int(label)]; target.loop < 0 {
			target.end = max(target.end, distance)
		}
	}
	for i := range body {
		in, top := &body[i], &s.open[len(s.open)-1]
		if distance++; isCall(in.Op) {
			distance, top.calls = distance+instructionsPerUnit, true
		}
		top.farthest = max(top.farthest, distance)
		switch in.Op {
		case wasm.Block, wasm.If:
			s.open = append(s.open, surveyed{loop: -1, start: distance, end: distance})
		case wasm.Loop:
			s.open = append(s.open, surveyed{loop: len(s.loops), start: distance, end: distance})
			s.loops = append(s.loops, region{})
		case wasm.Else:
			top.end, distance = max(top.end, distance), top.start
		case wasm.End:
			distance = max(distance, top.end)
			s.close()
		case wasm.BrIf:
			branch(in.Value)
		case wasm.Br:
			branch(in.Value)
			distance = top.start // What follows cannot be reached.
		case wasm.BrTable:
			for _, label := range in.Labels {
				branch(int64(label))
			}
			distance = top.start
		case wasm.Return, wasm.Unreachable:
			distance = top.start
		default:
		}
	}
	s.whole = region{s.open[0].farthest, s.open[0].calls}
}

func (s *survey) close() {
	closed, outer := s.open[len(s.open)-1], &s.open[len(s.open)-2]
	s.open = s.open[:len(s.open)-1]
	outer.farthest, outer.calls = max(outer.farthest, closed.farthest), outer.calls || closed.calls
	if closed.loop >= 0 {
		s.loops[closed.loop] = region{closed.farthest - closed.start, closed.calls}
	}
}
