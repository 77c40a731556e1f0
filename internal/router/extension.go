package router

import (
	"context"
	"slices"

	"github.com/jsandbox/jsandbox/internal/backend"
	"github.com/jsandbox/jsandbox/internal/extension"
	"github.com/jsandbox/jsandbox/internal/mask"
	"github.com/jsandbox/jsandbox/job"
)

// startExtension hands the extension the attempt's clock, which ctx carries, and its memory.
func (a *attempt) startExtension(ctx context.Context) {
	a.mu.Lock()
	a.running = ctx
	a.mu.Unlock()
	if start := a.run.extension.Start; start != nil {
		pause := func() (resume func()) { return backend.PauseClock(ctx) }
		start(extension.Attempt{PauseClock: pause, Grow: a.Grow, Shrink: a.Shrink})
	}
}

// approveHost returns Job.ApproveHost as the network calls it, or nil if there is nobody to ask.
func (a *attempt) approveHost() func(address string) bool {
	approve := a.run.job.ApproveHost
	if approve == nil || slices.Contains(a.run.job.Permissions.Net, job.None) {
		return nil
	}
	return func(address string) bool {
		a.mu.Lock()
		ctx := a.running
		a.mu.Unlock()
		if ctx == nil || ctx.Err() != nil { // A process that outlives its call has nobody waiting for it.
			return false
		}
		defer backend.PauseClock(ctx)()
		return approve(ctx, address)
	}
}

func (a *attempt) finishExtension(result *job.Result) {
	if finish := a.run.extension.Finish; finish != nil {
		finish(result)
	}
}

// maskOutput keeps the extension's secrets out of the script's output. That happens before the
// output is cut to its limit, since half a secret would no longer be recognised.
func (a *attempt) maskOutput() {
	if secrets := a.run.extension.Secrets; secrets != nil {
		a.Stdout, a.Stderr = secrets.Writer(a.Stdout), secrets.Writer(a.Stderr)
	}
}

// maskOutcome completes the masked output, and masks the script's value and its exception.
func (a *attempt) maskOutcome(outcome backend.Outcome) backend.Outcome {
	secrets := a.run.extension.Secrets
	if secrets == nil {
		return outcome
	}
	_, _ = a.Stdout.(*mask.Writer).Flush(), a.Stderr.(*mask.Writer).Flush() // An attempt's output never fails.
	outcome.Value = secrets.JSON(outcome.Value)
	if outcome.Thrown != nil {
		thrown := *outcome.Thrown
		for _, text := range []*string{&thrown.Name, &thrown.Message, &thrown.Stack} {
			*text = secrets.Text(*text)
		}
		outcome.Thrown = &thrown
	}
	return outcome
}
