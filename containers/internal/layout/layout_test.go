package layout

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/jsandbox/jsandbox/containers/internal/engine"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

func planOf(t *testing.T, host Host, mounts ...workspace.Mount) Layout {
	t.Helper()
	plan, err := Plan(mounts, job.DefaultLimits(), host)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func folderWith(t *testing.T, names ...string) string {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("it depends on POSIX paths and modes")
	}
	dir := t.TempDir()
	for _, name := range names {
		_ = os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755)
		if err := os.WriteFile(filepath.Join(dir, name), nil, 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// large makes a folder too large to copy, without using the space.
func large(t *testing.T, dir string) string {
	t.Helper()
	name := filepath.Join(dir, "sparse")
	if err := errors.Join(os.WriteFile(name, nil, 0o644), os.Truncate(name, MostBytes+1)); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestSmallFoldersAreNeverMounted(t *testing.T) {
	dir := folderWith(t, "a")
	plan := planOf(t, Host{SharesDisk: true, UID: 501},
		workspace.Mount{HostPath: dir, GuestPath: workspace.FilesPath, Read: true, Write: true, FilesDir: true},
		workspace.Mount{HostPath: dir, GuestPath: "/data", Read: true, Write: true},
		workspace.Mount{HostPath: dir + "/a", GuestPath: "/one/a", Read: true})
	want := []Root{
		{Folder: workspace.Dir}, {Folder: "/data", Shared: true}, {Folder: "/one", Only: "a", Shared: true},
		{Folder: workspace.FilesPath, Shared: true},
	}
	if len(plan.Binds) > 0 || len(plan.Mounted) > 0 || !slices.Equal(plan.Roots, want) {
		t.Errorf("got %+v", plan)
	}
}

func TestWhoRunsAndWhatIsMounted(t *testing.T) {
	grant := workspace.Mount{HostPath: large(t, folderWith(t, "a")), GuestPath: "/data", Read: true, Write: true}
	for _, test := range []struct {
		host    Host
		user    string
		mounted bool
	}{
		{Host{SharesDisk: true, UID: 501, GID: 20}, "501:20", true},
		{Host{SharesDisk: true, UID: -1, GID: -1}, defaultUser, true},
		{Host{SharesDisk: true, Rootless: true, UID: 501}, "0:0", true},
		{Host{SharesDisk: true, UID: 0}, defaultUser, false},
		{Host{UID: 501}, defaultUser, false},
	} {
		plan := planOf(t, test.host, grant)
		if plan.User != test.user || len(plan.Binds) == 1 != test.mounted || len(plan.Roots) == 2 == test.mounted {
			t.Errorf("%+v gave %+v", test.host, plan)
		}
	}
}

func TestGrantOfEverythingLeavesTheContainerItsOwn(t *testing.T) {
	root := folderWith(t, "etc/passwd", "usr/bin/node", "usr/share/a", "home/ann/.npmrc", "home/ann/work/a",
		"home/sandbox/a", "run/a", "workspace/a")
	plan := planOf(t, Host{SharesDisk: true, UID: 501},
		workspace.Mount{HostPath: root, GuestPath: "/", Read: true, Write: true,
			Hidden: []string{root + "/home/ann/.npmrc"}})
	want := []engine.Bind{
		{Source: root + "/home/ann/work", Target: "/home/ann/work", Writable: true},
		{Source: root + "/usr/share", Target: "/usr/share", Writable: true},
	}
	if !slices.Equal(plan.Binds, want) || slices.Contains(plan.Seeded, "/tmp") {
		t.Errorf("got %+v", plan)
	}
}

func TestNestedGrants(t *testing.T) {
	dir := folderWith(t, "out/a", "in/a")
	large(t, dir+"/out")
	plan := planOf(t, Host{SharesDisk: true, UID: 501},
		workspace.Mount{HostPath: dir + "/out", GuestPath: "/data/out", Read: true, Write: true},
		workspace.Mount{HostPath: dir + "/in", GuestPath: "/data/in", Read: true},
		workspace.Mount{HostPath: dir + "/absent", GuestPath: "/absent", Read: true},
		workspace.Mount{HostPath: dir, GuestPath: "/data", Read: true})
	if want := []engine.Bind{{Source: dir, Target: "/data"},
		{Source: dir + "/out", Target: "/data/out", Writable: true}}; !slices.Equal(plan.Binds, want) {
		t.Errorf("got %+v", plan.Binds)
	}
}
