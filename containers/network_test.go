package containers_test

import (
	"context"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
)

// pretendNet has one public name, example.com, whose ports lead to the test's own servers.
type pretendNet map[string]net.Listener

func (pretendNet) LookupNetIP(_ context.Context, _, host string) ([]netip.Addr, error) {
	switch host {
	case "example.com":
		return []netip.Addr{netip.MustParseAddr("93.184.215.14")}, nil
	case "private.example.com":
		return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
	}
	return nil, &net.DNSError{IsNotFound: true}
}

func (p pretendNet) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	if _, port, _ := net.SplitHostPort(address); p[port] != nil {
		return net.Dial("tcp", p[port].Addr().String())
	}
	return nil, net.ErrClosed
}

func echoRequest(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_, _ = fmt.Fprintf(w, "%s %s%s %s", r.Method, r.Host, r.URL, body)
}

func networkedBox(t *testing.T) *box {
	t.Helper()
	plain, secure := httptest.NewServer(http.HandlerFunc(echoRequest)),
		httptest.NewTLSServer(http.HandlerFunc(echoRequest))
	t.Cleanup(plain.Close)
	t.Cleanup(secure.Close)
	counter := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = counter.Close() })
	go func() {
		for conn, err := counter.Accept(); err == nil; conn, err = counter.Accept() {
			count, _ := io.Copy(io.Discard, conn)
			_, _ = fmt.Fprint(conn, count)
			_ = conn.Close()
		}
	}()
	world := pretendNet{"80": plain.Listener, "443": secure.Listener, "7": counter}
	b := newBox(t, boxOptions{network: netpolicy.Config{
		Allow: []string{job.Public}, Resolver: world, Dialer: world,
		Services: map[int]http.Handler{3000: http.HandlerFunc(echoRequest)},
	}})
	b.template.Env["CA"] = string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw}))
	return b
}

func TestNodeReachesOut(t *testing.T) {
	t.Parallel()
	b := networkedBox(t)
	b.run(`import https from 'node:https'; import net from 'node:net'; import dns from 'node:dns';
		import { text } from 'node:stream/consumers';
		import { promisify } from 'node:util';
		const get = async (url, init) => (await fetch(url, init)).text();
		console.log(await get('http://example.com/a?b', { method: 'POST', body: 'x' }));
		console.log((await get('http://example.com/', { method: 'PUT', body: 'x'.repeat(8e6) })).length);
		console.log(new Set(await Promise.all(Array.from({ length: 100 }, () => get('http://example.com/')))).size);
		console.log(await text(await new Promise((resolve) => https.get('https://example.com/s', { ca:
			process.env.CA }, resolve))));
		console.log(await text(net.connect(7, 'example.com').end('half closed')));
		console.log(await get('http://localhost:3000/call'));
		console.log(await dns.promises.lookup('example.com'), await promisify(dns.resolve4)('example.com'),
			await promisify(dns.lookup)('example.com'));`,
	).prints("POST example.com/a?b x", "8000017", "1", "GET example.com/s ", "11", "GET localhost:3000/call ",
		"{ address: '93.184.215.14', family: 4 } [ '93.184.215.14' ] { address: '93.184.215.14', family: 4 }")

	b.run(`import dns from 'node:dns/promises'; import http from 'node:http';
		const tell = (promise) => promise.catch((e) => console.log(e.name, e.cause?.code ?? e.message));
		await tell(fetch('http://private.example.com/'));
		await tell(new Promise((_, reject) => http.get('http://127.0.0.1:8125/').on('error', reject)));
		await tell(dns.lookup('private.example.com').catch((e) => { throw Object.assign(e, { message: 'lookup' }) }));
		await tell(fetch('http://absent.example.com/'));
		await tell(fetch('http://example.com:81/'));
		await tell(fetch('https://example.com/'));`,
	).prints(
		`PermissionDenied Requires net access to "private.example.com:80", which is not a public address: `+
			`run again with "private.example.com:80" in Permissions.Net`,
		`PermissionDenied Requires net access to "127.0.0.1:8125", which is not a public address: `+
			`run again with "127.0.0.1:8125" in Permissions.Net`,
		"PermissionDenied lookup", "TypeError ENOTFOUND", "TypeError ECONNREFUSED",
		"TypeError DEPTH_ZERO_SELF_SIGNED_CERT")
}

func TestChildrenAndWorkersReachOut(t *testing.T) {
	t.Parallel()
	b := networkedBox(t)
	b.run(`import { execFile, execSync, spawnSync } from 'node:child_process';
		import { Worker } from 'node:worker_threads';
		const code = "fetch('http://example.com/').then((r) => r.text()).then(console.log)";
		process.stdout.write(execSync('node', { input: code }));
		process.stdout.write(spawnSync(process.execPath, ['-e', code], { env: {} }).stdout);
		process.stdout.write(await new Promise((resolve) => execFile('node', ['-e', code], (_,
			stdout) => resolve(stdout))));
		new Worker(code, { eval: true });`,
	).prints("GET example.com/ ", "GET example.com/ ", "GET example.com/ ", "GET example.com/ ")
}

func TestOtherProgramsUseTheProxy(t *testing.T) {
	t.Parallel()
	b := networkedBox(t)
	const ask = `ask() { bash -c 'exec 3<>/dev/tcp/127.0.0.1/${http_proxy##*:}; printf "$0" >&3; ` +
		`cat <&3' "$1" | tail -n 1; }; `
	b.shell(ask + `[ "$http_proxy" = "$HTTPS_PROXY" ] && ask 'GET http://example.com/p HTTP/1.1\r\nHost: ` +
		`example.com\r\n\r\n'`).prints("GET example.com/p ")
	b.shell(ask + `ask 'CONNECT example.com:80 HTTP/1.1\r\n\r\nGET /t HTTP/1.0\r\n\r\n'`).prints("GET /t ")
	b.shell(ask + `ask 'GET http://localhost:3000/health HTTP/1.0\r\n\r\n'`).prints("GET /health ")
	b.shell(ask + `ask 'CONNECT private.example.com:443 HTTP/1.1\r\n\r\n' | cut -c1-37`).prints("PermissionDenied: " +
		"Requires net access")
	b.shell(ask + `ask 'GET http://localhost:8125/ HTTP/1.0\r\n\r\n' | wc -c`).prints("0")
	b.shell(ask + `ask 'nonsense\r\n\r\n' | cut -c1-17`).prints("This is the proxy")
}

func freePort(t *testing.T) int {
	return int(netip.MustParseAddrPort(dockertest.FreeAddress(t)).Port())
}

func get(t *testing.T, port int) string {
	t.Helper()
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true}}
	response, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d/", port))
	if err != nil {
		t.Error(err)
		return ""
	}
	defer func() { _ = response.Body.Close() }()
	return string(must(io.ReadAll(response.Body)))
}

func TestServer(t *testing.T) {
	t.Parallel()
	b, port := networkedBox(t), freePort(t)
	var traffic atomic.Int64
	if err := b.container.Publish(port, func() { traffic.Add(1) }); err != nil {
		t.Fatal(err)
	}
	server := func(reply, host string) string {
		return fmt.Sprintf(`import http from 'node:http';
			http.createServer(async (_, response) => { console.log('served');
				response.end(%s) }).listen(%d%s, () => console.log('up'))`, reply, port, host)
	}
	if got := b.serve(server(`await (await fetch('http://example.com/relayed')).text()`, ""), port); !got.Listening {
		t.Fatalf("got %+v", got)
	}
	if got := get(t, port); got != "GET example.com/relayed " || traffic.Load() == 0 {
		t.Errorf("got %q, with %d signs of traffic", got, traffic.Load())
	}
	b.shell(`cat output.log`).prints("up", "served").changes()
	b.run(`console.log('`+stopWord+`'); for (;;);`).stops(job.CodeCanceled, "")
	b.run(fmt.Sprintf(`console.log(await (await fetch('http://localhost:%d/')).text())`,
		port)).prints("GET example.com/relayed ")

	b.serve(server(`'x'.repeat(3e6)`, ", 'localhost'"), port)
	var clients sync.WaitGroup
	for range 8 {
		clients.Go(func() {
			if got := get(t, port); len(got) != 3e6 {
				t.Errorf("the second server sent %d bytes", len(got))
			}
		})
	}
	clients.Wait()

	if got := b.serve(`console.log('starting'); throw new Error('no')`, port); got.Listening || got.Thrown == nil ||
		got.stdout != "starting\n" {
		t.Errorf("a server that died gave %+v", got)
	}
	wantError(t, newBox(t, boxOptions{}).container.Publish(port, func() {}), job.CodeInvalidInput, "taken")
	_ = b.container.Close()
	_ = must(net.Listen("tcp", fmt.Sprintf("127.0.0.1:%d", port))).Close()
}
