package jsandbox_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

func TestProcessCases(t *testing.T) {
	forEachCase(t, "testdata/cases/processes.jsonl", func(t *testing.T, c recordedCase) {
		c.check(t, run(t, jsandbox.Job{Code: c.Code, Value: job.PrintValue}))
	})
}

const starters = `
	const { spawn, spawnSync, execSync } = require('child_process'), { Worker } = require('worker_threads');
	const child = (code) => spawn(process.execPath, ['-e', code], { stdio: 'inherit' });
	const worker = (code) => new Worker(code, { eval: true });
	const hold = 'globalThis.kept = Buffer.alloc(20 << 20, 1); setInterval(() => {}, 1000)';
`

func TestAFamilySharesItsLimits(t *testing.T) {
	small := jsandbox.Limits{Memory: 64 << 20}
	for name, test := range map[string]struct {
		code   string
		limits jsandbox.Limits
		want   job.ErrorCode
	}{
		"memory of children": {"for (const _ of 'abcd') child(hold)", small, job.CodeMemory},
		"memory of workers":  {"for (const _ of 'abcd') worker(hold)", small, job.CodeMemory},
		"unread messages": {`worker('for (;;) require("worker_threads").parentPort.postMessage(Buffer.alloc(1e6))')`,
			jsandbox.Limits{Memory: 32 << 20}, job.CodeMemory},
		"fuel": {"for (;;) spawnSync(process.execPath, ['-e', 'for (let i = 0; i < 1e5; i++);'])",
			jsandbox.Limits{Fuel: 5e6}, job.CodeFuel},
		"time": {"child('for (;;);'); worker('for (;;);'); execSync('sleep 100')",
			jsandbox.Limits{Timeout: 300 * time.Millisecond}, job.CodeTimeout},
		"a full pipe": {"spawn('yes'); spawn('cat'); execSync('sleep 100')",
			jsandbox.Limits{Timeout: 300 * time.Millisecond}, job.CodeTimeout},
		"count": {"for (;;) spawn('sleep', ['100'])", jsandbox.Limits{}, job.CodeLimit},
	} {
		t.Run(name, func(t *testing.T) {
			wantCode(t, run(t, jsandbox.Job{Code: starters + test.code, Limits: test.limits}), test.want)
		})
	}
}

func TestEndedChildrenGiveTheirMemoryBack(t *testing.T) {
	s := newSandbox(t, jsandbox.Options{MemoryBudget: 128 << 20})
	result, _ := s.Run(t.Context(), jsandbox.Job{Limits: jsandbox.Limits{Memory: 48 << 20}, Code: starters + `
		let total = 0;
		for (let i = 0; i < 20; i++) total += +execSync('node -p "Buffer.alloc(20 << 20).length"');
		total / 2 ** 20`})
	if result.Error != nil || string(result.Value) != "400" {
		t.Errorf("got %s, %v", result.Value, result.Error)
	}
}

func TestChildrenHaveTheJobsPermissionsAndStartNoHostProgram(t *testing.T) {
	program, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	result := run(t, jsandbox.Job{
		Input: program, Permissions: jsandbox.Permissions{Read: []string{program}},
		Code: starters + `
			const attempts = JSON.stringify([
				'fs.statSync(' + JSON.stringify(input) + ')', 'fs.readdirSync("/srv")',
				'fs.appendFileSync(' + JSON.stringify(input) + ', "")', 'fetch("http://site.invalid")',
			]);
			const probe = '(async () => { const fs = require("fs"), seen = []; for (const code of ' + attempts + ') {' +
				'try { await eval(code); seen.push("ok") }' +
				'catch (e) { seen.push(/Requires (.*?) access/.exec(e.message)[1]) }' +
				'} console.log(seen.join()) })()';
			require('fs').writeFileSync('probe.cjs', probe);
			await require('events').once(worker(probe), 'exit');
			execSync('node probe.cjs; node -e "child_process.fork(\'probe.cjs\')"', { stdio: 'inherit' });
			console.log(/Requires read access/.test(spawnSync('ls', ['/srv']).stderr));
			try { console.log(spawnSync(input, ['-test.list=.']).stdout) } catch (e) { console.log(e.code) }`,
	})
	wantOutput(t, result, strings.Repeat("ok,read,write,net\n", 3)+"true\nERR_SANDBOX_UNSUPPORTED\n")
}

func TestAReadByAnyProcessEndsTheNetworkOfAll(t *testing.T) {
	const read = `require('fs').readFileSync('files/secret.csv')`
	const send = `fetch('http://site.invalid/').catch((e) => console.log(/ended when/.test(e.message)))`
	const prelude = "const [read, send] = input, ended = (p) => require('events').once(p, 'exit');"
	for name, test := range map[string]struct{ code, want string }{
		"nobody reads": {"await ended(child(send))", "false\n"},
		"the parent":   {"eval(read); await ended(child(send)); await ended(worker(send))", "true\ntrue\n"},
		"a child":      {"await ended(child(read)); await eval(send)", "true\n"},
		"a worker":     {"await ended(worker(read)); await ended(child(send))", "true\n"},
		"a command":    {"execSync('wc -c files/secret.csv; wc -l < files/secret.csv'); await eval(send)", "true\n"},
		"as child input": {"spawnSync('cat', { stdio: [require('fs').openSync('files/secret.csv')] }); eval(send)",
			"true\n"},
	} {
		t.Run(name, func(t *testing.T) {
			wantOutput(t, run(t, jsandbox.Job{
				Input: []string{read, send}, FilesDir: folderWithSecret(t), Value: job.IgnoreValue,
				Permissions: jsandbox.Permissions{Net: []string{"other.invalid"}, OfflineAfterRead: true},
				Code:        starters + prelude + test.code,
			}), test.want)
		})
	}
}

func TestScriptsAreToldOfTheirCores(t *testing.T) {
	for cpus, want := range map[float64]string{0.5: "1 1\n", 3: "3 3\n"} {
		wantOutput(t, run(t, jsandbox.Job{
			Code:   "const os = require('os'); console.log(os.availableParallelism(), os.cpus().length)",
			Limits: jsandbox.Limits{CPUs: cpus},
		}), want)
	}
}

func TestWhatChildrenLackIsSignalled(t *testing.T) {
	for code, feature := range map[string]string{
		"worker('').postMessage(new SharedArrayBuffer(4))": "sharing a SharedArrayBuffer between threads",
		"execSync('node --inspect -e 1')":                  "the flag --inspect of node",
		"execSync('git status || true')":                   "the command git",
		"child('').kill('SIGSTOP')":                        "suspending a process",
		"spawnSync('git')":                                 "the command git",
		"require('fs').openSync('/dev/fd/9')":              "the device /dev/fd/9",
		"execSync('npm publish')":                          "the command npm publish",
	} {
		result := run(t, jsandbox.Job{Code: starters + "try { " + code + " } catch {}"})
		if !slices.Contains(result.Unsupported, feature) {
			t.Errorf("%s: got %q, %v", code, result.Unsupported, result.Error)
		}
	}
}

func openSession(t testing.TB, s *jsandbox.Sandbox, options jsandbox.SessionOptions) *jsandbox.Session {
	t.Helper()
	session, err := s.OpenSession(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return session
}

// mustExec runs a command that must succeed, and whose output must hold each of the parts.
func mustExec(t testing.TB, session *jsandbox.Session, text string, parts ...string) *jsandbox.Result {
	t.Helper()
	result, err := session.Exec(t.Context(), jsandbox.Command{Text: text, Timeout: 5 * time.Minute})
	if err != nil || result.Error != nil {
		t.Fatalf("%s: %v, %+v", text, err, result)
	}
	for _, part := range parts {
		if !strings.Contains(result.Stdout, part) {
			t.Errorf("%s: the output lacks %q:\n%s%s", text, part, result.Stdout, result.Stderr)
		}
	}
	return result
}

func TestBackgroundCommandsLiveOnInTheSession(t *testing.T) {
	dir, s := t.TempDir(), newSandbox(t, jsandbox.Options{})
	session := openSession(t, s, jsandbox.SessionOptions{FilesDir: dir})
	mustExec(t, session, `cat > echo.js <<'END'
const fs = require('fs'), log = fs.openSync('files/log', 'a');
process.on('SIGTERM', () => { console.log('stopping'); process.exit() });
setInterval(() => {
	if (!fs.existsSync('request')) return;
	const text = fs.readFileSync('request', 'utf8');
	fs.writeSync(log, text);
	console.log('served', text.trim());
	fs.rmSync('request');
}, 2);
END
node echo.js > private.log & echo $! > pid`)
	const await = "while [ -e request ]; do sleep 0.01; done"
	mustExec(t, session, "echo 1 > new; mv new request; "+await)
	result, _ := session.Run(t.Context(), jsandbox.Job{Code: `const fs = require('fs');
		fs.writeFileSync('new', '2\n'); fs.renameSync('new', 'request');
		while (fs.existsSync('request')) await new Promise((resolve) => setTimeout(resolve, 2))`})
	if result.Error != nil || len(result.Files) != 1 || string(result.Files[0].Content) != "1\n2\n" {
		t.Errorf("got %+v", result)
	}
	// Neither a call that times out nor one that is refused ends what an earlier one has started.
	result, _ = session.Exec(t.Context(), jsandbox.Command{Text: "sleep 100", Timeout: 20 * time.Millisecond})
	wantCode(t, result, job.CodeTimeout)
	result, _ = session.Exec(t.Context(), jsandbox.Command{Text: "git status"})
	wantCode(t, result, job.CodeUnsupported, "the command git")
	mustExec(t, session, "echo 3 > new; mv new request; "+await+`
		kill $(cat pid); while kill -0 $(cat pid) 2>/dev/null; do sleep 0.01; done`)
	mustExec(t, session, "cat private.log; test ! -e request", "served 1\nserved 2\nserved 3\nstopping\n")

	// What is written after the last call is saved too, and closing ends the writer.
	mustExec(t, session, "(sleep 0.02; echo late > files/late; sleep 1000) &")
	for text := []byte{}; string(text) != "late\n"; time.Sleep(5 * time.Millisecond) {
		text, _ = os.ReadFile(filepath.Join(dir, "late"))
	}
	if err := session.Close(); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{"log": "1\n2\n3\n", "late": "late\n"} {
		if text, _ := os.ReadFile(filepath.Join(dir, name)); string(text) != want {
			t.Errorf("%s holds %q", name, text)
		}
	}
}

func TestBackgroundCommandsHaveLimits(t *testing.T) {
	session := openSession(t, sandbox, jsandbox.SessionOptions{Limits: jsandbox.Limits{Memory: 64 << 20}})
	result, _ := session.Exec(t.Context(),
		jsandbox.Command{Text: "node -e 'for (;;);' 2> log &", Timeout: 500 * time.Millisecond})
	if result.Error == nil { // On a very busy machine the call itself may time out.
		mustExec(t, session, "until [ -s log ]; do sleep 0.05; done; cat log", "without a pause")
	}
	// A later call learns of what has been stopped.
	endings := map[string]string{"git status": "the command git", "while :; do :; done": "without a pause"}
	for text, why := range endings {
		text = "rm -f go; (until [ -e go ]; do sleep 0.01; done; " + text + ") &"
		result, _ = session.Exec(t.Context(), jsandbox.Command{Text: text, Timeout: 500 * time.Millisecond})
		for notes := ""; result.Error == nil && !strings.Contains(notes, why); {
			notes = strings.Join(mustExec(t, session, "touch go; sleep 0.05").Notes, "")
		}
	}
	const hold = `node -e 'kept = Buffer.alloc(40 << 20); console.log(1); setInterval(() => {}, 1000)'`
	mustExec(t, session, hold+" > up & until [ -s up ]; do sleep 0.01; done")
	result, _ = session.Exec(t.Context(), jsandbox.Command{Text: hold})
	wantCode(t, result, job.CodeMemory)
}
