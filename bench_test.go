package jsandbox_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/nodepeer"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

func mustSucceed(b testing.TB, s *jsandbox.Sandbox, j jsandbox.Job) *jsandbox.Result {
	b.Helper()
	result, err := s.Run(b.Context(), j)
	if err != nil || result.Error != nil {
		b.Fatalf("%+v, %v", result, err)
	}
	return result
}

// medianMs times a job for as long as the benchmark lasts, after one run to warm it.
func medianMs(b *testing.B, s *jsandbox.Sandbox, j jsandbox.Job) float64 {
	b.Helper()
	mustSucceed(b, s, j)
	var times []time.Duration
	for b.Loop() {
		start := time.Now()
		mustSucceed(b, s, j)
		times = append(times, time.Since(start))
	}
	slices.Sort(times)
	median := times[len(times)/2].Seconds() * 1000
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(median, "p50-ms")
	return median
}

func BenchmarkHello(b *testing.B) {
	b.ReportMetric(nodepeer.StartMs(b)/medianMs(b, sandbox, jsandbox.Job{Code: `console.log('hello')`}),
		"calls/node-start")
}

// BenchmarkImport reports the most that importing any one built-in module adds.
func BenchmarkImport(b *testing.B) {
	var names []string
	if err := json.Unmarshal(mustSucceed(b, sandbox, jsandbox.Job{Code: `require('module').builtinModules`}).Value,
		&names); err != nil {
		b.Fatal(err)
	}
	best := map[string]time.Duration{}
	for b.Loop() {
		for _, name := range append(names, "") {
			code := ""
			if name != "" {
				code = "import * as m from " + strconv.Quote(name)
			}
			if took := mustSucceed(b, sandbox, jsandbox.Job{Code: code + ";0"}).Duration; best[name] == 0 ||
				took < best[name] {
				best[name] = took
			}
		}
	}
	var most time.Duration
	for _, took := range best {
		most = max(most, took-best[""])
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(most.Seconds()*1000, "most-added-ms")
}

// BenchmarkHostWork compares the times that one script reports here and under Node.
func BenchmarkHostWork(b *testing.B) {
	for name, call := range map[string]string{
		"sha256": `require('crypto').createHash('sha256').update(data).digest()`,
		"gzip":   `require('zlib').gzipSync(data)`,
	} {
		b.Run(name, func(b *testing.B) {
			code := `const lines = Array.from({ length: 20000 }, (_, i) => JSON.stringify({ id: i, name:
				'user' + (i * 7919 % 10007), x: Math.sin(i) }));
				const data = Buffer.alloc(16 << 20, lines.join('\n'));
				let best = Infinity;
				for (let i = 0; i < 5; i++) { const start = performance.now(); ` + call +
				`; best = Math.min(best, performance.now() - start); }
				console.log(best);`
			var ours, nodes float64
			for b.Loop() {
				out, err := exec.CommandContext(b.Context(), nodepeer.Path(b), "-e", code).Output()
				if _, scanErr := fmt.Sscan(string(out)+mustSucceed(b, sandbox, jsandbox.Job{Code: code}).Stdout,
					&nodes, &ours); err != nil || scanErr != nil {
					b.Fatal(err, scanErr)
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(ours, "ms")
			b.ReportMetric(ours/nodes, "ours/node")
		})
	}
}

func BenchmarkRepeatedPackage(b *testing.B) {
	if os.Getenv("JSANDBOX_TEST_ALL") != "1" {
		b.Skip("needs the real npm registry: set JSANDBOX_TEST_ALL=1")
	}
	installer, err := npm.New(npm.Options{CacheDir: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	defer installer.Close()
	s := newSandbox(b, jsandbox.Options{Installer: installer})
	uses := map[string]string{"lodash": "m.chunk([1, 2, 3], 2)", "dayjs": "m(0).add(1, 'day').format()"}
	for name, use := range uses {
		b.Run(name, func(b *testing.B) {
			j := jsandbox.Job{Code: fmt.Sprintf("import m from %q; console.log(%s)", name, use),
				Dependencies: []jsandbox.Dependency{{Name: name}}}
			b.ReportMetric(medianMs(b, s, j)/nodepeer.StartMs(b), "node-starts")
		})
	}
}

// BenchmarkTenTimesTheInput reports how time and memory grow from a tenth of each size to all of it.
func BenchmarkTenTimesTheInput(b *testing.B) {
	write := func(dir, name string, content []byte) {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			b.Fatal(err)
		}
	}
	manyFiles := func(dir string, tenths int) {
		for i := range 1000 * tenths {
			write(dir, strconv.Itoa(i)+".txt", []byte("text"))
		}
	}
	for name, c := range map[string]struct {
		fill func(dir string, tenths int)
		code string
	}{
		"50 MB CSV": {
			func(dir string, tenths int) {
				write(dir, "a.csv",
					bytes.Repeat([]byte("12345,some name,2024-01-02,17.25,a longer comment\n"), 100_000*tenths))
			},
			`let sum = 0; for (const line of require('fs').readFileSync('files/a.csv', ` +
				`'utf8').split('\n')) sum += +line.split(',')[3] || 0; sum`,
		},
		"10,000 files read": {manyFiles,
			`const fs = require('fs'); fs.readdirSync('files').map((name) => fs.readFileSync('files/' + ` +
				`name).length).length`},
		"10,000 files untouched": {manyFiles, `console.log('hello')`},
		"100,000 log lines": {func(string, int) {},
			`for (let i = 0; i < 10000 * input; i++) console.log('line', i)`},
	} {
		b.Run(name, func(b *testing.B) {
			var jobs [2]jsandbox.Job
			var best [2]*jsandbox.Result
			for i, tenths := range []int{1, 10} {
				jobs[i] = jsandbox.Job{Code: c.code, Input: tenths, FilesDir: b.TempDir()}
				c.fill(jobs[i].FilesDir, tenths)
			}
			for b.Loop() {
				for round := range 6 {
					if result, i := mustSucceed(b, sandbox, jobs[round%2]), round%2; best[i] == nil ||
						result.Duration < best[i].Duration {
						best[i] = result
					}
				}
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(best[1].Duration.Seconds()*1000, "ms")
			b.ReportMetric(float64(best[1].Duration)/float64(best[0].Duration), "time-growth")
			b.ReportMetric(float64(best[1].PeakMemory)/float64(best[0].PeakMemory), "memory-growth")
		})
	}
}

// privateMemory is the process's own resident bytes, which count the shared snapshot once.
func privateMemory(b *testing.B) float64 {
	runtime.GC()
	debug.FreeOSMemory()
	text, err := os.ReadFile("/proc/self/smaps_rollup")
	if err != nil {
		b.Skip("needs Linux")
	}
	_, rest, _ := strings.Cut(string(text), "\nPss:")
	kilobytes, _ := strconv.ParseFloat(strings.Fields(rest)[0], 64)
	return kilobytes * 1024
}

// BenchmarkWaitingJob reports the memory of a job whose script awaits the host.
func BenchmarkWaitingJob(b *testing.B) {
	const jobs = 200
	s := newSandbox(b, jsandbox.Options{MaxRunning: jobs})
	mustSucceed(b, s, jsandbox.Job{Code: "1"})
	for b.Loop() {
		before, release := privateMemory(b), make(chan struct{})
		var waiting, done sync.WaitGroup
		waiting.Add(jobs)
		for range jobs {
			done.Go(func() {
				_, _ = s.Run(context.Background(),
					jsandbox.Job{Code: `await wait()`, Value: job.IgnoreValue, Functions: map[string]jsandbox.Function{
						"wait": notify(func() {
							waiting.Done()
							<-release
						}),
					}})
			})
		}
		waiting.Wait()
		b.ReportMetric((privateMemory(b)-before)/jobs/1e6, "MB/job")
		close(release)
		done.Wait()
	}
	b.ReportMetric(0, "ns/op")
}
