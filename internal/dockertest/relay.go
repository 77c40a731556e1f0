package dockertest

import (
	"context"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/jsandbox/jsandbox/containers"
)

// Relay stands before the real engine on a TCP port of loopback, so that a test can make Docker
// come and go without touching it. To a backend it is a remote engine.
type Relay struct {
	// Host is the value for containers.Options.
	Host string

	t      testing.TB
	engine *url.URL
	stop   func()
}

// NewRelay returns a Relay that is stopped. It also stops when the test ends.
func NewRelay(t testing.TB) *Relay {
	t.Helper()
	found, err := Backend(t, containers.Options{}).Diagnose(t.Context(), "jsandbox-test-absent")
	if err != nil {
		t.Fatal(err)
	}
	engine, err := url.Parse(found.Host)
	if err != nil || engine.Scheme != "unix" && engine.Scheme != "tcp" {
		Missing(t, "the engine at %s cannot be relayed", found.Host)
	}
	r := &Relay{Host: "tcp://" + FreeAddress(t), t: t, engine: engine, stop: func() {}}
	t.Cleanup(r.Stop)
	return r
}

// FreeAddress returns an address of loopback on which nothing listens.
func FreeAddress(t testing.TB) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	return listener.Addr().String()
}

// Start makes the engine answer at Host.
func (r *Relay) Start() {
	listener, err := net.Listen("tcp", strings.TrimPrefix(r.Host, "tcp://"))
	if err != nil {
		r.t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	r.stop = sync.OnceFunc(func() {
		_ = listener.Close()
		cancel()
	})
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go r.pass(ctx, client)
		}
	}()
}

// Stop drops every connection, as a dying engine does.
func (r *Relay) Stop() { r.stop() }

func (r *Relay) pass(ctx context.Context, client net.Conn) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = client.Close() })
	engine, err := net.Dial(r.engine.Scheme, r.engine.Host+r.engine.Path)
	if err != nil {
		return
	}
	context.AfterFunc(ctx, func() { _ = engine.Close() })
	go func() {
		_, _ = io.Copy(engine, client)
		cancel()
	}()
	_, _ = io.Copy(client, engine)
}
