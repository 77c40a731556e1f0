package bridge

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/job"
)

const postCall = `const post = async (body) => {
	const response = await fetch('http://localhost:3000/call', { method: 'POST', body: JSON.stringify(body) });
	return response.status + ' ' + (await response.text()).trim();
};`

// scripts are run with the servers my-files and other, and give this output on both backends.
var scripts = [][2]string{
	{`2 + 2`, `4`},
	{`await mcp.other.echo({ a: [1] })`, "{\n  \"a\": [\n    1\n  ]\n}"},
	{`mcp['my-files'].read_file()`, `plain text`},
	{`[await mcp.myFiles.readFile(), await mcp.MY_FILES['READ-FILE']()].join()`, `plain text,plain text`},
	{`const { other } = mcp; const { structured } = other; (await structured()).n`, `1`},
	{`JSON.stringify(await mcp.other.blocks())`, `[{"type":"text","text":"a"},{"type":"text","text":"b"}]`},
	{`JSON.stringify(await mcp.callTool('other', 'fail', {}))`, `[{"type":"text","text":"it broke"}]`},
	{`console.log('before'); await mcp.other.fail()`, "before\nexception: Error: [other.fail] it broke"},
	{`(await callMCPTool('other.fail')).isError`, `true`},
	{`for (const name of ['my-files.get_item', 'my-files_get_item', 'get_item', 'get-item', 'otherReadFile'])
		console.log((await callMCPTool(name, {})).content[0].text)`,
		"underscore\nunderscore\nunderscore\ndash\nplain text"},
	{`await mcp.other['get-item']() + await mcp.other.get_item()`, `dashunderscore`},
	{`mcp.other.getItem`,
		`exception: TypeError: Property "getItem" is ambiguous on "other". Use one of: get-item, get_item`},
	{`callMCPTool('other.getItem')`,
		`exception: TypeError: Tool other.getItem is ambiguous. Use one of: other.get-item, other.get_item`},
	{`mcp.nowhere`, `exception: TypeError: Property "nowhere" not found on "mcp". Available: my-files, other`},
	{`try { mcp.other.nothing } catch (e) { return e.message.slice(0, 66) }`,
		`Property "nothing" not found on "other". Available: await_hanging,`},
	{`callMCPTool('nothing').catch((e) => e.name + e.message.slice(0, 57))`,
		`TypeErrorTool nothing not found. Available: my-files.await_hanging`},
	{`[await mcp.other === mcp.other, JSON.stringify(mcp.other), mcp[Symbol.iterator], 'readFile' in mcp.other, ` +
		`Object.keys(mcp)].join()`, `true,{},,true,my-files,other`},
	{`Object.values(mcp).map((server) => Object.keys(server).length).join()`, `15,15`},
	{`typeof other + typeof my_files`, `undefinedundefined`},
	{`const a = {}; a.a = a; mcp.other.echo(a)`,
		`exception: TypeError: [other.echo] The arguments cannot be sent as JSON: they are circular`},
	{`mcp.other.echo({ n: NaN })`,
		`exception: TypeError: [other.echo] The arguments cannot be sent as JSON: "n" is NaN`},
	{`mcp.other.echo({ x: Promise.resolve(1) })`,
		`exception: TypeError: [other.echo] The arguments cannot be sent as JSON: "x" is a Promise; await it first`},
	{`mcp.other.echo('text')`, `exception: TypeError: [other.echo] The arguments must be an object`},
	{`(await Promise.all(Array.from({ length: 20 }, () => mcp.other.meet({ n: 20 })))).length`, `20`},
	{`import all, { read_file, readFile, get_item, get_item_2 } from './my-files-wrappers';
		if (all === mcp.myFiles) return [await read_file(), await readFile(), await get_item(),
			await get_item_2()].join()`, `plain text,plain text,underscore,dash`},
	{`const { read_file } = require('./other-wrappers'); read_file()`, `plain text`},
	{`(await import('./other-wrappers.js')).read_file()`, `plain text`},
	{postCall + `post({ server: 'other', tool: 'fail' })`,
		`200 {"success":true,"content":[{"type":"text","text":"it broke"}],"isError":true}`},
	{postCall + `post({ server_name: 'other', tool_name: 'echo', arguments: { a: 1 } })`,
		`200 {"success":true,"content":[{"type":"text","text":"{\"a\":1}"}]}`},
	{`(await (await fetch('http://127.0.0.1:3000/health')).json()).status`, `ok`},
	{`await Deno.writeTextFile('a', 'é'); await Deno.writeTextFile('a', '!', { append: true }); ` +
		`Deno.readTextFile('a')`, `é!`},
	{`Deno.env.get('HOME')`,
		`permission: PermissionDenied: Requires env access to "HOME". Allow it with "HOME" in Permissions.Env`},
	{`Deno.readTextFile('/etc/passwd').catch((e) => [e.name, e instanceof Deno.errors.PermissionDenied].join())`,
		`PermissionDenied,true`},
	{`try { Deno.writeTextFileSync('/etc/a', '') } catch (e) { return e.name }`, `PermissionDenied`},
	{`Deno.readTextFile('absent').catch((e) => e instanceof Deno.errors.NotFound)`, `true`},
}

func checkScripts(t *testing.T, in *jsandbox.Sandbox) {
	files, _ := inMemory("my-files")
	other, _ := inMemory("other")
	e := executor(t, newBridge(t, Options{}, files, other))
	e.Sandbox = in
	// A session spares each script a container. They still run in processes of their own.
	session, err := in.OpenSession(t.Context(), jsandbox.SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	for _, script := range slices.Concat(scripts, valueScripts) {
		if got := output(t, Executor{Sandbox: in, Tools: e.Tools, Session: session}, script[0]); got != script[1] {
			t.Errorf("%s\n got: %s\nwant: %s", script[0], got, script[1])
		}
	}
	failed := execute(t, e, "\n\n  await mcp.other.fail()").Error
	if len(failed.Stack) == 0 || failed.Stack[0].Line != 3 {
		t.Errorf("the failed call is not in the stack: %s", failed.Backtrace())
	}
	checkResults(t, in)
	checkAttachments(t, e)
}

func TestScriptsEmbedded(t *testing.T) { checkScripts(t, sandbox) }

func TestScriptsInDocker(t *testing.T) { checkScripts(t, dockerSandbox(t, job.RouteDocker)) }

func dockerSandbox(t *testing.T, route job.Route) *jsandbox.Sandbox {
	s, err := jsandbox.New(jsandbox.Options{
		CacheDir: cacheDir, Route: route, Image: dockertest.Image(),
		Docker: dockertest.Backend(t, containers.Options{}),
	})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func TestAPromotionNeverRepeatsACall(t *testing.T) {
	const needsDocker = `process.getBuiltinModule('dgram').createSocket('udp4').close();`
	server, upstream := inMemory("up")
	e := executor(t, newBridge(t, Options{}, server))
	e.Sandbox = dockerSandbox(t, job.RouteAuto)
	for _, call := range []string{`await mcp.up.effect();`, postCall +
		`await post({ server: 'up', tool: 'effect' });`} {
		for code, want := range map[string]string{needsDocker + call: job.BackendDocker, call +
			needsDocker: job.BackendWasm} {
			upstream.Effects.Store(0)
			if result := execute(t, e, code); result.Backend != want || upstream.Effects.Load() != 1 {
				t.Errorf("%s\nran on %s with %d calls: %v", code, result.Backend, upstream.Effects.Load(), result.Error)
			}
		}
	}
}

func TestNamedServersAreVariablesAndTheOnlyOnes(t *testing.T) {
	var servers []Server
	names := []string{"my-files", "mcp", "fetch", "class", "__proto__", "2fa", "a\"*/\n"}
	for _, name := range append(names, "left-out") {
		server, _ := inMemory(name)
		servers = append(servers, server)
	}
	e := executor(t, newBridge(t, Options{}, servers...), names...)
	got := output(t, e, `const all = [my_files, mcp_0, mcp.mcp, fetch, class_0, mcp.__proto__, _2fa, mcp['a"*/\n']];
		[new Set(await Promise.all(all.map((server) => server.readFile()))),
			typeof fetch].map((x) => [...x].join('')).join()`)
	if got != "plain text,function" {
		t.Error(got)
	}
	for _, code := range []string{`mcp.leftOut`, `mcp.callTool('left-out', 'echo')`, `callMCPTool('left-out.echo')`,
		`import './left-out-wrappers'`} {
		wantAll(t, output(t, e, code), "not found")
	}
}

func TestRulesHoldHoweverACallIsSpelled(t *testing.T) {
	server, upstream := inMemory("up")
	server.AllowTools, server.DenyTools = []string{"e*", "get?item"}, []string{"eff*", "get_item"}
	b := newBridge(t, Options{}, server)
	e := executor(t, b, "up")
	for _, call := range []string{
		`mcp.up.effect()`, `up.EFFECT()`, `mcp.callTool('UP', 'ef_fect')`, `callMCPTool('up.effect')`,
		`callMCPTool('up_effect')`,
		`callMCPTool('effect')`, `up.get_item()`, `up.read_file()`,
	} {
		wantAll(t, output(t, e, call), "permission: PermissionDenied: [up.", "denyTools")
	}
	wantAll(t, output(t, e, postCall+`post({ server: 'up', tool: 'effect' })`), "403")
	if got := output(t, e, `Object.keys(up).join()`); got != "echo,get-item" || upstream.Effects.Load() != 0 {
		t.Errorf("tools: %s; calls: %d", got, upstream.Effects.Load())
	}
	if found := b.Search(t.Context(), "effect", 5); found.Total != 0 {
		t.Errorf("Search = %+v", found)
	}
}

func TestEachCallIsApprovedAndLogged(t *testing.T) {
	server, upstream := inMemory("up")
	var log bytes.Buffer
	b := newBridge(t,
		Options{Logger: slog.New(slog.NewTextHandler(&log, nil)), Approve: func(_ context.Context, call Call) error {
			if call.Tool == "effect" {
				return errors.New("not with " + string(call.Arguments))
			}
			return nil
		}}, server)
	got := output(t, executor(t, b), `await mcp.up.readFile({ name: 'private' }); await mcp.up.Effect({ n: 1 })`)
	if want := `permission: PermissionDenied: [up.effect] The call was refused: not with {"n":1}`; got != want ||
		upstream.Effects.Load() != 0 {
		t.Errorf("got %s, and %d calls", got, upstream.Effects.Load())
	}
	wantAll(t, log.String(), "server=up tool=read_file outcome=ok", "server=up tool=effect outcome=denied")
	if strings.Contains(log.String(), "private") {
		t.Errorf("an argument is in the log: %s", &log)
	}
}

func TestCallLimits(t *testing.T) {
	server, upstream := inMemory("up")
	e := executor(t, newBridge(t, Options{MaxCalls: 5}, server))
	for range 2 {
		upstream.Effects.Store(0)
		wantAll(t, output(t, e, `for (;;) await mcp.up.effect()`), "limit: [up.effect]",
			"limit of 5 upstream calls (Options.MaxCalls)")
		if upstream.Effects.Load() != 5 {
			t.Errorf("%d calls were made", upstream.Effects.Load())
		}
	}
	// Three calls can never meet while only two run at once.
	server.Timeout = 100 * time.Millisecond
	e = executor(t, newBridge(t, Options{MaxConcurrentCalls: 2}, server))
	wantAll(t, output(t, e, `Promise.all([1, 2, 3].map(() => mcp.up.meet({ n: 3 })))`), "no answer within")
}

func TestCallsInFlightAtTheEndAreCancelledAndNamed(t *testing.T) {
	server, upstream := inMemory("up")
	e := executor(t, newBridge(t, Options{}, server))
	for _, end := range []string{"process.exit(0)", "throw new Error('stop')"} {
		wantAll(t, output(t, e, `mcp.up.hang(); await mcp.up.await_hanging();`+end), "calls in flight: up.hang.",
			"may have had their effect")
		await(t, "the call is cancelled", func() bool { return upstream.Hanging.Load() == 0 })
	}
	if got := output(t, e, `void mcp.up.sleep({ n: 20 }).then(console.log)`); got != "slept" {
		t.Errorf("a call that is not awaited: %s", got)
	}
}

func TestAScriptNeverSeesTheServersSecrets(t *testing.T) {
	t.Setenv("UPSTREAM_LOGIN", "hidden")
	t.Setenv("REGION", "north")
	dir := t.TempDir()
	path := filepath.Join(dir, "servers.json")
	if err := errors.Join(os.WriteFile(filepath.Join(dir, "note"), []byte("open"), 0o600),
		os.WriteFile(path, []byte(`{"mcpServers": {"up": {"command": "x", "env": {"A": "${UPSTREAM_LOGIN}"}}}}`),
			0o600)); err != nil {
		t.Fatal(err)
	}
	config, err := LoadConfig(path)
	if err != nil {
		t.Fatal(err)
	}
	b, err := New(config, Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer b.Close()
	e := executor(t, b)
	e.Permissions = job.Permissions{Read: []string{dir}, Env: []string{job.All}}
	got := output(t, e,
		fmt.Sprintf(`[Deno.env.get('REGION'), Deno.env.get('UPSTREAM_LOGIN'), await Deno.readTextFile(%q),
		await Deno.readTextFile(%q).catch(() => 'refused')].join()`, filepath.Join(dir, "note"), path))
	if got != "north,,open,refused" {
		t.Error(got)
	}
}
