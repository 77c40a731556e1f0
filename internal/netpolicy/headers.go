package netpolicy

import (
	"context"
	"crypto/tls"
	"fmt"
	"io"
	"log"
	"maps"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/jsandbox/jsandbox/internal/mask"
	"github.com/jsandbox/jsandbox/job"
)

// A secret header is added where the script cannot look: a connection to its host leads to a proxy
// in this process, which adds the header to each request and forwards it. That works for every HTTP
// client on both backends. A redirect to another host is a new connection, and so gets nothing.
//
// To read requests over HTTPS, the proxy answers the handshake itself (see authority.go), and then
// makes and checks the real one.

// binding is all the secret headers of one origin.
type binding struct {
	origin  url.URL
	to      target
	port    int
	headers http.Header
	// echoes hides the secrets in responses. Its replacements keep the length, and so Content-Length.
	echoes *mask.Masker
}

// ValidateHeaders reports the first malformed header. Its message quotes no value.
func ValidateHeaders(headers []job.SecretHeader) error {
	_, err := parseBindings(headers)
	return err
}

func parseBindings(headers []job.SecretHeader) (bindings []*binding, _ error) {
	for _, header := range headers {
		b, ok := parseOrigin(header.Host)
		switch name := http.CanonicalHeaderKey(header.Name); {
		case !ok:
			const examples = "api.example.com or http://127.0.0.1:8080"
			return nil, fmt.Errorf("%.100q is not one host, such as %s", header.Host, examples)
		case !httpguts.ValidHeaderFieldName(name) ||
			slices.Contains([]string{"Host", "Connection", "Content-Length", "Transfer-Encoding"}, name):
			return nil, fmt.Errorf("the header for %s has a name that cannot be set", header.Host)
		case strings.TrimSpace(header.Value) == "" || !httpguts.ValidHeaderFieldValue(header.Value):
			return nil, fmt.Errorf("the header %s for %s is empty, or has a control character", name, header.Host)
		}
		if i := slices.IndexFunc(bindings, func(other *binding) bool { return other.covers(b.to, b.port) }); i < 0 {
			bindings = append(bindings, b)
		} else if bindings[i].origin.Scheme != b.origin.Scheme {
			return nil, fmt.Errorf("%s has headers for both http and https on one port", header.Host)
		} else {
			b = bindings[i]
		}
		b.add(header)
	}
	return bindings, nil
}

// parseOrigin assumes HTTPS, except on loopback, so that a secret crosses no network in the clear
// unless that was asked for.
func parseOrigin(text string) (_ *binding, ok bool) {
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	address, err := url.Parse(strings.TrimSuffix(text, "/"))
	if err != nil || address.Path != "" || address.User != nil || address.RawQuery != "" {
		return nil, false
	}
	b := &binding{origin: *address, headers: http.Header{}, echoes: &mask.Masker{}}
	if b.to, ok = parseHost(address.Hostname()); !ok || strings.Contains(address.Host, "*") {
		return nil, false
	}
	if b.origin.Scheme == "" {
		if b.origin.Scheme = "https"; b.to.isLocalName() || b.to.addr.IsLoopback() {
			b.origin.Scheme = "http"
		}
	}
	b.port = map[string]int{"http": 80, "https": 443}[b.origin.Scheme]
	if ok = b.port != 0; address.Port() != "" {
		b.port, _ = strconv.Atoi(address.Port())
	}
	return b, ok && b.port > 0 && b.port <= 65535
}

func (b *binding) add(header job.SecretHeader) {
	value := strings.TrimSpace(header.Value)
	b.headers.Add(header.Name, value)
	// A shorter one would match ordinary text.
	const shortest = 8
	if secret := value[strings.LastIndex(value, " ")+1:]; len(secret) >= shortest { // without "Bearer "
		b.echoes.Replace(secret, strings.Repeat("*", len(secret)))
	}
}

func (b *binding) covers(to target, port int) bool { return b.to == to && b.port == port }

func (n *Network) bindingOf(to target, port int) *binding {
	if i := slices.IndexFunc(n.bindings, func(b *binding) bool { return b.covers(to, port) }); i >= 0 {
		return n.bindings[i]
	}
	return nil
}

// boundConn is the script's end of a connection to the proxy.
type boundConn struct{ *conn }

// dialBound dials first, so that a refusal or a dead host fails as it would without the proxy.
func (n *Network) dialBound(ctx context.Context, b *binding) (net.Conn, error) {
	first, err := n.dialAsking(ctx, b.to, b.port)
	if err != nil {
		return nil, err
	}
	unused := make(chan net.Conn, 1)
	unused <- first
	transport := &http.Transport{
		TLSHandshakeTimeout: connectTimeout, MaxResponseHeaderBytes: 256 << 10,
		DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
			select {
			case conn := <-unused:
				return conn, nil
			default:
				return n.dialOutside(ctx, b.to, b.port)
			}
		},
	}
	near, peer := n.NewPipes()
	far := net.Conn(peer)
	life, end := context.WithCancel(n.life)
	c := &conn{Conn: near, cutoff: n.config.Cutoff}
	c.release = sync.OnceValue(func() error {
		end()
		c.cutoff.forget(c)
		transport.CloseIdleConnections()
		_ = first.Close()
		return near.Close()
	})
	c.detach = context.AfterFunc(n.life, func() { _ = c.release() })
	if b.origin.Scheme == "https" {
		far = tls.Server(far, serverConfig(b.to))
	}
	serveOn(life, far, b.proxy(transport))
	if err := c.cutoff.track(c); err != nil {
		_ = c.Close()
		return nil, err
	}
	return boundConn{c}, nil
}

func (b *binding) proxy(transport http.RoundTripper) http.Handler {
	proxy := &httputil.ReverseProxy{
		Transport: transport, FlushInterval: -time.Nanosecond, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(request *httputil.ProxyRequest) {
			// The Host is ours too, or a shared front end would pass the secret to a site of the script's choice.
			out := request.Out
			out.URL.Scheme, out.URL.Host, out.Host = b.origin.Scheme, b.origin.Host, b.origin.Host
			out.URL.RawQuery = request.In.URL.RawQuery
			out.Header.Del("Accept-Encoding") // The transport then decompresses, and an echo can be seen.
			maps.Copy(out.Header, b.headers)
		},
		ModifyResponse: b.hideEchoes,
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, b.echoes.Text("jsandbox could not reach "+b.origin.Host+": "+err.Error()),
				http.StatusBadGateway)
		},
	}
	return withoutEchoes(proxy, "to a host with a secret header")
}

// withoutEchoes refuses the requests that could show a script the headers that proxy adds, or lead them elsewhere.
func withoutEchoes(proxy http.Handler, where string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		isEcho := strings.EqualFold(r.Method, http.MethodTrace) || strings.EqualFold(r.Method, "TRACK")
		if isEcho || r.Method == http.MethodConnect || r.URL.Opaque != "" {
			http.Error(w, "jsandbox does not send this request "+where, http.StatusMethodNotAllowed)
			return
		}
		proxy.ServeHTTP(w, r)
	})
}

// hideEchoes keeps a secret from a script whose host quotes it, as many do in the text of an error.
func (b *binding) hideEchoes(response *http.Response) error {
	for _, values := range response.Header {
		for i, value := range values {
			values[i] = b.echoes.Text(value)
		}
	}
	if response.StatusCode != http.StatusSwitchingProtocols {
		response.Body = b.echoes.Reader(response.Body)
	}
	return nil
}
