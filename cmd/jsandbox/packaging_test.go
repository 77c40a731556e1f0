package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestAnotherModuleCanImportTheLibrary(t *testing.T) {
	if testing.Short() {
		t.Skip("skipped: it builds a program")
	}
	const module = "github.com/jsandbox/jsandbox"
	root, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	// It starts from our requirements, so that it needs no network.
	save(t, dir, "go.mod", strings.Replace(read(t, "../../go.mod"), module, "example.com/user", 1)+
		fmt.Sprintf("\nrequire %s v0.0.0\nreplace %[1]s => %q\n", module, root))
	save(t, dir, "go.sum", read(t, "../../go.sum"))
	save(t, dir, "main.go", `package main

import (
	"context"
	"fmt"

	"`+module+`"
)

func main() {
	sandbox, _ := jsandbox.New(jsandbox.Options{NoCache: true})
	result, _ := sandbox.Run(context.Background(), jsandbox.Job{Code: "console.log(6 * 7)"})
	fmt.Print(result.Stdout)
}
`)
	if got := succeed(t, exec.Command("go", "-C", dir, "run", ".")); got != "42\n" {
		t.Errorf("got %q", got)
	}
	linked := succeed(t, exec.Command("go", "-C", dir, "list", "-deps", "."))
	if heavy := regexp.MustCompile(`.*(docker/docker|modelcontextprotocol|spf13).*`).FindString(linked); heavy != "" {
		t.Errorf("the library links %s", heavy)
	}
}

// The commands in the deployment files must keep up with the flags.
func TestDeploymentFilesUseRealFlags(t *testing.T) {
	for _, name := range []string{"compose.yaml", "kubernetes.yaml"} {
		list := regexp.MustCompile(`\[serve, .*\]`).FindString(read(t, "../../deploy/"+name))
		args := splitList(strings.NewReplacer("[", "", "]", "", `"`, "").Replace(list))
		// With no token it gets as far as the listener, and opens nothing.
		wantAll(t, finish(t, program(t, append(args, "--no-token")...)).stderr, "needs a token")
	}
}
