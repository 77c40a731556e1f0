package containers_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jsandbox/jsandbox/job"
)

// Each case has a folder of its own, so that one container serves them all.
func TestTheHostSeesEveryReadOfTheUsersFiles(t *testing.T) {
	t.Parallel()
	b, dir := filesBox(t, nil)
	for i, c := range []struct {
		code, prints string
		reads        bool
	}{
		{`fs.writeFileSync(d + '/new', 'mine'); log(read(d + '/new'))`, "mine", false},
		{`for (let i = 0; i < 70; i++) fs.writeFileSync(d + '/' + i, ''); log('ok')`, "ok", false},
		{`fs.writeFileSync(file, 'mine'); log(read(file))`, "mine", false},
		{`fs.appendFileSync(file, '!'); log(fs.statSync(file).size, fs.existsSync(d + '/absent'))`, "7 false", false},
		{`log((await fs.promises.stat(file)).mode.toString(8), fs.accessSync(file, fs.constants.R_OK))`,
			"100644 undefined", false},
		{`fs.renameSync(file, d + '/b'); fs.chmodSync(d + '/b', 0o600); fs.renameSync(d, d + '-moved'); log('ok')`,
			"ok", false},
		{`fs.rmSync(d, { recursive: true }); fs.mkdirSync(d); log(fs.readdirSync(d).length)`, "0", false},
		{`await fs.promises.rm(d, { recursive: true }); log(fs.existsSync(d))`, "false", false},
		{`fs.closeSync(fs.openSync(d + '/lock', 'wx')); try { fs.openSync(file, 'wx') } catch (e) { log(e.code) }`,
			"EEXIST", false},
		{`log(read(file))`, "salary", true},
		{`log(await fs.promises.readFile(file, 'utf8'))`, "salary", true},
		{`fs.readFile(file, 'utf8', (_, text) => log(text))`, "salary", true},
		{`for await (const chunk of fs.createReadStream(file)) log(String(chunk))`, "salary", true},
		{`log(await (await fs.openAsBlob(file)).text())`, "salary", true},
		{`log(require('./' + d + '/lib'))`, "module", true},
		{`log((await import('./' + d + '/lib/main.js')).default)`, "module", true},
		{`log(fs.readdirSync(d, { recursive: true }).sort().join())`, "a,lib,lib/main.js,lib/package.json", true},
		{`log(fs.opendirSync(d + '/lib').readSync().name.length > 0)`, "true", true},
		{`log(fs.globSync(d + '/*/*.js').length)`, "1", true},
		{`fs.copyFileSync(file, '/tmp/copy'); log(read('/tmp/copy'))`, "salary", true},
		{`fs.cpSync(d, '/tmp/tree', { recursive: true }); log(read('/tmp/tree/a'))`, "salary", true},
		{`await fs.promises.cp(d, '/tmp/tree2', { recursive: true }); log(read('/tmp/tree2/a'))`, "salary", true},
		{`fs.renameSync(d, 'moved'); log(read('moved/a'))`, "salary", true},
		{`fs.renameSync(file, d + '/b'); log(read(d + '/b'))`, "salary", true},
		{`fs.appendFileSync(file, '!'); log(read(file))`, "salary!", true},
		{`process.chdir(d); log(read('lib/../a'))`, "salary", true},
		{`fs.symlinkSync('/workspace/' + d, '/tmp/link'); log(read('/tmp/link/a'))`, "salary", true},
		{`const { Worker } = require('worker_threads');
			new Worker('console.log(require("fs").readFileSync("' + file + '", "utf8"))', { eval: true })`,
			"salary", true},
		{`log(String(require('child_process').execFileSync('cat', [file])))`, "salary", true},
		{`require('child_process').exec('cat ' + file, (_, text) => log(text))`, "salary", true},
		{`new (require('node:sqlite').DatabaseSync)(':memory:'); log(unseenRead(file))`, "salary", true},
		// What goes round the preload is refused, and never gets a placeholder's zeros.
		{`fs.statSync(file); log(unseenRead(file))`, "EACCES", false},
	} {
		folder := fmt.Sprint("case", i)
		if strings.Contains(c.code, "unseenRead") && !c.reads {
			b, dir = filesBox(t, nil) // By now the first container has fetched everything for its programs.
		}
		writeFiles(t, filepath.Join(dir, folder), map[string]string{
			"a": "salary", "lib/package.json": `{"main":"main.js","type":"commonjs"}`,
			"lib/main.js": "module.exports = 'module'",
		})
		got := b.run(fmt.Sprintf(withFS+`const { log } = console, d = 'files/%s', file = d + '/a';
			const read = (name) => fs.readFileSync(name, 'utf8');
			const unseenRead = (name) => { try { return read('/proc/self/cwd/' + name) } catch (e) { return e.code } };
			%s`, folder, c.code))
		if reads := b.reads.take(); got.stdout != c.prints+"\n" || len(reads) > 0 != c.reads || got.Stopped != nil {
			t.Errorf("%s\nprinted %q, threw %+v, stopped with %v, and read %v", c.code, got.stdout, got.Thrown,
				got.Stopped, reads)
		}
	}
}

func TestAShellCountsAsAReaderOnlyOfWhatTheUserPutThere(t *testing.T) {
	t.Parallel()
	b, dir := filesBox(t, nil)
	b.shell(`mkdir files/out; echo own > files/out/a`).prints()
	if b.shell(`cat files/out/a`).prints("own"); len(b.reads.take()) > 0 {
		t.Error("the session's own file counted as the user's")
	}
	writeFiles(t, dir, map[string]string{"users": "x"})
	if b.run(`console.log('nothing read')`); len(b.reads.take()) > 0 {
		t.Error("a script counted as a reader because a shell ran before it")
	}
	if b.shell(`true`); len(b.reads.take()) == 0 {
		t.Error("a shell got the user's file unseen")
	}
}

func TestLinksThatLeadOutAreRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	needPOSIX(t)
	b, dir := filesBox(t, nil)
	if err := os.Symlink("/etc/passwd", filepath.Join(dir, "out")); err != nil {
		t.Fatal(err)
	}
	b.run(withFS+`const tell = (action) => { try { action() } catch (e) { console.log(e.name) } };
		tell(() => fs.readFileSync('files/out'));
		tell(() => fs.symlinkSync('../..', 'files/up'));
		await fs.promises.readFile('files/out').catch((e) => console.log(e.name));
		fs.readFile('files/out', (e) => console.log(e.name));`,
	).prints("PermissionDenied", "PermissionDenied", "PermissionDenied", "PermissionDenied")
}

func TestInstallScriptsGetNoneOfTheUsersFiles(t *testing.T) {
	t.Parallel()
	b := installingBox(t, writeFiles(t, t.TempDir(), map[string]string{"a": "salary"}))
	b.install(testInstaller(t), job.Dependency{Name: "built"})
	b.run(`console.log(require('fs').existsSync('node_modules/built/ran'))`).prints("true")
	if len(b.reads.take()) > 0 {
		t.Error("installing a declared dependency counted as a read")
	}
}
