// Package layout decides how a workspace's host folders get into a container: copied through the workspace,
// or mounted.
//
// A copy is preferred, since the workspace then sees every read and journals every write. It is made
// lazily, so its size matters only to programs other than Node, for which all of it must be fetched.
// FilesDir is always copied, and mounted read-only beside that if it is large. A granted path is mounted
// only if it is large, the engine shares the host's disk, and the container's user could use it.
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
	"github.com/jsandbox/jsandbox/internal/sorting"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

const (
	// MostBytes bounds the size of what is copied. assets/agent/files/deliver.ts keeps to it.
	MostBytes = 1 << 30
	// MostFiles bounds its number of files and folders.
	MostFiles = 100_000
	// A path that is only read is mounted past this size, since its mount loses no write from the journal.
	quickBytes, quickFiles = 64 << 20, 5_000
	// packageRoom is for node_modules, which shares the working folder's file system.
	packageRoom = 2 << 30
	// overshoot lets a folder pass the disk limit, so that the agent sees it passed.
	overshoot = 1 << 20

	defaultUser = "1000:1000"
	logPath     = workspace.Dir + "/output.log"
)

// Layout is a container's file system. All of its paths are the guest's.
type Layout struct {
	User string
	// Scratch maps the folders that live in memory to their greatest size.
	Scratch map[string]int64
	Binds   []engine.Bind
	// Mounted names the folders of the workspace that can be read through Binds from the start.
	Mounted []string
	// Gated reports that the container needs a [Gate], behind which FilesDir is mounted.
	Gated bool
	// Roots are kept alike on both sides, but for the Excluded paths.
	Roots    []Root
	Excluded []string
	// Seeded are the guest's own folders that are only copied in, once.
	Seeded []string
	// Readable and Writable are the granted paths.
	Readable, Writable []string
}

// Root is a part of the workspace of which the container keeps a copy. It is RootSpec in
// assets/agent/protocol.ts.
type Root struct {
	Folder string `json:"folder"`
	Only   string `json:"only,omitempty"`
	Shared bool   `json:"shared"`
	Mount  string `json:"mount,omitempty"`
}

// Path returns the topmost path that belongs to the root.
func (r Root) Path() string { return path.Join(r.Folder, r.Only) }

// IsReadOnly reports a granted folder in which the guest may make nothing.
func (l *Layout) IsReadOnly(folder string) bool {
	within := func(granted string) bool { return Within(folder, granted) }
	allows := func(granted string) bool { return within(granted) || path.Dir(granted) == folder }
	isOwn := slices.ContainsFunc([]string{workspace.Dir, workspace.HomeDir}, within) || folder == workspace.TempDir
	return !isOwn && slices.ContainsFunc(l.Readable, within) && !slices.ContainsFunc(l.Writable, allows)
}

// Mounts reports whether any part of a host folder is mounted.
func (l *Layout) Mounts(m workspace.Mount) bool {
	return slices.ContainsFunc(l.Binds, func(bind engine.Bind) bool { return withinOnHost(bind.Source, m.HostPath) })
}

// Hidden lists the secrets beneath mounts by the guest's paths.
func Hidden(mounts []workspace.Mount) []string {
	var hidden []string
	for _, m := range mounts {
		for _, secret := range m.Hidden {
			hidden = append(hidden, guestPathOf(m, secret))
		}
	}
	return hidden
}

// Exposed returns the guest's path of a secret that one of Binds shows, or the empty string. That happens
// only if the secret was named after the layout was made. sealGate is called if the secret is behind the
// gate, and reports whether it is safe there.
func (l *Layout) Exposed(mounts []workspace.Mount, sealGate func() bool) string {
	for _, bind := range l.Binds {
		secret := secretIn(bind, mounts)
		if secret != "" && (!l.Gated || bind.Target != largeFiles || !sealGate()) {
			return secret
		}
	}
	return ""
}

func secretIn(bind engine.Bind, mounts []workspace.Mount) string {
	isGranted := false
	for _, m := range mounts {
		isGranted = isGranted || withinOnHost(bind.Source, m.HostPath)
		for _, secret := range m.Hidden {
			if withinOnHost(secret, bind.Source) || withinOnHost(bind.Source, secret) {
				return guestPathOf(m, secret)
			}
		}
	}
	if !isGranted { // The whole of it has become a secret.
		return bind.Target
	}
	return ""
}

// Host is what matters of the machine and its engine.
type Host struct {
	// SharesDisk reports that the engine can mount the host's folders.
	SharesDisk, Rootless bool
	// EnforcesModes reports that a mounted folder's mode holds in a container, whoever owns the folder.
	EnforcesModes bool
	// UID and GID own the server's files. Both are negative where the engine hides ownership.
	UID, GID int
}

// ThisHost describes this process beside an engine.
func ThisHost(facts *engine.Facts) Host {
	host := Host{SharesDisk: facts.Local, Rootless: facts.Rootless, UID: -1, GID: -1}
	if runtime.GOOS == "linux" {
		host.UID, host.GID = os.Getuid(), os.Getgid()
		host.EnforcesModes = facts.Native && facts.DeniesUserNamespaces
	}
	return host
}

// Plan lays out a container. Its errors are *job.Error.
func Plan(mounts []workspace.Mount, limits job.Limits, host Host) (Layout, error) {
	p := planner{host: host, limits: limits, Layout: Layout{
		User: defaultUser,
		Scratch: map[string]int64{
			workspace.Dir:     limits.Disk + MostBytes + packageRoom,
			workspace.TempDir: limits.Disk + overshoot,
			workspace.HomeDir: limits.Disk + overshoot,
		},
		Roots:    []Root{{Folder: workspace.Dir}},
		Excluded: []string{workspace.ModulesPath, logPath},
		Seeded:   []string{workspace.TempDir, workspace.HomeDir},
	}}
	// Wider paths come first, so that a narrower one can tell whether it is covered.
	mounts = slices.Clone(mounts)
	sorting.Stable(mounts, func(a, b workspace.Mount) int { return len(a.GuestPath) - len(b.GuestPath) })
	for _, m := range mounts {
		if m.FilesDir {
			p.placeFilesDir(m)
		} else if m.Project {
			p.Roots = append(p.Roots, Root{Folder: m.GuestPath, Shared: true})
		} else if err := p.placeGrant(m); err != nil {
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
	host   Host
	limits job.Limits
}

func (p *planner) placeFilesDir(m workspace.Mount) {
	root := Root{Folder: workspace.FilesPath, Shared: true}
	m.Write = false
	if info, err := os.Stat(m.HostPath); err == nil && p.canMount(m, info) {
		// Without a gate the mount costs a guarded job its network, so it is made only where copying would fail.
		gated := p.host.EnforcesModes && len(m.Hidden) == 0
		if gated && !isSmall(m) || !gated && measure(m.HostPath, MostBytes, MostFiles/5).bytes > MostBytes {
			if p.Gated = gated; !gated {
				p.Mounted = append(p.Mounted, m.GuestPath)
			}
			root.Mount, m.GuestPath = largeFiles, largeFiles
			p.bind(m)
		}
	}
	p.Roots = append(p.Roots, root)
}

func (p *planner) placeGrant(m workspace.Mount) error {
	if m.Read {
		p.Readable = append(p.Readable, m.GuestPath)
	}
	if m.Write {
		p.Writable = append(p.Writable, m.GuestPath)
	}
	if Within(workspace.TempDir, m.GuestPath) { // The workspace would show the host's own files there.
		p.Seeded = slices.DeleteFunc(p.Seeded, func(own string) bool { return own == workspace.TempDir })
	}
	info, err := os.Stat(m.HostPath)
	switch {
	case isReserved(m.GuestPath), p.covers(m), err != nil && !m.Write:
	case err != nil:
		p.copy(m, false)
	case holdsOwn(m.GuestPath) && !p.host.SharesDisk:
		return job.Errorf(job.CodeLimit, "the granted path %s cannot be mounted in this container, nor copied over "+
			"the container's own files", m.GuestPath).
			WithHint("Grant a narrower folder, or use a Docker engine that shares the server's disk.")
	case holdsOwn(m.GuestPath), p.canMount(m, info) && !isSmall(m), !p.copy(m, info.IsDir()) && p.host.SharesDisk:
		p.Mounted = append(p.Mounted, m.GuestPath)
		p.bind(m)
	}
	return nil
}

func isSmall(m workspace.Mount) bool {
	most := size{quickBytes, quickFiles}
	if m.Write {
		most = size{MostBytes / 2, MostFiles / 2}
	}
	found := measure(m.HostPath, most.bytes, most.files)
	return found.bytes <= most.bytes && found.files <= most.files
}

// covers reports that a wider grant gives all that this one does.
func (p *planner) covers(m workspace.Mount) bool {
	inside := func(root Root) bool { return root.Shared && Within(m.GuestPath, root.Path()) }
	if slices.ContainsFunc(p.Roots, inside) {
		return true
	}
	for _, bind := range slices.Backward(p.Binds) {
		if Within(m.GuestPath, bind.Target) {
			return bind.Writable || !m.Write
		}
	}
	return false
}

// canMount tells whether the container's user could use a mount. That user is the server's own, unless
// the server is root: no guest is. A path that may be written but not read is never mounted.
func (p *planner) canMount(m workspace.Mount, info fs.FileInfo) bool {
	needed := fs.FileMode(0o004)
	if m.Write {
		needed |= 0o002
	}
	return p.host.SharesDisk && m.Read && (p.host.UID != 0 || p.host.Rootless || info.Mode()&needed == needed)
}

// copy makes a granted path a root, and reports whether the container has a place in memory for it.
func (p *planner) copy(m workspace.Mount, isFolder bool) bool {
	root := Root{Folder: m.GuestPath, Shared: true}
	if !isFolder {
		root.Folder, root.Only = path.Dir(m.GuestPath), path.Base(m.GuestPath)
	}
	inBind := slices.ContainsFunc(p.Binds, func(b engine.Bind) bool { return Within(root.Folder, b.Target) })
	for own := range p.Scratch {
		if Within(root.Folder, own) && !inBind {
			p.Scratch[own] = max(p.Scratch[own], p.limits.Disk+MostBytes)
			p.Roots = append(p.Roots, root)
			return true
		}
	}
	if holdsOwn(root.Folder) || isReserved(root.Folder) || inBind && !isFolder {
		return false
	}
	p.Scratch[root.Folder] = p.limits.Disk + MostBytes
	p.Roots = append(p.Roots, root)
	return true
}

// bind mounts a path, in parts where the whole would hide what the container needs or show a secret. A
// folder above a secret is never mounted, since a mask would not cover a secret that is written or
// replaced later.
func (p *planner) bind(m workspace.Mount) {
	if len(m.Hidden) == 0 && (!holdsOwn(m.GuestPath) || m.GuestPath == workspace.TempDir && m.Write) {
		bind := engine.Bind{Source: m.HostPath, Target: m.GuestPath, Writable: m.Write}
		if info, err := os.Stat(m.HostPath); err == nil && !info.IsDir() {
			bind.Modified = info.ModTime().UnixNano()
		}
		p.Binds = append(slices.DeleteFunc(p.Binds, func(b engine.Bind) bool { return b.Target == m.GuestPath }), bind)
		delete(p.Scratch, m.GuestPath)
		return
	}
	children, _ := os.ReadDir(m.HostPath)
	for _, child := range children {
		part := m
		part.HostPath, part.GuestPath = filepath.Join(m.HostPath, child.Name()), path.Join(m.GuestPath, child.Name())
		part.Hidden = slices.DeleteFunc(slices.Clone(m.Hidden), func(hidden string) bool {
			return !withinOnHost(hidden, part.HostPath)
		})
		isPlain := child.IsDir() || child.Type().IsRegular()
		if isPlain && !slices.Contains(part.Hidden, part.HostPath) && (m.FilesDir || !isReserved(part.GuestPath)) {
			p.bind(part)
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
	trees := []string{workspace.Dir, workspace.HomeDir, "/proc", "/sys", "/dev", "/run", "/var/run"}
	return slices.ContainsFunc(trees, within) || slices.Contains([]string{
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

func withinOnHost(name, folder string) bool {
	return Within(filepath.ToSlash(name), filepath.ToSlash(folder))
}

type size struct {
	bytes int64
	files int
}

// measure stops as soon as it has passed either bound.
func measure(hostPath string, mostBytes int64, mostFiles int) (found size) {
	_ = filepath.WalkDir(hostPath, func(_ string, each fs.DirEntry, err error) error {
		if err != nil {
			return nil
		}
		if info, err := each.Info(); err == nil && info.Mode().IsRegular() {
			found.bytes += info.Size()
		}
		if found.files++; found.files > mostFiles || found.bytes > mostBytes {
			return fs.SkipAll
		}
		return nil
	})
	return found
}
