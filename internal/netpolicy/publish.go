package netpolicy

import (
	"errors"
	"net"
	"strconv"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/job"
)

// maxInbound bounds the open connections of one published port. Further ones wait in the system's backlog.
const maxInbound = 512

// Publication is a port of the host's loopback that leads into a sandbox. Its creator closes it.
type Publication struct {
	listeners []net.Listener

	mu sync.Mutex
	// open is nil after Close.
	open map[net.Conn]struct{}
}

// Publish listens on a port of the host's loopback, and calls serve for each connection on a goroutine of
// its own. It calls active on traffic. Its error is a *job.Error.
//
// A Cutoff does not apply: the user asked for the port, and only the host's own programs can reach it.
func Publish(port int, active func(), serve func(net.Conn)) (*Publication, error) {
	if port < 1 || port > lastPort {
		return nil, job.Errorf(job.CodeInvalidInput, "%d is not a port: use one from 1 to 65535", port)
	}
	listener, err := net.Listen("tcp4", net.JoinHostPort("127.0.0.1", strconv.Itoa(port)))
	if err != nil {
		if cause, ok := errors.AsType[*net.OpError](err); ok {
			err = cause.Err
		}
		const message = "port %d of the host is taken, or may not be used (%v)"
		return nil, job.Errorf(job.CodeInvalidInput, message, port, err).
			WithHint("Choose another port above 1023, or stop the program or sandbox that holds this one.")
	}
	p := &Publication{listeners: []net.Listener{listener}, open: map[net.Conn]struct{}{}}
	// Some clients try only ::1 for localhost, and some hosts lack it.
	if second, err := net.Listen("tcp6", net.JoinHostPort("::1", strconv.Itoa(port))); err == nil {
		p.listeners = append(p.listeners, second)
	}
	for _, each := range p.listeners {
		go p.accept(each, func(conn net.Conn) { serve(watchedConn{conn, active}) })
	}
	return p, nil
}

func (p *Publication) accept(listener net.Listener, serve func(net.Conn)) {
	slots := make(chan struct{}, maxInbound)
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // The process is out of descriptors, for now.
			time.Sleep(100 * time.Millisecond)
			continue
		}
		if !p.track(conn) {
			return
		}
		go func() {
			defer func() { <-slots }()
			defer p.forget(conn)
			serve(conn)
		}()
		slots <- struct{}{}
	}
}

func (p *Publication) track(conn net.Conn) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.open == nil {
		_ = conn.Close()
		return false
	}
	p.open[conn] = struct{}{}
	return true
}

func (p *Publication) forget(conn net.Conn) {
	_ = conn.Close()
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.open, conn)
}

// Close frees the port and closes its connections. It always returns nil.
func (p *Publication) Close() error {
	for _, listener := range p.listeners {
		_ = listener.Close()
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	for conn := range p.open {
		_ = conn.Close()
	}
	p.open = nil
	return nil
}

// Inbound leads a connection to whoever listens on a port, on any address, and returns when it is over.
func (l *Loopback) Inbound(conn net.Conn, port int) {
	var pipe *Pipe
	l.mu.Lock()
	if listeners := l.ports[port]; len(listeners) > 0 {
		pipe, _ = l.connectTCP(listeners[0], reachableAt(listeners[0].address.Addr())) // Past the limit it is closed.
	}
	l.mu.Unlock()
	if pipe != nil {
		Splice(conn, pipe)
	}
}

// watchedConn reports its traffic.
type watchedConn struct {
	net.Conn
	active func()
}

func (w watchedConn) Read(p []byte) (int, error) {
	defer w.active()
	return w.Conn.Read(p)
}

func (w watchedConn) Write(p []byte) (int, error) {
	w.active()
	return w.Conn.Write(p)
}

func (w watchedConn) CloseWrite() error { return w.Conn.(*net.TCPConn).CloseWrite() }
