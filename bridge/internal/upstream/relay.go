package upstream

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/configfile"
	"github.com/jsandbox/jsandbox/internal/downstream"
)

// Offer is what jsandbox tells servers that it can do: whatever its own clients can. Many servers
// list a tool only if the client has the capability that it needs. A connection is shared, so it
// declares the capabilities of all clients that were seen before it was made.
//
// The zero value offers nothing. It is safe for concurrent use.
type Offer struct {
	mu           sync.Mutex
	capabilities mcp.ClientCapabilities
	roots        []*mcp.Root
	// listeners are the SDK's clients whose servers know the roots.
	listeners map[*mcp.Client]bool
}

// Include adds a client's capabilities, and makes its roots the current ones. The client may be nil.
func (o *Offer) Include(client *downstream.Client) {
	if client == nil {
		return
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if theirs := client.Capabilities.Elicitation; theirs != nil {
		var ours mcp.ElicitationCapabilities
		if o.capabilities.Elicitation != nil {
			ours = *o.capabilities.Elicitation
		}
		if client.CanAsk() {
			ours.Form = &mcp.FormElicitationCapabilities{}
		}
		if theirs.URL != nil {
			ours.URL = theirs.URL
		}
		o.capabilities.Elicitation = &ours
	}
	if o.capabilities.Sampling == nil {
		o.capabilities.Sampling = client.Capabilities.Sampling
	}
	same := func(a, b *mcp.Root) bool { return a.URI == b.URI && a.Name == b.Name }
	if client.Roots != nil && (o.roots == nil || !slices.EqualFunc(client.Roots, o.roots, same)) {
		o.roots, o.capabilities.RootsV2 = client.Roots, &mcp.RootCapabilities{ListChanged: true}
		for listener := range o.listeners {
			// Only a change to its own list makes the SDK tell the server. The list itself comes from relay.
			go listener.AddRoots(&mcp.Root{})
		}
	}
}

// newClient returns the SDK's client for a connection.
func (c *connection) newClient(options *mcp.ClientOptions) *mcp.Client {
	o := c.spec.Offer
	o.mu.Lock()
	defer o.mu.Unlock()
	if options.Capabilities = new(o.capabilities); c.spec.NoRoots {
		options.Capabilities.RootsV2 = nil
	}
	client := mcp.NewClient(identity(), options)
	client.AddReceivingMiddleware(c.relay)
	if options.Capabilities.RootsV2 != nil {
		if o.listeners == nil {
			o.listeners = map[*mcp.Client]bool{}
		}
		o.listeners[client] = true
		context.AfterFunc(c.life, func() {
			o.mu.Lock()
			defer o.mu.Unlock()
			delete(o.listeners, client)
		})
	}
	return client
}

// relay passes a server's requests and progress on to the client whose script is calling it.
func (c *connection) relay(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		switch params := request.GetParams().(type) {
		case *mcp.ElicitParams:
			if params != nil {
				labelled := *params
				labelled.Message = c.spec.Label(params.Message)
				return c.forward(ctx, &labelled)
			}
		case *mcp.CreateMessageWithToolsParams:
			if params != nil {
				return c.forward(ctx, params)
			}
		case *mcp.ProgressNotificationParams:
			if params != nil {
				c.reportProgress(params)
			}
		}
		if method == "roots/list" {
			if roots := c.roots(); roots != nil {
				return &mcp.ListRootsResult{Roots: roots}, nil
			}
		}
		return next(ctx, method, request)
	}
}

func (c *connection) reportProgress(params *mcp.ProgressNotificationParams) {
	token, _ := params.ProgressToken.(string)
	c.mu.Lock()
	x := c.inFlight[token]
	c.mu.Unlock()
	if x != nil && x.caller.Progress != nil {
		x.caller.Progress(params)
	}
}

// roots are the client's, and then the folders that the server has as arguments. Servers put roots
// in place of those folders, which would take away what the servers file grants.
func (c *connection) roots() []*mcp.Root {
	c.spec.Offer.mu.Lock()
	roots := slices.Clone(c.spec.Offer.roots)
	c.spec.Offer.mu.Unlock()
	if roots == nil || c.spec.NoRoots {
		return nil
	}
	for i, argument := range c.spec.Args {
		dir, isFolder := c.spec.folder(argument)
		if isFolder && (i == 0 || !strings.HasPrefix(c.spec.Args[i-1], "-")) {
			uri := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(dir), "/")}
			if !slices.ContainsFunc(roots, func(root *mcp.Root) bool { return root.URI == uri.String() }) {
				roots = append(roots, &mcp.Root{URI: uri.String()})
			}
		}
	}
	return roots
}

// folder returns the folder that an argument names, if it is written as a path.
func (s Spec) folder(argument string) (dir string, ok bool) {
	dir, _ = configfile.ExpandHome(argument)
	if strings.HasPrefix(dir, ".") {
		dir, _ = filepath.Abs(filepath.Join(s.Dir, dir))
	}
	info, err := os.Stat(dir)
	return dir, filepath.IsAbs(dir) && err == nil && info.IsDir()
}

func (c *connection) forward(ctx context.Context, request mcp.InputRequest) (mcp.Result, error) {
	calls, err := c.callsBehind(ctx)
	if err != nil {
		return nil, err
	}
	client := calls[0].caller.Client
	if !client.Supports(request) {
		return nil, errors.New("the client for which jsandbox is calling does not support this request")
	}
	for _, x := range calls {
		defer backend.PauseClock(x.ctx)()
		if x.caller.PauseClock != nil {
			defer x.caller.PauseClock()()
		}
	}
	ctx, cancel := context.WithTimeout(ctx, downstream.Patience)
	defer cancel()
	defer context.AfterFunc(c.life, cancel)()
	response, err := client.Send(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("the client did not answer: %w", err)
	}
	return response.(mcp.Result), nil
}

// callsBehind returns the calls that may have caused a request of the server's, oldest first. Since
// protocol 2026-07-28 the request is part of one call. Before that nothing links the two, so a
// request is passed on only while all calls in flight are of one client: it must not reach another.
func (c *connection) callsBehind(ctx context.Context) ([]*exchange, error) {
	if x := exchangeOf(ctx); x != nil {
		return []*exchange{x}, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	var calls []*exchange
	for _, x := range c.inFlight {
		if !x.caller.OnlyLists {
			calls = append(calls, x)
		}
	}
	if len(calls) == 0 {
		return nil, errors.New("no script is calling this server, so there is no client to ask")
	}
	slices.SortFunc(calls, func(a, b *exchange) int { return a.number - b.number })
	if slices.ContainsFunc(calls, func(x *exchange) bool { return !x.caller.Client.SameAs(calls[0].caller.Client) }) {
		return nil, errors.New("several clients are calling this server, and jsandbox cannot tell which to ask")
	}
	return calls, nil
}
