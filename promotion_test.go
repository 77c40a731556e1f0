package jsandbox_test

import (
	"context"
	"io"
	"testing"

	"github.com/jsandbox/jsandbox"
	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/deps"
	"github.com/jsandbox/jsandbox/job"
)

// failingDocker fails at a chosen step, which a real engine will not do on demand. Packages
// containers and mcpserver test the router against the real one.
type failingDocker struct {
	failAt string
}

func (d *failingDocker) step(name string) error {
	if d.failAt == name {
		return job.Errorf(job.CodeDockerUnavailable, "It failed to %s.", name)
	}
	return nil
}

func (d *failingDocker) Acquire(ctx context.Context, _ backend.Spec) (backend.Instance, error) {
	if d.failAt == "hurry" {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	return d, d.step("acquire")
}

func (*failingDocker) Run(_ context.Context, a *backend.Attempt) backend.Outcome {
	_, _ = io.WriteString(a.Stdout, "in Docker\n")
	return backend.Outcome{}
}

func (d *failingDocker) BackendDriver() job.Driver                     { return d }
func (d *failingDocker) Available(context.Context) error               { return d.step("answer") }
func (d *failingDocker) Stage(context.Context, *backend.Attempt) error { return d.step("stage") }
func (*failingDocker) Name() string                                    { return job.BackendDocker }
func (*failingDocker) Traits() backend.Traits {
	return backend.Traits{Features: backend.Images}
}
func (*failingDocker) Platform() deps.Platform { return deps.Platform{} }
func (*failingDocker) Close() error            { return nil }

func TestAFailingContainerNeverCostsAResult(t *testing.T) {
	const slow = `console.log('once'); for (let i = 0; i < 3e6; i++); ` +
		`await new Promise((done) => setTimeout(done, 50));`
	const lacking = `console.log('once'); try { process.getBuiltinModule('dgram').createSocket('udp4'); } catch {}`
	for _, failAt := range []string{"answer", "acquire", "stage", "hurry"} {
		s := newSandbox(t, jsandbox.Options{Docker: &failingDocker{failAt: failAt}, QuickFuel: 1e5})
		result, _ := s.Run(t.Context(), jsandbox.Job{Code: slow})
		wantOutput(t, result, "once\n")
		if failAt == "hurry" {
			continue
		}
		result, _ = s.Run(t.Context(), jsandbox.Job{Code: lacking})
		wantOutput(t, result, "once\n")
		if len(result.Unsupported) != 1 || result.Reason != job.ReasonNoDocker {
			t.Errorf("%s: got %v because of %s", failAt, result.Unsupported, result.Reason)
		}
		result, _ = s.Run(t.Context(), jsandbox.Job{Code: `process.getBuiltinModule('dgram').createSocket('udp4')`})
		wantCode(t, result, job.CodeUnsupported, "dgram.createSocket", "It failed to "+failAt)
	}
}

func TestWhatMovesAndWhatStays(t *testing.T) {
	const lacking = `try { process.getBuiltinModule('dgram').createSocket('udp4'); } catch {}`
	s := newSandbox(t, jsandbox.Options{Docker: &failingDocker{}, QuickFuel: 1e6})
	for _, c := range []struct {
		job     jsandbox.Job
		backend string
		reason  job.Reason
	}{
		{jsandbox.Job{Code: `1`}, job.BackendWasm, job.ReasonDefault},
		{jsandbox.Job{Code: lacking}, job.BackendDocker, job.ReasonUnsupported},
		{jsandbox.Job{Code: `(function deep(n) { if (n) deep(n - 1); })(9000)`}, job.BackendDocker,
			job.ReasonUnsupported},
		{jsandbox.Job{Code: `for (;;);`}, job.BackendDocker, job.ReasonSpeed},
		{jsandbox.Job{Code: `import 'node:dgram'`}, job.BackendDocker, job.ReasonNodeOnly},
		{jsandbox.Job{Code: `await effect();` + lacking}, job.BackendWasm, job.ReasonPinned},
		{jsandbox.Job{Code: `console.log(1);` + lacking, Stdout: io.Discard}, job.BackendWasm, job.ReasonPinned},
		{jsandbox.Job{Code: lacking, Limits: jsandbox.Limits{Fuel: 1e9}}, job.BackendWasm, job.ReasonFuel},
		{jsandbox.Job{Code: lacking, Route: job.RouteWasm}, job.BackendWasm, job.ReasonRequested},
		{jsandbox.Job{Code: `1`, Image: "other"}, job.BackendDocker, job.ReasonImage},
	} {
		c.job.Functions = map[string]jsandbox.Function{"effect": notify(func() {})}
		result, _ := s.Run(t.Context(), c.job)
		if result.Error != nil || result.Backend != c.backend || result.Reason != c.reason {
			t.Errorf("%s: got %s because of %s, %v", c.job.Code, result.Backend, result.Reason, result.Error)
		}
	}
}
