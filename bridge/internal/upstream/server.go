// Package upstream keeps the connection to one MCP server: made when first needed, closed when
// idle, and made again after a crash. It never repeats a call.
package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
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

	Connect func(context.Context) (mcp.Transport, error)

	// Timeout bounds a call, and StartTimeout connecting and listing the tools.
	Timeout, StartTimeout, IdleTimeout time.Duration
	// MaxMessage is in bytes.
	MaxMessage int
}

// ErrClosed is the error of a server that was closed for good.
var ErrClosed = errors.New("the bridge is closed")

// Server is safe for concurrent use. C is what its owner makes of a list of tools.
type Server[C any] struct {
	spec    Spec
	prepare func([]*mcp.Tool) *C
	// life ends at Close, which then waits for background.
	life       context.Context
	end        context.CancelFunc
	background sync.WaitGroup

	mu   sync.Mutex
	conn *connection
	// catalog outlives an idle connection, so that a search starts nothing again.
	catalog *C
	stale   bool
	// attempt is the running or the last attempt to connect and list.
	attempt *attempt[C]
	users   int
	idle    *time.Timer
}

type attempt[C any] struct {
	done chan struct{}
	// patience ends when a caller that can do without this server should stop waiting.
	patience time.Time
	ended    time.Time
	conn     *connection
	catalog  *C
	err      error
}

const (
	// patience is how long one slow server may hold up work that does not depend on it.
	patience = 10 * time.Second
	// retryAfter keeps a burst of calls from starting a broken server once each.
	retryAfter = 500 * time.Millisecond
)

// New does no I/O. prepare is given each list of tools.
func New[C any](spec Spec, prepare func([]*mcp.Tool) *C) *Server[C] {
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

// Catalog returns what was made of the server's tools.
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
		impatient = time.After(max(time.Until(current.patience), time.Millisecond))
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

// startAttempt runs in the background, so that one caller's impatience does not fail the others.
func (s *Server[C]) startAttempt() {
	a := &attempt[C]{done: make(chan struct{}), patience: time.Now().Add(patience)}
	if s.attempt != nil && s.attempt.err != nil {
		a.patience = time.Now().Add(patience / 10)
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
	if !conn.alive() {
		conn, err = s.connect(ctx)
	}
	var tools []*mcp.Tool
	if err == nil {
		tools, err = conn.listTools(ctx)
	}
	if err == nil {
		return conn, s.prepare(tools), nil
	}
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("it did not answer within %v", s.spec.StartTimeout)
	}
	return conn, nil, conn.explain(err)
}

func (s *Server[C]) connect(ctx context.Context) (*connection, error) {
	conn, err := dial(ctx, s.life, &s.background, s.spec, s.spec.firstVersion(), s.markStale)
	if isRefusal(err) && s.spec.firstVersion() != "" && conn.alive() {
		conn.close()
		conn, err = dial(ctx, s.life, &s.background, s.spec, "", s.markStale)
	}
	if err != nil {
		conn.awaitEnd(err)
		conn.close()
	}
	return conn, err
}

func (s *Server[C]) markStale() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.stale = true
}

func (s *Server[C]) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.users--; s.users > 0 || s.life.Err() != nil {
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
	if s.users == 0 {
		s.conn.close()
	}
}

// SentError is the failure of a call that may have reached the server, and so had its effect.
type SentError struct{ error }

func (e SentError) Unwrap() error { return e.error }

// Call calls a tool once. An error that is no SentError, and no answer of the server's, means
// that nothing was sent.
func (s *Server[C]) Call(ctx context.Context, tool string, args json.RawMessage) (*mcp.CallToolResult, error) {
	s.mu.Lock()
	s.users++
	s.mu.Unlock()
	defer s.release()
	conn, _, err := s.ready(ctx, Connected)
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, s.spec.Timeout)
	defer cancel()
	result, err := conn.call(limited, tool, args)
	switch {
	case err == nil, isRefusal(err):
		return result, err
	case ctx.Err() != nil:
		return nil, SentError{ctx.Err()}
	case limited.Err() != nil:
		go s.dropIfHung(conn)
		return nil, SentError{fmt.Errorf("no answer within %v (the server's timeout, or --tool-timeout)", s.spec.Timeout)}
	}
	conn.awaitEnd(err)
	return nil, SentError{conn.explain(err)}
}

// dropIfHung closes a connection that answers nothing at all, so that a later call starts afresh.
func (s *Server[C]) dropIfHung(conn *connection) {
	ctx, cancel := context.WithTimeout(s.life, min(s.spec.Timeout, 5*time.Second))
	defer cancel()
	answered := make(chan error, 1)
	go func() { answered <- conn.session.Ping(ctx, nil) }()
	select {
	case <-answered:
	case <-ctx.Done():
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil && s.users == 0 {
		conn.close()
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
