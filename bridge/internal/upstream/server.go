// Package upstream keeps the connection to one MCP server. The connection is made when it is first
// needed, closed when it is idle, and made again after a crash.
//
// A [Server] hands out the server's tools and sends it requests. A request that may have had an
// effect is never repeated. What the server asks in turn (elicitation, sampling, roots) is relayed
// to the client whose script is calling.
package upstream

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Spec says how to reach a server: by Connect, else by URL, else by Command.
type Spec struct {
	Command string
	Args    []string
	Env     map[string]string
	Dir     string

	URL     string
	Headers map[string]string
	SSE     bool
	// Login, which may be nil, has the user's OAuth token for the URL.
	Login Login

	Connect func(context.Context) (mcp.Transport, error)

	// Offer is required. NoRoots keeps its roots from this server.
	Offer   *Offer
	NoRoots bool
	// Label prepares the server's question for the user, who must be able to see where it is from.
	Label func(question string) string

	// Timeout bounds a call, and StartTimeout bounds connecting and listing the tools. A negative
	// IdleTimeout keeps the connection open.
	Timeout, StartTimeout, IdleTimeout time.Duration
	// MaxMessage is in bytes.
	MaxMessage int
}

// ErrClosed is the error of a server that was closed for good.
var ErrClosed = errors.New("the bridge is closed")

var errIdle = errors.New("the connection was idle")

// Server is safe for concurrent use. C is the catalog that its owner builds from a list of tools.
type Server[C any] struct {
	spec    Spec
	prepare func([]*mcp.Tool, *mcp.InitializeResult) *C
	// life ends at Close, which then waits for background.
	life        context.Context
	end         context.CancelFunc
	background  sync.WaitGroup
	listChanges atomic.Int64

	mu   sync.Mutex
	conn *connection
	// lastUsed is the connection of the latest request.
	lastUsed *connection
	// catalog outlives an idle connection, so that a search does not start the server again.
	catalog *C
	stale   bool
	// attempt is the running or the last attempt to connect and list.
	attempt *attempt[C]
	users   int
	idle    *time.Timer
}

type attempt[C any] struct {
	done chan struct{}
	// optionalUntil is when a caller that can do without this server stops waiting.
	optionalUntil time.Time
	ended         time.Time
	conn          *connection
	catalog       *C
	err           error
}

const (
	// optionalWait is how long one slow server may hold up work that does not depend on it.
	optionalWait = 10 * time.Second
	// retryAfter keeps a burst of calls from starting a broken server once each.
	retryAfter = 500 * time.Millisecond
)

// New returns a server without connecting to it. prepare builds the catalog from each list of tools.
func New[C any](spec Spec, prepare func([]*mcp.Tool, *mcp.InitializeResult) *C) *Server[C] {
	life, end := context.WithCancel(context.Background())
	return &Server[C]{spec: spec, prepare: prepare, life: life, end: end}
}

// Need says how much a caller of Catalog needs.
type Need int

// The needs.
const (
	IfReady   Need = iota // a list of tools, unless the server is slow to give one
	Listed                // a list of tools
	Connected             // the list of a running server
	Fresh                 // a list that is made now
)

// Catalog returns the catalog of the server's tools.
func (s *Server[C]) Catalog(ctx context.Context, need Need) (*C, error) {
	_, catalog, err := s.ready(ctx, need)
	return catalog, err
}

func (s *Server[C]) ready(ctx context.Context, need Need) (*connection, *C, error) {
	s.mu.Lock()
	if s.life.Err() != nil {
		s.mu.Unlock()
		return nil, nil, ErrClosed
	}
	if s.catalog != nil && !s.stale && (need < Connected || need == Connected && s.conn.alive()) {
		defer s.mu.Unlock()
		return s.conn, s.catalog, nil
	}
	last := s.attempt
	if last == nil || !last.ended.IsZero() && (last.err == nil || time.Since(last.ended) > retryAfter) {
		s.startAttempt()
	}
	current := s.attempt
	s.mu.Unlock()

	var impatient <-chan time.Time
	if need == IfReady {
		impatient = time.After(max(time.Until(current.optionalUntil), time.Millisecond))
	}
	select {
	case <-current.done:
		return current.conn, current.catalog, current.err
	case <-impatient:
		return nil, nil, errors.New("it has not answered yet")
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
}

// startAttempt runs in the background, so that one caller that gives up does not fail the others.
func (s *Server[C]) startAttempt() {
	a := &attempt[C]{done: make(chan struct{}), optionalUntil: time.Now().Add(optionalWait)}
	if s.attempt != nil && s.attempt.err != nil {
		a.optionalUntil = time.Now().Add(optionalWait / 10)
	}
	conn := s.conn
	s.attempt, s.catalog, s.stale = a, nil, false
	s.users++
	s.background.Go(func() {
		defer close(a.done)
		defer s.release()
		a.conn, a.catalog, a.err = s.connectAndList(conn)
		s.mu.Lock()
		defer s.mu.Unlock()
		a.ended, s.conn, s.catalog = time.Now(), a.conn, a.catalog
	})
}

func (s *Server[C]) connectAndList(conn *connection) (_ *connection, _ *C, err error) {
	ctx, cancel := context.WithTimeout(s.life, s.spec.StartTimeout)
	defer cancel()
	var tools []*mcp.Tool
	isReused := conn.alive()
	if isReused {
		tools, err = conn.listTools(ctx)
	}
	if !isReused || err != nil && !conn.alive() && ctx.Err() == nil { // The listing may have shown it to be dead.
		if conn, err = s.connect(ctx); err == nil {
			tools, err = conn.listTools(ctx)
		}
	}
	if err == nil {
		return conn, s.prepare(tools, conn.session.InitializeResult()), nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("it did not answer within %v", s.spec.StartTimeout)
	}
	return conn, nil, conn.explain(err)
}

func (s *Server[C]) connect(ctx context.Context) (*connection, error) {
	conn, err := s.dial(ctx, s.spec, s.spec.firstVersion())
	if isRefusal(err) && s.spec.firstVersion() != "" && conn.alive() {
		conn.close()
		conn, err = s.dial(ctx, s.spec, "")
	}
	if err != nil && conn.mayNeedSSE() {
		older := s.spec
		older.SSE = true
		second, err := s.dial(ctx, older, older.firstVersion())
		if err == nil {
			conn.close()
			return second, nil
		}
		second.close()
	}
	if err != nil {
		conn.awaitEnd(err)
		conn.close()
	}
	return conn, err
}

// ListChanges counts the times that the server has said that its resources or prompts have changed.
func (s *Server[C]) ListChanges() int64 { return s.listChanges.Load() }

func (s *Server[C]) markStale() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stale = true
}

func (s *Server[C]) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users--; s.users > 0 || s.life.Err() != nil || s.spec.IdleTimeout < 0 {
		return
	}
	if s.idle == nil {
		s.idle = time.AfterFunc(s.spec.IdleTimeout, s.closeIfUnused)
	} else {
		s.idle.Reset(s.spec.IdleTimeout)
	}
}

func (s *Server[C]) closeIfUnused() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users == 0 && s.conn != nil {
		s.conn.end(errIdle)
	}
}

// Close ends calls in flight, and returns once the server's process is gone.
func (s *Server[C]) Close() {
	s.mu.Lock()
	s.end()
	if s.idle != nil {
		s.idle.Stop()
	}
	s.mu.Unlock()
	s.background.Wait()
}
