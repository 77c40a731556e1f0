package quickjs

import (
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func builtInChecks(t testing.TB, first, count uint32, areas string) string {
	t.Helper()
	generator, err := os.ReadFile("fastpath/testdata/builtins.js")
	if err != nil {
		t.Fatal(err)
	}
	const settings = "'use strict'; const seeds = Array.from({ length: %d }, (_, i) => %d + i), areas = %s;\n%s"
	return fmt.Sprintf(settings, count, first, areas, generator)
}

// underNode returns what the code prints under Node 24. Other releases lack some of what it uses.
func underNode(t *testing.T, code string) string {
	t.Helper()
	version, _ := exec.CommandContext(t.Context(), "node", "--version").Output()
	if !strings.HasPrefix(string(version), "v24.") && os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("skipped: Node 24 is not on the PATH")
	}
	node := exec.CommandContext(t.Context(), "node", "--input-type=commonjs")
	node.Stdin = strings.NewReader(code)
	printed, err := node.Output()
	if err != nil {
		t.Fatal(err)
	}
	return string(printed)
}

// FuzzBuiltInsAgreeWithNode covers the fast paths. To see each result, run the script with globalThis.verbose set.
func FuzzBuiltInsAgreeWithNode(f *testing.F) {
	f.Add(uint16(1))
	f.Fuzz(func(t *testing.T, first uint16) {
		t.Parallel()
		code := builtInChecks(t, uint32(first), 4, "null")
		want := underNode(t, code)
		if got := runIn(t, CompileHot, plentyOfFuel, code); got.output+"\n" != want {
			t.Errorf("got %v\n%s\nnot\n%s", got.err, got.output, want)
		}
	})
}

func FuzzCompiledPatternsAgreeWithTheInterpreter(f *testing.F) {
	f.Add(uint16(100))
	f.Fuzz(func(t *testing.T, first uint16) {
		t.Parallel()
		code, compiled := builtInChecks(t, uint32(first), 10, "['patterns']"), 0
		want := runIn(t, CompileNever, plentyOfFuel, code)
		got := runIn(t, CompileAlways, plentyOfFuel, code, func(h *tierHost) {
			h.onRefuel = func() { compiled = len(h.tiering.matchers) }
		})
		if got.output != want.output || got.err != nil || compiled < 100 {
			t.Errorf("%d compiled patterns gave %v\n%s\nnot\n%s", compiled, got.err, got.output, want.output)
		}
	})
}

func TestCompiledPatternsAreMetered(t *testing.T) {
	t.Parallel()
	for _, code := range []string{
		`/^(a+)+$/.test('a'.repeat(60) + '!')`,
		`/^(?:a|a)*?b/.test('a'.repeat(60))`,
		`/a*a*a*[^a]/.test('a'.repeat(1e5))`,
		`/(?!.*x).{9}y/u.test('😀'.repeat(1e5))`,
		`/(a*)\1b/i.test('a'.repeat(1e5))`,
	} {
		if run := runIn(t, CompileAlways, 5e6, code); !errors.Is(run.err, errOutOfFuel) {
			t.Errorf("%s gave %q, %v", code, run.output, run.err)
		}
	}
}

func TestFastPathsStopAtTheLimits(t *testing.T) {
	t.Parallel()
	const shared = `let tree = [1]; for (let i = 0; i < 60; i++) tree = [tree, tree];`
	for code, want := range map[string]error{
		shared + `JSON.stringify(tree)`:                                 errOutOfFuel,
		`'a'.repeat(1e6).indexOf('a'.repeat(1e5) + 'ba')`:               errOutOfFuel,
		`JSON.parse('[' + '{},'.repeat(2e6) + '1]')`:                    errOutOfFuel,
		`'a'.repeat(1e4).replace(/a/g, "$'".repeat(1e3))`:               errOutOfFuel,
		`new Array(6e7).fill(0)`:                                        ErrMemory,
		`const a = Array(1e5).fill(0); a.concat(...Array(600).fill(a))`: ErrMemory,
		`Array(250).fill('a'.repeat(1e6)).join('€')`:                    ErrMemory,
	} {
		if run := runIn(t, CompileHot, 2e6, code); !errors.Is(run.err, want) {
			t.Errorf("%s gave %q, %v", code, run.output, run.err)
		}
	}
}

func TestHotPatternsBacktrackDeeplyForTheSameFuel(t *testing.T) {
	t.Parallel()
	const code = `
		const text = 'ab'.repeat(2e5);
		console.log(/(?:(a)|(b)|ab)*(?=(a))ab$/.exec(text).slice(1), text.replace(/(?<=b)a/g, '').length);`
	first, second := runIn(t, CompileHot, plentyOfFuel, code), runIn(t, CompileHot, plentyOfFuel, code)
	if first.output != ",b,a 200001" || first != second {
		t.Errorf("got %+v, and then %+v", first, second)
	}
}

// A reference that a fast path forgot to give up would show as memory that grows with each round.
func TestFastPathsDoNotLeak(t *testing.T) {
	t.Parallel()
	code, least := "{ logged.length = 0; "+builtInChecks(t, 7, 1, "null")+" }", int64(math.MaxInt64)
	run := runIn(t, CompileNever, plentyOfFuel, code, func(h *tierHost) {
		allocated := func() int64 {
			h.call(cRunGC, uint64(h.roots.Runtime))
			return h.Allocated()
		}
		// In some rounds one of the engine's own tables grows.
		h.onRefuel = func() {
			for round := 0; round < 5 && least > 0 && h.Depth() == 0; round++ {
				before := allocated()
				h.Free(h.eval(code))
				least = min(least, allocated()-before)
			}
		}
	})
	if run.err != nil || least > 0 {
		t.Errorf("each round keeps %d bytes or more: %v", least, run.err)
	}
}
