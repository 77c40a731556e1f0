package jsandbox_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func readText(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func readmeBlocks(t *testing.T, language string) (blocks []string) {
	t.Helper()
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(readText(t,
		"README.md"), -1) {
		blocks = append(blocks, match[1])
	}
	if len(blocks) == 0 {
		t.Fatalf("the README has no %s block", language)
	}
	return blocks
}

func wantPrinted(t *testing.T, command *exec.Cmd, want string) {
	t.Helper()
	var stderr strings.Builder
	command.Stderr = &stderr
	if got, err := command.Output(); err != nil || string(got) != want {
		t.Errorf("%s printed %q, want %q: %v\n%s", command, got, want, err, &stderr)
	}
}

// outsideCheckout prepares a command to run in a folder that has only a copy of the examples. In place of
// "go run" it uses the binary that JSANDBOX_INSTALLED names, or else one that it builds.
func outsideCheckout(t *testing.T, text string) *exec.Cmd {
	t.Helper()
	dir, program := t.TempDir(), os.Getenv("JSANDBOX_INSTALLED")
	if err := os.CopyFS(filepath.Join(dir, "examples"), os.DirFS("examples")); err != nil {
		t.Fatal(err)
	}
	rest, found := strings.CutPrefix(text, "go run ./cmd/jsandbox ")
	if !found {
		t.Fatalf("%s does not start with go run", text)
	}
	if program == "" {
		program = filepath.Join(t.TempDir(), "jsandbox")
		wantPrinted(t, exec.CommandContext(t.Context(), "go", "build", "-o", program, "./cmd/jsandbox"), "")
	}
	command := exec.CommandContext(t.Context(), "sh", "-c", `"$0" `+rest, program)
	command.Dir, command.Env = dir, append(os.Environ(), "SANDBOX_CACHE_DIR="+t.TempDir())
	return command
}

func TestReadmeCommands(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil || testing.Short() {
		t.Skip("it needs sh, and builds the program")
	}
	for _, block := range readmeBlocks(t, "console") {
		text, want, _ := strings.Cut(strings.TrimPrefix(block, "$ "), "\n")
		wantPrinted(t, outsideCheckout(t, text), want)
	}
	for _, program := range readmeBlocks(t, "go") {
		file := filepath.Join(t.TempDir(), "main.go")
		if err := os.WriteFile(file, []byte(program), 0o600); err != nil {
			t.Fatal(err)
		}
		_, want, _ := strings.Cut(program, "// Output:\n")
		wantPrinted(t, exec.CommandContext(t.Context(), "go", "run", file), strings.ReplaceAll(want, "// ", ""))
	}
}

func TestReadmeConfigurations(t *testing.T) {
	for _, block := range readmeBlocks(t, "json") {
		var config map[string]map[string]struct{ Command string }
		if err := json.Unmarshal([]byte(block), &config); err != nil ||
			config["mcpServers"]["jsandbox"].Command+config["servers"]["jsandbox"].Command != "jsandbox" {
			t.Errorf("%s: %v", block, err)
		}
	}
}

func TestManualLinks(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md") {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)(?:#([\w-]+))?\)`).FindAllStringSubmatch(readText(t,
			page), -1) {
			target := strings.ToLower(readText(t, filepath.Join(filepath.Dir(page), link[1])))
			if link[2] != "" && !strings.Contains(target, "# "+strings.ReplaceAll(link[2], "-", " ")+"\n") {
				t.Errorf("%s links to a heading that %s lacks: %s", page, link[1], link[2])
			}
		}
	}
}
