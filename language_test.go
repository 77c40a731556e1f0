package jsandbox_test

import (
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

func TestWhatTheLanguageLacksIsSignalled(t *testing.T) {
	for code, feature := range map[string]string{
		`/(?i:(a)\1)b/.test('aAb')`:     "backreference that ignores case",
		`/\p{Basic_Emoji}/v`:            "Basic_Emoji",
		`new RegExp('(a)'.repeat(300))`: "254 groups",
	} {
		result := run(t, jsandbox.Job{Code: code})
		if result.Error == nil || result.Error.Code != job.CodeUnsupported ||
			!strings.Contains(result.Error.Message, feature) {
			t.Errorf("%s gave %v", code, result.Error)
		}
	}
}

func TestBuiltInsOfTheHostObeyTheDeadline(t *testing.T) {
	for _, code := range []string{
		`Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0)`,
		`[2, 1].sort(() => { for (;;); })`,
		`const a = Array.from({ length: 1e4 }, Math.random); for (;;) a.toSorted((a, b) => a - b)`,
	} {
		result := run(t, jsandbox.Job{Code: code, Limits: jsandbox.Limits{Timeout: 100 * time.Millisecond}})
		if result.Error == nil || result.Error.Code != job.CodeTimeout {
			t.Errorf("%s gave %v", code, result.Error)
		}
	}
}

func TestRecursionThroughAComparatorCanBeCaught(t *testing.T) {
	const code = `const f = () => [2, 1].sort(f); try { f() } catch (error) { console.log(error.name) }`
	result := run(t, jsandbox.Job{Code: code})
	if result.Stdout != "RangeError\n" {
		t.Errorf("got %q and %v", result.Stdout, result.Error)
	}
}
