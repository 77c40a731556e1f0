package jsandbox_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

const module = "github.com/jsandbox/jsandbox"

// layers lists the parts of the module, lowest first. A part imports only itself and lower layers.
var layers = [][]string{
	{"job", "assets"},
	{"internal"},
	{"internal/router", "wasmjs", "containers", "npm"},
	{""},
	{"bridge"},
	{"mcpserver"},
	{"cmd"},
}

// walls lists the dependencies that only one part may import.
var walls = map[string]string{
	"github.com/tetratelabs/wazero":                       "wasmjs",
	"github.com/aperturerobotics/go-quickjs-wasi-reactor": "wasmjs/internal/quickjs",
	"github.com/docker/":                                  "containers",
	"github.com/spf13/":                                   "cmd",
}

func within(path, folder string) bool { return path == folder || strings.HasPrefix(path, folder+"/") }

func partOf(t *testing.T, path string) (part string, layer int) {
	for layer, parts := range slices.Backward(layers) {
		for _, part := range parts {
			if within(path, part) {
				return part, layer
			}
		}
	}
	t.Fatalf("%s is in no layer: add it to the table, and to docs/architecture.md", path)
	return "", 0
}

func TestImportsPointDownward(t *testing.T) {
	t.Parallel()
	const format = `{{.ImportPath}} {{if .Doc}}documented{{else}}bare{{end}} {{join .Imports " "}}`
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", format, "./...").Output()
	if err != nil || !strings.Contains(string(listing), module+"/internal/router") {
		t.Fatal(err)
	}
	local := func(path string) string { return strings.TrimPrefix(strings.TrimPrefix(path, module), "/") }
	isTestHelper := func(path string) bool { return strings.HasSuffix(path, "test") }
	for line := range strings.Lines(string(listing)) {
		fields := strings.Fields(line)
		from := local(fields[0])
		if strings.Contains(from, "node_modules") {
			continue
		}
		if fields[1] != "documented" {
			t.Errorf("%s has no package comment", from)
		}
		if isTestHelper(from) {
			continue
		}
		fromPart, fromLayer := partOf(t, from)
		for _, imported := range fields[2:] {
			for dependency, owner := range walls {
				if strings.HasPrefix(imported, dependency) && !within(from, owner) {
					t.Errorf("%s imports %s, which only %s may", from, imported, owner)
				}
			}
			if !within(imported, module) {
				continue
			}
			toPart, toLayer := partOf(t, local(imported))
			if toPart != fromPart && toLayer >= fromLayer || isTestHelper(imported) {
				t.Errorf("%q imports %s, which is not below it", from, imported)
			}
		}
	}
}

// Neither gofmt nor Biome breaks long strings and comments, so the width is checked here.
func TestLinesFitIn120Columns(t *testing.T) {
	t.Parallel()
	err := filepath.WalkDir(".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && slices.Contains([]string{".git", "node_modules", "testdata"}, entry.Name()) {
			return filepath.SkipDir
		}
		extension := filepath.Ext(path)
		if err != nil || entry.IsDir() || !slices.Contains([]string{".go", ".ts", ".md"}, extension) {
			return err
		}
		content, err := os.ReadFile(path)
		for i, line := range strings.Split(string(content), "\n") {
			isTableRow := extension == ".md" && strings.HasPrefix(line, "|") // Markdown cannot break one.
			width := utf8.RuneCountInString(strings.TrimSuffix(line, "\r")) + 3*strings.Count(line, "\t")
			if width > 120 && !isTableRow {
				t.Errorf("%s:%d is %d columns wide", path, i+1, width)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
