package containers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

// grantedDir returns a folder that any user may write, which can be mounted even when the tests are root's.
func grantedDir(t *testing.T, files map[string]string) string {
	t.Helper()
	needPOSIX(t)
	dir := writeFiles(t, must(filepath.EvalSymlinks(t.TempDir())), files)
	_ = filepath.WalkDir(dir, func(name string, _ os.DirEntry, _ error) error { return os.Chmod(name, 0o777) })
	return dir
}

const largeSize = 3 << 30

// largeDir adds a sparse file that is too large to copy.
func largeDir(t *testing.T, files map[string]string) string {
	t.Helper()
	if found, _ := dockertest.Backend(t, containers.Options{}).Diagnose(t.Context(),
		"jsandbox-test-absent"); !found.SharesDisk {
		dockertest.Missing(t, "the engine does not share this disk")
	}
	files["data/large"] = "head"
	dir := grantedDir(t, files)
	if err := os.Truncate(filepath.Join(dir, "data/large"), largeSize); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestGrantedFoldersComeWithoutTheirSecrets(t *testing.T) {
	t.Parallel()
	for name, folder := range map[string]func(*testing.T, map[string]string) string{"copied": grantedDir,
		"mounted": largeDir} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			read := folder(t, map[string]string{"r.txt": "r", ".npmrc": "token", "cache/x": "x"})
			write := folder(t, map[string]string{"data/w.txt": "w", "config/servers.json": "token"})
			b := newBox(t, boxOptions{workspace: workspace.Config{
				Read: []string{read, write}, Write: []string{write},
				Hidden: []string{read + "/.npmrc", read + "/cache", read + "/later", write + "/config/servers.json",
					write + "/absent.json"},
			}})
			b.template.Env["R"], b.template.Env["W"] = read, write
			if b.run(`0`); len(b.reads.take()) > 0 != (name == "mounted") {
				t.Error("a mount must count as read from the start, and a copy must not")
			}
			writeFiles(t, read, map[string]string{"later": "token", "new": "token"})
			if err := os.Rename(read+"/new", read+"/.npmrc"); err != nil {
				t.Fatal(err)
			}
			b.shell(`exec 2>/dev/null; cat $R/r.txt $R/.npmrc $R/later $R/cache/x $W/config/servers.json; echo
				touch $R/new || echo read-only
				printf more >> $W/data/w.txt`).prints("r", "read-only")
			wantFile(t, write+"/data/w.txt", "wmore")
			b.shell(`echo planted > $W/absent.json; mv $W/config $W/moved`)
			if _, err := os.Lstat(write + "/absent.json"); err == nil {
				t.Error("a file was planted in a secret's place")
			}
			wantFile(t, write+"/config/servers.json", "token")
			b.run(withFS+`const { R } = process.env;
				const tell = (action) => { try { action(); console.log('allowed') } catch (e) { console.log(e.name,
					e.message.replace(R, 'R').slice(0, 28)) } };
				tell(() => fs.readFileSync(R + '/r.txt'));
				tell(() => fs.writeFileSync(R + '/r.txt', ''));
				tell(() => fs.readFileSync(R + '/.npmrc'));
				tell(() => fs.readdirSync('/usr/bin'));`,
			).prints("allowed", `PermissionDenied Requires write access to "R/`,
				`PermissionDenied "R/.npmrc" is private to the`, "allowed")

			b.workspace.Hide([]string{read + "/r.txt"})
			if got := b.shell(`cat $R/r.txt 2>/dev/null || echo hidden`); name == "copied" {
				got.prints("hidden")
			} else {
				got.stops(job.CodePermission, "has become private")
			}
		})
	}
}

func TestRemoteEngineGetsCopies(t *testing.T) {
	t.Parallel()
	granted := grantedDir(t, map[string]string{"a.txt": "a"})
	fresh := filepath.Join(grantedDir(t, nil), "out.txt")
	dir := largeDir(t, map[string]string{"small": "s"})
	relay := dockertest.NewRelay(t)
	relay.Start()
	b := newBox(t, boxOptions{
		docker:    dockertest.Backend(t, containers.Options{Host: relay.Host, WarmFor: -1}),
		workspace: workspace.Config{FilesDir: dir, Read: []string{granted}, Write: []string{granted, fresh}},
	})
	got := b.shell(fmt.Sprintf(`cat files/small files/data/large 2>/dev/null; cd %s; printf b >> a.txt; cp a.txt %s`,
		granted, fresh)).prints("s")
	got.warns("files/data/large was not copied")
	wantFile(t, filepath.Join(granted, "a.txt"), "ab")
	wantFile(t, fresh, "ab")
	b.run(withFS +
		`try { fs.openSync('files/data/large') } catch (e) { console.log(e.code) }`).prints("ERR_SANDBOX_LIMIT")
}

func TestAGrantedFileCanBeReplaced(t *testing.T) {
	t.Parallel()
	needPOSIX(t)
	granted := must(os.CreateTemp("/tmp", "jsandbox-test-"))
	name := granted.Name()
	t.Cleanup(func() { _ = os.Remove(name) })
	if _, err := granted.WriteString("old"); err != nil || granted.Close() != nil {
		t.Fatal(err)
	}
	b := newBox(t, boxOptions{workspace: workspace.Config{Read: []string{name}, Write: []string{name}}})
	b.template.Env["F"] = name
	if b.run(withFS + `fs.appendFileSync(process.env.F, '+')`).prints(); len(b.reads.take()) > 0 {
		t.Error("a granted file in /tmp was read with the rest of that folder")
	}
	wantFile(t, name, "old+")
	b.run(withFS + `fs.writeFileSync('/tmp/next', 'new'); fs.renameSync('/tmp/next', process.env.F)`).prints()
	wantFile(t, name, "new")
}

func TestLargeFilesDirIsReadInPlaceAndChangedThroughTheWorkspace(t *testing.T) {
	t.Parallel()
	dir := largeDir(t, map[string]string{"a.txt": "a", "b.txt": "b"})
	large := must(os.Stat(dir + "/data/large"))
	b := newBox(t, boxOptions{workspace: workspace.Config{FilesDir: dir}})
	got := b.run(withFS + `fs.renameSync('files/data', 'files/moved'); fs.appendFileSync('files/a.txt', '+');
		try { fs.readdirSync('/proc/self/root/run/jsandbox-large/gate/files'); console.log('open') } catch {}`)
	if isOpen, isRead := got.stdout != "", len(b.reads.take()) > 0; isOpen != isRead || got.ExitCode != 0 {
		t.Errorf("the mount is open: %v, and counts as read: %v. %+v", isOpen, isRead, got)
	}
	if !os.SameFile(large, must(os.Stat(dir+"/moved/large"))) {
		t.Error("the rename made a copy")
	}
	b.run(withFS + `const bytes = Buffer.alloc(4);
		fs.renameSync('files/moved/large', 'files/video');
		fs.readSync(fs.openSync('files/video'), bytes);
		console.log(String(bytes), fs.statSync('files/video').size)`).prints(fmt.Sprint("head ", largeSize))
	b.shell(`cd files; head -c 4 video > c.txt; rm b.txt; ! printf x 2>/dev/null > video`).prints().
		changes("b.txt deleted", "c.txt created head")
	b.shell(`cat files/v* 2>/dev/null | wc -c`).prints("0").warns("files/video was not copied")
	b.shell(`mv files/video files/film`).prints()
	if now := must(os.Stat(dir + "/film")); !os.SameFile(large, now) || now.Size() != largeSize {
		t.Error("the large file was not simply renamed")
	}
}
