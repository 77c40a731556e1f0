package jsandbox_test

import (
	"context"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

func wantCode(t *testing.T, result *jsandbox.Result, code job.ErrorCode, parts ...string) {
	t.Helper()
	if result.Error == nil || result.Error.Code != code || result.ExitCode == 0 {
		t.Fatalf("got %#v with exit code %d, want %s; stdout %.200q", result.Error, result.ExitCode, code,
			result.Stdout)
	}
	for _, part := range parts {
		if text := result.Error.Backtrace() + "\n" + result.Error.Hint; !strings.Contains(text, part) {
			t.Errorf("%.500q lacks %q", text, part)
		}
	}
}

func wantOutput(t *testing.T, result *jsandbox.Result, stdout string) {
	t.Helper()
	if result.Error != nil {
		t.Fatal(result.Error.Backtrace())
	}
	if result.Stdout != stdout {
		t.Errorf("got %q, want %q", result.Stdout, stdout)
	}
}

var runaways = map[string]string{
	"loop":          `for (;;) {}`,
	"regex":         `/(a+)+$/.test('a'.repeat(60) + 'b')`,
	"join":          `Array(2 ** 31).join('')`,
	"promises":      `(function next() { Promise.resolve().then(next); })()`,
	"ticks":         `(function next() { process.nextTick(next); })()`,
	"interval":      `setInterval(() => {}, 10)`,
	"caught":        `for (;;) try { for (;;) {} } catch {} finally { continue; }`,
	"long body":     `let x = 0; eval('for (;;) {' + 'x++;'.repeat(200000) + '}')`,
	"long function": `const f = new Function('x', 'x++;'.repeat(200000)); for (;;) f(1)`,
	"fill":          `const a = new Uint8Array(1e8); for (;;) a.fill(1)`,
	"host calls":    `const b = Buffer.alloc(1e7); for (;;) b.indexOf('x')`,
	"bigint":        `let n = 3n ** 300000n; for (;;) (n * n).toString()`,
	"sparse":        `const a = []; a.length = 2 ** 32 - 1; for (;;) a.indexOf(1)`,
}

func TestRunawaysEndAtTheDeadline(t *testing.T) {
	for name, code := range runaways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			// The deadline starts with the script, so wait for its output however slow the machine.
			for timeout := 100 * time.Millisecond; ; timeout *= 2 {
				result := run(t,
					jsandbox.Job{Code: "console.log('before');" + code, Limits: jsandbox.Limits{Timeout: timeout}})
				wantCode(t, result, job.CodeTimeout, "ETIMEDOUT")
				if result.Stdout == "before\n" {
					break
				} else if timeout > 5*time.Second {
					t.Fatal("the earlier output was lost")
				}
			}
		})
	}
}

func TestCancellationStopsOnlyItsScript(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var spinning, done sync.WaitGroup
	for range 4 {
		spinning.Add(1)
		done.Go(func() {
			result, err := sandbox.Run(ctx,
				jsandbox.Job{Code: `await started(); for (;;) {}`, Functions: map[string]jsandbox.Function{
					"started": notify(spinning.Done),
				}})
			if err != nil || result.Error == nil || result.Error.Code != job.CodeCanceled {
				t.Errorf("got %+v, %v", result, err)
			}
		})
	}
	spinning.Wait()
	wantOutput(t, run(t, jsandbox.Job{Code: `console.log('beside')`}), "beside\n")
	cancel()
	done.Wait()
}

func TestMemoryLimit(t *testing.T) {
	for _, code := range []string{
		`const all = []; for (;;) all.push({ n: all.length })`,
		`const all = []; for (;;) try { all.push(new Uint8Array(1e6)); } catch {}`,
		`let s = 'x'; for (;;) (s += s + s.length).indexOf('y')`,
		`new ArrayBuffer(2 ** 30)`,
		`for (;;) setTimeout(() => {}, 1e6)`,
	} {
		wantCode(t, run(t, jsandbox.Job{Code: code, Limits: jsandbox.Limits{Memory: 16 << 20}}), job.CodeMemory,
			"16 MiB")
	}
	if used := sandbox.Stats().MemoryInUse; used > 64<<20 {
		t.Errorf("%d bytes are still counted", used)
	}
	garbage := `for (let i = 0; i < 300; i++) { const a = { big: new Uint8Array(1e6) }; a.self = a; ` +
		`} console.log('collected')`
	wantOutput(t, run(t, jsandbox.Job{Code: garbage, Limits: jsandbox.Limits{Memory: 8 << 20}}), "collected\n")
	wantOutput(t, run(t, jsandbox.Job{Code: `globalThis.kept = new Uint8Array(50e6);` + garbage,
		Limits: jsandbox.Limits{Memory: 64 << 20}}), "collected\n")
}

func TestFuelIsExactAndRepeatable(t *testing.T) {
	const code = `import { inspect } from 'node:util'; let s = 0; for (let i = 0; i < 2e5; i++) s += i % 7; ` +
		`console.log(inspect(new Map([[{ s }, [s]]])))`
	first := run(t, jsandbox.Job{Code: code})
	uncached, err := jsandbox.New(jsandbox.Options{NoCache: true})
	if err != nil {
		t.Fatal(err)
	}
	defer uncached.Close()
	for _, s := range []*jsandbox.Sandbox{sandbox, uncached, sandbox} {
		if again, err := s.Run(t.Context(), jsandbox.Job{Code: code}); err != nil || again.Fuel != first.Fuel ||
			first.Fuel < 2e5 {
			t.Errorf("burned %d, then %+v, %v", first.Fuel, again, err)
		}
	}
	wantOutput(t, run(t, jsandbox.Job{Code: code, Limits: jsandbox.Limits{Fuel: first.Fuel}}), first.Stdout)
	wantCode(t, run(t, jsandbox.Job{Code: code, Limits: jsandbox.Limits{Fuel: first.Fuel - 1}}), job.CodeFuel, "fuel")
	wantCode(t, run(t, jsandbox.Job{Code: `for (;;) {}`, Limits: jsandbox.Limits{Fuel: 1e6}}), job.CodeFuel, "1000000")
}

func TestCPUShareLeavesTimeUnused(t *testing.T) {
	// A share this small turns the first few milliseconds of work into a pause past the deadline.
	const code = `let n = 0; for (let i = 0; i < 3e6; i++) n += i; console.log('done')`
	wantCode(t, run(t, jsandbox.Job{Code: code, Limits: jsandbox.Limits{CPUs: 0.0001, Timeout: time.Second}}),
		job.CodeTimeout)
	wantOutput(t, run(t, jsandbox.Job{Code: code, Limits: jsandbox.Limits{CPUs: 0.9}}), "done\n")
}

func TestDeepNestingIsAnOrdinaryError(t *testing.T) {
	for _, attempt := range []string{
		`(function f() { f(); })()`,
		`JSON.parse('['.repeat(1e6))`,
		`eval('['.repeat(1e6))`,
		`eval('!'.repeat(1e6) + 1)`,
		`eval('{'.repeat(1e6))`,
		`new RegExp('('.repeat(1e6))`,
		`JSON.stringify({ toJSON() { return JSON.stringify(this); } })`,
		`let a = []; for (let i = 0; i < 1e5; i++) a = [a]; a.flat(Infinity)`,
		`let p = {}; for (let i = 0; i < 1e5; i++) p = new Proxy(p, {}); p.x`,
		`const o = { get x() { return this.x; } }; o.x`,
		`function* g() { yield* g(); } [...g()]`,
		`globalThis.f = () => require('vm').runInThisContext('f()'); f()`,
		`(function f() { [1].map(f); })()`,
	} {
		result := run(t, jsandbox.Job{Code: `try { ` + attempt +
			` } catch (e) { console.log(e instanceof RangeError || e instanceof SyntaxError, typeof e.stack); }`})
		if result.Error != nil || result.Stdout != "true string\n" {
			t.Errorf("%s: %q, %v", attempt, result.Stdout, result.Error)
		}
	}
	wantOutput(t, run(t, jsandbox.Job{Code: `const sum = (n) => (n ? n + sum(n - 1) : 0); console.log(sum(5000))`}),
		"12502500\n")
	wantCode(t, run(t, jsandbox.Job{Code: `function down() { down(); } down()`}), job.CodeException,
		"RangeError: Maximum call stack size exceeded", "at down", "5,000 deep")
	if result := run(t, jsandbox.Job{Code: strings.Repeat("[", 1e6)}); result.Error == nil ||
		result.Error.Code == job.CodeInternal {
		t.Errorf("a million brackets gave %v", result.Error)
	}
}

func TestLongOutputIsCut(t *testing.T) {
	result := run(t, jsandbox.Job{Code: `for (let i = 0; i < 1e5; i++) console.log('línea ' + i); ` +
		`throw new Error('€'.repeat(2e6) + 'end')`})
	wantCode(t, result, job.CodeException, "bytes cut", "€end")
	for _, text := range []string{result.Stdout, result.Error.Message} {
		if len(text) > 64<<10 || len(text) < 60<<10 || !utf8.ValidString(text) ||
			!strings.Contains(text, "the output limit is 65536 bytes") {
			t.Errorf("kept %d bytes: %.100q", len(text), text)
		}
	}
	if !strings.HasPrefix(result.Stdout, "línea 0\n") || !strings.HasSuffix(result.Stdout, "línea 99999\n") {
		t.Error("the head or the tail is missing")
	}
}

func TestCodeLimit(t *testing.T) {
	wantCode(t, run(t, jsandbox.Job{Code: strings.Repeat(" ", 1<<20+1)}), job.CodeLimit, "1 MiB")
}

func TestNothingOfAJobReachesTheNext(t *testing.T) {
	const code = `
		console.log(globalThis.left, [].left, process.env.LEFT, new Date(0).getHours(),
			process.listenerCount('exit'), new Uint8Array(4096).some(Boolean));
		globalThis.left = Array.prototype.left = process.env.LEFT = 'secret';
		process.env.TZ = 'Asia/Tokyo';
		process.on('exit', () => {});
		new Uint8Array(4096).fill(7);
		new (require('async_hooks').AsyncLocalStorage)().enterWith(1);
		Math.random()`
	seen := map[string]bool{}
	for range 20 {
		result := run(t, jsandbox.Job{Code: code})
		wantOutput(t, result, "undefined undefined undefined 0 0 false\n")
		seen[string(result.Value)] = true
	}
	if len(seen) != 20 {
		t.Error("Math.random repeats between jobs")
	}
}

func TestAJoinThatWasCutShortIsForgotten(t *testing.T) {
	const code = `const items = [1, { toString() { while (input); return 2; } }]; console.log(items.join())`
	for range 3 {
		wantCode(t, run(t, jsandbox.Job{Code: code, Input: true, Limits: jsandbox.Limits{Fuel: 1e6}}), job.CodeFuel)
		wantOutput(t, run(t, jsandbox.Job{Code: code, Input: false}), "1,2\n")
	}
}
