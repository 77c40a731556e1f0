//go:build unix

package jsandbox_test

import (
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/job"
	"github.com/jsandbox/jsandbox/npm"
)

// BenchmarkExpress asks an Express route for its greeting through a published port, over eight connections. The
// processor time includes that of the clients. The idle share is that of one core, once they have gone quiet.
func BenchmarkExpress(b *testing.B) {
	installer, err := npm.New(npm.Options{CacheDir: b.TempDir()})
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = installer.Close() })
	s, port := newSandbox(b, jsandbox.Options{Route: job.RouteWasm, Installer: installer}), freePort(b)
	result, err := openSession(b, s, jsandbox.SessionOptions{}).Run(b.Context(), jsandbox.Job{
		Code:         fmt.Sprintf(`require('express')().get('/', (_, r) => r.send('hello')).listen(%d)`, port),
		Dependencies: []job.Dependency{{Name: "express", Version: "5"}}, ListenOnPort: port,
	})
	if err != nil || result.Error != nil {
		b.Fatalf("%+v, %v", result, err)
	}

	const connections, batch = 8, 2000
	client := http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: connections}}
	defer client.CloseIdleConnections()
	askBatch := func() {
		var asked atomic.Int64
		var clients sync.WaitGroup
		for range connections {
			clients.Go(func() {
				for asked.Add(1) <= batch && !b.Failed() {
					response, err := client.Get(fmt.Sprintf("http://127.0.0.1:%d/", port))
					if err != nil {
						b.Error(err)
						return
					}
					if body, _ := io.ReadAll(response.Body); string(body) != "hello" {
						b.Errorf("got %q", body)
					}
					_ = response.Body.Close()
				}
			})
		}
		clients.Wait()
	}
	askBatch()
	before := processorTime()
	for b.Loop() {
		askBatch()
	}
	requests := float64(b.N * batch)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(requests/b.Elapsed().Seconds(), "requests/s")
	b.ReportMetric(requests/(processorTime()-before).Seconds(), "requests/cpu-s")

	time.Sleep(time.Second)
	before = processorTime()
	time.Sleep(time.Second)
	b.ReportMetric(100*(processorTime()-before).Seconds(), "idle-cpu-%")
}
