package quickjs

import (
	"strings"
	"testing"
)

// inFreshInstance runs work in an instance of its own.
func inFreshInstance(t *testing.T, work func(*Instance)) {
	t.Helper()
	s, err := snapshot()
	if err != nil {
		t.Fatal(err)
	}
	in, err := s.Restore(64 << 20)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	if err := in.Run(&testHost{Instance: in}, func() { work(in) }); err != nil {
		t.Fatal(err)
	}
}

func TestStoredFunctionsShareTheirSource(t *testing.T) {
	t.Parallel()
	sources := []string{
		"function f() { return '€' }", "a=>a", "async () => {}", "function* g() {}", "async function* h() {}",
		"class A extends Object { static m() {} }", "class { constructor() {} }", "() => function inner() {}",
	}
	padding := "/*" + strings.Repeat("é", 20_000) + "*/"
	bundle := func(version string) string {
		return "(() => (() => (() => { " + padding + " return [" + strings.Join(sources, ",") + ", () => " + version +
			"] })())())()"
	}
	var stored [][]byte
	inFreshInstance(t, func(in *Instance) {
		in.PrepareToStore()
		for _, text := range []string{bundle("1"), bundle("2"), "[() => 3]"} {
			stored = append(stored, in.WriteBytecode(in.Compile(0, "same.js", text, false)))
		}
	})
	if len(stored[0]) > len(padding)*3/2 {
		t.Errorf("a text of %d bytes is stored in %d", len(padding), len(stored[0]))
	}
	inFreshInstance(t, func(in *Instance) {
		var loaded []Value
		for _, code := range stored {
			loaded = append(loaded, in.Evaluate(0, in.ReadBytecode(code)))
		}
		got, _ := in.AsString(in.Call(in.eval("(...lists) => [...lists.flat(), () => 4].join(';')"), loaded...))
		if all := strings.Join(sources, ";"); got != all+";() => 1;"+all+";() => 2;() => 3;() => 4" {
			t.Errorf("the functions' sources are %q", got)
		}
		size := in.memory.Size()
		for range 200 {
			in.Free(in.ReadBytecode(stored[0]))
		}
		if grown := in.memory.Size() - size; grown > 1<<20 {
			t.Errorf("loading a file again and again took %d bytes", grown)
		}
	})
}
