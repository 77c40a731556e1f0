package npm

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/npmtest"
)

const popular = `lodash dayjs express axios zod chalk commander yargs uuid qrcode cheerio marked js-yaml ajv rxjs
	react-dom jsdom mathjs pdf-lib exceljs sharp esbuild eslint webpack jest vite d3 fastify @babel/core mongoose`

func needRealNpm(t testing.TB) {
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("needs the real npm and its registry: set JSANDBOX_TEST_ALL=1")
	}
}

func realClient(t testing.TB, cache string) *Client {
	client, err := New(Options{CacheDir: cache})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// runNpm runs npm install in a new project, and returns the project's folder and npm's report.
func runNpm(t testing.TB, list string, flags ...string) (dir string, report []byte) {
	t.Helper()
	wanted := map[string]string{}
	for _, each := range dependencies(list) {
		wanted[each.Name] = each.Version
	}
	manifest, _ := json.Marshal(object{"dependencies": wanted})
	command := exec.Command("npm", append([]string{
		"install", "--json", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"}, flags...)...)
	command.Dir = filepath.Dir(writeFile(t, "package.json", string(manifest)))
	var warnings strings.Builder
	command.Stderr = &warnings
	report, err := command.Output()
	if err != nil {
		t.Fatalf("npm: %v\n%s%s", err, &warnings, report)
	}
	return command.Dir, report
}

// npmLayout returns what the real npm installs, less bundled packages, as layout prints it.
func npmLayout(t *testing.T, list string, flags ...string) string {
	dir, report := runNpm(t, list, flags...)
	tree := &deps.Tree{}
	if slices.Contains(flags, "--dry-run") {
		tree.Packages = planned(t, report)
	} else {
		tree.Packages = installed(t, dir)
	}
	slices.SortFunc(tree.Packages, func(a, b deps.Package) int { return strings.Compare(a.Path, b.Path) })
	return layout(tree)
}

func planned(t *testing.T, report []byte) (packages []deps.Package) {
	var plan struct {
		Add []struct{ Path, Version string }
	}
	// Lines for people come first.
	if err := json.Unmarshal(report[max(bytes.IndexByte(report, '{'), 0):], &plan); err != nil {
		t.Fatal(err)
	}
	for _, p := range plan.Add {
		_, path, _ := strings.Cut(filepath.ToSlash(p.Path), "/node_modules/")
		packages = append(packages, deps.Package{Path: "node_modules/" + path, Version: p.Version})
	}
	return packages
}

func installed(t *testing.T, dir string) (packages []deps.Package) {
	var lock struct {
		Packages map[string]struct {
			Version  string
			InBundle bool
		}
	}
	data, _ := os.ReadFile(filepath.Join(dir, "package-lock.json"))
	if err := json.Unmarshal(data, &lock); err != nil {
		t.Fatal(err)
	}
	for path, p := range lock.Packages {
		if _, err := os.Stat(filepath.Join(dir, path)); err == nil && path != "" && !p.InBundle {
			packages = append(packages, deps.Package{Path: path, Version: p.Version})
		}
	}
	return packages
}

func wantSameAsNpm(t *testing.T, client *Client, list string, flags ...string) {
	tree, err := driver{client}.Install(t.Context(), dependencies(list), deps.Platform{}, nil)
	if err != nil {
		t.Fatal(err)
	}
	ours, npms := strings.Fields(layout(tree)), strings.Fields(npmLayout(t, list, flags...))
	only := func(a, b []string) []string {
		return slices.DeleteFunc(slices.Clone(a), func(folder string) bool { return slices.Contains(b, folder) })
	}
	if !slices.Equal(ours, npms) {
		t.Errorf("only ours: %v\nonly npm's: %v", only(ours, npms), only(npms, ours))
	}
}

func TestPopularPackagesResolveAsInNpm(t *testing.T) {
	needRealNpm(t)
	t.Parallel()
	client := realClient(t, t.TempDir())
	// Unpacking would take most of npm's time, and changes nothing of its layout. We do unpack.
	flags := []string{"--dry-run", "--prefer-offline", "--cache", t.TempDir()}
	t.Run("together", func(t *testing.T) { wantSameAsNpm(t, client, popular, flags...) })
	for name := range strings.FieldsSeq(popular) {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantSameAsNpm(t, client, name, flags...)
		})
	}
}

func TestResolutionsAreNpms(t *testing.T) {
	needRealNpm(t)
	t.Parallel()
	for _, test := range resolutions() {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			if got := npmLayout(t, test.install, "--registry", npmtest.New(t, test.packages...).URL, "--cache",
				t.TempDir()); got != test.want {
				t.Errorf("npm installs %s, and the test expects %s", got, test.want)
			}
		})
	}
}

func TestTheContainersRegistryServesNpm(t *testing.T) {
	needRealNpm(t)
	client := realClient(t, t.TempDir())
	server := httptest.NewServer(driver{client}.Registry())
	defer server.Close()
	wantSameAsNpm(t, client, "qrcode @sindresorhus/is", "--registry", server.URL, "--cache", t.TempDir())
}

// randomRegistry has many conflicts and no cycles: a package needs only those after it in a shuffled order.
func randomRegistry(seed uint64) (lines []string, roots string) {
	random := rand.New(rand.NewPCG(seed, 0))
	names, ranges := strings.Fields("a b c d e f g h"), strings.Fields("1.0.0 ^1.0.0 ^1.1.0 ^2.0.0 * <2 >=1.1.0")
	for i, name := range names {
		names[i] = fmt.Sprint("seed", seed, name)
	}
	random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
	needs := func(among []string) (list string) {
		for _, name := range among {
			if random.IntN(5) < 2 {
				list += " " + name + "@" + ranges[random.IntN(len(ranges))]
			}
		}
		return list
	}
	for i, name := range names {
		for _, version := range []string{"1.0.0", "1.1.0", "2.0.0"} {
			lines = append(lines, name+"@"+version+needs(names[i+1:]))
		}
	}
	return lines, names[0] + needs(names[1:])
}

// The trees share no name, so one project holds them all, and npm starts once.
func TestRandomTreesResolveAsInNpm(t *testing.T) {
	needRealNpm(t)
	t.Parallel()
	var all []string
	var wanted string
	for seed := range uint64(20) {
		lines, roots := randomRegistry(seed)
		all, wanted = append(all, lines...), wanted+" "+roots
	}
	registry := npmtest.New(t, published(all...)...)
	wantSameAsNpm(t, newClient(t, registry.URL, Options{}), wanted, "--registry", registry.URL, "--cache", t.TempDir())
}

func BenchmarkInstall(b *testing.B) {
	needRealNpm(b)
	for _, list := range []string{"lodash", "qrcode", "express", "date-fns"} {
		b.Run(list+"/cold/npm", func(b *testing.B) {
			for b.Loop() {
				runNpm(b, list, "--cache", b.TempDir())
			}
		})
		b.Run(list+"/cold/jsandbox", func(b *testing.B) {
			for b.Loop() {
				mustInstall(b, realClient(b, b.TempDir()), list)
			}
		})
		cache := b.TempDir()
		client := realClient(b, cache)
		mustInstall(b, client, list)
		b.Run(list+"/repeated", func(b *testing.B) {
			for b.Loop() {
				mustInstall(b, client, list)
			}
		})
		b.Run(list+"/repeated-by-a-new-client", func(b *testing.B) {
			for b.Loop() {
				client := realClient(b, cache)
				mustInstall(b, client, list)
				_ = client.Close()
			}
		})
	}
}
