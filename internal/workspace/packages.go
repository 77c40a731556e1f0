package workspace

import (
	"hash/fnv"
	"io"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/internal/deps"
)

// Packages returns the tree that is node_modules, or nil. It takes no lock. Once another tree has been
// mounted, it never returns the same pointer again.
func (f *FS) Packages() *deps.Tree { return f.packages.Load() }

// Mount makes another tree the read-only node_modules.
func (f *FS) Mount(tree *deps.Tree) {
	defer f.lock()()
	if !f.ended {
		f.mount(tree)
	}
}

func (f *FS) mount(tree *deps.Tree) {
	if old := f.Packages(); tree != nil && len(tree.Packages) == 0 {
		if f.packages.Store(nil); old != nil {
			delete(f.working.children, deps.Modules)
		}
	} else if tree != nil && (old == nil || old.Key != tree.Key) {
		own := *tree
		own.Origins = []*deps.Tree{tree}
		f.packages.Store(&own)
		f.mountPackages()
	}
}

// PackageOf returns the innermost installed package that holds a clean guest path without links,
// and the path within it ("." for the package's own folder). It takes no lock and touches no disk.
func (f *FS) PackageOf(guestPath string) (pkg *deps.Package, relative string, ok bool) {
	// Jobs share what they learn of a package, so ".." must not pass a script's file off as a package's.
	tree := f.Packages()
	if tree == nil || !within(guestPath, ModulesPath) || path.Clean(guestPath) != guestPath {
		return nil, "", false
	}
	name := guestPath[len(Dir)+1:]
	for end := len(name); end > 0; end = strings.LastIndexByte(name[:end], '/') {
		if i, exact := searchPackages(tree, name[:end]); exact {
			if end == len(name) {
				return &tree.Packages[i], ".", true
			}
			return &tree.Packages[i], name[end+1:], true
		}
	}
	return nil, "", false
}

func searchPackages(tree *deps.Tree, name string) (int, bool) {
	return slices.BinarySearchFunc(tree.Packages, name, func(p deps.Package, name string) int {
		return strings.Compare(p.Path, name)
	})
}

// packagesBeneath returns the packages strictly inside a folder.
func (f *FS) packagesBeneath(dir string) []deps.Package {
	first, _ := searchPackages(f.Packages(), dir+"/")
	end, _ := searchPackages(f.Packages(), dir+"0") // '0' follows '/'
	return f.Packages().Packages[first:end]
}

// packageFile returns the host path of a name in node_modules, or "" for one in no package.
func (f *FS) packageFile(name string) string {
	pkg, relative, ok := f.PackageOf(join(Dir, name))
	if !ok {
		return ""
	}
	local, err := filepath.Localize(relative)
	if err != nil {
		return ""
	}
	return filepath.Join(pkg.Dir, local)
}

func (f *FS) packageChild(dir *node, name string) (*node, error) {
	name = join(dir.inPackages, name)
	var n *node
	if _, isPackage := searchPackages(f.Packages(), name); isPackage || len(f.packagesBeneath(name)) > 0 {
		n = f.w.newNode(fs.ModeDir|0o755, dir.born)
	} else if link := f.commandNode(dir, name); link != nil {
		n = link
	} else if hostPath := f.packageFile(name); hostPath != "" {
		info, err := os.Lstat(hostPath)
		if err = fromHost(err); err != nil {
			return nil, unlessAbsent(err)
		}
		if !info.IsDir() && !info.Mode().IsRegular() {
			return nil, nil
		}
		if n = packageNode(name, info); f.isCommand(name) {
			n.mode |= 0o111
		}
	} else {
		return nil, nil
	}
	n.inPackages = name
	return n, nil
}

// packageNode describes a file in the store. Its number comes from its path, so that it is the same in
// every run.
func packageNode(name string, info fs.FileInfo) *node {
	hash := fnv.New64a()
	_, _ = io.WriteString(hash, name)
	when := info.ModTime()
	return &node{metadata: metadata{
		mode: info.Mode() | 0o644, // The store's copy is read-only, and a script's copy of it must not be.
		size: info.Size(), ino: hash.Sum64()>>16 | 1<<49, links: 1,
		accessed: when, modified: when, changed: when, born: when,
	}}
}

func (f *FS) mountPackages() {
	n := f.w.newNode(fs.ModeDir|0o755, f.working.born)
	n.fixed, n.inPackages = true, "node_modules"
	f.working.put(n.inPackages, entry{node: n})
}

func (f *FS) packageNames(dir *node) ([]string, error) {
	names := slices.AppendSeq([]string{".bin"}, maps.Keys(f.commandsIn(dir.inPackages))) // Absent ones are skipped.
	for _, pkg := range f.packagesBeneath(dir.inPackages) {
		name, _, _ := strings.Cut(pkg.Path[len(dir.inPackages)+1:], "/")
		names = append(names, name)
	}
	if hostPath := f.packageFile(dir.inPackages); hostPath != "" {
		entries, err := os.ReadDir(hostPath)
		if err = unlessAbsent(fromHost(err)); err != nil {
			return nil, err
		}
		for _, e := range entries {
			names = append(names, e.Name())
		}
	}
	return names, nil
}

func unlessAbsent(err error) error {
	if hasCode(err, "ENOENT") {
		return nil
	}
	return err
}
