package programs

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"

	"github.com/jsandbox/jsandbox/internal/deps"
)

const lockName = "package-lock.json"

// readLock returns nil if the project has no lock file.
func (n *npm) readLock() (deps.Lock, error) {
	text, err := n.readJSON(path.Join(n.root, lockName))
	switch {
	case err == nil && text == nil && n.verb == "ci":
		return nil, errors.New("code EUSAGE\nThe `npm ci` command can only install with an existing " + lockName +
			". Run npm install to generate one")
	case text == nil || n.declines("package-lock"):
		return nil, err
	}
	lock, err := deps.ParseLock(text)
	if err != nil {
		return nil, fmt.Errorf("code EJSONPARSE\nJSON.parse Invalid %s: %w", lockName, err)
	}
	return lock, nil
}

// checkLock fails npm ci if a dependency has got a version that the lock file does not name.
func checkLock(tree *deps.Tree, lock deps.Lock) error {
	for _, p := range tree.Packages {
		// Optional packages depend on the platform, which here also takes WebAssembly builds.
		if !p.Optional && !slices.Contains(lock[p.Name], p.Version) {
			return fmt.Errorf("code EUSAGE\n`npm ci` can only install packages when your package.json and %s are in "+
				"sync. Update the lock file with `npm install`.\nMissing: %s@%s from lock file",
				lockName, p.Name, p.Version)
		}
	}
	return nil
}

// saveLock writes the lock file, unless the one that is there has served. It has no addresses or checksums,
// which npm fills in from the registry.
func (n *npm) saveLock(tree *deps.Tree, earlier deps.Lock) error {
	isNew := func(p deps.Package) bool { return !slices.Contains(earlier[p.Name], p.Version) }
	if len(n.words) == 0 && earlier != nil && !slices.ContainsFunc(tree.Packages, isNew) {
		return nil
	}
	manifests, err := n.readManifests()
	if err != nil {
		return err
	}
	needed := map[string]bool{}
	markNeeded(manifests, "", needed)
	packages := object{{"", encode(pick(n.manifest, slices.Concat([]string{"name", "version", "license"}, lockedFields,
		[]string{"devDependencies"})))}}
	for _, p := range tree.Packages {
		var entry object
		if path.Base(p.Path) != path.Base(p.Name) {
			entry.set("name", p.Name)
		}
		entry.set("version", p.Version)
		for i, isSet := range []bool{!needed[p.Path], p.HasInstallScript, p.Optional} {
			if isSet {
				entry.set([]string{"dev", "hasInstallScript", "optional"}[i], true)
			}
		}
		if len(p.Bin) > 0 {
			entry.set("bin", p.Bin)
		}
		packages = append(packages, member{p.Path, encode(append(entry, pick(manifests[p.Path], lockedFields)...))})
	}
	lock := object{{"name", encode(cmp.Or(n.manifest.text("name"), path.Base(n.root)))}}
	lock = append(lock, pick(n.manifest, []string{"version"})...)
	lock.set("lockfileVersion", 3)
	lock.set("requires", true)
	lock.set("packages", packages)
	return n.FS.WriteFile(path.Join(n.root, lockName), format(lock, n.manifestText), 0o644)
}

var lockedFields = []string{
	"cpu", "os", "dependencies", "engines", "optionalDependencies", "peerDependencies", "peerDependenciesMeta",
}

func pick(from object, names []string) (picked object) {
	for _, name := range names {
		if value := from.get(name); value != nil {
			picked = append(picked, member{name, value})
		}
	}
	return picked
}

// readManifests returns the package.json of the project, at "", and of each package, at its path.
func (n *npm) readManifests() (map[string]object, error) {
	manifests := map[string]object{"": n.manifest}
	for place := range n.installed() {
		text, err := n.readJSON(path.Join(n.root, place, "package.json"))
		if err != nil {
			return nil, err
		}
		manifests[place], _ = parseObject(text) // A package without one has no dependencies.
	}
	return manifests, nil
}

// runtimeSections list what a package needs outside development.
var runtimeSections = []string{"dependencies", "optionalDependencies", "peerDependencies"}

// findPackage returns where Node would find a package from a folder, or else "".
func findPackage(manifests map[string]object, folder, name string) string {
	for dir := path.Clean(folder); ; dir = path.Dir(dir) {
		place := path.Join(dir, deps.Modules, name)
		if _, found := manifests[place]; found {
			return place
		} else if dir == "." {
			return ""
		}
	}
}

// markNeeded marks what the package in a folder needs outside development.
func markNeeded(manifests map[string]object, folder string, needed map[string]bool) {
	if needed[folder] {
		return
	}
	needed[folder] = true
	for _, section := range runtimeSections {
		for _, dependency := range manifests[folder].child(section) {
			markNeeded(manifests, findPackage(manifests, folder, dependency.name), needed)
		}
	}
}
