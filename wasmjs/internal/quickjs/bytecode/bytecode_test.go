package bytecode

import (
	"encoding/json"
	"testing"
)

// table describes the few instructions that these tests use. The scripts under testdata/node/errors
// try the engine's own.
func table() []byte {
	t := make([]byte, TableSize)
	for op, entry := range map[int]string{
		opGetGlobal: "\x05\x00\x01", opGetFieldKeeping: "\x05\x01\x02", opCallMethod: "\x03\x02\x01", opDup: "\x01\x01\x02",
		opDrop: "\x01\x01\x00", opIfTrue8 + compilerOnly: "\x02\x01\x00", opGoto8 + compilerOnly: "\x02\x00\x00",
	} {
		copy(t[4*op:], entry)
	}
	return t
}

// eitherCall is (atom1 || atom2).atom3().
func eitherCall() []byte {
	return []byte{
		opGetGlobal, 1, 0, 0, 0, opDup, opIfTrue8, 7, opDrop, opGetGlobal, 2, 0, 0, 0,
		opGetFieldKeeping, 3, 0, 0, 0, opCallMethod, 0, 0,
	}
}

func TestFindJoinsBranchesAndRemembers(t *testing.T) {
	var finder Finder
	code := eitherCall()
	step, work := finder.Find(code, table(), len(code)-1)
	if step.Action != "call" || len(step.Operands) != 2 || work == 0 {
		t.Fatalf("got %+v for %d", step, work)
	}
	callee := step.Operands[0]
	if object := callee.Operands[0]; callee.Slot != 1 || callee.Index != 3 || object.Word != "||" || object.Operands[1].Index != 2 {
		t.Errorf("got the callee %+v of %+v", callee, object)
	}
	if _, work = finder.Find(code, table(), len(code)-1); work != 0 {
		t.Errorf("the same question took %d", work)
	}
	code[15] = 4
	if step, _ = finder.Find(code, table(), len(code)-1); step.Operands[0].Index != 4 {
		t.Error("other code at the same place got the old answer")
	}
}

func FuzzFind(f *testing.F) {
	f.Add(eitherCall(), table(), 21)
	f.Add([]byte{opGoto8, 0xff, opDrop}, table(), 2)
	f.Add([]byte{opDup, opDrop}, []byte{}, -1)
	f.Fuzz(func(t *testing.T, code, table []byte, position int) {
		step, work := new(Finder).Find(code, table, position)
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

func FuzzInJSON(f *testing.F) {
	for _, seed := range []string{"", `{"a":[1,-2.5e+3,true,null,"\u00e9\n"],"b":{}}`, "[1,\r\n]", `"\x"`, "01", "tru", "{} x"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		const deepestInGo = 10_000
		found := InJSON(Units{Bytes: text})
		if len(text) < deepestInGo && (found == nil) != json.Valid(text) {
			t.Errorf("%q: got %+v", text, found)
		}
		if found != nil && (found.Position > len(text) || found.Column > found.Position+1) {
			t.Errorf("%q: %+v is outside it", text, found)
		}
		InJSON(Units{Bytes: text, Wide: true})
	})
}
