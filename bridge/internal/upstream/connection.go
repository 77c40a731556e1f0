package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/buildinfo"
)

// connection is one session, and the process behind it if there is one. A nil one is dead.
type connection struct {
	session *mcp.ClientSession
	process *process
	// life ends when the session does, or to make it end.
	life context.Context
	end  context.CancelCauseFunc
}

// firstVersion is the protocol to try first, or empty for the newest. Over a pipe, older servers
// ignore the newest protocol's first request, or die of it.
func (s Spec) firstVersion() string {
	if s.Connect == nil && (s.URL == "" || s.SSE) {
		return "2025-11-25"
	}
	return ""
}

// dial returns a connection even with an error, to explain it and to be closed.
func dial(ctx, life context.Context, background *sync.WaitGroup, spec Spec, version string, toolsChanged func()) (*connection, error) {
	c := &connection{}
	c.life, c.end = context.WithCancelCause(life)
	var transport mcp.Transport
	var err error
	switch {
	case spec.Connect != nil:
		transport, err = spec.Connect(ctx)
	case spec.URL != "":
		transport, err = httpTransport(c, spec)
	default:
		if c.process, err = startProcess(spec); err == nil {
			transport = keepingTransport{c.process.messages}
			background.Go(func() {
				<-c.life.Done()
				c.process.stop()
			})
		}
	}
	if err != nil {
		c.close()
		return c, err
	}
	client := mcp.NewClient(&mcp.Implementation{Name: "jsandbox", Version: buildinfo.Version()}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{},
		// It would send a call a second time.
		MultiRoundTrip:         &mcp.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler: func(context.Context, *mcp.ToolListChangedRequest) { toolsChanged() },
	})
	defer context.AfterFunc(ctx, c.close)()
	if c.session, err = client.Connect(ctx, transport, &mcp.ClientSessionOptions{ProtocolVersion: version}); err != nil {
		return c, err
	}
	go func() {
		_ = c.session.Wait() // Calls report why.
		c.close()
	}()
	background.Go(c.closeSessionAtEnd)
	return c, nil
}

func (c *connection) closeSessionAtEnd() {
	<-c.life.Done()
	ctx, cancel := context.WithTimeout(context.Background(), farewell)
	defer cancel()
	_, _ = unblocked(ctx, func() (any, error) { return nil, c.session.Close() })
}

func (c *connection) alive() bool { return c != nil && c.life.Err() == nil }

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

func (c *connection) call(ctx context.Context, tool string, args json.RawMessage) (*mcp.CallToolResult, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(c.life, func() { time.AfterFunc(100*time.Millisecond, cancel) })() // time for a last answer
	ctx, kept := withVerbatim(ctx)
	send := func() (*mcp.CallToolResult, error) {
		return c.session.CallTool(ctx, &mcp.CallToolParams{Name: tool, Arguments: args})
	}
	var result *mcp.CallToolResult
	var err error
	if c.process != nil {
		result, err = send() // A pipe's writes end with ctx, which spares each call a goroutine.
	} else {
		result, err = unblocked(ctx, send)
	}
	if err != nil {
		return nil, err
	}
	if result.NeedsInput() {
		return nil, errors.New("the server asked for the user's input, which a script cannot give")
	}
	kept.restoreResult(result)
	return result, nil
}

func (c *connection) listTools(ctx context.Context) ([]*mcp.Tool, error) {
	const maxTools, maxPages = 50_000, 10_000
	var tools []*mcp.Tool
	if offered := c.session.InitializeResult().Capabilities; offered != nil && offered.Tools == nil && (offered.Resources != nil || offered.Prompts != nil) {
		return nil, nil
	}
	seen := map[string]bool{}
	for cursor := ""; ; {
		ctx, kept := withVerbatim(ctx)
		page, err := unblocked(ctx, func() (*mcp.ListToolsResult, error) {
			return c.session.ListTools(ctx, &mcp.ListToolsParams{Cursor: cursor})
		})
		if err != nil {
			if !isRefusal(err) {
				c.awaitEnd(err)
				c.close()
			}
			return nil, fmt.Errorf("listing its tools: %w", err)
		}
		tools, cursor = append(tools, page.Tools...), page.NextCursor
		kept.restoreTools(tools[len(tools)-len(page.Tools):])
		switch {
		case cursor == "":
			return tools, nil
		case seen[cursor]:
			return nil, fmt.Errorf("its list of tools never ends: it repeats the cursor %.40q", cursor)
		case len(tools) > maxTools || len(seen) > maxPages:
			return nil, fmt.Errorf("its list of tools goes on past %d tools or %d pages", maxTools, maxPages)
		}
		seen[cursor] = true
	}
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
	if isRefusal(err) || errors.Is(err, context.DeadlineExceeded) {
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

// explain words an error without the server's address, which may hold a key.
func (c *connection) explain(err error) error {
	if tooLarge, ok := errors.AsType[tooLargeError](context.Cause(c.life)); ok {
		return tooLarge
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
	return fmt.Sprintf("it sent a message over the limit of %d bytes (--max-tool-result)", e.limit)
}
