package diskcache

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"testing"
)

// The key of a build is sound only while the linker's hash of the executable lies in the part that is read.
func TestTheHeadOfTheExecutableHoldsItsBuildID(t *testing.T) {
	path, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	id, err := exec.CommandContext(t.Context(), "go", "tool", "buildid", path).Output()
	if id = bytes.TrimSpace(id); err != nil || len(id) == 0 {
		t.Fatalf("no build ID: %v", err)
	}
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if head, _ := io.ReadAll(io.LimitReader(file, executableHead)); !bytes.Contains(head, id) {
		t.Errorf("%s is not in the first %d bytes", id, executableHead)
	}
}
