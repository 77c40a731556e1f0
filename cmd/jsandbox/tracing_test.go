package main

import (
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/jsandbox/jsandbox/internal/npmtest"
)

// traceOf runs one call with the variables, and returns its spans as "parent > child", and all that was sent.
func traceOf(t *testing.T, variables ...string) (edges []string, sent string) {
	const traceID, clientSpan = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	var mu sync.Mutex
	var received tracepb.TracesData
	sink := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if r.URL.Path != "/v1/traces" || r.Header.Get("Api-Key") != "a b" {
			t.Errorf("spans came to %s with %v", r.URL, r.Header)
		}
		mu.Lock()
		defer mu.Unlock()
		if err := (proto.UnmarshalOptions{Merge: true}).Unmarshal(body, &received); err != nil {
			t.Error(err)
		}
	}))
	registry := npmtest.New(t, npmtest.Package{Name: "traced"})
	cmd := program(t, "--servers", save(t, t.TempDir(), "servers.json", serversJSON(t)), "--npm-registry", registry.URL)
	cmd.Env = append(append(cmd.Env, variables...), "OTEL_EXPORTER_OTLP_ENDPOINT="+sink.URL,
		"OTEL_EXPORTER_OTLP_HEADERS=api-key=a%20b")
	session := connect(t, &mcp.CommandTransport{Command: cmd})
	for tool, arguments := range map[string]object{
		"execute_code_with_wrappers": {"code": "await mcp.up.readFile(); throw new Error('private words')"},
		"run_js_ephemeral":           {"code": "1", "dependencies": []object{{"name": "traced"}}},
	} {
		if _, err := session.CallTool(t.Context(), &mcp.CallToolParams{
			Name: tool, Arguments: arguments, Meta: mcp.Meta{"traceparent": "00-" + traceID + "-" + clientSpan + "-01"},
		}); err != nil {
			t.Fatal(err)
		}
	}
	_ = session.Close() // The server sends what it holds as it exits.
	sink.Close()

	names, parents := map[string]string{clientSpan: "client"}, map[string]string{}
	for _, batch := range received.ResourceSpans {
		for _, scope := range batch.ScopeSpans {
			for _, span := range scope.Spans {
				if span.Kind == 0 || span.StartTimeUnixNano == 0 || span.EndTimeUnixNano < span.StartTimeUnixNano {
					t.Errorf("incomplete span: %v", span)
				}
				if id := hex.EncodeToString(span.SpanId); hex.EncodeToString(span.TraceId) == traceID {
					names[id], parents[id] = span.Name, hex.EncodeToString(span.ParentSpanId)
				}
			}
		}
	}
	for id, parent := range parents {
		edges = append(edges, names[parent]+" > "+names[id])
	}
	slices.Sort(edges)
	return edges, received.String()
}

func TestTracesHoldTheCallAndItsSteps(t *testing.T) {
	t.Parallel()
	edges, sent := traceOf(t, "OTEL_SERVICE_NAME=traced-service")
	if want := []string{
		"client > tools/call execute_code_with_wrappers",
		"client > tools/call run_js_ephemeral",
		"run > upstream up.read_file",
		"tools/call execute_code_with_wrappers > run",
		"tools/call run_js_ephemeral > install",
		"tools/call run_js_ephemeral > run",
	}; !slices.Equal(edges, want) {
		t.Errorf("the spans are %q", edges)
	}
	wantAll(t, sent, "traced-service", "exception", "STATUS_CODE_ERROR", "SPAN_KIND_SERVER")
	if strings.Contains(sent, "private words") {
		t.Error("a span holds the script's text")
	}
	if _, sent := traceOf(t, "OTEL_TRACES_EXPORTER=none"); sent != "" {
		t.Errorf("sent though turned off: %s", sent)
	}
}
