package bridge

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/upstreamtest"
	"github.com/jsandbox/jsandbox/job"
)

// overHTTP serves upstream on loopback, to callers that have the right header.
func overHTTP(t testing.TB, name string, upstream *upstreamtest.Server, options *mcp.StreamableHTTPOptions) Server {
	pick := func(*http.Request) *mcp.Server { return upstream.Server }
	var handler http.Handler = mcp.NewStreamableHTTPHandler(pick, options)
	if options == nil {
		handler = mcp.NewSSEHandler(pick, nil)
	}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "Bearer header-secret" {
			http.Error(w, "no entry", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(web.Close)
	return Server{Name: name, URL: web.URL + "/path-secret", SSE: options == nil,
		Headers: map[string]string{"Authorization": "Bearer header-secret"}}
}

func everyTransport(t *testing.T) []Server {
	return []Server{
		child("stdio", "ok"),
		overHTTP(t, "sse", upstreamtest.New(), nil),
		overHTTP(t, "stateful", upstreamtest.New(), &mcp.StreamableHTTPOptions{}),
		overHTTP(t, "stateless", upstreamtest.New(), &mcp.StreamableHTTPOptions{Stateless: true, JSONResponse: true}),
	}
}

func TestEveryTransportListsAllPagesAndCalls(t *testing.T) {
	b := newBridge(t, Options{}, everyTransport(t)...)
	for _, server := range b.Servers() {
		if tools, err := b.ListTools(t.Context(), server.Name); err != nil || len(tools) < 14 {
			t.Errorf("%s lists %d tools: %v", server.Name, len(tools), err)
		}
		if got := callText(t, b, server.Name, "echo", object{"text": "é😀"}); got != `{"text":"é😀"}` {
			t.Errorf("%s echoes %s", server.Name, got)
		}
	}
}

func TestAHugeResultIsRefusedAndTheServerWorksAgain(t *testing.T) {
	b := newBridge(t, Options{MaxResult: 64 << 10}, everyTransport(t)...)
	for _, server := range b.Servers() {
		wantAll(t, callError(t, b, server.Name, "large", object{"n": 1 << 20}), "["+server.Name+".large]", "65536")
		callText(t, b, server.Name, "echo", nil)
	}
}

func TestOverSixteenMebibytesAreRefusedByDefault(t *testing.T) {
	b := newBridge(t, Options{}, child("up", "ok"))
	wantAll(t, callError(t, b, "up", "large", object{"n": 17 << 20}), "[up.large]", "Options.MaxResult",
		"not repeated")
}

func TestAServerThatWillNotStartLeavesTheOthersWorking(t *testing.T) {
	broken := child("broken", "broken")
	broken.Env["API_TOKEN"] = "env-secret-value"
	locked := overHTTP(t, "locked", upstreamtest.New(), &mcp.StreamableHTTPOptions{})
	locked.Headers = nil
	gone := httptest.NewServer(nil)
	gone.Close()
	good, _ := inMemory("good")
	b := newBridge(t, Options{}, broken, locked, good, Server{Name: "absent", Command: "jsandbox-no-such-command"},
		Server{Name: "gone", URL: gone.URL + "/path-secret?key=query-secret"}, Server{Name: "off", Disabled: true})

	for name, want := range map[string][]string{
		"broken": {"exit status 3", "cannot log in with [redacted]"}, "absent": {"not on PATH"},
		"locked": {"Unauthorized"}, "gone": {"refused"},
	} {
		text := callError(t, b, name, "echo", nil)
		wantAll(t, text, append(want, "Failed to connect to server '"+name+"'", name+".echo was not called")...)
		if strings.Contains(text, "-secret") {
			t.Errorf("a secret is in %q", text)
		}
	}
	wantAll(t, callError(t, b, "off", "echo", nil), "Server 'off' is disabled")
	if found := b.Search(t.Context(), "repeat", 1); len(found.Skipped) != 4 || found.Matches[0].Server != "good" {
		t.Errorf("Search = %+v", found)
	}
}

func TestAServerThatNeverAnswersTimesOut(t *testing.T) {
	b := newBridge(t, Options{StartTimeout: 200 * time.Millisecond}, child("mute", "mute"), child("deaf", "deaf"))
	for _, name := range []string{"mute", "deaf"} {
		wantAll(t, callError(t, b, name, "echo", nil), "'"+name+"'", "did not answer within 200ms")
	}
}

func TestACallThatHangsIsCancelledUpstream(t *testing.T) {
	server, upstream := inMemory("up")
	server.Timeout = 100 * time.Millisecond
	patient, other := inMemory("patient")
	b := newBridge(t, Options{}, server, patient)
	wantAll(t, callError(t, b, "up", "hang", nil), "[up.hang]", "no answer within 100ms", "not repeated")
	await(t, "the timeout is passed on", func() bool { return upstream.Hanging.Load() == 0 })

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = b.Call(ctx, "patient", "await_hanging", nil)
		cancel()
	}()
	if _, err := b.Call(ctx, "patient", "hang", nil); codeOf(err) != job.CodeCanceled {
		t.Errorf("got %v", err)
	}
	await(t, "the cancellation is passed on", func() bool { return other.Hanging.Load() == 0 })
}

func TestACallThatKillsItsServerIsNotRepeated(t *testing.T) {
	b := newBridge(t, Options{}, child("up", "ok"))
	log, first := filepath.Join(t.TempDir(), "log"), callText(t, b, "up", "pid", nil)
	wantAll(t, callError(t, b, "up", "crash", object{"name": log}), "[up.crash]", "exit status 7",
		"may have had its effect")
	if callText(t, b, "up", "pid", nil) == first {
		t.Error("the server was not started again")
	}
	if calls, _ := os.ReadFile(log); string(calls) != "called;" {
		t.Errorf("the calls were %q", calls)
	}
}

func isRunning(pid string) bool {
	number, _ := strconv.Atoi(pid)
	process, err := os.FindProcess(number)
	return err == nil && process.Signal(syscall.Signal(0)) == nil
}

func TestProcessesEndWhenIdleAndAtClose(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("signal 0 is for Unix")
	}
	b := newBridge(t, Options{IdleTimeout: 20 * time.Millisecond}, child("up", "ok"))
	pid := callText(t, b, "up", "pid", nil)
	await(t, "the idle server is reaped", func() bool { return !isRunning(pid) })
	callText(t, b, "up", "sleep", object{"n": 100})

	b = newBridge(t, Options{}, child("up", "ok"))
	pid = callText(t, b, "up", "pid", nil)
	if err := b.Close(); err != nil || isRunning(pid) {
		t.Errorf("Close: %v; the server runs: %t", err, isRunning(pid))
	}
	wantAll(t, callError(t, b, "up", "pid", nil), "closed")
}

func TestConnectionsAreLazyAndShared(t *testing.T) {
	var connections [2]atomic.Int64
	var servers []Server
	for i := range connections {
		servers = append(servers,
			Server{Name: fmt.Sprint("up", i), Connect: func(ctx context.Context) (mcp.Transport, error) {
				connections[i].Add(1)
				return upstreamtest.New().InMemory(ctx)
			}})
	}
	b := newBridge(t, Options{}, servers...)
	output(t, executor(t, b), `await Promise.all([1, 2, 3].map(() => callMCPTool('up0.echo'))); await mcp.up0.echo()`)
	if connections[0].Load() != 1 || connections[1].Load() != 0 {
		t.Errorf("connections: %d and %d", connections[0].Load(), connections[1].Load())
	}
}

func TestARepeatedCursorIsAnError(t *testing.T) {
	server, upstream := inMemory("loop")
	upstream.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" {
				return &mcp.ListToolsResult{Tools: []*mcp.Tool{}, NextCursor: "again"}, nil
			}
			return next(ctx, method, request)
		}
	})
	wantAll(t, callError(t, newBridge(t, Options{}, server), "loop", "echo", nil), "'loop'",
		`repeats the cursor "again"`)
}

func TestChangesToTheListAreSeen(t *testing.T) {
	server, upstream := inMemory("up")
	b := newBridge(t, Options{}, server)
	callText(t, b, "up", "echo", nil)
	upstream.RemoveTools("echo")
	upstream.Add("zebra", "", func(context.Context, upstreamtest.Arguments) *mcp.CallToolResult {
		return upstreamtest.Text("new")
	})
	await(t, "the new tool is found", func() bool { return b.Search(t.Context(), "zebra", 1).Total == 1 })
	wantAll(t, callError(t, b, "up", "echo", nil),
		"Tool 'echo' not found on server 'up'. Available tools: await_hanging, blocks")
}

func TestAProtocolErrorIsTheServersAnswer(t *testing.T) {
	server, upstream := inMemory("up")
	upstream.AddTool(&mcp.Tool{Name: "refuse", InputSchema: object{"type": "object"}},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return nil, errors.New("not today")
		})
	b := newBridge(t, Options{}, server)
	wantAll(t, callError(t, b, "up", "refuse", nil), "[up.refuse] Tool execution failed", "not today")
	wantAll(t, callError(t, b, "up", "echo", []int{1}), "must be an object")
	wantAll(t, callError(t, b, "up", "echo", object{"f": t.Name}), "[up.echo]", "cannot be sent as JSON")
}

func TestKeysKeepTheirOrder(t *testing.T) {
	b := newBridge(t, Options{}, everyTransport(t)...)
	for _, server := range b.Servers() {
		tool, err := b.Tool(t.Context(), server.Name, "unsorted")
		if err != nil {
			t.Fatal(err)
		}
		schema, _ := json.Marshal(tool.InputSchema)
		wantAll(t, string(schema), `{"type":"object","properties":{"name":`)
		wantAll(t, output(t, executor(t, b), `JSON.stringify(await mcp.`+server.Name+`.unsorted())`),
			`{"z":1,"a":{"y":"a/secret/value","b":2}}`)
	}
}

func TestACallToAServerThatStoppedReadingTimesOut(t *testing.T) {
	server := child("up", "stalling")
	server.Timeout = 100 * time.Millisecond
	b := newBridge(t, Options{}, server)
	for range 2 {
		wantAll(t, callError(t, b, "up", "echo", object{"name": strings.Repeat("x", 1<<20)}), "no answer within")
	}
}
