package sockets

import (
	"context"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const lookupFuel = 10_000

// questions bounds a script's look-ups under way, each of which takes a socket or a thread of the host.
type questions struct{ slots chan struct{} }

func ask(c *hostcall.Call, name string, question hostcall.Async) (any, error) {
	const most = 16
	q := hostcall.State[questions](c.Job)
	if q.slots == nil {
		q.slots = make(chan struct{}, most)
	}
	if len(name) > netpolicy.MaxHostLength {
		return nil, describe("getaddrinfo", &netpolicy.Error{Code: "EINVAL", Syscall: "getaddrinfo"})
	}
	return hostcall.Async(func(ctx context.Context) (any, error) {
		select {
		case q.slots <- struct{}{}:
			defer func() { <-q.slots }()
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		answer, err := question(ctx)
		return answer, describe("getaddrinfo", err)
	}), c.Burn(lookupFuel)
}

// lookup(name) returns the addresses that may be dialled.
func lookup(c *hostcall.Call) (any, error) {
	network, name := c.Network, c.String(0)
	return ask(c, name, func(ctx context.Context) (any, error) {
		found, err := network.Lookup(ctx, name)
		addresses := make([]string, len(found))
		for i, address := range found {
			addresses[i] = address.String()
		}
		return addresses, err
	})
}

// records(name, type) returns records in the form that Node gives them.
func records(c *hostcall.Call) (any, error) {
	network, name, kind := c.Network, c.String(0), c.String(1)
	return ask(c, name, func(ctx context.Context) (any, error) {
		found, err := network.Records(ctx, kind, name)
		answers := make([]any, len(found))
		for i, r := range found {
			switch answers[i] = r.Text; kind {
			case "MX":
				answers[i] = map[string]any{"exchange": r.Text, "priority": r.Priority, "type": kind}
			case "SRV":
				answers[i] = map[string]any{
					"name": r.Text, "port": r.Port, "priority": r.Priority, "type": kind, "weight": r.Weight,
				}
			case "TXT":
				answers[i] = []string{r.Text}
			}
		}
		return answers, err
	})
}
