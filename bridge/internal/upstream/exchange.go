package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// exchange is one request and its answer, as the transport sees them. It travels in the request's
// context, because the SDK hides two things that we need: whether a failed request was ever sent,
// and the answer's own JSON. Decoded into maps, that would lose the order of its keys and the
// digits of its large integers.
type exchange struct {
	caller *Caller
	// number counts the exchanges of a connection.
	number int
	// ctx is the request's, and abort ends it.
	ctx   context.Context
	abort context.CancelCauseFunc

	mu sync.Mutex
	// result is set by an observedConn. Over streamable HTTP, body is set instead, and holds it.
	result json.RawMessage
	body   []byte
	// deliveries counts the requests over HTTP that may have reached the server's handler.
	deliveries int
}

type exchangeKey struct{}

// newExchange returns an exchange that the caller must abort in the end.
func newExchange(ctx context.Context, caller *Caller) *exchange {
	x := &exchange{caller: caller}
	x.ctx, x.abort = context.WithCancelCause(context.WithValue(ctx, exchangeKey{}, x))
	return x
}

func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

// ErrNoMemory is the failure of a call whose result [Caller.Reserve] had no room for.
var ErrNoMemory = errors.New("there is no memory for its result")

// reserve accounts for bytes of the answer, or else aborts the request.
func (x *exchange) reserve(bytes int) bool {
	if x.caller.Reserve == nil || x.caller.Reserve(x.ctx, bytes) {
		return true
	}
	x.abort(ErrNoMemory)
	return false
}

// deliver notes that an HTTP request is about to go out. Its answer replaces that of an earlier round.
func (x *exchange) deliver() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.deliveries++
	x.body = nil
}

// retract notes that the server turned the request away after all.
func (x *exchange) retract() {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.deliveries--
}

func (x *exchange) wasDelivered() bool {
	x.mu.Lock()
	defer x.mu.Unlock()
	return x.deliveries > 0
}

// addBody keeps the latest part of a body, since a stream of notifications may precede the answer.
func (x *exchange) addBody(data []byte, limit int) bool {
	if !x.reserve(len(data)) {
		return false
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.body = append(x.body, data...); len(x.body) > 2*limit {
		x.body = slices.Clone(x.body[len(x.body)-limit:])
	}
	return true
}

// answer returns the result as it was sent, or nil if the transport has not shown it.
func (x *exchange) answer() json.RawMessage {
	x.mu.Lock()
	defer x.mu.Unlock()
	if x.result == nil {
		x.result, x.body = resultIn(x.body), nil
	}
	return x.result
}

// resultIn finds the result in a JSON body, or in the last event of a stream that has one.
func resultIn(body []byte) json.RawMessage {
	var response struct{ Result json.RawMessage }
	if json.Unmarshal(body, &response) == nil {
		return response.Result
	}
	var data [][]byte
	for _, line := range slices.Backward(append([][]byte{nil}, bytes.Split(body, []byte("\n"))...)) {
		if text, isData := bytes.CutPrefix(line, []byte("data:")); isData {
			data = append(data, text)
		} else if len(bytes.TrimSpace(line)) == 0 && data != nil {
			slices.Reverse(data)
			if json.Unmarshal(bytes.Join(data, nil), &response) == nil && response.Result != nil {
				break
			}
			data = nil
		}
	}
	return response.Result
}

// restoreSchemas replaces the decoded schemas of tools with the JSON that was sent.
func (x *exchange) restoreSchemas(tools []*mcp.Tool) {
	type schemas struct {
		Name                      string
		InputSchema, OutputSchema json.RawMessage
	}
	var sent struct{ Tools []schemas }
	_ = json.Unmarshal(x.answer(), &sent) // Without an answer, the tools stay as they are.
	byName := map[string]schemas{}
	for _, tool := range slices.Backward(sent.Tools) {
		byName[tool.Name] = tool
	}
	for i, tool := range tools {
		if tool == nil || byName[tool.Name].InputSchema == nil {
			continue
		}
		restored := *tool // The SDK may have cached its own.
		restored.InputSchema = byName[tool.Name].InputSchema
		if tool.OutputSchema != nil {
			restored.OutputSchema = byName[tool.Name].OutputSchema
		}
		tools[i] = &restored
	}
}

// observedTransport shows each request's exchange its answer. It must not wrap the SDK's streamable
// HTTP transport, whose connection has private methods that a wrapper would hide.
type observedTransport struct {
	mcp.Transport
	toolsChanged func()
}

func (t observedTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &observedConn{Connection: conn, toolsChanged: t.toolsChanged}, nil
}

type observedConn struct {
	mcp.Connection
	toolsChanged func()
	// waiting maps the jsonrpc.ID of a request to its *exchange.
	waiting sync.Map
}

func (c *observedConn) Write(ctx context.Context, message jsonrpc.Message) error {
	request, ok := message.(*jsonrpc.Request)
	if x := exchangeOf(ctx); ok && x != nil && request.IsCall() {
		c.waiting.Store(request.ID, x)
	} else if ok && request.Method == "notifications/cancelled" {
		var cancelled mcp.CancelledParams
		_ = json.Unmarshal(request.Params, &cancelled) // The SDK wrote them.
		id, _ := jsonrpc.MakeID(cancelled.RequestID)
		c.waiting.Delete(id)
	}
	return c.Connection.Write(ctx, message)
}

func (c *observedConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	switch message := message.(type) {
	case *jsonrpc.Request:
		// The SDK's handler runs on another goroutine, perhaps after the call that made the change returns.
		if message.Method == "notifications/tools/list_changed" {
			c.toolsChanged()
		}
	case *jsonrpc.Response:
		if waiting, ok := c.waiting.LoadAndDelete(message.ID); ok {
			x := waiting.(*exchange)
			if !x.reserve(len(message.Result)) {
				message.Result, message.Error = nil, ErrNoMemory
			}
			x.mu.Lock()
			defer x.mu.Unlock()
			x.result = message.Result
		}
	}
	return message, err
}
