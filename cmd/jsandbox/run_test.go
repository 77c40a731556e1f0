package main

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/job"
)

func TestRun(t *testing.T) {
	dir := t.TempDir()
	typed := save(t, dir, "a b.ts", "\ufeffconst n: number = 2;\r\nconsole.log(n, process.argv.slice(2))")
	wide := save(t, dir, "wide.js", "\xff\xfe"+strings.Join(strings.Split("console.log(1)", ""), "\x00")+"\x00")
	save(t, dir, "beside.cjs", "module.exports = 'beside'")
	importing := save(t, dir, "main.js", "console.log(require('./beside.cjs'))")
	for _, test := range []struct {
		args           []string
		stdin          string
		stdout, stderr string
		status         int
	}{
		{args: []string{"-e", "console.log('out'); console.error('err')"}, stdout: "out\n", stderr: "err\n"},
		{args: []string{typed, "x", "--backend", "wasm", "--", "--y"}, stdout: "2 [ 'x', '--y' ]\n"},
		{args: []string{importing}, stdout: "beside\n"},
		{args: []string{wide}, stdout: "1\n"},
		{args: []string{"-"}, stdin: "console.log('piped')", stdout: "piped\n"},
		{args: []string{"-e", "console.log(require('fs').readFileSync(0, 'utf8'))"}, stdin: "data", stdout: "data\n"},
		{args: []string{"-e", "process.stdout.write(new Uint8Array([255, 0]))"}, stdout: "\xff\x00"},
		{args: []string{"-e", "console.log('x'.repeat(1e6))"}, stdout: strings.Repeat("x", 1e6) + "\n"},
		{args: []string{"-e", "process.exit(7)"}, status: 7},
		{args: []string{"-e", "console.log('a');\nthrow new RangeError('b')"}, stdout: "a\n",
			stderr: "RangeError: b\n    at ", status: 1},
		{args: []string{"-e", "for (;;);", "--timeout", "50"}, stderr: "ETIMEDOUT", status: 1},
		{args: []string{"-e", "require('fs').writeFileSync('a.txt', '')"}, stderr: "not saved: a.txt"},
		{args: []string{"--allow-read", dir, typed}, stderr: "--allow-read=" + dir, status: 1},
		{args: []string{"missing.js"}, stderr: "missing.js", status: 1},
		{stderr: "name a script", status: 1},
	} {
		cmd := program(t, append([]string{"run"}, test.args...)...)
		cmd.Stdin = strings.NewReader(test.stdin)
		got := finish(t, cmd)
		if got.stdout != test.stdout || got.status != test.status || !strings.Contains(got.stderr, test.stderr) ||
			test.stderr == "" && got.stderr != "" {
			t.Errorf("%q: got %.200q, %q, status %d", test.args, got.stdout, got.stderr, got.status)
		}
	}
}

func TestRunAsJSON(t *testing.T) {
	cmd := program(t, "run", "--json", "--files-dir", "out", "-e",
		"require('fs').writeFileSync('a.txt', 'A'); console.log(1); null.x")
	got := finish(t, cmd)
	var result struct {
		Stdout, Backend string
		ExitCode        int
		Error           job.Error
		Files           []struct{ HostPath string }
	}
	if err := json.Unmarshal([]byte(got.stdout), &result); err != nil {
		t.Fatal(err, got)
	}
	if got.status != 1 || result.ExitCode != 1 || result.Stdout != "1\n" || result.Backend != "wasm" ||
		result.Error.Name != "TypeError" || len(result.Files) != 1 {
		t.Fatal(got)
	}
	if content, err := os.ReadFile(filepath.Join(cmd.Dir, "out", "a.txt")); string(content) != "A" {
		t.Errorf("the saved file: %q, %v", content, err)
	}
}

func TestRunPrintsOnceWhenItMovesToDocker(t *testing.T) {
	dockertest.Require(t)
	code := `console.log('x'.repeat(1e5)); ` +
		`console.log(require('child_process').execSync('ldd --version >/dev/null 2>&1; printf shell').toString())`
	if got := succeed(t, withDocker(program(t, "run", "-e", code))); got != strings.Repeat("x", 1e5)+"\nshell\n" {
		t.Errorf("got %d bytes, ending %q", len(got), got[max(0, len(got)-20):])
	}
}

func TestScriptsNeverSeeTheServersSecrets(t *testing.T) {
	dir := t.TempDir()
	settings := save(t, dir, "settings.yaml", "timeout: 20s")
	open := save(t, dir, "open.txt", "open")
	cmd := program(t, "run", "--config", settings, "--allow-read", "--allow-env", "-e", `
		console.log(process.env.SANDBOX_TOKEN, process.env.OTHER);
		for (const name of process.argv.slice(2)) {
			try { require('fs').statSync(name); console.log('seen') } catch { console.log('hidden') }
		}`, open, settings, filepath.Join(scratch, "cache", "engine"))
	cmd.Env = append(cmd.Env, "SANDBOX_TOKEN=secret", "OTHER=other")
	if got := succeed(t, cmd); got != "undefined other\nseen\nhidden\nhidden\n" {
		t.Errorf("got %q", got)
	}
}

func TestParseDependency(t *testing.T) {
	for text, want := range map[string]job.Dependency{
		"a": {Name: "a"}, "a@^1": {Name: "a", Version: "^1"}, "@s/a": {Name: "@s/a"},
		"@s/a@npm:@t/b@1": {Name: "@s/a", Version: "npm:@t/b@1"},
	} {
		if got := parseDependency(text); got != want {
			t.Errorf("%s: got %+v", text, got)
		}
	}
}

func TestSmallCommands(t *testing.T) {
	wantAll(t, succeed(t, program(t, "--version")), "jsandbox ")
	wantAll(t, succeed(t, program(t, "--help")), "doctor", "--allow-net[=LIST]", "$RUN_SCRIPT_TIMEOUT")
	wantAll(t, succeed(t, program(t, "completion", "bash")), "__start_jsandbox")
	wantAll(t, succeed(t, program(t, "__complete", "run", "--backend", "")), "prefer-wasm")
	for want, args := range map[string][]string{
		"did you mean serve":      {"serv"},
		"--allow-net=example.com": {"--allow-net", "example.com"},
		"needs a token":           {"serve", "--listen", ":0", "--no-token"},
		"both --tls-cert":         {"serve", "--tls-cert", "a.pem"},
		"unknown flag: --nope":    {"--nope"},
		"Example: --memory=512m":  {"--memory", "much"},
	} {
		if got := finish(t, program(t, args...)); got.status != 1 || got.stdout != "" ||
			!strings.Contains(got.stderr, want) {
			t.Errorf("%v: %+v", args, got)
		}
	}
}

func TestDoctorAndCache(t *testing.T) {
	registry := httptest.NewServer(http.NotFoundHandler())
	defer registry.Close()
	cache := filepath.Join(t.TempDir(), "cache")
	with := func(args ...string) []string {
		return append(args, "--cache-dir", cache, "--npm-registry", registry.URL)
	}

	wantAll(t, succeed(t, program(t, with("doctor")...)), "ok    engine", "ok    cache", "warn  docker",
		"Scripts and shell commands still run", "warn  npm")
	if got := finish(t, program(t, with("doctor", "--backend", "docker")...)); got.status != 1 ||
		!strings.Contains(got.stdout, "FAIL  docker") {
		t.Errorf("under --backend docker: %+v", got)
	}
	if got := succeed(t, program(t, with("cache", "dir")...)); got != cache+"\n" {
		t.Errorf("cache dir: %q", got)
	}
	bystander := save(t, cache, "not-ours.txt", "")
	wantAll(t, succeed(t, program(t, with("cache", "prune")...)), "engine: removed", "npm: removed", "docker: skipped")
	if _, err := os.Stat(filepath.Join(cache, "engine")); err == nil {
		t.Error("the compiled engine is still there")
	}
	if _, err := os.Stat(bystander); err != nil {
		t.Error(err)
	}
}
