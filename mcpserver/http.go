package mcpserver

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"
)

// HTTPOptions configure [Server.Serve] and [Server.Handler]. The zero value serves loopback only.
type HTTPOptions struct {
	// Token is the bearer token that /mcp and /metrics ask for. Without one, only connections to a
	// loopback address are served.
	Token string
	// AllowHosts lists the names by which the server may be addressed, besides localhost, as
	// patterns such as "*.example.com". Default: none on a loopback address, and any elsewhere.
	AllowHosts []string
	// AllowOrigins lists the web pages that may call the server, besides its own, as patterns such
	// as "https://*.example.com". Default: none.
	AllowOrigins []string
	// ClientTimeout is how long a client may take to send a request, or to accept a part of the
	// answer. Default: 30 s.
	ClientTimeout time.Duration
	// MaxRate is how many requests a second one client address may send. Default: 5,000. Negative:
	// no limit.
	MaxRate int

	// TLS makes Serve speak HTTPS. It must hold a certificate or a way to get one.
	TLS *tls.Config
	// MaxConnections is how many connections Serve keeps open for one client address. Default:
	// 1,024. Negative: no limit.
	MaxConnections int
	// DrainTimeout is how long Serve lets calls finish once its context has ended. Default: five
	// seconds more than the time limit of a script.
	DrainTimeout time.Duration
}

// Handler returns the handler of /mcp, /healthz and /metrics. It keeps no state for a client, so
// replicas can share a load balancer: see Options.Peers, which needs a token.
func (s *Server) Handler(options HTTPOptions) http.Handler {
	return s.newHandler(context.Background(), options)
}

func (s *Server) newHandler(serving context.Context, options HTTPOptions) http.Handler {
	options.ClientTimeout = options.clientTimeout()
	gate := newGate(s, options)
	mux := http.NewServeMux()
	endpoint := gate.guard(newEndpoint(serving, s, gate))
	mux.Handle("/mcp", endpoint)
	mux.Handle("/mcp/{$}", endpoint)
	mux.Handle("GET /metrics", gate.guard(s.metrics))
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		if serving.Err() != nil {
			http.Error(w, "draining", http.StatusServiceUnavailable)
			return
		}
		_, _ = io.WriteString(w, "ok\n")
	})
	return mux
}

func (o HTTPOptions) clientTimeout() time.Duration { return cmp.Or(o.ClientTimeout, 30*time.Second) }

// Serve serves [Server.Handler] on listener until ctx ends, and then drains: it accepts no more
// connections, lets calls finish, and cancels those that outlast options.DrainTimeout. It closes
// listener, and refuses one beyond loopback that has no token.
func (s *Server) Serve(ctx context.Context, listener net.Listener, options HTTPOptions) error {
	if options.Token == "" && !isLocal(listener.Addr()) {
		return errors.Join(fmt.Errorf("listening on %s, beyond loopback, needs a token", listener.Addr()),
			listener.Close())
	}
	if options.Token == "" && s.replica() != "" {
		return errors.Join(fmt.Errorf("replicas know each other by their token: set the same %s on each", optionToken),
			listener.Close())
	}
	if most := cmp.Or(options.MaxConnections, 1024); most > 0 {
		listener = &cappedListener{Listener: listener, most: most, open: map[string]int{},
			refused: func(remote string) {
				s.metrics.refusal(http.StatusTooManyRequests)
				s.logger.Info("connection refused", "remote", remote, "limit", most, "setting",
					optionConnections.String())
			}}
	}
	calls, cancelCalls := context.WithCancel(context.WithoutCancel(ctx))
	defer cancelCalls()
	server := &http.Server{
		Handler:           s.newHandler(ctx, options),
		BaseContext:       func(net.Listener) context.Context { return withCaller(context.WithoutCancel(ctx), calls) },
		TLSConfig:         options.TLS,
		ReadHeaderTimeout: min(options.clientTimeout(), 10*time.Second),
		ReadTimeout:       options.clientTimeout(),
		// Longer than load balancers keep theirs, so that they never reuse one that we are closing.
		IdleTimeout:    11 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(s.logger.Handler(), slog.LevelWarn),
	}
	failed := make(chan error, 1)
	go func() {
		if options.TLS != nil {
			failed <- server.ServeTLS(listener, "", "")
		} else {
			failed <- server.Serve(listener)
		}
	}()
	select {
	case err := <-failed:
		_ = listener.Close() // ServeTLS leaves it open if it fails early.
		return errors.Join(err, server.Close())
	case <-ctx.Done():
	}

	const lastAnswers = 2 * time.Second
	patience := cmp.Or(options.DrainTimeout, s.sandbox.Limits().Timeout+5*time.Second)
	s.logger.Info("draining", "running", s.sandbox.Stats().Running, "timeout", patience.String())
	defer time.AfterFunc(patience, cancelCalls).Stop()
	deadline, cancel := context.WithTimeout(context.WithoutCancel(ctx), patience+lastAnswers)
	defer cancel()
	if server.Shutdown(deadline) != nil {
		return server.Close()
	}
	return nil
}
