package sockets

import (
	"io/fs"
	"net/netip"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	listenerCost = 1 << 10
	// maxPathLength is the room in Linux's sockaddr_un.
	maxPathLength = 108
)

type listener struct {
	watch
	*netpolicy.Listener
	meter hostcall.Meter
	// removeFile is nil unless a file stands for the socket.
	removeFile func()
}

func (l *listener) Close() error {
	if l.meter.Release(listenerCost); l.removeFile != nil {
		l.removeFile()
	}
	return l.Listener.Close()
}

// open returns the handle and the port of a new listener.
func open(c *hostcall.Call, bind func(*listener) (*netpolicy.Listener, error)) (any, error) {
	l := &listener{watch: watch{poller: pollerOf(c.Job)}, meter: c.Meter}
	if err := c.Burn(socketFuel); err != nil {
		return nil, err
	}
	if err := c.Reserve(listenerCost); err != nil {
		return nil, err
	}
	var err error
	if l.Listener, err = bind(l); err != nil {
		c.Release(listenerCost)
		return nil, describe("listen", err)
	}
	handle, err := l.keep(c.Job, l)
	return []any{handle, int(l.Address().Port())}, err
}

// listen(address, port) listens on the private loopback.
func listen(c *hostcall.Call) (any, error) {
	address, _ := netip.ParseAddr(c.String(0)) // What is no address is not available either.
	port := c.Int(1)
	return open(c, func(l *listener) (*netpolicy.Listener, error) {
		return c.Network.Listen(address, port, l.markReady)
	})
}

// listenPath(path, umask) listens on an absolute socket path. An empty file stands for the socket meanwhile.
func listenPath(c *hostcall.Call) (any, error) {
	name, perm, files := c.String(0), fs.FileMode(0o777&^c.Int(1)), c.FS
	return open(c, func(l *listener) (*netpolicy.Listener, error) {
		if len(name) > maxPathLength {
			return nil, &netpolicy.Error{Code: "EINVAL", Syscall: "listen"}
		}
		bound, err := c.Network.ListenPath(name, l.markReady)
		if err != nil || isAbstract(name) {
			return bound, err
		}
		file, err := files.Open(name, workspace.WriteOnly|workspace.Create|workspace.Exclusive, perm)
		if err == nil {
			l.removeFile = func() { _ = files.Unlink(name) } // As under Node, a process that is killed leaves it.
			return bound, file.Close()
		}
		_ = bound.Close()
		code := "EACCES"
		if _, missing := files.Lstat(name); missing == nil {
			code = "EADDRINUSE"
		}
		return nil, &netpolicy.Error{Code: code, Syscall: "listen"}
	})
}

// accept(handle) returns a socket followed by its addresses, or undefined if no connection waits.
func accept(c *hostcall.Call) (any, error) {
	l := hostcall.Handle[*listener](c, 0)
	pipe := l.Accept()
	if pipe == nil {
		return nil, nil
	}
	l.markReady()
	s, handle, err := newSocket(c.Job)
	if err != nil {
		_ = pipe.Close()
		return nil, err
	}
	s.attach(pipe)
	return append([]any{handle}, addressesOf(pipe)...), nil
}
