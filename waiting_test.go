package jsandbox_test

import (
	"context"
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/job"
)

// stalled is a registry and a backend that answer only once release is closed.
type stalled struct {
	copier
	began, release chan struct{}
}

func (s stalled) wait(ctx context.Context) error {
	s.began <- struct{}{}
	select {
	case <-s.release:
		return job.Errorf(job.CodeNotFound, "It answered at last.")
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s stalled) Install(ctx context.Context, _ []job.Dependency, _ deps.Platform, _ func(job.Progress)) (*deps.Tree,
	error) {
	return nil, s.wait(ctx)
}

func (s stalled) InstallLocked(
	ctx context.Context, _ []job.Dependency, _ deps.Lock, _ deps.Platform, _ func(job.Progress),
) (*deps.Tree, error) {
	return nil, s.wait(ctx)
}

func (s stalled) Acquire(ctx context.Context, _ backend.Spec) (backend.Instance, error) {
	return nil, s.wait(ctx)
}

func (s stalled) BackendDriver() job.Driver          { return s }
func (s stalled) InstallerDriver() job.Driver        { return s }
func (stalled) Registry() http.Handler               { return http.NotFoundHandler() }
func (stalled) Secrets() (paths, variables []string) { return nil, nil }

func TestJobsThatWaitForTheOutsideBlockNoOthers(t *testing.T) {
	t.Parallel()
	const places = 2
	outside := stalled{began: make(chan struct{}, 100), release: make(chan struct{})}
	s := newSandbox(t, jsandbox.Options{Docker: outside, Installer: outside, MaxRunning: places, MaxWaiting: 2})
	install := jsandbox.Job{Dependencies: []jsandbox.Dependency{{Name: "a"}}}
	var waiting sync.WaitGroup
	for _, j := range []jsandbox.Job{install, install, {Image: "pulled"}, {Image: "pulled"}} {
		waiting.Go(func() {
			result, _ := s.Run(t.Context(), j)
			wantCode(t, result, job.CodeNotFound, "at last")
		})
		<-outside.began
	}
	result, _ := s.Run(t.Context(), jsandbox.Job{Code: `console.log(1)`})
	wantOutput(t, result, "1\n")

	for s.Stats().Running > 0 {
		time.Sleep(time.Millisecond)
	}
	result, _ = s.Run(t.Context(), install)
	wantCode(t, result, job.CodeBusy, "4 jobs are waiting")
	close(outside.release)
	waiting.Wait()
	if stats := s.Stats(); stats.Running+stats.Waiting != 0 {
		t.Errorf("places are still taken: %+v", stats)
	}
}
