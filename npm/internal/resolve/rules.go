package resolve

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jsandbox/jsandbox/internal/wildcard"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm/internal/registry"
)

// Rules say which packages may be installed. The zero value permits all.
type Rules struct {
	allow, deny []pattern
	minAge      time.Duration
	// Preferences are those of the user's .npmrc.
	Preferences Preferences
}

type pattern struct {
	glob     string
	versions versionRange // nil for all
}

// NewRules parses lists of name globs, each with an optional @range.
func NewRules(allow, deny []string, minAge time.Duration) (r Rules, err error) {
	r.minAge = minAge
	if r.allow, err = parsePatterns(allow); err == nil {
		r.deny, err = parsePatterns(deny)
	}
	return r, err
}

func parsePatterns(list []string) (patterns []pattern, err error) {
	for _, text := range list {
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		name, versions := SplitName(text)
		p := pattern{glob: strings.ToLower(name)}
		if versions != "" {
			p.versions = parseRange(versions)
		}
		if wildcard.Check(p.glob) != nil || versions != "" && p.versions == nil {
			return nil, fmt.Errorf("%q is not a package pattern, such as lodash, @scope/* or left-pad@<1.3.0", text)
		}
		patterns = append(patterns, p)
	}
	return patterns, nil
}

// names ignores case, as some registries do.
func (p pattern) names(name string) bool { return wildcard.Match(p.glob, strings.ToLower(name)) }

func (p pattern) covers(name, version string) bool {
	return p.names(name) && (p.versions == nil || p.versions.spans(version))
}

// NeedsDates reports whether the rules need full metadata.
func (r Rules) NeedsDates() bool { return r.minAge > 0 || r.Preferences.needsDates() }

// CheckName refuses a package of which no version may be installed.
func (r Rules) CheckName(name string) error {
	list := ""
	switch {
	case slices.ContainsFunc(r.deny, func(p pattern) bool { return p.versions == nil && p.names(name) }):
		list = "is on the server's deny-list"
	case len(r.allow) > 0 && !slices.ContainsFunc(r.allow, func(p pattern) bool { return p.names(name) }):
		list = "is not on the server's allow-list"
	default:
		return nil
	}
	return job.Errorf(job.CodeInstall, "the package %s %s", name, list).
		WithHint("Use another package, or ask the server's operator to permit this one.")
}

// Objection says why a version may not be installed, or returns "".
func (r Rules) Objection(p *registry.Packument, version string) string {
	covers := func(each pattern) bool { return each.covers(p.Name, version) }
	switch {
	case slices.ContainsFunc(r.deny, covers):
		return "is on the server's deny-list"
	case len(r.allow) > 0 && !slices.ContainsFunc(r.allow, covers):
		return "is not on the server's allow-list"
	case !r.NeedsDates():
		return ""
	}
	switch published, known := p.Published(version); {
	case !known && r.minAge > 0:
		return "has no date in the registry, so the server's minimum release age cannot be checked"
	case !known:
		return "" // npm lets it pass.
	case r.minAge > 0 && time.Since(published) < r.minAge:
		return fmt.Sprintf("is younger than the server's minimum release age of %v", r.minAge)
	default:
		return r.Preferences.objection(p.Name, published)
	}
}
