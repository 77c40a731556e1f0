package jsandbox_test

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

func TestDataCases(t *testing.T) {
	// The cases share one sandbox, so that the engine and resvg are compiled once.
	runner, hasRegistry := sandbox, os.Getenv("JSANDBOX_TEST_ALL") == "1" || *record
	if hasRegistry {
		runner = sandboxWithRealRegistry(t)
	}
	forEachCase(t, "testdata/cases/data.jsonl", func(t *testing.T, c recordedCase) {
		if len(c.Dependencies) > 0 && !hasRegistry {
			t.Skip("needs the real npm registry: set JSANDBOX_TEST_ALL=1")
		}
		// The limit allows for compiling megabytes of WebAssembly on a busy machine.
		result, err := runner.Run(t.Context(), job.Job{
			Code: c.Code, Dependencies: c.Dependencies, Value: job.IgnoreValue,
			Limits: jsandbox.Limits{Timeout: 4 * time.Minute}, PictureBytes: 1 << 20,
		})
		if err != nil {
			t.Fatal(err)
		}
		if c.check(t, result); c.Area == "charts" {
			wantLabelledChart(t, runner, result)
		}
		for _, feature := range result.Unsupported {
			if !strings.Contains(feature, "regular expression") { // shiki probes for some, and does without.
				t.Error("unsupported:", feature)
			}
		}
	})
	if hasRegistry {
		t.Run("charts/d3", func(t *testing.T) { wantChartOfD3(t, runner) })
	}
}

// assembler lets a script write small modules. Function 0 is the import env.f, and the others have the given bodies,
// which start with their locals. None has parameters or results. The first is exported as f, and the memory as m.
const assembler = `
	const leb = (n) => (n < 128 ? [n] : [(n & 127) | 128, ...leb(n >>> 7)]);
	const list = (items) => leb(items.length).concat(items.flat());
	const section = (id, ...items) => [id].concat(list(list(items)));
	const times = (n, ...bytes) => Array(n).fill(bytes).flat();
	const assemble = (bodies, pages = 1) => new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0].concat(
		section(1, [0x60, 0, 0]), section(2, [3, 101, 110, 118, 1, 102, 0, 0]), section(3, ...bodies.map(() => 0)),
		section(4, [0x70, 0, 1]), section(5, [0, ...leb(pages)]), section(7, [1, 102, 0, 1], [1, 109, 2, 0]),
		section(9, [0, 0x41, 0, 11, 1, 1]), section(10, ...bodies.map((body) => list(body.concat(11))))));
	const link = (module, f = () => {}) => new WebAssembly.Instance(module, { env: { f } }).exports;
	const build = (...bodies) => link(new WebAssembly.Module(assemble(bodies)));
	const forever = (...body) => [0, 0x03, 0x40, ...body, 0x0c, 0, 11];
`

func runAssembled(t *testing.T, code string, limits jsandbox.Limits) *jsandbox.Result {
	t.Helper()
	return run(t, jsandbox.Job{Code: assembler + code, Limits: limits, Value: job.IgnoreValue})
}

func TestBranchesOnAMaskBesideZero(t *testing.T) {
	const code = `
		const orders = [(a, b) => a < b, (a, b) => a > b, (a, b) => a <= b, (a, b) => a >= b];
		let tried = 0;
		for (const [constant, load, and, less] of [[0x41, 0x28, 0x71, 0x48], [0x42, 0x29, 0x83, 0x53]]) {
			const masked = [0x41, 0, load, 0, 0, constant, 0x7e, and], zero = [constant, 0];
			for (let i = 0; i < 16; i++) {
				const operands = i < 8 ? [...masked, ...zero] : [...zero, ...masked];
				let taken;
				const body = [0, ...operands, less + (i % 8), 0x04, 0x40, 0x10, 0, 11];
				const { f, m } = link(new WebAssembly.Module(assemble([body])), () => (taken = true));
				for (const value of [-2n, 0n, 2n]) {
					new BigInt64Array(m.buffer)[0] = value;
					taken = false, f(), tried++;
					const seen = i % 2 ? BigInt.asUintN(64, value) : value, holds = orders[(i % 8) >> 1];
					if (taken !== (i < 8 ? holds(seen, 0n) : holds(0n, seen))) console.log('wrong:', less, i, value);
				}
			}
		}
		console.log(tried)`
	wantOutput(t, runAssembled(t, code, jsandbox.Limits{}), "96\n")
}

func TestEndlessModulesAreStopped(t *testing.T) {
	for name, code := range map[string]string{
		"loop":       `build(forever()).f()`,
		"caught":     `for (;;) try { build(forever()).f() } catch {}`,
		"imports":    `build(forever(0x10, 0)).f()`,
		"tail calls": `build([0, 0x12, 1]).f()`,
		"ref.func":   `build(forever(0xd2, 1, 0x1a)).f()`,
		"traps":      `const { f } = build([0, 0]); for (;;) try { f() } catch {}`,
		"call tree":  `build(...Array.from({ length: 60 }, (_, i) => [0, 0x10, i + 2, 0x10, i + 2]), [0]).f()`,
		"fill":       `build(forever(0x41, 0, 0x41, 0, 0x41, 0x80, 0x80, 4, 0xfc, 11, 0)).f()`,
		"catching": `link(new WebAssembly.Module(assemble([forever(0x06, 0x40, 0x10, 0, 0x19, 11)])),
			() => { throw 1 }).f()`,
		"within a try": `build([0, 0x06, 0x40, 0x10, 2, 0x19, 11], [0, 0x10, 0, ...forever().slice(1)]).f()`,
		"nested":       `link(new WebAssembly.Module(assemble([[0, 0x10, 0]])), () => { for (;;); }).f()`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantCode(t, runAssembled(t, code, jsandbox.Limits{Timeout: 300 * time.Millisecond}), job.CodeTimeout)
			limits := jsandbox.Limits{Fuel: 3e6, Memory: 32 << 20}
			first, second := runAssembled(t, code, limits), runAssembled(t, code, limits)
			if wantCode(t, first, job.CodeFuel); first.Fuel != second.Fuel {
				t.Errorf("it burned %d and then %d", first.Fuel, second.Fuel)
			}
		})
	}
}

func TestWaitingModuleEndsAtTheDeadline(t *testing.T) {
	// It imports a shared memory, and its start function waits on it for ever.
	const code = `new WebAssembly.Instance(new WebAssembly.Module(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0].concat(
		section(1, [0x60, 0, 0]), section(2, [1, 97, 1, 97, 2, 3, 1, 1]), section(3, 0), [8, 1, 0],
		section(10, list([0, 0x41, 0, 0x41, 0, 0x42, 0x7f, 0xfe, 1, 2, 0, 0x1a, 11]))))),
		{ a: { a: new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true }) } })`
	wantCode(t, runAssembled(t, code, jsandbox.Limits{Timeout: 300 * time.Millisecond}), job.CodeTimeout)
}

func TestGreedyModulesRunOutOfMemory(t *testing.T) {
	const kept = `const module = new WebAssembly.Module(assemble([[0]])), kept = []; for (;;) kept.push(`
	for name, code := range map[string]string{
		"memory.grow":    `build(forever(0x41, 1, 0x40, 0, 0x1a)).f()`,
		"table.grow":     `build(forever(0xd0, 0x70, 0x41, 0x80, 0x80, 4, 0xfc, 15, 0, 0x1a)).f()`,
		"initial memory": `link(new WebAssembly.Module(assemble([[0]], 65536)))`,
		"Memory":         `new WebAssembly.Memory({ initial: 0 }).grow(65536)`,
		"Table":          `new WebAssembly.Table({ element: 'anyfunc', initial: 1e7 })`,
		"with the heap":  `const memory = new WebAssembly.Memory({ initial: 300 }); new Uint8Array(20 << 20); memory`,
		"instances":      kept + `link(module))`,
		"globals":        kept + `new WebAssembly.Global({ value: 'i32' }))`,
		"modules":        `for (let i = 0; ; i++) new WebAssembly.Module(assemble([[0]], i))`,
		"huge binary":    `new WebAssembly.Module(new Uint8Array(10 << 20))`,
		"many locals":    `new WebAssembly.Module(assemble(times(1000, [1, ...leb(50000), 0x7b])))`,
		"costly code":    `build([1, ...leb(40000), 0x7f, ...times(4000, 0x20, 0, 0x0d, 0)])`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantCode(t, runAssembled(t, code, jsandbox.Limits{Memory: 32 << 20}), job.CodeMemory)
		})
	}
}

func TestDeepModulesThrow(t *testing.T) {
	for name, code := range map[string]string{
		"direct":   `const { f } = build([0, 0x10, 1]);`,
		"indirect": `const { f } = build([0, 0x41, 0, 0x11, 0, 0]);`,
		"imports":  `const { f } = link(new WebAssembly.Module(assemble([[0, 0x10, 0]])), () => f());`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			code += `for (let i = 0; i < 20; i++) try { f() } catch (error) { if (i == 19) console.log(error + '') }`
			wantOutput(t, runAssembled(t, code, jsandbox.Limits{Memory: 48 << 20}),
				"RangeError: Maximum call stack size exceeded\n")
		})
	}
}

func TestDeepTryBlocksAreSignalled(t *testing.T) {
	const code = `build([0, 0x10, 0, 0x06, 0x40, 0x10, 1, 0x19, 11]).f()`
	wantCode(t, runAssembled(t, code, jsandbox.Limits{}), job.CodeUnsupported, "within try blocks")
}

// The frames of this function are far larger than the guard on depth supposes, so only measuring finds them.
func TestStacksAreCharged(t *testing.T) {
	const code = `build([0, ...times(1000, 0x41, 0, 0xfd, 0, 0, 0), 0x10, 1, ...times(999, 0xfd, 0x51), 0xfd, 0x53,
		0x04, 0x40, 0, 11]).f()`
	wantCode(t, runAssembled(t, code, jsandbox.Limits{Memory: 32 << 20}), job.CodeMemory)
}

func TestUnreachableObjectsAreFreed(t *testing.T) {
	const code = `
		const module = new WebAssembly.Module(assemble([[0, 0x10, 0]], 64));
		const bytes = new Uint8Array(link(module).m.buffer).fill(7), { f } = link(module, () => console.log('alive'));
		const table = new WebAssembly.Table({ element: 'anyfunc', initial: 1 });
		table.set(0, link(module, () => console.log('pinned')).f);
		for (let i = 0; i < 100; i++) {
			const cycle = link(module, () => cycle), fresh = new Uint8Array(cycle.m.buffer);
			if (fresh[0] || fresh.at(-1)) throw new Error('an earlier memory shows through');
			fresh[0] = fresh[fresh.length - 1] = 1;
			new WebAssembly.Memory({ initial: 16 }).grow(16);
		}
		f(), table.get(0)(), console.log(bytes[0], bytes.at(-1));
		const global = new WebAssembly.Global({ value: 'externref', mutable: true });
		for (let i = 0; i < 40000; i++) global.value = new ArrayBuffer(2000);`
	wantOutput(t, runAssembled(t, code, jsandbox.Limits{Memory: 48 << 20}), "alive\npinned\n7 7\n")
}

func TestSeveralMemoriesCanFillTheLimit(t *testing.T) {
	const code = `
		const memories = [1, 50, 300, 300].map((initial) => new WebAssembly.Memory({ initial })), heap = [];
		for (let i = 0; i < 1000; i++) {
			memories[i % 3].grow(1);
			if (i % 10 == 0) heap.push(new Uint8Array(100_000));
		}
		console.log(memories.reduce((sum, memory) => sum + memory.buffer.byteLength, 0) >> 20)`
	wantOutput(t, runAssembled(t, code, jsandbox.Limits{Memory: 128 << 20}), "103\n")
}

func TestDamagedModulesOnlyThrow(t *testing.T) {
	const code = `
		const sound = assemble([[1, 1, 0x7f, 0x20, 0, 0x04, 0x40, 0x10, 2, 11, 0x41, 0, 0x28, 0, 0, 0x1a],
			[0, 0x06, 0x40, 0x10, 0, 0x19, 0x09, 0, 11]]);
		const outcomes = new Set();
		let seed = 1;
		const random = (n) => (seed = (seed * 48271) % 2147483647) % n;
		for (let i = 0; i < 1500; i++) {
			const bytes = sound.slice(0, i % 50 ? undefined : random(sound.length));
			bytes[8 + random(sound.length - 8)] = random(3) ? random(16) : random(256);
			try {
				const valid = WebAssembly.validate(bytes);
				const module = await WebAssembly.compile(bytes).catch((error) => { if (valid) throw 'disagree';
					throw error });
				link(module).f?.();
				outcomes.add('ran');
			} catch (error) {
				outcomes.add(error.code ?? error.name ?? error);
			}
		}
		for (const expected of ['RuntimeError', 'LinkError', 'TypeError', 'RangeError']) outcomes.delete(expected);
		console.log([...outcomes].sort().join());`
	wantOutput(t, runAssembled(t, code, jsandbox.Limits{}), "CompileError,ERR_SANDBOX_UNSUPPORTED,ran\n")
}

func TestMissingProposalsAreSignalled(t *testing.T) {
	const relaxed = `assemble([[0, 0xfd, 0x80, 2]])`
	result := runAssembled(t, `console.log(WebAssembly.validate(`+relaxed+`))`, jsandbox.Limits{})
	if wantOutput(t, result, "false\n"); !slices.Equal(result.Unsupported, []string{"WebAssembly with relaxed SIMD"}) {
		t.Errorf("unsupported: %v", result.Unsupported)
	}
	result = runAssembled(t, `await WebAssembly.compile(`+relaxed+`)`, jsandbox.Limits{})
	wantCode(t, result, job.CodeUnsupported, "relaxed SIMD")
}

func TestObjectsAreNeverClonedAsEmptyOnes(t *testing.T) {
	const module = `new WebAssembly.Module(Buffer.from('0061736d01000000', 'hex'))`
	for _, clone := range []string{"structuredClone", "require('node:v8').serialize"} {
		for _, value := range []string{module, `new WebAssembly.Memory({ initial: 1, maximum: 1, shared: true })`} {
			wantCode(t, run(t, jsandbox.Job{Code: clone + "([" + value + "])"}), job.CodeUnsupported, "cloning a Web")
		}
		result := run(t, jsandbox.Job{Code: clone + "(new WebAssembly.Memory({ initial: 1 }))"})
		wantCode(t, result, job.CodeException, "#<Memory> could not be cloned.")
	}
}

func TestCompiledModulesAreKeptOnDisk(t *testing.T) {
	cache := t.TempDir()
	code := assembler + fmt.Sprintf(`
		const body = [0, ...Array.from(Buffer.from(%q), (byte) => [0x41, byte & 63, 0x1a]).flat(), 0x10, 0];
		link(new WebAssembly.Module(assemble(times(600, body))), () => console.log('called')).f()`, rand.Text())
	entries := func() (found []os.FileInfo) {
		names, _ := filepath.Glob(filepath.Join(cache, "engine", "*"))
		for _, name := range names {
			if info, err := os.Stat(name); err == nil && strings.HasPrefix(info.Name(), "webassembly-") {
				found = append(found, info)
			} else if strings.HasPrefix(filepath.Base(name), ".tmp-") {
				t.Errorf("%s was left behind", name)
			}
		}
		return found
	}
	var burned []int64
	runAfresh := func() os.FileInfo {
		s, err := jsandbox.New(jsandbox.Options{Route: job.RouteWasm, CacheDir: cache})
		if err != nil {
			t.Fatal(err)
		}
		defer s.Close()
		result, err := s.Run(t.Context(), job.Job{Code: code, Value: job.IgnoreValue})
		if err != nil || len(entries()) != 1 {
			t.Fatal(err, entries())
		}
		wantOutput(t, result, "called\n")
		burned = append(burned, result.Fuel)
		return entries()[0]
	}
	first := runAfresh()
	if !os.SameFile(first, runAfresh()) {
		t.Error("the module was compiled again")
	}
	if err := os.Truncate(filepath.Join(cache, "engine", first.Name()), first.Size()/2); err != nil {
		t.Fatal(err)
	}
	if runAfresh().Size() <= first.Size()/2 || slices.Min(burned) != slices.Max(burned) {
		t.Errorf("the damaged entry stayed, or the fuel varied: %v", burned)
	}
}
