package mcpserver

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox"
)

// site is a server that listens on loopback.
type site struct {
	t       testing.TB
	address string
	token   string
	drain   context.CancelFunc
	served  chan error
}

func serveOnLoopback(t testing.TB, server *Server, options HTTPOptions) *site {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, drain := context.WithCancel(t.Context())
	s := &site{t: t, address: listener.Addr().String(), token: options.Token, drain: drain, served: make(chan error, 1)}
	go func() { s.served <- server.Serve(ctx, listener, options) }()
	return s
}

type answer struct {
	status int
	header http.Header
	body   string
}

// request sends headers, given as names and values in turn, over the usual ones. A failure to get
// an answer is status 0.
func (s *site) request(ctx context.Context, method, path, body string, headers ...string) answer {
	request, _ := http.NewRequestWithContext(ctx, method, "http://"+s.address+path, strings.NewReader(body))
	usual := []string{"Content-Type", "application/json", "Accept", "application/json, text/event-stream",
		"Authorization", "Bearer " + s.token}
	for headers = append(usual, headers...); len(headers) > 0; headers = headers[2:] {
		request.Header.Set(headers[0], headers[1])
	}
	request.Host, request.Close = request.Header.Get("Host"), true
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer{body: err.Error()}
	}
	defer response.Body.Close()
	text, _ := io.ReadAll(response.Body)
	return answer{response.StatusCode, response.Header, string(text)}
}

func (s *site) post(body string, headers ...string) answer {
	return s.request(s.t.Context(), http.MethodPost, "/mcp", body, headers...)
}

func (s *site) start(ctx context.Context, body string, headers ...string) <-chan answer {
	answered := make(chan answer, 1)
	go func() { answered <- s.request(ctx, http.MethodPost, "/mcp", body, headers...) }()
	return answered
}

func (s *site) want(got answer, status int, fragment string) {
	s.t.Helper()
	if got.status != status || !strings.Contains(got.body, fragment) {
		s.t.Errorf("got %d %.1500s\nwant %d with %q", got.status, got.body, status, fragment)
	}
}

func TestHTTPRefusesBadRequestsAndServesOn(t *testing.T) {
	s := serveOnLoopback(t, newTestServer(t, Options{}), HTTPOptions{
		Token: "right", AllowHosts: []string{"*.example.com"}, AllowOrigins: []string{"https://app.example.com"},
	})
	hello := runLine(1, "console.log('hello')")
	for _, test := range []struct {
		body     string
		headers  []string
		status   int
		fragment string
	}{
		{hello, []string{"Authorization", ""}, 401, "token"},
		{hello, []string{"Authorization", "Bearer wrong"}, 401, "token"},
		{hello, []string{"Authorization", "Basic right"}, 401, "token"},
		{hello, []string{"Origin", "https://other.example.com"}, 403, "AllowOrigins"},
		{hello, []string{"Origin", "http://localhost:1"}, 403, "AllowOrigins"},
		{hello, []string{"Origin", "null"}, 403, "AllowOrigins"},
		{hello, []string{"Host", "example.org", "Origin", "http://example.org"}, 403, "AllowHosts"},
		{hello, []string{"Host", "localhost.example.org"}, 403, "AllowHosts"},
		{hello, []string{"Content-Type", "text/plain"}, 415, ""},
		{runLine(1, strings.Repeat("x", 5<<20)), nil, 413, "Limits.Request"},
		{runLine(1, strings.Repeat("x", 5<<20)), []string{"Expect", "100-continue"}, 413, "Limits.Request"},
		{`{"jsonrpc":`, nil, 400, "-32700"},
		{``, nil, 400, "-32700"},
		{`{"id":1}`, nil, 400, "-32600"},
		{strings.Replace(hello, `"code"`, `"code":1,"x"`, 1), nil, 200, "invalid_input"},
		{hello, []string{"Authorization", "bearer right", "Host", "Sandbox.Example.com:443"}, 200, "hello"},
		{hello, []string{"Origin", "https://app.example.com"}, 200, "hello"},
		{hello, []string{"Origin", "http://" + s.address}, 200, "hello"},
		{"[" + hello + "]", nil, 200, "hello"},
	} {
		s.want(s.post(test.body, test.headers...), test.status, test.fragment)
	}
	s.want(s.request(t.Context(), "GET", "/mcp", ""), 405, "")
	s.want(s.request(t.Context(), "GET", "/healthz", "", "Authorization", ""), 200, "ok")
	s.want(s.request(t.Context(), "GET", "/metrics", "", "Authorization", ""), 401, "token")
	preflight := s.request(t.Context(), "OPTIONS", "/mcp", "", "Authorization", "", "Origin", "https://app.example.com")
	if preflight.status != 204 || preflight.header.Get("Access-Control-Allow-Origin") != "https://app.example.com" {
		t.Errorf("preflight: %+v", preflight)
	}
}

// publicListener is on loopback, but claims not to be.
type publicListener struct{ net.Listener }

func (publicListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: 80} }

func TestHTTPNeedsATokenBeyondLoopback(t *testing.T) {
	server := newTestServer(t, Options{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	if err := server.Serve(t.Context(), publicListener{listener}, HTTPOptions{}); err == nil ||
		!strings.Contains(err.Error(), "token") {
		t.Errorf("Serve: %v", err)
	}
	ctx := context.WithValue(t.Context(), http.LocalAddrContextKey, publicListener{}.Addr())
	recorder := httptest.NewRecorder()
	server.Handler(HTTPOptions{}).ServeHTTP(recorder,
		httptest.NewRequestWithContext(ctx, "GET", "http://localhost/metrics", nil))
	if recorder.Code != http.StatusForbidden {
		t.Errorf("Handler: status %d", recorder.Code)
	}
}

func TestHTTPDropsSlowClientsButNotSlowScripts(t *testing.T) {
	s := serveOnLoopback(t, newTestServer(t, Options{}), HTTPOptions{ClientTimeout: 500 * time.Millisecond})
	slowScript := s.start(t.Context(), runLine(1, "setTimeout(() => console.log('slow'), 1200)"))
	for sent, want := range map[string]string{
		"POST /mcp HTTP/1.1\r\nHost: loc":                                       "",
		"POST /mcp HTTP/1.1\r\nHost: localhost\r\nContent-Length: 100\r\n\r\n{": "408",
		"POST /mcp HTTP/1.1\r\nHost: foreign\r\nContent-Length: 100\r\n\r\n{":   "403",
	} {
		conn, err := net.Dial("tcp", s.address)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_, _ = io.WriteString(conn, sent)
		_ = conn.SetReadDeadline(time.Now().Add(time.Minute))
		if got, err := io.ReadAll(conn); err != nil || !strings.Contains(string(got), want) {
			t.Errorf("%q: got %q, %v", sent, got, err)
		}
	}
	s.want(<-slowScript, 200, `slow\n`)
}

func TestHTTPDroppedRequestStopsItsScript(t *testing.T) {
	server := newTestServer(t, patient())
	s := serveOnLoopback(t, server, HTTPOptions{})
	for _, version := range []string{"2025-03-26", "2025-11-25"} {
		ctx, hangUp := context.WithCancel(t.Context())
		s.start(ctx, runLine(1, "for (;;);"), "Mcp-Protocol-Version", version)
		awaitRunning(t, server, 1)
		hangUp()
		awaitRunning(t, server, 0)
	}

	client := connectOver(t, &mcp.StreamableClientTransport{Endpoint: "http://" + s.address + "/mcp"}, nil)
	if version := client.InitializeResult().ProtocolVersion; version != "2026-07-28" {
		t.Errorf("the SDK's client speaks %s", version)
	}
	ctx, hangUp := context.WithCancel(t.Context())
	go func() {
		_, _ = client.CallTool(ctx,
			&mcp.CallToolParams{Name: "run_js_ephemeral", Arguments: object{"code": "for (;;);"}})
	}()
	awaitRunning(t, server, 1)
	hangUp()
	awaitRunning(t, server, 0)
	client.run("console.log('next')").want("", "next")
}

func TestHTTPCancellationReachesOnlyItsOwnClientsCall(t *testing.T) {
	server := newTestServer(t, patient())
	s := serveOnLoopback(t, server, HTTPOptions{})
	first, second := s.post(initializeLine).header.Get(sessionHeader), s.post(initializeLine).header.Get(sessionHeader)
	firstCall := s.start(t.Context(), runLine(1, "setInterval(() => {}, 1000)"), sessionHeader, first)
	s.start(t.Context(), runLine(1, "setInterval(() => {}, 1000)"), sessionHeader, second)
	awaitRunning(t, server, 2)
	s.want(s.post(cancelLine(1), sessionHeader, first), 202, "")
	s.want(<-firstCall, 200, `"canceled"`)
	awaitRunning(t, server, 1)
}

func TestHTTPDrain(t *testing.T) {
	server := newTestServer(t, patient())
	s := serveOnLoopback(t, server, HTTPOptions{DrainTimeout: 3 * time.Second})
	s.want(s.post(runLine(1, "1")), 200, "Telemetry")
	endless := s.start(t.Context(), runLine(1, "setInterval(() => {}, 1000)"))
	awaitRunning(t, server, 1)
	finishing := s.start(t.Context(), runLine(1, "setTimeout(() => console.log('finished'), 1000)"))
	awaitRunning(t, server, 2)
	s.drain()
	s.want(<-finishing, 200, `finished\n`)
	s.want(s.post(runLine(1, "1")), 0, "")
	s.want(<-endless, 200, `"canceled"`)
	if err := <-s.served; err != nil {
		t.Error(err)
	}
}

func TestMetricsAndLogsCountCallsAndHoldNoSecrets(t *testing.T) {
	var log bytes.Buffer
	server := newTestServer(t, Options{Sandbox: jsandbox.Options{Logger: slog.New(slog.NewJSONHandler(&log, nil))}})
	s := serveOnLoopback(t, server, HTTPOptions{Token: "secret-token"})
	s.post(runLine(1, "console.log('secret-output')"))
	s.post(runLine(1, "throw new Error('secret-message')"))
	s.post(runLine(1, "1"), "Authorization", "Bearer secret-guess")
	server.metrics.upstreamCall("odd \"name\"\n", outcomeOK, time.Millisecond)

	scrape := s.request(t.Context(), "GET", "/metrics", "")
	for _, line := range []string{
		`jsandbox_jobs_total{backend="wasm",reason="default",outcome="ok"} 1`,
		`jsandbox_jobs_total{backend="wasm",reason="default",outcome="exception"} 1`,
		`jsandbox_job_duration_seconds_bucket{backend="wasm",le="+Inf"} 2`,
		`jsandbox_tool_call_duration_seconds_count{tool="run_js_ephemeral"} 2`,
		`jsandbox_upstream_calls_total{server="odd _name__",outcome="ok"} 1`,
		`jsandbox_http_refusals_total{status="401"} 1`,
		`jsandbox_jobs_waiting 0`, `jsandbox_containers 0`,
	} {
		s.want(scrape, 200, fmt.Sprintln(line))
	}
	s.drain()
	<-s.served
	if text := log.String(); strings.Contains(text+scrape.body, "secret") ||
		!strings.Contains(text, `"tool":"run_js_ephemeral","outcome":"exception"`) {
		t.Errorf("the log:\n%s", text)
	}
}

func TestHTTPErrorsAreThoseOfTheClientsProtocol(t *testing.T) {
	site := serveOnLoopback(t, newTestServer(t, Options{}), HTTPOptions{})
	site.want(site.post(`{"jsonrpc":"2.0","id":7,"method":"no/such"}`), http.StatusOK, `"id":7,"error":{"code":-32601`)
	site.want(site.post(`{"jsonrpc":"2.0","id":7,"method":"ping"}`, "Accept", "text/html"), http.StatusBadRequest,
		`"id":7,"error":{"code":-32600`)
	const read = `{"jsonrpc":"2.0","id":7,"method":"resources/read","params":{"uri":"file:///absent"`
	site.want(site.post(read+`}}`), http.StatusOK, `"code":-32002`)
	newest := site.post(read+`,"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",`+
		`"io.modelcontextprotocol/clientCapabilities":{}}}}`,
		"MCP-Protocol-Version", "2026-07-28", "Mcp-Method", "resources/read", "Mcp-Name", "file:///absent")
	if !strings.Contains(newest.body, `"code":-32602`) {
		t.Errorf("got %+v", newest)
	}
}
