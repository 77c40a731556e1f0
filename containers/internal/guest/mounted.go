package guest

import (
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// largestReturned is the size past which job.File has no Content.
const largestReturned = 8 << 20

// mountedFiles is the state of a FilesDir that is mounted. The guest writes there directly, so its
// changes are found by looking before and after.
type mountedFiles struct {
	dir   string
	files map[string]fileStamp
}

type fileStamp struct {
	size     int64
	modified time.Time
}

func scanMounted(dir string) mountedFiles {
	found := mountedFiles{dir: dir, files: map[string]fileStamp{}}
	if dir == "" {
		return found
	}
	// Through a root, since the guest may be swapping folders for links.
	root, err := os.OpenRoot(dir)
	if err != nil {
		return found
	}
	defer func() { _ = root.Close() }()
	_ = fs.WalkDir(root.FS(), ".", func(name string, each fs.DirEntry, err error) error {
		if err == nil && each.Type().IsRegular() {
			if info, err := each.Info(); err == nil {
				found.files[name] = fileStamp{info.Size(), info.ModTime()}
			}
		}
		return nil
	})
	return found
}

// changes reads through the workspace, which follows no link out and shows no secret.
func (before mountedFiles) changes(files *workspace.FS) []job.File {
	after := scanMounted(before.dir)
	var changed []job.File
	for name := range before.files {
		if _, stays := after.files[name]; !stays {
			changed = append(changed, job.File{Path: name, Change: job.Deleted})
		}
	}
	budget := int64(32 * largestReturned)
	for _, name := range slices.Sorted(maps.Keys(after.files)) {
		was, existed := before.files[name]
		if now := after.files[name]; existed && was.size == now.size && was.modified.Equal(now.modified) {
			continue
		}
		guestPath := path.Join(workspace.FilesPath, name)
		info, err := files.Lstat(guestPath)
		if err != nil || !info.Mode.IsRegular() {
			continue
		}
		file := job.File{Path: name, Change: job.Created, Size: info.Size, HostPath: filepath.Join(before.dir, filepath.FromSlash(name))}
		if existed {
			file.Change = job.Updated
		}
		if info.Size <= min(largestReturned, budget) {
			file.Content, _ = files.ReadFile(guestPath)
			budget -= info.Size
		}
		changed = append(changed, file)
	}
	return changed
}
