package workspace

import (
	"path"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/job"
)

// A symbolic link on the host outlives the job, and other programs will follow it. So a guest may create
// only links that cannot lead out of the folder that holds them, wherever they are moved later. The
// user's own links may lead anywhere. They can be renamed, but are followed only to what is granted.

// CheckLink reports whether the guest may create a link with this target at a clean path without links.
func (f *FS) CheckLink(target, guestPath string) error {
	defer f.lock()()
	if f.w.inFilesDir(guestPath) || !isPrivate(guestPath) && f.w.grantFor(guestPath) != nil {
		_, err := f.hostTarget(target, guestPath)
		return err
	}
	return nil
}

// hostTarget returns the target that a guest's link gets on the host.
func (f *FS) hostTarget(target, guestPath string) (string, error) {
	descends := !strings.ContainsAny(target, `\:`) && !slices.Contains(strings.Split(target, "/"), "..")
	switch {
	case descends && !path.IsAbs(target):
		return target, nil
	case descends && f.w.inFilesDir(guestPath) && within(target, FilesPath):
		return f.w.filesDir.hostPath(target[len(FilesPath):]), nil
	case f.w.inFilesDir(guestPath):
		return "", job.Errorf(job.CodePermission,
			`a link in ./files must have a target in ./files that has no "..", unlike %q`, target).
			WithHint("Give an absolute target such as /workspace/files/a.txt, copy the file, or put the link in /tmp.")
	}
	return "", job.Errorf(job.CodePermission,
		`a link in a granted folder must have a relative target without "..", unlike %q`, target)
}

// targetOf returns a link's target as the guest sees it: FilesDir has another path there.
func (f *FS) targetOf(link place) string {
	if link.grant == nil || link.grant != f.w.filesDir {
		return link.node.target
	}
	return f.w.seenInFilesDir(link.node.target)
}

func (w *Workspace) seenInFilesDir(hostPath string) string {
	for _, spelling := range []string{guestForm(w.filesDir.path), guestForm(w.filesDir.realPath())} {
		if within(hostPath, spelling) {
			return path.Join(FilesPath, hostPath[len(spelling):])
		}
	}
	return hostPath
}

// destination returns the path to follow for a link. One that leaves FilesDir means a place on the host,
// not the guest's working folder or /tmp that the same text would reach.
func (f *FS) destination(link place, want access) (string, error) {
	target := f.targetOf(link)
	if link.grant == nil || link.grant != f.w.filesDir {
		return target, nil
	}
	if !path.IsAbs(target) {
		inFolder := path.Join(path.Dir(link.grant.relative(link.path)), target)
		if !within(inFolder, "..") {
			return target, nil
		}
		target = f.w.seenInFilesDir(path.Join(guestForm(link.grant.realPath()), inFolder))
	}
	f.w.resolveGrants()
	if clean := path.Clean(target); !within(clean, FilesPath) && f.w.grantFor(clean) == nil {
		return "", leadsOutside(want, link.path)
	}
	return target, nil
}
