package mcpserver

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"

	"github.com/jsandbox/jsandbox/internal/frame"
	"github.com/jsandbox/jsandbox/internal/wildcard"
	"github.com/jsandbox/jsandbox/mcpserver/internal/peers"
)

// gate decides who may reach the server: by rate, by host, by origin and by token.
type gate struct {
	server  *Server
	options HTTPOptions
	// Digests are compared, so that timing tells nothing of the token's length either.
	tokenDigest [sha256.Size]byte
	requests    requestLimiter
	// peers is nil for a server on its own.
	peers *peers.Group
}

func newGate(server *Server, options HTTPOptions) *gate {
	g := &gate{
		server: server, options: options, tokenDigest: sha256.Sum256([]byte(options.Token)),
		requests: requestLimiter{perSecond: cmp.Or(options.MaxRate, 5000)},
	}
	if server.replica() != "" && options.Token != "" {
		g.peers = peers.New(peers.Config{
			Self: server.replica(), Token: options.Token, Addresses: server.options.Peers, TLS: options.TLS,
		})
	}
	return g
}

func (g *gate) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		address, _ := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
		local := address == nil || isLocal(address)
		origin := r.Header.Get("Origin")
		switch {
		case g.peers != nil && peers.IsFromPeer(r):
			// The peer has checked its client, who is the same user to both.
			if r.Header.Set("Authorization", "Bearer "+g.options.Token); g.peers.Admit(w, r) {
				next.ServeHTTP(w, r)
			}
			return
		case g.requests.perSecond > 0 && !g.requests.allow(r.RemoteAddr, time.Now()):
			w.Header().Set("Retry-After", "1")
			g.deny(w, r, http.StatusTooManyRequests,
				fmt.Sprintf("this client is over its limit of %d requests a second (%s)", g.requests.perSecond,
					optionRate))
			return
		case g.options.Token == "" && !local:
			g.deny(w, r, http.StatusForbidden,
				fmt.Sprintf("this server has no token, so it serves only loopback (%s)", optionToken))
			return
		case !g.allowsHost(r.Host, local):
			g.deny(w, r, http.StatusForbidden,
				fmt.Sprintf("the host %.100q is not allowed (%s)", r.Host, optionAllowHost))
			return
		case origin != "" && !g.allowsOrigin(origin, r.Host):
			g.deny(w, r, http.StatusForbidden,
				fmt.Sprintf("the origin %.100q is not allowed (%s)", origin, optionAllowOrigin))
			return
		}
		if origin != "" && allowCrossOrigin(w, r, origin) {
			return
		}
		if !g.allowsToken(r.Header.Get("Authorization")) {
			w.Header().Set("WWW-Authenticate", `Bearer realm="jsandbox"`)
			g.deny(w, r, http.StatusUnauthorized,
				`the token is missing or wrong: send the header "Authorization: Bearer <token>"`)
			return
		}
		next.ServeHTTP(w, r)
	})
}

// allowsHost stops DNS rebinding, where a web page gives its own name a loopback address.
func (g *gate) allowsHost(host string, local bool) bool {
	name := strings.ToLower((&url.URL{Host: host}).Hostname())
	if address, err := netip.ParseAddr(name); name == "localhost" || err == nil && address.IsLoopback() {
		return true
	}
	if len(g.options.AllowHosts) == 0 {
		return !local
	}
	return matchesAny(g.options.AllowHosts, name) || matchesAny(g.options.AllowHosts, host)
}

func (g *gate) allowsOrigin(origin, host string) bool {
	parsed, err := url.Parse(origin)
	return err == nil && parsed.Host != "" && strings.EqualFold(parsed.Host, host) ||
		matchesAny(g.options.AllowOrigins, origin)
}

func (g *gate) allowsToken(authorization string) bool {
	if g.options.Token == "" {
		return true
	}
	scheme, token, _ := strings.Cut(authorization, " ")
	digest := sha256.Sum256([]byte(strings.TrimSpace(token)))
	return subtle.ConstantTimeCompare(digest[:], g.tokenDigest[:]) == 1 && strings.EqualFold(scheme, "Bearer")
}

// allowCrossOrigin lets a page of an allowed origin read the answer. It reports whether r was a
// browser's preflight, which bears no token and is now answered.
func allowCrossOrigin(w http.ResponseWriter, r *http.Request, origin string) (answered bool) {
	header := w.Header()
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", sessionHeader+", WWW-Authenticate")
	header.Add("Vary", "Origin")
	if r.Method != http.MethodOptions {
		return false
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	w.WriteHeader(http.StatusNoContent)
	return true
}

func (g *gate) deny(w http.ResponseWriter, r *http.Request, status int, why string) {
	g.refuse(w, r, status, frame.Refusal(nil, jsonrpc.CodeInvalidRequest, why))
}

// refuse sends answer, a JSON-RPC error.
func (g *gate) refuse(w http.ResponseWriter, r *http.Request, status int, answer []byte) {
	g.server.metrics.refusal(status)
	g.server.logger.Info("request refused", "status", status, "remote", r.RemoteAddr)
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(answer, '\n'))
}

func matchesAny(patterns []string, name string) bool {
	name = strings.ToLower(name)
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		return wildcard.Match(strings.TrimSuffix(strings.ToLower(pattern), "/"), name)
	})
}

// isLocal reports whether only this machine can reach address.
func isLocal(address net.Addr) bool {
	switch address := address.(type) {
	case *net.TCPAddr:
		return address.IP.IsLoopback()
	case *net.UnixAddr:
		return true
	}
	return false
}
