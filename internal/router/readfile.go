package router

import (
	"io"
	"path"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// ReadFile returns what a script would read at ./files/name, up to limit bytes.
func (r *Router) ReadFile(filesDir, name string, limit int64) (content []byte, err error) {
	err = r.inFilesDir(filesDir, name, func(view *workspace.FS, guestPath string, info workspace.Info) (err error) {
		if info.Size > limit && !info.IsDir() {
			return job.Errorf(job.CodeLimit, "%s is %d bytes, over the limit of %s for one read.",
				name, info.Size, backend.Size(limit))
		}
		content, err = view.ReadFile(guestPath)
		return err
	})
	return content, err
}

// ReadFileAt returns up to length bytes of ./files/name from offset on, and the file's size.
func (r *Router) ReadFileAt(filesDir, name string, offset int64, length int) (part []byte, size int64, err error) {
	err = r.inFilesDir(filesDir, name, func(view *workspace.FS, guestPath string, info workspace.Info) error {
		file, err := view.Open(guestPath, workspace.ReadOnly, 0)
		if err != nil {
			return err
		}
		defer file.Close()
		size = info.Size
		part, err = io.ReadAll(io.NewSectionReader(file, offset, int64(length)))
		return err
	})
	return part, size, err
}

// inFilesDir calls use with a script's view of a file, so that the same secrets and links are refused.
func (r *Router) inFilesDir(filesDir, name string, use func(*workspace.FS, string, workspace.Info) error) error {
	space, err := r.newWorkspace(workspace.Config{FilesDir: filesDir, Limits: r.Limits()}, job.Permissions{})
	if err != nil {
		return err
	}
	defer space.Close()
	view, err := space.Begin(workspace.Run{})
	if err != nil {
		return err
	}
	defer view.Discard()
	guestPath := path.Join(workspace.FilesPath, name)
	info, err := view.Stat(guestPath)
	if err != nil {
		return err
	}
	return use(view, guestPath, info)
}
