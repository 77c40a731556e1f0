package netpolicy

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"net"
	"net/netip"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/job"
)

func listen(t *testing.T, n *Network, addr string, port int) *Listener {
	t.Helper()
	listener, err := n.Listen(netip.MustParseAddr(addr), port, func() {})
	if err != nil {
		t.Fatal(err)
	}
	return listener
}

func codeOf(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Code
	}
	if refusal, ok := errors.AsType[*job.Error](err); ok {
		return string(refusal.Code)
	}
	return ""
}

func TestLoopbackAddresses(t *testing.T) {
	for _, test := range []struct{ bound, host, want string }{
		{"127.0.0.1", "127.0.0.1", ""},
		{"127.0.0.1", "localhost", ""},
		{"127.0.0.1", "0.0.0.0", ""},
		{"127.0.0.1", "0x7f.1", ""},
		{"::1", "app.localhost", ""},
		{"::", "127.0.0.2", ""},
		{"::", "[::1]", ""},
		{"0.0.0.0", "::1", "ECONNREFUSED"},
		{"127.0.0.1", "127.0.0.2", "ECONNREFUSED"},
		{"::", "10.0.0.1", "permission"},
	} {
		pins := 0
		n, w := newNetwork(t, "", Config{BeforeConnect: func() error { pins++; return nil }})
		listener := listen(t, n, test.bound, 3000)
		_, err := n.Dial(t.Context(), test.host, 3000)
		if accepted := listener.Accept() != nil; codeOf(err) != test.want || accepted != (test.want == "") {
			t.Errorf("%+v: got %v, and accepted is %v", test, err, accepted)
		}
		if pins+len(w.dialled)+len(w.lookedUp) > 0 {
			t.Errorf("%+v had an outside effect", test)
		}
	}
}

func TestListenConflicts(t *testing.T) {
	for _, test := range []struct{ first, second, want string }{
		{"127.0.0.1", "127.0.0.1", "EADDRINUSE"},
		{"127.0.0.1", "::", "EADDRINUSE"},
		{"0.0.0.0", "127.0.0.1", "EADDRINUSE"},
		{"127.0.0.1", "::1", ""},
		{"127.0.0.1", "10.0.0.1", "EADDRNOTAVAIL"},
	} {
		n, _ := newNetwork(t, "", Config{})
		listen(t, n, test.first, 80)
		if _, err := n.Listen(netip.MustParseAddr(test.second), 80, func() {}); codeOf(err) != test.want {
			t.Errorf("%+v: got %v", test, err)
		}
	}
}

func TestOnlyItsOwnNetworksReachALoopback(t *testing.T) {
	shared, cutoff := new(Loopback), new(Cutoff)
	server, _ := newNetwork(t, "", Config{Loopback: shared})
	later, _ := newNetwork(t, "all", Config{Loopback: shared, Cutoff: cutoff})
	stranger, _ := newNetwork(t, "public", Config{})
	listener := listen(t, server, "::", 0)
	port := int(listener.Address().Port())
	if _, err := stranger.Dial(t.Context(), "localhost", port); !hasCode(err, job.CodePermission) {
		t.Errorf("another job got %v", err)
	}

	conn, err := later.Dial(t.Context(), "localhost", port)
	if err != nil {
		t.Fatal(err)
	}
	cutoff.Cut(job.Errorf(job.CodePermission, "offline"))
	_, _ = io.WriteString(conn, "after the cut")
	_ = later.Close()
	if text, err := io.ReadAll(listener.Accept()); string(text) != "after the cut" || err != nil {
		t.Errorf("the server read %q, %v", text, err)
	}

	_ = listener.Close()
	last, w := newNetwork(t, "all", Config{Loopback: shared})
	if _, err := last.Dial(t.Context(), "localhost", port); codeOf(err) != "ECONNREFUSED" || len(w.dialled) > 0 {
		t.Errorf("a closed port gave %v, and the host was dialled at %v", err, w.dialled)
	}
}

func TestLoopbackIsBounded(t *testing.T) {
	n, _ := newNetwork(t, "", Config{})
	listener, block := listen(t, n, "::", 80), make([]byte, 2*window)
	var clients []*Pipe
	for {
		pipe, err := n.DialPrivate("localhost", 80)
		if err != nil {
			break
		}
		if size, _ := pipe.Offer(block); size < leastWindow {
			t.Fatalf("connection %d took only %d bytes", len(clients), size)
		}
		clients = append(clients, pipe)
	}
	if held := n.loopback.held.Load(); len(clients) != maxPrivateConnections ||
		held > sharedRoom+maxPrivateConnections*leastWindow {
		t.Errorf("%d connections hold %d bytes", len(clients), held)
	}
	_ = listener.Close()
	for _, pipe := range clients {
		if _, _, err := pipe.Take(1); !errors.Is(err, syscall.ECONNRESET) {
			t.Fatalf("a connection that was never accepted read %v", err)
		}
		_ = pipe.Close()
	}
	if held, open := n.loopback.held.Load(), n.loopback.connections.Load(); held != 0 || open != 0 {
		t.Errorf("%d bytes and %d connections are left", held, open)
	}
}

func TestPipeDeadline(t *testing.T) {
	n, _ := newNetwork(t, "", Config{})
	near, _ := n.NewPipes()
	_ = near.SetDeadline(time.Now().Add(time.Millisecond))
	_, readErr := near.Read(make([]byte, 1))
	_, writeErr := near.Write(make([]byte, 2*window))
	if !errors.Is(readErr, os.ErrDeadlineExceeded) || !errors.Is(writeErr, os.ErrDeadlineExceeded) {
		t.Errorf("got %v and %v", readErr, writeErr)
	}
}

// TestPublishedPortEchoes sends more than the buffers hold, and half-closes.
func TestPublishedPortEchoes(t *testing.T) {
	probe, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	port := probe.Addr().(*net.TCPAddr).Port
	if _, err := Publish(port, nil, nil); !hasCode(err, job.CodeInvalidInput) {
		t.Errorf("a port that is taken gave %v", err)
	}
	_ = probe.Close()

	n, _ := newNetwork(t, "", Config{})
	arrived := make(chan struct{}, 1)
	listener, _ := n.Listen(netip.IPv6Loopback(), port, func() { arrived <- struct{}{} })
	published, err := Publish(port, func() {}, func(conn net.Conn) { n.loopback.Inbound(conn, port) })
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = published.Close() }()
	go func() {
		<-arrived
		pipe := listener.Accept()
		_, _ = io.Copy(pipe, pipe)
		_ = pipe.Close()
	}()

	sent := make([]byte, 5*window)
	_, _ = rand.NewChaCha8([32]byte{1}).Read(sent)
	conn, err := net.Dial("tcp", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = conn.Close() }()
	go func() {
		_, _ = conn.Write(sent)
		_ = conn.(*net.TCPConn).CloseWrite()
	}()
	if got, err := io.ReadAll(conn); err != nil || !bytes.Equal(got, sent) {
		t.Errorf("got %d of %d bytes back, %v", len(got), len(sent), err)
	}
}

func TestAnAddressThatWasLookedUpReachesAsFarAsItsName(t *testing.T) {
	n, w := newNetwork(t, "private.test:25,*.public.test", Config{})
	dial := func(host string, port int) bool {
		_, err := n.Dial(t.Context(), host, port)
		return err == nil
	}
	before := dial("10.0.0.1", 25)
	_, _ = n.Lookup(t.Context(), "evil.public.test")
	afterRefusal := dial("10.0.0.1", 25)
	_, _ = n.Lookup(t.Context(), "private.test")
	if before || afterRefusal || !dial("10.0.0.1", 25) || dial("10.0.0.1", 26) ||
		!slices.Equal(w.dialled, []string{"10.0.0.1:25"}) {
		t.Errorf("dialled %v", w.dialled)
	}
}
