package containers_test

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/containers/internal/engine"
	"github.com/jsandbox/jsandbox/containers/internal/guest"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

func testInstaller(t *testing.T) deps.Installer {
	t.Helper()
	return installerOf(t,
		npmtest.Package{Name: "leaf", Files: map[string]string{"index.js": "module.exports = 'leaf 1'"}},
		npmtest.Package{Name: "leaf", Version: "2.0.0",
			Files: map[string]string{"index.js": "module.exports = 'leaf 2'"}},
		npmtest.Package{
			Name: "@scope/tool", Dependencies: map[string]string{"leaf": "1"},
			Manifest: map[string]any{"bin": map[string]string{"tool": "cli.js"}},
			Files: map[string]string{"index.js": "module.exports = require('leaf')",
				"cli.js": "#!/usr/bin/env node\nconsole.log('tool ran')"},
		},
		npmtest.Package{Name: "built",
			Manifest: map[string]any{"scripts": map[string]string{"postinstall": "id -u > ran"}}},
		npmtest.Package{Name: "broken",
			Manifest: map[string]any{"scripts": map[string]string{"install": "echo cannot build; exit 1"}}},
	)
}

func installerOf(t *testing.T, packages ...npmtest.Package) deps.Installer {
	t.Helper()
	registry := npmtest.New(t, packages...)
	client := must(npm.New(npm.Options{Registry: registry.URL, CacheDir: t.TempDir(), Environ: []string{},
		ConfigFiles: []string{}}))
	t.Cleanup(func() { _ = client.Close() })
	return client.InstallerDriver().(deps.Installer)
}

func (b *box) install(installer deps.Installer, wanted ...job.Dependency) {
	b.template.Packages = must(installer.Install(b.t.Context(), wanted, b.container.Platform(), nil))
	b.template.Registry = installer.Registry()
}

// alterPacks replaces text in the stored packs, and leaves their checksums as they were.
func alterPacks(t *testing.T, volume string, tree deps.Tree, text, altered string) {
	t.Helper()
	finder := &engine.Finder{Settings: engine.Settings{Getenv: os.Getenv}}
	defer finder.Close()
	docker := must(finder.Find(t.Context()))
	var files []engine.StoreFile
	for _, each := range tree.Packages {
		var pack strings.Builder
		err := guest.WritePack(&pack, each)
		files = append(files, engine.StoreFile{Name: each.Key, Write: func(out io.Writer) error {
			_, _ = io.WriteString(out, strings.ReplaceAll(pack.String(), text, altered))
			return err
		}})
	}
	if err := docker.Keep(t.Context(), must(docker.Inspect(t.Context(), dockertest.Image())), "test", volume,
		files); err != nil {
		t.Fatal(err)
	}
}

func TestPackages(t *testing.T) {
	t.Parallel()
	volume, installer := dockertest.Volume(t), testInstaller(t)
	docker := dockertest.Backend(t, containers.Options{WarmFor: -1, StoreVolume: volume})
	const show = `console.log(require('@scope/tool'), require('leaf'), require.resolve('leaf'))`
	first := newBox(t, boxOptions{docker: docker})
	first.install(installer, job.Dependency{Name: "@scope/tool"})
	first.run(show).prints("leaf 1 leaf 1 /workspace/node_modules/leaf/index.js")
	first.install(installer, job.Dependency{Name: "@scope/tool"}, job.Dependency{Name: "leaf"})
	first.run(show).prints("leaf 1 leaf 2 /workspace/node_modules/leaf/index.js")
	first.shell(`node_modules/.bin/tool; rm -r node_modules`).prints("tool ran")
	first.shell(`echo "module.exports = 'tampered'" > node_modules/leaf/index.js; ` +
		`ls /run/jsandbox-store/packages 2>/dev/null || echo unlisted`).prints("unlisted")
	first.run(`console.log(require('leaf'))`).prints("tampered")

	tree := *first.template.Packages
	tree.Packages = append([]deps.Package{}, tree.Packages...)
	for i, each := range tree.Packages {
		eventually(t, each.Name+" is in the store", func() bool {
			return first.shell(fmt.Sprintf(`tail -c 100 /run/jsandbox-store/packages/%s | grep -q '"end"'`,
				each.Key)).ExitCode == 0
		})
		tree.Packages[i].Dir = os.DevNull // so that only the store can supply it
	}
	second := newBox(t, boxOptions{docker: docker})
	second.template.Packages = &tree
	second.run(show).prints("leaf 1 leaf 2 /workspace/node_modules/leaf/index.js")

	alterPacks(t, volume, *first.template.Packages, "leaf 2", "leaf X")
	third := newBox(t, boxOptions{docker: docker})
	third.template.Packages = first.template.Packages
	third.run(show).prints("leaf 1 leaf 2 /workspace/node_modules/leaf/index.js")

	_, err := docker.Prune(t.Context())
	wantError(t, err, job.CodeBusy, "in use")
	_ = docker.Close()
	// The engine may still be removing a container that has ended.
	eventually(t, "the store is pruned", func() bool {
		removed, err := docker.Prune(t.Context())
		return removed && err == nil
	})
}

func TestNpmInstallInAShell(t *testing.T) {
	t.Parallel()
	b := newBox(t, boxOptions{})
	b.template.Registry = testInstaller(t).Registry()
	b.shell(`npm install --silent @scope/tool built && ls node_modules/built`).prints("package.json").changes()
	b.run(`console.log(require('@scope/tool'))`).prints("leaf 1")
	b.shell(`npm install --silent leaf@2 && node -p "require('@scope/tool') + ' ' + require('leaf')"`).prints("leaf " +
		"1 leaf 2")
}

func installingBox(t *testing.T, filesDir string) *box {
	t.Helper()
	docker := dockertest.Backend(t, containers.Options{InstallScripts: true, WarmFor: -1})
	return newBox(t, boxOptions{docker: docker, workspace: workspace.Config{FilesDir: filesDir}})
}

func TestInstallScripts(t *testing.T) {
	t.Parallel()
	off, installer := newBox(t, boxOptions{}), testInstaller(t)
	off.install(installer, job.Dependency{Name: "built"}, job.Dependency{Name: "broken"})
	off.shell(`ls node_modules/built`).prints("package.json")

	on := installingBox(t, "")
	on.install(installer, job.Dependency{Name: "built"})
	on.shell(`cat node_modules/built/ran`).prints("1000")
	on.install(installer, job.Dependency{Name: "broken"})
	on.shell(`true`).stops(job.CodeInstall, "cannot build")
	on.shell(`true`).stops(job.CodeInstall, "cannot build")
}
