package main

import (
	"cmp"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/VictoriaMetrics/metrics"
	"github.com/spf13/cobra"

	"github.com/jsandbox/jsandbox"
)

const defaultListen = "127.0.0.1:8080"

func newServeCommand(c *config) *cobra.Command {
	return &cobra.Command{
		Use:         "serve",
		Short:       "Serve MCP over streamable HTTP at /mcp, with /healthz and /metrics",
		Example:     "  jsandbox serve\n  SANDBOX_TOKEN=$(openssl rand -hex 32) jsandbox serve --listen :8080",
		Args:        noArguments,
		Annotations: map[string]string{helpGroups: groupHTTP},
		RunE:        c.action(serveHTTP),
	}
}

func serveHTTP(c *config, cmd *cobra.Command, _ []string) error {
	options, scheme := c.http, "http"
	token, tokenFile, err := c.serveToken()
	if err != nil {
		return err
	}
	c.token, options.Token = token, token
	if c.tlsCert != "" || c.tlsKey != "" {
		pair, err := loadKeyPair(c.tlsCert, c.tlsKey, c.logger)
		if err != nil {
			return err
		}
		options.TLS, scheme = &tls.Config{GetCertificate: pair.get, MinVersion: tls.VersionTLS12}, "https"
	}
	if host, _ := os.Hostname(); c.sandbox.Replica == "" && checkSandbox(jsandbox.Options{Replica: host}) == nil {
		c.sandbox.Replica = host
		if len(c.peers) > 0 {
			c.sandbox.Replica += "-" + strings.ToLower(rand.Text()[:5]) // Peers may share a machine.
		}
	}
	listener, err := c.openListener(cmp.Or(c.listen, defaultListen))
	if err != nil {
		return err
	}
	server, closeAll, err := c.openServer(cmd.Context())
	if err != nil {
		return errors.Join(err, listener.Close())
	}
	defer closeAll()
	metrics.ExposeMetadata(true)
	c.logger.Info("listening", "url", scheme+"://"+listener.Addr().String()+"/mcp", "version", cmd.Root().Version,
		"replica", c.sandbox.Replica, "token_file", tokenFile)
	return server.Serve(cmd.Context(), listener, options)
}

// checkListen refuses an address beyond loopback that no token guards.
func (c *config) checkListen(address string) (*net.TCPAddr, error) {
	resolved, err := net.ResolveTCPAddr("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("bad value %q for --listen: %w. Example: --listen=%s", address, err, defaultListen)
	}
	if c.token == "" && !resolved.IP.IsLoopback() {
		return nil, fmt.Errorf("--listen %s reaches beyond loopback, so it needs a token: "+
			"set SANDBOX_TOKEN or --token, or listen on %s", address, defaultListen)
	}
	return resolved, nil
}

func (c *config) openListener(address string) (net.Listener, error) {
	resolved, err := c.checkListen(address)
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", resolved)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	return listener, nil
}

// parseListen takes a bare port for one on loopback.
func parseListen(text string) (string, error) {
	if !strings.Contains(text, ":") {
		text = "127.0.0.1:" + text
	}
	_, port, _ := net.SplitHostPort(text) // Empty if malformed.
	if _, err := strconv.ParseUint(port, 10, 16); err != nil {
		return "", errors.New("it must be HOST:PORT, :PORT or PORT")
	}
	return text, nil
}

// keyPair is a certificate that is read again when its files change, as they do at renewal.
type keyPair struct {
	certFile, keyFile string
	logger            *slog.Logger

	mu       sync.Mutex
	current  *tls.Certificate
	modified [2]time.Time
}

func loadKeyPair(certFile, keyFile string, logger *slog.Logger) (*keyPair, error) {
	if certFile == "" || keyFile == "" {
		return nil, errors.New("HTTPS needs both --tls-cert and --tls-key")
	}
	pair := &keyPair{certFile: certFile, keyFile: keyFile, logger: logger}
	return pair, pair.refresh()
}

func (p *keyPair) refresh() error {
	var modified [2]time.Time
	for i, name := range []string{p.certFile, p.keyFile} {
		if info, err := os.Stat(name); err == nil {
			modified[i] = info.ModTime()
		}
	}
	if p.current != nil && modified == p.modified {
		return nil
	}
	p.modified = modified
	loaded, err := tls.LoadX509KeyPair(p.certFile, p.keyFile)
	if err != nil {
		return fmt.Errorf("--tls-cert and --tls-key cannot be loaded: %w", err)
	}
	p.current = &loaded
	return nil
}

func (p *keyPair) get(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err := p.refresh(); err != nil {
		p.logger.Warn("the earlier certificate stays in use", "error", err)
	}
	return p.current, nil
}
