package http

import (
	"cmp"
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

const (
	defaultHeaderSize = 16 << 10
	largestHeaderSize = 1 << 20
	// maxTransports bounds the pools of a script that keeps changing its TLS settings.
	maxTransports    = 16
	dialCost         = 16 << 10
	handshakeFuel    = 200_000
	handshakeTimeout = 30 * time.Second
)

// settings are what two requests must agree on to share a connection.
type settings struct {
	MaxHeaderSize int64
	// CA, Cert and Key are PEM. An empty CA means the host's certificate store.
	CA, Cert, Key          string
	ServerName             string
	MinVersion, MaxVersion uint16
	Insecure               bool
}

// cost estimates the memory of the settings once parsed.
func (s settings) cost() int64 {
	return 8 * int64(len(s.CA)+len(s.Cert)+len(s.Key)+len(s.ServerName))
}

// transports holds a job's connection pools. Each is a clone of the Network's, and obeys its policy.
type transports struct {
	pools map[settings]*http.Transport
}

func (t *transports) find(j *hostcall.Job, s settings) (*http.Transport, error) {
	if found := t.pools[s]; found != nil {
		return found, nil
	}
	if len(t.pools) >= maxTransports {
		for old := range t.pools {
			j.Release(old.cost())
		}
		_ = t.Close()
	}
	if err := j.Reserve(s.cost()); err != nil {
		return nil, err
	}
	config, err := s.tlsConfig()
	if err != nil {
		j.Release(s.cost())
		return nil, err
	}
	if t.pools == nil {
		t.pools = map[settings]*http.Transport{}
	}
	t.pools[s] = newTransport(j, s, config)
	return t.pools[s], nil
}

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

func newTransport(j *hostcall.Job, s settings, config *tls.Config) *http.Transport {
	transport := j.Network.Transport().Clone()
	transport.MaxResponseHeaderBytes = min(cmp.Or(max(s.MaxHeaderSize, 0), defaultHeaderSize), largestHeaderSize)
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
		var secured *tappedConn
		if err = j.Burn(handshakeFuel); err == nil {
			trusted := netpolicy.TLSConfigFor(conn, config)
			secured, err = handshake(ctx, conn, trusted, cmp.Or(s.ServerName, host), s.Insecure)
		}
		if err != nil {
			_ = conn.Close()
			return nil, err
		}
		return secured, nil
	}
	return transport
}
