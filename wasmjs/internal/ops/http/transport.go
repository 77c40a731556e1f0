package http

import (
	"context"
	"net"
	"net/http"
	"time"

	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	maxHeaderSize    = 16 << 10
	dialCost         = 16 << 10
	handshakeFuel    = 200_000
	handshakeTimeout = 30 * time.Second
	// idleTimeout is that of Node's fetch. A server of the script's own cannot close before it has passed.
	idleTimeout = 4 * time.Second
)

// transports holds a job's connection pools, by whether they accept any certificate. Each is a clone of
// the Network's, and obeys its policy.
type transports struct {
	pools map[bool]*http.Transport
}

func (t *transports) find(j *hostcall.Job, insecure bool) *http.Transport {
	if t.pools == nil {
		t.pools = map[bool]*http.Transport{}
	}
	if t.pools[insecure] == nil {
		t.pools[insecure] = newTransport(j, insecure)
	}
	return t.pools[insecure]
}

// InUse is false, since Close ends only idle connections.
func (*transports) InUse() bool { return false }

func (t *transports) closeIdle() {
	for _, transport := range t.pools {
		transport.CloseIdleConnections()
	}
}

func (t *transports) Close() error {
	t.closeIdle()
	t.pools = nil
	return nil
}

func newTransport(j *hostcall.Job, insecure bool) *http.Transport {
	transport := j.Network.Transport().Clone()
	transport.MaxResponseHeaderBytes, transport.IdleConnTimeout = maxHeaderSize, idleTimeout
	checked, dialing := transport.DialContext, &crowdOf(j).dialing
	// A dial goes on after its request is aborted, so it has a charge of its own.
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := j.Reserve(dialCost); err != nil {
			return nil, err
		}
		defer j.Release(dialCost)
		dialing.Add(1)
		defer dialing.Add(-1)
		return checked(ctx, network, address)
	}
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return &tappedConn{Conn: conn}, nil
	}
	transport.DialTLSContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
		defer cancel()
		host, _, _ := net.SplitHostPort(address)
		var secured net.Conn
		if err = j.Burn(handshakeFuel); err == nil {
			secured, err = handshake(ctx, conn, host, insecure)
		}
		if err != nil {
			_ = conn.Close()
			return nil, err
		}
		return &tappedConn{Conn: secured}, nil
	}
	return transport
}
