package mcpserver

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/downstream"
)

// A running call may have requests for its client: to approve something, or on behalf of an upstream
// server. There are three ways to make one, and a downstream.Client hides which is in use:
//
//   - Before protocol 2026-07-28 a server sends a request of its own. The SDK does that on a session.
//   - Our HTTP endpoint keeps no sessions, so the SDK cannot, and http_requests.go does it instead.
//   - Since 2026-07-28 the request is the call's result, and the client calls again with the answer.
//     client_rounds.go keeps the script running in between.

const firstVersionWithRounds = "2026-07-28"

// clients is what the server remembers of its clients. The zero value is ready to use.
type clients struct {
	// replica is the name that request states end in.
	replica string

	mu sync.Mutex
	// known is keyed by a *mcp.ServerSession, or over HTTP by a hash.
	known map[any]*knownClient
	// suspended maps each request state that was handed out to its *roundTrips.
	suspended sync.Map
}

type knownClient struct {
	consent  downstream.Consent
	lastSeen time.Time

	mu sync.Mutex
	// roots are good until rootsExpire.
	roots       []*mcp.Root
	rootsExpire time.Time
}

func isRemote(extra *mcp.RequestExtra) bool { return extra != nil && extra.Header != nil }

// identify returns the record of a request's client. Over HTTP the newest protocol has no sessions,
// so one application with one token counts as one client.
func (c *clients) identify(request *mcp.CallToolRequest) *knownClient {
	var key any = request.Session
	if isRemote(request.Extra) {
		header, name := request.Extra.Header, ""
		if info := request.ClientInfo(); info != nil {
			name = info.Name
		}
		key = sha256.Sum256([]byte(header.Get(sessionHeader) + "\n" + header.Get("Authorization") + "\n" + name))
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known[key] == nil {
		c.makeRoom()
		c.known[key] = &knownClient{}
	}
	c.known[key].lastSeen = time.Now()
	return c.known[key]
}

// makeRoom forgets the client that was seen least recently, whose user is then asked afresh.
func (c *clients) makeRoom() {
	const most = 1024
	if c.known == nil {
		c.known = map[any]*knownClient{}
	}
	if len(c.known) < most {
		return
	}
	var oldest any
	for key, client := range c.known {
		if oldest == nil || client.lastSeen.Before(c.known[oldest].lastSeen) {
			oldest = key
		}
	}
	delete(c.known, oldest)
}

// serveCall runs a tool with a way to reach its client, or goes on with a call that is suspended.
func (s *Server) serveCall(ctx context.Context, t tool, request *mcp.CallToolRequest) *mcp.CallToolResult {
	if request.Params.RequestState != "" {
		return s.clients.resume(ctx, request)
	}
	progress := newProgressReporter(request)
	client := &downstream.Client{Remote: isRemote(request.Extra), Send: sendOnSession(request.Session)}
	if declared := request.ClientCapabilities(); declared != nil {
		client.Capabilities = *declared
	}
	if stream := requestStreamOf(ctx); stream != nil {
		client.Capabilities, client.Send = stream.capabilities, stream.send
	}
	c := &call{client: client}
	if progress != nil {
		c.progress = progress.report
	}
	can := client.Capabilities
	canBeAsked := can.Elicitation != nil || can.Sampling != nil || can.RootsV2 != nil
	if c.known = new(knownClient); canBeAsked {
		c.known = s.clients.identify(request)
	}
	client.Consent = &c.known.consent

	run := func(ctx context.Context) *mcp.CallToolResult {
		start := time.Now()
		ctx, endSpan := s.traceCall(ctx, t.name, request)
		result := s.dispatch(downstream.With(ctx, client), t, request, c)
		endSpan(result)
		s.record(ctx, t.name, result, time.Since(start))
		return result
	}
	if canBeAsked && request.ProtocolVersion() >= firstVersionWithRounds {
		return s.clients.startRounds(ctx, request, client, progress, run)
	}
	defer progress.attach(ctx, request)()
	return run(ctx)
}

type sender = func(context.Context, mcp.InputRequest) (mcp.InputResponse, error)

func sendOnSession(session *mcp.ServerSession) sender {
	return func(ctx context.Context, request mcp.InputRequest) (mcp.InputResponse, error) {
		switch params := request.(type) {
		case *mcp.ElicitParams:
			return session.Elicit(ctx, params)
		case *mcp.CreateMessageWithToolsParams:
			return session.CreateMessageWithTools(ctx, params)
		case *mcp.ListRootsParams:
			return session.ListRoots(ctx, params)
		}
		return nil, errors.ErrUnsupported
	}
}

// approveHost returns the function for Job.ApproveHost, which is nil if nobody may be asked.
func (c *call) approveHost() func(context.Context, string) bool {
	if !c.client.CanAsk() || c.client.Remote {
		return nil
	}
	return func(ctx context.Context, address string) bool {
		return c.client.Approve(ctx, downstream.Action{Kind: downstream.Host, Name: address}) == nil
	}
}

type handler = func(context.Context, *call) *mcp.CallToolResult

// withRoots gets the client's roots before a tool that may start upstream servers. They ask for the
// roots as soon as they start, when there may be no call in which the client could be asked.
func withRoots(handle handler) handler {
	return func(ctx context.Context, c *call) *mcp.CallToolResult {
		if c.client.Capabilities.RootsV2 != nil && !c.client.Remote {
			c.client.Roots = c.known.currentRoots(ctx, c)
		}
		return handle(ctx, c)
	}
}

func (k *knownClient) currentRoots(ctx context.Context, c *call) []*mcp.Root {
	k.mu.Lock()
	defer k.mu.Unlock()
	if time.Now().Before(k.rootsExpire) {
		return k.roots
	}
	const patience, keptFor = 5 * time.Second, time.Minute
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	response, err := c.client.Send(ctx, &mcp.ListRootsParams{})
	if listed, ok := response.(*mcp.ListRootsResult); ok && err == nil {
		k.roots = slices.DeleteFunc(append([]*mcp.Root{}, listed.Roots...), func(root *mcp.Root) bool {
			return root == nil
		})
	}
	k.rootsExpire = time.Now().Add(keptFor)
	return k.roots
}

// watchRoots has a client's roots fetched again once it says that they have changed.
func (c *clients) watchRoots(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		if method == "notifications/roots/list_changed" {
			c.mu.Lock()
			known := c.known[request.GetSession()]
			c.mu.Unlock()
			if known != nil {
				known.mu.Lock()
				known.rootsExpire = time.Time{}
				known.mu.Unlock()
			}
		}
		return next(ctx, method, request)
	}
}
