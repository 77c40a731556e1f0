package netpolicy

import (
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// serve returns a connection to handler that never leaves the process.
func serve(ctx context.Context, handler http.Handler) net.Conn {
	client, peer := net.Pipe()
	serveOn(ctx, peer, handler)
	return client
}

func serveOn(ctx context.Context, peer net.Conn, handler http.Handler) {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: time.Minute,
		ErrorLog:          log.New(io.Discard, "", 0),
	}
	// Serve returns at the second Accept, and its one connection lives on until either end closes.
	_ = server.Serve(&oneConnection{conn: peer, addr: peer.LocalAddr()})
}

type oneConnection struct {
	conn net.Conn
	addr net.Addr
}

func (l *oneConnection) Accept() (net.Conn, error) {
	conn := l.conn
	if l.conn = nil; conn == nil {
		return nil, net.ErrClosed
	}
	return conn, nil
}

func (l *oneConnection) Close() error   { return nil }
func (l *oneConnection) Addr() net.Addr { return l.addr }
