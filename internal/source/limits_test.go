package source

import (
	"errors"
	"fmt"
	"runtime/debug"
	"strings"
	"testing"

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
	{"", "a=>", "a", ""}, {"", "async(a=", "1", ")=>1"}, {"", "a?b:", "c", ""}, {"", "a?", "b", ":c"}, {"", "a=", "b", ""},
	{"", "if(a);else ", ";", ""}, {"", "a:", ";", ""}, {"", "for(;;)", ";", ""}, {"", "do ", ";", "while(a);"},
	{"", "", "a", ".b"}, {"", "", "a", "()"}, {"", "", "a", "?.[0]"}, {"", "", "a", "``"}, {"", "", "a", "+b"},
	{"", "", "a", "**b"}, {"", "", "a", ",b"}, {"", "", "a", " as T"}, {"", "", "a", "<b"}, {"", "`${", "a", "}`"},
	{"", "function f(){", "", "}"}, {"x=", "class extends ", "a", "{}"}, {"x=", "class{a=", "1", "}"}, {"x=", "@(", "a", ")class{}"},
	{"let ", "[", "a", "]"}, {"let ", "{a:", "a", "}"}, {"", "namespace N{", "a", "}"}, {"namespace N", ".N", "{a}", ""},
	{"", "declare ", "var a", ""}, {"", "export ", "var a", ""},
	{"let a:", "A<", "B", ">"}, {"let a:", "(", "A", ")"}, {"let a:", "()=>", "A", ""}, {"let a:", "keyof ", "A", ""},
	{"let a:", "{a:", "A", "}"}, {"let a:", "[", "A", "]"}, {"let a:", "A extends B?C:", "D", ""}, {"let a:", "`${", "A", "}`"},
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
	if err := refusal(t, strings.Repeat("(", 1<<20), Options{}); err.Code != job.CodeLimit || !strings.Contains(err.Message, "nested") {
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
