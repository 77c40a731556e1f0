package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"

	"github.com/jsandbox/jsandbox/internal/buildinfo"
	"github.com/jsandbox/jsandbox/internal/option"
)

// connection is one session, and the process behind it if there is one. A nil one is dead.
type connection struct {
	spec    Spec
	session *mcp.ClientSession
	process *process
	// overHTTP reports that requests pass through a roundTripper, which notes their delivery.
	overHTTP bool
	// life ends when the session does, or to make it end.
	life context.Context
	end  context.CancelCauseFunc
	// expired is set once the server has said that it no longer knows the session. The connection
	// stays open until its requests in flight have ended, since some of them may have been delivered.
	expired atomic.Bool
	// lastStatus is that of the latest HTTP response.
	lastStatus  atomic.Int32
	lastRefusal atomic.Pointer[httpRefusal]

	mu sync.Mutex
	// inFlight has the exchanges by their progress tokens.
	inFlight map[string]*exchange
	count    int
}

func identity() *mcp.Implementation {
	return &mcp.Implementation{Name: "jsandbox", Version: buildinfo.Version()}
}

// firstVersion is the protocol to try first, or empty for the newest. Over a pipe, older servers
// ignore the newest protocol's first request, or crash on it.
func (s Spec) firstVersion() string {
	if s.Connect == nil && (s.URL == "" || s.SSE) {
		return "2025-11-25"
	}
	return ""
}

// dial returns a connection even with an error, to explain the error and to be closed.
func (s *Server[C]) dial(ctx context.Context, spec Spec, version string) (*connection, error) {
	c := &connection{spec: spec, inFlight: map[string]*exchange{}}
	c.life, c.end = context.WithCancelCause(s.life)
	var transport mcp.Transport
	var err error
	switch {
	case spec.Connect != nil:
		transport, err = spec.Connect(ctx)
	case spec.URL != "":
		transport, err = c.httpTransport()
	default:
		if c.process, err = startProcess(spec); err == nil {
			transport = c.process.messages
			s.background.Go(func() {
				<-c.life.Done()
				c.process.stop()
			})
		}
	}
	if err != nil {
		c.close()
		return c, err
	}
	if _, isStreamable := transport.(*mcp.StreamableClientTransport); !isStreamable {
		transport = observedTransport{transport, s.markStale}
	}
	client := c.newClient(&mcp.ClientOptions{
		ToolListChangedHandler:     func(context.Context, *mcp.ToolListChangedRequest) { s.markStale() },
		PromptListChangedHandler:   func(context.Context, *mcp.PromptListChangedRequest) { s.listChanges.Add(1) },
		ResourceListChangedHandler: func(context.Context, *mcp.ResourceListChangedRequest) { s.listChanges.Add(1) },
	})
	defer context.AfterFunc(ctx, c.close)()
	c.session, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version})
	if err != nil {
		return c, err
	}
	go func() {
		_ = c.session.Wait() // The calls in flight report the error.
		c.close()
	}()
	s.background.Go(c.closeSessionAtEnd)
	return c, nil
}

func (c *connection) closeSessionAtEnd() {
	<-c.life.Done()
	ctx, cancel := context.WithTimeout(context.Background(), shutdownStep)
	defer cancel()
	_, _ = unblocked(ctx, func() (any, error) { return nil, c.session.Close() })
}

func (c *connection) alive() bool { return c != nil && c.life.Err() == nil && !c.expired.Load() }

// hasState reports whether the server could have kept anything for this connection.
func (c *connection) hasState() bool { return !c.overHTTP || c.spec.SSE || c.session.ID() != "" }

func (c *connection) close() {
	if c != nil {
		c.end(nil)
	}
}

// unblocked returns when ctx ends even if f does not, as when it writes to a full pipe.
func unblocked[T any](ctx context.Context, f func() (T, error)) (T, error) {
	var value T
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		value, err = f()
	}()
	select {
	case <-done:
		return value, err
	case <-ctx.Done():
		var zero T
		return zero, ctx.Err()
	}
}

func (c *connection) send(x *exchange, request Request) (json.RawMessage, error) {
	c.mu.Lock()
	c.count++
	x.number = c.count
	token := strconv.Itoa(x.number)
	c.inFlight[token] = x
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		if delete(c.inFlight, token); len(c.inFlight) == 0 && c.expired.Load() {
			c.close()
		}
	}()
	const lastAnswer = 100 * time.Millisecond
	defer context.AfterFunc(c.life, func() { time.AfterFunc(lastAnswer, func() { x.abort(nil) }) })()

	meta := mcp.Meta{}
	if x.caller.Progress != nil {
		meta["progressToken"] = token
	}
	if trace.SpanFromContext(x.ctx).IsRecording() {
		parent := propagation.MapCarrier{}
		propagation.TraceContext{}.Inject(x.ctx, parent)
		meta["traceparent"] = parent.Get("traceparent")
	}
	if c.process != nil { // A pipe's writes end with their context, which spares each call a goroutine.
		return request(x.ctx, c.session, meta)
	}
	return unblocked(x.ctx, func() (json.RawMessage, error) { return request(x.ctx, c.session, meta) })
}

// expire takes the connection out of use.
func (c *connection) expire() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.expired.Store(true); len(c.inFlight) == 0 {
		c.close()
	}
}

// longestList bounds a server's list of tools, resources or prompts.
const longestList = 50_000

func (c *connection) listTools(ctx context.Context) ([]*mcp.Tool, error) {
	const mostPages = 10_000
	if offered := capabilitiesOf(c.session); offered.Tools == nil &&
		(offered.Resources != nil || offered.Prompts != nil) {
		return nil, nil
	}
	var tools []*mcp.Tool
	seen := map[string]bool{}
	for cursor := ""; ; {
		x := newExchange(ctx, &Caller{})
		page, err := unblocked(ctx, func() (*mcp.ListToolsResult, error) {
			defer x.abort(nil)
			return c.session.ListTools(x.ctx, &mcp.ListToolsParams{Cursor: cursor})
		})
		if err != nil {
			if !isRefusal(err) {
				c.awaitEnd(err)
				c.close()
			}
			return nil, fmt.Errorf("listing its tools: %w", err)
		}
		tools, cursor = append(tools, page.Tools...), page.NextCursor
		x.restoreSchemas(tools[len(tools)-len(page.Tools):])
		switch {
		case cursor == "":
			return tools, nil
		case seen[cursor]:
			return nil, fmt.Errorf("its list of tools never ends: it repeats the cursor %.40q", cursor)
		case len(tools) > longestList || len(seen) > mostPages:
			return nil, fmt.Errorf("its list of tools goes on past %d tools or %d pages", longestList, mostPages)
		}
		seen[cursor] = true
	}
}

func isUnknownMethod(err error) bool {
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && answer.Code == jsonrpc.CodeMethodNotFound
}

// explainRefusal adds the pages that a server wants the user to visit before it will take a call.
func explainRefusal(err error) error {
	if answer, ok := errors.AsType[*jsonrpc.Error](err); ok && answer.Code == mcp.CodeURLElicitationRequired {
		var data struct{ Elicitations []mcp.ElicitParams }
		_ = json.Unmarshal(answer.Data, &data) // Without them, the server's message must do.
		for _, page := range data.Elicitations {
			err = fmt.Errorf("%w; the user must first visit %s (%s)", err, page.URL, page.Message)
		}
	}
	return err
}

// isRefusal reports that the server answered, with a protocol error.
func isRefusal(err error) bool {
	// The SDK's own transport errors have codes too.
	const firstOfSDK, lastOfSDK = -32005, -32003
	answer, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (answer.Code < firstOfSDK || answer.Code > lastOfSDK)
}

// awaitEnd gives a connection that may be dying the time to show it, so that the next call does
// not use it and the error can say how the process ended.
func (c *connection) awaitEnd(err error) {
	if isRefusal(err) || errors.Is(err, context.DeadlineExceeded) || c.expired.Load() {
		return
	}
	ended := c.life.Done()
	if c.process != nil {
		ended = c.process.exited
	}
	select {
	case <-ended:
		c.close()
	case <-time.After(250 * time.Millisecond):
	}
}

// explain describes an error without the server's address, which may hold a key.
func (c *connection) explain(err error) error {
	if tooLarge, ok := errors.AsType[tooLargeError](context.Cause(c.life)); ok {
		return tooLarge
	}
	if refusal := c.lastRefusal.Load(); refusal.isCauseOf(err) {
		return refusal
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if _, tooLarge := errors.AsType[tooLargeError](err); !tooLarge && c.process != nil {
		return c.process.explain(err)
	}
	if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		return errors.New("the connection was closed")
	}
	return err
}

type tooLargeError struct{ limit int }

func (e tooLargeError) Error() string {
	limit := option.Name{Option: "Options.MaxResult", Flag: "max-tool-result"}
	return fmt.Sprintf("it sent a message over the limit of %d bytes (%s)", e.limit, limit)
}
