package main

import (
	"net/http"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
)

func TestDoctorTellsOfTheInterpreter(t *testing.T) {
	if runtime.GOARCH != "amd64" {
		t.Skip("only amd64 has a feature that wazero's compiler needs and that can be turned off")
	}
	registry := httptest.NewServer(http.NotFoundHandler())
	defer registry.Close()
	const warning = "wazero cannot make machine code"
	doctor := []string{"doctor", "--backend", "wasm", "--npm-registry", registry.URL}
	if report := succeed(t, program(t, doctor...)); strings.Contains(report, warning) {
		t.Errorf("with the compiler:\n%s", report)
	}
	interpreted := func(args ...string) ending {
		cmd := program(t, args...)
		cmd.Env = append(cmd.Env, "GODEBUG=cpu.sse41=off")
		return finish(t, cmd)
	}
	wantAll(t, interpreted(doctor...).stdout, "warn  engine   "+warning, "ok    engine")

	// The loop is long enough for the second tier.
	script := save(t, t.TempDir(), "hot.js", `let n = 0; for (let i = 0; i < 3e4; i++) n += i & 3; console.log(n)`)
	got := interpreted("run", "--backend", "wasm", script)
	wantAll(t, got.stdout, "45000\n")
	wantAll(t, got.stderr, "level=WARN", warning)
}
