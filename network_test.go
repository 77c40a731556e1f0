package jsandbox_test

import (
	"context"
	"fmt"
	"net"
	"net/http/httptest"
	"net/netip"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// publicAddress is only a label: fakeInternet leads it to a loopback server, and dials nothing else.
const publicAddress = "93.184.215.14"

type fakeInternet struct {
	server string

	mu      sync.Mutex
	dialled []string
	open    int
}

func (f *fakeInternet) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	address, known := map[string]string{
		"site.test": publicAddress, "other.test": publicAddress, "private.test": "10.0.0.7", "loop.test": "127.0.0.1",
	}[host]
	if !known {
		return nil, &net.DNSError{Name: host, IsNotFound: true}
	}
	return []netip.Addr{netip.MustParseAddr(address)}, nil
}

func (f *fakeInternet) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, network, f.server)
	f.mu.Lock()
	defer f.mu.Unlock()
	f.dialled = append(f.dialled, address)
	if err != nil {
		return nil, err
	}
	f.open++
	return countedConn{conn, sync.OnceFunc(func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.open--
	})}, nil
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

func (c countedConn) CloseWrite() error { return c.Conn.(*net.TCPConn).CloseWrite() }

// leftovers describes the connections and goroutines of requests that are still there.
func (f *fakeInternet) leftovers() string {
	stacks := make([]byte, 1<<20)
	for stack := range strings.SplitSeq(string(stacks[:runtime.Stack(stacks, true)]), "\n\n") {
		for _, mark := range []string{"ops/http.", "ops/sockets.", "ops/zlib.", "netpolicy.", "http.(*persistConn)",
			"http.(*Transport)"} {
			if strings.Contains(stack, mark) {
				return stack
			}
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.open > 0 {
		return fmt.Sprint(f.open, " open connections")
	}
	return ""
}

// runOnline runs a job against a fakeInternet, and returns the addresses that it dialled. It fails
// the test if anything outlives the job, so its callers cannot be parallel.
func runOnline(t *testing.T, j jsandbox.Job) (*jsandbox.Result, []string) {
	t.Helper()
	internet := &fakeInternet{server: startOrigin(t, (*httptest.Server).Start).Listener.Addr().String()}
	sandbox.UseNetwork(internet, internet)
	defer sandbox.UseNetwork(nil, nil)
	j.Code = "import http from 'node:http'; import https from 'node:https';" + j.Code
	result := run(t, j)
	for patience := time.Now().Add(20 * time.Second); internet.leftovers() != ""; time.Sleep(5 * time.Millisecond) {
		if time.Now().After(patience) {
			t.Fatal("left behind:", internet.leftovers())
		}
	}
	internet.mu.Lock()
	defer internet.mu.Unlock()
	return result, slices.Clone(internet.dialled)
}

func allowing(list string) jsandbox.Permissions { return jsandbox.Permissions{Net: []string{list}} }

func TestRefusedHostsAreNeverDialled(t *testing.T) {
	const via = "http://site.test/redirect?status=302&to="
	for name, c := range map[string]struct{ allow, code, refused string }{
		"no permission":       {"none", `await fetch('http://site.test/')`, "site.test:80"},
		"another host":        {"site.test", `await fetch('https://other.test/')`, "other.test:443"},
		"another port":        {"site.test:80", `await fetch('http://site.test:8080/')`, "site.test:8080"},
		"a private address":   {"public", `await fetch('http://10.0.0.7/')`, "10.0.0.7:80"},
		"a respelled address": {"public", `http.get({ host: '0x7f.1' })`, "127.0.0.1:80"},
		"a private name":      {"public", `await fetch('http://private.test/')`, "private.test:80"},
		"a loopback name":     {"public", `https.get('https://loop.test/')`, "loop.test:443"},
		"a forged Host": {"site.test", `http.get('http://other.test/', { headers: { host: 'site.test' } })`,
			"other.test:80"},
		"redirected to a host":   {"site.test", `await fetch('` + via + `http://other.test/')`, "other.test:80"},
		"redirected to a name":   {"public", `await fetch('` + via + `http://private.test/')`, "private.test:80"},
		"redirected to loopback": {"public", `await fetch('` + via + `http://[::1]:8080/')`, "[::1]:8080"},
		"with a body on its way": {"none",
			`await fetch('http://site.test/', { method: 'POST', duplex: 'half', body: new ReadableStream() })`,
			"site.test:80"},
		"with a write on its way": {"none", `http.request('http://site.test/', { method: 'POST' }).write('a')`,
			"site.test:80"},
	} {
		t.Run(name, func(t *testing.T) {
			result, dialled := runOnline(t, jsandbox.Job{Code: c.code, Permissions: allowing(c.allow)})
			e := result.Error
			if e == nil || e.Code != job.CodePermission || e.Name != "PermissionDenied" ||
				!strings.Contains(e.Message, c.refused+`" in Permissions.Net`) {
				t.Errorf("got %+v, want a refusal that names the option for %s", e, c.refused)
			}
			var want []string
			if strings.Contains(c.code, via) {
				want = []string{publicAddress + ":80"}
			}
			if !slices.Equal(dialled, want) {
				t.Errorf("dialled %v, want %v", dialled, want)
			}
		})
	}
}

func TestHostileResponsesEndWithinTheLimits(t *testing.T) {
	const (
		keep    = `await (await fetch('http://site.test/endless%s')).arrayBuffer()`
		discard = `for await (const piece of (await fetch('http://site.test/endless%s')).body);`
	)
	small, brief := jsandbox.Limits{Memory: 32 << 20}, jsandbox.Limits{Timeout: 300 * time.Millisecond}
	for name, c := range map[string]struct {
		code   string
		limits jsandbox.Limits
		want   job.ErrorCode
	}{
		"endless and kept":      {fmt.Sprintf(keep, ""), small, job.CodeMemory},
		"endless and discarded": {fmt.Sprintf(discard, ""), brief, job.CodeTimeout},
		"endless, on fuel":      {fmt.Sprintf(discard, ""), jsandbox.Limits{Fuel: 5_000_000}, job.CodeFuel},
		"endless, by http":      {`http.get('http://site.test/endless', (r) => r.toArray())`, small, job.CodeMemory},
		"a terabyte":            {fmt.Sprintf(keep, "?length=1099511627776"), small, job.CodeMemory},
		"a gzip bomb":           {fmt.Sprintf(keep, "?as=gzip"), small, job.CodeMemory},
		"a zstd bomb":           {fmt.Sprintf(keep, "?as=zstd"), small, job.CodeMemory},
		"a Brotli bomb":         {fmt.Sprintf(keep, "?as=br"), small, job.CodeMemory},
		"a bomb discarded":      {fmt.Sprintf(discard, "?as=gzip"), brief, job.CodeTimeout},
		"no answer":             {`await fetch('http://site.test/silent')`, brief, job.CodeTimeout},
		"a stalled body":        {`await (await fetch('http://site.test/stalled')).text()`, brief, job.CodeTimeout},
		"a stalled upload": {`http.request('http://site.test/', { method: 'POST' }).write('a')`, brief,
			job.CodeTimeout},
		"a flood of requests": {`for (;;) fetch('http://site.test/silent')`, jsandbox.Limits{Memory: 16 << 20},
			job.CodeMemory},
	} {
		t.Run(name, func(t *testing.T) {
			result, _ := runOnline(t, jsandbox.Job{Code: c.code, Limits: c.limits, Permissions: allowing("public")})
			if result.Error == nil || result.Error.Code != c.want {
				t.Errorf("got %+v, want the code %s", result.Error, c.want)
			}
		})
	}
}

func TestRequestsOnline(t *testing.T) {
	for name, c := range map[string]struct {
		code, want string
		dials      int
	}{
		"one connection of each client serves requests in turn": {
			`for (let i = 0; i < 5; i++) await (await fetch('http://site.test/bytes?count=100000')).text();
			const get = () => new Promise((done) => http.get('http://site.test/', (r) => r.resume().req.on('close',
				() => done(r.req.reusedSocket))));
			console.log(await get(), await get())`, "false true", 2,
		},
		"an unread body does not hold the job": {`console.log((await ` +
			`fetch('http://site.test/endless?as=gzip')).status)`, "200", 1},
		"a download larger than the memory": {
			`let size = 0;
			for await (const piece of (await fetch('http://site.test/endless')).body) if ((size += piece.length) >
				100e6) break;
			console.log('done')`, "done", 1,
		},
		"an unknown name": {
			`await fetch('http://unknown.test/').catch(({ cause }) => console.log(cause.message, ` +
				`JSON.stringify(cause)))`,
			`getaddrinfo ENOTFOUND unknown.test {"errno":-3008,"code":"ENOTFOUND","syscall":"getaddrinfo",` +
				`"hostname":"unknown.test"}`, 0,
		},
		"a refusal can be caught": {`await fetch('http://private.test/').catch((e) => console.log(e.name, e.cause))`,
			"PermissionDenied undefined", 0},
	} {
		t.Run(name, func(t *testing.T) {
			result, dialled := runOnline(t,
				jsandbox.Job{Code: c.code, Limits: jsandbox.Limits{Memory: 32 << 20}, Permissions: allowing("public")})
			if result.Error != nil || result.Stdout != c.want+"\n" || len(dialled) != c.dials {
				t.Errorf("got %q and %+v after %d dials, want %q after %d", result.Stdout, result.Error, len(dialled),
					c.want, c.dials)
			}
		})
	}
}
