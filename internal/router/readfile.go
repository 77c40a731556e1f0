package router

import (
	"path"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// ReadFile returns what a script would read at ./files/name, up to limit bytes.
func (r *Router) ReadFile(filesDir, name string, limit int64) ([]byte, error) {
	space, err := r.newWorkspace(filesDir, r.Limits(), job.Permissions{}, nil)
	if err != nil {
		return nil, err
	}
	defer space.Close()
	view, err := space.Begin(workspace.Run{})
	if err != nil {
		return nil, err
	}
	defer view.Discard()
	guestPath := path.Join(workspace.FilesPath, name)
	info, err := view.Stat(guestPath)
	if err != nil {
		return nil, err
	}
	if info.Size > limit && !info.IsDir() {
		return nil, job.Errorf(job.CodeLimit, "%s is %d bytes, over the limit of %s for one read.", name, info.Size,
			backend.Size(limit))
	}
	return view.ReadFile(guestPath)
}
