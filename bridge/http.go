package bridge

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/exactjson"
	"github.com/jsandbox/jsandbox/job"
)

const maxBody = 10 << 20

// HTTPOptions configure [Bridge.Listen].
type HTTPOptions struct {
	// Address is a host and a port. Default: a free port on loopback.
	Address string
	// Token must come with every call, as "Authorization: Bearer <token>". Default: a random one.
	Token string
}

// HTTPServer offers a bridge's tools at POST /call, and answers GET /health. The caller of
// [Bridge.Listen] must close it.
type HTTPServer struct {
	server   *http.Server
	listener net.Listener
	token    string
}

// Listen starts the HTTP bridge.
func (b *Bridge) Listen(options HTTPOptions) (*HTTPServer, error) {
	listener, err := net.Listen("tcp", cmp.Or(options.Address, "127.0.0.1:0"))
	if err != nil {
		return nil, job.Errorf(job.CodeInvalidInput, "the HTTP bridge cannot start: %v", err)
	}
	h := &HTTPServer{listener: listener, token: cmp.Or(options.Token, rand.Text())}
	c := newCaller(b.all())
	h.server = &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method == http.MethodOptions || r.URL.Path == "/health" || h.authorizes(r) {
				c.serveHTTP(w, r)
				return
			}
			w.Header().Set("WWW-Authenticate", "Bearer")
			refuse(w, http.StatusUnauthorized, `Unauthorized: send the header "Authorization: Bearer <token>"`)
		}),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		ErrorLog: slog.NewLogLogger(b.options.Logger.Handler(), slog.LevelWarn),
	}
	go func() {
		if err := h.server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
			b.options.Logger.Error("the HTTP bridge stopped", "error", err)
		}
	}()
	return h, nil
}

func (h *HTTPServer) authorizes(r *http.Request) bool {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	return strings.EqualFold(scheme, "Bearer") && subtle.ConstantTimeCompare([]byte(token), []byte(h.token)) == 1
}

// URL is the server's address, such as "http://127.0.0.1:3000".
func (h *HTTPServer) URL() string { return "http://" + h.listener.Addr().String() }

// Token is what callers must send.
func (h *HTTPServer) Token() string { return h.token }

// Close gives calls in flight three seconds, then cancels them. It does not close the bridge.
func (h *HTTPServer) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Second)
	defer cancel()
	_ = h.server.Shutdown(ctx) // Close, below, ends the calls that are left.
	_ = h.listener.Close()     // Serve may not have begun.
	return h.server.Close()
}

func (c *caller) serveHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.Method == http.MethodOptions:
		w.WriteHeader(http.StatusNoContent)
	case r.Method == http.MethodGet && r.URL.Path == "/health":
		now := time.Now().UTC().Format("2006-01-02T15:04:05.000Z")
		reply(w, http.StatusOK, map[string]string{"status": "ok", "timestamp": now})
	case r.Method == http.MethodPost && r.URL.Path == "/call":
		c.serveCall(w, r)
	default:
		refuse(w, http.StatusNotFound, "Not Found")
	}
}

func (c *caller) serveCall(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		refuse(w, http.StatusRequestEntityTooLarge, "Request body too large: the limit is 10 MiB")
		return
	}
	wanted, args, problem := parseCall(body)
	if problem != "" {
		refuse(w, http.StatusBadRequest, problem)
		return
	}
	a, err := c.call(r.Context(), wanted, args)
	defer a.charge.release()
	if err != nil {
		refuse(w, statusOf(err), err.Error())
		return
	}
	answer := struct {
		Success bool `json:"success"`
		*toolResult
		*exactjson.Value
		Note string `json:"note,omitempty"`
	}{Success: true, toolResult: a.result, Note: a.restarted}
	if a.result == nil {
		answer.Value = &a.Value
	} else {
		a.result.Meta = nil
	}
	reply(w, http.StatusOK, answer)
}

// parseCall reads {server, tool, args} or {server_name, tool_name, arguments}. The typed wrappers
// add "want", to get the same value as a script's wrapper.
func parseCall(body []byte) (r request, args json.RawMessage, problem string) {
	var fields map[string]json.RawMessage
	if json.Unmarshal(body, &fields) != nil {
		return r, nil, "Invalid JSON body"
	}
	either := func(name, other string) json.RawMessage {
		if value, ok := fields[name]; ok {
			return value
		}
		return fields[other]
	}
	if form := want(unquote(fields["want"])); form == wantData || form == wantText {
		r.Want = form
	}
	switch args = either("args", "arguments"); {
	case json.Unmarshal(either("server", "server_name"), &r.Server) != nil || r.Server == "":
		problem = `Missing or invalid "server" field`
	case json.Unmarshal(either("tool", "tool_name"), &r.Tool) != nil || r.Tool == "":
		problem = `Missing or invalid "tool" field`
	case args != nil && args[0] != '{' && string(args) != "null":
		problem = `"args" must be an object`
	}
	return r, args, problem
}

func statusOf(err error) int {
	switch codeOf(err) {
	case job.CodeNotFound:
		return http.StatusNotFound
	case job.CodePermission:
		return http.StatusForbidden
	case job.CodeLimit:
		return http.StatusTooManyRequests
	case job.CodeInternal:
		return http.StatusBadGateway
	case job.CodeCanceled:
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func refuse(w http.ResponseWriter, status int, message string) {
	reply(w, status, struct {
		Success bool   `json:"success"`
		Error   string `json:"error"`
	}{Error: message})
}

func reply(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the client has gone.
}
