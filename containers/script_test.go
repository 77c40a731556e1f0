package containers_test

import (
	"context"
	"encoding/json"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

func TestScriptSeesOnlyItsJob(t *testing.T) {
	t.Parallel()
	b := newBox(t, boxOptions{})
	b.template.Args, b.template.Env["GREETING"] = []string{"a", "--b"}, "hi"
	b.run(`import os from 'node:os';
		console.log(Object.keys(process.env).sort().join(), process.argv.slice(1).join(), process.execArgv.length);
		console.log(process.cwd(), os.homedir(), os.userInfo().username, require('node:path').sep);
		console.log(Intl.DateTimeFormat().resolvedOptions().locale, new Date(0).getHours(),
			process.listenerCount('uncaughtException'));
		console.log(JSON.stringify(require('node:fs').readFileSync('/dev/stdin', 'utf8')));`,
	).prints("GREETING,HOME,PATH /workspace/index.js,a,--b 0", "/workspace /home/sandbox sandbox /", "en-US 0 0", `""`)
	b.run(`module.exports = 1; console.log(require.main === module, __filename)`).prints("true /workspace/index.js")

	b.template.Stdin = strings.NewReader(strings.Repeat("x", 3<<20))
	b.run(`let n = 0; for await (const chunk of process.stdin) n += chunk.length; console.log(n)`).prints("3145728")
}

func TestContainerIsLockedDown(t *testing.T) {
	t.Parallel()
	b := newBox(t, boxOptions{})
	b.shell(`id -u; grep -E '^(CapEff|CapBnd|NoNewPrivs|Seccomp):' /proc/self/status
		touch /usr/x 2>/dev/null || echo image is read-only
		touch /run/jsandbox-store/x 2>/dev/null || echo store is read-only
		node -p 'Object.keys(os.networkInterfaces()).join()'
		for folder in /workspace /tmp "$HOME"; do cp /bin/true "$folder/t" && "$folder/t"; done; touch /dev/shm/x`,
	).prints("1000", "CapEff:\t0000000000000000", "CapBnd:\t0000000000000000", "NoNewPrivs:\t1", "Seccomp:\t2",
		"image is read-only", "store is read-only", "lo")
}

func TestEndings(t *testing.T) {
	t.Parallel()
	b := newBox(t, boxOptions{})
	for _, test := range []struct {
		code, stdout, thrown string
		exit                 int
	}{
		{`console.log('a'); throw new TypeError('no')`, "a\n", "TypeError: no", 1},
		{`require('fs'); Promise.reject(new RangeError('late'))`, "", "RangeError: late", 1},
		{`setTimeout(() => { throw 5 })`, "", ": Uncaught 5", 1},
		{`process.on('exit', (code) => console.log(code)); throw new Error('x')`, "1\n", "Error: x", 1},
		{`process.on('uncaughtException', (e) => console.log(e.message)); throw new Error('seen')`, "seen\n", "", 0},
		{`process.on('uncaughtException', () => { throw new Error('again') }); throw new Error('x')`, "",
			"Error: again", 7},
		{`console.log('x'.repeat(1e6)); process.exit(3)`, strings.Repeat("x", 1e6) + "\n", "", 3},
		{`process.kill(process.pid, 'SIGKILL')`, "", "", 137},
	} {
		got, thrown := b.run(test.code), ""
		if got.Thrown != nil {
			thrown = got.Thrown.Name + ": " + got.Thrown.Message
		}
		if got.stdout != test.stdout || thrown != test.thrown || got.ExitCode != test.exit || got.stderr != "" ||
			got.Stopped != nil {
			t.Errorf("%s\ngave stdout %.40q, thrown %q, exit %d, stderr %q, stopped %v", test.code, got.stdout,
				thrown, got.ExitCode, got.stderr, got.Stopped)
		}
	}
	for code, own := range map[string]bool{`/(?<n>a)(?<n>b)/`: true, `require('fs'); /(?<n>a)(?<n>b)/`: true,
		`JSON.parse('{')`: false, `eval('(')`: false} {
		if got := b.run(code); got.Thrown == nil || got.Thrown.Syntax != own {
			t.Errorf("%s threw %+v, want Syntax = %v", code, got.Thrown, own)
		}
	}
}

func TestGlobalsAndValue(t *testing.T) {
	t.Parallel()
	b := newBox(t, boxOptions{})
	b.template.Setup = json.RawMessage(`{"input":{"value":{"n":2}},"functions":["echo","fail"],"value":"return",
		"config":"c"}`)
	b.template.Prelude = `({ config }) => { globalThis.fromPrelude = config }`
	b.template.Call = func(_ context.Context, name string, args json.RawMessage) (json.RawMessage, error) {
		if name == "fail" {
			return nil, errors.New("refused")
		}
		return json.RawMessage(`{"value":` + string(args) + `}`), nil
	}
	got := b.run(`const many = await Promise.all(Array.from({ length: 2000 }, (_, i) => echo(i)));
		console.log(many.every(([n], i) => n === i), (await echo('é'.repeat(2e6)))[0].length,
			await fail().catch((e) => e.message));
		globalThis['__jsandbox' + 'Return']([input.n, fromPrelude])`).prints("true 2000000 refused")
	if string(got.Value) != `[2,"c"]` || got.PeakMemory == 0 {
		t.Errorf("value %s, peak memory %d", got.Value, got.PeakMemory)
	}
}

func TestShell(t *testing.T) {
	t.Parallel()
	b := newBox(t, boxOptions{})
	got := b.shell("echo \"$(echo a) `echo b`\"; echo oops > /dev/stderr; exit 4")
	if got.stdout != "a b\n" || got.stderr != "oops\n" || got.ExitCode != 4 {
		t.Errorf("got %+v", got)
	}
	b.shell("echo " + strings.Repeat("x", 200_000) + " | wc -c").prints("200001")
	b.shell("a\x00b").stops(job.CodeInvalidInput, "NUL")
	b.shell(`sleep 600 & echo $! > /tmp/pid; echo started`).prints("started")
	b.shell(`kill -0 $(cat /tmp/pid) && echo alive`).prints("alive")
	b.shell(`for p in /proc/[0-9]*; do [ "$(cat $p/comm 2>/dev/null)" = node ] && kill -9 ${p#/proc/}; done; ` +
		`true`).prints()
	b.run(`console.log('the session outlives killall node')`).prints("the session outlives killall node")
}

func TestKillEndsChildrenAndSparesTheSession(t *testing.T) {
	t.Parallel()
	b := newBox(t, boxOptions{})
	b.shell(`sleep 600 & echo $! > /tmp/earlier`).prints()
	got := b.run(`import fs from 'node:fs'; import { spawn } from 'node:child_process';
		fs.writeFileSync('/tmp/child', String(spawn('sleep', ['600'], { detached: true }).pid));
		fs.writeFileSync('files/whole.txt', 'whole');
		fs.writeSync(fs.openSync('files/half.txt', 'w'), 'ha');
		process.on('SIGTERM', () => {});
		console.log('`+stopWord+`'); for (;;);`).stops(job.CodeCanceled, "").changes("half.txt created ha",
		"whole.txt created whole")
	if got.stdout != stopWord+"\n" {
		t.Errorf("output before the kill: %q", got.stdout)
	}
	b.shell(`kill -0 $(cat /tmp/child) 2>/dev/null || echo dead; kill -0 $(cat /tmp/earlier) && echo alive; `+
		`ls files`).prints("dead", "alive", "half.txt", "whole.txt")
	b.shell(`echo `+stopWord+`; yes`).stops(job.CodeCanceled, "")
	b.run(`console.log('on')`).prints("on")
}

func TestAgentThatDoesNotConfirmAKillLosesItsContainer(t *testing.T) {
	t.Parallel()
	b := newBox(t, boxOptions{})
	b.template.Setup = json.RawMessage(`{"functions":["armed"]}`)
	stopAgent := func(ctx context.Context, attempt *backend.Attempt) backend.Outcome {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		attempt.Call = func(context.Context, string, json.RawMessage) (json.RawMessage, error) {
			time.AfterFunc(2*time.Second, cancel)
			return json.RawMessage(`{"value":null}`), nil
		}
		return b.container.Run(ctx, attempt)
	}
	b.attempt(`await armed(); for (;;) process.kill(process.ppid, 'SIGSTOP')`, stopAgent).stops(job.CodeCanceled, "")
	if !b.container.Lost() {
		t.Error("the container is still trusted")
	}
}

func TestGuestThatEndsTheAgent(t *testing.T) {
	t.Parallel()
	b := newBox(t, boxOptions{})
	b.run(`process.kill(process.ppid, 'SIGKILL'); for (;;);`).stops(job.CodeExit, "container ended")
	if !b.container.Lost() {
		t.Error("the container is not reported lost")
	}
}

func TestLimits(t *testing.T) {
	t.Parallel()
	b := newBox(t,
		boxOptions{workspace: workspace.Config{Limits: job.Limits{Memory: 96 << 20, Disk: 4 << 20, Files: 50}}})
	for _, code := range []string{
		`const all = []; for (;;) all.push(Buffer.alloc(1 << 20, 1))`,
		`const all = []; for (;;) all.push({ n: all.length })`,
	} {
		if got := b.run(code).stops(job.CodeMemory, "96 MiB"); got.stderr != "" {
			t.Errorf("V8's report is in stderr: %.300s", got.stderr)
		}
	}
	for _, name := range []string{"/tmp/big", "files/big", "big"} {
		b.run(`import fs from 'node:fs'; for (let i = 0; i < 20; `+
			`i++) fs.appendFileSync('`+name+`', Buffer.alloc(1 << 20))`).stops(job.CodeLimit, "disk limit of 4 MiB")
		b.shell("rm -f " + name).prints()
	}
	b.run(`import fs from 'node:fs'; for (let i = 0; i < 80; i++) fs.writeFileSync('/tmp/f' + i, `+
		`'')`).stops(job.CodeLimit, "file limit of 50")
	b.run(`console.log('on')`).prints("on")
}

func TestForkBombIsContained(t *testing.T) {
	b := newBox(t, boxOptions{})
	b.shell(`bomb() { while :; do sleep 600 & done; }; bomb & bomb & sleep 600`).stops(job.CodeLimit, "512 processes")
	b.run(`import { spawn } from 'node:child_process';
		for (;;) spawn('sleep', ['600'], { detached: true, stdio: 'ignore' }).on('error',
			() => {})`).stops(job.CodeLimit, "512 processes")
	b.shell(`cat /proc/[0-9]*/comm 2>/dev/null | grep -c sleep || true`).prints("0")
	b.run(`console.log('on')`).prints("on")
}
