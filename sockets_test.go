package jsandbox_test

import (
	"context"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"io"
	"net"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

const withSockets = `import net from 'node:net'; import tls from 'node:tls'; import dns from 'node:dns/promises';
	import { once } from 'node:events'; import { text } from 'node:stream/consumers';
	const GET = 'GET /bytes?count=3 HTTP/1.0\r\n\r\n', ask = async (s) => (await text(s.end(GET))).slice(-3);
	const leadsTo = (address) => (_, __, done) => done(null, [{ address, family: 4 }]);`

func TestSocketsAreCheckedAtTheirAddress(t *testing.T) {
	for name, c := range map[string]struct{ allow, code, refused string }{
		"no permission":    {"none", `net.connect(80, 'site.test')`, "site.test:80"},
		"another port":     {"site.test:80", `net.connect(5432, 'site.test')`, "site.test:5432"},
		"loopback":         {"public", `net.connect(6379)`, "localhost:6379"},
		"a private name":   {"public", `tls.connect(443, 'private.test')`, "private.test:443"},
		"a mapped address": {"public", `net.connect(80, '::ffff:10.0.0.7')`, "10.0.0.7:80"},
		"its own lookup": {"site.test", `net.connect({ host: 'site.test', port: 80, lookup: leadsTo('10.0.0.7') })`,
			"10.0.0.7:80"},
		"another name for TLS": {"site.test", `tls.connect(443, 'other.test', { servername: 'site.test' })`,
			"other.test:443"},
		"a WebSocket": {"site.test", `throw (await once(new WebSocket('ws://other.test'), 'error'))[0].error`,
			"other.test:80"},
		"a lookup":         {"site.test", `await dns.lookup('other.test')`, "other.test:443"},
		"a private lookup": {"public", `await dns.resolve4('private.test')`, "private.test:443"},
		"records":          {"site.test", `await dns.resolveTxt('other.test')`, "other.test:443"},
	} {
		t.Run(name, func(t *testing.T) {
			result, dialled := runOnline(t, jsandbox.Job{Code: withSockets + c.code, Permissions: allowing(c.allow)})
			wantCode(t, result, job.CodePermission, c.refused+`" in Permissions.Net`)
			if len(dialled) > 0 {
				t.Errorf("dialled %v", dialled)
			}
		})
	}
}

// The records of a fakeInternet are the same for every name.

func (*fakeInternet) LookupCNAME(_ context.Context, name string) (string, error) { return name, nil }
func (*fakeInternet) LookupNS(context.Context, string) ([]*net.NS, error)        { return nil, nil }
func (*fakeInternet) LookupTXT(context.Context, string) ([]string, error) {
	return []string{"v=1"}, nil
}

func (*fakeInternet) LookupMX(context.Context, string) ([]*net.MX, error) {
	return []*net.MX{{Host: "mail.test.", Pref: 10}}, nil
}

func (*fakeInternet) LookupSRV(context.Context, string, string, string) (string, []*net.SRV, error) {
	return "", []*net.SRV{{Target: "db.test.", Port: 5, Priority: 1, Weight: 2}}, nil
}

func TestSocketsOnline(t *testing.T) {
	const failure = `.catch((e) => e.message)`
	for _, c := range []struct{ code, want string }{
		{`await ask(net.connect(80, 'site.test'))`, `"xxx"`},
		{`await ask(net.connect(80, (await dns.lookup('site.test')).address))`, `"xxx"`},
		{`await once(globalThis.s = net.connect(80, 'site.test'), 'connect').then(() => s.destroy().remotePort)`, `80`},
		{`await once(net.connect(80, 'unknown.test'), 'connect')` + failure, `"getaddrinfo ENOTFOUND unknown.test"`},
		{`await dns.resolve4('site.test')`, `["` + publicAddress + `"]`},
		{`await dns.resolve4('unknown.test')` + failure, `"queryA ENOTFOUND unknown.test"`},
		{`await dns.resolve6('site.test')` + failure, `"queryAaaa ENODATA site.test"`},
		{`await dns.resolveCname('site.test')` + failure, `"queryCname ENODATA site.test"`},
		{`await dns.resolveTxt('site.test')`, `[["v=1"]]`},
		{`await dns.resolve('site.test', 'MX')`, `[{"exchange":"mail.test","priority":10,"type":"MX"}]`},
		{`await dns.resolveSrv('_db._tcp.site.test')`,
			`[{"name":"db.test","port":5,"priority":1,"type":"SRV","weight":2}]`},
		{`await (async () => dns.resolveSoa('site.test'))().catch((e) => e.code)`, `"ERR_SANDBOX_UNSUPPORTED"`},
	} {
		t.Run(c.code, func(t *testing.T) {
			result, _ := runOnline(t, jsandbox.Job{
				Code:        withSockets + "console.log(JSON.stringify(" + c.code + "))",
				Permissions: allowing("site.test:80,*.site.test,unknown.test"),
			})
			wantOutput(t, result, c.want+"\n")
		})
	}
}

func TestSocketsAskForApproval(t *testing.T) {
	var asked []string
	result, dialled := runOnline(t, jsandbox.Job{
		Code: withSockets + `for (const host of ['site.test', 'site.test', 'other.test']) {
			console.log(await ask(net.connect(80, host)).catch((e) => e.name));
		}`,
		ApproveHost: func(_ context.Context, address string) bool {
			asked = append(asked, address)
			return address == "site.test:80"
		},
	})
	wantOutput(t, result, "xxx\nxxx\nPermissionDenied\n")
	if !slices.Equal(asked, []string{"site.test:80", "other.test:80"}) || len(dialled) != 2 {
		t.Errorf("asked about %v, and dialled %v", asked, dialled)
	}
}

// startEcho returns the address of a server that sends back what it gets, and a function that waits for its
// connections to end and returns all that it got.
func startEcho(t *testing.T, config *tls.Config) (address string, received func() string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	t.Cleanup(func() { _ = listener.Close() })
	var got strings.Builder
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_, _ = io.Copy(io.MultiWriter(&got, conn), conn)
			_ = conn.Close()
		}
	})
	return listener.Addr().String(), func() string {
		_ = listener.Close()
		serving.Wait()
		return got.String()
	}
}

func TestReadingEndsOpenSockets(t *testing.T) {
	secure := startOrigin(t, (*httptest.Server).StartTLS)
	ca := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: secure.Certificate().Raw})
	for connect, config := range map[string]*tls.Config{
		"net.connect(7, 'site.test')":                                    nil,
		"tls.connect(7, 'site.test', { ca, servername: 'example.com' })": secure.TLS,
	} {
		t.Run(connect[:3], func(t *testing.T) {
			address, received := startEcho(t, config)
			internet := &fakeInternet{server: address}
			sandbox.UseNetwork(internet, internet)
			defer sandbox.UseNetwork(nil, nil)
			wantOutput(t, run(t, jsandbox.Job{
				FilesDir: folderWithSecret(t), Permissions: untilRead,
				Code: withFS + withSockets + fmt.Sprintf(`const ca = %q, connect = () => %s, socket = connect();
				socket.write('harmless');
				await once(socket, 'data');
				socket.write(fs.readFileSync('files/secret.csv'));
				const refusals = [(await once(socket, 'error'))[0], (await once(connect(), 'error'))[0],
					await dns.lookup('site.test').catch((e) => e), await dns.resolveTxt('site.test').catch((e) => e)];
				console.log(refusals.map((e) => e.message.includes('read /workspace/files/secret.csv')).join());
				const own = net.createServer((s) => s.end('still mine')).listen(0).unref();
				console.log(await text(net.connect(own.address().port)))`, ca, connect),
			}), "true,true,true,true\nstill mine\n")
			if got := received(); got != "harmless" {
				t.Errorf("the server got %q", got)
			}
		})
	}
}

func TestWhatWasWrittenLeavesAfterTheExit(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	received := make(chan int64, 1)
	go func() {
		defer close(received)
		if conn, err := listener.Accept(); err == nil {
			size, _ := io.Copy(io.Discard, conn)
			_ = conn.Close()
			received <- size
		}
	}()
	wantOutput(t, run(t, jsandbox.Job{Permissions: allowing(listener.Addr().String()), Code: withSockets + fmt.Sprintf(
		`net.connect(%d, '127.0.0.1').write(Buffer.alloc(3e6), () => process.exit())`,
		listener.Addr().(*net.TCPAddr).Port)}), "")
	if size := <-received; size != 3e6 {
		t.Errorf("%d bytes arrived", size)
	}
}

func TestAClientNeverAgreesOnHTTP2(t *testing.T) {
	config := startOrigin(t, (*httptest.Server).StartTLS).TLS.Clone()
	config.NextProtos = []string{"h2", "http/1.1"}
	address, _ := startEcho(t, config)
	host, port, _ := net.SplitHostPort(address)
	wantOutput(t, run(t, jsandbox.Job{Permissions: allowing(address), Code: withSockets + fmt.Sprintf(`
		const socket = tls.connect(%s, %q, { ALPNProtocols: ['h2', 'http/1.1'], rejectUnauthorized: false });
		await once(socket, 'secureConnect');
		console.log(socket.destroy().alpnProtocol)`, port, host)}), "http/1.1\n")
}

func TestMocksOfPrivateHandlesAreSignalled(t *testing.T) {
	for _, code := range []string{
		`net.connect(3000)._handle.connect = () => {}`,
		`net.Socket.prototype.connect = () => {}; await fetch('http://localhost:3000')`,
	} {
		wantCode(t, run(t, jsandbox.Job{Code: withSockets + code}), job.CodeUnsupported, "mocking", "node:http")
	}
}
