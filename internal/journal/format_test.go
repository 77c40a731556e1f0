//go:build unix

package journal

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

// testdata/v1.tar.gz holds a folder as a job left it, and that job's journal in format 1. Never regenerate
// it: users have such journals, and every release must undo them.
func TestFormat1StillOpens(t *testing.T) {
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	dir, err := filepath.EvalSymlinks(t.TempDir())
	check(err)
	check(exec.Command("tar", "-xpzf", "testdata/v1.tar.gz", "-C", dir).Run())
	folder := dir + "/files"
	logs, _ := filepath.Glob(dir + "/store/*/log")
	log, err := os.ReadFile(logs[0])
	check(err)
	check(os.WriteFile(logs[0], bytes.Replace(log, []byte(`"/tmp/f"`), []byte(`"`+folder+`"`), 1), 0o600))
	hashed := folder
	if runtime.GOOS != "linux" {
		hashed = strings.ToLower(folder)
	}
	key := sha256.Sum256([]byte(hashed))
	check(os.MkdirAll(dir+"/cache/undo/v1/folders", 0o700))
	check(os.Rename(dir+"/store", fmt.Sprintf("%s/cache/undo/v1/folders/%x", dir, key[:12])))

	store := NewStore(Options{CacheDir: dir + "/cache", MaxAge: 200 * 365 * 24 * time.Hour})
	_, err = store.Undo(t.Context(), folder, false)
	check(err)
	got := map[string]string{}
	check(filepath.Walk(folder, func(name string, info fs.FileInfo, err error) error {
		description, _ := os.Readlink(name)
		if info.IsDir() {
			description = info.Mode().String()
		} else if info.Mode().IsRegular() {
			content, _ := os.ReadFile(name)
			description = fmt.Sprintf("%s at %d", content, info.ModTime().Unix())
		}
		got[name[len(folder):]] = description
		return err
	}))
	want := map[string]string{
		"": "drwxr-xr-x", "/folder": "drwxr-xr-x", "/empty": "drwxr-xr-x", "/link": "../outside",
		"/overwritten": "old text at 1000", "/appended": "line 1, at 1000", "/deleted": "gone at 1000",
		"/twin": "twin at 1000", "/twin2": "twin at 1000", "/replaced": "replaced at 1000",
		"/folder/inside": "inside at 1000", "/100%": "odd at 1000",
	}
	if !maps.Equal(got, want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func TestALaterFormatIsRefused(t *testing.T) {
	_, _, err := scanLog(strings.NewReader(`{"version":2}`+"\n"), nil)
	if err == nil || !strings.Contains(err.Error(), "later release") {
		t.Error(err)
	}
}
