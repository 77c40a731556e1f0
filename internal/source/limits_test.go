package source

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/job"
)

// compiled sends what follows it through esbuild.
const compiled = "enum E {};"

// nesting is code that grows by repeating open and close.
type nesting struct{ head, open, middle, close string }

func (n nesting) times(count int) string {
	return compiled + n.head + strings.Repeat(n.open, count) + n.middle + strings.Repeat(n.close, count)
}

var nestings = []nesting{
	{"", "(", "a", ")"}, {"", "[", "", "]"}, {"", "{", "", "}"}, {"x=", "{a:", "1", "}"}, {"", "f(", "", ")"},
	{"", "!", "a", ""}, {"", "await ", "a", ""}, {"", "new ", "a", ""}, {"", "<T>", "a", ""},
	{"", "a=>", "a", ""}, {"", "async(a=", "1", ")=>1"}, {"", "a?b:", "c", ""}, {"", "a?", "b", ":c"},
	{"", "a=", "b", ""},
	{"", "if(a);else ", ";", ""}, {"", "a:", ";", ""}, {"", "for(;;)", ";", ""}, {"", "do ", ";", "while(a);"},
	{"", "", "a", ".b"}, {"", "", "a", "()"}, {"", "", "a", "?.[0]"}, {"", "", "a", "``"}, {"", "", "a", "+b"},
	{"", "", "a", "**b"}, {"", "", "a", ",b"}, {"", "", "a", " as T"}, {"", "", "a", "<b"}, {"", "`${", "a", "}`"},
	{"", "function f(){", "", "}"}, {"x=", "class extends ", "a", "{}"}, {"x=", "class{a=", "1", "}"},
	{"x=", "@(", "a", ")class{}"},
	{"let ", "[", "a", "]"}, {"let ", "{a:", "a", "}"}, {"", "namespace N{", "a", "}"},
	{"namespace N", ".N", "{a}", ""},
	{"", "declare ", "var a", ""}, {"", "export ", "var a", ""},
	{"let a:", "A<", "B", ">"}, {"let a:", "(", "A", ")"}, {"let a:", "()=>", "A", ""}, {"let a:", "keyof ", "A", ""},
	{"let a:", "{a:", "A", "}"}, {"let a:", "[", "A", "]"}, {"let a:", "A extends B?C:", "D", ""},
	{"let a:", "`${", "A", "}`"},
	{"let a:", "<T extends ", "A", ">()=>A"}, {"let a:", "(a:", "A", ")=>A"}, {"let a:", "A|", "A", ""},
	{"", "a?(b):c=>", "d", ":e"}, {"", "if(a)/'/;else(", "", ")"},
}

func TestEveryKindOfNestingIsBounded(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(64 << 20))
	for _, n := range nestings {
		if err := refusal(t, n.times(50_000), Options{}); err.Code != job.CodeLimit && err.Code != job.CodeSyntax {
			t.Errorf("%q: %v", n, err)
		}
		// Just under the limits, esbuild must still have stack to spare.
		for _, count := range []int{maxNesting/2 - 9, maxNesting - 9, maxHeight - 9} {
			_, _ = Prepare(n.times(count), Options{})
		}
	}
	if err := refusal(t, strings.Repeat("(", 1<<20), Options{}); err.Code != job.CodeLimit ||
		!strings.Contains(err.Message, "nested") {
		t.Errorf("a million brackets: %v", err)
	}
}

func TestCostlyCodeIsKeptFromEsbuild(t *testing.T) {
	doubling, variables := "enum D { A0 = 'xx'", ""
	for i := range 60 {
		doubling += fmt.Sprintf(", A%d = A%d + A%[2]d", i+1, i)
	}
	for i := range 5000 {
		variables += fmt.Sprintf("var v%d;", i)
	}
	for name, code := range map[string]string{
		"backtracking":      nesting{"", "a?(b):c=>", "d", ":e"}.times(40),
		"chains in chains":  nesting{"", "(", "a", strings.Repeat(".b", 500) + ")"}.times(50),
		"enum that doubles": doubling + "}",
		"enum inlined":      "enum L { A = '" + strings.Repeat("x", 100_000) + "' }" + strings.Repeat("L.A;", 5000),
		"hoisting":          nesting{"", "{", variables, "}"}.times(150),
		"diagnostics":       compiled + "const a = 1;" + strings.Repeat("a = 1;", 100_000),
	} {
		if err := refusal(t, code, Options{}); err.Code != job.CodeLimit {
			t.Errorf("%s: %v", name, err)
		}
	}
}

var errEnding = errors.New("the job is ending")

// testLimits has so much time left, and ends the job after so many checks.
type testLimits struct {
	noLimits
	timeLeft time.Duration
	checks   int
}

func (l *testLimits) TimeLeft() time.Duration { return l.timeLeft }

func (l *testLimits) Err() error {
	if l.checks--; l.checks < 0 {
		return errEnding
	}
	return nil
}

func TestTheParserStopsWithTheJob(t *testing.T) {
	_, err := Prepare(strings.Repeat("f<T>(a);", 100_000), Options{Limits: &testLimits{checks: 3}})
	if !errors.Is(err, errEnding) {
		t.Errorf("got %v", err)
	}
}

func TestEsbuildIsGivenOnlyWhatFitsTheDeadline(t *testing.T) {
	outOfTime := Options{Limits: &testLimits{checks: 1000}}
	mustPrepare(t, compiled+strings.Repeat("console.log(E, 'a line of an ordinary script');\n", 100), outOfTime)
	inASecond := Options{Limits: &testLimits{timeLeft: time.Second, checks: 1000}}
	if err := refusal(t, slowForEsbuild(20_000)["constants"], inASecond); !strings.Contains(err.Hint, "Timeout") {
		t.Errorf("got %v, with the hint %q", err, err.Hint)
	}
}

// slowForEsbuild returns the slowest code of each kind that is known, in about so many statements.
func slowForEsbuild(count int) map[string]string {
	numbered := func(format string, count int) string {
		var code strings.Builder
		for i := range count {
			fmt.Fprintf(&code, format, i)
		}
		return code.String()
	}
	padding := "/*" + strings.Repeat("é", count) + "*/"
	return map[string]string{
		"ordinary":  compiled + numbered("class A%d { constructor(private a = E.A) {} }\n", count/10),
		"constants": compiled + "const a = 1;" + padding + "[" + strings.Repeat("a++,", count) + "]",
		"keys":      compiled + "x = {" + numbered("a%d,", count/4) + padding + numbered("a%d,", count/4) + "}",
		"octals":    compiled + "export {};" + padding + "[" + strings.Repeat("01,", count) + "]",
		"inlining":  "enum L { A = '" + strings.Repeat("é", count/8) + "' }" + strings.Repeat("L.A;", count/16),
		"hoisting":  nesting{"", "{", numbered("var v%d;", count/30), "}"}.times(150),
		"renaming":  nesting{"", "{let a,b,c,d,e,f,g,h;", "", "}"}.times(min(count/20, 190)),
	}
}

// BenchmarkEsbuildWorstCases reports the share of its estimate that each transform takes, which must stay under 1.
func BenchmarkEsbuildWorstCases(b *testing.B) {
	for _, count := range []int{1000, 8000} {
		for name, code := range slowForEsbuild(count) {
			b.Run(fmt.Sprint(name, count), func(b *testing.B) {
				found, _ := parse(code, dialect{types: true}, noLimits{})
				if failed := found.cost.check(len(code), time.Hour); failed != nil {
					b.Fatal(failed.message)
				}
				for b.Loop() {
					_, _ = Prepare(code, Options{})
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N)/float64(found.cost.worstTime(len(code))),
					"of-estimate")
			})
		}
	}
}

func TestEsbuildFindsNoCodeInText(t *testing.T) {
	defer debug.SetMaxStack(debug.SetMaxStack(16 << 20))
	deep := strings.Repeat("(", 100_000)
	// To esbuild, a<b> ends an expression, so it would take the slash for a division.
	program := mustPrepare(t, compiled+"a<b>/"+deep+"/", asNode)
	if !strings.Contains(program.Code, "/"+deep+"/") {
		t.Error("the regular expression was lost")
	}
	if err := refusal(t, compiled+"f<<!--"+deep+"\nT>(a)", asNode); err.Code != job.CodeLimit {
		t.Errorf("what only looks like a comment: %v", err)
	}
}

func FuzzPrepare(f *testing.F) {
	for _, code := range plainJavaScript {
		f.Add(firstRunes(code, 200))
	}
	for code := range erasable {
		f.Add(code)
		f.Add(compiled + code + "\nif (a) return")
	}
	f.Fuzz(func(t *testing.T, code string) {
		program, err := Prepare(code, Options{})
		if err != nil {
			if failed, ok := errors.AsType[*job.Error](err); !ok || failed.Message == "" || len(failed.Stack) != 1 {
				t.Fatalf("error: %#v", err)
			}
			return
		}
		if line, column := program.Position(1+len(code)%3, 1+len(code)%17); line < 1 || column < 1 {
			t.Fatalf("position %d:%d", line, column)
		}
	})
}

// FuzzNesting looks for code that is flat to our parser and deep to esbuild. It fails by overflowing.
func FuzzNesting(f *testing.F) {
	for _, n := range nestings {
		f.Add(n.head, n.open, n.middle, n.close)
	}
	f.Fuzz(func(t *testing.T, head, open, middle, closer string) {
		if len(open)+len(closer) > 24 {
			t.Skip()
		}
		defer debug.SetMaxStack(debug.SetMaxStack(8 << 20))
		_, _ = Prepare(nesting{head, open, middle, closer}.times(10_000), Options{})
	})
}
