package upstream

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Login is a user's sign-in to a server.
type Login interface {
	// Token returns the access token, or "" if the user has not signed in. If rejected is not empty,
	// the server has turned that token down, and another is wanted.
	Token(ctx context.Context, rejected string) (string, error)
	// Remedy tells the user how to sign in.
	Remedy() string
}

func (c *connection) httpTransport() (mcp.Transport, error) {
	address, err := url.Parse(c.spec.URL)
	if err != nil {
		return nil, errors.New("its url is malformed")
	}
	base := &http.Transport{
		Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, MaxIdleConnsPerHost: 32,
		IdleConnTimeout: time.Minute,
	}
	context.AfterFunc(c.life, func() { time.AfterFunc(shutdownStep, base.CloseIdleConnections) })
	c.overHTTP = true
	client := &http.Client{Transport: &roundTripper{base: base, origin: address, conn: c}}
	if c.spec.SSE {
		return &mcp.SSEClientTransport{Endpoint: c.spec.URL, HTTPClient: client, MaxEventSize: -1}, nil
	}
	return &mcp.StreamableClientTransport{Endpoint: c.spec.URL, HTTPClient: client, MaxEventSize: -1, MaxRetries: 2},
		nil
}

// mayNeedSSE reports a failure to connect in the way that a server of the older transport fails.
func (c *connection) mayNeedSSE() bool {
	statuses := []int32{http.StatusBadRequest, http.StatusNotFound, http.StatusMethodNotAllowed}
	return !c.spec.SSE && slices.Contains(statuses, c.lastStatus.Load())
}

// roundTripper adds the server's credentials, for its own host alone. It bounds what the server
// sends back, and tells the requests that were turned away unread from those that were delivered.
type roundTripper struct {
	base   http.RoundTripper
	origin *url.URL
	conn   *connection
}

func (t *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	x := exchangeOf(request.Context())
	isMessage := x != nil && request.Method == http.MethodPost
	if isMessage {
		x.deliver()
	}
	response, err := t.authorized(request)
	var refusal *httpRefusal
	if err == nil {
		refusal = refusalOf(response)
	}
	if refusal.hasLostSession(request) {
		_ = response.Body.Close()
		t.conn.expire()
		err = unreadError{"its session has expired"}
	} else if refusal != nil && refusal.status == http.StatusTooManyRequests {
		_ = response.Body.Close()
		err = unreadError{refusal.Error()}
	}
	if isMessage && wasUnread(err) {
		x.retract()
	}
	if err != nil {
		return nil, err
	}
	if t.conn.lastStatus.Store(int32(response.StatusCode)); refusal != nil {
		t.conn.lastRefusal.Store(refusal)
	}
	isStream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	response.Body = &boundedBody{ReadCloser: response.Body, conn: t.conn, isStream: isStream, exchange: x}
	return response, nil
}

// unreadError is the failure of a request on which the server is known not to have acted.
type unreadError struct{ why string }

func (e unreadError) Error() string { return e.why }

func wasUnread(err error) bool {
	_, isUnread := errors.AsType[unreadError](err)
	network, isNetwork := errors.AsType[*net.OpError](err)
	return isUnread || isNetwork && network.Op == "dial"
}

// authorized sends a request with the entry's headers, or else with the user's token. A token that
// the server turns down is renewed once, since it may have been revoked before its time.
func (t *roundTripper) authorized(request *http.Request) (*http.Response, error) {
	spec := t.conn.spec
	if request.URL.Host != t.origin.Host || request.URL.Scheme != "https" && t.origin.Scheme == "https" {
		return t.base.RoundTrip(request)
	}
	request = request.Clone(request.Context())
	for name, value := range spec.Headers {
		if request.Header.Get(name) == "" {
			request.Header.Set(name, value)
		}
	}
	login, remedy := spec.Login, `check the "headers" of its entry`
	if request.Header.Get("Authorization") != "" {
		login = nil
	} else if login != nil {
		remedy = login.Remedy()
	}
	for rejected := ""; ; {
		var token string
		if login != nil {
			var err error
			if token, err = login.Token(request.Context(), rejected); err != nil {
				return nil, unreadError{fmt.Sprintf("%v; %s", err, remedy)}
			}
		}
		if rejected != "" && (token == "" || token == rejected) {
			break
		} else if token != "" {
			request.Header.Set("Authorization", "Bearer "+token)
		}
		response, err := t.base.RoundTrip(request)
		if err != nil || !needsLogin(response) {
			return response, err
		}
		_ = response.Body.Close()
		if response.StatusCode == http.StatusForbidden {
			return nil,
				unreadError{"403 Forbidden: the sign-in lacks a scope (" + challengeOf(response) + "); " + remedy}
		}
		if token == "" || rejected != "" {
			break
		}
		if rejected, request = token, request.Clone(request.Context()); request.GetBody != nil {
			request.Body, _ = request.GetBody() // The SDK's bodies are in memory.
		}
	}
	return nil, unreadError{"401 Unauthorized; " + remedy}
}

func challengeOf(response *http.Response) string { return response.Header.Get("WWW-Authenticate") }

func needsLogin(response *http.Response) bool {
	return response.StatusCode == http.StatusUnauthorized ||
		response.StatusCode == http.StatusForbidden && strings.Contains(challengeOf(response), "insufficient_scope")
}

// boundedBody ends the connection at a message that is too large. The SDK has a bound too, but
// does not always say that it was hit, and may fetch the same event again.
type boundedBody struct {
	io.ReadCloser
	conn     *connection
	isStream bool
	// exchange is nil for a stream that answers no request.
	exchange *exchange
	// size counts the message so far, and afterBreak is set at the start of a line.
	size       int
	afterBreak bool
}

func (b *boundedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	for _, c := range p[:n] {
		if b.size++; b.size > b.conn.spec.MaxMessage {
			tooLarge := tooLargeError{b.conn.spec.MaxMessage}
			b.conn.end(tooLarge)
			return 0, tooLarge
		}
		if b.isStream && b.afterBreak && c == '\n' { // the end of an event
			b.size = 0
		}
		b.afterBreak = c == '\n' || c == '\r' && b.afterBreak
	}
	if b.exchange != nil && !b.exchange.addBody(p[:n], b.conn.spec.MaxMessage) {
		return 0, ErrNoMemory
	}
	return n, err
}
