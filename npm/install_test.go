package npm

import (
	"archive/tar"
	"bufio"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/admission"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/internal/npmtest"
	"github.com/jsandbox/jsandbox/job"
)

func isTarball(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, ".tgz") }

func wantFile(t *testing.T, p deps.Package, name, want string) {
	t.Helper()
	if got, err := os.ReadFile(filepath.Join(p.Dir, name)); string(got) != want || err != nil {
		t.Errorf("%s of %s is %q, %v; want %q", name, p.Name, got, err, want)
	}
}

func oneFilePackage() npmtest.Package {
	return npmtest.Package{Name: "a", Files: map[string]string{"lib/index.js": "one"}}
}

func TestInstallUnpacksAndReports(t *testing.T) {
	registry := npmtest.New(t, npmtest.Package{
		Name: "@s/a", Files: map[string]string{"cli.js": "cli"},
		Manifest: object{"bin": object{"a": "./cli.js", "../../b": "../../cli.js", "gone": "gone.js"},
			"scripts": object{"postinstall": "exit 1"}},
	})
	var steps []job.Progress
	tree, err := driver{newClient(t, registry.URL, Options{})}.Install(t.Context(), dependencies("@s/a@9 @s/a"),
		deps.Platform{}, func(p job.Progress) { steps = append(steps, p) })
	if err != nil {
		t.Fatal(err)
	}
	p := tree.Packages[0]
	wantFile(t, p, "cli.js", "cli")
	if !reflect.DeepEqual(p.Bin, map[string]string{"a": "cli.js", "b": "cli.js"}) || !p.HasInstallScript ||
		tree.Native != "" || !strings.HasPrefix(tree.Summary, "added 1 package\n") {
		t.Errorf("got %+v", tree)
	}
	if want := []job.Progress{{Message: "Resolving npm dependencies"},
		{Message: "Installed @s/a@1.0.0", Done: 1, Total: 1}}; !slices.Equal(steps, want) {
		t.Errorf("progress is %v", steps)
	}
}

func TestRepeatNeedsNoNetwork(t *testing.T) {
	registry, cache := npmtest.New(t, published("a b@1", "b")...), t.TempDir()
	client := newClient(t, registry.URL, Options{CacheDir: cache})
	trees := make([]*deps.Tree, 8)
	var installs sync.WaitGroup
	for i := range trees {
		installs.Go(func() { trees[i], _ = tryInstall(t, client, "a") })
	}
	installs.Wait()
	trees = append(trees, mustInstall(t, newClient(t, registry.URL, Options{CacheDir: cache}), "a"))
	for _, tree := range trees {
		if !reflect.DeepEqual(tree, trees[0]) {
			t.Fatalf("got %+v and %+v", tree, trees[0])
		}
	}
	if n := len(registry.Requests()); n != 4 {
		t.Errorf("two packages took %d requests", n)
	}
}

func TestRefreshFallsBackWhenTheRegistryIsDown(t *testing.T) {
	registry := npmtest.New(t, published("a")...)
	client := newClient(t, registry.URL, Options{Refresh: time.Nanosecond})
	mustInstall(t, client, "a")
	registry.Publish(published("a@2.0.0")...)
	wantLayout(t, mustInstall(t, client, "a"), "a@2.0.0")
	registry.Intercept(func(http.ResponseWriter, *http.Request) bool { panic(http.ErrAbortHandler) })
	wantLayout(t, mustInstall(t, client, "a"), "a@2.0.0")
	_, err := tryInstall(t, client, "b")
	wantInstallError(t, err, "cannot reach", "Try again later")
}

func TestRetries(t *testing.T) {
	registry := npmtest.New(t, oneFilePackage())
	var count atomic.Int32
	registry.Intercept(func(w http.ResponseWriter, _ *http.Request) bool {
		status := []int{429, 503, 0, 500, 200, 0}[min(count.Add(1), 6)-1]
		if status != 0 {
			w.Header().Set("Content-Length", "1000") // so that the 200 is a cut download
			w.WriteHeader(status)
		}
		return status != 0
	})
	wantFile(t, mustInstall(t, newClient(t, registry.URL, Options{}), "a").Packages[0], "lib/index.js", "one")
}

func TestAnOutageDoesNotDropOptionalPackages(t *testing.T) {
	registry := npmtest.New(t, published("a ?b@1", "b")...)
	registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if r.URL.Path == "/b" {
			w.WriteHeader(http.StatusBadGateway)
		}
		return r.URL.Path == "/b"
	})
	_, err := tryInstall(t, newClient(t, registry.URL, Options{}), "a")
	wantInstallError(t, err, "cannot look up b", "502")
}

func TestBadTarballs(t *testing.T) {
	with := func(entries ...npmtest.Entry) npmtest.Package {
		return npmtest.Package{Tarball: npmtest.Tarball(append(entries,
			npmtest.Entry{Name: "package/package.json", Content: "{}"})...)}
	}
	swarm := make([]npmtest.Entry, 200)
	for i := range swarm {
		swarm[i].Name = fmt.Sprint("package/", i)
	}
	for name, test := range map[string]struct {
		npmtest.Package
		want string
	}{
		"wrong checksum": {npmtest.Package{Integrity: npmtest.Integrity(nil)},
			"does not match the registry's sha512 checksum"},
		"no checksum": {npmtest.Package{Integrity: "md5-AAAA"}, "no checksum"},
		"dots":        {with(npmtest.Entry{Name: "package/../../../../x"}), "leaves the package"},
		"backslashes": {with(npmtest.Entry{Name: `package\..\..\x`}), "leaves the package"},
		"absolute":    {with(npmtest.Entry{Name: "/package/x"}), "absolute path"},
		"symlink": {with(npmtest.Entry{Name: "package/x", Type: tar.TypeSymlink, Content: ".."}),
			"holds a link"},
		"hard link": {with(npmtest.Entry{Name: "package/x", Type: tar.TypeLink, Content: "../x"}), "holds a link"},
		"pipe":      {with(npmtest.Entry{Name: "package/x", Type: tar.TypeFifo}), "special file"},
		"bomb": {with(npmtest.Entry{Name: "package/x", Content: strings.Repeat("0", 1<<20)}),
			"limit of 0.25 MiB"},
		"empty files": {with(swarm...), "limit of 0.25 MiB"},
		"no tarball":  {npmtest.Package{Tarball: []byte("<html>")}, "damaged"},
		"no manifest": {npmtest.Package{Tarball: npmtest.Tarball()}, "no valid package.json"},
	} {
		t.Run(name, func(t *testing.T) {
			test.Name = "bad"
			client := newClient(t, npmtest.New(t, test.Package, oneFilePackage()).URL, Options{MaxTreeSize: 256 << 10})
			_, err := tryInstall(t, client, "bad")
			wantInstallError(t, err, "bad@1.0.0", test.want)
			if n := storeEntries(client, "packages") + storeEntries(client, "leases") +
				storeEntries(client, "trees"); n != 0 {
				t.Errorf("%d entries were left in the store", n)
			}
			mustInstall(t, client, "a")
		})
	}
}

// halfServed publishes a package whose download stops halfway, where it calls then.
func halfServed(t *testing.T, then func(*http.Request)) *npmtest.Registry {
	tarball := npmtest.Tarball(npmtest.Entry{Name: "package/package.json", Content: "{}"},
		npmtest.Entry{Name: "package/x", Content: "whole"})
	registry := npmtest.New(t, npmtest.Package{Name: "a", Tarball: tarball})
	registry.Intercept(func(w http.ResponseWriter, r *http.Request) bool {
		if isTarball(r) {
			w.Header().Set("Content-Length", fmt.Sprint(len(tarball)))
			_, _ = w.Write(tarball[:len(tarball)/2])
			w.(http.Flusher).Flush()
			then(r)
		}
		return isTarball(r)
	})
	return registry
}

func TestCutDownload(t *testing.T) {
	registry := halfServed(t, func(*http.Request) {})
	client := newClient(t, registry.URL, Options{})
	_, err := tryInstall(t, client, "a")
	wantInstallError(t, err, "a@1.0.0", "was cut short")
	registry.Intercept(nil)
	wantFile(t, mustInstall(t, client, "a").Packages[0], "x", "whole")
}

func TestTimeoutAndCancellation(t *testing.T) {
	stalled := halfServed(t, func(r *http.Request) { <-r.Context().Done() })
	_, err := tryInstall(t, newClient(t, stalled.URL, Options{Timeout: 50 * time.Millisecond}), "a")
	wantInstallError(t, err, "longer than the limit of 50ms")

	ctx, cancel := context.WithCancel(t.Context())
	_, err = newClient(t, halfServed(t, func(*http.Request) { cancel() }).URL, Options{}).Install(ctx,
		dependencies("a")...)
	if failure, ok := errors.AsType[*job.Error](err); !ok || failure.Code != job.CodeCanceled {
		t.Errorf("got %v, want canceled", err)
	}
}

// TestMain lets the test binary be a second process, which installs and waits.
func TestMain(m *testing.M) {
	if len(os.Args) != 4 || os.Args[1] != "hold" {
		os.Exit(m.Run())
	}
	client, _ := New(Options{Registry: os.Args[2], CacheDir: os.Args[3], Environ: []string{}, ConfigFiles: []string{}})
	tree, err := driver{client}.Install(context.Background(), dependencies("a"), deps.Platform{}, nil)
	fmt.Println(err)
	_, _ = os.Stdin.Read(make([]byte, 1))
	runtime.KeepAlive(tree)
}

func startOtherProcess(t *testing.T, registry, cache string) (output *bufio.Reader, kill func()) {
	command := exec.Command(os.Args[0], "hold", registry, cache)
	_, _ = command.StdinPipe()
	stdout, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	kill = sync.OnceFunc(func() { _, _ = command.Process.Kill(), command.Wait() })
	t.Cleanup(kill)
	return bufio.NewReader(stdout), kill
}

func wantPruned(t *testing.T, client *Client, removed, kept int) {
	t.Helper()
	if got, err := client.Prune(t.Context()); err != nil || got.Removed != removed || got.Kept != kept {
		t.Errorf("prune gives %+v, %v; want %d removed and %d kept", got, err, removed, kept)
	}
}

func TestKillInMidInstall(t *testing.T) {
	reached := make(chan struct{})
	registry := halfServed(t, func(r *http.Request) {
		close(reached)
		<-r.Context().Done()
	})
	client := newClient(t, registry.URL, Options{})
	_, kill := startOtherProcess(t, registry.URL, client.options.CacheDir)
	<-reached
	kill()
	if storeEntries(client, "packages") != 0 || storeEntries(client, "leases") != 1 {
		t.Fatal("want only the dead process's lease in the store")
	}
	registry.Intercept(nil)
	tree := mustInstall(t, client, "a")
	wantPruned(t, client, 0, 1)
	wantFile(t, tree.Packages[0], "x", "whole")
	if n := storeEntries(client, "leases"); n != 1 {
		t.Errorf("%d leases are left, want only the live one", n)
	}
	runtime.KeepAlive(tree)
}

func TestPruneSparesWhatIsInUse(t *testing.T) {
	registry := npmtest.New(t, published("a", "b", "c")...)
	client := newClient(t, registry.URL, Options{})
	output, kill := startOtherProcess(t, registry.URL, client.options.CacheDir)
	if line, _ := output.ReadString('\n'); line != "<nil>\n" {
		t.Fatal(line)
	}
	held := mustInstall(t, client, "b").Packages
	mustInstall(t, client, "c")
	wantPruned(t, client, 1, 2)
	kill()
	wantPruned(t, client, 1, 1)
	runtime.KeepAlive(held)
	wantPruned(t, client, 1, 0)
	wantLayout(t, mustInstall(t, client, "a b c"), "a@1.0.0 b@1.0.0 c@1.0.0")
}

func TestSizeCapRemovesTheLeastRecentlyUsed(t *testing.T) {
	registry, cache := npmtest.New(t, published("a", "b", "c")...), t.TempDir()
	dirs := map[string]string{}
	for _, name := range []string{"a", "b", "c"} {
		client := newClient(t, registry.URL, Options{CacheDir: cache, MaxStoreSize: 5000})
		dirs[name] = mustInstall(t, client, name).Packages[0].Dir
		if name == "b" {
			past := time.Now().Add(-time.Hour)
			_ = os.Chtimes(filepath.Join(dirs[name], "..", "info.json"), past, past)
		}
		_ = client.Close()
	}
	for name, dir := range dirs {
		if _, err := os.Stat(dir); (err == nil) != (name != "b") {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestADamagedStoreRepairsItself(t *testing.T) {
	registry, cache := npmtest.New(t, oneFilePackage()), t.TempDir()
	client := newClient(t, registry.URL, Options{CacheDir: cache})
	first := mustInstall(t, client, "a")
	if err := os.Remove(filepath.Join(first.Packages[0].Dir, "..", "info.json")); err != nil {
		t.Fatal(err)
	}
	wantFile(t, mustInstall(t, client, "a").Packages[0], "lib/index.js", "one")

	records, _ := filepath.Glob(filepath.Join(cache, "npm", "trees", "*"))
	_ = os.WriteFile(records[0], []byte(`{"Packages":[`), 0o600)
	wantFile(t, mustInstall(t, newClient(t, registry.URL, Options{CacheDir: cache}), "a").Packages[0], "lib/index.js",
		"one")

	_ = os.RemoveAll(filepath.Join(cache, "npm"))
	wantFile(t, mustInstall(t, client, "a").Packages[0], "lib/index.js", "one")
}

func TestADamagedPackageIsFetchedAgain(t *testing.T) {
	t.Parallel()
	for name, damage := range map[string]func(file string) error{
		"truncated":      func(file string) error { return os.Truncate(file, 0) },
		"missing":        os.Remove,
		"missing folder": func(file string) error { return os.RemoveAll(filepath.Dir(file)) },
		"added":          func(file string) error { return os.WriteFile(file+".js", nil, 0o644) },
		"altered with its time kept": func(file string) error {
			before, _ := os.Stat(file)
			return errors.Join(os.WriteFile(file, []byte("two"), 0o644),
				os.Chtimes(file, time.Time{}, before.ModTime()))
		},
		"without a seal": func(file string) error {
			return os.Remove(filepath.Join(file, "..", "..", "..", "seal.json"))
		},
	} {
		for _, restarts := range []bool{false, true} {
			t.Run(fmt.Sprint(name, ", restart ", restarts), func(t *testing.T) {
				t.Parallel()
				registry, options := npmtest.New(t, oneFilePackage()), Options{CacheDir: t.TempDir()}
				client := newClient(t, registry.URL, options)
				before := mustInstall(t, client, "a")
				time.Sleep(20 * time.Millisecond) // The clock of a file system can be this coarse.
				if err := damage(filepath.Join(before.Packages[0].Dir, "lib", "index.js")); err != nil {
					t.Fatal(err)
				}
				if restarts {
					client = newClient(t, registry.URL, options)
				}
				after := mustInstall(t, client, "a")
				// A client that has just checked a package takes a moment to look again.
				for start := time.Now(); !restarts && after == before && time.Since(start) < 10*time.Second; {
					time.Sleep(10 * time.Millisecond)
					after = mustInstall(t, client, "a")
				}
				if after.Key == before.Key || after.Packages[0].Key == before.Packages[0].Key {
					t.Error("what was cached of the damaged copy would be used again")
				}
				wantFile(t, after.Packages[0], "lib/index.js", "one")
			})
		}
	}
}

func TestASoundPackageWithNewTimesNeedsNoNetwork(t *testing.T) {
	registry, options := npmtest.New(t, oneFilePackage()), Options{CacheDir: t.TempDir()}
	before := mustInstall(t, newClient(t, registry.URL, options), "a")
	registry.Close()
	file := filepath.Join(before.Packages[0].Dir, "lib", "index.js")
	_ = os.Chtimes(file, time.Time{}, time.Unix(1, 0))
	if after := mustInstall(t, newClient(t, registry.URL, options), "a"); after.Key != before.Key {
		t.Error("the tree's key changed")
	}
	_ = os.Truncate(file, 0)
	_, err := tryInstall(t, newClient(t, registry.URL, options), "a")
	wantInstallError(t, err, "the stored copy of a@1.0.0 is damaged, and it cannot be fetched again")
}

func TestWithoutACacheFolder(t *testing.T) {
	registry := npmtest.New(t, oneFilePackage())
	for _, options := range []Options{{NoCache: true}, {CacheDir: writeFile(t, "not-a-folder", "")}} {
		client := newClient(t, registry.URL, options)
		p := mustInstall(t, client, "a").Packages[0]
		wantFile(t, p, "lib/index.js", "one")
		hidden, _ := driver{client}.Secrets()
		if !slices.ContainsFunc(hidden, func(dir string) bool { return strings.HasPrefix(p.Dir, dir) }) {
			t.Errorf("the store %s is not among %v", p.Dir, hidden)
		}
		_ = client.Close()
		if _, err := os.Stat(p.Dir); err == nil {
			t.Error("the temporary store outlives the client")
		}
	}
}

func TestMetadataCountsAgainstTheMemoryBudget(t *testing.T) {
	client := newClient(t, npmtest.New(t, oneFilePackage()).URL, Options{})
	_, err := client.Install(admission.WithAccount(t.Context(), admission.NewBudget(100).Open()), dependencies("a")...)
	if refusal, ok := errors.AsType[*job.Error](err); !ok || refusal.Code != job.CodeBusy {
		t.Errorf("got %v", err)
	}
}
