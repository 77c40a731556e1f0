package resolve

import (
	"slices"
	"strings"

	"deps.dev/util/semver"
)

// versionRange holds the alternatives of a range. They are parsed apart because npm skips one that
// makes no sense, and published packages rely on it: ">=3.0.0 || insiders".
type versionRange []*semver.Constraint

// parseRange returns nil for what is not a range.
func parseRange(text string) (alternatives versionRange) {
	if len(text) > 1024 {
		return nil
	}
	for part := range strings.SplitSeq(text, "||") {
		if part = strings.TrimSpace(part); part == "" || part == "*" {
			anything, _ := semver.NPM.ParseConstraint("*")
			return versionRange{anything}
		}
		if constraint, err := semver.NPM.ParseConstraint(part); err == nil {
			alternatives = append(alternatives, constraint)
		}
	}
	return alternatives
}

func (r versionRange) has(version string) bool {
	parsed, err := semver.NPM.Parse(version)
	return err == nil && r.hasParsed(parsed)
}

func (r versionRange) hasParsed(version *semver.Version) bool {
	return slices.ContainsFunc(r, func(c *semver.Constraint) bool { return c.MatchVersion(version) })
}

// spans is has, but counts every pre-release between the bounds.
func (r versionRange) spans(version string) bool {
	parsed, err := semver.NPM.Parse(version)
	return err == nil &&
		slices.ContainsFunc(r, func(c *semver.Constraint) bool { return c.MatchVersionPrerelease(parsed) })
}

func compareVersions(a, b string) int { return semver.NPM.Compare(a, b) }
