package workspace

import (
	"context"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/wildcard"
	"github.com/jsandbox/jsandbox/job"
)

// A script that comes from a file sees the folder that holds it, at ProjectPath. That is inside the working
// folder, so that its modules find node_modules, and each of its names is linked from there. Like FilesDir it
// is read only as far as it is used, by both backends.

// ProjectPath is where the guest sees the folder of Config.ScriptFile.
const ProjectPath = Dir + "/.project"

const (
	// maxProjectLinks bounds the names of the folder that are linked from the working folder.
	maxProjectLinks = 5000
	// maxManifest bounds a package.json and a lock file.
	maxManifest = 32 << 20
)

// leftOut matches, in lower case, the names that often hold credentials, and the host's own packages.
var leftOut = []string{
	"node_modules", "*.env", "*.pem", "*.key", "*.p12", "*.pfx", "*.jks", "*.keystore", "*.kdbx", "*.tfstate",
	"*.tfvars", "id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*", "_netrc", "credentials", "credentials.*",
	"secrets", "secrets.*", "client_secret*.json", "service-account*.json",
}

var codeEndings = []string{".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx"}

func isCode(name string) bool {
	return slices.Contains(codeEndings, path.Ext(name)) || path.Base(name) == "package.json"
}

// looksSecret takes one name.
func looksSecret(name string) bool {
	// Windows ignores a trailing dot or space, and knows a file by a short name too.
	isShortName := filepath.Separator == '\\' && strings.Contains(name, "~")
	return isShortName || name[0] == '.' || wildcard.MatchAny(leftOut, strings.TrimRight(strings.ToLower(name), ". "))
}

// isLeftOut spares a module such as credentials.js, without which a project would not run.
func isLeftOut(name string) bool { return looksSecret(name) && (name[0] == '.' || !isCode(name)) }

// isPartOfScript reports a name of the project that can be read without it counting as the user's data.
func isPartOfScript(name string) bool { return isCode(name) && !looksSecret(path.Base(name)) }

// noteRenaming counts a file as read when it gets a name that would pass it off as part of the script.
func (f *FS) noteRenaming(from, to place) {
	if f.w.project != nil && isPartOfScript(to.path) && !isPartOfScript(from.path) && f.isUserData(from.node) {
		f.noteUserRead(from.path)
	}
}

// holdsHome reports the user's home folder and those above it. What lies in their folders is no project.
func holdsHome(dir string) bool {
	home, err := os.UserHomeDir()
	return dir == filepath.Dir(dir) || err == nil && hostWithin(RealPath(home), dir)
}

func newProject(scriptFile string) *grant {
	if scriptFile == "" {
		return nil
	}
	dir := filepath.Dir(RealPath(scriptFile))
	return &grant{hostFolder: hostFolder{path: dir, real: dir}, guestPath: ProjectPath, access: writing}
}

func (w *Workspace) inProject(guestPath string) bool {
	return w.project != nil && within(guestPath, ProjectPath)
}

// mayWriteProject reports a path of the project whose place on the host is granted, or lies in FilesDir.
func (w *Workspace) mayWriteProject(guestPath string) bool {
	hostPath := w.project.hostPath(w.project.relative(guestPath))
	covers := func(g *grant) bool { return g != nil && g.access == writing && hostWithin(hostPath, g.realPath()) }
	return covers(w.filesDir) || slices.ContainsFunc(w.grants, covers)
}

func (f *FS) lookInProject(dir place, guestPath string) (place, error) {
	if guestPath != ProjectPath && isLeftOut(path.Base(guestPath)) {
		return place{path: guestPath}, job.Errorf(job.CodePermission,
			"%q is left out of the files beside the script, since such a name may hold a secret", guestPath).
			WithHint("Grant the file, and name it by its path on the host.")
	}
	p, err := f.lookOnHost(dir, guestPath, f.w.project)
	switch {
	case p.node == nil:
	case guestPath == ProjectPath:
		p.node.fixed = true
	case p.node.mode.IsDir() && holdsHome(f.w.project.path):
		return place{path: guestPath}, job.Errorf(job.CodePermission,
			"%q is left out of the files beside the script, since that lies in or above the home folder", guestPath).
			WithHint("Move the script and its files to a folder of their own.")
	}
	return p, err
}

// ProjectFile returns a file at the top of the project, or nil if there is none. It is for the host's own use.
func (w *Workspace) ProjectFile(name string) []byte {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.projectFile(name)
}

func (w *Workspace) projectFile(name string) []byte {
	if w.project == nil {
		return nil
	}
	file, err := w.openHost(&w.project.hostFolder, name)
	if err != nil {
		return nil
	}
	defer closeQuietly(file)
	info, err := file.Stat()
	if err != nil || info.Size() > maxManifest {
		return nil
	}
	text, _ := readAll(file, info.Size())
	return text
}

// linkProject links the project's names from the working folder. Its package.json is copied, since that decides
// how the script's own imports are resolved.
func (f *FS) linkProject() {
	g := f.w.project
	if g == nil {
		return
	}
	entries, _ := g.entries(context.Background(), ".", maxProjectLinks) // A folder that cannot be listed adds nothing.
	script, now := filepath.Base(RealPath(f.w.config.ScriptFile)), time.Now()
	hidesFolders := holdsHome(g.path)
	for _, e := range entries {
		taken, _ := f.child(f.working, Dir, e.Name)
		// The script is placed under such a name itself.
		isScript := e.Name == script && slices.Contains([]string{"index.js", "index.cjs", "index.mjs"}, script)
		switch {
		case taken != nil || isScript || isLeftOut(e.Name) || f.w.secrets.covers(g.hostPath(e.Name), nil):
		case hidesFolders && e.Type.IsDir():
		case e.Name == path.Base(PackageJSONPath):
			if text := f.w.projectFile(e.Name); text != nil {
				f.provide(f.working, PackageJSONPath, text)
			}
		default:
			link := f.w.newNode(fs.ModeSymlink|0o777, now)
			link.target = join(path.Base(ProjectPath), e.Name)
			link.size = int64(len(link.target))
			f.working.put(e.Name, entry{node: link, edited: true})
		}
	}
}
