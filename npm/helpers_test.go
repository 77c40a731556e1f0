package npm

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm/internal/resolve"
)

type object = map[string]any

// newClient returns a client that does not read the machine's npm configuration.
func newClient(t testing.TB, registry string, options Options) *Client {
	t.Helper()
	options.Registry = registry
	options.Environ = append(options.Environ, "npm_config_fetch_retry_mintimeout=1")
	options.ConfigFiles = append([]string{}, options.ConfigFiles...)
	if options.CacheDir == "" {
		options.CacheDir = t.TempDir()
	}
	client, err := New(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// dependencies reads "a b@^1 @c/d@latest".
func dependencies(list string) (parsed []job.Dependency) {
	for field := range strings.FieldsSeq(list) {
		name, version := resolve.SplitName(field)
		parsed = append(parsed, job.Dependency{Name: name, Version: version})
	}
	return parsed
}

// published reads lines of "name@version needs...", where ^ marks a peer and ? an optional need.
func published(lines ...string) (packages []npmtest.Package) {
	for _, line := range lines {
		id, needs, _ := strings.Cut(line, " ")
		fields := map[string]object{"dependencies": {}, "optionalDependencies": {}, "peerDependencies": {},
			"peerDependenciesMeta": {}}
		for need := range strings.FieldsSeq(needs) {
			name, versions := resolve.SplitName(strings.TrimLeft(need, "^?"))
			switch {
			case strings.HasPrefix(need, "^"):
				fields["peerDependencies"][name] = versions
				fields["peerDependenciesMeta"][name] = object{"optional": need[1] == '?'}
			case strings.HasPrefix(need, "?"):
				fields["optionalDependencies"][name] = versions
			default:
				fields["dependencies"][name] = versions
			}
		}
		p := npmtest.Package{Manifest: object{}}
		p.Name, p.Version = resolve.SplitName(id)
		for field, value := range fields {
			p.Manifest[field] = value
		}
		packages = append(packages, p)
	}
	return packages
}

func tryInstall(t testing.TB, client *Client, list string) (*deps.Tree, error) {
	return driver{client}.Install(t.Context(), dependencies(list), deps.Platform{CPU: "x64"}, nil)
}

func mustInstall(t testing.TB, client *Client, list string) *deps.Tree {
	t.Helper()
	tree, err := tryInstall(t, client, list)
	if err != nil {
		t.Fatalf("installing %s: %v", list, err)
	}
	return tree
}

// layout prints a tree as "a@1.0.0 a>b@2.0.0".
func layout(tree *deps.Tree) string {
	var folders []string
	for _, p := range tree.Packages {
		folders = append(folders, shortPath(p.Path)+"@"+p.Version)
	}
	return strings.Join(folders, " ")
}

func shortPath(path string) string {
	return strings.ReplaceAll(strings.TrimPrefix(path, "node_modules/"), "/node_modules/", ">")
}

func wantLayout(t *testing.T, tree *deps.Tree, want string) {
	t.Helper()
	if got := layout(tree); got != want {
		t.Errorf("the tree is\n%s\nwant\n%s", got, want)
	}
}

func wantInstallError(t *testing.T, err error, parts ...string) {
	t.Helper()
	failure, ok := errors.AsType[*job.Error](err)
	if !ok || failure.Code != job.CodeInstall {
		t.Fatalf("got %#v, want an install error", err)
	}
	for _, part := range parts {
		if text := failure.Message + "\n" + failure.Hint; !strings.Contains(text, part) {
			t.Errorf("%q lacks %q", text, part)
		}
	}
}

func storeEntries(client *Client, folder string) int {
	entries, _ := os.ReadDir(filepath.Join(client.options.CacheDir, "npm", folder))
	return len(entries)
}

func writeFile(t testing.TB, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
