package abi

import (
	"bytes"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	reactor "github.com/aperturerobotics/go-quickjs-wasi-reactor"

	"github.com/jsandbox/jsandbox/wasmjs/internal/wasm"
)

func pinnedBuild(t *testing.T) (*wasm.Module, []byte) {
	t.Helper()
	module, err := wasm.Decode(reactor.QuickJSWASM)
	if err != nil {
		t.Fatal(err)
	}
	memory := make([]byte, 1<<20)
	for _, segment := range module.Data {
		copy(memory[segment.Offset:], segment.Bytes)
	}
	return module, memory
}

func TestThePinnedBuildMatches(t *testing.T) {
	if err := errors.Join(append(Check(pinnedBuild(t)), CheckDigest(reactor.QuickJSWASM))...); err != nil {
		t.Error(err)
	}
}

func TestEveryChangeIsListed(t *testing.T) {
	module, memory := pinnedBuild(t)
	for _, f := range module.Functions {
		for i, in := range f.Body {
			if in.Value == ContextRandom {
				f.Body[i].Value += 8
			}
		}
		if f.Name == "close_var_refs" {
			f.Name = "renamed"
		}
	}
	opcodes := bytes.Index(memory, []byte{1, 0, 0, 0, 5, 0, 1})
	memory[opcodes+4*int(OpGetField)]++
	memory = bytes.Replace(memory, []byte("\x00if\x00else\x00"), []byte("\x00if\x00e\x00se\x00"), 1)
	report := errors.Join(Check(module, memory)...).Error()
	for _, want := range []string{
		"JSContext.random_state: js_math_random no longer uses 288",
		"JSVarRef.pvalue: the module has no function close_var_refs",
		"opcode 64 is {Size:6 Pops:1 Pushes:1}, not {Size:5 Pops:1 Pushes:1}",
		`the atom "length" is 52, not 51`,
	} {
		if !strings.Contains(report, want) {
			t.Errorf("the report lacks %q:\n%s", want, report)
		}
	}
}

func TestEveryOffsetHasAWitness(t *testing.T) {
	layout, layoutErr := os.ReadFile("layout.go")
	listed, listedErr := os.ReadFile("witnesses.go")
	if err := errors.Join(layoutErr, listedErr); err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`(\w+) += \d`).FindAllSubmatch(layout, -1) {
		if !regexp.MustCompile(` ` + string(match[1]) + `\b`).Match(listed) {
			t.Errorf("%s has no witness", match[1])
		}
	}
}
