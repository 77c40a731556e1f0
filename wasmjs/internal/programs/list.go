package programs

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jsandbox/jsandbox/internal/sorting"
	"github.com/jsandbox/jsandbox/job"
)

// branch is a line of npm ls, with those beneath it.
type branch struct {
	// place is empty for a package that is not installed. version is then the range that was asked for.
	name, version, place string
	isOptional           bool
	// isDeduped reports that another branch shows the package with its dependencies.
	isDeduped bool
	depth     int
	children  []*branch
}

// list serves npm ls.
func (n *npm) list() error {
	if slices.ContainsFunc(n.words, func(word string) bool { return splitSpec(word).Version != "" }) {
		return lack("npm ls of a version")
	}
	deepest, err := strconv.Atoi(n.flags["depth"])
	if err != nil && (n.has("all") || len(n.words) > 0 || n.flags["depth"] == "Infinity") {
		deepest = math.MaxInt
	}
	root, missing, err := n.growTree(deepest)
	if err != nil {
		return err
	}
	isFound := len(n.words) == 0 || root.keepOnly(n.words)
	if n.has("json") {
		_, _ = n.Stdout.Write(format(root.describe(pick(n.manifest, []string{"version", "name"})), nil))
	} else {
		var text strings.Builder
		if root.draw(&text, ""); len(root.children) == 0 {
			text.WriteString("└── (empty)\n")
		}
		_, _ = fmt.Fprintf(n.Stdout, "%s\n%s\n", strings.TrimSpace(n.identity()+" "+n.root), text.String())
	}
	switch {
	case len(missing) > 0 && isFound:
		return errors.New("code ELSPROBLEMS\n" + strings.Join(missing, "\n"))
	case !isFound:
		return exitStatus(1)
	}
	return nil
}

// growTree goes by levels, so that a package shows its dependencies where it is nearest to the project.
func (n *npm) growTree(deepest int) (root *branch, missing []string, err error) {
	manifests, err := n.readManifests()
	if err != nil {
		return nil, nil, err
	}
	own, err := n.wanted(true)
	root = &branch{depth: -1}
	seen := map[string]bool{}
	for queue := []*branch{root}; len(queue) > 0 && queue[0].depth < deepest; queue = queue[1:] {
		parent, wanted := queue[0], own
		manifest := manifests[parent.place]
		if parent != root {
			wanted = dependenciesOf(manifest)
		}
		optional, peers := manifest.child("optionalDependencies"), manifest.child("peerDependenciesMeta")
		for _, d := range wanted {
			b := &branch{name: d.Name, version: d.Version, depth: parent.depth + 1}
			b.place = findPackage(manifests, parent.place, d.Name)
			b.isOptional = optional.get(d.Name) != nil || string(peers.child(d.Name).get("optional")) == "true"
			if b.place != "" {
				b.version, b.isDeduped, seen[b.place] = manifests[b.place].text("version"), seen[b.place], true
			} else if !b.isOptional {
				missing = append(missing, "missing: "+d.Name+"@"+d.Version)
			}
			if parent.children = append(parent.children, b); b.place != "" && !b.isDeduped {
				queue = append(queue, b)
			}
		}
	}
	return root, missing, err
}

func dependenciesOf(manifest object) (all []job.Dependency) {
	for _, section := range runtimeSections {
		for _, listed := range manifest.child(section) {
			all = append(all, job.Dependency{Name: listed.name, Version: object{listed}.text(listed.name)})
		}
	}
	sorting.Stable(all, func(a, b job.Dependency) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(all, func(a, b job.Dependency) bool { return a.Name == b.Name })
}

// keepOnly cuts the branches that lead to none of the names, and reports whether anything is left.
func (b *branch) keepOnly(names []string) bool {
	b.children = slices.DeleteFunc(b.children, func(child *branch) bool { return !child.keepOnly(names) })
	return len(b.children) > 0 || b.place != "" && slices.Contains(names, b.name)
}

func (b *branch) draw(text *strings.Builder, indent string) {
	for i, child := range b.children {
		fork, stem, joint, label := "├─", "│ ", "─ ", child.name+"@"+child.version
		if i == len(b.children)-1 {
			fork, stem = "└─", "  "
		}
		switch {
		case len(child.children) > 0:
			joint = "┬ "
		case child.isDeduped:
			label += " deduped"
		case child.place == "" && child.isOptional:
			label = "UNMET OPTIONAL DEPENDENCY " + label
		case child.place == "":
			label = "UNMET DEPENDENCY " + label
		}
		text.WriteString(indent + fork + joint + label + "\n")
		child.draw(text, indent+stem)
	}
}

// describe adds the installed packages beneath the branch to its own fields.
func (b *branch) describe(fields object) object {
	var found object
	for _, child := range b.children {
		if child.place != "" {
			own := object{{"version", encode(child.version)}}
			found = append(found, member{child.name, encode(child.describe(own))})
		}
	}
	if len(found) > 0 {
		fields.set("dependencies", found)
	}
	return fields
}
