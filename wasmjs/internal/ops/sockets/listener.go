package sockets

import (
	"net/netip"
	"path"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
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
}

func (l *listener) Close() error {
	l.meter.Release(listenerCost)
	return l.Listener.Close()
}

// open returns the handle and the port of a new listener.
func open(c *hostcall.Call, bind func(notify func()) (*netpolicy.Listener, error)) (any, error) {
	l := &listener{watch: watch{poller: pollerOf(c.Job)}, meter: c.Meter}
	if err := c.Burn(socketFuel); err != nil {
		return nil, err
	}
	if err := c.Reserve(listenerCost); err != nil {
		return nil, err
	}
	var err error
	if l.Listener, err = bind(l.markReady); err != nil {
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
	return open(c, func(notify func()) (*netpolicy.Listener, error) { return c.Network.Listen(address, port, notify) })
}

// listenPath(path) listens on an absolute socket path. It fails where a socket's file could not be created.
func listenPath(c *hostcall.Call) (any, error) {
	name := c.String(0)
	return open(c, func(notify func()) (*netpolicy.Listener, error) {
		code := ""
		if len(name) > maxPathLength {
			code = "EINVAL"
		} else if isAbstract(name) {
			return c.Network.ListenPath(name, notify)
		} else if _, err := c.FS.Lstat(name); err == nil {
			code = "EADDRINUSE"
		} else if folder, err := c.FS.Stat(path.Dir(name)); err != nil || !folder.IsDir() {
			code = "EACCES"
		}
		if code != "" {
			return nil, &netpolicy.Error{Code: code, Syscall: "listen"}
		}
		return c.Network.ListenPath(name, notify)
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
