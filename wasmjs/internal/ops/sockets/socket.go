package sockets

import (
	"cmp"
	"context"
	"io/fs"
	"net"
	"net/netip"
	"sync"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	// socketCost covers a socket and the least buffers of its pipe.
	socketCost = 10 << 10
	socketFuel = 2_000
)

// socket is the guest's end of a connection.
type socket struct {
	watch
	job *hostcall.Job
	// life ends when the socket is closed, and with it a dial or a handshake.
	life context.Context
	stop context.CancelFunc

	mu sync.Mutex
	// pipe is nil while a dial or a handshake is under way, and after one has failed.
	pipe *netpolicy.Pipe
	// dialled is the connection to the outside that pipe leads to, if any.
	dialled net.Conn
	// outcome is that of the latest dial or handshake, until the guest has taken it.
	outcome *outcome
	// security is nil before a TLS handshake has begun.
	security *security
	closed   bool
}

type outcome struct {
	value any
	err   error
}

func newSocket(j *hostcall.Job) (*socket, int, error) {
	if err := cmp.Or(j.Burn(socketFuel), j.Reserve(socketCost)); err != nil {
		return nil, 0, err
	}
	s := &socket{watch: watch{poller: pollerOf(j)}, job: j}
	s.life, s.stop = context.WithCancel(j.Context)
	handle, err := s.keep(j, s)
	return s, handle, err
}

func (s *socket) connected() (*netpolicy.Pipe, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pipe == nil {
		return nil, net.ErrClosed
	}
	return s.pipe, nil
}

// attach gives the socket its pipe, or closes that if the socket is closed already.
func (s *socket) attach(pipe *netpolicy.Pipe) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		_ = pipe.Close()
		return
	}
	s.pipe = pipe
	pipe.Notify(s.markReady)
}

// report ends a dial or a handshake.
func (s *socket) report(value any, err error) {
	s.mu.Lock()
	s.outcome = &outcome{value, err}
	s.mu.Unlock()
	s.markReady()
}

// inBackground runs a dial or a handshake, and then carries the bytes of the connection that it returns.
func (s *socket) inBackground(memory int64, open func() (conn net.Conn, value any, err error)) error {
	network, meter := s.job.Network, s.job.Meter
	memory += netpolicy.SpliceMemory
	if err := meter.Reserve(memory); err != nil {
		return err
	}
	go func() {
		defer meter.Release(memory)
		conn, value, err := open()
		if conn == nil {
			s.report(value, err)
			return
		}
		defer s.poller.track(s)()
		near, far := network.NewPipes()
		s.attach(near)
		s.report(value, nil)
		netpolicy.Splice(conn, far)
	}()
	return nil
}

func (s *socket) Close() error {
	s.mu.Lock()
	pipe, wasClosed := s.pipe, s.closed
	s.closed = true
	s.mu.Unlock()
	if wasClosed {
		return nil
	}
	s.stop()
	s.job.Release(socketCost)
	if pipe != nil {
		return pipe.Close()
	}
	return nil
}

// takeOutcome(handle) returns how a dial or a handshake ended, or undefined while it goes on.
func takeOutcome(c *hostcall.Call) (any, error) {
	s := hostcall.Handle[*socket](c, 0)
	s.mu.Lock()
	defer s.mu.Unlock()
	ended := s.outcome
	if s.outcome = nil; ended == nil {
		return nil, nil
	}
	return ended.value, ended.err
}

// connect(host, port) returns a socket, whose outcome is its addresses.
func connect(c *hostcall.Call) (any, error) {
	network, host, port := c.Network, c.String(0), c.Int(1)
	s, handle, err := newSocket(c.Job)
	if err != nil {
		return nil, err
	}
	if pipe, err := network.DialPrivate(host, port); pipe != nil || err != nil {
		s.finishPrivate(pipe, err)
		return handle, nil
	}
	return handle, s.inBackground(int64(len(host)), func() (net.Conn, any, error) {
		conn, err := network.Dial(s.life, host, port)
		if err != nil {
			return nil, nil, describe("connect", err)
		}
		s.mu.Lock()
		s.dialled = conn
		s.mu.Unlock()
		return conn, outsideAddresses(conn, host, port, handle), nil
	})
}

func (s *socket) finishPrivate(pipe *netpolicy.Pipe, err error) {
	if err != nil {
		s.report(nil, describe("connect", err))
		return
	}
	s.attach(pipe)
	s.report(addressesOf(pipe), nil)
}

// addressesOf returns the local address and port and then the remote ones, or nothing for a socket path.
func addressesOf(pipe *netpolicy.Pipe) []any {
	local, isTCP := pipe.LocalAddr().(*net.TCPAddr)
	remote, _ := pipe.RemoteAddr().(*net.TCPAddr)
	if !isTCP {
		return []any{}
	}
	return []any{local.IP.String(), local.Port, remote.IP.String(), remote.Port}
}

// outsideAddresses tells the guest neither the host's own address nor its proxy's, as in Docker.
func outsideAddresses(conn net.Conn, host string, port, handle int) []any {
	const firstPort, ports = 32768, 28000
	remote := "127.0.0.1"
	if named, err := netip.ParseAddr(host); err == nil {
		remote = named.String()
	} else if peer, ok := conn.RemoteAddr().(*net.TCPAddr); ok && peer.Port == port {
		remote = peer.IP.String()
	}
	return []any{"127.0.0.1", firstPort + handle%ports, remote, port}
}

// connectPath(path) is connect for an absolute socket path. No socket of the host is ever reached.
func connectPath(c *hostcall.Call) (any, error) {
	path := c.String(0)
	pipe, err := c.Network.DialPath(path)
	if pipe == nil && err == nil {
		code := "ECONNREFUSED"
		if info, missing := c.FS.Stat(path); missing != nil && !isAbstract(path) {
			code = "ENOENT"
		} else if info.Mode&fs.ModeSocket != 0 {
			return nil, job.Errorf(job.CodeUnsupported, "connecting to a Unix socket of the host")
		}
		err = &netpolicy.Error{Code: code, Syscall: "connect", Host: path}
	}
	s, handle, refusal := newSocket(c.Job)
	if refusal != nil {
		if pipe != nil {
			_ = pipe.Close()
		}
		return nil, refusal
	}
	s.finishPrivate(pipe, err)
	return handle, nil
}

func isAbstract(path string) bool { return path != "" && path[0] == 0 }

// pair() returns two sockets that are connected to each other.
func pair(c *hostcall.Call) (any, error) {
	near, far := c.Network.NewPipes()
	handles := make([]any, 2)
	for i, pipe := range []*netpolicy.Pipe{near, far} {
		s, handle, err := newSocket(c.Job)
		if err != nil {
			return nil, err
		}
		s.attach(pipe)
		handles[i] = handle
	}
	return handles, nil
}
