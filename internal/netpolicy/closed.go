package netpolicy

import (
	"errors"
	"net/netip"
	"slices"

	"github.com/jsandbox/jsandbox/job"
)

// To a guest that may have a server of its own, a port of localhost that the policy does not allow is merely closed:
// loops that wait for a server go on only after ECONNREFUSED. The refusal has the remedy, so it is kept for the job's
// result. Any other guest must mean the host's port, and gets the refusal itself.

// ExpectServers records that the guest has listened, or has started another process, which may.
func (n *Network) ExpectServers() { n.loopback.expectsServers.Store(true) }

type closedPort struct {
	port    int
	refusal *job.Error
}

// asClosedPort turns the refusal of a port of localhost into ECONNREFUSED, and returns any other error as it is.
func (n *Network) asClosedPort(err error, to target, port int) error {
	const mostKept = 8
	refusal, ok := errors.AsType[*job.Error](err)
	if !ok || refusal.Code != job.CodePermission || !to.isLocal() || !n.loopback.expectsServers.Load() {
		return err
	}
	granted := n.reach(to, port)
	addrs := []netip.Addr{to.addr}
	if !to.addr.IsValid() {
		addrs = []netip.Addr{localhost, netip.IPv6Loopback()}
	}
	if slices.ContainsFunc(addrs, func(addr netip.Addr) bool { return n.rules.allows(granted, addr, port) }) {
		return err // The port is allowed, and the job has gone offline.
	}
	refusal = n.refusal(to, port, granted)
	refusal.Message += " (nothing in the sandbox listens on that port, so it gave ECONNREFUSED; " +
		"if your own server should, wait for it)"
	l := n.loopback
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = slices.DeleteFunc(l.closed, func(c closedPort) bool { return c.port == port })
	l.closed = append(l.closed[max(len(l.closed)-mostKept+1, 0):], closedPort{port, refusal})
	return &Error{Code: "ECONNREFUSED", Syscall: "connect", Host: reachableAt(to.addr).String(), Port: port}
}

// NoteListener records that a guest with a loopback of its own now listens on a port that was refused.
func (n *Network) NoteListener(port int) {
	l := n.loopback
	l.mu.Lock()
	defer l.mu.Unlock()
	l.closed = slices.DeleteFunc(l.closed, func(c closedPort) bool { return c.port == port })
}

// TakeRefusal returns the latest refusal that a guest saw as ECONNREFUSED, or nil, and forgets them all. It passes
// over the ports on which the guest has listened since.
func (n *Network) TakeRefusal() (refusal *job.Error, port int) {
	l := n.loopback
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, c := range l.closed {
		if _, isOurs := l.ports[c.port]; !isOurs {
			refusal, port = c.refusal, c.port
		}
	}
	l.closed = nil
	return refusal, port
}
