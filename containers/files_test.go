package containers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

func TestFilesGoBothWays(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{"in.txt": "in", "old/a b é.txt": "a", "same.txt": "same", "secret": "s"})
	b := newBox(t, boxOptions{workspace: workspace.Config{FilesDir: dir, Hidden: []string{filepath.Join(dir, "secret")}}})
	b.shell(`cd files; ls; cat in.txt; rm -r old; mkdir -p new/deep; printf n > new/deep/n.txt; printf same > same.txt; ln -s /etc/passwd link`).
		prints("in.txt", "old", "same.txt", "in").
		changes("new/deep/n.txt created n", "old/a b é.txt deleted", "same.txt updated same")
	wantFile(t, filepath.Join(dir, "new/deep/n.txt"), "n")
	if _, err := os.Lstat(filepath.Join(dir, "link")); err == nil {
		t.Error("a link that leads out was made on the host")
	}

	writeFiles(t, dir, map[string]string{"in.txt": "changed on the host", "later.txt": ""})
	if err := os.Remove(filepath.Join(dir, "same.txt")); err != nil {
		t.Fatal(err)
	}
	b.shell(`cd files; ls *.txt; cat in.txt`).prints("in.txt", "later.txt", "changed on the host").changes()
	b.shell(`cd files; rm -r new later.txt; printf f > new; mkdir later.txt; printf x > later.txt/x; chmod 0 later.txt/x later.txt`).
		changes("later.txt deleted", "later.txt/x created x", "new created f", "new/deep/n.txt deleted")
	b.shell(`chmod -R u+w files/later.txt; rm -r files`).changes("in.txt deleted", "later.txt/x deleted", "new deleted")
	b.shell(`ls -A files`).prints()
	wantFile(t, filepath.Join(dir, "secret"), "s")
}

func TestChangeOnBothSidesLosesNothing(t *testing.T) {
	dir := writeFiles(t, t.TempDir(), map[string]string{"a.txt": "first"})
	b := newBox(t, boxOptions{workspace: workspace.Config{FilesDir: dir}})
	port := freePort(t)
	b.serve(fmt.Sprintf(`import fs from 'node:fs'; import http from 'node:http';
		http.createServer((_, response) => response.end(fs.writeFileSync('files/a.txt', 'guest'))).listen(%d)`, port), port)
	if err := b.container.Publish(port, func() {}); err != nil {
		t.Fatal(err)
	}
	get(t, port)
	writeFiles(t, dir, map[string]string{"a.txt": "the host"})
	b.shell(`true`).changes("a-1.txt created guest")
	wantFile(t, filepath.Join(dir, "a.txt"), "the host")
}

func TestLargeFileRoundTrip(t *testing.T) {
	content := make([]byte, 40<<20)
	for i := range content {
		content[i] = byte(i * i >> 7)
	}
	dir := writeFiles(t, t.TempDir(), map[string]string{"big": string(content)})
	b := newBox(t, boxOptions{workspace: workspace.Config{FilesDir: dir}})
	b.shell(`cp files/big files/copy`).prints()
	if copied, _ := os.ReadFile(filepath.Join(dir, "copy")); string(copied) != string(content) {
		t.Errorf("the copy has %d bytes, and differs", len(copied))
	}
}

// openDir returns a folder that any user may write, which is mounted even when the tests are root's.
func openDir(t *testing.T, files map[string]string) string {
	t.Helper()
	if found, _ := dockertest.Backend(t, containers.Options{}).Diagnose(t.Context(), "jsandbox-test-absent"); !found.SharesDisk || runtime.GOOS == "windows" {
		dockertest.Missing(t, "the engine does not share this disk")
	}
	dir := writeFiles(t, must(filepath.EvalSymlinks(t.TempDir())), files)
	_ = filepath.WalkDir(dir, func(name string, _ os.DirEntry, _ error) error { return os.Chmod(name, 0o777) })
	return dir
}

func TestGrantedFoldersAreMountedWithoutTheirSecrets(t *testing.T) {
	read := openDir(t, map[string]string{"r.txt": "r", ".npmrc": "token", "cache/x": "x"})
	write := openDir(t, map[string]string{"data/w.txt": "w", "config/servers.json": "token"})
	b := newBox(t, boxOptions{workspace: workspace.Config{
		Read: []string{read, write}, Write: []string{write},
		Hidden: []string{read + "/.npmrc", read + "/cache", write + "/config/servers.json", write + "/absent.json"},
	}})
	b.template.Env["R"], b.template.Env["W"] = read, write
	b.shell(`exec 2>/dev/null; cat $R/r.txt $R/.npmrc $R/cache/x $W/config/servers.json; echo
		grep -c " $R " /proc/mounts
		touch $R/new || echo read-only
		mv $W/config $W/moved || echo no move
		touch $W/absent.json || echo no planting
		printf more >> $W/data/w.txt`).prints("r", "1", "read-only", "no move", "no planting")
	wantFile(t, write+"/data/w.txt", "wmore")
	wantFile(t, write+"/config/servers.json", "token")
	b.run(`import fs from 'node:fs'; const { R } = process.env;
		const tell = (action) => { try { action(); console.log('allowed') } catch (e) { console.log(e.name, e.message.replace(R, 'R').slice(0, 28)) } };
		tell(() => fs.readFileSync(R + '/r.txt'));
		tell(() => fs.writeFileSync(R + '/r.txt', ''));
		tell(() => fs.readFileSync(R + '/.npmrc'));
		tell(() => fs.readdirSync('/usr/bin'));`,
	).prints("allowed", `PermissionDenied Requires write access to "R/`, `PermissionDenied "R/.npmrc" is private to the`, "allowed")
}

func TestRemoteEngineGetsCopies(t *testing.T) {
	relay := dockertest.NewRelay(t)
	relay.Start()
	docker := dockertest.Backend(t, containers.Options{Host: relay.Host, WarmFor: -1})
	granted := writeFiles(t, must(filepath.EvalSymlinks(t.TempDir())), map[string]string{"a.txt": "a"})
	fresh := filepath.Join(must(filepath.EvalSymlinks(t.TempDir())), "out.txt")
	b := newBox(t, boxOptions{docker: docker, workspace: workspace.Config{Read: []string{granted}, Write: []string{granted, fresh}}})
	b.shell(fmt.Sprintf(`cd %s; printf b >> a.txt; cp a.txt %s`, granted, fresh)).prints()
	wantFile(t, filepath.Join(granted, "a.txt"), "ab")
	wantFile(t, fresh, "ab")

	large := must(workspace.New(workspace.Config{FilesDir: largeDir(t, t.TempDir())}))
	defer large.Close()
	_, err := driverOf(docker).Acquire(t.Context(), backend.Spec{Image: dockertest.Image(), Workspace: large})
	wantError(t, err, job.CodeLimit, "FILES_DIR")
}

func largeDir(t *testing.T, dir string) string {
	t.Helper()
	writeFiles(t, dir, map[string]string{"sparse": ""})
	if err := os.Truncate(filepath.Join(dir, "sparse"), 100<<20); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestLargeFilesDirIsMounted(t *testing.T) {
	dir := largeDir(t, openDir(t, map[string]string{"a.txt": "a", "b.txt": "b"}))
	docker := dockertest.Backend(t, containers.Options{WarmFor: -1})
	b := newBox(t, boxOptions{docker: docker, workspace: workspace.Config{FilesDir: dir}})
	b.shell(`grep -c ' /workspace/files ' /proc/mounts; cd files; printf + >> a.txt; rm b.txt; printf c > c.txt; ln -s /etc/passwd d.txt`).
		prints("1").changes("b.txt deleted", "a.txt updated a+", "c.txt created c")

	_, err := driverOf(docker).Acquire(t.Context(), backend.Spec{Image: dockertest.Image(), Workspace: b.workspace, Optional: true})
	wantError(t, err, job.CodeLimit, "FILES_DIR")
}
