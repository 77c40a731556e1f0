package mcpserver

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// sharedCache spares each test the compiling of the engine.
var sharedCache string

func TestMain(m *testing.M) {
	var err error
	if sharedCache, err = os.MkdirTemp("", "jsandbox-test-cache-"); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(sharedCache)
	m.Run()
}

func newTestServer(t testing.TB, options Options) *Server {
	t.Helper()
	if options.Sandbox.CacheDir == "" {
		options.Sandbox.CacheDir = sharedCache
	}
	server, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Close() })
	return server
}

// testClient is the SDK's client, with calls that fail the test on a protocol error.
type testClient struct {
	*mcp.ClientSession
	t testing.TB
}

func connectTo(t testing.TB, server *Server, options *mcp.ClientOptions) testClient {
	t.Helper()
	ours, theirs := mcp.NewInMemoryTransports()
	if _, err := server.MCP().Connect(context.Background(), theirs, nil); err != nil {
		t.Fatal(err)
	}
	return connectOver(t, ours, options)
}

func connectOver(t testing.TB, transport mcp.Transport, options *mcp.ClientOptions) testClient {
	t.Helper()
	client := mcp.NewClient(&mcp.Implementation{Name: "test"}, options)
	session, err := client.Connect(context.Background(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return testClient{session, t}
}

func newTestClient(t testing.TB, options Options) testClient {
	t.Helper()
	return connectTo(t, newTestServer(t, options), nil)
}

type object = map[string]any

func (c testClient) call(name string, args any) reply {
	c.t.Helper()
	result, err := c.CallTool(c.t.Context(), &mcp.CallToolParams{Name: name, Arguments: args})
	if err != nil {
		c.t.Fatalf("%s: %v", name, err)
	}
	return reply{result, c.t, c}
}

func (c testClient) run(code string) reply {
	c.t.Helper()
	return c.call("run_js_ephemeral", object{"code": code})
}

func (c testClient) read(uri string) (string, error) {
	result, err := c.ReadResource(c.t.Context(), &mcp.ReadResourceParams{URI: uri})
	if err != nil {
		return "", err
	}
	return string(result.Contents[0].Blob), nil
}

type reply struct {
	*mcp.CallToolResult
	t    testing.TB
	from testClient
}

func (r reply) text() string {
	var texts []string
	for _, block := range r.Content {
		if text, ok := block.(*mcp.TextContent); ok {
			texts = append(texts, text.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (r reply) resources() (all []*mcp.ResourceContents) {
	for _, block := range r.Content {
		if embedded, ok := block.(*mcp.EmbeddedResource); ok {
			all = append(all, embedded.Resource)
		}
	}
	return all
}

// want checks the error code, which is empty for success, and that the text holds each fragment.
func (r reply) want(code string, fragments ...string) reply {
	r.t.Helper()
	if got, _ := r.Meta[metaError].(string); got != code || r.IsError != (code != "") {
		r.t.Fatalf("error code %q, isError %v; want %q\n%.2000s", got, r.IsError, code, r.text())
	}
	for _, fragment := range fragments {
		if !strings.Contains(r.text(), fragment) {
			r.t.Errorf("the result lacks %q:\n%.2000s", fragment, r.text())
		}
	}
	return r
}

// await fails the test if what it waits for never comes.
func await(t testing.TB, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

func awaitRunning(t testing.TB, server *Server, jobs int) {
	t.Helper()
	await(t, fmt.Sprintf("%d jobs run", jobs), func() bool { return server.Sandbox().Stats().Running == jobs })
}
