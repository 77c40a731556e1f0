//go:build unix

package journal

import (
	"cmp"
	"os"
	"path/filepath"
	"testing"
	"time"
)

// The host gives the ID of a deleted file to the next that it creates. That cannot be arranged, so these journals
// claim that a deleted name, which was one of two, had the ID of a file that is in the folder now.
func TestADeletedLinkDoesNotBecomeAnotherFile(t *testing.T) {
	long := time.Unix(1000, 0)
	for name, test := range map[string]struct {
		makeStranger func(path string) error
		tracked      bool
	}{
		"a symbolic link": {func(path string) error { return os.Symlink("x", path) }, true},
		"a file":          {func(path string) error { return os.WriteFile(path, []byte("x"), 0o600) }, true},
		"a file of the same size and time": {func(path string) error {
			return cmp.Or(os.WriteFile(path, []byte("new"), 0o600), os.Chtimes(path, long, long))
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			check := func(errs ...error) {
				t.Helper()
				if err := cmp.Or(errs...); err != nil {
					t.Fatal(err)
				}
			}
			dir := t.TempDir()
			root, err := os.OpenRoot(dir)
			check(err, test.makeStranger(filepath.Join(dir, "stranger")))
			defer root.Close()
			stranger, err := stampAt(root, "stranger")
			e, entryErr := NewStore(Options{CacheDir: t.TempDir()}).newEntry(dir)
			check(err, entryErr)
			defer e.release()

			was := &stamp{ID: stranger.ID, Mode: 0o600, Size: 3, Seconds: long.Unix(), Links: 2}
			removal := record{Op: opRemove, Path: "deleted", Was: was, Kept: keptCopy, At: 1}
			if test.tracked {
				removal.File = 2
				check(e.append(record{Op: opOpen, Path: "deleted", File: 2, Was: was}))
			}
			// The job went on to create a file with that ID, and was killed as it wrote to it.
			killed := fileState{ID: was.ID, Changed: true, Pending: time.Now().UnixNano(), MaxSize: 1}
			check(os.WriteFile(e.keptPath(1), []byte("old"), 0o600), e.writeState(1, &killed),
				e.append(removal, record{Op: opOpen, Path: "created", File: 1}))

			_, err = e.revertAll(t.Context(), root, policy{})
			if content, readErr := root.ReadFile("deleted"); err != nil || string(content) != "old" {
				t.Errorf("got %q, %v, %v", content, err, readErr)
			}
		})
	}
}
