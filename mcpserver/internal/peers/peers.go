// Package peers lets replicas behind one load balancer pass requests to each other.
//
// Whatever lives in one replica, such as a session, has that replica's name in its id. A name is
// never an address: a [Group] resolves the configured peers, asks each address for its name, and
// looks ids up in the answers. So no id can make a replica dial anything else.
//
// Replicas share a token, but do not send it, since a pod's address may have passed to another
// program. A request carries a signature that is good only for one replica and a few minutes.
package peers

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
)

const (
	askTimeout = 3 * time.Second
	// leastPause spaces the surveys that unknown names cause.
	leastPause = 200 * time.Millisecond
)

// Config describes one replica's place among the others.
type Config struct {
	Self, Token string
	// Addresses are HOST:PORT. A host stands for all the addresses that it resolves to.
	Addresses []string
	// TLS is what the replicas serve with, or nil.
	TLS *tls.Config
	// Lookup resolves a host. Nil means the system's resolver.
	Lookup func(ctx context.Context, host string) ([]string, error)
}

// Group is the replicas that one knows of. It is safe for concurrent use.
type Group struct {
	config    Config
	transport *http.Transport

	// surveying is held for a survey, and guards surveyed, the time at which the last one began.
	surveying sync.Mutex
	surveyed  time.Time

	mu sync.Mutex
	// addresses are by name, in lower case.
	addresses map[string]string
}

// CheckAddress refuses what is not HOST:PORT.
func CheckAddress(address string) error {
	host, port, _ := net.SplitHostPort(address) // They are empty if it is malformed.
	if _, err := strconv.ParseUint(port, 10, 16); err != nil || host == "" || strings.Contains(host, "/") {
		return fmt.Errorf("the peer %q is not HOST:PORT", address)
	}
	return nil
}

// New returns a group, with no I/O.
func New(config Config) *Group {
	if config.Lookup == nil {
		config.Lookup = net.DefaultResolver.LookupHost
	}
	return &Group{config: config, transport: &http.Transport{
		DialContext:         (&net.Dialer{Timeout: askTimeout}).DialContext,
		TLSClientConfig:     clientTLS(config.TLS),
		TLSHandshakeTimeout: askTimeout,
		MaxIdleConnsPerHost: 64,
		IdleConnTimeout:     time.Minute,
		DisableCompression:  true,
	}}
}

// find returns the address of a replica, or "". path is that of the endpoint, the same on all.
func (g *Group) find(name, path string) string {
	if address := g.known(name); address != "" {
		return address
	}
	g.survey(path)
	return g.known(name)
}

func (g *Group) known(name string) string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.addresses[strings.ToLower(name)]
}

func (g *Group) forget(name string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	delete(g.addresses, strings.ToLower(name))
}

// survey asks every peer for its name, unless a survey that began after this call has done so.
func (g *Group) survey(path string) {
	called := time.Now()
	g.surveying.Lock()
	defer g.surveying.Unlock()
	if g.surveyed.After(called) {
		return
	}
	time.Sleep(leastPause - time.Since(g.surveyed))
	g.surveyed = time.Now()

	found := map[string]string{}
	var asking errgroup.Group
	asking.SetLimit(64)
	for _, address := range g.resolve() {
		asking.Go(func() error {
			if name := g.ask(address, path); name != "" {
				g.mu.Lock()
				defer g.mu.Unlock()
				found[name] = address
			}
			return nil
		})
	}
	_ = asking.Wait()
	g.mu.Lock()
	defer g.mu.Unlock()
	g.addresses = found
}

func (g *Group) resolve() (addresses []string) {
	for _, peer := range g.config.Addresses {
		host, port, _ := net.SplitHostPort(peer)
		ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
		ips, _ := g.config.Lookup(ctx, host) // A name that does not resolve has no replica.
		cancel()
		for _, ip := range ips {
			addresses = append(addresses, net.JoinHostPort(ip, port))
		}
	}
	return addresses
}

// ask returns the name, in lower case, of the replica at an address, or "".
func (g *Group) ask(address, path string) string {
	ctx, cancel := context.WithTimeout(context.Background(), askTimeout)
	defer cancel()
	request := &http.Request{Method: http.MethodHead, URL: g.url(address, path), Header: http.Header{}}
	g.sign(request.Header, anyone)
	response, err := g.transport.RoundTrip(request.WithContext(ctx))
	if err != nil {
		return ""
	}
	_ = response.Body.Close()
	if response.StatusCode != http.StatusNoContent {
		return ""
	}
	return strings.ToLower(response.Header.Get(nameHeader))
}

func (g *Group) url(address, path string) *url.URL {
	if g.config.TLS != nil {
		return &url.URL{Scheme: "https", Host: address, Path: path}
	}
	return &url.URL{Scheme: "http", Host: address, Path: path}
}
