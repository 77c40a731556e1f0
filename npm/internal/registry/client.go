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
	http  func() *http.Client
	slots chan struct{}

	mu   sync.Mutex
	used *http.Client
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
		retries := c.retries
		if Status(err) == http.StatusTooManyRequests {
			retries = c.busyRetries
		}
		if !Unavailable(err) || untrusted || attempt >= retries {
			return err
		}
		wait := c.backOff << min(attempt, 10)
		wait = min(wait+rand.N(wait/2+1), maxBackOff)
		if status, ok := errors.AsType[*StatusError](err); ok && status.retryAfter > 0 {
			if deadline, ok := ctx.Deadline(); ok && status.retryAfter > time.Until(deadline) {
				return fmt.Errorf("%w, and asks us to wait %v", err, status.retryAfter.Round(time.Second))
			}
			wait = max(wait, status.retryAfter)
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Client) getOnce(ctx context.Context, home, address *url.URL, accept string, read func(io.Reader) error) error {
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
	client := *c.http()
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
		failure := statusError(request, response, home)
		if code == http.StatusTooManyRequests || code == http.StatusRequestTimeout || code >= 500 {
			return transient{failure}
		}
		return failure
	}
	return read(&body{Reader: response.Body, host: address.Host, stall: stall})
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
	home, err := c.registryFor(name)
	if err != nil {
		return err
	}
	switch hostOf(u) {
	case home.Host, home.Host + defaultPort(home):
		u.Scheme, u.Host = home.Scheme, home.Host
	case c.public.Host:
		// Mirrors often pass on the public registry's addresses unchanged.
		u = home.JoinPath(u.EscapedPath())
	}
	return c.get(ctx, home, u, acceptTarball, read)
}

// Hint returns the remedy for an error of this client, or "".
func (c *Client) Hint(err error) string {
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		_, problem := c.roots()
		return cmp.Or(problem, "Name the registry's certificate authority with cafile in the host's .npmrc.")
	}
	if refusal, ok := errors.AsType[*StatusError](err); ok {
		switch {
		case refusal.unset != "":
			return "The registry's token in the host's .npmrc uses " + refusal.unset + ", which is not set."
		case refusal.Status == http.StatusUnauthorized, refusal.Status == http.StatusForbidden && refusal.Text == "":
			return "Check the registry's token in the host's .npmrc. A new one is used at once."
		case refusal.Status == http.StatusForbidden:
			return "Use another package or version, or check the registry's token in the host's .npmrc."
		}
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
