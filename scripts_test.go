package jsandbox_test

import (
	"bytes"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/source"
	"github.com/jsandbox/jsandbox/job"
)

var record = flag.Bool("record", false, "rewrite the expected results from the node on PATH")

// sandbox is shared, so that the engine is compiled once.
var sandbox = new(jsandbox.Sandbox)

func run(t testing.TB, j jsandbox.Job) *jsandbox.Result {
	t.Helper()
	result, err := sandbox.Run(t.Context(), j)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

// underNode runs code as index.js of an empty folder, which it returns too.
// The real npm installs the dependencies.
func underNode(t testing.TB, code string, dependencies ...jsandbox.Dependency) (stdout string, failed bool,
	dir string) {
	t.Helper()
	program, err := source.Prepare(code, source.Options{Value: job.IgnoreValue})
	if err != nil {
		t.Fatal(err)
	}
	dir = t.TempDir()
	manifest := "{}"
	if program.Module {
		manifest = `{"type":"module"}`
	}
	for name, text := range map[string]string{"index.js": program.Code, "package.json": manifest} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if err := os.Mkdir(filepath.Join(dir, "files"), 0o755); err != nil {
		t.Fatal(err)
	}
	if len(dependencies) > 0 {
		install := exec.CommandContext(t.Context(), "npm", "install", "--no-save", "--ignore-scripts", "--no-audit",
			"--prefer-offline")
		for _, d := range dependencies {
			install.Args = append(install.Args, d.Name+"@"+d.Version)
		}
		install.Dir = dir
		if output, err := install.CombinedOutput(); err != nil {
			t.Fatalf("npm install: %v\n%s", err, output)
		}
	}
	var out, errOut bytes.Buffer
	node := exec.CommandContext(t.Context(), "node", "index.js")
	node.Dir, node.Stdout, node.Stderr = dir, &out, &errOut
	node.Env = []string{"PATH=" + os.Getenv("PATH"), "TZ=UTC", "LANG=en_US.UTF-8"}
	if err = node.Run(); node.ProcessState == nil {
		t.Fatal(err)
	} else if err != nil {
		t.Log(errOut.String())
	}
	return out.String(), err != nil, dir
}

// compareLines names the first few lines that differ.
func compareLines(t *testing.T, got, want string) {
	t.Helper()
	gotLines, wantLines := strings.Split(got, "\n"), strings.Split(want, "\n")
	shown := 0
	for i := 0; i < min(len(gotLines), len(wantLines)) && shown < 12; i++ {
		if gotLines[i] != wantLines[i] {
			t.Errorf("line %d\n  ours: %s\n  node: %s", i+1, gotLines[i], wantLines[i])
			shown++
		}
	}
	if len(gotLines) != len(wantLines) {
		t.Errorf("printed %d lines, and Node %d", len(gotLines), len(wantLines))
	}
}

// TestNodeScripts compares each script of testdata/node with what Node printed for it.
func TestNodeScripts(t *testing.T) {
	files, err := filepath.Glob("testdata/node/*/*.[jt]s")
	if err != nil || len(files) == 0 {
		t.Fatal("no scripts found", err)
	}
	for _, file := range files {
		base := strings.TrimSuffix(file, filepath.Ext(file))
		t.Run(filepath.Base(filepath.Dir(file))+"/"+filepath.Base(base), func(t *testing.T) {
			t.Parallel()
			code, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			if *record {
				stdout, failed, _ := underNode(t, string(code))
				if failed {
					t.Fatal("the script fails under Node")
				}
				if err := os.WriteFile(base+".out", []byte(stdout), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			want, err := os.ReadFile(base + ".out")
			if err != nil {
				t.Fatal(err)
			}
			result := run(t,
				jsandbox.Job{Code: string(code), Value: job.IgnoreValue, Limits: jsandbox.Limits{Output: 1 << 20}})
			if result.Error != nil {
				t.Error(result.Error.Backtrace())
			}
			if len(result.Unsupported) > 0 {
				t.Error("unsupported:", result.Unsupported)
			}
			compareLines(t, result.Stdout, string(want))
		})
	}
}
