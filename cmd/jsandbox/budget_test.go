package main

import (
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// hungryJobs each want a large share of the budget, in another kind of memory. Those that hold
// memory pause with it, so that they overlap however few processors there are.
var hungryJobs = map[string]string{
	"objects": `const all = [];
		for (let i = 0; i < 1e6; i++) { all.push({ i, text: 'n' + i }); if (i % 1e5 === 0) await pause() }`,
	"buffers":    `const all = []; for (let i = 0; i < 12; i++) { all.push(Buffer.alloc(1e7, 1)); await pause() }`,
	"many small": `const all = Array.from({ length: 2e5 }, (_, i) => ({ i })); await pause(500)`,
	"conversions": `const x = Buffer.alloc(2e7, 'é');
		for (let i = 0; i < 6; i++) Buffer.from(x.toString('hex'), 'hex')`,
	"recursion":   `const down = () => [1].map(down); try { down() } catch {} await pause(500)`,
	"compressors": `for (let i = 0; i < 12; i++) zlib.zstdCompressSync(Buffer.alloc(1e6), { params: { 100: 19 } })`,
	"derivations": `for (let i = 0; i < 2; i++) crypto.scryptSync('a', 'b', 8, { N: 2 ** 16, maxmem: 1e9 })`,
	"files": `for (let i = 0; i < 25; i++) { fs.writeFileSync('/tmp/' + i, Buffer.alloc(4e6, 1));
			await pause(5) }`,
	"output": `const line = 'x'.repeat(3e7); for (let i = 0; i < 4; i++) console.log(line); throw new Error(line)`,
	"uploads": `const body = Buffer.alloc(4e7);
		for (let i = 0; i < 3; i++) await fetch(origin, { method: 'PUT', body })`,
	"downloads": `await Promise.all([1, 2, 3, 4].map(async () => (await fetch(origin)).text()))`,
	"TypeScript": `fs.writeFileSync('a.ts', 'if (0) f<T>(a as B);'.repeat(1e5)); await import('./a.ts');
			await pause()`,
	"host, then guest": `for (let i = 0; i < 4; i++) crypto.hash('md5', Buffer.alloc(4e7, 1).latin1Slice());
		const all = []; for (let i = 0; i < 15; i++) all.push(Buffer.alloc(1e7, 1)); await pause()`,
}

// BenchmarkMemoryBudget sends the built program more hungry jobs than its budget has room for. It reports
// the peak of resident memory above the idle size, as a share of the budget, which must stay under 1.2.
func BenchmarkMemoryBudget(b *testing.B) {
	const budget, clients, jobsEach = 512 << 20, 24, 2
	download := make([]byte, 10<<20)
	origin := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, _ = io.Copy(io.Discard, r.Body); r.Method == http.MethodGet {
			_, _ = w.Write(download)
		}
	}))
	defer origin.Close()
	helpers := fmt.Sprintf(`import crypto from 'node:crypto'; import fs from 'node:fs'; import zlib from 'node:zlib';
		const origin = %q, pause = (ms = 50) => new Promise((done) => setTimeout(done, ms));`, origin.URL)
	succeed(b, program(b, "run", "-e", hello))

	names := slices.Sorted(maps.Keys(hungryJobs))
	for _, name := range append(names, "mixed") {
		b.Run(name, func(b *testing.B) {
			cmd := program(b, "--memory-budget", fmt.Sprint(budget), "--allow-net=127.0.0.1", "--backend", "wasm",
				"--timeout", "10m", "--no-token", "--max-rate", "none")
			url := launchServer(b, cmd)
			if _, err := timeHello(b.Context(), http.DefaultClient, url); err != nil {
				b.Fatal(err)
			}
			idle := memoryFigure(b, cmd.Process.Pid, "VmRSS")
			var sent, refused atomic.Int64
			send := func() {
				code, number := hungryJobs[name], int(sent.Add(1))
				if code == "" {
					code = hungryJobs[names[number%len(names)]]
				}
				answer, _, err := post(b.Context(), http.DefaultClient, url, runLine(helpers+code), nil)
				if strings.Contains(answer, "share is used up") {
					refused.Add(1)
				} else if err != nil || strings.Contains(answer, `"isError":true`) &&
					!strings.Contains(answer, "xxxx") {
					b.Errorf("got %.500s, %v", answer, err)
				}
			}
			for b.Loop() {
				var sending sync.WaitGroup
				for range clients {
					sending.Go(func() {
						for range jobsEach {
							send()
						}
					})
				}
				sending.Wait()
			}
			peak := memoryFigure(b, cmd.Process.Pid, "VmHWM")
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(float64(peak-idle)/budget, "of-budget")
			b.ReportMetric(float64(idle>>20), "idle-MiB")
			b.ReportMetric(float64(refused.Load())/float64(sent.Load()), "refused")
		})
	}
}

func memoryFigure(b *testing.B, pid int, name string) (bytes int64) {
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	_, figure, _ := strings.Cut(string(status), name+":")
	if _, scanErr := fmt.Sscan(figure, &bytes); err != nil || scanErr != nil {
		b.Skip("needs Linux")
	}
	return bytes << 10
}
