package quickjs

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"
)

// tierHost counts all the fuel that is burned, up to a limit.
type tierHost struct {
	testHost
	burned, limit int
	// onRefuel may be nil.
	onRefuel func()
	// outer, unless it is nil, is the host that wraps this one.
	outer Host
}

const testSlice = 16_000

func (h *tierHost) Refuel() {
	if h.burned += h.slices - int(h.Fuel()); h.burned > h.limit {
		h.Abort(errOutOfFuel)
	}
	if h.onRefuel != nil {
		h.onRefuel()
	}
	h.slices = testSlice - h.burned%997
	h.SetFuel(int32(h.slices))
}

type tierRun struct {
	output         string
	fuel, compiled int
	err            error
}

// runIn runs a script and its promise jobs, and returns what it logged.
func runIn(t testing.TB, mode Tiering, limit int, code string, prepare ...func(*tierHost)) (run tierRun) {
	t.Helper()
	s, err := snapshot()
	if err != nil {
		t.Fatal(err)
	}
	in, err := s.Restore(256 << 20)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	in.setTiering(mode, in.capacity)
	host := &tierHost{testHost: testHost{Instance: in}, limit: limit}
	for _, change := range prepare {
		change(host)
	}
	run.err = in.Run(cmp.Or(host.outer, Host(host)), func() {
		in.eval("var logged = [], console = { log: (...values) => logged.push(values.join(' ')) }")
		if in.eval(code) == Exception {
			thrown := in.Catch()
			in.Interrupt(false)
			in.Call(in.eval("(error) => console.log('uncaught', error)"), thrown)
		}
		for goesOn := true; goesOn && in.HasMicrotask(); {
			goesOn = in.RunMicrotask()
		}
		run.output, _ = in.AsString(in.eval("logged.join('\\n')"))
		host.Refuel()
	})
	run.fuel, run.compiled = host.burned, len(in.tiering.programs)
	return run
}

const plentyOfFuel = 1 << 30

var compilingModes = map[string]Tiering{"hot": CompileHot, "always": CompileAlways, "early": CompileEarly}

func programs(t testing.TB, first, count uint32, exact bool) string {
	t.Helper()
	generator, err := os.ReadFile("testdata/programs.js")
	if err != nil {
		t.Fatal(err)
	}
	const settings = "const seeds = Array.from({ length: %d }, (_, i) => %d + i), exact = %v;\n%s"
	return fmt.Sprintf(settings, count, first, exact, generator)
}

// skipIfHuge is for the rare program that doubles a string or a BigInt in a loop.
func skipIfHuge(t *testing.T, interpreted tierRun) {
	if errors.Is(interpreted.err, ErrMemory) || errors.Is(interpreted.err, errOutOfFuel) {
		t.Skip("a program is too large for the interpreter too:", interpreted.err)
	}
}

// FuzzTiersAgree compares values, messages, stack traces and the moments at which objects are freed. To see a program
// and all that it noted, run testdata/programs.js with globalThis.verbose set.
func FuzzTiersAgree(f *testing.F) {
	const batch = 10
	for first := uint32(0); first < 3*batch; first += batch {
		f.Add(first)
	}
	f.Fuzz(func(t *testing.T, first uint32) {
		t.Parallel()
		code := programs(t, first, batch, true)
		want := runIn(t, CompileNever, plentyOfFuel, code)
		if skipIfHuge(t, want); want.err != nil || strings.Count(want.output, "\n") != batch-1 {
			t.Fatalf("the interpreter gave %q, %v", want.output, want.err)
		}
		for name, mode := range compilingModes {
			got := runIn(t, mode, plentyOfFuel, code)
			if got.output != want.output || got.err != nil || got.compiled == 0 {
				t.Errorf("%s compiled %d and gave %v\n%s\nnot\n%s", name, got.compiled, got.err, got.output,
					want.output)
			}
		}
	})
}

func FuzzCompiledCodeAgreesWithNode(f *testing.F) {
	f.Add(uint32(1000))
	f.Fuzz(func(t *testing.T, first uint32) {
		t.Parallel()
		code := programs(t, first, 30, false)
		want := underNode(t, code)
		if got := runIn(t, CompileEarly, plentyOfFuel, code); got.output+"\n" != want {
			skipIfHuge(t, runIn(t, CompileNever, plentyOfFuel, code))
			t.Errorf("got %v\n%s\nnot\n%s", got.err, got.output, want)
		}
	})
}

func TestShortcutsAgreeWithNode(t *testing.T) {
	t.Parallel()
	script, err := os.ReadFile("testdata/shortcuts.js")
	if err != nil {
		t.Fatal(err)
	}
	want := runIn(t, CompileNever, plentyOfFuel, string(script))
	for name, mode := range compilingModes {
		if got := runIn(t, mode, plentyOfFuel, string(script)); got.output != want.output || got.err != nil {
			t.Errorf("%s gave %v\n%s\nnot\n%s", name, got.err, got.output, want.output)
		}
	}
	if printed := underNode(t, string(script)); want.output+"\n" != printed {
		t.Errorf("the interpreter gave %v\n%s\nnot\n%s", want.err, want.output, printed)
	}
}

func TestRecursionEndsAtTheSameDepth(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("if (o.a === n) o.b += o.c.d(n) * o.e[n & 1]; else o.b = o.c.d(o.b) + (o.b | 0);\n", 120)
	code := `
		let depth;
		const o = { a: 0, b: 0, c: { d: (n) => n & 3 }, e: [1, 2], get g() { depth++; return this.g + 1; } };
		function plain() { depth++; plain(); depth--; }
		function missing(a, b) { let c = depth++; return missing() + c; }
		function large(n, stop) { ` + large + ` depth++; return stop || large(n) + 1; }
		function* delegating() { depth++; yield* delegating(); }
		function Built() { depth++; this.inner = new Built(); }
		const mapped = () => (depth++, [1].map(mapped));
		const sorted = () => (depth++, [1, 2].sort(sorted));
		const inner = (n) => n + 1, outer = (n) => inner(n);
		function leafy() { depth = outer(depth); leafy(); depth--; }
		for (let i = 0; i < 500; i++) large(i & 1, true);
		for (const f of [plain, missing, large, () => o.g, () => delegating().next(), Built, mapped, sorted, leafy]) {
			for (let turn = 0; turn < 2; turn++) {
				try { depth = 0; f(1); } catch (error) { console.log(error.name, depth); }
			}
		}`
	want := runIn(t, CompileNever, plentyOfFuel, code)
	if want.err != nil || strings.Count(want.output, "RangeError") != 18 {
		t.Fatalf("the interpreter gave %q, %v", want.output, want.err)
	}
	for name, mode := range compilingModes {
		if got := runIn(t, mode, plentyOfFuel, code); got.output != want.output || got.err != nil {
			t.Errorf("%s gave %v\n%s\nnot\n%s", name, got.err, got.output, want.output)
		}
	}
}

func TestCompiledCodeStops(t *testing.T) {
	t.Parallel()
	for _, code := range []string{
		`for (;;);`,
		`let n = 0; do n = (n + 1) | 0; while (true)`,
		`const a = [1]; for (;;) for (const item of a) try { continue; } finally { a[0] = item; }`,
		`const both = (n) => n && both(n - 1) + both(n - 1); both(100)`,
		`function* endless() { for (;;) yield; } for (const _ of endless());`,
	} {
		for name, mode := range compilingModes {
			const limit = 3_000_000
			if run := runIn(t, mode, limit, code); !errors.Is(run.err, errOutOfFuel) || run.compiled == 0 {
				t.Errorf("%s under %s compiled %d and ended with %v", code, name, run.compiled, run.err)
			}
			interrupt := func(h *tierHost) {
				h.onRefuel = func() {
					if h.burned > limit/2 {
						h.Interrupt(true)
						h.onRefuel = nil
					}
				}
			}
			if run := runIn(t, mode, 2*limit, code, interrupt); run.output != "uncaught InternalError: interrupted" {
				t.Errorf("%s under %s was not interrupted: %q, %v", code, name, run.output, run.err)
			}
		}
	}
}

func TestFuelDoesNotDependOnCachedCode(t *testing.T) {
	t.Parallel()
	code := programs(t, 500, 5, false)
	// Early code is cached between runs. Hot code is not, and a slow host changes whether it is ready when it is due.
	slowly := func(h *tierHost) { h.onRefuel = func() { time.Sleep(200 * time.Microsecond) } }
	for _, mode := range [...]Tiering{CompileHot, CompileEarly} {
		first := runIn(t, mode, plentyOfFuel, code)
		if again := runIn(t, mode, plentyOfFuel, code, slowly); again != first || first.compiled == 0 {
			t.Errorf("the first run gave %+v, and the second %+v", first, again)
		}
	}
}

func TestOnlyHotCodeIsCompiled(t *testing.T) {
	t.Parallel()
	loop := `let sum = 0; for (let i = 0; i < %d; i++) sum += i & 3; console.log(sum)`
	if short := runIn(t, CompileHot, plentyOfFuel, fmt.Sprintf(loop, 2000)); short.compiled != 0 {
		t.Errorf("a short loop was compiled %d times", short.compiled)
	}
	// Fuel stands for time, so this shows that the loop was entered midway and stayed in compiled code.
	interpreted := runIn(t, CompileNever, plentyOfFuel, "{"+fmt.Sprintf(loop, 1_000_000)+"}")
	long := runIn(t, CompileHot, plentyOfFuel, "{"+fmt.Sprintf(loop, 1_000_000)+"}")
	if long.output != "1500000" || long.compiled != 1 || long.fuel > interpreted.fuel/3 {
		t.Errorf("got %+v, beside %d fuel in the interpreter", long, interpreted.fuel)
	}
	unsupported := runIn(t, CompileAlways, plentyOfFuel, `(function () { with ({ n: 7 }) console.log(n) })()`)
	if unsupported.output != "7" {
		t.Errorf("a function with `with` gave %+v", unsupported)
	}
}

func TestAFunctionWithThousandsOfVariablesStaysInterpreted(t *testing.T) {
	t.Parallel()
	const code = `
		const names = Array.from({ length: 5000 }, (_, i) => 'v' + i);
		const wide = Function('f', 'var ' + names + '; return ' + 'f() + '.repeat(500) + 1);
		let sum = 0;
		for (let i = 0; i < 2000; i++) sum += wide(Number);
		console.log(sum)`
	largest := 0
	run := runIn(t, CompileHot, plentyOfFuel, code, func(h *tierHost) {
		h.onRefuel = func() {
			for _, p := range h.tiering.profiles {
				largest = max(largest, p.size)
			}
		}
	})
	if run.output != "2000" || largest > 5000 {
		t.Errorf("got %+v, and a program of %d bytes", run, largest)
	}
}

func TestShortFunctionsTakeThePlaceOfTheirCalls(t *testing.T) {
	t.Parallel()
	const code = `
		const clamp = (n, most) => { %s; return n < 0 ? 0 : n > most ? most : n; }, at = (p) => clamp(p.x, 9);
		let sum = 0, calls = 0, p = { x: 0 };
		try {
			for (let i = 0; ; i++) { p.x = (i & 15) - 2; sum += at(i < 5e5 ? p : null); }
		} catch (error) { console.log(sum, error.stack); }`
	pure, counting := fmt.Sprintf(code, "       "), fmt.Sprintf(code, "calls++")
	want := runIn(t, CompileNever, plentyOfFuel, pure)
	inlined, called := runIn(t, CompileHot, plentyOfFuel, pure), runIn(t, CompileHot, plentyOfFuel, counting)
	if !strings.Contains(want.output, "at at ") || inlined.output != want.output || inlined.fuel > called.fuel/2 {
		t.Errorf("got %+v, beside %+v with calls and %+v in the interpreter", inlined, called, want)
	}
}
