package resolve

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"deps.dev/util/semver"

	"github.com/jsandbox/jsandbox/internal/sorting"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm/internal/registry"
)

// nodeVersion is compared with a package's "engines" field. It is the Node whose results scripts get.
const nodeVersion = "24.16.0"

// Pick chooses a version as npm does: the default tag if it fits, or else the highest version,
// preferring those that run on our Node and then those that are not deprecated.
func (r Rules) Pick(p *registry.Packument, spec Spec) (*registry.Manifest, error) {
	permitted := func(version string) bool { return p.Versions[version] != nil && r.Objection(p, version) == "" }
	fits := spec.versions.hasParsed
	if spec.versions == nil {
		tagged := p.Tags[spec.Text]
		if tagged == "" && p.Versions[spec.Text] != nil {
			tagged = spec.Text // a version from before semver was strict, such as 0.4.0rc7
		}
		if permitted(tagged) {
			return p.Manifest(tagged), nil
		}
		ceiling := parseRange("<=" + tagged)
		if tagged == "" || ceiling == nil {
			return nil, job.Errorf(job.CodeInstall, "%s has no version or dist-tag %q", p.Name, spec.Text).
				WithHint(tagsHint(p))
		}
		fits = ceiling.hasParsed
	} else if tagged := p.Tags[cmp.Or(r.Preferences.Tag, "latest")]; permitted(tagged) && spec.Accepts(p.Name, tagged) {
		if m := p.Manifest(tagged); score(m) == bestScore {
			return m, nil
		}
	}

	var best *registry.Manifest
	barred := ""
	for _, version := range slices.Backward(sortedVersions(p, fits)) {
		if objection := r.Objection(p, version); objection != "" {
			if barred == "" {
				barred = p.Name + "@" + version + " " + objection
			}
		} else if m := p.Manifest(version); best == nil || score(m) > score(best) {
			if best = m; score(m) == bestScore {
				break
			}
		}
	}
	switch {
	case best != nil:
		return best, nil
	case barred != "":
		return nil, job.Errorf(job.CodeInstall, "%s%s", barred, r.nearest(p, spec)).WithHint("Ask for another version.")
	}
	return nil, job.Errorf(job.CodeInstall, "no version of %s matches %s%s", p.Name, spec.Text, r.nearest(p, spec)).
		WithHint(tagsHint(p))
}

const bestScore = 3

func score(m *registry.Manifest) int {
	points := 0
	if parseRange(m.Engines["node"]).has(nodeVersion) {
		points += 2
	}
	if !m.IsDeprecated() {
		points++
	}
	return points
}

// sortedVersions returns the versions that keep accepts, lowest first.
func sortedVersions(p *registry.Packument, keep func(*semver.Version) bool) []string {
	type parsed struct {
		text    string
		version *semver.Version
	}
	var kept []parsed
	for text := range p.Versions {
		if version, err := semver.NPM.Parse(text); err == nil && !version.IsWildcard() && keep(version) {
			kept = append(kept, parsed{text, version})
		}
	}
	sorting.Stable(kept, func(a, b parsed) int {
		if order := a.version.Compare(b.version); order != 0 {
			return order
		}
		return strings.Compare(a.text, b.text)
	})
	versions := make([]string, len(kept))
	for i, each := range kept {
		versions[i] = each.text
	}
	return versions
}

// Latest returns the highest permitted release that is not above the latest tag, or "".
func (r Rules) Latest(p *registry.Packument) string {
	m, err := r.Pick(p, Spec{Name: p.Name, Text: "latest"})
	if err != nil {
		return ""
	}
	return m.Version
}

// nearest lists the permitted versions on either side of the one that was asked for.
func (r Rules) nearest(p *registry.Packument, spec Spec) string {
	versions := sortedVersions(p, func(v *semver.Version) bool { return !v.IsPrerelease() })
	if len(versions) == 0 {
		versions = sortedVersions(p, func(*semver.Version) bool { return true })
	}
	versions = slices.DeleteFunc(versions, func(version string) bool { return r.Objection(p, version) != "" })
	if len(versions) == 0 {
		return ""
	}
	at := len(versions)
	wanted, _, _ := strings.Cut(strings.TrimLeft(spec.Text, "^~<>=v "), " ")
	wanted = strings.NewReplacer("x", "0", "X", "0", "*", "0").Replace(wanted)
	if _, err := semver.NPM.Parse(wanted); err == nil {
		at, _ = slices.BinarySearchFunc(versions, wanted, compareVersions)
	}
	return "; the nearest versions are " + strings.Join(versions[max(0, at-3):min(len(versions), at+2)], ", ")
}

func tagsHint(p *registry.Packument) string {
	var tags []string
	for _, tag := range slices.Sorted(maps.Keys(p.Tags)) {
		if tag == "latest" {
			tags = slices.Insert(tags, 0, tag+" ("+p.Tags[tag]+")")
		} else if len(tags) < 8 {
			tags = append(tags, tag+" ("+p.Tags[tag]+")")
		}
	}
	if len(tags) == 0 {
		return "The package may have been unpublished."
	}
	return "Leave the version out, or use a dist-tag: " + strings.Join(tags, ", ") + "."
}
