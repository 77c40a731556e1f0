package wasm

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"

	quickjs "github.com/aperturerobotics/go-quickjs-wasi-reactor"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

func validate(t *testing.T, binary []byte) error {
	t.Helper()
	features := api.CoreFeaturesV2 | experimental.CoreFeaturesThreads | experimental.CoreFeaturesTailCall |
		experimental.CoreFeaturesExtendedConst
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter().WithCoreFeatures(features))
	defer runtime.Close(t.Context())
	_, err := runtime.CompileModule(t.Context(), binary)
	return err
}

// everything has each kind of section, import, segment and immediate, with its imports last in their lists.
func everything() *Module {
	zero := Op(I32Const)
	three := []Instruction{zero, zero, zero}
	vector := Instruction{Op: V128Const, Value: -2, High: 1 << 62}
	body := slices.Concat(
		three, []Instruction{With(MemoryInit, 1), With(DataDrop, 1)},
		three, []Instruction{Op(MemoryCopy)}, three, []Instruction{Op(MemoryFill)},
		three, []Instruction{{Op: TableInit, Value: 1, Table: 2}, With(ElemDrop, 1)},
		three, []Instruction{{Op: TableCopy, Value: 2, Table: 0}},
		[]Instruction{
			zero, zero, {Op: TableGet, Table: 1}, With(RefNull, int(ExternRef)), zero,
			With(TypedSelect, int(ExternRef)), {Op: TableSet, Table: 1},
			With(RefFunc, 1), zero, {Op: TableGrow, Table: 2}, With(GlobalSet, 0),
			zero, vector, vector, {Op: I8x16Shuffle, Value: 0x0102, High: 0x1f},
			{Op: prefixVector + 0x58, Lane: 9, Value: 300}, // v128.store8_lane
			vector, {Op: prefixVector + 0x1b, Lane: 3}, {Op: I32AtomicLoad, Align: 2, Value: 8},
			With(Loop, 1), With(I64Const, int64(-1<<63)), Op(End), Op(Drop), Op(AtomicFence),
			With(Block, 1), With(I64Const, 1), zero, {Op: BrTable, Labels: []uint32{0, 0}}, Op(End), Op(Drop),
			{Op: ReturnCallIndirect, Table: 2},
		},
	)
	from := &Origin{"env", "x"}
	return &Module{
		Types:     []Type{{}, {Params: []byte{I32}, Results: []byte{I32, I64}}},
		Functions: []*Function{{Name: "f", Locals: []byte{V128, V128, FuncRef}, Body: body}, {ImportModule: "env"}},
		Globals: []Global{
			{Type: I32, Mutable: true, Computed: []Instruction{With(GlobalGet, 3), With(I32Const, -9), Op(I32Add)}},
			{Type: F64, Initial: 1 << 62}, {Type: FuncRef, Computed: []Instruction{With(RefFunc, 0)}},
			{Type: I32, Import: from},
		},
		Tables: []Table{
			{Type: FuncRef, Min: 2}, {Type: ExternRef, Max: 5, HasMax: true}, {Type: FuncRef, Import: from},
		},
		Elements: []Element{
			{Type: FuncRef, Offset: []Instruction{With(GlobalGet, 3)}, Items: []Instruction{With(RefFunc, 0)}},
			{Mode: Passive, Type: FuncRef, Items: []Instruction{Zero(FuncRef), With(RefFunc, 0)}},
			{Mode: Declarative, Type: FuncRef, Items: []Instruction{With(RefFunc, 1)}},
		},
		Memory:      &Memory{Max: 4, HasMax: true, Shared: true, Import: from},
		MemoryPages: 1,
		Data: []Segment{
			{Offset: 1 << 31, Bytes: []byte("a")}, {Passive: true}, {Computed: []Instruction{With(GlobalGet, 3)}},
		},
		Start:   new(uint32(0)),
		Exports: []Export{{"t", ExportTable, 2}, {"g", ExportGlobal, 0}, {"m", ExportMemory, 0}},
	}
}

func TestRoundTripIsValidAndStable(t *testing.T) {
	for _, binary := range [][]byte{quickjs.QuickJSWASM, everything().Encode()} {
		module, err := Decode(binary)
		if err != nil {
			t.Fatal(err)
		}
		once := module.Encode()
		if err := validate(t, once); err != nil {
			t.Fatal(err)
		}
		again, err := Decode(once)
		if err != nil {
			t.Fatal(err)
		}
		if !bytes.Equal(again.Encode(), once) {
			t.Error("a second round trip changed the module")
		}
	}
}

func TestImportsMoveToTheFront(t *testing.T) {
	m, err := Decode(everything().Encode())
	if err != nil {
		t.Fatal(err)
	}
	if want := []Export{{"t", ExportTable, 0}, {"g", ExportGlobal, 1}, {"m", ExportMemory, 0}}; !reflect.DeepEqual(
		m.Exports, want) {
		t.Errorf("the exports are %v", m.Exports)
	}
	body := m.Functions[*m.Start].Body
	copying := body[slices.IndexFunc(body, func(in Instruction) bool { return in.Op == TableCopy })]
	if *m.Start != 1 || copying.Table != 1 || copying.Value != 0 || len(m.Imports) != 4 {
		t.Errorf("the start is %d, the copy %v and the imports %v", *m.Start, copying, m.Imports)
	}
}

func TestSignedNumbers(t *testing.T) {
	for _, n := range []int64{0, 63, 64, -64, -65, 1<<31 - 1, -1 << 31, 1 << 31, -1<<31 - 1, -1 << 63, 1<<63 - 1} {
		for _, bits := range []int{32, 64} {
			var w writer
			w.signed(n)
			r := &reader{data: w, progress: &progress{}}
			fits := bits == 64 || n == int64(int32(n))
			if got := r.signed(bits); fits != (r.err == nil) || fits && got != n {
				t.Errorf("%d in %d bits came back as %d, %v", n, bits, got, r.err)
			}
		}
	}
}

// withBody returns a module whose one function has these bytes, locals included.
func withBody(body string) string {
	size := string([]byte{byte(len(body) + 2), 1, byte(len(body))})
	return header + "\x01\x04\x01\x60\x00\x00\x03\x02\x01\x00\x0a" + size + body
}

func TestRefusals(t *testing.T) {
	for binary, want := range map[string]string{
		"\x00asm":                                    "magic word",
		header + "\x01\x03\xff\xff\x03":              "unexpected end",
		header + "\x03\x01\x00\x01\x01\x00":          "unexpected section",
		header + "\x01\x02\x00\x00":                  "longer than its content",
		header + "\x00\x02\x01\xff":                  "not UTF-8",
		header + "\x08\x01\x00":                      "no function 0",
		header + "\x05\x05\x01\x00\x81\x80\x04":      "larger than the limit",
		withBody("\x00\x23\x00\x0b"):                 "no global 0",
		withBody("\x00\x20\x00\x0b"):                 "no local 0",
		withBody("\x00\x0c\x01\x0b"):                 "no label 1",
		withBody("\x00\x25\x00\x0b"):                 "no table 0",
		withBody("\x00\x02\x01\x0b\x0b"):             "no type 1",
		withBody("\x00\xfc\x09\x00\x0b"):             "no data segment 0",
		withBody("\x00\x0b\x02\x40\x0b"):             "follows the end",
		withBody("\x00\x05\x0b"):                     "no if",
		withBody("\x00\x41\x0b"):                     "unexpected end",
		withBody("\x01\xff\xff\xff\xff\x0f\x7f\x0b"): "more than 50000 locals",
		withBody("\x01\xd0\x86\x03\x7f\x0b"):         ErrTooLarge.Error(),
	} {
		if _, err := DecodePacked([]byte(binary), 10_000); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", binary, err, want)
		}
	}
}

func TestLaterProposalsAreNamed(t *testing.T) {
	for binary, want := range map[string]string{
		withBody("\x00\xfd\x80\x02\x0b"):        relaxedSIMD,
		withBody("\x00\x14\x00\x0b"):            functionReferences,
		header + "\x01\x03\x01\x5f\x00":         garbageCollection,
		header + "\x05\x03\x01\x04\x01":         memory64,
		header + "\x05\x05\x02\x00\x00\x00\x00": multipleMemories,
	} {
		_, err := Decode([]byte(binary))
		if lacking, ok := errors.AsType[*UnsupportedError](err); !ok || lacking.Proposal != want {
			t.Errorf("%q: got %v, want %s", binary, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(everything().Encode())
	f.Add([]byte(withBody("\x00\x03\x40\x0c\x00\x0b\x0b")))
	// These have legacy and standard handlers, and a tag.
	for _, body := range []string{
		"\x00\x06\x40\x06\x40\x10\x00\x18\x00\x07\x00\x09\x00\x19\x08\x00\x0b\x0b",
		"\x00\x02\x69\x1f\x40\x02\x00\x00\x01\x03\x00\x10\x00\x0b\x0f\x0b\x0a\x0b",
	} {
		f.Add([]byte(strings.Replace(withBody(body), "\x0a", "\x0d\x03\x01\x00\x00\x0a", 1)))
	}
	f.Fuzz(func(t *testing.T, binary []byte) {
		module, err := DecodePacked(binary, 1<<20)
		if err != nil {
			return
		}
		encoded := module.Encode()
		if _, err := Decode(encoded); err != nil {
			t.Errorf("what was encoded does not decode: %v", err)
		}
	})
}
