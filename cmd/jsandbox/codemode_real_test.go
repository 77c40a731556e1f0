package main

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/jsandbox/jsandbox/bridge"
	"github.com/jsandbox/jsandbox/internal/dockertest"
)

// examples returns the fenced blocks of a page of the manual that are in one of the languages.
func examples(t *testing.T, page, languages string) (blocks []string) {
	text, err := os.ReadFile(filepath.Join("../../docs", page))
	if err != nil {
		t.Fatal(err)
	}
	fence := regexp.MustCompile("(?s)```(?:" + languages + ")\r?\n(.*?)```")
	for _, match := range fence.FindAllStringSubmatch(string(text), -1) {
		blocks = append(blocks, match[1])
	}
	if blocks == nil {
		t.Fatalf("%s has no example in %s", page, languages)
	}
	return blocks
}

func TestTheManualsConfigurationsLoad(t *testing.T) {
	t.Setenv("GITHUB_TOKEN", "example")
	for _, text := range append(examples(t, "code-mode.md", "jsonc?"), examples(t, "migrating.md", "json")...) {
		config, err := bridge.LoadConfig(save(t, t.TempDir(), "servers.json", text))
		if err != nil {
			t.Fatal(err)
		}
		if upstreams, err := bridge.New(config, bridge.Options{}); err != nil || upstreams.Warnings() != nil {
			t.Errorf("%s: %v", text, err)
		}
	}
	for _, text := range examples(t, "settings.md", "yaml") {
		mustLoad(t, "--config="+save(t, t.TempDir(), "settings.yaml", text))
	}
}

// reference is a folder with the reference servers and the official clients installed.
type reference struct{ dir, notes, serversFile string }

func installReference(t *testing.T) reference {
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("needs Node and the real npm registry: set JSANDBOX_TEST_ALL=1")
	}
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	r := reference{dir: dir, notes: filepath.Join(dir, "notes")}
	install := exec.Command("npm", "install", "--prefix", dir, "--no-audit", "--no-fund", "--ignore-scripts")
	for _, name := range []string{"server-everything", "server-filesystem", "server-memory", "sdk@1", "client@2"} {
		install.Args = append(install.Args, "@modelcontextprotocol/"+name)
	}
	succeed(t, install)
	if err := os.MkdirAll(filepath.Join(r.notes, "archive"), 0o700); err != nil {
		t.Fatal(err)
	}
	save(t, r.notes, "plan.md", "TODO: write it")
	save(t, r.notes, "data.json", `{"done": true}`)
	server := func(name string, env object, args ...string) object {
		script := filepath.Join(dir, "node_modules", "@modelcontextprotocol", "server-"+name, "dist", "index.js")
		return object{"command": "node", "args": append([]string{script}, args...), "env": env}
	}
	servers, _ := json.Marshal(object{"mcpServers": object{
		"everything": server("everything", object{
			"API_KEY": "real-secret-value", "PGPASSWORD": "postgres", "PATH": os.Getenv("PATH"),
		}),
		"filesystem": server("filesystem", nil, r.notes),
		"memory":     server("memory", object{"MEMORY_FILE_PATH": filepath.Join(dir, "memory.jsonl")}),
	}})
	r.serversFile = save(t, dir, "reference.json", string(servers))
	return r
}

// program is like the function of that name, but can find Node and itself.
func (r reference) program(t *testing.T, args ...string) *exec.Cmd {
	cmd := program(t, args...)
	cmd.Dir, cmd.Env = r.dir, append(cmd.Env, "PATH="+scratch+string(filepath.ListSeparator)+os.Getenv("PATH"))
	return cmd
}

func TestCodeModeWithTheReferenceServers(t *testing.T) {
	r := installReference(t)
	t.Run("the manual's scripts", r.runManualsScripts)
	t.Run("the manual's commands", r.runManualsCommands)

	script, err := os.ReadFile("testdata/code_mode.mjs")
	if err != nil {
		t.Fatal(err)
	}
	save(t, r.dir, "code_mode.mjs", string(script))
	for _, major := range []string{"1", "2"} {
		for _, transport := range []string{"stdio", "HTTP"} {
			t.Run("TypeScript client "+major+" over "+transport, func(t *testing.T) {
				server := r.program(t, "--servers", r.serversFile, "--no-token")
				address := server.Path
				if transport == "HTTP" {
					address = launchServer(t, server)
				}
				client := exec.Command("node", "code_mode.mjs", major, r.serversFile, r.notes, address)
				client.Dir, client.Env = r.dir, server.Env
				wantAll(t, succeed(t, client), "ok")
			})
		}
	}
}

func (r reference) runManualsScripts(t *testing.T) {
	session := connect(t, &mcp.CommandTransport{Command: r.program(t, "--servers", r.serversFile)})
	for _, code := range examples(t, "code-mode.md", "ts") {
		code = strings.ReplaceAll(code, "/srv/notes", r.notes)
		_, want, _ := strings.Cut(code, "// Prints: ")
		_, got := callTool(t, session, "execute_code_with_wrappers", object{"code": code})
		if !strings.HasPrefix(got, want+"[Execution completed") {
			t.Errorf("%s\ngot: %s", code, got)
		}
	}
}

func (r reference) runManualsCommands(t *testing.T) {
	address := dockertest.FreeAddress(t)
	ours := strings.NewReplacer("/srv/notes", r.notes, "127.0.0.1:3000", address, "curl ", "curl --noproxy '*' ")
	cmd := r.program(t, "bridge", "--servers", r.serversFile, "--listen", address)
	cmd.Env = append(cmd.Env, "SANDBOX_TOKEN=example-token", "API_TOKEN=example")
	said, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	launch(t, cmd)
	if _, err := fmt.Fscanln(said, new(string), new(string)); err != nil {
		t.Fatal(err)
	}
	var printed string
	for _, commands := range examples(t, "code-mode.md", "sh") {
		shell := exec.Command("sh", "-ec", ours.Replace(commands))
		shell.Dir, shell.Env = cmd.Dir, cmd.Env
		printed += succeed(t, shell)
	}
	wantAll(t, printed, "filesystem has 14 tools", `[FILE] plan.md`)
}
