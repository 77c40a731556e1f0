package containers_test

import (
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/dockertest"
	"github.com/jsandbox/jsandbox/internal/nodepeer"
	"github.com/jsandbox/jsandbox/job"
)

func TestABurstGrowsThePoolAndSharesNothing(t *testing.T) {
	t.Parallel()
	docker := dockertest.Backend(t, containers.Options{MaxWarm: 3})
	// Jobs that come at once are sure to find the pool empty.
	var burst sync.WaitGroup
	for range 3 {
		burst.Go(func() {
			container, err := driverOf(docker).Acquire(t.Context(), backend.Spec{Image: dockertest.Image()})
			if err != nil {
				t.Error(err)
			} else {
				_ = container.Close()
			}
		})
	}
	burst.Wait()
	for range 3 {
		b := newBox(t, boxOptions{docker: docker})
		b.shell(`find /tmp /dev/shm /workspace $HOME -name mark; grep -ls '^sleep' /proc/[0-9]*/comm
			for folder in /tmp /dev/shm /workspace $HOME; do touch $folder/mark; done; sleep 600 &`).prints()
		_ = b.container.Close()
	}
	eventually(t, "only the warm containers are left", func() bool { return driverOf(docker).Containers() == 3 })
	containers.Idle(docker, 2*time.Minute)
	eventually(t, "one warm container is left", func() bool { return driverOf(docker).Containers() == 1 })
	_ = docker.Close()
	if _, err := docker.Prune(t.Context()); err != nil || driverOf(docker).Containers() != 0 {
		t.Errorf("a container outlived its backend: %v", err)
	}
}

func TestWarmContainerExpires(t *testing.T) {
	t.Parallel()
	docker := dockertest.Backend(t, containers.Options{WarmFor: time.Second})
	b := newBox(t, boxOptions{docker: docker})
	eventually(t, "a warm container is made", func() bool { return driverOf(docker).Containers() == 2 })
	_ = b.container.Close()
	eventually(t, "no container is left", func() bool { return driverOf(docker).Containers() == 0 })
}

// BenchmarkBurst sends 30 jobs, each as soon as the last has ended. The first burst finds one warm container,
// and the second finds the pool that the first has left.
func BenchmarkBurst(b *testing.B) {
	const jobs = 30
	nodeStart := nodepeer.StartMs(b)
	for b.Loop() {
		docker := dockertest.Backend(b, containers.Options{})
		options := jsandbox.Options{Docker: docker, Image: dockertest.Image(), Route: job.RouteDocker}
		sandbox := must(jsandbox.New(options))
		run := func() (nodeStarts float64) {
			start := time.Now()
			result, err := sandbox.Run(b.Context(), jsandbox.Job{Code: `console.log('hello')`})
			if err != nil || result.Stdout != "hello\n" {
				b.Fatalf("%+v, %v", result, err)
			}
			return time.Since(start).Seconds() * 1000 / nodeStart
		}
		run()
		for _, burst := range []string{"first", "second"} {
			time.Sleep(time.Duration(100*nodeStart) * time.Millisecond)
			var times []float64
			var sum float64
			for i := range jobs {
				times = append(times, run())
				sum += times[i]
			}
			b.Logf("%s: %.1f", burst, times)
			slices.Sort(times)
			b.ReportMetric((times[jobs/2-1]+times[jobs/2])/2, burst+"-p50-node-starts")
			b.ReportMetric(sum/jobs, burst+"-mean-node-starts")
			b.ReportMetric(times[jobs-1], burst+"-max-node-starts")
		}
		_, _ = sandbox.Close(), docker.Close()
	}
	b.ReportMetric(nodeStart, "ms/node-start")
	b.ReportMetric(0, "ns/op")
}
