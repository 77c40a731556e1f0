package netpolicy

import (
	"cmp"
	"context"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

// proxyAlias marks the host's proxy in the transport's dials. No valid host starts so, and a
// guest that names it is turned away by parseTarget before any dial.
const proxyAlias = "host~proxy"

// Transport returns the Network's HTTP transport, which trusts the host's certificate store and
// does not decompress. Errors are those of Dial, possibly wrapped. A Clone of it, with other TLS
// settings say, obeys the same policy.
func (n *Network) Transport() *http.Transport {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.transport == nil {
		n.transport = &http.Transport{
			Proxy:                  n.forwardProxy,
			DialContext:            n.dialForTransport,
			DisableCompression:     true,
			MaxIdleConns:           max(1, cap(n.slots)/4),
			MaxIdleConnsPerHost:    16,
			IdleConnTimeout:        30 * time.Second,
			TLSHandshakeTimeout:    connectTimeout,
			MaxResponseHeaderBytes: 256 << 10,
		}
	}
	return n.transport
}

// forwardProxy sends plain HTTP to the proxy as such, since many proxies tunnel only to port 443.
// All else goes by Dial.
func (n *Network) forwardProxy(request *http.Request) (*url.URL, error) {
	u := request.URL
	port, _ := strconv.Atoi(cmp.Or(u.Port(), "80"))
	to, err := parseTarget(u.Hostname(), port)
	if err != nil {
		return nil, err
	}
	// A proxy would take a forged Host for the target, which is not what was checked.
	forged := request.Host != "" && request.Host != u.Host || u.Opaque != ""
	// It may answer TRACE with the request as it came, and so with its own password.
	echoed := strings.EqualFold(request.Method, http.MethodTrace)
	if u.Scheme != "http" || forged || echoed || to.String() != u.Hostname() || n.service(to, port) != nil ||
		n.bindingOf(to, port) != nil {
		return nil, nil
	}
	proxy, err := n.proxyFor("http", to, port)
	if proxy == nil || proxy.Scheme != "http" {
		return nil, err
	}
	if _, err = n.admit(request.Context(), to, port, true); n.overruled(err, to, port) {
		_, err = n.admit(request.Context(), to, port, true)
	}
	if err != nil {
		return nil, err
	}
	return &url.URL{Scheme: "http", User: proxy.User,
		Host: net.JoinHostPort(proxyAlias+proxy.Hostname(), cmp.Or(proxy.Port(), "80"))}, nil
}

func (n *Network) dialForTransport(ctx context.Context, _, address string) (net.Conn, error) {
	host, portText, err := net.SplitHostPort(address)
	if err != nil {
		return nil, lookupError(address, nil)
	}
	port, _ := strconv.Atoi(portText)
	proxyHost, isProxy := strings.CutPrefix(host, proxyAlias)
	if !isProxy {
		return n.Dial(ctx, host, port)
	}
	return n.open(ctx, n.config.Cutoff, func(ctx context.Context) (net.Conn, error) {
		conn, err := n.config.Dialer.DialContext(ctx, "tcp", net.JoinHostPort(proxyHost, portText))
		if err != nil {
			return nil, proxyError("proxy", port, err)
		}
		return conn, nil
	})
}
