package wasmjs

import (
	"context"
	"net"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/netpolicy"
)

// ports leads ports of the host's loopback to the same ports of a session's private one.
type ports struct {
	// loopback is nil for a job on its own, which has no ports.
	loopback  *netpolicy.Loopback
	published map[int]*netpolicy.Publication
}

var _ backend.Server = (*instance)(nil)

// Serve implements backend.Server.
func (i *instance) Serve(ctx context.Context, attempt *backend.Attempt, port int) backend.Outcome {
	return i.processes.Serve(ctx, attempt, port, func(ctx context.Context) <-chan struct{} {
		return i.ports.loopback.NextListener(ctx, port)
	})
}

// Publish implements backend.Server.
func (i *instance) Publish(port int, active func()) error {
	p := &i.ports
	if p.published[port] != nil {
		return nil
	}
	publication, err := netpolicy.Publish(port, active, func(conn net.Conn) { p.loopback.Inbound(conn, port) })
	if err != nil {
		return err
	}
	if p.published == nil {
		p.published = map[int]*netpolicy.Publication{}
	}
	p.published[port] = publication
	return nil
}

func (p *ports) close() {
	for _, publication := range p.published {
		_ = publication.Close()
	}
	p.published = nil
}
