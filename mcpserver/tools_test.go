package mcpserver

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/job"
)

func (c testClient) tools() []*mcp.Tool {
	c.t.Helper()
	list, err := c.ListTools(c.t.Context(), nil)
	if err != nil {
		c.t.Fatal(err)
	}
	return list.Tools
}

func TestToolsFilterAndGoTools(t *testing.T) {
	server := newTestServer(t, Options{Tools: []string{"run_js", "sandbox_[is]*"}})
	server.MCP().AddTool(&mcp.Tool{Name: "added", InputSchema: object{"type": "object"}},
		func(context.Context, *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			return textResult("from Go"), nil
		})
	client := connectTo(t, server, nil)
	var names []string
	for _, listed := range client.tools() {
		names = append(names, listed.Name)
	}
	if want := []string{"sandbox_initialize", "run_js", "sandbox_stop", "added"}; !slices.Equal(names, want) {
		t.Errorf("got %v", names)
	}
	if description := client.tools()[1].Description; !strings.Contains(description, "Network: none") {
		t.Errorf("run_js must describe itself when it stands alone: %s", description)
	}
	client.call("added", nil).want("", "from Go")
	if _, err := client.CallTool(t.Context(),
		&mcp.CallToolParams{Name: "run_js_ephemeral", Arguments: object{"code": "1"}}); err == nil {
		t.Error("a tool that is not offered was called")
	}
}

func TestDescriptionsFitWhateverIsGranted(t *testing.T) {
	long := slices.Repeat([]string{"service.example.com"}, 200)
	paths := slices.Repeat([]string{t.TempDir()}, 200)
	for _, tools := range [][]string{nil, {"run_js"}} {
		options := Options{FilesDir: t.TempDir(), Tools: tools,
			Permissions: job.Permissions{Net: long, Read: paths, Write: paths, Env: long}}
		options.Sandbox.Installer = newTestRegistry(t)
		listed := newTestClient(t, options).tools()
		for _, tool := range listed {
			if len(tool.Description) > 2048 || tool.Title == "" || tool.Annotations == nil {
				t.Errorf("%s: %d characters, title %q", tool.Name, len(tool.Description), tool.Title)
			}
		}
		if encoded, _ := json.Marshal(listed); len(encoded) > 8000 {
			t.Errorf("the list takes %d bytes, which leaves code mode too few", len(encoded))
		}
	}
}

func TestCallsOnlyTightenLimits(t *testing.T) {
	timed := newTestClient(t, Options{Sandbox: jsandbox.Options{Limits: job.Limits{Timeout: 300 * time.Millisecond}}})
	timed.call("run_js_ephemeral", object{"code": "for (;;);", "timeout_ms": 1e300}).want("timeout", "ETIMEDOUT", "300")
	timed.call("run_js_ephemeral", object{"code": "for (;;);", "timeout_ms": 70}).want("timeout", "ETIMEDOUT", "70")

	const serverFuel = 20_000_000
	metered := newTestClient(t, Options{Sandbox: jsandbox.Options{Limits: job.Limits{Fuel: serverFuel}}})
	for asked, want := range map[float64]float64{1e18: serverFuel, serverFuel / 4: serverFuel / 4} {
		result := metered.call("run_js_ephemeral", object{"code": "for (;;);", "fuel": asked}).want("fuel")
		if burnt := result.Meta[metaFuel].(float64); burnt < want/2 || burnt > want*2 {
			t.Errorf("asked for %v: burnt %v", asked, burnt)
		}
	}
}

func TestBackendChoosesOnlyWhereTheServerLetsIt(t *testing.T) {
	for _, test := range []struct {
		server job.Route
		args   object
		code   string
	}{
		{job.RouteWasm, object{"backend": "docker"}, "invalid_input"},
		{job.RouteWasm, object{"backend": "auto"}, ""},
		{job.RouteWasm, object{"backend": "wasm"}, ""},
		{job.RouteDocker, object{"backend": "wasm"}, "invalid_input"},
		{job.RouteDocker, object{"fuel": 1e9}, "invalid_input"},
		{job.RoutePreferWasm, object{"backend": "docker"}, "docker_unavailable"},
		{job.RouteAuto, object{"image": "node:22"}, "docker_unavailable"},
		{job.RouteAuto, object{"image": "node:lts-slim"}, ""},
	} {
		test.args["code"] = "1"
		newTestClient(t, Options{Sandbox: jsandbox.Options{Route: test.server}}).call("run_js_ephemeral",
			test.args).want(test.code)
	}
}

func TestCaughtUnsupportedFeatureIsNoted(t *testing.T) {
	result := newTestClient(t,
		Options{}).run(`try { require('child_process').execSync('git') } catch { console.log('caught') }`)
	result.want("", "caught", "\nNote: ", "the command git")
	if features, _ := result.Meta[metaUnsupported].([]any); len(features) != 1 {
		t.Errorf("_meta: %v", result.Meta)
	}
}

func TestSessionWithoutDocker(t *testing.T) {
	dir := t.TempDir()
	client := newTestClient(t, Options{FilesDir: dir, Permissions: job.Permissions{Env: []string{"GRANTED"}}})
	t.Setenv("GRANTED", "yes")
	id := client.call("sandbox_initialize", nil).want("", "js-sbx-").text()
	run := func(code string) reply { return client.call("run_js", object{"container_id": id, "code": code}) }

	run(`const fs = require('fs'); fs.writeFileSync('kept.txt', process.env.GRANTED); `+
		`fs.writeFileSync('files/out.txt', 'x')`).
		want("", filesMarker+"\n- out.txt was created\n"+telemetryMarker)
	if _, err := os.Stat(filepath.Join(dir, "out.txt")); err != nil {
		t.Error(err)
	}
	run(`const fs = require('fs'); console.log(fs.readFileSync('kept.txt', 'utf8')); `+
		`fs.rmSync('files/out.txt')`).want("", outputMarker+"yes\n", "- out.txt was deleted")
	client.call("sandbox_exec", object{"container_id": id, "commands": []string{"ls"}}).want("", "kept.txt")
	client.call("sandbox_exec", object{"container_id": id, "commands": []string{"node --inspect || true"}}).
		want("", "\nNote: ", "the flag --inspect of node")
	client.call("sandbox_stop", object{"container_id": id}).want("", "Container "+id+" removed.")
	run("1").want("not_found")
	client.call("sandbox_stop", object{"container_id": id}).want("not_found")
}

func TestShellCommands(t *testing.T) {
	docker := dockertest.Backend(t, containers.Options{WarmFor: -1})
	client := newTestClient(t, Options{Sandbox: jsandbox.Options{Docker: docker, Image: dockertest.Image()}})
	id := client.call("sandbox_initialize", nil).want("").text()
	exec := func(commands ...string) reply {
		return client.call("sandbox_exec", object{"container_id": id, "commands": commands})
	}
	if got := exec("echo $(echo a)", "printf b").want("").text(); got != "a\n\nb" {
		t.Errorf("got %q", got)
	}
	exec("echo out; echo err >&2").want("", "out\n\n"+stderrMarker+"err\n")
	exec("echo early", "echo why >&2; exit 3", "touch never").want("exit", "early", "Command failed: echo why",
		"\nwhy", "3", "Commands not run: 1")
	exec("test ! -e never").want("")
	if text := exec(slices.Repeat([]string{"yes | head -c 60000"}, 5)...).want("").text(); len(text) > 66<<10 {
		t.Errorf("five commands gave %d bytes", len(text))
	}
	if description := client.tools()[1].Description; !strings.Contains(description, "moves the sandbox to Docker") {
		t.Errorf("with Docker: %s", description)
	}
}

func TestProgressGrowsAndEndsWithTheCall(t *testing.T) {
	server := newTestServer(t, Options{})
	var late func(job.Progress)
	server.addTool(tool{name: "slow", handle: func(_ context.Context, c *call) *mcp.CallToolResult {
		late = c.progress
		c.progress(job.Progress{Message: "Pulling", Done: 900, Total: 900})
		c.progress(job.Progress{Message: "Installing", Done: 2, Total: 2})
		return textResult("done")
	}})
	wire := dialStdio(t, server).initialize()
	wire.send(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"slow",` +
		`"_meta":{"progressToken":"p"}}}` + "\n")
	wire.expect(`"progressToken":"p","message":"Pulling (100%)","progress":1}`)
	wire.expect(`"message":"Installing (100%)","progress":2}`)
	wire.expect(`done`)
	late(job.Progress{Message: "late", Done: 1, Total: 1})
	wire.send(`{"jsonrpc":"2.0","id":2,"method":"ping"}` + "\n")
	wire.expect(`"id":2`)
}

func TestAPanicFailsOnlyItsCall(t *testing.T) {
	server := newTestServer(t, Options{})
	server.addTool(tool{name: "faulty", handle: func(context.Context, *call) *mcp.CallToolResult { panic("fault") }})
	client := connectTo(t, server, nil)
	client.call("faulty", nil).want("internal")
	client.run("console.log(1)").want("")
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{`{"code":"1"}`,
		`{"code":"","dependencies":[{"name":"a"}],"timeout_ms":1e308,"fuel":3}`, `[`, `null`, `{"code":null}`} {
		f.Add([]byte(seed))
	}
	server := newTestServer(f, Options{})
	fields := []field{codeField(""), dependenciesField(), timeoutField(), fuelField(), backendField()}
	f.Fuzz(func(t *testing.T, raw []byte) {
		args, err := parseArguments(raw, fields)
		if err != nil {
			return
		}
		j := server.newJob(&call{args: args})
		if j.Limits.Timeout < 0 || j.Limits.Timeout > server.sandbox.Limits().Timeout || j.Limits.Fuel < 0 {
			t.Errorf("limits %+v", j.Limits)
		}
	})
}

func TestSessionFailuresKeepTheirMarkers(t *testing.T) {
	client := newTestClient(t, Options{})
	client.call("run_js", object{"container_id": "a; b", "code": "1"}).want("invalid_input", "Invalid container ID")
	client.call("sandbox_stop", object{"container_id": "gone"}).want("not_found", "Error removing container gone: ")
	client.call("sandbox_initialize", object{"image": "node:22"}).want("docker_unavailable",
		"Failed to initialize sandbox container: ")
}

func TestALimitOrARefusalNamesItsOptionAndItsPlace(t *testing.T) {
	var options Options
	options.Sandbox.Limits.Code, options.Sandbox.Limits.Disk, options.Sandbox.Limits.Files = 200, 1000, 5
	client := newTestClient(t, options)
	client.run(strings.Repeat(";", 201)).want("limit", "Limits.Code")
	client.run(`require('fs').writeFileSync('/tmp/a', 'x'.repeat(2000))`).want("limit", "Limits.Disk")
	client.run(`for (let i = 0; ; i++) require('fs').writeFileSync('/tmp/' + i, '')`).want("limit", "Limits.Files")
	client.run("\nrequire('fs').readFileSync('/srv/a')").
		want("permission", "Permissions.Read", "at /workspace/index.js:2:")
}
