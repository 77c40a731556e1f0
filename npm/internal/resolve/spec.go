package resolve

import (
	"fmt"
	"strings"

	"github.com/jsandbox/jsandbox/job"
)

// Spec is a parsed dependency: a package, and a range or a dist-tag.
type Spec struct {
	// Name is the package's name in the registry. Under an alias it is not the folder's.
	Name string
	// Text is the range or the tag.
	Text string

	alias    bool
	versions versionRange // nil for a tag
}

const urlSafe = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.!~*'()"

func isURLSafe(text string) bool { return text != "" && strings.Trim(text, urlSafe) == "" }

// ValidName reports whether a package can have this name. A valid name is a safe relative path.
func ValidName(name string) bool {
	if len(name) > 214 {
		return false
	}
	if scoped, ok := strings.CutPrefix(name, "@"); ok {
		scope, rest, _ := strings.Cut(scoped, "/")
		return isURLSafe(scope) && isURLSafe(rest) && rest[0] != '.'
	}
	return isURLSafe(name) && !strings.ContainsAny(name[:1], "._-") && !strings.EqualFold(name, "node_modules")
}

// SplitName splits "name@range", where the name may have a scope.
func SplitName(text string) (name, version string) {
	if text != "" {
		if at := strings.IndexByte(text[1:], '@'); at >= 0 {
			return text[:at+1], text[at+2:]
		}
	}
	return text, ""
}

// ParseSpec reads a dependency as package.json would have it. Its errors are *job.Error.
func ParseSpec(name, text string) (Spec, error) {
	if !ValidName(name) {
		return Spec{}, malformedName(name)
	}
	spec := Spec{Name: name, Text: strings.TrimSpace(text)}
	if target, ok := strings.CutPrefix(spec.Text, "npm:"); ok {
		spec.alias = true
		if spec.Name, spec.Text = SplitName(target); !ValidName(spec.Name) {
			return Spec{}, malformedName(spec.Name)
		}
	}
	if spec.Text == "" {
		spec.Text = "*"
	}
	if strings.ContainsAny(spec.Text, `:/\`) || spec.Text[0] == '.' || strings.HasSuffix(spec.Text, ".tgz") ||
		strings.HasSuffix(spec.Text, ".tar.gz") {
		return Spec{}, job.Errorf(job.CodeInstall,
			"cannot install %s from %.200q: Git, URL and file specifiers are not supported", name, text).
			WithHint("Use a version that is published in the registry, such as ^1.2.0 or latest.")
	}
	if spec.versions = parseRange(spec.Text); spec.versions == nil && (!isURLSafe(spec.Text) || len(spec.Text) > 214) {
		return Spec{}, job.Errorf(job.CodeInstall, "%.200q is not a version, a range or a dist-tag of %s", text, name).
			WithHint("Write it as 1.2.3, ^1.2.0 or latest, or leave it out.")
	}
	return spec, nil
}

func malformedName(name string) error {
	hint := "A name looks like lodash or @scope/name."
	bare, version := SplitName(name)
	parts := strings.SplitN(name, "/", 3)
	switch {
	case strings.HasPrefix(name, "node:"):
		hint = "Node's own modules need no entry in dependencies."
	case ValidName(bare) && version != "":
		hint = fmt.Sprintf(`Give the version apart: {"name": %q, "version": %.100q}.`, bare, version)
	case len(parts) > 1 && ValidName(parts[0]):
		hint = fmt.Sprintf("List the package, %q, and not a path within it.", parts[0])
	case len(parts) > 2 && ValidName(parts[0]+"/"+parts[1]):
		hint = fmt.Sprintf("List the package, %q, and not a path within it.", parts[0]+"/"+parts[1])
	}
	return job.Errorf(job.CodeInstall, "%.220q is not a valid package name", name).WithHint(hint)
}

// Accepts reports whether an installed package satisfies the spec. As in npm, any version satisfies a tag.
func (s Spec) Accepts(name, version string) bool {
	if s.alias && name != s.Name {
		return false
	}
	return s.versions == nil || s.Text == "*" || s.versions.has(version)
}
