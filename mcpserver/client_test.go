package mcpserver

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge"
	"github.com/jsandbox/jsandbox/internal/upstreamtest"
	"github.com/jsandbox/jsandbox/job"
)

// person is the user of a client, who gives each question the same answer until told otherwise.
type person struct {
	mu        sync.Mutex
	answer    *mcp.ElicitResult
	delay     time.Duration
	questions []string
	progress  []string
}

func (p *person) willAnswer(action, allow string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.answer = (&mcp.ElicitResult{Action: action}); allow != "" {
		p.answer.Content = object{"allow": allow}
	}
}

// asked returns the questions since it was last called.
func (p *person) asked() (questions []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	questions, p.questions = p.questions, nil
	return questions
}

func (p *person) clientOptions() *mcp.ClientOptions {
	return &mcp.ClientOptions{
		ElicitationHandler: func(_ context.Context, request *mcp.ElicitRequest) (*mcp.ElicitResult, error) {
			time.Sleep(p.delay)
			p.mu.Lock()
			defer p.mu.Unlock()
			p.questions = append(p.questions, request.Params.Message)
			return new(*p.answer), nil
		},
		CreateMessageHandler: func(context.Context, *mcp.CreateMessageRequest) (*mcp.CreateMessageResult, error) {
			return &mcp.CreateMessageResult{Role: "assistant", Model: "test",
				Content: &mcp.TextContent{Text: "a poem"}}, nil
		},
		ProgressNotificationHandler: func(_ context.Context, request *mcp.ProgressNotificationClientRequest) {
			p.mu.Lock()
			defer p.mu.Unlock()
			p.progress = append(p.progress, request.Params.Message)
		},
	}
}

// way is a transport and a version of the protocol. Each has its own means for a server to ask.
type way struct {
	overHTTP bool
	version  string
}

func inEveryWay(t *testing.T, test func(*testing.T, way)) {
	for _, w := range []way{{false, "2025-11-25"}, {false, "2026-07-28"}, {true, "2025-11-25"}, {true, "2026-07-28"}} {
		t.Run(fmt.Sprint(w), func(t *testing.T) {
			t.Parallel()
			test(t, w)
		})
	}
}

func (w way) connect(t *testing.T, server *Server, client *mcp.Client) testClient {
	t.Helper()
	var transport mcp.Transport
	if w.overHTTP {
		transport = &mcp.StreamableClientTransport{Endpoint: "http://" +
			serveOnLoopback(t, server, HTTPOptions{}).address + "/mcp"}
	} else {
		var theirs mcp.Transport
		transport, theirs = mcp.NewInMemoryTransports()
		if _, err := server.MCP().Connect(context.Background(), theirs, nil); err != nil {
			t.Fatal(err)
		}
	}
	options := &mcp.ClientSessionOptions{ProtocolVersion: w.version}
	session, err := client.Connect(context.Background(), transport, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = session.Close() })
	return testClient{session, t}
}

func (p *person) client(name string) *mcp.Client {
	return mcp.NewClient(&mcp.Implementation{Name: name}, p.clientOptions())
}

func (c testClient) execute(code string) reply {
	c.t.Helper()
	return c.call("execute_code_with_wrappers", object{"code": code})
}

func serverWith(t *testing.T, upstream *upstreamtest.Server) *Server {
	return newTestServer(t,
		withCodeMode(t, bridge.Config{Servers: []bridge.Server{{Name: "up", Connect: upstream.InMemory}}}))
}

func TestAPersonApprovesCalls(t *testing.T) {
	inEveryWay(t, func(t *testing.T, w way) {
		upstream, user := upstreamtest.New(), &person{}
		upstream.AddOneOfEachMark()
		server := serverWith(t, upstream)
		client := w.connect(t, server, user.client("first"))
		check := func(effects int64, questions ...string) {
			t.Helper()
			if made, asked := upstream.Effects.Swap(0), user.asked(); made != effects ||
				!slices.Equal(asked, questions) {
				t.Errorf("%d calls were made, after the questions %q", made, asked)
			}
		}
		const question = "A script wants to call:\n" + `up.erase({"path": "a"})`

		user.willAnswer("decline", "")
		client.execute(`await mcp.up.add(); await mcp.up.erase({ path: 'a' })`).
			want("permission", "PermissionDenied: [up.erase] The call was not made: the user declined it",
				"- up.add({})")
		check(1, question)
		client.execute(`for (let i = 0; i < 9; i++) await mcp.up.erase({ path: 'a' }).catch(() => {})`).want("")
		check(0, question, question, question)

		user.willAnswer("accept", "this once")
		client.execute(`await mcp.up.add(); for (const _ of 'ab') await mcp.up.erase({ path: 'a' })`).want("")
		check(3, question, question)

		// More calls than may run at once, which shows that a call holds no slot while it waits.
		client.execute(`await Promise.all(Array.from({ length: 40 }, (_, n) => mcp.up.erase({ n })))`).want("")
		asked := user.asked()
		// A busy machine may hold the script up in the middle of its burst.
		if len(asked) > 3 || strings.Count(strings.Join(asked, ""), "up.erase({") != 40 {
			t.Errorf("parallel calls asked %q", asked)
		}
		check(40)

		user.willAnswer("accept", "this tool from now on")
		for range 2 {
			client.execute(`await mcp.up.erase({ path: 'a' }); await mcp.up.erase({ path: 'b' })`).want("")
		}
		check(4, question)
		user.willAnswer("cancel", "")
		w.connect(t, server, user.client("second")).execute(`mcp.up.erase({ path: 'a' })`).want("permission")
		check(0, question)

		mute := w.connect(t, server, mcp.NewClient(&mcp.Implementation{Name: "mute"}, nil))
		mute.execute(`await mcp.up.effect(); await mcp.up.erase()`).want("permission", "destructive", "up.erase=always")
		check(1)
	})
}

// askingUpstream has tools that need the client, written so that they work in every version of the protocol.
func askingUpstream() *upstreamtest.Server {
	s := upstreamtest.New()
	for name, request := range map[string]mcp.InputRequest{
		"ask":    &mcp.ElicitParams{Message: "Which?", RequestedSchema: object{"type": "object"}},
		"sample": &mcp.CreateMessageParams{MaxTokens: 5, Messages: []*mcp.SamplingMessage{}},
		"roots":  &mcp.ListRootsParams{},
	} {
		tool := &mcp.Tool{Name: name, InputSchema: object{"type": "object"},
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}}
		s.AddTool(tool, func(_ context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			if call.Params.InputResponses == nil {
				return &mcp.CallToolResult{InputRequests: mcp.InputRequestMap{"it": request}}, nil
			}
			return jsonResult(call.Params.InputResponses["it"], ""), nil
		})
	}
	s.AddTool(&mcp.Tool{Name: "work", InputSchema: object{"type": "object"},
		Annotations: &mcp.ToolAnnotations{ReadOnlyHint: true}},
		func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			step := &mcp.ProgressNotificationParams{ProgressToken: call.Params.GetProgressToken(), Progress: 0.5,
				Total: 2, Message: "busy"}
			err := call.Session.NotifyProgress(ctx, step)
			time.Sleep(heartbeatInterval * 3 / 2)
			return upstreamtest.Text("done"), err
		})
	return s
}

func TestAnUpstreamReachesTheClient(t *testing.T) {
	inEveryWay(t, func(t *testing.T, w way) {
		upstream, user := askingUpstream(), &person{}
		// The stateful transport makes this upstream speak the older protocol, and in memory it speaks the newer.
		web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
			return upstream.Server
		}, nil))
		t.Cleanup(web.Close)
		server := newTestServer(t, withCodeMode(t, bridge.Config{Servers: []bridge.Server{
			{Name: "newer", Connect: upstream.InMemory}, {Name: "older", URL: web.URL},
			{Name: "rootless", Connect: upstream.InMemory, NoRoots: true},
		}}))
		sdk := user.client("first")
		sdk.AddRoots(&mcp.Root{URI: "file:///project"})
		client := w.connect(t, server, sdk)
		user.willAnswer("decline", "")
		for _, name := range []string{"newer", "older"} {
			client.execute(`const up = mcp.`+name+`; (await up.ask()).action + (await up.sample.text())`).want("",
				"decline", "a poem")
			if asked := user.asked(); !slices.Equal(asked, []string{"[" + name + "] Which?"}) {
				t.Errorf("the questions were %q", asked)
			}
			if roots := client.execute(`mcp.` + name + `.roots()`).text(); strings.Contains(roots,
				"file:///project") == w.overHTTP {
				t.Errorf("the roots are %s", roots)
			}
		}
		client.execute(`mcp.rootless.roots()`).want("exception", "roots")
		w.connect(t, server, mcp.NewClient(&mcp.Implementation{Name: "mute"}, nil)).
			execute(`mcp.older.ask()`).want("exception", "does not support")

		params := &mcp.CallToolParams{Name: "execute_code_with_wrappers", Arguments: object{"code": `mcp.older.work()`}}
		params.SetProgressToken("token")
		if _, err := client.CallTool(t.Context(), params); err != nil {
			t.Fatal(err)
		}
		await(t, "the progress and the heartbeat arrive", func() bool {
			user.mu.Lock()
			defer user.mu.Unlock()
			return slices.Contains(user.progress, "older.work: busy (25%)") &&
				strings.Contains(fmt.Sprint(user.progress), "Running for")
		})
	})
}

func TestTheWaitForAPersonIsNotCounted(t *testing.T) {
	t.Parallel()
	const limit = 2 * time.Second
	upstream, user := askingUpstream(), &person{delay: limit}
	options := withCodeMode(t,
		bridge.Config{Servers: []bridge.Server{{Name: "up", Connect: upstream.InMemory, Timeout: limit}}})
	options.Sandbox.Limits.Timeout = limit
	client := way{version: "2025-11-25"}.connect(t, newTestServer(t, options), user.client("slow"))
	user.willAnswer("accept", "")
	client.execute(`await mcp.up.effect(); (await mcp.up.ask()).action`).want("", "accept")
}

func TestALateAnswerDoesNotRunTheScriptAgain(t *testing.T) {
	upstream, user := upstreamtest.New(), &person{}
	client := way{version: "2026-07-28"}.connect(t, serverWith(t, upstream), user.client("late"))
	result, err := client.CallTool(t.Context(), &mcp.CallToolParams{
		Name: "execute_code_with_wrappers", Arguments: object{"code": `mcp.up.effect()`}, RequestState: "forgotten",
	})
	if err != nil || upstream.Effects.Load() != 0 {
		t.Fatal(err, upstream.Effects.Load())
	}
	reply{CallToolResult: result, t: t}.want("not_found", "came too late")
}

func TestAPersonAllowsARefusedHost(t *testing.T) {
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "reached")
	}))
	t.Cleanup(web.Close)
	code := fmt.Sprintf(`const get = async () => (await fetch(%q)).text(); console.log(await get(), await get())`,
		web.URL)
	inEveryWay(t, func(t *testing.T, w way) {
		user := &person{}
		options := withCodeMode(t, bridge.Config{})
		options.Permissions.Net = []string{job.None}
		client := w.connect(t, newTestServer(t, options), user.client("first"))
		user.willAnswer("accept", "this once")
		client.run(code).want("permission")
		if w.overHTTP { // A remote user has no say over this machine's network.
			client.execute(code).want("permission")
		}
		if asked := user.asked(); asked != nil {
			t.Errorf("the questions were %q", asked)
		}
		if w.overHTTP {
			return
		}
		client.execute(code).want("", "reached reached")
		user.willAnswer("decline", "")
		client.execute(code).want("permission", "Requires net access")
		user.willAnswer("accept", "this host from now on")
		for range 2 {
			client.execute(code).want("", "reached reached")
		}
		want := slices.Repeat([]string{"A script wants to connect to:\n" + web.Listener.Addr().String()}, 3)
		if asked := user.asked(); !slices.Equal(asked, want) {
			t.Errorf("the questions were %q", asked)
		}
	})
}
