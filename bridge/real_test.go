package bridge

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/jsandbox/jsandbox/job"
)

const summary = `
import { read_text_file } from './filesystem-wrappers';
const listing: string = await filesystem.listDirectory.text({ path: input });
const names = listing.split('\n').map((line) => line.replace('[FILE] ', '')).sort();
const texts = await Promise.all(names.map((name) => read_text_file({ path: input + '/' + name })));
names.forEach((name, i) => console.log(name, texts[i].content.split(' ').length));
console.log(await mcp.everything.echo({ message: 'done' }));
const { API_KEY } = await everything.getEnv();
[API_KEY, API_KEY.length].join();
`

func TestTheReferenceServers(t *testing.T) {
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("it installs from the npm registry: set JSANDBOX_TEST_ALL=1")
	}
	installed, data := t.TempDir(), t.TempDir()
	const scope = "@modelcontextprotocol/"
	if said, err := exec.Command("npm", "install", "--prefix", installed, "--ignore-scripts", "--no-audit",
		scope+"server-filesystem", scope+"server-everything").CombinedOutput(); err != nil {
		t.Fatalf("npm install: %v\n%s", err, said)
	}
	for name, text := range map[string]string{"a.txt": "one", "b é.txt": "one two", "c.md": "one two three"} {
		if err := os.WriteFile(filepath.Join(data, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	entry := func(name string) string {
		return filepath.Join(installed, "node_modules", scope+name, "dist", "index.js")
	}
	b := newBridge(t, Options{},
		Server{Name: "filesystem", Command: "node", Args: []string{entry("server-filesystem"), data}},
		Server{Name: "everything", Command: "node", Args: []string{entry("server-everything")},
			Env: map[string]string{"API_KEY": "real-secret-value"}})

	e := executor(t, b, "filesystem", "everything")
	e.Sandbox = dockerSandbox(t, job.RouteAuto)
	for _, route := range []job.Route{job.RouteWasm, job.RouteDocker} {
		result, err := e.Run(t.Context(), job.Job{Code: summary, Input: data, Route: route})
		const want = "a.txt 1\nb é.txt 2\nc.md 3\nEcho: done\n[redacted],17\n"
		if err != nil || result.Error != nil || result.Stdout != want || result.Backend != string(route) {
			t.Errorf("%s: %v, %+v", route, err, result)
		}
	}
	for query, want := range map[string]string{"show what is in a folder": "list_directory",
		"add two numbers": "get-sum", "rename a file": "move_file"} {
		wantAll(t, fmt.Sprint(namesOf(b.Search(t.Context(), query, 3).Matches, func(m Match) string {
			return m.Tool.Name
		})), want)
	}
}
