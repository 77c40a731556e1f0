package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// salesRows make a file of 28 MB.
const salesRows = 300_000

func writeSales(dir string) error {
	var csv strings.Builder
	csv.WriteString("id,region,amount,comment\n")
	for id := range salesRows {
		fmt.Fprintf(&csv, "%d,region %d,%d,%s\n", id, id%10, id%100, strings.Repeat("some words ", 7))
	}
	if err := os.RemoveAll(dir); err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "sales.csv"), []byte(csv.String()), 0o600)
}

const (
	load = `import fs from 'node:fs';
let rows = fs.readFileSync('files/sales.csv', 'utf8').trim().split('\n').slice(1).map((line) => {
  const [id, region, amount, comment] = line.split(',');
  return { id: Number(id), region, amount: Number(amount), comment };
});
`
	sum = `.reduce((sum, row) => sum + row.amount, 0)`
)

// analysis is a line of work on the loaded rows.
type analysis struct {
	*agent
	// id is that of a stateful session. Without one, history is run again ahead of each question.
	id, history string
}

func (a *agent) load() analysis {
	if !a.hasState {
		return analysis{agent: a, history: load}
	}
	id := a.call("sandbox_initialize", object{"stateful": true}, "js-sbx-")
	a.call("run_js", object{"container_id": id, "code": load + "rows.length"}, fmt.Sprint(salesRows))
	return analysis{agent: a, id: id}
}

func (a analysis) fork() analysis {
	if a.hasState {
		a.id = a.call("sandbox_initialize", object{"from": a.id}, "js-sbx-")
	}
	return a
}

// ask runs statements, and shows the value of an expression.
func (a *analysis) ask(statements, expression string, want any) {
	if a.hasState {
		a.call("run_js", object{"container_id": a.id, "code": statements + expression}, fmt.Sprint(want))
		return
	}
	a.history += statements
	a.call("run_js_ephemeral", object{"code": a.history + "console.log(" + expression + ")"}, fmt.Sprint(want))
}

func (a analysis) overrun(code string) {
	if a.hasState {
		a.call("run_js", object{"container_id": a.id, "code": code, "timeout_ms": 1000}, "ETIMEDOUT")
	} else {
		a.call("run_js_ephemeral", object{"code": a.history + code, "timeout_ms": 1000}, "ETIMEDOUT")
	}
}

type task struct {
	name string
	run  func(*agent)
}

func tasks() []task {
	const total = salesRows * 99 / 2
	return []task{
		{"ten questions of a 28 MB CSV", func(a *agent) {
			work := a.load()
			for region := range 10 {
				work.ask("", fmt.Sprintf(`rows.filter((row) => row.region === 'region %d')`, region)+sum,
					salesRows/10*(45+region))
			}
		}},
		{"overrun a limit and go on", func(a *agent) {
			work := a.load()
			work.overrun(`for (const a of rows) a.rank = rows.filter((b) => b.amount > a.amount).length`)
			work.ask("", "rows"+sum, total)
		}},
		{"fork and diverge", func(a *agent) {
			capped := a.load()
			doubled := capped.fork()
			capped.ask("for (const row of rows) row.amount = Math.min(row.amount, 1);\n", "rows"+sum, salesRows/100*99)
			doubled.ask("for (const row of rows) row.amount *= 2;\n", "rows"+sum, 2*total)
			capped.ask("", "rows[99].amount + 1000", 1001)
			doubled.ask("", "rows[99].amount + 1000", 1198)
		}},
		{"write five CSV files of 54 KB", func(a *agent) {
			a.call("run_js_ephemeral", object{"code": `import fs from 'node:fs';
const lines = Array.from({ length: 3000 }, (_, i) => [1000 + i, 'region ' + (i % 10), 100 + (i % 900)].join());
for (let n = 1; n <= 5; n++) fs.writeFileSync('part-' + n + '.csv', 'id,region,amount\n' + lines.join('\n'));`,
			}, "part-5.csv")
		}},
	}
}
