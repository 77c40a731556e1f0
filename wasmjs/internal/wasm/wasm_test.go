package wasm

import (
	"bytes"
	"testing"

	quickjs "github.com/aperturerobotics/go-quickjs-wasi-reactor"
	"github.com/tetratelabs/wazero"
)

func TestRoundTripIsValidAndStable(t *testing.T) {
	module, err := Decode(quickjs.QuickJSWASM)
	if err != nil {
		t.Fatal(err)
	}
	once := module.Encode()
	runtime := wazero.NewRuntimeWithConfig(t.Context(), wazero.NewRuntimeConfigInterpreter())
	defer runtime.Close(t.Context())
	if _, err := runtime.CompileModule(t.Context(), once); err != nil {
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

func TestSignedNumbers(t *testing.T) {
	for _, n := range []int64{0, 63, 64, -64, -65, 1 << 31, -1 << 63, 1<<63 - 1} {
		var w writer
		var err error
		w.signed(n)
		if got := (&reader{data: w, err: &err}).signed(); got != n || err != nil {
			t.Errorf("%d came back as %d, %v", n, got, err)
		}
	}
}

func FuzzDecode(f *testing.F) {
	small := &Module{
		Types:       []Type{{Params: []byte{I32}, Results: []byte{I32}}},
		Functions:   []*Function{{Name: "f", Body: []Instruction{With(Loop, Void), With(LocalGet, 0), With(BrIf, 0), Op(End), With(I32Const, -5)}}},
		Globals:     []Global{{Type: I32, Mutable: true, Initial: 9}},
		Table:       []uint32{0},
		MemoryPages: 1,
		Data:        []Segment{{Offset: 4, Bytes: []byte("data")}},
	}
	f.Add(small.Encode())
	f.Add([]byte(header + "\x01\xff\xff\xff\xff\x0f"))
	f.Fuzz(func(t *testing.T, binary []byte) {
		module, err := Decode(binary)
		if err != nil {
			return
		}
		if _, err := Decode(module.Encode()); err != nil {
			t.Errorf("what was encoded does not decode: %v", err)
		}
	})
}
