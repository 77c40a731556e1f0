package jsandbox_test

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/dockertest"
)

// fileOperation is one entry of operations in testdata/fileops/operations.js, with its arguments.
type fileOperation struct {
	Name   string `json:"name"`
	Path   string `json:"path"`
	Other  string `json:"other"`
	Text   string `json:"text"`
	Mode   int    `json:"mode"`
	Number int    `json:"number"`
}

// A name that is listed twice is drawn twice as often.
var fileOperationNames = strings.Fields(`write write writeWithMode writeLater create append append truncate
	open open writeOpen writeOpen truncateOpen chmodOpen mkdir mkdir mkdirAll rename rename rename rename renameLater
	copy link link symlink chmod chmod unlink rmdir removeAll read readLater list stat lstat readlink mayWrite`)

// randomPath draws from so few names that operations keep running into one another.
func randomPath(random *rand.Rand) string {
	name := "files"
	for range []int{1, 1, 2, 2, 2, 3}[random.IntN(6)] {
		name += "/" + string(rune('a'+random.IntN(3)))
	}
	return name
}

func randomOperations(random *rand.Rand, count int) []fileOperation {
	operations := make([]fileOperation, count)
	for i := range operations {
		operations[i] = fileOperation{
			Name: fileOperationNames[random.IntN(len(fileOperationNames))],
			Path: randomPath(random), Other: randomPath(random), Text: fmt.Sprintf("<%d>", i),
			Mode: []int{0o644, 0o600, 0o755, 0o640, 0o444, 0o400}[random.IntN(6)], Number: random.IntN(12),
		}
	}
	return operations
}

// userFolder makes the same folder for the same seed: files, folders, both kinds of link, and modes.
func userFolder(t *testing.T, seed uint64) string {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 1))
	top := filepath.Join(t.TempDir(), "files")
	t.Cleanup(func() { walkTree(t, top, func(name string, _ fs.FileInfo) error { return openUp(name) }) })
	var files []string
	var fill func(folder string, depth int) error
	fill = func(folder string, depth int) (err error) {
		err = os.Mkdir(folder, 0o755)
		for _, letter := range []string{"a", "b", "c"} {
			name := filepath.Join(folder, letter)
			switch kind := random.IntN(10) + depth; {
			case kind < 6 && depth < 2:
				mode := []fs.FileMode{0o755, 0o755, 0o700, 0o750, 0o555}[random.IntN(5)]
				err = cmp.Or(err, fill(name, depth+1), os.Chmod(name, mode))
			case kind == 6 && len(files) > 0:
				err = cmp.Or(err, os.Link(files[random.IntN(len(files))], name))
			case kind == 7:
				err = cmp.Or(err, os.Symlink(strings.TrimPrefix(randomPath(random), "files/"), name))
			case kind < 10:
				mode := []fs.FileMode{0o644, 0o644, 0o600, 0o755, 0o444}[random.IntN(5)]
				err = cmp.Or(err, os.WriteFile(name, fmt.Appendf(nil, "user's %d", len(files)), mode))
				files = append(files, name)
			}
		}
		return err
	}
	if err := fill(top, 0); err != nil {
		t.Fatal(err)
	}
	return top
}

func openUp(name string) error {
	if info, err := os.Lstat(name); err != nil || !info.IsDir() {
		return nil
	}
	return os.Chmod(name, 0o755)
}

func walkTree(t *testing.T, top string, visit func(name string, info fs.FileInfo) error) {
	t.Helper()
	err := filepath.Walk(top, func(name string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		return visit(name, info)
	})
	if err != nil {
		t.Fatal(err)
	}
}

// describeTree gives one line for each name: its mode, and its content, its target or the first name of
// the same file.
func describeTree(t *testing.T, top string) string {
	t.Helper()
	var text strings.Builder
	var names []string
	var seen []fs.FileInfo
	walkTree(t, top, func(name string, info fs.FileInfo) (err error) {
		relative, _ := filepath.Rel(top, name)
		if relative == diskFiller {
			return nil
		}
		var content []byte
		if first := slices.IndexFunc(seen, func(each fs.FileInfo) bool { return os.SameFile(each, info) }); first >= 0 {
			content = []byte("the same file as " + names[first])
		} else if info.Mode().Type() == fs.ModeSymlink {
			var target string
			target, err = os.Readlink(name)
			content = []byte(target)
		} else if !info.IsDir() {
			content, err = os.ReadFile(name)
		}
		names, seen = append(names, relative), append(seen, info)
		fmt.Fprintf(&text, "%s %v %q\n", relative, info.Mode(), content)
		return err
	})
	return text.String()
}

func operationsScript(t *testing.T) string {
	t.Helper()
	script, err := os.ReadFile("testdata/fileops/operations.js")
	if err != nil {
		t.Fatal(err)
	}
	return string(script)
}

// nodeOracle is a real Node that performs one operation at a time, so that every state can be looked at.
type nodeOracle struct {
	in  io.Writer
	out *bufio.Scanner
}

// oracleUser stands in for root, who is refused nothing. A script is held to its files' modes.
const oracleUser = 65534

func startNodeOracle(t *testing.T) nodeOracle {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("the oracle must be Node on Linux")
	}
	node, err := exec.LookPath("node")
	if err != nil {
		dockertest.Missing(t, "there is no node on PATH")
	}
	command := exec.CommandContext(t.Context(), node, "-e", "{"+operationsScript(t)+fmt.Sprintf(`
		process.umask(0o022);
		if (process.getuid() === 0) process.setuid(%d);
		(async () => {
			for await (const line of require('node:readline').createInterface({ input: process.stdin })) {
				const operation = JSON.parse(line);
				if (operation.name === 'enter') {
					closeAll();
					process.chdir(operation.path);
				}
				console.log(await perform(operation));
			}
		})()}`, oracleUser))
	in, inErr := command.StdinPipe()
	out, outErr := command.StdoutPipe()
	if err := cmp.Or(inErr, outErr, command.Start()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() })
	return nodeOracle{in, bufio.NewScanner(out)}
}

func (o nodeOracle) perform(t *testing.T, operation fileOperation) string {
	t.Helper()
	if err := json.NewEncoder(o.in).Encode(operation); err != nil || !o.out.Scan() {
		t.Fatalf("Node has ended: %v", err)
	}
	return o.out.Text()
}

// replay returns how each operation went, and the tree that they leave.
func (o nodeOracle) replay(t *testing.T, seed uint64, calls ...[]fileOperation) (results []string, tree string) {
	t.Helper()
	top := userFolder(t, seed)
	if os.Getuid() == 0 {
		walkTree(t, top, func(name string, _ fs.FileInfo) error { return os.Lchown(name, oracleUser, 0) })
		if err := os.Chmod(filepath.Dir(filepath.Dir(top)), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	for _, operations := range calls {
		o.perform(t, fileOperation{Name: "enter", Path: filepath.Dir(top)})
		for _, operation := range operations {
			results = append(results, o.perform(t, operation))
		}
	}
	return results, describeTree(t, top)
}
