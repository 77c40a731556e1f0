package bridge

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/upstreamtest"
	"github.com/jsandbox/jsandbox/job"
)

// roleVariable makes the test binary an upstream server.
const roleVariable = "JSANDBOX_TEST_UPSTREAM"

// sandbox is shared, to spare each test the compiling of the engine.
var (
	sandbox  *jsandbox.Sandbox
	cacheDir string
)

func TestMain(m *testing.M) {
	if role := os.Getenv(roleVariable); role != "" {
		actAsUpstream(role)
		os.Exit(0)
	}
	var err error
	if cacheDir, err = os.MkdirTemp("", "jsandbox-test-cache-"); err == nil {
		sandbox, err = jsandbox.New(jsandbox.Options{CacheDir: cacheDir})
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	defer os.RemoveAll(cacheDir)
	defer sandbox.Close()
	m.Run()
}

func actAsUpstream(role string) {
	switch role {
	case "broken":
		fmt.Fprintln(os.Stderr, "cannot log in with", os.Getenv("API_TOKEN"))
		os.Exit(3)
	case "mute":
		_, _ = io.Copy(io.Discard, os.Stdin)
		return
	case "deaf":
		time.Sleep(time.Minute)
		return
	case "ok":
		fmt.Println("a log line that is no message\n{\"nor\": \"this\"}")
	}
	s := upstreamtest.New()
	s.Add("pid", "", func(context.Context, upstreamtest.Arguments) *mcp.CallToolResult {
		return upstreamtest.Text(fmt.Sprint(os.Getpid()))
	})
	s.Add("crash", "", func(_ context.Context, args upstreamtest.Arguments) *mcp.CallToolResult {
		if log, err := os.OpenFile(args.Name, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
			fmt.Fprint(log, "called;")
		}
		os.Exit(7)
		return nil
	})
	var transport mcp.Transport = &mcp.StdioTransport{}
	if role == "stalling" {
		transport = &mcp.IOTransport{Reader: stallingReader{os.Stdin}, Writer: os.Stdout}
	}
	_ = s.Run(context.Background(), transport)
}

// stallingReader reads no further once a call begins.
type stallingReader struct{ io.ReadCloser }

func (r stallingReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	if strings.Contains(string(p[:n]), "tools/call") {
		time.Sleep(time.Minute)
	}
	return n, err
}

func child(name, role string) Server {
	return Server{Name: name, Command: os.Args[0], Env: map[string]string{roleVariable: role}}
}

func inMemory(name string) (Server, *upstreamtest.Server) {
	upstream := upstreamtest.New()
	return Server{Name: name, Connect: upstream.InMemory}, upstream
}

func newBridge(t testing.TB, options Options, servers ...Server) *Bridge {
	t.Helper()
	b, err := New(Config{Servers: servers}, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = b.Close() })
	return b
}

type object = map[string]any

func callText(t testing.TB, b *Bridge, server, tool string, args any) string {
	t.Helper()
	result, err := b.Call(t.Context(), server, tool, args)
	if err != nil {
		t.Fatalf("%s.%s: %v", server, tool, err)
	}
	return result.Content[0].(*mcp.TextContent).Text
}

func callError(t testing.TB, b *Bridge, server, tool string, args any) string {
	t.Helper()
	_, err := b.Call(t.Context(), server, tool, args)
	if codeOf(err) == "" {
		t.Fatalf("%s.%s: got %v, want a *job.Error", server, tool, err)
	}
	return err.Error()
}

func executor(t testing.TB, b *Bridge, servers ...string) Executor {
	t.Helper()
	tools, err := b.Toolset(servers...)
	if err != nil {
		t.Fatal(err)
	}
	return Executor{Sandbox: sandbox, Tools: tools}
}

func execute(t testing.TB, e Executor, code string) *job.Result {
	t.Helper()
	result, err := e.Execute(t.Context(), code, 0)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// output returns what a script printed, and then its error.
func output(t testing.TB, e Executor, code string) string {
	t.Helper()
	result := execute(t, e, code)
	text := result.Stdout + result.Stderr
	if result.Error != nil {
		text += string(result.Error.Code) + ": " + result.Error.Error()
	}
	return strings.TrimSuffix(text, "\n")
}

func wantAll(t testing.TB, text string, fragments ...string) {
	t.Helper()
	for _, fragment := range fragments {
		if !strings.Contains(text, fragment) {
			t.Errorf("want %q in:\n%.2000s", fragment, text)
		}
	}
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
