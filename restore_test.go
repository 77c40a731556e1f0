package jsandbox_test

import (
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// A heap goes on with a new host after a rollback, in a fork, and when it wakes. These tests go through all that the
// host keeps for a heap.

const restoreImports = withFS + `import cp from 'node:child_process'; import { once } from 'node:events';
	import { DatabaseSync } from 'node:sqlite'; import { Worker } from 'node:worker_threads';
	import net from 'node:net'; import http from 'node:http';
	const failure = async (use) => { try { return await use() } catch (e) { return /session was/.test(e.message) } };`

// restorers return the session that goes on, and the notes of the cell by which they restored it.
var restorers = map[string]func(n notebook) (notebook, []string){
	"rollback": func(n notebook) (notebook, []string) { return n, n.overrun(``, func() {}).Notes[1:] },
	"fork": func(n notebook) (notebook, []string) {
		fork := n.fork()
		return fork, fork.try(jsandbox.Job{Code: `void 0`}).Notes
	},
	"sleep": func(n notebook) (notebook, []string) {
		other := openNotebook(n.t, n.box, jsandbox.SessionOptions{})
		other.want(``, "")
		for range 17 { // That is more than stay awake.
			defer other.fork().Close()
		}
		other.want(`await new Promise((done) => setTimeout(done, 10))`, "")
		return n, nil
	},
}

// hotRows has functions and a pattern that soon get compiled.
const hotRows = `const lines = Array.from({ length: 2000 }, (_, i) => 'id=' + i + ';name=n' + i % 17);
	const pattern = /id=(\d+);name=n(\d+)$/; class Row { constructor(m) { this.id = +m[1]; this.n = +m[2] } }
	function total(times) {
		let sum = 0;
		for (let t = 0; t < times; t++) for (const line of lines) sum += new Row(pattern.exec(line)).n;
		return sum / times;
	}`

func TestWhatIsNotOpenSurvivesANewHost(t *testing.T) {
	n := openNotebook(t, embeddedSandbox(t), jsandbox.SessionOptions{})
	n.want(restoreImports+hotRows+`
		fs.mkdirSync('in'); process.chdir('in'); process.on('SIGUSR2', () => process.emit('heard'));
		const dates = new Intl.DateTimeFormat('de', { timeZone: 'UTC' }), decoder = new TextDecoder();
		decoder.decode(Uint8Array.of(0xc3), { stream: true }); fs.watch('.').close();
		const db = new DatabaseSync('db'); db.exec('create table t(n); insert into t values (7)'); db.close();
		async function look() {
			const db = new DatabaseSync('db'), { n } = db.prepare('select n from t').get();
			const heard = once(process, 'heard'), alive = setInterval(() => {}, 1000);
			const said = cp.execSync('kill -USR2 ' + process.pid + '; pwd').toString().trim();
			const server = http.createServer((_, response) => response.end(said)).listen(8080);
			const served = await (await fetch('http://localhost:8080')).text();
			db.close(); await heard; clearInterval(alive); await once(server.close(), 'close');
			return [total(20), dates.format(0), n, served].join();
		}`, "")
	const asBefore = "15967,1.1.1970,7,/workspace/in"
	n.want(`look()`, asBefore)
	for range 2 {
		for name, restore := range restorers {
			var notes []string
			if n, notes = restore(n); len(notes) > 0 {
				t.Errorf("after a %s, got the notes %q", name, notes)
			}
			wantState(t, n.want(`look()`, asBefore), job.StateKept)
		}
	}
	// Code that is compiled now must not take the place of the old, whose assumptions then fail.
	n.want(`function count() { let n = 0; for (let i = 0; i < 1e5; i++) if (/n1[0-6]$/.test(lines[i % 2000])) n++;
		return n }; const counted = count(); class Row { n = 0.5 };
		[counted, total(5), decoder.decode(Uint8Array.of(0xa4))].join()`, "41000,1000,ä")
}

func TestDatabasesInMemorySurviveANewHost(t *testing.T) {
	n := openNotebook(t, embeddedSandbox(t), jsandbox.SessionOptions{})
	n.want(restoreImports+`const db = new DatabaseSync(':memory:'), one = (sql) => db.prepare(sql).get().n;
		db.function('twice', (n) => 2 * n);
		db.exec("create virtual table words using fts5(text); insert into words values ('a b');" +
			"create table t(n, pad); with recursive c(n) as (select 1 union all select n + 1 from c limit 1000) " +
			"insert into t select n, randomblob(1000) from c; begin; insert into t values (0, date(0, 'localtime'))");
		const sum = db.prepare('select sum(twice(n)) as n from t');
		const medians = db.prepare('select median(n) over (rows 2 preceding) as n from t').iterate(); medians.next();
		const look = () => [sum.get().n, one("select count(*) as n from words('b')"), db.isTransaction,
			one("select date(1, 'unixepoch', 'localtime') as n"),
			one('select integrity_check as n from pragma_integrity_check')].join()`, "")
	const asBefore, damage = "1001000,1,true,1970-01-01,ok", `db.exec('update t set n = 0; commit; delete from words')`
	for i, name := range []string{"rollback", "fork", "sleep", "fork", "rollback"} {
		var notes []string
		if n, notes = restorers[name](n); len(notes) > 0 {
			t.Errorf("after a %s, got the notes %q", name, notes)
		}
		n.want(`void 0`, "") // A cell without SQL hands the databases on too.
		n.overrun(damage, func() {})
		n.want(`look()`, asBefore)
		n.want(`medians.next().value.n`, []string{"1.5", "2", "3", "4", "5"}[i])
	}
	first, second := n.fork(), n.fork()
	n.want(damage+`; db.close()`, "")
	_ = n.Close()
	const draw = `one('select hex(randomblob(16)) as n')`
	if first.try(jsandbox.Job{Code: draw}).Stdout == second.try(jsandbox.Job{Code: draw}).Stdout {
		t.Error("two forks drew the same bytes")
	}

	// Only the connections that have a file are closed.
	first.want(`const onDisk = new DatabaseSync('db'), attached = new DatabaseSync(':memory:');
		onDisk.exec('pragma journal_mode = wal; create table t(n); insert into t values (1); begin; delete from t');
		attached.exec("attach 'other' as other; create table other.t(n)")`, "")
	wantState(t, first.overrun(damage, func() {}), job.StateRolledBack, "rolled back", "was closed")
	first.want(`[await failure(() => onDisk.exec('')), await failure(() => attached.exec('')),
		(onDisk.close(), onDisk.open(), onDisk.prepare('select n from t').get().n), look()].join()`,
		"true,true,1,"+asBefore)
	second.want(`look()`, asBefore)
}

func TestWhatIsOpenIsClosedByANewHost(t *testing.T) {
	// make opens something, use gives "works" with it, and closed gives true for one that was left behind.
	for kind, c := range map[string]struct{ make, use, closed string }{
		"child": {
			`cp.spawn('cat')`,
			`(it.stdin.write('works'), String(await once(it.stdout, 'data')))`,
			`it.signalCode === 'SIGKILL' && !it.kill() && it.stdout.readableEnded`,
		},
		"worker": {
			`new Worker('const { parentPort: p } = require("worker_threads"); p.on("message", (m) => p.postMessage(m))',
				{ eval: true })`,
			`(it.postMessage('works'), String(await once(it, 'message')))`,
			`it.threadId === -1`,
		},
		"database": {
			`new DatabaseSync('db').prepare("select 'works' as text")`,
			`it.get().text`,
			`failure(() => it.get())`,
		},
		"WebAssembly": {
			// It exports a function that returns 42.
			`new WebAssembly.Instance(new WebAssembly.Module(Buffer.from(
				'0061736d010000000105016000017f03020100070501016600000a06010400412a0b', 'hex'))).exports`,
			`it.f() === 42 && 'works'`,
			`failure(() => it.f())`,
		},
		"server": {
			`http.createServer((_, response) => response.end('works')).listen(0)`,
			`(await fetch('http://localhost:' + it.address().port)).text()`,
			`!it.listening`,
		},
		"socket": {
			`net.connect(net.createServer((s) => s.on('error', () => {}).pipe(s)).listen(0).address().port)
				.on('error', () => {})`,
			`(it.write('works'), String(await once(it, 'data')))`,
			`it.errored.code === 'ECONNRESET'`,
		},
		"watcher": {
			`fs.watch('.', { persistent: false })`,
			`(setImmediate(() => fs.writeFileSync('works', 'x')), (await once(it.ref(), 'change'))[1])`,
			`(it.close(), true)`,
		},
	} {
		t.Run(kind, func(t *testing.T) {
			box := embeddedSandbox(t)
			for name, restore := range restorers {
				n := openNotebook(t, box, jsandbox.SessionOptions{})
				// process.exit ends a cell without the wait for what it has left open.
				n.want(restoreImports+`const make = async () => `+c.make+`, use = async (it) => `+c.use+`,
					closed = async (it) => `+c.closed+`; const old = await make();
					console.log(await use(old)); process.exit()`, "works")
				n, notes := restore(n)
				if name == "sleep" {
					n.want(`console.log(await use(old)); process.exit()`, "works")
					continue
				}
				if len(notes) != 1 {
					t.Errorf("after a %s, got the notes %q", name, notes)
				}
				result := n.want(`const again = await make(); await new Promise((done) => setTimeout(done, 5));
					console.log(await closed(old), await use(again)); process.exit()`, "true works")
				if result.Stderr != "" {
					t.Errorf("after a %s, got %s", name, result.Stderr)
				}
			}
		})
	}
}

func TestWebAssemblyMemoriesThatAreLeftBehindStillCount(t *testing.T) {
	n := openNotebook(t, embeddedSandbox(t), jsandbox.SessionOptions{Limits: jsandbox.Limits{Memory: 32 << 20}})
	const twenty = `new Uint8Array(new WebAssembly.Memory({ initial: 320, maximum: 320 }).buffer).fill(1)`
	n.want(`const bytes = `+twenty, "")
	fork := n.fork()
	fork.want(`bytes.at(-1)`, "1")
	wantCode(t, fork.try(jsandbox.Job{Code: twenty}), job.CodeMemory)
}
