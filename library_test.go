package jsandbox_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

func notify(called func()) jsandbox.Function {
	return func(context.Context, []json.RawMessage) (any, error) {
		called()
		return nil, nil
	}
}

func newSandbox(t testing.TB, options jsandbox.Options) *jsandbox.Sandbox {
	t.Helper()
	s, err := jsandbox.New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestValues(t *testing.T) {
	for code, want := range map[string]string{
		`2 + 2`:                              `4`,
		`if (input) return { a: [input.n] }`: `{"a":[3]}`,
		`Promise.resolve('later')`:           `"later"`,
		`const n: number = 1; n`:             `1`,
		`10n ** 20n`:                         `"100000000000000000000"`,
		`const a = {}; a.a = a; a`:           `"<ref *1> { a: [Circular *1] }"`,
		`setTimeout(() => {}, 1)`:            ``,
		`let nothing`:                        ``,
	} {
		result := run(t, jsandbox.Job{Code: code, Input: map[string]int{"n": 3}})
		if result.Error != nil || string(result.Value) != want {
			t.Errorf("%s gave %s, %v", code, result.Value, result.Error)
		}
	}
}

func TestFunctionsRunConcurrentlyAndFailAsExceptions(t *testing.T) {
	var met sync.WaitGroup
	met.Add(3)
	result := run(t, jsandbox.Job{
		Code: `console.log(await Promise.all([1, 2, 3].map((n) => meet(n, 'x'))));
			for (const f of [refuse, explode, unspeakable]) await f().catch((e) => console.log(e.message));`,
		Functions: map[string]jsandbox.Function{
			"meet": func(_ context.Context, args []json.RawMessage) (any, error) {
				met.Done()
				met.Wait()
				return args[0], nil
			},
			"refuse":      func(context.Context, []json.RawMessage) (any, error) { return nil, errors.New("no") },
			"explode":     notify(func() { panic("secret") }),
			"unspeakable": func(context.Context, []json.RawMessage) (any, error) { return make(chan int), nil },
		},
	})
	wantOutput(t, result, "[ 1, 2, 3 ]\nno\nthe host's function explode panicked\n"+
		"the result of the host's function unspeakable is not JSON: json: unsupported type: chan int\n")
}

func TestFailuresAreData(t *testing.T) {
	for _, c := range []struct {
		job   jsandbox.Job
		code  job.ErrorCode
		exit  int
		parts []string
	}{
		{jsandbox.Job{Code: "let a = ;"}, job.CodeSyntax, 1, []string{"SyntaxError", "index.js:1:9"}},
		{jsandbox.Job{Code: "function f(): void {\n  throw new RangeError('bad');\n}\nf()"}, job.CodeException, 1,
			[]string{"RangeError: bad\n    at f (/workspace/index.js:2:", "index.js:4:"}},
		{jsandbox.Job{Code: "Promise.reject(new Error('lost', { cause: 5 })); 0"}, job.CodeException, 1,
			[]string{"Error: lost", "[cause]: 5"}},
		{jsandbox.Job{Code: "throw 'text'"}, job.CodeException, 1, []string{"Uncaught 'text'"}},
		{jsandbox.Job{Code: "process.on('uncaughtException', () => { throw new Error('again'); }); throw 1"},
			job.CodeException, 7, []string{"again"}},
		{jsandbox.Job{Code: "process.exit(3)"}, job.CodeExit, 3, []string{"code 3"}},
		{jsandbox.Job{Code: "process.exitCode = 4; setTimeout(() => {}, 1)"}, job.CodeExit, 4, nil},
		{jsandbox.Job{Code: "await new Promise(() => {})"}, job.CodeExit, 13, []string{"top-level await"}},
		{jsandbox.Job{Code: "import '@scope/left-pad/x'"}, job.CodeException, 1,
			[]string{`add {"name": "@scope/left-pad"} to dependencies`}},
		{jsandbox.Job{Code: "require('child_process').execSync('git log')"}, job.CodeUnsupported, 1,
			[]string{"the command git", "Docker"}},
		{jsandbox.Job{Code: "1", Dependencies: []jsandbox.Dependency{{Name: "a"}}}, job.CodeInstall, 1,
			[]string{"Installer"}},
		{jsandbox.Job{Code: "1", Image: "other"}, job.CodeDockerUnavailable, 1, []string{"the image other"}},
		{jsandbox.Job{Code: "1", Image: "-v"}, job.CodeInvalidInput, 1, []string{"image"}},
		{jsandbox.Job{Code: "1", Route: "fast"}, job.CodeInvalidInput, 1, []string{"prefer-wasm"}},
		{jsandbox.Job{Code: "1", Route: job.RouteDocker, Limits: jsandbox.Limits{Fuel: 1}}, job.CodeInvalidInput, 1,
			[]string{"Fuel"}},
		{jsandbox.Job{Code: "1", Input: func() {}}, job.CodeInvalidInput, 1, []string{"JSON"}},
		{jsandbox.Job{Code: "1", Functions: map[string]jsandbox.Function{"a-b": notify(nil)}}, job.CodeInvalidInput,
			1, []string{"identifier"}},
	} {
		t.Run(c.job.Code, func(t *testing.T) {
			result := run(t, c.job)
			wantCode(t, result, c.code, c.parts...)
			if result.ExitCode != c.exit {
				t.Errorf("exit code %d, want %d", result.ExitCode, c.exit)
			}
		})
	}
}

func TestCaughtUnsupportedIsReported(t *testing.T) {
	result := run(t, jsandbox.Job{Code: `import { fork } from 'cluster'; try { fork(); ` +
		`} catch (e) { console.log(e.code); }`})
	wantOutput(t, result, "ERR_SANDBOX_UNSUPPORTED\n")
	if len(result.Unsupported) != 1 || result.Unsupported[0] != "cluster.fork" {
		t.Errorf("got %v", result.Unsupported)
	}
}

func TestStreamsAndEnvironment(t *testing.T) {
	t.Setenv("APP_COLOUR", "red")
	t.Setenv("APP_TOKEN", "secret")
	t.Setenv("OTHER", "hidden")
	var streamed bytes.Buffer
	result, err := newSandbox(t, jsandbox.Options{SecretVariables: []string{"APP_TOKEN"}}).Run(t.Context(),
		jsandbox.Job{
			Code: `for await (const chunk of process.stdin) process.stdout.write(chunk);
			const { APP_COLOUR, APP_TOKEN, OTHER, OWN } = process.env;
			console.log(APP_COLOUR, APP_TOKEN, OTHER, OWN, process.argv.slice(2));`,
			Stdin: strings.NewReader("piped "), Stdout: &streamed, Args: []string{"-x"},
			Env:         map[string]string{"OWN": "1"},
			Permissions: jsandbox.Permissions{Env: []string{"APP_*"}},
		})
	if err != nil {
		t.Fatal(err)
	}
	wantOutput(t, result, "piped red undefined undefined 1 [ '-x' ]\n")
	if streamed.String() != result.Stdout {
		t.Errorf("streamed %q", streamed.String())
	}
	wantOutput(t, run(t, jsandbox.Job{Code: `console.log(Object.keys(process.env).join())`}), "HOME,LANG,PATH,PWD,TZ\n")
}

func TestOverloadAndClose(t *testing.T) {
	s := newSandbox(t, jsandbox.Options{MaxRunning: 1, MaxWaiting: 1})
	started, results := make(chan struct{}), make(chan *jsandbox.Result)
	submit := func() {
		result, _ := s.Run(t.Context(), jsandbox.Job{
			Code:      `await started(); for (;;) {}`,
			Functions: map[string]jsandbox.Function{"started": notify(func() { close(started) })},
		})
		results <- result
	}
	go submit()
	<-started
	go submit()
	for s.Stats().Waiting == 0 {
		time.Sleep(time.Millisecond)
	}
	go submit()
	wantCode(t, <-results, job.CodeBusy, "1 jobs are running")
	if err := s.Close(); err != nil {
		t.Error(err)
	}
	wantCode(t, <-results, job.CodeCanceled)
	wantCode(t, <-results, job.CodeCanceled)
	if _, err := s.Run(t.Context(), jsandbox.Job{Code: "1"}); !errors.Is(err, jsandbox.ErrClosed) {
		t.Errorf("got %v", err)
	}
}

func TestMemoryBudgetIsShared(t *testing.T) {
	s := newSandbox(t, jsandbox.Options{MemoryBudget: 64 << 20})
	var inner *jsandbox.Result
	hold := `globalThis.held = new Uint8Array(40e6); await beside(); console.log('kept')`
	outer, _ := s.Run(t.Context(),
		jsandbox.Job{Code: hold, Functions: map[string]jsandbox.Function{"beside": notify(func() {
			inner, _ = s.Run(t.Context(), jsandbox.Job{Code: hold})
		})}})
	wantOutput(t, outer, "kept\n")
	wantCode(t, inner, job.CodeBusy, "memory")
	if used := s.Stats().MemoryInUse; used != 0 {
		t.Errorf("%d bytes are still counted", used)
	}
}

func TestBadCacheCostsOnlyTime(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	hello := func() {
		result, err := newSandbox(t, jsandbox.Options{CacheDir: dir}).Run(t.Context(),
			jsandbox.Job{Code: `console.log('hi')`})
		if err != nil || result.Stdout != "hi\n" {
			t.Errorf("got %+v, %v", result, err)
		}
	}
	var together sync.WaitGroup
	together.Go(hello)
	together.Go(hello)
	together.Wait()

	damaged := 0
	_ = filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error {
		if content, err := os.ReadFile(path); err == nil {
			content[len(content)/2] ^= 0xff
			content[40] ^= 0xff
			damaged++
			return os.WriteFile(path, content, 0o600)
		}
		return nil
	})
	if damaged < 3 {
		t.Fatalf("only %d files were cached", damaged)
	}
	hello()

	if runtime.GOOS != "windows" {
		dir = t.TempDir()
		if err := os.Chmod(dir, 0o777); err != nil {
			t.Fatal(err)
		}
		hello()
		if entries, _ := os.ReadDir(dir); len(entries) > 0 {
			t.Error("a folder that others can write to was used")
		}
	}
}

func TestLinksNeitherDockerNorMCP(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "list", "-deps", ".").Output()
	if err != nil || !bytes.Contains(out, []byte("wazero")) {
		t.Fatal(err)
	}
	for _, heavy := range []string{"docker/docker", "modelcontextprotocol", "spf13"} {
		if bytes.Contains(out, []byte(heavy)) {
			t.Errorf("the library links %s", heavy)
		}
	}
}
