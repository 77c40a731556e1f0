package mcpserver

import (
	"bufio"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

func TestEachClientHasItsOwnRate(t *testing.T) {
	limiter, now := requestLimiter{perSecond: 2}, time.Now()
	for i, step := range []struct {
		remote string
		after  time.Duration
		want   bool
	}{
		{"192.0.2.1:1", 0, true}, {"192.0.2.1:2", 0, true}, {"[::ffff:192.0.2.1]:3", 0, false},
		{"[2001:db8::1]:1", 0, true}, {"[2001:db8::2]:1", 0, true}, {"[2001:db8::3]:1", 0, false},
		{"192.0.2.1:1", time.Second / 2, true}, {"192.0.2.1:1", 0, false},
		{"192.0.2.2:1", time.Minute, true},
	} {
		if now = now.Add(step.after); limiter.allow(step.remote, now) != step.want {
			t.Errorf("step %d: want %v", i, step.want)
		}
	}
	if len(limiter.clients) != 1 {
		t.Errorf("%d clients are remembered", len(limiter.clients))
	}
}

func newIdleServer(t *testing.T) *Server {
	server, err := New(Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server
}

func TestGuessingTokensIsSlowedToo(t *testing.T) {
	handler := newIdleServer(t).Handler(HTTPOptions{Token: "secret", MaxRate: 1})
	for range 100 {
		answer := httptest.NewRecorder()
		handler.ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "http://localhost/mcp", nil))
		if answer.Code == http.StatusTooManyRequests {
			if answer.Header().Get("Retry-After") == "" || !strings.Contains(answer.Body.String(), "MaxRate") {
				t.Errorf("got %v %s", answer.Header(), answer.Body)
			}
			return
		}
	}
	t.Error("no request was refused for its rate")
}

func TestConnectionsAreCappedAndGivenBack(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	served := make(chan error)
	go func() { served <- newIdleServer(t).Serve(ctx, listener, HTTPOptions{MaxConnections: 2}) }()
	defer func() { stop(); <-served }()
	connect := func() (net.Conn, bool) {
		conn, err := net.Dial("tcp", listener.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		_, _ = io.WriteString(conn, "GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
		status, _ := bufio.NewReader(conn).ReadString('\n')
		return conn, strings.Contains(status, "200")
	}
	first, ok1 := connect()
	_, ok2 := connect()
	if _, ok3 := connect(); !ok1 || !ok2 || ok3 {
		t.Fatalf("served: %v %v %v", ok1, ok2, ok3)
	}
	_ = first.Close()
	for range 500 {
		if _, ok := connect(); ok {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Error("a closed connection still counts")
}
