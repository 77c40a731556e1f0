package upstream

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/downstream"
	"github.com/jsandbox/jsandbox/internal/option"
)

// Caller is the script or program for which a request is made. Every field is optional.
type Caller struct {
	// Client gets the requests that the server makes in turn. PauseClock is called while it has one.
	Client     *downstream.Client
	PauseClock func() (resume func())
	// Progress is told of the server's progress.
	Progress func(*mcp.ProgressNotificationParams)
	// Reserve is asked for room as the answer's bytes arrive. If it has none, the request fails.
	Reserve func(ctx context.Context, bytes int) bool
	// Restarted is told why, if earlier requests went to a session that has since ended.
	Restarted func(why string)
	// OnlyLists marks a search, whose requests neither use the server's state nor make it ask anything.
	OnlyLists bool
}

// Request makes one request of a session, and returns the JSON of the answer.
type Request func(context.Context, *mcp.ClientSession, mcp.Meta) (json.RawMessage, error)

// CallTool gives the tool's result as the server wrote it.
func CallTool(name string, args json.RawMessage) Request {
	return func(ctx context.Context, session *mcp.ClientSession, meta mcp.Meta) (json.RawMessage, error) {
		result, err := session.CallTool(ctx, &mcp.CallToolParams{Meta: meta, Name: name, Arguments: args})
		if err != nil {
			return nil, err
		}
		if sent := exchangeOf(ctx).answer(); sent != nil {
			return sent, nil
		}
		return json.Marshal(result)
	}
}

// ReadResource gives the list of a resource's contents.
func ReadResource(uri string) Request {
	return func(ctx context.Context, session *mcp.ClientSession, meta mcp.Meta) (json.RawMessage, error) {
		result, err := session.ReadResource(ctx, &mcp.ReadResourceParams{Meta: meta, URI: uri})
		if err != nil {
			return nil, err
		}
		return json.Marshal(result.Contents)
	}
}

// GetPrompt gives a prompt's description and messages.
func GetPrompt(name string, args map[string]string) Request {
	return func(ctx context.Context, session *mcp.ClientSession, meta mcp.Meta) (json.RawMessage, error) {
		result, err := session.GetPrompt(ctx, &mcp.GetPromptParams{Meta: meta, Name: name, Arguments: args})
		if err != nil {
			return nil, err
		}
		return json.Marshal(result)
	}
}

// ListResources is a [Request] for all pages of the list.
func ListResources(ctx context.Context, session *mcp.ClientSession, _ mcp.Meta) (json.RawMessage, error) {
	return allPages(capabilitiesOf(session).Resources != nil, session.Resources(ctx, nil))
}

// ListResourceTemplates is a [Request] for all pages of the list.
func ListResourceTemplates(ctx context.Context, session *mcp.ClientSession, _ mcp.Meta) (json.RawMessage, error) {
	return allPages(capabilitiesOf(session).Resources != nil, session.ResourceTemplates(ctx, nil))
}

// ListPrompts is a [Request] for all pages of the list.
func ListPrompts(ctx context.Context, session *mcp.ClientSession, _ mcp.Meta) (json.RawMessage, error) {
	return allPages(capabilitiesOf(session).Prompts != nil, session.Prompts(ctx, nil))
}

func capabilitiesOf(session *mcp.ClientSession) mcp.ServerCapabilities {
	if capabilities := session.InitializeResult().Capabilities; capabilities != nil {
		return *capabilities
	}
	return mcp.ServerCapabilities{}
}

func allPages[T any](isOffered bool, pages iter.Seq2[*T, error]) (json.RawMessage, error) {
	items := []*T{}
	if isOffered {
		for item, err := range pages {
			if isUnknownMethod(err) { // Many servers with resources have no list of templates.
				break
			} else if err != nil {
				return nil, err
			}
			if items = append(items, item); len(items) > longestList {
				return nil, fmt.Errorf("its list goes on past %d items", longestList)
			}
		}
	}
	return json.Marshal(items)
}

// SentError is the failure of a request that may have reached the server, and so had its effect.
type SentError struct{ error }

func (e SentError) Unwrap() error { return e.error }

var (
	errTimeout = errors.New("the request timed out")

	toolTimeoutOption = option.Name{Option: "Options.ToolTimeout", Flag: "tool-timeout"}
)

// Send makes a request. An error that is neither a [SentError] nor the server's own answer means
// that the server did not act on it.
//
// A request is sent a second time in one case only: the session had ended, so the server turned
// the request away unread.
func (s *Server[C]) Send(ctx context.Context, caller *Caller, request Request) (json.RawMessage, error) {
	s.mu.Lock()
	s.users++
	s.mu.Unlock()
	defer s.release()
	for isRetry := false; ; isRetry = true {
		conn, _, err := s.ready(ctx, Connected)
		if err != nil {
			return nil, err
		}
		answer, unread, err := s.sendOn(ctx, conn, caller, request)
		if !unread || conn.alive() || isRetry {
			return answer, err
		}
	}
}

func (s *Server[C]) sendOn(
	ctx context.Context, conn *connection, caller *Caller, request Request,
) (_ json.RawMessage, unread bool, _ error) {
	s.reportRestart(conn, caller)
	// The clock is one that can be paused, since the server may have a question for the user.
	limited, _, stop := backend.StartClock(ctx, s.spec.Timeout, errTimeout)
	defer stop()
	x := newExchange(limited, caller)
	defer x.abort(nil)
	answer, err := conn.send(x, request)
	switch cause := context.Cause(x.ctx); {
	case err == nil, isRefusal(err):
		return answer, false, explainRefusal(err)
	case ctx.Err() != nil:
		return nil, false, SentError{ctx.Err()}
	case errors.Is(cause, ErrNoMemory):
		return nil, false, SentError{cause}
	case errors.Is(cause, errTimeout):
		go s.dropIfHung(conn)
		const format = "no answer within %v (the server's timeout, or %s)"
		return nil, false, SentError{fmt.Errorf(format, s.spec.Timeout, toolTimeoutOption)}
	}
	conn.awaitEnd(err)
	if conn.overHTTP && !x.wasDelivered() {
		return nil, true, conn.explain(err)
	}
	return nil, false, SentError{conn.explain(err)}
}

// reportRestart tells the first caller on a new connection that the state of the last one is gone.
func (s *Server[C]) reportRestart(conn *connection, caller *Caller) {
	if caller.OnlyLists {
		return
	}
	s.mu.Lock()
	last := s.lastUsed
	s.lastUsed = conn
	s.mu.Unlock()
	if last == nil || last == conn || !last.hasState() || caller.Restarted == nil {
		return
	}
	switch {
	case last.expired.Load():
		caller.Restarted("its session had expired")
	case errors.Is(context.Cause(last.life), errIdle):
		caller.Restarted(fmt.Sprintf(`it had been idle for %v; "idleTimeout": "never" keeps it`, s.spec.IdleTimeout))
	default:
		caller.Restarted("it had stopped")
	}
}

// dropIfHung closes a connection that answers nothing at all, so that a later call starts afresh.
func (s *Server[C]) dropIfHung(conn *connection) {
	ctx, cancel := context.WithTimeout(s.life, min(s.spec.Timeout, 5*time.Second))
	defer cancel()
	_, _ = unblocked(ctx, func() (any, error) { return nil, conn.session.Ping(ctx, nil) })
	s.mu.Lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil && s.users == 0 {
		conn.close()
	}
}
