package npm

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm/internal/registry"
	"github.com/jsandbox/jsandbox/npm/internal/resolve"
	"github.com/jsandbox/jsandbox/npm/internal/store"
)

const (
	maxDeclarationFile = 4 << 20
	// maxDeclarations is the size up to which the files that the entry refers to are added.
	maxDeclarations = 48 << 10
	// maxFiles and maxFilesSize bound Types.Text and Types.Rest together.
	maxFiles, maxFilesSize = 2000, 8 << 20
)

// Types are a package's TypeScript declarations.
type Types struct {
	// Text is the entry file, then as many of the files that it refers to as fit in 48 KiB, each
	// under a comment with its path. It is empty if there are no declarations.
	Text string
	// Package and Version say where Text is from: the package itself or its @types twin.
	Package, Version string
	// Rest is the text of the files that Text leaves out, up to 8 MiB.
	Rest string
}

// Types reads declarations from a package's tarball, or else from its @types twin, of the same
// major version if there is one.
func (c *Client) Types(ctx context.Context, dependency job.Dependency) (Types, error) {
	return within(ctx, c, func(ctx context.Context) (Types, error) {
		spec, err := resolve.ParseSpec(strings.TrimSpace(dependency.Name), dependency.Version)
		if err != nil {
			return Types{}, err
		}
		m, err := c.choose(ctx, spec.Name, spec.Text)
		if err != nil {
			return Types{}, err
		}
		own, err := c.declarations(ctx, m)
		if err != nil || own.Text != "" {
			return own, err
		}
		major, rest, _ := strings.Cut(m.Version, ".")
		minor, _, _ := strings.Cut(rest, ".")
		twin, err := c.choose(ctx, "@types/"+strings.Replace(strings.TrimPrefix(m.Name, "@"), "/", "__", 1),
			major+"."+minor, major, "latest")
		if _, absent := errors.AsType[*job.Error](err); absent {
			return own, nil
		}
		if err != nil {
			return Types{}, err
		}
		if types, err := c.declarations(ctx, twin); err != nil || types.Text != "" {
			return types, err
		}
		return own, nil
	})
}

// choose returns the version for the first of ranges that has one.
func (c *Client) choose(ctx context.Context, name string, ranges ...string) (m *registry.Manifest, err error) {
	p, err := c.rules.Lookup(ctx, c.registry, name, false)
	if err != nil {
		return nil, err
	}
	for _, text := range ranges {
		var spec resolve.Spec
		if spec, err = resolve.ParseSpec(name, text); err == nil {
			if m, err = c.rules.Pick(p, spec); err == nil {
				break
			}
		}
	}
	return m, err
}

func (c *Client) declarations(ctx context.Context, m *registry.Manifest) (Types, error) {
	e := newEntry(m)
	sum, err := e.checksum()
	if err != nil {
		return Types{}, err
	}
	s, err := c.openStore(ctx)
	if err != nil {
		return Types{}, withoutPath(err)
	}
	lease, err := s.Lease(ctx, []string{sum.Key()})
	if err != nil {
		return Types{}, withoutPath(err)
	}
	defer lease.Release()
	if err := c.fetch(ctx, s, lease, &e, &store.Budget{Limit: c.options.MaxTreeSize}); err != nil {
		return Types{}, err
	}
	c.trimStore(ctx, s, e.Size)
	types := readDeclarations(s.Dir(sum.Key()))
	types.Package, types.Version = m.Name, m.Version
	return types, nil
}

func readDeclarations(dir string) Types {
	var manifest struct {
		Types, Typings, Main string
		Exports              any
	}
	data, _ := store.ReadFile(dir, "package.json", maxDeclarationFile)
	_ = json.Unmarshal(bytes.TrimPrefix(data, []byte("\ufeff")), &manifest) // a field of the wrong type reads as empty
	for _, target := range slices.Concat([]string{manifest.Types, manifest.Typings}, exportTargets(manifest.Exports),
		[]string{manifest.Main, "index"}) {
		if name, text := findDeclaration(dir, target); target != "" && name != "" {
			return withReferences(dir, name, text)
		}
	}
	return Types{}
}

// exportTargets lists the files that "exports" gives for the package itself, types first.
func exportTargets(exports any) (targets []string) {
	switch value := exports.(type) {
	case string:
		return []string{value}
	case []any:
		for _, fallback := range value {
			targets = append(targets, exportTargets(fallback)...)
		}
	case map[string]any:
		preferred := []string{".", "types", "import", "node", "default", "require"}
		others := slices.DeleteFunc(slices.Sorted(maps.Keys(value)), func(key string) bool {
			return strings.HasPrefix(key, ".") || slices.Contains(preferred, key)
		})
		for _, key := range append(preferred, others...) {
			targets = append(targets, exportTargets(value[key])...)
		}
	}
	return targets
}

// findDeclaration returns the file that TypeScript would read for a path.
func findDeclaration(dir, target string) (name, text string) {
	target = path.Clean(target)
	candidates := []string{target + ".d.ts", target + "/index.d.ts"}
	switch extension := path.Ext(target); extension {
	case ".ts", ".mts", ".cts":
		candidates = []string{target, strings.TrimSuffix(target, extension) + ".d" + extension}
	case ".js", ".mjs", ".cjs":
		stem := strings.TrimSuffix(target, extension)
		candidates = append(candidates, stem+".d"+strings.Replace(extension, "j", "t", 1), stem+".d.ts")
	}
	for _, candidate := range candidates {
		if data, err := store.ReadFile(dir, candidate, maxDeclarationFile); err == nil {
			return path.Clean(candidate), strings.ToValidUTF8(string(data), "\ufffd")
		}
	}
	return "", ""
}

// withReferences adds the files that an entry refers to, since many hold nothing but re-exports.
func withReferences(dir, name, text string) Types {
	reference := regexp.MustCompile(
		`(?:from|import|require)[\s(]*["'](\.[^"'\n]*)["']|<reference\s+path=["']([^"'\n]+)["']`)
	type file struct{ name, text string }
	files, seen := []file{{name, text}}, map[string]bool{name: true}
	var omitted []string
	var rest strings.Builder
	size, tried := len(text), map[string]bool{}
	for i := 0; i < len(files); i++ {
		for _, match := range reference.FindAllStringSubmatch(files[i].text, 500) {
			target := path.Join(path.Dir(files[i].name), match[1]+match[2])
			if tried[target] {
				continue
			}
			tried[target] = true
			name, content := findDeclaration(dir, target)
			if name == "" || seen[name] || len(files) >= maxFiles || size+len(content) > maxFilesSize {
				continue
			}
			seen[name], size = true, size+len(content)
			files = append(files, file{name, content})
			if len(text)+len(content) > maxDeclarations {
				omitted = append(omitted, name)
				rest.WriteString(content + "\n")
				continue
			}
			text += "\n// File: " + name + "\n" + content
		}
	}
	if len(omitted) > 0 {
		text += "\n// Among the files left out for size: " + strings.Join(omitted[:min(len(omitted), 30)], ", ") + "\n"
	}
	return Types{Text: text, Rest: rest.String()}
}
