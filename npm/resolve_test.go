package npm

import (
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/job"
)

type resolution struct {
	name, install, want string
	packages            []npmtest.Package
}

// resolutions are checked against the real npm too, by TestResolutionsAreNpms.
func resolutions() []resolution {
	tagged := []npmtest.Package{
		{Name: "a", Version: "1.0.0"}, {Name: "a", Version: "1.1.0"},
		{Name: "a", Version: "1.2.0", Tag: "next"}, {Name: "a", Version: "2.0.0-rc.1", Tag: "beta"},
	}
	return []resolution{
		{"latest beats a higher version", "a@^1", "a@1.1.0", tagged},
		{"no version", "a", "a@1.1.0", tagged},
		{"dist-tag", "a@beta", "a@2.0.0-rc.1", tagged},
		{"pre-releases are passed over", "a@>1.1.0", "a@1.2.0", tagged},
		{"unless asked for", "a@^2.0.0-rc.0", "a@2.0.0-rc.1", tagged},
		{"loose spelling", "a@=v1.0.0", "a@1.0.0", tagged},
		{"alias", "b@npm:a@~1.0 a", "a@1.1.0 b@1.0.0", tagged},
		{"deprecated", "a@1", "a@1.0.0",
			[]npmtest.Package{{Name: "a"}, {Name: "a", Version: "1.1.0", Manifest: object{"deprecated": "no"}}}},
		{"engines", "a@1", "a@1.0.0", []npmtest.Package{{Name: "a"},
			{Name: "a", Version: "1.1.0", Manifest: object{"engines": object{"node": ">=99"}}}}},
		{"scopes", "@s/a", "@s/a@1.0.0 @s/b@1.0.0", published("@s/a @s/b@1", "@s/b")},
		{"nested conflict", "a b", "a@1.0.0 b@1.0.0 b>c@2.0.0 c@1.0.0",
			published("a c@1", "b c@2", "c@1.0.0", "c@2.0.0")},
		{"the root's choice is on top", "a c@2", "a@1.0.0 a>c@1.0.0 c@2.0.0", published("a c@1", "c@1.0.0", "c@2.0.0")},
		{"reuse", "a b", "a@1.0.0 b@1.0.0 c@1.0.0", published("a c@1.0.0", "b c@^1", "c@1.0.0", "c@1.5.0")},
		{"no downgrade to share", "a b", "a@1.0.0 b@1.0.0 b>c@1.0.0 c@1.5.0",
			published("a c@^1", "b c@1.0.0", "c@1.0.0", "c@1.5.0")},
		{"upgrade to share", "a b", "a@1.0.0 b@1.0.0 c@1.5.0", published("a c@^1", "b c@^1.5", "c@1.5.0", "c@1.0.0")},
		{"cycle", "a", "a@1.0.0 b@1.0.0", published("a b@1", "b a@1")},
		{"no shadowing", "a b@2 c@2", "a@1.0.0 a>b@1.0.0 a>b>c@1.0.0 b@2.0.0 c@2.0.0",
			published("a b@1 c@2", "b@1.0.0 c@1", "b@2.0.0", "c@1.0.0", "c@2.0.0")},
		{"peer", "a", "a@1.0.0 p@1.0.0", published("a ^p@1", "p@1.0.0", "p@2.0.0")},
		{"the root's version of a peer", "a p@1.0.0", "a@1.0.0 p@1.0.0", published("a ^p@*", "p@1.0.0", "p@2.0.0")},
		{"a peer narrows the root's range", "a p", "a@1.0.0 p@1.0.0", published("a ^p@1", "p@1.0.0", "p@2.0.0")},
		{"peers agree", "a b", "a@1.0.0 b@1.0.0 p@1.0.0", published("a ^p@*", "b ^p@1", "p@1.0.0", "p@2.0.0")},
		{"a displaced package frees its places", "a b", "a@1.0.0 b@1.0.0 c@1.0.0 d@1.0.0",
			published("a@1.0.0 c@1", "a@2.0.0 c@2", "b d@1", "d ^a@1", "c@1.0.0", "c@2.0.0")},
		{"optional peer", "a", "a@1.0.0", published("a ^?p@1", "p")},
		{"nested with its peer", "a p@2", "a@1.0.0 a>b@1.0.0 a>p@1.0.0 p@2.0.0",
			published("a b@1", "b ^p@1", "p@1.0.0", "p@2.0.0")},
		{"missing optional", "a", "a@1.0.0", published("a ?gone@1")},
		{"optional with a missing need", "a", "a@1.0.0", published("a ?b@1", "b c@1 gone@1", "c")},
		{"bundled", "a", "a@1.0.0", []npmtest.Package{{
			Name: "a", Dependencies: map[string]string{"b": "1"}, Manifest: object{"bundleDependencies": []string{"b"}},
			Files: map[string]string{"node_modules/b/package.json": `{"name":"b","version":"1.0.0"}`},
		}}},
	}
}

func TestResolution(t *testing.T) {
	for _, test := range resolutions() {
		t.Run(test.name, func(t *testing.T) {
			client := newClient(t, npmtest.New(t, test.packages...).URL, Options{})
			wantLayout(t, mustInstall(t, client, test.install), test.want)
		})
	}
}

func TestOptionalPackagesFollowTheTarget(t *testing.T) {
	binary := func(name, os, cpu string, libc ...string) npmtest.Package {
		return npmtest.Package{Name: name, Manifest: object{"os": []string{os}, "cpu": []string{cpu}, "libc": libc},
			Files: map[string]string{"binding.gyp": ""}}
	}
	registry := npmtest.New(t, append(published("a ?gnu@1 ?musl@1 ?arm@1 ?mac@1"),
		binary("gnu", "linux", "x64", "glibc"), binary("musl", "linux", "x64", "musl"),
		binary("arm", "!win32", "arm64"), binary("mac", "darwin", "x64"))...)
	client := newClient(t, registry.URL, Options{})
	for want, target := range map[string]deps.Platform{
		"a@1.0.0 gnu@1.0.0":  {OS: "linux", CPU: "x64", Libc: "glibc"},
		"a@1.0.0 musl@1.0.0": {OS: "linux", CPU: "x64", Libc: "musl"},
		"a@1.0.0 arm@1.0.0":  {OS: "linux", CPU: "arm64", Libc: "glibc"},
	} {
		tree, err := driver{client}.Install(t.Context(), dependencies("a"), target, nil)
		if err != nil {
			t.Fatal(err)
		}
		wantLayout(t, tree, want)
		if tree.Native != "" || tree.Packages[0].Optional || !tree.Packages[1].Optional {
			t.Errorf("an optional binary is misreported: %+v", tree)
		}
	}
	if tree := mustInstall(t, client, "gnu"); tree.Native != "gnu" || !tree.Packages[0].HasInstallScript {
		t.Errorf("a required binding.gyp is not reported: %+v", tree)
	}
	_, err := tryInstall(t, client, "mac")
	wantInstallError(t, err, "mac@1.0.0 is only for darwin")
}

func TestUnresolvable(t *testing.T) {
	registry := npmtest.New(t, published(
		"a@1.0.0", "a@1.4.0", "a@2.0.0", "a@3.0.0", "a@4.0.0", "broken gone@1", "git x@github:x/x", "plugin ^a@1",
		"escape ../x@1",
		"x@1.0.0 y@1", "y@1.0.0 x@2", "x@2.0.0 y@2", "y@2.0.0 x@1")...)
	client := newClient(t, registry.URL, Options{})
	for list, want := range map[string]string{
		"nope":       "the package nope is not in the registry",
		"a@1.5.0":    "no version of a matches 1.5.0; the nearest versions are 1.0.0, 1.4.0, 2.0.0, 3.0.0",
		"a@^9":       "the nearest versions are 2.0.0, 3.0.0, 4.0.0",
		"a@canary":   "latest (4.0.0)",
		"a@^^1":      "is not a version",
		"broken":     "gone is not in the registry (needed by broken@1.0.0)",
		"git":        "Git, URL and file specifiers are not supported (needed by git@1.0.0)",
		"escape":     `"../x" is not a valid package name`,
		"a@file:..":  "not supported",
		"a@user/a":   "not supported",
		"plugin a@2": "plugin@1.0.0 needs a@1 as a peer, which conflicts with a@2.0.0",
		"x@1":        "cycle of conflicting versions",

		"a@https://example.com/a.tgz": "not supported",
	} {
		t.Run(list, func(t *testing.T) {
			_, err := tryInstall(t, client, list)
			wantInstallError(t, err, want)
		})
	}
	asked := len(registry.Requests())
	for name, want := range map[string]string{
		"": "looks like", "../etc": "looks like", "a b": "looks like", "@s": "looks like", "@s/..": "looks like",
		"a?x=1": "looks like",
		"a@1":   `"version": "1"`, "lodash/fp": `"lodash"`, "@s/a/b": `"@s/a"`, "node:fs": "own modules",
	} {
		_, err := client.Install(t.Context(), job.Dependency{Name: name})
		wantInstallError(t, err, "not a valid package name", want)
	}
	if len(registry.Requests()) != asked || storeEntries(client, "packages") != 0 {
		t.Error("a malformed name reached the registry, or a failed resolution the store")
	}

	legacy := newClient(t, registry.URL, Options{Environ: []string{"npm_config_legacy_peer_deps=true"}})
	wantLayout(t, mustInstall(t, legacy, "plugin a@2"), "a@2.0.0 plugin@1.0.0")
}

func TestRules(t *testing.T) {
	registry := npmtest.New(t,
		published("a @s/b@1", "@s/b@1.0.0", "@s/b@1.1.0", "alias c@npm:@s/b@1", "fresh@1.0.0")...)
	registry.Publish(npmtest.Package{Name: "fresh", Version: "1.1.0", Published: time.Now()},
		npmtest.Package{Name: "bundle", Manifest: object{"bundledDependencies": []string{"@s/b"}}})
	cache := t.TempDir()
	for _, test := range []struct {
		options             Options
		install, want, fail string
	}{
		{options: Options{}, install: "a", want: "@s/b@1.1.0 a@1.0.0"},
		{options: Options{Deny: []string{"@s/*"}}, install: "a",
			fail: "@s/b is on the server's deny-list (needed by a@1.0.0)"},
		{options: Options{Deny: []string{"*b"}}, install: "alias", fail: "deny-list"},
		{options: Options{Deny: []string{"@s/b"}}, install: "bundle", fail: "deny-list"},
		{options: Options{Deny: []string{"@s/b@1.1.0"}}, install: "a", want: "@s/b@1.0.0 a@1.0.0"},
		{options: Options{Allow: []string{"a"}}, install: "a", fail: "@s/b is not on the server's allow-list"},
		{options: Options{Allow: []string{"a"}}, install: "a@npm:fresh", fail: "fresh is not on"},
		{options: Options{Allow: []string{"a", "@s/*"}}, install: "a", want: "@s/b@1.1.0 a@1.0.0"},
		{options: Options{MinReleaseAge: time.Hour}, install: "fresh@latest", want: "fresh@1.0.0"},
		{options: Options{MinReleaseAge: time.Hour}, install: "fresh@1.1.0",
			fail: "minimum release age of 1h0m0s; the nearest versions are 1.0.0"},
		{options: Options{MaxPackages: 1}, install: "a", fail: "limit of 1 packages"},
		{options: Options{MaxTreeSize: 3000}, install: "a", fail: "more than the limit"},
	} {
		test.options.CacheDir = cache // what was installed under other rules must not get round these
		tree, err := tryInstall(t, newClient(t, registry.URL, test.options), test.install)
		if test.fail != "" {
			wantInstallError(t, err, test.fail)
		} else if err != nil {
			t.Errorf("%+v: %v", test, err)
		} else {
			wantLayout(t, tree, test.want)
		}
	}
	for _, bad := range []Options{{Deny: []string{"a["}}, {Allow: []string{"a@what"}}, {Registry: "example.com"},
		{Timeout: -1}} {
		if _, err := New(bad); err == nil {
			t.Errorf("New accepts %+v", bad)
		}
	}
}
