package http

import (
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/jsandbox/jsandbox/internal/netpolicy"
	"github.com/jsandbox/jsandbox/wasmjs/internal/hostcall"
)

// plan is a request as the guest describes it. Its target and headers have one character for each byte.
type plan struct {
	Secure  bool
	Host    string
	Port    uint16
	Method  string
	Target  string
	Headers [][2]string
	// Length is that of the body, or -1 to send it in chunks.
	Length int64
	// Insecure accepts any certificate.
	Insecure bool
}

func (p *plan) size() int64 {
	const headerCost = 128
	size := len(p.Host) + len(p.Method) + 2*len(p.Target)
	for _, header := range p.Headers {
		size += headerCost + len(header[0]) + len(header[1])
	}
	return int64(size)
}

func invalid(format string, args ...any) error {
	return &hostcall.Error{Name: "TypeError", Code: "ERR_INVALID_ARG_VALUE", Message: fmt.Sprintf(format, args...)}
}

// request leaves the framing to net/http, whatever headers the guest gave: a request that could be
// read as two would carry the second past the policy, to the host's proxy.
func (p *plan) request() (*http.Request, error) {
	if !httpguts.ValidHeaderFieldName(p.Method) || strings.EqualFold(p.Method, http.MethodConnect) {
		return nil, invalid("%q is not a method that can be sent", p.Method)
	}
	address, err := p.url()
	if err != nil {
		return nil, err
	}
	// An empty User-Agent keeps net/http from sending its own.
	request := &http.Request{Method: p.Method, URL: address, Header: http.Header{"User-Agent": {""}},
		ContentLength: max(p.Length, -1)}
	if p.Length < 0 {
		request.TransferEncoding = []string{"chunked"}
	}
	for _, header := range p.Headers {
		name, value := header[0], narrow(header[1])
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, invalid("the header %q holds a character that cannot be sent", name)
		}
		switch lower := strings.ToLower(name); {
		case lower == "content-length", lower == "transfer-encoding":
		case lower == "host":
			request.Host = value
		case name == "User-Agent":
			request.Header[name] = []string{value}
		case lower == "connection" && strings.EqualFold(value, "close"):
			request.Close = true
		default:
			request.Header[name] = append(request.Header[name], value)
		}
	}
	// net/http turns both into Punycode, before the policy is asked and with no way to stop it.
	if max(len(p.Host), len(request.Host)) > netpolicy.MaxHostLength {
		return nil, invalid("the host's name is longer than %d bytes", netpolicy.MaxHostLength)
	}
	return request, nil
}

func (p *plan) url() (*url.URL, error) {
	target := narrow(p.Target)
	if target == "" || strings.ContainsFunc(target, func(r rune) bool { return r <= ' ' || r == 0x7f }) {
		return nil, invalid("the request's path is empty or holds unescaped characters")
	}
	address := &url.URL{Scheme: "http", Host: net.JoinHostPort(p.Host, strconv.Itoa(int(p.Port)))}
	usualPort := ":80"
	if p.Secure {
		address.Scheme, usualPort = "https", ":443"
	}
	address.Host = strings.TrimSuffix(address.Host, usualPort)
	address.RawPath, address.RawQuery, address.ForceQuery = strings.Cut(target, "?")
	address.Path, _ = url.PathUnescape(address.RawPath)
	// net/url would respell some paths. An opaque one is sent as it is, unless it looks like a host.
	respelled := address.EscapedPath() != address.RawPath && !strings.HasPrefix(target, "//")
	if respelled || target[0] != '/' {
		address.Opaque = address.RawPath
	}
	return address, nil
}

// narrow turns each character into one byte.
func narrow(text string) string {
	bytes := make([]byte, 0, len(text))
	for _, r := range text {
		bytes = append(bytes, byte(r))
	}
	return string(bytes)
}
