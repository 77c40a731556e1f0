package mcpserver

import (
	"net"
	"net/netip"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// clientOf tells clients apart by address. An IPv6 host can use any address of its /64, so that
// counts as one. Headers such as X-Forwarded-For are not trusted, since any client can send them.
func clientOf(remote string) string {
	address, err := netip.ParseAddrPort(remote)
	if err != nil {
		return "" // All who share a Unix socket are one client.
	}
	ip := address.Addr().Unmap()
	if ip.Is6() {
		return netip.PrefixFrom(ip.WithZone(""), 64).Masked().String()
	}
	return ip.String()
}

// requestLimiter gives each client so many requests a second, and as many in a burst.
type requestLimiter struct {
	perSecond int

	mu      sync.Mutex
	clients map[string]*rate.Limiter
	swept   time.Time
}

func (l *requestLimiter) allow(remote string, now time.Time) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now.Sub(l.swept) > 10*time.Second {
		l.sweep(now)
	}
	client := clientOf(remote)
	if l.clients[client] == nil {
		l.clients[client] = rate.NewLimiter(rate.Limit(l.perSecond), l.perSecond)
	}
	return l.clients[client].AllowN(now, 1)
}

// sweep forgets the clients whose allowance is whole again, which are no different from new ones.
func (l *requestLimiter) sweep(now time.Time) {
	active := map[string]*rate.Limiter{}
	for client, limiter := range l.clients {
		if limiter.TokensAt(now) < float64(l.perSecond) {
			active[client] = limiter
		}
	}
	l.clients, l.swept = active, now
}

// cappedListener closes a client's connections past a number of open ones. It sends no answer,
// since that would take a TLS handshake, and so the very resources that the cap protects.
type cappedListener struct {
	net.Listener
	most    int
	refused func(remote string)

	mu   sync.Mutex
	open map[string]int
}

func (l *cappedListener) Accept() (net.Conn, error) {
	for {
		conn, err := l.Listener.Accept()
		if err != nil {
			return nil, err
		}
		remote := conn.RemoteAddr().String()
		client := clientOf(remote)
		if l.count(client, 1) <= l.most {
			return &countedConn{conn, sync.OnceFunc(func() { l.count(client, -1) })}, nil
		}
		l.count(client, -1)
		_ = conn.Close()
		l.refused(remote)
	}
}

func (l *cappedListener) count(client string, change int) (open int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	open = l.open[client] + change
	if l.open[client] = open; open == 0 {
		delete(l.open, client)
	}
	return open
}

type countedConn struct {
	net.Conn
	closed func()
}

func (c *countedConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

// CloseWrite lets net/http end a refusal gently, so that the client can still read it.
func (c *countedConn) CloseWrite() error {
	if half, ok := c.Conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return nil
}
