// Command soak runs many mixed jobs, hostile ones among them, and fails if any gives the wrong
// outcome or if the process's resources grow: `go run -C bench ./soak` from the root. It needs
// Linux, and includes Docker if an engine answers.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/containers"
)

func main() {
	count := flag.Int64("jobs", 100_000, "how many jobs to run")
	longest := flag.Duration("for", 15*time.Minute, "when to stop, however many have run")
	flag.Parse()
	if err := soak(*count, *longest); err != nil {
		log.Fatal(err)
	}
}

func soak(count int64, longest time.Duration) error {
	ctx, image := context.Background(), os.Getenv("SANDBOX_IMAGE")
	docker, err := containers.New(containers.Options{})
	if err != nil {
		return err
	}
	defer func() { _ = docker.Close() }()
	diagnosis, err := docker.Diagnose(ctx, image)
	withDocker := err == nil && diagnosis.ImagePresent
	fmt.Println("with Docker:", withDocker)
	sandbox, err := jsandbox.New(jsandbox.Options{Docker: docker, Image: image})
	if err != nil {
		return err
	}
	defer func() { _ = sandbox.Close() }()
	mix, err := newMix(sandbox, withDocker)
	if err != nil {
		return err
	}
	defer mix.close()

	const rounds, workers = 10, 8
	var next, wrong atomic.Int64
	var settled, last usage
	start := time.Now()
	for round := int64(1); round <= rounds && time.Since(start) < longest; round++ {
		var running sync.WaitGroup
		for range workers {
			running.Go(func() {
				for n := next.Add(1); n <= count*round/rounds && time.Since(start) < longest; n = next.Add(1) {
					if err := mix.run(ctx, n); err != nil && wrong.Add(1) < 20 {
						log.Print(err)
					}
				}
				next.Add(-1)
			})
		}
		running.Wait()
		if last = measure(sandbox); round <= 2 {
			settled = last // By now the pools and caches are full.
		}
		fmt.Printf("%6d jobs %4.0f s  %+v\n", next.Load(), time.Since(start).Seconds(), last)
	}
	if wrong.Load() > 0 {
		return fmt.Errorf("%d jobs had the wrong outcome", wrong.Load())
	}
	return last.flatSince(settled)
}
