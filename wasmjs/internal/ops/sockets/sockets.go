// Package sockets is the host's side of node:net, node:tls and node:dns.
//
// It gives the guest what epoll gives Node. Every socket is one end of a netpolicy.Pipe, which the guest
// reads and writes without blocking, and a poller tells it which sockets to look at. On the private
// loopback the other end is another socket, so events come in the order of their causes. For the outside
// and for TLS, goroutines splice the other end to a real connection.
package sockets

import (
	"cmp"
	"errors"
	"io"
	"syscall"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	// readSize is the most that one read hands to the guest, as in Node.
	readSize     = 64 << 10
	bytesPerFuel = 16
)

// Ops returns the ops behind node:net, node:tls and node:dns.
func Ops() map[string]hostcall.Op {
	return map[string]hostcall.Op{
		"net.wait":        wait,
		"net.ready":       takeReady,
		"net.recheck":     recheck,
		"net.listen":      listen,
		"net.listenPath":  listenPath,
		"net.accept":      accept,
		"net.connect":     connect,
		"net.connectPath": connectPath,
		"net.pair":        pair,
		"net.outcome":     takeOutcome,
		"net.read":        read,
		"net.write":       write,
		"net.end":         end,
		"net.close":       closeHandle,
		"net.crowded":     func(c *hostcall.Call) (any, error) { return c.Network.Full(), nil },
		"dns.lookup":      lookup,
		"dns.records":     records,
		"tls.check":       checkCredentials,
		"tls.hello":       readHello,
		"tls.start":       startTLS,
		"tls.exportKey":   exportKey,
	}
}

// read(handle) returns bytes, null at the end, or undefined if nothing has arrived.
func read(c *hostcall.Call) (any, error) {
	s := hostcall.Handle[*socket](c, 0)
	pipe, err := s.connected()
	if err != nil {
		return nil, describe("read", err)
	}
	data, more, err := pipe.Take(readSize)
	if more {
		s.markReady()
	}
	switch {
	case errors.Is(err, io.EOF):
		return hostcall.Null{}, nil
	case err != nil || len(data) == 0:
		return nil, describe("read", err)
	}
	return data, c.Burn(int64(len(data)) / bytesPerFuel)
}

// write(handle, data, head?) sends bytes or UTF-8, after a head in Latin-1. It returns how many bytes
// that were. If there was room for only n of them, it returns -1-n.
func write(c *hostcall.Call) (any, error) {
	pipe, err := hostcall.Handle[*socket](c, 0).connected()
	if err != nil {
		return nil, describe("write", err)
	}
	data := c.Data(1)
	if c.Has(2) {
		head := c.String(2)
		joined, err := c.Buffer(len(head) + len(data))
		if err != nil {
			return nil, err
		}
		for _, r := range head {
			joined = append(joined, byte(r))
		}
		data = append(joined, data...)
	}
	size, err := pipe.Offer(data)
	if size < len(data) {
		size = -1 - size
	}
	return size, cmp.Or(describe("write", err), chargeBuffers(c.Job))
}

// end(handle) half-closes.
func end(c *hostcall.Call) (any, error) {
	pipe, err := hostcall.Handle[*socket](c, 0).connected()
	if err != nil {
		return nil, describe("shutdown", err)
	}
	return nil, pipe.CloseWrite()
}

// closeHandle(handle, reset) closes a socket or a listener.
func closeHandle(c *hostcall.Call) (any, error) {
	closer := hostcall.Handle[watched](c, 0)
	if s, ok := closer.(*socket); ok && c.Bool(1) {
		if pipe, err := s.connected(); err == nil {
			pipe.Break(syscall.ECONNRESET)
		}
	}
	c.Drop(c.Int(0))
	return nil, closer.Close()
}
