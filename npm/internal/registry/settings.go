package registry

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/git-pkgs/purl"
	"golang.org/x/net/http/httpproxy"

	"github.com/jsandbox/jsandbox/npm/internal/npmrc"
)

type settings struct {
	config       *npmrc.Config
	public, main *url.URL
	scopes       map[string]*url.URL
	// inline holds the credentials that were written in a registry's address, by its prefix.
	inline  map[string]string
	retries int
	backOff time.Duration
}

// New returns a client, with no I/O. address overrides the configured registry.
func New(config *npmrc.Config, address string) (*Client, error) {
	s := &settings{
		config:  config,
		scopes:  map[string]*url.URL{},
		inline:  map[string]string{},
		retries: number(config.Get("fetch-retries"), 3),
		backOff: time.Duration(number(config.Get("fetch-retry-mintimeout"), 200)) * time.Millisecond,
	}
	public := purl.DefaultRegistry("npm")
	var err error
	if s.public, err = s.parseRegistry("the default registry", public); err != nil {
		return nil, err
	}
	if s.main, err = s.parseRegistry("the npm registry", cmp.Or(address, config.Get("registry"), public)); err != nil {
		return nil, err
	}
	for _, key := range config.Keys() {
		if scope, ok := strings.CutSuffix(key, ":registry"); ok && strings.HasPrefix(scope, "@") {
			if s.scopes[scope], err = s.parseRegistry(key+" in .npmrc", config.Get(key)); err != nil {
				return nil, err
			}
		}
	}
	c := &Client{settings: s, slots: make(chan struct{}, maxRequests)}
	c.http = sync.OnceValues(func() (*http.Client, error) {
		client, err := s.httpClient()
		c.mu.Lock()
		defer c.mu.Unlock()
		c.used = client
		return client, err
	})
	return c, nil
}

// ValidAddress reports whether text can be a registry's address.
func ValidAddress(text string) bool {
	u, err := url.Parse(text)
	return err == nil && u.Host != "" && (u.Scheme == "http" || u.Scheme == "https")
}

func (s *settings) parseRegistry(setting, text string) (*url.URL, error) {
	if !ValidAddress(text) {
		return nil, fmt.Errorf("%s must be an HTTP address, such as https://npm.example.com/", setting)
	}
	u, _ := url.Parse(strings.TrimRight(text, "/") + "/")
	if u.User != nil {
		password, _ := u.User.Password()
		s.inline[prefixOf(u)] = basic(u.User.Username(), password)
		u.User = nil
	}
	return u, nil
}

// Identity differs between clients that may find different packages under one name.
func (s *settings) Identity() string { return fmt.Sprint(s.main, s.scopes) }

func (s *settings) registryFor(name string) *url.URL {
	scope, _, _ := strings.Cut(name, "/")
	return cmp.Or(s.scopes[scope], s.main)
}

// prefixOf returns an address in the form of an .npmrc key: "//host/path".
func prefixOf(u *url.URL) string {
	defaultPort := ":443"
	if u.Scheme == "http" {
		defaultPort = ":80"
	}
	return "//" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort) + u.EscapedPath()
}

// authorize gives a request the credentials of its own address and no others. home is the registry
// that it is made for, which may keep tarballs under another path of its host.
func (s *settings) authorize(request *http.Request, home *url.URL) {
	request.Header.Del("Authorization")
	if request.URL.Scheme != "https" && home.Scheme == "https" {
		return
	}
	header := s.credentials(prefixOf(request.URL))
	if header == "" && request.URL.Host == home.Host {
		header = s.credentials(prefixOf(home))
	}
	if header != "" {
		request.Header.Set("Authorization", header)
	}
}

func (s *settings) credentials(prefix string) string {
	for len(prefix) > len("//") {
		get := func(key string) string { return s.config.Get(prefix + ":" + key) }
		switch {
		case s.inline[prefix] != "":
			return s.inline[prefix]
		case get("_authToken") != "":
			return "Bearer " + get("_authToken")
		case get("_auth") != "":
			return "Basic " + get("_auth")
		case get("username") != "" && get("_password") != "":
			password, _ := base64.StdEncoding.DecodeString(get("_password"))
			return basic(get("username"), string(password))
		}
		if shorter, ok := strings.CutSuffix(prefix, "/"); ok {
			prefix = shorter
		} else {
			prefix = prefix[:strings.LastIndexByte(prefix, '/')+1]
		}
	}
	return ""
}

func basic(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

func (s *settings) httpClient() (*http.Client, error) {
	roots, err := s.roots()
	if err != nil {
		return nil, err
	}
	proxy := (&httpproxy.Config{
		HTTPSProxy: cmp.Or(s.text("https-proxy"), s.text("proxy"), s.config.Env("HTTPS_PROXY")),
		HTTPProxy:  cmp.Or(s.text("proxy"), s.text("https-proxy"), s.config.Env("HTTP_PROXY")),
		NoProxy:    cmp.Or(strings.ReplaceAll(s.text("noproxy"), "\n", ","), s.config.Env("NO_PROXY")),
	}).ProxyFunc()
	return &http.Client{Transport: &http.Transport{
		Proxy:               func(request *http.Request) (*url.URL, error) { return proxy(request.URL) },
		DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:     &tls.Config{RootCAs: roots, InsecureSkipVerify: s.config.Get("strict-ssl") == "false"},
		ForceAttemptHTTP2:   true,
		MaxIdleConnsPerHost: maxRequests,
		IdleConnTimeout:     30 * time.Second,
	}}, nil
}

// text returns a setting that npm lets users switch off with "false" or "null".
func (s *settings) text(key string) string {
	if value := s.config.Get(key); value != "false" && value != "null" {
		return value
	}
	return ""
}

// roots returns the authorities to trust, or nil for the system's.
func (s *settings) roots() (*x509.CertPool, error) {
	pem := []byte(strings.ReplaceAll(s.text("ca"), `\n`, "\n"))
	if s.text("cafile") != "" {
		var err error
		if pem, err = os.ReadFile(s.config.Path("cafile")); err != nil {
			return nil, fmt.Errorf("cannot read the cafile of .npmrc: %w", errors.Unwrap(err))
		}
	}
	if len(pem) > 0 {
		pool := x509.NewCertPool()
		if !pool.AppendCertsFromPEM(pem) {
			return nil, errors.New("the ca or cafile of .npmrc holds no PEM certificate")
		}
		return pool, nil
	}
	extra, _ := os.ReadFile(s.config.Env("NODE_EXTRA_CA_CERTS")) // Node too goes on without it
	if len(extra) == 0 {
		return nil, nil
	}
	pool, err := x509.SystemCertPool()
	if err != nil {
		pool = x509.NewCertPool()
	}
	pool.AppendCertsFromPEM(extra)
	return pool, nil
}
