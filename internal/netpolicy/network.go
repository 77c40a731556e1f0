// Package netpolicy is the one way out to the network for the guests of both backends.
//
// A name is resolved once, its addresses are checked, and those very addresses are dialled, so a
// name cannot change its meaning in between. A redirect is a new dial, and is checked like any.
//
// The guest's own servers listen on a [Loopback], which exists only in memory. A dial to localhost
// leads there first, and to the host's loopback, under the policy, only for other ports.
package netpolicy

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox/internal/option"
	"github.com/jsandbox/jsandbox/job"
)

const (
	defaultMaxConnections = 256
	connectTimeout        = 30 * time.Second
	// nextAddressDelay is the head start of one address over the next, as in RFC 8305.
	nextAddressDelay = 250 * time.Millisecond
	maxAddresses     = 8
)

// Resolver looks up names. A *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Dialer opens connections. A *net.Dialer is one.
type Dialer interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// Config describes one job's network. Its zero value reaches nothing.
type Config struct {
	// Allow lists hosts, wildcards, addresses and CIDR ranges, each with an optional port, and the
	// words none, public and all.
	Allow []string
	// Cutoff, which may be nil, can withdraw all that Allow grants.
	Cutoff *Cutoff
	// Loopback is shared by the Networks of one session. Default: one of the Network's own.
	Loopback *Loopback
	// Services are served in-process on these ports of localhost, with no permission and no pin.
	Services map[int]http.Handler
	// BeforeConnect is called before each permitted connection to the outside. Its error stops it.
	BeforeConnect func() error
	// Approve, which may be nil, is asked once about each "host:port" that Allow refuses.
	Approve func(address string) bool
	// Headers are added to the requests to their hosts.
	Headers []job.SecretHeader
	// MaxConnections bounds open connections. A dial past it waits a while for one to close.
	// Default: 256.
	MaxConnections int
	// Resolver and Dialer default to the host's.
	Resolver Resolver
	Dialer   Dialer
	// Proxy chooses the proxy for an address, or nil for none. Default: the host's proxy
	// variables, unless Dialer is set.
	Proxy func(*url.URL) (*url.URL, error)
}

// Network dials for one job or session. It is safe for concurrent use, and its creator closes it.
type Network struct {
	config   Config
	rules    rules
	bindings []*binding
	loopback *Loopback
	slots    chan struct{}
	taken    atomic.Int64  // how many slots have ever been taken
	patience time.Duration // how long a dial waits for a slot
	life     context.Context
	end      context.CancelFunc
	// questions maps each "host:port" that Approve was asked about to its *question.
	questions sync.Map

	mu        sync.Mutex
	transport *http.Transport
	// names has the names that Lookup has found for each address.
	names map[netip.Addr][]target
}

// New returns a Network, or an invalid_input error for a malformed list. It does no I/O.
func New(config Config) (*Network, error) {
	parsed, err := parseRules(config.Allow)
	if err != nil {
		return nil, job.Errorf(job.CodeInvalidInput, "%s: %v", option.AllowNet, err)
	}
	bindings, err := parseBindings(config.Headers)
	if err != nil {
		return nil, job.Errorf(job.CodeInvalidInput, "Permissions.Headers: %v", err)
	}
	if config.Resolver == nil {
		config.Resolver = net.DefaultResolver
	}
	if config.Dialer == nil {
		config.Dialer = &net.Dialer{}
		if config.Proxy == nil {
			config.Proxy = func(u *url.URL) (*url.URL, error) {
				return http.ProxyFromEnvironment(&http.Request{URL: u})
			}
		}
	}
	if config.MaxConnections <= 0 {
		config.MaxConnections = defaultMaxConnections
	}
	n := &Network{config: config, rules: parsed, slots: make(chan struct{}, config.MaxConnections),
		patience: 10 * time.Second, bindings: bindings, loopback: cmp.Or(config.Loopback, new(Loopback))}
	n.life, n.end = context.WithCancel(context.Background())
	return n, nil
}

// Close ends every connection and dial. It always returns nil.
func (n *Network) Close() error {
	n.end()
	return nil
}

// Dial opens a TCP connection. A refusal is a *job.Error of code permission, a failure of the
// network is an *Error, and an error of BeforeConnect or ctx is returned as it is. The connection
// has a CloseWrite method. A refused port of localhost may give ECONNREFUSED: see [Network.TakeRefusal].
func (n *Network) Dial(ctx context.Context, host string, port int) (net.Conn, error) {
	to, err := parseTarget(host, port)
	if err != nil {
		return nil, err
	}
	if pipe, err := n.dialPrivate(to, port); err != nil {
		return nil, err
	} else if pipe != nil {
		return n.own(pipe), nil
	}
	if handler := n.service(to, port); handler != nil {
		return n.open(ctx, nil, func(context.Context) (net.Conn, error) { return serve(n.life, handler), nil })
	}
	if bound := n.bindingOf(to, port); bound != nil {
		return n.dialBound(ctx, bound)
	}
	conn, err := n.dialAsking(ctx, to, port)
	return conn, n.asClosedPort(err, to, port)
}

func (n *Network) dialOutside(ctx context.Context, to target, port int) (net.Conn, error) {
	return n.open(ctx, n.config.Cutoff, func(ctx context.Context) (net.Conn, error) {
		scheme := "https"
		if port == 80 {
			scheme = "http"
		}
		proxy, err := n.proxyFor(scheme, to, port)
		if err != nil {
			return nil, err
		}
		addrs, err := n.admit(ctx, to, port, proxy != nil)
		if err != nil {
			return nil, err
		}
		if proxy != nil {
			return n.tunnel(ctx, proxy, to, port)
		}
		return n.dialAny(ctx, addrs, port)
	})
}

func parseTarget(host string, port int) (target, error) {
	to, ok := parseHost(host)
	if !ok {
		return to, lookupError(host, nil)
	}
	if port < 1 || port > 65535 {
		return to, &Error{Code: "EADDRNOTAVAIL", Syscall: "connect", Host: host, Port: port}
	}
	return to, nil
}

func (n *Network) service(to target, port int) http.Handler {
	if to.name == "localhost" || to.addr.IsLoopback() {
		n.mu.Lock()
		defer n.mu.Unlock()
		return n.config.Services[port]
	}
	return nil
}

// UseServices replaces Config.Services for the dials that follow.
func (n *Network) UseServices(services map[int]http.Handler) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.config.Services = services
}

// admit applies the policy, pins the job, and returns the addresses that may be dialled.
func (n *Network) admit(ctx context.Context, to target, port int, proxied bool) ([]netip.Addr, error) {
	addrs, err := n.permitted(ctx, to, port, proxied)
	if err == nil && n.config.BeforeConnect != nil {
		err = n.config.BeforeConnect()
	}
	return addrs, err
}

func (n *Network) permitted(ctx context.Context, to target, port int, proxied bool) ([]netip.Addr, error) {
	granted := n.reach(to, port)
	// Where the policy alone refuses, its remedy is the one that helps.
	if err := n.config.Cutoff.Refusal(); err != nil && (granted != reachNothing || len(n.rules.entries) > 0) {
		return nil, err
	}
	var found []netip.Addr
	switch {
	case to.addr.IsValid():
		found = []netip.Addr{to.addr}
	case to.isLocalName():
		found = []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}
	case granted == reachNothing:
		// Not even looked up: a query would carry the guest's data out.
		return nil, n.refusal(to, port, granted)
	case proxied && granted == reachAll:
		return nil, nil
	default:
		var err error
		if found, err = n.config.Resolver.LookupNetIP(ctx, "ip", to.name); err != nil || len(found) == 0 {
			switch {
			case !proxied:
				return nil, lookupError(to.name, err)
			case granted == reachPublic && to.looksInternal():
				return nil, n.refusal(to, port, granted)
			}
			return nil, nil // on many networks only the proxy can resolve outside names
		}
	}
	var addrs []netip.Addr
	for _, addr := range found {
		if addr = addr.Unmap().WithZone(""); n.rules.allows(granted, addr, port) {
			addrs = append(addrs, addr)
		}
	}
	// A proxy picks the address itself, so all must be permitted.
	if len(addrs) == 0 || proxied && len(addrs) < len(found) {
		return nil, n.refusal(to, port, granted)
	}
	return addrs, nil
}

// dialAny tries the addresses with staggered starts, and returns the first to answer.
func (n *Network) dialAny(ctx context.Context, addrs []netip.Addr, port int) (net.Conn, error) {
	if i := slices.IndexFunc(addrs, func(a netip.Addr) bool { return a.Is4() != addrs[0].Is4() }); i > 1 {
		addrs[1], addrs[i] = addrs[i], addrs[1] // one family may be broken as a whole
	}
	addrs = addrs[:min(len(addrs), maxAddresses)]
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	won, failed := make(chan net.Conn), make(chan error, len(addrs))
	attempt := func(addr netip.Addr) {
		conn, err := n.config.Dialer.DialContext(ctx, "tcp", netip.AddrPortFrom(addr, uint16(port)).String())
		if err != nil {
			failed <- connectError(addr.String(), port, err)
			return
		}
		select {
		case won <- conn:
		case <-ctx.Done():
			_ = conn.Close()
			failed <- connectError(addr.String(), port, ctx.Err())
		}
	}
	var first error
	for started, failures := 0, 0; failures < len(addrs); {
		var next <-chan time.Time
		if started < len(addrs) {
			go attempt(addrs[started])
			started++
			next = time.After(nextAddressDelay)
		}
		select {
		case conn := <-won:
			return conn, nil
		case err := <-failed:
			first = cmp.Or(first, err)
			failures++
		case <-next:
		}
	}
	return nil, first
}
