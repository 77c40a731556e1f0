package bridge

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"github.com/jsandbox/jsandbox/job"
)

const editorFile = `// Copied from an editor.
{
  "inputs": [],
  "servers": {
    /* The order counts. */
    "Zeta": { "type": "stdio", "command": "npx", "args": ["-y", 8080, "${env:TEST_DIR}//x",], "env": { "Key":
    	"${TEST_UNSET:-é}" }, },
    "alpha": { "type": "sse", "url": "https://example.com/*", "headers": { "X": "$${y}" }, "timeout": 1500,
    	"allowTools": [] },
    "off": { "disabled": true, "unknown": 1 },
  },
}`

func TestAnEditorsFileLoadsInEveryEncoding(t *testing.T) {
	t.Setenv("TEST_DIR", "/data")
	want := []Server{
		{Name: "Zeta", Command: "npx", Args: []string{"-y", "8080", "/data//x"}, Env: map[string]string{"Key": "é"}},
		{
			Name: "alpha", URL: "https://example.com/*", SSE: true, Headers: map[string]string{"X": "${y}"},
			Env:     map[string]string{},
			Timeout: 1500 * time.Millisecond, AllowTools: []string{},
		},
		{Name: "off", Disabled: true, Env: map[string]string{}},
	}
	texts := []string{editorFile, "\uFEFF" + strings.ReplaceAll(editorFile, "\n", "\r\n")}
	for _, order := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		text, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(editorFile)
		texts = append(texts, text)
	}
	for i, text := range texts {
		if config, err := parseConfig("servers.json", []byte(text)); err != nil ||
			!reflect.DeepEqual(config.Servers, want) {
			t.Errorf("encoding %d: %+v, %v", i, config.Servers, err)
		}
	}
}

func TestAgentsAndEnvFiles(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{".env": "A=from file\nB=overruled\n", "servers.json": `{
		"mcpServers": { "a": { "command": "x", "envFile": "${workspaceFolder}/.env", "env": { "B": "b" },
			"toolCallTimeout": 5 } },
		"agents": [{
			"name": "my-agent", "description": "Use <tool name=\"b.__ALL__\"/> and<tool name='a.x' hide/>.",
			"deps": { "mcpServers": { "b": { "url": "http://example.com", "transportType": "sse" } } },
			"sandbox": { "timeout": 2000, "memoryLimit": 64, "permissions": ["--allow-net=a.example,b.example:443",
				"--allow-read", "-E=A"] }
		}]}`} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	config, err := LoadConfig(filepath.Join(dir, "servers.json"))
	if err != nil {
		t.Fatal(err)
	}
	if a := config.Servers[0]; a.Env["A"] != "from file" || a.Env["B"] != "b" || a.Timeout != 5*time.Millisecond ||
		!config.Servers[1].SSE || !slices.Contains(config.secretPaths, filepath.Join(dir, ".env")) {
		t.Errorf("%+v", config)
	}
	agent := config.Agents[0]
	want := &job.Permissions{Net: []string{"a.example", "b.example:443"}, Read: []string{job.All}, Env: []string{"A"}}
	if agent.Limits != (job.Limits{Timeout: 2 * time.Second, Memory: 64 << 20}) ||
		!reflect.DeepEqual(agent.Permissions, want) ||
		agent.Summary() != "Use b.* and." {
		t.Errorf("%+v, %+v, %q", agent, agent.Permissions, agent.Summary())
	}
}

// mistakes are files, each with a part of its error.
var mistakes = [][2]string{
	{"{\n/* a\nb */ \"mcpServers\": {\n\"a\": {}\n\"b\": {}}}", `s.json, line 5, column 1: invalid character '"'`},
	{`{"mcpServers": {"a": {"command": "C:\Users"}}}`, `in a Windows path, write each \ as \\`},
	{"{\"mcpServers\": {\n", `unexpected EOF`},
	{"\n[]", `line 2: the file must hold an object`},
	{`{"upstreams": {}}`, `line 1: the file has no "mcpServers"`},
	{"{\"mcpServers\": {\n\"a\": {\"comand\": \"x\"}}}", "s.json\nline 2: server \"a\" needs a \"command\" or a"},
	{"{\"mcpServers\": {\"a\": {\n\"args\": \"-y\"}}}", `line 2: "args" must be a list of strings`},
	{`{"servers": {"a": {"timeout": "soon"}}}`, `"timeout" must be a positive number of milliseconds`},
	{`{"servers": {"a": {"url": "example.com"}}}`, `starts with http://`},
	{`{"servers": {"a": {"command": "x"}, "a": {"command": "y"}}}`, `server "a" is listed twice`},
	{`{"servers": {"a": {"command": "x", "enabled": "no"}}}`, `"enabled" must be true or false`},
	{`{"servers": {"a": {"command": "x", "excludeTools": "b"}}}`, `"excludeTools" must be a list`},
	{`{"servers": {"a": {"command": "x", "tools": [], "includeTools": []}}}`, `a second list of the tools`},
	{`{"servers": {"a": {"command": "x", "denyTools": ["b[*"]}}}`, `the pattern "b[*" is malformed`},
	{`{"agents": [{"name": "a b"}]}`, `agent "a b" needs a "name"`},
	{`{"agents": [{"name": "a", "description": "<tool name=\"b.c\"/>"}]}`, `starts with no server's name`},
	{`{"agents": [{"name": "a", "sandbox": {"permissions": ["--deny-net"]}}]}`, `"--deny-net" is not supported`},
}

func TestMistakesAreReportedWithTheirLine(t *testing.T) {
	for _, mistake := range mistakes {
		text, want := mistake[0], mistake[1]
		if _, err := parseConfig("s.json", []byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s\n got: %v\nwant: %s", text, err, want)
		}
	}
	if _, err := LoadConfig(filepath.Join(t.TempDir(), "absent")); err == nil ||
		!strings.HasPrefix(err.Error(), "Config file not found:") {
		t.Errorf("got %v", err)
	}
}

func FuzzConfig(f *testing.F) {
	f.Add([]byte(editorFile))
	for _, mistake := range mistakes {
		f.Add([]byte(mistake[0]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		config, err := parseConfig(filepath.Join("absent", "s.json"), data)
		if err != nil {
			wantAll(t, err.Error(), "line ")
			return
		}
		newBridge(t, Options{}, config.Servers...)
		if err := config.validate(); err != nil {
			t.Errorf("a file that loaded is not valid: %v", err)
		}
	})
}

func TestSmallVariationsInAServersFileChangeNothing(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	config, err := parseConfig("servers.json", []byte(`{"MCPServers ": {
		"up": {"Command": " $HOME/server ", "Timeout": "1500", "deny_tools": [" Effect "], "Disabled": true}},
		"agents": [{"name": "a", "description": "b", "sandbox": {"permissions": ["--allow-read=*"]}}]}`))
	want := []Server{{Name: "up", Command: home + "/server", Timeout: 1500 * time.Millisecond,
		DenyTools: []string{"Effect"}, Disabled: true, Env: map[string]string{}}}
	if err != nil || !reflect.DeepEqual(config.Servers, want) ||
		!slices.Equal(config.Agents[0].Permissions.Read, []string{job.All}) {
		t.Fatalf("%+v, %v", config, err)
	}
	server, _ := inMemory("up")
	server.DenyTools = config.Servers[0].DenyTools
	wantAll(t, callError(t, newBridge(t, Options{}, server), "up", "effect", nil), "not allowed")
}
