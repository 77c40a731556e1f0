package jsandbox_test

import (
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/job"
)

// TestServerCases runs frameworks and clients against each other, with no permission for the network.
func TestServerCases(t *testing.T) {
	s, hasRegistry := sandbox, os.Getenv("JSANDBOX_TEST_ALL") == "1" || *record
	if hasRegistry {
		s = sandboxWithRealRegistry(t)
	}
	forEachCase(t, "testdata/cases/servers.jsonl", func(t *testing.T, c recordedCase) {
		if len(c.Dependencies) > 0 && !hasRegistry {
			t.Skip("needs the real npm registry: set JSANDBOX_TEST_ALL=1")
		}
		result, err := s.Run(t.Context(),
			jsandbox.Job{Code: c.Code, Dependencies: c.Dependencies, Value: job.IgnoreValue})
		if err != nil {
			t.Fatal(err)
		}
		c.check(t, result)
	})
}

func freePort(t testing.TB) int {
	return int(netip.MustParseAddrPort(dockertest.FreeAddress(t)).Port())
}

// visit asks a published port for a path, as a program of the host would. It returns the body or the error.
func visit(port int, path string) string {
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: time.Minute}
	response, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d%s", port, path))
	if err != nil {
		return "failed: " + err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}

// startServer leaves a script running whose handler has the arguments q and r.
func startServer(t testing.TB, session *jsandbox.Session, port int, handler string) {
	t.Helper()
	code := fmt.Sprintf("console.log('up'); require('http').createServer((q, r) => { %s }).listen(%d)", handler, port)
	result, err := session.Run(t.Context(), jsandbox.Job{Code: code, ListenOnPort: port})
	if err != nil || result.Error != nil || result.Backend != job.BackendWasm {
		t.Fatalf("got %+v, %v", result, err)
	}
}

func TestASessionPublishesItsServer(t *testing.T) {
	session, port := openSession(t, sandbox, jsandbox.SessionOptions{}), freePort(t)
	startServer(t, session, port, `console.log(q.url); r.end(require('fs').readFileSync('.' + q.url))`)
	mustExec(t, session, "echo later > page")
	compareLines(t, visit(port, "/page"), "later\n")
	result, _ := session.Run(t.Context(),
		jsandbox.Job{Code: fmt.Sprintf("console.log(await (await fetch('http://localhost:%d/page')).text())", port)})
	wantOutput(t, result, "later\n\n")
	compareLines(t, mustExec(t, session, "cat output.log").Stdout, "up\n/page\n/page\n")

	startServer(t, session, port, `r.end('second')`)
	compareLines(t, visit(port, "/"), "second")
	compareLines(t, mustExec(t, session, "cat output.log").Stdout, "up\n")

	_ = session.Close()
	if got := visit(port, "/"); !strings.Contains(got, "refused") {
		t.Errorf("after the session's end the port gives %q", got)
	}
}

func TestADeclaredPortLeadsToAServerOfTheShell(t *testing.T) {
	port := freePort(t)
	session := openSession(t, sandbox, jsandbox.SessionOptions{Port: port})
	if got := visit(port, "/"); !strings.HasPrefix(got, "failed") {
		t.Errorf("with no server the port gives %q", got)
	}
	mustExec(t, session, fmt.Sprintf(`node -e "require('http').createServer((_, r) => r.end('hi'))
		.listen(%d, () => console.log('up'))" > log & until grep -qs up log; do sleep 0.01; done`, port))
	compareLines(t, visit(port, "/"), "hi")

	_, err := sandbox.OpenSession(t.Context(), jsandbox.SessionOptions{Port: port})
	wantRefusal(t, err, job.CodeInvalidInput, "is taken")
	result, _ := session.Run(t.Context(),
		jsandbox.Job{Code: fmt.Sprintf("require('net').createServer().listen(%d)", port), ListenOnPort: port})
	wantCode(t, result, job.CodeException, "EADDRINUSE")
}

func TestAServerThatDoesNotStartSaysWhy(t *testing.T) {
	session, port := openSession(t, sandbox, jsandbox.SessionOptions{}), freePort(t)
	listen := fmt.Sprintf("require('net').createServer().listen(%d", port)
	for _, c := range []struct {
		code    string
		timeout time.Duration
		want    job.ErrorCode
		part    string
	}{
		{"throw new Error('no config')", 0, job.CodeException, "no config"},
		{listen + ", () => { throw new Error('no database') })", 0, job.CodeException, "no database"},
		{"console.log('done')", 0, job.CodeExit, "without listening"},
		{listen + " - 1)", 200 * time.Millisecond, job.CodeTimeout, "Nothing listened"},
	} {
		result, _ := session.Run(t.Context(),
			jsandbox.Job{Code: c.code, ListenOnPort: port, Limits: jsandbox.Limits{Timeout: c.timeout}})
		wantCode(t, result, c.want, c.part)
	}
}

func TestARunawayHandlerIsStopped(t *testing.T) {
	for name, c := range map[string]struct{ handler, logged string }{
		"a loop":   {"for (;;);", "without a pause"},
		"promises": {"(async () => { for (;;) await 0 })()", "without a pause"},
		"memory":   {"for (const kept = []; ; ) kept.push(Buffer.alloc(1 << 20, 1))", "memory"},
		"a throw":  {"throw new Error('broken')", "Error: broken"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			limits := jsandbox.Limits{Timeout: 2 * time.Second, Memory: 32 << 20}
			session, port := openSession(t, sandbox, jsandbox.SessionOptions{Limits: limits}), freePort(t)
			startServer(t, session, port, "if (q.url === '/') return r.end('fine');"+c.handler)
			compareLines(t, visit(port, "/"), "fine")
			if got := visit(port, "/away"); !strings.HasPrefix(got, "failed") || strings.Contains(got, "Timeout") {
				t.Errorf("got %q, want the connection closed", got)
			}
			mustExec(t, session, fmt.Sprintf("until grep -q '%s' output.log; do sleep 0.01; done", c.logged))
			startServer(t, session, port, "r.end('again')")
			compareLines(t, visit(port, "/"), "again")
		})
	}
}

func TestAServersLogStaysSmall(t *testing.T) {
	session, port := openSession(t, sandbox, jsandbox.SessionOptions{}), freePort(t)
	startServer(t, session, port, "for (let i = 0; i < 12; i++) console.log('x'.repeat(1e6)); r.end('logged')")
	compareLines(t, visit(port, "/"), "logged")
	mustExec(t, session, "size=$(wc -c < output.log); test $size -gt 0 -a $size -lt 8400000")
}

func TestNobodyElseReachesAJobsServer(t *testing.T) {
	port := freePort(t)
	probe := notify(func() {
		if got := visit(port, "/"); !strings.Contains(got, "refused") {
			t.Errorf("the host got %q", got)
		}
		for allow, want := range map[string]string{"none": "ERR_ACCESS_DENIED\n", "127.0.0.1": "ECONNREFUSED\n"} {
			other, _ := sandbox.Run(t.Context(), jsandbox.Job{Permissions: allowing(allow), Value: job.IgnoreValue,
				Code: fmt.Sprintf("require('net').connect(%d).on('error', (e) => console.log(e.code))", port)})
			compareLines(t, other.Stdout, want)
		}
	})
	wantOutput(t, run(t, jsandbox.Job{Functions: map[string]jsandbox.Function{"probe": probe}, Code: fmt.Sprintf(`
		const server = require('net').createServer((s) => s.end('mine')).listen(%d);
		await probe();
		console.log(await require('stream/consumers').text(require('net').connect(server.address().port)));
		server.close()`, port)}), "mine\n")
}

func TestAPortOfLocalhostIsClosedUntilTheJobListens(t *testing.T) {
	port := freePort(t)
	start := fmt.Sprintf(`import http from 'node:http'; const port = %d, url = 'http://127.0.0.1:' + port;`, port)
	remedy := fmt.Sprintf(`"127.0.0.1:%d" in Permissions.Net`, port)
	onBothBackends(t, func(t *testing.T, box *jsandbox.Sandbox, _ bool) {
		internet := &fakeInternet{}
		box.UseNetwork(internet, internet)
		try := func(code string) *jsandbox.Result {
			result, _ := box.Run(t.Context(), jsandbox.Job{
				Code: start + code, Value: job.IgnoreValue, Permissions: allowing(job.Public),
			})
			return result
		}
		wantOutput(t, try(`await fetch(url).catch((e) => console.log(e.name))`), "PermissionDenied\n")
		const parent = `(await import('node:child_process')).spawn('sleep', ['0']);`
		waited := try(parent + `const server = http.createServer((_, response) => response.end('up'));
			const get = () => fetch(url).then((response) => response.text(), ({ cause }) => cause.code);
			console.log(await get());
			await new Promise((resolve) => server.listen(port, resolve));
			console.log(await get());
			server.close();`)
		if wantOutput(t, waited, "ECONNREFUSED\nup\n"); len(waited.Notes) > 0 {
			t.Errorf("a wait that succeeded has the notes %q", waited.Notes)
		}
		caught := try(`http.createServer().listen(port + 1).unref();
			http.get(url).on('error', (e) => console.log(e.code, e.errno, e.address, e.port === port))`)
		wantOutput(t, caught, "ECONNREFUSED -111 127.0.0.1 true\n")
		if !strings.Contains(strings.Join(caught.Notes, ""), remedy) {
			t.Errorf("the notes %q lack the remedy", caught.Notes)
		}
		wantCode(t, try(parent+`await fetch(url)`), job.CodePermission, remedy, "ECONNREFUSED")
		if len(internet.dialled) > 0 {
			t.Errorf("dialled %v", internet.dialled)
		}
	})
}

func TestTheShellWaitsForAServerAndTalksToIt(t *testing.T) {
	session := openSession(t, sandbox, jsandbox.SessionOptions{Permissions: allowing("none")})
	closed := mustExec(t, session, `nc -z localhost 3000; echo $?; (: > /dev/tcp/127.0.0.1/3000) 2>&1; echo $?`,
		"1\nsh: line 1: /dev/tcp/127.0.0.1/3000: Connection refused\n1\n")
	if !strings.Contains(strings.Join(closed.Notes, ""), `"127.0.0.1:3000" in Permissions.Net`) {
		t.Errorf("the notes %q lack the remedy", closed.Notes)
	}
	mustExec(t, session, `node -e 'for (const at of ["a.sock", 3000]) net.createServer((s) => s.pipe(s)).listen(at)' &
		until nc -z localhost 3000; do sleep 0.01; done; test -S a.sock && echo socket
		exec 3<> /dev/tcp/localhost/3000; read -t 0.01 <&3; echo $?; timeout 0.01 cat <&3; echo $?
		echo hello >&3; head -1 <&3; kill $!`, "socket\n142\n124\nhello\n")
}

func TestSocketsObeyTheLimits(t *testing.T) {
	const start = `const net = require('net'), serve = (each) => net.createServer(each).listen(3000);`
	const echo = "serve((s) => s.pipe(s)); const c = net.connect(3000); c.pipe(c).write('a')"
	small, brief := jsandbox.Limits{Memory: 24 << 20}, jsandbox.Limits{Timeout: 300 * time.Millisecond}
	for name, c := range map[string]struct {
		code   string
		limits jsandbox.Limits
		want   job.ErrorCode
	}{
		"a server left open": {"serve()", brief, job.CodeTimeout},
		"an endless echo":    {echo, brief, job.CodeTimeout},
		"an echo, on fuel":   {echo, jsandbox.Limits{Fuel: 2e6}, job.CodeFuel},
		"unread writes": {"serve(); for (const c = net.connect(3000); ; ) c.write(Buffer.alloc(1e6, 1))", small,
			job.CodeMemory},
		"listeners": {"for (;;) net.createServer().listen(0)", jsandbox.Limits{Memory: 8 << 20}, job.CodeMemory},
		"connections": {"serve(); for (let i = 0; i < 5000; i++) net.connect(3000)", jsandbox.Limits{},
			job.CodeLimit},
	} {
		t.Run(name, func(t *testing.T) {
			wantCode(t, run(t, jsandbox.Job{Code: start + c.code, Limits: c.limits}), c.want)
		})
	}
}

func TestAPortMovesToDockerWithItsSession(t *testing.T) {
	port := freePort(t)
	session := openSession(t, sandboxWithDockerAndNpm(t, job.RouteAuto), jsandbox.SessionOptions{Port: port})
	startServer(t, session, port, "require('net'), require('tls'), require('dns'); r.end('embedded')")
	compareLines(t, visit(port, "/"), "embedded")
	result, _ := session.Run(t.Context(), jsandbox.Job{ListenOnPort: port, Code: fmt.Sprintf(
		"require('http2').createServer(); require('http').createServer((_, r) => r.end('Node')).listen(%d)", port)})
	if result.Error != nil || result.Backend != job.BackendDocker {
		t.Fatalf("got %+v", result)
	}
	compareLines(t, visit(port, "/"), "Node")
}
