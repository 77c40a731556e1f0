package netpolicy

import (
	"context"
	"net"
	"net/netip"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/jsandbox/jsandbox/job"
)

const (
	// maxPrivateConnections bounds the connections of one Loopback, accepted or not.
	maxPrivateConnections = 4096
	// Free ports are chosen above those that Linux hands out, so that they seldom hide a server of the host.
	firstFreePort, lastPort = 61000, 65535
	firstClientPort         = 32768
)

var localhost = netip.AddrFrom4([4]byte{127, 0, 0, 1})

// Loopback is the localhost of one job or session. Its listeners and connections exist only in memory, and
// only the Networks that share it can reach them, so using it needs no permission and is no outside effect.
// The zero value is ready to use. It is safe for concurrent use.
type Loopback struct {
	held, connections atomic.Int64
	expectsServers    atomic.Bool

	mu sync.Mutex
	// ports has an entry for each port that has ever had a listener.
	ports map[int][]*Listener
	paths map[string]*Listener
	// freePorts and clientPorts count the ports that were handed out.
	freePorts, clientPorts int
	// listened is closed when the next listener is added.
	listened chan struct{}
	// closed has the latest ports that the policy refused, oldest first.
	closed []closedPort
}

// Listener holds the connections to one address of a Loopback until they are accepted. Its creator closes it.
type Listener struct {
	loopback *Loopback
	address  netip.AddrPort
	path     string
	notify   func()
	// waiting is guarded by the Loopback's lock.
	waiting []*Pipe
}

// Listen listens on the private loopback. Port 0 asks for a free one. notify is called for each new
// connection, and must neither block nor call back. Errors are of type *Error.
func (n *Network) Listen(addr netip.Addr, port int, notify func()) (*Listener, error) {
	fail := func(code string) (*Listener, error) {
		return nil, &Error{Code: code, Syscall: "listen", Host: addr.String(), Port: port}
	}
	if addr = addr.Unmap(); !addr.IsLoopback() && !addr.IsUnspecified() || port < 0 || port > lastPort {
		return fail("EADDRNOTAVAIL")
	}
	n.ExpectServers()
	l := n.loopback
	l.mu.Lock()
	defer l.mu.Unlock()
	if port == 0 {
		port = n.freePort()
	}
	overlaps := func(other *Listener) bool { return other.covers(addr) || covers(addr, other.address.Addr()) }
	if port == 0 || slices.ContainsFunc(l.ports[port], overlaps) {
		return fail("EADDRINUSE")
	}
	listener := &Listener{loopback: l, address: netip.AddrPortFrom(addr, uint16(port)), notify: notify}
	if l.ports == nil {
		l.ports = map[int][]*Listener{}
	}
	if l.ports[port] = append(l.ports[port], listener); l.listened != nil {
		close(l.listened)
		l.listened = nil
	}
	return listener, nil
}

// freePort passes over the ports that the allow-list names. It returns 0 if none is left.
func (n *Network) freePort() int {
	const count = lastPort - firstFreePort + 1
	for range count {
		port := firstFreePort + n.loopback.freePorts%count
		n.loopback.freePorts++
		isListed := slices.ContainsFunc(n.rules.entries, func(e entry) bool { return e.port == port })
		if !isListed && len(n.loopback.ports[port]) == 0 {
			return port
		}
	}
	return 0
}

// covers reports whether a listener on bound takes connections to addr. One on :: takes IPv4 too.
func covers(bound, addr netip.Addr) bool {
	return bound == addr || bound.IsUnspecified() && (bound.Is6() || addr.Is4())
}

func (l *Listener) covers(addr netip.Addr) bool { return covers(l.address.Addr(), addr) }

// ListenPath is Listen for the path of a Unix socket, which is only a name here: the caller makes its file.
func (n *Network) ListenPath(path string, notify func()) (*Listener, error) {
	l := n.loopback
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.paths[path] != nil {
		return nil, &Error{Code: "EADDRINUSE", Syscall: "listen", Host: path}
	}
	if l.paths == nil {
		l.paths = map[string]*Listener{}
	}
	l.paths[path] = &Listener{loopback: l, path: path, notify: notify}
	return l.paths[path], nil
}

// Address is the zero value for a socket path.
func (l *Listener) Address() netip.AddrPort { return l.address }

// Accept returns the oldest connection that waits, or nil.
func (l *Listener) Accept() *Pipe {
	l.loopback.mu.Lock()
	defer l.loopback.mu.Unlock()
	if len(l.waiting) == 0 {
		return nil
	}
	first := l.waiting[0]
	l.waiting = slices.Delete(l.waiting, 0, 1)
	return first
}

// Close frees the address, and resets the connections that were not accepted.
func (l *Listener) Close() error {
	owner := l.loopback
	owner.mu.Lock()
	if port := int(l.address.Port()); port != 0 {
		owner.ports[port] = slices.DeleteFunc(owner.ports[port], func(other *Listener) bool { return other == l })
	} else if owner.paths[l.path] == l {
		delete(owner.paths, l.path)
	}
	waiting := l.waiting
	l.waiting = nil
	owner.mu.Unlock()
	for _, pipe := range waiting {
		pipe.Break(syscall.ECONNRESET)
	}
	return nil
}

// DialPrivate connects to a listener of the private loopback, without blocking. It returns neither a
// connection nor an error if the address is none of the loopback's, and Dial would try the host's network.
func (n *Network) DialPrivate(host string, port int) (*Pipe, error) {
	to, err := parseTarget(host, port)
	if err != nil {
		return nil, err
	}
	return n.dialPrivate(to, port)
}

func (n *Network) dialPrivate(to target, port int) (*Pipe, error) {
	if !to.isLocal() {
		return nil, nil
	}
	l := n.loopback
	l.mu.Lock()
	defer l.mu.Unlock()
	listeners, wasOurs := l.ports[port]
	addr := reachableAt(to.addr)
	for _, listener := range listeners {
		if to.name != "" {
			return l.connectTCP(listener, reachableAt(listener.address.Addr()))
		}
		if listener.covers(addr) {
			return l.connectTCP(listener, addr)
		}
	}
	// A client of a server that has stopped must not reach whatever the host has on that port.
	if wasOurs && n.service(to, port) == nil {
		return nil, &Error{Code: "ECONNREFUSED", Syscall: "connect", Host: addr.String(), Port: port}
	}
	return nil, nil
}

// isLocal reports a name or an address by which a machine means itself.
func (t target) isLocal() bool {
	return t.isLocalName() || t.addr.IsLoopback() || t.addr.IsUnspecified()
}

func reachableAt(addr netip.Addr) netip.Addr {
	if !addr.IsValid() || addr.IsUnspecified() {
		return localhost
	}
	return addr
}

// ListensOn reports whether a clean, absolute socket path has a listener.
func (n *Network) ListensOn(path string) bool {
	n.loopback.mu.Lock()
	defer n.loopback.mu.Unlock()
	return n.loopback.paths[path] != nil
}

// DialPath connects to the listener of a socket path. It returns nil if there is none.
func (n *Network) DialPath(path string) (*Pipe, error) {
	l := n.loopback
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.paths[path] == nil {
		return nil, nil
	}
	return l.connect(l.paths[path], &net.UnixAddr{Net: "unix"}, &net.UnixAddr{Net: "unix", Name: path})
}

func (l *Loopback) connectTCP(listener *Listener, addr netip.Addr) (*Pipe, error) {
	from := localhost
	if addr.Is6() {
		from = addr
	}
	port := firstClientPort + l.clientPorts%(firstFreePort-firstClientPort)
	l.clientPorts++
	return l.connect(listener, net.TCPAddrFromAddrPort(netip.AddrPortFrom(from, uint16(port))),
		net.TCPAddrFromAddrPort(netip.AddrPortFrom(addr, listener.address.Port())))
}

func (l *Loopback) connect(listener *Listener, from, to net.Addr) (*Pipe, error) {
	if l.connections.Load() >= maxPrivateConnections {
		return nil, job.Errorf(job.CodeLimit, "the limit of %d open connections to localhost was reached",
			maxPrivateConnections).WithHint("Open fewer at once, and close those that are no longer needed.")
	}
	l.connections.Add(1)
	near, far := newPipes(&l.held, from, to)
	near.released = func() { l.connections.Add(-1) }
	listener.waiting = append(listener.waiting, far)
	listener.notify()
	return near, nil
}

// NewPipes returns the two ends of a connection that has no address. It shares the loopback's buffers.
func (n *Network) NewPipes() (near, far *Pipe) {
	return newPipes(&n.loopback.held, &net.UnixAddr{Net: "unix"}, &net.UnixAddr{Net: "unix"})
}

// Buffered returns how many bytes wait in all the pipes of the private loopback.
func (n *Network) Buffered() int64 { return n.loopback.held.Load() }

// NextListener returns a channel that is closed when a port has a listener that it does not have now. It stops
// watching when ctx ends.
func (l *Loopback) NextListener(ctx context.Context, port int) <-chan struct{} {
	found := make(chan struct{})
	before, changed := l.listeners(port)
	go func() {
		isNew := func(listener *Listener) bool { return !slices.Contains(before, listener) }
		for now := before; !slices.ContainsFunc(now, isNew); now, changed = l.listeners(port) {
			select {
			case <-changed:
			case <-ctx.Done():
				return
			}
		}
		close(found)
	}()
	return found
}

// listeners returns those on a port, and a channel that is closed when any port gets another.
func (l *Loopback) listeners(port int) (now []*Listener, changed <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.listened == nil {
		l.listened = make(chan struct{})
	}
	return slices.Clone(l.ports[port]), l.listened
}
