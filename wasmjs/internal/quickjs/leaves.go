package quickjs

import (
	"bytes"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/bytecode"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/compiler"
	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/tier"
)

// trialSteps is how long the stepper watches a leaf that is not hot itself, each time that it sees a call of it.
const trialSteps = 200

// leaf is a copy of what the compiler needs of a function, which may have been freed by the time that it is asked for.
type leaf struct {
	compiler.Leaf
	realm uint32
}

// onCallee is called when the stepper is about to call a short function that has no record. A leaf gets one, so that
// its feedback is there when the caller is compiled.
func (in *Instance) onCallee(stack []uint64) {
	const fuel = 200
	in.SetFuel(in.Fuel() - fuel)
	body, t := uint32(stack[0]), &in.tiering
	if t.mode != CompileAlways && len(t.leaves) < tier.MostLeaves && in.recordOf(body) == 0 &&
		len(in.codeOf(body)) <= tier.MostLeafBytes && in.describe(body).IsLeaf() {
		in.startProfile(body, profile{isOnTrial: t.mode == CompileHot}, trialSteps)
	}
}

// numberLeaf returns the detail by which the feedback names a function that has just got its record.
func (in *Instance) numberLeaf(record, body uint32, function compiler.Function) uint16 {
	t := &in.tiering
	if len(t.leaves) == tier.MostLeaves || !function.IsLeaf() {
		return tier.Many
	}
	l := leaf{compiler.Leaf{Function: function, Record: record}, in.load32(body + abi.BodyRealm)}
	l.Code = bytes.Clone(l.Code)
	for i := bytecode.Decode(l.Code, 0); i.End != 0; i = bytecode.Decode(l.Code, i.End) {
		isConstant := i.Op == abi.OpPushConst || i.Op == abi.OpPushConst8
		for isConstant && len(l.Constants) <= min(int(i.Index()), len(l.Code)) {
			l.Constants = append(l.Constants, in.load64(in.load32(body+abi.BodyConstants)+8*uint32(len(l.Constants))))
		}
	}
	t.leaves = append(t.leaves, l)
	return tier.Leaf(len(t.leaves) - 1)
}

// leavesOf returns the way to find the leaves that a function may take in. Helpers find globals and prototypes in the
// caller's realm, so the two must have the same.
func (in *Instance) leavesOf(body uint32) func(int) (compiler.Leaf, bool) {
	return func(number int) (compiler.Leaf, bool) {
		leaves := in.tiering.leaves
		if number >= len(leaves) || leaves[number].realm != in.load32(body+abi.BodyRealm) {
			return compiler.Leaf{}, false
		}
		l := leaves[number].Leaf
		l.Feedback = in.feedbackOf(l.Record, l.Code)
		return l, true
	}
}
