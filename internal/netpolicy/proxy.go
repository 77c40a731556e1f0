package netpolicy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"time"

	socks "golang.org/x/net/proxy"
)

func (n *Network) proxyFor(scheme string, to target, port int) (*url.URL, error) {
	if n.config.Proxy == nil || to.isLocal() {
		return nil, nil
	}
	proxy, err := n.config.Proxy(&url.URL{Scheme: scheme, Host: net.JoinHostPort(to.String(), strconv.Itoa(port))})
	if err != nil {
		// The cause quotes the setting, which may hold a password.
		return nil, &Error{Code: "ECONNREFUSED", Syscall: "connect", Host: to.String(), Port: port,
			Detail: "the host's proxy setting is malformed"}
	}
	return proxy, nil
}

func proxyError(host string, port int, err error) *Error {
	failure := connectError(host, port, err)
	failure.Detail = "through the host's proxy"
	if status, ok := errors.AsType[proxyStatus](err); ok {
		failure.Detail = status.Error()
	}
	return failure
}

type proxyStatus int

func (s proxyStatus) Error() string {
	return "the host's proxy answered " + strconv.Itoa(int(s)) + " " + http.StatusText(int(s))
}

// tunnel connects through the proxy, whose own address is exempt from the policy.
func (n *Network) tunnel(ctx context.Context, proxy *url.URL, to target, port int) (net.Conn, error) {
	dial := n.dialConnect
	if proxy.Scheme == "socks5" || proxy.Scheme == "socks5h" {
		dial = n.dialSOCKS
	}
	conn, err := dial(ctx, proxy, net.JoinHostPort(to.String(), strconv.Itoa(port)))
	if _, isRefusal := errors.AsType[proxyStatus](err); isRefusal && port == 80 {
		return n.forwardWithoutTunnel(proxy, to), nil
	}
	if err != nil {
		return nil, proxyError(to.String(), port, err)
	}
	return conn, nil
}

// forwardWithoutTunnel returns a connection whose requests go to the proxy as plain HTTP, since many proxies
// tunnel only to port 443. Whatever a request names, it is sent to the host that was checked.
func (n *Network) forwardWithoutTunnel(proxy *url.URL, to target) net.Conn {
	host := strings.TrimSuffix(net.JoinHostPort(to.String(), "80"), ":80")
	forwarder := &httputil.ReverseProxy{
		Transport: &http.Transport{
			Proxy: http.ProxyURL(proxy), DialContext: n.config.Dialer.DialContext,
			DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: 256 << 10,
		},
		FlushInterval: -time.Nanosecond, ErrorLog: log.New(io.Discard, "", 0),
		Rewrite: func(request *httputil.ProxyRequest) {
			out := request.Out
			out.URL.Scheme, out.URL.Host, out.Host = "http", host, host
			out.URL.RawQuery = request.In.URL.RawQuery
		},
	}
	near, far := n.NewPipes()
	life, end := context.WithCancel(n.life)
	far.onPeerClosed = end
	serveOn(life, far, withoutEchoes(forwarder, "through the host's proxy"))
	return near
}

func (n *Network) dialConnect(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	port := "80"
	if proxy.Scheme == "https" {
		port = "443"
	}
	raw, err := n.config.Dialer.DialContext(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), port)))
	if err != nil {
		return nil, err
	}
	conn := raw
	if proxy.Scheme == "https" {
		conn = tls.Client(raw, &tls.Config{ServerName: proxy.Hostname()})
	}
	stop := context.AfterFunc(ctx, func() { _ = raw.Close() })
	err = requestTunnel(conn, proxy.User, address)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		_ = raw.Close()
		return nil, err
	}
	return conn, nil
}

func requestTunnel(conn net.Conn, user *url.Userinfo, address string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address,
		Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization",
			"Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return err
	}
	head := bufio.NewReader(byteByByte{io.LimitReader(conn, 64<<10)})
	response, err := http.ReadResponse(head, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return err
	}
	if response.StatusCode/100 != 2 {
		return proxyStatus(response.StatusCode)
	}
	return nil
}

// byteByByte keeps a buffered reader from swallowing what follows the proxy's answer.
type byteByByte struct{ io.Reader }

func (b byteByByte) Read(p []byte) (int, error) { return b.Reader.Read(p[:min(1, len(p))]) }

func (n *Network) dialSOCKS(ctx context.Context, proxy *url.URL, address string) (net.Conn, error) {
	dialer, err := socks.FromURL(proxy, forwarder{n.config.Dialer})
	if err != nil {
		return nil, err
	}
	return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", address)
}

// forwarder gives a Dialer the plain method that package socks asks for but does not prefer.
type forwarder struct{ Dialer }

func (f forwarder) Dial(network, address string) (net.Conn, error) {
	return f.DialContext(context.Background(), network, address)
}
