package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox/internal/nodepeer"
)

const hello = "console.log('hello')"

func percentile(times []time.Duration, share float64) float64 {
	slices.Sort(times)
	return times[int(share*float64(len(times)-1))].Seconds() * 1000
}

// BenchmarkStdio times whole calls to the built program. A refused call runs no script, and so
// shows what the transport and the protocol cost.
func BenchmarkStdio(b *testing.B) {
	in, out, _ := pipes(b, program(b))
	node := nodepeer.StartMs(b)
	for _, call := range []struct{ name, line, want string }{
		{"hello", runLine(hello), `hello\n`},
		{"refused", strings.Replace(runLine(hello), `"code"`, `"backend":"docker","fuel":1,"code"`, 1),
			"invalid_input"},
	} {
		b.Run(call.name, func(b *testing.B) {
			exchange := func() time.Duration {
				start := time.Now()
				_, _ = io.WriteString(in, call.line)
				if line, err := out.ReadString('\n'); !strings.Contains(line, call.want) {
					b.Fatalf("got %q, %v", line, err)
				}
				return time.Since(start)
			}
			exchange()
			var times []time.Duration
			for b.Loop() {
				times = append(times, exchange())
			}
			b.ReportMetric(percentile(times, 0.5), "p50-ms")
			b.ReportMetric(percentile(times, 0.99), "p99-ms")
			b.ReportMetric(node/percentile(times, 0.5), "calls/node-start")
		})
	}
}

func sayHello(b *testing.B, in io.Writer, out *bufio.Reader) {
	_, _ = io.WriteString(in, runLine(hello))
	if line, err := out.ReadString('\n'); !strings.Contains(line, `hello\n`) {
		b.Fatalf("got %q, %v", line, err)
	}
}

// BenchmarkFirstResult times a new process up to its first two answers.
func BenchmarkFirstResult(b *testing.B) {
	succeed(b, program(b, "run", "-e", hello))
	for _, cache := range []string{"warm", "empty"} {
		b.Run(cache+" cache", func(b *testing.B) {
			var initialized, answered []time.Duration
			for b.Loop() {
				cmd := program(b)
				if cache == "empty" {
					cmd = program(b, "--cache-dir", b.TempDir())
				}
				start := time.Now()
				in, out, _ := pipes(b, cmd)
				initialized = append(initialized, time.Since(start))
				sayHello(b, in, out)
				answered = append(answered, time.Since(start))
				_, _ = in.Close(), cmd.Wait()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(percentile(initialized, 0.5), "initialize-ms")
			b.ReportMetric(percentile(answered, 0.5), "result-ms")
			b.ReportMetric(percentile(answered, 0.5)/nodepeer.StartMs(b), "node-starts")
		})
	}
}

// BenchmarkFootprint reports the program's size, and the resident memory of a server that began
// with an empty cache.
func BenchmarkFootprint(b *testing.B) {
	for b.Loop() {
		cmd := program(b, "--cache-dir", b.TempDir())
		in, out, _ := pipes(b, cmd)
		for _, stage := range []struct {
			calls int
			unit  string
		}{{1, "idle-MB"}, {10_000, "10k-calls-MB"}, {10_000, "20k-calls-MB"}} {
			for range stage.calls {
				sayHello(b, in, out)
			}
			time.Sleep(500 * time.Millisecond)
			sizes, err := os.ReadFile(fmt.Sprintf("/proc/%d/statm", cmd.Process.Pid))
			var total, resident int
			if _, scanErr := fmt.Sscan(string(sizes), &total, &resident); err != nil || scanErr != nil {
				b.Skip("needs Linux")
			}
			b.ReportMetric(float64(resident*os.Getpagesize())/1e6, stage.unit)
		}
		if info, err := os.Stat(cmd.Path); err == nil {
			b.ReportMetric(float64(info.Size())/1e6, "binary-MB")
		}
		_, _ = in.Close(), cmd.Wait()
	}
	b.ReportMetric(0, "ns/op")
}

// BenchmarkHTTP makes hello-world calls on loopback, and fails on any error.
func BenchmarkHTTP(b *testing.B) {
	url := launchServer(b, program(b, "--timeout", "10m", "--no-token", "--max-rate", "none"))
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}}
	for _, load := range []struct {
		name           string
		clients, loops int
	}{{"64 clients", 64, 0}, {"beside 8 endless loops", 1, 8}} {
		b.Run(load.name, func(b *testing.B) {
			if _, err := timeHello(b.Context(), client, url); err != nil {
				b.Fatal(err)
			}
			for range load.loops {
				go func() { _, _, _ = post(b.Context(), client, url, runLine("for (;;);"), nil) }()
			}
			time.Sleep(200 * time.Millisecond)
			times := make([]time.Duration, b.N)
			var next atomic.Int64
			var clients sync.WaitGroup
			b.ResetTimer()
			for range load.clients {
				clients.Go(func() {
					for i := next.Add(1) - 1; i < int64(b.N) && !b.Failed(); i = next.Add(1) - 1 {
						var err error
						if times[i], err = timeHello(b.Context(), client, url); err != nil {
							b.Error(err)
						}
					}
				})
			}
			clients.Wait()
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "calls/s")
			b.ReportMetric(percentile(times, 0.5), "p50-ms")
			b.ReportMetric(percentile(times, 0.99), "p99-ms")
		})
	}
}

func timeHello(ctx context.Context, client *http.Client, url string) (time.Duration, error) {
	start := time.Now()
	body, _, err := post(ctx, client, url, runLine(hello), nil)
	if err == nil && !strings.Contains(body, `output:\nhello\n`) {
		err = errors.New(body)
	}
	return time.Since(start), err
}
