package containers_test

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/jsandbox/jsandbox/internal/workspace"
	"github.com/jsandbox/jsandbox/job"
)

const withFS = `import fs from 'node:fs';`

func filesBox(t *testing.T, files map[string]string) (b *box, dir string) {
	t.Helper()
	dir = writeFiles(t, t.TempDir(), files)
	return newBox(t, boxOptions{workspace: workspace.Config{FilesDir: dir}}), dir
}

func needPOSIX(t *testing.T) {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("it depends on POSIX links and modes")
	}
}

func TestFilesGoBothWays(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(),
		map[string]string{"in.txt": "in", "old/a b é.txt": "a", "same.txt": "same", "secret": "s"})
	b := newBox(t,
		boxOptions{workspace: workspace.Config{FilesDir: dir, Hidden: []string{filepath.Join(dir, "secret")}}})
	b.shell(`cd files; ls; cat in.txt; rm -r old; mkdir -p new/deep; printf n > new/deep/n.txt; `+
		`printf same > same.txt`).
		prints("in.txt", "old", "same.txt", "in").
		changes("new/deep/n.txt created n", "old/a b é.txt deleted", "same.txt updated same")
	wantFile(t, filepath.Join(dir, "new/deep/n.txt"), "n")
	b.shell(`cd files; ln -s /etc/passwd link; printf k > kept`).stops(job.CodePermission, "link could not be saved").
		changes("kept created k")

	writeFiles(t, dir, map[string]string{"in.txt": "changed on the host", "later.txt": ""})
	if err := os.Remove(filepath.Join(dir, "same.txt")); err != nil {
		t.Fatal(err)
	}
	b.shell(`cd files; test -L link && rm link kept; ls; cat in.txt`).prints("in.txt", "later.txt", "new",
		"changed on the host")
	b.shell(`cd files; rm -r new later.txt; printf f > new; mkdir later.txt; printf x > later.txt/x; `+
		`chmod 500 later.txt`).
		changes("later.txt deleted", "later.txt/x created x", "new created f", "new/deep/n.txt deleted")
	b.shell(`chmod -R u+w files/later.txt; rm -r files`).changes("in.txt deleted", "later.txt/x deleted", "new deleted")
	b.shell(`ls -A files`).prints()
	wantFile(t, filepath.Join(dir, "secret"), "s")
}

func TestAProgramsRenamesAndLinksStayWhatTheyAre(t *testing.T) {
	t.Parallel()
	needPOSIX(t)
	b, dir := filesBox(t, map[string]string{"a/x": "x", "a/b/y": "y", "one": "1", "two": "2"})
	at := func(name string) string { return filepath.Join(dir, name) }
	if err := cmp.Or(os.Symlink("/outside", at("a/link")), os.Link(at("one"), at("a/one")),
		os.Chmod(at("a"), 0o700)); err != nil {
		t.Fatal(err)
	}
	before := map[string]os.FileInfo{}
	for after, name := range map[string]string{"b": "a/b", "b/a": "a", "b/a/link": "a/link", "two": "one",
		"one": "two", "z": "a/x"} {
		before[after] = must(os.Lstat(at(name)))
	}
	b.shell(`cd files; mv a/b b; mv a b/a; mv one t; mv two one; mv t two; ln b/a/x z; printf + >> two; ` +
		`cat b/a/one`).prints("1+")
	for name, was := range before {
		if now, err := os.Lstat(at(name)); err != nil || !os.SameFile(was, now) || was.Mode() != now.Mode() {
			t.Errorf("%s is not the file that was moved there: %v", name, err)
		}
	}
	wantFile(t, at("b/a/one"), "1+")

	b.shell(`mv files/z "files/$(printf '\377')"; rm files/one`).stops(job.CodeInvalidInput,
		"not valid UTF-8").changes()
	b.shell(`mv "files/$(printf '\377')" files/z`).prints().changes("one deleted")
}

func TestChangeOnBothSidesLosesNothing(t *testing.T) {
	t.Parallel()
	b, dir := filesBox(t, map[string]string{"a.txt": "first", "later.txt": "later"})
	port := freePort(t)
	b.serve(fmt.Sprintf(withFS+`import http from 'node:http';
		http.createServer((_, response) => {
			fs.writeFileSync('files/a.txt', 'guest');
			response.end(fs.readFileSync('files/later.txt'));
		}).listen(%d)`, port), port)
	if err := b.container.Publish(port, func() {}); err != nil {
		t.Fatal(err)
	}
	if early := b.reads.take(); len(early) > 0 || get(t, port) != "later" || len(b.reads.take()) == 0 {
		t.Errorf("a server's read between calls failed, was not seen, or was seen too early (%v)", early)
	}
	writeFiles(t, dir, map[string]string{"a.txt": "the host"})
	b.shell(`cat files/a.txt`).prints("the host").changes("a-1.txt created guest")
}

func TestOtherProgramsChangesAppear(t *testing.T) {
	t.Parallel()
	b, dir := filesBox(t, map[string]string{"state": "old"})
	b.onOutput = func() { writeFiles(t, dir, map[string]string{"state": "new", "added": "", "sub/probed": ""}) }
	b.run(withFS + `const state = () => fs.readFileSync('files/state', 'utf8');
		console.log(state(), fs.readdirSync('files').join(), fs.existsSync('files/sub/probed'));
		while (state() !== 'new' || fs.readdirSync('files').length < 3 || !fs.existsSync('files/sub/probed'));`,
	).prints("old state false")
	b.onOutput = func() { writeFiles(t, dir, map[string]string{"sub/watched": ""}) }
	b.run(withFS +
		`fs.watch('files/sub', (_, name) => process.exit(name === 'watched' ? 0 : 1)); console.log('watching')`).
		prints("watching")
}

func TestJobsAppendAndLockTogether(t *testing.T) {
	t.Parallel()
	const jobs, rounds = 3, 4
	dir := writeFiles(t, t.TempDir(), map[string]string{"old.log": "first\n", "count": "0"})
	var boxes []*box
	for range jobs {
		boxes = append(boxes, newBox(t, boxOptions{workspace: workspace.Config{FilesDir: dir}}))
	}
	together := func(code string) []string {
		outputs := make([]string, jobs)
		var running sync.WaitGroup
		for i, b := range boxes {
			running.Go(func() {
				got := b.run(withFS + `const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));` + code)
				outputs[i] = strings.TrimSpace(fmt.Sprint(got.stdout, got.stderr, got.ExitCode))
			})
		}
		running.Wait()
		slices.Sort(outputs)
		return outputs
	}
	got := together(fmt.Sprintf(`
		fs.appendFileSync('files/old.log', 'line\n');
		await fs.promises.appendFile('files/new.log', 'line\n');
		fs.mkdirSync('files/locks', { recursive: true });
		try { fs.writeFileSync('files/locks/once', '', { flag: 'wx' });
			console.log('won') } catch (e) { console.log(e.code) }
		for (let done = 0; done < %d; ) {
			try { fs.mkdirSync('files/lock') } catch { await sleep(5); continue }
			fs.writeFileSync('files/count', String(Number(fs.readFileSync('files/count', 'utf8')) + 1));
			fs.rmdirSync('files/lock');
			done++;
			await sleep(5);
		}`, rounds))
	if want := []string{"EEXIST\n0", "EEXIST\n0", "won\n0"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	wantFile(t, filepath.Join(dir, "old.log"), "first\n"+strings.Repeat("line\n", jobs))
	wantFile(t, filepath.Join(dir, "new.log"), strings.Repeat("line\n", jobs))
	wantFile(t, filepath.Join(dir, "count"), fmt.Sprint(jobs*rounds))
}

func TestAJobThatIsStoppedLosesNoText(t *testing.T) {
	t.Parallel()
	parts := map[string]string{}
	for i := range 400 {
		parts[fmt.Sprintf("part-%03d", i)] = fmt.Sprintf("<%03d>", i)
	}
	b, dir := filesBox(t, parts)
	b.run(withFS+`const all = fs.createWriteStream('files/all');
		for (const name of fs.readdirSync('files').filter((name) => name !== 'all')) {
			await new Promise((written) => all.write(fs.readFileSync('files/' + name), written));
			await fs.promises.unlink('files/' + name);
			if (name === 'part-050') console.log('`+stopWord+`');
		}
		for (;;);`).stops(job.CodeCanceled, "")
	all := string(must(os.ReadFile(filepath.Join(dir, "all"))))
	for name, text := range parts {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil && !strings.Contains(all, text) {
			t.Errorf("%s is gone, and its text is not in the merged file", name)
		}
	}

	before := len(must(os.ReadDir(dir)))
	b.run(withFS+`fs.rmSync('files/all'); fs.writeFileSync('files/lock', '', { flag: 'wx' });
		await new Promise((resolve) => setTimeout(resolve, 200));
		process.kill(process.ppid, 'SIGKILL'); for (;;);`).stops(job.CodeExit, "container ended").changes()
	if wantFile(t, filepath.Join(dir, "all"), all); len(must(os.ReadDir(dir))) != before {
		t.Error("a container that was lost left some of its changes")
	}
}

func TestLimitsCountWhatIsHeldNow(t *testing.T) {
	t.Parallel()
	dir := writeFiles(t, t.TempDir(),
		map[string]string{"log": strings.Repeat("x", 12<<20), "db": strings.Repeat("d", 12<<20)})
	b := newBox(t, boxOptions{workspace: workspace.Config{FilesDir: dir, Limits: job.Limits{Disk: 4 << 20}}})
	b.run(withFS + `fs.appendFileSync('files/log', '!'); fs.writeSync(fs.openSync('files/db', 'r+'), 'E', 5)`).prints()
	b.shell(`printf '?' >> files/log; tail -c 3 files/log; head -c 7 files/db`).prints("x!?dddddEd")
	wantFile(t, filepath.Join(dir, "log"), strings.Repeat("x", 12<<20)+"!?")
	wantFile(t, filepath.Join(dir, "db"), "dddddE"+strings.Repeat("d", 12<<20-6))
	for i := range 3 {
		b.run(fmt.Sprintf(withFS+`fs.rmSync('files/%d', { force: true }); `+
			`fs.writeFileSync('files/%d', Buffer.alloc(3 << 20, 1))`, i-1, i)).prints()
	}
}

func TestASessionKeepsItsOwnScriptAndManifest(t *testing.T) {
	t.Parallel()
	b := newBox(t, boxOptions{})
	b.run(withFS + `fs.writeFileSync('index.js', 'console.log("own")'); ` +
		`fs.writeFileSync('package.json', '{"type":"commonjs"}')`).prints()
	b.run(withFS + `console.log(await fs.promises.readFile('package.json', 'utf8'))`).prints(`{"type":"commonjs"}`)
	b.shell(`node index.js; echo '{"type":"module"}' > package.json`).prints("own")
	b.run(`module.exports = 1; console.log(require('fs').readFileSync('index.js', ` +
		`'utf8'))`).prints(`console.log("own")`)
}

func TestARenameCrossesTheContainersFolders(t *testing.T) {
	t.Parallel()
	b, dir := filesBox(t, nil)
	writeFiles(t, dir, map[string]string{"a": "old", "full/b": "B"})
	b.run(withFS+`const code = (action) => { try { action() } catch (e) { return [e.code, e.syscall, e.dest].join() } };
		fs.mkdirSync('/tmp/d/e', { recursive: true, mode: 0o700 });
		fs.writeFileSync('/tmp/d/e/f', 'F', { mode: 0o600 }); fs.utimesSync('/tmp/d/e/f', 5, 5);
		fs.symlinkSync('e/f', '/tmp/d/l');
		console.log(code(() => fs.renameSync('/tmp/d', 'files/full')), fs.readdirSync('files').join());
		fs.renameSync('/tmp/d', 'files/d');
		const { mode, mtimeMs } = fs.statSync('files/d/l');
		console.log(mode.toString(8), mtimeMs, fs.statSync('files/d/e').mode.toString(8));

		const fd = fs.openSync('/tmp/a', 'w');
		console.log(code(() => fs.renameSync('/tmp/a', 'files/a')));
		fs.writeSync(fd, 'new'); fs.closeSync(fd);
		await (await import('node:fs/promises')).rename('/tmp/a', 'files/a');
		fs.rename('files/full', process.env.HOME + '/full', (error) =>
			console.log(error, fs.readFileSync(process.env.HOME + '/full/b', 'utf8'), fs.readdirSync('/tmp').length));`,
	).prints("ENOTEMPTY,rename,files/full a,full", "100600 5000 40700", "EXDEV,rename,files/a", "null B 0")
	wantFile(t, filepath.Join(dir, "a"), "new")
	wantFile(t, filepath.Join(dir, "d", "e", "f"), "F")
	if left, _ := os.ReadDir(dir); len(left) != 2 {
		t.Errorf("the folder holds %v", left)
	}
}
