package quickjs

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/quickjs/abi"
	"github.com/jsandbox/jsandbox/wasmjs/internal/units"
)

var errOutOfFuel = errors.New("out of fuel")

// testHost reads every argument of a native call in every way, and has a fixed amount of fuel.
type testHost struct {
	*Instance
	slices int
}

func (h *testHost) Native(_ int, args []Value) Value {
	h.Weight(args)
	for _, v := range args {
		h.AsString(v)
		h.AsBytes(v)
		h.ProxyDetails(v)
		h.PreviewEntries(v)
		h.PromiseDetails(v)
	}
	return Undefined
}

func (h *testHost) Refuel() {
	if h.slices++; h.slices > 200 {
		h.Abort(errOutOfFuel)
	}
	h.SetFuel(50_000)
}

func (*testHost) Resolve(_, name string) (string, bool) { return name, true }
func (h *testHost) Unsupported(feature string) Value    { return h.Throw(h.NewString(feature)) }
func (*testHost) Load(string, Value) Value              { return Exception }
func (*testHost) Rejection(_, _ Value, _ bool)          {}
func (h *testHost) WrapReaction(v Value) Value          { return h.Dup(v) }
func (*testHost) Copying(int64)                         {}
func (*testHost) Grow(int64) bool                       { return true }
func (*testHost) Zone() *time.Location                  { return nil }

const samples = `[
	'plain', 'é€'.repeat(400).slice(3), 'a'.repeat(600) + 'b'.repeat(9000), new Uint16Array([1, 2, 3]).subarray(1),
	new DataView(new Uint8Array([9, 8, 7, 6]).buffer, 1, 2), new Proxy({}, {}), new Map([[1, 2]]).entries(),
		Promise.resolve(1),
]`

var snapshot = sync.OnceValues(func() (*Snapshot, error) {
	runtime, err := NewRuntime(nil, false, CompileHot)
	if err != nil {
		return nil, err
	}
	stored, err := runtime.Boot(func(in *Instance) Host { return &testHost{Instance: in} }, func(in *Instance) Value {
		in.Set(in.Global(0), "native", in.NewFunction("native", 0))
		return in.eval("globalThis.samples = " + samples)
	})
	if err != nil {
		return nil, err
	}
	return runtime.Load(stored)
})

func (in *Instance) eval(code string) Value {
	return in.Evaluate(0, in.Compile(0, "test", code, false))
}

func inInstance(t testing.TB, work func(*Instance)) error {
	t.Helper()
	s, err := snapshot()
	if err != nil {
		t.Fatal(err)
	}
	in, err := s.Restore(16 << 20)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	return in.Run(&testHost{Instance: in}, func() { work(in) })
}

func TestLongStringsAreConvertedInPieces(t *testing.T) {
	err := inInstance(t, func(in *Instance) {
		host, _ := in.host.(*testHost)
		for _, unit := range []string{"aé", "😀", "a😀", "€"} {
			for _, start := range []string{"", "x"} {
				want := start + strings.Repeat(unit, units.PieceSize)
				in.SetFuel(1 << 30)
				host.slices = 0
				v := in.NewString(want)
				if got, ok := in.AsString(v); !ok || got != want {
					t.Errorf("%.9q comes back as %d bytes, not %d", want, len(got), len(want))
				}
				if host.slices < 4 {
					t.Errorf("%.9q was converted with %d looks at the limits", want, host.slices)
				}
				in.Free(v)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

func TestLayoutsMatchTheBuild(t *testing.T) {
	err := inInstance(t, func(in *Instance) {
		for code, want := range map[string]string{
			`samples[0]`: "plain",
			`samples[1]`: "€" + strings.Repeat("é€", 398),
			`samples[2]`: strings.Repeat("a", 600) + strings.Repeat("b", 9000),
			`'a\ud800😀'`: "a\ufffd😀",
		} {
			if length, _ := in.eval(code + ".length").AsNumber(); in.Length(in.eval(code)) != int64(length) {
				t.Errorf("%s has the wrong length", code)
			}
			if got, _ := in.AsString(in.eval(code)); got != want {
				t.Errorf("%s is %.40q", code, got)
			}
		}
		for code, want := range map[string][]byte{`samples[3]`: {2, 0, 3, 0}, `samples[4]`: {8, 7},
			`samples[4].buffer`: {9, 8, 7, 6}} {
			if got, _ := in.AsBytes(in.eval(code)); !slices.Equal(got, want) {
				t.Errorf("%s is %v", code, got)
			}
		}
		for _, kind := range []string{"Uint8Clamped", "Int8", "Int16", "Uint32", "BigInt64", "Float16", "Float32",
			"Float64"} {
			bytes, _ := in.AsBytes(in.eval("new " + kind + "Array(3)"))
			if size, _ := in.eval(kind + "Array.BYTES_PER_ELEMENT").AsNumber(); len(bytes) != 3*int(size) {
				t.Errorf("three of %s take %d bytes", kind, len(bytes))
			}
		}
		for _, n := range []float64{0, math.Copysign(0, -1), -7, 1.5, 1 << 31, math.Inf(-1),
			math.Float64frombits(1<<64 - 1)} {
			got, ok := in.Call(in.eval("(n) => n * 1"), Number(n)).AsNumber()
			if !ok || math.Float64bits(got) != math.Float64bits(n) && (!math.IsNaN(n) || !math.IsNaN(got)) {
				t.Errorf("%v came back as %v", n, got)
			}
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

// FuzzSubvertedGuest overwrites the engine's memory and hands the host made-up pointers. The
// instance may fail in any way, but it must end, and the next one must be sound.
func FuzzSubvertedGuest(f *testing.F) {
	for seed := range uint64(150) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		random := rand.New(rand.NewPCG(seed, 0))
		_ = inInstance(t, func(in *Instance) {
			word := func() uint32 {
				return []uint32{0, 1, math.MaxUint32, 1 << 31, random.Uint32N(in.memory.Size()),
					in.memory.Size() - random.Uint32N(64)}[random.IntN(6)]
			}
			for i := range 8 {
				at := in.eval("samples[" + string(rune('0'+i)) + "]").address()
				if inner := in.load32(at + abi.ObjectOpaque); random.IntN(2) == 0 && inner < in.memory.Size()-64 {
					at = inner
				}
				if random.IntN(4) == 0 {
					in.store32(at+4*random.Uint32N(12), word())
				}
			}
			if random.IntN(2) == 0 {
				in.eval("native(...samples); JSON.stringify(samples); [...samples[6]]")
				return
			}
			all := slices.Concat(callbacks(), imports())
			stack := make([]uint64, 5)
			for i := range stack {
				stack[i] = uint64(int64(random.IntN(12)-10))<<32 | uint64(word())
			}
			all[random.IntN(len(all))].run(in, stack)
		})
		err := inInstance(t, func(in *Instance) {
			if got, _ := in.AsString(in.eval("samples[0] + samples[3] + [...samples[6]]")); got != "plain2,31,2" {
				t.Errorf("the next instance gave %q", got)
			}
		})
		if err != nil {
			t.Errorf("the next instance failed: %v", err)
		}
	})
}

// wazero has no public way to tell how large its stacks are, so NativeStack reads a private field.
func TestNativeStackFollowsRecursion(t *testing.T) {
	err := inInstance(t, func(in *Instance) {
		before := in.NativeStack()
		in.eval("(function down(n) { return n && down(n - 1) + 1 })(2000)")
		// The estimate that stands in for the field knows only the present depth, which is zero again.
		if grown := in.NativeStack() - before; grown < 2000*1000 {
			t.Errorf("2,000 calls took %d bytes; has wazero renamed callEngine.stack?", grown)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

// The C library reads JSON's numbers correctly too, but with 128-bit floats in software.
func TestJSONNumbersAreReadByTheHost(t *testing.T) {
	err := inInstance(t, func(in *Instance) {
		const count, plenty = 1000, 1 << 30
		text := "[" + strings.Repeat("1.2345678901234567e-300,", count) + "1e400]"
		in.SetFuel(plenty)
		numbers := in.ParseJSON([]byte(text))
		if each := (plenty - in.Fuel()) / count; each > 100 {
			t.Errorf("each number took %d fuel", each)
		}
		if got, _ := in.AsString(in.Call(in.eval("(n) => `${n.slice(-2)}`"),
			numbers)); got != "1.2345678901234568e-300,Infinity" {
			t.Errorf("got %s", got)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}

// The Node layer describes every error from this hook, even the error that says that the stack has ended.
func TestTheStackHookRunsAfterAnOverflow(t *testing.T) {
	err := inInstance(t, func(in *Instance) {
		got, _ := in.AsString(in.eval(`
			const nested = (n) => (n ? nested(n - 1) + '' : 'described');
			Error.prepareStackTrace = () => nested(50);
			try { (function down() { down(); down(); })() } catch (error) { error.stack }`))
		if got != "described" {
			t.Errorf("the stack is %q", got)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
}
