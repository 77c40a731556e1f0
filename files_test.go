//go:build unix

package jsandbox_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// usersFolder returns a folder that a shell command has filled.
func usersFolder(t testing.TB, command string) string {
	dir := t.TempDir()
	inShell(t, dir, command)
	return dir
}

func inShell(t testing.TB, dir, command string) string {
	t.Helper()
	shell := exec.Command("sh", "-ec", command)
	shell.Dir = dir
	output, err := shell.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v: %s", command, err, output)
	}
	return strings.Join(strings.Fields(string(output)), " ")
}

func wantFromShell(t *testing.T, dir, command, want string) {
	t.Helper()
	if got := inShell(t, dir, command); got != want {
		t.Errorf("%s printed %q, want %q", command, got, want)
	}
}

func TestAMergeThatIsCutShortLosesNothing(t *testing.T) {
	const merge = withFS + `
		const out = fs.createWriteStream(process.argv[2]);
		for (const part of ['files/part-1', 'files/part-2']) {
			await new Promise((done) => out.write(fs.readFileSync(part), done));
			fs.unlinkSync(part);
		}`
	for ending, want := range map[string]job.ErrorCode{
		``:                "",
		`process.exit()`:  "",
		`throw new Error`: job.CodeException,
		`for (;;);`:       job.CodeFuel,
		`for (const held = []; ; ) held.push(Buffer.alloc(1e7))`:     job.CodeMemory,
		`for (;;) fs.appendFileSync('/tmp/fill', Buffer.alloc(1e5))`: job.CodeLimit,
		`await cancel(); setInterval(() => {}, 1000)`:                job.CodeCanceled,
	} {
		for _, target := range []string{"files/all", "all"} {
			dir := usersFolder(t, "echo 1 > part-1; echo 2 > part-2; echo 3 > part-3")
			ctx, cancel := context.WithCancel(t.Context())
			result, _ := sandbox.Run(ctx, jsandbox.Job{
				Code: merge + ending, Args: []string{target}, FilesDir: dir,
				Limits:    jsandbox.Limits{Fuel: 3e7, Memory: 32 << 20, Disk: 1 << 20},
				Functions: map[string]jsandbox.Function{"cancel": notify(cancel)},
			})
			if cancel(); want != "" {
				wantCode(t, result, want)
			}
			wantFromShell(t, dir, "ls; cat all part-3", "all part-3 1 2 3")
		}
	}
}

func TestFilesKeepWhatTheyAre(t *testing.T) {
	dir := usersFolder(t, `mkdir -m 700 a; ln -s /etc/hosts a/far; ln -s ../../up a/up; echo x > a/x
		echo old > one; ln one two; echo fixed > locked; chmod 444 locked`)
	result := run(t, jsandbox.Job{FilesDir: dir, Code: withFS + `
		const code = (work) => { try { work(); } catch (error) { return error.code; } };
		const { ino } = fs.statSync('files/a/x');
		fs.renameSync('files/a', 'files/b');
		fs.writeFileSync('files/one', 'new\n');
		console.log(ino === fs.statSync('files/b/x').ino, fs.statSync('files/two').nlink);
		console.log(code(() => fs.writeFileSync('files/locked', '')));
		for (const base of ['files', '/tmp']) {
			fs.mkdirSync(base + '/private', { mode: 0o700 });
			fs.mkdirSync(base + '/closed');
			fs.chmodSync(base + '/closed', 0o500);
			console.log(code(() => fs.writeFileSync(base + '/closed/a', '')));
			fs.chmodSync(base + '/closed', 0o300);
			console.log(code(() => fs.readdirSync(base + '/closed')));
			fs.chmodSync(base + '/closed', 0o600);
			console.log(code(() => fs.statSync(base + '/closed/a')));
			fs.chmodSync(base + '/closed', 0o750);
		}
		const moving = fs.openSync('/tmp/moving', 'w');
		fs.writeSync(moving, 'before ');
		fs.renameSync('/tmp/moving', 'files/moved');
		fs.writeSync(moving, 'after');
		fs.fsyncSync(moving);
		fs.renameSync('files/b', '/tmp/b');
		fs.renameSync('/tmp/b', 'files/b');`})
	wantOutput(t, result, "true 2\n"+strings.Repeat("EACCES\n", 7))
	wantFromShell(t, dir, "ls -A; readlink b/far b/up; cat two locked moved",
		"b closed locked moved one private two /etc/hosts ../../up new fixed before after")
	wantFromShell(t, dir, "ls -ld b closed private | cut -c1-10", "drwx------ drwxr-x--- drwx------")
	wantCode(t, run(t, jsandbox.Job{FilesDir: dir, Code: withFS + `fs.readFileSync('files/b/far')`}),
		job.CodePermission, "leads outside the files folder", "Permissions.Read")
	wantOutput(t, run(t, jsandbox.Job{FilesDir: dir, Code: withFS + `
		fs.rmSync('files', { recursive: true }); fs.mkdirSync('files'); console.log(fs.readdirSync('files'))`}), "[]\n")
}

func TestParallelJobsShareFiles(t *testing.T) {
	// A job that moves to Docker is reverted. This Docker fails, so the job then runs here again.
	moving := newSandbox(t, jsandbox.Options{Docker: &failingDocker{failAt: "acquire"}})
	dir := t.TempDir()
	outputs := make([]string, 6)
	var jobs sync.WaitGroup
	for i := range outputs {
		jobs.Go(func() {
			const code = withFS + `
				fs.appendFileSync('files/log', process.argv[2] + '\n');
				await new Promise((done) => setTimeout(done, 30));
				if (process.argv[2] % 2) try { process.getBuiltinModule('dgram').createSocket('udp4'); } catch {}
				try { fs.writeFileSync('files/lock', '', { flag: 'wx' }); console.log('won'); }
				catch (e) { console.log(e.code); }`
			result, _ := moving.Run(t.Context(), jsandbox.Job{FilesDir: dir, Args: []string{fmt.Sprint(i)}, Code: code})
			outputs[i] = result.Stdout + string(result.Reason)
			if wantMove := i%2 == 1; wantMove != (result.Reason == job.ReasonNoDocker) {
				t.Errorf("job %d ended for the reason %s: %v", i, result.Reason, result.Error)
			}
		})
	}
	jobs.Wait()
	wantFromShell(t, dir, "ls; sort log", "lock log 0 1 2 3 4 5")
	if all := strings.Join(outputs, ""); strings.Count(all, "won") != 1 || strings.Count(all, "EEXIST") != 5 {
		t.Error(outputs)
	}
}

func TestAJobStaysIfItsChangesCannotBeTakenBack(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.WriteFile(dir+"/large", nil, 0o644), os.Truncate(dir+"/large", 3<<30)); err != nil {
		t.Fatal(err)
	}
	s := newSandbox(t, jsandbox.Options{Docker: &failingDocker{}})
	result, _ := s.Run(t.Context(), jsandbox.Job{FilesDir: dir, Code: withFS + `
		fs.unlinkSync('files/large');
		process.getBuiltinModule('dgram').createSocket('udp4');`})
	wantCode(t, result, job.CodeUnsupported)
	const want = "This job deleted 1 file. The undo store could not keep the old content."
	if result.Reason != job.ReasonPinned || !slices.Contains(result.Notes, want) {
		t.Error(result.Reason, result.Notes)
	}
}

func TestAScriptSeesWhatOthersChange(t *testing.T) {
	dir := usersFolder(t, "echo 1 > log")
	shell := func(_ context.Context, args []json.RawMessage) (any, error) {
		var command string
		err := json.Unmarshal(args[0], &command)
		return inShell(t, dir, command), err
	}
	functions := map[string]jsandbox.Function{"shell": shell}
	wantOutput(t, run(t, jsandbox.Job{FilesDir: dir, Functions: functions, Code: withFS + `
		const look = () => console.log(fs.readdirSync('files').join(), fs.statSync('files/log').size);
		look();
		await shell('touch new; echo 2 >> log');
		look();
		const changes = fs.promises.watch('files');
		for (const command of ['touch newer', 'echo 3 >> log', 'rm new']) {
			const [{ value }] = await Promise.all([changes.next(), shell(command)]);
			console.log(value.eventType, value.filename);
		}
		await changes.return();`}), "log 2\nlog,new 4\nrename newer\nchange log\nrename new\n")
}

func TestOwnIndexAndManifestAreKept(t *testing.T) {
	const write = `require('fs').writeFileSync('index.js', 'module.exports = 7');`
	const writeManifest = `require('fs').writeFileSync('package.json', '{"name":"own"}');`
	dir := t.TempDir()
	wantOutput(t, run(t, jsandbox.Job{FilesDir: dir, Code: write + writeManifest}), "")
	wantFromShell(t, dir, "cat index.js package.json", `module.exports = 7{"name":"own"}`)

	session, err := sandbox.OpenSession(t.Context(), jsandbox.SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	defer session.Close()
	runIn := func(code string) *jsandbox.Result {
		result, _ := session.Run(t.Context(), jsandbox.Job{Code: code})
		return result
	}
	if files := runIn(write + writeManifest).SessionFiles; len(files) != 2 || files[0].Change != job.Created {
		t.Error(files)
	}
	result := runIn(`console.log(require('./index.js'), require('./package.json').name, require.main === module)`)
	if wantOutput(t, result, "7 own true\n"); len(result.SessionFiles) > 0 {
		t.Error(result.SessionFiles)
	}
	wantOutput(t, runIn(withFS+`console.log(import.meta.main, process.argv[1], fs.readdirSync('.').join())`),
		"true /workspace/index.mjs files,index.js,index.mjs,package.json\n")
	if stack := runIn("enum A { B }\n\nthrow new Error()").Error.Stack; stack[0].Line != 3 {
		t.Error(stack)
	}
}

func TestUndoThroughTheLibrary(t *testing.T) {
	dir := usersFolder(t, "echo old > a; echo old > b")
	result := run(t, jsandbox.Job{FilesDir: dir, Code: withFS + `
		fs.writeFileSync('files/a', 'new'); fs.rmSync('files/b'); fs.writeFileSync('c', '')`})
	const note = "This job overwrote 1 file and deleted 1 file. The old content is kept: Sandbox.Undo restores it."
	if !slices.Contains(result.Notes, note) {
		t.Error(result.Notes)
	}
	wantOutput(t, run(t, jsandbox.Job{FilesDir: dir, DiscardFiles: true, Code: withFS + `
		fs.rmSync('files/a'); console.log(fs.readdirSync('files').join())`}), "c\n")
	if jobs, err := sandbox.UndoList(t.Context(), dir); err != nil || len(jobs) != 1 || jobs[0].PathCount != 3 {
		t.Error(jobs, err)
	}
	if _, err := sandbox.Undo(t.Context(), dir, job.UndoOptions{}); err != nil {
		t.Error(err)
	}
	wantFromShell(t, dir, "ls; cat a b", "a b old old")
	_, err := sandbox.Undo(t.Context(), dir, job.UndoOptions{})
	wantRefusal(t, err, job.CodeNotFound, "no job to undo")
}

// BenchmarkRename compares whole jobs with mv. The large files are sparse, which a rename cannot tell.
func BenchmarkRename(b *testing.B) {
	for _, size := range []struct {
		name  string
		count int
		bytes int64
	}{{"one file of 3 GB", 1, 3e9}, {"3 GB", 600, 5e6}, {"100,000 files", 100_000, 0}} {
		b.Run(size.name, func(b *testing.B) {
			dir := usersFolder(b, "mkdir a")
			for i := range size.count {
				name := filepath.Join(dir, "a", fmt.Sprint(i))
				if err := errors.Join(os.WriteFile(name, nil, 0o644), os.Truncate(name, size.bytes)); err != nil {
					b.Fatal(err)
				}
			}
			j := jsandbox.Job{FilesDir: dir, Code: withFS + `fs.renameSync('files/a', 'files/b')`}
			run(b, jsandbox.Job{Code: withFS})
			var ours, theirs time.Duration
			var before, after runtime.MemStats
			runtime.ReadMemStats(&before)
			for b.Loop() {
				start := time.Now()
				if result := run(b, j); result.Error != nil {
					b.Fatal(result.Error)
				}
				middle := time.Now()
				if err := exec.Command("mv", dir+"/b", dir+"/a").Run(); err != nil {
					b.Fatal(err)
				}
				ours, theirs = ours+middle.Sub(start), theirs+time.Since(middle)
			}
			runtime.ReadMemStats(&after)
			b.ReportMetric(ours.Seconds()*1000/float64(b.N), "ms/job")
			b.ReportMetric(theirs.Seconds()*1000/float64(b.N), "ms/mv")
			b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6/float64(b.N), "MB/job")
		})
	}
}
