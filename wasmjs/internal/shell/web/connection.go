package web

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/format"
	"github.com/jsandbox/jsandbox/wasmjs/internal/shell/proc"
)

const (
	maxHeadSize = 100 << 10
	// connectionSize is about the most that a connection and its response's parsed headers take.
	connectionSize = 2 << 20
	handshakeFuel  = 300_000
)

// tap keeps the first bytes that a connection receives, since Go's parser forgets the order and the spelling
// of headers.
type tap struct {
	mu        sync.Mutex
	received  []byte
	connected time.Time
}

type tappedConn struct {
	net.Conn
	*tap
}

func (c tappedConn) Read(data []byte) (int, error) {
	n, err := c.Conn.Read(data)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.received = append(c.received, data[:min(n, maxHeadSize-len(c.received))]...)
	return n, err
}

// head returns the heads of the responses up to the final one.
func (t *tap) head() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	length, interim := 0, false
	for line := range strings.Lines(string(t.received)) {
		if length += len(line); strings.HasPrefix(line, "HTTP/") {
			interim = strings.Contains(line[:min(len(line), 10)], " 1") && !strings.Contains(line, " 101")
		} else if strings.TrimSpace(line) == "" && !interim {
			break
		}
	}
	return string(t.received[:length])
}

// send makes the request on a connection of its own, which ends with ctx. It returns the response's head.
func (t *transfer) send(ctx context.Context) (head string, err error) {
	request, wire := t.build().WithContext(ctx), &tap{}
	transport := t.transport(ctx, wire)
	context.AfterFunc(ctx, transport.CloseIdleConnections)
	if t.Burn(20_000 + len(t.body)/8); t.url.Scheme == "https" {
		t.Burn(handshakeFuel)
	}
	if t.o.Has("v") {
		var lines strings.Builder
		_ = request.Header.Write(&lines)
		t.trace("> ", fmt.Sprintf("%s %s HTTP/1.1\r\nHost: %s\r\n%s\r\n",
			t.method, t.url.RequestURI(), cmp.Or(request.Host, t.url.Host), &lines))
	}
	t.Flush()
	if t.response, err = transport.RoundTrip(request); err != nil {
		return "", err
	}
	head = wire.head()
	t.connected, t.answered = wire.connected.Sub(t.started), time.Since(t.started)
	return head, nil
}

func (t *transfer) transport(life context.Context, wire *tap) *http.Transport {
	config := &tls.Config{InsecureSkipVerify: t.o.Has("k")}
	if t.o.Has("cacert") {
		defer t.Release(t.Mark())
		certificates := t.mustRead(t.o.Value("cacert", ""))
		t.Burn(20 * len(certificates))
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(proc.BytesOf(certificates[:min(len(certificates), 1<<20)]))
	}
	limit := cmp.Or(format.Duration(t.Process, t.o.Value("connect-timeout", "0")), 5*time.Minute)
	transport := t.Machine.Network.Transport().Clone()
	checked := transport.DialContext
	dialer := func(secure bool) func(context.Context, string, string) (net.Conn, error) {
		// The context that the transport gives a dial outlives the request.
		return func(_ context.Context, network, address string) (net.Conn, error) {
			ctx, cancel := context.WithTimeout(life, limit)
			defer cancel()
			conn, err := checked(ctx, network, address)
			if err != nil {
				return nil, err
			}
			raw := conn
			context.AfterFunc(life, func() { _ = raw.Close() })
			if secure {
				trusted := netpolicy.TLSConfigFor(conn, config).Clone()
				trusted.ServerName, _, _ = net.SplitHostPort(address)
				secured := tls.Client(conn, trusted)
				if conn, err = secured, secured.HandshakeContext(ctx); err != nil {
					return nil, handshakeError{err}
				}
			}
			wire.connected = time.Now()
			return tappedConn{conn, wire}, nil
		}
	}
	transport.DialContext, transport.DialTLSContext = dialer(false), dialer(true)
	transport.MaxResponseHeaderBytes = maxHeadSize
	return transport
}

type handshakeError struct{ error }

func (e handshakeError) Unwrap() error { return e.error }

// failure is an error as curl tells it.
type failure struct {
	status  int
	message string
	// refused says that the sandbox is the cause.
	refused bool
}

// Some of curl's exit statuses.
const unresolved, unreachable, timedOut, untrusted = 6, 7, 28, 60

func portOf(u *url.URL) string {
	return cmp.Or(u.Port(), map[string]string{"http": "80", "https": "443"}[u.Scheme])
}

func (t *transfer) explain(ctx context.Context, err error) *failure {
	t.Check()
	if refusal, ok := errors.AsType[*job.Error](err); ok {
		return &failure{status: unreachable, message: proc.Describe(refusal), refused: true}
	}
	elapsed := time.Since(t.started).Milliseconds()
	network, _ := errors.AsType[*netpolicy.Error](err)
	certificate, _ := errors.AsType[*tls.CertificateVerificationError](err)
	_, inHandshake := errors.AsType[handshakeError](err)
	status, message := 56, "Failure in the exchange with the server: "+err.Error()
	switch {
	case ctx.Err() != nil || errors.Is(err, context.DeadlineExceeded) || network != nil && network.Code == "ETIMEDOUT":
		status, message = timedOut, fmt.Sprintf("Operation timed out after %d milliseconds", elapsed)
	case network != nil && network.Syscall == "getaddrinfo":
		status, message = unresolved, "Could not resolve host: "+t.url.Hostname()
	case network != nil:
		status, message = unreachable, strings.TrimSpace(fmt.Sprintf(
			"Failed to connect to %s port %s after %d ms: Couldn't connect to server %s",
			t.url.Hostname(), portOf(t.url), elapsed, network.Detail))
	case certificate != nil:
		status, message = untrusted, "SSL certificate problem: "+certificate.Err.Error()
	case inHandshake:
		status, message = 35, "TLS connect error: "+err.Error()
	case t.response != nil && errors.Is(err, io.ErrUnexpectedEOF):
		status, message = 18, "transfer closed with outstanding read data remaining"
	case errors.Is(err, io.EOF) || strings.Contains(err.Error(), "server closed idle connection"):
		status, message = 52, "Empty reply from server"
	}
	return &failure{status: status, message: message}
}
