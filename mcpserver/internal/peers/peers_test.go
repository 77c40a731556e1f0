package peers

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// forward asks a group that finds server by the name "service" to pass a request to the replica b.
func forward(server *httptest.Server, config Config) (*httptest.ResponseRecorder, bool, error) {
	ip, port, _ := net.SplitHostPort(server.Listener.Addr().String())
	config.Self, config.Addresses = "a", []string{"service:" + port}
	config.Lookup = func(context.Context, string) ([]string, error) { return []string{ip}, nil }
	request, answer := httptest.NewRequest(http.MethodPost, "/mcp", nil), httptest.NewRecorder()
	request.Header.Set("Authorization", "Bearer secret")
	streaming, err := New(config).Forward(answer, request, []byte("call"), "b")
	return answer, streaming, err
}

func replica(name string, serve http.HandlerFunc) http.HandlerFunc {
	group := New(Config{Self: name, Token: "secret"})
	return func(w http.ResponseWriter, r *http.Request) {
		if group.Admit(w, r) {
			serve(w, r)
		}
	}
}

func echo(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(w, io.MultiReader(r.Body, strings.NewReader(r.Header.Get("Authorization"))))
}

func TestOnlyTheNamedReplicaWithTheSameTokenIsAsked(t *testing.T) {
	for _, c := range []struct{ name, token, want string }{
		{"b", "secret", "call"}, {"b", "other", ""}, {"c", "secret", ""},
	} {
		server := httptest.NewServer(replica(c.name, echo))
		answer, _, err := forward(server, Config{Token: c.token})
		if answer.Body.String() != c.want || errors.Is(err, ErrGone) != (c.want == "") {
			t.Errorf("%v: got %q, %v", c, answer.Body, err)
		}
		server.Close()
	}
}

func TestAPeerMustHaveOurCertificate(t *testing.T) {
	server := httptest.NewTLSServer(replica("b", echo))
	defer server.Close()
	if answer, _, err := forward(server, Config{Token: "secret", TLS: server.TLS}); answer.Body.String() != "call" {
		t.Errorf("got %q, %v", answer.Body, err)
	}
	another := append([]byte{}, server.Certificate().Raw...)
	another[len(another)-1]++
	own := &tls.Config{Certificates: []tls.Certificate{{Certificate: [][]byte{another}}}}
	if _, _, err := forward(server, Config{Token: "secret", TLS: own}); !errors.Is(err, ErrGone) {
		t.Error(err)
	}
}

func TestAStreamThatIsCutEndsInAWholeEvent(t *testing.T) {
	server := httptest.NewServer(replica("b", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, "data: whole\n\ndata: ha")
		_ = http.NewResponseController(w).Flush()
		panic(http.ErrAbortHandler)
	}))
	defer server.Close()
	answer, streaming, err := forward(server, Config{Token: "secret"})
	if answer.Body.String() != "data: whole\n\n" || !streaming || err == nil || errors.Is(err, ErrGone) {
		t.Errorf("got %q, %v, %v", answer.Body, streaming, err)
	}
}
