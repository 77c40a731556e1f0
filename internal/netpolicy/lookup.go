package netpolicy

import (
	"context"
	"net/netip"
)

// Lookup returns those addresses of a name that may be dialled, on some port. Its errors are those
// of Dial. It does not call BeforeConnect.
func (n *Network) Lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	port := 443
	to, err := parseTarget(host, port)
	if err != nil {
		return nil, err
	}
	for _, e := range n.rules.entries {
		if e.port != 0 && n.rules.reach(to, port) == reachNothing && n.rules.reach(to, e.port) != reachNothing {
			port = e.port
		}
	}
	return n.permitted(ctx, to, port, false)
}
