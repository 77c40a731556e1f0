package mcpserver

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/bridge"
	"github.com/jsandbox/jsandbox/internal/upstreamtest"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

func withCodeMode(t *testing.T, config bridge.Config) Options {
	t.Helper()
	upstreams, err := bridge.New(config, bridge.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = upstreams.Close() })
	return Options{CodeMode: CodeMode{Bridge: upstreams}}
}

func codeModeOptions(t *testing.T, agents ...bridge.Agent) Options {
	t.Helper()
	return withCodeMode(t, bridge.Config{Agents: agents, Servers: []bridge.Server{
		{Name: "my.files", Description: "Local disk", Tags: []string{"Storage"}, Connect: upstreamtest.New().InMemory},
		{Name: "other", Connect: upstreamtest.New().InMemory},
		{Name: "dead", Command: "jsandbox-no-such-command"},
		{Name: "off", Disabled: true},
	}})
}

// is checks the error code, and the whole text but for its timing.
func (r reply) is(code, want string) {
	r.t.Helper()
	if got := regexp.MustCompile(`in \d+ms\]$`).ReplaceAllString(r.want(code).text(), "in Nms]"); got != want ||
		len(r.Content) != 1 {
		r.t.Errorf(" got: %q\nwant: %q", got, want)
	}
}

func TestExecuteCodeWithWrappers(t *testing.T) {
	options := codeModeOptions(t)
	options.FilesDir = t.TempDir()
	client := newTestClient(t, options)
	run := func(code string, wrappers ...string) reply {
		return client.call("execute_code_with_wrappers", object{"code": code, "wrappers": wrappers})
	}
	const footer = "[Execution completed in Nms]"
	run(`2 + 2`).is("", "4\n"+footer)
	run(`setTimeout(() => {}, 1)`).is("", footer)
	run(`console.log('a\n'); console.error('b'); return my_files.readFile()`, "my.files").is("",
		"a\n\nplain text\n[stderr]: b\n"+footer)
	run(`console.log('a'); process.exit(3)`).is("exit", "a\n[stderr]: Process exited with code 3\n"+footer)
	run("console.log('a')\nthrow new RangeError('b')").want("exception",
		"a\n[stderr]: RangeError: b\n    at /workspace/index.js:2:", "[Execution completed in")
	run(`let a = ;`).want("syntax", "Error: SyntaxError: Unexpected token ';'")
	run(" ").is("invalid_input", "Error: code parameter is required and must be a string")
	for _, name := range []string{"dead", "off", "unknown"} {
		run(`1`, name).want("not_found",
			"Error generating wrapper for server '"+name+"': Failed to create connection for "+name)
	}
	run(`await mcp.dead.x().catch(() => mcp.other.read_file())`).is("", "plain text\n"+footer)
	client.call("execute_code_with_wrappers", object{"code": "console.log('a'); for (;;);", "timeout_ms": 200}).
		want("timeout", "a\n[stderr]: Execution timed out after 200ms\n", "ETIMEDOUT")
	client.call("execute_code_with_wrappers", object{"code": "1", "wrappers": "other"}).
		want("invalid_input", "Error: Invalid arguments for execute_code_with_wrappers.")

	written := run(`require('fs').writeFileSync('files/a.txt', 'a')`).want("", "a.txt was created").resources()
	if len(written) != 1 || written[0].Text != "a" {
		t.Errorf("the file came back as %+v", written)
	}
	run(`await mcp.other.effect(); process.exit(3)`).want("exit", "code 3", "had completed", "- other.effect({})")
	if _, err := os.Stat(filepath.Join(options.FilesDir, "a.txt")); err == nil {
		t.Error("code mode wrote to FilesDir")
	}
	client.run(`console.log(typeof mcp, typeof callMCPTool)`).want("", "undefined undefined")
}

func TestDiscoveryTools(t *testing.T) {
	client := newTestClient(t, codeModeOptions(t))
	client.call("list_available_mcp_servers", object{"filter": "sTOR"}).
		is("", "[\n  {\n    \"name\": \"my.files\",\n    \"description\": \"Local disk\",\n    \"tags\": "+
			"[\n      \"Storage\"\n    ]\n  }\n]")
	client.call("list_available_mcp_servers", object{"filter": "off"}).is("", "[]")
	client.call("get_mcp_tool_schema", object{"server": "other"}).want("",
		"{\n    \"name\": \"echo\",\n    \"description\": \"Repeats its arguments\"\n  }")
	client.call("get_mcp_tool_schema", object{"server": "other", "tool": "sleep"}).want("", `"serverId": "other"`,
		`"inputSchema": {`)
	client.call("get_mcp_tool_schema", object{"server": "other", "tool": "no"}).want("not_found",
		"Tool 'no' not found on server 'other'. Available tools: await_hanging, blocks")
	client.call("get_mcp_tool_schema", object{"server": "no"}).want("not_found",
		"Error getting tool schema: Server 'no' not found")
	client.call("search_mcp_tools", object{"query": "other: wait some ms", "limit": 1}).want("",
		"/** Waits n ms */\nmcp.other.sleep(args?: {\n  n?: number;\n  name?: string;\n}): "+
			"Promise<string | object>; // its text", "// The best 1 of",
		"// Not searched: Failed to connect to server 'dead'")
}

func TestAgentTool(t *testing.T) {
	t.Setenv("REGION", "north")
	client := newTestClient(t, codeModeOptions(t, bridge.Agent{
		Name: "my-agent",
		Description: `Use <tool name="my.files.read_file" description="Ours"/>, ` +
			`<tool name="other_echo"/> <tool name="other.fail" hide/>`,
		Permissions: &job.Permissions{Env: []string{"REGION"}},
	}, bridge.Agent{Name: "hasty", Limits: job.Limits{Timeout: 200 * time.Millisecond}}))
	man := func(tools ...string) reply {
		return client.call("my-agent", object{"tool": "man", "args": object{"tools": tools}})
	}
	exec := func(code string) reply {
		return client.call("my-agent", object{"tool": "exec", "args": object{"code": code}})
	}

	man().is("", "Available tools: my_files_read_file, other_echo")
	man("my.files.read_file", "nothing", "fail").want("",
		"<tool_definition name=\"my_files_read_file\">\n{\n  \"description\": \"Ours\"",
		"}\n</tool_definition>\n\n<tool_definition name=\"other_fail\">")
	man("other.effect").is("", "No schemas found for requested tools.")
	exec(`console.log('a', { b: 1 }); console.error(new Error('c')); console.warn('%s', 1n); `+
		`return Deno.env.get('REGION') // end`).
		is("", "a {\n  \"b\": 1\n}\nERROR: Error: c\nWARN: %s 1\nnorth")
	exec(`(await callMCPTool('other_fail')).isError`).is("", "true")
	exec(`let a`).is("", "Code executed successfully (no output), use console.log() to log output")
	exec(`console.log('kept'); throw new Error('boom')`).want("exception", "kept\nExecution error: boom")
	exec(`callMCPTool('other.effect')`).want("exception", "Tool other.effect not found")
	exec(`mcp.callTool('other', 'effect')`).want("exception",
		"Tool 'effect' not found on server 'other'. Available tools: echo, fail")
	exec(``).is("invalid_input", `Missing "code" in args for "exec".`)
	client.call("my-agent", object{"tool": "run"}).is("invalid_input", `Unknown tool "run". Use "man" or "exec".`)
	client.call("hasty", object{"tool": "man"}).is("", "Available tools: none")
	client.call("hasty", object{"tool": "exec", "args": object{"code": "for (;;);"}}).want("timeout",
		"Execution error: Request timeout after 200ms")

	if _, err := New(codeModeOptions(t, bridge.Agent{Name: "run_js"})); err == nil ||
		!strings.Contains(err.Error(), "built-in") {
		t.Errorf("an agent named run_js: %v", err)
	}
}

func TestTheListOfToolsStaysSmallWith2500Upstream(t *testing.T) {
	var config bridge.Config
	for _, product := range upstreamtest.Products() {
		config.Servers = append(config.Servers,
			bridge.Server{Name: product, Connect: upstreamtest.NewLarge(product).InMemory})
	}
	options := withCodeMode(t, config)
	installer, err := npm.New(npm.Options{CacheDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer installer.Close()
	options.Sandbox.Installer = installer
	client := newTestClient(t, options)
	client.call("search_mcp_tools", object{"query": "create a GitHub issue", "limit": 1}).want("",
		"mcp.github.create_issue(")
	listed, err := client.ListTools(t.Context(), nil)
	encoded, _ := json.Marshal(listed)
	if t.Logf("%d bytes", len(encoded)); err != nil || len(encoded) > 12_000 || len(listed.Tools) != 11 {
		t.Errorf("the list has %d bytes: %v", len(encoded), err)
	}
}
