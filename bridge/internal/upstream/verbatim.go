package upstream

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// verbatim keeps the answer to one request as it was sent. The SDK decodes schemas and structured
// content into maps, and so loses the order of their keys, which a script can see.
type verbatim struct {
	mu sync.Mutex
	// result is set by a keepingConn, and body, which holds one, by a streamable HTTP response.
	result json.RawMessage
	body   []byte
}

type verbatimKey struct{}

func withVerbatim(ctx context.Context) (context.Context, *verbatim) {
	kept := &verbatim{}
	return context.WithValue(ctx, verbatimKey{}, kept), kept
}

func verbatimOf(ctx context.Context) *verbatim {
	kept, _ := ctx.Value(verbatimKey{}).(*verbatim)
	return kept
}

// addBody keeps no more than limit bytes: a stream of notifications may be endless.
func (v *verbatim) addBody(data []byte, limit int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if len(v.body) < limit {
		v.body = append(v.body, data...)
	}
}

// decode leaves target alone if the answer was not kept.
func (v *verbatim) decode(target any) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.result == nil {
		v.result = resultIn(v.body)
	}
	_ = json.Unmarshal(v.result, target)
}

// resultIn finds the result in a JSON body, or in the last event of a stream that has one.
func resultIn(body []byte) json.RawMessage {
	var response struct{ Result json.RawMessage }
	for _, text := range slices.Backward(append(bytes.Split(body, []byte("\n")), body)) {
		if json.Unmarshal(bytes.TrimPrefix(text, []byte("data:")), &response) == nil && response.Result != nil {
			break
		}
	}
	return response.Result
}

func (v *verbatim) restoreResult(result *mcp.CallToolResult) {
	if result.StructuredContent == nil {
		return
	}
	var sent struct{ StructuredContent json.RawMessage }
	if v.decode(&sent); sent.StructuredContent != nil {
		result.StructuredContent = sent.StructuredContent
	}
}

func (v *verbatim) restoreTools(tools []*mcp.Tool) {
	type schemas struct {
		Name                      string
		InputSchema, OutputSchema json.RawMessage
	}
	var sent struct{ Tools []schemas }
	v.decode(&sent)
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

// keepingTransport fills in the verbatim of each request. It must not wrap the SDK's streamable
// HTTP transport, whose connection has private methods that a wrapper would hide.
type keepingTransport struct{ mcp.Transport }

func (t keepingTransport) Connect(ctx context.Context) (mcp.Connection, error) {
	conn, err := t.Transport.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &keepingConn{Connection: conn}, nil
}

type keepingConn struct {
	mcp.Connection
	// waiting maps the jsonrpc.ID of a request to its *verbatim.
	waiting sync.Map
}

func (c *keepingConn) Write(ctx context.Context, message jsonrpc.Message) error {
	request, ok := message.(*jsonrpc.Request)
	if kept := verbatimOf(ctx); ok && kept != nil && request.IsCall() {
		c.waiting.Store(request.ID, kept)
	} else if ok && request.Method == "notifications/cancelled" {
		var cancelled mcp.CancelledParams
		_ = json.Unmarshal(request.Params, &cancelled) // The SDK wrote them.
		id, _ := jsonrpc.MakeID(cancelled.RequestID)
		c.waiting.Delete(id)
	}
	return c.Connection.Write(ctx, message)
}

func (c *keepingConn) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := c.Connection.Read(ctx)
	if response, ok := message.(*jsonrpc.Response); ok {
		if waiting, ok := c.waiting.LoadAndDelete(response.ID); ok {
			kept := waiting.(*verbatim)
			kept.mu.Lock()
			defer kept.mu.Unlock()
			kept.result = response.Result
		}
	}
	return message, err
}
