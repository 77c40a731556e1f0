// Package layout decides how a workspace's host folders get into a container: mounted, or copied
// in and out through the workspace.
//
// FilesDir is copied unless it is large. Granted paths are mounted, unless the engine does not
// share the host's disk or the container's user could not use them.
package layout

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/containers/internal/engine"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

const (
	// What can be copied quickly.
	quickBytes, quickFiles = 64 << 20, 5_000
	// MostBytes bounds the size of what is copied at all.
	MostBytes = 1 << 30
	// MostFiles bounds its number of files and folders.
	MostFiles = 100_000
	// packageRoom is for node_modules, which shares the working folder's file system.
	packageRoom = 2 << 30
	// overshoot lets a folder pass the disk limit, so that the agent sees it passed.
	overshoot = 1 << 20

	defaultUser = "1000:1000"
)

// Layout is a container's file system. All of its paths are the guest's.
type Layout struct {
	User string
	// Scratch maps the folders that live in memory to their greatest size.
	Scratch                    map[string]int64
	Binds                      []engine.Bind
	MaskedFolders, MaskedFiles []string
	// Copied are granted paths that are kept alike on both sides, as the working folder is.
	Copied []string
	// Seeded are the guest's own folders that are only copied in, once.
	Seeded []string
	// MountedFilesDir is FilesDir on the host, if it is among Binds.
	MountedFilesDir string
	// Readable, Writable and Hidden say what a script is refused.
	Readable, Writable, Hidden []string
}

// Host is what matters of the machine and its engine.
type Host struct {
	// SharesDisk reports that the engine can mount the host's folders.
	SharesDisk, Rootless bool
	// UID and GID own the server's files. Both are negative where the engine hides ownership.
	UID, GID int
}

// ThisHost describes this process beside an engine.
func ThisHost(facts *engine.Facts) Host {
	host := Host{SharesDisk: facts.Local, Rootless: facts.Rootless, UID: -1, GID: -1}
	if runtime.GOOS == "linux" {
		host.UID, host.GID = os.Getuid(), os.Getgid()
	}
	return host
}

// Plan lays out a container. With quickOnly it fails rather than mount FilesDir or copy slowly.
// Its errors are *job.Error.
func Plan(mounts []workspace.Mount, limits job.Limits, host Host, quickOnly bool) (Layout, error) {
	p := planner{host: host, limits: limits, quickOnly: quickOnly, Layout: Layout{
		User: defaultUser,
		Scratch: map[string]int64{
			workspace.Dir:     limits.Disk + MostBytes + packageRoom,
			workspace.TempDir: limits.Disk + overshoot,
			workspace.HomeDir: limits.Disk + overshoot,
		},
		Seeded: []string{workspace.TempDir, workspace.HomeDir},
	}}
	// Wider paths first, so that a narrower one can tell whether it is covered.
	mounts = slices.Clone(mounts)
	slices.SortStableFunc(mounts, func(a, b workspace.Mount) int { return len(a.GuestPath) - len(b.GuestPath) })
	for _, m := range mounts {
		if err := p.place(m); err != nil {
			return Layout{}, err
		}
	}
	switch {
	case len(p.Binds) > 0 && host.Rootless:
		p.User = "0:0" // which is the unprivileged user who runs the engine
	case len(p.Binds) > 0 && host.UID > 0:
		p.User = strconv.Itoa(host.UID) + ":" + strconv.Itoa(host.GID)
	}
	return p.Layout, nil
}

type planner struct {
	Layout
	host      Host
	limits    job.Limits
	quickOnly bool
}

func (p *planner) place(m workspace.Mount) error {
	for _, hidden := range m.Hidden {
		p.Hidden = append(p.Hidden, guestPathOf(m, hidden))
	}
	if m.FilesDir {
		return p.placeFilesDir(m)
	}
	if m.Read {
		p.Readable = append(p.Readable, m.GuestPath)
	}
	if m.Write {
		p.Writable = append(p.Writable, m.GuestPath)
	}
	// The workspace would show the host's own files there.
	p.Seeded = slices.DeleteFunc(p.Seeded, func(own string) bool { return own == workspace.TempDir && Within(own, m.GuestPath) })

	info, err := os.Stat(m.HostPath)
	switch {
	case isReserved(m.GuestPath), p.covers(m), err != nil && !m.Write:
	case err != nil:
		p.copy(m.GuestPath, path.Dir(m.GuestPath))
	case p.host.SharesDisk && (p.canUse(m, info) || !p.canCopy(m, MostBytes/2, MostFiles/2)):
		p.bind(m)
	case !p.host.SharesDisk && !p.canCopy(m, quickBytes, quickFiles):
		return TooLarge("The granted path " + m.GuestPath)
	case info.IsDir():
		p.copy(m.GuestPath, m.GuestPath)
	default:
		p.copy(m.GuestPath, path.Dir(m.GuestPath))
	}
	return nil
}

func (p *planner) placeFilesDir(m workspace.Mount) error {
	if fits(m.HostPath, quickBytes, quickFiles) {
		return nil
	}
	if p.quickOnly || !p.host.SharesDisk {
		return TooLarge("FILES_DIR")
	}
	if info, err := os.Stat(m.HostPath); err == nil && (p.canUse(m, info) || !fits(m.HostPath, MostBytes/2, MostFiles/2)) {
		p.MountedFilesDir = m.HostPath
		p.bind(m)
	}
	return nil
}

// TooLarge is the error of files that can be neither copied nor mounted.
func TooLarge(what string) *job.Error {
	return job.Errorf(job.CodeLimit, "%s cannot be mounted in this container, and is more than can be copied into it", what).
		WithHint("Use a folder of under 64 MiB and 5,000 files, or a Docker engine that shares the server's disk.")
}

// covers reports that a wider grant gives all that this one does.
func (p *planner) covers(m workspace.Mount) bool {
	inside := func(folder string) bool { return Within(m.GuestPath, folder) }
	for _, bind := range slices.Backward(p.Binds) {
		if inside(bind.Target) {
			return bind.Writable || !m.Write
		}
	}
	return slices.ContainsFunc(p.Copied, inside)
}

// canUse tells whether the container's user may use a mount. That user is the server's own, unless
// the server is root: no guest is.
func (p *planner) canUse(m workspace.Mount, info fs.FileInfo) bool {
	needed := fs.FileMode(0o004)
	if m.Write {
		needed |= 0o002
	}
	return p.host.UID != 0 || p.host.Rootless || info.Mode()&needed == needed
}

// canCopy is false for files that may be written but not read: the guest would see none, and an
// append would replace one.
func (p *planner) canCopy(m workspace.Mount, bytes int64, files int) bool {
	if !m.Read {
		bytes, files = 0, 1
	}
	return !holdsOwn(m.GuestPath) && fits(m.HostPath, bytes, files)
}

// copy mirrors a path, which lies in or is the given folder.
func (p *planner) copy(name, folder string) {
	inside := func(own string) bool { return Within(folder, own) }
	for own := range p.Scratch {
		if inside(own) && !slices.ContainsFunc(p.Binds, func(b engine.Bind) bool { return inside(b.Target) }) {
			p.Scratch[own] = max(p.Scratch[own], p.limits.Disk+MostBytes)
			p.Copied = append(p.Copied, name)
			return
		}
	}
	hidesMount := name != folder && slices.ContainsFunc(p.Binds, func(b engine.Bind) bool { return inside(b.Target) })
	if !holdsOwn(folder) && !isReserved(folder) && !hidesMount {
		p.Scratch[folder] = p.limits.Disk + MostBytes
		p.Copied = append(p.Copied, name)
	}
}

// bind mounts a path, in parts where the whole would hide what the container needs. A folder above
// a secret is read-only, since the guest could otherwise put a file of its own in the secret's
// place, and its other entries are mounted writable one by one.
func (p *planner) bind(m workspace.Mount) {
	inParts := holdsOwn(m.GuestPath) && (m.GuestPath != workspace.TempDir || !m.Write || len(m.Hidden) > 0)
	if !inParts {
		p.Binds = slices.DeleteFunc(p.Binds, func(b engine.Bind) bool { return b.Target == m.GuestPath })
		p.Binds = append(p.Binds, engine.Bind{Source: m.HostPath, Target: m.GuestPath, Writable: m.Write && len(m.Hidden) == 0})
		delete(p.Scratch, m.GuestPath)
		p.mask(m)
		if !m.Write || len(m.Hidden) == 0 {
			return
		}
	}
	children, _ := os.ReadDir(m.HostPath)
	for _, child := range children {
		part := m
		part.HostPath, part.GuestPath = filepath.Join(m.HostPath, child.Name()), path.Join(m.GuestPath, child.Name())
		part.Hidden = slices.DeleteFunc(slices.Clone(m.Hidden), func(hidden string) bool {
			return !Within(filepath.ToSlash(hidden), filepath.ToSlash(part.HostPath))
		})
		isPlain := child.IsDir() || child.Type().IsRegular()
		if isPlain && !slices.Contains(part.Hidden, part.HostPath) && (m.FilesDir || !isReserved(part.GuestPath)) {
			p.bind(part)
		}
	}
}

func (p *planner) mask(m workspace.Mount) {
	for _, hidden := range m.Hidden {
		name := guestPathOf(m, hidden)
		nested := slices.ContainsFunc(m.Hidden, func(other string) bool {
			return other != hidden && Within(name, guestPathOf(m, other))
		})
		// What a link leads to is hidden under its own name.
		info, err := os.Lstat(hidden)
		switch {
		case nested || err != nil || info.Mode().Type() == fs.ModeSymlink:
		case slices.Contains(p.MaskedFolders, name) || slices.Contains(p.MaskedFiles, name):
		case info.IsDir():
			p.MaskedFolders = append(p.MaskedFolders, name)
		default:
			p.MaskedFiles = append(p.MaskedFiles, name)
		}
	}
}

func guestPathOf(m workspace.Mount, hostPath string) string {
	relative, _ := filepath.Rel(m.HostPath, hostPath)
	return path.Join(m.GuestPath, filepath.ToSlash(relative))
}

// isReserved reports a place where the container's own files must stay.
func isReserved(name string) bool {
	within := func(folder string) bool { return Within(name, folder) }
	return slices.ContainsFunc([]string{workspace.Dir, workspace.HomeDir, "/proc", "/sys", "/dev", "/run", "/var/run"}, within) ||
		slices.Contains([]string{
			"/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc",
			"/usr/bin", "/usr/sbin", "/usr/lib", "/usr/lib64", "/usr/local/bin", "/usr/local/lib",
		}, name)
}

// holdsOwn reports a folder above such a place.
func holdsOwn(name string) bool {
	return slices.Contains([]string{"/", "/home", "/usr", "/usr/local", "/var", workspace.TempDir}, name)
}

// Within reports that a slash-separated path is folder, or beneath it.
func Within(name, folder string) bool {
	rest, found := strings.CutPrefix(name, folder)
	return found && (rest == "" || rest[0] == '/' || folder == "/")
}

// fits walks no further than it must to tell.
func fits(hostPath string, bytes int64, files int) bool {
	_ = filepath.WalkDir(hostPath, func(_ string, each fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := each.Info(); err == nil && info.Mode().IsRegular() {
			bytes -= info.Size()
		}
		if files--; files < 0 || bytes < 0 {
			return fs.SkipAll
		}
		return nil
	})
	return files >= 0 && bytes >= 0
}
