package bytecode

import (
	"testing"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
)

// eitherCall is (atom1 || atom2).atom3().
func eitherCall() []byte {
	return []byte{
		byte(abi.OpGetVar), 1, 0, 0, 0, byte(abi.OpDup), byte(abi.OpIfTrue8), 7, byte(abi.OpDrop), byte(abi.OpGetVar),
		2, 0, 0, 0,
		byte(abi.OpGetField2), 3, 0, 0, 0, byte(abi.OpCallMethod), 0, 0,
	}
}

func TestFindJoinsBranchesAndRemembers(t *testing.T) {
	var finder Finder
	code := eitherCall()
	step, work := finder.Find(code, len(code)-1)
	if step.Action != "call" || len(step.Operands) != 2 || work == 0 {
		t.Fatalf("got %+v for %d", step, work)
	}
	callee := step.Operands[0]
	if object := callee.Operands[0]; callee.Slot != 1 || callee.Index != 3 || object.Source != "||" ||
		object.Operands[1].Index != 2 {
		t.Errorf("got the callee %+v of %+v", callee, object)
	}
	if _, work = finder.Find(code, len(code)-1); work != 0 {
		t.Errorf("the same question took %d", work)
	}
	code[15] = 4
	if step, _ = finder.Find(code, len(code)-1); step.Operands[0].Index != 4 {
		t.Error("other code at the same place got the old answer")
	}
}

func FuzzFind(f *testing.F) {
	f.Add(eitherCall(), 21)
	f.Add([]byte{byte(abi.OpGoto8), 0xff, byte(abi.OpDrop)}, 2)
	f.Add([]byte{byte(abi.OpDup), byte(abi.OpDrop)}, -1)
	f.Fuzz(func(t *testing.T, code []byte, position int) {
		step, work := new(Finder).Find(code, position)
		if work > 2*maxWork+len(code) {
			t.Errorf("%d bytes took %d", len(code), work)
		}
		for _, operand := range step.Operands {
			if operand.Expression == nil {
				t.Errorf("an operand of %q has no expression", step.Action)
			}
		}
	})
}
