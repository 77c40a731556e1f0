// Package registry is the HTTP client for npm registries. It picks the registry and the credentials for
// each package from npm's configuration, retries transient failures, and decodes metadata as leniently as
// npm does, since old packages have fields of any type.
package registry

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/jsandbox/jsandbox/internal/option"
)

const (
	maxRequests  = 24
	stallTimeout = 30 * time.Second
	maxBackOff   = 20 * time.Second
)

var addressOption = option.Name{Option: "npm.Options.Registry", Flag: "npm-registry"}

// Client is safe for concurrent use. None of its errors holds a credential or a URL's path.
type Client struct {
	*settings
	http  func() (*http.Client, error)
	slots chan struct{}

	mu   sync.Mutex
	used *http.Client
}

// StatusError is an answer other than 200.
type StatusError struct {
	Host       string
	Status     int
	retryAfter time.Duration
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.Host, e.Status, http.StatusText(e.Status))
}

// Status returns the HTTP status that err reports, or zero.
func Status(err error) int {
	if status, ok := errors.AsType[*StatusError](err); ok {
		return status.Status
	}
	return 0
}

// transient marks a failure that may go away on a retry.
type transient struct{ error }

func (t transient) Unwrap() error { return t.error }

// Unavailable reports an error of the network or of an overloaded registry.
func Unavailable(err error) bool {
	_, ok := errors.AsType[transient](err)
	return ok
}

// Close drops idle connections.
func (c *Client) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.used != nil {
		c.used.CloseIdleConnections()
	}
}

// get calls read with the body, again after a back-off if the transfer fails.
func (c *Client) get(ctx context.Context, home, address *url.URL, accept string, read func(io.Reader) error) error {
	for attempt := 0; ; attempt++ {
		err := c.getOnce(ctx, home, address, accept, read)
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		}
		_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
		if !Unavailable(err) || untrusted || attempt >= c.retries {
			return err
		}
		wait := c.backOff << min(attempt, 10)
		wait += rand.N(wait/2 + 1)
		if status, ok := errors.AsType[*StatusError](err); ok {
			wait = max(wait, status.retryAfter)
		}
		select {
		case <-time.After(min(wait, maxBackOff)):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Client) getOnce(ctx context.Context, home, address *url.URL, accept string, read func(io.Reader) error) error {
	shared, err := c.http()
	if err != nil {
		return err
	}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return ctx.Err()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("nothing arrived for %v", stallTimeout)) })
	defer stall.Stop()

	request := (&http.Request{Method: http.MethodGet, URL: address,
		Header: http.Header{"Accept": {accept}, "User-Agent": {"jsandbox"}}}).WithContext(ctx)
	if accept == acceptTarball {
		request.Header.Set("Accept-Encoding", "identity") // the checksum is that of the compressed bytes
	}
	c.authorize(request, home)
	client := *shared
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if len(via) >= 10 {
			return http.ErrUseLastResponse
		}
		next.Header.Del("Referer")
		c.authorize(next, home)
		return nil
	}
	response, err := client.Do(request)
	if err != nil {
		if wrapper, ok := errors.AsType[*url.Error](err); ok {
			err = wrapper.Err
		}
		return transient{fmt.Errorf("cannot reach %s: %w", address.Host, err)}
	}
	defer func() { _ = response.Body.Close() }()
	if code := response.StatusCode; code != http.StatusOK {
		failure := &StatusError{Host: address.Host, Status: code,
			retryAfter: retryAfter(response.Header.Get("Retry-After"))}
		if code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500 {
			return transient{failure}
		}
		return failure
	}
	return read(&body{Reader: response.Body, host: address.Host, stall: stall})
}

func retryAfter(header string) time.Duration {
	if date, err := http.ParseTime(header); err == nil {
		return time.Until(date)
	}
	seconds, _ := strconv.ParseUint(header, 10, 16)
	return time.Duration(seconds) * time.Second
}

type body struct {
	io.Reader
	host  string
	stall *time.Timer
}

func (b *body) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	b.stall.Reset(stallTimeout)
	if err != nil && err != io.EOF {
		err = transient{fmt.Errorf("the download from %s was cut short: %w", b.host, err)}
	}
	return n, err
}

const acceptTarball = "application/octet-stream, */*"

// Tarball downloads a package's tarball. read is called anew if the transfer is cut.
func (c *Client) Tarball(ctx context.Context, name, address string, read func(io.Reader) error) error {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" {
		return errors.New("the registry gives no HTTP address for its tarball")
	}
	home := c.registryFor(name)
	switch u.Host {
	case home.Host:
		u.Scheme = home.Scheme
	case c.public.Host:
		// Mirrors often pass on the public registry's addresses unchanged.
		u = home.JoinPath(u.EscapedPath())
	}
	return c.get(ctx, home, u, acceptTarball, read)
}

// Hint returns the remedy for an error of this client, or "".
func (c *Client) Hint(err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return "Name the registry's certificate authority with cafile in the host's .npmrc."
	}
	if status := Status(err); status == http.StatusUnauthorized || status == http.StatusForbidden {
		if len(c.config.Unset) > 0 {
			return "The host's .npmrc uses " + strings.Join(c.config.Unset, ", ") + ", which is not set."
		}
		return "Check the registry's token in the host's .npmrc."
	}
	if Unavailable(err) {
		return "Try again later, or check the host's network and " + addressOption.String() +
			". Dependencies that were installed before still work."
	}
	return ""
}

func number(text string, fallback int) int {
	n, err := strconv.ParseUint(cmp.Or(text, "none"), 10, 24)
	if err != nil {
		return fallback
	}
	return int(n)
}
