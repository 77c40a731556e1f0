package npm

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/npm/internal/registry"
	"github.com/jsandbox/jsandbox/npm/internal/resolve"
	"github.com/jsandbox/jsandbox/npm/internal/store"
)

// recordFormat changes whenever an old record would be read wrongly.
const recordFormat = 1

// record is a resolved tree as it is kept on disk: a lockfile, in effect.
type record struct {
	Resolved time.Time
	// Postponed is when to try again after a refresh has failed.
	Postponed time.Time `json:",omitzero"`
	Packages  []entry
}

type entry struct {
	Path, Name, Version string
	Tarball             string
	Integrity, Shasum   string `json:",omitempty"`
	Optional            bool   `json:",omitempty"`
	// Info is zero until the package is in the store.
	store.Info
	// stored is the name of the store's copy, once that is known to be sound.
	stored string
}

func newEntry(m *registry.Manifest) entry {
	return entry{Name: m.Name, Version: m.Version, Tarball: m.Dist.Tarball, Integrity: m.Dist.Integrity,
		Shasum: m.Dist.Shasum}
}

func (e *entry) String() string { return e.Name + "@" + e.Version }

func (e *entry) checksum() (store.Checksum, error) {
	sum, err := store.ParseChecksum(e.Integrity, e.Shasum)
	if err != nil {
		err = fmt.Errorf("cannot install %s: %w", e, err)
	}
	return sum, err
}

func newRecord(packages []resolve.Package) *record {
	r := &record{Resolved: time.Now(), Packages: make([]entry, len(packages))}
	for i, p := range packages {
		r.Packages[i] = newEntry(p.Manifest)
		r.Packages[i].Path, r.Packages[i].Optional = p.Path, p.Optional
	}
	return r
}

// parseRecord returns nil for a missing or damaged record.
func parseRecord(data []byte) *record {
	var r record
	if json.Unmarshal(data, &r) != nil || len(r.Packages) == 0 {
		return nil
	}
	return &r
}

func (r *record) expiry(refresh time.Duration) time.Time {
	if !r.Postponed.IsZero() {
		return r.Postponed
	}
	return r.Resolved.Add(refresh)
}

func (r *record) tree(s *store.Store) *deps.Tree {
	tree := &deps.Tree{Packages: make([]deps.Package, len(r.Packages))}
	var content, scripted []string
	for i, e := range r.Packages {
		tree.Packages[i] = deps.Package{
			Path: e.Path, Name: e.Name, Version: e.Version, Key: e.stored, Dir: s.Dir(store.KeyOf(e.stored)),
			Bin: e.Bin, HasInstallScript: e.HasInstallScript, Optional: e.Optional,
		}
		content = append(content, e.Path, e.stored)
		if e.HasBindingGyp && !e.Optional && tree.Native == "" && !r.hasPrebuilt(e.Name) {
			tree.Native = e.Name
		}
		if e.HasInstallScript && !slices.Contains(scripted, e.Name) {
			scripted = append(scripted, e.Name)
		}
	}
	tree.Key = digest(content)
	tree.Summary = fmt.Sprintf("added %d packages", len(r.Packages))
	if len(r.Packages) == 1 {
		tree.Summary = "added 1 package"
	}
	if len(scripted) > 0 {
		tree.Summary += "\nwith install scripts, which never run on the host: " + strings.Join(scripted, ", ")
	}
	return tree
}

// hasPrebuilt reports an addon that comes ready in a package for each platform, such as NAME-linux-x64. Loading that
// signals by itself, so a job that never loads it can do without Docker.
func (r *record) hasPrebuilt(name string) bool {
	return slices.ContainsFunc(r.Packages, func(e entry) bool {
		return e.Optional && strings.HasPrefix(e.Name, name+"-linux-")
	})
}

func digest(value any) string {
	data, _ := json.Marshal(value)
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:20])
}
