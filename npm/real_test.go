package npm

import (
	"encoding/json"
	"fmt"
	"maps"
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

// runNpm runs npm install in a new project, and returns the project's folder.
func runNpm(t testing.TB, list string, flags ...string) (string, error) {
	wanted := map[string]string{}
	for _, each := range dependencies(list) {
		wanted[each.Name] = each.Version
	}
	manifest, _ := json.Marshal(object{"dependencies": wanted})
	command := exec.Command("npm",
		append([]string{"install", "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"}, flags...)...)
	command.Dir = filepath.Dir(writeFile(t, "package.json", string(manifest)))
	if output, err := command.CombinedOutput(); err != nil {
		return "", fmt.Errorf("npm: %w\n%s", err, output)
	}
	return command.Dir, nil
}

// npmLayout returns what the real npm installs, less bundled packages, as layout prints it.
func npmLayout(t *testing.T, list string, flags ...string) string {
	dir, err := runNpm(t, list, flags...)
	if err != nil {
		t.Fatal(err)
	}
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
	tree := &deps.Tree{}
	for _, path := range slices.Sorted(maps.Keys(lock.Packages)) {
		if _, err := os.Stat(filepath.Join(dir, path)); err == nil && path != "" && !lock.Packages[path].InBundle {
			tree.Packages = append(tree.Packages, deps.Package{Path: path, Version: lock.Packages[path].Version})
		}
	}
	return layout(tree)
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
	client, cache := realClient(t, t.TempDir()), t.TempDir()
	for name := range strings.FieldsSeq(popular) {
		t.Run(name, func(t *testing.T) { wantSameAsNpm(t, client, name, "--cache", cache) })
	}
	t.Run("together", func(t *testing.T) { wantSameAsNpm(t, client, popular, "--cache", cache) })
}

func TestResolutionsAreNpms(t *testing.T) {
	needRealNpm(t)
	for _, test := range resolutions() {
		t.Run(test.name, func(t *testing.T) {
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

func TestRandomTreesResolveAsInNpm(t *testing.T) {
	needRealNpm(t)
	for seed := range uint64(20) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			lines, roots := randomRegistry(seed)
			registry := npmtest.New(t, published(lines...)...)
			wantSameAsNpm(t, newClient(t, registry.URL, Options{}), roots, "--registry", registry.URL, "--cache",
				t.TempDir())
		})
	}
}

func BenchmarkInstall(b *testing.B) {
	needRealNpm(b)
	for _, list := range []string{"lodash", "qrcode", "express", "date-fns"} {
		b.Run(list+"/cold/npm", func(b *testing.B) {
			for b.Loop() {
				if _, err := runNpm(b, list, "--cache", b.TempDir()); err != nil {
					b.Fatal(err)
				}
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
