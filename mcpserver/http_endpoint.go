package mcpserver

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/frame"
	"github.com/jsandbox/jsandbox/mcpserver/internal/peers"
)

const sessionHeader = "Mcp-Session-Id"

// endpoint is /mcp. The SDK speaks the protocol; this bounds the request, and ends a call when its
// client hangs up or cancels it.
type endpoint struct {
	gate     *gate
	protocol http.Handler
	limit    int
	// serving ends when the server begins to drain.
	serving context.Context
	// running maps each callID to the *context.CancelFunc of its call.
	running sync.Map
	// awaited holds our requests to clients: see requestStream.
	awaited sync.Map
}

// callID names a call in flight. Before protocol 2026-07-28 a client cancels by a second request,
// and every client counts its ids from the same number. So initialize hands out a session id,
// which stands for no state but tells clients apart, and which a load balancer can hash.
type callID struct {
	client string
	id     jsonrpc.ID
}

func newEndpoint(serving context.Context, s *Server, gate *gate) *endpoint {
	return &endpoint{
		gate: gate, limit: s.options.Limits.Request, serving: serving,
		protocol: mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
			return s.mcp
		}, &mcp.StreamableHTTPOptions{
			Stateless:                    true,
			PropagateRequestCancellation: true,
			StreamKeepAlive:              15 * time.Second,
			// The gate and readBody make these checks, with more to say.
			DisableLocalhostProtection: true,
			MaxRequestBodyBytes:        -1,
		}),
	}
}

func (e *endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		e.protocol.ServeHTTP(w, r)
		return
	}
	body, request, ok := e.readBody(w, r)
	if !ok {
		return
	}
	call, cancel := context.WithCancel(r.Context())
	defer cancel()
	if drain, ok := r.Context().Value(callerKey{}).(context.Context); ok {
		defer context.AfterFunc(drain, cancel)()
	}

	client := r.Header.Get(sessionHeader)
	switch {
	case request == nil:
	case request.Method == "initialize":
		w.Header().Set(sessionHeader, newSessionID(request.Params))
	case request.Method == "subscriptions/listen":
		defer context.AfterFunc(e.serving, cancel)()
	case client == "":
	case request.Method == "notifications/cancelled":
		if !e.cancelCall(client, request.Params) && e.gate.peers != nil && !peers.IsFromPeer(r) {
			e.gate.peers.Broadcast(r, body) // Nothing tells which replica has the call.
		}
	case request.IsCall():
		id := callID{client, request.ID}
		e.running.Store(id, &cancel)
		defer e.running.CompareAndDelete(id, &cancel)
	}
	w.Header().Set("X-Accel-Buffering", "no") // Or nginx would hold progress back.
	answer := &refusalCatcher{impatientWriter: impatientWriter{w, e.gate.options.ClientTimeout}}
	if e.passOn(&answer.impatientWriter, r.WithContext(call), body, request) {
		return
	}
	e.serveProtocol(answer, r.WithContext(withCaller(r.Context(), call)), request)
	if answer.status != 0 {
		e.resend(w, r, request, answer)
	}
}

// resend sends the SDK's refusal as a JSON-RPC error, which a client can match with its request.
func (e *endpoint) resend(w http.ResponseWriter, r *http.Request, request *jsonrpc.Request, refusal *refusalCatcher) {
	id := idOf(request)
	why := string(bytes.TrimSpace(refusal.text))
	if id == nil || !strings.HasPrefix(why, "JSON RPC not handled") {
		e.gate.refuse(w, r, refusal.status, frame.Refusal(id, jsonrpc.CodeInvalidRequest, why))
		return
	}
	// Before protocol 2026-07-28, an unknown method is no failure of the transport.
	w.Header().Set("Content-Type", "application/json")
	_, _ = w.Write(frame.Refusal(id, jsonrpc.CodeMethodNotFound,
		fmt.Sprintf("method not found: %.100q", request.Method)))
}

// idOf returns a call's id as frame.Refusal takes it, or nil.
func idOf(request *jsonrpc.Request) (id []byte) {
	if request != nil && request.IsCall() {
		id, _ = json.Marshal(map[string]any{"id": request.ID.Raw()}) // A string or a number.
	}
	return id
}

// refusalCatcher holds back the refusals that the SDK writes as plain text.
type refusalCatcher struct {
	impatientWriter
	status int
	text   []byte
}

func (w *refusalCatcher) WriteHeader(status int) {
	if status >= http.StatusBadRequest && strings.HasPrefix(w.Header().Get("Content-Type"), "text/plain") {
		w.status = status
		return
	}
	w.impatientWriter.WriteHeader(status)
}

func (w *refusalCatcher) Write(data []byte) (int, error) {
	if w.status == 0 {
		return w.impatientWriter.Write(data)
	}
	w.text = append(w.text, data...)
	return len(data), nil
}

// readBody reads the body and puts it back, or answers the request. It returns the message if that
// is a single request.
func (e *endpoint) readBody(w http.ResponseWriter, r *http.Request) (body []byte, _ *jsonrpc.Request, ok bool) {
	if r.ContentLength > int64(e.limit) && r.Header.Get("Expect") != "" {
		e.gate.refuse(w, r, http.StatusRequestEntityTooLarge, frame.TooLarge(nil, e.limit))
		return nil, nil, false
	}
	control := http.NewResponseController(w)
	_ = control.SetReadDeadline(time.Now().Add(e.gate.options.ClientTimeout)) // Not every writer has deadlines.
	body, err := io.ReadAll(io.LimitReader(r.Body, int64(e.limit)+1))
	switch {
	case errors.Is(err, os.ErrDeadlineExceeded):
		e.gate.deny(w, r, http.StatusRequestTimeout,
			fmt.Sprintf("the request did not arrive in time (%s)", optionClientTimeout))
		return nil, nil, false
	case err != nil:
		e.gate.deny(w, r, http.StatusBadRequest, "the request was cut short")
		return nil, nil, false
	case len(body) > e.limit:
		// Many clients read no answer until they have sent all, and would see only a broken pipe.
		_, _ = io.CopyN(io.Discard, r.Body, 16*int64(e.limit))
		e.gate.refuse(w, r, http.StatusRequestEntityTooLarge, frame.TooLarge(nil, e.limit))
		return nil, nil, false
	}
	_ = control.SetReadDeadline(time.Time{})

	body = frame.Trim(body)
	r.Body = io.NopCloser(bytes.NewReader(body))
	if bytes.HasPrefix(body, []byte("[")) && json.Valid(body) {
		return body, nil, true
	}
	message, ok := frame.Decode(body)
	if !ok {
		e.gate.refuse(w, r, http.StatusBadRequest, frame.Malformed(body))
		return nil, nil, false
	}
	if e.takeResponse(message) {
		w.WriteHeader(http.StatusAccepted)
		return nil, nil, false
	}
	request, _ := message.(*jsonrpc.Request)
	return body, request, true
}

// cancelCall reports whether it knows the call.
func (e *endpoint) cancelCall(client string, params json.RawMessage) bool {
	var cancelled mcp.CancelledParams
	if json.Unmarshal(params, &cancelled) != nil {
		return false
	}
	id, err := jsonrpc.MakeID(cancelled.RequestID)
	cancel, ok := e.running.Load(callID{client, id})
	if err != nil || !ok {
		return false
	}
	(*cancel.(*context.CancelFunc))()
	return true
}

// impatientWriter gives each write a deadline, since one for the whole answer would also bound
// the script.
type impatientWriter struct {
	http.ResponseWriter
	timeout time.Duration
}

func (w *impatientWriter) Write(data []byte) (n int, err error) {
	w.bound(func() { n, err = w.ResponseWriter.Write(data) })
	return n, err
}

func (w *impatientWriter) Flush() {
	w.bound(func() { _ = http.NewResponseController(w.ResponseWriter).Flush() })
}

func (w *impatientWriter) bound(write func()) {
	control := http.NewResponseController(w.ResponseWriter)
	_ = control.SetWriteDeadline(time.Now().Add(w.timeout))
	write()
	_ = control.SetWriteDeadline(time.Time{})
}

func (w *impatientWriter) Unwrap() http.ResponseWriter { return w.ResponseWriter }
