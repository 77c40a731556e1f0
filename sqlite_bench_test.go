//go:build unix

package jsandbox_test

import (
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
)

// BenchmarkSQLite compares the processor time to insert 200,000 rows and group them, here and under Node.
func BenchmarkSQLite(b *testing.B) {
	const code = inMemory + `const before = process.cpuUsage();
		db.exec('CREATE TABLE sales (id INTEGER PRIMARY KEY, region TEXT, amount REAL); BEGIN');
		const insert = db.prepare('INSERT INTO sales VALUES (?, ?, ?)');
		for (let i = 0; i < 200000; i++) insert.run(i, 'region ' + (i % 50), (i * 7919) % 1000);
		db.exec('COMMIT');
		const rows = db.prepare('SELECT region, sum(amount), avg(amount) FROM sales GROUP BY region').all();
		const { user, system } = process.cpuUsage(before);
		console.log(rows.length === 50 && user + system)`
	var ours, nodes time.Duration
	for b.Loop() {
		printed, _, _ := underNode(b, code)
		microseconds, err := strconv.Atoi(strings.TrimSpace(printed))
		if err != nil {
			b.Fatal(err)
		}
		run(b, jsandbox.Job{Code: inMemory}) // The engine starts outside the measurement, as Node does.
		before := processorTime()
		mustSucceed(b, sandbox, job.Job{Code: code, Value: job.IgnoreValue})
		ours, nodes = ours+processorTime()-before, nodes+time.Duration(microseconds)*time.Microsecond
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(ours.Seconds()/nodes.Seconds(), "ours/node")
}

// BenchmarkOneRowOf1GB reports the time and the memory that it takes to change one row of a large database.
func BenchmarkOneRowOf1GB(b *testing.B) {
	dir := b.TempDir()
	fill := sqliteProgram(b, filepath.Join(dir, "large.db"), `PRAGMA synchronous = off; CREATE TABLE t (a, b);
		INSERT INTO t SELECT value, zeroblob(10000) FROM generate_series(1, 100000)`)
	if said, err := fill.CombinedOutput(); err != nil {
		b.Fatalf("%v: %s", err, said)
	}
	j := job.Job{FilesDir: dir, Code: withSQLite + `new DatabaseSync('files/large.db')
		.exec('PRAGMA synchronous = off; UPDATE t SET a = a + 1 WHERE rowid = 50000')`}
	run(b, jsandbox.Job{Code: inMemory})
	var before, after runtime.MemStats
	var peak int64
	runtime.ReadMemStats(&before)
	for b.Loop() {
		peak = max(peak, mustSucceed(b, sandbox, j).PeakMemory)
	}
	runtime.ReadMemStats(&after)
	b.ReportMetric(float64(peak)/1e6, "MB-job")
	b.ReportMetric(float64(after.TotalAlloc-before.TotalAlloc)/1e6/float64(b.N), "MB-host")
}
