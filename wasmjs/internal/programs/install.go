package programs

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// install serves npm install, ci, update and uninstall.
func (n *npm) install() error {
	started, isWhole := time.Now(), len(n.words) == 0
	if isWhole {
		if err := cmp.Or(n.needManifest(), n.runIfPresent("preinstall")); err != nil {
			return err
		}
	}
	lock, err := n.readLock()
	if err != nil {
		return err
	}
	var added []job.Dependency
	for _, word := range n.words {
		switch dependency := splitSpec(word); n.verb {
		case "uninstall":
			n.forget(dependency.Name)
		case "update":
			delete(lock, dependency.Name)
		default:
			added = append(added, dependency)
			delete(lock, dependency.Name)
		}
	}
	if isWhole && n.verb == "update" {
		lock = nil
	}
	if n.has("legacy-peer-deps") && !n.isSilent() && n.flags["loglevel"] != "error" {
		_, _ = fmt.Fprintln(n.Stderr, "npm warn --legacy-peer-deps changes nothing here: peers are installed as usual")
	}
	before := n.installed()
	tree, err := n.mount(added, lock)
	if err != nil {
		return err
	}
	if n.verb == "ci" {
		if err := checkLock(tree, lock); err != nil {
			return err
		}
	}
	if !isWhole && n.verb != "update" && !n.declines("save") {
		for _, dependency := range added {
			n.record(dependency, tree)
		}
		if err := n.saveManifest(); err != nil {
			return err
		}
	}
	if n.verb != "ci" && !n.declines("save") && !n.declines("package-lock") && !n.omitsDev() {
		if err := n.saveLock(tree, lock); err != nil {
			return err
		}
	}
	for _, event := range []string{"install", "postinstall", "prepare"} {
		if isWhole && err == nil {
			err = n.runIfPresent(event)
		}
	}
	if err == nil {
		n.summarize(before, tree, time.Since(started))
	}
	return err
}

// splitSpec cuts at the first @ that does not begin a scope.
func splitSpec(text string) job.Dependency {
	if at := strings.IndexByte(text[min(1, len(text)):], '@'); at >= 0 {
		return job.Dependency{Name: text[:at+1], Version: text[at+2:]}
	}
	return job.Dependency{Name: text}
}

func (n *npm) omitsDev() bool {
	return n.flags["include"] != "dev" &&
		(n.flags["omit"] == "dev" || n.has("production") || n.Env["NODE_ENV"] == "production")
}

// wanted lists what package.json asks for.
func (n *npm) wanted(withOptional bool) ([]job.Dependency, error) {
	sections := slices.DeleteFunc(slices.Clone(deps.Sections), func(section string) bool {
		return section == "devDependencies" && n.omitsDev() || section == "optionalDependencies" && !withOptional
	})
	wanted, err := deps.ParseManifest(encode(n.manifest), sections)
	if err != nil {
		return nil, fmt.Errorf("code EJSONPARSE\nThe dependencies in package.json must map names to versions: %w", err)
	}
	return wanted, nil
}

// folder is where the project's packages are mounted, from the working folder.
func (n *npm) folder() string {
	if n.root == workspace.Dir {
		return deps.Modules
	}
	sum := sha256.Sum256([]byte(n.root))
	return fmt.Sprintf("%s/.projects/%x/%[1]s", deps.Modules, sum[:4])
}

// mount installs what package.json names, and more.
func (n *npm) mount(more []job.Dependency, lock deps.Lock) (*deps.Tree, error) {
	for _, field := range []string{"workspaces", "overrides"} {
		if n.manifest.get(field) != nil {
			return nil, lack("the field " + field + " of package.json")
		}
	}
	if err := n.FS.MkdirAll(n.root, 0o755); err != nil {
		return nil, fmt.Errorf("cannot create %s: %w", n.root, err)
	}
	if !n.FS.IsPrivate(n.root) {
		return nil, lack("npm install in a folder of the host")
	}
	attempt := func(withOptional bool) (*deps.Tree, error) {
		wanted, err := n.wanted(withOptional)
		if wanted = append(wanted, more...); err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(wanted, deps.IsFromElsewhere); i >= 0 {
			return nil, lack(fmt.Sprintf("installing %.200s from outside the registry", wanted[i].Name))
		}
		return n.Install(n.ctx, deps.Project{Folder: n.folder(), Wanted: wanted, Locked: lock})
	}
	tree, err := attempt(n.flags["omit"] != "optional")
	if _, failed := errors.AsType[*job.Error](err); failed && len(n.manifest.child("optionalDependencies")) > 0 {
		tree, err = attempt(false)
	}
	if err != nil {
		return nil, err
	}
	// The session moves if it can. If not, it goes on, since many projects never load such a package.
	if tree.Native != "" {
		n.Unsupported("the native module " + tree.Native)
	}
	if err = context.Cause(n.ctx); err != nil || n.root == workspace.Dir {
		return tree, err
	}
	link := path.Join(n.root, deps.Modules)
	if err = n.FS.RemoveAll(link); err == nil && len(tree.Packages) > 0 {
		err = n.FS.Symlink(path.Join(workspace.Dir, n.folder()), link)
	}
	return tree, err
}

// installed returns the project's packages that are mounted now, by their paths from its folder.
func (n *npm) installed() map[string]deps.Package {
	packages := map[string]deps.Package{}
	modules, err := n.FS.Realpath(path.Join(n.root, deps.Modules))
	if tree := n.FS.Packages(); tree != nil && err == nil {
		for _, p := range tree.Packages {
			if rest, ok := strings.CutPrefix(workspace.Dir+"/"+p.Path, modules+"/"); ok && rest[0] != '.' {
				packages[deps.Modules+"/"+rest] = p
			}
		}
	}
	return packages
}

// forget takes a package out of package.json, and returns the section in which it was.
func (n *npm) forget(name string) (was string) {
	for _, section := range deps.Sections {
		if listed := n.manifest.child(section); listed.get(name) != nil {
			listed.remove(name)
			if n.manifest.set(section, listed); len(listed) == 0 && n.verb == "uninstall" {
				n.manifest.remove(section)
			}
			was = section
		}
	}
	return was
}

// record adds an installed package to package.json.
func (n *npm) record(asked job.Dependency, tree *deps.Tree) {
	at := slices.IndexFunc(tree.Packages, func(p deps.Package) bool { return p.Path == deps.Modules+"/"+asked.Name })
	if at < 0 {
		return
	}
	p, section := tree.Packages[at], cmp.Or(n.forget(asked.Name), "dependencies")
	for flag, chosen := range map[string]string{
		"save-dev": "devDependencies", "save-prod": "dependencies", "save-optional": "optionalDependencies",
	} {
		if n.has(flag) {
			section = chosen
		}
	}
	version := "^" + p.Version
	switch {
	case n.has("save-exact"):
		version = p.Version
	case strings.HasPrefix(asked.Version, "~"):
		version = "~" + p.Version
	}
	if p.Name != asked.Name {
		version = "npm:" + p.Name + "@" + version
	}
	listed := n.manifest.child(section)
	listed.set(asked.Name, version)
	n.manifest.set(section, listed)
	for _, other := range deps.Sections {
		if string(n.manifest.get(other)) == "{}" {
			n.manifest.remove(other)
		}
	}
}

func (n *npm) summarize(before map[string]deps.Package, tree *deps.Tree, took time.Duration) {
	var added, changed int
	for _, p := range tree.Packages {
		if old, existed := before[p.Path]; !existed {
			added++
		} else if old.Key != p.Key {
			changed++
		}
	}
	var parts []string
	for i, count := range []int{added, len(before) + added - len(tree.Packages), changed} {
		if verb := []string{"added", "removed", "changed"}[i]; count == 1 {
			parts = append(parts, verb+" 1 package")
		} else if count > 1 {
			parts = append(parts, fmt.Sprintf("%s %d packages", verb, count))
		}
	}
	if took = took.Round(time.Millisecond); took > time.Second {
		took = took.Round(time.Second)
	}
	n.printf("\n%s in %v\n", cmp.Or(strings.Join(parts, ", "), "up to date"), took)
	if _, skipped, found := strings.Cut(tree.Summary, "\n"); found && !n.isSilent() && !n.has("ignore-scripts") {
		_, _ = fmt.Fprintln(n.Stderr, "npm warn packages", skipped)
	}
}
