package mcpserver

import (
	"context"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge"
	"github.com/jsandbox/jsandbox/internal/upstreamtest"
)

const replicaToken = "shared secret"

// replicas is a group on loopback. As a transport, it is a round-robin balancer.
type replicas struct {
	servers []*Server
	sites   []*site
	turn    atomic.Int64
}

func startReplicas(t *testing.T, options func() Options) *replicas {
	var listeners []net.Listener
	var addresses []string
	for range 3 {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		listeners, addresses = append(listeners, listener), append(addresses, listener.Addr().String())
	}
	group := &replicas{}
	for i, listener := range listeners {
		own := options()
		own.Peers, own.Sandbox.Replica = addresses, "Replica-"+string(rune('a'+i))
		server := newTestServer(t, own)
		ctx, drain := context.WithCancel(t.Context())
		s := &site{t: t, address: addresses[i], token: replicaToken, drain: drain, served: make(chan error, 1)}
		go func() { s.served <- server.Serve(ctx, listener, HTTPOptions{Token: replicaToken}) }()
		group.servers, group.sites = append(group.servers, server), append(group.sites, s)
	}
	return group
}

func (g *replicas) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Host = g.sites[int(g.turn.Add(1))%len(g.sites)].address
	request.Header.Set("Authorization", "Bearer "+replicaToken)
	return http.DefaultTransport.RoundTrip(request)
}

func (g *replicas) transport() mcp.Transport {
	return &mcp.StreamableClientTransport{Endpoint: "http://localhost/mcp", HTTPClient: &http.Client{Transport: g}}
}

func TestAnyReplicaServesASessionAndItsFiles(t *testing.T) {
	t.Parallel()
	for _, withFolder := range []bool{false, true} {
		group := startReplicas(t, func() (options Options) {
			if withFolder {
				options.FilesDir = t.TempDir() // The folders are not shared, and have files of the same name.
			}
			return options
		})
		client := connectOver(t, group.transport(), nil)
		uris := map[string]string{}
		for range 3 {
			id := client.call("sandbox_initialize", nil).want("").Content[0].(*mcp.TextContent).Text
			run := func(code string) reply { return client.call("run_js", object{"container_id": id, "code": code}) }
			for range 3 {
				run(`require('fs').appendFileSync('/tmp/log', 'x')`).want("")
			}
			run(`console.log(require('fs').readFileSync('/tmp/log', 'utf8') + '.')`).want("", "xxx.")
			uris[run(`require('fs').writeFileSync('files/id.txt', '` + id + `')`).resources()[0].URI] = id
			group.turn.Add(1)
		}
		for uri, id := range uris {
			for range 3 {
				if got, err := client.read(uri); got != id {
					t.Errorf("%s holds %q, not %s: %v", uri, got, id, err)
				}
			}
		}
	}
}

func TestAPersonsAnswerFindsTheReplicaThatAsked(t *testing.T) {
	t.Parallel()
	upstream := upstreamtest.New()
	upstream.AddOneOfEachMark()
	group := startReplicas(t, func() Options {
		return withCodeMode(t, bridge.Config{Servers: []bridge.Server{{Name: "up", Connect: upstream.InMemory}}})
	})
	for _, version := range []string{"2025-11-25", "2026-07-28"} {
		user := &person{}
		user.willAnswer("accept", "")
		session, err := user.client("a").Connect(t.Context(), group.transport(),
			&mcp.ClientSessionOptions{ProtocolVersion: version})
		if err != nil {
			t.Fatal(err)
		}
		testClient{session, t}.execute(`await mcp.up.erase({ path: 'a' })`).want("")
		if made, asked := upstream.Effects.Swap(0), user.asked(); made != 1 || len(asked) != 1 {
			t.Errorf("%s: %d calls after %q", version, made, asked)
		}
		_ = session.Close()
	}
}

func TestACancellationReachesAnotherReplica(t *testing.T) {
	t.Parallel()
	group := startReplicas(t, patient)
	client := group.sites[0].post(initializeLine).header.Get(sessionHeader)
	call := group.sites[1].start(t.Context(), runLine(1, "setInterval(() => {}, 1000)"), sessionHeader, client)
	awaitRunning(t, group.servers[1], 1)
	group.sites[2].want(group.sites[2].post(cancelLine(1), sessionHeader, client), 202, "")
	group.sites[1].want(<-call, 200, `"canceled"`)
}

func TestWhatAGoneReplicaHeldIsRefused(t *testing.T) {
	t.Parallel()
	group := startReplicas(t, patient)
	client := connectOver(t, group.transport(), nil)
	owner := connectTo(t, group.servers[2], nil)
	id := owner.call("sandbox_initialize", nil).Content[0].(*mcp.TextContent).Text
	arguments := object{"container_id": id, "code": `require('fs').writeFileSync('files/a.txt', String(Math.random()))`}
	var uri string
	for range 3 {
		uri = client.call("run_js", arguments).want("").resources()[0].URI
	}
	group.sites[2].drain()
	<-group.sites[2].served
	group.sites = group.sites[:2]
	// A replica that has not yet seen its connection close cannot tell whether its first call arrived.
	for range group.sites {
		_, err := client.CallTool(t.Context(), &mcp.CallToolParams{Name: "run_js", Arguments: arguments})
		if err != nil && !strings.Contains(err.Error(), "Replica-c stopped answering") {
			t.Fatal(err)
		}
	}
	client.call("run_js", arguments).want("not_found", "Replica-c, which is gone", "Start a new")
	if _, err := client.read(uri); err == nil || !strings.Contains(err.Error(), "Replica-c, which is gone") {
		t.Error(err)
	}
}

func TestAnIDIsNeverDialledAndOnlyPeersAreTrusted(t *testing.T) {
	t.Parallel()
	var reached atomic.Int64
	outsider := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer outsider.Close()
	group := startReplicas(t, patient)
	client, address := connectOver(t, group.transport(), nil), outsider.Listener.Addr().String()
	const id = "js-sbx-00000000-0000-4000-8000-000000000000."
	for name, code := range map[string]string{address: "invalid_input", "127.0.0.1": "not_found"} {
		client.call("run_js", object{"container_id": id + name, "code": "1"}).want(code)
	}
	if _, err := client.read("file://" + address + "/a"); err == nil || reached.Load() != 0 {
		t.Errorf("%d requests left the group: %v", reached.Load(), err)
	}
	s := group.sites[0]
	s.want(s.post(runLine(1, "1"), "Authorization", "", "Jsandbox-Peer", "1 00"), http.StatusMisdirectedRequest, "")
}

func FuzzOwnerOf(f *testing.F) {
	f.Add(`[{"method":"resources/read","params":{"uri":"file://a/b"}},{"id":"AAAAAAAAAAAAAAAAAAAAAAAAAA.b"}]`)
	f.Add(`{"method":"tools/call","params":{"arguments":{"from":"js-sbx-00000000-0000-4000-8000-000000000000.a"}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		if owner := ownerOf([]byte(body)); !strings.ContainsAny(body, `\%`) && !strings.Contains(body, owner) &&
			!strings.ContainsRune(owner, '\ufffd') {
			t.Errorf("%q is not in the message", owner)
		}
	})
}
