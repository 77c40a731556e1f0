package netpolicy

import (
	"context"
	"net/netip"
	"slices"
)

// Lookup returns those addresses of a name that may be dialled, on some port. Its errors are those
// of Dial. It does not call BeforeConnect. Many clients look a name up and then dial its address, so
// from now on those addresses may be dialled wherever the name may.
func (n *Network) Lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	to, port, err := n.queried(host)
	if err != nil {
		return nil, err
	}
	addrs, err := n.permitted(ctx, to, port, false)
	if to.name != "" {
		n.remember(to, addrs)
	}
	return addrs, err
}

// queried returns a name that is asked about, and the port on which the policy is kindest to it.
func (n *Network) queried(host string) (to target, port int, err error) {
	port = 443
	to, err = parseTarget(host, port)
	for _, e := range n.rules.entries {
		if e.port != 0 && n.rules.reach(to, port) == reachNothing && n.rules.reach(to, e.port) != reachNothing {
			port = e.port
		}
	}
	return to, port, err
}

func (n *Network) remember(name target, addrs []netip.Addr) {
	const mostAddresses, mostNames = 1024, 8
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.names == nil || len(n.names) >= mostAddresses {
		n.names = map[netip.Addr][]target{}
	}
	for _, addr := range addrs {
		if known := n.names[addr]; !slices.Contains(known, name) {
			n.names[addr] = append([]target{name}, known[:min(len(known), mostNames-1)]...)
		}
	}
}

func (n *Network) namesOf(addr netip.Addr) []target {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.names[addr]
}
