//go:build unix

package jsandbox_test

import (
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
