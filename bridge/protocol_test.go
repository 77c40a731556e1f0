package bridge

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/internal/upstreamtest"
)

func TestAnAddressWithoutATypeMayBeOfTheOlderTransport(t *testing.T) {
	server := overHTTP(t, "up", upstreamtest.New(), nil)
	server.SSE = false
	callText(t, newBridge(t, Options{}, server), "up", "echo", nil)
}

func TestAnHTTPRefusalSaysWhatTheServerSaid(t *testing.T) {
	upstream := upstreamtest.New()
	handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return upstream.Server }, nil)
	var status atomic.Int64
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/page":
			fmt.Fprint(w, "<html>Welcome</html>")
		case r.URL.Path == "/absent":
			http.NotFound(w, r)
		case status.Load() != 0:
			w.Header().Set("Retry-After", "7")
			http.Error(w, "no quota\nfor "+r.URL.Path, int(status.Load()))
		default:
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(web.Close)
	b := newBridge(t, Options{}, Server{Name: "up", URL: web.URL + "/path-secret"},
		Server{Name: "page", URL: web.URL + "/page"}, Server{Name: "absent", URL: web.URL + "/absent"})
	for _, code := range []int{http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusForbidden} {
		callText(t, b, "up", "echo", nil)
		status.Store(int64(code))
		text := callError(t, b, "up", "echo", nil)
		wantAll(t, text, fmt.Sprint("it answered ", code), ": no quota for /… (Retry-After: 7)")
		if status.Store(0); strings.Contains(text, "may have had") == (code == http.StatusTooManyRequests) {
			t.Errorf("got %s", text)
		}
	}
	wantAll(t, callError(t, b, "page", "echo", nil), "a web page", `check the "url"`)
	wantAll(t, callError(t, b, "absent", "echo", nil), "404 Not Found", `check the "url"`)
}

func TestAnExpiredSessionIsRenewedAndEachCallIsMadeOnce(t *testing.T) {
	for _, status := range []int{http.StatusNotFound, http.StatusBadRequest} {
		upstream := upstreamtest.New()
		handler := mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return upstream.Server }, nil)
		var latest, forgotten atomic.Value
		web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if id := r.Header.Get("Mcp-Session-Id"); id != "" && id == forgotten.Load() {
				http.Error(w, `{"jsonrpc":"2.0","id":1,"error":{"code":-32000,"message":"No valid session ID"}}`,
					status)
				return
			} else if id != "" {
				latest.Store(id)
			}
			handler.ServeHTTP(w, r)
		}))
		t.Cleanup(web.Close)
		b := newBridge(t, Options{}, Server{Name: "up", URL: web.URL})
		callText(t, b, "up", "echo", nil)
		forgotten.Store(latest.Load())
		result := execute(t, executor(t, b),
			`(await Promise.all(Array.from({ length: 20 }, () => mcp.up.effect()))).length`)
		if result.Stdout != "20\n" || upstream.Effects.Load() != 20 {
			t.Errorf("%d: %d effects, %+v", status, upstream.Effects.Load(), result)
		}
		wantAll(t, fmt.Sprint(result.Notes), "'up' was started again, because its session had expired")
	}
}

func TestAnIdleServerIsKeptOrTheResultSaysThatItRestarted(t *testing.T) {
	kept := child("kept", "ok")
	kept.IdleTimeout = -1
	b := newBridge(t, Options{IdleTimeout: 20 * time.Millisecond}, kept, child("idle", "ok"))
	callText(t, b, "kept", "effect", nil)
	pid := callText(t, b, "idle", "pid", nil)
	await(t, "the idle server is stopped", func() bool { return !isRunning(pid) })
	result := execute(t, executor(t, b), `await mcp.kept.effect() + await mcp.idle.effect()`)
	if result.Stdout != "21\n" || len(result.Notes) != 1 {
		t.Errorf("%+v", result)
	}
	wantAll(t, fmt.Sprint(result.Notes), "'idle' was started again, because it had been idle for 20ms", `"never"`)
}

func TestAScriptSeesTheToolsThatItsOwnCallAdds(t *testing.T) {
	for _, connect := range []func(*upstreamtest.Server) Server{
		func(s *upstreamtest.Server) Server { return Server{Name: "up", Connect: s.InMemory} },
		func(s *upstreamtest.Server) Server { return overHTTP(t, "up", s, &mcp.StreamableHTTPOptions{}) },
	} {
		upstream := upstreamtest.New()
		upstream.Add("enable", "", func(context.Context, upstreamtest.Arguments) *mcp.CallToolResult {
			upstream.AddMarked("zebra", nil)
			upstream.RemoveTools("echo")
			return upstreamtest.Text("enabled")
		})
		got := output(t, executor(t, newBridge(t, Options{}, connect(upstream)), "up"), `await up.enable();
			console.log(await up.zebra(), 'zebra' in up, Object.keys(up).includes('echo'));
			await up.echo()`)
		wantAll(t, got, "1 true false\n", "TypeError: Tool 'echo' not found on server 'up'. Available tools:")
	}
}

func withResources() *upstreamtest.Server {
	s := &upstreamtest.Server{Server: mcp.NewServer(&mcp.Implementation{Name: "library"},
		&mcp.ServerOptions{Instructions: "Always sort by shelf.", PageSize: 1})}
	s.AddMarked("borrow", nil)
	read := func(_ context.Context, request *mcp.ReadResourceRequest) (*mcp.ReadResourceResult, error) {
		return &mcp.ReadResourceResult{Contents: []*mcp.ResourceContents{{Text: "at " + request.Params.URI}}}, nil
	}
	s.AddResource(&mcp.Resource{Name: "opening hours", URI: "lib://hours"}, read)
	s.AddResource(&mcp.Resource{Name: "fines", URI: "lib://fines"}, read)
	s.AddResourceTemplate(&mcp.ResourceTemplate{Name: "book", URITemplate: "lib://books/{id}"}, read)
	s.AddPrompt(&mcp.Prompt{Name: "review", Arguments: []*mcp.PromptArgument{{Name: "stars", Required: true}}},
		func(_ context.Context, request *mcp.GetPromptRequest) (*mcp.GetPromptResult, error) {
			content := &mcp.TextContent{Text: request.Params.Arguments["stars"] + " stars"}
			return &mcp.GetPromptResult{Messages: []*mcp.PromptMessage{{Role: "user", Content: content}}}, nil
		})
	return s
}

func TestResourcesPromptsAndInstructionsReachScriptsAndSearch(t *testing.T) {
	library := withResources()
	plain, _ := inMemory("plain")
	b := newBridge(t, Options{}, Server{Name: "lib", Connect: library.InMemory}, plain,
		Server{Name: "limited", Connect: withResources().InMemory, AllowTools: []string{"prompts/get"}})
	got := output(t, executor(t, b), `[
		(await mcp.listResources('lib')).map((resource) => resource.uri),
		(await mcp.listResourceTemplates('lib'))[0].uriTemplate, (await mcp.readResource('lib',
			'lib://books/7'))[0].text,
		(await mcp.listPrompts('limited'))[0].name, (await mcp.getPrompt('lib', 'review', { stars:
			5 })).messages[0].content.text,
		await mcp.getInstructions('lib'), (await mcp.listResources('plain')).length,
		await mcp.readResource('limited', 'lib://hours').catch((error) => error.name),
	].join('|')`)
	const want = "lib://fines,lib://hours|lib://books/{id}|at lib://books/7|review|5 stars|Always sort by " +
		"shelf.|0|PermissionDenied"
	if got != want {
		t.Error(got)
	}
	oneTool := executor(t, b)
	oneTool.Tools = b.AgentToolset(Agent{Description: `<tool name="lib.borrow"/>`})
	wantAll(t, output(t, oneTool, `mcp.readResource('lib', 'lib://hours')`), "PermissionDenied")

	usage := func(query string) string {
		found := b.Search(t.Context(), query, 5).References
		return strings.Join(namesOf(found, func(reference Reference) string { return reference.Usage }), "")
	}
	wantAll(t, usage("when is it open"), `mcp.readResource("lib", "lib://hours")`)
	wantAll(t, usage("write a review"), `mcp.getPrompt("lib", "review", args: {"stars": string})`)
	wantAll(t, usage("borrow"), "Always sort by shelf.", `mcp.getInstructions("lib")`)
	if found := usage("fines"); strings.Contains(found, "limited") {
		t.Errorf("a resource that is not allowed was found: %s", found)
	}
	library.AddPrompt(&mcp.Prompt{Name: "zebra"}, nil)
	await(t, "the new prompt is found", func() bool { return usage("zebra") != "" })
}
