package bridge

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"
)

func saveFile(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o700); err != nil {
		t.Fatal(err)
	}
	return path
}

// loadAs loads text as the file of that name in a folder of its own.
func loadAs(t testing.TB, name, text string) (_ Config, dir string) {
	t.Helper()
	dir = t.TempDir()
	config, err := LoadConfig(saveFile(t, filepath.Join(dir, name), text))
	if err != nil {
		t.Fatal(err)
	}
	return config, dir
}

type texts = map[string]string

func TestOtherClientsFilesLoadAsTheyAre(t *testing.T) {
	t.Setenv("TEST_KEY", "k")
	t.Setenv("SANDBOX_INPUT_API_KEY", "typed")
	here, _ := os.Getwd()
	quotedHere, _ := json.Marshal(here)
	for name, c := range map[string]struct {
		text string
		// want has PROJECT for the folder of the test.
		want []Server
	}{
		"claude_desktop_config.json": {
			`{"mcpServers": {"a": {"command": "npx", "args": ["mcp-remote", "Authorization:${AUTH}", "$1", "$FOO"],
				"env": {"AUTH": "Bearer ${TEST_UNSET:-${TEST_KEY}}", "PASS": "pa$$word"}}}}`,
			[]Server{{
				Name: "a", Command: "npx", Args: []string{"mcp-remote", "Authorization:Bearer k", "$1", "$FOO"},
				Env: texts{"AUTH": "Bearer k", "PASS": "pa$$word"},
			}},
		},
		".claude.json": {
			`{"mcpServers": {"a": {"command": "old"}, "b": {"command": "x"}}, "projects": {` + string(quotedHere) + `:
				{"mcpServers": {"a": {"type": "http", "url": "http://a/"}}, "disabledMcpServers": ["b"]}}}`,
			[]Server{{Name: "a", URL: "http://a/"}, {Name: "b", Command: "x", Disabled: true}},
		},
		".vscode/mcp.json": {
			`{"inputs": [{"id": "api-key", "password": true}, {"id": "port", "default": "80"}], "servers": {"a": {
				"command": "x", "args": ["${input:api-key}", "${input:port}", "${workspaceFolderBasename}${/}"]}}}`,
			[]Server{{
				Name: "a", Command: "x", Args: []string{"typed", "80", "001" + string(filepath.Separator)},
				Dir: "PROJECT",
			}},
		},
		"cline_mcp_settings.json": {
			`{"mcpServers": {"a": {"type": "streamableHttp", "url": "http://a/", "timeout": 1800, "disabledTools": ` +
				`["b"]}}}`,
			[]Server{{Name: "a", URL: "http://a/", Timeout: 30 * time.Minute, DenyTools: []string{"b"}}},
		},
		".gemini/settings.json": {
			`{"mcp": {"excluded": ["b"]}, "excludeTools": ["a__c"], "mcpServers": {
				"a": {"httpUrl": "http://a/$TEST_KEY", "timeout": 5000, "includeTools": ["b(x)", "c"]},
				"b": {"url": "http://b/"}}}`,
			[]Server{
				{Name: "a", URL: "http://a/k", Timeout: 5 * time.Second, AllowTools: []string{"b", "c"},
					DenyTools: []string{"c"}},
				{Name: "b", URL: "http://b/", Disabled: true, DenyTools: []string{"a__c"}},
			},
		},
		"config.toml": {
			"[mcp_servers.z]\ncommand = 'x'\nenv_vars = ['TEST_KEY']\nstartup_timeout_sec = 40\n" +
				"tool_timeout_sec = 1.5\n" +
				"[mcp_servers.z.env]\nA = 'b'\n" +
				"[mcp_servers.a]\nurl = 'http://a/'\nbearer_token_env_var = 'TEST_KEY'\nhttp_headers = { A = 'b' }\n" +
				"env_http_headers = { B = 'TEST_KEY' }\nenabled = false\n",
			[]Server{
				{
					Name: "z", Command: "x", Env: texts{"TEST_KEY": "k", "A": "b"},
					StartTimeout: 40 * time.Second, Timeout: 1500 * time.Millisecond,
				},
				{Name: "a", URL: "http://a/", Headers: texts{"Authorization": "Bearer k", "A": "b", "B": "k"},
					Disabled: true},
			},
		},
	} {
		t.Run(name, func(t *testing.T) {
			config, dir := loadAs(t, name, c.text)
			for i := range c.want {
				if c.want[i].Dir = strings.Replace(c.want[i].Dir, "PROJECT", dir, 1); c.want[i].Env == nil {
					c.want[i].Env = texts{}
				}
			}
			if !reflect.DeepEqual(config.Servers, c.want) || config.warnings != nil {
				t.Errorf(" got: %+v\nwant: %+v\n%q", config.Servers, c.want, config.warnings)
			}
		})
	}
}

func TestEveryClientsToolFilterIsObeyed(t *testing.T) {
	for _, filter := range []string{
		`"excludeTools": ["effect"]`, `"disabledTools": ["effect"]`, `"disabled_tools": ["effect"]`,
		`"includeTools": ["echo"]`, `"enabled_tools": ["echo"]`, `"tools": ["echo"]`, `"tools": {"effect": false}`,
		`"tools": {"effect": {"enabled": false}}`, `"denyTools": ["effect"], "excludeTools": ["fail"]`,
	} {
		config, _ := loadAs(t, "s.json", `{"mcpServers": {"up": {"command": "x", `+filter+`}}}`)
		running, _ := inMemory("up")
		config.Servers[0].Connect = running.Connect
		b := newBridge(t, Options{}, config.Servers...)
		callText(t, b, "up", "echo", nil)
		wantAll(t, callError(t, b, "up", "effect", nil), "not allowed")
	}
}

func TestWhatIsIgnoredOrGuessedIsReported(t *testing.T) {
	config, _ := loadAs(t, "s.json", `{"theme": 1, "mcpServers": {
		"a": {"command": "x", "hiddenTools": ["b"], "type": "pigeon"},
		"b": {"command": "x", "timeout": 60},
		"c": {"command": "x", "timeout": 500},
		"d": {"command": "x", "timeout": "60ms"}}}`)
	wantAll(t, strings.Join(config.warnings, "\n"),
		`line 2: server "a" has keys that jsandbox does not know, and ignores: "hiddenTools"`, `ignores: "theme"`,
		`"type" that is not stdio`, `"b" has no unit, and is read as 1m0s`, `"c" has no unit, and is read as 500ms`)
	if len(config.warnings) != 5 || config.Servers[3].Timeout != 60*time.Millisecond {
		t.Errorf("%q, %+v", config.warnings, config.Servers[3])
	}
}

func TestOneUsableServerIsFoundWhateverSurroundsIt(t *testing.T) {
	const entry = `{"command": "x", "env": {"A": "a", "B": "${A}b"}}`
	for text, warning := range map[string]string{
		`{"up": ` + entry + `}`: "",
		`{"folders": [], "settings": {"mcp": {"servers": {"up": ` + entry + `}}}}`:  "",
		`{"mcpServers": {"up": {"disabled": false, "transport": ` + entry + `}}}`:   "",
		`{"servers": {"up": ` + entry + `, "b": {"command": "x", "envFile": "a"}}}`: "which is not there",
		`{"servers": {"up": ` + entry + `, "b": {"url": "wss://a.test"}}}`:          "a WebSocket",
		`{"mcpServers": {"up": ` + entry + `,
			"self": {"command": "/bin/jsandbox", "args": ["--servers", "${workspaceFolder}/s.json"]}}}`: "",
	} {
		config, _ := loadAs(t, "s.json", text)
		usable := slices.DeleteFunc(config.Servers, func(s Server) bool { return s.Disabled || s.unset != nil })
		if said := strings.Join(config.warnings, ""); len(usable) != 1 || usable[0].Env["B"] != "ab" ||
			!strings.Contains(said, warning) || warning == "" && said != "" {
			t.Errorf("%s: got %+v, %q", text, usable, said)
		}
	}
	config, _ := loadAs(t, ".claude.json", `{"projects": {"/other": {"mcpServers": {"up": `+entry+`}}}}`)
	wantAll(t, strings.Join(config.warnings, ""), "only when jsandbox starts there")
}

func TestAServerWithAnUnfilledReferenceNeverStarts(t *testing.T) {
	for reference, remedy := range map[string]string{
		"${TEST_UNSET}": "is not set", "Bearer $TEST_UNSET": "is not set", "${input:a-b}": "SANDBOX_INPUT_A_B",
		"${config:a.b}": "only an editor",
	} {
		config, _ := loadAs(t, "s.json", fmt.Sprintf(`{"mcpServers": {"up": {"command": %q,
			"env": {%q: "ok", "A": %q}}}}`, os.Args[0], roleVariable, reference))
		wantAll(t, strings.Join(config.warnings, "\n"), `server "up" cannot start`, remedy)
		wantAll(t, callError(t, newBridge(t, Options{}, config.Servers...), "up", "echo", nil), remedy)
	}
}

func TestCommandsAreFoundAsTheirClientsFindThem(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the commands are shell scripts")
	}
	self, _ := os.Executable()
	dir := t.TempDir()
	saveFile(t, filepath.Join(dir, "my tools", "start-up"), "#!/bin/sh\nGIVEN=\"$*\" exec "+self+"\n")
	t.Chdir("/")
	load := func(entry string) *Bridge {
		config, err := LoadConfig(saveFile(t, filepath.Join(dir, "s.json"), fmt.Sprintf(
			`{"mcpServers": {"up": {"env": {%q: "ok", "PATH": "${workspaceFolder}/my tools"}, %s}}}`, roleVariable,
			entry)))
		if err != nil {
			t.Fatal(err)
		}
		return newBridge(t, Options{}, config.Servers...)
	}
	for entry, want := range map[string]string{
		`"command": "start-up"`:                                    "",
		`"command": "start-up -y a", "args": ["b"]`:                "-y a b",
		`"command": ["start-up", "a"]`:                             "a",
		`"command": "./my tools/start-up"`:                         "",
		`"command": "sh", "args": ["my tools/start-up", "beside"]`: "beside",
	} {
		if got := callText(t, load(entry), "up", "getenv", object{"name": "GIVEN"}); got != want {
			t.Errorf("%s: the arguments are %q", entry, got)
		}
	}
	for entry, want := range map[string]string{
		`"command": "start-up 'a b'"`:            `each argument in "args"`,
		`"command": "A=1 start-up"`:              `variables in "env"`,
		`"command": "no-such-program -y a"`:      `"no-such-program" is not on PATH`,
		`"command": "./absent"`:                  "is not there",
		`"command": "start-up", "cwd": "absent"`: "its working folder",
	} {
		wantAll(t, callError(t, load(entry), "up", "echo", nil), want)
	}
}
