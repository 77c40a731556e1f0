package jsandbox_test

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

const (
	withSQLite = `const { DatabaseSync } = require('node:sqlite');
		const counting = (to) => 'WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ' + to + ')';
		`
	inMemory = withSQLite + `const db = new DatabaseSync(':memory:');`
)

func sqliteProgram(t testing.TB, database string, arguments ...string) *exec.Cmd {
	t.Helper()
	if _, err := exec.LookPath("sqlite3"); err != nil && os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		t.Skip("needs the sqlite3 program")
	}
	return exec.CommandContext(t.Context(), "sqlite3", append([]string{"-batch", database}, arguments...)...)
}

func TestEndlessQueriesAreStopped(t *testing.T) {
	for name, code := range map[string]string{
		"recursion": `db.exec(counting(1e18) + 'SELECT count(*) FROM n')`,
		"caught":    `for (;;) try { db.prepare(counting(1e18) + 'SELECT count(*) FROM n').get() } catch {}`,
		"callback":  `db.function('f', () => { for (;;); }); db.exec('SELECT f()')`,
		"rows":      `for (const row of db.prepare(counting(1e18) + 'SELECT i FROM n').iterate());`,
		"one step":  `db.exec("SELECT instr(printf('%.9000000c', 'a'), printf('%.4000000c', 'a') || 'b')")`,
		"a lock": `const [a, b] = [0, 1e9].map((timeout) => new DatabaseSync('a.db', { timeout }));
			a.exec('BEGIN EXCLUSIVE'); b.exec('BEGIN EXCLUSIVE')`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := jsandbox.Job{Code: inMemory + code, Limits: jsandbox.Limits{Timeout: 300 * time.Millisecond}}
			if wantCode(t, run(t, j), job.CodeTimeout); name == "one step" || name == "a lock" {
				return
			}
			j.Limits = jsandbox.Limits{Fuel: 3e6}
			first, second := run(t, j), run(t, j)
			if wantCode(t, first, job.CodeFuel); first.Fuel != second.Fuel {
				t.Errorf("it burned %d and then %d", first.Fuel, second.Fuel)
			}
		})
	}
}

func TestGreedyQueriesRunOutOfMemory(t *testing.T) {
	for name, code := range map[string]string{
		"table":       `db.exec('CREATE TABLE t AS ' + counting(1e18) + 'SELECT zeroblob(100000) FROM n')`,
		"value":       `db.exec('SELECT randomblob(900000000)')`,
		"result":      `db.prepare(counting(1e18) + 'SELECT zeroblob(100000) FROM n').all()`,
		"connections": `for (const all = []; ; ) all.push(new DatabaseSync(':memory:'))`,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			j := jsandbox.Job{Code: inMemory + code, Limits: jsandbox.Limits{Memory: 32 << 20}}
			wantCode(t, run(t, j), job.CodeMemory)
		})
	}
}

// SQLite bounds the depth of one statement, so this one is compiled again from within its own deepest term.
func TestQueryThatOverflowsTheStackIsSignalled(t *testing.T) {
	const code = withSQLite + `(function compile() {
		const db = new DatabaseSync(':memory:');
		let selects = 0;
		db.setAuthorizer((action) => (action === 21 && ++selects === 2 && compile(), 0));
		db.prepare('SELECT (SELECT random())' + ' + 1'.repeat(490));
	})()`
	wantCode(t, run(t, jsandbox.Job{Code: code}), job.CodeUnsupported, "overflows the stack")
}

func TestDatabasesCountAgainstTheDiskLimit(t *testing.T) {
	dir := t.TempDir()
	const code = withSQLite + `const db = new DatabaseSync('files/a.db');
		db.exec('CREATE TABLE t (a); INSERT INTO t VALUES (1)');
		db.exec(counting(1e18) + 'INSERT INTO t SELECT zeroblob(10000) FROM n')`
	wantCode(t, run(t, jsandbox.Job{Code: code, FilesDir: dir, Limits: jsandbox.Limits{Disk: 4 << 20}}), job.CodeLimit)
	wantPrinted(t, sqliteProgram(t, filepath.Join(dir, "a.db"), "PRAGMA integrity_check; SELECT a FROM t"), "ok\n1\n")
}

func TestSQLiteReachesOnlyTheSandbox(t *testing.T) {
	outside := t.TempDir()
	secret := filepath.Join(outside, "secret.db")
	wantPrinted(t, sqliteProgram(t, secret, "CREATE TABLE t (a)"), "")
	for _, code := range []string{
		`new DatabaseSync(input + '/secret.db', { readOnly: true })`,
		`new DatabaseSync('file:' + input + '/secret.db?immutable=1')`,
		`new DatabaseSync('file:' + input + '/secret.db?vfs=unix')`,
		`db.prepare('ATTACH ? AS other').run(input + '/secret.db')`,
		`db.prepare('VACUUM INTO ?').run(input + '/copy.db')`,
		`await require('node:sqlite').backup(db, input + '/copy.db')`,
		`db.exec("SELECT load_extension('libc.so.6')")`,
		`new DatabaseSync(':memory:', { allowExtension: true }).loadExtension('libc.so.6')`,
	} {
		if result := run(t, jsandbox.Job{Code: inMemory + code, Input: outside}); result.Error == nil {
			t.Errorf("%s succeeded", code)
		}
	}
	if left, _ := os.ReadDir(outside); len(left) != 1 {
		t.Errorf("the folder has %v", left)
	}
}

// The cache is so small that the open transaction has overwritten much of the database when the job ends.
const halfwayThroughAChange = withSQLite + `const db = new DatabaseSync(input.path);
	db.exec('PRAGMA journal_mode = ' + input.mode + '; PRAGMA cache_size = 10; CREATE TABLE t (a, b);' +
		counting(2000) + 'INSERT INTO t SELECT i, randomblob(500) FROM n; CREATE INDEX i ON t (a);' +
		'BEGIN; UPDATE t SET a = -a, b = zeroblob(600)');
	await ready();
	db.exec(counting(1e18) + 'SELECT count(*) FROM n')`

func TestDatabaseIsWholeAfterAJobIsCutShort(t *testing.T) {
	const check = "PRAGMA integrity_check; SELECT sum(a) FROM t"
	for _, mode := range []string{"delete", "wal"} {
		// One that is saved from the working folder gets a new name, since the user has a database of its own.
		for path, saved := range map[string]string{"files/new.db": "new.db", "mine.db": "mine-1.db"} {
			t.Run(mode+" "+path, func(t *testing.T) {
				dir := t.TempDir()
				mine := filepath.Join(dir, "mine.db")
				wantPrinted(t, sqliteProgram(t, mine, "CREATE TABLE t (a); INSERT INTO t VALUES (7)"), "")
				ctx, cancel := context.WithCancel(t.Context())
				defer cancel()
				_, _ = sandbox.Run(ctx, jsandbox.Job{
					Code: halfwayThroughAChange, Input: map[string]string{"path": path, "mode": mode}, FilesDir: dir,
					Functions: map[string]jsandbox.Function{"ready": notify(cancel)},
				})
				if left, _ := filepath.Glob(filepath.Join(dir, saved+"-*")); len(left) != 1 {
					t.Errorf("beside the database are %v", left)
				}
				wantPrinted(t, sqliteProgram(t, filepath.Join(dir, saved), check), "ok\n2001000\n")
				wantPrinted(t, sqliteProgram(t, mine, check), "ok\n7\n")
			})
		}
	}
}

func TestDatabaseThatIsLeftOpenIsClosedAtExit(t *testing.T) {
	const code = withSQLite + `globalThis.db = new DatabaseSync('a.db');
		db.exec('PRAGMA journal_mode = wal; CREATE TABLE t (a); BEGIN; INSERT INTO t VALUES (1)');`
	if result := run(t, jsandbox.Job{Code: code, Value: job.IgnoreValue}); len(result.Files) != 1 {
		t.Errorf("%d files are left: %v", len(result.Files), result.Error)
	}
}

func TestOneRowOfALargeDatabase(t *testing.T) {
	dir := t.TempDir()
	database := filepath.Join(dir, "large.db")
	wantPrinted(t, sqliteProgram(t, database, `PRAGMA synchronous = off; CREATE TABLE t (a, b);
		INSERT INTO t SELECT value, zeroblob(10000) FROM generate_series(1, 10000)`), "")
	s := newSandbox(t, jsandbox.Options{Route: job.RouteWasm})
	result, err := s.Run(t.Context(), jsandbox.Job{
		Code:     withSQLite + `new DatabaseSync('files/large.db').exec('UPDATE t SET a = 0 WHERE rowid = 5000')`,
		FilesDir: dir, Limits: jsandbox.Limits{Memory: 16 << 20, Disk: 1 << 20},
	})
	if err != nil {
		t.Fatal(err)
	}
	if wantOutput(t, result, ""); len(result.Files) != 1 || result.Files[0].Content != nil {
		t.Errorf("the result has %d files, or the content of one", len(result.Files))
	}
	wantPrinted(t, sqliteProgram(t, database, "SELECT a FROM t WHERE rowid = 5000"), "0\n")
}

// openInAnotherProgram starts the sqlite3 program. tell gives it SQL that prints one line, and returns that.
func openInAnotherProgram(t *testing.T, database string) (tell func(sql string) string, quit func()) {
	t.Helper()
	other := sqliteProgram(t, database, "-bail")
	commands, _ := other.StdinPipe()
	output, _ := other.StdoutPipe()
	if err := other.Start(); err != nil {
		t.Fatal(err)
	}
	answers := bufio.NewReader(output)
	return func(sql string) string {
		_, _ = io.WriteString(commands, sql+";\n")
		line, err := answers.ReadString('\n')
		if err != nil {
			t.Errorf("%s: %v", sql, err)
		}
		return strings.TrimSpace(line)
	}, func() { _, _ = commands.Close(), other.Wait() }
}

func TestLiveDatabaseInWALModeIsRead(t *testing.T) {
	for _, options := range []string{"{}", "{ readOnly: true }"} {
		dir := t.TempDir()
		tell, quit := openInAnotherProgram(t, filepath.Join(dir, "a.db"))
		tell("PRAGMA journal_mode = wal; CREATE TABLE t (a); INSERT INTO t VALUES (1)")
		double := func(context.Context, []json.RawMessage) (any, error) {
			busy, _, _ := strings.Cut(tell("UPDATE t SET a = 2 * a; PRAGMA wal_checkpoint(truncate)"), "|")
			return busy == "1", nil
		}
		wantOutput(t, run(t, jsandbox.Job{
			Code: withSQLite + `const db = new DatabaseSync('files/a.db', ` + options + `);
				const read = () => db.prepare('SELECT a FROM t').get().a;
				console.log(read(), await double(), read(), await double());
				db.exec('BEGIN; SELECT * FROM sqlite_schema');
				console.log(await double(), read());
				db.exec("COMMIT; VACUUM INTO '/tmp/copy.db'");
				try { db.exec('DELETE FROM t') } catch (e) { console.log(read(), /another program|readonly/.test(e)) }`,
			FilesDir: dir, Functions: map[string]jsandbox.Function{"double": double}, Value: job.IgnoreValue,
		}), "1 false 2 false\ntrue 4\n8 true\n")
		if got := tell("SELECT a || (SELECT * FROM pragma_integrity_check) FROM t"); got != "8ok" {
			t.Errorf("the other program reads %q", got)
		}
		quit()
	}
}

func TestSharingThatSQLiteLacksIsSignalled(t *testing.T) {
	for code, want := range map[string]string{
		`[1, 2].map(() => new DatabaseSync('file:a?mode=memory&cache=shared'))`: "cache=shared",
		`new DatabaseSync('file:/a?vfs=memdb')`:                                 "memdb",
		`const db = new DatabaseSync('a.db');
		db.exec('PRAGMA journal_mode = wal; CREATE TABLE t (a)');
		const code = "new (require('node:sqlite').DatabaseSync)('a.db').exec('INSERT INTO t VALUES (1)')";
		new (require('worker_threads').Worker)(code, { eval: true }).on('exit', () => db.close())`: "WAL mode",
	} {
		wantCode(t, run(t, jsandbox.Job{Code: withSQLite + code}), job.CodeUnsupported, want)
	}
}

// Debian's and conda-forge's SQLite is built never to match a blob, so their Node cannot record this.
func TestLikeMatchesBlobsAndUsesIndexes(t *testing.T) {
	wantOutput(t, run(t, jsandbox.Job{Value: job.IgnoreValue, Code: inMemory + `
		db.exec("CREATE TABLE t (a TEXT COLLATE nocase UNIQUE, b); INSERT INTO t VALUES ('a', CAST('Ab%' AS BLOB))");
		const get = (sql) => Object.values(db.prepare(sql).get());
		const terms = "b LIKE 'a_!%' ESCAPE '!', b GLOB 'a*', 'abc' LIKE b, b LIKE NULL, typeof(b)";
		console.log(...get('SELECT ' + terms + ' FROM t'));
		console.log(/^SEARCH/.test(get("EXPLAIN QUERY PLAN SELECT * FROM t WHERE a LIKE 'a%'").at(-1)))`,
	}), "1 0 1 null blob\ntrue\n")
}

func TestVersionOfSQLiteIsListed(t *testing.T) {
	wantOutput(t, run(t, jsandbox.Job{Value: job.IgnoreValue, Code: inMemory + `
		console.log(db.prepare('SELECT sqlite_version() AS v').get().v === process.versions.sqlite)`}), "true\n")
}

func TestLocksAreSharedWithOtherPrograms(t *testing.T) {
	dir := t.TempDir()
	database := filepath.Join(dir, "a.db")
	tell, quit := openInAnotherProgram(t, database)
	tell("CREATE TABLE t (a); BEGIN IMMEDIATE; SELECT 'locked'")
	const open = withSQLite + `const db = new DatabaseSync('files/a.db');`
	result := run(t, jsandbox.Job{Code: open + `db.exec('INSERT INTO t VALUES (1)')`, FilesDir: dir})
	wantCode(t, result, job.CodeException, "database is locked")
	quit()

	write := func(context.Context, []json.RawMessage) (any, error) {
		said, _ := sqliteProgram(t, database, "INSERT INTO t VALUES (2)").CombinedOutput()
		return strings.Contains(string(said), "database is locked"), nil
	}
	wantOutput(t, run(t, jsandbox.Job{
		Code: open + `db.exec('BEGIN IMMEDIATE'); console.log(await write());
			db.exec('COMMIT'); console.log(await write())`,
		FilesDir: dir, Functions: map[string]jsandbox.Function{"write": write},
	}), "true\nfalse\n")
}

func TestParallelJobsShareADatabase(t *testing.T) {
	dir := t.TempDir()
	const jobs, code = 4, withSQLite + `const db = new DatabaseSync('files/a.db', { timeout: 25000 });
		db.exec('PRAGMA synchronous = off; CREATE TABLE IF NOT EXISTS t (a)');
		for (let i = 0; i < 20; i++) db.exec('INSERT INTO t SELECT count(*) FROM t')`
	t.Run("jobs", func(t *testing.T) {
		for i := range jobs {
			t.Run(strconv.Itoa(i), func(t *testing.T) {
				t.Parallel()
				wantOutput(t, run(t, jsandbox.Job{Code: code, FilesDir: dir}), "")
			})
		}
	})
	wantPrinted(t, sqliteProgram(t, filepath.Join(dir, "a.db"), "SELECT count(DISTINCT a) FROM t"),
		fmt.Sprintln(20*jobs))
}
