package registry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/git-pkgs/purl"
	"golang.org/x/net/http/httpproxy"

	"github.com/jsandbox/jsandbox/npm/internal/npmrc"
)

type settings struct {
	config *npmrc.Config
	public *url.URL
	// registries are by scope, and the main one is under "".
	registries map[string]choice
	// inline holds the credentials that were written in a registry's address, by its prefix.
	inline map[string]string
	// busyRetries is the number of retries for a registry that asks us to slow down.
	retries, busyRetries int
	backOff              time.Duration
}

// choice is a configured registry. A broken one fails only the requests that need it.
type choice struct {
	address *url.URL
	err     error
}

// New returns a client, with no I/O. address overrides the configured registry.
func New(config *npmrc.Config, address string) *Client {
	public := purl.DefaultRegistry("npm")
	s := &settings{
		config:      config,
		registries:  map[string]choice{},
		inline:      map[string]string{},
		retries:     number(config.Get("fetch-retries"), 3),
		busyRetries: number(config.Get("fetch-retries"), 8),
		backOff:     time.Duration(number(config.Get("fetch-retry-mintimeout"), 200)) * time.Millisecond,
	}
	s.public = s.parseRegistry("the default registry", public).address
	s.registries[""] = s.parseRegistry("the npm registry", cmp.Or(address, config.Get("registry"), public))
	for _, key := range config.Keys() {
		if scope, ok := strings.CutSuffix(key, ":registry"); ok && strings.HasPrefix(scope, "@") {
			if text := config.Text(key); text != "" {
				s.registries[scope] = s.parseRegistry(key+" in the host's .npmrc", text)
			}
		}
	}
	c := &Client{settings: s, slots: make(chan struct{}, maxRequests)}
	c.http = sync.OnceValue(func() *http.Client {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.used = s.httpClient()
		return c.used
	})
	return c
}

// ValidAddress reports whether text can be a registry's address.
func ValidAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func (s *settings) parseRegistry(setting, text string) choice {
	if name := unsetVariable(text); name != "" {
		return choice{err: fmt.Errorf("%s uses the variable %s, which is not set", setting, name)}
	}
	if !ValidAddress(text) {
		return choice{err: fmt.Errorf("%s must be an HTTP address, such as https://npm.example.com/", setting)}
	}
	u, _ := url.Parse(strings.TrimRight(text, "/") + "/")
	u.Host = hostOf(u)
	if u.User != nil {
		password, _ := u.User.Password()
		s.inline[prefixOf(u)] = basic(u.User.Username(), password)
		u.User = nil
	}
	return choice{address: u}
}

var variablePattern = regexp.MustCompile(`\$\{(\w+)\}`)

// unsetVariable returns the name in a ${NAME} that was left as written, or "".
func unsetVariable(text string) string {
	if match := variablePattern.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}

// Identity differs between clients that may find different packages under one name.
func (s *settings) Identity() string {
	addresses := map[string]*url.URL{}
	for scope, registry := range s.registries {
		addresses[scope] = registry.address
	}
	return fmt.Sprint(addresses)
}

func (s *settings) registryFor(name string) (*url.URL, error) {
	scope, _, _ := strings.Cut(name, "/")
	registry, ok := s.registries[scope]
	if !ok {
		registry = s.registries[""]
	}
	return registry.address, registry.err
}

func (s *settings) httpClient() *http.Client {
	config := s.config
	proxy := (&httpproxy.Config{
		HTTPSProxy: cmp.Or(config.Text("https-proxy"), config.Text("proxy"), config.Env("HTTPS_PROXY")),
		HTTPProxy:  cmp.Or(config.Text("proxy"), config.Text("https-proxy"), config.Env("HTTP_PROXY")),
		NoProxy:    cmp.Or(strings.ReplaceAll(config.Text("noproxy"), "\n", ","), config.Env("NO_PROXY")),
	}).ProxyFunc()
	roots, _ := s.roots() // Hint tells of the problem, if a certificate is then refused.
	return &http.Client{Transport: &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots, InsecureSkipVerify: config.Get("strict-ssl") == "false"},
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: maxRequests,
		IdleConnTimeout:     30 * time.Second,
	}}
}

// roots returns the authorities to trust, or nil for the system's. As in npm, a cafile that does
// not exist is passed over, and one that is of no use leaves no authority trusted.
func (s *settings) roots() (pool *x509.CertPool, problem string) {
	pem := []byte(strings.ReplaceAll(s.config.Text("ca"), `\n`, "\n"))
	if s.config.Text("cafile") != "" {
		switch content, err := os.ReadFile(s.config.Path("cafile")); {
		case errors.Is(err, fs.ErrNotExist):
			problem = "The cafile of the host's .npmrc does not exist."
		case err != nil:
			return x509.NewCertPool(), fmt.Sprintf("The cafile of the host's .npmrc: %v.", errors.Unwrap(err))
		default:
			pem = content
		}
	}
	if len(pem) > 0 {
		if pool = x509.NewCertPool(); !pool.AppendCertsFromPEM(pem) {
			problem = "The ca or cafile of the host's .npmrc holds no PEM certificate."
		}
		return pool, problem
	}
	extra, _ := os.ReadFile(s.config.Env("NODE_EXTRA_CA_CERTS")) // Node too goes on without it.
	if len(extra) == 0 {
		return nil, problem
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM(extra)
	return pool, problem
}
