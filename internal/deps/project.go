package deps

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/sorting"
	"github.com/jsandbox/jsandbox/job"
)

// Modules is where the packages of the working folder itself are mounted.
const Modules = "node_modules"

// Project is what one package.json and its lock file ask for.
type Project struct {
	// Folder is where its packages are mounted: [Modules], or a folder of that name somewhere beneath it.
	Folder string
	Wanted []job.Dependency
	Locked Lock
}

// Lock lists the versions that a lock file names, by package. Only the versions are taken from it:
// addresses and checksums always come from the registry.
type Lock map[string][]string

// Sections are the fields of package.json that list what is installed. Of two entries the later wins.
var Sections = []string{"peerDependencies", "devDependencies", "dependencies", "optionalDependencies"}

// RequiredSections leaves out what a project can do without.
var RequiredSections = Sections[:3:3]

// IsFromElsewhere reports a dependency on a folder, a tarball or a repository, which the installer refuses.
func IsFromElsewhere(d job.Dependency) bool {
	isPath := func(text string) bool {
		return strings.ContainsAny(text, ":/") || strings.HasPrefix(text, ".") || strings.HasSuffix(text, ".tgz")
	}
	return isPath(d.Name) && !strings.HasPrefix(d.Name, "@") ||
		isPath(d.Version) && !strings.HasPrefix(d.Version, "npm:")
}

func decode(text []byte, into any) error {
	return json.Unmarshal(bytes.TrimPrefix(text, []byte("\ufeff")), into)
}

// ParseManifest returns the dependencies that a package.json lists in the given sections.
func ParseManifest(text []byte, sections []string) ([]job.Dependency, error) {
	var fields map[string]json.RawMessage
	if err := decode(text, &fields); err != nil {
		return nil, err
	}
	ranges := map[string]string{}
	for _, section := range sections {
		if listed := fields[section]; listed != nil && string(listed) != "null" {
			if err := json.Unmarshal(listed, &ranges); err != nil {
				return nil, err
			}
		}
	}
	var wanted []job.Dependency
	for _, name := range slices.Sorted(maps.Keys(ranges)) {
		wanted = append(wanted, job.Dependency{Name: name, Version: ranges[name]})
	}
	return wanted, nil
}

// lockEntry is a package in either form of lock file: by path, or nested by name as npm 6 wrote it.
type lockEntry struct {
	Name, Version string
	Packages      map[string]lockEntry
	Dependencies  json.RawMessage
}

// ParseLock reads a package-lock.json.
func ParseLock(text []byte) (Lock, error) {
	var top lockEntry
	if err := decode(text, &top); err != nil {
		return nil, err
	}
	lock := Lock{}
	for path, entry := range top.Packages {
		if at := strings.LastIndex(path, Modules+"/"); at >= 0 {
			lock.add(cmp.Or(entry.Name, path[at+len(Modules)+1:]), entry.Version)
		}
	}
	if top.Packages == nil {
		lock.addNested(top.Dependencies, 0)
	}
	for name, versions := range lock {
		slices.Sort(versions)
		lock[name] = slices.Compact(versions)
	}
	return lock, nil
}

func (l Lock) add(name, version string) {
	if version != "" {
		l[name] = append(l[name], version)
	}
}

func (l Lock) addNested(text json.RawMessage, depth int) {
	const deepest = 16 // Each level parses those beneath it again.
	var entries map[string]lockEntry
	if depth < deepest && json.Unmarshal(text, &entries) == nil {
		for name, entry := range entries {
			l.add(name, entry.Version)
			l.addNested(entry.Dependencies, depth+1)
		}
	}
}

// Join makes one tree of those of several projects, each in its folder. The summary is the first's.
func Join(projects []Project, trees []*Tree) *Tree {
	if len(trees) == 1 && projects[0].Folder == Modules {
		return trees[0]
	}
	joined, keys := &Tree{Summary: trees[0].Summary, Origins: trees}, sha256.New()
	for i, tree := range trees {
		for _, p := range tree.Packages {
			p.Path = projects[i].Folder + strings.TrimPrefix(p.Path, Modules)
			joined.Packages = append(joined.Packages, p)
		}
		joined.Native = cmp.Or(joined.Native, tree.Native)
		keys.Write([]byte(projects[i].Folder + "\x00" + tree.Key + "\x00"))
	}
	sorting.Stable(joined.Packages, func(a, b Package) int { return strings.Compare(a.Path, b.Path) })
	joined.Key = hex.EncodeToString(keys.Sum(nil))
	return joined
}
