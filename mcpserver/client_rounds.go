package mcpserver

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/downstream"
	"github.com/jsandbox/jsandbox/job"
)

// roundTrips is one tool call that the client sees as several. The protocol expects a server to
// start over with each, but a script's calls must not be made twice. So the tool runs on by itself,
// and each round only waits for its next request or for its result.
type roundTrips struct {
	clients  *clients
	progress *progressReporter
	cancel   context.CancelFunc
	requests chan *clientRequest
	result   chan *mcp.CallToolResult

	// open are the requests that the last round gave the client, and expiry ends the wait for it.
	open   map[string]*clientRequest
	expiry *time.Timer
}

type clientRequest struct {
	params mcp.InputRequest
	// response gets nil if the client left the request out of its answers.
	response chan mcp.InputResponse
}

func (c *clients) startRounds(
	ctx context.Context, request *mcp.CallToolRequest, client *downstream.Client, progress *progressReporter,
	run func(context.Context) *mcp.CallToolResult,
) *mcp.CallToolResult {
	life, cancel := context.WithCancel(context.WithoutCancel(ctx))
	r := &roundTrips{
		clients: c, progress: progress, cancel: cancel,
		requests: make(chan *clientRequest), result: make(chan *mcp.CallToolResult, 1),
	}
	client.Send = func(ctx context.Context, params mcp.InputRequest) (mcp.InputResponse, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(life, cancel)()
		return r.send(ctx, params)
	}
	return r.round(ctx, request, func() {
		go func() {
			defer cancel()
			r.result <- run(life)
		}()
	})
}

func (r *roundTrips) send(ctx context.Context, params mcp.InputRequest) (mcp.InputResponse, error) {
	request := &clientRequest{params, make(chan mcp.InputResponse, 1)}
	select {
	case r.requests <- request:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	select {
	case response := <-request.response:
		if response == nil {
			return nil, errors.New("the client gave no answer")
		}
		return response, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// round calls proceed to set the tool going, and waits for what comes of that.
func (r *roundTrips) round(ctx context.Context, request *mcp.CallToolRequest, proceed func()) *mcp.CallToolResult {
	defer r.progress.attach(ctx, request)()
	proceed()
	select {
	case result := <-r.result:
		return result
	case <-ctx.Done():
		r.cancel()
		return <-r.result
	case first := <-r.requests:
		return r.suspend(first)
	}
}

func (r *roundTrips) suspend(first *clientRequest) *mcp.CallToolResult {
	result := &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{}, RequestState: newOwnedID(r.clients.replica)}
	r.open = map[string]*clientRequest{}
	for request := first; request != nil; {
		key := strconv.Itoa(len(r.open) + 1)
		r.open[key], result.InputRequests[key] = request, request.params
		select {
		case request = <-r.requests:
		default:
			request = nil
		}
	}
	state := result.RequestState
	r.expiry = time.AfterFunc(downstream.Patience+time.Minute, func() {
		r.clients.suspended.Delete(state)
		r.cancel()
	})
	r.clients.suspended.Store(state, r)
	return result
}

// resume hands a suspended call the client's answers. A state is good for one use.
func (c *clients) resume(ctx context.Context, request *mcp.CallToolRequest) *mcp.CallToolResult {
	suspended, ok := c.suspended.LoadAndDelete(request.Params.RequestState)
	if !ok {
		return failedCall(job.Errorf(job.CodeNotFound,
			"the script that asked this question is gone: the answer came too late, or reached another server").
			WithHint("Its earlier tool calls may have had their effect. Check before you run it again."))
	}
	r := suspended.(*roundTrips)
	r.expiry.Stop()
	return r.round(ctx, request, func() {
		for key, open := range r.open {
			open.response <- request.Params.InputResponses[key]
		}
	})
}
