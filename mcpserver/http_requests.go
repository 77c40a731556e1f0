package mcpserver

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// Before protocol 2026-07-28, a server's request is an event in the stream that answers a call, and
// the client posts its response. The SDK does that only for sessions that it keeps. We keep none, so
// that any replica can serve any call. Instead, the client's capabilities are written into the
// session id, which the client sends back with every request.

// newSessionID returns a random id, followed by a letter for each capability in an initialize request.
func newSessionID(params json.RawMessage) string {
	var initialize mcp.InitializeParams
	if json.Unmarshal(params, &initialize) != nil || initialize.Capabilities == nil {
		return rand.Text()
	}
	elicitation, sampling := initialize.Capabilities.Elicitation, initialize.Capabilities.Sampling
	id := rand.Text() // It has no letters in lower case.
	for letter, has := range map[string]bool{
		"f": elicitation != nil && (elicitation.Form != nil || elicitation.URL == nil),
		"u": elicitation != nil && elicitation.URL != nil,
		"s": sampling != nil,
		"t": sampling != nil && sampling.Tools != nil,
	} {
		if has {
			id += letter
		}
	}
	return id
}

func capabilitiesIn(sessionID string) (capabilities mcp.ClientCapabilities) {
	has := func(letters string) bool { return strings.ContainsAny(sessionID, letters) }
	if has("fu") {
		capabilities.Elicitation = &mcp.ElicitationCapabilities{}
	}
	if has("f") {
		capabilities.Elicitation.Form = &mcp.FormElicitationCapabilities{}
	}
	if has("u") {
		capabilities.Elicitation.URL = &mcp.URLElicitationCapabilities{}
	}
	if has("st") {
		capabilities.Sampling = &mcp.SamplingCapabilities{}
	}
	if has("t") {
		capabilities.Sampling.Tools = &mcp.SamplingToolsCapabilities{}
	}
	return capabilities
}

// requestStream is the answer to one call, shared between the SDK and our requests. The SDK writes
// each event in one piece.
type requestStream struct {
	http.ResponseWriter
	capabilities mcp.ClientCapabilities
	replica      string
	// awaited maps the jsonrpc.ID of each open request, on any stream, to a chan *jsonrpc.Response.
	awaited *sync.Map
	ended   chan struct{}
	mu      sync.Mutex
}

type requestStreamKey struct{}

func requestStreamOf(ctx context.Context) *requestStream {
	stream, _ := ctx.Value(requestStreamKey{}).(*requestStream)
	return stream
}

// serveProtocol hands a request to the SDK, with a requestStream if it is a call that may need one.
func (e *endpoint) serveProtocol(w http.ResponseWriter, r *http.Request, request *jsonrpc.Request) {
	capabilities := capabilitiesIn(r.Header.Get(sessionHeader))
	if request == nil || request.Method != "tools/call" || capabilities.Elicitation == nil &&
		capabilities.Sampling == nil ||
		r.Header.Get("Mcp-Protocol-Version") >= firstVersionWithRounds {
		e.protocol.ServeHTTP(w, r)
		return
	}
	stream := &requestStream{ResponseWriter: w, capabilities: capabilities, awaited: &e.awaited,
		replica: e.gate.server.replica(), ended: make(chan struct{})}
	defer func() {
		stream.mu.Lock()
		defer stream.mu.Unlock()
		close(stream.ended)
	}()
	e.protocol.ServeHTTP(stream, r.WithContext(context.WithValue(r.Context(), requestStreamKey{}, stream)))
}

// takeResponse reports whether message answers one of our requests, and if so passes it on.
func (e *endpoint) takeResponse(message jsonrpc.Message) bool {
	response, ok := message.(*jsonrpc.Response)
	if !ok {
		return false
	}
	waiting, ok := e.awaited.LoadAndDelete(response.ID)
	if ok {
		waiting.(chan *jsonrpc.Response) <- response
	}
	return ok
}

func (s *requestStream) Write(data []byte) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ResponseWriter.Write(data)
}

func (s *requestStream) WriteHeader(status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ResponseWriter.WriteHeader(status)
}

func (s *requestStream) Flush() {
	s.mu.Lock()
	defer s.mu.Unlock()
	_ = http.NewResponseController(s.ResponseWriter).Flush() // A failure shows at the next write.
}

var errCallEnded = errors.New("the client's call has ended")

func (s *requestStream) writeEvent(id jsonrpc.ID, method string, params any) error {
	encoded, err := json.Marshal(params)
	if err == nil {
		encoded, err = jsonrpc.EncodeMessage(&jsonrpc.Request{ID: id, Method: method, Params: encoded})
	}
	if err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-s.ended:
		return errCallEnded
	default:
	}
	if _, err := fmt.Fprintf(s.ResponseWriter, "event: message\ndata: %s\n\n", encoded); err != nil {
		return err
	}
	return http.NewResponseController(s.ResponseWriter).Flush()
}

func (s *requestStream) send(ctx context.Context, request mcp.InputRequest) (mcp.InputResponse, error) {
	var result mcp.InputResponse = &mcp.ElicitResult{}
	method := "elicitation/create"
	switch params := request.(type) {
	case *mcp.ElicitParams:
		withMode := *params
		if request = &withMode; params.Mode == "" {
			withMode.Mode = "form"
		}
	case *mcp.CreateMessageWithToolsParams:
		method, result = "sampling/createMessage", &mcp.CreateMessageWithToolsResult{}
	default:
		return nil, errors.ErrUnsupported
	}
	id, _ := jsonrpc.MakeID(newOwnedID(s.replica)) // Only the client that is sent the id can answer.
	answered := make(chan *jsonrpc.Response, 1)
	s.awaited.Store(id, answered)
	defer s.awaited.Delete(id)
	if err := s.writeEvent(id, method, request); err != nil {
		return nil, err
	}
	select {
	case response := <-answered:
		if response.Error != nil {
			return nil, response.Error
		}
		return result, json.Unmarshal(response.Result, result)
	case <-s.ended:
		return nil, errCallEnded
	case <-ctx.Done():
		_ = s.writeEvent(jsonrpc.ID{}, "notifications/cancelled", &mcp.CancelledParams{RequestID: id.Raw()})
		return nil, ctx.Err()
	}
}
