package upstream

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

func httpTransport(conn *connection, spec Spec) (mcp.Transport, error) {
	address, err := url.Parse(spec.URL)
	if err != nil {
		return nil, errors.New("its url is malformed")
	}
	base := &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32, IdleConnTimeout: time.Minute}
	context.AfterFunc(conn.life, func() { time.AfterFunc(farewell, base.CloseIdleConnections) })
	client := &http.Client{Transport: &roundTripper{base: base, host: address.Host, spec: spec, conn: conn}}
	if spec.SSE {
		return keepingTransport{&mcp.SSEClientTransport{Endpoint: spec.URL, HTTPClient: client, MaxEventSize: -1}}, nil
	}
	return &mcp.StreamableClientTransport{Endpoint: spec.URL, HTTPClient: client, MaxEventSize: -1, MaxRetries: 2}, nil
}

// roundTripper adds the server's headers, for its own host alone, and bounds what it sends back.
type roundTripper struct {
	base http.RoundTripper
	host string
	spec Spec
	conn *connection
}

func (t *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.URL.Host == t.host && len(t.spec.Headers) > 0 {
		request = request.Clone(request.Context())
		for name, value := range t.spec.Headers {
			if request.Header.Get(name) == "" {
				request.Header.Set(name, value)
			}
		}
	}
	response, err := t.base.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	isStream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	response.Body = &boundedBody{ReadCloser: response.Body, transport: t, isStream: isStream, kept: verbatimOf(request.Context())}
	return response, nil
}

// boundedBody ends the connection at a message that is too large. The SDK has a bound too, but
// does not always say that it was hit, and may fetch the same event again.
type boundedBody struct {
	io.ReadCloser
	transport *roundTripper
	isStream  bool
	kept      *verbatim
	// size counts the message so far, and afterBreak is set at the start of a line.
	size       int
	afterBreak bool
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	for _, c := range p[:n] {
		if b.size++; b.size > b.transport.spec.MaxMessage {
			tooLarge := tooLargeError{b.transport.spec.MaxMessage}
			b.transport.conn.end(tooLarge)
			return 0, tooLarge
		}
		if b.isStream && b.afterBreak && c == '\n' { // the end of an event
			b.size = 0
		}
		b.afterBreak = c == '\n' || c == '\r' && b.afterBreak
	}
	if b.kept != nil {
		b.kept.addBody(p[:n], b.transport.spec.MaxMessage)
	}
	return n, err
}
