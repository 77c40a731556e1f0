//go:build unix

package jsandbox_test

import (
	"fmt"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/nodepeer"
)

// BenchmarkFamilyOnCores reports how many cores four busy processes take. That should be the limit, if the
// machine has as many free.
func BenchmarkFamilyOnCores(b *testing.B) {
	starts := map[string]string{"workers": "worker('for (;;);')", "shells": "spawn('sh', ['-c', spin])"}
	for name, start := range starts {
		for _, cpus := range []float64{0.5, 1, 2} {
			b.Run(fmt.Sprintf("%s/cpus=%v", name, cpus), func(b *testing.B) {
				mustSucceed(b, sandbox, jsandbox.Job{Code: "1"})
				before := processorTime()
				for b.Loop() {
					mustSucceed(b, sandbox, jsandbox.Job{Limits: jsandbox.Limits{CPUs: cpus}, Code: starters + `
						const spin = 'while :; do :; done';
						for (const _ of 'abcd') ` + start + `;
						setTimeout(() => process.exit(), 1000)`})
				}
				b.ReportMetric(float64(processorTime()-before)/float64(b.Elapsed()), "cores")
			})
		}
	}
}

func BenchmarkSessionAndFirstCommand(b *testing.B) {
	node := nodepeer.StartMs(b)
	mustSucceed(b, sandbox, jsandbox.Job{Code: "1"})
	for b.Loop() {
		session, err := sandbox.OpenSession(b.Context(), jsandbox.SessionOptions{})
		if err != nil {
			b.Fatal(err)
		}
		mustExec(b, session, "echo hello > a.txt && ls", "a.txt")
		_ = session.Close()
	}
	b.ReportMetric(node/(b.Elapsed().Seconds()*1000/float64(b.N)), "times-sooner-than-node")
}

func BenchmarkChildNode(b *testing.B) {
	const children = 20
	node := nodepeer.StartMs(b)
	code := starters + fmt.Sprintf("for (let i = 0; i < %d; i++) spawnSync(process.execPath, ['-e', '0'])", children)
	mustSucceed(b, sandbox, jsandbox.Job{Code: code})
	for b.Loop() {
		mustSucceed(b, sandbox, jsandbox.Job{Code: code})
	}
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*children)/node, "of-node-start")
}
