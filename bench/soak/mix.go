package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strconv"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// kind is one sort of job, how often it comes, and how it must end.
type kind struct {
	weight int
	code   string
	// command is shell text for a session to run in place of code.
	command string
	limits  jsandbox.Limits
	want    job.ErrorCode
	// docker jobs may use it. The others are held to the embedded engine.
	docker, inSession, canceled bool
	// published jobs stay up on a port of the host, and are sent a request.
	published bool
}

const server = `require('http').createServer((_, response) => response.end('ok')).listen(+process.env.PORT || 3000)`

func kinds() []kind {
	brief, small := jsandbox.Limits{Timeout: 15 * time.Millisecond}, jsandbox.Limits{Memory: 8 << 20, Disk: 1 << 20}
	const cp, announced = `const cp = require('child_process');`, server + `.on('listening', () => console.log())`
	const awaitLog = ` > log & until [ -s log ]; do sleep 0.002; done; `
	return []kind{
		{weight: 5000, code: `console.log('hello', { n: input })`},
		{weight: 500, code: `enum E { A } const n: number = await twice(input);
			if (n !== 2 * input + E.A) throw new Error('wrong')`},
		{weight: 500, code: `const fs = require('fs'), name = 'files/' + input;
			fs.writeFileSync(name, 'x'); fs.unlinkSync(name)`},
		{weight: 500, code: `require('fs').openSync('/tmp/left-open', 'w');
			require('zlib').createGzip().write('unfinished')`},
		{weight: 500, code: `const text = input.toLocaleString('de') + new Date().toLocaleString();
			require('crypto').createHash('sha256').update(text).digest()`},
		{weight: 300, code: `await new Promise((done) => setTimeout(done, 2))`, inSession: true},
		{weight: 200, code: `await (await fetch(process.env.SERVER)).text()`},
		{weight: 100, code: `await fetch(process.env.SERVER + '/endless'); process.exit(0)`},
		{weight: 400, code: `null.x`, want: job.CodeException},
		{weight: 400, code: `let a = ;`, want: job.CodeSyntax},
		{weight: 300, code: `Object.prototype.then = () => {}; Array.prototype.push = null; process.exit(3)`,
			want: job.CodeExit},

		{weight: 300, code: cp + `cp.execSync('git status')`, want: job.CodeUnsupported},
		{weight: 100, code: cp + `cp.execSync('seq 100 | sort -r | node -p "fs.readFileSync(0).length"')`},
		{weight: 100, code: cp + `cp.spawn('yes').stdout.once('data', () => process.exit(0)); cp.spawn('node')`},
		{weight: 100, code: `const w = new (require('worker_threads').Worker)('for (;;);', { eval: true });
			w.on('online', () => w.terminate())`},
		{weight: 50, code: cp + `cp.execSync('node -e "for (;;);" | cat')`, limits: brief, want: job.CodeTimeout},
		{weight: 100, command: `node -e 'setInterval(() => console.log(1), 1)'` + awaitLog, inSession: true},
		{weight: 50, command: `npm init -y && npm pkg set scripts.test='seq 1000 | sort | wc -l' && npm test`,
			inSession: true},

		{weight: 100, code: server + `; await (await fetch('http://localhost:3000')).text(); process.exit(0)`},
		{weight: 50, code: cp + `const child = cp.spawn('node', ['-e', "` + announced + `"]);
			child.stdout.once('data', () => require('net').connect(3000, () => child.kill()).on('error', () => {}))`},
		{weight: 50, inSession: true,
			command: `node -e "` + announced + `"` + awaitLog + `curl -sf localhost:3000`},
		{weight: 50, code: server, inSession: true, published: true},

		{weight: 300, code: `require('fs').readFileSync('/etc/passwd')`, want: job.CodePermission},
		{weight: 200, code: `for (;;) {}`, limits: jsandbox.Limits{Fuel: 200_000}, want: job.CodeFuel},
		{weight: 100, code: `twice(1); for (;;) console.log('flood')`, limits: brief, want: job.CodeTimeout},
		{weight: 100, code: `setInterval(() => {}, 1)`, canceled: true, want: job.CodeCanceled},
		{weight: 50, code: `require('crypto').pbkdf2('a', 'b', 1e9, 64, 'sha512', () => {})`,
			limits: brief, want: job.CodeTimeout},
		{weight: 50, code: `for (const all = []; ; ) all.push(new Uint8Array(1e6))`,
			limits: small, want: job.CodeMemory},
		{weight: 50, code: `for (;;) require('fs').appendFileSync('/tmp/big', Buffer.alloc(1e5))`,
			limits: small, want: job.CodeLimit},
		{weight: 10, code: `(function down() { down(); })()`, want: job.CodeException},
		{weight: 6, code: cp + `cp.execSync('ldd --version || true')`, docker: true},
		{weight: 2, code: cp + `cp.execSync('ldd --version; sleep 60')`,
			limits: jsandbox.Limits{Timeout: time.Second}, docker: true, want: job.CodeTimeout},
	}
}

// mix runs jobs against a loopback server and a folder of its own.
type mix struct {
	sandbox *jsandbox.Sandbox
	server  *httptest.Server
	dir     string
	// draws has each kind as often as its weight.
	draws []*kind
}

func newMix(sandbox *jsandbox.Sandbox, withDocker bool) (*mix, error) {
	dir, err := os.MkdirTemp("", "jsandbox-soak-")
	if err != nil {
		return nil, err
	}
	m := &mix{sandbox: sandbox, dir: dir}
	m.server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		chunk := string(make([]byte, 8<<10))
		for _, err := io.WriteString(w, chunk); err == nil && r.URL.Path == "/endless"; {
			_, err = io.WriteString(w, chunk)
		}
	}))
	for _, k := range kinds() {
		for i := 0; i < k.weight && (withDocker || !k.docker); i++ {
			m.draws = append(m.draws, &k)
		}
	}
	return m, nil
}

func (m *mix) close() {
	m.server.Close()
	_ = os.RemoveAll(m.dir)
}

func twice(_ context.Context, args []json.RawMessage) (any, error) {
	var n int
	err := json.Unmarshal(args[0], &n)
	return 2 * n, err
}

func (m *mix) run(ctx context.Context, n int64) error {
	if n%cellsEvery == 0 {
		return m.runCells(ctx, n)
	}
	k := m.draws[rand.New(rand.NewPCG(uint64(n), 0)).IntN(len(m.draws))]
	j := jsandbox.Job{
		Code: k.code, Input: n, Limits: k.limits, FilesDir: m.dir, Route: job.RouteWasm,
		Functions: map[string]jsandbox.Function{"twice": twice}, Env: map[string]string{"SERVER": m.server.URL},
		Permissions: jsandbox.Permissions{Net: []string{m.server.Listener.Addr().String()}},
	}
	if k.docker {
		j.Route = job.RouteAuto
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	if k.canceled {
		defer time.AfterFunc(3*time.Millisecond, cancel).Stop()
	}
	run := m.sandbox.Run
	if k.inSession {
		session, err := m.sandbox.OpenSession(ctx, jsandbox.SessionOptions{})
		if err != nil {
			return err
		}
		defer func() { _ = session.Close() }()
		if run = session.Run; k.command != "" {
			run = func(ctx context.Context, _ jsandbox.Job) (*jsandbox.Result, error) {
				return session.Exec(ctx, jsandbox.Command{Text: k.command})
			}
		}
	}
	if k.published {
		j.ListenOnPort = freePort(n)
		j.Env["PORT"] = strconv.Itoa(j.ListenOnPort)
	}
	result, err := run(ctx, j)
	if err == nil && k.published && result.Error == nil {
		err = visit(j.ListenOnPort)
	}
	if err != nil {
		return err
	}
	if failed := result.Error != nil; failed && result.Error.Code != k.want || !failed && k.want != "" {
		return fmt.Errorf("%s: got %v, want %q", k.code+k.command, result.Error, k.want)
	}
	return nil
}

// freePort returns a port that nothing listens on. It lies below those that the system hands out, and differs
// between jobs that run at once, so that it stays free.
func freePort(n int64) int {
	for port := 20_000 + int(n%10_000); ; port += 1009 {
		if listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port)); err == nil || port > 60_000 {
			if err == nil {
				_ = listener.Close()
			}
			return port
		}
	}
}

// visit leaves its connection open, for the end of the session to close.
func visit(port int) error {
	response, err := http.Get(fmt.Sprint("http://127.0.0.1:", port))
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if text, _ := io.ReadAll(response.Body); string(text) != "ok" {
		return fmt.Errorf("the published server answered %q", text)
	}
	return nil
}
