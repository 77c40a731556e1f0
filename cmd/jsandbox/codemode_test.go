package main

import (
	"bufio"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge"
	"github.com/jsandbox/jsandbox/internal/upstreamtest"
)

func serversJSON(t *testing.T) string {
	upstream := upstreamtest.New()
	web := httptest.NewServer(mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server {
		return upstream.Server
	}, nil))
	t.Cleanup(web.Close)
	return fmt.Sprintf(`{"mcpServers": {"up": {"url": %q, "headers": {"X-Login": "${UP_LOGIN:-nobody}"}}}}`, web.URL)
}

func TestTheDefaultServersFileTurnsCodeModeOn(t *testing.T) {
	cmd := program(t, "--allow-env")
	cmd.Env = append(cmd.Env, "UP_LOGIN=hidden", "MCP_DEFAULT_TIMEOUT=1000")
	dir := filepath.Join(cmd.Dir, ".meta-mcp")
	if err := os.Mkdir(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	save(t, dir, "servers.json", serversJSON(t))
	session := connect(t, &mcp.CommandTransport{Command: cmd})
	_, text := callTool(t, session, "execute_code_with_wrappers",
		object{"code": "console.log(await mcp.up.readFile()); await mcp.up.hang()"})
	wantAll(t, text, "plain text\n", "[up.hang]", "no answer within 1s")
	wantAll(t, runScript(t, session, "console.log(process.env.UP_LOGIN, process.env.MCP_DEFAULT_TIMEOUT)"),
		"undefined 1000")
}

func TestABadServersFileStopsStartUp(t *testing.T) {
	bad := save(t, t.TempDir(), "servers.json", "{\"mcpServers\": {\n\"up\": {}}}")
	for path, want := range map[string]string{
		bad: `line 2: server "up" needs`, bad + ".absent": "Config file not found:",
	} {
		if got := finish(t, program(t, "--servers", path)); got.status != 1 || !strings.Contains(got.stderr, want) {
			t.Errorf("%+v, want %q", got, want)
		}
	}
}

func TestWrappersCommand(t *testing.T) {
	servers := save(t, t.TempDir(), "servers.json", serversJSON(t))
	wantAll(t, succeed(t, program(t, "wrappers", "up", "--servers", servers)),
		"export function read_file(args?: ReadFileInput)")
	wantAll(t, finish(t, program(t, "wrappers", "down", "--servers", servers)).stderr,
		"Server 'down' not found. Available: up")
	wantAll(t, finish(t, program(t, "wrappers", "up")).stderr, "--servers")
}

func TestBridgeCommand(t *testing.T) {
	cmd := program(t, "bridge", "--listen", "127.0.0.1:0", "--servers",
		save(t, t.TempDir(), "servers.json", serversJSON(t)))
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	launch(t, cmd)
	var url, token string
	if _, err := fmt.Fscanf(bufio.NewReader(stdout), "url: %s\ntoken: %s\n", &url, &token); err != nil {
		t.Fatal(err)
	}
	const call = `{"server": "up", "tool": "read_file"}`
	if _, _, err := post(t.Context(), http.DefaultClient, url+"/call", call, nil); err == nil {
		t.Error("a call needs no token")
	}
	body, _, err := post(t.Context(), http.DefaultClient, url+"/call", call,
		http.Header{"Authorization": {"Bearer " + token}})
	wantAll(t, fmt.Sprint(body, err), `"text":"plain text"`)
}

func TestLoginAndLogout(t *testing.T) {
	home, upstream := t.TempDir(), upstreamtest.NewProtected(t)
	servers := save(t, home, "servers.json", fmt.Sprintf(`{"mcpServers": {"up": {"url": %q}}}`, upstream.URL))
	command := func(name string) *exec.Cmd {
		cmd := program(t, name, "up", "--servers", servers)
		cmd.Env = append(cmd.Env, "HOME="+home, "APPDATA="+home, "BROWSER=jsandbox-no-such-browser")
		return cmd
	}
	wantAll(t, finish(t, command("wrappers")).stderr, "401 Unauthorized", "jsandbox login up")

	login := command("login")
	stdout, err := login.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	launch(t, login)
	lines := bufio.NewScanner(stdout)
	for lines.Scan() && !strings.HasPrefix(lines.Text(), "http") {
		wantAll(t, lines.Text(), "Sign in at this page")
	}
	page, err := http.Get(lines.Text())
	if err != nil {
		t.Fatal(err)
	}
	_ = page.Body.Close()
	lines.Scan()
	wantAll(t, lines.Text(), "Signed in. up has 15 tools.")

	wantAll(t, succeed(t, command("wrappers")), "export function read_file")
	wantAll(t, succeed(t, command("logout")), "Signed out of up.")
	wantAll(t, finish(t, command("wrappers")).stderr, "jsandbox login up")
}

func TestTheServersCheckSaysWhatIsWrong(t *testing.T) {
	text := strings.Replace(serversJSON(t), `{"up": {`, `{"absent": {"command": "jsandbox-no-such-command -y"},
		"unfilled": {"url": "http://127.0.0.1:1/${input:key}"}, "up": {"colour": 1, "excludeTools": ["fail",
			"efect"], `, 1)
	var printed strings.Builder
	mustLoad(t, "--servers="+save(t, t.TempDir(), "servers.json", text)).checkUpstreams(t.Context(),
		&report{out: &printed})
	wantAll(t, printed.String(), "is not on PATH", "SANDBOX_INPUT_KEY", `ignores: "colour"`, "up has 14 tools",
		`a rule for "efect"`)
}

func TestApproveSetting(t *testing.T) {
	got := mustLoad(t, "--approve=Read-Only, up = never", "--approve=up.write_*=always").codeMode.options.Approvals
	want := []bridge.ApprovalRule{
		{Pattern: "*", Approval: bridge.ApproveReadOnly}, {Pattern: "up", Approval: bridge.ApproveNever},
		{Pattern: "up.write_*", Approval: bridge.ApproveAlways},
	}
	if _, err := loadWith(t, "--approve=up.write_file"); !slices.Equal(got, want) || err == nil {
		t.Errorf("%v, %v", got, err)
	}
}
