package netpolicy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/job"
)

// world is a pretend network. Whatever is dialled, the connection is a pipe to handler.
type world struct {
	handler http.HandlerFunc

	mu                sync.Mutex
	lookedUp, dialled []string
}

func (w *world) LookupNetIP(_ context.Context, _, host string) (addrs []netip.Addr, _ error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if host == "rebind.test" && slices.Contains(w.lookedUp, host) {
		host = "private.test"
	}
	w.lookedUp = append(w.lookedUp, host)
	for text := range strings.FieldsSeq(map[string]string{
		"public.test": "8.8.8.8", "a.public.test": "8.8.8.8", "rebind.test": "8.8.8.8", "xn--bcher-kva.test": "8.8.8.8",
		"private.test": "10.0.0.1", "evil.public.test": "::ffff:10.0.0.1", "link.test": "169.254.1.1",
		"mixed.test": "10.0.0.1 8.8.8.8", "flaky.test": "9.9.9.9 8.8.8.8",
	}[host]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	if addrs == nil {
		return nil, &net.DNSError{IsNotFound: true}
	}
	return addrs, nil
}

func (w *world) DialContext(_ context.Context, _, address string) (net.Conn, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if strings.HasPrefix(address, "9.9.9.9") {
		return nil, syscall.ECONNREFUSED
	}
	w.dialled = append(w.dialled, address)
	return serve(context.Background(), w.handler), nil
}

func newNetwork(t testing.TB, allow string, config Config) (*Network, *world) {
	w := &world{handler: func(w http.ResponseWriter, r *http.Request) {
		if to := r.FormValue("to"); to != "" {
			http.Redirect(w, r, to, http.StatusFound)
		}
	}}
	config.Allow, config.Resolver, config.Dialer = []string{allow}, w, w
	n, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = n.Close() })
	return n, w
}

func hasCode(err error, code job.ErrorCode) bool {
	failure, ok := errors.AsType[*job.Error](err)
	return ok && failure.Code == code
}

func fetch(n *Network, address, host string) (string, error) {
	request, err := http.NewRequest(http.MethodGet, address, nil)
	if err != nil {
		return "", err
	}
	request.Host = host
	response, err := (&http.Client{Transport: n.Transport()}).Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestPolicy(t *testing.T) {
	for _, test := range []struct{ allow, host, dialled string }{
		{"", "public.test", ""},
		{"none", "8.8.8.8", ""},
		{"all", "private.test", "10.0.0.1:443"},
		{"public", "PUBLIC.test.", "8.8.8.8:443"},
		{"public", "2606:4700::1", "[2606:4700::1]:443"},
		{"public", "64:ff9b::8.8.8.8", "[64:ff9b::808:808]:443"},
		{"public", "private.test", ""},
		{"public", "mixed.test", "8.8.8.8:443"},
		{"public", "flaky.test", "8.8.8.8:443"},
		{"public", "rebind.test", "8.8.8.8:443"},
		{"public,10.0.0.0/8", "private.test", "10.0.0.1:443"},
		{"public.test", "a.public.test", ""},
		{"public.test:443", "public.test", "8.8.8.8:443"},
		{"public.test:80", "public.test", ""},
		{"bücher.test", "BÜCHER.test", "8.8.8.8:443"},
		{"private.test", "private.test", "10.0.0.1:443"},
		{"link.test", "link.test", ""},
		{"*.public.test", "a.public.test", "8.8.8.8:443"},
		{"*.public.test", "public.test", ""},
		{"*.ublic.test", "public.test", ""},
		{"*.public.test", "evil.public.test", ""},
		{"127.0.0.1:443", "localhost", "127.0.0.1:443"},
		{"127.0.0.1:443", "0x7f.1", "127.0.0.1:443"},
		{"127.0.0.1:80", "127.0.0.1", ""},
		{"[::1]:443", "[::1]", "[::1]:443"},
		{"::1", "localhost", "[::1]:443"},
		{"10.0.0.0/8:443", "::ffff:10.1.2.3", "10.1.2.3:443"},
	} {
		pins := 0
		n, w := newNetwork(t, test.allow, Config{BeforeConnect: func() error { pins++; return nil }})
		_, err := n.Dial(t.Context(), test.host, 443)
		refused := test.dialled == ""
		if strings.Join(w.dialled, " ") != test.dialled || hasCode(err, job.CodePermission) != refused ||
			(pins == 0) != refused {
			t.Errorf("%+v: dialled %v with %d pins: %v", test, w.dialled, pins, err)
		}
		if err != nil && !strings.Contains(err.Error(), "Permissions.Net") {
			t.Errorf("%v does not name the option", err)
		}
	}
}

func TestWhatIsNotPublic(t *testing.T) {
	n, w := newNetwork(t, "public", Config{})
	for host := range strings.FieldsSeq(`localhost a.localhost.
		127.0.0.1 127.1 2130706433 0x7F000001 0177.0.0.1 ①②⑦.0.0.1 0 0.0.0.0
		10.1.1.1 172.31.0.1 192.168.1.1 169.254.1.1 100.64.0.1 198.18.0.1 192.0.0.1 224.0.0.1 255.255.255.255
		:: ::1 ::ffff:127.0.0.1 ::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2002:a00:1::
			2001::1 fc00::1 fe80::1 fec0::1 ff02::1`) {
		if _, err := n.Dial(t.Context(), host, 80); !hasCode(err, job.CodePermission) {
			t.Errorf("%s: %v", host, err)
		}
	}
	if len(w.dialled)+len(w.lookedUp) > 0 {
		t.Errorf("dialled %v, looked up %v", w.dialled, w.lookedUp)
	}
}

func TestAnUnlistedNameIsNotLookedUp(t *testing.T) {
	n, w := newNetwork(t, "public.test,10.0.0.0/8", Config{})
	if _, err := n.Dial(t.Context(), "private.test", 80); !hasCode(err, job.CodePermission) || w.lookedUp != nil {
		t.Errorf("looked up %v: %v", w.lookedUp, err)
	}
}

func TestFailuresReadAsInNode(t *testing.T) {
	n, _ := newNetwork(t, "all", Config{})
	for host, want := range map[string]string{
		"gone.test": "getaddrinfo ENOTFOUND gone.test", "a b": "getaddrinfo ENOTFOUND a b",
		"9.9.9.9": "connect ECONNREFUSED 9.9.9.9:80",
	} {
		if _, err := n.Dial(t.Context(), host, 80); fmt.Sprint(err) != want {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestRedirectsAreChecked(t *testing.T) {
	n, w := newNetwork(t, "public", Config{})
	if _, err := fetch(n, "http://public.test/?to=http://private.test/", ""); !hasCode(err, job.CodePermission) ||
		len(w.dialled) != 1 {
		t.Errorf("dialled %v: %v", w.dialled, err)
	}
}

func TestServicesNeedNoPermissionAndNoPin(t *testing.T) {
	pinned := errors.New("pinned")
	n, w := newNetwork(t, "public", Config{
		Services: map[int]http.Handler{3000: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, r.Method)
		})},
		BeforeConnect: func() error { return pinned },
	})
	for _, host := range []string{"localhost", "localhost", "127.0.0.1", "[::1]"} {
		if body, err := fetch(n, "http://"+host+":3000/", ""); body != "GET" {
			t.Errorf("%s: %q, %v", host, body, err)
		}
	}
	if _, err := n.Dial(t.Context(), "public.test", 3000); !errors.Is(err, pinned) || w.dialled != nil {
		t.Errorf("dialled %v: %v", w.dialled, err)
	}
}

func TestConnectionsAreBoundedAndEndWithTheNetwork(t *testing.T) {
	n, _ := newNetwork(t, "public", Config{MaxConnections: 1})
	first, _ := n.Dial(t.Context(), "public.test", 80)
	n.patience = time.Millisecond
	if _, err := n.Dial(t.Context(), "public.test", 80); !hasCode(err, job.CodeLimit) {
		t.Errorf("got %v, want a limit", err)
	}
	n.patience = time.Hour
	go func() { _, _ = first.Close(), first.Close() }()
	second, err := n.Dial(t.Context(), "public.test", 80)
	if err != nil {
		t.Fatal(err)
	}
	_ = n.Close()
	if _, err := second.Read(make([]byte, 1)); err == nil {
		t.Error("a connection outlives its network")
	}
	if _, err := n.Dial(t.Context(), "public.test", 80); !errors.Is(err, net.ErrClosed) {
		t.Errorf("got %v after Close", err)
	}
}

func TestProxy(t *testing.T) {
	n, w := newNetwork(t, "public",
		Config{Proxy: func(*url.URL) (*url.URL, error) { return url.Parse("http://u:p@10.9.9.9:3128") }})
	w.handler = func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Proxy-Authorization") != "Basic dTpw" || r.Host == "a.public.test:443",
			r.Method == http.MethodConnect && strings.HasSuffix(r.Host, ":80"):
			w.WriteHeader(http.StatusForbidden)
		case r.Method == http.MethodConnect:
			conn, _, _ := http.NewResponseController(w).Hijack()
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n"+r.Host)
			_ = conn.Close()
		default:
			_, _ = io.WriteString(w, r.RequestURI)
		}
	}
	for _, host := range []string{"public.test", "known-to-the-proxy.test"} {
		conn, err := n.Dial(t.Context(), host, 443)
		if err != nil {
			t.Fatal(err)
		}
		if greeting, _ := io.ReadAll(conn); string(greeting) != host+":443" {
			t.Errorf("the tunnel gives %q", greeting)
		}
	}
	if body, err := fetch(n, "http://public.test/x", ""); body != "http://public.test/x" {
		t.Errorf("plain HTTP gives %q, %v", body, err)
	}
	if body, _ := fetch(n, "http://public.test/x", "private.test"); strings.Contains(body, "private.test") {
		t.Errorf("a forged Host sent the proxy to %s", body)
	}
	// A client that speaks HTTP itself gets through too, though the proxy has no tunnel to port 80.
	for request, want := range map[string]string{
		"GET /x?y": "http://public.test/x?y", "GET http://private.test/x": "http://public.test/x", "TRACE /": " 405 ",
	} {
		conn, err := n.Dial(t.Context(), "public.test", 80)
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(conn, request+" HTTP/1.1\r\nHost: private.test\r\nConnection: close\r\n\r\n")
		if answer, _ := io.ReadAll(conn); !strings.Contains(string(answer), want) {
			t.Errorf("%s gives %q", request, answer)
		}
	}
	trace := &http.Request{Method: http.MethodTrace, URL: &url.URL{Scheme: "http", Host: "public.test"}}
	if proxy, err := n.forwardProxy(trace); proxy != nil || err != nil {
		t.Errorf("TRACE, which a proxy may echo with its password, goes to %v, %v", proxy, err)
	}
	if _, err := n.Dial(t.Context(), "a.public.test", 443); !strings.Contains(fmt.Sprint(err), "proxy answered 403") {
		t.Errorf("got %v", err)
	}
	for _, host := range []string{"private.test", "mixed.test", "10.9.9.9:3128", "intranet", "db.internal",
		"localhost"} {
		for _, scheme := range []string{"http://", "https://"} {
			if _, err := fetch(n, scheme+host, ""); !hasCode(err, job.CodePermission) {
				t.Errorf("%s%s: %v", scheme, host, err)
			}
		}
	}
	if _, err := fetch(n, "http://"+proxyAlias+"10.0.0.1/", ""); err == nil {
		t.Error("a guest can use the proxy's alias")
	}
	if got := slices.Compact(w.dialled); !slices.Equal(got, []string{"10.9.9.9:3128"}) {
		t.Errorf("dialled %v", got)
	}
}

func TestARealConnection(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, "hello")
	}))
	defer server.Close()
	n, err := New(Config{Allow: []string{server.Listener.Addr().String()}})
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = n.Close() }()
	if body, err := fetch(n, server.URL, ""); body != "hello" {
		t.Errorf("got %q, %v", body, err)
	}
}

func TestMalformedLists(t *testing.T) {
	for _, entry := range []string{"https://a.test", "a.test/path", "a.test:0", "a.test:99999", "a.test:", ":80",
		"8080", "*.", "a.*.test", "*.1.2.3.4", "10.0.0.0/40", "1.2.3.256", "a b", "fe80::1%eth0"} {
		if err := Validate([]string{"public", entry}); err == nil || !strings.Contains(err.Error(), entry) {
			t.Errorf("%q: %v", entry, err)
		}
	}
}

func FuzzRules(f *testing.F) {
	f.Add("api.example.com,*.example.org:443,127.0.0.1:8080", "a.example.org")
	f.Add("[::1]:80,10.0.0.0/8,none", "0x7f.1")
	f.Add("bücher.test", "[::ffff:10.0.0.1]")
	f.Fuzz(func(t *testing.T, list, host string) {
		if parsed, ok := parseHost(host); ok {
			if again, ok := parseHost(parsed.String()); !ok || again != parsed {
				t.Fatalf("%q reads as %v, and that as %v", host, parsed, again)
			}
		}
		if Validate([]string{list}) == nil {
			n, _ := newNetwork(t, list, Config{})
			_, _ = n.Dial(t.Context(), host, 443)
		}
		n, w := newNetwork(t, "public", Config{})
		_, _ = n.Dial(t.Context(), host, 443)
		for _, address := range w.dialled {
			if addr := netip.MustParseAddrPort(address).Addr(); !addr.IsGlobalUnicast() || addr.IsPrivate() {
				t.Fatalf("%q led to %v", host, addr)
			}
		}
	})
}
