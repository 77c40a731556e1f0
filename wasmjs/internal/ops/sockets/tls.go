package sockets

import (
	"bytes"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"strings"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
	"github.com/jsandbox/jsandbox/wasmjs/internal/trust"
)

const (
	handshakeFuel = 200_000
	// tlsCost covers the buffers of a TLS connection, and the second pipe.
	tlsCost = 64 << 10
)

// security is the TLS of a socket.
type security struct {
	// early is what has been read from the pipe, and is to be read again.
	early []byte
	// state is nil until the handshake has ended.
	state *tls.ConnectionState
}

// plan is a handshake as the guest describes it.
type plan struct {
	Credentials              credentials
	IsServer                 bool
	RequestCert, RequireCert bool
	ServerName               string
	Protocols                []string
}

// agreed is what a script may learn of a handshake. The guest checks the peer's name, and acts on Distrust.
type agreed struct {
	Version    string          `json:"version"`
	Cipher     string          `json:"cipher"`
	Protocol   string          `json:"protocol"`
	ServerName string          `json:"serverName"`
	Chain      [][]byte        `json:"chain"`
	Distrust   *hostcall.Error `json:"distrust,omitempty"`
}

// detach takes the pipe from a socket for a handshake. early is what the guest has read of it already.
func (s *socket) detach(early []byte) (*replayed, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.pipe == nil || s.security != nil && s.security.state != nil {
		return nil, describe("read", net.ErrClosed)
	}
	if s.security == nil {
		s.security = &security{}
	}
	pipe := s.pipe
	pipe.Notify(func() {})
	early, s.security.early, s.pipe = append(s.security.early, early...), nil, nil
	return &replayed{Pipe: pipe, source: io.MultiReader(bytes.NewReader(early), pipe)}, nil
}

// replayed is a pipe with other bytes in front.
type replayed struct {
	*netpolicy.Pipe
	source io.Reader
	// isMute drops what is written.
	isMute bool
}

func (r *replayed) Read(p []byte) (int, error) { return r.source.Read(p) }

func (r *replayed) Write(p []byte) (int, error) {
	if r.isMute {
		return len(p), nil
	}
	return r.Pipe.Write(p)
}

// secured half-closes the connection below TLS too, as Node does.
type secured struct {
	*tls.Conn
	below *netpolicy.Pipe
}

func (s secured) CloseWrite() error {
	_ = s.Conn.CloseWrite() // The peer may be gone, which the next read tells.
	return s.below.CloseWrite()
}

// startTLS(handle, plan, early, origin?) begins a handshake, whose outcome is an [agreed]. The socket
// then carries the plain text. origin is the socket that this one is relayed to, if any.
func startTLS(c *hostcall.Call) (any, error) {
	s, origin := hostcall.Handle[*socket](c, 0), hostcall.Handle[*socket](c, 0)
	if c.Has(3) {
		origin = hostcall.Handle[*socket](c, 3)
	}
	var p plan
	c.JSON(1, &p)
	config, err := p.config(c.Job, origin)
	if err != nil {
		return nil, err
	}
	early := c.Bytes(2)
	if err := c.Burn(handshakeFuel); err != nil {
		return nil, err
	}
	raw, err := s.detach(early)
	if err != nil {
		return nil, err
	}
	return nil, s.inBackground(tlsCost+int64(len(early)), func() (net.Conn, any, error) {
		conn := tls.Client(raw, config)
		if p.IsServer {
			conn = tls.Server(raw, config)
		}
		if err := conn.HandshakeContext(s.life); err != nil {
			_ = raw.Close()
			return nil, nil, describeHandshake(err)
		}
		state := conn.ConnectionState()
		s.mu.Lock()
		s.security.state = &state
		s.mu.Unlock()
		return secured{conn, raw.Pipe}, p.summarize(state, config.RootCAs), nil
	})
}

func (p plan) config(j *hostcall.Job, origin *socket) (*tls.Config, error) {
	config, err := configFor(j, p.Credentials)
	if err != nil {
		return nil, err
	}
	origin.mu.Lock()
	config = netpolicy.TLSConfigFor(origin.dialled, config).Clone()
	origin.mu.Unlock()
	// The chain is checked afterwards, so that the verdict is known even where the script waives it.
	config.ServerName, config.NextProtos, config.InsecureSkipVerify = p.ServerName, p.Protocols, true
	switch {
	case p.RequireCert:
		config.ClientAuth = tls.RequireAnyClientCert
	case p.RequestCert:
		config.ClientAuth = tls.RequestClientCert
	}
	return config, nil
}

func (p plan) summarize(state tls.ConnectionState, roots *x509.CertPool) agreed {
	result := agreed{
		Version: strings.Replace(strings.TrimSuffix(tls.VersionName(state.Version), ".0"), " ", "v", 1),
		Cipher:  tls.CipherSuiteName(state.CipherSuite), Protocol: state.NegotiatedProtocol,
		ServerName: state.ServerName, Chain: [][]byte{},
	}
	use := x509.ExtKeyUsageServerAuth
	if p.IsServer {
		use = x509.ExtKeyUsageClientAuth
	}
	var chain []*x509.Certificate
	chain, result.Distrust = trust.Verify(state.PeerCertificates, roots, use)
	for _, certificate := range chain {
		result.Chain = append(result.Chain, certificate.Raw)
	}
	return result
}

// readHello(handle, early) reads a client's first message, so that the guest can choose a certificate. The
// outcome is the server's name and the protocols that it asks for. startTLS reads the message again.
func readHello(c *hostcall.Call) (any, error) {
	s, early := hostcall.Handle[*socket](c, 0), c.Bytes(1)
	raw, err := s.detach(early)
	if err != nil {
		return nil, err
	}
	return nil, s.inBackground(tlsCost+int64(len(early)), func() (net.Conn, any, error) {
		defer context.AfterFunc(s.life, func() { _ = raw.Close() })()
		var seen bytes.Buffer
		var hello []any
		peek := &replayed{Pipe: raw.Pipe, source: io.TeeReader(raw, &seen), isMute: true}
		err := tls.Server(peek, &tls.Config{GetConfigForClient: func(info *tls.ClientHelloInfo) (*tls.Config, error) {
			hello = []any{info.ServerName, info.SupportedProtos}
			return nil, errors.ErrUnsupported
		}}).Handshake()
		if hello == nil {
			_ = raw.Close()
			return nil, nil, describeHandshake(err)
		}
		s.mu.Lock()
		s.security.early = seen.Bytes()
		s.mu.Unlock()
		s.attach(raw.Pipe)
		return nil, hello, nil
	})
}

// exportKey(handle, length, label, context?) is TLSSocket.exportKeyingMaterial.
func exportKey(c *hostcall.Call) (any, error) {
	const longest, longestLabel = 8160, 249
	s, length, label := hostcall.Handle[*socket](c, 0), c.Int(1), c.String(2)
	var extra []byte
	if c.Has(3) {
		extra = c.Bytes(3)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.security == nil || s.security.state == nil || length < 1 || length > longest || len(label) > longestLabel ||
		len(extra) > 1<<16 {
		return nil, sslError("bad length", "the connection is not secure yet, or an argument is too long")
	}
	return s.security.state.ExportKeyingMaterial(label, extra, length)
}
